//! A packager's life in a git repository.

use crate::support::Severity::Error;
use crate::support::{Workspace, line_of};

const CRD: &str = "ours/crd.yaml.j2";

/// The demo, with its caBundle mended.
pub fn packaged() -> Workspace {
    let workspace = Workspace::new();
    workspace
        .copy("fixtures/upstream", "upstream")
        .copy("fixtures/ours", "ours")
        .edit(CRD, "Cg==", "{{ cert }}");
    workspace
}

#[test]
#[ignore = "extra: needs git"]
fn from_init_to_an_upstream_move() {
    let workspace = packaged();
    workspace.kcheck("init").exits(0);
    workspace.kcheck("accept --reason packaging").exits(0);
    workspace.commit().kcheck("check --fail-on drift").exits(0);

    let good = workspace.read(CRD);
    workspace.edit(CRD, "{{ cert }}", "Cg==").git("add -A");
    workspace.write(CRD, &good).kcheck("check").exits(0);
    let status = workspace.git("status --porcelain");
    let report = workspace.report("check --staged");
    report
        .finds(Error, "ca-bundle-lost")
        .is_at(CRD, line_of(&good, "{{ cert }}"));
    assert_eq!(
        (report.errors().len(), workspace.git("status --porcelain")),
        (1, status)
    );

    workspace.git("reset -q");
    workspace.kcheck("check --staged").exits(0);
    workspace.edit("upstream/operator.yaml", "widgets:1.5", "widgets:1.6");
    workspace
        .report("check")
        .finds(Error, "unaccepted-drift")
        .says("upstream has moved");
}

#[test]
#[ignore = "extra: needs git"]
fn staged_files_are_checked_with_no_config_even_in_a_first_commit() {
    let workspace = packaged();
    workspace.git("init -q");
    workspace.git("add -A");
    workspace.kcheck("check --staged").exits(0);

    workspace.commit().git("rm -q upstream/certificate.yaml");
    workspace.kcheck("check --staged ours/crd.yaml.j2").exits(1);
    workspace
        .kcheck_in("ours", "check --staged")
        .exits(1)
        .says("../upstream/crd.yaml");
    workspace
        .commit()
        .write("upstream/notes.yaml", "a: 1\n")
        .git("add -A");
    workspace.kcheck("check --staged").exits(0);
}

#[test]
#[ignore = "extra: needs git"]
fn a_commit_is_a_source_and_a_baseline() {
    let workspace = packaged();
    workspace.commit().edit(CRD, "{{ namespace }}/", "widgets/");
    workspace
        .report("compare git:HEAD:ours ours")
        .finds(Error, "hardcoded-variable");
    workspace
        .report("lint ours --since HEAD")
        .finds(Error, "hardcoded-variable");
    workspace
        .kcheck_in("ours", "show git:HEAD:crd.yaml.j2 git:HEAD:upstream")
        .exits(0)
        .says("git:HEAD:upstream/crd.yaml:1");
    workspace
        .kcheck("lint git:HEAD:absent")
        .exits(2)
        .says("no such path");
    workspace
        .kcheck("lint ours --since=--help")
        .exits(2)
        .says("does not know the revision");
}

#[test]
#[ignore = "extra: needs git and kustomize"]
fn following_a_crd_regression_of_upstream_is_a_warning() {
    let workspace = packaged();
    workspace.kcheck("init").exits(0);
    workspace.write(
        "crds/kustomization.yaml",
        "resources: [../upstream/crd.yaml, ../upstream/certificate.yaml]\n",
    );
    let tighten = |name| {
        workspace
            .write(
                name,
                workspace.read(name).replace("[small, large]", "[small]"),
            )
            .git("add -A")
    };
    workspace.commit();
    tighten(CRD);
    workspace
        .report("check --staged")
        .finds(Error, "crd-schema-tightened");
    tighten("upstream/crd.yaml");
    workspace.report("check --staged").has_no_errors();
    workspace
        .kcheck("check --staged")
        .says("as upstream has it too")
        .says("in upstream's own copy");
}
