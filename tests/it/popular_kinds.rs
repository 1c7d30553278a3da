//! Custom resources that only the built-in catalog describes.

use crate::support::Severity::Warning;
use crate::support::{Workspace, lint};

const NOT_SERVED: &str = "custom-version-not-served";

fn resource(api_version: &str, kind: &str, body: &str) -> String {
    format!("apiVersion: {api_version}\nkind: {kind}\nmetadata: {{name: a}}\n{body}\n")
}

#[test]
fn a_misspelt_field_is_a_warning_and_the_right_one_is_not() {
    // In each body, FIELD stands for the field that is named last.
    #[rustfmt::skip]
    let samples = [
        ("route.openshift.io/v1", "Route", "spec: {tls: {FIELD: edge}}", "termination"),
        ("config.openshift.io/v1", "OAuth", "spec: {FIELD: []}", "identityProviders"),
        ("operators.coreos.com/v1alpha1", "Subscription", "spec: {FIELD: Manual}", "installPlanApproval"),
        ("apiextensions.crossplane.io/v1", "Composition", "spec: {FIELD: []}", "pipeline"),
        ("apiextensions.crossplane.io/v1", "Composition", "spec: {resources: [{FIELD: []}]}", "patches"),
        ("snapshot.storage.k8s.io/v1", "VolumeSnapshot", "spec: {FIELD: a}", "volumeSnapshotClassName"),
        ("snapshot.storage.k8s.io/v1", "VolumeSnapshotClass", "FIELD: Delete", "deletionPolicy"),
        ("metallb.io/v1beta1", "IPAddressPool", "spec: {FIELD: true}", "avoidBuggyIPs"),
        ("externaldns.k8s.io/v1alpha1", "DNSEndpoint", "spec: {endpoints: [{FIELD: 60}]}", "recordTTL"),
        ("ceph.rook.io/v1", "CephBlockPool", "spec: {replicated: {FIELD: 3}}", "size"),
        ("fluxcd.controlplane.io/v1", "FluxInstance", "spec: {cluster: {FIELD: aws}}", "type"),
    ];

    for (api_version, kind, body, field) in samples {
        let manifest = resource(api_version, kind, body);
        lint(&manifest.replace("FIELD", field), "")
            .never_finds("unknown-field")
            .never_finds("wrong-type")
            .never_finds("invalid-value");

        let misspelt = format!("{field}x");
        lint(&manifest.replace("FIELD", &misspelt), "")
            .finds(Warning, "unknown-field")
            .says(&misspelt);
    }
}

#[test]
fn a_removed_version_is_a_warning_and_its_fields_are_still_checked() {
    let api_version = "helm.toolkit.fluxcd.io/v2beta1";
    let report = lint(
        &resource(api_version, "HelmRelease", "spec: {valuez: {}}"),
        "",
    );

    report.finds(Warning, NOT_SERVED).says("no longer serves");
    report.finds(Warning, "unknown-field");
}

#[test]
fn a_version_that_no_later_release_is_likely_to_add_is_a_warning() {
    for version in ["v1alpha2", "v1beta1", "v2", "v3alpha1", "v1aplha1", "V1"] {
        let manifest = resource(&format!("cert-manager.io/{version}"), "Issuer", "");
        lint(&manifest, "").finds(Warning, NOT_SERVED).says(version);
    }
}

#[test]
fn a_version_that_a_later_release_may_add_is_no_fault() {
    for version in ["v1beta1", "v1beta2", "v1", "v2alpha1"] {
        let manifest = resource(&format!("metallb.io/{version}"), "IPAddressPool", "");
        lint(&manifest, "").never_finds(NOT_SERVED);
    }
}

#[test]
fn the_user_s_own_schema_says_that_a_version_is_served() {
    let workspace = Workspace::new();
    workspace.write("a.yaml", resource("cert-manager.io/v1beta1", "Issuer", ""));
    workspace.write(
        "schemas/cert-manager.io/issuer_v1beta1.json",
        r#"{"type": "object"}"#,
    );

    workspace.report("lint a.yaml").finds(Warning, NOT_SERVED);
    workspace
        .report("lint a.yaml --crds schemas")
        .never_finds(NOT_SERVED);
}

#[test]
fn a_role_may_grant_the_metrics_of_openshift_s_routers() {
    let rules =
        "rules: [{apiGroups: [route.openshift.io], resources: [routers/metrics], verbs: [get]}]";
    let role = resource("rbac.authorization.k8s.io/v1", "ClusterRole", rules);

    lint(&role, "").never_finds("rule-matches-nothing");
}
