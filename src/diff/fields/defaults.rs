//! Fields that say nothing: those that the server owns, and those set to what it would fill in.

use serde_json::json;

use crate::model::{Node, Object, Shape, quantity};
use crate::template::hole;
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

/// A field that only one side writes.
pub struct Site<'a> {
    /// The object that has it.
    pub object: &'a Object,
    pub written: Node<'a>,
    /// Its place on the other side.
    pub lacking: Node<'a>,
    pub default_namespace: &'a str,
}

impl<'a> Site<'a> {
    /// Whether this field of an `owner`, which is the written one or lies in it, could be left out with no effect.
    pub fn says_nothing(&self, value: Node<'_>, owner: Shape<'_>) -> bool {
        let key = value.name();
        let shape = owner.field(key);
        let Some(holder) = value.parent() else {
            return false;
        };
        if owner.struct_name() == "JobSpec"
            && matches!(key, "completions" | "parallelism")
            && value.is_known()
        {
            return self.is_default_job_size(value, holder);
        }
        let holders = self.on_both_sides(holder);
        if let Some(is_default) = is_overridden_default(value, &holders, owner) {
            return is_default;
        }
        if !value.exists()
            || value.is_splice()
            || shape.is_default(value)
            || is_server_field(owner.struct_name(), key)
        {
            return true;
        }
        if value.is_unknown() {
            return shape.has_default() || self.has_computed_default(owner.struct_name(), key);
        }
        if holders
            .iter()
            .all(|holder| self.is_computed_default(value, *holder, owner.struct_name()))
            || self.is_copied_amount(value)
            || self.is_assigned(value, owner.struct_name())
        {
            return true;
        }
        match value.kind() {
            Kind::Map if key == "annotations" && owner.struct_name() == "ObjectMeta" => {
                value.entries().all(|(key, _)| is_server_annotation(key))
            }
            Kind::Map => {
                !shape.empty_matters(value)
                    && value
                        .entries()
                        .all(|(_, field)| self.says_nothing(field, shape))
            }
            Kind::List => !shape.empty_matters(value) && value.len() == 0,
            _ => false,
        }
    }

    /// A mapping around the written field, and the other side's if it has that one and all of it is known. A default
    /// that depends on other fields must come out the same from both, or the two sides do not get the same value.
    fn on_both_sides<'n>(&self, holder: Node<'n>) -> Vec<Node<'n>>
    where
        'a: 'n,
    {
        let mut both = vec![holder];
        let ancestors = |node: Node<'a>| std::iter::successors(node.parent(), |it| it.parent());
        for (own, other) in ancestors(self.written).zip(ancestors(self.lacking)) {
            if own.id() == holder.id() && other.is_fully_known() {
                both.push(other);
            }
        }
        both
    }

    /// The server sets a Job's `completions` and `parallelism` to 1 where it has neither. Where it has only
    /// `parallelism`, `completions` stays unset, which makes the Job a work queue.
    fn is_default_job_size(&self, value: Node<'_>, job: Node<'_>) -> bool {
        let other = self.on_both_sides(job).get(1).copied();
        let other_has = |key| other.is_some_and(|other| other.get(key).exists());
        let gives_same = match value.name() {
            "completions" => !other_has("parallelism"),
            _ => job.get("completions").exists(),
        };
        value.int() == Some(1) && gives_same
    }

    fn has_computed_default(&self, owner: &str, key: &str) -> bool {
        matches!(
            (owner, key),
            ("ObjectMeta", "namespace")
                | ("Container" | "EphemeralContainer", "imagePullPolicy")
                | ("ServicePort", "targetPort")
                | ("ImageVolumeSource", "pullPolicy")
        )
    }

    /// Defaults that depend on other fields of `parent`, or that are no scalars.
    fn is_computed_default(&self, value: Node<'_>, parent: Node<'_>, owner: &str) -> bool {
        let same_as = |key| parent.get(key).fingerprint() == value.fingerprint();
        let is_only = |items: &[&str]| value.strings().eq(items.iter().copied());
        match (owner, value.name()) {
            ("ObjectMeta", "namespace") => value.is(self.default_namespace),
            ("Container" | "EphemeralContainer", "imagePullPolicy")
            | ("ImageVolumeSource", "pullPolicy") => {
                let image = parent.get(if owner == "ImageVolumeSource" {
                    "reference"
                } else {
                    "image"
                });
                default_pull_policies(image)
                    .iter()
                    .any(|policy| value.is(policy))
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
            ("JobSpec", "podReplacementPolicy") => {
                value.is(if parent.get("podFailurePolicy").exists() {
                    "Failed"
                } else {
                    "TerminatingOrFailed"
                })
            }
            ("NetworkPolicySpec", "policyTypes") => is_only(if parent.get("egress").len() > 0 {
                &["Ingress", "Egress"]
            } else {
                &["Ingress"]
            }),
            ("ObjectMeta", "labels")
                if matches!(self.object.kind(), "Job" | "ReplicationController") =>
            {
                value.id() == self.object.at("metadata.labels").id()
                    && self.is_template_labels(value)
            }
            ("ReplicationControllerSpec", "selector") => self.is_template_labels(value),
            ("Volume", "emptyDir") => {
                value.is_map()
                    && value.len() == 0
                    && parent
                        .entries()
                        .all(|(key, _)| matches!(key, "name" | "emptyDir"))
            }
            ("CSIDriverSpec", "volumeLifecycleModes") => is_only(&["Persistent"]),
            ("HorizontalPodAutoscalerSpec", "metrics") => {
                let target = json!({"type": "Utilization", "averageUtilization": 80});
                value.to_plain_json()
                    == json!([{"type": "Resource", "resource": {"name": "cpu", "target": target}}])
            }
            ("HPAScalingRules", "stabilizationWindowSeconds") => {
                parent.name() == "scaleUp" && value.int() == Some(0)
            }
            ("HPAScalingRules", "policies") => {
                let policy =
                    |kind, amount| json!({"type": kind, "value": amount, "periodSeconds": 15});
                let all = [policy("Percent", 100), policy("Pods", 4)];
                let defaults = if parent.name() == "scaleUp" {
                    &all[..]
                } else {
                    &all[..1]
                };
                value.len() == defaults.len()
                    && defaults
                        .iter()
                        .all(|policy| value.items().any(|item| item.to_plain_json() == *policy))
            }
            ("NamespaceSpec", "finalizers") => is_only(&["kubernetes"]),
            ("Subject", "apiGroup") => value.is(if parent.get("kind").is("ServiceAccount") {
                ""
            } else {
                "rbac.authorization.k8s.io"
            }),
            ("CustomResourceDefinitionNames", "singular") => {
                value.is(&parent.get("kind").text().to_lowercase())
            }
            ("CustomResourceDefinitionNames", "listKind") => {
                value.is(&format!("{}List", parent.get("kind").text()))
            }
            ("CustomResourceConversion", "strategy") => value.is("None"),
            ("", "kubernetes.io/metadata.name") => {
                self.object.kind() == "Namespace" && value.is(self.object.name())
            }
            _ => false,
        }
    }

    fn is_template_labels(&self, value: Node<'_>) -> bool {
        value.fingerprint()
            == self
                .object
                .at("spec.template.metadata.labels")
                .fingerprint()
    }

    /// An amount of a resource that the server would copy from a sibling list, as it does requests from limits.
    fn is_copied_amount(&self, value: Node<'_>) -> bool {
        let Some((list, owner)) = value.parent().and_then(|list| Some((list, list.parent()?)))
        else {
            return false;
        };
        let in_container = || {
            let containers = owner.parent().and_then(Node::parent);
            owner.name() == "resources"
                && containers
                    .is_some_and(|all| matches!(all.name(), "containers" | "initContainers"))
        };
        let limits_containers =
            || self.object.kind() == "LimitRange" && owner.get("type").is("Container");
        let sources: &[&str] = match list.name() {
            "requests" if self.object.api.is_some() && in_container() => &["limits"],
            "default" if limits_containers() => &["max"],
            "defaultRequest" if limits_containers() => &["default", "max", "min"],
            _ => return false,
        };
        let amount = quantity::parse(value.text());
        let gives_amount = |owner: &Node<'_>| {
            let source = sources
                .iter()
                .find_map(|source| owner.find(source)?.find(value.name()));
            source.is_some_and(|source| quantity::parse(source.text()) == amount)
        };
        amount.is_some() && self.on_both_sides(owner).iter().all(gives_amount)
    }

    /// What the server chose for an object that was read back from it.
    fn is_assigned(&self, value: Node<'_>, owner: &str) -> bool {
        let is_assigned = match (self.object.kind(), owner, value.name()) {
            (_, "ServiceSpec", "clusterIP") => !value.is("None"),
            (_, "ServiceSpec", "clusterIPs" | "ipFamilies" | "healthCheckNodePort")
            | (_, "ServicePort", "nodePort") => true,
            ("PersistentVolumeClaim", _, "volumeName" | "storageClassName")
            | ("ServiceAccount", _, "secrets") => true,
            (_, "ObjectMeta", "finalizers") => {
                value.strings().all(|name| name.ends_with("-protection"))
            }
            ("Job", "JobSpec", "selector") => !self.object.at("spec.manualSelector").is_true(),
            ("Job", "", key) => key.ends_with("controller-uid") || key.ends_with("job-name"),
            ("Pod", "PodSpec", "nodeName" | "priority" | "preemptionPolicy") => true,
            _ => false,
        };
        is_assigned && self.object.is_server_dump()
    }
}

/// Where another field of one of its `holders` replaces a constant default, whether the value is the default in each.
fn is_overridden_default(value: Node<'_>, holders: &[Node<'_>], owner: Shape<'_>) -> Option<bool> {
    let in_holder = |holder: &Node<'_>| match (owner.struct_name(), value.name()) {
        ("JobSpec", "backoffLimit") if holder.get("backoffLimitPerIndex").exists() => {
            Some(value.int() == Some(i32::MAX.into()))
        }
        ("ServiceSpec", "ipFamilyPolicy")
            if holder.get("clusterIP").is("None") && holder.get("selector").is_empty() =>
        {
            Some(value.is("RequireDualStack"))
        }
        _ => None,
    };
    if !value.is_known() || holders.iter().all(|holder| in_holder(holder).is_none()) {
        return None;
    }

    let is_constant_default = owner.field(value.name()).is_default(value);
    Some(
        holders
            .iter()
            .all(|holder| in_holder(holder).unwrap_or(is_constant_default)),
    )
}

/// The pull policies that the server may give an image. There are two where a template hides its tag.
fn default_pull_policies(image: Node<'_>) -> &'static [&'static str] {
    let after_holes = image.text().rsplit(hole::CLOSE).next().unwrap_or_default();
    let has_literal_tag = after_holes.contains(':') && !image.text().contains('@');
    if image.is_unknown() && !has_literal_tag {
        &["Always", "IfNotPresent"]
    } else if follows_latest(image.text()) {
        &["Always"]
    } else {
        &["IfNotPresent"]
    }
}

/// Whether an image has the tag `latest`, or neither a tag nor a digest.
fn follows_latest(image: &str) -> bool {
    let (name, digest) = image.split_once('@').unwrap_or((image, ""));
    match name
        .rsplit('/')
        .next()
        .and_then(|last| last.split_once(':'))
    {
        Some((_, tag)) => tag == "latest",
        None => digest.is_empty(),
    }
}
