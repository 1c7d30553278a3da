//! How `kcheck check` follows Argo CD's Applications and ApplicationSets.

use std::collections::BTreeSet;

use crate::support::Severity::{Error, Warning};
use crate::support::{Workspace, line_of};

const REMOTE: &str = "https://example.com/shop/fleet";

/// The server refuses it, so a finding shows that it was deployed, and to which namespace.
const BAD_SETTINGS: &str =
    "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings}\ndata: {level: 3}\n";

fn fleet() -> Workspace {
    let workspace = Workspace::new();
    workspace.git("init -q");
    workspace.git(&format!("remote add origin {REMOTE}"));
    workspace
}

/// An Application that deploys to the namespace `shop`. `sources` are lines of its `spec`.
fn application(sources: &str) -> String {
    format!(
        "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {{name: web, namespace: argocd}}\nspec:\n  \
         project: default\n  destination: {{name: in-cluster, namespace: shop}}\n  {}\n",
        sources.replace("REMOTE", REMOTE).replace('\n', "\n  ")
    )
}

fn application_of(path: &str, options: &str) -> String {
    let options = options.replace('\n', "\n  ");
    application(&format!(
        "source:\n  repoURL: REMOTE\n  path: {path}\n  {options}"
    ))
}

/// A set whose Applications deploy `path` to `namespace`. `fields` are more lines of its `spec`.
fn set(fields: &str, path: &str, namespace: &str) -> String {
    format!(
        "apiVersion: argoproj.io/v1alpha1\nkind: ApplicationSet\nmetadata: {{name: apps, namespace: argocd}}\nspec:\n  \
         {}\n  template:\n    metadata: {{name: '{namespace}'}}\n    spec:\n      project: default\n      \
         destination: {{name: in-cluster, namespace: '{namespace}'}}\n      \
         source: {{repoURL: '{REMOTE}', path: '{path}'}}\n",
        fields.replace("REMOTE", REMOTE).replace('\n', "\n  ")
    )
}

/// `FILE NAMESPACE` for each copy of `BAD_SETTINGS` that is deployed to a namespace.
fn deployed(workspace: &Workspace) -> Vec<String> {
    let report = workspace.kcheck("check --format json").json();

    let mut found = BTreeSet::new();
    for finding in report["findings"].as_array().unwrap() {
        let namespace = finding["object"]["namespace"].as_str().unwrap_or_default();
        if finding["rule"] == "wrong-type" && !namespace.is_empty() {
            found.insert(format!("{} {namespace}", finding["file"].as_str().unwrap()));
        }
    }
    found.into_iter().collect()
}

/// A fleet with `BAD_SETTINGS` in three folders below `apps`.
fn fleet_of_apps() -> Workspace {
    let workspace = fleet();
    for app in ["db", "mail", "web"] {
        workspace.write(&format!("apps/{app}/a.yaml"), BAD_SETTINGS);
    }
    workspace
}

#[test]
fn a_directory_is_read_by_its_options() {
    let workspace = fleet_of_apps();
    let skipped = format!("# +argocd:skip-file-rendering\n{BAD_SETTINGS}");
    workspace.write("apps/web/b.yaml", skipped);

    workspace.write("argo/web.yaml", application_of("apps", ""));
    assert!(deployed(&workspace).is_empty());

    let options = "directory: {recurse: true, include: '{web,db}/*', exclude: 'd*'}";
    workspace.write("argo/web.yaml", application_of("apps", options));
    assert_eq!(deployed(&workspace), ["apps/web/a.yaml shop"]);
}

#[test]
fn a_source_file_overrides_the_options() {
    let workspace = fleet_of_apps();
    workspace
        .write("argo/web.yaml", application_of("apps", ""))
        .write(
            "apps/.argocd-source.yaml",
            "directory: {recurse: true, include: 'db/*'}\n",
        )
        .write(
            "apps/.argocd-source-web.yaml",
            "path: other\ndirectory: {include: 'mail/*'}\n",
        );

    assert_eq!(deployed(&workspace), ["apps/mail/a.yaml shop"]);
}

#[test]
fn a_path_never_leaves_the_repository() {
    let text = application_of("apps/../..", "");
    fleet()
        .write("web.yaml", &text)
        .report("check")
        .finds(Error, "build-failed")
        .is_at("web.yaml", line_of(&text, "path:"))
        .says("outside the repository");
}

#[test]
fn a_remote_chart_needs_its_values_file_only_if_that_is_of_this_repository() {
    let text = application(
        "sources:\n- {repoURL: REMOTE, ref: values}\n- repoURL: https://charts.example.com\n  chart: redis\n  \
         targetRevision: 1.0.0\n  helm:\n    valueFiles:\n    - inside-the-chart.yaml\n    - $values/redis/$ARGOCD_APP_NAME.yaml",
    );
    let workspace = fleet();
    workspace
        .write("web.yaml", &text)
        .report("check")
        .finds(Error, "build-failed")
        .is_at("web.yaml", line_of(&text, "$values"))
        .says("redis/web.yaml");

    workspace.write("redis/web.yaml", "replicas: 2\n");
    workspace.report("check").has_no_errors();

    workspace
        .write(
            "web.yaml",
            text.replace("shop/fleet", "shop/other")
                .replace("redis/", "gone/"),
        )
        .report("check")
        .has_no_errors();
}

#[test]
fn git_directories_are_matched_as_go_does() {
    let generator = "generators:\n- git:\n    repoURL: REMOTE\n    revision: HEAD\n    \
                     directories: [{path: apps/mail, exclude: true}, {path: 'apps/[e-z]*'}]";
    let workspace = fleet_of_apps();
    workspace.write(
        "set.yaml",
        set(generator, "{{path}}", "{{path[0]}}-{{path.basename}}"),
    );

    assert_eq!(deployed(&workspace), ["apps/web/a.yaml apps-web"]);
}

#[test]
fn a_matrix_fills_its_second_generator_from_the_files_of_its_first() {
    let generator = "goTemplate: true\ngenerators:\n- matrix:\n    generators:\n    \
                     - git: {repoURL: REMOTE, revision: HEAD, files: [{path: 'teams/*.json'}]}\n    \
                     - list: {elementsYaml: '{{ toJson .apps }}'}";
    let namespace = r#"{{ .path.basenameNormalized }}-{{ .tier | default "dev" }}"#;
    let workspace = fleet_of_apps();
    workspace
        .write("set.yaml", set(generator, "apps/{{ .app }}", namespace))
        .write(
            "teams/Blue/team.json",
            r#"{"apps": [{"app": "db"}, {"app": "web", "tier": "prod"}]}"#,
        );

    assert_eq!(
        deployed(&workspace),
        ["apps/db/a.yaml blue-dev", "apps/web/a.yaml blue-prod"]
    );
}

#[test]
fn a_merge_overrides_by_its_keys_and_a_selector_filters() {
    let generator = "generators:\n- merge:\n    mergeKeys: [app]\n    generators:\n    \
                     - list: {elements: [{app: db, to: a}, {app: web, to: a}, {app: mail, to: a}]}\n    \
                     - list: {elements: [{app: web, to: b}, {app: mail, to: nowhere}, {app: other, to: c}]}\n  \
                     selector: {matchExpressions: [{key: to, operator: NotIn, values: [nowhere]}]}";
    let workspace = fleet_of_apps();
    workspace.write("set.yaml", set(generator, "apps/{{app}}", "{{to}}"));

    assert_eq!(
        deployed(&workspace),
        ["apps/db/a.yaml a", "apps/web/a.yaml b"]
    );
}

#[test]
fn clusters_come_from_secrets_or_else_from_the_selector() {
    let generator =
        "generators:\n- clusters:\n    selector: {matchLabels: {app: web}}\n    values: {to: shop}";
    let workspace = fleet_of_apps();
    workspace.write(
        "set.yaml",
        set(generator, "apps/{{metadata.labels.app}}", "{{values.to}}"),
    );
    assert_eq!(deployed(&workspace), ["apps/web/a.yaml shop"]);

    workspace.write("set.yaml", set(generator, "apps/{{name}}", "{{values.to}}"));
    assert!(deployed(&workspace).is_empty());
    workspace.report("check").never_finds("missing-path");

    workspace.write(
        "edge.yaml",
        "apiVersion: v1\nkind: Secret\nmetadata:\n  name: edge\n  labels: {argocd.argoproj.io/secret-type: cluster, app: web}\n\
         stringData: {name: mail, server: 'https://edge.example.com'}\n",
    );
    assert_eq!(deployed(&workspace), ["apps/mail/a.yaml shop"]);
}

#[test]
fn a_generators_template_and_the_patch_are_laid_over_the_template() {
    let fields = "goTemplate: true\ngenerators:\n- list: {elements: [{app: db}, {app: web, to: patched}]}\n\
                  - list:\n    elements: [{app: mail}]\n    template: {metadata: {}, spec: {project: '', destination: {namespace: own}}}\n\
                  templatePatch: |\n  {{- if .to }}\n  spec: {destination: {namespace: {{ .to }} }}\n  {{- end }}";
    let workspace = fleet_of_apps();
    workspace.write("set.yaml", set(fields, "apps/{{ .app }}", "shop"));

    assert_eq!(
        deployed(&workspace),
        [
            "apps/db/a.yaml shop",
            "apps/mail/a.yaml own",
            "apps/web/a.yaml patched"
        ]
    );
}

#[test]
fn a_fault_of_a_generated_application_is_at_the_sets_line() {
    let text = set(
        "generators: [{list: {elements: [{app: gone}]}}]",
        "apps/{{app}}",
        "shop",
    );
    let workspace = fleet_of_apps();
    workspace
        .write("set.yaml", &text)
        .report("check")
        .finds(Warning, "missing-path")
        .is_at("set.yaml", line_of(&text, "source:"));

    let text = text.replace("gone", "web");
    let text = text.replace("path: ", "helm: {releaseName: a}, path: ");
    workspace
        .write("set.yaml", &text)
        .report("check")
        .finds(Error, "build-failed")
        .is_at("set.yaml", line_of(&text, "source:"))
        .says("apps/web has no Chart.yaml");
}

#[test]
fn the_hook_notices_a_change_to_a_generators_file() {
    let generator =
        "generators: [{git: {repoURL: REMOTE, revision: HEAD, files: [{path: 'teams/*.json'}]}}]";
    let workspace = fleet();
    workspace
        .write("argo/set.yaml", set(generator, "apps/web", "{{to}}"))
        .write("apps/web/a.yaml", BAD_SETTINGS.replace('3', "info"))
        .write("teams/blue.json", r#"{"to": "blue"}"#)
        .commit();

    workspace.write("teams/blue.json", r#"{"to": "blue""#);
    workspace.git("add -A");
    workspace
        .report("check --staged")
        .finds(Error, "build-failed")
        .is_at("teams/blue.json", Some(1));
}

#[test]
#[ignore = "extra: needs helm"]
fn helm_gets_each_kind_of_value() {
    let workspace = fleet();
    workspace
        .write(
            "chart/Chart.yaml",
            "apiVersion: v2\nname: web\nversion: 1.0.0\n",
        )
        .write("chart/level.txt", "info")
        .write("chart/env/a.yaml", "level: 1\n")
        .write("chart/env/b.yaml", "level: info\n")
        .write(
            "chart/templates/a.yaml",
            BAD_SETTINGS.replace('3', "{{ toJson (.Values.level | default 3) }} "),
        );

    for (options, is_string) in [
        ("parameters: [{name: level, value: '8'}]", false),
        (
            "parameters: [{name: level, value: '8', forceString: true}]",
            true,
        ),
        (
            "parameters: [{name: level, value: $ARGOCD_APP_REVISION_SHORT}]",
            true,
        ),
        ("fileParameters: [{name: level, path: level.txt}]", true),
        ("valueFiles: ['env/*.yaml']", true),
        ("valueFiles: ['env/*.yaml', /chart/env/a.yaml]", false),
        ("valueFiles: [env/a.yaml], values: 'level: info'", true),
        ("values: 'level: info', valuesObject: {level: 1}", false),
    ] {
        let options = format!("helm: {{{options}}}");
        workspace.write("argo/web.yaml", application_of("chart", &options));
        workspace.commit();

        workspace.report("check").never_finds("build-failed");
        assert_eq!(deployed(&workspace).is_empty(), is_string, "{options}");
    }
}

#[test]
#[ignore = "extra: needs kustomize"]
fn kustomize_options_join_those_of_the_kustomization() {
    let workspace = fleet();
    workspace
        .write("web/a.yaml", BAD_SETTINGS.replace('3', "info"))
        .write(
            "web/kustomization.yaml",
            "resources: [a.yaml]\ncommonLabels: {team: shop}\n",
        );

    let text = application_of("web", "kustomize:\n  commonLabels: {team: not valid}");
    workspace
        .write("argo/web.yaml", &text)
        .report("check")
        .finds(Error, "build-failed")
        .is_at("argo/web.yaml", line_of(&text, "commonLabels"))
        .says("forceCommonLabels");

    let forced = text + "      forceCommonLabels: true\n";
    let report = workspace.write("argo/web.yaml", forced).report("check");
    report.never_finds("build-failed");
    assert_eq!(report.errors().len(), 1);
    report.errors()[0].says("not valid");
}

#[test]
#[ignore = "extra: needs helm"]
fn a_wrong_value_from_a_list_is_reported_at_its_element() {
    let generator =
        "generators:\n- list:\n    elements:\n    - {policy: Always}\n    - {policy: Often}";
    let text = set(generator, "chart", "shop").replace(
        "path: ",
        "helm: {valuesObject: {policy: '{{policy}}'}}, path: ",
    );
    let pod = "apiVersion: v1\nkind: Pod\nmetadata: {name: {{ lower .Values.policy }} }\nspec:\n  containers:\n  \
               - name: app\n    image: example.com/app:1\n    imagePullPolicy: {{ .Values.policy }}\n";

    fleet()
        .write(
            "chart/Chart.yaml",
            "apiVersion: v2\nname: web\nversion: 1.0.0\n",
        )
        .write("chart/values.yaml", "policy: Never\n")
        .write("chart/templates/pod.yaml", pod)
        .write("argo/set.yaml", &text)
        .commit()
        .report("check")
        .finds(Error, "invalid-value")
        .is_at("argo/set.yaml", line_of(&text, "Often"));
}

#[test]
fn what_is_not_followed_is_listed_with_its_reason() {
    let remote_chart =
        "source: {repoURL: 'https://charts.example.com', chart: redis, targetRevision: 1.0.0}";
    let pinned = application_of("apps/web", "targetRevision: v1.0.0");
    let pull_requests = set(
        "generators: [{pullRequest: {github: {owner: a, repo: b}}}]",
        "apps/web",
        "shop",
    );

    for (text, reason) in [
        (application(remote_chart), "the chart redis"),
        (pinned, "the revision v1.0.0"),
        (application_of("apps/web", "plugin: {}"), "a plugin"),
        (application_of("jsonnet", ""), "Jsonnet"),
        (pull_requests, "pullRequest generator"),
        (
            set("generators: [{clusters: {}}]", "apps/{{name}}", "shop"),
            "the path depends",
        ),
    ] {
        fleet_of_apps()
            .write("jsonnet/main.jsonnet", "{}")
            .write("argo/a.yaml", text)
            .kcheck("check --format json")
            .says(reason);
    }
}

#[test]
fn an_object_that_is_applied_on_the_server_unvalidated_need_not_be_whole() {
    let workspace = fleet();
    workspace.write(
        "apps/web/replicas.yaml",
        "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web}\nspec: {replicas: 3}\n",
    );
    let with_options = |options: &str| {
        let policy = format!("  syncPolicy: {{syncOptions: [{options}]}}\n");
        format!("{}{policy}", application_of("apps/web", ""))
    };

    let as_patch = with_options("ServerSideApply=true, Validate=false");
    workspace.write("argo/web.yaml", as_patch);
    workspace
        .kcheck("check")
        .exits(0)
        .says("already has the rest");

    workspace.write("argo/web.yaml", with_options("Validate=false"));
    workspace
        .kcheck("check")
        .exits(1)
        .says("error[missing-field]");
}
