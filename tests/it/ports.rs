//! The ports that Services, policies, monitors and probes name.

use crate::support::Severity::{Error, Warning};
use crate::support::{Report, edit, lint};

const MISSING: &str = "missing-port";
const UNDECLARED: &str = "undeclared-port";
const APP: &str = "\
apiVersion: v1
kind: Pod
metadata: {name: web, namespace: shop, labels: {app: web}}
spec:
  containers:
    - name: app
      image: app
      ports: [{name: http, containerPort: 8080}]
      readinessProbe: {httpGet: {port: http}}
---
apiVersion: v1
kind: Service
metadata: {name: web, namespace: shop, labels: {tier: front}}
spec:
  selector: {app: web}
  ports: [{name: public, port: 80, targetPort: 8080}]
";

fn beside(api_version: &str, kind: &str, spec: &str) -> Report {
    let metadata = "metadata: {name: web, namespace: shop}";
    lint(
        &format!(
            "{APP}---\napiVersion: {api_version}\nkind: {kind}\n{metadata}\nspec:\n  {spec}\n"
        ),
        "",
    )
}

#[test]
fn a_probe_names_a_port_of_its_own_container() {
    lint(APP, "").never_finds(MISSING);
    lint(&edit(APP, "{port: http}", "{port: public}"), "")
        .finds(Error, MISSING)
        .says("http");
    let in_sidecar = edit(
        APP,
        "      readinessProbe",
        "    - name: side\n      image: side\n      readinessProbe",
    );
    lint(&in_sidecar, "").finds(Error, MISSING).says("side");
    lint(&edit(APP, "{port: http}", "{port: 9000}"), "").never_finds(MISSING);
}

#[test]
fn a_number_that_the_pods_never_mention_is_suspect() {
    let wrong = edit(APP, "targetPort: 8080", "targetPort: 3000");
    lint(&wrong, "").finds(Warning, UNDECLARED).says("8080");
    lint(&edit(APP, ", targetPort: 8080", ""), "")
        .finds(Warning, UNDECLARED)
        .says("port 80");
    lint(
        &edit(
            &wrong,
            "image: app",
            "image: app\n      args: ['--listen=:3000']",
        ),
        "",
    )
    .never_finds(UNDECLARED);
    lint(
        &edit(&wrong, "selector:", "clusterIP: None\n  selector:"),
        "",
    )
    .never_finds(UNDECLARED);
}

#[test]
fn a_policy_sees_the_port_of_the_pods() {
    let pods = "podSelector: {matchLabels: {app: web} }";
    let ingress = format!("{pods}\n  ingress: [{{ports: [{{port: PORT}}]}}]");
    let egress =
        format!("podSelector: {{}}\n  egress: [{{to: [{{ {pods} }}], ports: [{{port: PORT}}]}}]");
    for spec in [ingress, egress] {
        let opening = |port| {
            beside(
                "networking.k8s.io/v1",
                "NetworkPolicy",
                &edit(&spec, "PORT", port),
            )
        };
        opening("80").finds(Warning, UNDECLARED).says("open 8080");
        opening("public").finds(Warning, MISSING).says("http");
        opening("8080").never_finds(UNDECLARED);
        opening("http").never_finds(MISSING);
    }
}

#[test]
fn a_monitor_names_the_labels_and_ports_of_what_it_selects() {
    for (kind, endpoints, [label, other_label], [port, other_port]) in [
        (
            "ServiceMonitor",
            "endpoints",
            ["tier: front", "app: web"],
            ["public", "http"],
        ),
        (
            "PodMonitor",
            "podMetricsEndpoints",
            ["app: web", "tier: front"],
            ["http", "public"],
        ),
    ] {
        let monitor = |label, port| {
            let spec = format!(
                "selector: {{matchLabels: {{ {label} }} }}\n  {endpoints}: [{{port: {port}}}]"
            );
            beside("monitoring.coreos.com/v1", kind, &spec)
        };
        monitor(label, port)
            .never_finds(MISSING)
            .never_finds("selector-matches-nothing");
        monitor(label, other_port)
            .finds(Warning, MISSING)
            .says(port);
        monitor(other_label, port).finds(Warning, "selector-matches-nothing");
    }
}

#[test]
fn what_only_a_kubelet_refuses_is_a_warning_in_part_of_a_bundle() {
    let container = "name: a, image: a, securityContext: {runAsUser: 0}, livenessProbe: {tcpSocket: {port: web}}";
    let spec = format!(
        "spec:\n  securityContext: {{runAsNonRoot: true}}\n  containers: [{{{container} }}]"
    );
    let pod = crate::manifests::object("v1", "Pod", "a", &spec);
    assert_eq!(lint(&pod, "").errors().len(), 2);
    assert_eq!(lint(&pod, "--partial").has_no_errors().findings.len(), 2);
}
