//! Jinja and Go templates, read with no values.

use crate::manifests::{DEPLOYMENT, config_map, documents};
use crate::support::Severity::{Error, Note};
use crate::support::{Report, Workspace, compare, edit, line_of, lint};

fn against_deployment(template: &str, flags: &str) -> Report {
    let workspace = Workspace::new();
    workspace
        .write("upstream.yaml", DEPLOYMENT)
        .write("ours.yaml.j2", template)
        .write("vars.yaml", "tag: '1.5'\n");
    workspace.report(&format!("compare upstream.yaml ours.yaml.j2 {flags}"))
}

fn with_image(image: &str) -> String {
    edit(DEPLOYMENT, "widgets:1.4", image)
}

#[test]
fn a_hole_fits_any_value_but_its_literal_pieces_must_match() {
    against_deployment(&with_image("{{ image }}"), "")
        .has_no_errors()
        .has_no_drift();
    against_deployment(&with_image("widgets:{{ tag }}"), "")
        .has_no_errors()
        .has_no_drift();
    against_deployment(&with_image("gadgets:{{ tag }}"), "").drifts_only_at("image");
}

#[test]
fn objects_pair_through_holes() {
    let template = edit(
        &with_image("widgets:1.5"),
        "name: widgets",
        "name: {{ app }}",
    );
    against_deployment(&edit(&template, "shop", "{{ namespace }}"), "").drifts_only_at("image");
}

#[test]
fn variables_fill_holes() {
    let template = with_image("widgets:{{ tag }}");
    against_deployment(&template, "--var tag=1.4").has_no_drift();
    for flags in ["--var tag=1.5", "--vars vars.yaml"] {
        let report = against_deployment(&template, flags);
        assert_eq!(
            report.drifts_only_at("image").ours.as_ref().unwrap().value,
            "widgets:1.5"
        );
    }
}

#[test]
fn a_go_template_is_read_whatever_its_extension() {
    let template = edit(
        &with_image("{{ .Values.image | quote }}"),
        "shop",
        "{{ .Release.Namespace }}",
    );
    compare(DEPLOYMENT, &template)
        .has_no_errors()
        .has_no_drift();
}

#[test]
fn braces_in_a_plain_manifest_are_data() {
    let alert = |text| config_map("alerts", &format!("{{summary: '{text} is down'}}"));
    compare(&alert("web"), &alert("{{ $labels.job }}"))
        .has_no_errors()
        .drifts_only_at("data.summary");
}

#[test]
fn every_branch_is_checked_at_its_template_line() {
    for (open, otherwise, close) in [
        ("{% if modern %}", "{% else %}", "{% endif %}"),
        ("{{- if .Values.modern }}", "{{- else }}", "{{- end }}"),
    ] {
        let branches =
            format!("{open}\napiVersion: apps/v1\n{otherwise}\napiVersion: apps/v9\n{close}");
        let template = edit(DEPLOYMENT, "apiVersion: apps/v1", &branches);
        lint(&template, "")
            .finds(Error, "unknown-api")
            .is_at("example.yaml", line_of(&template, "apps/v9"));
    }
}

#[test]
fn one_key_in_both_branches_is_no_duplicate() {
    let data = "\n{% if dark %}\n  colour: black\n{% else %}\n  colour: white\n{% endif %}";
    lint(&config_map("settings", data), "").has_no_errors();
}

#[test]
fn an_unclosed_block_is_a_syntax_error() {
    lint(
        &config_map("settings", "\n{% if dark %}\n  colour: black"),
        "",
    )
    .finds(Error, "syntax-error");
}

#[test]
fn a_literal_in_place_of_a_variable_is_a_regression() {
    let before = edit(&with_image("widgets:{{ tag }}"), "shop", "{{ namespace }}");
    let after = edit(&before, "{{ tag }}", "1.4");
    compare(&before, &after)
        .finds(Error, "hardcoded-variable")
        .is_at("ours.yaml", line_of(&after, "image:"));
    compare(&after, &before).has_no_errors();
    compare(&before, &edit(&before, "{{ tag }}", "{{tag}}"))
        .has_no_errors()
        .has_no_drift();
}

#[test]
fn a_variable_bound_two_ways_is_a_note() {
    let owners = |first: &str, second: &str| {
        let owned = |name, owner| config_map(name, &format!("\n  owner: {owner}"));
        documents(&[&owned("first", first), &owned("second", second)])
    };
    let template = owners("{{ owner }}", "{{ owner }}");
    compare(&owners("alice", "bob"), &template)
        .has_no_errors()
        .finds(Note, "inconsistent-variable")
        .says("owner");
    compare(&owners("alice", "alice"), &template).never_finds("inconsistent-variable");
}

#[test]
#[ignore = "needs kustomize"]
fn a_secret_generated_from_encrypted_files_has_holes() {
    let workspace = Workspace::new();
    for side in ["a", "b"] {
        let ciphertext = format!("ENC[AES256_GCM,data:{},type:str]", side.repeat(80));
        let generator = "secretGenerator:\n- name: s\n  envs: [s.env]\n  files: [s.ini]\n";
        workspace.write(&format!("{side}/kustomization.yaml"), generator);
        workspace.write(
            &format!("{side}/s.ini"),
            format!("[db]\nkey = {ciphertext}\n"),
        );
        workspace.write(
            &format!("{side}/s.env"),
            format!("KEY={ciphertext}\nsops_mac={ciphertext}\nsops_{side}=1\nz=1\n"),
        );
    }
    workspace
        .report("compare a b")
        .has_no_errors()
        .has_no_drift();
    workspace
        .edit("b/s.env", "z=1", "z=2")
        .report("compare a b")
        .drifts_only_at("z");
}
