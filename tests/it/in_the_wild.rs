//! Idioms of public repositories that must raise no false alarm.

use crate::manifests::{config_map, crd, crd_version, documents, object};
use crate::support::Severity::{Error, Warning};
use crate::support::{Workspace, lint};

/// A pod whose one container has no image yet.
fn pod(rest: &str) -> String {
    format!(
        "apiVersion: v1\nkind: Pod\nmetadata:\n  name: web\nspec:\n  containers:\n  - name: web\n{rest}\n"
    )
}

fn data(lines: &str) -> String {
    config_map("settings", &format!("\n{lines}"))
}

#[test]
fn sound_templates_have_no_findings() {
    let with_image = |rest: &str| pod(&format!("    image: web\n{rest}"));
    for template in [
        data("{% if size == 'big' %}\n  a: x\n{% endif %}\n{% if size == \"small\" %}\n  a: z\n{% endif %}"),
        data("{{- if not .size }}\n  a: x\n{{- end }}\n{{- if eq .size \"big\" }}\n  a: z\n{{- end }}"),
        data("  a: x\n{% import_yaml 'more.yaml' as more %}\n{% cache 60 %}\n  b: z\n{% endcache %}"),
        with_image("    env: {{- tpl (toYaml .Values.env | nindent 4) . }}\n    tty: true"),
        with_image("    tty: true\n  {{- toYaml .Values.sidecars | nindent 2 }}\n    tty: true"),
        with_image("  - {{- toYaml .sidecar | nindent 4 }}\n  - name: proxy\n    image: proxy"),
        with_image("  topologySpreadConstraints:\n  - {{ toYaml .spread | nindent 4 | trim }}\n    labelSelector: {}"),
        "apiVersion: v1\nkind: List\nmetadata: {name: all}\nitems:\n- {apiVersion: v1, kind: ConfigMap, metadata: {name: a}}\n"
            .to_owned(),
    ] {
        assert!(lint(&template, "").findings.is_empty(), "{template}");
    }
}

#[test]
fn a_misspelt_statement_is_still_an_error() {
    for word in ["elseif b", "fi", "inclde 'a'"] {
        lint(
            &data(&format!(
                "{{% if a %}}\n  a: x\n{{% {word} %}}\n{{% endif %}}"
            )),
            "",
        )
        .finds(Error, "syntax-error");
    }
}

#[test]
fn a_field_that_waits_for_its_value_is_only_a_warning() {
    for image in [
        "{{- with .Values.image }}\n    image: {{ .name }}\n{{- end }}",
        "{% if image is defined %}\n    image: {{ image }}\n{% endif %}",
    ] {
        lint(&pod(&format!("{image}\n    tty: true")), "")
            .has_no_errors()
            .finds(Warning, "missing-field")
            .says("is not given");
    }
    lint(
        &pod("{% if debug %}\n    image: web\n{% endif %}\n    tty: true"),
        "",
    )
    .finds(Error, "missing-field");
    let typed =
        "{% if api %}\napiVersion: {{ api }}\n{% endif %}\nkind: ConfigMap\nmetadata:\n  name: a\n";
    lint(typed, "")
        .has_no_errors()
        .finds(Warning, "missing-type");
}

#[test]
fn two_conditionals_among_many_never_agree_by_chance() {
    let others: String = (0..20)
        .map(|n| format!("{{% if v{n} %}}\n  k{n}: x\n{{% endif %}}\n"))
        .collect();
    let nested = "{% if v0 and v1 and v2 and v3 %}\n  k4: z\n{% endif %}";
    lint(&data(&(others + nested)), "")
        .has_no_errors()
        .finds(Warning, "duplicate-key");
}

#[test]
fn branches_past_the_limit_are_reported_as_skipped() {
    let arms: String = (1..60)
        .map(|n| format!("{{% elif v{n} %}}\n  a: x{n}\n"))
        .collect();
    let workspace = Workspace::new();
    workspace.write(
        "long.yaml",
        data(&format!("{{% if v0 %}}\n  a: x\n{arms}{{% endif %}}")),
    );
    workspace
        .kcheck("lint long.yaml --format json")
        .exits(0)
        .says("no combination that was tried takes it");
}

#[test]
fn a_secret_named_by_a_hole_may_be_another_one() {
    let workspace = Workspace::new();
    let user = pod(
        "    image: web\n  volumes:\n  - {name: a, secret: {secretName: tls, items: [{key: crt, path: crt}]}}",
    );
    let secret =
        "apiVersion: v1\nkind: Secret\nmetadata:\n  name: {{ name }}\nstringData: {token: x}\n";
    workspace
        .write("pod.yaml", user)
        .write("secret.yaml.j2", secret)
        .report("lint .")
        .never_finds("missing-key");
}

#[test]
fn a_resource_that_one_copy_of_its_crd_takes_is_only_a_warning() {
    let copy = |field: &str| {
        crd(&[&crd_version(
            "v1",
            &format!("{{type: object, properties: {{{field}: {{type: integer}}}}}}"),
        )])
    };
    let lint_with = |field: &str| {
        let widget = object(
            "example.com/v1",
            "Widget",
            "one",
            &format!("spec: {{{field}: 1}}"),
        );
        lint(&documents(&[&copy("retries"), &copy("size"), &widget]), "")
    };
    lint_with("retries")
        .has_no_errors()
        .finds(Warning, "unknown-field")
        .says("unless the CRD in");
    lint_with("colour").finds(Error, "unknown-field");
}
