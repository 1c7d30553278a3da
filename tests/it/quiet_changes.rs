//! Changes that are easily taken for none, each beside a rewording that is none.

use crate::support::{Workspace, compare};

const MAP: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\ndata:\n  always: there\n";

fn differ(extension: &str, old: &str, new: &str) -> bool {
    let workspace = Workspace::new();
    workspace
        .write(&format!("old.{extension}"), old)
        .write(&format!("new.{extension}"), new);
    !workspace
        .report(&format!("compare old.{extension} new.{extension}"))
        .drift
        .is_empty()
}

#[test]
fn a_test_is_the_same_only_if_every_answer_is() {
    let jinja = |test| format!("{MAP}{{% if {test} %}}\n  key: value\n{{% endif %}}\n");
    for (test, same, other) in [
        ("a != 1", "not (a==1)", "a == 1"),
        ("a is not none", "not a is none", "a is none"),
        ("(a + b) * c", "((a+b)*c)", "a + b * c"),
        (
            "a | default(not b)",
            "a|default(not b)",
            "not a | default(b)",
        ),
        (
            "a == 'x  y' and not b",
            "(not b) and a == \"x  y\"",
            "a == 'x y' and not b",
        ),
    ] {
        assert!(
            !differ("yaml.j2", &jinja(test), &jinja(same)),
            "{test} and {same}"
        );
        assert!(
            differ("yaml.j2", &jinja(test), &jinja(other)),
            "{test} and {other}"
        );
    }

    let go = |test| format!("{MAP}{{{{- if {test} }}}}\n  key: value\n{{{{- end }}}}\n");
    for (test, same, other) in [
        (
            "ne .A \"is set\"",
            "not (eq $.A \"is set\")",
            "eq .A \"is not set\"",
        ),
        (
            "default (not .A) .B",
            "(default (not .A) .B)",
            "not (default .A .B)",
        ),
    ] {
        assert!(
            !differ("yaml.tmpl", &go(test), &go(same)),
            "{test} and {same}"
        );
        assert!(
            differ("yaml.tmpl", &go(test), &go(other)),
            "{test} and {other}"
        );
    }
}

#[test]
fn a_test_may_be_reversed_where_its_variable_is_set() {
    let jinja =
        |code| format!("{{% set {code} %}}\n{MAP}{{% if on %}}\n  key: value\n{{% endif %}}\n");
    assert!(differ(
        "yaml.j2",
        &jinja("on = a == 1"),
        &jinja("on = a != 1")
    ));
    assert!(!differ("yaml.j2", &jinja("on = a == 1"), &jinja("on=a==1")));
    assert!(!differ(
        "yaml.j2",
        &jinja("unused = a == 1"),
        &jinja("unused = a != 1")
    ));

    let go = |code| {
        format!("{{{{ $on := {code} }}}}\n{MAP}{{{{ if $on }}}}\n  key: value\n{{{{ end }}}}\n")
    };
    assert!(differ("yaml.tmpl", &go("eq .A 1"), &go("ne .A 1")));
}

#[test]
fn text_is_data_only_if_its_reader_would_take_it_so() {
    let text = |key, text: &str| format!("{MAP}  {key}: {}\n", serde_json::Value::from(text));
    for (key, old, new, is_drift) in [
        ("ready", "[ -d /data ]", "[-d /data]", true),
        ("ready", "[ \"$READY\" ]", "[\"$READY\"]", true),
        ("glob", "{a,b}", "{b,a}", true),
        ("hosts.yaml", "[a,b]", "[a, b]", false),
        ("hosts", "[\"a\",\"b\"]", "[ \"a\", \"b\" ]", false),
        ("options", "{\"a\": 1}", "{\"a\": 1,}", true),
        ("options", "{\"a\": true}", "{'a': True}", true),
        ("options.json", "{\"a\": 1}", "a: 1\n", true),
        ("options.yaml", "{\"a\": 1}", "{a: 1}", false),
        (
            "ids",
            "{\"id\": 9007199254740993}",
            "{\"id\": 9007199254740992}",
            true,
        ),
        (
            "ids",
            "99999999999999999999998: a\n",
            "99999999999999999999999: a\n",
            true,
        ),
        ("job.yaml", "on: push\n", "yes: push\n", true),
    ] {
        assert_eq!(
            differ("yaml", &text(key, old), &text(key, new)),
            is_drift,
            "{key}: {old} and {new}"
        );
    }
}

#[test]
fn a_job_with_parallelism_alone_is_a_work_queue() {
    let job = |size| {
        format!(
            "apiVersion: batch/v1\nkind: Job\nmetadata: {{name: a}}\nspec: {{suspend: true, {size}}}\n"
        )
    };
    let sizes = ["", "completions: 1", "completions: 1, parallelism: 1"];
    for size in sizes {
        assert!(
            sizes
                .iter()
                .all(|same| !differ("yaml", &job(size), &job(same))),
            "{size}"
        );
        assert!(differ("yaml", &job(size), &job("parallelism: 1")), "{size}");
        assert!(differ("yaml", &job("parallelism: 1"), &job(size)), "{size}");
    }
}

#[test]
fn a_default_that_went_with_what_implied_it_is_taken_too() {
    let policy = |spec| {
        format!(
            "apiVersion: networking.k8s.io/v1\nkind: NetworkPolicy\nmetadata:\n  name: a\nspec:\n  podSelector: {{}}\n{spec}"
        )
    };
    let pod = |resources| {
        format!(
            "apiVersion: v1\nkind: PodTemplate\nmetadata:\n  name: a\ntemplate:\n  spec:\n    containers:\n    - name: a\n      image: a:1\n      resources: {resources}\n"
        )
    };
    for (old, new) in [
        (
            policy("  egress: [{}]\n  policyTypes: [Ingress, Egress]\n"),
            policy(""),
        ),
        (
            pod("{limits: {cpu: 1}, requests: {cpu: 1}}"),
            pod("{limits: {cpu: 2}}"),
        ),
    ] {
        assert_eq!(compare(&old, &new).drift.len(), 2);

        let workspace = Workspace::new();
        workspace
            .write("old.yaml", &old)
            .write("new.yaml", &new)
            .write("ours.yaml", &old);
        workspace
            .kcheck("sync new.yaml ours.yaml --base old.yaml --write")
            .exits(0);
        assert_eq!(workspace.read("ours.yaml"), new);
    }
}

#[test]
fn a_pull_policy_is_the_default_only_if_some_value_of_the_image_makes_it_so() {
    let pod = |image, policy| {
        format!(
            "apiVersion: v1\nkind: Pod\nmetadata: {{name: a}}\nspec:\n  containers:\n  - name: a\n    image: {image}\n    {policy}\n"
        )
    };
    for (image, policy, is_drift) in [
        ("{{ image }}", "imagePullPolicy: Always", false),
        ("{{ image }}", "imagePullPolicy: Never", true),
        ("{{ registry }}/a:1", "imagePullPolicy: IfNotPresent", false),
        ("{{ registry }}/a:1", "imagePullPolicy: Always", true),
    ] {
        assert_eq!(
            differ("yaml.j2", &pod(image, ""), &pod(image, policy)),
            is_drift,
            "{image} {policy}"
        );
    }
}
