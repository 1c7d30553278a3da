//! A user's repository, and the git repository of the upstream that it follows.

use crate::chart_server::at_home;
use crate::support::{Run, Workspace};

pub struct Project {
    pub ours: Workspace,
    pub upstream: Workspace,
    /// Holds the store.
    pub home: Workspace,
}

/// A release of upstream's manifests, or our copy of one.
pub fn widgets(version: &str, replicas: u32) -> String {
    format!(
        "apiVersion: apps/v1
kind: Deployment
metadata:
  name: widgets
spec:
  replicas: {replicas}
  selector:
    matchLabels: {{app: widgets}}
  template:
    metadata:
      labels: {{app: widgets}}
    spec:
      containers:
      - name: manager
        image: example.com/widgets:{version}
"
    )
}

impl Project {
    /// Upstream has v1.2.0, v1.3.0 and a pre-release. Ours has no pair yet.
    pub fn new() -> Self {
        let project = Self {
            ours: Workspace::new(),
            upstream: Workspace::new(),
            home: Workspace::new(),
        };
        for version in ["v1.2.0", "v1.3.0", "v2.0.0-rc.1"] {
            project.release(version, &widgets(version, 1));
        }
        project.ours.write("kcheck.toml", "version = 1\n");
        project
    }

    /// A project whose pair `widgets` is locked at v1.2.0.
    pub fn locked() -> Self {
        let project = Self::new();
        project.add_pair("widgets", &project.git_upstream("v1.2.0"));
        project.kcheck("sync --write").exits(0);
        project.ours.commit();
        project
    }

    pub fn release(&self, tag: &str, manifests: &str) {
        self.upstream.write("deploy/all.yaml", manifests).commit();
        self.upstream.git(&format!("tag --force {tag}"));
    }

    pub fn address(&self) -> String {
        format!("file://{}", self.upstream.path().display())
    }

    pub fn git_upstream(&self, version: &str) -> String {
        let address = self.address();
        format!("{{ git = \"{address}\", path = \"deploy\", version = \"{version}\" }}")
    }

    /// Our copy is of v1.2.0, with three replicas.
    pub fn add_pair(&self, name: &str, upstream: &str) {
        let pair = format!("\n[pairs.{name}]\nupstream = {upstream}\nours = \"{name}\"\n");
        self.ours
            .write("kcheck.toml", self.ours.read("kcheck.toml") + &pair)
            .write(&format!("{name}/all.yaml"), widgets("v1.2.0", 3));
    }

    pub fn kcheck(&self, arguments: &str) -> Run {
        let command = self.ours.command(env!("CARGO_BIN_EXE_kcheck"));
        Run::of(at_home(command, &self.home), arguments)
    }

    pub fn empty_store(&self) {
        self.kcheck("cache clean").exits(0);
    }

    pub fn is_locked_at(&self, tag: &str) -> bool {
        let commit = self.upstream.git(&format!("rev-parse {tag}"));
        let lock = self.ours.read("kcheck.lock");
        lock.contains(commit.trim()) && lock.contains(&format!("version = \"{tag}\""))
    }
}
