//! Copies a CA field, such as `caBundle`, from one of the user's webhooks as its file has it, for writing into a new
//! webhook.
//!
//! The copy has the field's expressions and `${NAME}`s, and never what was filled in for them. It is refused if that
//! code would mean something else at the destination, or if the value is private.

use std::ops::Range;

use serde_json::Value;

use super::destination::Destination;
use crate::diff::{CaField, Webhook};
use crate::edit::{Refusal, SourceNode};
use crate::model::{Node, Object};
use crate::sync::chart_conventions::in_template;
use crate::template::{Purpose, hole};
use crate::yaml::Style;

const PRIVATE: Refusal =
    Refusal("our other webhooks get their CA from a file that git does not track");
const NOT_PORTABLE: Refusal =
    Refusal("the template code that gives our other webhooks their CA cannot be copied to it");

/// The value of a field of our `webhook`, with each template expression in it turned into a hole: a marker that the
/// editor writes back as `{{ … }}`.
pub fn as_written(
    field: CaField,
    webhook: Webhook<'_>,
    destination: Destination<'_>,
) -> Result<Value, Refusal> {
    let node = webhook.get(field);
    let source = source_of(node).ok_or(NOT_PORTABLE)?;

    if has_own_condition(source, field) {
        return Err(NOT_PORTABLE);
    }

    if is_literal(source) {
        if node.private().is_some() {
            return Err(PRIVATE);
        }
        return Ok(node.to_plain_json());
    }

    if source.dialect().is_some()
        && goes_to_another_file(node, destination)
        && !is_portable(source, destination.existing_object())
    {
        return Err(NOT_PORTABLE);
    }

    let text = with_holes(source).ok_or(NOT_PORTABLE)?;
    Ok(text.into())
}

/// The text that writes a node. For the output of a template, `None` if that text cannot be found. Any other node is
/// its own source if no other is found.
fn source_of(node: Node<'_>) -> Option<SourceNode<'_>> {
    let provenance = &node.document().provenance;

    if provenance.chart().is_some() {
        in_template(node).map(SourceNode)
    } else if provenance.template().is_some() {
        SourceNode::of(node).ok()
    } else {
        Some(SourceNode::of(node).unwrap_or(SourceNode(node)))
    }
}

/// Whether an `if` or a loop is around the field, and not around all of its webhook or object. A copy would lose it.
fn has_own_condition(source: SourceNode<'_>, field: CaField) -> bool {
    let owner = match field {
        CaField::Injector(_) => source.0.ancestors().last().map(SourceNode),
        CaField::Bundle | CaField::SkipVerify => source.parent().and_then(SourceNode::parent),
    };

    let field_depth = source.tags().depth(source.range().start);
    owner.is_some_and(|owner| owner.depth() < field_depth)
}

/// Whether a scalar has no template tag and no `${NAME}`.
fn is_literal(scalar: SourceNode<'_>) -> bool {
    let text = scalar.text().get(scalar.range()).unwrap_or_default();
    scalar.tags().within(&scalar.range()).is_empty() && !text.contains("${")
}

/// Whether the new webhook is written in another file than this node. In a chart, a new object gets a file of its own.
fn goes_to_another_file(node: Node<'_>, destination: Destination<'_>) -> bool {
    let provenance = &node.document().provenance;
    if provenance.chart().is_some() && destination.is_new_object() {
        return true;
    }

    let destination_file = destination.existing_object().document.provenance.file();
    destination_file.name != provenance.file().name
}

/// Whether the expressions of a scalar mean the same in a file like that of `neighbour`.
fn is_portable(scalar: SourceNode<'_>, neighbour: &Object) -> bool {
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
    tag.trim_start_matches(['{', '-', ' ']).starts_with("if ")
}

/// The text of a scalar without its quotes, and with a hole for each tag.
/// `None` unless it is on one line and each tag is an expression in `{{ }}`.
fn with_holes(scalar: SourceNode<'_>) -> Option<String> {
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
