//! Follows upstream where it starts or stops spelling out a default, in an object that is being edited anyway.
//!
//! No comparison shows such a change, since the server stores the same object. Yet it decides who owns the field:
//! upstream drops `replicas: 1` so that applying the file no longer undoes an autoscaler's work.

use foldhash::HashMap;
use serde_json::json;

use super::scope::Scope;
use crate::diff::{Pair, UnmergedField};
use crate::edit::Editor;
use crate::model::Node;
use crate::yaml::Kind;

/// One mapping or list in the base (the release that ours last followed), upstream and ours.
#[derive(Clone, Copy)]
struct Versions<'a> {
    base: Node<'a>,
    upstream: Node<'a>,
    ours: Node<'a>,
}

/// Edits the object of ours that has this field. What the editor refuses stays as it is, and means the same.
pub fn follow<'a>(field: &UnmergedField<'a>, scope: &Scope<'_>, editor: &mut Editor<'a>) {
    let ([upstream], [ours]) = (field.pair.old, field.pair.new) else {
        return;
    };
    let base = field.base_to_upstream.old.document().root();

    // A build's source may serve other objects too, and a Secret has two sections for one value.
    let is_own_text = !ours.is_built() && field.held.is_none() && ours.kind() != "Secret";
    let is_same_kind = ours.kind() == upstream.kind() && base.get("kind").is(ours.kind());
    if !is_own_text || !is_same_kind || scope.require_editable(ours.root()).is_err() {
        return;
    }

    let spec = Versions {
        base: base.get("spec"),
        upstream: upstream.at("spec"),
        ours: ours.at("spec"),
    };
    follow_in(spec, field.pair, scope, editor);
}

fn follow_in<'a>(
    versions: Versions<'a>,
    pair: &Pair<'a>,
    scope: &Scope<'_>,
    editor: &mut Editor<'a>,
) {
    let Versions {
        base,
        upstream,
        ours,
    } = versions;

    if base.is_map() && upstream.is_map() && ours.is_map() && !ours.is_open() {
        add_spelled_out(versions, pair, scope, editor);
        remove_left_out(versions, pair, editor);
    }

    for child in versions.children() {
        if child.base.len() > 0 && !child.base.is_identical(child.upstream) {
            follow_in(child, pair, scope, editor);
        }
    }
}

impl Versions<'_> {
    /// The fields, and the list items with a name, that all three have.
    fn children(self) -> Vec<Self> {
        let mut children = Vec::new();

        let (in_base, in_ours) = (children_by_name(self.base), children_by_name(self.ours));

        let values = self.upstream.entries().map(|(_, value)| value);
        for upstream in values.chain(self.upstream.items()) {
            if let Some(name) = Name::of(upstream)
                && let Some(&Some(base)) = in_base.get(&name)
                && let Some(&Some(ours)) = in_ours.get(&name)
            {
                children.push(Self {
                    base,
                    upstream,
                    ours,
                });
            }
        }
        children
    }
}

/// What a node goes by in its collection.
#[derive(PartialEq, Eq, Hash)]
enum Name<'a> {
    Key(&'a str),
    Item(&'a str),
}

impl<'a> Name<'a> {
    fn of(child: Node<'a>) -> Option<Self> {
        match child.key() {
            Some(key) => Some(Self::Key(key.text())),
            None => Some(Self::Item(child.find("name")?.text())),
        }
    }
}

/// A name that several items share leads to `None`.
fn children_by_name(collection: Node<'_>) -> HashMap<Name<'_>, Option<Node<'_>>> {
    let mut children = HashMap::default();

    for (key, value) in collection.entries() {
        children.entry(Name::Key(key)).or_insert(Some(value));
    }
    for item in collection.items() {
        let name = item.get("name");
        if name.kind() == Kind::String {
            let entry = children.entry(Name::Item(name.text()));
            entry.and_modify(|it| *it = None).or_insert(Some(item));
        }
    }
    children
}

fn add_spelled_out<'a>(
    versions: Versions<'a>,
    pair: &Pair<'a>,
    scope: &Scope<'_>,
    editor: &mut Editor<'a>,
) {
    let mut previous = None;

    for (key, value) in versions.upstream.entries() {
        if let Some(ours) = versions.ours.find(key) {
            previous = Some(ours);
        } else if versions.base.find(key).is_none() && is_silent_scalar(value, pair) {
            _ = editor.attempt(|editor| {
                let entry = json!({key: scope.value_of(value)?});
                editor.insert(versions.ours, previous, entry)
            });
        }
    }
}

fn remove_left_out<'a>(versions: Versions<'a>, pair: &Pair<'a>, editor: &mut Editor<'a>) {
    for (key, ours) in versions.ours.entries() {
        let is_from_base = versions
            .base
            .find(key)
            .is_some_and(|base| base.text() == ours.text());

        if is_from_base && versions.upstream.find(key).is_none() && is_silent_scalar(ours, pair) {
            _ = editor.attempt(|editor| editor.remove(ours));
        }
    }
}

/// Whether a node of upstream's or of ours is a plain value that lies in none of their differences.
fn is_silent_scalar(node: Node<'_>, pair: &Pair<'_>) -> bool {
    if !node.exists() || !node.is_fully_known() || node.is_map() || node.is_list() {
        return false;
    }

    let mut differing = pair.differences.iter().flat_map(|it| [it.old, it.new]);
    !differing.any(|other| {
        other.is_written()
            && std::ptr::eq(other.document(), node.document())
            && node.ancestors().any(|around| around.id() == other.id())
    })
}
