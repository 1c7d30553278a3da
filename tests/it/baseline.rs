//! Recording today's findings, and failing only on new ones.

use crate::support::{Severity, Workspace, read, repository};

const APP: &str =
    "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings, namespace: shop}\ndta: {}\n";

fn workspace() -> Workspace {
    let workspace = Workspace::new();
    workspace.write("deploy/app.yaml", APP);
    workspace
}

#[test]
fn only_new_findings_fail_from_any_folder() {
    let workspace = workspace();
    workspace
        .kcheck("lint deploy --write-baseline known.yaml")
        .exits(0);
    workspace.write("deploy/app.yaml", format!("# moved\n\n{APP}"));
    workspace
        .kcheck_in("deploy", "lint --baseline ../known.yaml")
        .exits(0)
        .says("The baseline hides 1 finding.");
    workspace.write("deploy/app.yaml", format!("{APP}imutable: true\n"));
    let report = workspace.report("lint deploy --baseline known.yaml");
    report
        .finds(Severity::Error, "unknown-field")
        .says("imutable");
    assert_eq!((report.code, &report.summary["baselined"]), (1, &1.into()));
}

#[test]
fn one_more_of_the_same_is_new() {
    let workspace = workspace();
    workspace.write("deploy/app.yaml", [APP; 2].join("---\n"));
    workspace
        .kcheck("lint deploy --write-baseline known.yaml")
        .exits(0);
    workspace
        .kcheck("lint deploy --baseline known.yaml")
        .exits(0);
    workspace.write("deploy/app.yaml", [APP; 3].join("---\n"));
    workspace
        .report("lint deploy --baseline known.yaml")
        .finds(Severity::Error, "unknown-field");
}

#[test]
fn a_finding_that_grew_graver_is_new() {
    for (then, now, code) in [("warning", "error", 1), ("error", "warning", 0)] {
        let workspace = workspace();
        let config = |level| {
            format!("version = 1\nbaseline = 'known.yaml'\nrules.unknown-field = '{level}'\n")
        };
        workspace
            .write("kcheck.toml", config(then))
            .kcheck("check --write-baseline known.yaml")
            .exits(0);
        workspace
            .write("kcheck.toml", config(now))
            .kcheck_in("deploy", "check --fail-on warning")
            .exits(code);
    }
}

#[test]
fn format_version_1_is_read_and_anything_else_is_refused() {
    let sample = read(repository().join("fixtures/formats/kcheck-baseline-v1.yaml"));
    let workspace = workspace();
    let lint = || workspace.kcheck("lint deploy --baseline known.yaml");
    lint().exits(2).says("--write-baseline");
    workspace.write("known.yaml", &sample);
    lint().exits(0);
    for (from, to, says) in [
        ("version: 1", "version: 2", "upgrade kcheck"),
        ("count: 1", "count: -1", "whole number"),
        ("severity: error", "severity: fatal", "needs a file"),
        ("path:", "pth:", "pth"),
    ] {
        workspace
            .write("known.yaml", &sample)
            .edit("known.yaml", from, to);
        lint().exits(2).says(says);
    }
    workspace
        .kcheck("check deploy/app.yaml --write-baseline known.yaml")
        .exits(2)
        .says("some files");
}
