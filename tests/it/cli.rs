//! Exit codes, inputs and outputs of the command line.

use crate::manifests::{DEPLOYMENT, config_map, documents, object};
use crate::support::Severity::Error;
use crate::support::{Workspace, kcheck, line_of, lint, read, repository};

const DEMO: &str = "compare fixtures/upstream fixtures/ours";

fn workspace() -> Workspace {
    let workspace = Workspace::new();
    workspace
        .write("clean.yaml", config_map("settings", "{colour: blue}"))
        .write("drifted.yaml", config_map("settings", "{colour: red}"))
        .write("warning.yaml", object("v1", "Endpoints", "deprecated", ""))
        .write(
            "error.yaml",
            config_map("settings", "{colour: blue, colour: red}"),
        );
    workspace
}

#[test]
fn fail_on_sets_the_level_that_exits_1() {
    let workspace = workspace();
    for (command, by_default, on_warning) in [
        ("lint clean.yaml", 0, 0),
        ("lint warning.yaml", 0, 1),
        ("lint error.yaml", 1, 1),
        ("compare clean.yaml drifted.yaml", 0, 0),
    ] {
        workspace.kcheck(command).exits(by_default);
        workspace
            .kcheck(&format!("{command} --fail-on error"))
            .exits(by_default);
        workspace
            .kcheck(&format!("{command} --fail-on warning"))
            .exits(on_warning);
    }
    workspace
        .kcheck("compare clean.yaml drifted.yaml --fail-on drift")
        .exits(1);
    workspace
        .kcheck("compare clean.yaml clean.yaml --fail-on drift")
        .exits(0);
}

#[test]
fn compare_lints_only_our_side() {
    workspace().kcheck("compare clean.yaml error.yaml").exits(1);
    workspace().kcheck("compare error.yaml clean.yaml").exits(0);
}

#[test]
fn bad_usage_exits_2() {
    let workspace = workspace();
    for command in [
        "no-such-command",
        "compare clean.yaml",
        "lint clean.yaml --format paper",
        "lint clean.yaml --kube-version soon",
        "lint clean.yaml --kube-version 1.30..1.20",
        "explain no-such-rule",
    ] {
        let run = workspace.kcheck(command);
        assert!(
            run.code == 2 && run.stdout.is_empty() && !run.stderr.is_empty(),
            "{run}"
        );
    }
}

#[test]
fn a_missing_path_exits_2_and_is_named() {
    for command in [
        "lint clean.yaml absent.yaml",
        "compare absent.yaml clean.yaml",
        "show absent.yaml",
    ] {
        workspace().kcheck(command).exits(2).says("absent.yaml");
    }
}

#[test]
fn no_manifest_at_all_exits_2() {
    let workspace = workspace();
    workspace
        .write("other/values.yaml", "replicas: 2\n")
        .write("other/empty.yaml", "");
    for command in [
        "lint other",
        "lint -",
        "compare other clean.yaml",
        "compare clean.yaml other",
    ] {
        workspace.kcheck(command).exits(2);
    }
}

#[test]
fn other_files_in_a_folder_are_skipped_and_counted() {
    let report = Workspace::new()
        .write("app/deep/app.yml", DEPLOYMENT)
        .write("app/values.yaml", "size: 2\n")
        .report("lint app");
    assert_eq!(report.has_no_errors().summary["objects"], 1);
    assert_eq!(report.summary["skipped"][0]["file"], "app/values.yaml");
}

#[test]
fn a_dash_reads_stdin() {
    let workspace = workspace();
    workspace
        .kcheck_with_stdin("lint -", &workspace.read("error.yaml"))
        .exits(1)
        .says("duplicate-key");
    let run = workspace.kcheck_with_stdin(
        "compare clean.yaml - --format json",
        &workspace.read("drifted.yaml"),
    );
    run.report().drifts_only_at("data.colour");
}

#[test]
fn documents_after_a_syntax_error_are_still_checked() {
    let broken = config_map("broken", "{colour: [blue}");
    let text = documents(&[&broken, &config_map("twice", "{size: small, size: large}")]);
    let report = lint(&text, "");
    assert_eq!(report.code, 1);
    report
        .finds(Error, "syntax-error")
        .is_at("example.yaml", line_of(&text, "[blue"));
    report
        .finds(Error, "duplicate-key")
        .is_at("example.yaml", line_of(&text, "size:"));
}

#[test]
fn output_goes_to_the_named_file() {
    let workspace = workspace();
    for format in ["human", "json"] {
        let command = format!("lint error.yaml --format {format}");
        workspace
            .kcheck(&format!("{command} --output report.txt"))
            .exits(1)
            .never_says("duplicate-key");
        assert_eq!(
            workspace.read("report.txt"),
            workspace.kcheck(&command).stdout
        );
    }
    workspace
        .kcheck("lint clean.yaml --output clean.yaml/report.txt")
        .exits(2)
        .says("report.txt");
}

#[test]
fn piped_output_has_no_colour() {
    for command in [
        DEMO,
        "show fixtures/ours",
        "explain",
        "explain invalid-ca-bundle",
        "lint absent.yaml",
        "--help",
    ] {
        kcheck(command).never_says("\u{1b}");
    }
}

#[test]
fn show_prints_objects_as_they_were_read() {
    let merged = config_map("settings", "{<<: {colour: blue}, size: small}");
    let run = Workspace::new()
        .write("app.yaml", merged)
        .kcheck("show app.yaml");
    run.exits(0)
        .says("ConfigMap")
        .says("colour: blue")
        .never_says("<<");
    kcheck("show fixtures/ours")
        .exits(0)
        .says("{{ namespace }}");
}

#[test]
fn explain_prints_a_page_or_the_list() {
    kcheck("explain")
        .exits(0)
        .says("invalid-ca-bundle")
        .says("api-removed");
    kcheck("explain invalid-ca-bundle")
        .exits(0)
        .says("Cg==")
        .never_says("api-removed");
}

#[test]
fn the_demo_finds_the_pasted_placeholder_and_no_other_error() {
    let template = "fixtures/ours/crd.yaml.j2";
    let report = kcheck(&format!("{DEMO} --format json")).exits(1).report();
    assert_eq!(report.errors().len(), 1, "{report}");
    let finding = report.finds(Error, "invalid-ca-bundle");
    finding.is_at(
        template,
        line_of(&read(repository().join(template)), "Cg=="),
    );
    assert_eq!(
        finding.path.as_deref(),
        Some("spec.conversion.webhook.clientConfig.caBundle")
    );

    let run = kcheck(DEMO);
    run.exits(1).says("caBundle: Cg==").says("widgets:1.4");
    assert!(
        run.stdout.lines().count() <= 45,
        "the demo should fit on a screen: {run}"
    );
}

#[test]
fn the_demo_upstream_has_no_error() {
    kcheck("lint fixtures/upstream").exits(0);
}

#[test]
fn help_lists_the_flags_that_affect_a_command_and_the_rest_are_accepted() {
    kcheck("explain --help")
        .exits(0)
        .says("--format")
        .never_says("--kube-version")
        .never_says("sarif");
    kcheck("help spec init")
        .exits(0)
        .says("--var")
        .never_says("--fail-on");
    kcheck("diff --help")
        .exits(0)
        .says("--charts")
        .says("--output")
        .never_says("--fail-on");
    kcheck("lint -h")
        .exits(0)
        .says("Templates and builds:")
        .says("--kube-version")
        .never_says("--ledger");
    kcheck("--help")
        .exits(0)
        .says("compare")
        .never_says("--kustomize-arg");
    kcheck("--kube-version 1.30 explain --partial --ledger x")
        .exits(0)
        .says("invalid-ca-bundle");
}
