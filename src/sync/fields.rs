//! Takes one of upstream's changes to a field or list item.

use base64::Engine;
use foldhash::HashMap;
use serde_json::{Value, json};

use super::grants::{self, Grants};
use super::{Scope, Winner, embedded, text, webhooks};
use crate::diff::UnmergedField;
use crate::edit::{Editor, Refusal};
use crate::finding::Change;
use crate::model::{Document, Node, decode_base64, pattern};
use crate::yaml::Id;

/// Remembers where in a collection of ours each child of upstream's would go.
#[derive(Default)]
pub struct Fields<'a> {
    /// By upstream's collection and our document: for each child, the nearest before it that we have.
    predecessors: HashMap<(*const Document, Id, *const Document), HashMap<Id, Option<Node<'a>>>>,
    grants: Grants,
}

impl<'a> Fields<'a> {
    /// `winner` is set for a conflict.
    pub fn take(
        &mut self,
        pending: &UnmergedField<'a>,
        winner: Option<Winner>,
        scope: &Scope<'_>,
        editor: &mut Editor<'a>,
    ) -> Result<(), Refusal> {
        let (upstream, ours) = (pending.difference.old, pending.difference.new);
        if pending.difference.is_in_template() {
            return Err(Refusal("it is in the template's own statements"));
        }
        scope.allows(ours)?;
        if !pending.grants.is_empty() {
            return self.grants.take(pending, editor);
        }
        if !upstream.is_fully_known() && !pending.pair.is_edited_copy && upstream.exists() {
            return Err(Refusal("upstream's value is a template expression"));
        }
        grants::require_unedited_rule(pending)?;
        match pending.difference.change {
            Change::Added => remove(ours, editor),
            Change::Changed if pending.difference.is_reordering() => {
                reorder(upstream, ours, editor)
            }
            Change::Changed if text::needs_merging(pending) => text::merge(pending, winner, editor),
            Change::Changed if embedded::take(pending, editor).is_ok() => Ok(()),
            Change::Changed => editor.set(ours, &in_our_encoding(upstream, ours, scope)?),
            // A field that is written as null.
            Change::Removed if ours.is_written() => {
                editor.set(ours, &webhooks::lacking_value(pending, scope)?)
            }
            Change::Removed => self.add(pending, scope, editor),
        }
    }

    fn add(
        &mut self,
        pending: &UnmergedField<'a>,
        scope: &Scope<'_>,
        editor: &mut Editor<'a>,
    ) -> Result<(), Refusal> {
        let (upstream, gap) = (pending.difference.old, pending.difference.new);
        let (Some(collection), Some(theirs)) = (gap.parent(), upstream.parent()) else {
            return Err(Refusal("it has no parent"));
        };
        let entry = entry(pending, scope)?;
        // The first key of a Secret's other section brings that section with it.
        if theirs.is_map() && gap.name() != upstream.name() || !collection.exists() {
            return editor.set(if collection.exists() { gap } else { collection }, &entry);
        }
        let key = (
            std::ptr::from_ref(theirs.document()),
            theirs.id(),
            std::ptr::from_ref(collection.document()),
        );
        let predecessors = self.predecessors.entry(key).or_insert_with(|| {
            let mut last = None;
            let children = theirs
                .entries()
                .map(|(_, value)| value)
                .chain(theirs.items())
                .map(|child| {
                    let own = pending
                        .pair
                        .counterparts
                        .exact_in(child, collection.document());
                    let before = last;
                    last = own
                        .filter(|own| {
                            own.parent()
                                .is_some_and(|parent| parent.id() == collection.id())
                        })
                        .or(last);
                    (child.id(), before)
                });
            children.collect()
        });
        editor.insert(
            collection,
            predecessors.get(&upstream.id()).copied().flatten(),
            entry,
        )
    }
}

/// The field or item of upstream's that ours lacks, as a mapping or list of one.
pub fn entry(pending: &UnmergedField<'_>, scope: &Scope<'_>) -> Result<Value, Refusal> {
    let upstream = pending.difference.old;
    let value = webhooks::lacking_value(pending, scope)?;
    Ok(if upstream.key().is_some() {
        json!({upstream.name(): value})
    } else {
        json!([value])
    })
}

/// Removes a field or an item. A block or an item takes the expressions in it along.
pub fn remove_entry<'a>(node: Node<'a>, editor: &mut Editor<'a>) -> Result<(), Refusal> {
    // Under other values, an expression in a build's source may write what upstream never had.
    let is_built = node.document().provenance.build().is_some();
    let is_scalar_field = node.key().is_some() && node.len() == 0;
    if is_built || is_scalar_field {
        editor.remove(node)
    } else {
        editor.remove_with_tags(node)
    }
}

/// Where a switch of ours adds to a mapping, its key stays, and only what upstream had in it goes.
fn remove<'a>(node: Node<'a>, editor: &mut Editor<'a>) -> Result<(), Refusal> {
    editor
        .attempt(|editor| remove_entry(node, editor))
        .or_else(|refusal| {
            let is_field_of_fields = node.key().is_some() && node.is_map() && node.len() > 0;
            let mut values = node.entries().map(|(_, value)| value);
            if is_field_of_fields {
                values.try_for_each(|value| remove(value, editor))
            } else {
                Err(refusal)
            }
        })
}

/// A Secret's value may be under `data` on one side and `stringData` on the other.
fn in_our_encoding(
    upstream: Node<'_>,
    ours: Node<'_>,
    scope: &Scope<'_>,
) -> Result<Value, Refusal> {
    match [upstream, ours].map(|node| {
        node.parent()
            .filter(|_| node.is_secret())
            .map_or("", Node::name)
    }) {
        ["stringData", "data"] => Ok(base64::engine::general_purpose::STANDARD
            .encode(upstream.text())
            .into()),
        ["data", "stringData"] => {
            let text =
                decode_base64(upstream.text()).and_then(|bytes| String::from_utf8(bytes).ok());
            text.map(Value::from)
                .ok_or(Refusal("the value is not text"))
        }
        _ => scope.value_of(upstream),
    }
}

fn is_same_item(a: Node<'_>, b: Node<'_>) -> bool {
    let key = a.item_key();
    let (a, b) = key.map_or((a, b), |key| (a.get(key), b.get(key)));
    a.fingerprint() == b.fingerprint() || a.is_unknown() && pattern::may_equal(a.text(), b.text())
}

fn reorder<'a>(upstream: Node<'a>, ours: Node<'a>, editor: &mut Editor<'a>) -> Result<(), Refusal> {
    let mut unplaced: Vec<Node<'a>> = ours.items().collect();
    let mut place = |theirs| {
        unplaced
            .iter()
            .position(|own| is_same_item(*own, theirs))
            .map(|at| unplaced.remove(at))
    };
    editor.reorder(&upstream.items().filter_map(&mut place).collect::<Vec<_>>())
}
