//! Dismisses conflicts over stamps: the labels and annotations that only say which release an
//! object came with.
//!
//! Upstream changes a stamp such as `helm.sh/chart` in every release. Where ours, the user's copy, drops the stamp or
//! sets its own value on several objects, that is our convention, and upstream's new value leaves nothing to decide. A
//! stamp is known by its key, or by changing in the same way on objects of several kinds.

use foldhash::{HashMap, HashSet};

use super::state::MergeState;
use super::unmerged::{ThreeWay, UnmergedField};
use crate::diff::address::address;
use crate::model::{Path, Step};

/// The well-known stamps. No controller acts on them.
const STAMPS: [&str; 4] = [
    "app.kubernetes.io/version",
    "helm.sh/chart",
    "chart",
    "controller-gen.kubebuilder.io/version",
];

/// A label with an effect is for one or two kinds. A label that changes on this many kinds is taken to be a stamp.
const KINDS_OF_A_STAMP: usize = 3;
/// Fewer kinds are enough where the key ends in `version` or `release`.
const KINDS_OF_A_VERSION_STAMP: usize = 2;

/// What identifies an unmerged field.
#[derive(PartialEq, Eq, Hash)]
struct FieldKey {
    first_cause: usize,
    path: Path,
}

impl FieldKey {
    fn of(field: &UnmergedField<'_>) -> Self {
        Self {
            first_cause: field.causes[0],
            path: field.upstream_to_ours.path.clone(),
        }
    }
}

/// Removes the conflicts over a stamp, and marks their changes as lying in a part that we have dropped.
pub fn dismiss_stamp_conflicts(three_way: &mut ThreeWay<'_>) {
    let mut conflicts_by_key: HashMap<&str, Vec<&UnmergedField<'_>>> = HashMap::default();
    for field in &three_way.fields {
        if field.state == MergeState::Conflict
            && !field.pair.is_doubtful
            && let Some(key) = metadata_key(&field.upstream_to_ours.path)
        {
            conflicts_by_key.entry(key).or_default().push(field);
        }
    }

    let mut dismissed = HashSet::default();
    for (key, conflicts) in conflicts_by_key {
        if is_stamp(key, &conflicts) {
            dismissed.extend(by_our_convention(&conflicts));
        }
    }

    three_way.dismiss(|field| {
        let is_convention =
            field.state == MergeState::Conflict && dismissed.contains(&FieldKey::of(field));
        is_convention || is_label_of_our_chart(field)
    });
}

/// Whether a field is the label in which our chart states its own name and version.
fn is_label_of_our_chart(field: &UnmergedField<'_>) -> bool {
    let key = metadata_key(&field.upstream_to_ours.path);
    let ours = field.our_node();

    matches!(key, Some("helm.sh/chart" | "chart"))
        && field.upstream_node().is_written()
        && ours.is_written()
        && ours.is_computed_by_chart()
}

/// The key of the label or annotation that a path leads to.
fn metadata_key(path: &Path) -> Option<&str> {
    let [.., Step::Key(owner), Step::Key(map), Step::Key(key)] = &path.0[..] else {
        return None;
    };

    if owner == "metadata" && (map == "labels" || map == "annotations") {
        Some(key)
    } else {
        None
    }
}

/// Whether a label or annotation is a stamp. `conflicts` has all conflicts over this key, and is not empty.
fn is_stamp(key: &str, conflicts: &[&UnmergedField<'_>]) -> bool {
    if STAMPS.contains(&key) {
        return true;
    }

    let kinds_needed = if key.ends_with("version") || key.ends_with("release") {
        KINDS_OF_A_VERSION_STAMP
    } else {
        KINDS_OF_A_STAMP
    };
    let kinds: HashSet<&str> = conflicts
        .iter()
        .map(|field| field.our_object().kind())
        .collect();

    kinds.len() >= kinds_needed
        && conflicts
            .iter()
            .all(|field| have_same_change(field, conflicts[0]))
}

/// Whether upstream changed both fields from the same value to the same value.
fn have_same_change(field: &UnmergedField<'_>, other: &UnmergedField<'_>) -> bool {
    field.base_to_upstream.old.fingerprint() == other.base_to_upstream.old.fingerprint()
        && field.base_to_upstream.new.fingerprint() == other.base_to_upstream.new.fingerprint()
}

/// The conflicts over one stamp in which ours has dropped it, or has a value that another object of
/// ours has too.
fn by_our_convention(conflicts: &[&UnmergedField<'_>]) -> Vec<FieldKey> {
    let mut objects_by_value: HashMap<&str, HashSet<usize>> = HashMap::default();
    for field in conflicts {
        let objects = objects_by_value.entry(field.our_node().text()).or_default();
        objects.insert(address(field.our_object()));
    }

    let mut keys = Vec::new();
    for field in conflicts {
        // A value of our own on one object alone is a choice about that object.
        let ours = field.our_node();
        if !ours.is_written() || objects_by_value[ours.text()].len() > 1 {
            keys.push(FieldKey::of(field));
        }
    }
    keys
}
