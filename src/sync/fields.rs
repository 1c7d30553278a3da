//! Takes one of upstream's changes to a field or list item.

use base64::Engine;
use foldhash::HashSet;
use serde_json::{Value, json};

use super::{Scope, grants, text, value_of};
use crate::diff::{Difference, Pending};
use crate::edit::{Editor, Refusal};
use crate::finding::Change;
use crate::model::{Node, Step, decode_base64, pattern};
use crate::yaml::Id;

pub fn lies_below(inner: &Pending<'_>, outer: &Pending<'_>) -> bool {
    let (below, above) = (&inner.difference.path, &outer.difference.path);
    std::ptr::eq(inner.pair, outer.pair) && below.starts_with(above) && below != above
}

pub fn take<'a>(pending: &Pending<'a>, scope: &Scope<'_>, editor: &mut Editor<'a>) -> Result<(), Refusal> {
    let (upstream, ours) = (pending.difference.upstream, pending.difference.ours);
    if !pending.grants.is_empty() {
        return grants::take(pending, editor);
    }
    if !upstream.is_fully_known() && !pending.pair.is_edited_copy && upstream.exists() {
        return Err(Refusal("upstream's value is a template expression"));
    }
    match pending.difference.change {
        Change::Added => editor.remove(ours),
        Change::Changed if pending.difference.is_reordering() => reorder(upstream, ours, editor),
        Change::Changed if text::needs_merging(pending) => {
            text::merge(pending.change.upstream.text(), upstream.text(), ours, editor)
        }
        Change::Changed => editor.set(ours, &in_our_encoding(upstream, ours, scope)?),
        // A field that is written as null.
        Change::Removed if ours.is_written() => editor.set(ours, &value_of(upstream, scope)?),
        Change::Removed => add(pending, scope, editor),
    }
}

/// A Secret's value may be under `data` on one side and `stringData` on the other.
fn in_our_encoding(upstream: Node<'_>, ours: Node<'_>, scope: &Scope<'_>) -> Result<Value, Refusal> {
    match [upstream, ours].map(|node| node.parent().filter(|_| node.is_secret()).map_or("", Node::name)) {
        ["stringData", "data"] => Ok(base64::engine::general_purpose::STANDARD.encode(upstream.text()).into()),
        ["data", "stringData"] => {
            let text = decode_base64(upstream.text()).and_then(|bytes| String::from_utf8(bytes).ok());
            text.map(Value::from).ok_or(Refusal("the value is not text"))
        }
        _ => value_of(upstream, scope),
    }
}

fn add<'a>(pending: &Pending<'a>, scope: &Scope<'_>, editor: &mut Editor<'a>) -> Result<(), Refusal> {
    let (upstream, gap) = (pending.difference.upstream, pending.difference.ours);
    let (Some(collection), Some(theirs)) = (gap.parent(), upstream.parent()) else {
        return Err(Refusal("it has no parent"));
    };
    let value = value_of(upstream, scope)?;
    let entry = if theirs.is_map() { json!({upstream.name(): value}) } else { json!([value]) };
    // The first key of a Secret's other section brings that section with it.
    if theirs.is_map() && gap.name() != upstream.name() || !collection.exists() {
        return editor.set(if collection.exists() { gap } else { collection }, &entry);
    }
    let earlier: Vec<Node<'_>> = theirs
        .entries()
        .map(|(_, value)| value)
        .chain(theirs.items())
        .take_while(|sibling| sibling.id() != upstream.id())
        .collect();
    let after = if theirs.is_map() {
        earlier.iter().rev().find_map(|sibling| collection.find(sibling.name()))
    } else if matches!(pending.difference.path.0.last(), Some(Step::Item(_))) {
        earlier.iter().rev().find_map(|sibling| collection.items().find(|item| is_same_item(*item, *sibling)))
    } else {
        // With no keys, the items that both sides have correspond in order.
        let lone = |change, side: fn(&Difference<'a>) -> Node<'a>| -> HashSet<Id> {
            pending.pair.differences.iter().filter(|d| d.change == change).map(|d| side(d).id()).collect()
        };
        let (only_theirs, only_ours) = (lone(Change::Removed, |d| d.upstream), lone(Change::Added, |d| d.ours));
        let shared = earlier.iter().filter(|sibling| !only_theirs.contains(&sibling.id())).count();
        collection.items().filter(|item| !only_ours.contains(&item.id())).take(shared).last()
    };
    editor.insert(collection, after, entry)
}

fn is_same_item(a: Node<'_>, b: Node<'_>) -> bool {
    let key = a.item_key();
    let (a, b) = key.map_or((a, b), |key| (a.get(key), b.get(key)));
    a.fingerprint() == b.fingerprint() || a.is_unknown() && pattern::may_equal(a.text(), b.text())
}

fn reorder<'a>(upstream: Node<'a>, ours: Node<'a>, editor: &mut Editor<'a>) -> Result<(), Refusal> {
    let mut unplaced: Vec<Node<'a>> = ours.items().collect();
    let mut place = |theirs| unplaced.iter().position(|own| is_same_item(*own, theirs)).map(|at| unplaced.remove(at));
    editor.reorder(&upstream.items().filter_map(&mut place).collect::<Vec<_>>())
}
