//! A repository for the tests of the cache, whose builds can be counted.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use crate::support::Workspace;

pub const POD: &str = "apiVersion: v1\nkind: Pod\nmetadata: {name: web}\nspec:\n  containers: [{name: a, image: a}]\n";
pub const OVERLAY: &str = "resources: [../base]\npatches: [{path: patch.yaml}]\n";
pub const TEMPLATE: &str =
    "apiVersion: v1\nkind: Service\nmetadata: {name: web}\nspec:\n  ports: [{port: PORT}]\n";

pub fn patch(spec: &str) -> String {
    format!("apiVersion: v1\nkind: Pod\nmetadata: {{name: web}}\nspec: {{{spec}}}\n")
}

/// An overlay and a chart, with programs that log each build and a cache of their own.
pub struct Project {
    pub repository: Workspace,
    pub home: Workspace,
}

impl Project {
    pub fn new() -> Self {
        let project = Self {
            repository: Workspace::new(),
            home: Workspace::new(),
        };
        (project
            .repository
            .write("base/pod.yaml", POD)
            .write("base/kustomization.yaml", "resources: [pod.yaml]\n"))
        .write("prod/kustomization.yaml", OVERLAY)
        .write("prod/patch.yaml", patch("dnsPolicy: Default"))
        .write(
            "chart/Chart.yaml",
            "apiVersion: v2\nname: web\nversion: 1.0.0\n",
        )
        .write("chart/values.yaml", "port: 80\n")
        .write(
            "chart/templates/all.yaml",
            TEMPLATE.replace("PORT", "{{ .Values.port }}"),
        )
        .commit();
        project.home.write("version", "1").write("builds", "");
        for name in ["kustomize", "helm"] {
            let (real, home) = (which::which(name).unwrap(), project.home.path());
            let script = format!(
                "#!/bin/sh\n[ \"$1\" = version ] && exec cat {home:?}/version\n\
                 echo {name} >>{home:?}/builds\nexec {real:?} \"$@\"\n"
            );
            project.home.write(&format!("bin/{name}"), script);
            fs::set_permissions(
                home.join("bin").join(name),
                fs::Permissions::from_mode(0o755),
            )
            .unwrap();
        }
        project
    }

    pub fn command(&self, arguments: &str) -> std::process::Command {
        let path = format!(
            "{}/bin:{}",
            self.home.path().display(),
            std::env::var("PATH").unwrap()
        );
        let mut command = self.repository.command(env!("CARGO_BIN_EXE_kcheck"));
        command.args(arguments.split_whitespace()).env("PATH", path);
        command.env("XDG_CACHE_HOME", self.home.path().join("cache"));
        command
    }

    /// The exit code and all that it prints.
    pub fn report(&self, arguments: &str) -> String {
        let output = self
            .command(arguments)
            .args(["--format", "json"])
            .output()
            .unwrap();
        format!(
            "{}\n{}",
            output.status,
            String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
        )
    }

    /// The programs that a run starts to build something, in order of their names.
    pub fn builds(&self, arguments: &str) -> String {
        self.home.write("builds", "");
        self.report(arguments);
        let mut names: Vec<String> = self
            .home
            .read("builds")
            .lines()
            .map(str::to_owned)
            .collect();
        names.sort();
        names.join(" ")
    }

    pub fn folder(&self) -> PathBuf {
        self.home.path().join("cache/kcheck/builds")
    }

    pub fn entries(&self) -> Vec<PathBuf> {
        let files = fs::read_dir(self.folder())
            .into_iter()
            .flatten()
            .map(|entry| entry.unwrap().path());
        files
            .filter(|path| path.file_name().unwrap().len() == 64)
            .collect()
    }
}
