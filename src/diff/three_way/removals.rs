//! Three-way judgement of a field or an item that upstream removed and ours still has.
//!
//! An expression inside a block or an item is no choice to keep it, so it goes with them. A collection of separate
//! entries, such as `data` or `env`, goes only because its last entry did, so the entries that we added to it stay.

use super::causes::{Moves, holds};
use super::changes::{MergeState, UnmergedField};
use crate::catalog::Type;
use crate::diff::difference::Difference;
use crate::diff::loops::{is_repeated, is_vague};
use crate::diff::pairing::items::{are_unrelated, flag_name};
use crate::finding::Change;
use crate::model::{Node, Path, Shape, Step};

impl UnmergedField<'_> {
    /// Whether it is the very field or item that upstream removed.
    pub(super) fn is_removal(&self) -> bool {
        self.difference.change == Change::Added
            && self.change.change == Change::Removed
            && self.difference.path.0.len() == self.change.path.0.len()
            && !self.difference.is_in_template()
    }
}

/// A node of the base, and ours that stands for it.
struct Entry<'a> {
    base: Node<'a>,
    ours: Node<'a>,
    shape: Shape<'a>,
    path: Path,
}

impl<'a> Moves<'a> {
    /// What is to go of ours. `removal` is the judgement of `difference` as one value.
    pub(super) fn judge_removal(
        &self,
        removal: UnmergedField<'a>,
        difference: &'a Difference<'a>,
    ) -> Vec<UnmergedField<'a>> {
        let whole = Entry {
            base: removal.change.old,
            ours: difference.new,
            shape: self.shape_at(&difference.path),
            path: difference.path.clone(),
        };
        let verdict = verdict(&whole, removal.is_edited);
        if verdict != MergeState::Conflict || !whole.has_separate_entries() {
            return vec![UnmergedField {
                state: verdict,
                ..removal
            }];
        }

        let mut pending = Vec::new();
        for (entry, verdict) in self.entries_from_base(&whole) {
            let part = Difference {
                path: entry.path.clone(),
                new: entry.ours,
                ..difference.clone()
            };
            let change = Difference {
                path: entry.path,
                old: entry.base,
                ..removal.change.clone()
            };
            let part = UnmergedField::new(verdict, self.pair, part, change, removal.causes.clone());
            pending.push(UnmergedField {
                whole: Some(difference),
                ..part
            });
        }
        pending
    }

    /// The entries of a collection that ours has from the base, each with its verdict.
    fn entries_from_base(&self, collection: &Entry<'a>) -> Vec<(Entry<'a>, MergeState)> {
        let mut entries = Vec::new();
        for base in children(collection.base) {
            let Some(entry) = self.counterpart(base, collection) else {
                continue;
            };
            let is_edited = self
                .edits_by_base
                .all
                .iter()
                .any(|edit| holds(base, edit.old));
            match verdict(&entry, is_edited) {
                MergeState::Conflict if entry.has_separate_entries() => {
                    entries.extend(self.entries_from_base(&entry))
                }
                verdict => entries.push((entry, verdict)),
            }
        }
        entries
    }

    fn counterpart(&self, base: Node<'a>, collection: &Entry<'a>) -> Option<Entry<'a>> {
        let ours = self
            .own?
            .counterparts
            .exact_in(base, collection.ours.document())?;
        if is_supplied(ours) || base.key().is_none() && are_unrelated(base, ours) {
            return None;
        }

        let mut path = collection.path.clone();
        let shape = if ours.key().is_some() {
            path.0.push(Step::Key(ours.name().to_owned()));
            collection.shape.field(ours.name())
        } else {
            let index = collection
                .ours
                .items()
                .position(|item| item.id() == ours.id())?;
            path.0.push(
                collection
                    .shape
                    .item_label(ours)
                    .map_or(Step::Index(index), Step::Item),
            );
            collection.shape.item()
        };
        Some(Entry {
            base,
            ours,
            shape,
            path,
        })
    }

    fn shape_at(&self, path: &Path) -> Shape<'a> {
        let mut shape = Shape::of(&self.pair.old[0], None);
        for step in &path.0 {
            shape = match step {
                Step::Key(key) => shape.field(key),
                _ => shape.item(),
            };
        }
        shape
    }
}

fn verdict(Entry { base, ours, .. }: &Entry<'_>, is_edited: bool) -> MergeState {
    let is_item = ours.key().is_none();
    if ours.is_unknown() && !is_item {
        // A single value may well be ours to give, as a `caBundle` is. What we give in a block's place is not known.
        return if base.len() == 0 {
            MergeState::Expression
        } else {
            MergeState::Conflict
        };
    }
    if is_item && is_vague(*ours) {
        // It may be an item of our own, that only stands where upstream's did.
        return MergeState::Expression;
    }

    let may_hold_more = !ours.is_fully_known() && ours.descendants().any(is_supplied);
    if is_edited || may_hold_more {
        MergeState::Conflict
    } else {
        MergeState::Missed
    }
}

/// Whether a loop or an expression for whole lines writes this node.
fn is_supplied(node: Node<'_>) -> bool {
    node.is_splice() || is_repeated(node)
}

fn children(node: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    node.entries().map(|(_, value)| value).chain(node.items())
}

impl Entry<'_> {
    fn has_separate_entries(&self) -> bool {
        self.ours.key().is_some()
            && self.base.kind() == self.ours.kind()
            && has_separate_entries(self.base, self.shape)
            && has_separate_entries(self.ours, self.shape)
    }
}

/// Whether each entry of a collection means the same without the others. The fields of a probe do not, nor do the
/// words of a command.
fn has_separate_entries(node: Node<'_>, shape: Shape<'_>) -> bool {
    if node.is_list() {
        return node
            .items()
            .all(|item| item.is_map() || item.is_unknown() || flag_name(item).is_some());
    }

    let has_free_keys = matches!(
        shape,
        Shape::BuiltIn {
            ty: Type::Map(_),
            ..
        }
    ) || matches!(
        node.name(),
        "labels" | "annotations" | "nodeSelector" | "limits" | "requests"
    );
    node.is_map()
        && (has_free_keys
            || node
                .entries()
                .all(|(key, value)| has_separate_entries(value, shape.field(key))))
}
