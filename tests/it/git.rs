//! The index and earlier commits, in each state that git can be in.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use crate::support::Severity::{Error, Warning};
use crate::support::{Report, Workspace, edit};

pub const SERVICE: &str =
    "apiVersion: v1\nkind: Service\nmetadata: {name: web}\nspec:\n  ports: [{port: 80}]\n";
pub const DEPLOYMENT: &str = "\
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 1
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: app, image: example.com/app:1}]}
";
const CHART: &str = "apiVersion: v2\nname: web\nversion: 1.0.0\n";

fn reselected() -> String {
    DEPLOYMENT.replace("app: web", "app: other")
}

fn staged(workspace: &Workspace, flags: &str) -> Report {
    workspace.git("add -A");
    workspace.report(&format!("check --staged {flags}"))
}

fn install_hook(workspace: &Workspace, before: &str) {
    let script = format!(
        "#!/bin/sh\n{before}\nexec '{}' check --staged\n",
        env!("CARGO_BIN_EXE_kcheck")
    );
    for name in [".git/hooks/pre-commit", ".git/hooks/pre-merge-commit"] {
        fs::set_permissions(
            workspace.write(name, &script).path().join(name),
            PermissionsExt::from_mode(0o755),
        )
        .unwrap();
    }
}

fn succeeds(workspace: &Workspace, arguments: &str) -> bool {
    workspace
        .command("git")
        .args(arguments.split(' '))
        .output()
        .unwrap()
        .status
        .success()
}

#[test]
fn a_hook_that_changes_folder_judges_the_commit_in_a_linked_worktree() {
    let workspace = Workspace::new();
    workspace
        .write("ops/web.yaml", SERVICE)
        .write(".gitignore", "linked/\n")
        .commit();
    install_hook(&workspace, "cd ops");
    workspace.git("worktree add -q linked");
    workspace.edit("linked/ops/web.yaml", "80", "81");
    assert!(succeeds(&workspace, "-C linked commit -qam good"));
    workspace.edit("linked/ops/web.yaml", "81", "70000");
    assert!(!succeeds(&workspace, "-C linked commit -qam bad"));
}

#[test]
fn a_build_is_not_told_of_the_repository() {
    let workspace = Workspace::new();
    workspace.write(
        "bin/kustomize",
        "#!/bin/sh\necho \"[$GIT_DIR$GIT_INDEX_FILE] $GIT_SSH_COMMAND\" >&2\nexit 1\n",
    );
    fs::set_permissions(
        workspace.path().join("bin/kustomize"),
        PermissionsExt::from_mode(0o755),
    )
    .unwrap();
    let mut command = workspace
        .write("app/kustomization.yaml", "resources: []\n")
        .command(env!("CARGO_BIN_EXE_kcheck"));
    command.envs([
        ("GIT_DIR", "a"),
        ("GIT_INDEX_FILE", "b"),
        ("GIT_SSH_COMMAND", "kept"),
    ]);
    let output = command
        .args(["lint", "app", "--format", "short"])
        .env("PATH", workspace.path().join("bin"))
        .output();
    assert!(
        String::from_utf8(output.unwrap().stdout)
            .unwrap()
            .contains("[] kept")
    );
}

#[test]
fn a_merge_answers_only_for_what_neither_parent_did() {
    let workspace = Workspace::new();
    let admin = DEPLOYMENT.replace("name: web", "name: admin");
    workspace
        .write("web.yaml", DEPLOYMENT)
        .write("admin.yaml", &admin)
        .commit()
        .git("branch topic");
    workspace
        .write("web.yaml", reselected())
        .write("old.yaml", edit(SERVICE, "80", "0"))
        .commit()
        .git("branch other");
    workspace.git("switch -q topic");
    workspace.write("notes.txt", "").commit();
    install_hook(&workspace, "");
    assert!(succeeds(&workspace, "merge -q --no-edit other"));
    workspace.git("reset -q --hard HEAD~");
    workspace.git("merge -q --no-commit other");
    workspace.write("admin.yaml", admin.replace("app: web", "app: admin"));
    let report = staged(&workspace, "");
    assert_eq!(
        (
            report.errors().len(),
            &report.finds(Error, "immutable-field").file[..]
        ),
        (1, "admin.yaml")
    );
}

#[test]
fn a_sparse_checkout_is_judged_whole() {
    let workspace = Workspace::new();
    workspace.copy("fixtures/upstream", "deploy").commit();
    fs::create_dir(workspace.path().join("certificates")).unwrap();
    workspace.git("mv deploy/certificate.yaml certificates");
    workspace
        .commit()
        .git("sparse-checkout set --sparse-index deploy");
    workspace.write(
        "deploy/webhook.yaml",
        workspace.read("deploy/webhook.yaml") + "# touched\n",
    );
    let status = workspace.git("status --porcelain");
    staged(&workspace, "").has_no_errors();
    assert_eq!(
        workspace.git("status --porcelain").trim(),
        status.trim().replacen(' ', "  ", 1)
    );
}

#[test]
fn a_submodule_is_read_at_the_commit_that_is_staged() {
    let workspace = Workspace::new();
    workspace.write("shared/web.yaml", DEPLOYMENT);
    for arguments in ["init -q", "add -A", "commit -qm first"] {
        workspace.git(&format!("-C shared {arguments}"));
    }
    workspace.commit().write("shared/web.yaml", reselected());
    staged(&workspace, "").has_no_errors();
    workspace.git("-C shared commit -qam second");
    staged(&workspace, "").finds(Error, "immutable-field");
}

#[test]
fn the_range_that_pre_commit_names_is_judged() {
    let workspace = Workspace::new();
    workspace
        .write("web.yaml", DEPLOYMENT)
        .commit()
        .git("branch start");
    workspace
        .write("web.yaml", reselected())
        .commit()
        .write("notes.txt", "")
        .commit();
    let mut command = workspace.command(env!("CARGO_BIN_EXE_kcheck"));
    command.args(["check", "--staged", "web.yaml"]).envs([
        ("PRE_COMMIT_FROM_REF", "start"),
        ("PRE_COMMIT_TO_REF", "HEAD"),
    ]);
    assert_eq!(command.output().unwrap().status.code(), Some(1));
}

#[test]
fn an_earlier_commit_is_read_with_its_own_variables() {
    let workspace = Workspace::new();
    workspace.write(
        "web.yaml.j2",
        DEPLOYMENT.replace("app: web", "app: '{{ app }}{{ stage }}'"),
    );
    workspace
        .write("vars.yaml", "app: web\n")
        .write("kcheck.toml", "version = 1\nvars = {stage = 'a'}\n")
        .commit();
    for (file, from, to) in [("vars.yaml", "web", "other"), ("kcheck.toml", "'a'", "'b'")] {
        workspace
            .edit(file, from, to)
            .report("check --since HEAD --vars vars.yaml")
            .finds(Error, "immutable-field");
        staged(&workspace, "--vars vars.yaml").finds(Error, "immutable-field");
        workspace.git("reset -q --hard");
    }
}

#[test]
fn a_changed_crd_affects_its_resources_elsewhere() {
    let workspace = Workspace::new();
    let crd = "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: bells.example.com}\n\
        spec:\n  group: example.com\n  scope: Cluster\n  names: {kind: Bell, plural: bells}\n  versions:\n  - {name: v1, served: true, \
        storage: true, schema: {openAPIV3Schema: {type: object, properties: {size: {type: integer}}}}}\n";
    workspace
        .write(
            "apps/bell.yaml",
            "apiVersion: example.com/v1\nkind: Bell\nmetadata: {name: a}\nsize: big\n",
        )
        .commit();
    staged(workspace.write("crds/bell.yaml", crd), "")
        .finds(Warning, "wrong-type")
        .is_at("apps/bell.yaml", Some(4));
}

#[test]
fn a_file_that_nothing_reads_is_listed() {
    let workspace = Workspace::new();
    workspace
        .write("kcheck.toml", "version = 1\nlint = ['deploy']\n")
        .write("deploy/web.yaml", SERVICE)
        .commit();
    workspace.write("other/web.yaml", SERVICE).git("add -A");
    workspace
        .kcheck("check --staged")
        .exits(0)
        .says("other/web.yaml: nothing in the config file reads it");
}

#[test]
#[ignore = "extra: needs kustomize"]
fn a_build_gets_ignored_files_and_links_but_not_forgotten_ones() {
    let workspace = Workspace::new();
    let kustomization = "resources: [../linked]\nsecretGenerator: [{name: db, envs: [db.env]}]\n";
    workspace
        .write("base/web.yaml", SERVICE)
        .write("base/kustomization.yaml", "resources: [web.yaml]\n");
    symlink("base", workspace.path().join("linked")).unwrap();
    workspace
        .write("app/kustomization.yaml", kustomization)
        .write("app/db.env", "A=b\n")
        .write(".gitignore", "*.env\n");
    workspace.commit().edit("base/web.yaml", "80", "70000");
    staged(&workspace, "")
        .never_finds("build-failed")
        .finds(Error, "invalid-value");
    workspace.git("reset -q --hard");
    workspace
        .write("base/new.yaml", DEPLOYMENT)
        .edit("base/kustomization.yaml", "]", ", new.yaml]")
        .git("add -u");
    workspace.kcheck("check --staged").exits(2).says("new.yaml");
}

#[test]
#[ignore = "extra: needs kustomize"]
fn a_build_that_failed_before_does_not_stop_a_commit() {
    let workspace = Workspace::new();
    workspace
        .write(
            "app/kustomization.yaml",
            "resources: [web.yaml, gone.yaml]\n",
        )
        .write("app/web.yaml", SERVICE);
    workspace.commit().edit("app/web.yaml", "80", "81");
    assert_eq!(
        staged(&workspace, "").finds(Warning, "build-failed").file,
        "app/kustomization.yaml"
    );
    workspace
        .write("other.yaml", edit(SERVICE, "80", "0"))
        .kcheck("check")
        .exits(2)
        .says("gone.yaml")
        .says("other.yaml");
}

#[test]
#[ignore = "extra: needs kustomize"]
fn a_build_that_moves_is_still_held_against_what_it_was() {
    let workspace = Workspace::new();
    workspace
        .write("prod/kustomization.yaml", "resources: [web.yaml]\n")
        .write("prod/web.yaml", DEPLOYMENT)
        .commit();
    workspace.git("mv prod live");
    staged(workspace.write("live/web.yaml", reselected()), "").finds(Error, "immutable-field");
}

#[test]
#[ignore = "extra: needs helm"]
fn an_earlier_chart_gets_its_own_values_and_dependencies() {
    let workspace = Workspace::new();
    let asks = format!(
        "{CHART}dependencies: [{{name: part, version: 1.0.0, repository: 'file://../part'}}]\n"
    );
    workspace
        .write("web/Chart.yaml", asks)
        .write("part/Chart.yaml", CHART.replace("web", "part"));
    workspace.write(
        "part/templates/web.yaml",
        DEPLOYMENT.replace("app: web", "app: 'web{{ .Values.stage }}'"),
    );
    workspace
        .write("prod.yaml", "part: {stage: a}\n")
        .write(".gitignore", "*.tgz\n")
        .commit();
    let since = || workspace.report("lint web --values prod.yaml --since HEAD");
    since().has_no_errors();
    workspace.edit("prod.yaml", ": a}", ": b}");
    since().finds(Error, "immutable-field");
    workspace.git("checkout -q .");
    workspace.write("part/templates/web.yaml", reselected());
    for chart in ["web/Chart.yaml", "part/Chart.yaml"] {
        workspace.write(chart, workspace.read(chart).replace("1.0.0", "2.0.0"));
    }
    crate::server::succeed(
        workspace
            .command("helm")
            .args(["package", "part", "-d", "web/charts"]),
    );
    since().finds(Error, "immutable-field");
}

/// Each is a file, and a change to its text. With nothing to replace, the file is deleted.
const EDITS: &[(&str, &str, &str)] = &[
    ("plain/web.yaml", "app: web", "app: other"),
    ("plain/web.yaml", "replicas: 1", "replicas: 2"),
    ("plain/deep/service.yaml", "port: 80", "port: 0"),
    ("plain/deep/service.yaml", "", ""),
    ("webhooks/certificate.yaml", "", ""),
    ("webhooks/crd.yaml", "served: true", "served: false"),
    ("templates/web.yaml.j2", "'{{ app }}'", "pasted"),
    ("templates/web.yaml.j2", "replicas: 1", "replicas: 3"),
    ("vars.yaml", "port: 80", "port: 70000"),
    ("vars.yaml", "port: 80", "port: 81"),
    ("kcheck.toml", "1.34", "1.17"),
    ("base/web.yaml", "app: web", "app: other"),
    ("base/web.yaml", "", ""),
    ("base/kustomization.yaml", "", ""),
    ("prod/scale.txt", "replicas: 2", "replicas: -2"),
    ("prod/scale.txt", "replicas: 2", "replicas: 5"),
    ("prod/settings.env", "mode=", "a mode="),
    ("prod/kustomization.yaml", "", ""),
    ("chart/values.yaml", "port: 80", "port: 0"),
    ("chart/port.txt", "81", "0"),
    ("chart/Chart.yaml", "name: web", "nme: web"),
];

fn refuses_what_the_gate_would(with_builds: bool, rounds: u64) {
    let workspace = Workspace::new();
    let port = |expression: &str| edit(SERVICE, "80", expression);
    workspace
        .write("plain/web.yaml", DEPLOYMENT)
        .write("plain/deep/service.yaml", SERVICE)
        .copy("fixtures/upstream", "webhooks");
    let template = DEPLOYMENT
        .replace("name: web", "name: templated")
        .replace("app: web", "app: '{{ app }}'");
    workspace
        .write("templates/web.yaml.j2", template)
        .write("templates/service.yaml.j2", port("{{ port }} "));
    workspace
        .write("vars.yaml", "port: 80\n")
        .write("kcheck.toml", "version = 1\nkube-version = '1.34'\n");
    if with_builds {
        workspace
            .write("base/web.yaml", DEPLOYMENT)
            .write("base/kustomization.yaml", "resources: [web.yaml]\n");
        let overlay = "resources: [../base]\ntransformers: [scale.yaml]\nconfigMapGenerator: [{name: a, envs: [settings.env]}]\n";
        workspace
            .write("prod/kustomization.yaml", overlay)
            .write("prod/settings.env", "mode=fast\n");
        workspace.write(
            "prod/scale.yaml",
            "{apiVersion: builtin, kind: PatchTransformer, metadata: {name: a}, path: scale.txt}\n",
        );
        workspace.write(
            "prod/scale.txt",
            "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {replicas: 2}}\n",
        );
        workspace
            .write("chart/Chart.yaml", CHART)
            .write("chart/values.yaml", "port: 80\n")
            .write("chart/port.txt", "81");
        let ports = "{{ .Values.port }}, name: a}, {name: b, port: {{ .Files.Get \"port.txt\" }} ";
        workspace.write("chart/templates/service.yaml", port(ports));
    }
    workspace
        .commit()
        .kcheck("check --since HEAD --vars vars.yaml")
        .exits(0);
    let edits: Vec<_> = EDITS
        .iter()
        .filter(|(file, ..)| workspace.path().join(file).exists())
        .collect();
    let mut verdicts = [0, 0];
    for seed in 0..rounds {
        let mut random = fastrand::Rng::with_seed(seed);
        let chosen = [
            edits[seed as usize % edits.len()],
            edits[random.usize(..edits.len())],
        ];
        let chosen = &chosen[..if (seed as usize) < edits.len() { 1 } else { 2 }];
        for (file, from, to) in chosen
            .iter()
            .filter(|(file, ..)| workspace.path().join(file).exists())
        {
            match from.is_empty() {
                true => fs::remove_file(workspace.path().join(file)).unwrap(),
                false => _ = workspace.write(file, workspace.read(file).replace(from, to)),
            }
        }
        let gate = workspace.kcheck("check --since HEAD --vars vars.yaml");
        let hook = staged(&workspace, "--vars vars.yaml");
        assert_eq!(
            hook.code, gate.code,
            "{chosen:?}: the hook gave {hook}, and the gate {gate}"
        );
        verdicts[usize::from(gate.code != 0)] += 1;
        workspace.git("reset -q --hard");
    }
    assert!(!verdicts.contains(&0), "{verdicts:?}");
}

#[test]
fn the_hook_refuses_just_what_makes_the_gate_fail() {
    refuses_what_the_gate_would(false, 24);
}

#[test]
#[ignore = "extra: needs kustomize and helm"]
fn the_hook_refuses_just_what_makes_the_gate_fail_with_builds() {
    refuses_what_the_gate_would(true, 36);
}
