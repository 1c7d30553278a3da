//! Objects that are each valid, and together keep a cluster from moving.

use crate::support::Severity::Warning;
use crate::support::{edit, lint};

const APP: &str = "\
apiVersion: apps/v1
kind: Deployment
metadata: {name: guard, namespace: shop}
spec:
  replicas: 2
  selector: {matchLabels: {app: guard}}
  template:
    metadata: {labels: {app: guard}}
    spec:
      containers:
        - {name: app, image: app, ports: [{name: https, containerPort: 9443}]}
---
apiVersion: v1
kind: Service
metadata: {name: guard, namespace: shop}
spec:
  selector: {app: guard}
  ports: [{port: 443, targetPort: https}]
";
const WEBHOOK: &str = "\
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: guard}
webhooks:
  - name: guard.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig: {service: {name: guard, namespace: shop}}
    rules: [{apiGroups: [''], apiVersions: [v1], operations: [CREATE], resources: [pods]}]
";

fn object(api_version: &str, kind: &str, name: &str, spec: &str) -> String {
    format!(
        "---\napiVersion: {api_version}\nkind: {kind}\nmetadata: {{name: {name}, namespace: shop}}\nspec: {{ {spec} }}\n"
    )
}

fn budget(name: &str, allowance: &str) -> String {
    object(
        "policy/v1",
        "PodDisruptionBudget",
        name,
        &format!("{allowance}, selector: {{matchLabels: {{app: guard}}}}"),
    )
}

fn autoscaler(more: &str) -> String {
    let target = "scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: guard}";
    object(
        "autoscaling/v2",
        "HorizontalPodAutoscaler",
        "guard",
        &format!("{target}, maxReplicas: 9, {more}"),
    )
}

fn policy(name: &str, ingress: &str) -> String {
    object(
        "networking.k8s.io/v1",
        "NetworkPolicy",
        name,
        &format!("podSelector: {{}}, ingress: [{ingress}]"),
    )
}

#[test]
fn a_webhook_must_leave_its_own_pods_out() {
    const RULE: &str = "webhook-blocks-own-pods";
    let with = |setting: &str| lint(&format!("{APP}{WEBHOOK}    {setting}\n"), "");
    let skipping = |key, value| {
        format!(
            "namespaceSelector: {{matchExpressions: [{{key: {key}, operator: NotIn, values: [{value}]}}]}}"
        )
    };
    with("").finds(Warning, RULE);
    with("objectSelector: {matchLabels: {app: guard}}").finds(Warning, RULE);
    with(&skipping("kubernetes.io/metadata.name", "kube-system")).finds(Warning, RULE);
    with(&skipping("kubernetes.io/metadata.name", "shop")).never_finds(RULE);
    with(&skipping("unseen-label", "skip")).never_finds(RULE);
    with("failurePolicy: Ignore").never_finds(RULE);
    with("matchConditions: [{name: some, expression: 'false'}]").never_finds(RULE);
    lint(&format!("{APP}{}", edit(WEBHOOK, "CREATE", "UPDATE")), "").never_finds(RULE);
}

#[test]
fn policies_must_let_the_server_reach_the_pods_port() {
    const RULE: &str = "policy-blocks-webhook";
    let under = |policies: String| lint(&format!("{APP}{WEBHOOK}{policies}"), "");
    for closed in [
        "",
        "{ports: [{port: 443}]}",
        "{ports: [{port: 9443, protocol: UDP}]}",
        "{from: [{podSelector: {}}]}",
    ] {
        under(policy("a", closed)).finds(Warning, RULE).says("9443");
    }
    for open in [
        "{}",
        "{ports: [{port: https}]}",
        "{ports: [{port: 9000, endPort: 9999}]}",
    ] {
        under(policy("a", "") + &policy("b", open)).never_finds(RULE);
    }
    under(edit(
        &policy("a", ""),
        "ingress: []",
        "policyTypes: [Egress]",
    ))
    .never_finds(RULE);
    lint(&format!("{APP}{WEBHOOK}{}", policy("a", "")), "--partial").never_finds(RULE);
}

#[test]
fn a_budget_must_spare_a_pod() {
    const RULE: &str = "budget-blocks-eviction";
    let under = |objects: String| lint(&format!("{APP}{objects}"), "");
    for none in [
        "minAvailable: 2",
        "minAvailable: 51%",
        "minAvailable: 100%",
        "maxUnavailable: 0",
        "maxUnavailable: 0%",
    ] {
        under(budget("a", none)).finds(Warning, RULE);
    }
    for some in ["minAvailable: 1", "minAvailable: 50%", "maxUnavailable: 1%"] {
        under(budget("a", some)).never_finds(RULE);
    }
    under(budget("a", "minAvailable: 2") + &autoscaler("minReplicas: 3")).never_finds(RULE);
    under(budget("a", "minAvailable: 1") + &budget("b", "minAvailable: 1"))
        .finds(Warning, RULE)
        .says("too");
    for replicas in ["replicas: 0", "replicas: {{ count }}"] {
        lint(
            &(edit(APP, "replicas: 2", replicas) + &budget("a", "minAvailable: 2")),
            "",
        )
        .never_finds(RULE);
    }
}

#[test]
fn utilization_needs_a_request() {
    const RULE: &str = "autoscaler-without-requests";
    let on_memory = |target: &str| {
        autoscaler(&format!(
            "metrics: [{{type: Resource, resource: {{name: memory, target: {target} }}}}]"
        ))
    };
    let share = on_memory("{type: Utilization, averageUtilization: 80}");
    let with = |resources: &str| {
        edit(
            APP,
            "image: app,",
            &format!("image: app, resources: {resources},"),
        )
    };
    lint(&format!("{APP}{}", autoscaler("minReplicas: 1")), "")
        .finds(Warning, RULE)
        .says("cpu");
    lint(&(with("{requests: {cpu: 1}}") + &share), "")
        .finds(Warning, RULE)
        .says("memory");
    lint(&(with("{limits: {memory: 1Gi}}") + &share), "").never_finds(RULE);
    lint(
        &format!(
            "{APP}{}",
            on_memory("{type: AverageValue, averageValue: 1Gi}")
        ),
        "",
    )
    .never_finds(RULE);
    let range = object(
        "v1",
        "LimitRange",
        "defaults",
        "limits: [{type: Container, defaultRequest: {memory: 1Gi}}]",
    );
    lint(&format!("{APP}{share}{range}"), "").never_finds(RULE);
}

#[test]
#[ignore = "extra: needs helm"]
fn a_budget_that_only_a_charts_tests_use_is_a_note() {
    let workspace = crate::support::Workspace::new();
    (workspace
        .write(
            "Chart.yaml",
            "apiVersion: v2\nname: guard\nversion: 1.0.0\n",
        )
        .write("values.yaml", "least: 1\n"))
    .write(
        "templates/all.yaml",
        format!("{APP}{}", budget("a", "minAvailable: {{ .Values.least }}")),
    )
    .write("ci/strict-values.yaml", "least: 2\n")
    .write("values-prod.yaml", "least: 3\n");
    let report = workspace.report("check");
    let found = report
        .of_rule("budget-blocks-eviction")
        .into_iter()
        .map(|it| (&it.file[..], it.severity));
    let note = crate::support::Severity::Note;
    assert_eq!(
        found.collect::<Vec<_>>(),
        [
            ("ci/strict-values.yaml", note),
            ("values-prod.yaml", Warning)
        ]
    );
}
