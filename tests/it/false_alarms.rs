//! What looks like a fault and is none to those who keep the repository, each beside the fault that it resembles.

use crate::support::Severity::{Error, Note, Warning};
use crate::support::{Workspace, lint};
use crate::sync_webhooks::EXPIRED;

fn account(name: &str) -> String {
    format!("apiVersion: v1\nkind: ServiceAccount\nmetadata:\n  name: {name}\n")
}

#[test]
fn a_placeholder_in_a_file_that_nothing_applies_is_a_note() {
    let workspace = Workspace::new();
    for name in [
        "<your-team>",
        "a-((B))",
        "__APP__",
        "restore-TIMESTAMP",
        "a-$APP",
    ] {
        workspace.write("account.yaml", account(name));
        let report = workspace.report("check");
        report.has_no_errors().finds(Note, "invalid-value");
        workspace.kcheck("lint account.yaml").exits(1);
    }

    for name in ["web-PROD", "Web", "web-<nil>"] {
        workspace.write("account.yaml", account(name));
        workspace.report("check").finds(Error, "invalid-value");
    }
}

#[test]
fn a_reference_to_a_secret_manager_is_a_placeholder() {
    let workspace = Workspace::new();
    let secret = |value: &str| {
        format!("apiVersion: v1\nkind: Secret\nmetadata: {{name: web}}\ndata:\n  key: {value}\n")
    };

    for reference in ["op://cluster/web/key", "ref+vault://web#/key"] {
        workspace.write("secret.yaml", secret(reference));
        let report = workspace.report("check");
        report.has_no_errors().finds(Note, "wrong-type");
    }

    workspace.write("secret.yaml", secret("https://example.com/hook"));
    workspace.report("check").finds(Error, "wrong-type");
}

#[test]
fn a_template_for_ytt_is_listed_as_skipped() {
    let workspace = Workspace::new();
    let template = account("#@ data.values.name");
    workspace.write("plain.yaml", account("web")).write(
        "account.yaml",
        format!("#@ load(\"@ytt:data\", \"data\")\n---\n{template}"),
    );
    let report = workspace.report("check");
    report.has_no_errors();
    assert!(report.summary["skipped"].to_string().contains("for ytt"));

    workspace.write("account.yaml", template);
    workspace.report("check").finds(Error, "missing-field");
}

#[test]
fn an_expression_in_a_resource_of_the_catalog_is_a_note() {
    let workflow = |action: &str| {
        format!(
            "apiVersion: argoproj.io/v1alpha1\nkind: WorkflowTemplate\nmetadata: {{name: a}}\n\
             spec:\n  templates:\n  - name: a\n    resource: {{action: '{action}', manifest: x}}\n"
        )
    };
    lint(&workflow("{{inputs.parameters.action}}"), "").finds(Note, "invalid-value");
    lint(&workflow("make"), "").finds(Warning, "invalid-value");
}

#[test]
fn an_integer_s_width_as_the_format_of_a_string_is_a_note() {
    let crd = |format: &str| {
        format!(
            "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\n\
             metadata: {{name: disks.example.com}}\nspec:\n  group: example.com\n  scope: Cluster\n  \
             names: {{kind: Disk, plural: disks}}\n  versions:\n  - name: v1\n    served: true\n    storage: true\n    \
             schema:\n      openAPIV3Schema:\n        type: object\n        \
             properties: {{size: {{type: string, format: {format}}}}}\n"
        )
    };
    lint(&crd("int64"), "").finds(Note, "ignored-setting");
    lint(&crd("url"), "").finds(Warning, "ignored-setting");
}

#[test]
fn a_port_of_another_service_is_not_the_one_that_was_meant() {
    let service = |name: &str, ports: &str| {
        format!(
            "---\napiVersion: v1\nkind: Service\nmetadata: {{name: {name}}}\n\
             spec: {{selector: {{app: a}}, ports: [{ports}]}}\n"
        )
    };
    let pod = "apiVersion: v1\nkind: Pod\nmetadata: {name: a, labels: {app: a}}\nspec:\n  containers:\n  \
               - {name: a, image: 'a:1', ports: [{containerPort: 81}, {containerPort: 82}]}\n";
    let query = service("query", "{port: 81}");
    let collector = service("collector", "{name: a, port: 82}, {name: b, port: 83}");
    let wrong = service("collector", "{port: 83}");

    lint(&format!("{pod}{query}{collector}"), "").never_finds("undeclared-port");
    lint(&format!("{pod}{collector}"), "").finds(Warning, "undeclared-port");
    lint(&format!("{pod}{query}{wrong}"), "").finds(Warning, "undeclared-port");
}

#[test]
#[ignore = "extra: needs helm"]
fn a_chart_may_fail_without_the_values_of_a_set_that_is_not_followed() {
    const REMOTE: &str = "https://example.com/shop/fleet";
    let set = format!(
        "apiVersion: argoproj.io/v1alpha1\nkind: ApplicationSet\nmetadata: {{name: disks, namespace: argocd}}\nspec:\n  \
         generators: [{{plugin: {{configMapRef: {{name: vars}}}}}}]\n  template:\n    metadata: {{name: disks}}\n    \
         spec:\n      project: default\n      destination: {{name: in-cluster, namespace: shop}}\n      \
         source: {{repoURL: '{REMOTE}', path: disks, helm: {{valuesObject: {{enabled: '{{{{ enabled }}}}'}}}}}}\n"
    );
    let template = "{{ if eq .Values.enabled \"true\" }}\n{{ end }}\n";

    let workspace = Workspace::new();
    workspace.git("init -q");
    workspace.git(&format!("remote add origin {REMOTE}"));
    workspace
        .write(
            "disks/Chart.yaml",
            "apiVersion: v2\nname: disks\nversion: 1.0.0\n",
        )
        .write("disks/values.yaml", "enabled: true\n")
        .write("disks/templates/claim.yaml", template);
    workspace.report("check").finds(Error, "build-failed");

    workspace.write("apps/set.yaml", set);
    let report = workspace.report("check");
    report.never_finds("build-failed");
    assert!(
        report.summary["skipped"]
            .to_string()
            .contains("needs the values")
    );

    workspace.edit("disks/templates/claim.yaml", "{{ end }}", "");
    workspace.report("check").finds(Error, "build-failed");
}

#[test]
fn the_files_of_a_test_case_are_listed_as_skipped() {
    let claim = "apiVersion: v1\nkind: PersistentVolumeClaim\nmetadata: {name: a}\nstatus: {phase: Bound}\n";
    let test = "apiVersion: chainsaw.kyverno.io/v1alpha1\nkind: Test\nmetadata: {name: a}\n";
    let workspace = Workspace::new();
    workspace
        .write("plain.yaml", account("web"))
        .write("one/chainsaw-test.yaml", test)
        .write("one/ready.yaml", claim)
        .write("two/01-assert.yaml", claim);
    let report = workspace.report("check");
    report.has_no_errors();
    assert!(report.summary["skipped"].to_string().contains("ready.yaml"));

    workspace.write("three/01-assertions.yaml", claim);
    workspace.report("check").finds(Error, "missing-field");
}

#[test]
fn a_bare_variable_in_a_file_that_is_named_as_a_template_is_a_note() {
    let workspace = Workspace::new();
    workspace.write("account.yaml.tmpl", account("$team"));
    workspace
        .report("check")
        .has_no_errors()
        .finds(Note, "invalid-value");

    workspace.write("plain.yaml", account("$app"));
    assert_eq!(workspace.report("check").errors().len(), 1);
}

#[test]
fn flux_binds_the_accounts_of_controllers_that_are_not_installed() {
    let binding = |product: &str| {
        format!(
            "apiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRoleBinding\n\
             metadata: {{name: a, labels: {{app.kubernetes.io/part-of: {product}}}}}\n\
             roleRef: {{apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}}\n\
             subjects: [{{kind: ServiceAccount, name: image-reflector-controller, namespace: gitops}}]\n"
        )
    };
    lint(&binding("flux"), "").never_finds("dangling-reference");
    lint(&binding("shop"), "").finds(Warning, "dangling-reference");
}

#[test]
#[ignore = "extra: needs helm"]
fn a_values_file_of_several_charts_has_keys_for_each() {
    const REMOTE: &str = "https://example.com/shop/fleet";
    let workspace = Workspace::new();
    workspace.git("init -q");
    workspace.git(&format!("remote add origin {REMOTE}"));
    workspace.write("common.yaml", "region: north\n");

    let add_app = |name: &str, account_name: &str| {
        let application = format!(
            "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {{name: {name}, namespace: argocd}}\n\
             spec:\n  project: default\n  destination: {{name: in-cluster, namespace: shop}}\n  \
             source: {{repoURL: '{REMOTE}', path: {name}, helm: {{valueFiles: [../common.yaml]}}}}\n"
        );
        let chart = format!("apiVersion: v2\nname: {name}\nversion: 1.0.0\n");
        workspace
            .write(&format!("apps/{name}.yaml"), application)
            .write(&format!("{name}/Chart.yaml"), chart)
            .write(&format!("{name}/templates/a.yaml"), account(account_name));
    };

    add_app("web", "web");
    workspace.report("check").finds(Warning, "unread-value");

    add_app("dns", "{{ .Values.region }}");
    workspace.report("check").never_finds("unread-value");
}

#[test]
fn what_a_template_lacks_only_without_a_value_is_a_note() {
    let template = "{% if version is defined %}\napiVersion: '{{ version }}'\n{% endif %}\n\
                    kind: ServiceAccount\nmetadata: {name: web}\n";
    let workspace = Workspace::new();
    workspace.write("account.yaml.j2", template);

    workspace.report("check").finds(Note, "missing-type");
    workspace
        .report("lint account.yaml.j2")
        .finds(Warning, "missing-type");
}

#[test]
fn another_tool_s_file_may_have_metadata_of_its_own() {
    let workspace = Workspace::new();
    let record = |key: &str| {
        format!("apiVersion: example.com/v1\nkind: Record\nmetadata:\n  name: a\n  {key}: {{}}\n")
    };

    workspace.write("record.yaml", record("owner"));
    workspace.report("check").finds(Warning, "unknown-field");

    for slip in ["lables", "spec"] {
        workspace.write("record.yaml", record(slip));
        workspace.report("check").finds(Error, "unknown-field");
    }
}

/// A role that may change a resource, bound to an account in the namespace `shop`.
fn grant(group: &str, resource: &str, verb: &str) -> String {
    format!(
        "---\napiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRole\nmetadata: {{name: web}}\n\
         rules: [{{apiGroups: ['{group}'], resources: [{resource}], verbs: [{verb}]}}]\n\
         ---\napiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRoleBinding\nmetadata: {{name: web}}\n\
         roleRef: {{apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: web}}\n\
         subjects: [{{kind: ServiceAccount, name: default, namespace: shop}}]\n"
    )
}

#[test]
fn a_controller_that_may_change_its_webhook_may_replace_an_expired_ca() {
    let webhook = |namespace: &str, verb: &str| {
        format!(
            "apiVersion: admissionregistration.k8s.io/v1\nkind: ValidatingWebhookConfiguration\n\
             metadata: {{name: web}}\nwebhooks:\n- name: web.example.com\n  sideEffects: None\n  \
             admissionReviewVersions: [v1]\n  clientConfig:\n    \
             service: {{name: web, namespace: {namespace}}}\n    caBundle: {EXPIRED}\n{}",
            grant(
                "admissionregistration.k8s.io",
                "validatingwebhookconfigurations",
                verb
            )
        )
    };

    lint(&webhook("shop", "patch"), "").finds(Warning, "expired-certificate");
    lint(&webhook("shop", "get"), "").finds(Error, "expired-certificate");
    lint(&webhook("other", "patch"), "").finds(Error, "expired-certificate");
}

#[test]
fn a_program_that_may_label_pods_may_mark_its_leader() {
    let service = |role: &str, verb: &str| {
        format!(
            "apiVersion: v1\nkind: Service\nmetadata: {{name: web, namespace: shop}}\n\
             spec: {{selector: {{role: {role}}}, ports: [{{port: 80}}]}}\n{}",
            grant("", "pods", verb)
        )
    };

    lint(&service("leader", "patch"), "").never_finds("selector-matches-nothing");
    lint(&service("leader", "list"), "").finds(Warning, "selector-matches-nothing");
    lint(&service("cache", "patch"), "").finds(Warning, "selector-matches-nothing");
}

#[test]
fn a_selector_that_only_leaves_pods_out_asks_for_none() {
    let policy = |operator: &str| {
        format!(
            "{}---\napiVersion: networking.k8s.io/v1\nkind: NetworkPolicy\nmetadata: {{name: rest}}\n\
             spec:\n  podSelector:\n    matchExpressions: [{{key: app, operator: {operator}]}}]\n",
            "apiVersion: v1\nkind: Pod\nmetadata: {name: a, labels: {app: frontend}}\n\
             spec: {containers: [{name: a, image: a}]}\n"
        )
    };

    lint(&policy("NotIn, values: [frontend"), "").never_finds("selector-matches-nothing");
    lint(&policy("In, values: [frontned"), "").finds(Warning, "selector-matches-nothing");
}

#[test]
fn an_ingress_that_redirects_calls_no_backend() {
    let ingress = |annotation: &str| {
        format!(
            "apiVersion: v1\nkind: Service\nmetadata: {{name: web}}\nspec: {{ports: [{{port: 8080}}]}}\n\
             ---\napiVersion: networking.k8s.io/v1\nkind: Ingress\nmetadata:\n  name: web\n  \
             annotations: {{nginx.ingress.kubernetes.io/{annotation}: 'https://example.com'}}\n\
             spec:\n  rules:\n  - http:\n      paths:\n      - path: /\n        pathType: Prefix\n        \
             backend: {{service: {{name: web, port: {{number: 80}}}}}}\n"
        )
    };

    lint(&ingress("permanent-redirect"), "").never_finds("missing-port");
    lint(&ingress("auth-url"), "").finds(Error, "missing-port");
}

/// A repository in which Flux applies the folder `apps`.
fn with_flux() -> Workspace {
    let workspace = Workspace::new();
    let source = "apiVersion: source.toolkit.fluxcd.io/v1\nkind: GitRepository\n\
                  metadata: {name: fleet, namespace: flux-system}\n\
                  spec: {interval: 1m, url: 'https://example.com/shop/fleet.git'}\n---\n";
    workspace.write(
        "clusters/prod/apps.yaml",
        format!("{source}{}", flux_kustomization("apps", "./apps")),
    );
    workspace
        .commit()
        .git("remote add origin https://example.com/shop/fleet.git");
    workspace
}

fn flux_kustomization(name: &str, path: &str) -> String {
    format!(
        "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\n\
         metadata: {{name: {name}, namespace: flux-system}}\n\
         spec: {{interval: 1m, prune: true, path: '{path}', sourceRef: {{kind: GitRepository, name: fleet}}}}\n"
    )
}

#[test]
#[ignore = "needs kustomize"]
fn an_object_that_flux_merges_into_another_need_not_be_whole() {
    let part = |policy: &str, replicas: &str| {
        format!(
            "apiVersion: apps/v1\nkind: Deployment\nmetadata:\n  name: dns\n  namespace: kube-system\n  \
             annotations: {{kustomize.toolkit.fluxcd.io/ssa: {policy}}}\nspec: {{replicas: {replicas}}}\n"
        )
    };
    let workspace = with_flux();

    workspace.write("apps/dns.yaml", part("merge", "3"));
    workspace
        .kcheck("check")
        .exits(0)
        .says("already has the rest");

    workspace.write("apps/dns.yaml", part("merge", "many"));
    workspace.report("check").finds(Error, "wrong-type");

    workspace.write("apps/dns.yaml", part("IfNotPresent", "3"));
    workspace
        .kcheck("check")
        .exits(1)
        .says("error[missing-field]");
}

#[test]
#[ignore = "needs kustomize"]
fn what_was_left_behind_among_flux_s_folders_fails_nothing() {
    let workspace = with_flux();
    workspace
        .write(
            "apps/kustomization.yaml",
            "namespace: shop\nresources: [web.yaml]\n",
        )
        .write("apps/web.yaml", account("web"))
        .write("apps/old/kustomization.yaml", "resources:\n# - job.yaml\n")
        .write("retired/kustomization.yaml", "resources: [app.yaml]\n")
        .write(
            "retired/app.yaml",
            flux_kustomization("retired", "./${CLUSTER}/retired"),
        );

    let report = workspace.report("check");
    report.has_no_errors().never_finds("dangling-reference");
    report.finds(Warning, "build-failed");
}

#[test]
#[ignore = "needs kustomize"]
fn a_source_that_may_come_from_elsewhere_is_missed_only_by_the_change_that_names_it() {
    let release = |name: &str, source: &str| {
        format!(
            "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\n\
             metadata: {{name: {name}, namespace: shop}}\nspec:\n  interval: 1h\n  \
             chart: {{spec: {{chart: a, sourceRef: {{kind: HelmRepository, name: {source}}}}}}}\n"
        )
    };
    let source = "apiVersion: source.toolkit.fluxcd.io/v1\nkind: HelmRepository\n\
                  metadata: {name: ours, namespace: shop}\nspec: {url: 'https://charts.example.com'}\n";
    let elsewhere = flux_kustomization("platform", ".").replace("fleet", "platform");

    let workspace = with_flux();
    workspace
        .write("clusters/prod/platform.yaml", elsewhere)
        .write("apps/source.yaml", source)
        .write("apps/web.yaml", release("web", "shared"))
        .commit();

    workspace.write("apps/api.yaml", release("api", "shared"));
    let run = workspace.kcheck("check --since HEAD");
    run.never_says("HelmRepository shop/shared is not");

    workspace.write("apps/api.yaml", release("api", "forgotten"));
    let run = workspace.kcheck("check --since HEAD");
    run.says("HelmRepository shop/forgotten is not");
    workspace
        .kcheck("check")
        .never_says("HelmRepository shop/forgotten is not");
}

#[test]
fn the_hook_refuses_an_old_fault_in_a_copy_and_not_in_a_file_that_moves() {
    let workspace = Workspace::new();
    workspace.write("old/account.yaml", account("Web")).commit();

    workspace.write("new/account.yaml", account("Web"));
    workspace.git("add .");
    workspace.kcheck("check --staged").exits(1);

    workspace.git("rm -q old/account.yaml");
    let run = workspace.kcheck("check --staged");
    run.exits(0).says("as before its file was moved");

    workspace.write("new/account.yaml", account("Api"));
    workspace.git("add .");
    workspace.kcheck("check --staged").exits(1);
}

#[test]
#[ignore = "needs kustomize"]
fn the_hook_lets_a_broken_build_move_and_refuses_a_move_that_breaks_one() {
    let workspace = Workspace::new();
    workspace
        .write(
            "apps/broken/east/kustomization.yaml",
            "resources: [absent.yaml]\n",
        )
        .write(
            "apps/broken/west/kustomization.yaml",
            "resources: [absent.yaml]\n",
        )
        .write("apps/base/kustomization.yaml", "resources: [web.yaml]\n")
        .write("apps/base/web.yaml", account("web"))
        .write("apps/prod/kustomization.yaml", "resources: [../base]\n")
        .write("retired/README.md", "Not in use.\n")
        .commit();

    workspace.git("mv apps/broken retired/broken");
    workspace.kcheck("check --staged").exits(0);

    workspace.git("mv apps/prod retired/prod");
    workspace.kcheck("check --staged").exits(2);
}

#[test]
#[ignore = "needs kustomize"]
fn the_gate_lets_a_broken_build_move_unless_it_changes_or_is_copied() {
    const BROKEN: &str = "resources: [web.yaml, absent.yaml]\n";
    let workspace = Workspace::new();
    workspace
        .write("apps/web/kustomization.yaml", BROKEN)
        .write("apps/web/web.yaml", account("web"))
        .write("retired/README.md", "Not in use.\n")
        .commit();

    workspace.git("mv apps/web retired/web");
    let run = workspace.kcheck("check --since HEAD");
    run.exits(0).says("as before this change");

    workspace.write("retired/web/web.yaml", account("api"));
    workspace.kcheck("check --since HEAD").exits(2);

    workspace
        .write("retired/web/web.yaml", account("web"))
        .write("apps/web/kustomization.yaml", BROKEN)
        .write("apps/web/web.yaml", account("web"));
    workspace.kcheck("check --since HEAD").exits(2);
}

#[test]
#[ignore = "needs kustomize"]
fn a_build_that_needs_a_plugin_is_skipped_unless_flux_applies_it() {
    const PLUGIN: &str = "apiVersion: example.com/v1\nkind: Decrypter\nmetadata: {name: keys}\n";
    const BUILD: &str = "resources: [web.yaml]\ngenerators: [keys.yaml]\n";
    let with_build = |workspace: Workspace| {
        workspace
            .write("apps/kustomization.yaml", BUILD)
            .write("apps/web.yaml", account("web"))
            .write("apps/keys.yaml", PLUGIN);
        workspace
    };

    let workspace = with_build(Workspace::new());
    let run = workspace.kcheck("check");
    run.exits(0).says("needs the plugin Decrypter");
    run.says("made by a plugin");
    workspace.kcheck("lint apps").exits(2);

    workspace.write("apps/keys.yaml", account("keys"));
    workspace.kcheck("check").exits(2);

    workspace
        .write("apps/keys.yaml", PLUGIN)
        .write("apps/kustomization.yaml", BUILD.replace("web", "absent"));
    workspace.kcheck("check").exits(2);

    with_build(with_flux()).kcheck("check").exits(2);
}

#[test]
fn a_storage_class_that_is_only_annotated_need_not_be_whole() {
    const CLASS: &str = "apiVersion: storage.k8s.io/v1\nkind: StorageClass\nmetadata:\n  name: fast\n  \
                         annotations: {storageclass.kubernetes.io/is-default-class: 'true'}\n";
    let workspace = Workspace::new();

    workspace.write("class.yaml", CLASS);
    let run = workspace.kcheck("check");
    run.exits(0).says("already has the rest");

    workspace.write("class.yaml", format!("{CLASS}reclaimPolicy: Retain\n"));
    workspace.report("check").finds(Error, "missing-field");

    let cut_off = CLASS.replace(
        "storage.k8s.io/v1\nkind: StorageClass",
        "apiextensions.k8s.io/v1\nkind: CustomResourceDefinition",
    );
    workspace.write("class.yaml", cut_off);
    workspace.report("check").finds(Error, "missing-field");
}

#[test]
fn a_template_of_backstage_is_no_manifest() {
    let workspace = Workspace::new();
    workspace.write("account.yaml", account("web")).write(
        "service.yaml",
        "apiVersion: scaffolder.backstage.io/v1beta3\nkind: Template\nmetadata: {name: api, title: An API}\n",
    );
    workspace
        .kcheck("check")
        .exits(0)
        .never_says("unknown-field");
}

#[test]
#[ignore = "needs kustomize"]
fn a_base_may_leave_the_namespace_of_its_own_account_to_an_overlay() {
    let binding = |subject: &str| {
        format!(
            "apiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRoleBinding\nmetadata: {{name: web}}\n\
             roleRef: {{apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}}\n\
             subjects: [{{kind: ServiceAccount, name: {subject}}}]\n"
        )
    };
    let workspace = Workspace::new();
    workspace
        .write(
            "web/kustomization.yaml",
            "resources: [account.yaml, binding.yaml]\n",
        )
        .write("web/account.yaml", account("web"));

    workspace.write("web/binding.yaml", binding("web"));
    let run = workspace.kcheck("check");
    run.exits(0).says("unless an overlay elsewhere");

    workspace.write("web/binding.yaml", binding("other"));
    workspace.report("check").finds(Error, "missing-field");
}

#[test]
#[ignore = "needs kustomize"]
fn a_fault_of_an_object_that_a_patch_renames_is_shown_in_its_own_file() {
    let build = "resources: [api.yaml, web.yaml]\npatches:\n- target: {name: web}\n  patch: |\n    \
                 - {op: replace, path: /metadata/name, value: shop}\n";
    let workspace = Workspace::new();
    workspace
        .write("app/kustomization.yaml", build)
        .write("app/api.yaml", account("api"))
        .write("app/web.yaml", account("web") + "secret: []\n");

    let run = workspace.kcheck("check --format short");
    run.says("app/web.yaml:5:1: error[unknown-field] ServiceAccount shop");
}

#[test]
fn capitals_are_blanks_only_in_an_object_whose_name_is_one() {
    let workspace = Workspace::new();

    workspace.write("account.yaml", account("APPNAME") + "  namespace: TEAM\n");
    let run = workspace.kcheck("check");
    run.exits(0).says("unless the placeholder is filled in");

    workspace.write("account.yaml", account("web") + "  namespace: TEAM\n");
    workspace.report("check").finds(Error, "invalid-value");
}

#[test]
fn a_variable_in_a_flow_mapping_fails_only_where_nothing_can_replace_it_first() {
    let text = account("web") + "  labels: {app: ${APP}}\n";

    let workspace = Workspace::new();
    workspace.write("apps/web.yaml", &text);
    let report = workspace.report("check");
    report.has_no_errors().finds(Warning, "syntax-error");
    workspace.kcheck("lint apps/web.yaml").exits(1);

    let workspace = with_flux();
    workspace.write("apps/web.yaml", &text);
    workspace.report("check").finds(Error, "syntax-error");
}
