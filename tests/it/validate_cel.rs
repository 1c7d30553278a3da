//! CEL rules: compiled in CRDs, and run on custom resources.

use serde_json::{Value, json};

use crate::support::{Report, Severity, edit, lint, read, repository};

const SIZE_RULE: &str = "self.size <= self.max__dash__size";

fn lint_edited(from: &str, to: &str) -> Report {
    lint(
        &edit(
            &read(repository().join("fixtures/valid/cel.yaml")),
            from,
            to,
        ),
        "--partial",
    )
}

pub(crate) fn with_rule(mut schema: Value, rule: &str) -> Value {
    schema["x-kubernetes-validations"] = json!([{"rule": rule}]);
    schema
}

/// A CRD for `Widget`, whose root has these properties.
pub(crate) fn crd_with(properties: Value) -> Value {
    let schema = json!({"openAPIV3Schema": {"type": "object", "properties": properties}});
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": "widgets.example.com"},
        "spec": {
            "group": "example.com",
            "scope": "Namespaced",
            "names": {"kind": "Widget", "plural": "widgets"},
            "versions": [{"name": "v1", "served": true, "storage": true, "schema": schema}],
        },
    })
}

/// Lints a CRD whose `spec` has this schema.
pub(crate) fn lint_schema(spec: Value, versions: &str) -> Report {
    let crd = crd_with(json!({"spec": spec}));
    lint(
        &serde_yaml::to_string(&crd).unwrap(),
        &format!("--kube-version {versions}"),
    )
}

#[test]
fn a_value_that_breaks_a_rule_fails_it() {
    lint_edited("size: 3", "size: 5").has_no_errors();
    lint_edited("size: 3", "size: 6")
        .finds(Severity::Error, "failed-rule")
        .says("size 6 is too large");
    for (from, to) in [
        ("web-one", "Web-one"),
        (":8443", ":80"),
        ("10.1.0.0/16", "10.1.0.1/16"),
        ("\"1Gi\"", "lots"),
        ("\"1.2.3\"", "1.2.3-beta"),
        ("90s", "59s"),
        ("-02:00", "Z"),
        ("\"25%\"", "-1"),
        ("[10, 30, 60]", "[30, 10, 60]"),
        ("HOME", "PATH"),
    ] {
        lint_edited(from, to).finds(Severity::Error, "failed-rule");
    }
}

#[test]
fn a_rule_that_cannot_compile_is_refused() {
    for (rule, fault) in [
        ("self.size = 1", "unexpected ="),
        ("self.sise > 1", "did you mean size?"),
        ("size > 1", "not declared"),
        ("self.size == 'a'", "(int, string)"),
        ("self.size + 1", "must be bool"),
    ] {
        lint_edited(SIZE_RULE, rule)
            .finds(Severity::Error, "invalid-crd-rule")
            .says(fault);
    }
}

#[test]
fn what_cannot_be_evaluated_is_counted() {
    let nested = format!("{}false{}", "(".repeat(5000), ")".repeat(5000));
    let chained = format!("0{} < 0", " + 1".repeat(5000));
    let costly = "lists.range(1000).all(a, lists.range(1000).all(b, a + b >= 0))";
    for rule in [&nested, &chained, costly] {
        let report = lint_edited(SIZE_RULE, rule);
        assert!(
            report
                .has_no_errors()
                .summary
                .to_string()
                .contains("CEL rule"),
            "{report}"
        );
    }
}

#[test]
fn a_default_is_held_to_the_rules_as_it_is_written() {
    let lint_default = |default: Value| {
        let low = with_rule(json!({"type": "integer", "default": 1}), "self > 0");
        let range = json!({"type": "object", "default": default, "properties": {"low": low}});
        lint_schema(with_rule(range, "self.low < 5"), "1.34")
    };
    lint_default(json!({"low": 2})).has_no_errors();
    lint_default(json!({"low": 5}))
        .finds(Severity::Error, "invalid-crd-rule")
        .says("self.low < 5 does not hold");
    lint_default(json!({"low": 0}))
        .finds(Severity::Error, "invalid-crd-rule")
        .says("self > 0 does not hold");
    lint_default(json!({}))
        .finds(Severity::Error, "invalid-crd-rule")
        .says("no such key: low");
}

#[test]
fn a_fields_default_is_not_held_to_its_parents_rule() {
    let range = json!({"type": "object", "properties": {"low": {"type": "integer", "default": 9}}});
    lint_schema(with_rule(range, "self.low < 5"), "1.34").has_no_errors();
}

#[test]
fn adding_keyed_lists_merges_the_items_that_share_a_key() {
    let lint_names = |first: &str, second: &str| {
        let item = json!({"type": "object", "required": ["name"], "properties": {"name": {"type": "string"}}});
        let keyed = json!({
            "type": "array",
            "items": item,
            "x-kubernetes-list-type": "map",
            "x-kubernetes-list-map-keys": ["name"],
        });
        let lists = json!({"type": "array", "items": keyed, "default": [[{"name": first}], [{"name": second}]]});
        lint_schema(with_rule(lists, "size(self[0] + self[1]) == 2"), "1.34")
    };
    lint_names("till", "door").has_no_errors();
    lint_names("till", "till")
        .finds(Severity::Error, "invalid-crd-rule")
        .says("does not hold");
}
