//! Templates. The three texts are always the base's, upstream's and ours.

use super::*;

#[test]
fn edits_to_different_words_of_a_line_both_arrive() {
    let texts = [
        "a: {{ .Values.a | default 1 | quote }}\n",
        "a: {{ .Values.a | default 2 | quote }}\n",
        "a: {{ .Values.global.a | default 1 | quote }}\n",
    ];
    assert_merges(
        "t.yaml",
        texts,
        "a: {{ .Values.global.a | default 2 | quote }}\n",
    );
}

#[test]
fn blocks_added_at_one_place_stay_whole() {
    let texts = [
        "a: 1\n",
        "a: 1\n{{- if .b }}\nb: 1\n{{- end }}\n",
        "a: 1\n{{- if .c }}\nc: 1\n{{- end }}\n",
    ];
    assert_merges(
        "t.yaml",
        texts,
        "a: 1\n{{- if .b }}\nb: 1\n{{- end }}\n{{- if .c }}\nc: 1\n{{- end }}\n",
    );
}

#[test]
fn a_new_condition_goes_around_our_edit() {
    let texts = [
        "a: 1\nb: 1\n",
        "a: 1\n{% if b %}\nb: 1\n{% endif %}\n",
        "a: 1\nc: 1\nb: 2\n",
    ];
    assert_merges(
        "t.yaml.j2",
        texts,
        "a: 1\nc: 1\n{% if b %}\nb: 2\n{% endif %}\n",
    );
}

#[test]
fn our_condition_around_a_file_takes_in_what_arrives() {
    let texts = [
        "a: 1\n",
        "z: 1\na: 2\nb: 1\n",
        "{{- if .on }}\na: 1\n{{- end }}\n",
    ];
    assert_merges(
        "t.yaml",
        texts,
        "{{- if .on }}\nz: 1\na: 2\nb: 1\n{{- end }}\n",
    );
}

#[test]
fn an_end_does_not_go_without_its_if() {
    let texts = [
        "{{- if .a }}\na: 1\nb: 1\n{{- end }}\n",
        "a: 1\nb: 1\n",
        "{{- if .mine }}\na: 1\nb: 1\n{{- end }}\n",
    ];
    assert_conflicts("t.yaml", texts);
    assert_eq!(
        merge_file("t.yaml", texts, Some(Side::Upstream)).0,
        texts[1]
    );
}

#[test]
fn our_key_and_upstreams_optional_one_conflict() {
    let texts = [
        "a: 1\nb: 1\n",
        "{{- with .c }}\nc: {{ . }}\n{{- end }}\na: 1\nb: 1\n",
        "a: 1\nb: 1\nc: 5\n",
    ];
    assert_eq!(assert_conflicts("t.yaml", texts).ours, "c: 5\n");
}

#[test]
fn an_indent_filter_moves_with_its_line() {
    let texts = [
        "a:\n  b: 1\n",
        "a:\n  b: 1\n  {{- toYaml .c | nindent 2 }}\n",
        "a:\n    b: 1\n",
    ];
    assert_merges(
        "t.yaml",
        texts,
        "a:\n    b: 1\n    {{- toYaml .c | nindent 4 }}\n",
    );
}

#[test]
fn an_expression_that_we_replaced_all_through_a_file_is_replaced_in_new_lines() {
    let base = "a: {{ .P }}-a\nb: {{ .P }}-b\nc: {{ .P }}-c\n";
    let upstream = format!("{base}d: {{{{ .P }}}}-d\n");
    assert_merges(
        "t.yaml",
        [base, &upstream, "a: a\nb: b\nc: c\n"],
        "a: a\nb: b\nc: c\nd: d\n",
    );
}

#[test]
fn new_files_call_helpers_by_our_names() {
    let helper = |prefix: &str| format!("{{{{- define \"{prefix}.name\" }}}}x{{{{ end }}}}\n");
    let base = tree(&[("_helpers.tpl", &helper("a"))]);
    let ours = tree(&[("_helpers.tpl", &helper("b"))]);
    let upstream = tree(&[
        ("_helpers.tpl", &helper("a")),
        ("new.yaml", "n: {{ include \"a.name\" . }}\n"),
    ]);

    let merges = merge_trees(&base, &upstream, &ours, None);
    assert!(
        matches!(&merges[0].action, Action::Write { text, .. } if text == "n: {{ include \"b.name\" . }}\n")
    );
}
