//! Decides which item of a new list is which item of an old one: by label, as sets, or in order.
//!
//! Each way first matches what is equal. What is left is matched by its descent from a common
//! base, if there is one, and then by likeness.
//!
//! The base is the release of upstream that ours, the user's copy, last followed. With a base, the old side is upstream
//! (or the base itself) and the new side is ours. A merge then edits the item that was matched, so a wrong match is
//! worse than no match.

use std::collections::VecDeque;
use std::hash::Hash;

use foldhash::{HashMap, HashSet};
use similar::{Algorithm, DiffOp};

use super::walk::Walk;
use crate::diff::loops::{is_repeated, is_vague};
use crate::diff::pairing::items::{are_different, are_unrelated};
use crate::model::{Node, Shape, pattern};
use crate::text;

/// Past this many candidate pairs, items are matched by equality and position alone.
const MOST_TRIED: usize = 4096;

/// For each old item, the position of its match in the new list.
pub type Matches = Vec<Option<usize>>;

/// The items of an old and a new list.
pub struct Items<'a> {
    pub old: Vec<Node<'a>>,
    pub new: Vec<Node<'a>>,
    /// What the schema says about one item.
    pub shape: Shape<'a>,
}

/// The key of each item of the two lists, as `name=web`.
pub struct Labels {
    pub old: Vec<String>,
    pub new: Vec<String>,
}

/// The positions of the items that are still to be matched, in ascending order.
struct Unmatched {
    old: Vec<usize>,
    new: Vec<usize>,
}

/// Whether two matches may cross.
#[derive(Clone, Copy, PartialEq)]
enum Order {
    Any,
    Kept,
}

/// Two items that are alike enough to be matched. The best candidate sorts first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Candidate {
    is_last_resort: bool,
    /// How many differences the two have.
    distance: usize,
    old_index: usize,
    new_index: usize,
}

impl Candidate {
    /// Whether the two cannot both be chosen, because they share an item or cross.
    fn conflicts_with(&self, other: &Self, order: Order) -> bool {
        if self.old_index == other.old_index || self.new_index == other.new_index {
            return true;
        }

        let is_earlier_in_old = self.old_index < other.old_index;
        let is_earlier_in_new = self.new_index < other.new_index;
        order == Order::Kept && is_earlier_in_old != is_earlier_in_new
    }
}

impl<'a> Walk<'a, '_> {
    /// Matches equal labels, and then those that a template expression in them may make equal.
    pub(super) fn match_by_label(&self, items: &Items<'a>, labels: &Labels) -> Matches {
        let old_labels = labels.old.iter().map(String::as_str);
        let new_labels = labels.new.iter().map(String::as_str);
        let (mut matches, mut free) = match_equal(old_labels, new_labels);

        let unmatched_count = matches.iter().filter(|found| found.is_none()).count();
        if free.len() * unmatched_count > MOST_TRIED {
            return matches;
        }

        for (old_index, found) in matches.iter_mut().enumerate() {
            if found.is_some() {
                continue;
            }
            *found = take_first(&mut free, |new_index| {
                pattern::may_equal(&labels.old[old_index], &labels.new[new_index])
                    && self.may_match(items.old[old_index], items.new[new_index])
            });
        }
        matches
    }

    /// Matches items wherever they stand.
    pub(super) fn match_as_sets(&mut self, items: &Items<'a>) -> Matches {
        let old_fingerprints = items.old.iter().map(|item| item.fingerprint());
        let new_fingerprints = items.new.iter().map(|item| item.fingerprint());
        let (mut matches, new) = match_equal(old_fingerprints, new_fingerprints);

        let old = (0..matches.len())
            .filter(|&index| matches[index].is_none())
            .collect();
        let mut unmatched = Unmatched { old, new };

        self.match_cousins(items, &mut unmatched, &mut matches);
        self.match_closest(
            items,
            &unmatched.old,
            &unmatched.new,
            Order::Any,
            &mut matches,
        );
        matches
    }

    /// Aligns the lists as a text diff aligns lines, and then matches the items within each hunk.
    pub(super) fn match_in_order(&mut self, items: &Items<'a>) -> Matches {
        let old_fingerprints = fingerprints(&items.old);
        let new_fingerprints = fingerprints(&items.new);
        let operations = text::align(Algorithm::Myers, &old_fingerprints, &new_fingerprints);

        let mut matches = vec![None; items.old.len()];
        for operation in operations {
            if matches!(operation, DiffOp::Equal { .. }) {
                for (old_index, new_index) in operation.old_range().zip(operation.new_range()) {
                    matches[old_index] = Some(new_index);
                }
            } else {
                let hunk = Unmatched {
                    old: operation.old_range().collect(),
                    new: operation.new_range().collect(),
                };
                self.match_hunk(items, hunk, &mut matches);
            }
        }
        matches
    }

    /// Whether two items may be matched at all. An item that upstream has just added is not what
    /// our older expression was written for.
    pub(super) fn may_match(&self, old: Node<'a>, new: Node<'a>) -> bool {
        self.is_same_template || !is_vague(new) || !self.is_added_upstream(old)
    }

    /// Matches a run of old items with the run of new ones that took its place.
    fn match_hunk(&mut self, items: &Items<'a>, mut hunk: Unmatched, matches: &mut Matches) {
        self.match_cousins(items, &mut hunk, matches);
        self.take_out_added_and_removed(items, &mut hunk, matches);

        if self.can_match_by_position(items, &hunk) {
            for (old_index, new_index) in hunk.old.into_iter().zip(hunk.new) {
                matches[old_index] = Some(new_index);
            }
        } else {
            self.match_closest(items, &hunk.old, &hunk.new, Order::Kept, matches);
        }
    }

    /// With a base, it is known which items have no counterpart, wherever they stand. This takes
    /// them out of a hunk, so that their position does not match them.
    fn take_out_added_and_removed(
        &mut self,
        items: &Items<'a>,
        hunk: &mut Unmatched,
        matches: &mut Matches,
    ) {
        let Some(lineage) = &self.context.lineage else {
            return;
        };
        if self.is_same_template {
            return;
        }

        let added_upstream: Vec<usize> = hunk
            .old
            .extract_if(.., |index| lineage.is_added_upstream(items.old[*index]))
            .collect();
        hunk.new.retain(|&index| {
            let item = items.new[index];
            !lineage.is_removed_upstream(item) && !is_repeated(item)
        });

        // Ours may have gained the same item as upstream.
        self.match_closest(items, &added_upstream, &hunk.new, Order::Any, matches);
        let taken: HashSet<usize> = added_upstream
            .iter()
            .filter_map(|&index| matches[index])
            .collect();
        hunk.new.retain(|index| !taken.contains(index));
    }

    /// Whether each new item of a hunk can be an edit of the old item at its position.
    fn can_match_by_position(&self, items: &Items<'a>, hunk: &Unmatched) -> bool {
        if hunk.old.len() != hunk.new.len() {
            return false;
        }

        let mut pairs = hunk.old.iter().zip(&hunk.new);
        !pairs.any(|(&old, &new)| self.must_stay_apart(items.old[old], items.new[new]))
    }

    /// With a base, whether matching two items would carry a change from one item into another.
    fn must_stay_apart(&self, old: Node<'a>, new: Node<'a>) -> bool {
        let Some(lineage) = &self.context.lineage else {
            return false;
        };

        if lineage.is_added_upstream(old) {
            return are_unrelated(old, new);
        }

        let may_have_changed = !lineage.is_known || lineage.is_changed_upstream(old);
        may_have_changed && are_different(old, new)
    }

    /// Matches each item that upstream has changed with its cousin, our item that comes from the same item of the base,
    /// and takes both out of `unmatched`.
    fn match_cousins(&self, items: &Items<'a>, unmatched: &mut Unmatched, matches: &mut Matches) {
        let Some(lineage) = &self.context.lineage else {
            return;
        };
        if unmatched.old.len() * unmatched.new.len() > MOST_TRIED {
            return;
        }

        for &old_index in &unmatched.old {
            matches[old_index] = take_first(&mut unmatched.new, |new_index| {
                lineage.are_cousins(items.old[old_index], items.new[new_index])
            });
        }
        unmatched.old.retain(|&index| matches[index].is_none());
    }

    /// Among the items at these positions, matches those that mean the same, and then those with the fewest
    /// differences.
    fn match_closest(
        &mut self,
        items: &Items<'a>,
        old_indexes: &[usize],
        new_indexes: &[usize],
        order: Order,
        matches: &mut Matches,
    ) {
        if old_indexes.len() * new_indexes.len() > MOST_TRIED {
            return;
        }

        let mut candidates = Vec::new();
        for &old_index in old_indexes {
            for &new_index in new_indexes {
                if let Some(candidate) = self.candidate(items, old_index, new_index) {
                    candidates.push(candidate);
                }
            }
        }
        candidates.sort_unstable();

        let mut chosen: Vec<Candidate> = Vec::new();
        for candidate in candidates {
            if chosen
                .iter()
                .any(|other| other.conflicts_with(&candidate, order))
            {
                continue;
            }
            matches[candidate.old_index] = Some(candidate.new_index);
            chosen.push(candidate);
        }
    }

    /// Scores two items. Returns `None` if the new one is no version of the old.
    fn candidate(
        &mut self,
        items: &Items<'a>,
        old_index: usize,
        new_index: usize,
    ) -> Option<Candidate> {
        let old = items.old[old_index];
        let new = items.new[new_index];
        if !self.may_match(old, new) || self.must_stay_apart(old, new) {
            return None;
        }

        let distance = self.distance(old, new, items.shape);
        let is_alike = distance == 0
            || distance < old.len().min(new.len())
            || set_same_option(old, new)
            || self.is_filled_in(old, new);
        if !is_alike {
            return None;
        }

        Some(Candidate {
            // An item whose name is all expression fits anything, so it is the last resort, where an edit may follow
            // from the match.
            is_last_resort: self.context.lineage.is_some() && is_vague(new),
            distance,
            old_index,
            new_index,
        })
    }

    /// Whether an edit of a template may have replaced this item's expression with a value.
    fn is_filled_in(&self, old: Node<'a>, new: Node<'a>) -> bool {
        self.is_same_template && old.is_unknown() && pattern::may_equal(old.text(), new.text())
    }
}

/// A hash of each item's value.
pub fn fingerprints(items: &[Node<'_>]) -> Vec<u64> {
    items.iter().map(|item| item.fingerprint()).collect()
}

/// Matches each old key with the first equal new key that is still free. Also returns the
/// positions of the new keys that stay free, in ascending order.
fn match_equal<K: Hash + Eq>(
    old_keys: impl Iterator<Item = K>,
    new_keys: impl Iterator<Item = K>,
) -> (Matches, Vec<usize>) {
    let mut free_by_key = HashMap::<K, VecDeque<usize>>::default();
    for (new_index, key) in new_keys.enumerate() {
        free_by_key.entry(key).or_default().push_back(new_index);
    }

    let matches = old_keys
        .map(|key| free_by_key.get_mut(&key)?.pop_front())
        .collect();

    let mut free: Vec<usize> = free_by_key.into_values().flatten().collect();
    free.sort_unstable();
    (matches, free)
}

/// Removes and returns the first of these indexes that is wanted.
fn take_first(indexes: &mut Vec<usize>, is_wanted: impl Fn(usize) -> bool) -> Option<usize> {
    let position = indexes.iter().position(|&index| is_wanted(index))?;
    Some(indexes.remove(position))
}

/// Whether two items give a value to the same option, as `--level=1` and `--level=3` do.
fn set_same_option(old: Node<'_>, new: Node<'_>) -> bool {
    match (old.text().split_once('='), new.text().split_once('=')) {
        (Some((old_option, _)), Some((new_option, _))) => old_option == new_option,
        _ => false,
    }
}
