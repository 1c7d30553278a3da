//! Finds the entries of a kustomization's `replicas` that name a workload which upstream has renamed or removed.

use super::object_history::ObjectHistory;
use super::resources::Resources;
use super::stale_reference::StaleReference;
use crate::kustomize::ReplicasEntry;
use crate::model::Object;

/// Judges one entry. It is stale if it scaled an object in upstream's previous release (the base), and scales no
/// resource of the user's overlay now.
pub fn in_entry<'a>(
    entry: ReplicasEntry<'a>,
    histories: &[ObjectHistory<'a>],
    resources: &Resources<'_>,
) -> Option<StaleReference<'a>> {
    let is_scaled = |object: &Object| can_be_scaled(object) && entry.name.is(object.name());

    let history = histories
        .iter()
        .find(|history| is_scaled(history.base) && !history.ours.is_some_and(is_scaled))?;
    if resources.objects.iter().any(is_scaled) {
        return None;
    }

    let replacement = match history.ours {
        Some(ours) if can_be_scaled(ours) => Some(ours.name().to_owned()),
        _ => None,
    };
    let message = format!("these replicas are for {}", history.describe());
    Some(StaleReference::new(
        entry.name,
        history,
        replacement,
        message,
    ))
}

/// Whether an object is of a kind that kustomize's `replicas` applies to.
fn can_be_scaled(object: &Object) -> bool {
    matches!(
        object.kind(),
        "Deployment" | "StatefulSet" | "ReplicaSet" | "ReplicationController"
    )
}
