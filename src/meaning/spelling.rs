//! Values that are written differently and may mean the same, and fields that may say nothing at all.
//!
//! These tests are broad on purpose. Taking two different values for one only leaves them to `diff`, whereas taking
//! one value for two would refuse a good edit.

use std::hash::{BuildHasher, Hash};

use foldhash::quality::FixedState;
use serde::Deserialize;

use crate::model::{Node, Shape, decode_base64, quantity, without_hash_suffix};

/// A longer string is taken as it is written. It is more than an API server stores.
const LONGEST_PARSED: usize = 2 << 20;

/// The fields that the API server fills in from other fields, where an object leaves them out.
const FILLED_BY_THE_SERVER: [&str; 29] = [
    "allocateLoadBalancerNodePorts",
    "apiGroup",
    "backoffLimit",
    "behavior",
    "clusterIPs",
    "completions",
    "default",
    "defaultRequest",
    "externalTrafficPolicy",
    "finalizers",
    "hostPort",
    "imagePullPolicy",
    "ipFamilyPolicy",
    "kubernetes.io/metadata.name",
    "listKind",
    "metrics",
    "namespace",
    "podReplacementPolicy",
    "policyTypes",
    "protocol",
    "pullPolicy",
    "requests",
    "selector",
    "serviceAccount",
    "singular",
    "strategy",
    "targetPort",
    "volumeLifecycleModes",
    "volumeClaimTemplates",
];

/// The fields of `metadata` that the API server owns.
const OWNED_BY_THE_SERVER: [&str; 8] = [
    "creationTimestamp",
    "deletionGracePeriodSeconds",
    "deletionTimestamp",
    "generation",
    "managedFields",
    "resourceVersion",
    "selfLink",
    "uid",
];

pub fn hash(value: impl Hash) -> u64 {
    FixedState::default().hash_one(value)
}

/// Whether a field is the server's or kubectl's, and so no part of what the author meant.
pub fn is_bookkeeping(parent: Node<'_>, key: &str) -> bool {
    match parent.name() {
        "metadata" => OWNED_BY_THE_SERVER.contains(&key),
        "annotations" => {
            key.ends_with("/last-applied-configuration") || key.ends_with("kubernetes.io/revision")
        }
        _ => key == "status" && parent.get("metadata").exists(),
    }
}

/// Whether the server may fill in this field, and all below it, when it is left out.
pub fn may_be_filled_in(key: &str) -> bool {
    FILLED_BY_THE_SERVER.contains(&key)
}

/// Whether leaving this scalar out may mean the same as writing it.
pub fn may_be_default(scalar: Node<'_>, shape: Shape<'_>) -> bool {
    let is_zero = scalar.is_empty() || scalar.bool() == Some(false) || scalar.int() == Some(0);
    is_zero || scalar.is_splice() || shape.is_default(scalar)
}

/// A hash that is equal for scalars which may mean the same.
pub fn value_of(scalar: Node<'_>, shape: Shape<'_>) -> u64 {
    let text = scalar.text();
    if text.len() > LONGEST_PARSED {
        return hash(text);
    }

    if shape.is_bytes()
        && let Some(bytes) = decode_base64(text)
    {
        return value_of_text(&String::from_utf8_lossy(&bytes), scalar);
    }
    if let Some(flag) = scalar.bool() {
        return hash(flag);
    }
    if let Some(amount) = quantity::of(scalar) {
        return hash(("quantity", amount));
    }
    value_of_text(text, scalar)
}

fn value_of_text(text: &str, scalar: Node<'_>) -> u64 {
    if let Some(amount) = quantity::parse(text) {
        return hash(("quantity", amount));
    }
    if let Some(length) = quantity::duration(text) {
        return hash(("duration", length));
    }
    if is_checksum(text, scalar) {
        return hash("checksum");
    }
    if scalar.name() != "description"
        && let Some(documents) = embedded_documents(text)
    {
        return hash(documents);
    }
    hash(without_hash_suffix(text))
}

/// A chart puts a digest of its other objects in an annotation, so that one changes whenever they do.
fn is_checksum(text: &str, scalar: Node<'_>) -> bool {
    let is_annotation = scalar
        .parent()
        .is_some_and(|parent| parent.name() == "annotations");
    is_annotation && text.len() >= 40 && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// The data of a string that holds YAML or JSON. Its hash does not depend on the order of keys.
fn embedded_documents(text: &str) -> Option<Vec<serde_yaml::Value>> {
    let may_be_data = text.contains([':', '[', '{']) || text.starts_with("- ");
    if !may_be_data {
        return None;
    }
    if let Ok(json) = serde_json::from_str::<serde_yaml::Value>(text) {
        return Some(vec![json]);
    }

    let mut documents = Vec::new();
    for document in serde_yaml::Deserializer::from_str(text) {
        let mut value = serde_yaml::Value::deserialize(document).ok()?;
        value.apply_merge().ok()?;

        if value.is_mapping() || value.is_sequence() {
            documents.push(value);
        } else if !value.is_null() {
            return None;
        }
    }
    Some(documents)
}
