//! Goes through the objects that upstream changed, added and removed since the base (the release that the user last
//! followed), and finds what ours (the user's copy) has for each.
//!
//! Whole objects are decided here: an object that ours still lacks is a `NewObject`, and an object that ours still has
//! after upstream removed it is a `RemovedObject`. The fields of a changed object are left to `changed_object.rs`.

use foldhash::{HashMap, HashSet};

use super::held::HeldObjects;
use super::state::MergeState;
use super::unmerged::{NewObject, RemovedObject, ThreeWay, UnmergedField, UpstreamChange};
use super::{changed_object, held_changes};
use crate::diff::address::address;
use crate::diff::comparison::{Comparison, Pair};
use crate::diff::difference::Difference;
use crate::finding::Change;
use crate::model::{Family, Object, Path};

/// Numbers upstream's changes, and lists what ours lacks of them.
pub fn classify<'a>(
    base_to_upstream: &'a Comparison<'a>,
    base_to_ours: &'a Comparison<'a>,
    upstream_to_ours: &'a Comparison<'a>,
    held: &'a HeldObjects<'a>,
) -> ThreeWay<'a> {
    let missing = upstream_to_ours.removed.iter();
    let mut classifier = Classifier {
        base_to_ours: PairIndex::new(base_to_ours),
        upstream_to_ours: PairIndex::new(upstream_to_ours),
        missing_from_ours: missing.map(|upstream| address(&upstream[0])).collect(),
        held,
        three_way: ThreeWay::default(),
    };

    for pair in &base_to_upstream.pairs {
        if !pair.differences.is_empty() {
            classifier.classify_changed(pair);
        }
    }
    for upstream in &base_to_upstream.added {
        classifier.classify_added(upstream);
    }
    for base in &base_to_upstream.removed {
        classifier.classify_removed(base);
    }
    classifier.three_way
}

/// The matched objects of one comparison, by the address of either object.
struct PairIndex<'a> {
    by_old: HashMap<usize, &'a Pair<'a>>,
    by_new: HashMap<usize, &'a Pair<'a>>,
}

impl<'a> PairIndex<'a> {
    fn new(comparison: &'a Comparison<'a>) -> Self {
        let pairs = comparison.pairs.iter();

        Self {
            by_old: pairs
                .clone()
                .map(|pair| (address(&pair.old[0]), pair))
                .collect(),
            by_new: pairs.map(|pair| (address(&pair.new[0]), pair)).collect(),
        }
    }

    fn with_old(&self, old: Family<'_>) -> Option<&'a Pair<'a>> {
        self.by_old.get(&address(&old[0])).copied()
    }

    fn with_new(&self, new: Family<'_>) -> Option<&'a Pair<'a>> {
        self.by_new.get(&address(&new[0])).copied()
    }
}

struct Classifier<'a> {
    base_to_ours: PairIndex<'a>,
    upstream_to_ours: PairIndex<'a>,
    /// The addresses of upstream's objects that ours is known to lack.
    missing_from_ours: HashSet<usize>,
    held: &'a HeldObjects<'a>,
    three_way: ThreeWay<'a>,
}

impl<'a> Classifier<'a> {
    /// Classifies an object that the base and upstream both have, and that differs.
    fn classify_changed(&mut self, base_to_upstream: &'a Pair<'a>) {
        let base = base_to_upstream.old;
        let upstream = base_to_upstream.new;
        let first_number = self.next_number();

        if let Some(upstream_to_ours) = self.upstream_to_ours.with_old(upstream) {
            let ours = upstream_to_ours.new;
            let base_to_ours = self.base_to_ours.with_new(ours);
            changed_object::classify(
                &mut self.three_way,
                base_to_upstream,
                base_to_ours,
                upstream_to_ours,
            );
        } else if let Some(held) = self.held.get(&address(&base[0])) {
            held_changes::classify_changed(&mut self.three_way, held, base_to_upstream);
        } else {
            for change in &base_to_upstream.differences {
                self.three_way.changes.push(UpstreamChange {
                    is_in_dropped: true,
                    ..UpstreamChange::in_object(change.clone(), &upstream[0])
                });
            }
        }

        if !base_to_upstream.is_update() {
            self.classify_renamed(base_to_upstream, first_number);
        }
    }

    /// Classifies an object that upstream gave a new name, namespace or kind. Its changes are numbered from
    /// `first_number` on.
    fn classify_renamed(&mut self, base_to_upstream: &'a Pair<'a>, first_number: usize) {
        let base = base_to_upstream.old;
        let upstream = base_to_upstream.new;
        let Some(base_to_ours) = self.base_to_ours.with_old(base) else {
            return;
        };

        // Our copy under the old name matches no object of upstream's, as when we have it under the new name too.
        let ours = base_to_ours.new;
        if self.upstream_to_ours.with_new(ours).is_none() {
            let removed = RemovedObject::new(first_number, base_to_ours);
            self.three_way.removed_objects.push(removed);
        }

        // No object of ours matches upstream's under its new name.
        if self.is_missing_from_ours(upstream) {
            let new = NewObject::new(first_number..self.next_number(), upstream);
            self.three_way.new_objects.push(new);
        }
    }

    /// Classifies an object that upstream has and the base does not.
    fn classify_added(&mut self, upstream: Family<'a>) {
        let number = self.next_number();
        let addition = addition_of(&upstream[0]);

        let is_lacking = match self.upstream_to_ours.with_old(upstream) {
            Some(upstream_to_ours) if !upstream_to_ours.is_doubtful => {
                self.classify_added_by_both(upstream_to_ours, addition);
                return;
            }
            Some(_) => true,
            // Where only part of our files was given, the object may be in the rest.
            None => self.is_missing_from_ours(upstream),
        };

        self.three_way.changes.push(UpstreamChange {
            is_in_dropped: !is_lacking,
            ..UpstreamChange::in_object(addition, &upstream[0])
        });
        if is_lacking {
            let new = NewObject::new(number..number + 1, upstream);
            self.three_way.new_objects.push(new);
        }
    }

    /// Of an object that both sides added, what only upstream put in it is still to be taken.
    fn classify_added_by_both(&mut self, pair: &'a Pair<'a>, addition: Difference<'a>) {
        let number = self.next_number();

        for upstream_to_ours in &pair.differences {
            let Some(state) = state_in_added_object(upstream_to_ours) else {
                continue;
            };

            let mut field = UnmergedField::new(
                state,
                pair,
                upstream_to_ours.clone(),
                addition.clone(),
                vec![number],
            );
            field.grants = upstream_to_ours.grants.clone();
            self.three_way.fields.push(field);
        }

        let ours = &pair.new[0];
        let change = UpstreamChange::in_object(addition, ours);
        self.three_way.changes.push(change);
    }

    /// Classifies an object that the base has and upstream does not.
    fn classify_removed(&mut self, base: Family<'a>) {
        let number = self.next_number();

        let mut object = &base[0];
        if let Some(base_to_ours) = self.leftover_copy(base) {
            let removed = RemovedObject::new(number, base_to_ours);
            object = &removed.ours[0];
            self.three_way.removed_objects.push(removed);
        }

        let change = UpstreamChange::in_object(removal_of(&base[0]), object);
        self.three_way.changes.push(change);

        if let Some(held) = self.held.get(&address(&base[0])) {
            held_changes::classify_removed(&mut self.three_way, held, number);
        }
    }

    /// The base's object with our copy of it, unless that copy now surely matches an object of upstream's.
    fn leftover_copy(&self, base: Family<'a>) -> Option<&'a Pair<'a>> {
        let base_to_ours = self.base_to_ours.with_old(base)?;
        let ours = base_to_ours.new;

        match self.upstream_to_ours.with_new(ours) {
            Some(upstream_to_ours) if !upstream_to_ours.is_doubtful => None,
            _ => Some(base_to_ours),
        }
    }

    fn is_missing_from_ours(&self, upstream: Family<'a>) -> bool {
        self.missing_from_ours.contains(&address(&upstream[0]))
    }

    /// The number that the next change gets.
    fn next_number(&self) -> usize {
        self.three_way.changes.len()
    }
}

/// The state of a difference in an object that both sides added. `None` if it leaves nothing to
/// take.
fn state_in_added_object(upstream_to_ours: &Difference<'_>) -> Option<MergeState> {
    let is_only_ours = upstream_to_ours.change == Change::Added;
    if is_only_ours
        || upstream_to_ours.is_in_template()
        || upstream_to_ours.is_reordering()
        || upstream_to_ours.is_of_identity()
    {
        return None;
    }

    let ours = upstream_to_ours.new;
    let has_known_variable =
        ours.is_written() && ours.len() == 0 && ours.located().is_some_and(|it| !it.literal);
    let state = if ours.is_computed_by_chart() || has_known_variable {
        MergeState::Expression
    } else if upstream_to_ours.change == Change::Removed {
        MergeState::Missed
    } else if ours.is_fully_known() {
        MergeState::Conflict
    } else {
        MergeState::Expression
    };
    Some(state)
}

/// The difference from the base to upstream that represents a whole new object.
fn addition_of(upstream: &Object) -> Difference<'_> {
    Difference {
        change: Change::Added,
        path: Path::default(),
        old: upstream.root().lacking_item(),
        new: upstream.root(),
        shown: None,
        grants: Vec::new(),
    }
}

/// The difference from the base to upstream that represents a whole removed object.
fn removal_of(base: &Object) -> Difference<'_> {
    addition_of(base).reversed()
}
