//! Finds tags of a Jinja template that are suspect whatever values it gets.

use std::ops::Range;

use super::syntax::Syntax;
use super::{scan, tokens};
use crate::template::tree::{Node, Tag, is_word, split_word};

/// A tag that prints a block of YAML and indents only its first line.
pub struct UnindentedBlock {
    pub tag: Range<usize>,
    pub indentation: usize,
}

/// The indented tags that stand alone on a line and end in `to_nice_yaml`.
pub fn unindented_blocks(text: &str) -> Vec<UnindentedBlock> {
    let mut found = Vec::new();
    if !text.contains("to_nice_yaml") {
        return found;
    }

    visit_outputs(&parse(text), &mut Vec::new(), &mut |tag, blocks| {
        let filters = tokens::split(tag.code, "|");
        let last_filter = filters
            .iter()
            .map(|it| split_word(it).0)
            .rfind(|it| *it != "trim");

        // What a macro or a filter block gives may be indented as a whole.
        let is_printed = blocks.iter().all(|it| matches!(it.keyword, "if" | "for"));
        let keeps_indentation = !text[tag.span.clone()].starts_with("{{-");

        if last_filter == Some("to_nice_yaml")
            && is_printed
            && keeps_indentation
            && let Some(indentation @ 1..) = tag.alone
        {
            found.push(UnindentedBlock {
                tag: tag.span.clone(),
                indentation,
            });
        }
    });
    found
}

/// The first tag that prints the variable `name` inside a loop, with the variable of that loop. `None` if the template
/// gives `name` a value, or uses it outside loops too.
pub fn stray_in_loop<'a>(text: &'a str, name: &str) -> Option<(Range<usize>, &'a str)> {
    let words = text.split(|letter| !is_word(letter));
    let times_written = words.filter(|word| *word == name).count();
    if times_written == 0 {
        return None;
    }

    let mut uses = Vec::new();
    visit_outputs(&parse(text), &mut Vec::new(), &mut |tag, blocks| {
        let Some(opening) = blocks.iter().rfind(|it| it.keyword == "for") else {
            return;
        };
        for input in tokens::inputs(tag.code) {
            if input.name == name {
                uses.push((tag.span.clone(), split_word(opening.code).0));
            }
        }
    });

    if uses.len() < times_written {
        return None;
    }
    uses.into_iter().next()
}

fn parse(text: &str) -> Vec<Node<'_>> {
    let parsed = Syntax::of(text).and_then(|syntax| scan::parse(text, &syntax));
    parsed.map(|it| it.nodes).unwrap_or_default()
}

/// Calls `visit` with each `{{ … }}`, and the opening tags of the blocks around it.
fn visit_outputs<'a>(
    nodes: &[Node<'a>],
    blocks: &mut Vec<Tag<'a>>,
    visit: &mut impl FnMut(&Tag<'a>, &[Tag<'a>]),
) {
    for node in nodes {
        match node {
            Node::Output(tag) => visit(tag, blocks),
            Node::Block(arms) => {
                blocks.push(arms[0].tag.clone());
                for arm in arms {
                    visit_outputs(&arm.body, blocks, visit);
                }
                blocks.pop();
            }
            Node::Text(_) | Node::Break(_) | Node::Statement(_) => {}
        }
    }
}
