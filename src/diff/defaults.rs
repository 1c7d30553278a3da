//! Fields that say nothing: those that the server owns, and those set to what it would fill in.

use crate::model::{Node, Object, Shape};
use crate::yaml::Kind;

pub fn is_server_field(owner: &str, key: &str) -> bool {
    match owner {
        "ObjectMeta" => matches!(
            key,
            "uid"
                | "resourceVersion"
                | "generation"
                | "creationTimestamp"
                | "deletionTimestamp"
                | "deletionGracePeriodSeconds"
                | "managedFields"
                | "selfLink"
        ),
        "PersistentVolumeClaim" => matches!(key, "apiVersion" | "kind" | "status"),
        _ => false,
    }
}

pub fn is_server_annotation(key: &str) -> bool {
    matches!(
        key,
        "kubectl.kubernetes.io/last-applied-configuration"
            | "deployment.kubernetes.io/revision"
            | "deprecated.daemonset.template.generation"
            | "pv.kubernetes.io/bind-completed"
            | "pv.kubernetes.io/bound-by-controller"
            | "volume.kubernetes.io/storage-provisioner"
            | "volume.beta.kubernetes.io/storage-provisioner"
    )
}

/// The object that a field is in.
pub struct Site<'a> {
    pub object: &'a Object,
    pub default_namespace: &'a str,
}

impl Site<'_> {
    /// Whether this field of an `owner` could be left out with no effect.
    pub fn says_nothing(&self, value: Node<'_>, owner: Shape<'_>) -> bool {
        let key = value.name();
        let shape = owner.field(key);
        if !value.exists() || value.is_splice() || shape.is_default(value) || is_server_field(owner.struct_name(), key)
        {
            return true;
        }
        if value.is_unknown() {
            return shape.has_default() || self.has_computed_default(owner.struct_name(), key);
        }
        if self.is_computed_default(value, owner.struct_name()) || self.is_assigned(value, owner.struct_name()) {
            return true;
        }
        match value.kind() {
            Kind::Map if key == "annotations" && owner.struct_name() == "ObjectMeta" => {
                value.entries().all(|(key, _)| is_server_annotation(key))
            }
            Kind::Map => {
                !shape.empty_matters(value) && value.entries().all(|(_, field)| self.says_nothing(field, shape))
            }
            Kind::List => !shape.empty_matters(value) && value.len() == 0,
            _ => false,
        }
    }

    fn has_computed_default(&self, owner: &str, key: &str) -> bool {
        matches!(
            (owner, key),
            ("ObjectMeta", "namespace") | ("Container", "imagePullPolicy") | ("ServicePort", "targetPort")
        )
    }

    /// Defaults that depend on other fields, or that are no scalars.
    fn is_computed_default(&self, value: Node<'_>, owner: &str) -> bool {
        let Some(parent) = value.parent() else { return false };
        let same_as = |key| parent.get(key).fingerprint() == value.fingerprint();
        let is_only = |items: &[&str]| value.strings().eq(items.iter().copied());
        match (owner, value.name()) {
            ("ObjectMeta", "namespace") => value.is(self.default_namespace),
            ("Container" | "EphemeralContainer", "imagePullPolicy") => {
                let image = parent.get("image");
                image.is_unknown() || value.is(if follows_latest(image.text()) { "Always" } else { "IfNotPresent" })
            }
            ("PodSpec", "serviceAccount") => same_as("serviceAccountName"),
            ("ContainerPort", "hostPort") => {
                let pod = std::iter::successors(Some(parent), |node| node.parent()).nth(4);
                same_as("containerPort") && pod.is_some_and(|pod| pod.get("hostNetwork").is_true())
            }
            ("ServicePort", "targetPort") => same_as("port"),
            ("ServiceSpec", "externalTrafficPolicy") => value.is("Cluster"),
            ("ServiceSpec", "allocateLoadBalancerNodePorts") => value.is_true(),
            ("ServiceSpec", "ipFamilyPolicy") => value.is("SingleStack"),
            ("ServiceSpec", "clusterIPs") => is_only(&[parent.get("clusterIP").text()]),
            ("JobSpec", "completions") => {
                value.int() == Some(1) && parent.get("parallelism").int().is_none_or(|n| n == 1)
            }
            ("JobSpec", "podReplacementPolicy") => {
                value.is(if parent.get("podFailurePolicy").exists() { "Failed" } else { "TerminatingOrFailed" })
            }
            ("NetworkPolicySpec", "policyTypes") => {
                is_only(if parent.get("egress").len() > 0 { &["Ingress", "Egress"] } else { &["Ingress"] })
            }
            ("NamespaceSpec", "finalizers") => is_only(&["kubernetes"]),
            ("Subject", "apiGroup") => {
                value.is(if parent.get("kind").is("ServiceAccount") { "" } else { "rbac.authorization.k8s.io" })
            }
            ("CustomResourceDefinitionNames", "singular") => value.is(&parent.get("kind").text().to_lowercase()),
            ("CustomResourceDefinitionNames", "listKind") => value.is(&format!("{}List", parent.get("kind").text())),
            ("CustomResourceConversion", "strategy") => value.is("None"),
            ("", "kubernetes.io/metadata.name") => self.object.kind() == "Namespace" && value.is(self.object.name()),
            _ => false,
        }
    }

    /// What the server chose for an object that was read back from it.
    fn is_assigned(&self, value: Node<'_>, owner: &str) -> bool {
        let is_assigned = match (self.object.kind(), owner, value.name()) {
            (_, "ServiceSpec", "clusterIP") => !value.is("None"),
            (_, "ServiceSpec", "clusterIPs" | "ipFamilies" | "healthCheckNodePort")
            | (_, "ServicePort", "nodePort") => true,
            ("PersistentVolumeClaim", _, "volumeName" | "storageClassName") | ("ServiceAccount", _, "secrets") => true,
            (_, "ObjectMeta", "finalizers") => value.strings().all(|name| name.ends_with("-protection")),
            ("Job", "JobSpec", "selector") => !self.object.at("spec.manualSelector").is_true(),
            ("Job", "", key) => key.ends_with("controller-uid") || key.ends_with("job-name"),
            ("Pod", "PodSpec", "nodeName" | "priority" | "preemptionPolicy") => true,
            _ => false,
        };
        is_assigned && self.object.is_server_dump()
    }
}

/// Whether an image has the tag `latest`, or neither a tag nor a digest.
fn follows_latest(image: &str) -> bool {
    let (name, digest) = image.split_once('@').unwrap_or((image, ""));
    match name.rsplit('/').next().and_then(|last| last.split_once(':')) {
        Some((_, tag)) => tag == "latest",
        None => digest.is_empty(),
    }
}
