use serde_json::json;

use super::*;
use crate::text::Encoding;
use crate::text::File;

fn chart(template: &str, values: &str, schema: Option<&str>) -> Vec<Branch> {
    let file = |name: &str, text: &str| File::new(name, text.to_owned(), Encoding::default());
    branches(&ChartText {
        templates: vec![file("a.yaml", template)],
        values: Some(file("values.yaml", values)),
        schema: schema.map(|text| file("values.schema.json", text)),
    })
}

/// The values that open each branch, or null.
fn openers(template: &str, values: &str) -> Vec<Value> {
    chart(template, values, None).iter().map(opener).collect()
}

fn opener(branch: &Branch) -> Value {
    if !branch.can_open {
        return Value::Null;
    }
    values_of(&branch.settings.iter().collect::<Vec<_>>())
}

#[test]
fn a_branch_in_a_named_template_takes_the_conditions_of_its_caller() {
    let template = r#"{{ define "x" }}{{ if not .own.off }}a{{ end }}{{ end }}
{{ if .Values.on }}{{ include "x" (dict "own" .Values.part) }}
{{ else }}b{{ end }}"#;
    let values = "{'on': false, part: {'off': true}}";
    let expected = [
        json!({"on": true, "part": {"off": false}}),
        json!({"on": true}),
        json!({}),
    ];
    assert_eq!(openers(template, values), expected);
    assert_eq!(chart(template, values, None)[1].lines, 2..4);
}

#[test]
fn the_members_of_an_enumeration_go_in_different_groups() {
    let template = r#"{{ if eq .Values.mode "a" }}{{ else if eq .Values.mode "b" }}{{ end }}
{{ if .Values.extra }}{{ end }}"#;
    let found = chart(template, "{mode: c, extra: false}", None);
    assert_eq!(found[1].settings[0].to_string(), "mode=b");
    assert_eq!(
        pack(&found.iter().collect::<Vec<_>>(), 4),
        [vec![0, 2], vec![1]]
    );
}

#[test]
fn a_setting_does_not_shut_another_branch_of_its_group() {
    let template = "{{ if and .Values.a (not .Values.b) }}{{ end }}{{ if .Values.b }}{{ end }}";
    let found = chart(template, "{a: false, b: false}", None);
    assert_eq!(pack(&found.iter().collect::<Vec<_>>(), 4), [[0], [1]]);
}

#[test]
fn a_sample_has_the_shape_of_the_field_that_it_is_written_under() {
    let template =
        "containers:\n  - name: a\n{{- with .Values.more }}{{ toYaml . | nindent 2 }}{{ end }}";
    let found = openers(template, "more: []");
    assert_eq!(
        found[0]["more"][1]["image"],
        "registry.example.com/second:1.0"
    );
}

#[test]
fn mounts_come_with_their_volumes() {
    let template =
        "volumeMounts:\n{{- with .Values.extraVolumeMounts }}{{ toYaml . | nindent 2 }}{{ end }}
volumes:\n{{- toYaml .Values.extraVolumes | nindent 2 }}";
    let found = &openers(template, "{extraVolumeMounts: [], extraVolumes: []}")[0];
    assert!(found["extraVolumes"][0]["name"].is_string());
    assert_eq!(
        found["extraVolumeMounts"][0]["name"],
        found["extraVolumes"][0]["name"]
    );
}

#[test]
fn an_unknown_shape_needs_an_example_or_a_schema() {
    let template = "odd:\n{{- with .Values.odd }}{{ toYaml . | nindent 2 }}{{ end }}";
    assert_eq!(openers(template, "odd: {}"), [Value::Null]);
    assert_eq!(
        openers(template, "odd: {}\n  # a: 1\n"),
        [json!({"odd": {"a": 1}})]
    );

    let schema = r#"{"properties": {"odd": {"examples": [{"b": 2}]}}}"#;
    let found = chart(template, "odd: {}", Some(schema));
    assert_eq!(opener(&found[0]), json!({"odd": {"b": 2}}));
}

#[test]
fn a_sample_does_not_hide_a_read_from_the_wrong_scope() {
    let template = "{{ with .Values.proxy }}value: {{ .host }}:{{ .Values.port }}{{ end }}";
    let expected = json!({"proxy": {"host": "first.example.com"}});
    assert_eq!(openers(template, "proxy: {}"), [expected]);
}

#[test]
fn what_a_branch_requires_is_given_and_a_branch_that_fails_stays_shut() {
    let template = r#"{{ if .Values.a }}
host: {{ required "set it" .Values.host }}
{{ end }}{{ if .Values.b }}{{ fail "gone" }}{{ end }}"#;
    let expected = [json!({"a": true, "host": "first.example.com"}), Value::Null];
    assert_eq!(
        openers(template, "{a: false, b: false, host: ''}"),
        expected
    );
}
