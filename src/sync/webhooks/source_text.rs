//! Copies a CA field, such as `caBundle`, from one of the user's webhooks as its file has it, for writing into a new
//! webhook.
//!
//! The copy has the field's expressions and `${NAME}`s, and never what was filled in for them. It is refused if that
//! code would mean something else at the destination, or if the value is private.

use serde_json::Value;

use crate::diff::{CaField, Webhook};
use crate::edit::{Refusal, SourceNode};
use crate::sync::copied_expression::{
    goes_to_another_file, is_literal, is_portable, source_of, with_holes,
};
use crate::sync::destination::Destination;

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

/// Whether an `if` or a loop is around the field, and not around all of its webhook or object. A copy would lose it.
fn has_own_condition(source: SourceNode<'_>, field: CaField) -> bool {
    let owner = match field {
        CaField::Injector(_) => source.0.ancestors().last().map(SourceNode),
        CaField::Bundle | CaField::SkipVerify => source.parent().and_then(SourceNode::parent),
    };

    let field_depth = source.tags().depth(source.range().start);
    owner.is_some_and(|owner| owner.depth() < field_depth)
}
