//! Finds the new object that has taken the place of a removed one, however much it changed.
//!
//! This is tried only where one side descends from the other. There a removed object and an added object may be the
//! same under a new name or a related kind. They are paired if there is evidence for it, and neither has another
//! candidate.

use super::evidence;
use super::index_pair::{self, IndexPair};
use super::state::Bundles;
use crate::model::{Family, Object};

/// Past this many candidate pairs in one class of kinds, no pair is tried.
const MOST_TRIED: usize = 4096;

/// The API group and kind that represent all kinds which do the same job, with their fields in the same places.
///
/// A DaemonSet is of the class of a Deployment, and a ClusterRole of that of a Role.
pub fn kind_class(object: &Object) -> (&str, &str) {
    let group = object.group();
    let kind = object.kind();
    if group == "apps" && matches!(kind, "DaemonSet" | "StatefulSet" | "ReplicaSet") {
        return (group, "Deployment");
    }

    match kind.strip_prefix("Cluster") {
        None | Some("") => (group, kind),
        Some(namespaced_kind) => (group, namespaced_kind),
    }
}

/// The positions in `removed` and `added` of each object and its successor.
pub fn find(removed: &[Family<'_>], added: &[Family<'_>], bundles: Bundles<'_>) -> Vec<IndexPair> {
    let mut found = Vec::new();

    for class in index_pair::group_by(removed, added, kind_class).values() {
        if class.old.len() * class.new.len() > MOST_TRIED {
            continue;
        }

        let mut candidates = Vec::new();
        for &old in &class.old {
            for &new in &class.new {
                if evidence::is_successor(&removed[old][0], &added[new][0], bundles) {
                    candidates.push(IndexPair { old, new });
                }
            }
        }
        found.extend(index_pair::unambiguous(&candidates));
    }

    // The classes come in no fixed order.
    found.sort_unstable();
    found
}
