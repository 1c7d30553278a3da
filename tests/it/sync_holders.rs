//! `kcheck sync` where ours holds upstream's objects inside another object.

use crate::support::{Workspace, edit};

const SYNC: &str = "sync new.yaml ours.yaml --base base.yaml --write";

const BUNDLE: &str = "apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
metadata:
  name: backup.v1
spec:
  install:
    spec:
      clusterPermissions:
      - serviceAccountName: backup
        rules:
        - apiGroups: [apps]
          resources: [deployments]
          verbs: ['*']
        - apiGroups: [batch]
          resources: [jobs]
          verbs: [get, create]
      deployments:
      - name: backup
        spec:
          template:
            spec:
              containers:
              - name: manager
                image: backup:1
";

const WORKLOAD: &str = "---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: backup
spec:
  template:
    spec:
      containers:
      - name: manager
        image: backup:1
";

/// A ClusterRole with these rules, and its binding.
fn role(name: &str, account: &str, rules: &str) -> String {
    let head =
        format!("---\napiVersion: rbac.authorization.k8s.io/v1\nmetadata:\n  name: {name}\n");
    format!(
        "{head}kind: ClusterRole\nrules:\n{rules}{head}kind: ClusterRoleBinding\n\
         roleRef: {{kind: ClusterRole, name: {name}}}\nsubjects: [{{kind: ServiceAccount, name: {account}}}]\n"
    )
}

fn manager() -> String {
    let jobs = "- {apiGroups: [batch], resources: [jobs], verbs: [get]}\n";
    role(
        "manager",
        "backup",
        &format!("- {{apiGroups: [apps], resources: [deployments], verbs: ['*']}}\n{jobs}"),
    )
}

fn runner() -> String {
    role(
        "runner",
        "backup",
        "- {apiGroups: [batch], resources: [jobs], verbs: [get, create]}\n",
    )
}

fn release() -> String {
    format!("{}{}{WORKLOAD}", manager(), runner())
}

fn sides(base: &str, new: &str, ours: &str) -> Workspace {
    let workspace = Workspace::new();
    workspace
        .write("base.yaml", base)
        .write("new.yaml", new)
        .write("ours.yaml", ours);
    workspace
}

#[track_caller]
fn synced(base: &str, new: &str, ours: &str) -> String {
    let workspace = sides(base, new, ours);
    workspace.kcheck(SYNC).exits(0);
    let once = workspace.read("ours.yaml");
    workspace.kcheck(SYNC).exits(0);
    assert_eq!(workspace.read("ours.yaml"), once);
    once
}

#[test]
fn a_bundle_follows_the_roles_and_the_deployment_that_it_holds() {
    let follow = |text: &str| {
        text.replace("['*']", "[patch]")
            .replace("[get, create]", "[get, create, watch]")
            .replace("backup:1", "backup:2")
    };
    assert_eq!(
        synced(&release(), &follow(&release()), BUNDLE),
        follow(BUNDLE)
    );
}

#[test]
fn a_grant_stays_while_another_role_in_the_same_rules_has_it() {
    let new = edit(
        &release(),
        "- {apiGroups: [batch], resources: [jobs], verbs: [get]}\n",
        "",
    );
    assert_eq!(synced(&release(), &new, BUNDLE), BUNDLE);

    let new = format!("{}{WORKLOAD}", manager());
    assert_eq!(
        synced(&release(), &new, BUNDLE),
        edit(BUNDLE, "[get, create]", "[get]")
    );
}

#[test]
fn a_role_of_another_account_is_one_that_we_dropped() {
    let viewer = |verbs: &str| {
        let rule = format!("- {{apiGroups: [batch], resources: [jobs], verbs: [{verbs}]}}\n");
        release() + &role("viewer", "dashboard", &rule)
    };
    assert_eq!(synced(&viewer("get"), &viewer("get, list"), BUNDLE), BUNDLE);
}

#[test]
fn a_ledger_that_accepts_the_bundle_does_not_accept_a_later_grant() {
    let workspace = sides(
        &release(),
        &edit(&release(), "[get, create]", "[get, create, watch]"),
        BUNDLE,
    );
    workspace
        .kcheck("accept base.yaml ours.yaml --reason packaged")
        .exits(0);
    workspace
        .kcheck("compare new.yaml ours.yaml --base base.yaml")
        .exits(1)
        .says("watch");

    workspace.kcheck(SYNC).exits(0);
    assert_eq!(
        workspace.read("ours.yaml"),
        edit(BUNDLE, "[get, create]", "[get, create, watch]")
    );
}

#[test]
fn a_wrapper_follows_the_manifests_that_it_holds() {
    let map = |name: &str| {
        format!(
            "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {name}\ndata:\n  size: small\n"
        )
    };
    let wrapper = |objects: &[&str]| {
        let items: String = objects
            .iter()
            .map(|it| format!("- {}\n", it.trim_end().replace('\n', "\n  ")))
            .collect();
        format!(
            "apiVersion: template.openshift.io/v1\nkind: Template\nmetadata:\n  name: all\nobjects:\n{items}"
        )
    };
    let old = map("old");
    let kept = map("kept");
    let new = edit(&kept, "small", "large");
    assert_eq!(
        synced(&format!("{old}---\n{kept}"), &new, &wrapper(&[&old, &kept])),
        wrapper(&[&new])
    );
}

const READ_PODS: &str = "- {apiGroups: [''], resources: [pods], verbs: [get]}\n";

#[test]
fn a_new_role_joins_the_rules_of_its_account() {
    let new = release().replace("backup:1", "backup:2") + &role("pods", "backup", READ_PODS);
    let rule = "        - apiGroups:\n          - \"\"\n          resources:\n          - pods\n          verbs:\n          - get\n";

    let expected = edit(
        BUNDLE,
        "      deployments:",
        &format!("{rule}      deployments:"),
    );
    assert_eq!(
        synced(&release(), &new, BUNDLE),
        expected.replace("backup:1", "backup:2")
    );
}

#[test]
fn a_new_deployment_and_its_account_get_entries_of_their_own() {
    let restore = WORKLOAD.replace("backup", "restore") + "      serviceAccountName: restore\n";
    let account = "---\napiVersion: v1\nkind: ServiceAccount\nmetadata:\n  name: restore\n";
    let new = release() + &restore + account + &role("pods", "restore", READ_PODS);

    let ours = synced(&release(), &new, BUNDLE);
    assert!(
        ours.contains("\n      - serviceAccountName: restore\n        rules:\n"),
        "{ours}"
    );
    assert!(
        ours.contains("\n      - name: restore\n        spec:\n"),
        "{ours}"
    );
    assert!(!ours.contains("---"), "{ours}");
}

#[test]
fn a_new_role_of_another_account_stays_an_object() {
    let new = release() + &role("pods", "prometheus, namespace: monitoring", READ_PODS);

    let ours = synced(&release(), &new, BUNDLE);
    assert!(ours.starts_with(BUNDLE), "{ours}");
    assert!(ours.contains("kind: ClusterRoleBinding"), "{ours}");
}
