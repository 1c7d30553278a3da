//! Rules of roles and webhooks that match nothing, and their fixes.

use crate::support::Severity::Warning;
use crate::support::{Workspace, edit, lint};

const RULE: &str = "rule-matches-nothing";
const CRD: &str = "\
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions: [{name: v2, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
---
";

fn role(groups: &str, resources: &str, verbs: &str) -> String {
    let head = "apiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRole\nmetadata: {name: reader}\nrules:";
    format!(
        "{CRD}{head}\n  - apiGroups: [{groups}]\n    resources: [{resources}]\n    verbs: [{verbs}]\n"
    )
}

fn webhook(group: &str, versions: &str, resource: &str) -> String {
    format!(
        "{CRD}apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {{name: guard}}
webhooks:
  - name: guard.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig: {{url: 'https://guard.example.com'}}
    rules: [{{apiGroups: [{group}], apiVersions: [{versions}], operations: [CREATE], resources: [{resource}]}}]
"
    )
}

fn fixed(text: &str) -> String {
    let workspace = Workspace::new();
    workspace
        .write("a.yaml", text)
        .kcheck("fix a.yaml --write")
        .exits(0);
    workspace.read("a.yaml")
}

#[test]
fn the_word_that_was_meant_is_put_in() {
    for (broken, mended) in [
        (
            role("''", "configmap", "get"),
            role("''", "configmaps", "get"),
        ),
        (
            role("apps", "Deployment/scale", "get"),
            role("apps", "deployments/scale", "get"),
        ),
        (
            role("''", "pods/logs", "get"),
            role("''", "pods/log", "get"),
        ),
        (
            role("''", "pods", "get, pacth"),
            role("''", "pods", "get, patch"),
        ),
        (
            role("apps/v1", "deployments, daemonsets", "get"),
            role("apps", "deployments, daemonsets", "get"),
        ),
        (role("apps", "jobs", "get"), role("batch", "jobs", "get")),
        (
            role("example.com", "widget", "get"),
            role("example.com", "widgets", "get"),
        ),
        (
            role("exmple.com", "widgets", "get"),
            role("example.com", "widgets", "get"),
        ),
        (
            webhook("example.com", "v1", "widgets"),
            webhook("example.com", "v2", "widgets"),
        ),
        (
            webhook("apps", "v1", "deployment"),
            webhook("apps", "v1", "deployments"),
        ),
    ] {
        lint(&broken, "").finds(Warning, RULE);
        assert_eq!(fixed(&broken), mended);
        lint(&mended, "").never_finds(RULE);
    }
}

#[test]
fn the_core_group_is_put_in_as_an_empty_string() {
    let mended = fixed(&role("core", "pods", "get"));
    assert!(!mended.contains("core"), "{mended}");
    lint(&mended, "").has_no_errors().never_finds(RULE);
}

#[test]
fn a_guess_is_not_written() {
    for (broken, help) in [
        (
            role("''", "pods, deployments", "get"),
            "a rule with group apps",
        ),
        (role("apps/v1", "'*'", "get"), "use group apps"),
        (role("apps", "gadgets", "get"), "api-resources"),
        (role("''", "pods", "read"), "use get"),
    ] {
        lint(&broken, "").finds(Warning, RULE).says(help);
        assert_eq!(fixed(&broken), broken);
    }
}

#[test]
fn what_may_match_is_left_alone() {
    for text in [
        role("other.example.com", "gadget, pods", "frobnicate"),
        role("example.com", "gadgets", "get"),
        role("extensions, apps", "deployments", "get"),
        role("'*'", "'*', '*/scale'", "'*'"),
        role("''", "users, groups", "impersonate"),
        role(
            "''",
            "nodes/metrics, nodes/stats, namespaces/finalize",
            "get",
        ),
        role("''", "configmap, configmaps", "get"),
        role("''", "{{ resource }}", "get"),
        role("''", "${RESOURCE}", "get"),
        webhook("example.com", "v1, v2", "widgets"),
        webhook("example.com", "'*'", "widgets"),
        webhook("other.example.com", "v9", "gadgets"),
    ] {
        lint(&text, "").never_finds(RULE);
    }
}

#[test]
fn a_dead_rule_beside_the_right_one_is_harmless() {
    let right = "rules:\n  - {apiGroups: [apps], resources: [deployments], verbs: [get]}";
    lint(
        &edit(&role("extensions", "deployments", "get"), "rules:", right),
        "",
    )
    .never_finds(RULE);
}

#[test]
fn the_words_of_a_rule_are_taken_as_written() {
    for (groups, resources, verbs) in [
        ("apps", "deployments", "'get,update'"),
        ("apps", "deployments statefulsets", "get"),
        ("widgets.example.com", "widgets", "get"),
    ] {
        let report = lint(&role(groups, resources, verbs), "");
        assert_eq!(report.of_rule(RULE).len(), 1, "{report}");
    }

    let named = role("apps", "deployments", "get") + "    resourceNames: ['web-*']\n";
    lint(&named, "").finds(Warning, RULE).says("no wildcards");
}

#[test]
fn only_a_cluster_role_is_aggregated() {
    let labels = "{name: reader, labels: {rbac.authorization.k8s.io/aggregate-to-view: 'true'}}";
    let cluster_role = edit(
        &role("apps", "deployments", "get"),
        "{name: reader}",
        labels,
    );

    lint(&cluster_role, "").never_finds(RULE);
    lint(&edit(&cluster_role, "ClusterRole", "Role"), "").finds(Warning, RULE);
}

#[test]
fn a_singular_is_found_by_a_crd_elsewhere_in_the_repository() {
    let workspace = Workspace::new();
    workspace
        .write("crds/widgets.yaml", CRD)
        .write(
            "app/role.yaml",
            edit(&role("example.com", "widget", "get"), CRD, ""),
        )
        .commit();

    let report = workspace.report("check app/role.yaml");
    report.finds(Warning, RULE).says("no resource widget");
}
