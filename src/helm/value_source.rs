//! Finds the line of a values file that produced a node of Helm's output, so that a finding can
//! point at it. It tries three things in turn:
//!
//! 1. A value that the template names in that place, and that was copied whole.
//! 2. A value that it names there, and that is part of the built string.
//! 3. Where a helper or a variable hides the name: the one value that is the same as the node.

use std::cmp::Ordering;

use super::actions::chains;
use super::chart_tree::{GLOBAL, Member};
use super::values::Layers;
use crate::build::trace::child_like;
use crate::model::{Node, pattern};
use crate::template::hole;

/// The node of the values that produced `built`. `template_node` is the nearest node of the
/// template, and `chart` is the chart that has the template.
pub fn source_value<'v>(
    layers: &'v Layers,
    chart: &Member,
    built: Node<'_>,
    template_node: Option<Node<'_>>,
) -> Option<Node<'v>> {
    if !built.is_key() {
        return find_value(layers, chart, built, template_node);
    }

    // A key is found through its value, which a document stores right after it.
    let built_value = Node::new(built.document(), built.id() + 1);
    let key = find_value(layers, chart, built_value, template_node)?.key()?;
    if key.text() != built.text() {
        return None;
    }

    Some(key)
}

fn find_value<'v>(
    layers: &'v Layers,
    chart: &Member,
    built: Node<'_>,
    template_node: Option<Node<'_>>,
) -> Option<Node<'v>> {
    let named = match template_node {
        Some(node) => values_named_at(layers, chart, node),
        None => Vec::new(),
    };

    for value in &named {
        if let Some(original) = copied_from(*value, built) {
            return Some(original);
        }
    }

    // Of several values in one string, the one to blame is the one that an environment sets, since
    // it is what differs from the defaults that worked.
    for value in named {
        let is_part = !value.text().is_empty() && built.text().contains(value.text());
        if is_part && !is_default(layers, value) {
            return Some(value);
        }
    }

    if template_node.is_some_and(is_composed_string) {
        return None;
    }
    only_equal_value(layers, built)
}

/// The user's value that has the key and the contents of `entry`. Of several, it is the one whose mapping has the most
/// in common with that of `entry`, and then the one in the winning layer.
pub fn printed_as<'v>(layers: &'v Layers, entry: Node<'_>) -> Option<Node<'v>> {
    let mapping = entry.parent()?;
    let is_in_mapping = |(key, value): &(&str, Node<'_>)| {
        let printed = mapping.find(key);
        printed.is_some_and(|it| it.to_plain_json() == value.to_plain_json())
    };

    let own_layers = layers.iter().filter(|layer| !layer.is_packed);
    let nodes = own_layers.flat_map(|layer| layer.root().descendants());
    nodes
        .filter(|value| !value.is_key() && value.name() == entry.name())
        .filter(|value| is_in_mapping(&(value.name(), *value)))
        .max_by_key(|value| {
            let siblings = value.parent().into_iter().flat_map(Node::entries);
            siblings.filter(is_in_mapping).count()
        })
}

/// The values that the expressions at a node of the template name, the winning layer's first.
pub fn values_named_at<'v>(
    layers: &'v Layers,
    chart: &Member,
    template_node: Node<'_>,
) -> Vec<Node<'v>> {
    // An expression that writes whole lines has no node of its own, so it is looked for in the text
    // around the node.
    let text = if template_node.is_unknown() {
        template_node.text()
    } else {
        template_node.surrounding_text().unwrap_or_default()
    };
    let code = pattern::expressions(text).join(" ");

    let mut named = Vec::new();
    for keys in chains(&code) {
        if keys.first() == Some(&GLOBAL) && !chart.keys.is_empty() {
            named.extend(layers.all_at(&keys));
        }
        named.extend(layers.all_at(&chart.full_keys(&keys)));
    }

    named
}

/// Whether the template puts a string together from pieces, as in `{{ $name }}-db`. No single value
/// produced such a string, even if one happens to equal it.
fn is_composed_string(template_node: Node<'_>) -> bool {
    template_node.is_unknown()
        && !template_node.is_splice()
        && hole::pieces(template_node.text()).len() != 1
}

fn is_default(layers: &Layers, value: Node<'_>) -> bool {
    layers
        .defaults()
        .is_some_and(|defaults| std::ptr::eq(&*defaults.document, value.document()))
}

/// The node in `value` that `built` is a copy of, if an expression such as `toYaml` wrote `value`
/// whole at `built` or anywhere above it.
fn copied_from<'v>(value: Node<'v>, built: Node<'_>) -> Option<Node<'v>> {
    let mut path: Vec<Node<'_>> = built.ancestors().collect();
    path.reverse();

    // Suppose that the value was written at each node of the path in turn.
    for written_at in 0..path.len() {
        if let Some(original) = descend(value, &path[written_at + 1..])
            && may_be_copied_as(original, built)
        {
            return Some(original);
        }
    }

    None
}

/// The node below `value` that these steps of a built path lead to.
fn descend<'v>(mut value: Node<'v>, steps: &[Node<'_>]) -> Option<Node<'v>> {
    let by_position = true;
    for step in steps {
        value = child_like(value, *step, by_position)?;
    }

    Some(value)
}

fn may_be_copied_as(value: Node<'_>, built: Node<'_>) -> bool {
    if built.len() > 0 {
        return value.kind() == built.kind() && value.len() > 0;
    }

    value.exists() && value.len() == 0 && value.text() == built.text()
}

/// The value that equals `built` and lies under most of the same keys, counted from the innermost.
/// `None` if no such value shares a key, or if two share as many.
fn only_equal_value<'v>(layers: &'v Layers, built: Node<'_>) -> Option<Node<'v>> {
    let fingerprint = built.fingerprint();

    let mut best = None;
    let mut most_shared = 0;
    for value in layers.nodes() {
        if value.is_key() || value.kind() != built.kind() || value.fingerprint() != fingerprint {
            continue;
        }

        let shared = shared_key_count(value, built);
        match shared.cmp(&most_shared) {
            Ordering::Greater => {
                best = Some(value);
                most_shared = shared;
            }
            Ordering::Equal => best = None,
            Ordering::Less => {}
        }
    }

    best
}

/// How many innermost keys the paths of two nodes share. For `web.resources.limits` and
/// `spec.resources.limits`, this is 2.
pub fn shared_key_count(value: Node<'_>, built: Node<'_>) -> usize {
    keys_upward(value)
        .zip(keys_upward(built))
        .take_while(|(value_key, built_key)| value_key == built_key)
        .count()
}

pub fn keys_upward(node: Node<'_>) -> impl Iterator<Item = &str> {
    node.ancestors()
        .map(Node::name)
        .filter(|name| !name.is_empty())
}
