//! The server's validation of the kinds that hold no pod, as single edits to `fixtures/valid/kinds.yaml`.

use crate::support::{Severity, Workspace, edit, lint, read, repository};

const FLAGS: &str = "--partial --kube-version 1.34";

/// The text to replace, its replacement, and a part of the path of the error that this causes.
const FAULTS: &[(&str, &str, &str)] = &[
    ("{name: dns, port: 53", "{port: 53", "name"),
    (
        "port: 53, targetPort: 5353, protocol: UDP",
        "port: 80",
        "port",
    ),
    ("targetPort: 5353", "targetPort: '5353'", "targetPort"),
    ("[192.0.2.7]", "[127.0.0.1]", "externalIPs"),
    ("[192.0.2.0/24]", "[192.0.2.0]", "loadBalancerSourceRanges"),
    (
        "externalTrafficPolicy: Local",
        "externalTrafficPolicy: Cluster",
        "healthCheckNodePort",
    ),
    ("type: NodePort", "type: ClusterIP", "externalTrafficPolicy"),
    (
        "type: NodePort",
        "type: NodePort, clusterIP: None",
        "clusterIP",
    ),
    ("clusterIPs: [None]", "clusterIPs: [10.0.0.9]", "clusterIPs"),
    (
        "ipFamilies: [IPv4]",
        "ipFamilies: [IPv4, IPv6]",
        "ipFamilyPolicy",
    ),
    ("db.example.com.", "https://db.example.com", "externalName"),
    ("host: shop.example.com", "host: 192.0.2.1", "host"),
    ("path: /cart, pathType: Prefix", "path: /cart", "pathType"),
    ("path: /cart", "path: /cart/..", "path"),
    ("{number: 80}", "{number: 80, name: web}", "port"),
    (
        "ingressClassName: edge",
        "ingressClassName: other",
        "annotations",
    ),
    (
        "controller: example.com/edge",
        "controller: edge",
        "controller",
    ),
    ("10.1.0.0/16", "11.1.0.0/16", "except"),
    ("endPort: 9000", "endPort: 7000", "endPort"),
    ("{ipBlock:", "{podSelector: {}, ipBlock:", "ipBlock"),
    ("logo.png", "app.conf", "binaryData"),
    ("tls.key: example", "key: example", "data"),
    ("\"{}\"", "\"[]\"", "stringData"),
    ("{username: example}", "{user: example}", "stringData"),
    (
        "[ReadWriteOncePod]",
        "[ReadWriteOncePod, ReadWriteMany]",
        "accessModes",
    ),
    ("name: nightly}\n---", "name: weekly}\n---", "dataSource"),
    (
        "[{key: zone, values: [a, b]}]",
        "[]",
        "matchLabelExpressions",
    ),
    (
        "resourceNames: [shop]",
        "nonResourceURLs: [/metrics]",
        "nonResourceURLs",
    ),
    ("{kind: ClusterRole,", "{kind: Role,", "roleRef.kind"),
    ("name: shop, namespace: shop}", "name: shop}", "namespace"),
    ("maxReplicas: 9", "maxReplicas: 1", "maxReplicas"),
    ("apiVersion: apps/v1, kind", "kind", "apiVersion"),
    (
        "v1, kind: ReplicationController",
        "a/b/c, kind: ReplicationController",
        "apiVersion",
    ),
    (
        "averageUtilization: 60",
        "averageUtilization: 60, averageValue: 1",
        "averageValue",
    ),
    ("{type: Pods, pods", "{type: External, pods", "external"),
    ("minAvailable: 50%", "minAvailable: 150%", "minAvailable"),
    ("{name: urgent}", "{name: system-urgent}", "name"),
    ("name: guards.example.com", "name: guards.example", "name"),
    ("https://hooks", "http://hooks", "url"),
    ("/mutate/v1", "/mutate_v1", "path"),
    ("[v1, v2]", "[v2]", "admissionReviewVersions"),
    ("[pods, pods/*]", "[pods/*, pods/log]", "resources"),
    ("[CREATE, UPDATE]", "[CREATE, '*']", "operations"),
    ("version: v1beta1", "version: v1", "metadata.name"),
    (
        "matchingPrecedence: 500",
        "matchingPrecedence: 1",
        "matchingPrecedence",
    ),
    ("/healthz/*", "/healthz*", "nonResourceURLs"),
    ("clusterScope: true", "clusterScope: false", "namespaces"),
    ("queues: 16, handSize: 4", "queues: 4", "handSize"),
    ("[NotTerminating]", "[BestEffort]", "scopes"),
    ("default: {cpu: 500m}", "default: {cpu: 3}", "default.cpu"),
];

fn valid() -> String {
    read(repository().join("fixtures/valid/kinds.yaml"))
}

#[test]
fn the_fixture_is_valid() {
    lint(&valid(), FLAGS).has_no_errors();
}

#[test]
fn each_fault_is_one_error_at_its_field() {
    let valid = valid();
    for (from, to, field) in FAULTS {
        let report = lint(&edit(&valid, from, to), FLAGS);
        let is_at_field =
            matches!(report.errors()[..], [error] if error.path.as_ref().unwrap().contains(field));
        assert!(
            is_at_field,
            "{to:?} should be one error at {field}: {report}"
        );
    }
}

#[test]
fn a_hole_in_place_of_any_value_is_no_error() {
    let valid = valid();
    let value = regex::Regex::new(
        r#"(?m)(?:: |\[|, )([\w./*%-]+|"[^"]*"|\[[^\[\]{}]*\]|\{[^\[\]{}]*\})(?:[,\]}]|$)"#,
    )
    .unwrap();
    let workspace = Workspace::new();
    for (index, object) in valid.split("---\n").enumerate() {
        let mut from = object.find("metadata:").unwrap();
        while let Some(found) = value
            .captures_at(object, from)
            .and_then(|captures| captures.get(1))
        {
            let template = format!(
                "{}{{{{ value }}}}{}",
                &object[..found.start()],
                &object[found.end()..]
            );
            from = found.start() + 1;
            workspace.write(&format!("{index}-{from}.yaml.j2"), template);
        }
    }
    let report = workspace.report(&format!("lint . {FLAGS}"));
    let errors: Vec<_> = report
        .errors()
        .into_iter()
        .filter(|error| error.rule != "duplicate-object")
        .collect();
    assert!(errors.is_empty(), "{errors:#?}");
}

#[test]
fn a_rule_applies_only_to_the_versions_that_have_it() {
    let unversioned = edit(&valid(), "apiVersion: apps/v1, kind", "kind");
    lint(&unversioned, "--partial --kube-version 1.33").has_no_errors();
}

#[test]
fn beta_forms_have_their_own_rules() {
    let beta = "
apiVersion: admissionregistration.k8s.io/v1beta1
kind: ValidatingWebhookConfiguration
metadata: {name: old}
webhooks: [{name: old.example.com, clientConfig: {url: 'https://example.com'}, sideEffects: Unknown}]
---
apiVersion: networking.k8s.io/v1beta1
kind: Ingress
metadata: {name: old}
spec: {rules: [{http: {paths: [{backend: {serviceName: shop, servicePort: web}}]}}]}
";
    let flags = "--partial --kube-version 1.20";
    lint(beta, flags).has_no_errors();
    lint(&edit(beta, ", servicePort: web", ""), flags)
        .finds(Severity::Error, "missing-field")
        .says("servicePort");
}

#[test]
fn a_node_port_that_only_a_dry_run_takes_is_a_warning() {
    lint(&edit(&valid(), "30180", "65536"), FLAGS).finds(Severity::Warning, "invalid-value");
}

#[test]
fn a_secret_is_measured_decoded_and_never_shown() {
    let secret = |size| {
        format!(
            "{{apiVersion: v1, kind: Secret, metadata: {{name: a}}, data: {{a: {}}}}}",
            "QUJD".repeat(size)
        )
    };
    lint(&secret(349_525), FLAGS).has_no_errors();
    let workspace = Workspace::new();
    workspace
        .write("large.yaml", secret(349_526))
        .kcheck("lint large.yaml")
        .exits(1)
        .never_says("QUJD");
}
