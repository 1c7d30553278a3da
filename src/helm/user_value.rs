//! Finds the user's value behind a node of Helm's output by likeness, for a chart whose templates do not show it: one
//! that is packed, or that leaves its work to a library.
//!
//! Each value that says the same as the node is a candidate, the chart's own defaults too. The best is the one that the
//! template names, or else the one whose keys are most like the node's. If that is a default, no user wrote the node.

use super::value_source::{keys_upward, shared_key_count};
use super::values::Layers;
use crate::model::Node;
use crate::yaml::Kind;

/// A shorter text may be the same as another by chance.
const MIN_TELLING_LENGTH: usize = 3;

/// How well a value fits a built node. The first field counts most.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Fit {
    is_whole: bool,
    is_named_by_template: bool,
    shared_keys: usize,
    has_related_key: bool,
    /// How many of the value's keys are among the keys and names around the node.
    shared_context: usize,
    layer: usize,
    length: usize,
}

/// The user's value that produced `built`. For a field that is missing, it is the user's mapping that lacks it.
///
/// `named` gives the values that the template names there, and `None` if the template spells the node out.
pub fn find<'v>(
    layers: &'v Layers,
    built: Node<'_>,
    named: impl FnOnce() -> Option<Vec<Node<'v>>>,
) -> Option<Node<'v>> {
    if built.is_key() {
        // A document stores each value right after its key.
        let built_value = Node::new(built.document(), built.id() + 1);
        let key = find_written(layers, built_value, named)?.key()?;
        return (key.text() == built.text()).then_some(key);
    }

    find_written(layers, Node::new(built.document(), built.id()), named)
}

fn find_written<'v>(
    layers: &'v Layers,
    built: Node<'_>,
    named: impl FnOnce() -> Option<Vec<Node<'v>>>,
) -> Option<Node<'v>> {
    built.parent()?;

    let is_candidate = |value: &Node<'_>| is_whole_of(*value, built) || is_part_of(*value, built);
    let mut given = layers.iter().filter(|layer| !layer.is_packed);
    if !given.any(|layer| layer.root().descendants().any(|it| is_candidate(&it))) {
        return None;
    }
    let named = named()?;

    let mut best: Option<(Fit, Option<Node<'v>>)> = None;
    for (position, layer) in layers.iter().enumerate() {
        for value in layer.root().descendants().filter(is_candidate) {
            let fit = Fit::new(value, built, &named, position);
            let is_better = best.as_ref().is_none_or(|(best, _)| fit > *best);

            if is_better && fit.is_convincing(value, built) {
                best = Some((fit, (!layer.is_packed).then_some(value)));
            }
        }
    }
    best?.1
}

impl Fit {
    fn new(value: Node<'_>, built: Node<'_>, named: &[Node<'_>], layer: usize) -> Self {
        let is_named = |node: Node<'_>| {
            let is_same = |it: &Node<'_>| {
                std::ptr::eq(it.document(), node.document()) && it.id() == node.id()
            };
            named.iter().any(is_same)
        };

        let mut context = Vec::new();
        for node in built.ancestors() {
            context.push(node.name());
            context.push(node.get("name").text());
            context.extend(node.at("metadata.name").text().split('-'));
        }

        Self {
            is_whole: is_whole_of(value, built),
            is_named_by_template: value.ancestors().any(is_named),
            shared_keys: shared_key_count(value, built),
            has_related_key: has_related_key(value, built),
            shared_context: keys_upward(value)
                .filter(|key| context.contains(key))
                .count(),
            layer,
            length: value.text().len(),
        }
    }

    /// Whether more than chance speaks for the value.
    fn is_convincing(&self, value: Node<'_>, built: Node<'_>) -> bool {
        if !self.is_whole {
            return self.is_named_by_template || self.has_related_key && is_telling(value);
        }

        self.is_named_by_template
            || self.shared_keys > 0
            || self.has_related_key
            || is_telling(value) && value.fingerprint() == built.fingerprint()
    }
}

/// Whether the node is the value, perhaps with the chart's defaults merged in.
fn is_whole_of(value: Node<'_>, built: Node<'_>) -> bool {
    if !value.is_key() {
        return is_copied_as(value, built);
    }

    // Charts turn a mapping such as `env: {LEVEL: warn}` into a list of named items.
    built.name() == "name"
        && value.text() == built.text()
        && value.parent().map(Node::name) == keys_upward(built).nth(1)
}

fn is_copied_as(value: Node<'_>, built: Node<'_>) -> bool {
    if value.len() == 0 || built.len() == 0 {
        let is_scalar = |node: Node<'_>| !node.is_map() && !node.is_list();
        let is_alike = value.kind() == built.kind() || is_scalar(value) && is_scalar(built);
        return is_alike && value.len() == built.len() && value.text() == built.text();
    }

    if value.is_list() {
        let is_in_list = |item| built.items().any(|copy| is_copied_as(item, copy));
        return value.items().all(is_in_list);
    }

    let mut entries = value.entries();
    entries.all(|(key, entry)| built.find(key).is_some_and(|it| is_copied_as(entry, it)))
}

/// Whether the node is a string that was put together from the value and more.
fn is_part_of(value: Node<'_>, built: Node<'_>) -> bool {
    !value.is_key() && !value.text().is_empty() && built.text().contains(value.text())
}

/// Whether the value is unlikely to be somewhere else in the output by chance.
fn is_telling(value: Node<'_>) -> bool {
    match value.kind() {
        Kind::Null | Kind::Bool => false,
        Kind::Map | Kind::List => value.len() > 0,
        _ => value.text().len() >= MIN_TELLING_LENGTH,
    }
}

/// Whether the value's key is much like the node's, as `replicaCount` is like `replicas` and `image.tag` like `image`.
fn has_related_key(value: Node<'_>, built: Node<'_>) -> bool {
    let item_name = built.parent().map_or("", |item| item.get("name").text());
    if value.is_key() || !item_name.is_empty() && value.name() == item_name {
        return true;
    }

    let field = keys_upward(built).next().unwrap_or_default().to_lowercase();
    let stem = field.trim_end_matches('s');
    let mut keys = keys_upward(value).take(2);
    stem.len() >= MIN_TELLING_LENGTH && keys.any(|key| key.to_lowercase().contains(stem))
}
