//! A chart that is offered to others is checked under its options.

use serde_json::Value;

use crate::support::Workspace;

const ACCOUNT: &str = "apiVersion: v1\nkind: ServiceAccount\nmetadata:\n  name: web\n";
const TEMPLATE: &str = "chart/templates/extra.yaml";

/// A chart with one sound template, and `template` beside it.
fn chart(values: &str, template: &str) -> Workspace {
    let workspace = Workspace::new();
    workspace
        .write(
            "chart/Chart.yaml",
            "apiVersion: v2\nname: web\nversion: 1.0.0\n",
        )
        .write("chart/values.yaml", values)
        .write("chart/templates/account.yaml", ACCOUNT)
        .write(TEMPLATE, template);
    workspace
}

/// A ConfigMap with these lines at its end, which renders only with `extra.enabled`.
fn behind_switch(lines: &str) -> String {
    let head = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: extra}";
    format!("{{{{- if .Values.extra.enabled }}}}\n{head}\n{lines}\n{{{{- end }}}}\n")
}

const SWITCH: &str = "extra: {enabled: false}\n";

fn report(workspace: &Workspace, arguments: &str) -> Value {
    let run = workspace.kcheck(&format!("{arguments} --format json"));
    serde_json::from_str(&run.stdout).unwrap_or_else(|_| panic!("no report from {run}"))
}

/// The severity and the rule of each finding.
fn verdicts(report: &Value) -> Vec<String> {
    let findings = report["findings"].as_array().unwrap().iter();
    let verdict = |it: &Value| format!("{} {}", it["severity"], it["rule"]).replace('"', "");
    findings.map(verdict).collect()
}

#[test]
#[ignore = "needs helm"]
fn a_fault_behind_a_switch_is_a_warning_that_names_only_that_switch() {
    let workspace = chart(
        "extra: {enabled: false}\nother: {enabled: false}\n",
        &behind_switch("dta: {a: b}"),
    );
    let other = behind_switch("data: {a: b}").replace("extra", "other");
    workspace.write("chart/templates/other.yaml", other);

    let report = report(&workspace, "check");
    assert_eq!(verdicts(&report), ["warning unknown-field"]);
    assert_eq!(report["findings"][0]["line"], 5);
    assert_eq!(report["summary"]["branches"]["rendered"], 2);
    assert_eq!(report["summary"]["branches"]["total"], 2);

    let run = workspace.kcheck("check");
    run.exits(0).says("(with extra.enabled=true)");
    run.says("Chart branches rendered: 2 of 2.");
}

#[test]
#[ignore = "needs helm"]
fn the_search_goes_on_past_an_option_that_wants_more_values() {
    let workspace = chart(
        "extra: {enabled: false}\nlegacy: false\nproxy: {enabled: false}\n",
        &behind_switch("dta: {a: b}"),
    );
    let guards = "{{ if .Values.legacy }}{{ fail \"it is gone\" }}{{ end }}\n\
        {{ if .Values.proxy.enabled }}# {{ .Values.proxy.target.host.name }}{{ end }}\n";
    workspace.write("chart/templates/guards.yaml", guards);

    assert_eq!(
        verdicts(&report(&workspace, "check")),
        ["warning unknown-field"]
    );
}

#[test]
#[ignore = "needs helm"]
fn a_fault_under_values_that_the_chart_refuses_is_none() {
    let template = behind_switch("dta: {a: b}\n{{ fail \"not yet\" }}");
    assert!(verdicts(&report(&chart(SWITCH, &template), "check")).is_empty());
}

#[test]
#[ignore = "needs helm"]
fn the_wrong_scope_is_reported_at_its_line_from_a_cold_cache_and_a_warm_one() {
    let lines = "data:\n  {{- range until 1 }}\n  port: {{ .Values.port | quote }}\n  {{- end }}";
    let workspace = chart("extra: {enabled: false}\nport: 80\n", &behind_switch(lines));

    let cold = report(&workspace, "check");
    let findings = cold["findings"].as_array().unwrap();
    let broken = findings
        .iter()
        .find(|it| it["rule"] == "option-breaks-render");
    assert_eq!(broken.unwrap()["line"], 7);
    assert_eq!(report(&workspace, "check"), cold);
}

#[test]
#[ignore = "needs helm"]
fn only_the_commit_that_brings_a_fault_in_fails() {
    let workspace = chart(SWITCH, &behind_switch("data: {a: b}"));
    workspace
        .commit()
        .edit(TEMPLATE, "\ndata:", "\ndta:")
        .git("add -A");
    assert_eq!(
        verdicts(&report(&workspace, "check --staged")),
        ["error unknown-field"]
    );

    workspace
        .commit()
        .edit(TEMPLATE, "a: b", "a: c")
        .git("add -A");
    assert_eq!(
        verdicts(&report(&workspace, "check --staged")),
        ["warning unknown-field"]
    );
    assert_eq!(
        verdicts(&report(&workspace, "check --since HEAD")),
        ["note unknown-field"]
    );
}

#[test]
#[ignore = "needs helm"]
fn the_hook_tries_only_the_branches_that_the_commit_touches() {
    let workspace = chart(SWITCH, &behind_switch("dta: {a: b}"));
    workspace
        .commit()
        .edit("chart/templates/account.yaml", "web", "shop")
        .git("add -A");

    let report = report(&workspace, "check --staged");
    assert!(verdicts(&report).is_empty());
    assert_eq!(report["summary"]["branches"]["total"], 0);
}

#[test]
#[ignore = "needs helm"]
fn a_chart_is_searched_without_its_absent_dependency() {
    let workspace = chart(SWITCH, &behind_switch("dta: {a: b}"));
    let dependency = "dependencies:\n- {name: common, version: 1.0.0, repository: https://charts.example.com}\nversion:";
    workspace
        .edit("chart/Chart.yaml", "version:", dependency)
        .edit(
            "chart/templates/account.yaml",
            "web",
            "{{ include \"common.name\" . }}",
        );

    let verdicts = verdicts(&report(&workspace, "check --offline"));
    assert!(
        verdicts.contains(&"warning unknown-field".to_owned()),
        "{verdicts:?}"
    );
}

#[test]
#[ignore = "needs helm"]
fn a_comment_silences_a_finding_in_a_template_that_the_defaults_do_not_render() {
    let template = behind_switch("dta: {a: b} # kcheck: ignore unknown-field a fork reads it");
    assert!(verdicts(&report(&chart(SWITCH, &template), "check")).is_empty());
}

#[test]
#[ignore = "needs helm"]
fn the_config_file_turns_the_search_off() {
    let workspace = chart(SWITCH, &behind_switch("dta: {a: b}"));
    workspace.write("kcheck.toml", "version = 1\nchart-options = false\n");

    let report = report(&workspace, "check");
    assert!(verdicts(&report).is_empty());
    assert_eq!(report["summary"]["branches"]["total"], 0);
}

#[test]
#[ignore = "needs helm"]
fn a_name_from_an_absent_dependency_does_not_stop_the_search() {
    let workspace = chart(SWITCH, &behind_switch("dta: {a: b}"));
    let dependency =
        "dependencies: [{name: redis, version: 1.0.0, repository: 'https://charts.example.com'}]";
    let chart_yaml = workspace.read("chart/Chart.yaml") + dependency;
    workspace.write("chart/Chart.yaml", chart_yaml).edit(
        TEMPLATE,
        "name: extra",
        "name: '{{ template \"redis.fullname\" . }}'",
    );

    let verdicts = verdicts(&report(&workspace, "check --offline"));
    assert!(verdicts.contains(&"warning unknown-field".to_owned()));
}

#[test]
#[ignore = "needs helm"]
fn a_guard_on_another_empty_value_hides_no_fault() {
    let values = format!("{SWITCH}sha: \"\"\n");
    let workspace = chart(&values, &behind_switch("dta: {a: b}"));
    let guard = "{{- if .Values.sha }}{{ fail \"use digest\" }}{{ end }}\n";
    let account = format!("{ACCOUNT}  annotations: {{sha: \"{{{{ .Values.sha }}}}\"}}\n{guard}");
    workspace.write("chart/templates/account.yaml", account);

    assert_eq!(
        verdicts(&report(&workspace, "check")),
        ["warning unknown-field"]
    );
}

#[test]
#[ignore = "needs helm"]
fn a_sample_of_a_guessed_shape_is_no_fault() {
    let pod = "\
apiVersion: v1
kind: Pod
metadata: {name: web}
spec:
  containers:
    - name: web
      image: web
    {{- range $name, $spec := .Values.sidecarContainers }}
    - name: {{ $name }}
      {{- toYaml $spec | nindent 6 }}
    {{- end }}
  tolerations:
    - {key: a, operator: Exists}
{{- with .Values.extraVolumes }}
{{ tpl . $ | indent 2 }}
{{- end }}
";
    let workspace = chart("sidecarContainers: {}\nextraVolumes: \"\"\n", pod);

    assert!(verdicts(&report(&workspace, "check")).is_empty());
}

#[test]
#[ignore = "needs helm"]
fn false_may_stand_for_no_number() {
    let pod = "\
apiVersion: v1
kind: Pod
metadata: {name: web}
spec:
  containers: [{name: web, image: web}]
  {{- if .Values.grace }}
  terminationGracePeriodSeconds: {{ .Values.grace }}
  {{- end }}
";
    let sound = report(&chart("grace: false\n", pod), "check");
    assert_eq!(verdicts(&sound), [""; 0]);

    let misplaced = pod.replace("  termination", "termination");
    let faulty = report(&chart("grace: false\n", &misplaced), "check");
    assert_eq!(verdicts(&faulty), ["warning unknown-field"]);
}
