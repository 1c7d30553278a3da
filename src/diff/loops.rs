//! Recognises the nodes of a template that do not represent one particular list item or key.
//!
//! A loop over unknown values is rendered with a sample of its body, in which each unknown value is a marker called a
//! hole. A real render may have many such items, or no item at all.

use crate::model::Node;
use crate::template::hole::{self, Piece};

/// Whether a loop of unknown length wrote this node, so that a real render may have any number of such nodes.
pub fn is_repeated(node: Node<'_>) -> bool {
    if node.is_fully_known() {
        return false;
    }

    let start = node.key().unwrap_or(node);
    start.located().is_some_and(|located| located.repeated)
}

/// Whether nothing that is written says which item this is. `name: {{ name }}` is vague, and
/// `name: {{ name }}-config` is not.
pub fn is_vague(item: Node<'_>) -> bool {
    let name = match item.item_key() {
        Some(key) => item.get(key),
        None => item,
    };
    if name.is_map() || name.is_list() {
        return is_repeated(item);
    }

    name.is_unknown() && !hole::pieces(name.text()).iter().any(Piece::has_words)
}
