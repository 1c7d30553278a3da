//! Changes to one branch of a conditional, and other merges that have two readings.

use crate::support::Severity::{Error, Warning};
use crate::support::{Workspace, compare, edit};

const HEAD: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: web}\ndata:\n";

fn either(first: &str, second: &str) -> String {
    format!("{HEAD}{{% if on %}}\n  path: {first}\n{{% else %}}\n  path: {second}\n{{% endif %}}\n")
}

fn synced(base: &str, new: &str, ours: &str, code: i32) -> String {
    let workspace = Workspace::new();
    workspace
        .write("base.yaml", base)
        .write("new.yaml", new)
        .write("ours.yaml", ours);
    workspace
        .kcheck("sync new.yaml ours.yaml --base base.yaml --write")
        .exits(code);
    workspace.read("ours.yaml")
}

#[test]
fn sync_changes_the_branches_that_were_like_the_base() {
    let (base, new) = (format!("{HEAD}  path: /a\n"), format!("{HEAD}  path: /b\n"));
    for (before, after) in [
        (["/z", "/a"], ["/z", "/b"]),
        (["/a", "/z"], ["/b", "/z"]),
        (["/a", "/a"], ["/b", "/b"]),
    ] {
        assert_eq!(
            synced(&base, &new, &either(before[0], before[1]), 0),
            either(after[0], after[1])
        );
    }
}

#[test]
fn an_edit_to_one_branch_is_compared_with_that_branch() {
    let report = compare(&either("{{ path }}", "/a"), &either("{{ path }}", "/b"));
    assert_eq!(
        report
            .has_no_errors()
            .drifts_only_at("path")
            .ours
            .as_ref()
            .unwrap()
            .line,
        Some(8)
    );
    compare(
        &either("/a", "/z"),
        &either("/z", "/a").replace("if on", "if not on"),
    )
    .has_no_drift();
}

#[test]
fn a_ca_bundle_lost_from_one_branch_or_emptied_is_a_regression() {
    let service = "apiVersion: apiregistration.k8s.io/v1\nkind: APIService\nmetadata: {name: v1.example.com}\nspec:\n  group: example.com\n  version: v1\n  groupPriorityMinimum: 1\n  versionPriority: 1\n  service: {name: web, namespace: shop}\n";
    let both = format!(
        "{service}{{% if on %}}\n  caBundle: {{{{ a }}}}\n{{% else %}}\n  caBundle: {{{{ b }}}}\n{{% endif %}}\n"
    );
    compare(&both, &edit(&both, "  caBundle: {{ b }}\n", "")).finds(Error, "ca-bundle-lost");
    compare(
        &format!("{service}  caBundle: {{{{ a }}}}\n"),
        &format!("{service}  caBundle: ''\n"),
    )
    .finds(Error, "ca-bundle-lost");
}

#[test]
fn a_mapping_that_both_sides_add_is_merged() {
    let base = "apiVersion: v1\nkind: Namespace\nmetadata:\n  name: shop\n";
    let merged = synced(
        base,
        &format!("{base}  labels:\n    a: b\n"),
        &format!("{base}  labels:\n    c: d\n"),
        0,
    );
    assert_eq!(merged, format!("{base}  labels:\n    a: b\n    c: d\n"));
}

#[test]
fn an_object_that_upstream_renamed_and_we_changed_is_a_conflict() {
    let base = format!("{HEAD}  a: one\n  b: two\n");
    synced(
        &base,
        &edit(&base, "web", "site"),
        &format!("{base}  c: three\n  d: four\n"),
        1,
    );
}

#[test]
fn typing_a_field_that_was_free_is_a_warning() {
    let crd = "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: widgets.example.com}\nspec:\n  group: example.com\n  scope: Cluster\n  names: {kind: Widget, plural: widgets}\n  versions:\n  - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}\n";
    compare(
        crd,
        &edit(
            crd,
            "type: object,",
            "type: object, properties: {size: {type: integer}},",
        ),
    )
    .finds(Warning, "crd-schema-tightened");
}
