//! `kcheck check` with no config: units, Flux, Argo CD, values files, failed builds and the catalog of CRDs.

use serde_json::json;

use crate::support::Severity::{Error, Note, Warning};
use crate::support::{Workspace, line_of};

const POD: &str = "\
apiVersion: v1
kind: Pod
metadata: {name: web}
spec:
  containers:
    - name: app
      image: example.com/app:1
      ports: [{containerPort: 80}]
";

const WIDGET: &str =
    "apiVersion: example.com/v1\nkind: Widget\nmetadata: {name: a}\nspec:\n  size: big\n";

const REMOTE: &str = "https://example.com/shop/fleet";

fn bad_pod() -> String {
    POD.replace("80", "99999")
}

/// A repository that Flux knows as the source `fleet`.
fn fleet() -> Workspace {
    let workspace = Workspace::new();
    workspace.git("init -q");
    workspace.git(&format!("remote add origin {REMOTE}.git"));
    let head = "apiVersion: source.toolkit.fluxcd.io/v1\nkind: GitRepository\nmetadata: {name: fleet, namespace: flux}";
    workspace.write(
        "clusters/prod/source.yaml",
        format!("{head}\nspec: {{interval: 1m, url: '{REMOTE}'}}\n"),
    );
    workspace
}

fn flux_kustomization(name: &str, path: &str, rest: &str) -> String {
    format!(
        "---\napiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {{name: {name}, namespace: flux}}\n\
         spec:\n  interval: 1m\n  prune: true\n  sourceRef: {{kind: GitRepository, name: fleet}}\n  path: {path}\n{rest}"
    )
}

fn chart(workspace: Workspace) -> Workspace {
    workspace.write(
        "chart/Chart.yaml",
        "apiVersion: v2\nname: web\nversion: 1.0.0\n",
    );
    workspace.write("chart/values.yaml", "port: 80\n");
    let template = POD.replace(
        " [{containerPort: 80}]",
        "\n        - containerPort: {{ .Values.port }}",
    );
    workspace.write("chart/templates/pod.yaml", template);
    workspace
}

#[test]
fn dependencies_and_test_data_are_set_aside_and_copied_manifests_are_not() {
    let workspace = Workspace::new();
    workspace
        .write("pod.yaml", POD)
        .write("pkg/testdata/pod.yaml", bad_pod())
        .write("vendor/lib/pod.yaml", bad_pod());
    workspace
        .report("check")
        .finds(Error, "invalid-value")
        .is_at("vendor/lib/pod.yaml", Some(8));
    workspace
        .write("vendor/modules.txt", "# lib v1\n")
        .report("check")
        .has_no_errors();
    workspace
        .kcheck("show --units")
        .exits(0)
        .says("test data")
        .says("dependencies");
}

#[test]
fn a_flux_path_or_dependency_that_leads_nowhere_is_a_finding() {
    let (workspace, text) = (
        fleet(),
        flux_kustomization("web", "./apps/weeb", "  dependsOn: [{name: base}]\n"),
    );
    let report = workspace
        .write("apps/web/pod.yaml", POD)
        .write("clusters/prod/web.yaml", &text)
        .report("check");
    report
        .finds(Warning, "missing-path")
        .is_at("clusters/prod/web.yaml", line_of(&text, "weeb"))
        .says("mean web?");
    report
        .finds(Warning, "dangling-reference")
        .says("flux/base");
    workspace
        .edit("clusters/prod/source.yaml", "shop/fleet", "other/apps")
        .report("check")
        .never_finds("missing-path");
}

#[test]
fn flux_fills_variables_and_show_says_what_deploys_a_folder() {
    let workspace = fleet();
    workspace.write(
        "apps/web/pod.yaml",
        POD.replace("example.com/app:1", "app\n      imagePullPolicy: ${PULL}"),
    );
    let text = flux_kustomization(
        "web",
        "./apps/web",
        "  postBuild: {substitute: {PULL: Always}}\n",
    );
    workspace
        .write("clusters/prod/web.yaml", text)
        .report("check")
        .never_finds("invalid-value");
    workspace
        .kcheck("show --units")
        .exits(0)
        .says("clusters/prod")
        .says("apps/web, by Kustomization flux/web");
    workspace
        .edit("clusters/prod/web.yaml", "Always", "Often")
        .report("check")
        .finds(Error, "invalid-value");
}

#[test]
fn an_application_set_is_followed_for_each_element() {
    let text = format!(
        "apiVersion: argoproj.io/v1alpha1\nkind: ApplicationSet\nmetadata: {{name: apps}}\nspec:\n  generators:\n  \
         - list: {{elements: [{{app: web}}, {{app: shop}}]}}\n  template:\n    metadata: {{name: '{{{{app}}}}'}}\n    \
         spec:\n      project: default\n      destination: {{name: in-cluster}}\n      \
         source: {{repoURL: '{REMOTE}', path: 'apps/{{{{app}}}}'}}\n"
    );
    let workspace = fleet();
    workspace
        .write("apps/web/pod.yaml", POD)
        .write("argo/apps.yaml", text);
    workspace
        .report("check")
        .finds(Warning, "missing-path")
        .says("apps/shop");
}

#[test]
fn a_bare_variable_is_one_only_in_a_file_named_as_a_template() {
    for (name, severity) in [("pod.yaml.template", Note), ("pod.yaml", Error)] {
        Workspace::new()
            .write(name, POD.replace("80", "$port"))
            .report("check")
            .finds(severity, "wrong-type");
    }
}

#[test]
fn the_catalog_warns_of_an_unknown_field() {
    let text = "apiVersion: cert-manager.io/v1\nkind: Certificate\nmetadata: {name: a}\nspec:\n  secretNme: a\n";
    let report = Workspace::new()
        .write("certificate.yaml", text)
        .report("check");
    report
        .finds(Warning, "unknown-field")
        .is_at("certificate.yaml", Some(5))
        .says("secretName");
}

#[test]
fn the_catalog_knows_a_field_that_is_newer_than_its_package() {
    let route = |field: &str| {
        format!(
            "apiVersion: route.openshift.io/v1\nkind: Route\nmetadata: {{name: a}}\n\
             spec:\n  tls:\n    {field}: {{name: a}}\n"
        )
    };
    let workspace = Workspace::new();

    workspace.write("route.yaml", route("externalCertificate"));
    workspace.report("check").never_finds("unknown-field");

    workspace.write("route.yaml", route("externalCertificat"));
    workspace
        .report("check")
        .finds(Warning, "unknown-field")
        .says("externalCertificate");
}

#[test]
fn an_unknown_group_is_named_until_a_json_schema_describes_it() {
    let workspace = Workspace::new();
    assert_eq!(
        workspace
            .write("app/a.yaml", WIDGET)
            .report("check")
            .summary["unknownGroups"],
        json!(["example.com"])
    );
    let schema = json!({"properties": {"spec": {"properties": {"size": {"type": "integer"}}}}});
    let report = workspace
        .write("schemas/example.com/widget_v1.json", schema.to_string())
        .report("lint app --crds schemas");
    report
        .finds(Error, "wrong-type")
        .is_at("app/a.yaml", Some(5));
    assert_eq!(report.summary["unknownGroups"], json!([]));
}

#[test]
fn offline_skips_a_remote_base_and_checks_the_rest() {
    let workspace = Workspace::new();
    workspace.write(
        "remote/kustomization.yaml",
        "resources: [https://example.invalid/base.git]\n",
    );
    let report = workspace
        .write("pod.yaml", bad_pod())
        .report("check --offline");
    report
        .finds(Warning, "build-skipped")
        .is_at("remote/kustomization.yaml", Some(1));
    report.finds(Error, "invalid-value");
    assert_eq!(report.code, 1);
}

#[test]
#[ignore = "extra: needs kustomize"]
fn overlays_are_apart_and_a_failed_one_hides_nothing() {
    let workspace = Workspace::new();
    workspace
        .write("base/pod.yaml", bad_pod())
        .write("base/kustomization.yaml", "resources: [pod.yaml]\n");
    for (name, resource) in [
        ("dev", "../base"),
        ("prod", "../base"),
        ("broken", "absent.yaml"),
    ] {
        workspace.write(
            &format!("{name}/kustomization.yaml"),
            format!("resources: [{resource}]\n"),
        );
    }
    let report = workspace.report("check");
    report
        .never_finds("duplicate-object")
        .finds(Error, "invalid-value")
        .is_at("base/pod.yaml", Some(8));
    report
        .finds(Error, "build-failed")
        .is_at("broken/kustomization.yaml", Some(1))
        .says("absent.yaml");
    assert_eq!(report.code, 2);
}

#[test]
#[ignore = "extra: needs kustomize"]
fn a_kustomize_edit_that_matches_nothing_is_a_warning() {
    let patch = "patches:\n- target: {kind: Pod, name: NAME}\n  patch: '- {op: add, path: /spec/hostname, value: a}'\n";
    for (edit, wrong, right) in [
        (patch, "weeb", "web"),
        (
            "images: [{name: example.com/NAME, newTag: '2'}]\n",
            "ap",
            "app",
        ),
    ] {
        let workspace = Workspace::new();
        workspace.write("pod.yaml", POD);
        let check = |name| {
            let text = format!("resources: [pod.yaml]\n{}", edit.replace("NAME", name));
            workspace.write("kustomization.yaml", text).report("check")
        };
        check(wrong)
            .finds(Warning, "ineffective-edit")
            .says(&format!("{right}?"));
        check(right).never_finds("ineffective-edit");
    }
}

#[test]
#[ignore = "extra: needs kustomize"]
fn a_patch_may_delete_an_object_by_the_name_that_its_base_gave_it() {
    let workspace = Workspace::new();
    workspace.write(
        "base/pods.yaml",
        format!("{POD}---\n{}", POD.replace("web", "shop")),
    );
    workspace.write(
        "base/kustomization.yaml",
        "namePrefix: eu-\nresources: [pods.yaml]\n",
    );
    workspace.write(
        "prod/drop.yaml",
        "$patch: delete\napiVersion: v1\nkind: Pod\nmetadata: {name: any}\n",
    );
    let text =
        "resources: [../base]\npatches: [{path: drop.yaml, target: {kind: Pod, name: eu-web}}]\n";
    workspace
        .write("prod/kustomization.yaml", text)
        .report("check")
        .has_no_errors()
        .never_finds("ineffective-edit");
    workspace
        .edit("prod/kustomization.yaml", "eu-web", "eu-weeb")
        .report("check")
        .finds(Warning, "ineffective-edit");
}

#[test]
#[ignore = "extra: needs kustomize"]
fn a_fault_that_flux_deploys_to_many_namespaces_is_reported_once() {
    let workspace = fleet();
    let to = |name| flux_kustomization(name, "./apps/web", &format!("  targetNamespace: {name}\n"));
    workspace
        .write("apps/web/pod.yaml", bad_pod())
        .write("clusters/prod/web.yaml", ["a", "b", "c"].map(to).concat());
    let report = workspace.report("check");
    let finding = report
        .never_finds("duplicate-object")
        .finds(Error, "invalid-value");
    finding
        .is_at("apps/web/pod.yaml", Some(8))
        .says("also in b and c");
}

#[test]
#[ignore = "extra: needs helm"]
fn the_faults_of_a_values_file_are_at_its_lines() {
    let workspace = chart(Workspace::new());
    let report = workspace
        .write("chart/values-prod.yaml", "prot: 1\nport: 99999\n")
        .report("check");
    report
        .finds(Warning, "unread-value")
        .is_at("chart/values-prod.yaml", Some(1));
    report
        .finds(Error, "invalid-value")
        .is_at("chart/values-prod.yaml", Some(2));
    workspace.write(
        "chart/values.schema.json",
        json!({"properties": {"port": {"maximum": 100}}}).to_string(),
    );
    let report = workspace
        .write("chart/values-prod.yaml", "\nport: 8080\n")
        .report("check");
    report
        .finds(Error, "values-schema")
        .is_at("chart/values-prod.yaml", Some(2));
}

#[test]
#[ignore = "extra: needs helm"]
fn a_helm_release_gives_its_values_to_a_chart_of_the_repository() {
    let text = "\
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: web, namespace: flux}
spec:
  interval: 1m
  chart: {spec: {chart: ./chart, sourceRef: {kind: GitRepository, name: fleet}}}
  values:
    port: 99999
";
    let report = chart(fleet())
        .write("clusters/prod/web.yaml", text)
        .report("check");
    report
        .finds(Error, "invalid-value")
        .is_at("clusters/prod/web.yaml", line_of(text, "99999"));
}

#[test]
#[ignore = "extra: needs helm"]
fn a_duplicate_key_in_a_chart_is_at_its_template_line() {
    let workspace = chart(Workspace::new());
    workspace.edit(
        "chart/templates/pod.yaml",
        "      ports:",
        "      image: other\n      ports:",
    );
    workspace
        .report("check")
        .finds(Error, "duplicate-key")
        .is_at("chart/templates/pod.yaml", Some(8));
}
