//! kcheck's verdicts against a real API server's.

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

fn score() -> Command {
    let mut command = Command::new(shared().join("verdicts/score.py"));
    command.arg(env!("CARGO_BIN_EXE_kcheck"));
    command
}

#[test]
#[ignore = "extra: needs ../shared"]
fn recorded_verdicts_agree() {
    println!("{}", succeed(&mut score()));
}

/// `KCHECK_SEED` picks other mutations.
#[test]
#[ignore = "extra: needs ../shared, kube-apiserver, etcd and PyYAML"]
fn verdicts_on_mutated_objects_agree() {
    let server = Server::start();
    let seed = std::env::var("KCHECK_SEED").unwrap_or("1".into());
    let mut record = Command::new(repository().join("tests/differential/record.py"));
    let records = server.0.path().join("verdicts.jsonl");
    std::fs::write(&records, succeed(record.arg(server.kubeconfig()).args(["--seed", &seed]))).unwrap();
    println!("{}", succeed(score().arg(records)));
}
