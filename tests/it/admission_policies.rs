//! A repository's ValidatingAdmissionPolicies. `tests/differential/policies.py` holds their verdicts to a real server.

use crate::support::{Severity, Workspace, compare, edit, line_of, lint};

const WEB: &str = "\
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
        - name: web
          image: example.com/web:1
          env: [{name: A, value: a}, {name: B, value: b}]
        - name: proxy
          image: example.org/proxy:1
";
const OWN_IMAGES: &str =
    "object.spec.template.spec.containers.all(c, c.image.startsWith('example.com/'))";

fn policy(expression: &str) -> String {
    format!(
        "---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {{name: ours}}
spec:
  matchConstraints:
    resourceRules:
      - {{apiGroups: ['*'], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [deployments]}}
  validations:
    - expression: \"{expression}\"
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {{name: ours}}
spec: {{policyName: ours, validationActions: [Deny]}}
"
    )
}

fn web_under(expression: &str) -> String {
    WEB.to_owned() + &policy(expression)
}

#[test]
fn the_action_sets_the_level_and_the_field_that_was_read_is_shown() {
    for (action, severity) in [
        ("Deny", Severity::Error),
        ("Warn", Severity::Warning),
        ("Audit", Severity::Note),
    ] {
        let report = lint(&edit(&web_under(OWN_IMAGES), "Deny", action), "");
        let finding = report.finds(severity, "failed-policy");
        assert_eq!(finding.line, line_of(WEB, "example.org"));
    }
}

#[test]
fn a_policy_sees_the_servers_defaults() {
    let holds = "object.spec.replicas == 1 && !has(object.spec.template.spec.hostUsers)";
    lint(&web_under(holds), "").never_finds("failed-policy");
    lint(&web_under("object.spec.replicas > 1"), "").finds(Severity::Error, "failed-policy");
}

#[test]
fn what_only_the_cluster_knows_is_counted() {
    for expression in [
        "request.userInfo.username == 'admin'",
        "authorizer.group('').resource('pods').check('get').allowed()",
        "'tier' in namespaceObject.metadata.labels",
    ] {
        let report = lint(&web_under(expression), "");
        report.never_finds("failed-policy");
        assert_eq!(report.summary["unchecked"][0]["what"], "CEL rule");
    }
}

#[test]
fn an_annotation_that_a_deployer_may_add_excuses_no_other() {
    let owned = "object.metadata.annotations.exists(key, key.startsWith('example.com/'))";
    lint(&web_under(owned), "").finds(Severity::Error, "failed-policy");
}

#[test]
fn a_hole_excuses_only_itself() {
    let workspace = Workspace::new();
    let template = edit(
        &web_under(OWN_IMAGES),
        "example.com/web:1",
        "\"{{ image }}\"",
    );
    workspace.write("web.yaml.j2", template);
    workspace
        .report("lint .")
        .finds(Severity::Error, "failed-policy");

    workspace.edit("web.yaml.j2", "example.org", "example.com");
    workspace.report("lint .").never_finds("failed-policy");
}

#[test]
fn the_pods_of_a_workload_are_judged() {
    let manifests = web_under("object.spec.containers.all(c, has(c.resources.limits))");
    lint(&edit(&manifests, "[deployments]", "[pods]"), "")
        .finds(Severity::Warning, "failed-policy")
        .says("its pods");
}

#[test]
fn missing_parameters_are_reported_at_the_binding() {
    let kind = "  paramKind: {apiVersion: v1, kind: ConfigMap}\n  validations:";
    let reference = "[Deny], paramRef: {name: limits, parameterNotFoundAction: Deny}";
    let manifests = edit(
        &web_under("params.data.open == 'yes'"),
        "  validations:",
        kind,
    );
    let manifests = edit(&manifests, "[Deny]", reference);

    let report = lint(&manifests, "");
    let finding = report.finds(Severity::Warning, "failed-policy");
    assert_eq!(finding.line, line_of(&manifests, "paramRef"));
}

#[test]
fn a_message_never_quotes_a_secret() {
    let secret =
        "{apiVersion: v1, kind: Secret, metadata: {name: a}, stringData: {key: hunter2}}\n";
    let quoting = "- messageExpression: object.data.key\n      expression:";
    let policy = edit(&policy("false"), "- expression:", quoting);

    let report = lint(
        &(secret.to_owned() + &edit(&policy, "[deployments]", "[secrets]")),
        "",
    );
    report
        .finds(Severity::Error, "failed-policy")
        .says("false does not hold");
}

#[test]
fn an_earlier_commit_gives_the_old_object() {
    let workspace = Workspace::new();
    let never_shrinks = "oldObject == null || object.spec.replicas >= oldObject.spec.replicas";
    workspace
        .write("web.yaml", web_under(never_shrinks))
        .commit();
    workspace.edit("web.yaml", "  selector:", "  replicas: 0\n  selector:");

    workspace.report("check").has_no_errors();
    workspace
        .report("check --since HEAD")
        .finds(Severity::Error, "failed-transition-policy");
}

#[test]
#[ignore = "extra: needs kustomize"]
fn a_policy_that_nothing_joins_to_the_apps_is_counted() {
    const COUNTED: &str = "1 policy binding against the objects of other units";
    let workspace = Workspace::new();
    workspace
        .write("policies/kustomization.yaml", "resources: [ours.yaml]\n")
        .write("policies/ours.yaml", policy(OWN_IMAGES))
        .write("web/kustomization.yaml", "resources: [web.yaml]\n")
        .write("web/web.yaml", WEB);

    workspace.kcheck("check").exits(0).says(COUNTED);
    workspace.kcheck("lint policies web").exits(1);

    workspace.edit("policies/ours.yaml", "[deployments]", "[daemonsets]");
    workspace.kcheck("check").never_says("policy binding");

    workspace.edit("policies/ours.yaml", "[daemonsets]", "[pods]");
    workspace.kcheck("check").says(COUNTED);

    workspace.edit(
        "web/kustomization.yaml",
        "web.yaml",
        "web.yaml, ../policies",
    );
    workspace.kcheck("check").never_says("policy binding");
}

#[test]
fn a_policy_is_counted_where_its_application_stands_apart_from_the_others() {
    const REMOTE: &str = "https://example.com/shop/deploy.git";
    let application = |folder: &str| {
        format!(
            "apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {{name: {folder}, namespace: argocd}}
spec:
  project: default
  source: {{repoURL: '{REMOTE}', path: {folder}}}
  destination: {{name: in-cluster, namespace: shop}}
"
        )
    };
    let workspace = Workspace::new();
    workspace.git("init -q");
    workspace.git(&format!("remote add origin {REMOTE}"));
    workspace
        .write("platform/policies.yaml", application("policies"))
        .write("policies/ours.yaml", policy(OWN_IMAGES))
        .write("apps/web.yaml", application("web"))
        .write("web/web.yaml", WEB);

    workspace.kcheck("check").exits(0).says("1 policy binding");
}

#[test]
fn kyverno_policies_are_counted() {
    let kyverno = |name| {
        format!(
            "---\n{{apiVersion: kyverno.io/v1, kind: ClusterPolicy, metadata: {{name: {name}}}, spec: {{}}}}\n"
        )
    };
    let workspace = Workspace::new();
    workspace.write("policies.yaml", kyverno("a") + &kyverno("b"));
    workspace.kcheck("lint .").says("2 Kyverno policies");
}

#[test]
fn a_job_cannot_be_respelled() {
    let job = edit(WEB, "apps/v1\nkind: Deployment", "batch/v1\nkind: Job");
    let job = edit(
        &job,
        "  selector: {matchLabels: {app: web}}\n",
        "  completions: 1\n",
    );
    let job = edit(
        &job,
        "      containers:",
        "      restartPolicy: Never\n      containers:",
    );

    for (from, to) in [
        ("  completions: 1\n", ""),
        (
            "{name: A, value: a}, {name: B, value: b}",
            "{name: B, value: b}, {name: A, value: a}",
        ),
        ("Never", "Never\n      hostUsers: true"),
    ] {
        compare(&job, &edit(&job, from, to)).finds(Severity::Error, "immutable-field");
    }

    let same = "Never\n      hostPID: false\n      dnsPolicy: ClusterFirst";
    compare(&job, &edit(&job, "Never", same)).has_no_errors();
}
