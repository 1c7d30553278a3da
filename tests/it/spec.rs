//! Component specs in their three forms.

use crate::support::Severity::Error;
use crate::support::{Workspace, edit, line_of, read, repository};

const APP: &str = "\
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop, labels: {app: web}}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: serving, namespace: shop}
spec: {secretName: tls}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: hooks}
webhooks: [{name: a.example.com, clientConfig: {service: {name: web, path: /check}}}]
";

const PASTED: &str = "\
Kind\tCount
Lease\t1

web
Controller: Shop
Managed Resources
These are the parts.
NAMESPACE\tkind\tName\tAPI Version
shop\tDeployment\tweb\tapps/v1

shop\tSecret\ttls\tv1
shop\tLease\tlock\tcoordination.k8s.io/v1
\tValidatingWebhookConfiguration\thooks\tadmissionregistration.k8s.io/v1
Webhooks
Name\tType\tPath
a.example.com\tvalidating\t/check
Finalizers
◦ example.com/cleanup
";

fn workspace(spec: &str, manifests: &str) -> Workspace {
    let workspace = Workspace::new();
    workspace
        .write("spec.txt", spec)
        .write("app.yaml", manifests);
    workspace
}

#[test]
fn a_paste_survives_what_editors_do_to_it() {
    let windows = format!("\u{FEFF}{}", PASTED.replace('\n', "\r\n"));
    for spec in [
        PASTED.to_owned(),
        PASTED.replace('\t', " "),
        PASTED.replace('\t', "    "),
        windows,
    ] {
        let run = workspace(&spec, APP).kcheck("spec check spec.txt app.yaml --fail-on drift");
        run.exits(0)
            .says("supplied by Certificate shop/serving")
            .says("finalizer example.com/cleanup");
    }
}

#[test]
fn each_fault_is_one_error_at_its_line() {
    for (from, to, rule, says) in [
        (
            "shop\tDeployment",
            "mall\tDeployment",
            "spec-missing",
            "another namespace",
        ),
        ("\tweb\t", "\twebs\t", "spec-missing", "similar name"),
        ("\ttls\t", "\tkey\t", "spec-missing", "supplies"),
        ("Lease\t1", "Lease\t2", "spec-inconsistent", "lists 1"),
        (
            "Controller: Shop",
            "Controller: Shop Dependencies: web",
            "spec-inconsistent",
            "cycle",
        ),
        (
            "\tcoordination.k8s.io/v1",
            "",
            "spec-unreadable",
            "no API version",
        ),
    ] {
        let report = workspace(&edit(PASTED, from, to), APP).report("spec check spec.txt app.yaml");
        report
            .finds(Error, rule)
            .says(says)
            .is_at("spec.txt", line_of(PASTED, from));
        assert_eq!(report.errors().len(), 1, "{report}");
    }
}

#[test]
fn manifests_satisfy_their_own_spec() {
    let schema =
        serde_json::from_str(&read(repository().join("schemas/spec.schema.json"))).unwrap();
    for manifests in [
        APP.to_owned(),
        edit(
            APP,
            "name: web, namespace",
            "name: '{{ app | lower }}-web', namespace",
        ),
    ] {
        let workspace = workspace("", &manifests);
        for spec in ["spec.yaml", "spec.md"] {
            workspace
                .kcheck(&format!("spec init app.yaml -o {spec}"))
                .exits(0);
            workspace
                .kcheck(&format!("spec check {spec} app.yaml --fail-on drift"))
                .exits(0);
        }
        assert!(jsonschema::is_valid(
            &schema,
            &serde_yaml::from_str(&workspace.read("spec.yaml")).unwrap()
        ));
    }
}
