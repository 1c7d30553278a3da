//! Renders a release some of whose values are holes, such as those that helmfile takes from the machine's environment.
//!
//! Helm runs twice, with a different made-up text in each hole, and what differs in the output becomes a hole in turn.
//! That is sound only for a value which the chart copies. A release whose chart chooses by such a value, or refuses the
//! made-up text, is not rendered.

use std::borrow::Cow;

use super::actions::actions;
use super::inputs::Inputs;
use crate::load::Contents;
use crate::model::{Node, Obstacle, Renderable, Unrendered};
use crate::template::hole::{self, Piece};

/// The text for each hole in the first run and in the second. A conversion to a number tells them apart as well.
pub const STAND_INS: [&str; 2] = ["unknown", "17"];

pub fn are_among(inputs: &Inputs<'_>) -> bool {
    let mut files = inputs.values_files.iter();
    files.any(|file| hole::has_holes(&file.text))
}

/// A values file with this text in each hole.
pub fn filled<'a>(text: &'a str, stand_in: &str) -> Cow<'a, str> {
    if !hole::has_holes(text) {
        return Cow::Borrowed(text);
    }

    let fill = |piece| match piece {
        Piece::Literal(literal) => literal,
        Piece::Hole(_) => stand_in,
    };
    hole::pieces(text).into_iter().map(fill).collect()
}

/// The first unknown value that no later layer replaces.
pub fn first<'a>(inputs: &'a Inputs<'_>) -> Option<Node<'a>> {
    inputs
        .layers
        .nodes()
        .find(|node| is_in_force(inputs, *node))
}

/// An unknown value that may decide which objects and fields there are.
pub fn deciding<'a>(inputs: &'a Inputs<'_>) -> Option<Node<'a>> {
    let mut values = inputs.layers.nodes();
    values.find(|node| is_in_force(inputs, *node) && may_decide(inputs, *node))
}

fn is_in_force(inputs: &Inputs<'_>, value: Node<'_>) -> bool {
    if !value.is_unknown() {
        return false;
    }

    let winner = inputs.layers.all_at(&keys_to(value)).next();
    winner.is_none_or(|winner| !winner.is_fully_known())
}

/// Whether the value stands for a switch or a collection, or a template compares it.
fn may_decide(inputs: &Inputs<'_>, value: Node<'_>) -> bool {
    if value.is_key() || value.name() == "enabled" {
        return true;
    }

    let keys = keys_to(value);
    let mut at_same_keys = inputs.layers.all_at(&keys);
    if at_same_keys.any(|other| other.bool().is_some() || other.is_map() || other.is_list()) {
        return true;
    }

    let field = format!(".{}", value.name());
    let compares = |action: &str| {
        let mut words = action.split([' ', '(', ')']);
        words.clone().any(|word| matches!(word, "eq" | "ne"))
            && words.any(|word| word.ends_with(&field))
    };
    let mut templates = inputs.possible_templates();
    templates.any(|file| actions(&file.text).any(compares))
}

/// The keys from the top of the values. An item of a list has an empty one.
fn keys_to(value: Node<'_>) -> Vec<&str> {
    let mut keys: Vec<&str> = value.ancestors().map(Node::name).collect();
    keys.pop();
    keys.reverse();
    keys
}

/// The contents of a release that cannot be rendered without this value.
pub fn unrendered(inputs: &Inputs<'_>, value: Node<'_>) -> Contents {
    let release = inputs.release;
    let unrendered = Unrendered {
        what: Renderable::Release,
        name: format!("release {}", release.name.as_deref().unwrap_or_default()),
        file: value.place().file.name.clone(),
        namespace: release.namespace.clone(),
        obstacle: Obstacle::UnknownInput,
        reason: format!(
            "its chart may depend on the value {}, which is unknown",
            hole::display(&keys_to(value).join("."))
        ),
    };

    Contents {
        unrendered: vec![unrendered],
        ..Contents::default()
    }
}
