//! YAML and JSON. The three texts are always the base's, upstream's and ours.

use super::*;

#[test]
fn a_conflict_keeps_our_line_and_the_rest_arrives() {
    let texts = [
        "image:\n  tag: v1\n  digest: aa\n",
        "debug: false\nimage:\n  tag: v2\n  digest: bb\n",
        "image:\n  tag: v1\n  digest: ''\n",
    ];
    let (text, conflicts) = merge_file("values.yaml", texts, None);

    assert_eq!(text, "debug: false\nimage:\n  tag: v2\n  digest: ''\n");
    assert_eq!(conflicts.len(), 1);
    assert_eq!(conflicts[0].yaml_path.as_deref(), Some("image.digest"));
    assert_eq!(
        (
            conflicts[0].lines_before.clone(),
            conflicts[0].lines_after.clone()
        ),
        (3..4, 4..5)
    );
    assert_eq!(
        merge_file("values.yaml", texts, Some(Side::Upstream)).0,
        texts[1]
    );
}

#[test]
fn conflicts_are_settled_one_by_one() {
    let [base, upstream, ours] =
        ["a: 1\nb: 1\n", "a: 2\nb: 2\n", "a: 3\nb: 3\n"].map(|text| tree(&[("v.yaml", text)]));
    let mut merge = merge_trees(&base, &upstream, &ours, None).remove(0);
    merge.settle(|conflict| (conflict.yaml_path.as_deref() == Some("b")).then_some(Side::Upstream));

    assert!(matches!(&merge.action, Action::Write { text, .. } if text == "a: 3\nb: 2\n"));
    let open = merge.conflicts.iter().filter(|it| it.winner.is_none());
    assert_eq!(open.count(), 1);
}

#[test]
fn two_insertions_at_one_place_keep_their_comments() {
    let texts = ["a: 1\n", "a: 1\n# Theirs.\nb: 2\n", "a: 1\n# Ours.\nc: 3\n"];
    assert_merges(
        "values.yaml",
        texts,
        "a: 1\n# Theirs.\nb: 2\n# Ours.\nc: 3\n",
    );
}

#[test]
fn a_key_that_both_added_is_there_once() {
    let base = "a: 1\nb: 2\nc: 3\n";
    let upstream = "new: 1\na: 1\nb: 2\nc: 3\n";
    let ours = "a: 1\nb: 2\nc: 3\nnew: 1\n";
    assert_merges("v.yaml", [base, upstream, ours], ours);
    assert_conflicts("v.yaml", [base, upstream, "a: 1\nb: 2\nc: 3\nnew: 2\n"]);
}

#[test]
fn our_key_does_not_outlive_its_parent_under_another() {
    let texts = [
        "a:\n  x: 1\nb:\n  y: 1\n",
        "a:\n  x: 1\n",
        "a:\n  x: 1\nb:\n  y: 1\n  z: 1\n",
    ];
    assert_eq!(
        assert_conflicts("v.yaml", texts).yaml_path.as_deref(),
        Some("b")
    );
}

#[test]
fn items_are_followed_by_name_through_a_new_order() {
    let texts = [
        "env:\n- name: A\n  value: x\n- name: B\n  value: x\n",
        "env:\n- name: A\n  value: z\n- name: B\n  value: x\n- name: C\n  value: x\n",
        "env:\n- value: w\n  name: B\n- value: x\n  name: A\n",
    ];
    let expected = "env:\n- value: w\n  name: B\n- name: C\n  value: x\n- value: z\n  name: A\n";
    assert_merges("v.yaml", texts, expected);
}

#[test]
fn lists_of_scalars_are_sets_but_arguments_are_not() {
    let texts = [
        "resources:\n- a\n- b\n",
        "resources:\n- a\n- b\n- c\n",
        "resources:\n- a\n- b\n- d\n",
    ];
    assert_merges(
        "kustomization.yaml",
        texts,
        "resources:\n- a\n- b\n- c\n- d\n",
    );

    let texts = [
        "verbs: [get]\n",
        "verbs: [get, list]\n",
        "verbs: [get, watch]\n",
    ];
    assert_merges("role.yaml", texts, "verbs: [get, watch, list]\n");

    assert_conflicts(
        "pod.yaml",
        [
            "args:\n- --port\n- '1'\n",
            "args:\n- --port\n- '2'\n",
            "args:\n- --port\n- '3'\n",
        ],
    );
    assert_conflicts(
        "pod.yaml",
        [
            "args:\n- run\n",
            "args:\n- run\n- --v=1\n",
            "args:\n- run\n- --v=2\n",
        ],
    );
}

#[test]
fn a_mirror_takes_the_tag_but_other_values_are_whole() {
    let texts = [
        "image: up/app:v1\n",
        "image: up/app:v2\n",
        "image: mirror/app:v1\n",
    ];
    assert_merges("pod.yaml", texts, "image: mirror/app:v2\n");
    assert_conflicts(
        "job.yaml",
        ["at: 0 6 * * *\n", "at: 0 7 * * *\n", "at: 5 6 * * *\n"],
    );
}

#[test]
fn what_arrives_is_indented_as_ours_is() {
    let texts = [
        "a:\n  b: 1\n  list:\n  - x\n",
        "a:\n  b: 2\n  list:\n  - x\n  - z\n  new:\n    deep:\n    - k: 1\n      l: 2\n",
        "a:\n    b: 1\n    list:\n        - x\n",
    ];
    let expected = "a:\n    b: 2\n    list:\n        - x\n        - z\n    new:\n        deep:\n            - k: 1\n              l: 2\n";
    assert_merges("v.yaml", texts, expected);
    assert_merges(
        "v.yaml",
        ["a: x\nb: 1\n", "a: z\nb: 1\n", "a: 'x'\nb: 2\n"],
        "a: z\nb: 2\n",
    );
}

#[test]
fn documents_are_followed_by_their_objects() {
    let object =
        |name: &str, size: u8| format!("kind: A\nmetadata:\n  name: {name}\nsize: {size}\n");
    let file = |objects: &[(&str, u8)]| {
        let documents: Vec<_> = objects
            .iter()
            .map(|&(name, size)| object(name, size))
            .collect();
        documents.join("---\n")
    };

    let base = file(&[("a", 1), ("b", 1), ("c", 1)]);
    let upstream = file(&[("new", 1), ("a", 2), ("b", 1), ("c", 2)]);
    let ours = file(&[("b", 3), ("a", 1)]);
    assert_merges(
        "all.yaml",
        [&base, &upstream, &ours],
        &file(&[("new", 1), ("b", 3), ("a", 2)]),
    );
}

#[test]
fn a_chart_keeps_our_name_and_version() {
    let texts = [
        "name: a\nversion: 1.0.0\nappVersion: v1\ndependencies:\n- name: db\n  version: 1\n",
        "name: a\nversion: 2.0.0\nappVersion: v2\ndependencies:\n- name: db\n  version: 2\n",
        "name: b\nversion: 0.3.0\nappVersion: v1\ndependencies:\n- name: db\n  version: 1\n",
    ];
    let expected =
        "name: b\nversion: 0.3.0\nappVersion: v2\ndependencies:\n- name: db\n  version: 2\n";
    assert_merges("Chart.yaml", texts, expected);
}

#[test]
fn json_gets_its_commas_right() {
    let texts = [
        "{\n  \"a\": 1\n}\n",
        "{\n  \"a\": 1,\n  \"b\": {\n    \"x\": 1\n  }\n}\n",
        "{\n    \"a\": 2,\n    \"c\": {\n        \"x\": 3\n    }\n}\n",
    ];
    let expected = "{\n    \"a\": 2,\n    \"b\": {\n        \"x\": 1\n    },\n    \"c\": {\n        \"x\": 3\n    }\n}\n";
    assert_merges("values.schema.json", texts, expected);
}

#[test]
fn an_anchor_that_we_use_is_not_removed() {
    let texts = [
        "a: &x 1\nb: 2\nc: 3\n",
        "a: 1\nb: 2\nc: 3\n",
        "a: &x 1\nb: 2\nc: *x\n",
    ];
    assert_conflicts("v.yaml", texts);
}

#[test]
fn two_insertions_into_a_script_conflict() {
    assert_conflicts(
        "v.yaml",
        ["run: |\n  a\n", "run: |\n  a\n  b\n", "run: |\n  a\n  c\n"],
    );
}

#[test]
fn our_line_endings_stay() {
    assert_merges(
        "v.yaml",
        ["a: 1\nb: 1\n", "a: 2\nb: 1\nc: 1\n", "a: 1\r\nb: 1"],
        "a: 2\r\nb: 1\r\nc: 1",
    );
}
