//! The server's hand-written validation of the built-in kinds that hold no pod.

mod address;
mod admission;
mod admission_policy;
mod api_service;
mod autoscaler;
mod config;
mod endpoints;
mod flow_control;
mod ingress;
mod namespace;
mod network_policy;
mod quota;
mod rbac;
mod scheduling;
mod service;
pub mod storage;
pub mod webhook;

pub use config::bytes as secret_bytes;
pub use namespace::pod_security_version;

use super::check::Check;
use super::format::{self};
use crate::model::{Node, Object};
use crate::validate::fields::{optional_format, require_format, sure_items};

pub fn check(object: &Object, check: &mut Check<'_, '_>) {
    let Some(api) = object.api else { return };
    let (root, spec) = (object.root(), object.at("spec"));
    match object.kind() {
        "APIService" => api_service::check(root, check),
        "ConfigMap" => config::check_config_map(root, check),
        "EndpointSlice" => endpoints::check_slice(root, check),
        "Endpoints" => endpoints::check(root.get("subsets"), check),
        "FlowSchema" => flow_control::check_schema(root, check),
        "HorizontalPodAutoscaler" => autoscaler::check(spec, api.version, check),
        "Ingress" => ingress::check(object, api.version == "v1", check),
        "IngressClass" => ingress::check_class(spec, check),
        "LimitRange" => quota::check_limit_range(spec, check),
        "MutatingWebhookConfiguration" | "ValidatingWebhookConfiguration" => {
            admission::check(root.get("webhooks"), api.version == "v1", check);
        }
        "Namespace" => namespace::check(object.at("metadata.labels"), check),
        "NetworkPolicy" => network_policy::check(spec, check),
        "PersistentVolume" => storage::check_volume(spec, check),
        "PersistentVolumeClaim" => storage::check_claim(spec, check),
        "PodDisruptionBudget" => scheduling::check_disruption_budget(spec, check),
        "PriorityClass" => scheduling::check_priority_class(root, check),
        "PriorityLevelConfiguration" => flow_control::check_level(root, check),
        "ResourceQuota" => quota::check_quota(spec, check),
        "Role" | "ClusterRole" => rbac::check_role(root, api.namespaced, check),
        "RoleBinding" | "ClusterRoleBinding" => rbac::check_binding(root, api, check),
        "RuntimeClass" if api.version != "v1alpha1" => {
            require_format(root.get("handler"), format::dns_label, check)
        }
        "Secret" => config::check_secret(object, check),
        "Service" => service::check(object, check),
        "StorageClass" => storage::check_class(root, check),
        "ValidatingAdmissionPolicy" => admission_policy::check(spec, check),
        "ValidatingAdmissionPolicyBinding" if api.version != "v1alpha1" => {
            admission_policy::check_binding(spec, check)
        }
        _ => {}
    }
}

/// Known to be other than Go's zero value, which the server cannot tell from absence.
pub fn is_set(node: Node<'_>) -> bool {
    let has_content = if node.is_list() {
        sure_items(node).next().is_some()
    } else {
        !node.is_empty()
    };
    node.is_known() && has_content && node.int() != Some(0) && node.bool() != Some(false)
}

fn forbid_set(node: Node<'_>, when: &str, check: &mut Check<'_, '_>) {
    if is_set(node) {
        check.forbid(node, when);
    }
}

/// A list that needs an item, and in which `*` must be the only one.
fn wildcard_list(list: Node<'_>, check: &mut Check<'_, '_>) {
    check.require(list);
    if sure_items(list).nth(1).is_some() && list.strings().any(|item| item == "*") {
        check.invalid(list, "must hold nothing else beside '*'");
    }
}

fn port_number_or_name(port: Node<'_>, check: &mut Check<'_, '_>) {
    check.range(port, 1..=65535);
    optional_format(port, format::port_name, check);
}

/// The `kind` and `name` that refer to another object.
fn kind_and_name(reference: Node<'_>, check: &mut Check<'_, '_>) {
    if check.require(reference) {
        require_format(reference.get("kind"), format::path_segment, check);
        require_format(reference.get("name"), format::path_segment, check);
    }
}
