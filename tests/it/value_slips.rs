//! Slips in a chart's values and in a role's variables, beside the look-alikes that are no slips.

use crate::support::{Severity, Workspace};

const CHART: &str = "apiVersion: v2\nname: web\nversion: 1.0.0\n";
const MAP: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: web}\ndata:\n";

fn chart(values: &str, data: &str) -> Workspace {
    let workspace = Workspace::new();
    workspace
        .write("web/Chart.yaml", CHART)
        .write("web/values.yaml", values)
        .write("web/templates/map.yaml", format!("{MAP}  {data}\n"));
    workspace
}

fn count(workspace: &Workspace, command: &str, rule: &str) -> usize {
    workspace.report(command).of_rule(rule).len()
}

#[test]
#[ignore = "extra: needs helm"]
fn a_key_near_a_commented_one_is_a_slip_unless_it_is_offered_or_a_fallback() {
    let values = "disk:\n  size: 1Gi\n  # className: fast\n";
    let slip = "a: {{ with .Values.disk }}{{ .classname | default `b` }}{{ end }}";
    assert_eq!(count(&chart(values, slip), "check", "unoffered-value"), 1);

    let both = format!("{values}  # classname: fast\n");
    assert_eq!(count(&chart(&both, slip), "check", "unoffered-value"), 0);

    let fallback = "a: {{ or .Values.disk.className .Values.disk.classname `b` }}";
    assert_eq!(
        count(&chart(values, fallback), "check", "unoffered-value"),
        0
    );
}

#[test]
#[ignore = "extra: needs helm"]
fn a_bare_values_excuses_no_default() {
    let workspace = chart("level: info\nspare: 1\n", "a: {{ get .Values `level` }}");
    assert_eq!(count(&workspace, "check", "unread-value"), 1);
}

#[test]
#[ignore = "extra: needs helm"]
fn an_absent_dependency_excuses_defaults_only_if_its_templates_are_included() {
    let dependency =
        "dependencies: [{name: cache, version: 1.0.0, repository: 'https://example.com'}]\n";
    let library_call = "a: b{{ if false }}{{ include \"cache.labels\" . }}{{ end }}";

    for (data, unread) in [("a: b", 1), (library_call, 0)] {
        let workspace = chart("spare: 1\ncache: {size: 1Gi}\n", data);
        workspace.write("web/Chart.yaml", format!("{CHART}{dependency}"));
        assert_eq!(count(&workspace, "check --offline", "unread-value"), unread);
    }
}

#[test]
#[ignore = "extra: needs helm"]
fn a_computed_check_for_an_api_follows_the_version() {
    let data = "{{- $api := `policy/v1` }}\n  \
        a: {{ .Capabilities.APIVersions.Has $api | ternary `served` `absent` }}\n  \
        b: {{ if $api | $.Capabilities.APIVersions.Has }}served{{ else }}absent{{ end }}";
    let workspace = chart("", data);

    let old = workspace.kcheck("show web --kube-version 1.20");
    old.says("a: absent").says("b: absent");
    let new = workspace.kcheck("show web --kube-version 1.21");
    new.says("a: served").says("b: served");
}

#[test]
#[ignore = "extra: needs helm"]
fn a_value_that_an_app_of_apps_hands_down_is_reported_at_its_own_line() {
    let application = "{{- range .Values.apps }}
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: {{ .name }}, namespace: argocd}
spec:
  project: default
  destination: {server: 'https://kubernetes.default.svc', namespace: shop}
  source:
    repoURL: https://example.com/fleet.git
    path: web
    helm:
      values: |
        {{- toYaml .values | nindent 8 }}
{{- end }}
";
    let values = "apps:\n- name: web\n  values:\n    settings:\n      size: 10\n";

    let workspace = chart(
        "settings: {}\n",
        "{{- toYaml .Values.settings | nindent 2 }}",
    );
    workspace
        .write("apps/Chart.yaml", CHART.replace("web", "apps"))
        .write("apps/values.yaml", values)
        .write("apps/templates/apps.yaml", application)
        .commit()
        .git("remote add origin https://example.com/fleet.git");

    let report = workspace.report("check");
    report.of_rule("wrong-type")[0].is_at("apps/values.yaml", Some(5));
}

fn role(tasks: &str, defaults: &str, data: &str) -> Workspace {
    let workspace = Workspace::new();
    workspace
        .write("roles/web/tasks/main.yml", tasks)
        .write("roles/web/defaults/main.yml", defaults)
        .write("roles/web/templates/map.yml.j2", format!("{MAP}{data}\n"));
    workspace
}

#[test]
fn a_default_is_read_by_a_condition_or_a_computed_name_and_not_by_a_comment() {
    let tasks =
        "# See web_spare.\n- debug: {msg: \"{{ vars[app + '_port'] }}\"}\n  when: web_enabled\n";
    let defaults = "web_enabled: true\nweb_port: 80\nweb_spare: 1\n";
    let workspace = role(tasks, defaults, "  a: b");
    workspace.write("group_vars/all.yml", "web_spare: 2\n");

    let report = workspace.report("check");
    let unread = report.of_rule("unread-default");
    assert_eq!(unread.len(), 1);
    unread[0].is_at("roles/web/defaults/main.yml", Some(3));
}

#[test]
fn a_commit_is_blamed_only_for_the_default_that_it_leaves_unread() {
    let workspace = role(
        "[]",
        "web_level: info\nweb_spare: 1\n",
        "  a: '{{ web_level }}'",
    );
    workspace
        .commit()
        .edit("roles/web/templates/map.yml.j2", "{{ web_level }}", "b")
        .git("add -A");

    let report = workspace.report("check --staged");
    let unread = report.of_rule("unread-default");
    assert_eq!(unread.len(), 1);
    unread[0].says("web_level");
}

#[test]
fn item_may_come_from_the_loop_of_a_task() {
    let tasks = "- template: {src: map.yml.j2, dest: /tmp/map}\n  loop: [a, b]\n";
    let data = "{% for key in keys %}\n  {{ key }}: '{{ item }}'\n{% endfor %}";
    assert_eq!(
        count(&role(tasks, "", data), "check", "wrong-loop-variable"),
        0
    );
}

#[test]
fn a_misspelt_key_in_a_selector_is_found_in_an_unknown_namespace() {
    let template = "apiVersion: apps/v1
kind: Deployment
metadata: {name: web-server, namespace: '{{ web_namespace }}'}
spec:
  selector: {matchLabels: {part-of: shop}}
  template:
    metadata: {labels: {part-of: shop}}
    spec: {containers: [{name: web, image: web}]}
---
apiVersion: v1
kind: Service
metadata: {name: web, namespace: '{{ web_namespace }}'}
spec: {selector: {port-of: shop}, ports: [{port: 80}]}
";
    let workspace = Workspace::new();
    workspace.write("web.yml.j2", template);
    assert_eq!(count(&workspace, "check", "selector-matches-nothing"), 1);

    workspace.edit("web.yml.j2", "port-of", "part-of");
    assert_eq!(count(&workspace, "check", "selector-matches-nothing"), 0);
}

#[test]
#[ignore = "extra: needs helm"]
fn a_branch_may_take_back_a_version_that_the_main_branch_never_had() {
    let workspace = chart("", "a: b");
    workspace.commit().git("branch -M main");
    workspace.git("checkout -q -b feature");
    workspace.edit("web/Chart.yaml", "1.0.0", "2.0.0").commit();
    workspace.edit("web/templates/map.yaml", "a: b", "a: c");

    workspace.edit("web/Chart.yaml", "2.0.0", "1.1.0");
    assert_eq!(
        count(&workspace, "check --since HEAD", "chart-version-lowered"),
        0
    );

    workspace.edit("web/Chart.yaml", "1.1.0", "0.9.0");
    assert_eq!(
        count(&workspace, "check --since HEAD", "chart-version-lowered"),
        1
    );
}

#[test]
#[ignore = "extra: needs helm"]
fn a_file_of_which_the_chart_reads_nothing_may_be_for_another() {
    let foreign = "url: a\ntoken: b\nworkers: 2\n";
    let mixed = format!("{foreign}level: warn\n");

    for (values, severity) in [(foreign, Severity::Note), (&mixed, Severity::Warning)] {
        let workspace = chart("level: info\n", "a: {{ .Values.level }}");
        workspace.write("web/operator-values.yaml", values);

        let report = workspace.report("check");
        let findings = report.of_rule("unread-value");
        assert_eq!(findings.len(), 3);
        assert!(findings.iter().all(|it| it.severity == severity));
    }
}
