//! The hook passes a commit of other files at once, and still sees every odd file that something deploys.

use crate::support::Workspace;

const GOOD: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: web}\n";

/// How many files the hook reads, or tries to build, for a commit that changes this one.
fn files_read_for(workspace: &Workspace, name: &str) -> u64 {
    workspace
        .write(name, "A=1\n")
        .commit()
        .write(name, "A=2\n")
        .git("add -A");
    let files = workspace.report("check --staged").summary["files"]
        .as_u64()
        .unwrap();
    workspace.commit();
    files
}

fn with_kustomization(text: &str) -> Workspace {
    let workspace = Workspace::new();
    workspace.write("app/map.yaml", GOOD).write(
        "app/kustomization.yaml",
        format!("resources: [map.yaml]\n{text}"),
    );
    workspace
}

#[test]
fn a_file_that_nothing_names_affects_nothing() {
    let workspace = with_kustomization("");
    assert_eq!(files_read_for(&workspace, "app/notes.txt"), 0);
    assert_eq!(files_read_for(&workspace, "main.go"), 0);
}

#[test]
fn a_file_that_a_generator_names_affects_its_kustomization() {
    let workspace =
        with_kustomization("configMapGenerator: [{name: a, envs: [../shared/prod.env]}]\n");
    assert_ne!(files_read_for(&workspace, "shared/prod.env"), 0);
    assert_eq!(files_read_for(&workspace, "other/prod.env"), 0);
}

#[test]
fn so_does_one_that_a_plugin_names() {
    let workspace = with_kustomization("generators: [generator.yaml]\n");
    let generator =
        "apiVersion: builtin\nkind: ConfigMapGenerator\nmetadata: {name: a}\nenvs: [prod.env]\n";
    workspace.write("app/generator.yaml", generator);
    assert_ne!(files_read_for(&workspace, "app/prod.env"), 0);
}

#[cfg(unix)]
#[test]
fn so_does_one_behind_a_link() {
    use std::os::unix::fs::symlink;

    let workspace = with_kustomization("configMapGenerator: [{name: a, envs: [link]}]\n");
    symlink("../settings.txt", workspace.path().join("app/link")).unwrap();
    assert_ne!(files_read_for(&workspace, "settings.txt"), 0);
}

#[test]
fn any_file_of_a_chart_affects_it() {
    let workspace = Workspace::new();
    workspace
        .write(
            "web/Chart.yaml",
            "apiVersion: v2\nname: web\nversion: 1.0.0\n",
        )
        .write("web/templates/a.yaml", GOOD);
    assert_ne!(files_read_for(&workspace, "web/files/deep/app.conf"), 0);
}

#[test]
fn the_config_file_still_affects_every_unit() {
    let workspace = Workspace::new();
    workspace
        .write("map.yaml", GOOD)
        .write("kcheck.toml", "version = 1\n")
        .commit();
    workspace
        .write("kcheck.toml", "version = 1\nkube-version = \"1.30\"\n")
        .git("add -A");
    assert_eq!(workspace.report("check --staged").summary["files"], 1);
}
