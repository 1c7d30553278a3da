//! kcheck's verdicts against a real API server's.

use std::collections::BTreeSet;
use std::process::Command;

use tempfile::TempDir;

use crate::support::{repository, shared};

/// A throwaway API server on loopback, stopped when dropped.
pub struct Server(TempDir);

impl Server {
    pub fn start() -> Self {
        let server = Self(TempDir::new().unwrap());
        succeed(&mut server.script("start"));
        server
    }

    fn script(&self, verb: &str) -> Command {
        let mut command = Command::new(shared().join("verdicts/server.sh"));
        command.arg(verb).arg(self.0.path());
        command
    }

    pub fn kubeconfig(&self) -> std::path::PathBuf {
        self.0.path().join("kubeconfig")
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.script("stop").status();
    }
}

#[track_caller]
pub fn succeed(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    let (stdout, stderr) = (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    assert!(output.status.success(), "{command:?}\n{stdout}\n{stderr}");
    stdout.into_owned()
}

/// The recorded verdicts that kcheck may disagree with: each as `miss: ID` or `false error: ID`, and why.
const ALLOWED_DISAGREEMENTS: [(&str, &str); 0] = [];

fn score() -> Command {
    let mut command = Command::new(shared().join("verdicts/score.py"));
    command.arg(env!("CARGO_BIN_EXE_kcheck"));
    command
}

/// Asserts that kcheck disagrees with the server on just these. The script's exit code would allow 5%.
#[track_caller]
fn disagrees_only_on(score: &mut Command, allowed: &[(&str, &str)]) {
    let output = score.output().unwrap_or_else(|error| panic!("cannot run {score:?}: {error}"));
    let text = String::from_utf8_lossy(&output.stdout);
    let mut lines: Vec<&str> = text.lines().collect();
    let total = lines.pop().filter(|total| total.starts_with("caught ") && !total.starts_with("caught 0/"));
    println!("{}", total.unwrap_or_else(|| panic!("no score: {text}{}", String::from_utf8_lossy(&output.stderr))));
    let name = |line: &&str| line.split(": ").take(2).collect::<Vec<_>>().join(": ");
    let found: BTreeSet<String> = lines.iter().map(name).collect();
    assert_eq!(found, allowed.iter().map(|(name, _)| (*name).to_owned()).collect(), "{text}");
}

#[test]
#[ignore = "extra: needs ../shared"]
fn recorded_verdicts_agree() {
    disagrees_only_on(&mut score(), &ALLOWED_DISAGREEMENTS);
}

/// `KCHECK_SEED` picks other mutations.
fn seed() -> String {
    std::env::var("KCHECK_SEED").unwrap_or("1".into())
}

#[test]
#[ignore = "extra: needs ../shared, kube-apiserver, etcd and PyYAML"]
fn verdicts_on_mutated_objects_agree() {
    let server = Server::start();
    let mut record = Command::new(repository().join("tests/differential/record.py"));
    let records = server.0.path().join("verdicts.jsonl");
    std::fs::write(&records, succeed(record.arg(server.kubeconfig()).args(["--seed", &seed()]))).unwrap();
    disagrees_only_on(score().arg(records), &[]);
}

#[test]
#[ignore = "extra: needs ../shared, kube-apiserver, etcd and PyYAML"]
fn warnings_and_pod_security_agree() {
    let server = Server::start();
    let mut compare = Command::new(repository().join("tests/differential/admission.py"));
    compare.arg(server.kubeconfig()).arg(env!("CARGO_BIN_EXE_kcheck"));
    println!("{}", succeed(compare.args(["--seed", &seed()])));
}
