//! Takes a change to the YAML or JSON inside a string, such as a ConfigMap's `config.yaml`.
//!
//! This is for a `|` block in ours (the user's copy of upstream) that has the same data as the base (upstream's
//! previous release), in a layout of its own. Replacing the whole string would lose that layout and our comments. So
//! both strings are parsed, and only the nodes that differ are edited.

use serde_json::json;
use similar::Algorithm;

use super::unmerged::Sides;
use crate::diff::UnmergedField;
use crate::edit::{Editor, Refusal, SourceNode};
use crate::model::{Document, Node};
use crate::text::align;
use crate::yaml::Style;

const OTHER_DATA: Refusal = Refusal("our text is no block with the same data as upstream's had");

/// Edits the data in our string so that it equals upstream's. Refuses unless our string is a `|` block with the base's
/// data in another layout.
pub fn take<'a>(field: &UnmergedField<'a>, editor: &mut Editor<'a>) -> Result<(), Refusal> {
    let sides = Sides::of(field);
    let our_text = sides.ours.text();
    if our_text == sides.base.text() || !our_text.trim_end().contains('\n') {
        return Err(OTHER_DATA);
    }

    let block = SourceNode::of(sides.ours)?.0;
    if block.style() != Style::Literal {
        return Err(OTHER_DATA);
    }

    let base_documents = Document::embedded(sides.base.text()).unwrap_or_default();
    let upstream_documents = Document::embedded(sides.upstream.text()).unwrap_or_default();
    let our_documents = Document::in_block(block);

    let base = only_root(&base_documents)?;
    let upstream = only_root(&upstream_documents)?;
    let ours = only_root(&our_documents)?;
    if ours.len() == 0 || base.fingerprint() != ours.fingerprint() {
        return Err(OTHER_DATA);
    }

    editor.apart(|editor| make_equal(ours, upstream, editor))
}

pub fn only_root(documents: &[Document]) -> Result<Node<'_>, Refusal> {
    match documents {
        [document] => Ok(document.root()),
        _ => Err(OTHER_DATA),
    }
}

/// Edits our node so that it has upstream's data, and leaves alone the parts that have it already.
pub fn make_equal<'a>(
    ours: Node<'a>,
    upstream: Node<'_>,
    editor: &mut Editor<'a>,
) -> Result<(), Refusal> {
    if ours.fingerprint() == upstream.fingerprint() {
        return Ok(());
    }
    if ours.kind() != upstream.kind() || ours.len() == 0 {
        return editor.set(ours, &upstream.to_plain_json());
    }

    if ours.is_map() {
        make_maps_equal(ours, upstream, editor)
    } else {
        make_lists_equal(ours, upstream, editor)
    }
}

fn make_maps_equal<'a>(
    ours: Node<'a>,
    upstream: Node<'_>,
    editor: &mut Editor<'a>,
) -> Result<(), Refusal> {
    for (key, our_value) in ours.entries() {
        if upstream.find(key).is_none() {
            editor.remove(our_value)?;
        }
    }

    let mut previous = None;
    for (key, upstream_value) in upstream.entries() {
        if let Some(our_value) = ours.find(key) {
            make_equal(our_value, upstream_value, editor)?;
            previous = Some(our_value);
        } else {
            let entry = json!({key: upstream_value.to_plain_json()});
            editor.insert(ours, previous, entry)?;
        }
    }
    Ok(())
}

fn make_lists_equal<'a>(
    ours: Node<'a>,
    upstream: Node<'_>,
    editor: &mut Editor<'a>,
) -> Result<(), Refusal> {
    let our_items: Vec<Node<'a>> = ours.items().collect();
    let upstream_items: Vec<Node<'_>> = upstream.items().collect();
    let our_fingerprints = fingerprints(&our_items);
    let upstream_fingerprints = fingerprints(&upstream_items);

    // New items go after this item of ours.
    let mut previous = None;

    for run in align(Algorithm::Myers, &our_fingerprints, &upstream_fingerprints) {
        let old = &our_items[run.old_range()];
        let new = &upstream_items[run.new_range()];

        // Within a run, items are paired by position. The rest of the longer side is removed or inserted.
        for (old_item, new_item) in old.iter().zip(new) {
            make_equal(*old_item, *new_item, editor)?;
        }
        for old_item in old.iter().skip(new.len()) {
            editor.remove(*old_item)?;
        }

        if let Some(last) = old.last()
            && old.len() <= new.len()
        {
            previous = Some(*last);
        }
        for new_item in new.iter().skip(old.len()) {
            editor.insert(ours, previous, json!([new_item.to_plain_json()]))?;
        }
    }
    Ok(())
}

fn fingerprints(items: &[Node<'_>]) -> Vec<u64> {
    items.iter().map(|item| item.fingerprint()).collect()
}
