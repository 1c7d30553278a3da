//! Compares Secrets by their bytes, whether `data` or `stringData` holds them.

use std::collections::BTreeMap;

use super::walk::{Trail, Walk};
use crate::finding::Change;
use crate::model::{Node, Step, decode_base64, pattern};

impl<'a> Walk<'a, '_> {
    /// `false` when holes hide the keys, which leaves the fields to the ordinary walk.
    pub fn secret_data(&mut self, theirs: Node<'a>, ours: Node<'a>) -> bool {
        let (Some(their_values), Some(our_values)) = (values(theirs), values(ours)) else {
            return false;
        };
        for (key, value) in &their_values {
            our_values
                .get(key)
                .into_iter()
                .for_each(|own| _ = self.are_identical(*value, *own));
        }
        // A variable that gave way to a literal is a change even though the literal fits.
        let is_edited_copy = self.is_edited_copy;
        let lost_variable = |a: Node<'_>, b: Node<'_>| {
            is_edited_copy && !b.is_unknown() && !pattern::expressions(a.text()).is_empty()
        };
        let mut report = |change, value: Node<'a>, theirs: Node<'a>, ours: Node<'a>| {
            let section = value.parent().map_or("data", Node::name);
            self.below(Trail::Key(section), |walk| {
                walk.below(
                    Trail::Step(Step::Key(value.shown_name().into_owned())),
                    |walk| walk.report(change, theirs, ours),
                );
            });
        };
        let lacking = |secret: Node<'a>, like: Node<'a>| {
            secret
                .get(like.parent().map_or("data", Node::name))
                .lacking(like.name())
        };
        for (key, &value) in &their_values {
            match our_values.get(key) {
                Some(&own) if agree(value, own) && !lost_variable(value, own) => {}
                Some(&own) => report(Change::Changed, own, value, own),
                None => report(Change::Removed, value, value, lacking(ours, value)),
            }
        }
        for (_, &own) in our_values
            .iter()
            .filter(|(key, _)| !their_values.contains_key(*key))
        {
            report(Change::Added, own, lacking(theirs, own), own);
        }
        true
    }
}

/// `stringData` wins over `data`, as on the server.
fn values(secret: Node<'_>) -> Option<BTreeMap<&str, Node<'_>>> {
    let sections = [secret.get("data"), secret.get("stringData")];
    let is_plain =
        |section: &Node<'_>| section.is_absent() || section.is_map() && !section.is_open();
    sections
        .iter()
        .all(is_plain)
        .then(|| sections.into_iter().flat_map(Node::entries).collect())
}

fn agree(a: Node<'_>, b: Node<'_>) -> bool {
    let is_encoded = |node: Node<'_>| {
        node.parent()
            .is_some_and(|section| section.name() == "data")
    };
    let bytes = |node: Node<'_>| {
        let decoded = is_encoded(node)
            .then(|| decode_base64(node.text()))
            .flatten();
        decoded.unwrap_or_else(|| node.text().into())
    };
    if a.is_unknown() || b.is_unknown() {
        return is_encoded(a) != is_encoded(b) || pattern::may_equal(a.text(), b.text());
    }
    bytes(a) == bytes(b)
}
