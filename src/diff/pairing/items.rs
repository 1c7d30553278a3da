//! Tells apart the items of a list that has no declared keys.
//!
//! A two-way diff pairs such items by their place and likeness. A merge must do better, or an item of our own passes
//! for an edit of the one that upstream removed from beside it.

use super::evidence::are_related;
use crate::model::{Node, pattern};

/// The fields that say what an item is about. With another value it is another item, and not an edit.
const SUBJECTS: [&str; 3] = ["key", "alert", "record"];
/// The fields that name an item, and that a copy may well give a value of its own.
const NAMES: [&str; 7] = [
    "name",
    "path",
    "host",
    "resources",
    "topologyKey",
    "port",
    "cidr",
];

/// The `--level` of `--level=3`.
pub fn flag_name(item: Node<'_>) -> Option<&str> {
    item.text()
        .split('=')
        .next()
        .filter(|name| name.starts_with('-'))
}

/// Whether two items are surely not versions of one, as two flags or the tolerations of two taints are not.
pub fn are_different(a: Node<'_>, b: Node<'_>) -> bool {
    if let (Some(a), Some(b)) = (flag_name(a), flag_name(b)) {
        return !pattern::may_equal(a, b);
    }

    let subject = SUBJECTS
        .into_iter()
        .find(|key| a.get(key).exists() && b.get(key).exists());
    subject.is_some_and(|key| !pattern::may_equal(a.get(key).text(), b.get(key).text()))
}

/// Whether they are different, or their names have nothing in common.
pub fn are_unrelated(a: Node<'_>, b: Node<'_>) -> bool {
    if are_different(a, b) {
        return true;
    }

    for key in NAMES {
        let our_names = names(a, key);
        let their_names = names(b, key);
        if !our_names.is_empty() && !their_names.is_empty() {
            return !our_names
                .iter()
                .any(|a| their_names.iter().any(|b| are_related(a, b)));
        }
    }
    false
}

/// The words under a key of an item, or of a reference in it such as `configMapRef`.
fn names<'a>(item: Node<'a>, key: &str) -> Vec<&'a str> {
    let field = item
        .find(key)
        .or_else(|| item.entries().find_map(|(_, inner)| inner.find(key)));
    let words = field
        .into_iter()
        .flat_map(|field| field.items().chain([field]));
    words
        .map(Node::text)
        .filter(|word| !word.is_empty())
        .collect()
}
