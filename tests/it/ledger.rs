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
    let ours = UPSTREAM
        .replace("fast", "'on'")
        .replace("'10'", "|\n    two\n    lines")
        .replace("first", "second");
    workspace.write("a.yaml", UPSTREAM).write("b.yaml", ours);
    workspace
}

#[test]
fn accepted_drift_is_quiet_until_either_side_moves() {
    let workspace = drifted();
    workspace
        .kcheck("accept a.yaml b.yaml --reason ours")
        .exits(0)
        .says("3 differences added");
    assert!(!workspace.read(LEDGER).contains("made-up"));
    workspace
        .kcheck("compare a.yaml b.yaml --fail-on drift")
        .exits(0)
        .says("3 accepted");

    workspace
        .edit("a.yaml", "fast", "slow")
        .report("compare a.yaml b.yaml")
        .finds(Error, "unaccepted-drift")
        .says("upstream has moved");
    workspace
        .edit("a.yaml", "slow", "fast")
        .edit("b.yaml", "'on'", "safe");
    workspace
        .report("compare a.yaml b.yaml")
        .finds(Error, "unaccepted-drift")
        .says("has changed since");
    workspace
        .edit("b.yaml", "safe", "fast")
        .report("compare a.yaml b.yaml")
        .finds(Warning, "stale-ledger-entry")
        .is_at(LEDGER, Some(6));
}

#[test]
fn accept_keeps_comments_and_line_endings_and_prunes_the_stale() {
    let workspace = drifted();
    workspace
        .kcheck("accept a.yaml b.yaml --reason first --object ConfigMap/settings --path data.mode")
        .exits(0);
    assert_eq!(workspace.report("compare a.yaml b.yaml").errors().len(), 2);

    let commented = workspace
        .read(LEDGER)
        .replace("- object", "# Ask the storage team.\n- object")
        .replace('\n', "\r\n");
    workspace
        .write(LEDGER, &commented)
        .kcheck("accept a.yaml b.yaml --reason second")
        .exits(0);
    let ledger = workspace.read(LEDGER);
    assert!(
        ledger.starts_with(&commented) && !ledger.replace("\r\n", "").contains('\n'),
        "{ledger}"
    );

    workspace
        .edit("b.yaml", "two", "three")
        .edit("b.yaml", "'on'", "fast");
    workspace
        .kcheck("accept a.yaml b.yaml --reason third --prune")
        .says("0 differences added, 1 updated, 1 pruned");
    assert!(
        workspace
            .report("compare a.yaml b.yaml")
            .findings
            .is_empty()
    );
    assert!(workspace.read(LEDGER).contains("# Ask the storage team."));
}

#[test]
fn it_accepts_a_regression_and_never_a_lint_error() {
    let workspace = drifted();
    workspace
        .edit(
            "b.yaml",
            "stringData",
            "type: example.com/login\nstringData",
        )
        .edit("b.yaml", "mode:", "bad key:");
    workspace
        .kcheck("accept a.yaml b.yaml --reason ours")
        .says("Accepted a regression: Secret login type");
    workspace
        .report("compare a.yaml b.yaml")
        .never_finds("immutable-field")
        .finds(Error, "invalid-value");
}

#[test]
fn a_ledger_that_cannot_be_trusted_is_refused_and_left_alone() {
    for (ledger, said) in [
        ("version: 4\n", "format version 4"),
        (
            "version: 1\naccepted:\n- {objects: [x], reason: y}\n",
            "objects needs format version 2",
        ),
        (
            "version: 2\naccepted:\n- {objects: x, reason: y}\n",
            "objects must be a list",
        ),
        (
            "version: 2\naccepted:\n- {reason: y, differences: [{path: x}]}\n",
            "this entry has no object",
        ),
        (
            "version: 1\naccepted:\n- {object: x, reasn: y}\n",
            "did you mean reason?",
        ),
        (
            "version: 1\naccepted:\n- {object: x}\n",
            "kcheck-drift.yaml:3: this entry has no reason",
        ),
        (
            "version: 1\naccepted: [{object: x, reason: y}]\n",
            "cannot edit",
        ),
    ] {
        let workspace = drifted();
        workspace
            .write(LEDGER, ledger)
            .kcheck("accept a.yaml b.yaml --reason ours")
            .exits(2)
            .says(said);
        assert_eq!(workspace.read(LEDGER), ledger);
    }
}

const WEBHOOK: &str = "\
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: web}
webhooks:
- name: web.example.com
  admissionReviewVersions: [v1]
  sideEffects: None
  clientConfig:
    service: {name: web, namespace: web}
    caBundle: {{ cert }}
";

#[test]
fn a_regression_is_accepted_only_by_an_entry_that_names_it() {
    let workspace = Workspace::new();
    let ledger = |path: &str| {
        format!("version: 1\naccepted:\n- {{object: '*', path: '{path}', reason: ours}}\n")
    };
    workspace
        .write("a.yaml.j2", WEBHOOK)
        .write("b.yaml.j2", WEBHOOK)
        .commit()
        .edit("b.yaml.j2", "caBundle: {{ cert }}", "");
    let compare = |flags: &str| workspace.report(&format!("compare a.yaml.j2 b.yaml.j2 {flags}"));
    for (path, is_accepted) in [("*", false), ("webhooks*", false), ("*.caBundle", true)] {
        workspace.write(LEDGER, ledger(path));
        assert_eq!(compare("").errors().is_empty(), is_accepted, "{path}");
        // The entry may be older than the commit, and the loss is said once.
        compare("--since HEAD").finds(Error, "ca-bundle-lost");
    }
    workspace
        .kcheck("accept a.yaml.j2 b.yaml.j2 --reason meant --since HEAD")
        .says("Accepted a regression");
    compare("--since HEAD").has_no_errors();
}

#[test]
fn prune_keeps_the_entries_of_objects_that_it_did_not_compare() {
    let workspace = drifted();
    workspace
        .write("c.yaml.j2", WEBHOOK)
        .kcheck("accept a.yaml b.yaml --reason ours")
        .exits(0);
    workspace
        .kcheck("accept c.yaml.j2 c.yaml.j2 --prune")
        .says("0 pruned");
    workspace
        .report("compare c.yaml.j2 c.yaml.j2")
        .never_finds("stale-ledger-entry");
    workspace
        .kcheck("accept a.yaml a.yaml --prune")
        .says("3 pruned");
}

#[test]
fn an_accepted_flag_stays_accepted_when_another_comes_before_it() {
    let pod = |flags: &str| {
        format!(
            "apiVersion: v1\nkind: PodTemplate\nmetadata: {{name: web}}\n\
             template: {{spec: {{containers: [{{name: web, image: web, args: [{flags}]}}]}}}}\n"
        )
    };
    let workspace = Workspace::new();
    workspace
        .write("a.yaml", pod("--port"))
        .write("b.yaml", pod("--port, --ours"));
    workspace
        .kcheck("accept a.yaml b.yaml --reason ours")
        .exits(0);

    workspace
        .write("a.yaml", pod("--port, --new"))
        .write("b.yaml", pod("--port, --new, --ours"));
    workspace
        .kcheck("compare a.yaml b.yaml")
        .exits(0)
        .never_says("stale-ledger-entry");

    workspace.write("b.yaml", pod("--port, --new, --other"));
    workspace
        .kcheck("compare a.yaml b.yaml")
        .exits(1)
        .says("unaccepted-drift");
}
