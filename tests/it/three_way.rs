//! `compare --base`: whose difference is it?

use crate::support::{Workspace, edit};

const BASE: &str = r#"
apiVersion: v1
kind: PodTemplate
metadata: {name: web, labels: {version: one}}
template:
  spec:
    containers:
    - name: app
      image: example.com/app:1
      args: [--a, --b, --c]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: web}
rules: [{apiGroups: [""], resources: [pods], verbs: [get, list]}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: web}
data:
  app.json: |
    {"level": "info",
     "size": 1}
"#;

type Edit = (&'static str, &'static str);

fn verdicts(upstream: &[Edit], ours: &[Edit]) -> Vec<String> {
    let edited = |edits: &[Edit]| {
        edits
            .iter()
            .fold(BASE.to_owned(), |text, (from, to)| edit(&text, from, to))
    };
    let workspace = Workspace::new();
    workspace
        .write("base.yaml", edited(&[]))
        .write("new.yaml", edited(upstream))
        .write("ours.yaml", edited(ours));
    workspace
        .report("compare new.yaml ours.yaml --base base.yaml")
        .errors()
        .iter()
        .map(|finding| finding.rule.clone())
        .collect()
}

#[test]
fn each_difference_is_ours_missed_or_a_conflict() {
    const MISSED: &[&str] = &["missed-upstream-change"];
    const CONFLICT: &[&str] = &["upstream-conflict"];
    let cases: &[(&[Edit], &[Edit], &[&str])] = &[
        (&[], &[("app:1", "app:2")], &[]),
        (&[("app:1", "app:2")], &[], MISSED),
        (&[("app:1", "app:2")], &[("app:1", "app:3")], CONFLICT),
        (&[("--c]", "--c, --d]")], &[("--a, ", "")], MISSED),
        (&[("--b, ", "")], &[("--c]", "--c, --e]")], MISSED),
        (&[("--b, ", "")], &[("--b, --c]", "--c, --e]")], &[]),
        (
            &[("version: one", "version: two")],
            &[(", labels: {version: one}", "")],
            &[],
        ),
        (&[("list]", "list, watch]")], &[("get, ", "")], MISSED),
        (
            &[("list]", "list, watch]")],
            &[("get, list]", "list, watch]")],
            &[],
        ),
        (
            &[("\"size\": 1", "\"size\": 2")],
            &[("info", "debug")],
            MISSED,
        ),
        (
            &[("\"size\": 1", "\"size\": 2")],
            &[("info", "debug"), ("\"size\": 1", "\"size\": 2")],
            &[],
        ),
        (&[("info", "warn")], &[("info", "debug")], CONFLICT),
    ];
    for (upstream, ours, wanted) in cases {
        assert_eq!(
            verdicts(upstream, ours),
            *wanted,
            "upstream {upstream:?}, ours {ours:?}"
        );
    }
}
