//! kcheck's verdicts against a real API server's.

use std::process::Command;

use rayon::prelude::*;
use serde::Deserialize;

use crate::api_server::Server;
use crate::support::{Workspace, read, repository, shared};

#[track_caller]
pub fn succeed(command: &mut Command) -> String {
    let output = command
        .output()
        .unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    let (stdout, stderr) = (
        String::from_utf8_lossy(&output.stdout),
        String::from_utf8_lossy(&output.stderr),
    );
    assert!(output.status.success(), "{command:?}\n{stdout}\n{stderr}");
    stdout.into_owned()
}

/// What a 1.34 server said to a create, or to an update of `before`.
#[derive(Deserialize)]
struct Verdict {
    id: String,
    crds: Option<String>,
    before: Option<String>,
    manifest: String,
    accepted: bool,
    message: Option<String>,
}

impl Verdict {
    fn disagreement(&self) -> Option<String> {
        let workspace = Workspace::new();
        let file = |name: &str, text: &String| {
            workspace.write(name, text);
            format!("{name} ")
        };
        let crds = self
            .crds
            .as_ref()
            .map(|text| format!("--crds {}", file("crds.yaml", text)))
            .unwrap_or_default();
        let command = self.before.as_ref().map_or("lint ".into(), |text| {
            format!("compare {}", file("before.yaml", text))
        });
        let manifest = file("manifest.yaml", &self.manifest);
        let run = workspace.kcheck(&format!(
            "{command}{manifest}{crds}--partial --kube-version 1.34 --format short"
        ));
        (run.code != i32::from(!self.accepted))
            .then(|| format!("{}: the server said {:?}, and {run}", self.id, self.message))
    }
}

/// `lines` has a verdict in JSON on each.
#[track_caller]
fn agrees_with(lines: &str) {
    let verdicts: Vec<Verdict> = lines
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    let refused = verdicts.iter().filter(|verdict| !verdict.accepted).count();
    println!(
        "the server refused {refused} and accepted {}",
        verdicts.len() - refused
    );
    let disagreements: Vec<String> = verdicts
        .par_iter()
        .filter_map(Verdict::disagreement)
        .collect();
    assert!(
        refused > 100 && disagreements.is_empty(),
        "{}",
        disagreements.join("\n")
    );
}

#[test]
#[ignore = "extra: needs the reference data"]
fn reference_data_has_verdicts_that_agree() {
    agrees_with(&read(shared().join("verdicts/verdicts.jsonl")));
}

/// `KCHECK_SEED` picks other mutations.
fn seed() -> String {
    std::env::var("KCHECK_SEED").unwrap_or("1".into())
}

#[test]
#[ignore = "extra: needs kube-apiserver, etcd, kubectl and PyYAML"]
fn verdicts_on_mutated_objects_agree() {
    let server = Server::start();
    let mut record = Command::new(repository().join("tests/differential/record.py"));
    agrees_with(&succeed(
        record.arg(server.kubeconfig()).args(["--seed", &seed()]),
    ));
}

#[test]
#[ignore = "extra: needs kube-apiserver, etcd, kubectl and PyYAML"]
fn warnings_and_pod_security_agree() {
    let server = Server::start();
    let mut compare = Command::new(repository().join("tests/differential/admission.py"));
    compare
        .arg(server.kubeconfig())
        .arg(env!("CARGO_BIN_EXE_kcheck"));
    println!("{}", succeed(compare.args(["--seed", &seed()])));
}

#[test]
#[ignore = "extra: needs kube-apiserver, etcd, kubectl and PyYAML"]
fn admission_policies_agree() {
    let server = Server::start();
    let mut compare = Command::new(repository().join("tests/differential/policies.py"));
    compare
        .arg(server.kubeconfig())
        .arg(env!("CARGO_BIN_EXE_kcheck"));
    println!("{}", succeed(compare.args(["--seed", &seed()])));
}
