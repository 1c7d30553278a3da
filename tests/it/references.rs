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
    let renamed = edit(
        APP,
        "spec: {secretName: web-tls}",
        "spec: {secretName: other}",
    );
    lint(&renamed, "")
        .finds(Warning, "dangling-reference")
        .says("shop/web-tls");
    lint(&renamed, "--partial").never_finds("dangling-reference");
    lint(
        &edit(
            &renamed,
            "secretName: web-tls",
            "secretName: web-tls, optional: true",
        ),
        "",
    )
    .never_finds("dangling-reference");
}

#[test]
fn what_the_inputs_prove_holds_under_partial() {
    lint(
        &edit(APP, "port: {name: public}", "port: {number: 8080}"),
        "--partial",
    )
    .finds(Error, "missing-port");
    lint(
        &edit(APP, "targetPort: http", "targetPort: web"),
        "--partial",
    )
    .finds(Warning, "missing-port");
}

#[test]
fn a_hole_may_be_what_is_named() {
    let templated = edit(
        APP,
        "labels: {app: web}}\n    spec",
        "labels: {app: {{ app }} }}\n    spec",
    );
    assert!(
        lint(
            &edit(
                &templated,
                "spec: {secretName: web-tls}",
                "spec:\n  secretName: {{ app }}-tls"
            ),
            ""
        )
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

fn with_container(more: &str) -> String {
    edit(
        APP,
        "image: example.com/app:1,",
        &format!("image: example.com/app:1, {more},"),
    )
}

#[test]
fn a_variable_is_filled_only_from_above() {
    const RULE: &str = "env-refers-forward";
    let using =
        |value: &str| format!("env: [{{name: URL, value: '{value}'}}, {{name: HOST, value: a}}]");
    lint(&with_container(&using("http://$(HOST)")), "")
        .finds(Warning, RULE)
        .says("move HOST");
    for value in ["$$(HOST)", "$(URL)", "$(FROM_THE_IMAGE)", "$(HOST"] {
        lint(&with_container(&using(value)), "").never_finds(RULE);
    }
    lint(
        &with_container(&(using("$(HOST)") + ", envFrom: [{secretRef: {name: unseen}}]")),
        "",
    )
    .never_finds(RULE);
}

#[test]
fn a_sub_path_is_a_key_or_the_path_of_an_item() {
    let mounting = |path: &str, items: &str| {
        let app = with_container(&format!(
            "volumeMounts: [{{name: tls, mountPath: /a, subPath: {path}}}]"
        ));
        let app = edit(
            &app,
            "secret: {secretName: web-tls}",
            &format!("configMap: {{name: web, items: [{items}]}}"),
        );
        let settings = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: web, namespace: shop}\ndata: {app.conf: a}";
        lint(&format!("{app}---\n{settings}\n"), "")
    };
    mounting("app.conf", "").never_finds("missing-key");
    mounting("app.cnf", "")
        .finds(Warning, "missing-key")
        .says("did you mean app.conf?");
    mounting("etc", "{key: app.conf, path: etc/main}").never_finds("missing-key");
    mounting("app.conf", "{key: app.conf, path: etc/main}").finds(Warning, "missing-key");
}

#[test]
fn an_issuer_is_found_by_its_kind() {
    let issuer = "apiVersion: cert-manager.io/v1\nkind: ClusterIssuer\nmetadata: {name: ca}\nspec: {selfSigned: {}}";
    let naming = |reference: &str| {
        let app = edit(
            APP,
            "spec: {secretName: web-tls}",
            &format!("spec: {{secretName: web-tls, issuerRef: {reference} }}"),
        );
        lint(&format!("{app}---\n{issuer}\n"), "")
    };
    naming("{name: ca, kind: ClusterIssuer}").never_finds("dangling-reference");
    naming("{name: ca}")
        .finds(Warning, "dangling-reference")
        .says("Issuer shop/ca");
    naming("{name: ca, kind: VaultIssuer, group: example.com}").never_finds("dangling-reference");
}

#[test]
fn a_budget_that_selects_nothing_is_reported_beside_what_it_probably_means() {
    const RULE: &str = "selector-matches-nothing";
    let beside = |metadata: &str, label: &str| {
        let head =
            format!("apiVersion: policy/v1\nkind: PodDisruptionBudget\nmetadata: {{ {metadata} }}");
        lint(
            &format!(
                "{APP}---\n{head}\nspec: {{maxUnavailable: 1, selector: {{matchLabels: {{ {label} }} }} }}\n"
            ),
            "",
        )
    };
    beside("name: keep, namespace: shop", "app: wbe").finds(Warning, RULE);
    beside("name: keep, namespace: shop", "name: web").finds(Warning, RULE);
    beside("name: keep, namespace: lab", "app: web").finds(Warning, RULE);
    beside("name: web, namespace: shop", "app: store").finds(Warning, RULE);
    beside("name: keep, namespace: shop", "app: store").never_finds(RULE);
}

#[test]
fn a_claim_template_replaces_the_volume_of_its_name() {
    let with_template = |name: &str| {
        let claim = "{accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}";
        let templates = format!(
            "spec:\n  volumeClaimTemplates: [{{metadata: {{name: {name}}}, spec: {claim} }}]\n"
        );
        let set = APP
            .replacen("kind: Deployment", "kind: StatefulSet", 1)
            .replacen("spec:\n", &templates, 1);
        lint(
            &edit(
                &set,
                "secret: {secretName: web-tls}",
                "persistentVolumeClaim: {claimName: absent}",
            ),
            "",
        )
    };
    with_template("tls").never_finds("dangling-reference");
    with_template("data")
        .finds(Warning, "dangling-reference")
        .says("shop/absent");
}

#[test]
fn the_service_for_flux_s_webhooks_is_not_missing() {
    let route_in = |namespace: &str| {
        let head = "apiVersion: gateway.networking.k8s.io/v1\nkind: HTTPRoute";
        let spec = "spec: {rules: [{backendRefs: [{name: webhook-receiver, port: 80}]}]}";
        lint(
            &format!("{head}\nmetadata: {{name: hooks, namespace: {namespace}}}\n{spec}\n"),
            "",
        )
    };
    route_in("flux-system").never_finds("dangling-reference");
    route_in("shop").finds(Warning, "dangling-reference");
}

#[test]
fn a_service_may_select_one_pod_of_a_stateful_set() {
    let manifests = "\
apiVersion: v1
kind: Service
metadata: {name: db-0}
spec: {selector: {app: db, statefulset.kubernetes.io/pod-name: db-0}, ports: [{port: 80}]}
";
    lint(manifests, "").never_finds("selector-matches-nothing");

    let misspelt = manifests.replace("pod-name", "pod");
    lint(&misspelt, "").finds(Warning, "selector-matches-nothing");
}
