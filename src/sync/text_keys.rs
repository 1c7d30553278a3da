//! Merges the JSON or YAML inside a string by its keys, around the template expressions of ours (the user's copy).
//!
//! Each setting stands alone: one that is in conflict, or that no edit can reach, holds back no other. A setting that
//! the string spells out is edited in place. One that a variable gives follows in that variable's file.

use serde_json::{Value, json};

use super::assignments::Guess;
use super::embedded;
use super::scope::{Scope, Winner};
use super::source_values::{self, ScalarChange};
use crate::diff::{MergeState, UnmergedField, UnmergedSetting};
use crate::edit::{Editor, Refusal, SourceNode};
use crate::model::{Document, Node};
use crate::template::hole;
use crate::yaml::Style;

const NO_PLACE: Refusal = Refusal("our text does not spell out that setting");

/// Whether a text that is in conflict also has settings that only upstream changed.
pub fn is_partly_in_conflict(field: &UnmergedField<'_>) -> bool {
    field.settings().is_some_and(|settings| {
        settings.count(MergeState::Conflict) > 0 && settings.count(MergeState::Missed) > 0
    })
}

/// Takes each of upstream's settings that can be edited in place. Refuses if there is none.
pub fn take<'a>(
    field: &UnmergedField<'a>,
    winner: Option<Winner>,
    scope: &Scope<'_>,
    editor: &mut Editor<'a>,
) -> Result<(), Refusal> {
    scope.require_editable(field.our_node())?;
    scope.value_of(field.upstream_node())?;
    let settings = field.settings().ok_or(NO_PLACE)?;

    let mut due = settings.unmerged();
    due.retain(|unmerged| match unmerged.state {
        MergeState::Missed => true,
        MergeState::Conflict => winner == Some(Winner::Upstream),
        MergeState::Expression => false,
    });

    let string = SourceNode::of(field.our_node())?;
    if string.0.style() == Style::Literal {
        let documents = Document::in_block(string.0);
        let root = embedded::only_root(&documents)?;
        return editor.apart(|editor| take_each(&due, root, editor));
    }

    // A quoted string has no place for each setting, so it is edited as a text of its own and then replaced.
    let documents = Document::embedded(field.our_node().text()).ok_or(NO_PLACE)?;
    let root = embedded::only_root(&documents)?;
    let mut text_editor = Editor::new(editor.variables);
    take_each(&due, root, &mut text_editor)?;

    let splices = text_editor.finish().into_iter();
    let replacements = splices.map(|splice| (splice.range, splice.text));
    let text = root.place().file.spliced(replacements.collect::<Vec<_>>());
    editor.set(field.our_node(), &text.into())
}

fn take_each<'a>(
    due: &[UnmergedSetting<'_>],
    root: Node<'a>,
    editor: &mut Editor<'a>,
) -> Result<(), Refusal> {
    let mut result = Err(NO_PLACE);

    for unmerged in due {
        let taken = editor.attempt(|editor| take_one(unmerged, root, editor));
        result = result.or(taken);
    }
    result
}

fn take_one<'a>(
    unmerged: &UnmergedSetting<'_>,
    root: Node<'a>,
    editor: &mut Editor<'a>,
) -> Result<(), Refusal> {
    let setting = unmerged.setting;
    let (ours, upstream) = match (setting.ours, setting.upstream) {
        (Some(ours), Some(upstream)) => (ours, upstream),
        (Some(ours), None) => return editor.remove_with_tags(as_written(ours, root)?),
        (None, Some(upstream)) => return insert(unmerged, upstream, root, editor),
        (None, None) => return Ok(()),
    };

    let written = as_written(ours, root)?;
    if let Some(image) = unmerged.mirrored_image() {
        return editor.set(written, &image.into());
    }

    // Both sides changed different lines of one long value, and replacing it would lose ours.
    let is_edited = setting.base.map(Node::text) != Some(ours.text());
    if unmerged.state == MergeState::Missed && is_edited {
        return Err(Refusal("we changed that setting too"));
    }
    embedded::make_equal(written, upstream, editor)
}

fn insert<'a>(
    unmerged: &UnmergedSetting<'_>,
    upstream: Node<'_>,
    root: Node<'a>,
    editor: &mut Editor<'a>,
) -> Result<(), Refusal> {
    let collection = as_written(unmerged.our_collection, root)?;
    let mut after = None;
    if let Some(previous) = unmerged.after {
        after = last_unconditional_through(as_written(previous, root)?, collection);
    }

    let value = upstream.to_plain_json();
    let entry: Value = match upstream.key() {
        Some(_) => json!({upstream.name(): value}),
        None => json!([value]),
    };
    editor.insert(collection, after, entry)
}

/// The last child, up to this one, that is in no `if` or loop of its own. What follows it is in every render.
fn last_unconditional_through<'a>(child: Node<'a>, collection: Node<'a>) -> Option<Node<'a>> {
    let source = SourceNode(collection);
    let depth = source.tags().depth(source.range().start);

    let mut children = source.children();
    children.retain(|sibling| {
        sibling.0.id() <= child.id() && source.tags().depth(sibling.range().end) <= depth
    });
    children.last().map(|sibling| sibling.0)
}

/// The node below `root` that has the same keys and positions as `node` has in its own document.
fn as_written<'a>(node: Node<'_>, root: Node<'a>) -> Result<Node<'a>, Refusal> {
    let Some(parent) = node.parent() else {
        return Ok(root);
    };
    let collection = as_written(parent, root)?;
    if parent.is_map() {
        return collection.find(node.name()).ok_or(NO_PLACE);
    }

    // A chart's loop may render more items than its template has.
    if collection.len() != parent.len() {
        return Err(NO_PLACE);
    }
    for (item, written) in parent.items().zip(collection.items()) {
        if item.id() == node.id() {
            return Ok(written);
        }
    }
    Err(NO_PLACE)
}

/// Guesses at the variables, values and literal words to change for the settings that an expression writes.
pub fn guesses_for<'a>(field: &UnmergedField<'a>, scope: &Scope<'a>) -> Vec<Guess<'a>> {
    let (Some(settings), Ok(string)) = (field.settings(), SourceNode::of(field.our_node())) else {
        return Vec::new();
    };
    let documents = Document::in_block(string.0);
    let root = embedded::only_root(&documents).ok();
    let is_in_place = string.0.style() == Style::Literal;

    let mut guesses = Vec::new();
    for unmerged in settings.unmerged() {
        let setting = unmerged.setting;
        let (Some(base), Some(upstream), Some(ours)) =
            (setting.base, setting.upstream, setting.ours)
        else {
            continue;
        };

        // Only a missed setting shows in the next comparison that it was taken.
        let is_due = match field.state {
            MergeState::Expression => unmerged.state == MergeState::Expression,
            _ => unmerged.state == MergeState::Missed,
        };
        if !is_due || ours.len() > 0 || upstream.len() > 0 {
            continue;
        }

        let mut source = string.range();
        if is_in_place && let Some(written) = root.and_then(|root| as_written(ours, root).ok()) {
            source = SourceNode(written).range();
        }

        let old = if hole::has_holes(ours.text()) {
            base
        } else {
            ours
        };
        let new = unmerged.mirrored_image();
        let change = ScalarChange {
            ours: ours.text(),
            old: old.text(),
            new: new.as_deref().unwrap_or(upstream.text()),
        };
        guesses.extend(source_values::guesses_within(
            field.our_node(),
            source,
            &change,
            scope,
        ));
    }
    guesses
}
