//! How the Action gets its programs, from releases on loopback. The release workflow's own steps pack kcheck's.

use std::env;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use serde_json::Value;

use crate::chart_server::FileServer;
use crate::server::succeed;
use crate::support::{Run, Workspace, read, repository};

const TAG: &str = concat!("v", env!("CARGO_PKG_VERSION"));
const COMMIT: &str = "0123456789abcdef0123456789abcdef01234567";
const RELEASE: &str = concat!(
    "www/acme/kcheck/releases/download/v",
    env!("CARGO_PKG_VERSION")
);
const RELEASE_WORKFLOW: &str = ".github/workflows/release.yml";

/// A runner as GitHub names it, and as the releases of kcheck and of the two tools do.
#[derive(Clone, Copy)]
struct Platform {
    system: &'static str,
    processor: &'static str,
    target: &'static str,
    go_name: &'static str,
}

const LINUX: Platform = platform("Linux", "X64", "x86_64-unknown-linux-musl", "linux-amd64");
const PLATFORMS: [Platform; 5] = [
    LINUX,
    platform(
        "Linux",
        "ARM64",
        "aarch64-unknown-linux-musl",
        "linux-arm64",
    ),
    platform("macOS", "X64", "x86_64-apple-darwin", "darwin-amd64"),
    platform("macOS", "ARM64", "aarch64-apple-darwin", "darwin-arm64"),
    platform("Windows", "X64", "x86_64-pc-windows-msvc", "windows-amd64"),
];

const fn platform(
    system: &'static str,
    processor: &'static str,
    target: &'static str,
    go_name: &'static str,
) -> Platform {
    Platform {
        system,
        processor,
        target,
        go_name,
    }
}

impl Platform {
    fn binary(&self, program: &str) -> String {
        match self.system {
            "Windows" => format!("{program}.exe"),
            _ => program.to_owned(),
        }
    }

    /// A stand-in for a released program, which says what it is.
    fn program(&self, name: &str) -> String {
        format!("#!/bin/sh\necho {name} for {}\n", self.target)
    }
}

fn yaml(name: &str) -> Value {
    serde_yaml::from_str(&read(repository().join(name))).unwrap()
}

fn step<'a>(steps: &'a Value, key: &str, value: &str) -> &'a Value {
    let mut steps = steps.as_array().unwrap().iter();
    steps.find(|step| step[key] == value).unwrap()
}

/// Runs a script as GitHub does, with no kcheck, proxy or token of the machine's.
fn bash(folder: &Workspace, script: &str) -> Command {
    let path = env::var_os("PATH").unwrap();
    let folders = env::split_paths(&path).filter(|folder| !folder.join("kcheck").exists());

    let mut bash = folder.command("bash");
    bash.args(["-eo", "pipefail", "-c", script])
        .env_clear()
        .env("PATH", env::join_paths(folders).unwrap())
        .env("HOME", folder.path());
    bash
}

/// A server with a release of kcheck for each of these platforms.
fn released(platforms: &[Platform]) -> FileServer {
    let jobs = &yaml(RELEASE_WORKFLOW)["jobs"];
    let pack = &step(&jobs["build"]["steps"], "name", "Pack the archive")["run"];
    let list = &step(
        &jobs["release"]["steps"],
        "name",
        "List the sums and the commit",
    )["run"];

    let server = FileServer::start();
    let files = &server.files;
    files.write("README.md", "").write("LICENSE-MIT", "");
    fs::create_dir(files.path().join("dist")).unwrap();

    // Functions stand in for the programs of the workflow's runners.
    let stand_ins = "kcheck() { :; }\n7z() { python3 -m zipfile -c \"$2\" \"$3\"; }";
    for platform in platforms {
        let binary = format!(
            "target/{}/dist/{}",
            platform.target,
            platform.binary("kcheck")
        );
        files.write(&binary, platform.program("kcheck"));

        let mut pack = bash(files, &format!("{stand_ins}\n{}", pack.as_str().unwrap()));
        succeed(pack.envs([("TARGET", platform.target), ("RUNNER_OS", platform.system)]));
    }

    let publish = format!("mkdir -p {RELEASE}\nmv dist/* {RELEASE}\ncd {RELEASE}");
    let mut list = bash(files, &format!("{publish}\n{}", list.as_str().unwrap()));
    succeed(list.env("GITHUB_SHA", COMMIT));
    server
}

/// A server with kustomize 5.8.1 and Helm 4.2.0, laid out as their projects do it.
fn with_tools(platform: Platform) -> FileServer {
    let server = FileServer::start();
    let kustomize = platform.binary("kustomize");
    let helm = format!("{}/{}", platform.go_name, platform.binary("helm"));
    server
        .files
        .write(&kustomize, platform.program("kustomize"))
        .write(&helm, platform.program("helm"));

    let (pack, extension) = match platform.system {
        "Windows" => ("python3 -m zipfile -c", "zip"),
        _ => ("tar -czf", "tar.gz"),
    };
    let dashed = platform.go_name;
    let underscored = dashed.replace('-', "_");
    let script = format!(
        "mkdir -p www/kustomize/v5.8.1
         {pack} www/kustomize/v5.8.1/kustomize_v5.8.1_{underscored}.{extension} {kustomize}
         {pack} www/helm-v4.2.0-{dashed}.{extension} {dashed}
         cd www
         sha256sum helm-* >helm-v4.2.0-{dashed}.{extension}.sha256sum
         cd kustomize/v5.8.1
         sha256sum kustomize_* >checksums.txt"
    );
    succeed(&mut bash(&server.files, &script));
    server
}

struct Runner<'a> {
    server: &'a FileServer,
    platform: Platform,
    temporary: Workspace,
}

impl<'a> Runner<'a> {
    fn new(server: &'a FileServer, platform: Platform) -> Self {
        let temporary = Workspace::new();
        temporary.write("output", "").write("path", "");
        Self {
            server,
            platform,
            temporary,
        }
    }

    /// Runs a step of action.yml, where `values` stand for the expressions in its `env`.
    fn step(&self, id: &str, values: &[(&str, &str)]) -> Run {
        let action = yaml("action.yml");
        let step = step(&action["runs"]["steps"], "id", id);
        let mut bash = bash(&self.temporary, step["run"].as_str().unwrap());

        for (name, text) in step["env"].as_object().unwrap() {
            let is_meant =
                |(expression, _): &&(&str, &str)| *text == format!("${{{{ {expression} }}}}");
            bash.env(name, values.iter().find(is_meant).unwrap().1);
        }

        let folder = self.temporary.path();
        bash.env("GITHUB_ACTION_PATH", repository())
            .env("GITHUB_OUTPUT", folder.join("output"))
            .env("GITHUB_PATH", folder.join("path"))
            .env("GITHUB_SERVER_URL", &self.server.address)
            .env("KCHECK_KUSTOMIZE_RELEASES", &self.server.address)
            .env("KCHECK_HELM_RELEASES", &self.server.address)
            .env("RUNNER_OS", self.platform.system)
            .env("RUNNER_ARCH", self.platform.processor)
            .env("RUNNER_TEMP", folder);
        Run::of(bash, "")
    }

    fn find_kcheck(&self, reference: &str) -> Run {
        let repository = ("github.action_repository", "acme/kcheck");
        self.step("find", &[repository, ("github.action_ref", reference)])
    }

    fn install_tools(&self, kustomize: &str, helm: &str) -> Run {
        let kustomize = ("inputs.kustomize-version", kustomize);
        self.step("tools", &[kustomize, ("inputs.helm-version", helm)])
    }

    fn builds_from_source(&self) -> bool {
        self.temporary.read("output").contains("cache-key=kcheck-")
    }

    /// Whether later steps have this program on their PATH, as the executable that was released for this runner.
    fn has(&self, program: &str) -> bool {
        for folder in self.temporary.read("path").lines() {
            let path = format!("{folder}/{}", self.platform.binary(program));
            if let Ok(file) = fs::metadata(&path) {
                assert_eq!(read(&path), self.platform.program(program));
                assert_ne!(file.permissions().mode() & 0o100, 0);
                return true;
            }
        }
        false
    }
}

#[test]
fn the_workflow_builds_for_the_platforms_that_are_tested() {
    let workflow = yaml(RELEASE_WORKFLOW);
    let builds = &workflow["jobs"]["build"]["strategy"]["matrix"]["include"];
    let targets: Vec<&Value> = builds
        .as_array()
        .unwrap()
        .iter()
        .map(|build| &build["target"])
        .collect();

    assert_eq!(targets, PLATFORMS.map(|platform| platform.target));
}

#[test]
#[ignore = "extra: needs curl, python3 and unzip"]
fn a_tag_takes_the_binary_for_the_runner() {
    let server = released(&PLATFORMS);
    for platform in PLATFORMS {
        let runner = Runner::new(&server, platform);
        runner.find_kcheck(TAG).exits(0);

        assert!(runner.has("kcheck"), "{}", platform.target);
        assert!(!runner.builds_from_source());
    }
}

#[test]
#[ignore = "extra: needs curl"]
fn only_the_released_commit_takes_the_binary() {
    let server = released(&[LINUX]);
    let later_commit = COMMIT.replace('0', "f");

    for reference in [COMMIT, &later_commit, "main", "v0.0.0", ""] {
        let runner = Runner::new(&server, LINUX);
        runner.find_kcheck(reference).exits(0);

        assert_eq!(runner.has("kcheck"), reference == COMMIT, "{reference}");
        assert_eq!(runner.builds_from_source(), reference != COMMIT);
    }
}

#[test]
#[ignore = "extra: needs curl"]
fn a_wrong_sum_fails_the_job() {
    let server = released(&[LINUX]);
    let sums = format!("{}  kcheck-{}.tar.gz\n", "0".repeat(64), LINUX.target);
    server.files.write(&format!("{RELEASE}/SHA256SUMS"), sums);

    let runner = Runner::new(&server, LINUX);
    runner
        .find_kcheck(TAG)
        .exits(1)
        .says("does not match its checksum");

    assert!(!runner.has("kcheck"));
    assert!(!runner.builds_from_source());
}

#[test]
#[ignore = "extra: needs curl"]
fn a_release_that_lacks_a_file_is_built_from_source() {
    for name in [
        "COMMIT",
        "SHA256SUMS",
        "kcheck-x86_64-unknown-linux-musl.tar.gz",
    ] {
        let server = released(&[LINUX]);
        fs::remove_file(server.files.path().join(RELEASE).join(name)).unwrap();

        let runner = Runner::new(&server, LINUX);
        let reason = format!("built from source, because {name} could not be downloaded");
        runner.find_kcheck(COMMIT).exits(0).says(&reason);

        assert!(!runner.has("kcheck"));
        assert!(runner.builds_from_source());
    }
}

#[test]
#[ignore = "extra: needs curl"]
fn a_runner_with_no_binary_builds_from_source() {
    let server = released(&[LINUX]);
    for (processor, reason) in [
        ("ARM64", "SHA256SUMS does not list"),
        ("ARM", "no binary is released"),
    ] {
        let runner = Runner::new(&server, Platform { processor, ..LINUX });
        runner.find_kcheck(TAG).exits(0).says(reason);

        assert!(runner.builds_from_source());
    }
}

#[test]
#[ignore = "extra: needs curl, python3 and unzip"]
fn the_tools_are_installed_for_the_runner() {
    for platform in PLATFORMS {
        let server = with_tools(platform);
        let runner = Runner::new(&server, platform);
        runner.install_tools("5.8.1", "v4.2.0").exits(0);

        assert!(
            runner.has("kustomize") && runner.has("helm"),
            "{}",
            platform.target
        );
    }
}

#[test]
#[ignore = "extra: needs curl"]
fn a_tool_that_is_not_asked_for_is_left_alone() {
    let server = with_tools(LINUX);
    let runner = Runner::new(&server, LINUX);
    runner.install_tools("", "4.2.0").exits(0);

    assert!(runner.has("helm"));
    assert!(!runner.has("kustomize"));
}

#[test]
#[ignore = "extra: needs curl"]
fn a_tool_that_is_damaged_or_missing_fails_the_job() {
    let server = with_tools(LINUX);
    server
        .files
        .write(
            "www/kustomize/v5.8.1/kustomize_v5.8.1_linux_amd64.tar.gz",
            "damaged",
        )
        .write("www/helm-v4.2.0-linux-amd64.tar.gz", "damaged");

    for (kustomize, helm, reason) in [
        ("5.8.1", "", "does not match its checksum"),
        ("", "4.2.0", "does not match its checksum"),
        ("5.0.0", "", "checksums.txt could not be downloaded"),
        ("", "3.0.0", ".sha256sum could not be downloaded"),
        ("", "latest", "helm-version must be a whole version"),
    ] {
        let runner = Runner::new(&server, LINUX);
        runner.install_tools(kustomize, helm).exits(1).says(reason);

        assert!(!runner.has("kustomize") && !runner.has("helm"));
    }
}
