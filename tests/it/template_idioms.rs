//! Idioms of Ansible roles and of operators' templates that must raise no false alarm.

use crate::support::Severity::{Error, Note, Warning};
use crate::support::{Report, Workspace, lint};

const POD: &str = "\
apiVersion: v1
kind: Pod
metadata: {name: web}
spec:
  containers: [{name: web, image: web}]
";

/// Checks a repository with a sound manifest and this file.
fn check(name: &str, text: &str) -> Report {
    let workspace = Workspace::new();
    workspace.write("pod.yaml", POD).write(name, text);
    workspace.report("check")
}

fn volumes(test: &str, collection: &str, field: &str) -> String {
    format!(
        "{POD}  volumes: {{% if {test} %}}[]{{% endif +%}}\n{{% for disk in {collection} %}}\n  \
         - name: {{{{ disk }}}}\n    {field}: {{}}\n{{% endfor %}}\n"
    )
}

#[test]
fn a_loop_does_not_run_where_its_collection_was_found_empty() {
    for (test, collection) in [
        ("not disks", "disks"),
        ("disks | length == 0", "disks | sort"),
        ("not (disks | length > 0)", "disks | default([])"),
        ("not app.get('disks')", "app.get('disks', [])"),
    ] {
        let template = volumes(test, collection, "emptyDir");
        assert!(lint(&template, "").findings.is_empty(), "{template}");
    }

    let go = "  {{- if .disks }}\n  volumes:\n  {{- end }}\n  \
              {{- range .disks }}\n    - {name: a, emptyDir: {}}\n  {{- end }}\n";
    assert!(lint(&format!("{POD}{go}"), "").findings.is_empty());
}

#[test]
fn such_a_loop_is_still_checked_and_is_tied_to_no_other_test() {
    lint(&volumes("not disks", "disks", "emptyDur"), "").finds(Error, "unknown-field");
    lint(&volumes("not others", "disks", "emptyDir"), "").finds(Error, "syntax-error");
}

#[test]
fn a_comment_indents_what_follows_a_statement_that_trims_both_sides() {
    let template = "\
apiVersion: v1
kind: ConfigMap
metadata:
  name: web
  labels:
    app: web
    {# The tier is optional. #}
    {%- if tier -%}
    tier: front
    {%- endif %}

data: {}
";
    assert!(lint(template, "").findings.is_empty());
}

#[test]
fn an_api_version_that_is_chosen_by_asking_the_cluster_is_not_removed() {
    let budget = |test: &str| {
        format!(
            "apiVersion: \"policy/{{{{ 'v1' if {test} else 'v1beta1' }}}}\"\nkind: PodDisruptionBudget\n\
             metadata: {{name: web}}\nspec: {{minAvailable: 1}}\n"
        )
    };

    for test in [
        "lookup('k8s', kind='PodDisruptionBudget', api_version='policy/v1')",
        "kube_version is version('1.21', '>=')",
    ] {
        check("budget.yaml.j2", &budget(test)).never_finds("api-removed");
    }
    check("budget.yaml.j2", &budget("is_large")).finds(Error, "api-removed");
}

#[test]
fn a_template_of_a_script_is_skipped() {
    let script = format!("set -e\nkubectl apply -f - <<EOF\n---\n{POD}---\n{POD}EOF\necho done\n");

    for (name, first_line) in [("install.sh.j2", ""), ("install.j2", "#!/bin/sh\n")] {
        let workspace = Workspace::new();
        workspace
            .write("pod.yaml", POD)
            .write(name, format!("{first_line}{script}"));
        workspace
            .kcheck("check")
            .exits(0)
            .says(&format!("Skipped {name}: a template of a script"));
    }
    check("install.yaml.j2", &script).finds(Error, "syntax-error");
}

#[test]
fn an_object_that_is_listed_for_deletion_needs_only_its_name() {
    let named = "apiVersion: v1\nkind: Service\nmetadata: {name: old}\n";

    check("tasks/to-remove.yaml", named).has_no_errors();
    check("tasks/service.yaml", named).finds(Error, "missing-field");

    let misspelt = named.replace("Service", "Servise");
    check("tasks/to-remove.yaml", &misspelt).finds(Error, "unknown-api");
    let partial = format!("{named}spec: {{type: ClusterIP}}\n");
    check("tasks/to-remove.yaml", &partial).finds(Error, "missing-field");
}

#[test]
fn braces_in_a_string_are_filled_in_among_templates() {
    let namespace = "apiVersion: v1\nkind: Namespace\nmetadata: {name: '{{ team }}'}\n";

    check("roles/web/templates/team.yaml", namespace).finds(Note, "invalid-value");
    check("deploy/team.yaml", namespace).finds(Warning, "invalid-value");
}

#[test]
fn an_expression_that_stays_in_its_branch_is_not_hardcoded() {
    let head = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: web}\ndata:\n  settings: |\n";
    let mut sizes = String::new();
    for name in ["a", "b", "c", "d", "e", "f", "g"] {
        sizes += &format!(
            "    {name} {{% if {name} > 4 %}}{{{{ {name} }}}}{{% else %}}4{{% endif %}};\n"
        );
    }
    let workspace = Workspace::new();
    workspace.write("old/web.yaml.j2", format!("{head}{sizes}"));

    let quiet = "{% if quiet %}\n    quiet;\n{% endif %}\n";
    workspace.write("new/web.yaml.j2", format!("{head}{quiet}{sizes}"));
    workspace
        .report("compare old new")
        .never_finds("hardcoded-variable");

    let hardcoded = sizes.replace("{{ c }}", "8");
    workspace.write("new/web.yaml.j2", format!("{head}{hardcoded}"));
    workspace
        .report("compare old new")
        .finds(Error, "hardcoded-variable")
        .says("{{ c }}");
}

#[test]
fn a_last_field_that_is_written_only_if_its_value_is_given_is_a_note() {
    let claim = "\
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: web}
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests:
{% if size %}
      storage: {{ size }}
{% endif %}
";
    check("claim.yaml.j2", claim).finds(Note, "missing-field");
}

#[test]
fn a_value_that_is_empty_equals_no_other_text() {
    let pod = |first: &str, second: &str| {
        format!(
            "{POD}{{{{- if {first} }}}}\n  hostname: a\n{{{{- end }}}}\n\
             {{{{- if {second} }}}}\n  hostname: b\n{{{{- end }}}}\n"
        )
    };

    for second in [r#"eq .Size "large""#, ".Size"] {
        let text = pod(r#"eq .Size """#, second);
        check("web.yaml.tmpl", &text).never_finds("duplicate-key");

        let misspelt = text.replace("hostname: a", "hostnme: a");
        check("web.yaml.tmpl", &misspelt).finds(Error, "unknown-field");
    }
    let apart = pod(r#"eq .Size """#, r#"eq .Zone "north""#);
    check("web.yaml.tmpl", &apart).finds(Warning, "duplicate-key");
}

#[test]
fn a_value_that_is_indented_as_a_block_may_end_its_own_line() {
    let secret = "\
apiVersion: v1
kind: Secret
metadata: {name: web}
type: kubernetes.io/tls
stringData:
  tls.crt: |
    {% filter indent(4) %}{{ certificate }}{% endfilter %}
  tls.key: |
    {% filter indent(4) %}{{ key }}{% endfilter %}
";
    check("tls.yaml.j2", secret).has_no_errors();

    let joined = secret.replace("{{ certificate }}", "text");
    check("tls.yaml.j2", &joined).finds(Error, "missing-field");
}

#[test]
fn a_manifest_that_is_named_after_its_page_is_checked() {
    let page = "---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: page}\ndta: {}\n";

    check("page.html.j2", page).finds(Error, "unknown-field");
    check("page.html.j2", &format!("<pre>\n{page}</pre>\n")).has_no_errors();
}

#[test]
fn a_tab_in_a_branch_is_an_error_whatever_branch_is_above() {
    let pod = format!(
        "{POD}{{% if a %}}\n  hostname: a\n{{% endif %}}\n{{% if b %}}\n\t  subdomain: b\n{{% endif %}}\n"
    );
    check("web.yaml.j2", &pod).finds(Error, "syntax-error");
}

#[test]
fn local_configuration_may_have_any_shape() {
    let values = "\
apiVersion: v1
kind: ConfigMap
metadata:
  name: values
  annotations: {config.kubernetes.io/local-config: 'true'}
data:
  sizes: [{{ size }}]
";
    check("values.yaml.j2", values).has_no_errors();
    check("values.yaml.j2", &values.replace("true", "false")).finds(Error, "wrong-type");
}

#[test]
fn a_tool_may_take_its_api_version_in_small_letters() {
    let config = |version: &str| {
        format!("apiversion: {version}\nkind: Configuration\nmetadata: {{name: web}}\n")
    };

    check("a.yaml", &config("scorecard.operatorframework.io/v1alpha3")).has_no_errors();
    check("a.yaml", &config("example.com/v1")).finds(Error, "missing-type");
}

#[test]
fn a_crd_that_only_the_tests_have_may_be_out_of_date() {
    let crd = "\
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: pools.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Pool, plural: pools}
  versions:
  - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}
";
    let pool =
        "apiVersion: example.com/v1\nkind: Pool\nmetadata: {name: web, namespace: Shop}\nsize: 1\n";

    for (crd_file, pool_file, severity) in [
        ("test/crds/pool.yaml", "deploy/pool.yaml", Warning),
        ("test/crds/pool.yaml", "test/pool.yaml", Error),
        ("crds/pool.yaml", "deploy/pool.yaml", Error),
    ] {
        let workspace = Workspace::new();
        workspace.write(crd_file, crd).write(pool_file, pool);

        let report = workspace.report("check");
        report.finds(severity, "unknown-field");
        report.finds(Error, "invalid-value");
    }
}

#[test]
fn a_program_fills_in_its_own_fields() {
    let namespace =
        |name: &str| format!("apiVersion: v1\nkind: Namespace\nmetadata: {{name: '{name}'}}\n");

    for name in ["{{ .Team }}", "{{ lower .Team }}-a", "<< Team >>"] {
        check("team.yaml", &namespace(name)).finds(Note, "invalid-value");
    }
    check("team.yaml", &namespace("{{ .Values.team }}")).finds(Warning, "invalid-value");
}

#[test]
fn a_profile_for_istioctl_needs_no_name() {
    let profile = "\
apiVersion: install.istio.io/v1alpha1
kind: IstioOperator
metadata: {namespace: mesh}
spec: {profile: minimal}
";
    check("mesh.yaml", profile).has_no_errors();

    let named = profile.replace("{namespace: mesh", "{name: mesh, namespace: Mesh");
    check("mesh.yaml", &named).finds(Error, "invalid-value");
}
