//! The recipes of `examples/upgrades/`: the workflow that opens pull requests, and the managers for Renovate.

use std::path::Path;

use regex::Regex;
use serde_json::Value;

use crate::chart_server::at_home;
use crate::comment_server::{CommentServer, TOKEN};
use crate::server::succeed;
use crate::support::{Run, Workspace, read, repository};
use crate::upstream_project::{Project, widgets};

fn run_script(project: &Project, github: &CommentServer) -> Run {
    let binaries = Path::new(env!("CARGO_BIN_EXE_kcheck")).parent().unwrap();
    let path = format!("{}:{}", binaries.display(), std::env::var("PATH").unwrap());

    let mut command = at_home(project.ours.command("bash"), &project.home);
    command
        .arg(repository().join("examples/upgrades/upgrade.sh"))
        .env("PATH", path)
        .env("KCHECK_TOKEN", TOKEN)
        .env("GITHUB_SERVER_URL", &github.url)
        .env("GITHUB_API_URL", format!("{}/api/v3", github.url))
        .env("GITHUB_REPOSITORY", "acme/shop")
        .env("GITHUB_REF_NAME", "main");
    Run::of(command, "")
}

#[test]
#[ignore = "extra: needs curl and jq"]
fn each_upgrade_gets_one_pull_request() {
    let project = Project::locked();
    project.release("v1.4.0", &widgets("v1.4.0", 2));
    project.add_pair("absent", &project.git_upstream("v0.0.1"));
    project.add_pair("plain", &project.git_upstream("v1.2.0"));
    let ours = project.ours.write("plain/all.yaml", widgets("v1.2.0", 1));

    let origin = Workspace::new();
    origin.git("init -q --bare");
    ours.commit()
        .git(&format!("remote add origin {}", origin.path().display()));
    ours.git("push -q origin HEAD:refs/heads/main");

    // The branches are pushed, and GitHub refuses their pull requests.
    let github = CommentServer::start();
    github.state().is_read_only = true;
    run_script(&project, &github).exits(1).says("403");
    let pushed = origin.git("show-ref");

    github.state().is_read_only = false;
    for _ in 0..2 {
        let run = run_script(&project, &github);
        run.exits(1)
            .says("Could not upgrade absent")
            .never_says(TOKEN);
    }
    assert_eq!(origin.git("show-ref"), pushed);
    assert_eq!(ours.git("status --porcelain").trim(), "");

    let pulls = github.state().pull_requests.clone();
    let [plain, conflicted] = &pulls[..] else {
        panic!("{pulls:?}");
    };
    assert_eq!(plain["title"], "Upgrade plain to v1.4.0");
    assert_eq!(plain["base"], "main");
    assert_eq!(plain["draft"], false);
    assert!(
        plain["body"]
            .as_str()
            .unwrap()
            .contains("Review of `plain`")
    );
    assert_eq!(conflicted["head"], "kcheck/widgets-v1.4.0");
    assert_eq!(conflicted["draft"], true);

    let changed = origin.git("diff --name-only main kcheck/plain-v1.4.0");
    assert_eq!(changed.trim(), "kcheck.lock\nkcheck.toml\nplain/all.yaml");
    let upgraded = origin.git("show kcheck/plain-v1.4.0:plain/all.yaml");
    assert_eq!(upgraded.trim(), widgets("v1.4.0", 2).trim());
}

#[test]
#[ignore = "extra: needs actionlint"]
fn the_workflow_passes_actionlint() {
    let workflow = repository().join("examples/upgrades/upgrade.yml");
    let output = succeed(Workspace::new().command("actionlint").arg(workflow));
    assert_eq!(output.trim(), "");
}

#[test]
fn renovate_finds_each_upstream_once() {
    let config = r#"version = 1
[pairs.a]
upstream = { git = "https://example.com/a.git", path = "config/default", version = "v1.2.0" }
kube-version = "1.30"
[pairs.b]
upstream = {git='git@example.com:b/b.git',version='b-2.0.0'}
[pairs.c]
upstream = { chart = "c", repository = "https://charts.example.com", version = "3.0.0" }
[pairs.d]
upstream = { chart = "d", repository = "oci://example.com/charts", version = "4.0.0" }
[pairs.e]
# renovate: datasource=github-releases depName=example/e
upstream = { url = "https://example.com/{version}/install.yaml", version = "v5.0.0" }
[pairs.f]
upstream = "vendor/f"
vars = { version = "6.0.0" }
"#;
    let recipe = read(repository().join("examples/upgrades/renovate.json"));
    let recipe: Value = serde_json::from_str(&recipe).unwrap();

    let mut found = Vec::new();
    for manager in recipe["customManagers"].as_array().unwrap() {
        let files = manager["managerFilePatterns"][0].as_str().unwrap();
        let files = Regex::new(files.trim_matches('/')).unwrap();
        assert!(files.is_match("deploy/kcheck.toml") && !files.is_match("kcheck.lock"));

        let pattern = Regex::new(manager["matchStrings"][0].as_str().unwrap()).unwrap();
        for captures in pattern.captures_iter(config) {
            let groups: Vec<&str> = captures.iter().flatten().map(|it| it.as_str()).collect();
            found.push(groups[1..].join(" "));
        }
    }

    let expected = [
        "https://example.com/a.git v1.2.0",
        "git@example.com:b/b.git b-2.0.0",
        "c https://charts.example.com 3.0.0",
        "d example.com/charts 4.0.0",
        "github-releases example/e v5.0.0",
    ];
    assert_eq!(found, expected);
}
