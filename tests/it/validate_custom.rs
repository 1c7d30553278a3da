//! CRDs, and custom resources against them.

use crate::support::{edit, lint, read, repository};

fn fixture() -> String {
    read(repository().join("fixtures/valid/custom.yaml"))
}

/// `rule` is the only one that fails, or is empty when none does.
#[track_caller]
fn fails_only(manifest: &str, rule: &str, row: &str) {
    let report = lint(manifest, "--partial --kube-version 1.34");
    let mut rules: Vec<&str> = report
        .errors()
        .iter()
        .map(|error| error.rule.as_str())
        .collect();
    rules.dedup();
    assert_eq!(rules.join(" "), rule, "{row}\n{report}");
}

/// A CRD whose one field has this schema, and an object with this value for it.
fn pair(schema: &str, value: &str) -> String {
    format!(
        "apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {{name: rows.example.com}}
spec:
  group: example.com
  scope: Cluster
  names: {{plural: rows, kind: Row}}
  versions:
    - {{name: v1, served: true, storage: true, schema: {{openAPIV3Schema: {{type: object, properties: {{f: {schema}}}}}}}}}
---
{{apiVersion: example.com/v1, kind: Row, metadata: {{name: a}}, f: {value}}}
"
    )
}

#[test]
fn one_change_to_a_valid_crd_or_resource() {
    for (from, to, rule) in [
        ("name: red}", "name: blue}", ""),
        ("plural: kites", "plural: kite", "invalid-value"),
        ("listKind: KiteList", "listKind: Kite", "invalid-value"),
        ("storage: false", "storage: true", "invalid-value"),
        ("deprecated: true", "deprecated: false", "invalid-value"),
        ("strategy: None", "strategy: Webhook", "missing-field"),
        (
            "Path: .status.replicas",
            "Path: .spec.replicas",
            "invalid-value",
        ),
        (
            "storage: true",
            "storage: true\n      selectableFields: [{jsonPath: .spec.shape}]",
            "",
        ),
        (
            "storage: true",
            "storage: true\n      selectableFields: [{jsonPath: .spec.lift}]",
            "invalid-value",
        ),
        (
            "{size: {minimum: 1}}",
            "{other: {minimum: 1}}",
            "invalid-crd",
        ),
        (
            "metadata: {type: object,",
            "metadata: {type: object, description: Ours,",
            "invalid-crd",
        ),
        ("  replicas: 2", "  replicas: -1", "invalid-value"),
        ("  shape: delta", "  shape: null", ""),
        ("  owner: ada", "  owner: null", "missing-field"),
        ("  span: 10", "  spam: 10", "unknown-field"),
        ("  line: 50%", "  line: 1.5", "wrong-type"),
        ("side: right", "side: left", "duplicate-entry"),
        ("{peg: wood}", "{peg: wood, hand: left}", "invalid-value"),
        ("kind: ConfigMap, ", "", "missing-field"),
        ("status: {replicas: 1}", "status: {replicas: many}", ""),
        (
            "status: {replicas: 1}",
            "status: {replica: 1}",
            "unknown-field",
        ),
        ("alias: red-one", "alias: Red/One", ""),
        ("2024-02-29", "2023-02-29", "invalid-value"),
    ] {
        fails_only(&edit(&fixture(), from, to), rule, to);
    }
}

#[test]
fn schemas_must_be_structural_and_their_defaults_valid() {
    for (schema, rule) in [
        ("{description: Untyped}", "invalid-crd"),
        ("{x-kubernetes-preserve-unknown-fields: true}", ""),
        ("{type: array}", "invalid-crd"),
        (
            "{type: array, items: {type: string}, uniqueItems: true}",
            "invalid-crd",
        ),
        (
            "{type: array, items: {type: object}, x-kubernetes-list-type: set}",
            "invalid-crd",
        ),
        ("{type: string, $ref: other}", "invalid-crd"),
        ("{type: string, anyOf: [{type: string}]}", "invalid-crd"),
        (
            "{type: object, anyOf: [{properties: {a: {minimum: 1}}}]}",
            "",
        ),
        (
            "{type: object, properties: {a: {type: string}}, additionalProperties: false}",
            "invalid-crd",
        ),
        (
            "{type: object, additionalProperties: true, default: {a: {b: 1}}}",
            "unknown-field",
        ),
        ("{type: string, default: 1}", "wrong-type"),
        ("{type: object, default: {a: 1}}", "unknown-field"),
        (
            "{type: object, default: {}, required: [a], properties: {a: {type: string, default: x}}}",
            "missing-field",
        ),
    ] {
        fails_only(&pair(schema, "null"), rule, schema);
    }
}

#[test]
fn patterns_are_read_as_go_reads_them() {
    let check = |pattern: &str, value: &str, rule: &str| {
        fails_only(
            &pair(&format!("{{type: string, pattern: '{pattern}'}}"), value),
            rule,
            pattern,
        );
    };
    for refused in [
        "a**",
        "(?=a)",
        r"(a)\1",
        r"\u0041",
        "(a{40}){40}",
        "[z-a]",
        "(?x)a",
        "(a",
        r"\p{Nothing}",
        "*",
    ] {
        check(refused, "null", "invalid-value");
    }
    for (pattern, matching, other) in [
        ("^a{,2}$", "'a{,2}'", "aa"),
        (r"^\Q.*\E$", "'.*'", "a"),
        (r"^\w+$", "a_1", "é"),
        ("^[a&&b[]$", "'['", "c"),
        (r"^\<[]\pL]\101$", "<éA", "éA"),
        ("(?i)^[[:upper:]]$", "a", "'1'"),
    ] {
        check(pattern, matching, "");
        check(pattern, other, "invalid-value");
    }
}

#[test]
fn values_are_judged_after_defaults() {
    let defaulted = "type: object, properties: {a: {type: string, default: x}}";
    for (schema, value, rule) in [
        (
            format!("{{{defaulted}, oneOf: [{{required: [a]}}]}}"),
            "{}",
            "",
        ),
        (
            format!("{{{defaulted}, not: {{required: [a]}}}}"),
            "{}",
            "invalid-value",
        ),
        (format!("{{{defaulted}, minProperties: 1}}"), "{}", ""),
        (
            "{type: array, items: {type: string}}".into(),
            "[null]",
            "wrong-type",
        ),
        (
            "{type: array, items: {type: string, default: x}}".into(),
            "[null]",
            "",
        ),
        ("{type: string, maxLength: 2}".into(), "éé", ""),
        ("{type: number, multipleOf: 0.1}".into(), "0.3", ""),
    ] {
        fails_only(&pair(&schema, value), rule, &schema);
    }
}

#[test]
fn holes_are_never_errors() {
    for (from, to) in [
        ("  span: 10", "  span: {{ span }}"),
        ("{peg: wood}", "{{ anchor }}"),
        ("owner: ada", "{{ k }}: a"),
    ] {
        let workspace = crate::support::Workspace::new();
        workspace
            .write("kite.yaml.j2", edit(&fixture(), from, to))
            .report("lint kite.yaml.j2")
            .has_no_errors();
    }
}
