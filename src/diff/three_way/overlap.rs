//! Whether one node of an object lies inside another.
//!
//! Both must come from the same object, though they may be in different forms of its template, that is, renderings with
//! different `if` branches. A node that is not written, called a gap, is treated as the parent that lacks it.

use crate::model::Node;

/// Whether `inner` is `outer` or lies in it.
pub fn contains(outer: Node<'_>, inner: Node<'_>) -> bool {
    if std::ptr::eq(outer.document(), inner.document()) {
        // The ids of a node's descendants directly follow its own.
        let end = outer.document().tree.end(outer.id());
        return (outer.id()..end).contains(&inner.id());
    }

    // Nodes from two forms of one template are compared by their ranges in the template's text.
    match (outer.located(), inner.located()) {
        (Some(outer), Some(inner)) => {
            outer.source.start <= inner.source.start && inner.source.end <= outer.source.end
        }
        _ => false,
    }
}

/// Whether one of the nodes is written and contains the other.
pub fn overlap(node: Node<'_>, other: Node<'_>) -> bool {
    (node.is_written() && contains(node, other)) || (other.is_written() && contains(other, node))
}

pub fn is_same_node(node: Node<'_>, other: Node<'_>) -> bool {
    contains(node, other) && contains(other, node)
}

/// Whether two gaps are the same missing key of one map, or missing items of one list.
pub fn is_same_gap(gap: Node<'_>, other: Node<'_>) -> bool {
    gap.name() == other.name() && is_same_node(gap, other)
}
