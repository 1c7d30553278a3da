//! Copies a scalar of the user's as its file has it, for writing in another place.
//!
//! The copy has the scalar's template expressions, and never what was filled in for them. Each is a hole: a marker that
//! the editor writes back as `{{ … }}`.

use std::ops::Range;

use super::chart_conventions::in_template;
use super::destination::Destination;
use crate::edit::SourceNode;
use crate::model::{Node, Object};
use crate::template::{Purpose, hole};
use crate::yaml::Style;

/// The text of a scalar that has expressions. `None` if it has none, or if they may mean something else at the
/// destination.
pub fn of(node: Node<'_>, destination: Destination<'_>) -> Option<String> {
    let source = source_of(node)?;
    if !is_at_top_scope(source) {
        return None;
    }

    // What a file defines can be used further down in it.
    let neighbour = destination.existing_object();
    let is_further_down = neighbour.document.provenance.chart().is_none()
        && !goes_to_another_file(node, destination)
        && source.range().start < SourceNode(neighbour.root()).range().end;
    if !is_further_down && !is_portable(source, neighbour) {
        return None;
    }

    with_holes(source).filter(|text| hole::has_holes(text))
}

/// The text of a string that its own file spells out.
pub fn literal(node: Node<'_>) -> Option<String> {
    if !is_literal(source_of(node)?) || node.private().is_some() {
        return None;
    }
    node.str().map(str::to_owned)
}

/// Whether a node is in a template, with no block around it that gives names a meaning: a loop, a `with`, or a test of
/// whether a variable is defined.
pub fn is_at_top_scope(source: SourceNode<'_>) -> bool {
    let is_plain_if = |tag: &str| is_if(tag) && !tag.contains(" defined");
    source.dialect().is_some() && source.switches().into_iter().all(is_plain_if)
}

/// The text that writes a node. For the output of a template, `None` if that text cannot be found. Any other node is
/// its own source if no other is found.
pub fn source_of(node: Node<'_>) -> Option<SourceNode<'_>> {
    let provenance = &node.document().provenance;

    if provenance.chart().is_some() {
        in_template(node).map(SourceNode)
    } else if provenance.template().is_some() {
        SourceNode::of(node).ok()
    } else {
        Some(SourceNode::of(node).unwrap_or(SourceNode(node)))
    }
}

/// Whether a scalar has no template tag and no `${NAME}`.
pub fn is_literal(scalar: SourceNode<'_>) -> bool {
    let text = scalar.text().get(scalar.range()).unwrap_or_default();
    scalar.tags().within(&scalar.range()).is_empty() && !text.contains("${")
}

/// Whether the copy is written in another file than this node. In a chart, a new object gets a file of its own.
pub fn goes_to_another_file(node: Node<'_>, destination: Destination<'_>) -> bool {
    let provenance = &node.document().provenance;
    if provenance.chart().is_some() && destination.is_new_object() {
        return true;
    }

    let destination_file = destination.existing_object().document.provenance.file();
    destination_file.name != provenance.file().name
}

/// Whether the expressions of a scalar mean the same in a file like that of `neighbour`.
pub fn is_portable(scalar: SourceNode<'_>, neighbour: &Object) -> bool {
    let provenance = &neighbour.document.provenance;

    if provenance.chart().is_some() {
        // `$.Values` works anywhere, and `$ca` only where it is defined.
        let text = &scalar.text()[scalar.range()];
        let has_local_variable = text.replace("$.", ".").contains('$');

        // Any other block, such as `with` or `range`, changes what the dot means.
        return !has_local_variable && scalar.switches().into_iter().all(is_if);
    }

    let dialect = provenance.template().map(|template| template.dialect);
    let mut tags = scalar.tags().all().iter();
    let file_defines_names = tags.any(|tag| tag.purpose == Purpose::Defines);

    dialect == scalar.dialect() && !file_defines_names
}

fn is_if(tag: &str) -> bool {
    tag.trim_start_matches(['{', '%', '-', ' '])
        .starts_with("if ")
}

/// The text of a scalar without its quotes, and with a hole for each tag.
/// `None` unless it is on one line and each tag is an expression in `{{ }}`.
pub fn with_holes(scalar: SourceNode<'_>) -> Option<String> {
    let range = range_inside_quotes(scalar)?;
    let file_text = scalar.text();
    if scalar.0.is_splice() || file_text.get(range.clone())?.contains('\n') {
        return None;
    }

    let mut text = String::new();
    let mut position = range.start;

    for tag in scalar.tags().within(&range) {
        let tag_text = &file_text[tag.span.clone()];
        let code = tag_text.strip_prefix("{{")?.strip_suffix("}}")?;
        if tag.purpose != Purpose::Writes {
            return None;
        }

        text += file_text.get(position..tag.span.start)?;
        text += &hole::marker(code.trim_matches('-'));
        position = tag.span.end;
    }

    text += file_text.get(position..range.end)?;
    Some(text)
}

/// The bytes of a plain or quoted scalar in its file, without the quotes. `None` for any other style.
fn range_inside_quotes(scalar: SourceNode<'_>) -> Option<Range<usize>> {
    let range = scalar.range();

    match scalar.0.style() {
        Style::Plain => Some(range),
        Style::SingleQuoted | Style::DoubleQuoted => {
            // The quotes may come from the expression, and then the file has none.
            if scalar.text()[range.clone()].starts_with(['"', '\'']) {
                Some(range.start + 1..range.end - 1)
            } else {
                Some(range)
            }
        }
        _ => None,
    }
}
