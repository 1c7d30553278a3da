//! Follows a node of the output of Helm or kustomize (a built node) into a source document.
//!
//! The *path* of a node is the list of nodes from the root down to it. [`follow`] takes the same
//! steps in a source: by key in a mapping, and by likeness in a list. Of several sources,
//! [`best_reach`] picks the one that has the same value as the built node, or else has most steps
//! of the path.

use std::sync::Arc;

use crate::model::{Node, pattern};
use crate::text::{File, Place, Precision};

/// How far a source goes along the path to a built node.
#[derive(Clone, Copy)]
pub struct Reach<'s> {
    /// The last node of the source that is on the path.
    pub node: Node<'s>,
    /// How many steps of the path lie below `node`, and are missing from the source.
    pub steps_left: usize,
    /// Whether that node has the built node's value, or is an expression that may produce it.
    pub agrees: bool,
}

/// The node of a source file that a built node was traced to.
#[derive(Clone, Copy)]
pub struct Traced<'s> {
    pub node: Node<'s>,
    /// Whether `node` produced the built node. If not, it is only the nearest node that the sources
    /// have.
    pub is_exact: bool,
}

impl<'s> Reach<'s> {
    /// Takes the node that was reached as the source of `built`. A key is traced to a key, and a
    /// value to a value.
    pub fn traced(self, built: Node<'_>) -> Traced<'s> {
        let mut node = self.node;
        if self.agrees && built.is_key() {
            node = node.key().unwrap_or(node);
        }

        Traced {
            node,
            is_exact: self.agrees,
        }
    }
}

impl Traced<'_> {
    /// Whether the source spells the built node out, with no expression or variable.
    pub fn is_literal(self) -> bool {
        self.is_exact && !self.node.is_unknown()
    }
}

/// Where to report a built node: at its source, or else at the first line of `fallback`.
pub fn place(traced: Option<Traced<'_>>, fallback: &Arc<File>) -> Place {
    let nearest = match traced {
        Some(traced) if traced.is_exact => return traced.node.place(),
        Some(traced) => traced.node.place(),
        None => Place::new(fallback, fallback.line_range(1)),
    };

    Place {
        precision: Precision::Nearest,
        ..nearest
    }
}

/// The nodes from the root of its document down to a node. For a key, they lead to its value.
pub fn path_to(node: Node<'_>) -> Vec<Node<'_>> {
    // A document stores each value right after its key.
    let id = node.id() + u32::from(node.is_key());
    let value = Node::new(node.document(), id);

    let mut path: Vec<Node<'_>> = value.ancestors().collect();
    path.reverse();
    path
}

/// Like [`path_to`], but in a `List` of objects it starts at the item that holds the node.
pub fn path_in_object(node: Node<'_>) -> Vec<Node<'_>> {
    let mut path = path_to(node);

    let is_list = path[0].get("kind").text().ends_with("List");
    if is_list && path.len() > 2 {
        // These two are the list's root and its `items`.
        path.drain(..2);
    }

    path
}

/// The first of the reaches that agree and get furthest. If none agrees, the first that gets
/// furthest.
pub fn best_reach<'s>(reaches: impl IntoIterator<Item = Reach<'s>>) -> Option<Reach<'s>> {
    reaches
        .into_iter()
        .min_by_key(|reach| (!reach.agrees, reach.steps_left))
}

/// Walks down `source`, which corresponds to the first node of `path`, as far as it has the same
/// steps. For `by_position`, see [`item_like`].
pub fn follow<'s>(mut source: Node<'s>, path: &[Node<'_>], by_position: bool) -> Reach<'s> {
    for (taken, step) in path.iter().enumerate().skip(1) {
        let Some(next) = child_like(source, *step, by_position) else {
            // An expression such as `toYaml` produces everything below this node.
            return Reach {
                node: source,
                steps_left: path.len() - taken,
                agrees: source.is_unknown(),
            };
        };
        source = next;
    }

    Reach {
        node: source,
        steps_left: 0,
        agrees: agrees(source, path[path.len() - 1]),
    }
}

/// Whether a source node has the built node's value, or is an expression that may produce it.
fn agrees(source: Node<'_>, built: Node<'_>) -> bool {
    // A build may add to a mapping or a list, so their contents need not be equal.
    if built.len() > 0 && source.kind() == built.kind() {
        return true;
    }
    if source.fingerprint() == built.fingerprint() {
        return true;
    }

    source.is_unknown() && pattern::may_equal(source.text(), built.text())
}

/// The child of `source` that corresponds to `built`: the value of the same key, or the matching
/// list item.
pub fn child_like<'s>(source: Node<'s>, built: Node<'_>, by_position: bool) -> Option<Node<'s>> {
    match built.key() {
        Some(key) => source.find(key.text()),
        None => item_like(source, built, by_position),
    }
}

/// The item of a source's list that corresponds to an item of a built list.
///
/// Items are told apart by a key such as `name`, by their own text, or else by all their content.
/// An item with no such key may also be matched by its position, if `by_position` allows it or the
/// source's list has one item.
pub fn item_like<'s>(list: Node<'s>, built: Node<'_>, by_position: bool) -> Option<Node<'s>> {
    let key = built.item_key();
    let wanted = item_label(built, key);

    let alike = if wanted.is_empty() {
        item_with_same_content(list, built)
    } else {
        item_with_label(list, key, wanted)
    };
    if alike.is_some() {
        return alike;
    }

    let position_counts = key.is_none() && (by_position || list.len() == 1);
    if !position_counts {
        return None;
    }

    let mut siblings = built.parent()?.items();
    let position = siblings.position(|item| item.id() == built.id())?;
    list.items().nth(position)
}

/// The text that identifies a list item: the value of its field `key`, or else the item's own text.
fn item_label<'n>(item: Node<'n>, key: Option<&'static str>) -> &'n str {
    match key {
        Some(key) => item.get(key).text(),
        None => item.text(),
    }
}

/// The item with this label, or else the first whose label has an expression that may produce it.
fn item_with_label<'s>(list: Node<'s>, key: Option<&'static str>, label: &str) -> Option<Node<'s>> {
    let equal = list.items().find(|item| item_label(*item, key) == label);
    if equal.is_some() {
        return equal;
    }

    list.items()
        .find(|item| pattern::may_equal(item_label(*item, key), label))
}

fn item_with_same_content<'s>(list: Node<'s>, built: Node<'_>) -> Option<Node<'s>> {
    // An empty list needs no fingerprint.
    let fingerprint = std::cell::LazyCell::new(|| built.fingerprint());
    list.items().find(|item| item.fingerprint() == *fingerprint)
}
