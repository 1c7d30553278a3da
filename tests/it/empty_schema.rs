//! kustomize is spared its schema only where it prints the same without it.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::support::{Run, Workspace};

const WIDGET: &str = "apiVersion: example.com/v1
kind: Widget
metadata: {name: web}
spec:
  parts: [{name: a}, {name: b}]
";

const POD: &str = "apiVersion: v1
kind: Pod
metadata: {name: web}
spec:
  containers: [{name: a, image: a}, {name: b, image: b}]
";

const ROLE: &str =
    "apiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRole\nmetadata: {name: web}\n";

/// With the schema, the patch is merged into the list. Without it, it takes the list's place.
const OF_CONTAINERS: &str = "spec: {containers: [{name: b, image: c}]}";

const OF_PARTS: &str = "spec: {parts: [{name: c}]}";

fn patch(kind: &str, spec: &str) -> String {
    format!("{{apiVersion: example.com/v1, kind: {kind}, metadata: {{name: web}}, {spec}}}")
}

/// Whether the build was given the empty schema. It must show what the plain build does.
fn builds_without_schema(kustomization: &str, more_files: &[(&str, &str)]) -> bool {
    let repository = Workspace::new();
    repository
        .write("kustomization.yaml", kustomization)
        .write("all.yaml", [WIDGET, POD, ROLE].join("---\n"));
    for (name, text) in more_files {
        repository.write(name, text);
    }

    let home = Workspace::new();
    let (real, log) = (which::which("kustomize").unwrap(), home.path().join("log"));
    let script = format!(
        "#!/bin/sh\nfor last; do :; done\n[ \"$1\" = build ] && ls -A \"$last\" >>{log:?}\nexec {real:?} \"$@\"\n"
    );
    home.write("bin/kustomize", script);
    let executable = fs::Permissions::from_mode(0o755);
    fs::set_permissions(home.path().join("bin/kustomize"), executable).unwrap();

    let show = |arguments: &str| {
        let path = std::env::var("PATH").unwrap();
        let mut command = repository.command(env!("CARGO_BIN_EXE_kcheck"));
        command.env("PATH", format!("{}/bin:{path}", home.path().display()));
        command.env("XDG_CACHE_HOME", home.path().join("cache"));
        Run::of(command, arguments).exits(0).stdout.clone()
    };
    assert_eq!(show("show ."), show("show . --no-cache"), "{kustomization}");
    home.read("log").contains("empty-schema")
}

fn with_patch(target: &str, patch: &str) -> String {
    format!("namespace: a\nresources: [all.yaml]\npatches:\n- {target}\n  patch: '{patch}'\n")
}

#[test]
#[ignore = "extra: needs kustomize"]
fn patches_of_custom_resources_need_no_schema() {
    let of_widget = patch("Widget", OF_PARTS);
    let targeted = with_patch("target: {kind: Widget}", &of_widget);
    assert!(builds_without_schema(&targeted, &[]));

    let files = [("patch.yaml", &of_widget[..])];
    let in_block = "# A comment\r\n---\r\nresources: [all.yaml]\r\npatches: [{path: patch.yaml}]";
    assert!(builds_without_schema(in_block, &files));

    let as_json = r#"{"resources": ["all.yaml"], "patches": [{"path": "patch.yaml"}]}"#;
    assert!(builds_without_schema(as_json, &files));
}

#[test]
#[ignore = "extra: needs kustomize"]
fn a_patch_that_may_reach_a_built_in_kind_keeps_the_schema() {
    let of_containers = patch("Pod", OF_CONTAINERS);
    for target in [
        "target: {kind: Pod}",
        "target: {kind: Widget|Pod}",
        "target: {name: web}",
        "Target: {kind: Pod}",
    ] {
        let kustomization = with_patch(target, &of_containers);
        assert!(!builds_without_schema(&kustomization, &[]), "{target}");
    }
}

#[test]
#[ignore = "extra: needs kustomize"]
fn a_built_in_object_inside_a_custom_resource_keeps_the_schema() {
    let inner = "{apiVersion: v1, kind: Pod, spec: {containers: [{name: a}, {name: b}]}}";
    let holder = patch("Holder", &format!("pod: {inner}"));
    let of_holder = patch("Holder", &format!("pod: {{{OF_CONTAINERS}}}"));

    let kustomization = with_patch("target: {kind: Holder}", &of_holder);
    let files = [("all.yaml", &holder[..])];
    assert!(!builds_without_schema(&kustomization, &files));
}

#[test]
#[ignore = "extra: needs kustomize"]
fn a_schema_of_the_users_own_is_kept() {
    let targeted = with_patch("target: {kind: Widget}", &patch("Widget", OF_PARTS));
    let kustomization = targeted.replace("[all.yaml]", "[base]");

    // kustomize takes a key in any case.
    for key in ["openapi", "openAPI"] {
        let base = format!("resources: [all.yaml]\n{key}: {{path: schema.json}}\n");
        let files = [
            ("base/kustomization.yaml", &base[..]),
            ("base/all.yaml", WIDGET),
            ("base/schema.json", r#"{"definitions": {}}"#),
        ];
        assert!(!builds_without_schema(&kustomization, &files), "{key}");
    }
}
