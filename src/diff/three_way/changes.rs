//! Sorts upstream's changes since a common base by what has become of each in ours.

use std::ops::Range;

use foldhash::{HashMap, HashSet};

use super::ca_siblings::NewWebhook;
use super::causes::Moves;
use super::held::{self, Held};
use super::text_merge;
use crate::diff::address::address;
use crate::diff::compare::compare;
use crate::diff::comparison::{Comparison, Pair};
use crate::diff::context::Context;
use crate::diff::difference::Difference;
use crate::diff::lineage::Lineage;
use crate::diff::pairing::stated;
use crate::diff::rbac::Grant;
use crate::finding::{Change, Drift};
use crate::model::{Bundle, Family, Node, Object, Path, Shape};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MergeState {
    /// Upstream changed it, and ours is still as the base was.
    Missed,
    /// Both changed it, differently.
    Conflict,
    /// Upstream changed what is a template expression in ours.
    Expression,
}

/// A difference that comes from a change upstream.
pub struct UnmergedField<'a> {
    pub state: MergeState,
    pub pair: &'a Pair<'a>,
    /// From upstream to ours.
    pub difference: Difference<'a>,
    /// From the base to upstream: the first of its causes.
    pub change: Difference<'a>,
    /// The numbers of the changes that cause it.
    pub causes: Vec<usize>,
    /// Of a role's rule, the grants that are upstream's doing.
    pub grants: Vec<Grant<'a>>,
    /// Whether ours differs from the base here, if only in another part of a text.
    pub is_edited: bool,
    /// Where `difference` is one entry of a collection that only ours has, the difference of that collection.
    pub whole: Option<&'a Difference<'a>>,
    /// Set where ours holds upstream's object inside another.
    pub held: Option<&'a Held<'a>>,
    /// The webhooks in what ours lacks.
    pub webhooks: Vec<NewWebhook<'a>>,
}

impl<'a> UnmergedField<'a> {
    pub(super) fn new(
        verdict: MergeState,
        pair: &'a Pair<'a>,
        difference: Difference<'a>,
        change: Difference<'a>,
        causes: Vec<usize>,
    ) -> Self {
        Self {
            state: verdict,
            pair,
            difference,
            change,
            causes,
            grants: Vec::new(),
            is_edited: false,
            whole: None,
            held: None,
            webhooks: Vec::new(),
        }
    }

    /// For taking upstream's side of a difference, as if ours were the base.
    pub fn of_drift(pair: &'a Pair<'a>, difference: &Difference<'a>) -> Self {
        let pending = Self::new(
            MergeState::Missed,
            pair,
            difference.clone(),
            difference.reversed(),
            vec![0],
        );
        Self {
            grants: difference.grants.clone(),
            ..pending
        }
    }

    pub fn is_text(&self) -> bool {
        text_merge::is_text(self.change.old, self.difference.old, self.difference.new)
    }
}

/// An object of upstream's that ours lacks and never had.
pub struct NewObject<'a> {
    pub causes: Range<usize>,
    pub upstream: Family<'a>,
    pub webhooks: Vec<NewWebhook<'a>>,
}

impl<'a> NewObject<'a> {
    fn new(causes: Range<usize>, upstream: Family<'a>) -> Self {
        Self {
            causes,
            upstream,
            webhooks: Vec::new(),
        }
    }
}

/// An object that upstream removed and we still have.
pub struct RemovedObject<'a> {
    pub cause: usize,
    pub base: Family<'a>,
    pub ours: Family<'a>,
    pub is_changed: bool,
    pub is_doubtful: bool,
}

/// One thing that upstream did. Its position among them is its number, whatever ours holds.
pub struct UpstreamChange<'a> {
    /// From the base to upstream. For a whole object its path is empty.
    pub difference: Difference<'a>,
    /// Ours, or upstream's where we have none.
    pub object: &'a Object,
    /// The nearest node of that object.
    pub at: Node<'a>,
    /// It lies in an object or block that we had dropped.
    pub is_in_dropped: bool,
}

#[derive(Default)]
pub struct ThreeWay<'a> {
    pub changes: Vec<UpstreamChange<'a>>,
    pub fields: Vec<UnmergedField<'a>>,
    pub new_objects: Vec<NewObject<'a>>,
    pub removed_objects: Vec<RemovedObject<'a>>,
}

/// How each side differs from the base.
pub struct History<'a> {
    theirs: &'a Comparison<'a>,
    own: Comparison<'a>,
    /// By their addresses, the base's objects that ours holds inside others.
    held: HashMap<usize, Held<'a>>,
}

fn id(family: Family<'_>) -> *const Object {
    family.as_ptr()
}

fn by<'a>(
    side: fn(&Pair<'a>) -> Family<'a>,
    pairs: &'a [Pair<'a>],
) -> HashMap<*const Object, &'a Pair<'a>> {
    pairs.iter().map(|pair| (id(side(pair)), pair)).collect()
}

fn whole_object(change: Change, object: &Object) -> Difference<'_> {
    let (root, gap) = (object.root(), object.root().lacking(""));
    let (upstream, ours) = if change == Change::Added {
        (gap, root)
    } else {
        (root, gap)
    };
    Difference {
        change,
        path: Path::default(),
        old: upstream,
        new: ours,
        shown: None,
        grants: Vec::new(),
    }
}

impl<'a> History<'a> {
    /// What upstream did. Two objects that only look alike are one removed and one added.
    pub fn of_upstream(
        base: &'a Bundle,
        upstream: &'a Bundle,
        context: &Context<'a>,
    ) -> Comparison<'a> {
        let mut theirs = compare(
            base,
            upstream,
            &Context {
                has_base: true,
                ..context.unmapped()
            },
        );
        for pair in theirs.pairs.extract_if(.., |pair| pair.is_doubtful) {
            theirs.removed.push(pair.old);
            theirs.added.push(pair.new);
        }
        stated::keep_tracked_changes(theirs, context)
    }

    pub fn new(
        theirs: &'a Comparison<'a>,
        base: &'a Bundle,
        ours: &'a Bundle,
        context: &Context<'a>,
    ) -> Self {
        let context = Context {
            lineage: Some(Lineage::default()),
            has_base: true,
            ..context.clone()
        };
        let own = compare(base, ours, &context);
        let held = held::find(theirs, &own, base, &context);
        Self { theirs, own, held }
    }

    /// The context for comparing upstream with ours, with the lineage that the base gives.
    pub fn context(&self, context: &Context<'a>) -> Context<'a> {
        Context {
            lineage: Some(Lineage::new(self.theirs, &self.own)),
            has_base: true,
            ..context.clone()
        }
    }

    /// `now` compares upstream with ours.
    pub fn sort(&'a self, now: &'a Comparison<'a>) -> ThreeWay<'a> {
        let (paired, is_ours_paired) = (
            by(|pair| pair.old, &now.pairs),
            by(|pair| pair.new, &now.pairs),
        );
        let (own, had) = (
            by(|pair| pair.new, &self.own.pairs),
            by(|pair| pair.old, &self.own.pairs),
        );
        let is_missing: HashSet<_> = now.removed.iter().map(|family| id(family)).collect();
        let mut sorted = ThreeWay::default();
        let removed = |cause, own: &Pair<'a>| {
            let (is_changed, is_doubtful) = (!own.differences.is_empty(), own.is_doubtful);
            RemovedObject {
                cause,
                base: own.old,
                ours: own.new,
                is_changed,
                is_doubtful,
            }
        };
        let kept = |base: Family<'a>| {
            had.get(&id(base)).filter(|own| {
                is_ours_paired
                    .get(&id(own.new))
                    .is_none_or(|now| now.is_doubtful)
            })
        };
        for moved in self
            .theirs
            .pairs
            .iter()
            .filter(|moved| !moved.differences.is_empty())
        {
            let first = sorted.changes.len();
            match (
                paired.get(&id(moved.new)),
                self.held.get(&address(&moved.old[0])),
            ) {
                (Some(pair), _) => sorted.add_changed(pair, moved, own.get(&id(pair.new)).copied()),
                (None, Some(held)) => sorted.add_changed_in_holder(held, moved),
                (None, None) => sorted.changes.extend(
                    moved
                        .differences
                        .iter()
                        .map(|change| unpaired(change.clone(), &moved.new[0], true)),
                ),
            }
            // We have it under its old name and under its new one, or its new name leads to nothing of ours.
            if !moved.is_update() && had.contains_key(&id(moved.old)) {
                let old = kept(moved.old).filter(|own| !is_ours_paired.contains_key(&id(own.new)));
                sorted
                    .removed_objects
                    .extend(old.map(|own| removed(first, own)));
                let causes = first..sorted.changes.len();
                sorted.new_objects.extend(
                    is_missing
                        .contains(&id(moved.new))
                        .then_some(NewObject::new(causes, moved.new)),
                );
            }
        }
        for upstream in &self.theirs.added {
            let (number, change) = (
                sorted.changes.len(),
                whole_object(Change::Added, &upstream[0]),
            );
            let pair = paired.get(&id(upstream));
            match pair.filter(|pair| !pair.is_doubtful) {
                Some(pair) => sorted.add_brought_by_both(pair, change),
                None => {
                    // Where only part of our bundle was given, it may be in the rest.
                    let is_lacking = pair.is_some() || is_missing.contains(&id(upstream));
                    sorted
                        .changes
                        .push(unpaired(change, &upstream[0], !is_lacking));
                    sorted
                        .new_objects
                        .extend(is_lacking.then_some(NewObject::new(number..number + 1, upstream)));
                }
            }
        }
        for base in &self.theirs.removed {
            let own = kept(base);
            sorted
                .removed_objects
                .extend(own.map(|own| removed(sorted.changes.len(), own)));
            let object = own.map_or(&base[0], |own| &own.new[0]);
            sorted.changes.push(unpaired(
                whole_object(Change::Removed, &base[0]),
                object,
                false,
            ));
            if let Some(held) = self.held.get(&address(&base[0])) {
                sorted.add_removed_from_holder(held, sorted.changes.len() - 1);
            }
        }
        sorted.settle_conventions();
        sorted.settle_fields_of_other_kinds();
        sorted.match_webhooks(now);
        sorted
    }
}

fn unpaired<'a>(
    difference: Difference<'a>,
    object: &'a Object,
    is_in_dropped: bool,
) -> UpstreamChange<'a> {
    let at = if difference.path.is_root() {
        object.root()
    } else {
        difference.new
    };
    UpstreamChange {
        difference,
        object,
        at,
        is_in_dropped,
    }
}

impl<'a> ThreeWay<'a> {
    /// Removes the pending differences that `is_ours` picks, and counts their causes as changes to what we dropped.
    pub(super) fn settle(&mut self, is_ours: impl Fn(&UnmergedField<'a>) -> bool) {
        for pending in self.fields.extract_if(.., |pending| is_ours(pending)) {
            pending
                .causes
                .iter()
                .for_each(|cause| self.changes[*cause].is_in_dropped = true);
        }
    }

    /// Where we chose another kind, a field that it does not have is not for us, as `replicas` is not for a DaemonSet.
    fn settle_fields_of_other_kinds(&mut self) {
        let of_kind = self
            .fields
            .iter()
            .filter(|it| it.difference.path.is_under("kind"));
        let following: HashSet<_> = of_kind.map(|it| id(it.pair.new)).collect();
        self.settle(
            |UnmergedField {
                 pair, difference, ..
             }| {
                let ours = &pair.new[0];
                let has_no_place = || {
                    let shape = difference
                        .path
                        .keys()
                        .take(2)
                        .fold(Shape::of(ours, None), Shape::field);
                    difference.path.is_under("spec") && matches!(shape, Shape::Opaque)
                        || difference.path.is_under("metadata.namespace")
                            && ours.namespace().is_empty()
                };
                ours.kind() != pair.old[0].kind()
                    && !following.contains(&id(pair.new))
                    && has_no_place()
            },
        );
    }

    /// The differences that only some branches of ours have, or a part of a holder, and that must be settled all the same.
    pub fn drift_in_branches(&self) -> impl Iterator<Item = Drift> {
        self.fields
            .iter()
            .filter(|pending| pending.state != MergeState::Expression)
            .filter_map(|pending| {
                let difference = pending.whole.unwrap_or(&pending.difference);
                let is_listed = |it: &Difference<'_>| {
                    it.path == difference.path && it.change == difference.change
                };
                let is_in_branch = !pending.pair.by_form.is_empty()
                    && !pending.pair.differences.iter().any(is_listed);
                (is_in_branch || pending.held.is_some())
                    .then(|| difference.to_drift(&pending.pair.new[0]))
            })
    }

    /// `pair` compares upstream with ours, `moved` the base with upstream, and `own` the base with ours.
    pub(super) fn add_changed(
        &mut self,
        pair: &'a Pair<'a>,
        moved: &'a Pair<'a>,
        own: Option<&'a Pair<'a>>,
    ) {
        let (first, changes) = (self.changes.len(), &moved.differences);
        let forms: Vec<_> = Moves::by_form(pair, first, changes, own)
            .iter()
            .map(Moves::sort)
            .collect();
        // For each change: whether some form has it, and whether some form is free to take it.
        let (mut is_had, mut is_welcome) = (vec![false; changes.len()], vec![false; changes.len()]);
        for (pending, is_dropped) in &forms {
            let mut lacks = is_dropped.clone();
            for (cause, verdict) in pending
                .iter()
                .flat_map(|it| it.causes.iter().map(|cause| (cause - first, it.state)))
            {
                lacks[cause] = true;
                is_welcome[cause] |= verdict != MergeState::Conflict && forms.len() > 1;
            }
            is_had
                .iter_mut()
                .zip(lacks)
                .for_each(|(is_had, lacks)| *is_had |= !lacks);
        }
        let is_dropped: Vec<bool> = (0..changes.len())
            .map(|position| forms.iter().all(|(_, it)| it[position]))
            .collect();
        let (mut nodes, mut seen) = (vec![None; changes.len()], HashSet::default());
        for mut pending in forms.into_iter().flat_map(|(pending, _)| pending) {
            let (
                cause,
                Difference {
                    old: upstream,
                    new: ours,
                    ..
                },
            ) = (pending.causes[0] - first, &pending.difference);
            // A branch that never was like upstream is ours, and so is a switch around what upstream added.
            let is_ours = match pending.state {
                MergeState::Conflict => is_had[cause] || is_welcome[cause],
                MergeState::Expression => is_had[cause] && pending.change.change != Change::Removed,
                MergeState::Missed => is_had[cause] && pending.change.change == Change::Added,
            };
            // Forms share most of their text.
            // Only likeness pairs ours with upstream's, so what we have changed since the base is not known.
            if own.is_none()
                && pending.state == MergeState::Missed
                && !pair.is_update()
                && moved.is_update()
            {
                pending.state = MergeState::Conflict;
            }
            if !is_ours
                && (pair.new.len() == 1
                    || seen.insert((cause, upstream.id(), ours.place().span.start)))
            {
                pending
                    .causes
                    .iter()
                    .for_each(|cause| _ = nodes[cause - first].get_or_insert(*ours));
                self.fields.push(pending);
            }
        }
        for ((change, node), is_in_dropped) in changes.iter().zip(nodes).zip(is_dropped) {
            let at = node
                .or_else(|| pair.counterparts.nearest(change.new, None))
                .unwrap_or(pair.new[0].root());
            self.changes.push(UpstreamChange {
                difference: change.clone(),
                object: &pair.new[0],
                at,
                is_in_dropped,
            });
        }
    }

    /// Of an object that both sides added, what only upstream put in it is still to be taken.
    fn add_brought_by_both(&mut self, pair: &'a Pair<'a>, change: Difference<'a>) {
        let is_content = |it: &&Difference<'_>| {
            it.change != Change::Added
                && !it.is_in_template()
                && !it.is_reordering()
                && !it.is_of_identity()
        };
        for difference in pair.differences.iter().filter(is_content) {
            let verdict = match difference.change {
                _ if difference.new.is_computed_by_chart() => MergeState::Expression,
                Change::Removed => MergeState::Missed,
                _ if difference.new.is_fully_known() => MergeState::Conflict,
                _ => MergeState::Expression,
            };
            let pending = UnmergedField::new(
                verdict,
                pair,
                difference.clone(),
                change.clone(),
                vec![self.changes.len()],
            );
            self.fields.push(UnmergedField {
                grants: difference.grants.clone(),
                ..pending
            });
        }
        self.changes.push(unpaired(change, &pair.new[0], false));
    }
}
