//! What must come out the same on Linux, macOS and Windows, whose file systems spell paths differently.

use crate::support::Workspace;

const WEB: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: web}\n";

/// Only a file system that ignores case can fail this.
#[test]
fn a_name_in_another_case_makes_no_chart_or_kustomization() {
    for name in ["app/chart.yaml", "app/Kustomization.yaml"] {
        let report = Workspace::new().write(name, WEB).report("lint app");

        report.has_no_errors();
        assert_eq!(report.summary["objects"], 1, "{report}");
    }
}

#[cfg(unix)]
#[test]
#[ignore = "extra: needs kustomize"]
fn a_kustomization_reads_its_repository_by_any_spelling() {
    let workspace = Workspace::new();
    workspace
        .write("repo/web.yaml", WEB)
        .write("repo/app/kustomization.yaml", "resources: [../web.yaml]\n")
        .git("init -q repo");

    let link = workspace.path().join("link");
    std::os::unix::fs::symlink("repo", &link).unwrap();

    let arguments = format!("check {}/app", link.display());
    workspace
        .kcheck_in("repo", &arguments)
        .exits(0)
        .says("1 object");
}
