//! Reads a chart's template along the branches that its values take, to find the text that wrote a line of its output.

use std::ops::Range;

use super::context::Context;
use super::tree::{Arm, Node};
use super::{Dialect, Error, Expansion, Tags, Vars, expand_nodes, go};

pub(super) fn defines<'a>(nodes: &'a [Node<'a>]) -> impl Iterator<Item = (&'a str, &'a Arm<'a>)> {
    nodes.iter().filter_map(|node| match node {
        Node::Block(arms) if arms[0].tag.keyword == "define" => {
            Some((arms[0].tag.code.trim_matches(['"', '`']), &arms[0]))
        }
        _ => None,
    })
}

/// The named templates that a file defines, each with the range of its body.
pub fn named_templates(text: &str) -> Vec<(String, Range<usize>)> {
    let nodes = go::parse(text).unwrap_or_default();
    defines(&nodes)
        .map(|(name, arm)| (name.to_owned(), arm.tag.span.end..arm.end))
        .collect()
}

/// Expands a file, or one named template of it. Each value and each `include` is left as a hole. `globals` has
/// `Values` if they are known.
pub fn expand(text: &str, named: Option<&str>, globals: &Vars) -> Result<Expansion, Error> {
    let nodes = go::parse(text)?;
    let body = defines(&nodes)
        .find(|(name, _)| Some(*name) == named)
        .map_or(&nodes[..], |(_, arm)| &arm.body);
    let mut context = Context::new(globals);
    context.is_of_chart = true;
    Ok(Expansion {
        tags: Tags::of(&nodes),
        ..expand_nodes(text, body, Dialect::Go, context)?
    })
}
