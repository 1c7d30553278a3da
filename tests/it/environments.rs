//! `compare` takes two environments, and the values that reach a Secret stay hidden.

use crate::server::succeed;
use crate::support::Workspace;

const TEMPLATES: &str = "\
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: {{ .Release.Name }}-data}
spec:
  accessModes: [ReadWriteOnce]
  storageClassName: {{ .Values.class }}
  resources: {requests: {storage: 1Gi}}
---
apiVersion: v1
kind: Secret
metadata: {name: {{ .Release.Name }}-login}
data:
  dsn: {{ .Values.dsn | b64enc }}
";

fn with_chart() -> Workspace {
    let workspace = Workspace::new();
    workspace
        .write(
            "web/Chart.yaml",
            "apiVersion: v2\nname: web\nversion: 1.0.0\n",
        )
        .write("web/values.yaml", "class: slow\ndsn: none\n")
        .write("web/templates/all.yaml", TEMPLATES);
    workspace
}

fn release(name: &str, version: &str, values: &str) -> String {
    format!(
        "\
apiVersion: source.toolkit.fluxcd.io/v1
kind: OCIRepository
metadata: {{name: web, namespace: {name}}}
spec: {{interval: 1h, url: 'oci://registry.example.com/web', ref: {{tag: {version}}}}}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {{name: web, namespace: {name}}}
spec:
  interval: 1h
  releaseName: {name}-shop
  chartRef: {{kind: OCIRepository, name: web}}
  values: {values}
"
    )
}

/// Compares two clusters, of which production has this version of the chart. Only 1.0.0 is at hand.
fn compare_clusters(version: &str) -> (Workspace, Workspace, String) {
    let packages = with_chart();
    succeed(packages.command("helm").args(["package", "web"]));

    let repository = Workspace::new();
    for (name, version, values) in [
        (
            "staging",
            "1.0.0",
            "{class: slow, dsn: plum-orchard, clas: x}",
        ),
        ("prod", version, "{class: fast, dsn: pear-meadow, clas: x}"),
    ] {
        let applier = format!(
            "\
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {{name: apps, namespace: flux-system}}
spec:
  interval: 1h
  prune: true
  path: ./apps/{name}
  sourceRef: {{kind: GitRepository, name: flux-system}}
"
        );
        repository
            .write(&format!("clusters/{name}/apps.yaml"), applier)
            .write(
                &format!("apps/{name}/web.yaml"),
                release(name, version, values),
            );
    }
    repository.commit();

    let charts = packages.path().display();
    let command = format!("compare clusters/staging clusters/prod --charts {charts}");
    (repository, packages, command)
}

#[test]
#[ignore = "needs helm and kustomize"]
fn two_clusters_pair_across_namespaces_and_release_names() {
    let (repository, _packages, command) = compare_clusters("1.0.0");

    let report = repository.report(&command);
    report.has_no_errors();
    let has = |path: &str| {
        report
            .drift
            .iter()
            .any(|it| it.path.as_deref() == Some(path))
    };
    assert!(
        has("spec.storageClassName") && has("spec.values.dsn"),
        "{report}"
    );
    assert!(
        report.drift.iter().all(|it| it.change == "changed"),
        "{report}"
    );

    for format in ["human", "json", "markdown", "html"] {
        repository
            .kcheck(&format!("{command} --format {format}"))
            .never_says("plum-orchard")
            .never_says("pear-meadow");
    }
    repository
        .kcheck("compare clusters/staging clusters/prd")
        .exits(2)
        .says("`clusters/prod`");
}

#[test]
#[ignore = "needs helm and kustomize"]
fn a_release_that_one_side_cannot_render_is_skipped() {
    let (repository, _packages, command) = compare_clusters("2.0.0");

    let report = repository.report(&command);
    assert!(
        report.drift.iter().all(|it| it.change == "changed"),
        "{report}"
    );
    repository
        .kcheck(&format!("{command} --format json"))
        .says("HelmRelease prod/web: ")
        .never_says("pear-meadow");
}

#[test]
#[ignore = "needs helm"]
fn two_values_files_differ_at_their_own_lines() {
    let workspace = with_chart();
    workspace
        .write("web/values-staging.yaml", "class: cheap\n")
        .write("web/values-prod.yaml", "class: fast\n");

    let report = workspace.report("compare web/values-staging.yaml web/values-prod.yaml");
    let drift = report.has_no_errors().drifts_only_at("storageClassName");
    assert_eq!(drift.ours.as_ref().unwrap().file, "web/values-prod.yaml");
}

#[test]
fn without_the_chart_a_value_that_sounds_secret_is_hidden() {
    let workspace = Workspace::new();
    workspace
        .write(
            "old.yaml",
            release("shop", "1.0.0", "{password: plum-orchard, log: info}"),
        )
        .write(
            "new.yaml",
            release("shop", "1.0.0", "{password: pear-meadow, log: debug}"),
        );

    workspace
        .kcheck("compare old.yaml new.yaml")
        .says("spec.values.password")
        .says("info → debug")
        .never_says("plum-orchard")
        .never_says("pear-meadow");
    workspace.kcheck("show new.yaml").never_says("pear-meadow");
}
