//! Idioms of public charts that must raise no false alarm.

use crate::support::Severity::{Error, Warning};
use crate::support::Workspace;

const CHART: &str = "apiVersion: v2\nname: web\nversion: 1.0.0\n";
const MAP: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: web}\n";

fn chart(values: &str, template: &str) -> Workspace {
    let workspace = Workspace::new();
    workspace
        .write("web/Chart.yaml", CHART)
        .write("web/values.yaml", values)
        .write("web/templates/web.yaml", template);
    workspace
}

/// A chart with a pod that does not render, since it needs a helper from a dependency that is not at hand.
fn without_dependency(values: &str, template: &str) -> Workspace {
    let dependency =
        "dependencies: [{name: common, version: 1.0.0, repository: 'https://charts.invalid'}]\n";
    let pod = "apiVersion: v1\nkind: Pod\nmetadata: {name: web, labels: {app: web}}\nspec:\n  \
               containers:\n  - name: web\n    image: {{ (include \"common.images\" . | fromYaml).web.name }}\n";

    let workspace = chart(values, template);
    workspace
        .write("web/Chart.yaml", format!("{CHART}{dependency}"))
        .write("web/templates/pod.yaml", pod);
    workspace
}

#[test]
#[ignore = "needs helm"]
fn a_value_that_a_function_needs_is_left_to_the_user() {
    let template = format!(
        "{MAP}data:\n  a: |\n    {{{{- \"in REGION\" | replace \"REGION\" .Values.region | nindent 4 }}}}\n  \
         b: |\n    {{{{- .Values.zone | upper | nindent 4 }}}}\n"
    );

    chart("region:\n", &template).kcheck("check").exits(0);
    chart("regoin: eu\n", &template).kcheck("check").exits(2);
}

#[test]
#[ignore = "needs helm"]
fn a_folder_named_crds_below_the_top_may_hold_templates() {
    let workspace = chart(
        "install: true\nunused: 1\n",
        "{{ tpl (.Files.Get \"files/crds/map.yaml\") . }}\n",
    );
    let text = format!("{{{{ if .Values.install }}}}\n{MAP}{{{{ end }}}}\n");
    workspace.write("web/files/crds/map.yaml", text);

    let report = workspace.report("check");
    assert_eq!(report.findings.len(), 1);
    report.finds(Warning, "unread-value").says("unused");
}

#[test]
#[ignore = "needs helm"]
fn a_chart_uses_its_own_files_whatever_they_quote() {
    let examples = "annotations:\n  examples: |\n    - apiVersion: example.com/v1\n      kind: Widget\n      \
                    metadata: {name: a}\n";
    let workspace = chart("", MAP);
    workspace.write("web/Chart.yaml", format!("{CHART}{examples}"));

    workspace.kcheck("check").exits(0).never_says("Skipped");
}

#[test]
#[ignore = "needs helm"]
fn an_option_may_select_the_pods_of_a_template_that_does_not_render() {
    let budget = "{{- if .Values.budget }}\napiVersion: policy/v1\nkind: PodDisruptionBudget\n\
                  metadata: {name: web}\nspec: {minAvailable: 1, selector: {matchLabels: {app: web}}}\n{{- end }}\n";
    let workspace = without_dependency("budget: false\n", budget);
    let other = "apiVersion: v1\nkind: Pod\nmetadata: {name: job, labels: {app: web-job, part: web}}\n\
                 spec: {containers: [{name: job, image: job}]}\n";
    workspace.write("web/templates/job.yaml", other);

    let report = workspace.report("check --offline");
    report.never_finds("selector-matches-nothing");
    report.finds(Warning, "build-skipped");
}

#[test]
#[ignore = "needs helm"]
fn an_unrendered_chart_is_not_blamed_for_what_only_helm_settles() {
    let template = "\
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: web}
spec:
  tlss: []
  defaultBackend:
    {{- if semverCompare \">=1.19-0\" .Capabilities.KubeVersion.GitVersion }}
    service: {name: web, port: {number: 80}}
    {{- else }}
    serviceName: web
    {{- end }}
";
    let workspace = without_dependency("", template);
    let joined = format!("{MAP}---\n{{{{- $unused := 1 -}}}}\n{MAP}");
    workspace.write("web/templates/maps.yaml", joined);

    let report = workspace.report("check --offline");
    assert_eq!(report.of_rule("unknown-field").len(), 1);
    report.finds(Warning, "unknown-field").says("tlss");
}

/// A repository with a chart that makes an Application for the chart `web`, with these lines under `helm`.
fn bootstrapped(values: &str, helm: &str) -> Workspace {
    let application = format!(
        "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {{name: web}}\nspec:\n  project: default\n  \
         destination: {{server: 'https://kubernetes.default.svc', namespace: web}}\n  source:\n    \
         repoURL: https://example.com/shop/fleet.git\n    path: web\n    helm:\n      {helm}\n"
    );
    let template = format!("{MAP}data:\n  stage: {{{{ upper .Values.stage }}}}\n");

    let workspace = chart("", &template);
    workspace.git("init -q");
    workspace.git("remote add origin https://example.com/shop/fleet.git");
    workspace
        .write("root/Chart.yaml", CHART)
        .write("root/values.yaml", values)
        .write("root/templates/web.yaml", application)
        .commit();
    workspace
}

#[test]
#[ignore = "needs helm"]
fn an_application_does_not_fail_for_a_value_that_its_chart_leaves_to_the_user() {
    let names_file = "valueFiles: ['values-{{ .Values.stage }}.yaml']";
    let passes_on = "values: 'stage: {{ .Values.stage }}'";
    let passes_on_all = "values: {{ toJson .Values | quote }}";

    for helm in [names_file, passes_on, passes_on_all] {
        bootstrapped("stage:\n", helm)
            .kcheck("check")
            .exits(0)
            .says("Not rendered");
    }

    bootstrapped("stage: live\n", names_file)
        .report("check")
        .finds(Error, "build-failed")
        .says("values-live.yaml");
}

#[test]
#[ignore = "needs helm"]
fn an_offline_run_applies_a_schema_without_the_part_that_is_at_an_address() {
    let server = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    server.set_nonblocking(true).unwrap();
    let address = format!("http://{}/pod.json", server.local_addr().unwrap());
    let schema = serde_json::json!({
        "properties": {"size": {"type": "integer"}, "pod": {"$ref": address}}
    });

    let template = format!("{MAP}data: {{a: '{{{{ .Values.size }}}} {{{{ .Values.pod }}}}'}}\n");
    let workspace = chart("size: 1\npod: a\n", &template);
    workspace.write("web/values.schema.json", schema.to_string());
    workspace
        .kcheck("check --offline")
        .exits(0)
        .says("1 object");

    workspace.write("web/values.yaml", "size: many\npod: a\n");
    workspace
        .report("check --offline")
        .finds(Error, "values-schema")
        .is_at("web/values.yaml", Some(1));

    assert!(server.accept().is_err(), "Helm asked for the schema");
}

#[test]
#[ignore = "needs helm"]
fn the_key_of_a_toleration_in_the_values_is_not_taken_for_a_secret() {
    let pod = "apiVersion: v1\nkind: Pod\nmetadata: {name: web}\nspec:\n  \
               containers: [{name: web, image: web}]\n  \
               tolerations: {{- toYaml .Values.tolerations | nindent 4 }}\n  \
               hostname: {{ .Values.api.key }}\n";
    let values = "tolerations:\n- key: spot//only\n  operator: Exists\napi:\n  key: Hunter2_x9\n";

    chart(values, pod)
        .kcheck("check")
        .says("\"spot//only\"")
        .says("hostname")
        .never_says("Hunter2_x9");
}

#[test]
#[ignore = "needs helm"]
fn a_mapping_that_the_defaults_lack_is_left_to_the_user() {
    let pod = "\
apiVersion: v1
kind: Pod
metadata: {name: web}
spec:
  hostname: {{ .Values.pod.host }}
  containers:
    {{- toYaml .Values.pod.containers | nindent 4 }}
";
    chart("{}\n", pod).report("check").has_no_errors();
    chart("pod: {host: web}\n", pod).kcheck("check").exits(1);

    let forgotten = pod.replace("containers:", "volumes:");
    chart("{}\n", &forgotten).kcheck("check").exits(1);
}
