//! Volumes, claims and their classes.

use super::{DEPRECATED_SETTING, deprecated, node_labels, whole_bytes};
use crate::model::{Node, Object};
use crate::validate::check::Check;

const CLASS_ANNOTATION: &str = "volume.beta.kubernetes.io/storage-class";

pub fn check_volume(volume: &Object, check: &mut Check<'_, '_>) {
    let spec = volume.at("spec");
    if check.since(25) {
        spec.at("nodeAffinity.required.nodeSelectorTerms")
            .items()
            .for_each(|term| node_labels::in_term(term, check));
    }
    if check.since(28) {
        deprecated(
            volume.annotation(CLASS_ANNOTATION),
            "set spec.storageClassName",
            check,
        );
        spec.entries()
            .for_each(|(kind, source)| retired_driver(kind, source, check));
    }
    let policy = spec.get("persistentVolumeReclaimPolicy");
    if policy.is("Recycle") && check.since(30) {
        let help = "use Retain, or Delete with a StorageClass that provisions volumes";
        check
            .warning(
                DEPRECATED_SETTING,
                policy,
                "the reclaim policy Recycle is deprecated",
            )
            .help(help);
    }
}

pub fn check_claim(claim: &Object, check: &mut Check<'_, '_>) {
    if check.since(28) {
        deprecated(
            claim.annotation(CLASS_ANNOTATION),
            "set spec.storageClassName",
            check,
        );
    }
    check_claim_spec(claim.at("spec"), check);
}

pub fn check_claim_spec(spec: Node<'_>, check: &mut Check<'_, '_>) {
    if check.since(27) {
        whole_bytes(spec.at("resources.requests.storage"), check);
        whole_bytes(spec.at("resources.limits.storage"), check);
    }
}

pub fn check_class(class: &Object, check: &mut Check<'_, '_>) {
    if check.since(25) {
        let expressions = class
            .at("allowedTopologies")
            .items()
            .flat_map(|it| it.get("matchLabelExpressions").items());
        expressions.for_each(|expression| node_labels::one(expression.get("key"), check));
    }
}

/// One field of a pod's volume.
pub fn check_inline_source(kind: &str, source: Node<'_>, check: &mut Check<'_, '_>) {
    match kind {
        "ephemeral" => check_claim_spec(source.at("volumeClaimTemplate.spec"), check),
        _ => retired_driver(kind, source, check),
    }
}

fn retired_driver(kind: &str, source: Node<'_>, check: &mut Check<'_, '_>) {
    let (warned_from, dead_from) = match kind {
        "photonPersistentDisk" => (22, 16),
        "scaleIO" => (22, 22),
        "flocker" | "quobyte" | "storageos" => (22, 25),
        "gitRepo" => (22, 33),
        "glusterfs" => (25, 26),
        "cephfs" | "rbd" => (28, 31),
        _ => return,
    };
    if source.is_known() && check.since(warned_from) {
        let message = format!(
            "{kind} volumes are deprecated, and do not mount from Kubernetes 1.{dead_from}"
        );
        let help = if kind == "gitRepo" {
            "clone into an emptyDir from an init container"
        } else {
            "use a CSI driver"
        };
        check
            .warning(DEPRECATED_SETTING, source, message)
            .help(help);
    }
}
