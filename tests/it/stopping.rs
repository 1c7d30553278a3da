//! The copies that a build reads are private, and go with its programs when the run is stopped.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Stdio};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};

use crate::support::Workspace;

/// It leaves a temporary file of its own, and waits for a child that shows that it is alive.
const KUSTOMIZE: &str = "#!/bin/sh\n[ \"$1\" = build ] || exec echo v5\necho secret >\"$TMPDIR/values\"\n\
    (for _ in $(seq 400); do echo >>beats; [ -e finish ] && break; sleep 0.05; done) &\nwait\n\
    echo '{apiVersion: v1, kind: Namespace, metadata: {name: blog}}'\n";

/// Gives kcheck once it is building. `before` is for the shell that starts it.
fn start_build(workspace: &Workspace, before: &str) -> Child {
    workspace.write(
        "app/kustomization.yaml",
        "secretGenerator: [{name: login, envs: [login.env]}]\n",
    );
    workspace
        .write("app/login.env", "TOKEN=secret\n")
        .write("bin/kustomize", KUSTOMIZE);
    fs::set_permissions(
        workspace.path().join("bin/kustomize"),
        PermissionsExt::from_mode(0o755),
    )
    .unwrap();
    fs::create_dir(workspace.path().join("temporary")).unwrap();

    let script = format!("{before} umask 022; PATH=$PWD/bin:$PATH exec \"$0\" lint app");
    let mut shell = workspace.command("sh");
    shell
        .args(["-c", &script, env!("CARGO_BIN_EXE_kcheck")])
        .stdout(Stdio::null());
    shell
        .env("TMPDIR", workspace.path().join("temporary"))
        .env("XDG_CACHE_HOME", workspace.path().join("cache"));
    let kcheck = shell.spawn().unwrap();

    let start = Instant::now();
    while !workspace.path().join("beats").exists() {
        assert!(
            start.elapsed() < Duration::from_secs(30),
            "kustomize was not run"
        );
        std::thread::sleep(Duration::from_millis(10));
    }
    kcheck
}

fn modes_in(workspace: &Workspace, folder: &str) -> Vec<u32> {
    let entries = fs::read_dir(workspace.path().join(folder)).unwrap();
    entries
        .map(|entry| entry.unwrap().metadata().unwrap().permissions().mode() & 0o777)
        .collect()
}

#[track_caller]
fn assert_nothing_is_left(workspace: &Workspace) {
    assert!(modes_in(workspace, "temporary").is_empty());

    let beats = workspace.read("beats");
    std::thread::sleep(Duration::from_millis(300));
    assert_eq!(workspace.read("beats"), beats);
}

#[test]
fn a_stopped_run_leaves_no_copy_and_no_program() {
    for signal in [Signal::INT, Signal::TERM, Signal::HUP] {
        let workspace = Workspace::new();
        // A signal that this process ignores, as a background job does, would stay off in kcheck. One that it handles
        // is back at its default there.
        signal_hook::flag::register_conditional_default(
            signal.as_raw(),
            Arc::new(AtomicBool::new(true)),
        )
        .unwrap();
        let mut kcheck = start_build(&workspace, "");
        assert_eq!(modes_in(&workspace, "temporary"), [0o700, 0o700]);

        kill_process(Pid::from_child(&kcheck), signal).unwrap();
        assert_eq!(kcheck.wait().unwrap().signal(), Some(signal.as_raw()));
        assert_nothing_is_left(&workspace);
    }
}

#[test]
fn a_build_that_takes_too_long_is_ended_with_its_programs() {
    let workspace = Workspace::new();
    workspace.write("kcheck.toml", "version = 1\ntimeout = 2\n");
    assert_eq!(start_build(&workspace, "").wait().unwrap().code(), Some(2));
    assert_nothing_is_left(&workspace);
}

#[test]
fn a_run_under_nohup_goes_on_and_keeps_its_build_private() {
    let workspace = Workspace::new();
    let mut kcheck = start_build(&workspace, "trap '' HUP;");
    kill_process(Pid::from_child(&kcheck), Signal::HUP).unwrap();

    workspace.write("finish", "");
    assert_eq!(kcheck.wait().unwrap().code(), Some(0));
    assert!(modes_in(&workspace, "temporary").is_empty());
    assert_eq!(modes_in(&workspace, "cache/kcheck"), [0o700]);
    assert_eq!(modes_in(&workspace, "cache/kcheck/builds"), [0o600; 3]);
}
