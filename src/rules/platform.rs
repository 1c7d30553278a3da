//! The objects that a cluster has from the start.

use super::Inputs;
use crate::model::{Bundle, Object};

const KUBERNETES_ROLES: &[&str] = &["cluster-admin", "admin", "edit", "view"];

const OPENSHIFT_ROLES: &[&str] = &[
    "basic-user",
    "cluster-debugger",
    "cluster-monitoring-view",
    "cluster-reader",
    "cluster-status",
    "alert-routing-edit",
    "monitoring-edit",
    "monitoring-rules-edit",
    "monitoring-rules-view",
    "registry-admin",
    "registry-editor",
    "registry-viewer",
    "self-access-reviewer",
    "self-provisioner",
    "storage-admin",
    "sudoer",
];

/// Every project has these.
const OPENSHIFT_ACCOUNTS: &[&str] = &["builder", "deployer"];

const CONFIG_MAPS: &[&str] = &[
    "kube-root-ca.crt",
    "openshift-service-ca.crt",
    "istio-ca-root-cert",
];

/// Whether some object is of a kind that only OpenShift or its operator manager serves.
pub fn shows_openshift(bundle: &Bundle) -> bool {
    bundle.objects().iter().any(|object| {
        object.group().ends_with(".openshift.io") || object.group() == "operators.coreos.com"
    })
}

/// The names of a kind that the platform has in every namespace, or in none.
pub fn names(inputs: &Inputs<'_>, kind: &str) -> Vec<&'static str> {
    let (everywhere, on_openshift): (&[&str], &[&str]) = match kind {
        "ClusterRole" => (KUBERNETES_ROLES, OPENSHIFT_ROLES),
        "ServiceAccount" => (&["default"], OPENSHIFT_ACCOUNTS),
        "ConfigMap" => (CONFIG_MAPS, &[]),
        "Role" => (&["extension-apiserver-authentication-reader"], &[]),
        "Service" => (&["kubernetes"], &[]),
        // Bootstrapping Flux makes it.
        "GitRepository" | "OCIRepository" | "Kustomization" => (&["flux-system"], &[]),
        _ => (&[], &[]),
    };

    let mut names = everywhere.to_vec();
    if !on_openshift.is_empty() && inputs.is_for_openshift() {
        names.extend(on_openshift);
    }
    names
}

/// Whether the platform makes this object.
pub fn has(inputs: &Inputs<'_>, kind: &str, namespace: &str, name: &str) -> bool {
    if names(inputs, kind).contains(&name) {
        return true;
    }

    match kind {
        "ClusterRole" | "Role" => name.starts_with("system:"),
        "ServiceAccount" => {
            is_own_namespace(namespace) && inputs.bundle.find(("", kind, "", name)).is_none()
        }
        // Installing Flux makes the Service that takes its webhooks.
        "Service" => name == "webhook-receiver" && matches!(namespace, "" | "flux-system"),
        _ => false,
    }
}

/// Whether an object is a binding of Flux's own install, which names the account of every controller, installed or not.
pub fn binds_optional_accounts(object: &Object) -> bool {
    let part_of = object
        .at("metadata.labels")
        .get("app.kubernetes.io/part-of");
    object.kind() == "ClusterRoleBinding" && part_of.is("flux")
}

/// Whether the platform runs its own programs in a namespace.
pub fn is_own_namespace(namespace: &str) -> bool {
    namespace == "kube-system" || namespace.starts_with("openshift-")
}
