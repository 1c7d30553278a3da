//! The API server's defaults that a schema cannot state, because they depend on other fields or
//! are no scalars.
//!
//! For example, a Service port's `targetPort` defaults to its `port`. Throughout, `value` is the
//! field in question, `parent` is the mapping that its default is worked out from, and
//! `parent_type` is the name of that mapping's Go struct, or empty if it is no struct.

use serde_json::json;

use crate::model::{ImageRef, Node, Object};
use crate::template::hole;

/// Whether a template expression in this field may evaluate to a default that is in no schema.
pub fn has_computed_default(parent_type: &str, key: &str) -> bool {
    matches!(
        (parent_type, key),
        ("ObjectMeta", "namespace")
            | ("Container" | "EphemeralContainer", "imagePullPolicy")
            | ("ServicePort", "targetPort")
            | ("ImageVolumeSource", "pullPolicy")
    )
}

/// Whether the server would fill in this value of `object` if it were left out.
pub fn is_computed_default(
    object: &Object,
    value: Node<'_>,
    parent: Node<'_>,
    parent_type: &str,
) -> bool {
    let equals_sibling = |key| parent.get(key).fingerprint() == value.fingerprint();

    match (parent_type, value.name()) {
        ("Container" | "EphemeralContainer", "imagePullPolicy") => {
            is_default_pull_policy(value, parent.get("image"))
        }
        ("ImageVolumeSource", "pullPolicy") => {
            is_default_pull_policy(value, parent.get("reference"))
        }
        ("PodSpec", "serviceAccount") => equals_sibling("serviceAccountName"),
        ("ContainerPort", "hostPort") => equals_sibling("containerPort") && is_on_host(parent),
        ("Volume", "emptyDir") => is_default_volume_source(value, parent),

        ("ServicePort", "targetPort") => equals_sibling("port"),
        ("ServiceSpec", "externalTrafficPolicy") => value.is("Cluster"),
        ("ServiceSpec", "allocateLoadBalancerNodePorts") => value.is_true(),
        ("ServiceSpec", "ipFamilyPolicy") => value.is("SingleStack"),
        ("ServiceSpec", "clusterIPs") => is_list_of(value, &[parent.get("clusterIP").text()]),
        ("NetworkPolicySpec", "policyTypes") => is_list_of(value, default_policy_types(parent)),

        ("JobSpec", "podReplacementPolicy") => value.is(default_replacement_policy(parent)),
        ("ObjectMeta", "labels") if matches!(object.kind(), "Job" | "ReplicationController") => {
            value.id() == object.at("metadata.labels").id() && equals_pod_labels(object, value)
        }
        ("ReplicationControllerSpec", "selector") => equals_pod_labels(object, value),

        ("HorizontalPodAutoscalerSpec", "metrics") => is_default_metrics(value),
        ("HPAScalingRules", "stabilizationWindowSeconds") => {
            parent.name() == "scaleUp" && value.int() == Some(0)
        }
        ("HPAScalingRules", "policies") => is_default_scaling_policies(value, parent),

        ("CustomResourceDefinitionNames", "singular") => {
            value.is(&parent.get("kind").text().to_lowercase())
        }
        ("CustomResourceDefinitionNames", "listKind") => {
            value.is(&format!("{}List", parent.get("kind").text()))
        }
        ("CustomResourceConversion", "strategy") => value.is("None"),

        ("CSIDriverSpec", "volumeLifecycleModes") => is_list_of(value, &["Persistent"]),
        ("Subject", "apiGroup") => value.is(default_subject_group(parent)),
        ("NamespaceSpec", "finalizers") => is_list_of(value, &["kubernetes"]),
        ("", "kubernetes.io/metadata.name") => {
            object.kind() == "Namespace" && value.is(object.name())
        }
        _ => false,
    }
}

/// Where a sibling field replaces a constant default with another, whether the value is that other default. Returns
/// `None` if no sibling field replaces the default.
pub fn is_overridden_default(value: Node<'_>, parent: Node<'_>, parent_type: &str) -> Option<bool> {
    match (parent_type, value.name()) {
        ("JobSpec", "backoffLimit") if parent.get("backoffLimitPerIndex").exists() => {
            Some(value.int() == Some(i32::MAX.into()))
        }
        ("ServiceSpec", "ipFamilyPolicy")
            if parent.get("clusterIP").is("None") && parent.get("selector").is_empty() =>
        {
            Some(value.is("RequireDualStack"))
        }
        _ => None,
    }
}

fn is_list_of(value: Node<'_>, items: &[&str]) -> bool {
    value.strings().eq(items.iter().copied())
}

fn equals_pod_labels(object: &Object, value: Node<'_>) -> bool {
    let pod_labels = object.at("spec.template.metadata.labels");
    value.fingerprint() == pod_labels.fingerprint()
}

/// Whether a container's port is in a pod that uses the host's network.
fn is_on_host(port: Node<'_>) -> bool {
    // Around a port lie `ports`, the container, `containers` and then the pod's spec.
    let pod_spec = port.ancestors().nth(4);
    pod_spec.is_some_and(|pod_spec| pod_spec.get("hostNetwork").is_true())
}

/// A volume with no source is an `emptyDir: {}`.
fn is_default_volume_source(empty_dir: Node<'_>, volume: Node<'_>) -> bool {
    empty_dir.is_map()
        && empty_dir.len() == 0
        && volume
            .entries()
            .all(|(key, _)| matches!(key, "name" | "emptyDir"))
}

fn default_policy_types(network_policy: Node<'_>) -> &'static [&'static str] {
    if network_policy.get("egress").len() > 0 {
        &["Ingress", "Egress"]
    } else {
        &["Ingress"]
    }
}

fn default_replacement_policy(job_spec: Node<'_>) -> &'static str {
    if job_spec.get("podFailurePolicy").exists() {
        "Failed"
    } else {
        "TerminatingOrFailed"
    }
}

fn default_subject_group(subject: Node<'_>) -> &'static str {
    if subject.get("kind").is("ServiceAccount") {
        ""
    } else {
        "rbac.authorization.k8s.io"
    }
}

/// An autoscaler with no metrics aims at 80% of the requested CPU.
fn is_default_metrics(metrics: Node<'_>) -> bool {
    let target = json!({"type": "Utilization", "averageUtilization": 80});
    let default = json!([{"type": "Resource", "resource": {"name": "cpu", "target": target}}]);

    metrics.to_plain_json() == default
}

/// Whether these are the default policies of an autoscaler's `scaleUp` or `scaleDown`, in any
/// order.
fn is_default_scaling_policies(policies: Node<'_>, rules: Node<'_>) -> bool {
    let has_policy = |kind: &str, amount: i32| {
        let policy = json!({"type": kind, "value": amount, "periodSeconds": 15});
        policies.items().any(|item| item.to_plain_json() == policy)
    };

    if rules.name() == "scaleUp" {
        policies.len() == 2 && has_policy("Percent", 100) && has_policy("Pods", 4)
    } else {
        policies.len() == 1 && has_policy("Percent", 100)
    }
}

/// Whether the server may give an image this pull policy.
fn is_default_pull_policy(policy: Node<'_>, image: Node<'_>) -> bool {
    if is_tag_hidden(image) {
        policy.is("Always") || policy.is("IfNotPresent")
    } else if follows_latest(image.text()) {
        policy.is("Always")
    } else {
        policy.is("IfNotPresent")
    }
}

/// Whether a template expression may decide an image's tag.
fn is_tag_hidden(image: Node<'_>) -> bool {
    if !image.is_unknown() {
        return false;
    }

    let after_holes = image.text().rsplit(hole::CLOSE).next().unwrap_or_default();
    let has_digest = ImageRef::parse(image.text()).digest.is_some();
    has_digest || !after_holes.contains(':')
}

/// Whether an image has the tag `latest`, or neither a tag nor a digest.
fn follows_latest(image: &str) -> bool {
    let image = ImageRef::parse(image);

    match image.tag {
        Some(tag) => tag == "latest",
        None => image.digest.is_none_or(str::is_empty),
    }
}
