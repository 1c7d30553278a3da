//! Findings on a packed chart are at the user's own lines, and only those that the user can act on.

use crate::server::succeed;
use crate::support::{Report, Severity, Workspace, line_of};

const SOURCE: &str = "\
apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmRepository
metadata: {name: charts, namespace: shop}
spec: {interval: 1h, url: 'https://example.com'}
";

const RELEASE: &str = "\
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: front, namespace: shop}
spec:
  interval: 1h
  chart:
    spec:
      chart: web
      version: 1.0.0
      sourceRef: {kind: HelmRepository, name: charts}
  values:
";

const DEPLOYMENT: &str = r#"
{{- define "web.container" }}
{{- $own := .settings }}
- name: main
  image: example.com/web:1
  {{- with $own.resources }}
  resources: {{ toYaml . | nindent 4 }}
  {{- end }}
  env:
  {{- range $name, $entry := $own.env }}
  - {name: {{ $name }}, value: {{ $entry.text | quote }}}
  {{- end }}
{{- end }}
apiVersion: apps/v1
kind: Deployment
metadata: {name: {{ .Release.Name }}}
spec:
  replicas: {{ index .Values "replicaCount" }}
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers: {{ include "web.container" (dict "settings" .Values.server) | nindent 6 }}
"#;

const DEFAULTS: &str = "replicaCount: 1\nserver: {resources: {}, env: {}}\n";

const SETTINGS: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings}\n";

/// A workspace whose `packages` has the chart web 1.0.0, with a Deployment and these further files.
fn with_chart(files: &[(&str, &str)]) -> Workspace {
    let workspace = Workspace::new();
    workspace
        .write(
            "web/Chart.yaml",
            "apiVersion: v2\nname: web\nversion: 1.0.0\n",
        )
        .write("web/values.yaml", DEFAULTS)
        .write("web/templates/deployment.yaml", DEPLOYMENT);
    for (name, text) in files {
        workspace.write(&format!("web/{name}"), text);
    }

    succeed(
        workspace
            .command("helm")
            .args(["package", "web", "-d", "packages"]),
    );
    workspace
}

fn check(workspace: &Workspace) -> Report {
    let arguments = "check --charts ../packages --format json";
    workspace.kcheck_in("repo", arguments).report()
}

/// Checks a HelmRelease with these lines of values.
fn check_release(workspace: &Workspace, values: &[&str]) -> Report {
    let lines: Vec<String> = values.iter().map(|line| format!("    {line}\n")).collect();
    workspace
        .write("repo/source.yaml", SOURCE)
        .write("repo/front.yaml", format!("{RELEASE}{}", lines.concat()));
    check(workspace)
}

#[track_caller]
fn assert_at(workspace: &Workspace, report: &Report, rule: &str, file: &str, text: &str) {
    let line = line_of(&workspace.read(&format!("repo/{file}")), text);
    let found = report.of_rule(rule);
    assert_eq!(found.len(), 1, "findings of {rule}");
    found[0].is_at(file, line);
}

fn with_umbrella(workspace: &Workspace, values: &str) {
    let chart = "apiVersion: v2\nname: shop\nversion: 0.1.0\ndependencies:\n\
                 - name: web\n  alias: front\n  version: 1.0.0\n  repository: https://example.com\n";
    workspace
        .write("repo/shop/Chart.yaml", chart)
        .write("repo/shop/values.yaml", values);
}

#[test]
#[ignore = "extra: needs helm"]
fn a_value_behind_a_helper_is_blamed_at_its_line() {
    let workspace = with_chart(&[]);

    let values = [
        "replicaCount: two",
        "server:",
        "  resources:",
        "    limits: {memory: 512MB}",
    ];
    let report = check_release(&workspace, &values);
    let text = workspace.read("repo/front.yaml");

    let errors = report.errors();
    assert_eq!(errors.len(), 2);
    errors[0].is_at("front.yaml", line_of(&text, "two"));
    errors[1].is_at("front.yaml", line_of(&text, "512MB"));
}

#[test]
#[ignore = "extra: needs helm"]
fn a_dependency_is_judged_by_the_values_under_its_alias() {
    let schema = r#"{"properties": {"level": {"enum": ["info"]}}}"#;
    let workspace = with_chart(&[
        ("values.schema.json", schema),
        ("values.yaml", &format!("{DEFAULTS}level: info\n")),
    ]);
    with_umbrella(
        &workspace,
        "front:\n  replicaCount: two\n  level: loud\n  sever: {}\n",
    );

    let report = check(&workspace);
    assert_at(&workspace, &report, "wrong-type", "shop/values.yaml", "two");
    assert_at(
        &workspace,
        &report,
        "values-schema",
        "shop/values.yaml",
        "loud",
    );
    assert_at(
        &workspace,
        &report,
        "unread-value",
        "shop/values.yaml",
        "sever",
    );
}

#[test]
#[ignore = "extra: needs helm"]
fn the_charts_own_fault_is_reported_only_if_it_stops_the_deployment() {
    let sloppy = format!("{SETTINGS}extra: 1\ndata:\n  a: x\n  a: y2\n  count: 1\n");
    let workspace = with_chart(&[("templates/settings.yaml", &sloppy)]);

    with_umbrella(&workspace, "front: {}\n");
    let report = check(&workspace);
    assert_at(
        &workspace,
        &report,
        "wrong-type",
        "shop/Chart.yaml",
        "version: 1.0.0",
    );
    report
        .finds(Severity::Error, "wrong-type")
        .says("made by templates/settings.yaml of the chart front");
    report
        .never_finds("unknown-field")
        .never_finds("duplicate-key");

    // Flux passes a release through kustomize, which refuses a duplicate key.
    let report = check_release(&workspace, &["replicaCount: 2"]);
    assert_at(
        &workspace,
        &report,
        "duplicate-key",
        "front.yaml",
        "version: 1.0.0",
    );
    report.never_finds("unknown-field");
}

#[test]
#[ignore = "extra: needs helm"]
fn a_failed_render_is_at_the_value_that_helm_names() {
    let guard = r#"{{ if .Values.old }}{{ fail "old.mode is gone" }}{{ end }}{{ if .Values.bad }}{{ fail "no" }}{{ end }}"#;
    let workspace = with_chart(&[("templates/guard.yaml", guard)]);

    let report = check_release(&workspace, &["old:", "  mode: fast"]);
    assert_at(
        &workspace,
        &report,
        "build-failed",
        "front.yaml",
        "mode: fast",
    );

    let report = check_release(&workspace, &["bad: true"]);
    assert_at(
        &workspace,
        &report,
        "build-failed",
        "front.yaml",
        "version: 1.0.0",
    );
}

#[test]
#[ignore = "extra: needs helm"]
fn keys_are_followed_through_dict_variables_and_range() {
    let workspace = with_chart(&[]);

    let values = [
        "server:",
        "  resources: {limits: {cpu: 1}}",
        "  env:",
        "    LEVEL:",
        "      text: warn",
    ];
    check_release(&workspace, &values).never_finds("unread-value");

    let report = check_release(
        &workspace,
        &["server:", "  env:", "    LEVEL:", "      value: warn"],
    );
    assert_at(
        &workspace,
        &report,
        "unread-value",
        "front.yaml",
        "value: warn",
    );

    check_release(&workspace, &["resources: {}"]);
    let run = workspace.kcheck_in("repo", "check --charts ../packages");
    run.says("did you mean server.resources?");
}

#[test]
#[ignore = "extra: needs helm"]
fn a_near_name_in_a_whole_mapping_is_reported_only_if_it_changes_nothing() {
    let template = format!(
        "{SETTINGS}{{{{ $all := toYaml .Values.cache | fromYaml }}}}\ndata:\n  size: {{{{ $all.capacity | quote }}}}\n  config: {{{{ toJson .Values.config | quote }}}}\n"
    );
    let defaults = format!("{DEFAULTS}cache: {{capacity: 1}}\nconfig: {{timeout: 1}}\n");
    let workspace = with_chart(&[
        ("templates/settings.yaml", &template),
        ("values.yaml", &defaults),
    ]);

    let report = check_release(
        &workspace,
        &["cache: {capacty: 2}", "config: {timeouts: 2}"],
    );
    assert_at(&workspace, &report, "unread-value", "front.yaml", "capacty");
}

#[test]
#[ignore = "extra: needs helm"]
fn a_parameter_that_breaks_the_schema_is_at_its_line() {
    let schema = r#"{"properties": {"replicaCount": {"type": "integer"}, "server": {"$ref": "https://example.invalid/a.json"}}}"#;
    let workspace = with_chart(&[("values.schema.json", schema)]);
    workspace.write(
        "repo/front.yaml",
        "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {name: front, namespace: argocd}\nspec:\n  \
         project: default\n  destination: {name: in-cluster, namespace: shop}\n  source:\n    \
         repoURL: https://example.com\n    chart: web\n    targetRevision: 1.0.0\n    helm:\n      parameters:\n      \
         - {name: replicaCount, value: many}\n",
    );

    assert_at(
        &workspace,
        &check(&workspace),
        "values-schema",
        "front.yaml",
        "many",
    );
}

#[test]
#[ignore = "extra: needs helm"]
fn a_charts_objects_and_crds_serve_the_users_manifests() {
    let crd = "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: carts.example.com}\n\
               spec:\n  group: example.com\n  scope: Namespaced\n  names: {kind: Cart, plural: carts}\n  versions:\n  \
               - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, properties: {size: {type: integer}}}}}\n";
    let settings = SETTINGS.replace("settings", "front-settings");
    let workspace = with_chart(&[
        ("crds/cart.yaml", crd),
        ("templates/settings.yaml", &settings),
    ]);
    workspace.write(
        "repo/own.yaml",
        "apiVersion: example.com/v1\nkind: Cart\nmetadata: {name: a, namespace: shop}\nsize: large\n---\n\
         apiVersion: v1\nkind: Pod\nmetadata: {name: a, namespace: shop}\nspec:\n  containers:\n  - name: a\n    image: a:1\n    envFrom:\n    \
         - configMapRef: {name: front-settings}\n    - configMapRef: {name: front-setings}\n",
    );

    let report = check_release(&workspace, &["replicaCount: 2"]);
    assert_at(&workspace, &report, "wrong-type", "own.yaml", "large");
    assert_at(
        &workspace,
        &report,
        "dangling-reference",
        "own.yaml",
        "front-setings",
    );
}

#[test]
#[ignore = "extra: needs helm"]
fn a_slip_for_a_field_of_the_templates_is_reported_where_its_mapping_is_in_use() {
    let template = format!(
        "{SETTINGS}data:\n{{{{- range $name, $it := toYaml .Values.stores | fromYaml }}}}\n{{{{- if and $it $it.enabled }}}}\n  \
         {{{{ $name }}}}: {{{{ $it.size }}}}-{{{{ $it.existingClaim }}}}\n{{{{- end }}}}\n{{{{- end }}}}\n"
    );
    let defaults = format!("{DEFAULTS}stores: {{}}\n");
    let workspace = with_chart(&[
        ("templates/settings.yaml", &template),
        ("values.yaml", &defaults),
    ]);

    let values = [
        "stores:",
        "  one: {enabled: true, size: a, existingClam: b}",
        "  two: {enabled: false, existingClaims: b}",
    ];
    let report = check_release(&workspace, &values);
    assert_at(
        &workspace,
        &report,
        "unread-value",
        "front.yaml",
        "existingClam",
    );
}

#[test]
#[ignore = "extra: needs helm"]
fn a_hole_excuses_only_its_own_breach_of_the_schema() {
    let schema =
        r#"{"properties": {"replicaCount": {"type": "integer"}, "level": {"enum": ["info"]}}}"#;
    let workspace = with_chart(&[("values.schema.json", schema)]);

    let report = check_release(&workspace, &["replicaCount: ${COUNT}", "level: loud"]);
    assert_at(&workspace, &report, "values-schema", "front.yaml", "loud");
}
