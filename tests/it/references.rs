//! Faults that show only between objects.

use crate::support::Severity::{Error, Warning};
use crate::support::{edit, lint};

const APP: &str = "\
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
        - {name: app, image: example.com/app:1, ports: [{name: http, containerPort: 8080}]}
      volumes:
        - {name: tls, secret: {secretName: web-tls}}
---
apiVersion: v1
kind: Service
metadata: {name: web, namespace: shop}
spec:
  selector: {app: web}
  ports: [{name: public, port: 80, targetPort: http}]
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: web, namespace: shop}
spec:
  defaultBackend: {service: {name: web, port: {name: public}}}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: web, namespace: shop}
spec: {secretName: web-tls}
";

#[test]
fn a_secret_that_cert_manager_writes_is_not_missing() {
    assert!(lint(APP, "").findings.is_empty());
    let renamed = edit(APP, "spec: {secretName: web-tls}", "spec: {secretName: other}");
    lint(&renamed, "").finds(Warning, "dangling-reference").says("shop/web-tls");
    lint(&renamed, "--partial").never_finds("dangling-reference");
    lint(&edit(&renamed, "secretName: web-tls", "secretName: web-tls, optional: true"), "")
        .never_finds("dangling-reference");
}

#[test]
fn what_the_inputs_prove_holds_under_partial() {
    lint(&edit(APP, "port: {name: public}", "port: {number: 8080}"), "--partial").finds(Error, "missing-port");
    lint(&edit(APP, "targetPort: http", "targetPort: web"), "--partial").finds(Warning, "missing-port");
}

#[test]
fn a_hole_may_be_what_is_named() {
    let templated = edit(APP, "labels: {app: web}}\n    spec", "labels: {app: {{ app }} }}\n    spec");
    assert!(
        lint(&edit(&templated, "spec: {secretName: web-tls}", "spec:\n  secretName: {{ app }}-tls"), "")
            .findings
            .is_empty()
    );
}

#[test]
fn pods_in_another_namespace_are_not_selected() {
    let moved = edit(
        APP,
        "kind: Deployment\nmetadata: {name: web, namespace: shop}",
        "kind: Deployment\nmetadata: {name: web, namespace: lab}",
    );
    lint(&moved, "").finds(Warning, "selector-matches-nothing");
}
