//! Takes a change to the YAML or JSON inside a string, where ours has the base's data in a layout of its own.

use serde_json::json;
use similar::Algorithm;

use crate::diff::UnmergedField;
use crate::edit::{Editor, Refusal, SourceNode};
use crate::model::{Document, Node};
use crate::yaml::Style;

const OTHER_DATA: Refusal = Refusal("our text is no block with the same data as upstream's had");

pub fn take<'a>(pending: &UnmergedField<'a>, editor: &mut Editor<'a>) -> Result<(), Refusal> {
    let (base, upstream, ours) = (
        pending.change.old,
        pending.difference.old,
        pending.difference.new,
    );
    if ours.text() == base.text() || !ours.text().trim_end().contains('\n') {
        return Err(OTHER_DATA);
    }
    let written = SourceNode::of(ours)?;
    let [was, now] =
        [base, upstream].map(|node| Document::embedded(node.text()).unwrap_or_default());
    let own = if written.0.style() == Style::Literal {
        Document::in_block(written.0)
    } else {
        Vec::new()
    };
    match (&was[..], &now[..], &own[..]) {
        ([was], [now], [own])
            if own.root().len() > 0 && was.root().fingerprint() == own.root().fingerprint() =>
        {
            editor.apart(|editor| turn_into(own.root(), now.root(), editor))
        }
        _ => Err(OTHER_DATA),
    }
}

fn turn_into<'a>(own: Node<'a>, wanted: Node<'_>, editor: &mut Editor<'a>) -> Result<(), Refusal> {
    if own.fingerprint() == wanted.fingerprint() {
        return Ok(());
    }
    if own.kind() != wanted.kind() || own.len() == 0 {
        return editor.set(own, &wanted.to_plain_json());
    }
    own.entries()
        .filter(|(key, _)| wanted.find(key).is_none())
        .try_for_each(|(_, value)| editor.remove(value))?;
    let mut last = None;
    for (key, value) in wanted.entries() {
        match own.find(key) {
            Some(field) => turn_into(*last.insert(field), value, editor)?,
            None => editor.insert(own, last, json!({key: value.to_plain_json()}))?,
        }
    }
    let (items, wanted): (Vec<Node<'a>>, Vec<Node<'_>>) =
        (own.items().collect(), wanted.items().collect());
    let prints = |items: &[Node<'_>]| {
        items
            .iter()
            .map(|item| item.fingerprint())
            .collect::<Vec<_>>()
    };
    for operation in crate::text::align(Algorithm::Myers, &prints(&items), &prints(&wanted)) {
        let (old, new) = (
            &items[operation.old_range()],
            &wanted[operation.new_range()],
        );
        old.iter()
            .zip(new)
            .try_for_each(|(own, wanted)| turn_into(*own, *wanted, editor))?;
        old.iter()
            .skip(new.len())
            .try_for_each(|item| editor.remove(*item))?;
        last = old
            .last()
            .copied()
            .filter(|_| old.len() <= new.len())
            .or(last);
        new.iter()
            .skip(old.len())
            .try_for_each(|item| editor.insert(own, last, json!([item.to_plain_json()])))?;
    }
    Ok(())
}
