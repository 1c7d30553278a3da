//! The laws must catch a wrong merge by themselves, with no planner or comparison to help.

use std::sync::Arc;

use super::{Meaning, Merge};
use crate::model::{Crds, Object};
use crate::text::File;

fn object(kind: &str, body: &str) -> Vec<Object> {
    let api_version = if kind == "Role" {
        "rbac.authorization.k8s.io/v1"
    } else {
        "v1"
    };
    let text =
        format!("{{apiVersion: {api_version}, kind: {kind}, metadata: {{name: a}}, {body}}}");

    let Ok(Some(document)) =
        crate::load::parse_data(&File::new("a.yaml", text, Default::default()))
    else {
        panic!("{body} does not parse");
    };
    let root = document.root().id();
    vec![Object::new(Arc::new(document), root, 1, None)]
}

/// How many breaches and omissions there are, for the base, upstream, and ours before and after.
fn judge(kind: &str, bodies: [&str; 4]) -> (usize, usize) {
    let crds = Crds::default();
    let objects = bodies.map(|body| object(kind, body));
    let [base, upstream, before, after] =
        objects.each_ref().map(|family| Meaning::of(family, &crds));

    let merge = Merge::new(&base, &upstream);
    (
        merge.breaches(&before, &after, &|_| false).len(),
        merge.omissions(&after).len(),
    )
}

fn on_pods(rule: &str) -> String {
    format!("rules: [{{apiGroups: [''], resources: [pods], {rule}}}]")
}

#[test]
fn a_narrowed_wildcard_must_leave_the_grants_that_upstream_keeps() {
    let all = &on_pods("verbs: ['*']");
    let some = &on_pods("verbs: [get, list]");

    assert_eq!(judge("Role", [all, some, all, some]), (0, 0));
    assert_eq!(judge("Role", [all, some, all, "rules: []"]), (2, 0));
    assert_eq!(judge("Role", [all, some, all, all]), (0, 1));
}

#[test]
fn a_grant_that_we_dropped_must_not_come_back_under_a_name() {
    let any = &on_pods("verbs: [get]");
    let named = &on_pods("verbs: [get], resourceNames: [one]");

    assert_eq!(
        judge("Role", [any, named, "rules: []", "rules: []"]),
        (0, 0)
    );
    assert_eq!(judge("Role", [any, named, "rules: []", named]), (1, 0));
}

#[test]
fn our_own_key_must_outlive_upstreams_last_one() {
    let ours = "data: {theirs: a, ours: b}";

    assert_eq!(
        judge(
            "ConfigMap",
            ["data: {theirs: a}", "", ours, "data: {ours: b}"]
        ),
        (0, 0)
    );
    assert_eq!(
        judge("ConfigMap", ["data: {theirs: a}", "", ours, ""]),
        (1, 0)
    );
}

#[test]
fn our_own_field_moves_with_an_item_that_upstream_renames() {
    let pod = |container: &str| format!("spec: {{containers: [{{image: a, {container}}}]}}");
    let bodies = [
        "name: old",
        "name: new",
        "name: old, tty: true",
        "name: new, tty: true",
    ]
    .map(pod);

    assert_eq!(judge("Pod", bodies.each_ref().map(String::as_str)), (0, 0));
}

#[test]
fn a_change_that_was_not_carried_is_an_omission_unless_it_is_only_spelling() {
    let base = "data: {limit: '1', file: '{\"a\": 1, \"b\": 2}'}";
    let respelled = "data: {limit: 1000m, file: '{\"b\":2,\"a\":1}'}";
    let changed = "data: {limit: '2', file: '{\"a\": 1, \"b\": 2}', new: text}";

    assert_eq!(judge("ConfigMap", [base, respelled, base, base]), (0, 0));
    assert_eq!(judge("ConfigMap", [base, changed, base, base]), (0, 2));
}
