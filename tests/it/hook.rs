//! The git hook, the pre-commit hook and the GitHub Action, each run as its host runs it.

use std::env;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use crate::server::succeed;
use crate::support::{Workspace, line_of, read, repository};

const WEBHOOK: &str = "deploy/webhook.yaml.j2";

fn yaml(name: &str) -> Value {
    serde_yaml::from_str(&read(repository().join(name))).unwrap()
}

/// A command that finds the built kcheck on PATH, after any in the workspace's `.git/bin`.
fn command(workspace: &Workspace, program: &str) -> Command {
    let git = workspace.path().join(".git");
    let built = Path::new(env!("CARGO_BIN_EXE_kcheck")).parent().unwrap();
    let path = format!(
        "{}/bin:{}:{}",
        git.display(),
        built.display(),
        env::var("PATH").unwrap()
    );
    let mut command = workspace.command(program);
    command
        .env("PATH", path)
        .env("PRE_COMMIT_HOME", git.join("pre-commit"))
        .env("NO_COLOR", "1");
    command
}

/// The exit code, and all that was printed.
fn outcome(command: &mut Command) -> (i32, String) {
    let output = command
        .output()
        .unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    (
        output.status.code().unwrap(),
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap(),
    )
}

/// Commits what is staged, and returns what the hook printed.
#[track_caller]
fn commit(workspace: &Workspace, expected_code: i32) -> String {
    let (code, output) = outcome(command(workspace, "git").args(["commit", "-qm", "change"]));
    assert_eq!(code, expected_code, "{output}");
    output
}

#[track_caller]
fn commit_all(workspace: &Workspace, expected_code: i32) -> String {
    workspace.git("add -A");
    commit(workspace, expected_code)
}

fn with_git_hook() -> Workspace {
    let workspace = Workspace::new();
    workspace.git("init -q");
    fs::copy(
        repository().join("hooks/pre-commit"),
        workspace.path().join(".git/hooks/pre-commit"),
    )
    .unwrap();
    workspace
}

/// Installs `kcheck-system` from a repository that holds the hook definitions, with these settings on top.
fn with_pre_commit(mut hook: Value) -> Workspace {
    let workspace = Workspace::new();
    workspace.git("init -q");
    workspace.write(
        ".git/kcheck/.pre-commit-hooks.yaml",
        read(repository().join(".pre-commit-hooks.yaml")),
    );
    let [.., rev] = ["init -q", "add -A", "commit -qm hooks", "rev-parse HEAD"]
        .map(|arguments| workspace.git(&format!("-C .git/kcheck {arguments}")));
    hook["id"] = json!("kcheck-system");
    let source =
        json!({"repo": workspace.path().join(".git/kcheck"), "rev": rev.trim(), "hooks": [hook]});
    workspace.write(
        ".pre-commit-config.yaml",
        json!({"repos": [source]}).to_string(),
    );
    succeed(command(&workspace, "pre-commit").args(["install", "--install-hooks"]));
    workspace
}

/// Returns what the commit of files that are no manifests printed.
fn judges_commits(workspace: &Workspace) -> String {
    commit_all(
        workspace.write(
            WEBHOOK,
            read(repository().join("fixtures/ours/webhook.yaml.j2")),
        ),
        0,
    );

    workspace
        .edit(WEBHOOK, "caBundle: {{ cert }}", "caBundle: Cg==")
        .git("add -A");
    let place = format!(
        "{WEBHOOK}:{}:",
        line_of(&workspace.read(WEBHOOK), "Cg==").unwrap()
    );
    // A cure that is not staged is not in the commit.
    let output = commit(
        workspace.edit(WEBHOOK, "caBundle: Cg==", "caBundle: {{ cert }}"),
        1,
    );
    assert!(
        output.contains("ca-bundle-lost") && output.contains(&place),
        "{output}"
    );

    workspace.write(
        ".github/workflows/test.yml",
        "on: push\njobs:\n  test:\n    runs-on: ${{ matrix.os }}\n",
    );
    workspace
        .write("config/values.yaml", "replicas: 2\n")
        .write("package.json", "{}")
        .write("README.md", "# Shop\n");
    commit_all(workspace, 0)
}

fn refuses_a_deleted_certificate(workspace: &Workspace) {
    workspace.copy("fixtures/upstream", "deploy");
    commit_all(workspace, 0);
    workspace.git("rm -q deploy/certificate.yaml");
    let output = commit(workspace, 1);
    assert!(output.contains("Certificate"), "{output}");
}

#[test]
fn git_hook_judges_commits() {
    assert_eq!(judges_commits(&with_git_hook()), "");
    refuses_a_deleted_certificate(&with_git_hook());
}

#[test]
#[ignore = "extra: needs pre-commit"]
fn pre_commit_judges_commits() {
    // With `verbose`, pre-commit shows the output of a hook that passes, after two lines of its own.
    let output = judges_commits(&with_pre_commit(json!({"verbose": true})));
    assert!(
        output.contains("Passed") && output.trim().lines().count() == 3,
        "{output}"
    );
    refuses_a_deleted_certificate(&with_pre_commit(
        json!({"always_run": true, "pass_filenames": false}),
    ));
    refuses_a_deleted_certificate(&with_pre_commit(json!({})));
}

#[test]
#[ignore = "extra: needs pre-commit"]
fn pre_commit_chooses_the_changed_files_unless_it_passes_none() {
    for (hook, expected_code) in [
        (json!({"exclude": "^drafts/"}), 0),
        (json!({"pass_filenames": false}), 1),
    ] {
        let workspace = with_pre_commit(hook);
        commit_all(&workspace, 0);
        workspace.write(
            "drafts/map.yaml",
            "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndta: {}\n",
        );
        commit_all(&workspace, expected_code);
    }
}

#[test]
#[ignore = "extra: needs pre-commit"]
fn pre_commit_runs_once_on_many_files() {
    let workspace = with_pre_commit(json!({}));
    let counter = format!(
        "#!/bin/sh\necho run >>.git/runs\nexec '{}' \"$@\"\n",
        env!("CARGO_BIN_EXE_kcheck")
    );
    workspace.write(".git/bin/kcheck", counter);
    fs::set_permissions(
        workspace.path().join(".git/bin/kcheck"),
        fs::Permissions::from_mode(0o755),
    )
    .unwrap();
    for number in 0..200 {
        let manifest =
            format!("apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: map-{number}}}\n");
        workspace.write(&format!("deploy/{number}.yaml"), manifest);
    }
    commit_all(&workspace, 0);
    assert_eq!(workspace.read(".git/runs"), "run\n");

    let run_on_all = || outcome(command(&workspace, "pre-commit").args(["run", "--all-files"]));
    assert_eq!(run_on_all().0, 0);
    workspace
        .edit("deploy/7.yaml", "metadata:", "date: {}\nmetadata:")
        .git("commit -qam unchecked --no-verify");
    let (code, output) = run_on_all();
    assert!(code == 1 && output.contains("deploy/7.yaml:3:"), "{output}");
}

#[test]
fn pre_commit_is_given_each_kind_of_input() {
    let files =
        regex::Regex::new(yaml(".pre-commit-hooks.yaml")[0]["files"].as_str().unwrap()).unwrap();
    let inputs = "a.yaml a.YML a.json a.j2 a.jinja a.jinja2 a.tpl a.tmpl a.gotmpl a/Kustomization kcheck.toml spec.md \
        a.yaml.in a.yml.template a.json.envsubst";
    for name in inputs.split(' ') {
        assert!(files.is_match(name), "{name}");
    }
    assert!(!files.is_match("Cargo.toml") && !files.is_match("main.go"));
}

/// Runs a step of the action. Each of the runner's files is in the workspace, under its variable's name.
fn action_step(workspace: &Workspace, id: &str, variables: &[(&str, &str)]) -> (i32, String) {
    let action = yaml("action.yml");
    let step = action["runs"]["steps"]
        .as_array()
        .unwrap()
        .iter()
        .find(|step| step["id"] == id)
        .unwrap();
    let mut bash = command(workspace, "bash");
    bash.args([
        "--noprofile",
        "--norc",
        "-eo",
        "pipefail",
        "-c",
        step["run"].as_str().unwrap(),
    ]);
    for name in ["GITHUB_OUTPUT", "GITHUB_PATH", "GITHUB_STEP_SUMMARY"] {
        bash.env(name, workspace.write(name, "").path().join(name));
    }
    bash.env("GITHUB_ACTION_PATH", repository())
        .env("RUNNER_TEMP", workspace.path());
    outcome(
        bash.envs([("RUNNER_OS", "Linux"), ("RUNNER_ARCH", "X64")])
            .envs(variables.iter().copied()),
    )
}

#[test]
fn action_builds_only_without_a_kcheck_on_path() {
    let workspace = Workspace::new();
    for (variables, builds) in [(&[][..], false), (&[("PATH", "/usr/bin:/bin")], true)] {
        let (code, output) = action_step(&workspace, "find", variables);
        assert_eq!(code, 0, "{output}");
        assert_eq!(
            workspace
                .read("GITHUB_OUTPUT")
                .starts_with("cache-key=kcheck-"),
            builds
        );
        assert_eq!(
            workspace.read("GITHUB_PATH").ends_with("/kcheck/bin\n"),
            builds
        );
    }
}

#[test]
fn action_reports_and_exits_as_kcheck_does() {
    let workspace = Workspace::new();
    workspace
        .copy("fixtures/upstream", "upstream")
        .copy("fixtures/ours", "our $copy")
        .commit();
    let run = |arguments, sarif_file, expected_code| {
        let (code, output) = action_step(
            &workspace,
            "run",
            &[
                ("KCHECK_ARGS", arguments),
                ("KCHECK_SARIF_FILE", sarif_file),
            ],
        );
        assert_eq!(code, expected_code, "{output}");
        assert_eq!(
            workspace.read("GITHUB_OUTPUT"),
            format!("exit-code={code}\n")
        );
        output
    };
    run("lint upstream", "", 0);
    run("lint absent", "", 2);
    let output = run("compare upstream\n\"our $copy\"", "kcheck.sarif", 1);
    assert!(
        output.contains("::error ") && output.contains("file=our $copy/crd.yaml.j2"),
        "{output}"
    );
    for report in ["GITHUB_STEP_SUMMARY", "kcheck.sarif"] {
        assert!(
            workspace.read(report).contains("invalid-ca-bundle"),
            "{report}"
        );
    }
}
