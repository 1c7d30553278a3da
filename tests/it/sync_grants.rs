//! `kcheck sync` on roles: wildcards, named objects and regrouped rules.

use crate::support::{Workspace, edit};

const SYNC: &str = "sync new.yaml ours.yaml.j2 --base base.yaml --write";
const HEAD: &str = "apiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRole\nmetadata:\n  name: backup\nrules:\n\
    - apiGroups: [batch]\n  resources: [jobs]\n  verbs: [get]\n";

fn rule(resources: &str, verbs: &str) -> String {
    format!("- apiGroups: [apps]\n  resources: [{resources}]\n  verbs: [{verbs}]\n")
}

fn named(resources: &str, names: &str, verbs: &str) -> String {
    format!("{}  resourceNames: [{names}]\n", rule(resources, verbs))
}

fn url(urls: &str) -> String {
    format!("- nonResourceURLs: [{urls}]\n  verbs: [get]\n")
}

fn sides(base: &str, new: &str, ours: &str) -> Workspace {
    let workspace = Workspace::new();
    workspace.write("base.yaml", format!("{HEAD}{base}"));
    workspace.write("new.yaml", format!("{HEAD}{new}"));
    workspace.write("ours.yaml.j2", format!("{HEAD}{ours}"));
    workspace
}

/// Our rules after a sync that passes, and that a second one leaves alone.
#[track_caller]
fn synced(base: &str, new: &str, ours: &str) -> String {
    let workspace = sides(base, new, ours);
    workspace.kcheck(SYNC).exits(0);
    let once = workspace.read("ours.yaml.j2");
    workspace.kcheck(SYNC).exits(0);
    assert_eq!(workspace.read("ours.yaml.j2"), once);
    once.strip_prefix(HEAD).unwrap().to_owned()
}

#[track_caller]
fn assert_same_grants(rules: &str, expected: &str) {
    crate::support::compare(&format!("{HEAD}{expected}"), &format!("{HEAD}{rules}")).has_no_drift();
}

#[test]
fn an_untouched_role_follows_from_any_rules_to_any_other() {
    let releases = [
        rule("deployments, statefulsets", "'*'"),
        rule("'*'", "get, list"),
        rule("deployments", "get, patch"),
        rule("deployments", "get") + &rule("deployments, statefulsets", "get, patch"),
        named("deployments", "web, api", "get, patch") + &rule("deployments", "list"),
        "- apiGroups: ['*']\n  resources: ['*']\n  verbs: ['*']\n".to_owned() + &url("'*'"),
        rule("'*/scale'", "get") + &url("/metrics/*"),
        rule("deployments/scale", "get") + &url("/metrics/slis"),
    ];
    for base in &releases {
        for new in &releases {
            assert_same_grants(&synced(base, new, base), new);
        }
    }
}

#[test]
fn a_narrowed_wildcard_is_spelled_out_in_its_own_rule() {
    let base = rule("deployments, statefulsets", "'*'");
    let new = rule("deployments", "get, patch");
    let own = rule("daemonsets", "list");
    assert_eq!(
        synced(&base, &new, &format!("{base}{own}")),
        format!("{new}{own}")
    );
}

#[test]
fn a_widened_rule_leaves_nothing_to_outlive_the_wildcard() {
    let base = rule("deployments", "get, delete");
    assert!(!synced(&base, &rule("deployments", "'*'"), &base).contains("delete"));

    let base = named("deployments", "web", "get");
    assert_eq!(
        synced(&base, &rule("deployments", "get"), &base),
        rule("deployments", "get")
    );
}

#[test]
fn a_grant_that_we_dropped_stays_out_when_upstream_narrows_it() {
    let base = rule("deployments, statefulsets", "'*'");
    let new = named("deployments, statefulsets", "web", "get");
    assert_same_grants(
        &synced(&base, &new, &rule("deployments", "'*'")),
        &named("deployments", "web", "get"),
    );
    assert_eq!(synced(&base, &new, ""), "");
}

#[test]
fn a_wildcard_that_would_bring_back_what_we_dropped_is_a_conflict() {
    let ours = rule("deployments", "get");
    let workspace = sides(
        &rule("deployments", "get, delete"),
        &rule("deployments", "'*'"),
        &ours,
    );
    workspace.kcheck(SYNC).exits(1).says("1 in conflict");
    assert_eq!(workspace.read("ours.yaml.j2"), format!("{HEAD}{ours}"));

    workspace
        .kcheck(&format!("{SYNC} --take upstream"))
        .exits(0);
    workspace
        .report("compare new.yaml ours.yaml.j2")
        .has_no_drift();
}

#[test]
fn what_we_spelled_out_ourselves_stays() {
    let base = rule("'*'", "get");
    let new = rule("deployments", "get");
    let own = rule("daemonsets", "get");
    assert_eq!(
        synced(&base, &new, &format!("{base}{own}")),
        format!("{new}{own}")
    );

    let workspace = sides(
        &rule("deployments", "get, list"),
        &new,
        &rule("deployments", "'*'"),
    );
    workspace.kcheck(SYNC).exits(0).says("1 kept as we chose");
}

#[test]
fn a_rule_follows_upstream_with_our_expression_for_its_name() {
    let base = named("deployments", "web", "'*'");
    let ours = edit(&base, "web", "'{{ name }}'");
    assert_eq!(
        synced(&base, &named("deployments", "web", "get"), &ours),
        edit(&ours, "'*'", "get")
    );
    assert_eq!(synced(&base, "", &ours), "");
}
