//! Dismisses upstream's changes to fields that ours, the user's copy of the object, cannot have, because the user chose
//! another kind for it.
//!
//! If upstream has a Deployment and ours is a DaemonSet, a new `replicas` is not for us.

use foldhash::HashSet;

use super::unmerged::{ThreeWay, UnmergedField};
use crate::diff::address::address;
use crate::model::Shape;

pub fn dismiss_inapplicable_fields(three_way: &mut ThreeWay<'_>) {
    // Where the kind is itself an unmerged change, it was upstream that chose another kind, and ours is to follow.
    let mut following_kind = HashSet::default();
    for field in &three_way.fields {
        if field.upstream_to_ours.path.is_under("kind") {
            following_kind.insert(address(field.our_object()));
        }
    }

    three_way.dismiss(|field| {
        let ours = field.our_object();

        ours.kind() != field.upstream_object().kind()
            && !following_kind.contains(&address(ours))
            && is_inapplicable(field)
    });
}

/// Whether our object has no place for the field.
fn is_inapplicable(field: &UnmergedField<'_>) -> bool {
    let ours = field.our_object();
    let path = &field.upstream_to_ours.path;

    if path.is_under("spec") {
        // Only the field directly under `spec` is looked up. A field that our kind's schema lacks has the shape
        // `Opaque`.
        let crd_schema = None;
        let mut shape = Shape::of(ours, crd_schema);
        for key in path.keys().take(2) {
            shape = shape.field(key);
        }
        return matches!(shape, Shape::Opaque);
    }

    path.is_under("metadata.namespace") && ours.namespace().is_empty()
}
