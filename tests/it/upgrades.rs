//! With a base: what keeps its pair, what is a convention, and what the upgrade does to a cluster that runs ours.

use crate::support::Severity::{Error, Warning};
use crate::support::{Workspace, edit};

pub const DEPLOYMENT: &str = "\
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  namespace: shop
spec:
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
      - name: manager
        image: example.com/web:1
        args:
        - --a
";

const CRD: &str = "\
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          size: {type: integer}
          colour: {type: string}
";

const SYNC: &str = "sync new.yaml ours.yaml --base old.yaml --write";
const COMPARE: &str = "compare new.yaml ours.yaml --base old.yaml";

pub type Edits<'a> = &'a [(&'a str, &'a str)];

pub fn edited(text: &str, edits: Edits<'_>) -> String {
    edits.iter().fold(text.to_owned(), |text, (from, to)| {
        assert!(text.contains(from), "no {from} in {text}");
        text.replace(from, to)
    })
}

fn sides(base: &str, upstream: Edits<'_>, ours: Edits<'_>) -> Workspace {
    let workspace = Workspace::new();
    workspace
        .write("old.yaml", base)
        .write("new.yaml", edited(base, upstream))
        .write("ours.yaml", edited(base, ours));
    workspace
}

/// Sync ends well, and ours then has the edits of both sides.
fn merges(base: &str, upstream: Edits<'_>, ours: Edits<'_>) {
    let workspace = sides(base, upstream, ours);
    workspace.kcheck(SYNC).exits(0);
    assert_eq!(
        workspace.read("ours.yaml"),
        edited(&edited(base, upstream), ours)
    );
    workspace.report(COMPARE).has_no_errors();
}

#[test]
fn a_selector_is_judged_against_ours_and_not_upstreams() {
    merges(
        DEPLOYMENT,
        &[("web:1", "web:2")],
        &[("{app: web}", "{app: ours}")],
    );
    let workspace = sides(DEPLOYMENT, &[("{app: web}", "{app: new}")], &[]);
    workspace
        .report(COMPARE)
        .finds(Error, "immutable-field")
        .is_at("ours.yaml", Some(8));
    workspace
        .report(SYNC)
        .finds(Error, "immutable-field")
        .is_at("ours.yaml", Some(8));
}

#[test]
fn a_selector_may_change_with_the_name() {
    merges(
        DEPLOYMENT,
        &[
            ("{app: web}", "{app: new}"),
            ("name: web", "name: web-server"),
        ],
        &[("--a", "--ours")],
    );
}

#[test]
fn only_a_field_that_ours_would_lose_is_pruned() {
    let added = sides(
        CRD,
        &[(
            "          size:",
            "          shape: {type: string}\n          size:",
        )],
        &[],
    );
    added
        .report(COMPARE)
        .never_finds("crd-field-pruned")
        .finds(Error, "missed-upstream-change");
    let removed = sides(
        CRD,
        &[("          size: {type: integer}\n", "")],
        &[("colour", "ours")],
    );
    for command in [COMPARE, SYNC] {
        let report = removed.report(command);
        report.finds(Warning, "crd-field-pruned").says("size");
        assert_eq!(report.of_rule("crd-field-pruned").len(), 1);
    }
}

#[test]
fn an_object_keeps_its_pair_under_another_kind_or_name() {
    let (kind, image, flag) = (
        ("Deployment", "DaemonSet"),
        ("web:1", "web:2"),
        ("--a", "--ours"),
    );
    merges(DEPLOYMENT, &[kind, image], &[flag]);
    merges(DEPLOYMENT, &[image], &[kind]);
    merges(
        DEPLOYMENT,
        &[kind, ("name: web", "name: agent"), ("web:1", "agent:2")],
        &[flag],
    );
}

#[test]
fn a_field_that_our_kind_lacks_is_not_taken() {
    let replicas = ("spec:\n  selector", "spec:\n  replicas: 2\n  selector");
    let workspace = sides(DEPLOYMENT, &[replicas], &[("Deployment", "DaemonSet")]);
    workspace.kcheck(SYNC).exits(0).says("1 kept as we chose");
    assert!(!workspace.read("ours.yaml").contains("replicas"));
}

#[test]
fn a_container_keeps_its_pair_under_another_name() {
    merges(
        DEPLOYMENT,
        &[("manager", "controller"), ("web:1", "web:2")],
        &[("--a", "--ours")],
    );
    let sidecar = (
        "      containers:\n",
        "      containers:\n      - name: proxy\n        image: example.com/proxy:1\n",
    );
    merges(
        DEPLOYMENT,
        &[sidecar, ("- --a\n", "- --a\n        - --b\n")],
        &[("manager", "ours")],
    );
}

#[test]
fn our_mirror_of_the_new_image_is_no_conflict() {
    let with = |image| {
        sides(
            DEPLOYMENT,
            &[("web:1", "web:2")],
            &[("example.com/web:1", image)],
        )
        .report(COMPARE)
    };
    with("mirror.test:5000/web:2").has_no_errors();
    with("mirror.test:5000/web:1").finds(Error, "missed-upstream-change");
}

#[test]
fn an_unrelated_workload_is_no_successor() {
    let workspace = sides(
        DEPLOYMENT,
        &[("web", "queue"), ("manager", "broker"), ("--a", "--b")],
        &[("--a", "--ours")],
    );
    workspace
        .report(SYNC)
        .finds(Error, "upstream-conflict")
        .says("upstream removed this object");
    assert!(workspace.read("ours.yaml").contains("example.com/web:1"));
}

fn labelled(key: &str, kinds: [&str; 3]) -> String {
    let object = |(kind, name)| {
        format!(
            "---\napiVersion: v1\nkind: {kind}\nmetadata:\n  name: {name}\n  labels:\n    team: a\n    {key}: v1.30\n"
        )
    };
    kinds.into_iter().zip(["a", "b", "c"]).map(object).collect()
}

#[test]
fn a_stamp_is_no_conflict_and_a_label_with_an_effect_is() {
    const MIXED: [&str; 3] = ["ConfigMap", "ServiceAccount", "Namespace"];
    let conflicts = |key: &str, kinds, own: &str| {
        let line = format!("    {key}: v1.30\n");
        let workspace = sides(
            &labelled(key, kinds),
            &[("v1.30", "v1.31")],
            &[(&line, own)],
        );
        workspace.report(SYNC).of_rule("upstream-conflict").len()
    };
    assert_eq!(
        conflicts("app.kubernetes.io/version", ["ConfigMap"; 3], ""),
        0
    );
    assert_eq!(conflicts("example.com/build", MIXED, ""), 0);
    assert_eq!(
        conflicts("example.com/build", MIXED, "    example.com/build: ours\n"),
        0
    );
    assert_eq!(
        conflicts(
            "pod-security.kubernetes.io/enforce-version",
            ["Namespace"; 3],
            ""
        ),
        3
    );

    let base = labelled("app.kubernetes.io/version", MIXED);
    let workspace = sides(&base, &[("v1.30", "v1.31")], &[]);
    workspace.write("ours.yaml", base.replacen("v1.30", "pinned", 1));
    assert_eq!(workspace.report(SYNC).of_rule("upstream-conflict").len(), 1);
}

#[test]
#[ignore = "extra: needs helm"]
fn a_charts_objects_pair_whatever_the_release_is_called() {
    let map = |name: &str| {
        format!("---\napiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {name}\ndata:\n  a: b\n")
    };
    let workspace = Workspace::new();
    workspace
        .write(
            "chart/Chart.yaml",
            "apiVersion: v2\nname: web\nversion: 1.0.0\n",
        )
        .write(
            "chart/templates/all.yaml",
            map("{{ .Release.Name }}-web-front") + &map("{{ .Release.Name }}-web-back"),
        )
        .write("old.yaml", map("back") + &map("front"))
        .write(
            "new.yaml",
            map("back") + &edit(&map("front"), "a: b", "a: c"),
        );
    for flags in ["", "--release-name eu"] {
        let report = workspace.report(&format!("compare new.yaml chart --base old.yaml {flags}"));
        report
            .finds(Error, "missed-upstream-change")
            .is_at("chart/templates/all.yaml", Some(7));
        assert_eq!(report.errors().len(), 1);
    }
}
