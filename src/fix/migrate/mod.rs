//! Moves an object to another version of its API, so that it behaves as it did.

mod admission;
mod apps;
mod autoscaler;
mod flow_control;
mod ingress;

use super::edits::{FixEdits, Planned, decide};
use crate::catalog::Api;
use crate::model::{Node, Object};

/// The kinds whose fields and defaults mean the same in every version.
const UNCHANGED: &[&str] = &[
    "APIService",
    "CSIDriver",
    "CSINode",
    "CSIStorageCapacity",
    "ClusterRole",
    "ControllerRevision",
    "CronJob",
    "FlowSchema",
    "IngressClass",
    "Lease",
    "NetworkPolicy",
    "PriorityClass",
    "Role",
    "ServiceCIDR",
    "StorageClass",
    "ValidatingAdmissionPolicy",
    "ValidatingAdmissionPolicyBinding",
    "VolumeAttachment",
    "VolumeAttributesClass",
];

pub fn migrate<'a>(
    object: &'a Object,
    target: Option<&Api>,
    changes: &mut FixEdits<'a>,
) -> Planned {
    let Some(target) = target else {
        return decide("no version can take its place as it is");
    };
    super::literal(object.at("apiVersion"))?;
    changes.set(object.at("apiVersion"), target.api_version());
    let spec = object.at("spec");
    match (object.kind(), object.identity.version(), target.version) {
        (kind, ..) if UNCHANGED.contains(&kind) => Ok(()),
        ("RuntimeClass", "v1" | "v1beta1", _) | ("Ingress", "v1beta1", "v1beta1") => Ok(()),
        ("RoleBinding" | "ClusterRoleBinding", "v1beta1", _) => Ok(()),
        ("RoleBinding" | "ClusterRoleBinding", "v1alpha1", _) => {
            alpha_subjects(object.at("subjects"), changes)
        }
        ("Ingress", "v1beta1", "v1") => ingress::migrate(spec, changes),
        ("PodDisruptionBudget", ..) => disruption_selector(spec.get("selector")),
        ("PriorityLevelConfiguration", ..) => {
            flow_control::migrate(object, target.version, changes)
        }
        ("HorizontalPodAutoscaler", "v2" | "v2beta2", "v2" | "v2beta2") => Ok(()),
        ("HorizontalPodAutoscaler", "v2beta1", "v2" | "v2beta2") => {
            autoscaler::migrate(object, changes)
        }
        ("Deployment" | "DaemonSet" | "ReplicaSet" | "StatefulSet", _, "v1") => {
            apps::migrate(object, changes)
        }
        (_, "v1beta1", "v1") if object.is_webhook_configuration() => {
            admission::migrate(object, changes)
        }
        ("CustomResourceDefinition", ..) => decide(
            "v1 drops the fields that a schema does not name, so choose a structural schema for each version",
        ),
        ("CertificateSigningRequest", ..) => decide("choose its signerName and usages"),
        _ => decide(format!(
            "{} has other fields, so choose what this object's become",
            target.api_version()
        )),
    }
}

fn disruption_selector(selector: Node<'_>) -> Planned {
    let narrows = |key| selector.get(key).len() > 0 && !selector.get(key).is_open();
    let has_label = selector
        .get("matchLabels")
        .entries()
        .any(|(_, value)| value.key().is_some_and(Node::is_known));
    if selector.is_absent() || has_label || narrows("matchExpressions") {
        return Ok(());
    }
    decide(
        "an empty selector means no pod in v1beta1 and every pod in v1, so choose which pods it covers",
    )
}

fn alpha_subjects<'a>(subjects: Node<'a>, changes: &mut FixEdits<'a>) -> Planned {
    for subject in subjects.items() {
        if subject.get("kind").is("User") && subject.get("name").is("*") {
            return decide(
                "the user * means everyone only in v1alpha1, so choose a group such as system:authenticated",
            );
        }
        changes.remove(subject.get("apiVersion"));
    }
    Ok(())
}

/// The items of a list, each of which may need changes.
fn items<'a>(list: Node<'a>) -> Planned<impl Iterator<Item = Node<'a>>> {
    if list.exists() && list.is_open() || list.items().any(Node::is_unknown) {
        return decide(format!(
            "a template expression writes {}, so move what it gives too",
            list.name()
        ));
    }
    Ok(list.items())
}
