//! Writes what is new upstream as ours, the user's copy, writes its siblings.
//!
//! Each convention is learned from the objects that both sides have, by laying upstream's text beside ours.
//!
//! - `images` gives a new container the expressions that our other containers have for their image.
//! - `labels` gives a new object the labels that we add to the others, and our expressions for upstream's labels.
//!
//! Namespaces and names are left to `variables`, and the CA of a webhook to `webhooks`.

mod images;
mod labels;

use serde_json::Value;

pub use images::Images;
pub use labels::Labels;

use super::copied_expression;
use super::destination::Destination;
use super::scope::Scope;
use crate::diff::UnmergedField;
use crate::edit::SourceNode;

/// Gives a container that upstream has added to a workload of ours the image expression of its siblings.
pub fn style_new_item(item: &mut Value, field: &UnmergedField<'_>, scope: &Scope<'_>) {
    let missing = field.upstream_to_ours.new;
    if item.get("image").is_none() || !missing.name().is_empty() {
        return;
    }

    // A list that comes from a chart's values can hold no expression.
    let (_, our_object) = field.pair.forms_of(Some(&field.upstream_to_ours));
    let Some(list) = missing.parent().and_then(|list| SourceNode::of(list).ok()) else {
        return;
    };
    let is_in_own_file = list.file().name == our_object.document.provenance.file().name;

    if is_in_own_file && copied_expression::is_at_top_scope(list) {
        Images::learn(scope).apply(item, Destination::Within(our_object));
    }
}
