//! Sorts the differences between upstream and ours by who moved since a common base. What is not listed is ours.

use std::ops::Range;

use foldhash::HashMap;

use super::nearby::Nearby;
use super::rbac::Grant;
use super::{Comparison, Context, Difference, Pair, text_merge};
use crate::finding::Change;
use crate::model::{Bundle, Family, Node, Object, Path, Step, pattern};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Uptake {
    /// Upstream changed it, and ours is still as the base was.
    Missed,
    /// Both changed it, differently.
    Conflict,
    /// Upstream changed what is a template expression in ours.
    Expression,
}

/// A difference that comes from a change upstream.
pub struct Pending<'a> {
    pub verdict: Uptake,
    pub pair: &'a Pair<'a>,
    /// From upstream to ours.
    pub difference: &'a Difference<'a>,
    /// From the base to upstream.
    pub change: &'a Difference<'a>,
    /// Of a role's rule, the grants that are upstream's doing.
    pub grants: Vec<Grant<'a>>,
    /// Whether ours differs from the base here, if only in another part of a text.
    pub is_edited: bool,
}

impl Pending<'_> {
    pub fn is_text(&self) -> bool {
        text_merge::is_text(self.change.upstream, self.difference.upstream, self.difference.ours)
    }
}

/// An object that upstream removed and we still have.
pub struct Leftover<'a> {
    pub base: Family<'a>,
    pub ours: Family<'a>,
    pub is_changed: bool,
}

#[derive(Default)]
pub struct ThreeWay<'a> {
    pub pending: Vec<Pending<'a>>,
    /// Upstream's new objects that ours lacks.
    pub new: Vec<Family<'a>>,
    pub leftovers: Vec<Leftover<'a>>,
}

impl ThreeWay<'_> {
    /// Keeps those for which this holds, given the object and path that their drift has.
    pub fn retain(&mut self, keeps: impl Fn(&Object, &Path) -> bool) {
        self.pending.retain(|pending| keeps(&pending.pair.ours[0], &pending.difference.path));
        self.new.retain(|family| keeps(&family[0], &Path::default()));
        self.leftovers.retain(|leftover| keeps(&leftover.ours[0], &Path::default()));
    }
}

/// How each side differs from the base.
pub struct History<'a> {
    theirs: Comparison<'a>,
    own: Comparison<'a>,
}

impl<'a> History<'a> {
    pub fn new(base: &'a Bundle, upstream: &'a Bundle, ours: &'a Bundle, context: &Context<'a>) -> Self {
        let unmapped = context.unmapped();
        let (theirs, own) =
            rayon::join(|| super::compare(base, upstream, &unmapped), || super::compare(base, ours, context));
        Self { theirs, own }
    }

    /// For comparing upstream with ours: a branch that never was like upstream is ours, and has no change to take.
    pub fn context(&self, context: &Context<'a>) -> Context<'a> {
        let edited = |pair: &Pair<'_>| pair.differences.iter().map(|edit| edit.path.clone()).collect();
        let forms = self
            .own
            .pairs
            .iter()
            .flat_map(|pair| pair.closest.iter().map(move |form| (super::variants::address(form), edited(pair))));
        Context { following: forms.collect(), ..context.clone() }
    }

    /// `now` compares upstream with ours.
    pub fn sort(&'a self, now: &'a Comparison<'a>) -> ThreeWay<'a> {
        let id = |family: Family<'a>| family.as_ptr();
        let by = |side: fn(&Pair<'a>) -> Family<'a>, pairs: &'a [Pair<'a>]| -> HashMap<*const Object, &'a Pair<'a>> {
            pairs.iter().map(|pair| (id(side(pair)), pair)).collect()
        };
        let (theirs, kept) = (by(|pair| pair.ours, &self.theirs.pairs), by(|pair| pair.upstream, &self.theirs.pairs));
        let (own, had) = (by(|pair| pair.ours, &self.own.pairs), by(|pair| pair.upstream, &self.own.pairs));
        let mut sorted = ThreeWay::default();
        for pair in &now.pairs {
            let Some(moved) = theirs.get(&id(pair.upstream)) else { continue };
            let edits = own.get(&id(pair.ours)).map_or(&[][..], |own| &own.differences);
            let moves = Moves {
                changes: Nearby::new(&moved.differences, |change| change.ours),
                edits_by_base: Nearby::new(edits, |edit| edit.upstream),
                edits_by_ours: Nearby::new(edits, |edit| edit.ours),
            };
            sorted.pending.extend(pair.differences.iter().filter_map(|difference| judge(pair, difference, &moves)));
            sorted.pending.extend(pair.left_to_holes.iter().flat_map(|part| added_in(pair, part, &moves)));
        }
        // One that upstream renamed beyond recognition is new, unless we had dropped it.
        let is_new = |family: &Family<'a>| {
            theirs.get(&id(family)).is_none_or(|moved| !moved.is_update() && had.contains_key(&id(moved.upstream)))
        };
        sorted.new = now.removed.iter().copied().filter(is_new).collect();
        let inherited = now
            .added
            .iter()
            .filter_map(|family| own.get(&id(family)))
            .filter(|pair| kept.get(&id(pair.upstream)).is_none_or(|moved| !moved.is_update()));
        sorted.leftovers = inherited
            .map(|pair| Leftover { base: pair.upstream, ours: pair.ours, is_changed: !pair.differences.is_empty() })
            .collect();
        sorted
    }
}

/// Upstream's changes to one object, and our edits of it.
struct Moves<'a> {
    changes: Nearby<'a>,
    edits_by_base: Nearby<'a>,
    edits_by_ours: Nearby<'a>,
}

/// What upstream added where ours has only a loop or a hole, which may or may not supply it.
fn added_in<'a>(pair: &'a Pair<'a>, part: &'a Difference<'a>, moves: &Moves<'a>) -> Vec<Pending<'a>> {
    let adds = |change: &&Difference<'a>| {
        change.change == Change::Added
            && !change.is_in_template()
            && (holds(change.ours, part.upstream) || holds(part.upstream, change.ours))
    };
    let verdict = Uptake::Expression;
    let pending = |change| Pending { verdict, pair, difference: part, change, grants: Vec::new(), is_edited: false };
    moves.changes.around(part.upstream).into_iter().filter(adds).map(pending).collect()
}

fn judge<'a>(pair: &'a Pair<'a>, difference: &'a Difference<'a>, moves: &Moves<'a>) -> Option<Pending<'a>> {
    let (changes, edits) = (moves.changes.all, moves.edits_by_base.all);
    let pending = |verdict, change| Pending { verdict, pair, difference, change, grants: Vec::new(), is_edited: false };
    if difference.is_in_template() {
        let tag = |difference: &'a Difference<'a>, side: usize| difference.shown.as_ref().map(|shown| &shown[side]);
        let change = changes.iter().find(|change| change.is_in_template() && tag(change, 1) == tag(difference, 0))?;
        // No edit of a value takes it.
        return Some(pending(Uptake::Conflict, change));
    }
    if !difference.grants.is_empty() && changes.iter().any(|change| !change.grants.is_empty()) {
        let undone = changes.iter().filter(|change| change.change != difference.change);
        let shared = |change: &Difference<'a>| {
            difference.grants.iter().copied().filter(|grant| change.grants.contains(grant)).collect::<Vec<_>>()
        };
        let change = undone.clone().find(|change| !shared(change).is_empty())?;
        return Some(Pending { grants: undone.flat_map(shared).collect(), ..pending(Uptake::Missed, change) });
    }
    let candidates = moves.changes.around(difference.upstream);
    let mut causes =
        candidates.iter().copied().filter(|change| !change.is_in_template() && is_cause(change, difference, edits));
    let change = causes.clone().next().or_else(|| in_untouched_list(difference, changes, edits))?;
    // Where both sides brought in one collection, what only upstream put in it is still to be taken.
    let is_part_of_new = change.change == Change::Added
        && difference.change == Change::Removed
        && difference.path.0.len() > change.path.0.len();
    let is_edited = !is_part_of_new
        && causes.any(|change| {
            let near = [moves.edits_by_base.around(change.upstream), moves.edits_by_ours.around(difference.ours)];
            near.iter().flatten().any(|edit| !edit.is_in_template() && collides(edit, change, difference))
        });
    let (base, upstream, ours) = (change.upstream, difference.upstream, difference.ours);
    let verdict = match text_merge::is_text(base, upstream, ours) {
        true => text_merge::judge(base.text(), upstream.text(), ours.text())?,
        false if ours.exists() && !ours.is_fully_known() && (ours.is_unknown() || !is_edited) => Uptake::Expression,
        false if is_edited => Uptake::Conflict,
        false => Uptake::Missed,
    };
    Some(Pending { is_edited, ..pending(verdict, change) })
}

/// Two diffs of a list with no keys may pair its items differently. If we never touched it, all of it is upstream's doing.
fn in_untouched_list<'a>(
    difference: &Difference<'_>,
    changes: &'a [Difference<'a>],
    edits: &[Difference<'_>],
) -> Option<&'a Difference<'a>> {
    let steps = &difference.path.0;
    let length = steps
        .iter()
        .position(|step| matches!(step, Step::Index(_)))
        .or(difference.is_reordering().then_some(steps.len()))?;
    let list = Path(steps[..length].to_vec());
    changes
        .iter()
        .find(|change| change.path.starts_with(&list))
        .filter(|_| edits.iter().all(|edit| !edit.path.overlaps(&list)))
}

/// Whether upstream's change is why the two sides differ here.
fn is_cause(change: &Difference<'_>, difference: &Difference<'_>, edits: &[Difference<'_>]) -> bool {
    let (theirs, here) = (change.ours, difference.upstream);
    if change.is_reordering() || difference.is_reordering() {
        return change.is_reordering() && difference.is_reordering() && holds(theirs, here) && holds(here, theirs);
    }
    if !here.is_written() {
        return !theirs.is_written()
            && is_same_gap(theirs, here)
            && (!here.name().is_empty() || is_same_item(change, difference, edits));
    }
    // As with a whole object, what we dropped stays dropped whatever upstream does inside it.
    let is_dropped =
        || edits.iter().any(|edit| edit.change == Change::Removed && holds(edit.upstream, change.upstream));
    theirs.is_written() && holds(theirs, here)
        || holds(here, theirs) && !(difference.change == Change::Removed && is_dropped())
}

/// Whether the list item that upstream removed is the one that only ours has.
fn is_same_item(change: &Difference<'_>, difference: &Difference<'_>, edits: &[Difference<'_>]) -> bool {
    let (base, ours) = (change.upstream, difference.ours);
    let is_edit_of =
        |edit: &Difference<'_>| !edit.is_reordering() && holds(base, edit.upstream) && holds(ours, edit.ours);
    match (change.path.0.last(), difference.path.0.last()) {
        (Some(Step::Item(a)), Some(Step::Item(b))) => pattern::may_equal(a, b),
        _ => {
            base.fingerprint() == ours.fingerprint()
                || ours.is_unknown() && pattern::may_equal(base.text(), ours.text())
                || edits.iter().any(is_edit_of)
        }
    }
}

/// Whether our edit touches what upstream changed.
fn collides(edit: &Difference<'_>, change: &Difference<'_>, difference: &Difference<'_>) -> bool {
    if edit.is_reordering() || change.is_reordering() {
        return edit.is_reordering()
            && change.is_reordering()
            && holds(edit.upstream, change.upstream)
            && holds(change.upstream, edit.upstream);
    }
    let overlap = |a: Node<'_>, b: Node<'_>| a.is_written() && holds(a, b) || b.is_written() && holds(b, a);
    let (a, b) = (edit.upstream, change.upstream);
    overlap(a, b)
        || !a.is_written() && !b.is_written() && !a.name().is_empty() && is_same_gap(a, b)
        || edit.ours.is_written() && difference.ours.is_written() && overlap(edit.ours, difference.ours)
}

fn is_same_gap(a: Node<'_>, b: Node<'_>) -> bool {
    a.name() == b.name() && holds(a, b) && holds(b, a)
}

/// Whether `inner` is `outer` or lies in it. A node that is not written stands for its parent.
fn holds(outer: Node<'_>, inner: Node<'_>) -> bool {
    if std::ptr::eq(outer.document(), inner.document()) {
        return (outer.id()..outer.document().tree.end(outer.id())).contains(&inner.id());
    }
    // Two forms of one template meet in its text.
    let source = |node: Node<'_>| -> Option<Range<usize>> { node.located().map(|located| located.source) };
    source(outer).zip(source(inner)).is_some_and(|(outer, inner)| outer.start <= inner.start && inner.end <= outer.end)
}
