//! Recognises differences that no edit planned, and that rightly follow from a planned edit.
//!
//! There are two kinds. A chart's checksum annotation changes with the object that it is computed from. And a value
//! that a pass (a round of edits) changed shows in every field that uses it, as an image tag does in a version label.

use crate::diff::Difference;
use crate::finding::Change;
use crate::model::{Node, Object};
use crate::sync::pass::Pass;
use crate::sync::scope::Scope;

/// The length of a SHA-1 digest in hexadecimal, the shortest that is taken for a checksum.
const SHORTEST_DIGEST: usize = 40;

/// Whether a difference between our `object` and its edited self only follows from a planned edit.
pub fn is_side_effect(
    difference: &Difference<'_>,
    object: &Object,
    pass: &Pass<'_>,
    scope: &Scope<'_>,
) -> bool {
    if is_checksum_annotation(difference) {
        return difference.new.is_computed_by_chart();
    }
    if !is_use_of_changed_value(difference, pass) {
        return false;
    }

    // A new name makes another object, and a new selector picks other pods.
    if difference.path.is_under("metadata.name") || is_in_selector(difference) {
        return false;
    }

    !upstream_still_has(difference.old, object, scope)
}

pub fn is_in_selector(difference: &Difference<'_>) -> bool {
    difference.path.keys().any(|key| key == "selector")
}

fn is_checksum_annotation(difference: &Difference<'_>) -> bool {
    if !is_digest(difference.old.text()) || !is_digest(difference.new.text()) {
        return false;
    }

    let mapping = difference.new.parent();
    mapping.is_some_and(|mapping| mapping.name() == "annotations")
}

fn is_digest(text: &str) -> bool {
    text.len() >= SHORTEST_DIGEST && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// Whether the new text of a scalar is its old text with the values that the pass changed put in.
pub fn is_use_of_changed_value(difference: &Difference<'_>, pass: &Pass<'_>) -> bool {
    let old = difference.old.text();
    let new = difference.new.text();
    if difference.change != Change::Changed || old == new {
        return false;
    }

    let mut text = old.to_owned();
    for assigned in &pass.assigned {
        text = text.replace(&assigned.old, &assigned.new);
        if text == new {
            return true;
        }
    }
    false
}

/// Whether upstream's counterpart of our object has a field with the key and the text of `old`, and so needs it kept.
fn upstream_still_has(old: Node<'_>, object: &Object, scope: &Scope<'_>) -> bool {
    for pair in &scope.comparison.pairs {
        if pair.new[0].identity != object.identity {
            continue;
        }

        let mut upstream_nodes = pair.old[0].root().descendants();
        if upstream_nodes.any(|node| node.name() == old.name() && node.is(old.text())) {
            return true;
        }
    }
    false
}
