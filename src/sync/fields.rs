//! Makes one of upstream's changes to a field or list item, at the text that spells the field out in ours, the user's
//! copy of upstream.
//!
//! The edit depends on how ours differs from upstream. What only ours has is removed. What ours lacks is inserted,
//! after the same neighbour as it has upstream. A value that differs is replaced, unless it is a list to reorder or a
//! long string to merge. A role's rules are edited by what they grant.

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use foldhash::HashMap;
use serde_json::{Value, json};

use super::grants::{self, RuleGrowth};
use super::scope::{Scope, Winner};
use super::unmerged::Sides;
use super::{embedded, line_merge, removal, webhooks};
use crate::diff::{OurBranches, Pair, UnmergedField};
use crate::edit::{Editor, Refusal};
use crate::finding::Change;
use crate::model::{Document, Node, decode_base64, pattern};
use crate::yaml::Id;

/// Edits fields during one pass (a round of edits), and keeps the state that those edits share.
#[derive(Default)]
pub struct FieldEdits<'a> {
    /// A cache, so that many additions to one collection walk it only once.
    predecessors: HashMap<CollectionKey, Predecessors<'a>>,
    rule_growth: RuleGrowth,
}

/// A mapping or list of upstream's, and the document of ours that takes its new children.
#[derive(PartialEq, Eq, Hash)]
struct CollectionKey {
    upstream_document: *const Document,
    upstream_collection: Id,
    our_document: *const Document,
}

/// For a child of upstream's collection, our node to insert it after: the counterpart of the last earlier child that
/// ours has too.
type Predecessors<'a> = HashMap<Id, Node<'a>>;

impl<'a> FieldEdits<'a> {
    /// Edits our field so that it follows upstream. `winner` is set for a conflict.
    pub fn take(
        &mut self,
        field: &UnmergedField<'a>,
        winner: Option<Winner>,
        scope: &Scope<'_>,
        editor: &mut Editor<'a>,
    ) -> Result<(), Refusal> {
        let Sides { upstream, ours, .. } = Sides::of(field);
        let is_only_ours = field.upstream_to_ours.change == Change::Added;

        if field.upstream_to_ours.is_in_template() {
            return Err(Refusal("it is in the template's own statements"));
        }
        scope.require_editable(ours)?;

        if !field.grants.is_empty() {
            if is_only_ours {
                return grants::revoke(field, editor);
            }
            return grants::grant(field, &mut self.rule_growth, editor);
        }

        if !upstream.is_fully_known() && !field.pair.is_same_template && upstream.exists() {
            return Err(Refusal("upstream's value is a template expression"));
        }
        grants::require_unedited_rule(field)?;

        // The difference leads from upstream to ours, so the edit is its reverse.
        match field.upstream_to_ours.change {
            Change::Added if field.our_branches != OurBranches::Unchecked => {
                removal::remove_entry_with_blocks(ours, editor)
            }
            Change::Added => removal::remove_entry_or_its_fields(ours, editor),
            Change::Changed => replace(field, winner, scope, editor),
            Change::Removed => self.add(field, scope, editor),
        }
    }

    /// Adds a field or an item that ours lacks.
    fn add(
        &mut self,
        field: &UnmergedField<'a>,
        scope: &Scope<'_>,
        editor: &mut Editor<'a>,
    ) -> Result<(), Refusal> {
        const NO_PARENT: Refusal = Refusal("it has no parent");
        let Sides { upstream, ours, .. } = Sides::of(field);

        // Ours has the key, with a null for its value.
        if ours.is_written() {
            let value = webhooks::missing_value(field, scope)?;
            return editor.set(ours, &value);
        }

        let our_collection = ours.parent().ok_or(NO_PARENT)?;
        let upstream_collection = upstream.parent().ok_or(NO_PARENT)?;
        let entry = missing_entry(field, scope)?;

        if !our_collection.exists() {
            return editor.set(our_collection, &entry);
        }

        // The first key of a Secret's other section, `data` or `stringData`, brings that section with it.
        if upstream_collection.is_map() && ours.name() != upstream.name() {
            return editor.set(ours, &entry);
        }

        let key = CollectionKey {
            upstream_document: upstream_collection.document(),
            upstream_collection: upstream_collection.id(),
            our_document: our_collection.document(),
        };
        let predecessors = self
            .predecessors
            .entry(key)
            .or_insert_with(|| find_predecessors(field.pair, upstream_collection, our_collection));

        let after = predecessors.get(&upstream.id()).copied();
        editor.insert(our_collection, after, entry)
    }
}

/// The field or item of upstream's that ours lacks, wrapped in a mapping or list with that single entry.
pub fn missing_entry(field: &UnmergedField<'_>, scope: &Scope<'_>) -> Result<Value, Refusal> {
    let upstream = field.upstream_to_ours.old;
    let value = webhooks::missing_value(field, scope)?;

    if upstream.key().is_some() {
        Ok(json!({upstream.name(): value}))
    } else {
        Ok(json!([value]))
    }
}

fn find_predecessors<'a>(
    pair: &'a Pair<'a>,
    upstream_collection: Node<'a>,
    our_collection: Node<'a>,
) -> Predecessors<'a> {
    let values = upstream_collection.entries().map(|(_, value)| value);
    let children = values.chain(upstream_collection.items());

    let mut predecessors = Predecessors::default();
    let mut previous = None;

    for child in children {
        if let Some(previous) = previous {
            predecessors.insert(child.id(), previous);
        }

        if let Some(counterpart) = pair.counterparts.exact_in(child, our_collection.document())
            && let Some(parent) = counterpart.parent()
            && parent.id() == our_collection.id()
        {
            previous = Some(counterpart);
        }
    }
    predecessors
}

/// Writes upstream's value into a field that both sides have, and keeps as much of our text as it can.
fn replace<'a>(
    field: &UnmergedField<'a>,
    winner: Option<Winner>,
    scope: &Scope<'_>,
    editor: &mut Editor<'a>,
) -> Result<(), Refusal> {
    let Sides { upstream, ours, .. } = Sides::of(field);

    if field.upstream_to_ours.is_reordering() {
        return reorder(upstream, ours, editor);
    }
    if let Some(image) = field.mirrored_image() {
        return editor.set(ours, &image.into());
    }
    if line_merge::needs_merging(field) {
        return line_merge::merge(field, winner, editor);
    }
    if embedded::take(field, editor).is_ok() {
        return Ok(());
    }

    let value = in_our_encoding(upstream, ours, scope)?;
    editor.set(ours, &value)
}

/// Upstream's value as ours must spell it. A Secret's value may be under `data` on one side and `stringData` on the other.
fn in_our_encoding(
    upstream: Node<'_>,
    ours: Node<'_>,
    scope: &Scope<'_>,
) -> Result<Value, Refusal> {
    const NOT_TEXT: Refusal = Refusal("the value is not text");

    match (secret_section(upstream), secret_section(ours)) {
        (Some("stringData"), Some("data")) => Ok(BASE64.encode(upstream.text()).into()),
        (Some("data"), Some("stringData")) => {
            let bytes = decode_base64(upstream.text()).ok_or(NOT_TEXT)?;
            let text = String::from_utf8(bytes).map_err(|_| NOT_TEXT)?;
            Ok(text.into())
        }
        _ => scope.value_of(upstream),
    }
}

/// The key of the mapping that a Secret's value is in. `None` for any other node.
fn secret_section(node: Node<'_>) -> Option<&str> {
    if !node.is_secret() {
        return None;
    }
    Some(node.parent()?.name())
}

/// Puts the items of our list that upstream has too in upstream's order.
fn reorder<'a>(upstream: Node<'a>, ours: Node<'a>, editor: &mut Editor<'a>) -> Result<(), Refusal> {
    let mut unplaced: Vec<Node<'a>> = ours.items().collect();
    let mut ordered = Vec::new();

    for upstream_item in upstream.items() {
        let is_match = |our_item: &Node<'_>| is_same_item(*our_item, upstream_item);
        if let Some(position) = unplaced.iter().position(is_match) {
            ordered.push(unplaced.remove(position));
        }
    }

    editor.reorder(&ordered)
}

/// Whether two list items are the same item. They are compared by a key such as `name` if our item has such a key, and
/// otherwise whole.
fn is_same_item(mut ours: Node<'_>, mut upstream: Node<'_>) -> bool {
    if let Some(key) = ours.item_key() {
        ours = ours.get(key);
        upstream = upstream.get(key);
    }

    if ours.fingerprint() == upstream.fingerprint() {
        return true;
    }
    ours.is_unknown() && pattern::may_equal(ours.text(), upstream.text())
}
