//! What the server puts in a field of a built-in kind that a manifest leaves out.
//!
//! The catalog says what leaving a field out *means*. A policy sees what is *stored*, which differs: a toleration with
//! no `operator` acts as `Equal`, and still has none.

use super::super::value::Value;
use super::built_in::is_zero;
use super::{is_hidden, scalar};
use crate::catalog::{Field, Struct, Type};
use crate::model::{ImageRef, Node};

/// The kinds whose defaults are all here. In any other, a field that is left out is unknown.
const COVERED_KINDS: &[&str] = &[
    "ClusterRole",
    "ClusterRoleBinding",
    "ConfigMap",
    "CronJob",
    "DaemonSet",
    "Deployment",
    "HorizontalPodAutoscaler",
    "Ingress",
    "Job",
    "Namespace",
    "NetworkPolicy",
    "PersistentVolume",
    "PersistentVolumeClaim",
    "Pod",
    "PodDisruptionBudget",
    "PodTemplate",
    "ReplicaSet",
    "ReplicationController",
    "ResourceQuota",
    "Role",
    "RoleBinding",
    "Secret",
    "Service",
    "ServiceAccount",
    "StatefulSet",
    "StorageClass",
];

/// Fields with a default in the catalog that the server acts on, and never writes.
const NEVER_WRITTEN: &[(&str, &str)] = &[
    ("PodSpec", "enableServiceLinks"),
    ("PodSpec", "hostUsers"),
    ("SecurityContext", "procMount"),
    ("Toleration", "operator"),
    ("VolumeMount", "mountPropagation"),
];

/// Fields that the server writes even with their zero value.
const ZERO_WRITTEN: &[(&str, &str)] = &[
    ("AzureDiskVolumeSource", "readOnly"),
    ("CronJobSpec", "suspend"),
    ("JobSpec", "suspend"),
    ("RollingUpdateDaemonSet", "maxSurge"),
    ("RollingUpdateStatefulSetStrategy", "partition"),
];

pub enum Filled {
    Nothing,
    Unknown,
    Value(Value),
    /// A struct with only its own defaults.
    Struct,
}

/// A field that a manifest leaves out.
pub struct Omission<'a> {
    /// The kind that is admitted.
    pub kind: &'a str,
    pub is_made_by_controller: bool,
    /// The mapping that lacks the field.
    pub parent: Node<'a>,
    pub owner: Struct,
    pub field: &'a Field,
}

impl Omission<'_> {
    pub fn filled(&self) -> Filled {
        if !COVERED_KINDS.contains(&self.kind) {
            return Filled::Unknown;
        }

        let computed = self
            .in_pod()
            .or_else(|| self.in_pod_template())
            .or_else(|| self.in_workload())
            .or_else(|| self.in_service())
            .or_else(|| self.in_other_kind());
        computed.unwrap_or_else(|| self.constant())
    }

    fn key(&self) -> (&'static str, &'static str) {
        (self.owner.name(), self.field.name)
    }

    /// What only a Pod gets, and not a template of one. Much of it comes from admission plugins.
    fn in_pod(&self) -> Option<Filled> {
        if self.kind != "Pod" {
            return None;
        }

        Some(match self.key() {
            ("PodSpec", "enableServiceLinks") => Filled::Value(Value::Bool(true)),
            ("PodSpec", "imagePullSecrets" | "preemptionPolicy" | "priority") => Filled::Unknown,
            ("PodSpec", "priorityClassName") => Filled::Unknown,
            ("PodSpec", "serviceAccount" | "serviceAccountName") if self.account().is_none() => {
                Filled::Unknown
            }
            ("PodSpec", "nodeSelector" | "overhead")
                if !self.parent.get("runtimeClassName").is_empty() =>
            {
                Filled::Unknown
            }
            ("PodSpec", "affinity" | "hostname" | "subdomain") if self.is_made_by_controller => {
                Filled::Unknown
            }
            ("Container", "securityContext") | ("SecurityContext", "appArmorProfile")
                if has_app_armor_annotation(self.parent) =>
            {
                Filled::Unknown
            }
            ("ContainerPort", "hostPort") => {
                // Around a port lie `ports`, the container, `containers` and then the pod's spec.
                let on_host = self.parent.ancestors().nth(4)?.get("hostNetwork");
                match on_host.bool() {
                    Some(true) => self.copy_of("containerPort"),
                    _ if is_hidden(on_host) => Filled::Unknown,
                    _ => Filled::Nothing,
                }
            }
            _ => return None,
        })
    }

    fn in_pod_template(&self) -> Option<Filled> {
        Some(match self.key() {
            ("PodSpec", "securityContext") | ("Container", "resources") => Filled::Struct,
            ("PodSpec", "serviceAccount" | "serviceAccountName") => {
                self.account().map_or(Filled::Nothing, Filled::Value)
            }
            ("Container", "imagePullPolicy") => pull_policy(self.parent.get("image")),
            ("ImageVolumeSource", "pullPolicy") => pull_policy(self.parent.get("reference")),
            ("Volume", "emptyDir") if self.parent.len() == 1 => Filled::Struct,
            ("HostPathVolumeSource", "type") | ("GRPCAction", "service") => text(""),
            ("Sysctl" | "HTTPHeader", "value") => text(""),
            ("ObjectMeta", "creationTimestamp") => Filled::Unknown,
            _ => return None,
        })
    }

    fn in_workload(&self) -> Option<Filled> {
        let strategy = self.parent.get("type");

        Some(match self.key() {
            ("DeploymentSpec", "strategy")
            | ("DaemonSetSpec" | "StatefulSetSpec", "updateStrategy")
            | ("StatefulSetSpec", "persistentVolumeClaimRetentionPolicy") => Filled::Struct,
            (_, "rollingUpdate") if is_hidden(strategy) => Filled::Unknown,
            ("StatefulSetUpdateStrategy", "rollingUpdate") if !strategy.is_empty() => {
                if strategy.is("OnDelete") {
                    Filled::Nothing
                } else {
                    Filled::Unknown
                }
            }
            (_, "rollingUpdate") if strategy.is_empty() || strategy.is("RollingUpdate") => {
                Filled::Struct
            }
            ("StatefulSetSpec", "serviceName") => text(""),
            ("RollingUpdateStatefulSetStrategy", "maxUnavailable")
            | ("ReplicationControllerSpec", "selector")
            | ("PersistentVolumeClaim", "apiVersion" | "kind") => Filled::Unknown,

            // A CronJob's template gets none of a Job's defaults.
            ("JobSpec", _) if self.kind != "Job" => Filled::Nothing,
            ("JobSpec", "completions") => match self.parent.get("parallelism") {
                parallelism if parallelism.is_absent() => Filled::Value(Value::Int(1)),
                parallelism if is_hidden(parallelism) => Filled::Unknown,
                _ => Filled::Nothing,
            },
            ("JobSpec", "backoffLimit") if !self.parent.get("backoffLimitPerIndex").is_absent() => {
                Filled::Unknown
            }
            ("JobSpec", "manualSelector" | "podReplacementPolicy")
            | ("PodFailurePolicyOnPodConditionsPattern", "status") => Filled::Unknown,
            _ => return None,
        })
    }

    fn in_service(&self) -> Option<Filled> {
        if self.kind != "Service" {
            return None;
        }

        // Around a port lie `ports` and then the spec.
        let spec = match self.owner.name() {
            "ServicePort" => self.parent.ancestors().nth(2)?,
            _ => self.parent,
        };
        let may_be = |name: &str| is_hidden(spec.get("type")) || spec.get("type").is(name);
        let is_exposed = may_be("NodePort") || may_be("LoadBalancer");

        Some(match self.field.name {
            "targetPort" => self.copy_of("port"),
            "nodePort" | "externalTrafficPolicy" if is_exposed => Filled::Unknown,
            "externalTrafficPolicy" if !spec.get("externalIPs").is_empty() => Filled::Unknown,
            "allocateLoadBalancerNodePorts" | "healthCheckNodePort" if may_be("LoadBalancer") => {
                Filled::Unknown
            }
            "externalTrafficPolicy" | "allocateLoadBalancerNodePorts" => Filled::Nothing,
            "internalTrafficPolicy" if may_be("ExternalName") => Filled::Unknown,
            "sessionAffinityConfig" if !spec.get("sessionAffinity").is_empty() => Filled::Unknown,
            "clusterIP" | "clusterIPs" | "ipFamilies" | "ipFamilyPolicy" => Filled::Unknown,
            _ => return None,
        })
    }

    fn in_other_kind(&self) -> Option<Filled> {
        Some(match self.key() {
            (_, "metadata" | "spec") | ("NetworkPolicySpec", "podSelector") => Filled::Struct,
            ("Subject", "apiGroup") => match self.parent.get("kind").str() {
                Some("ServiceAccount") => Filled::Nothing,
                Some("User" | "Group") => text("rbac.authorization.k8s.io"),
                _ => Filled::Unknown,
            },
            ("NetworkPolicySpec", "policyTypes") => policy_types(self.parent.get("egress")),

            // The cluster's default class.
            ("IngressSpec", "ingressClassName") => Filled::Unknown,
            ("PersistentVolumeClaimSpec", "storageClassName")
                if self.kind == "PersistentVolumeClaim" =>
            {
                Filled::Unknown
            }

            // A claim's two sources are filled in from each other.
            ("PersistentVolumeClaimSpec", "dataSource" | "dataSourceRef")
                if !self.parent.get("dataSource").is_absent()
                    || !self.parent.get("dataSourceRef").is_absent() =>
            {
                Filled::Unknown
            }
            (_, "status")
            | ("TypedLocalObjectReference" | "TypedObjectReference", "apiGroup")
            | ("Role" | "ClusterRole", "rules")
            | ("HorizontalPodAutoscalerSpec", "metrics" | "targetCPUUtilizationPercentage")
            | ("HorizontalPodAutoscalerBehavior" | "HPAScalingRules", _) => Filled::Unknown,
            _ => return None,
        })
    }

    fn constant(&self) -> Filled {
        let Some(default) = self.field.default else {
            return Filled::Nothing;
        };

        let is_zero = matches!(default, "false" | "0" | "\"\"");
        if NEVER_WRITTEN.contains(&self.key()) || is_zero && !ZERO_WRITTEN.contains(&self.key()) {
            return Filled::Nothing;
        }

        match (default.parse(), default.parse()) {
            (Ok(truth), _) => Filled::Value(Value::Bool(truth)),
            (_, Ok(number)) => Filled::Value(Value::Int(number)),
            _ => text(default.trim_matches('"')),
        }
    }

    fn copy_of(&self, sibling: &str) -> Filled {
        let node = self.parent.find(sibling);
        node.map_or(Filled::Unknown, |node| Filled::Value(scalar(node)))
    }

    /// A pod's ServiceAccount, under either of its two keys.
    fn account(&self) -> Option<Value> {
        let names = ["serviceAccountName", "serviceAccount"].map(|key| self.parent.get(key));
        names.into_iter().find(|it| !it.is_empty()).map(scalar)
    }
}

/// Whether the server keeps this scalar, and would store nothing if it were left out of an object of this kind.
pub fn is_stored_only_if_written(kind: &str, owner: Struct, written: Node<'_>) -> bool {
    let (Some(field), Some(parent)) = (owner.field(written.name()), written.parent()) else {
        return false;
    };
    if !matches!(
        field.ty,
        Type::Bool | Type::Int32 | Type::Int64 | Type::String
    ) {
        return false;
    }
    if is_hidden(written) || is_zero(written) && owner.drops_zero(field.name) {
        return false;
    }

    let omission = Omission {
        kind,
        is_made_by_controller: false,
        parent,
        owner,
        field,
    };
    matches!(omission.filled(), Filled::Nothing)
}

/// Whether the pod around a node has an annotation that the server turns into a container's field.
fn has_app_armor_annotation(node: Node<'_>) -> bool {
    node.ancestors().any(|owner| {
        let mut annotations = owner.at("metadata.annotations").entries();
        annotations.any(|(key, _)| key.starts_with("container.apparmor.security.beta."))
    })
}

fn text(text: &str) -> Filled {
    Filled::Value(Value::text(text))
}

fn pull_policy(image: Node<'_>) -> Filled {
    if is_hidden(image) || image.is_empty() {
        return Filled::Unknown;
    }

    let image = ImageRef::parse(image.text());
    let is_plain =
        |it: char| it.is_ascii_lowercase() || it.is_ascii_digit() || ".-_/:".contains(it);
    let starts_well = |part: &str| part.starts_with(|it: char| it.is_ascii_alphanumeric());

    // The server finds no tag in a name that it cannot parse.
    if !image.name.chars().all(is_plain) || !image.name.split('/').all(starts_well) {
        return Filled::Unknown;
    }

    match (image.tag, image.digest) {
        (Some("latest"), _) | (None, None) => text("Always"),
        _ => text("IfNotPresent"),
    }
}

fn policy_types(egress: Node<'_>) -> Filled {
    if is_hidden(egress) || egress.is_open() {
        return Filled::Unknown;
    }

    let mut types = vec![Value::text("Ingress")];
    if egress.len() > 0 {
        types.push(Value::text("Egress"));
    }
    Filled::Value(Value::List(types.into()))
}
