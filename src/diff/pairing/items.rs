//! Tells apart the items of a list that has no declared keys, such as `args` or `tolerations`.
//!
//! A two-way diff pairs such items by their place and likeness. A merge must do better, or an item that the user added
//! is mistaken for an edit of the item that upstream removed from beside it. So this file looks at what names an item:
//! a flag's name, or a field such as `key` or `name`.

use super::evidence::any_related;
use crate::model::{Node, pattern};

/// The fields that say what an item is about. With another value it is another item, and not an
/// edit.
const IDENTIFYING_FIELDS: [&str; 3] = ["key", "alert", "record"];

/// The fields that name an item, and that a copy may well give a value of its own.
const NAMING_FIELDS: [&str; 7] = [
    "name",
    "path",
    "host",
    "resources",
    "topologyKey",
    "port",
    "cidr",
];

/// The `--level` of `--level=3`. `None` for an item that is no flag.
pub fn flag_name(item: Node<'_>) -> Option<&str> {
    let name = item.text().split('=').next();
    name.filter(|name| name.starts_with('-'))
}

/// Whether two items are surely different items, and not two versions of the same item. Examples are two different
/// flags, or tolerations of two different taints.
pub fn are_different(old: Node<'_>, new: Node<'_>) -> bool {
    if let Some(old_flag) = flag_name(old)
        && let Some(new_flag) = flag_name(new)
    {
        return !pattern::may_equal(old_flag, new_flag);
    }

    for key in IDENTIFYING_FIELDS {
        if old.get(key).exists() && new.get(key).exists() {
            return !pattern::may_equal(old.get(key).text(), new.get(key).text());
        }
    }
    false
}

/// Whether two items are different, or have nothing in common in the first naming field that both
/// have.
pub fn are_unrelated(old: Node<'_>, new: Node<'_>) -> bool {
    if are_different(old, new) {
        return true;
    }

    for key in NAMING_FIELDS {
        let old_names = names(old, key);
        let new_names = names(new, key);
        if !old_names.is_empty() && !new_names.is_empty() {
            return !any_related(&old_names, &new_names);
        }
    }
    false
}

/// The text or the list of texts under a key of an item, or of a reference in it such as
/// `configMapRef`.
fn names<'a>(item: Node<'a>, key: &str) -> Vec<&'a str> {
    let in_reference = || item.entries().find_map(|(_, inner)| inner.find(key));
    let Some(field) = item.find(key).or_else(in_reference) else {
        return Vec::new();
    };

    let texts = field.items().chain([field]).map(Node::text);
    texts.filter(|text| !text.is_empty()).collect()
}
