//! Our kustomize patches follow what upstream renames, and one that has lost its target is an error.

use crate::support::Severity::Error;
use crate::support::Workspace;
use crate::upgrades::{DEPLOYMENT, Edits, edited};

const PATCH: &str = "\
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web # ours
  namespace: shop
spec:
  template:
    spec:
      containers:
      - name: manager
        workingDir: /ours
";

const EDITS: &str = "\
patches:
- path: patch.yaml
- target: {kind: Deployment, name: (web|other)}
  patch: |-
    - {op: test, path: /spec/template/spec/containers/0/name, value: manager}
    - {op: add, path: /spec/template/spec/priorityClassName, value: high}
- patch: |-
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: web, namespace: shop}
    spec: {minReadySeconds: 5}
replicas:
- {name: web, count: 3}
replacements:
- source: {kind: Deployment, name: web, fieldPath: metadata.namespace}
  targets: [{select: {kind: Service}, fieldPaths: [metadata.namespace]}]
";

const SERVICE: &str = "---\napiVersion: v1\nkind: Service\nmetadata: {name: web, namespace: shop}\nspec: {ports: [{port: 80}]}\n";
const SYNC: &str = "sync vendor ours --base old.yaml --write";

/// The new release is in `vendor`, which ours builds on.
fn vendored(upstream: &str, edits: &str) -> Workspace {
    let workspace = Workspace::new();
    workspace
        .write("old.yaml", format!("{DEPLOYMENT}{SERVICE}"))
        .write("vendor/all.yaml", format!("{upstream}{SERVICE}"))
        .write("vendor/kustomization.yaml", "resources: [all.yaml]\n")
        .write("ours/patch.yaml", PATCH)
        .write(
            "ours/kustomization.yaml",
            format!("resources: [../vendor]\n{edits}"),
        );
    workspace
}

fn follows(workspace: &Workspace, in_edits: Edits<'_>, in_patch: Edits<'_>) {
    let (edits, release) = (
        workspace.read("ours/kustomization.yaml"),
        workspace.read("vendor/all.yaml"),
    );
    // The second run changes nothing more.
    for _ in 0..2 {
        workspace.kcheck(SYNC).exits(0);
        assert_eq!(
            workspace.read("ours/kustomization.yaml"),
            edited(&edits, in_edits)
        );
        assert_eq!(workspace.read("ours/patch.yaml"), edited(PATCH, in_patch));
        assert_eq!(workspace.read("vendor/all.yaml"), release);
    }
}

#[test]
#[ignore = "extra: needs kustomize"]
fn every_way_to_name_an_object_or_container_follows_its_rename() {
    let renames = [("name: web", "name: web-server"), ("manager", "controller")];
    for has_own_copy in [false, true] {
        let workspace = vendored(&edited(DEPLOYMENT, &renames), EDITS);
        if has_own_copy {
            workspace.write("ours/copy.yaml", workspace.read("old.yaml"));
            workspace.edit("ours/kustomization.yaml", "../vendor", "copy.yaml");
        }
        follows(
            &workspace,
            &[renames[0], renames[1], ("(web|", "(web-server|")],
            &renames,
        );
        assert!(
            !has_own_copy || workspace.read("ours/copy.yaml") == workspace.read("vendor/all.yaml")
        );
    }
}

#[test]
#[ignore = "extra: needs kustomize"]
fn a_patch_follows_a_new_kind_an_image_and_a_position() {
    let kind = [("Deployment", "StatefulSet")];
    follows(&vendored(&edited(DEPLOYMENT, &kind), EDITS), &kind, &kind);

    let image = [("example.com/web", "example.org/web")];
    let entry = "images:\n- {name: example.com/web, newName: mirror.test/web}\n";
    follows(&vendored(&edited(DEPLOYMENT, &image), entry), &image, &[]);

    let sidecar = [(
        "      containers:\n",
        "      containers:\n      - {name: proxy, image: example.com/proxy:1}\n",
    )];
    let patch = "patches:\n- target: {kind: Deployment}\n  patch: |-\n    - op: add\n      path: /spec/template/spec/containers/0/tty\n      value: true\n";
    follows(
        &vendored(&edited(DEPLOYMENT, &sidecar), patch),
        &[("/0/", "/1/")],
        &[],
    );
}

#[test]
#[ignore = "extra: needs kustomize"]
fn an_edit_that_lost_its_target_is_an_error() {
    let targeted = "patches:\n- target: {kind: Deployment, name: web}\n  path: patch.yaml\n";
    let cases = [
        (targeted, "ours/kustomization.yaml"),
        ("patches: [{path: patch.yaml}]\n", "ours/patch.yaml"),
        (
            "replicas: [{name: web, count: 3}]\n",
            "ours/kustomization.yaml",
        ),
        (
            "images: [{name: example.com/web, newTag: ours}]\n",
            "ours/kustomization.yaml",
        ),
    ];
    for (edits, file) in cases {
        let workspace = vendored("", edits);
        for command in [SYNC, "compare vendor ours --base old.yaml"] {
            let report = workspace.report(command);
            assert_eq!(
                report.finds(Error, "ineffective-edit").file,
                file,
                "{edits}"
            );
            assert_eq!(report.of_rule("ineffective-edit").len(), 1, "{edits}");
        }
    }
}

#[test]
#[ignore = "extra: needs kustomize"]
fn a_target_is_not_moved_away_from_another_object() {
    let edits = "patches:\n- target: {name: web}\n  patch: |-\n    - {op: add, path: /metadata/labels, value: {a: b}}\n";
    let workspace = vendored(
        &edited(DEPLOYMENT, &[("name: web", "name: web-server")]),
        edits,
    );
    workspace
        .report(SYNC)
        .finds(Error, "ineffective-edit")
        .says("web-server");
    assert!(workspace.read("ours/kustomization.yaml").ends_with(edits));
}

#[test]
#[ignore = "extra: needs kustomize"]
fn a_suppressed_target_is_left_alone() {
    let edits = "patches:\n- path: patch.yaml\n  # kcheck: ignore ineffective-edit not yet\n  target: {kind: Deployment, name: web}\n";
    let workspace = vendored(
        &edited(DEPLOYMENT, &[("name: web", "name: web-server")]),
        edits,
    );
    workspace.kcheck(SYNC).exits(0);
    assert!(workspace.read("ours/kustomization.yaml").ends_with(edits));
}
