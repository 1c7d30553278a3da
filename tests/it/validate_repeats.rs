//! A CRD that spells out one schema many times. Each copy gets the verdict that it would get alone.

use serde_json::{Value, json};

use crate::support::lint;
use crate::validate_cel::crd_with;

/// Large enough that its copies are looked for.
fn container(last_field: Value) -> Value {
    let mut fields = json!({});
    for number in 0..10 {
        fields[format!("field{number}")] = json!({"type": "string", "description": "A field."});
    }

    fields["last"] = last_field;
    json!({"type": "object", "properties": fields})
}

fn sound() -> Value {
    container(json!({"type": "string"}))
}

/// The rule and the path below the root's properties of each error, which must each have a line of their own.
fn errors(properties: Value) -> Vec<(String, String)> {
    let crd = crd_with(properties);
    let report = lint(&format!("{crd:#}"), "--partial --kube-version 1.34");

    let mut lines = Vec::new();
    let mut errors = Vec::new();
    for error in report.errors() {
        assert!(!lines.contains(&error.line), "{error:?}");
        lines.push(error.line);

        let path = error.path.as_deref().unwrap();
        let (_, below) = path.split_once("openAPIV3Schema.properties.").unwrap();
        errors.push((error.rule.clone(), below.to_owned()));
    }
    errors
}

fn error(rule: &str, path: &str) -> (String, String) {
    (rule.to_owned(), path.to_owned())
}

#[test]
fn a_fault_is_reported_in_each_copy() {
    let faults = [
        (json!({"type": "strong"}), "invalid-value", "type"),
        (
            json!({"type": "string", "nulable": true}),
            "unknown-field",
            "nulable",
        ),
        (
            json!({"type": "string", "nullable": 1}),
            "wrong-type",
            "nullable",
        ),
    ];

    for (field, rule, key) in faults {
        let faulty = container(field);
        let found = errors(json!({"a": faulty, "b": sound(), "c": faulty}));

        let expected = ["a", "c"].map(|it| error(rule, &format!("{it}.properties.last.{key}")));
        assert_eq!(found, expected);
    }
}

#[test]
fn a_near_copy_of_a_sound_schema_is_checked() {
    let faulty = container(json!({"type": "strong"}));
    let found = errors(json!({"a": sound(), "b": sound(), "c": faulty}));

    assert_eq!(found, [error("invalid-value", "c.properties.last.type")]);
}

#[test]
fn a_copy_is_judged_by_where_it_stands() {
    // The server does not judge a default for the values of a map.
    let bad_default = container(json!({"type": "string", "default": 1}));
    let map = json!({"type": "object", "additionalProperties": bad_default});
    assert_eq!(
        errors(json!({"a": map, "b": bad_default})),
        [error("wrong-type", "b.properties.last.default")]
    );

    // Only a resource's `kind` must be a string.
    let mut plain = sound();
    plain["properties"]["kind"] = json!({"type": "integer"});
    let mut resource = plain.clone();
    resource["x-kubernetes-embedded-resource"] = json!(true);
    assert_eq!(
        errors(json!({"a": plain, "b": resource})),
        [error("invalid-crd", "b.properties.kind.type")]
    );
}
