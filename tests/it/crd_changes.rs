//! Changes to a CRD that break its users, and their harmless opposites.

use crate::manifests::{crd, crd_version};
use crate::support::Severity::{Error, Warning};
use crate::support::{Report, compare, edit};

const TIGHTENED: &str = "crd-schema-tightened";

fn with_spec(schema: &str) -> String {
    crd(&[&crd_version("v1", &format!("{{{schema}}}"))])
}

fn change(before: &str, after: &str) -> Report {
    compare(&with_spec(before), &with_spec(after))
}

/// Going from `loose` to `tight` is an error, and going back is only drift.
#[track_caller]
fn tightens(common: &str, loose: &str, tight: &str) {
    let (loose, tight) = (format!("{common}, {loose}"), format!("{common}, {tight}"));
    change(&loose, &tight).finds(Error, TIGHTENED);
    let loosened = change(&tight, &loose);
    assert!(
        loosened.findings.is_empty() && !loosened.drift.is_empty(),
        "{loosened}"
    );
}

#[test]
fn a_newly_required_field() {
    tightens(
        "type: object, properties: {size: {type: string}}",
        "",
        "required: [size]",
    );
}

#[test]
fn a_new_or_narrower_enum() {
    tightens("type: string", "", "enum: [small]");
    tightens("type: string", "enum: [small, large]", "enum: [small]");
    change(
        "type: string, enum: [small, large]",
        "type: string, enum: [large, small]",
    )
    .has_no_errors();
}

#[test]
fn a_different_type() {
    change("type: string", "type: integer").finds(Error, TIGHTENED);
    tightens("description: Size", "type: number", "type: integer");
}

#[test]
fn tighter_bounds() {
    tightens("type: integer", "", "minimum: 0");
    tightens("type: integer", "maximum: 10", "maximum: 9");
    tightens("type: integer, maximum: 10", "", "exclusiveMaximum: true");
    tightens("type: string", "minLength: 1", "minLength: 2");
    tightens(
        "type: array, items: {type: string}",
        "maxItems: 10",
        "maxItems: 9",
    );
}

#[test]
fn a_new_pattern() {
    tightens("type: string", "", "pattern: '^[a-z]+$'");
}

#[test]
fn nullable_taken_away() {
    tightens("type: string", "nullable: true", "");
}

#[test]
fn a_new_cel_rule() {
    let rule =
        |message| format!("x-kubernetes-validations: [{{rule: self > 0, message: {message}}}]");
    tightens("type: integer", "", &rule("too small"));
    change(
        &format!("type: integer, {}", rule("too small")),
        &format!("type: integer, {}", rule("tiny")),
    )
    .has_no_errors();
}

#[test]
fn a_changed_list_type_is_a_warning() {
    let list =
        |kind| format!("type: array, items: {{type: string}}, x-kubernetes-list-type: {kind}");
    change(&list("atomic"), &list("set"))
        .has_no_errors()
        .finds(Warning, TIGHTENED);
}

#[test]
fn a_new_optional_field_may_have_required_fields() {
    let owner = "owner: {type: object, required: [name], properties: {name: {type: string}}}";
    change(
        "type: object",
        &format!("type: object, properties: {{{owner}}}"),
    )
    .has_no_errors();
}

#[test]
fn a_removed_property_is_pruned_unless_unknown_fields_are_kept() {
    let before = "type: object, properties: {size: {type: string}, colour: {type: string}}";
    let after = edit(before, ", colour: {type: string}", "");
    change(before, &after)
        .finds(Error, "crd-field-pruned")
        .says("colour");
    change(
        before,
        &format!("{after}, x-kubernetes-preserve-unknown-fields: true"),
    )
    .has_no_errors();
}

#[test]
fn the_root_type_fields_are_never_pruned() {
    let after = with_spec("type: object");
    let before = edit(
        &after,
        "properties: {",
        "properties: {kind: {type: string}, metadata: {type: object}, ",
    );
    assert!(!compare(&before, &after).has_no_errors().drift.is_empty());
}

#[test]
fn one_cause_in_many_versions_is_one_finding() {
    let everywhere = |schema| crd(&[&crd_version("v1beta1", schema), &crd_version("v1", schema)]);
    let report = compare(
        &everywhere("{type: string}"),
        &everywhere("{type: string, maxLength: 9}"),
    );
    let finding = report.finds(Error, TIGHTENED);
    assert!(!finding.related.is_empty(), "{report}");
    assert_eq!(
        finding
            .object
            .as_ref()
            .and_then(|object| object.name.as_deref()),
        Some("widgets.example.com")
    );
}

#[test]
fn only_a_served_version_can_be_lost() {
    let (beta, stable) = (
        crd_version("v1beta1", "{type: object}"),
        crd_version("v1", "{type: object}"),
    );
    let unserved = edit(&beta, "served: true", "served: false");
    let (both, retired, single) = (
        crd(&[&beta, &stable]),
        crd(&[&unserved, &stable]),
        crd(&[&stable]),
    );
    compare(&both, &single)
        .finds(Error, "crd-version-removed")
        .says("v1beta1");
    compare(&both, &retired)
        .finds(Error, "crd-version-removed")
        .says("v1beta1");
    compare(&retired, &single).has_no_errors();
    compare(&single, &both).has_no_errors();
}

#[test]
fn a_new_storage_version_is_a_warning() {
    let (first, second) = (
        crd_version("v1", "{type: object}"),
        crd_version("v2", "{type: object}"),
    );
    let moved = crd(&[
        &edit(&first, "storage: true", "storage: false"),
        &edit(&second, "false", "true"),
    ]);
    compare(&crd(&[&first, &second]), &moved)
        .has_no_errors()
        .finds(Warning, "crd-storage-changed");
}

#[test]
fn a_changed_scope_is_one_error() {
    let before = with_spec("type: object");
    let report = compare(&before, &edit(&before, "Namespaced", "Cluster"));
    report.finds(Error, "crd-scope-changed");
    assert_eq!(report.errors().len(), 1, "{report}");
}
