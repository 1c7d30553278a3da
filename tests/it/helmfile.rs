//! `kcheck check` on what helmfile installs.

use std::collections::BTreeSet;

use serde::Deserialize;
use serde_json::Value;

use crate::server::succeed;
use crate::support::Severity::{Error, Warning};
use crate::support::{Workspace, line_of};

const POD: &str = "\
apiVersion: v1
kind: Pod
metadata: {name: {{ .Release.Name }}, namespace: {{ .Release.Namespace }}}
spec:
  containers:
    - name: app
      image: example.com/app:{{ .Values.tag }}
      resources:
        limits:
          memory: {{ .Values.memory }}
";

/// Prints all the values, so that two renders agree only if their values do.
const ALL_VALUES: &str = "\
apiVersion: v1
kind: ConfigMap
metadata: {name: {{ .Release.Name }}, namespace: {{ .Release.Namespace }}}
data:
  values: {{ toJson .Values | quote }}
";

const WITH_ENVIRONMENTS: &str = "\
environments:
  prod:
    values: [env/prod.yaml]
  staging:
    values: [{memory: 1Gi}]
---
releases:
- name: web
  namespace: shop
  chart: ./chart
  values: [web.yaml.gotmpl]
";

fn with_chart(template: &str) -> Workspace {
    let workspace = Workspace::new();
    workspace.write(
        "chart/Chart.yaml",
        "apiVersion: v2\nname: app\nversion: 1.0.0\n",
    );
    workspace.write("chart/values.yaml", "tag: '1'\nmemory: ''\n");
    workspace.write("chart/templates/all.yaml", template);
    workspace
}

fn with_environments() -> Workspace {
    let workspace = with_chart(POD);
    workspace.write("helmfile.yaml.gotmpl", WITH_ENVIRONMENTS);
    workspace.write("env/prod.yaml", "region: eu\nmemory: 512Mi\n");
    workspace.write("web.yaml.gotmpl", "memory: {{ .Values.memory }}\n");
    workspace
}

/// A helmfile with one release of the chart, which has these lines too.
fn one_release(lines: &str) -> String {
    format!("releases:\n- name: web\n  namespace: shop\n  chart: ./chart\n{lines}")
}

#[test]
#[ignore = "extra: needs helm"]
fn each_environment_is_a_unit_in_place_of_the_charts_defaults() {
    let workspace = with_environments();
    workspace
        .kcheck("show --units")
        .says("helmfile.yaml.gotmpl for prod")
        .says("helmfile.yaml.gotmpl for staging")
        .never_says("default values");
    workspace.kcheck("check").exits(0);
}

#[test]
#[ignore = "extra: needs helm"]
fn the_hook_reports_a_fault_at_the_environments_own_line() {
    let workspace = with_environments();
    workspace.commit();
    workspace.edit("env/prod.yaml", "512Mi", "512MB");
    workspace.git("add -A");

    let report = workspace.report("check --staged");
    report
        .finds(Error, "wrong-type")
        .is_at("env/prod.yaml", Some(2));
}

#[test]
#[ignore = "extra: needs helm"]
fn a_fault_in_the_helmfile_is_reported_at_its_line() {
    for lines in [
        "  values:\n  - memory: 512MB\n",
        "  set:\n  - name: memory\n    value: 512MB\n",
    ] {
        let helmfile = format!("helmDefaults: {{wait: true}}\n---\n{}", one_release(lines));
        let workspace = with_chart(POD);
        workspace.write("helmfile.yaml", &helmfile);

        let report = workspace.report("check");
        assert_eq!(report.errors().len(), 1, "{report}");
        report.errors()[0].is_at("helmfile.yaml", line_of(&helmfile, "512MB"));
    }
}

#[test]
#[ignore = "extra: needs helm"]
fn the_hook_sees_any_file_that_a_template_reads() {
    let workspace = with_environments();
    workspace.write(
        "web.yaml.gotmpl",
        "memory: {{ readFile \"limit.txt\" | trim }}\n",
    );
    workspace.write("limit.txt", "1Gi\n").commit();

    workspace.write("limit.txt", "1GB\n").git("add -A");
    workspace.kcheck("check --staged").exits(1).says("1GB");
}

#[test]
#[ignore = "extra: needs helm"]
fn no_command_hook_or_secret_reference_is_run() {
    let workspace = with_chart(POD);
    let lines = "  hooks:
  - {events: [prepare, presync], command: touch, args: [ran-hook]}
  values:
  - tag: {{ exec \"touch\" (list \"ran-exec\") | quote }}
    home: {{ env \"HOME\" }}
    other: {{ envExec (dict) \"touch\" (list \"ran-env-exec\") }}
    token: ref+exec://touch?args=ran-reference
    memory: 512MB
";
    workspace.write("helmfile.yaml.gotmpl", one_release(lines));

    // What does not depend on them is still checked.
    workspace.kcheck("check").exits(1).says("512MB");

    for entry in workspace.path().read_dir().unwrap() {
        let name = entry.unwrap().file_name();
        assert!(!name.to_string_lossy().starts_with("ran-"), "{name:?}");
    }
}

#[test]
#[ignore = "extra: needs helm"]
fn an_unknown_value_is_never_a_fault() {
    let workspace = with_chart(POD);
    workspace.write(
        "secrets.yaml",
        "memory: ENC[AES256_GCM,data:x]\nsops: {mac: 'ENC[x]'}\n",
    );

    for lines in [
        "  values:\n  - memory: {{ requiredEnv \"MEMORY\" }}\n",
        "  values:\n  - memory: ref+vault://limits#/memory\n",
        "  secrets: [secrets.yaml]\n",
    ] {
        workspace.write("helmfile.yaml.gotmpl", one_release(lines));
        let report = workspace.report("check");
        assert!(report.findings.is_empty(), "{report}");
        assert_eq!(report.summary["objects"], 1, "{report}");
    }
}

#[test]
#[ignore = "extra: needs helm"]
fn a_release_that_an_unknown_value_shapes_is_not_rendered() {
    let workspace = with_chart(POD);

    for lines in [
        "  values:\n  - {memory: 512MB, enabled: '{{ env \"DEBUG\" }}'}\n",
        "  installed: {{ env \"WEB\" }}\n  values: [{memory: 512MB}]\n",
        "{{ if env \"SMALL\" }}\n  values: [{memory: 512MB}]\n{{ end }}\n",
    ] {
        workspace.write("helmfile.yaml.gotmpl", one_release(lines));
        workspace.kcheck("check").exits(0).never_says("512MB");
        workspace
            .kcheck("show --units")
            .never_says("default values");
    }
}

#[test]
#[ignore = "extra: needs helm"]
fn a_value_from_an_ignored_file_is_not_printed() {
    let workspace = with_environments();
    workspace.write(".gitignore", "env/\n").commit();
    workspace.edit("env/prod.yaml", "512Mi", "hunter2");

    workspace.kcheck("check").exits(0).never_says("hunter2");
}

#[test]
#[ignore = "extra: needs helm"]
fn a_chart_may_require_what_a_missing_file_of_secrets_holds() {
    let workspace = with_chart(&POD.replace(".Values.memory", "required \"no\" .Values.memory"));
    let lines = "  missingFileHandler: Warn\n  values: [credentials.yaml]\n";
    workspace.write("helmfile.yaml", one_release(lines));
    workspace.kcheck("check").exits(0);

    workspace.write("credentials.yaml", "tag: '2'\n");
    workspace.report("check").finds(Error, "build-failed");
}

#[test]
#[ignore = "extra: needs helm"]
fn a_release_is_checked_without_its_file_of_secrets() {
    let workspace = with_chart(POD);
    let lines = "  values: [{memory: 512MB}]\n  secrets: [secrets.yaml]\n";
    workspace.write("helmfile.yaml", one_release(lines));

    workspace.kcheck("check").exits(1).says("512MB");
}

#[test]
fn the_hook_sees_the_files_of_a_release_whose_chart_is_remote() {
    let workspace = Workspace::new();
    let helmfile = "\
environments: {prod: {values: [prod.yaml]}}
---
releases: [{name: cache, chart: example/redis, values: [cache.yaml]}]
";
    workspace.write("helmfile.yaml", helmfile);
    workspace.write("prod.yaml", "region: eu\n");
    workspace.write("cache.yaml", "replicas: 2\n").commit();

    workspace.git("mv cache.yaml redis.yaml");
    let report = workspace.report("check --staged");
    report
        .finds(Warning, "missing-path")
        .is_at("helmfile.yaml", Some(3));

    workspace.git("mv redis.yaml cache.yaml");
    workspace.write("prod.yaml", "region: [eu\n").git("add -A");
    let report = workspace.report("check --staged");
    assert_eq!(report.finds(Error, "syntax-error").file, "prod.yaml");
}

#[test]
fn a_release_of_a_remote_chart_is_listed_without_its_password() {
    let workspace = Workspace::new();
    let helmfile = "\
repositories: [{name: example, url: 'https://me:hunter2@charts.example.com/stable'}]
releases: [{name: cache, namespace: shop, chart: example/redis, version: 1.10}]
";
    workspace.write("helmfile.yaml", helmfile);

    workspace
        .kcheck("check --format json")
        .exits(0)
        .says("release shop/cache: the chart redis 1.10 is not at hand")
        .never_says("hunter2");
}

#[test]
fn a_helmfile_that_cannot_be_parsed_is_an_error() {
    let workspace = Workspace::new();
    let helmfile = "releases:\n- name: web\n  chart: a/b\n---\n{{ if true }}\n";
    workspace.write("helmfile.yaml.gotmpl", helmfile);

    let report = workspace.report("check");
    report
        .finds(Error, "syntax-error")
        .is_at("helmfile.yaml.gotmpl", Some(5));
}

#[test]
fn a_folder_of_manifests_is_installed_and_helmfiles_own_files_are_no_manifests() {
    let workspace = Workspace::new();
    let helmfile = "\
helmfiles: [helmfile.yaml]
releases:
- {name: extras, namespace: shop, chart: ./extras}
- {name: cache, chart: example/cache, strategicMergePatches: [replicas.yaml]}
";
    workspace.write("helmfile.yaml", helmfile);
    workspace.write(
        "replicas.yaml",
        "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: cache}\nspec: {replicas: 2}\n",
    );
    workspace.write(
        "extras/settings.yaml",
        "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: Settings}\n",
    );

    let report = workspace.report("check");
    assert_eq!(report.errors().len(), 1, "{report}");
    report.errors()[0]
        .says("Settings")
        .is_at("extras/settings.yaml", Some(3));
}

const EVERY_FEATURE: [(&str, &str); 11] = [
    (
        "helmfile.yaml.gotmpl",
        r#"bases: [environments.yaml]
values:
- {size: small, zones: [a, b], cache: {enabled: false}}
---
helmfiles:
- path: nested/*.yaml.gotmpl
  selectors: [tier=data]
  values: [{size: {{ .Values.size }}}]
commonLabels: {team: shop}
templates:
  shared: &shared
    chart: ./chart
    namespace: {{ .Environment.Name }}
    missingFileHandler: Warn
    values:
    - values/{{`{{ .Release.Name }}`}}.yaml.gotmpl
    - values/{{ .Environment.Name }}.yaml
  first:
    chart: ./chart
    namespace: from-template
    values: [{order: template, kept: yes}]
    set: [{name: dropped, value: x}]
releases:
- name: web
  <<: *shared
  set:
  - {name: replicas, value: 3}
  - {name: version, value: 1.10}
  - {name: 'notes.example\.com/team', value: "a,b"}
  - {name: 'hosts[1]', value: second}
  - {name: ports, values: [80, 443]}
  - {name: motd, file: motd.txt}
  setString:
  - {name: build, value: 42}
- name: heir
  namespace: own
  inherit: [{template: first, except: [set]}]
  values: [{order: release}]
  valuesTemplate: [{who: '{{`{{ .Release.Namespace }}`}}'}]
- {name: cache, <<: *shared, condition: cache.enabled}
- name: debug
  <<: *shared
  installed: {{ ne .Environment.Name "prod" }}
{{- range $index, $zone := .Values.zones }}
- name: zone-{{ $zone }}
  <<: *shared
  values: [{index: {{ $index }}}]
{{- end }}
"#,
    ),
    (
        "environments.yaml",
        "environments:\n  prod:\n    values: [env/prod.yaml, env/all.yaml.gotmpl]\n  staging:\n    values: [env/all.yaml.gotmpl]\n",
    ),
    (
        "env/prod.yaml",
        "size: large\nzones: [c]\ncache: {enabled: true}\n",
    ),
    (
        "env/all.yaml.gotmpl",
        "domain: {{ .Environment.Name }}.example.com\nlimits: {cpu: 1, memory: 1Gi}\n",
    ),
    (
        "values/web.yaml.gotmpl",
        r#"{{- $labels := merge (dict "app" .Release.Name) (dict "app" "other" "team" .Release.Labels.team) }}
{{- $_ := set $labels "size" .Values.size }}
labels: {{- toYaml (pick $labels "app" "size" "team") | nindent 2 }}
hosts: [{{ .Values.domain | quote }}, replaced]
limits: {{- .Values | get "limits" dict | toYaml | nindent 2 }}
missing: {{ .Values | get "no.such" "fallback" }}
nothing: {{ .Values | getOrNil "no.such" | default "none" }}
deep: {{ dig "limits" "cpu" 0 .Values }}
has: {{ hasKey .Values "other" }}
keys: {{ keys .Values.limits | sortAlpha | join "+" }}
named: {{ include "full" . | upper }}
motd2: {{ tpl (readFile "../motd.txt") . | quote }}
sum: {{ readFile "../motd.txt" | sha256sum | quote }}
parsed: {{ (readFile "prod.yaml" | fromYaml).tag | quote }}
dumped: {{ toYaml .Values.zones | quote }}
first: {{ coalesce "" (list) .Values.size "last" }}
switch: on
"#,
    ),
    (
        "values/_helpers.tpl",
        "{{- define \"full\" -}}\n{{ .Release.Namespace }}-{{ .Release.Name }}\n{{- end }}\n",
    ),
    ("values/prod.yaml", "tag: v2\n"),
    ("motd.txt", "Hello from {{ .Environment.Name }}\n"),
    (
        "nested/data.yaml.gotmpl",
        "releases:\n- {name: db, namespace: data, chart: ../chart, labels: {tier: data}, values: [{size: {{ .Values.size }}}]}\n\
         - {name: unselected, namespace: data, chart: ../chart}\n",
    ),
    (
        "nested/only-staging.yaml.gotmpl",
        "environments: {staging: {}}\n---\nreleases:\n- {name: seed, namespace: data, chart: ../chart, labels: {tier: data}}\n",
    ),
    ("chart/templates/all.yaml", ALL_VALUES),
];

/// A line for each release, with its namespace, name and values.
fn releases_in(manifests: &str) -> BTreeSet<String> {
    let mut all = BTreeSet::new();
    for document in serde_yaml::Deserializer::from_str(manifests) {
        let object = Value::deserialize(document).unwrap();
        if let Some(values) = object["data"]["values"].as_str() {
            let metadata = &object["metadata"];
            all.insert(format!(
                "{} {} {values}",
                metadata["namespace"], metadata["name"]
            ));
        }
    }
    all
}

#[test]
#[ignore = "extra: needs helm and helmfile"]
fn the_objects_are_those_of_helmfile_template() {
    let workspace = with_chart(ALL_VALUES);
    for (name, text) in EVERY_FEATURE {
        workspace.write(name, text);
    }

    let mut expected = BTreeSet::new();
    for (environment, release_count) in [("prod", 5), ("staging", 7)] {
        let mut helmfile = workspace.command("helmfile");
        helmfile.args(["-e", environment, "template", "--skip-deps"]);

        let releases = releases_in(&succeed(&mut helmfile));
        assert_eq!(releases.len(), release_count, "{releases:?}");
        expected.extend(releases);
    }

    let shown = workspace.kcheck("show");
    assert_eq!(releases_in(&shown.stdout), expected, "{shown}");
}

#[test]
#[ignore = "extra: needs helm"]
fn a_key_may_be_unread_only_in_values_that_another_chart_gets_too() {
    let workspace = with_chart(POD);
    let lines = "  values: [shared.yaml, own.yaml]\n- {name: cache, chart: example/cache, values: [shared.yaml]}\n";
    workspace.write("helmfile.yaml", one_release(lines));
    workspace.write("shared.yaml", "memory: 1Gi\nmaxClients: 5\n");
    workspace.write("own.yaml", "tagg: '2'\n");

    let report = workspace.report("check");
    let unread = report.of_rule("unread-value");
    assert_eq!(unread.len(), 1, "{report}");
    unread[0].is_at("own.yaml", Some(1));
}
