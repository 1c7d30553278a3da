//! Past a limit kcheck refuses and names the file. Below it, everything works.

use crate::manifests::{DEPLOYMENT, config_map, object};
use crate::support::Workspace;

fn widget(spec: &str) -> String {
    object("example.com/v1", "Widget", "a", &format!("spec: {spec}"))
}

fn nested(depth: usize, leaf: &str) -> String {
    widget(&format!(
        "{}{leaf}{}",
        "{a: ".repeat(depth - 1),
        "}".repeat(depth - 1)
    ))
}

/// Each level holds the one before nine times.
fn aliases(levels: usize) -> String {
    let level = |n: usize| format!(", &a{n} [{}]", format!("*a{},", n - 1).repeat(9));
    widget(&format!(
        "[&a0 x{}]",
        (1..=levels).map(level).collect::<String>()
    ))
}

#[test]
fn runaway_input_is_refused() {
    let value = |expression: &str| config_map("a", &format!("\n  a: {{{{ {expression} }}}}"));
    for (text, cause) in [
        (nested(501, "x"), "500"),
        (
            widget(&format!("[{}]", "a,".repeat(8_000_001))),
            "keys and values",
        ),
        (aliases(9), "aliases"),
        (format!("{}---\n", aliases(4)).repeat(1000), "aliases"),
        ("a\n---\n".repeat(500_001), "documents"),
        ("{% if a %}".repeat(201), "nests"),
        (value("'x' * 9999999999"), "steps"),
    ] {
        Workspace::new()
            .write("big.yaml", text)
            .kcheck("lint")
            .exits(2)
            .says("big.yaml")
            .says(cause);
    }
    let workspace = Workspace::new();
    std::fs::File::create(workspace.path().join("big.yaml"))
        .unwrap()
        .set_len(257 << 20)
        .unwrap();
    workspace
        .kcheck("lint")
        .exits(2)
        .says("big.yaml is larger than the limit of 256 MB");
}

#[test]
fn the_deepest_document_works_in_every_command() {
    let workspace = Workspace::new();
    workspace
        .write("a.yaml", nested(500, "x"))
        .write("b.yaml", nested(500, "z"))
        .write("c.yaml", widget("{}"));
    for format in [
        "human", "short", "json", "sarif", "junit", "github", "gitlab", "markdown", "html",
    ] {
        workspace
            .kcheck(&format!("compare a.yaml c.yaml --format {format}"))
            .exits(0);
    }
    for command in [
        "show a.yaml",
        "show a.yaml --format json",
        "fix a.yaml",
        "sync b.yaml a.yaml --base a.yaml",
    ] {
        workspace.kcheck(command).exits(0);
    }
}

#[test]
fn a_column_far_into_a_line_counts_characters() {
    let text = format!(
        "{{data: {{a: {}}}, apiVersion: v1, kind: ConfigMap, metadata: {{name: Bad}}}}",
        "é".repeat(5000)
    );
    let column = text.chars().count() - "Bad}}".len() + 1;
    Workspace::new()
        .write("a.yaml", text)
        .kcheck("lint --format short")
        .says(&format!("a.yaml:1:{column}:"));
}

#[cfg(unix)]
#[test]
fn odd_entries_neither_hang_nor_hide_a_manifest() {
    let workspace = Workspace::new();
    workspace
        .write("z.yaml", config_map("Bad", "{}"))
        .write("binary.yaml", [0xff, 0, 0x80, 1]);
    for (target, link) in [
        (".", "loop"),
        ("self.yaml", "self.yaml"),
        ("/dev/zero", "device.yaml"),
    ] {
        std::os::unix::fs::symlink(target, workspace.path().join(link)).unwrap();
    }
    assert!(
        workspace
            .command("mkfifo")
            .arg("pipe.yaml")
            .status()
            .unwrap()
            .success()
    );
    workspace.kcheck("lint").exits(1).says("invalid-value");
}

#[cfg(unix)]
#[test]
fn a_write_that_fails_or_is_killed_leaves_the_old_file() {
    let workspace = Workspace::new();
    workspace
        .write("ours.yaml", DEPLOYMENT)
        .write("new.yaml", DEPLOYMENT.replace("1.4", "1.5"));
    workspace
        .write("report.txt", "old")
        .write("kcheck-drift.yaml", "version: 1\naccepted: []\n");
    for (name, command) in [
        ("report.txt", "lint ours.yaml --output report.txt"),
        (
            "kcheck-drift.yaml",
            "accept new.yaml ours.yaml --reason older",
        ),
        (
            "ours.yaml",
            "sync new.yaml ours.yaml --base ours.yaml --write",
        ),
    ] {
        let old = workspace.read(name);
        // Past the size limit a write kills the process, or fails if it ignores the signal.
        for trap in ["", "trap '' XFSZ;"] {
            let script = format!("{trap} ulimit -c 0; ulimit -f 0; exec \"$0\" {command}");
            let run = workspace
                .command("sh")
                .args(["-c", &script, env!("CARGO_BIN_EXE_kcheck")])
                .output()
                .unwrap();
            assert!(
                matches!(run.status.code(), None | Some(2)),
                "{script}: {run:?}"
            );
            assert_eq!(workspace.read(name), old, "{script}");
        }
    }
}
