//! What people expect of any command-line tool.

use std::process::{Command, Stdio};

use crate::support::{Workspace, kcheck, repository};

const DEMO: &str = "compare fixtures/upstream fixtures/ours";

#[test]
fn quiet_prints_only_what_fails_the_run() {
    kcheck(&format!("{DEMO} --quiet"))
        .exits(1)
        .says("invalid-ca-bundle")
        .never_says("LOG_LEVEL");
    kcheck(&format!("{DEMO} --quiet --fail-on drift")).says("LOG_LEVEL");
    assert_eq!(kcheck("lint fixtures/upstream --quiet").exits(0).stdout, "");
}

#[test]
fn the_short_format_is_one_line_each() {
    let run = kcheck(&format!("{DEMO} --format short"));
    assert!(
        run.stdout
            .starts_with("fixtures/ours/crd.yaml.j2:13:19: error[invalid-ca-bundle] "),
        "{}",
        run.stdout
    );
    assert!(run.stdout.lines().all(|line| line.starts_with("fixtures/")));
}

#[test]
fn one_run_writes_several_formats() {
    let workspace = Workspace::new();
    workspace
        .copy("fixtures/ours", "ours")
        .kcheck("lint ours --format json=a.json --format short=b.txt --color always")
        .exits(1)
        .says("\x1b[");
    assert!(workspace.read("a.json").starts_with('{') && !workspace.read("b.txt").contains('\x1b'));
}

#[test]
fn completions_the_man_page_and_help_know_the_flags() {
    for shell in ["bash", "zsh", "fish", "powershell"] {
        kcheck(&format!("completions {shell}"))
            .exits(0)
            .says("kube-version");
    }
    kcheck("man")
        .exits(0)
        .says(".TH kcheck")
        .says("KCHECK SPEC INIT")
        .says("staged");
    kcheck("compare --help").exits(0).says("Examples:");
}

#[test]
fn a_closed_pipe_keeps_the_exit_code_and_says_nothing() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut command = Command::new(env!("CARGO_BIN_EXE_kcheck"));
    let output = command
        .args(["lint", "fixtures/upstream"])
        .current_dir(repository())
        .stdout(writer)
        .stderr(Stdio::piped())
        .output()
        .unwrap();
    assert_eq!(
        (output.status.code(), &output.stderr[..]),
        (Some(0), &b""[..])
    );
}
