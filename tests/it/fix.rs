//! `kcheck fix`: what it changes, what it leaves, and what the other commands say of it.

use crate::api_server::Server;
use crate::server::succeed;
use crate::support::{Workspace, edit};

const OLD: &str = include_str!("../../fixtures/old-apis/objects.yaml");
const HOOK: &str = "apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: web
  annotations: {team: a}
webhooks:
- name: web.example.com
  sideEffects: None
  admissionReviewVersions: [v1]
  clientConfig:
    caBundle: {{cert|b64encode}}
    service:
      name: '{{ app }}-hook'
      namespace: shop
";

fn with(name: &str, text: &str) -> Workspace {
    let workspace = Workspace::new();
    workspace.write(name, text);
    workspace
}

fn old(kind: &str) -> &'static str {
    OLD.split("---\n")
        .find(|object| object.contains(&format!("\nkind: {kind}\n")))
        .unwrap()
}

#[test]
fn old_apis_move_and_keep_their_behaviour() {
    let workspace = with("a.yaml", OLD);
    workspace
        .kcheck("fix a.yaml --partial")
        .exits(0)
        .says("+apiVersion: batch/v1");
    assert_eq!(workspace.read("a.yaml"), OLD);
    workspace.kcheck("fix a.yaml --partial --write").exits(0);
    let fixed = workspace.read("a.yaml");
    for text in [
        "  defaultBackend:\n    service:\n      name: fallback # When nothing matches.\n      port:\n        number: 80\n",
        "{service: {name: \"web\", port: {name: http}}}\n        pathType: ImplementationSpecific",
        "maxSurge: 2\n      maxUnavailable: 1\n",
        "matchLabels:\n      app: web\n      release: \"1.10\"\n",
        "type: OnDelete",
        "describedObject:",
        "nominalConcurrencyShares: 30",
        "failurePolicy: Ignore",
    ] {
        assert!(fixed.contains(text), "{text}\n{fixed}");
    }
    workspace
        .kcheck("fix a.yaml --partial")
        .exits(0)
        .says("Nothing to change");
}

#[test]
fn a_decision_is_explained_and_not_made() {
    for (kind, from, to, why) in [
        (
            "PodDisruptionBudget",
            "{matchLabels: {app: web}}",
            "{}",
            "empty selector",
        ),
        (
            "ValidatingWebhookConfiguration",
            "None",
            "Some",
            "NoneOnDryRun",
        ),
        ("Ingress", "80", "{{ port }}", "port.number"),
        (
            "ClusterRoleBinding",
            "Group\n  name: viewers",
            "User\n  name: '*'",
            "everyone",
        ),
    ] {
        let text = edit(old(kind), from, to);
        let workspace = with("a.yaml.j2", &text);
        let run = workspace.kcheck("fix --partial --write --format json");
        run.exits(1).says(why);
        assert_eq!(workspace.read("a.yaml.j2"), text);
        workspace.kcheck("lint --partial").never_says("kcheck fix");
    }
}

#[test]
fn expressions_move_as_they_are_written() {
    let text = edit(old("Ingress"), "fallback", "{{app|lower}}");
    let workspace = with(
        "a.yaml.j2",
        &edit(
            &text,
            "  rules:",
            "  {% if tls %}\n  tls: [{}]\n  {% endif %}\n  rules:",
        ),
    );
    assert_eq!(
        workspace.kcheck("lint --partial --format json").json()["findings"][0]["fixable"],
        true
    );
    workspace
        .kcheck("fix --partial")
        .exits(0)
        .says("+      name: {{app|lower}} #");
    workspace
        .kcheck("fix --partial --var app=web")
        .exits(0)
        .says("+      name: {{app|lower}} #");
}

#[test]
fn scalars_are_quoted_as_written_unless_suppressed() {
    let text = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata:\n  a: 010\n  b: yes\n  c: 1 # kcheck: ignore wrong-type ours\n";
    let workspace = with("a.yaml", text);
    workspace.kcheck("fix --write").exits(0);
    assert_eq!(
        workspace.read("a.yaml"),
        edit(text, "010\n  b: yes", "\"010\"\n  b: \"yes\"")
    );
}

#[test]
fn a_placeholder_goes_only_when_an_injector_fills_it() {
    let text = edit(HOOK, "{{cert|b64encode}}", "Cg==");
    with("a.yaml.j2", &text)
        .kcheck("fix --partial")
        .exits(1)
        .says("Nothing to change");
    let injected = edit(&text, "team: a", "cert-manager.io/inject-ca-from: shop/web");
    with("a.yaml.j2", &injected)
        .kcheck("fix --partial")
        .exits(0)
        .says("-    caBundle: Cg==");
}

#[test]
#[ignore = "extra: needs git"]
fn lost_expressions_come_back() {
    let workspace = with("a.yaml.j2", HOOK);
    workspace.commit();
    for (from, to) in [
        ("{{cert|b64encode}}", "Cg=="),
        ("    caBundle: {{cert|b64encode}}\n", ""),
        ("'{{ app }}-hook'", "web-hook"),
    ] {
        workspace
            .edit("a.yaml.j2", from, to)
            .kcheck("fix --partial --since HEAD --write")
            .exits(0);
        assert_eq!(workspace.read("a.yaml.j2"), HOOK);
    }
    workspace.edit("a.yaml.j2", "'{{ app }}-hook'", "other");
    workspace
        .kcheck("fix --partial --since HEAD")
        .exits(1)
        .says("Nothing to change");
}

#[test]
#[ignore = "extra: needs kube-apiserver, etcd and kubectl"]
fn a_server_accepts_each_migrated_object() {
    let (server, workspace) = (Server::start(), with("a.yaml", OLD));
    workspace
        .kcheck("fix --partial --kube-version 1.34 --write")
        .exits(0);
    let mut kubectl = workspace.command("kubectl");
    kubectl.args([
        "create",
        "--dry-run=server",
        "--validate=strict",
        "-f",
        "a.yaml",
        "--kubeconfig",
    ]);
    assert_eq!(
        succeed(kubectl.arg(server.kubeconfig())).lines().count(),
        OLD.split("---\n").count()
    );
}
