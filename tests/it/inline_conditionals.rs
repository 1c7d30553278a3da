//! A conditional inside an expression has forms, as a block has.

use crate::manifests::DEPLOYMENT;
use crate::support::Severity::{Error, Warning};
use crate::support::{Workspace, edit};

fn webhook(ca_bundle: &str) -> String {
    format!(
        "apiVersion: admissionregistration.k8s.io/v1\nkind: MutatingWebhookConfiguration\nmetadata:\n  name: a\nwebhooks:
  - name: a.example.com\n    admissionReviewVersions: [v1]\n    sideEffects: None\n    clientConfig:
      url: https://a.example.com\n      caBundle: {{{{ {ca_bundle} }}}}\n"
    )
}

fn with_image(code: &str) -> String {
    edit(DEPLOYMENT, "widgets:1.4", &format!("{{{{ {code} }}}}"))
}

#[test]
fn a_literal_arm_is_checked() {
    for (code, severity) in [
        ("ca if secure else 'Cg=='", Error),
        ("ca | default('Cg==')", Warning),
        (".Values.ca | default \"Cg==\"", Warning),
    ] {
        Workspace::new()
            .write("a.tpl", webhook(code))
            .report("lint a.tpl")
            .finds(severity, "invalid-ca-bundle");
    }
}

#[test]
fn a_default_is_neither_drift_nor_a_lost_variable() {
    let workspace = Workspace::new();
    workspace
        .write("plain.yaml", DEPLOYMENT)
        .write("bare.j2", with_image("image"));
    workspace.write("default.j2", with_image("image | default('other:1')"));
    for pair in [
        "plain.yaml default.j2",
        "default.j2 plain.yaml",
        "default.j2 default.j2",
    ] {
        workspace.report(&format!("compare {pair}")).has_no_drift();
    }
    for pair in ["bare.j2 default.j2", "default.j2 bare.j2"] {
        workspace.report(&format!("compare {pair}")).has_no_errors();
    }
}

#[test]
fn an_arm_is_not_hard_coded() {
    let workspace = Workspace::new();
    workspace
        .write("old.j2", with_image("image"))
        .write("new.j2", with_image("'a:1' if stable else 'a:2'"));
    workspace.report("compare old.j2 new.j2").has_no_errors();
}

#[test]
fn sync_keeps_an_expression_whose_arm_was_like_the_base() {
    for code in [
        "image | default('widgets:1.4')",
        "'widgets:1.4' if stable else 'widgets:2'",
    ] {
        let workspace = Workspace::new();
        workspace
            .write("base.yaml", DEPLOYMENT)
            .write("new.yaml", edit(DEPLOYMENT, "widgets:1.4", "widgets:1.5"));
        workspace
            .write("ours.j2", with_image(code))
            .kcheck("sync new.yaml ours.j2 --base base.yaml --write")
            .exits(0);
        assert_eq!(workspace.read("ours.j2"), with_image(code));
    }
}

#[test]
fn a_bundle_that_gains_a_placeholder_arm_is_lost() {
    let workspace = Workspace::new();
    workspace
        .write("old.j2", webhook("ca"))
        .write("new.j2", webhook("ca if ca else 'Cg=='"));
    workspace
        .report("compare old.j2 new.j2")
        .finds(Error, "ca-bundle-lost");
}
