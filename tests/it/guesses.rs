//! A guess is never an error: stand-in inputs of charts, names that lead nowhere, and faults that units share.

use crate::support::Severity::{Error, Note, Warning};
use crate::support::Workspace;

const DANGLING: &str = "dangling-reference";

/// A pod in the namespace `shop` that takes its environment from a ConfigMap or a Secret.
fn pod(source: &str, name: &str) -> String {
    format!(
        "---\napiVersion: v1\nkind: Pod\nmetadata: {{name: web, namespace: shop}}\nspec:\n  containers:\n  \
         - name: app\n    image: example.com/app:1\n    envFrom: [{{{source}Ref: {{name: {name}}}}}]\n"
    )
}

fn object(kind: &str, name: &str) -> String {
    format!("---\napiVersion: v1\nkind: {kind}\nmetadata: {{name: {name}, namespace: shop}}\n")
}

/// A repository in which Flux applies the folder `apps` to one cluster.
fn fleet() -> Workspace {
    let workspace = Workspace::new();
    workspace.git("init -q");
    workspace.git("remote add origin https://example.com/shop/fleet.git");

    let flux = "\
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {name: fleet, namespace: flux}
spec: {interval: 1m, url: 'https://example.com/shop/fleet'}
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: apps, namespace: flux}
spec: {interval: 1m, prune: true, path: ./apps, sourceRef: {kind: GitRepository, name: fleet}}
";
    workspace.write("clusters/prod/flux.yaml", flux);
    workspace
}

fn remote_release(namespace: &str) -> String {
    format!(
        "apiVersion: source.toolkit.fluxcd.io/v1\nkind: HelmRepository\nmetadata: {{name: vendor, namespace: {namespace}}}\n\
         spec: {{interval: 1h, url: 'https://charts.example.com'}}\n---\n\
         apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {{name: cache, namespace: {namespace}}}\n\
         spec:\n  interval: 1h\n  chart: {{spec: {{chart: redis, sourceRef: {{kind: HelmRepository, name: vendor}}}}}}\n"
    )
}

fn chart(values: &str, template: &str) -> Workspace {
    let workspace = Workspace::new();
    workspace
        .write(
            "web/Chart.yaml",
            "apiVersion: v2\nname: web\nversion: 1.0.0\n",
        )
        .write("web/values.yaml", values)
        .write("web/templates/web.yaml", template);
    workspace
}

const NFS_POD: &str = "\
apiVersion: v1
kind: Pod
metadata: {name: web}
spec:
  containers: [{name: app, image: 'example.com/app:1'}]
  volumes:
  - name: files
    nfs:
      server: {{ .Values.server | quote }}
      path: /files
";

#[test]
fn a_name_that_leads_nowhere_in_a_part_is_counted_and_in_named_paths_is_missed() {
    let workspace = Workspace::new();
    workspace.write("web.yaml", pod("configMap", "settings"));

    workspace.report("check").never_finds(DANGLING);
    workspace
        .kcheck("check")
        .says("1 reference to what may be made elsewhere");
    workspace.report("lint web.yaml").finds(Warning, DANGLING);
}

#[test]
fn a_near_name_shows_a_slip_and_a_sibling_does_not() {
    for (named, defined, is_slip) in [
        ("web-setings", "web-settings", true),
        ("websettings", "web-settings", true),
        ("web-settings", "web-settings-new", true),
        ("shard-1", "shard-2", false),
        ("web-dev", "web-prd", false),
    ] {
        let workspace = Workspace::new();
        workspace.write(
            "web.yaml",
            pod("configMap", named) + &object("ConfigMap", defined),
        );

        let report = workspace.report("check");
        assert_eq!(
            report.of_rule(DANGLING).len(),
            usize::from(is_slip),
            "{report}"
        );
    }
}

#[test]
fn a_target_that_a_commit_removes_is_missed() {
    let workspace = Workspace::new();
    workspace
        .write("web.yaml", pod("configMap", "settings"))
        .write("settings.yaml", object("ConfigMap", "settings"))
        .commit();

    workspace.git("rm -q settings.yaml");
    workspace.report("check --staged").finds(Warning, DANGLING);
}

#[test]
fn an_operator_makes_what_its_table_says() {
    let database = "apiVersion: postgresql.cnpg.io/v1\nkind: Cluster\nmetadata: {name: orders, namespace: shop}\n\
                    spec: {instances: 1}\n";
    let workspace = Workspace::new();
    workspace
        .write("db.yaml", database)
        .write("web.yaml", pod("secret", "orders-app"));
    workspace.report("lint .").never_finds(DANGLING);

    workspace.edit("web.yaml", "orders-app", "order-app");
    let report = workspace.report("check");
    let help = &report.finds(Warning, DANGLING).help;
    assert_eq!(help.as_deref(), Some("did you mean orders-app?"));
}

#[test]
fn only_openshift_has_its_roles() {
    let binding = "apiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRoleBinding\nmetadata: {name: audit}\n\
                   roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-reader}\n";
    let workspace = Workspace::new();
    workspace.write("binding.yaml", binding);
    workspace.report("lint .").finds(Warning, DANGLING);

    let group =
        "apiVersion: user.openshift.io/v1\nkind: Group\nmetadata: {name: audit}\nusers: []\n";
    workspace.write("group.yaml", group);
    workspace.report("lint .").never_finds(DANGLING);
}

#[test]
#[ignore = "extra: needs kustomize"]
fn a_release_that_is_not_rendered_may_make_anything_in_its_own_namespace() {
    let workspace = fleet();
    workspace
        .write("apps/web.yaml", pod("configMap", "settings"))
        .write("apps/cache.yaml", remote_release("other"));
    workspace.report("check").finds(Warning, DANGLING);

    workspace.write("apps/cache.yaml", remote_release("shop"));
    workspace.report("check").never_finds(DANGLING);
}

#[test]
#[ignore = "extra: needs kustomize"]
fn a_secret_is_missed_where_the_repository_keeps_others() {
    let workspace = fleet();
    workspace.write("apps/web.yaml", pod("secret", "token"));
    workspace.report("check").finds(Note, DANGLING);

    workspace.write("apps/other.yaml", object("Secret", "database"));
    workspace.report("check").finds(Warning, DANGLING);
}

#[test]
#[ignore = "extra: needs kustomize"]
fn a_fault_that_two_overlays_get_is_said_once_and_a_baseline_holds_it() {
    let workspace = Workspace::new();
    let account = object("ServiceAccount", "web") + "automountServiceAccountToken: sure\n";
    workspace
        .write("base/web.yaml", account)
        .write("base/kustomization.yaml", "resources: [web.yaml]\n");
    for overlay in ["dev", "prod"] {
        let text = format!("resources: [../base]\nnamespace: {overlay}\nnamePrefix: {overlay}-\n");
        workspace.write(&format!("{overlay}/kustomization.yaml"), text);
    }

    workspace
        .report("check")
        .finds(Error, "wrong-type")
        .says("(in dev and prod)");
    workspace
        .kcheck("check --write-baseline baseline.yaml")
        .exits(0);
    workspace.kcheck("check --baseline baseline.yaml").exits(0);
}

#[test]
#[ignore = "extra: needs helm"]
fn a_name_is_too_long_only_if_it_is_for_every_release() {
    let service = "apiVersion: v1\nkind: Service\nmetadata:\n  name: {{ .Release.Name }}-{{ .Values.suffix }}\n\
                   spec: {ports: [{port: 80}]}\n";

    let workspace = chart(&format!("suffix: {}\n", "x".repeat(61)), service);
    workspace.report("check").finds(Note, "invalid-value");
    workspace.report("lint web").finds(Note, "invalid-value");
    workspace
        .report("lint web --release-name shop")
        .finds(Error, "invalid-value");

    workspace.write("web/values.yaml", format!("suffix: {}\n", "x".repeat(62)));
    workspace.report("check").finds(Error, "invalid-value");
}

#[test]
#[ignore = "extra: needs helm"]
fn an_empty_value_excuses_only_what_a_real_one_would_mend() {
    let workspace = chart("server: ''\n", NFS_POD);
    workspace.report("check").finds(Note, "missing-field");

    workspace.edit("web/templates/web.yaml", "/files", "files");
    workspace.report("check").finds(Error, "invalid-value");
}

#[test]
#[ignore = "extra: needs helm"]
fn a_misspelt_value_is_not_left_to_the_user() {
    let workspace = chart("servre: files.example.com\n", NFS_POD);
    workspace.report("check").finds(Error, "missing-field");
}

#[test]
#[ignore = "extra: needs helm"]
fn a_chart_that_requires_a_value_is_checked_without_it() {
    let template = NFS_POD.replace(
        ".Values.server",
        "required \"name a server\" .Values.server",
    );
    let workspace = chart("server:\n", &template);
    workspace.kcheck("check").exits(0).says("1 object");

    // Where the values files give it, one that does not has forgotten it.
    workspace
        .write("web/values-dev.yaml", "server: files.example.com\n")
        .write("web/values-prod.yaml", "{}\n");
    workspace.report("check").finds(Error, "build-failed");
}

#[test]
#[ignore = "extra: needs helm"]
fn a_file_that_a_template_reads_is_no_values_file() {
    let template = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: web}\ndata:\n  \
                    agent: {{ .Files.Get (printf \"%s-values.yaml\" .Values.agent) | quote }}\n";
    let workspace = chart("agent: tracing\n", template);
    workspace.write("web/tracing-values.yaml", "retention: 48h\n");

    let units = workspace.kcheck("show --units");
    units.exits(0).never_says("tracing-values.yaml");
}

#[test]
fn a_patch_is_excused_for_what_it_lacks_and_not_for_what_it_says() {
    let patch = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web}\nspec:\n  template:\n    spec:\n      \
                 containers:\n      - name: app\n        volumeMounts: [{name: data, mountPath: /data}]\n";
    let workspace = Workspace::new();
    workspace.write("web-patch.yaml", patch);
    workspace.report("check").has_no_errors();

    workspace.edit("web-patch.yaml", "name: app", "name: My_App");
    workspace.report("check").finds(Error, "invalid-value");
}

#[test]
fn data_is_test_data_only_in_a_folder_of_tests() {
    let broken = object("ConfigMap", "web") + "dta: {}\n";
    let workspace = Workspace::new();
    workspace
        .write("web.yaml", object("ServiceAccount", "web"))
        .write("tests/data/broken.yaml", &broken);
    workspace.kcheck("check").exits(0).says("test data, 1 file");

    workspace.write("deploy/data/broken.yaml", &broken);
    workspace.kcheck("check").exits(1);
}

#[test]
fn what_depends_on_the_command_is_a_note_where_nothing_applies_the_folder() {
    let job = pod("secret", "token").replace("name: web,", "generateName: web-,");
    let workspace = Workspace::new();
    workspace
        .write("job.yaml", job)
        .write(
            "small.yaml",
            object("ConfigMap", "size") + "data: {size: small}\n",
        )
        .write(
            "large.yaml",
            object("ConfigMap", "size") + "data: {size: large}\n",
        );

    for (command, severity) in [("check", Note), ("lint .", Warning)] {
        let report = workspace.report(command);
        report.finds(severity, "missing-field");
        report.finds(severity, "duplicate-object");
    }
}

#[test]
#[ignore = "extra: needs kustomize"]
fn a_target_that_the_kustomization_does_not_list_is_missed() {
    let workspace = Workspace::new();
    workspace
        .write("app/web.yaml", pod("configMap", "settings"))
        .write("app/kustomization.yaml", "resources: [web.yaml]\n");
    workspace.report("check").never_finds(DANGLING);

    workspace.write("app/settings.yaml", object("ConfigMap", "settings"));
    workspace.report("check").finds(Warning, DANGLING);
}

#[test]
#[ignore = "extra: needs kustomize"]
fn a_folder_that_nothing_applies_may_leave_fields_to_the_deployers_patches() {
    let imageless = pod("secret", "token").replace("    image: example.com/app:1\n", "");
    let workspace = fleet();
    workspace
        .write("apps/account.yaml", object("ServiceAccount", "web"))
        .write("retired/web.yaml", &imageless);
    workspace.report("check").finds(Error, "missing-field");

    let patch = "{target: {kind: Job}, patch: '- {op: add, path: /spec/backoffLimit, value: 1}'}";
    workspace.edit(
        "clusters/prod/flux.yaml",
        "prune: true",
        &format!("prune: true, patches: [{patch}]"),
    );
    workspace.report("check").finds(Note, "missing-field");

    workspace
        .write("retired/web.yaml", "")
        .write("apps/web.yaml", &imageless);
    workspace.report("check").finds(Error, "missing-field");
}

#[test]
fn a_service_in_a_part_is_missing_its_pods_only_beside_pods_that_it_may_mean() {
    const RULE: &str = "selector-matches-nothing";
    let service =
        object("Service", "front") + "spec: {selector: {app: store}, ports: [{port: 80}]}\n";
    let labelled = pod("secret", "token").replace("name: web,", "name: web, labels: {app: queue},");
    let workspace = Workspace::new();
    workspace
        .write("service.yaml", service)
        .write("pod.yaml", labelled);
    workspace.report("check").never_finds(RULE);

    workspace.edit("pod.yaml", "queue", "stores");
    workspace.report("check").finds(Warning, RULE);
}

#[test]
fn a_scaffold_is_not_judged_by_its_placeholders() {
    let workspace = Workspace::new();
    let namespace =
        |name: &str| format!("apiVersion: v1\nkind: Namespace\nmetadata:\n  name: '{name}'\n");
    workspace
        .write("new/namespace.yaml.jinja", namespace("[[ name ]]"))
        .write(
            "starter/Chart.yaml",
            "apiVersion: v2\nname: <CHARTNAME>\nversion: 1.0.0\n",
        )
        .write("starter/templates/namespace.yaml", namespace("<CHARTNAME>"));
    let report = workspace.report("check");
    report.has_no_errors();
    assert!(report.summary["skipped"].to_string().contains("starter"));

    workspace.write("plain.yaml", namespace("[[ name ]]"));
    workspace.kcheck("check").exits(1);
}

#[test]
#[ignore = "extra: needs helm"]
fn a_field_that_an_absent_dependency_may_fill_is_no_error() {
    let workspace = Workspace::new();
    let chart = "apiVersion: v2\nname: shop\nversion: 1.0.0\n\
                 dependencies: [{name: cache, version: 1.0.0, repository: 'https://example.invalid'}]\n";
    let template =
        "apiVersion: v1\nkind: ServiceAccount\nmetadata:\n  name: {{ .Values.cache.name }}\n";
    workspace
        .write("shop/Chart.yaml", chart)
        .write("shop/values.yaml", "cache: {size: 1}\n")
        .write("shop/templates/account.yaml", template);

    let report = workspace.report("check --offline");
    report.has_no_errors();
    assert_eq!(report.of_rule("missing-field").len(), 1);
}

#[test]
#[ignore = "extra: needs helm"]
fn a_duplicate_key_holds_whatever_the_user_gives() {
    let workspace = Workspace::new();
    let template = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: web}\n\
                    data:\n  host: {{ .Values.host | quote }}\n  mode: a\n  mode: b\n";
    workspace
        .write(
            "web/Chart.yaml",
            "apiVersion: v2\nname: web\nversion: 1.0.0\n",
        )
        .write("web/values.yaml", "host: ''\n")
        .write("web/templates/settings.yaml", template);

    workspace.kcheck("check").exits(1).says("duplicate key");
}

#[test]
#[ignore = "extra: needs kustomize"]
fn a_commit_that_drops_a_target_which_had_a_prefix_gets_a_warning() {
    let workspace = Workspace::new();
    let pod = "apiVersion: v1\nkind: Pod\nmetadata: {name: web}\n\
               spec: {serviceAccountName: runner, containers: [{name: app, image: app}]}\n";
    workspace
        .write("web/pod.yaml", pod)
        .write(
            "web/account.yaml",
            "apiVersion: v1\nkind: ServiceAccount\nmetadata: {name: runner}\n",
        )
        .write(
            "web/kustomization.yaml",
            "namePrefix: shop-\nresources: [pod.yaml, account.yaml]\n",
        )
        .commit();

    workspace.edit("web/kustomization.yaml", ", account.yaml", "");
    workspace.git("add -A");
    workspace
        .kcheck("check --staged")
        .says("it was here before this change");
}

#[test]
#[ignore = "extra: needs helm"]
fn a_wrong_line_in_a_loop_is_said_once() {
    let workspace = Workspace::new();
    let template = "{{- range until 8 }}\n---\napiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: web-{{ . }}\ndta: {}\n{{- end }}\n";
    workspace
        .write(
            "web/Chart.yaml",
            "apiVersion: v2\nname: web\nversion: 1.0.0\n",
        )
        .write("web/templates/settings.yaml", template);

    let report = workspace.report("check");
    assert_eq!(report.errors().len(), 1);
    report.errors()[0].says("and 7 more");
}

#[test]
#[ignore = "extra: needs helm"]
fn an_offered_chart_may_leave_the_requests_of_its_autoscaler_to_its_user() {
    let workspace = Workspace::new();
    let template = "\
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: app, image: app}]}
---
apiVersion: autoscaling/v1
kind: HorizontalPodAutoscaler
metadata: {name: web}
spec: {maxReplicas: 3, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}
";
    workspace
        .write(
            "web/Chart.yaml",
            "apiVersion: v2\nname: web\nversion: 1.0.0\n",
        )
        .write("web/templates/web.yaml", template);

    workspace
        .report("check")
        .finds(Note, "autoscaler-without-requests");
    workspace
        .report("lint web")
        .finds(Warning, "autoscaler-without-requests");
}
