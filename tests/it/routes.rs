//! Gateway API's routes, listeners and grants, and OpenShift's Routes.

use crate::support::Severity::{Error, Warning};
use crate::support::{Report, edit, lint};

const NOT_ATTACHED: &str = "route-not-attached";
const NOT_GRANTED: &str = "reference-not-granted";
const SITE: &str = "\
apiVersion: v1
kind: Namespace
metadata: {name: shop, labels: {team: sales}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: public, namespace: edge}
spec:
  gatewayClassName: example
  listeners:
    - name: http
      port: 80
      protocol: HTTP
      hostname: '*.example.com'
      allowedRoutes: {namespaces: {from: Selector, selector: {matchLabels: {team: sales} } } }
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: web, namespace: shop}
spec:
  parentRefs: [{name: public, namespace: edge, sectionName: http}]
  hostnames: [shop.example.com]
  rules:
    - backendRefs: [{name: api, namespace: back, port: 81}]
---
apiVersion: v1
kind: Service
metadata: {name: api, namespace: back}
spec:
  selector: {app: api}
  ports: [{name: web, port: 81, targetPort: 8080}]
---
apiVersion: v1
kind: Pod
metadata: {name: api, namespace: back, labels: {app: api}}
spec:
  containers: [{name: app, image: app}]
---
apiVersion: gateway.networking.k8s.io/v1beta1
kind: ReferenceGrant
metadata: {name: routes, namespace: back}
spec:
  from: [{group: gateway.networking.k8s.io, kind: HTTPRoute, namespace: shop}]
  to: [{group: '', kind: Service}]
";

fn changed(from: &str, to: &str) -> Report {
    lint(&edit(SITE, from, to), "")
}

#[test]
fn a_whole_site_is_quiet() {
    let report = lint(SITE, "");
    assert!(report.findings.is_empty(), "{report}");
}

#[test]
fn each_refusal_of_a_listener_is_named() {
    for (from, to, reason) in [
        ("sectionName: http", "sectionName: https", "named https"),
        ("sectionName: http", "port: 443", "on port 443"),
        ("protocol: HTTP", "protocol: UDP", "this HTTPRoute"),
        (
            "labels: {team: sales}",
            "labels: {team: audit}",
            "namespace shop",
        ),
        ("[shop.example.com]", "[example.com]", "hostnames"),
    ] {
        changed(from, to).finds(Warning, NOT_ATTACHED).says(reason);
    }
}

#[test]
fn what_the_inputs_leave_open_may_attach() {
    changed("{name: shop, labels: {team: sales}}", "{name: other}").never_finds(NOT_ATTACHED);
    changed("[shop.example.com]", "['shop.${DOMAIN}']").never_finds(NOT_ATTACHED);
    changed("sectionName: http", "sectionName: '{{ listener }}'").never_finds(NOT_ATTACHED);
}

#[test]
fn a_grant_must_fit_both_ends() {
    for (from, to) in [
        (
            "kind: HTTPRoute, namespace: shop",
            "kind: HTTPRoute, namespace: edge",
        ),
        ("kind: HTTPRoute,", "kind: GRPCRoute,"),
        ("kind: Service}", "kind: Service, name: other}"),
        (
            "{name: routes, namespace: back}",
            "{name: routes, namespace: shop}",
        ),
    ] {
        changed(from, to).finds(Warning, NOT_GRANTED);
        lint(&edit(SITE, from, to), "--partial").never_finds(NOT_GRANTED);
    }
    changed("kind: Service}", "kind: Service, name: api}").never_finds(NOT_GRANTED);
}

#[test]
fn a_backend_is_a_service_and_its_own_port() {
    changed("back, port: 81", "back, port: 8080").finds(Error, "missing-port");
    changed("[{name: api,", "[{name: apy,").finds(Warning, "dangling-reference");
    changed("[{name: api,", "[{name: apy, weight: 0,").never_finds("dangling-reference");
}

#[test]
fn an_openshift_route_gives_the_number_of_the_pods() {
    let head = "---\napiVersion: route.openshift.io/v1\nkind: Route\nmetadata: {name: api, namespace: back}";
    let to = |port| {
        lint(
            &format!("{SITE}{head}\nspec:\n  to: {{name: api}}\n  port: {{targetPort: {port}}}\n"),
            "",
        )
    };
    to("81").finds(Warning, "missing-port");
    to("8080").never_finds("missing-port");
    to("web").never_finds("missing-port");
}
