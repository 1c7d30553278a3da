//! What Flux gives a cluster: its reading of a folder, its variables, and releases as they are built.

use serde_json::Value;

use crate::support::Severity::{Error, Note, Warning};
use crate::support::{Workspace, line_of};

const SOURCE: &str = "\
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {name: fleet, namespace: flux}
spec: {interval: 1m, url: 'https://example.com/shop/fleet'}
";

const POD: &str = "\
apiVersion: v1
kind: Pod
metadata: {name: web, namespace: shop}
spec:
  containers:
    - name: app
      image: example.com/app:1
      ports:
        - containerPort: 80
";

const RELEASE: &str = "\
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: web, namespace: shop}
spec:
  interval: 1m
  chart:
    spec:
      chart: ./chart
      sourceRef: {kind: GitRepository, name: fleet, namespace: flux}
";

/// A repository in which the cluster `prod` deploys the folder `apps`. `rest` are more lines of that object's spec.
fn fleet(rest: &str) -> Workspace {
    let workspace = Workspace::new();
    workspace.git("init -q");
    workspace.git("remote add origin https://example.com/shop/fleet.git");
    workspace
        .write("clusters/prod/source.yaml", SOURCE)
        .write("clusters/prod/apps.yaml", kustomization("apps", rest));
    workspace
}

fn kustomization(folder: &str, rest: &str) -> String {
    format!(
        "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {{name: {folder}, namespace: flux}}\n\
         spec:\n  interval: 1m\n  prune: true\n  sourceRef: {{kind: GitRepository, name: fleet}}\n  path: ./{folder}\n{rest}"
    )
}

fn add_chart(workspace: &Workspace) {
    let template = POD.replace("80", "{{ required \"give a port\" .Values.port }}");
    workspace
        .write(
            "chart/Chart.yaml",
            "apiVersion: v2\nname: web\nversion: 1.0.0\n",
        )
        .write("chart/values.yaml", "port:\n")
        .write("chart/templates/pod.yaml", template);
}

/// The objects of this kind that `show` prints.
fn shown(workspace: &Workspace, kind: &str) -> Vec<Value> {
    let report = workspace.kcheck("show --format json").json();
    let entries = report["objects"].as_array().unwrap().iter();
    let objects = entries.map(|entry| entry["value"].clone());
    objects.filter(|object| object["kind"] == kind).collect()
}

#[test]
fn yaml_that_is_no_manifest_fails_a_folder_unless_flux_ignores_it() {
    let workspace = fleet("");
    workspace
        .write("apps/pod.yaml", POD)
        .write("apps/empty.yaml", "# nothing yet\n")
        .write("apps/.sops.yaml", "creation_rules: []\n")
        .write("apps/deep/notes.yaml", "owner: shop\n");
    let report = workspace.report("check");
    report
        .finds(Error, "build-failed")
        .is_at("apps/deep/notes.yaml", Some(1));
    assert_eq!(report.errors().len(), 1);

    workspace.write("apps/.sourceignore", "deep/\n");
    workspace.report("check").has_no_errors();

    // A source with patterns of its own has none of the default ones.
    workspace.edit(
        "clusters/prod/source.yaml",
        "interval",
        "ignore: '*.md', interval",
    );
    workspace
        .report("check")
        .finds(Error, "build-failed")
        .is_at("apps/.sops.yaml", Some(1));
}

#[test]
fn a_path_leads_no_higher_than_the_repository() {
    let workspace = Workspace::new();
    workspace
        .write("apps/pod.yaml", POD.replace("80", "99999"))
        .write("repo/source.yaml", SOURCE)
        .write(
            "repo/apps.yaml",
            kustomization("apps", "").replace("./", "../"),
        );
    workspace.git("-C repo init -q");
    workspace.git("-C repo remote add origin https://example.com/shop/fleet");

    workspace
        .kcheck_in("repo", "check")
        .exits(0)
        .never_says("99999");
}

#[test]
fn variables_come_from_the_clusters_config_maps_and_lose_their_quotes() {
    let from = "  postBuild:\n    substituteFrom: [{kind: ConfigMap, name: vars}]\n";
    let workspace = fleet(from);
    let vars = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: vars, namespace: flux}\ndata: {PORT: '8080'}\n";
    workspace
        .write("clusters/prod/settings.yaml", kustomization("settings", ""))
        .write("settings/vars.yaml", vars)
        .write("apps/pod.yaml", POD.replace("80", "'${PORT}'"));
    workspace.report("check").has_no_errors();

    workspace.edit("settings/vars.yaml", "8080", "99999");
    workspace
        .report("check")
        .finds(Error, "invalid-value")
        .says("99999");
}

#[test]
fn a_secrets_variable_is_known_to_exist_and_is_never_shown() {
    let from = "  postBuild:\n    substituteFrom: [{kind: Secret, name: vars}]\n";
    let workspace = fleet(from);
    let vars = "apiVersion: v1\nkind: Secret\nmetadata: {name: vars, namespace: flux}\nstringData: {PORT: hunter2}\n";
    workspace
        .write("clusters/prod/vars.yaml", vars)
        .write("apps/pod.yaml", POD.replace("80", "${PORT}"));

    assert!(workspace.report("check").findings.is_empty());
    workspace.kcheck("show").exits(0).never_says("hunter2");
}

#[test]
fn a_kustomization_that_deploys_itself_is_followed_once() {
    let workspace = fleet("");
    workspace
        .write(
            "clusters/prod/self.yaml",
            kustomization("clusters/prod", "").replace("name: clusters/prod", "name: root"),
        )
        .write("apps/pod.yaml", POD);

    let report = workspace.report("check");
    assert!(report.findings.is_empty());
    assert_eq!(report.summary["objects"], 4);
}

#[test]
fn a_remote_chart_is_named_as_not_rendered() {
    let workspace = fleet("");
    let release = RELEASE
        .replace("./chart", "redis")
        .replace("GitRepository", "HelmRepository");
    workspace.write("apps/release.yaml", release);

    let skipped = workspace.report("check").summary["skipped"].to_string();
    assert!(skipped.contains("apps/release.yaml") && skipped.contains("redis"));
}

#[test]
#[ignore = "extra: needs kustomize"]
fn a_child_is_followed_with_its_parents_patches() {
    let patch = "  patches:\n    - target: {kind: Kustomization}\n      patch: |\n        \
                 - {op: add, path: /spec/postBuild, value: {substitute: {PORT: '99999'}}}\n";
    let workspace = fleet(patch);
    workspace
        .write("apps/web.yaml", kustomization("web", ""))
        .write("web/pod.yaml", POD.replace("80", "${PORT}"));

    let report = workspace.report("check");
    report.finds(Error, "invalid-value").says("99999");
}

#[test]
#[ignore = "extra: needs kustomize"]
fn an_app_that_is_commented_out_is_checked_apart_from_its_cluster() {
    let workspace = fleet("");
    workspace
        .write(
            "apps/kustomization.yaml",
            "resources:\n  - web.yaml\n  # - mail.yaml\n",
        )
        .write("apps/web.yaml", kustomization("web", ""))
        .write("apps/mail.yaml", kustomization("mail", ""))
        .write("web/pod.yaml", POD)
        .write("mail/pod.yaml", POD);

    workspace.report("check").never_finds("duplicate-object");
    workspace
        .kcheck("show --units")
        .says("apps/mail.yaml (switched off)");
}

#[test]
#[ignore = "extra: needs kustomize and helm"]
fn values_from_a_generated_config_map_are_judged_at_their_own_line() {
    let workspace = fleet("");
    add_chart(&workspace);
    let generator = "resources: [release.yaml]\nconfigMapGenerator:\n  - name: values\n    namespace: shop\n    \
                     files: [values.yaml]\n    options: {disableNameSuffixHash: true}\n";
    let values = "# The shop's own.\nport: 99999\n";
    workspace
        .write("apps/kustomization.yaml", generator)
        .write("apps/values.yaml", values)
        .write(
            "apps/release.yaml",
            format!("{RELEASE}  valuesFrom: [{{kind: ConfigMap, name: values}}]\n"),
        );

    workspace
        .report("check")
        .finds(Error, "invalid-value")
        .is_at("apps/values.yaml", line_of(values, "port"));
}

#[test]
#[ignore = "extra: needs helm"]
fn a_release_that_needs_the_clusters_values_is_counted_and_does_not_fail() {
    let workspace = fleet("");
    add_chart(&workspace);
    let from_secret = "  valuesFrom: [{kind: Secret, name: values}]\n";
    workspace.write("apps/release.yaml", format!("{RELEASE}{from_secret}"));
    workspace.kcheck("check").exits(0);

    // The release's own values win, so no Secret can mend them.
    let release = format!("{RELEASE}{from_secret}  values:\n    port: 99999\n");
    workspace.write("apps/release.yaml", &release);
    workspace
        .report("check")
        .finds(Error, "invalid-value")
        .is_at("apps/release.yaml", line_of(&release, "port"));
}

#[test]
#[ignore = "extra: needs kustomize and helm"]
fn a_post_renderer_mends_and_breaks_what_helm_prints() {
    let workspace = fleet("");
    add_chart(&workspace);
    let release = format!(
        "{RELEASE}  values: {{port: 99999}}\n  postRenderers:\n    - kustomize:\n        patches:\n          \
         - target: {{kind: Pod}}\n            patch: '- {{op: replace, path: /spec/containers/0/ports/0/containerPort, value: 80}}'\n"
    );
    workspace.write("apps/release.yaml", &release);
    workspace.report("check").has_no_errors();

    workspace.edit("apps/release.yaml", "value: 80", "value: 70000");
    workspace
        .report("check")
        .finds(Error, "invalid-value")
        .says("70000")
        .is_at("apps/release.yaml", line_of(&release, "patch:"));
}

#[test]
#[ignore = "extra: needs kustomize and flux"]
fn a_build_is_what_the_flux_cli_builds() {
    let spec = "  targetNamespace: live
  namePrefix: eu-
  images: [{name: example.com/app, newTag: '2'}]
  commonMetadata:
    labels: {team: shop}
    annotations: {owner: shop}
  patches:
    - target: {kind: Pod}
      patch: '- {op: add, path: /spec/priority, value: 5}'
  postBuild:
    substitute: {PORT: '8080', QUOTED: '\"7\"', HOST: Shop}
";
    let data = "data:
  quoted: ${QUOTED}
  lower: ${HOST,,}.example.com
  default: ${ABSENT:=none}
  escaped: $${HOME}
  text: 'port: ${PORT}'
";
    let settings =
        |name: &str| format!("apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: {name}}}\n{data}");

    let workspace = fleet(spec);
    workspace
        .write("apps/pod.yaml", POD.replace("80", "'${PORT}'"))
        .write("apps/deep/er/settings.yml", settings("deep"))
        .write("apps/data.json", "{}")
        .write(
            "apps/mail/kustomization.yaml",
            "resources: [settings.yaml]\n",
        )
        .write("apps/mail/settings.yaml", settings("mail"))
        .write("apps/mail/unlisted/settings.yaml", settings("unlisted"));

    let arguments = "build kustomization apps --namespace flux --path apps --dry-run \
                     --kustomization-file clusters/prod/apps.yaml";
    let printed =
        crate::server::succeed(workspace.command("flux").args(arguments.split_whitespace()));

    let mut count = 0;
    for document in printed.split("---\n").filter(|it| !it.trim().is_empty()) {
        let mut expected: Value = serde_yaml::from_str(document).unwrap();
        let labels = expected["metadata"]["labels"].as_object_mut().unwrap();
        labels.retain(|key, _| !key.starts_with("kustomize.toolkit.fluxcd.io/"));

        let ours = shown(&workspace, expected["kind"].as_str().unwrap());
        assert!(
            ours.contains(&expected),
            "{expected:#}\nis not among\n{ours:#?}"
        );
        count += 1;
    }
    assert_eq!(count, 3);

    let config_maps = shown(&workspace, "ConfigMap");
    let deployed = config_maps
        .iter()
        .filter(|it| it["metadata"]["namespace"] == "live");
    assert_eq!(deployed.count(), 2);
}

#[test]
#[ignore = "extra: needs kustomize"]
fn overlays_of_one_base_are_two_clusters_and_each_fills_in_its_own_paths() {
    let workspace = Workspace::new();
    workspace.git("init -q");
    workspace.git("remote add origin https://example.com/shop/fleet.git");

    let root = kustomization("root", "  postBuild: {substitute: {SIDE: none}}\n");
    workspace
        .write("flux/source.yaml", SOURCE)
        .write("flux/root.yaml", root)
        .write(
            "flux/apps.yaml",
            kustomization("apps", "").replace("./apps", "./apps/${SIDE}"),
        )
        .write(
            "flux/kustomization.yaml",
            "resources: [source.yaml, root.yaml, apps.yaml]\n",
        );
    for side in ["east", "west"] {
        let overlay = format!(
            "resources: [../../../flux]\npatches:\n  - target: {{name: root}}\n    patch: |\n      \
             - {{op: replace, path: /spec/path, value: ./clusters/prod/{side}}}\n      \
             - {{op: replace, path: /spec/postBuild/substitute/SIDE, value: {side}}}\n"
        );
        workspace
            .write(&format!("clusters/prod/{side}/kustomization.yaml"), overlay)
            .write(&format!("apps/{side}/pod.yaml"), POD);
    }

    assert!(workspace.report("check").findings.is_empty());
    workspace
        .kcheck("show --units")
        .says("clusters/prod/west: what Flux")
        .says("1 file in apps/west, by Kustomization flux/apps");
}

#[test]
#[ignore = "extra: needs kustomize"]
fn a_broken_overlay_that_no_cluster_gets_fails_only_the_commit_that_breaks_it() {
    let workspace = fleet("");
    workspace
        .write("apps/kustomization.yaml", "resources: [../base]\n")
        .write("base/kustomization.yaml", "resources: [pod.yaml]\n")
        .write("base/pod.yaml", POD)
        .write("spare/kustomization.yaml", "resources: [../base]\n")
        .commit();

    workspace.edit("spare/kustomization.yaml", "base", "base, gone.yaml");
    workspace
        .kcheck("check")
        .exits(0)
        .says("no cluster gets it");
    workspace.git("add -A");
    workspace.kcheck("check --staged").exits(2);

    // A folder that has nothing to do with Flux may be applied in some other way.
    workspace.write("setup/kustomization.yaml", "resources: [gone.yaml]\n");
    workspace.kcheck("check").exits(2);
}

#[test]
fn a_missing_namespace_is_a_note_where_the_repository_may_be_a_tenants() {
    let workspace = fleet("");
    workspace.write("apps/pod.yaml", POD.replace(", namespace: shop", ""));
    workspace.report("check").finds(Note, "missing-namespace");

    let namespace = "apiVersion: v1\nkind: Namespace\nmetadata: {name: shop}\n";
    workspace.write("apps/namespace.yaml", namespace);
    workspace
        .report("check")
        .finds(Warning, "missing-namespace");
}

#[test]
#[ignore = "extra: needs helm"]
fn a_hook_that_only_a_first_install_would_hang_on_is_a_warning_once_deployed() {
    let workspace = fleet("");
    add_chart(&workspace);
    let hook = POD
        .replace(
            "name: web,",
            "name: setup, annotations: {helm.sh/hook: 'pre-install,pre-upgrade'},",
        )
        .replace("spec:", "spec:\n  serviceAccountName: web");
    let account = "apiVersion: v1\nkind: ServiceAccount\nmetadata: {name: web}\n";
    workspace
        .write("chart/values.yaml", "port: 80\n")
        .write("chart/templates/hook.yaml", hook)
        .write("chart/templates/account.yaml", account);
    workspace
        .report("check")
        .finds(Error, "hook-needs-later-object");

    workspace.write("apps/release.yaml", RELEASE);
    workspace
        .report("check")
        .finds(Warning, "hook-needs-later-object");
}

#[test]
fn a_source_that_a_known_cluster_lacks_is_a_warning() {
    let workspace = fleet("");
    let web = kustomization("web", "").replace("name: fleet", "name: catalog");
    workspace
        .write("apps/pod.yaml", POD)
        .write("clusters/prod/web.yaml", web);

    let report = workspace.report("check");
    report.finds(Warning, "dangling-reference").says("catalog");
}

#[test]
fn a_service_must_select_its_own_workload_although_a_release_is_unseen() {
    let workspace = fleet("");
    let release = RELEASE
        .replace("./chart", "redis")
        .replace("GitRepository", "HelmRepository");
    let web = "\
apiVersion: apps/v1
kind: Deployment
metadata: {name: front, namespace: shop}
spec:
  selector: {matchLabels: {app: front}}
  template:
    metadata: {labels: {app: front}}
    spec: {containers: [{name: app, image: app}]}
---
apiVersion: v1
kind: Service
metadata: {name: front, namespace: shop}
spec: {selector: {app: shop}, ports: [{port: 80}]}
";
    workspace
        .write("apps/release.yaml", release)
        .write("apps/web.yaml", web);
    workspace
        .report("check")
        .finds(Warning, "selector-matches-nothing");

    // A file that cannot be read does not excuse it either.
    workspace
        .write(
            "apps/broken.yaml",
            "apiVersion: v1\nkind: Pod\nmetadata: [\n",
        )
        .report("lint apps/web.yaml apps/broken.yaml")
        .finds(Warning, "selector-matches-nothing");
    workspace.write("apps/broken.yaml", "");

    workspace.edit(
        "apps/web.yaml",
        "Service\nmetadata: {name: front",
        "Service\nmetadata: {name: cache",
    );
    workspace
        .report("check")
        .never_finds("selector-matches-nothing");
}
