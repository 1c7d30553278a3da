//! One entry for a difference that repeats, and what no entry covers.

use crate::support::Severity::{Error, Warning};
use crate::support::{Workspace, edit, read, repository};

const LEDGER: &str = "kcheck-drift.yaml";

fn maps(names: &str, labels: &str) -> String {
    let map = |name| {
        format!(
            "---\napiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {name}\n  labels: {{{labels}}}\n"
        )
    };
    names.split(' ').map(map).collect()
}

fn accepted(labels: &str) -> Workspace {
    let workspace = Workspace::new();
    workspace
        .write("a.yaml", maps("a b c", "app: shop"))
        .write("b.yaml", maps("a b c", labels));
    workspace
        .kcheck("accept a.yaml b.yaml --reason ours")
        .exits(0);
    assert!(
        workspace
            .report("compare a.yaml b.yaml")
            .findings
            .is_empty(),
        "{}",
        workspace.read(LEDGER)
    );
    workspace
}

#[test]
fn a_difference_that_repeats_is_written_once_and_covers_no_later_object() {
    let workspace = accepted("team: web");
    let expected = "version: 2
accepted:
- reason: ours
  differences:
  - objects: [ConfigMap a, ConfigMap b, ConfigMap c]
    differences:
    - {path: metadata.labels.app, change: removed}
    - {path: metadata.labels.team, change: added, ours: web}
";
    assert!(
        workspace.read(LEDGER).ends_with(expected),
        "{}",
        workspace.read(LEDGER)
    );
    workspace
        .write("a.yaml", maps("a b c d", "app: shop"))
        .write("b.yaml", maps("a b c d", "team: web"));
    assert_eq!(
        workspace
            .report("compare a.yaml b.yaml")
            .of_rule("unaccepted-drift")
            .len(),
        2
    );
}

#[test]
fn one_object_of_a_group_is_updated_or_pruned_alone() {
    let workspace = accepted("app: shop, team: web");
    workspace.edit(LEDGER, "ours: web}", "ours: web}  # Ask the web team.");
    let ours = maps("a", "app: shop")
        + &maps("b", "app: shop, team: db")
        + &maps("c", "app: shop, team: web");
    let report = workspace
        .write("b.yaml", ours)
        .report("compare a.yaml b.yaml");
    report
        .finds(Warning, "stale-ledger-entry")
        .says("ConfigMap a");
    report
        .finds(Error, "unaccepted-drift")
        .says("has changed since");

    workspace
        .kcheck("accept a.yaml b.yaml --reason moved --prune")
        .says("0 differences added, 1 updated, 1 pruned");
    assert!(
        workspace
            .report("compare a.yaml b.yaml")
            .findings
            .is_empty()
    );
    let ledger = workspace.read(LEDGER);
    assert!(
        ["# Ask the web team.", "reason: ours", "reason: moved"]
            .iter()
            .all(|it| ledger.contains(it)),
        "{ledger}"
    );
}

#[test]
fn our_version_labels_may_move_and_no_other() {
    let workspace = accepted("app: shop, team: web, helm.sh/chart: shop-1.0.0");
    workspace.write(
        "b.yaml",
        maps("a b c", "app: shop, team: web, helm.sh/chart: shop-2.0.0"),
    );
    workspace.kcheck("compare a.yaml b.yaml").exits(0);
    workspace.write(
        "b.yaml",
        maps("a b c", "app: shop, team: db, helm.sh/chart: shop-2.0.0"),
    );
    workspace.kcheck("compare a.yaml b.yaml").exits(1);
}

#[test]
fn an_open_value_accepts_no_later_regression() {
    let workspace = Workspace::new();
    workspace.write("a.yaml", maps("a", "app: shop"));
    workspace.write(
        "b.yaml.j2",
        maps(
            "a",
            "app: shop, helm.sh/chart: '{{ chart }}', own: '{{ own }}'",
        ),
    );
    workspace
        .kcheck("accept a.yaml b.yaml.j2 --reason ours")
        .exits(0);
    workspace
        .commit()
        .edit("b.yaml.j2", "{{ chart }}", "shop-1");
    workspace
        .kcheck("compare a.yaml b.yaml.j2 --since HEAD")
        .exits(1);
    workspace
        .kcheck("accept a.yaml b.yaml.j2 --reason meant --since HEAD")
        .says("Accepted a regression");
    workspace
        .kcheck("compare a.yaml b.yaml.j2 --since HEAD")
        .exits(0);
}

#[test]
fn a_version_1_ledger_keeps_its_entries_and_becomes_version_2() {
    let workspace = Workspace::new();
    workspace
        .write("a.yaml", maps("a b c", "app: shop"))
        .write("b.yaml", maps("a b c", "app: store"));
    workspace
        .kcheck("accept a.yaml b.yaml --reason first --object a")
        .exits(0);
    workspace.edit(LEDGER, "version: 2", "version: 1");
    let first = workspace.read(LEDGER);
    workspace
        .kcheck("accept a.yaml b.yaml --reason second")
        .exits(0);
    assert!(
        workspace
            .read(LEDGER)
            .starts_with(&edit(&first, "version: 1", "version: 2"))
    );
    workspace
        .kcheck("compare a.yaml b.yaml --fail-on drift")
        .exits(0);
}

#[test]
fn no_older_entry_covers_a_new_grant() {
    let role = |name: &str, verbs: &str| {
        format!(
            "---\napiVersion: rbac.authorization.k8s.io/v1\nkind: Role\nmetadata:\n  name: {name}\n\
             rules:\n- apiGroups: ['']\n  resources: [{name}]\n  verbs: [{verbs}]\n"
        )
    };
    let (old, sides) = (role("secrets", "get"), "new.yaml ours.yaml --base old.yaml");
    let ledger = "version: 1\naccepted:\n- {object: 'Role *', path: '*', reason: older}\n";
    for new in [
        role("secrets", "get, list"),
        old.clone() + &role("pods", "delete"),
    ] {
        let workspace = Workspace::new();
        workspace
            .write("old.yaml", &old)
            .write("ours.yaml", &old)
            .write("new.yaml", &new)
            .write(LEDGER, ledger);
        workspace
            .report(&format!("compare {sides}"))
            .finds(Error, "missed-upstream-change");
        workspace.kcheck(&format!("sync {sides}")).says("1 taken");
        workspace
            .kcheck(&format!("accept {sides} --reason no"))
            .says("1 difference added");
        workspace.kcheck(&format!("compare {sides}")).exits(0);
        workspace
            .kcheck(&format!("sync {sides}"))
            .exits(0)
            .says("0 taken");
    }
}

#[test]
fn a_role_of_our_own_is_accepted_with_what_it_grants() {
    let role = "---\napiVersion: rbac.authorization.k8s.io/v1\nkind: Role\nmetadata: {name: own}\n\
        rules: [{apiGroups: [''], resources: [pods], verbs: [get, list]}]\n";
    let workspace = Workspace::new();
    workspace
        .write("a.yaml", maps("a", ""))
        .write("b.yaml", maps("a", "") + role);
    workspace
        .kcheck("accept a.yaml b.yaml --reason ours")
        .exits(0);
    workspace
        .edit("b.yaml", "get, list", "list, get")
        .kcheck("compare a.yaml b.yaml")
        .exits(0);
    let report = workspace
        .edit("b.yaml", "[pods]", "[pods, secrets]")
        .report("compare a.yaml b.yaml");
    report
        .finds(Error, "unaccepted-drift")
        .says("what this object grants has changed");
    workspace
        .kcheck("accept a.yaml b.yaml --reason more")
        .says("1 updated");
    workspace.kcheck("compare a.yaml b.yaml").exits(0);
}

#[test]
fn the_group_that_the_manual_shows_is_read() {
    let page = read(repository().join("docs/ledger.md"));
    let ledger = page
        .split("```")
        .find_map(|block| block.strip_prefix("yaml\nversion: 2"))
        .unwrap();
    let workspace = Workspace::new();
    workspace
        .write(LEDGER, format!("version: 2{ledger}"))
        .write("a.yaml", maps("a", ""));
    workspace.kcheck("compare a.yaml a.yaml").exits(0);
}
