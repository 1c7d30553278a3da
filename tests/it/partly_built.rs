//! What is said of a repository in which some builds are not rendered, or share their files.

use serde_json::json;

use crate::support::Severity::Error;
use crate::support::{Workspace, edit};

const REMOTE: &str = "https://example.invalid/base.git";
const MAP: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: shop, namespace: shop}\n";

const CLAIM: &str = "\
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: uploads, namespace: shop}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
";

const RELEASE: &str = "\
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: redis, namespace: shop}
spec:
  interval: 1m
  chart: {spec: {chart: redis, sourceRef: {kind: HelmRepository, name: charts}}}
";

/// A cluster with a Flux Kustomization for the folder `apps`, whose spec has these other lines.
fn cluster(more: &str) -> Workspace {
    let apps = format!(
        "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {{name: apps, namespace: flux-system}}\n\
         spec:\n  interval: 1m\n  path: ./apps\n  prune: true\n  sourceRef: {{kind: GitRepository, name: flux-system}}\n{more}"
    );

    let workspace = Workspace::new();
    workspace.write("clusters/one/apps.yaml", apps);
    workspace
}

#[test]
#[ignore = "extra: needs kustomize"]
fn a_build_that_is_not_rendered_excuses_no_claim_beside_it() {
    for resource in [REMOTE, "absent.yaml"] {
        for claim in ["clusters/one/claim.yaml", "apps/claim.yaml"] {
            let workspace = cluster("");
            workspace
                .write(
                    "apps/web/kustomization.yaml",
                    format!("resources: [{resource}]"),
                )
                .write(claim, CLAIM)
                .commit()
                .git(&format!("rm -q {claim}"));

            let report = workspace.report("check --offline --since HEAD");
            report.finds(Error, "data-loss").says("its volume's data");
        }
    }
}

#[test]
#[ignore = "extra: needs kustomize"]
fn a_build_that_is_not_rendered_excuses_what_it_could_have_made() {
    let workspace = cluster("");
    workspace
        .write("apps/web/kustomization.yaml", "resources: [claim.yaml]")
        .write("apps/web/claim.yaml", CLAIM)
        .write("apps/logs.yaml", edit(CLAIM, "uploads", "logs"))
        .commit()
        .git("mv apps/logs.yaml apps/web/logs.yaml");

    for resources in ["[absent.yaml, logs.yaml]".to_owned(), format!("[{REMOTE}]")] {
        workspace
            .write(
                "apps/web/kustomization.yaml",
                format!("resources: {resources}"),
            )
            .report("check --offline --since HEAD")
            .never_finds("data-loss");
    }
}

#[test]
#[ignore = "extra: needs kustomize and helm"]
fn a_chart_in_the_folder_of_a_deployed_kustomization_is_checked() {
    cluster("")
        .write("apps/kustomization.yaml", "resources: [map.yaml]")
        .write("apps/map.yaml", MAP)
        .write(
            "apps/Chart.yaml",
            "apiVersion: v2\nname: web\nversion: 1.0.0\n",
        )
        .write("apps/templates/map.yaml", format!("{MAP}dta: {{}}\n"))
        .report("check")
        .finds(Error, "unknown-field")
        .is_at("apps/templates/map.yaml", Some(4));
}

#[test]
#[ignore = "extra: needs kustomize"]
fn a_component_s_object_that_a_variable_names_is_placed_in_its_own_file() {
    let component =
        "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\nresources: [claim.yaml]\n";
    let claim = edit(CLAIM, "uploads", "'${APP}'") + "dta: {}\n";

    cluster("  components: [../storage]\n  postBuild: {substitute: {APP: web}}\n")
        .write("apps/kustomization.yaml", "resources: [map.yaml]")
        .write("apps/map.yaml", MAP)
        .write("storage/kustomization.yaml", component)
        .write("storage/claim.yaml", claim)
        .report("check")
        .finds(Error, "unknown-field")
        .is_at("storage/claim.yaml", Some(5));
}

#[test]
fn the_deployers_of_an_unbuilt_kustomization_count_as_unrendered() {
    let application = "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {name: web}\n\
                       spec: {project: default, destination: {name: in-cluster}, source: {repoURL: x, path: web}}\n";
    let kustomization =
        format!("resources: [{REMOTE}, redis.yaml, web.yaml]\npatches: [{{path: patch.yaml}}]\n");

    let report = Workspace::new()
        .write("app/kustomization.yaml", kustomization)
        .write("app/redis.yaml", RELEASE)
        .write("app/patch.yaml", RELEASE)
        .write("app/web.yaml", application)
        .report("check --offline");

    assert_eq!(
        report.summary["releases"],
        json!({"rendered": 0, "total": 1})
    );
    assert_eq!(report.summary["builds"], json!({"rendered": 0, "total": 2}));
}

#[test]
fn a_chart_reads_the_file_that_its_values_name_and_not_one_in_a_comment() {
    let template = format!("{MAP}data: {{a: {{{{ .Files.Get .Values.file | quote }}}} }}\n");

    Workspace::new()
        .write(
            "web/Chart.yaml",
            "apiVersion: v2\nname: web\nversion: 1.0.0\n",
        )
        .write(
            "web/values.yaml",
            "file: values-agent.yaml # see values-prod.yaml\n",
        )
        .write("web/values-agent.yaml", "a: b\n")
        .write("web/values-prod.yaml", "a: b\n")
        .write("web/templates/map.yaml", template)
        .kcheck("show --units")
        .says("values-prod.yaml")
        .never_says("values-agent.yaml");
}
