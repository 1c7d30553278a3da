//! `kcheck accept`, and drift held against the ledger.

use crate::support::Severity::{Error, Warning};
use crate::support::Workspace;

const UPSTREAM: &str = "\
apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
data:
  mode: fast
  size: '10'
---
apiVersion: v1
kind: Secret
metadata: {name: login}
stringData: {password: made-up-first}
";
const LEDGER: &str = "kcheck-drift.yaml";

fn drifted() -> Workspace {
    let workspace = Workspace::new();
    let ours = UPSTREAM.replace("fast", "'on'").replace("'10'", "|\n    two\n    lines").replace("first", "second");
    workspace.write("a.yaml", UPSTREAM).write("b.yaml", ours);
    workspace
}

#[test]
fn accepted_drift_is_quiet_until_either_side_moves() {
    let workspace = drifted();
    workspace.kcheck("accept a.yaml b.yaml --reason ours").exits(0).says("3 differences added");
    assert!(!workspace.read(LEDGER).contains("made-up"));
    workspace.kcheck("compare a.yaml b.yaml --fail-on drift").exits(0).says("3 accepted");

    workspace
        .edit("a.yaml", "fast", "slow")
        .report("compare a.yaml b.yaml")
        .finds(Error, "unaccepted-drift")
        .says("upstream has moved");
    workspace.edit("a.yaml", "slow", "fast").edit("b.yaml", "'on'", "safe");
    workspace.report("compare a.yaml b.yaml").finds(Error, "unaccepted-drift").says("has changed since");
    workspace
        .edit("b.yaml", "safe", "fast")
        .report("compare a.yaml b.yaml")
        .finds(Warning, "stale-ledger-entry")
        .is_at(LEDGER, Some(4));
}

#[test]
fn accept_keeps_comments_and_line_endings_and_prunes_the_stale() {
    let workspace = drifted();
    workspace.kcheck("accept a.yaml b.yaml --reason first --object ConfigMap/settings --path data.mode").exits(0);
    assert_eq!(workspace.report("compare a.yaml b.yaml").errors().len(), 2);

    let commented =
        workspace.read(LEDGER).replace("- object", "# Ask the storage team.\n- object").replace('\n', "\r\n");
    workspace.write(LEDGER, &commented).kcheck("accept a.yaml b.yaml --reason second").exits(0);
    let ledger = workspace.read(LEDGER);
    assert!(ledger.starts_with(&commented) && !ledger.replace("\r\n", "").contains('\n'), "{ledger}");

    workspace.edit("b.yaml", "two", "three").edit("b.yaml", "'on'", "fast");
    workspace.kcheck("accept a.yaml b.yaml --reason third --prune").says("0 differences added, 1 updated, 1 pruned");
    assert!(workspace.report("compare a.yaml b.yaml").findings.is_empty());
    assert!(workspace.read(LEDGER).contains("# Ask the storage team."));
}

#[test]
fn it_accepts_a_regression_and_never_a_lint_error() {
    let workspace = drifted();
    workspace.edit("b.yaml", "stringData", "type: example.com/login\nstringData").edit("b.yaml", "mode:", "bad key:");
    workspace.kcheck("accept a.yaml b.yaml --reason ours").says("Accepted a regression: Secret login type");
    workspace.report("compare a.yaml b.yaml").never_finds("immutable-field").finds(Error, "invalid-value");
}

#[test]
fn a_ledger_that_cannot_be_trusted_is_refused_and_left_alone() {
    for (ledger, said) in [
        ("version: 2\n", "format version 2"),
        ("version: 1\naccepted:\n- {object: x, reasn: y}\n", "did you mean reason?"),
        ("version: 1\naccepted:\n- {object: x}\n", "kcheck-drift.yaml:3: this entry has no reason"),
        ("version: 1\naccepted: [{object: x, reason: y}]\n", "cannot edit"),
    ] {
        let workspace = drifted();
        workspace.write(LEDGER, ledger).kcheck("accept a.yaml b.yaml --reason ours").exits(2).says(said);
        assert_eq!(workspace.read(LEDGER), ledger);
    }
}
