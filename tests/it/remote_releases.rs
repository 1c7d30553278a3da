//! Each deployer's releases of remote charts, rendered from a folder of packages.

use crate::server::succeed;
use crate::support::Workspace;

const SETTINGS: &str = "\
apiVersion: v1
kind: ConfigMap
metadata: {name: {{ .Release.Name }}}
data:
  made: {{ .Chart.Name }} {{ .Chart.Version }} for {{ .Values.team }}
";

const HELM_RELEASE: &str = "\
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: front, namespace: shop}
spec:
  interval: 1h
  values: {team: sales}
";

const APPLICATION: &str = "\
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: front, namespace: argocd}
spec:
  project: default
  destination: {name: in-cluster, namespace: shop}
  source:
";

/// A repository beside which `packages` holds version 1.0.0 of a chart with this one template.
fn with_package(name: &str, template: &str) -> Workspace {
    let workspace = Workspace::new();
    workspace
        .write(
            "source/Chart.yaml",
            format!("apiVersion: v2\nname: {name}\nversion: 1.0.0\n"),
        )
        .write("source/values.yaml", "team: nobody\n")
        .write("source/templates/all.yaml", template);
    succeed(
        workspace
            .command("helm")
            .args(["package", "source", "-d", "packages"]),
    );
    workspace
}

#[test]
#[ignore = "extra: needs helm"]
fn every_way_to_name_a_chart_renders_it_or_says_that_it_is_not_at_hand() {
    let flux_source = |kind: &str, spec: &str| {
        format!(
            "---\napiVersion: source.toolkit.fluxcd.io/v1\nkind: {kind}\nmetadata: {{name: web, namespace: shop}}\nspec: {{interval: 1h, {spec}}}\n"
        )
    };
    let repository = flux_source("HelmRepository", "url: 'https://example.com'");
    let chart = "chart: web, version: 1.0.0, sourceRef: {kind: HelmRepository, name: web}";
    let registry = flux_source(
        "OCIRepository",
        "url: 'oci://example.com/web', ref: {tag: 1.0.0}",
    );
    let helm = "targetRevision: 1.0.0, helm: {valuesObject: {team: sales}}";

    let files = [
        (
            "a.yaml",
            format!("{HELM_RELEASE}  chart: {{spec: {{{chart}}}}}\n{repository}"),
        ),
        (
            "a.yaml",
            format!(
                "{HELM_RELEASE}  chartRef: {{kind: HelmChart, name: web}}\n{repository}{}",
                flux_source("HelmChart", chart)
            ),
        ),
        (
            "a.yaml",
            format!("{HELM_RELEASE}  chartRef: {{kind: OCIRepository, name: web}}\n{registry}"),
        ),
        (
            "a.yaml",
            format!("{APPLICATION}    {{repoURL: example.com/charts, chart: web, {helm}}}\n"),
        ),
        (
            "a.yaml",
            format!("{APPLICATION}    {{repoURL: 'oci://example.com/web', path: ., {helm}}}\n"),
        ),
        (
            "prod.yaml",
            "repositories: [{name: shop, url: 'https://example.com'}]\nreleases:\n\
             - name: front\n  chart: shop/web\n  version: 1.0.0\n  values: [{team: sales}]\n"
                .to_owned(),
        ),
    ];

    let workspace = with_package("web", SETTINGS);
    for (index, (name, text)) in files.iter().enumerate() {
        let folder = format!("repo-{index}");
        workspace.write(&format!("{folder}/{name}"), text);

        let shown = workspace.kcheck_in(&folder, "show --charts ../packages");
        shown.exits(0).says("web 1.0.0 for sales");

        let checked = workspace.kcheck_in(&folder, "check --format json");
        checked.exits(0).says("the chart web 1.0.0 is not at hand");
    }
}

#[test]
#[ignore = "extra: needs helm"]
fn a_dependency_follows_its_exact_version_although_the_lock_lags() {
    let workspace = with_package("web", SETTINGS);
    let dependency = |version| {
        format!(
            "dependencies: [{{name: web, version: {version}, repository: 'https://example.com'}}]\n"
        )
    };
    workspace
        .write(
            "repo/shop/Chart.yaml",
            format!(
                "apiVersion: v2\nname: shop\nversion: 0.1.0\n{}",
                dependency("1.0.0")
            ),
        )
        .write("repo/shop/Chart.lock", dependency("0.9.0"))
        .write("repo/shop/values.yaml", "web: {team: sales}\n");

    let shown = workspace.kcheck_in("repo", "show --charts ../packages");
    shown.exits(0).says("web 1.0.0 for sales");
    shown.says("name: shop");
    assert!(!workspace.path().join("repo/shop/charts").exists());
}

#[test]
#[ignore = "extra: needs helm"]
fn the_applications_that_a_remote_chart_makes_are_followed() {
    let template =
        format!("{APPLICATION}    {{{{ toJson .Values.source }}}}\n").replace("front", "child");
    let workspace = with_package("apps", &template);
    let root = format!(
        "{APPLICATION}    repoURL: https://example.com\n    chart: apps\n    targetRevision: 1.0.0\n    \
         helm: {{valuesObject: {{source: {{repoURL: 'https://example.com/fleet', path: web}}}}}}\n"
    );
    workspace.write("repo/root.yaml", root).write(
        "repo/web/account.yaml",
        "apiVersion: v1\nkind: ServiceAccount\nmetadata: {name: web}\n",
    );
    workspace.git("-C repo init -q");
    workspace.git("-C repo remote add origin https://example.com/fleet");

    let units = workspace.kcheck_in("repo", "show --units --charts ../packages");
    units.says("1 file in web, by Application argocd/child");

    // The same chart as a dependency of one of the repository's own.
    let chart = "apiVersion: v2\nname: root\nversion: 0.1.0\n\
                 dependencies: [{name: apps, version: 1.0.0, repository: 'https://example.com'}]\n";
    let values = "apps: {source: {repoURL: 'https://example.com/fleet', path: web}}\n";
    workspace
        .write("repo/root.yaml", "")
        .write("repo/root/Chart.yaml", chart)
        .write("repo/root/values.yaml", values);

    let units = workspace.kcheck_in("repo", "show --units --charts ../packages");
    units.says("1 file in web, by Application argocd/child");
}

#[test]
#[ignore = "extra: needs kustomize"]
fn show_names_what_it_could_not_build_and_prints_the_rest() {
    let workspace = Workspace::new();
    let chart = "helmCharts: [{name: web, repo: 'https://example.com', version: 1.0.0}]\n";
    workspace
        .write("shop/kustomization.yaml", "resources: [web]\n")
        .write("shop/web/kustomization.yaml", chart)
        .write("broken/kustomization.yaml", "resources: [gone.yaml]\n")
        .write(
            "account.yaml",
            "apiVersion: v1\nkind: ServiceAccount\nmetadata: {name: mail}\n",
        );

    workspace
        .kcheck("show")
        .exits(2)
        .says("name: mail")
        .says("Skipped shop/web/kustomization.yaml: chart web")
        .says("gone.yaml");
}
