//! Three-way judgement of a field or an item that upstream removed and ours, the user's copy, still has. The base is
//! the release of upstream from before the removal.
//!
//! A template expression inside a block or an item does not mean that we chose to keep the block or item, so the
//! expression is removed with it. A collection of separate entries, such as `data` or `env`, disappears upstream only
//! because its last entry was removed. If we have edited such a collection, each entry that came from the base is
//! judged by itself, and the entries that we added stay.
//!
//! An `if` inside it that only switches upstream's own lines is removed too. One that writes anything else is an edit
//! of ours.

use super::diff3::Diff3;
use super::overlap::contains;
use super::own_branches;
use super::state::MergeState;
use super::unmerged::{OurBranches, UnmergedField};
use crate::catalog::Type;
use crate::diff::difference::Difference;
use crate::diff::loops::{is_repeated, is_vague};
use crate::diff::pairing::items::{are_unrelated, flag_name};
use crate::finding::Change;
use crate::model::{Node, Object, Path, Shape, Step};

/// Maps whose keys the user chooses, for where no schema says so.
const FREE_FORM_MAPS: [&str; 5] = [
    "labels",
    "annotations",
    "nodeSelector",
    "limits",
    "requests",
];

/// A node that upstream removed from the base, and our node that corresponds to it.
struct Leftover<'a> {
    base: Node<'a>,
    ours: Node<'a>,
    shape: Shape<'a>,
    path: Path,
}

/// How the removal of a node as a whole stands.
struct Verdict {
    state: MergeState,
    our_branches: OurBranches,
}

/// Whether what only ours has is the very field or item that upstream removed.
pub fn is_removal(field: &UnmergedField<'_>) -> bool {
    let upstream_to_ours = &field.upstream_to_ours;
    let base_to_upstream = &field.base_to_upstream;

    upstream_to_ours.change == Change::Added
        && base_to_upstream.change == Change::Removed
        && upstream_to_ours.path.0.len() == base_to_upstream.path.0.len()
        && !upstream_to_ours.is_in_template()
}

/// The parts of ours that are to be removed. `removal` is the judgement of `upstream_to_ours` as one value.
pub fn judge<'a>(
    diff3: &Diff3<'a>,
    removal: UnmergedField<'a>,
    upstream_to_ours: &'a Difference<'a>,
) -> Vec<UnmergedField<'a>> {
    let whole = Leftover {
        base: removal.base_node(),
        ours: upstream_to_ours.new,
        shape: shape_at(removal.upstream_object(), &upstream_to_ours.path),
        path: upstream_to_ours.path.clone(),
    };

    let verdict = whole.verdict(removal.is_edited);
    if verdict.state != MergeState::Conflict || !whole.has_separate_entries() {
        return vec![UnmergedField {
            state: verdict.state,
            our_branches: verdict.our_branches,
            ..removal
        }];
    }

    let mut fields = Vec::new();
    for (entry, verdict) in entries_from_base(diff3, &whole) {
        let difference = Difference {
            path: entry.path.clone(),
            new: entry.ours,
            ..upstream_to_ours.clone()
        };
        let change = Difference {
            path: entry.path,
            old: entry.base,
            ..removal.base_to_upstream.clone()
        };

        let causes = removal.causes.clone();
        let mut field = UnmergedField::new(verdict.state, removal.pair, difference, change, causes);
        field.our_branches = verdict.our_branches;
        field.whole = Some(upstream_to_ours);
        fields.push(field);
    }
    fields
}

/// The entries of a collection that ours has from the base, each with its verdict.
fn entries_from_base<'a>(
    diff3: &Diff3<'a>,
    collection: &Leftover<'a>,
) -> Vec<(Leftover<'a>, Verdict)> {
    let mut entries = Vec::new();

    for base in children(collection.base) {
        let Some(entry) = leftover_of(diff3, base, collection) else {
            continue;
        };

        let mut our_edits = diff3.base_to_ours.all().iter();
        let is_edited = our_edits.any(|base_to_ours| contains(base, base_to_ours.old));
        let verdict = entry.verdict(is_edited);

        if verdict.state == MergeState::Conflict && entry.has_separate_entries() {
            entries.extend(entries_from_base(diff3, &entry));
        } else {
            entries.push((entry, verdict));
        }
    }
    entries
}

/// What ours has for one entry of the base's collection. `None` if ours does not spell that entry
/// out.
fn leftover_of<'a>(
    diff3: &Diff3<'a>,
    base: Node<'a>,
    collection: &Leftover<'a>,
) -> Option<Leftover<'a>> {
    let base_to_ours = diff3.base_to_ours.pair?;
    let ours = base_to_ours
        .counterparts
        .exact_in(base, collection.ours.document())?;
    if is_supplied(ours) || (is_item(base) && are_unrelated(base, ours)) {
        return None;
    }

    let mut path = collection.path.clone();
    let shape = if is_item(ours) {
        let index = collection
            .ours
            .items()
            .position(|item| item.id() == ours.id())?;
        let label = collection.shape.item_label(ours);
        path.0.push(label.map_or(Step::Index(index), Step::Item));
        collection.shape.item()
    } else {
        path.0.push(Step::Key(ours.name().to_owned()));
        collection.shape.field(ours.name())
    };

    Some(Leftover {
        base,
        ours,
        shape,
        path,
    })
}

impl Leftover<'_> {
    /// Judges the removal of this node as a whole. `is_edited` says whether we changed anything in
    /// this form of it.
    fn verdict(&self, is_edited: bool) -> Verdict {
        let state = self.merge_state(is_edited);

        if state == MergeState::Missed && own_branches::in_node(self.base, self.ours) {
            return Verdict {
                state: MergeState::Conflict,
                our_branches: OurBranches::OnlyConflict,
            };
        }
        Verdict {
            state,
            our_branches: OurBranches::Checked,
        }
    }

    /// The state of the removal, by what this form shows.
    fn merge_state(&self, is_edited: bool) -> MergeState {
        let ours = self.ours;

        if ours.is_unknown() && !is_item(ours) {
            // An expression for a single value, such as a `caBundle`, is probably our choice. An expression in place of
            // a whole block may write anything, so that is a conflict.
            return if self.base.len() == 0 {
                MergeState::Expression
            } else {
                MergeState::Conflict
            };
        }
        if is_item(ours) && is_vague(ours) {
            // It may be an item of our own, that only happens to be where upstream's item was.
            return MergeState::Expression;
        }

        let may_hold_more = !ours.is_fully_known() && ours.descendants().any(is_supplied);
        if is_edited || may_hold_more {
            MergeState::Conflict
        } else {
            MergeState::Missed
        }
    }

    /// Whether it is a field that holds a collection of separate entries, in the base and in ours.
    fn has_separate_entries(&self) -> bool {
        !is_item(self.ours)
            && self.base.kind() == self.ours.kind()
            && has_separate_entries(self.base, self.shape)
            && has_separate_entries(self.ours, self.shape)
    }
}

/// Whether each entry of a collection means the same without the others. The fields of a probe do
/// not, nor do the words of a command.
fn has_separate_entries(node: Node<'_>, shape: Shape<'_>) -> bool {
    if node.is_list() {
        return node
            .items()
            .all(|item| item.is_map() || item.is_unknown() || flag_name(item).is_some());
    }
    if !node.is_map() {
        return false;
    }

    let is_map_by_schema = matches!(
        shape,
        Shape::BuiltIn {
            ty: Type::Map(_),
            ..
        }
    );
    if is_map_by_schema || FREE_FORM_MAPS.contains(&node.name()) {
        return true;
    }

    node.entries()
        .all(|(key, value)| has_separate_entries(value, shape.field(key)))
}

fn shape_at<'a>(object: &'a Object, path: &Path) -> Shape<'a> {
    let crd_schema = None;
    let mut shape = Shape::of(object, crd_schema);

    for step in &path.0 {
        shape = match step {
            Step::Key(key) => shape.field(key),
            _ => shape.item(),
        };
    }
    shape
}

/// Whether a loop or an expression for whole lines writes this node.
fn is_supplied(node: Node<'_>) -> bool {
    node.is_splice() || is_repeated(node)
}

/// Whether an entry of a collection is a list's item, and not a map's field.
fn is_item(entry: Node<'_>) -> bool {
    entry.key().is_none()
}

/// The values of a map, or the items of a list.
fn children(node: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    node.entries().map(|(_, value)| value).chain(node.items())
}
