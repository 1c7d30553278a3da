//! The Action's comment and the manual's recipe for GitLab, each run as its host runs it, against a mock of the API.

use std::env;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use crate::comment_server::{BOT, Comment, CommentServer, MOST_CHARACTERS, TOKEN};
use crate::support::{Run, Workspace, read, repository};

const GOOD: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: web}\ndata:\n";

struct Job {
    workspace: Workspace,
    server: CommentServer,
}

impl Job {
    fn new() -> Self {
        let workspace = Workspace::new();
        let event = json!({"pull_request": {"number": 7, "head": {"sha": "abc1234"}}});
        workspace
            .write("event.json", event.to_string())
            .write("good.yaml", format!("{GOOD}  log: info\n"))
            .write("bad.yaml", format!("{GOOD}  port: 80\n"));
        Self {
            workspace,
            server: CommentServer::start(),
        }
    }

    /// A shell with the built kcheck on PATH, and with no proxy or token of the machine's.
    fn shell(&self, program: &str) -> Command {
        let built = Path::new(env!("CARGO_BIN_EXE_kcheck")).parent().unwrap();
        let path = format!("{}:{}", built.display(), env::var("PATH").unwrap());
        let mut shell = self.workspace.command(program);
        shell
            .env_clear()
            .env("PATH", path)
            .env("HOME", self.workspace.path())
            .env("TMPDIR", self.workspace.path());
        shell
    }

    /// Runs a step of action.yml, where `values` stand for the expressions in its `env`.
    fn step(&self, id: &str, values: &[(&str, &str)]) -> Run {
        let action: Value = serde_yaml::from_str(&read(repository().join("action.yml"))).unwrap();
        let steps = action["runs"]["steps"].as_array().unwrap();
        let step = steps.iter().find(|step| step["id"] == id).unwrap();
        let folder = self.workspace.path();

        let mut bash = self.shell("bash");
        bash.args(["-eo", "pipefail", "-c", step["run"].as_str().unwrap()]);
        for (name, text) in step["env"].as_object().unwrap() {
            let mut text = text.as_str().unwrap().to_owned();
            text = text.replace("${{ runner.temp }}", folder.to_str().unwrap());
            for (expression, value) in values {
                text = text.replace(&format!("${{{{ {expression} }}}}"), value);
            }
            assert!(!text.contains("${{"), "{name} is {text}");
            bash.env(name, text);
        }

        let summary = format!("{id}-summary.md");
        self.workspace.write(&summary, "");
        bash.env("GITHUB_STEP_SUMMARY", folder.join(summary))
            .env("GITHUB_OUTPUT", folder.join("output"))
            .env("GITHUB_EVENT_PATH", folder.join("event.json"))
            .env("GITHUB_ACTION_PATH", repository())
            .env("GITHUB_API_URL", format!("{}/api/v3", self.server.url))
            .env("GITHUB_SERVER_URL", &self.server.url)
            .env("GITHUB_REPOSITORY", "acme/shop")
            .env("GITHUB_RUN_ID", "12")
            .env("GITHUB_WORKFLOW", "CI")
            .env("GITHUB_JOB", "kcheck")
            .env("RUNNER_TEMP", folder);
        Run::of(bash, "")
    }

    fn check(&self, arguments: &str) -> Run {
        self.step(
            "run",
            &[("inputs.args", arguments), ("inputs.sarif-file", "")],
        )
    }

    fn comment(&self, check: &Run, key: &str, token: &str) -> Run {
        let values = [
            ("inputs.comment-key", key),
            ("inputs.token", token),
            ("steps.run.outputs.exit-code", &check.code.to_string()),
        ];
        let run = self.step("comment", &values);
        run.exits(0).never_says(TOKEN);
        run
    }

    /// Runs both steps, and returns the run of the one that comments.
    fn act(&self, arguments: &str, exit_code: i32) -> Run {
        self.comment(self.check(arguments).exits(exit_code), "", TOKEN)
    }

    #[track_caller]
    fn only_comment(&self) -> String {
        let comments = self.server.comments();
        assert_eq!(comments.len(), 1, "{comments:?}");
        comments[0].body.clone()
    }

    /// Moves the only comment to the second page, behind copies by someone else and other comments by the bot.
    fn bury_comment(&self) -> Vec<Comment> {
        let body = self.only_comment();
        let quote = Comment {
            author: BOT,
            body: format!("> {body}"),
        };
        let copy = Comment {
            author: "someone",
            body,
        };
        let others = [vec![copy; 50], vec![quote; 50]].concat();
        self.server.state().comments.splice(0..0, others.clone());
        others
    }

    fn gitlab_note(&self, token: &str) -> Run {
        let page = read(repository().join("docs/pull-requests.md"));
        let block = page.rsplit("```yaml\n").next().unwrap();
        let recipe: Value = serde_yaml::from_str(block.split("```").next().unwrap()).unwrap();

        let mut shell = self.shell("sh");
        shell
            .args(["-c", recipe["kcheck"]["after_script"][0].as_str().unwrap()])
            .env("CI_API_V4_URL", format!("{}/api/v4", self.server.url))
            .env("CI_MERGE_REQUEST_PROJECT_ID", "3")
            .env("CI_MERGE_REQUEST_IID", "7")
            .env("CI_JOB_NAME_SLUG", "kcheck")
            .env("KCHECK_GITLAB_TOKEN", token);
        Run::of(shell, "")
    }
}

#[test]
#[ignore = "extra: needs curl, git and jq"]
fn one_comment_follows_the_check_whatever_its_exit_code() {
    let job = Job::new();
    job.act("lint bad.yaml", 1).says("Commented");
    let body = job.only_comment();
    assert!(body.contains(&job.workspace.read("run-summary.md")));
    assert!(body.contains("wrong-type") && body.contains("runs/12) on abc1234"));

    job.act("lint good.yaml", 0).says("Updated");
    assert!(job.only_comment().contains("0 errors"));

    job.act("lint absent.yaml", 2).says("Updated");
    let body = job.only_comment();
    assert!(body.contains("exited with 2") && !body.contains("0 errors"));
}

#[test]
#[ignore = "extra: needs curl, git and jq"]
fn only_its_own_comment_is_updated_even_on_a_second_page() {
    let job = Job::new();
    job.act("lint bad.yaml", 1);
    let others = job.bury_comment();

    job.act("lint good.yaml", 0).says("Updated");
    let comments = job.server.comments();
    assert_eq!((comments.len(), &comments[..100]), (101, &others[..]));
    assert!(comments[100].body.contains("0 errors"));

    job.server.state().comments.pop();
    job.act("lint good.yaml", 0).says("Commented");
    assert_eq!(job.server.comments(), comments);
}

#[test]
#[ignore = "extra: needs curl, git and jq"]
fn each_key_has_a_comment_and_text_stays_text() {
    let job = Job::new();
    let check = job.check("lint good.yaml");
    let report = "`$(echo a) \"b\" \\n %s é`\n";
    job.workspace.write("kcheck-report.md", report);

    for outcome in ["Commented", "Updated"] {
        for key in ["", "staging --> \"production\""] {
            job.comment(&check, key, TOKEN).says(outcome);
        }
    }
    let comments = job.server.comments();
    assert_eq!(comments.len(), 2);
    assert!(comments[1].body.contains(report) && !comments[1].body.contains("production"));
}

#[test]
#[ignore = "extra: needs curl, git and jq"]
fn without_a_comment_the_job_summary_has_the_report_and_the_reason() {
    let job = Job::new();
    let check = job.check("lint bad.yaml");
    assert!(job.workspace.read("run-summary.md").contains("wrong-type"));
    let falls_back = |token, level, reason| {
        job.comment(&check, "", token).says(level).says(reason);
        assert!(job.workspace.read("comment-summary.md").contains(reason));
        assert_eq!(job.server.comments(), []);
    };

    job.server.state().is_read_only = true;
    falls_back(TOKEN, "::notice::", "read-only");
    job.server.state().is_read_only = false;
    falls_back("expired", "::warning::", "HTTP 401");
    job.server.state().is_listing_broken = true;
    falls_back(TOKEN, "::warning::", "HTTP 502");

    job.server.state().requests = 0;
    falls_back("", "::notice::", "the token is empty");
    job.workspace.write("event.json", r#"{"ref": "main"}"#);
    falls_back(TOKEN, "::notice::", "not for a pull request");
    assert_eq!(job.server.state().requests, 0);
}

#[test]
#[ignore = "extra: needs curl, git and jq"]
fn a_long_report_fits_in_a_comment() {
    let job = Job::new();
    let faults: String = (0..1500).map(|n| format!("  port{n}: {n}\n")).collect();
    job.workspace.write("bad.yaml", format!("{GOOD}{faults}"));
    let check = job.check("lint bad.yaml");
    job.comment(&check, "", TOKEN).says("Commented");
    let body = job.only_comment();
    assert!(body.len() > 60_000 && body.contains(&job.workspace.read("run-summary.md")));

    // The kcheck on a runner's PATH may be another version, with another limit.
    let line = "- `ééééééééé`\n";
    job.workspace.write("kcheck-report.md", line.repeat(9000));
    job.comment(&check, "", TOKEN).says("Updated");
    let body = job.only_comment();
    assert!(body.len() <= MOST_CHARACTERS && body.contains("is cut"));
    assert_eq!(body.matches("- `").count(), body.matches(line).count());
}

#[test]
#[ignore = "extra: needs curl and jq"]
fn the_gitlab_recipe_keeps_one_note() {
    let job = Job::new();
    job.gitlab_note("").exits(0).says("No token");
    job.gitlab_note(TOKEN).exits(0).never_says(TOKEN);
    assert!(job.only_comment().contains("wrote no report"));

    let others = job.bury_comment();
    job.workspace
        .kcheck("lint bad.yaml --format human --format markdown=kcheck.md")
        .exits(1);
    job.gitlab_note(TOKEN).exits(0);
    let notes = job.server.comments();
    assert_eq!((notes.len(), &notes[..100]), (101, &others[..]));
    assert!(notes[100].body.ends_with(&job.workspace.read("kcheck.md")));

    job.server.state().is_listing_broken = true;
    job.gitlab_note(TOKEN).says("502");
    assert_eq!(job.server.comments(), notes);
}
