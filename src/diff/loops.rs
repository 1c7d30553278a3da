//! Recognises the nodes that stand for any number of items.

use crate::model::Node;
use crate::template::hole::{self, Piece};

/// Whether a loop of unknown length wrote this node, so that it stands for any number like it.
pub fn is_repeated(node: Node<'_>) -> bool {
    !node.is_fully_known()
        && node
            .key()
            .unwrap_or(node)
            .located()
            .is_some_and(|located| located.repeated)
}

/// Whether nothing that is written says which item this is.
pub fn is_vague(item: Node<'_>) -> bool {
    match item.item_key().map_or(item, |key| item.get(key)) {
        name if name.is_map() || name.is_list() => is_repeated(item),
        name => name.is_unknown() && !hole::pieces(name.text()).iter().any(Piece::has_words),
    }
}
