//! Traces each difference between upstream's object and ours to the change of upstream's that brought it about.

use std::ops::Range;

use super::changes::{MergeState, UnmergedField};
use super::image;
use super::nearby::Nearby;
use super::text_merge;
use crate::diff::comparison::Pair;
use crate::diff::difference::Difference;
use crate::diff::pairing::items;
use crate::diff::rbac::Granted;
use crate::finding::Change;
use crate::model::{Node, Object, Path, Step, pattern};

/// One object as upstream has changed it, and as we have edited it.
pub struct Moves<'a> {
    /// From upstream to ours.
    pub(super) pair: &'a Pair<'a>,
    /// From the base to ours.
    pub(super) own: Option<&'a Pair<'a>>,
    /// `None` when the differences are those of all its forms.
    form: Option<&'a Object>,
    /// The number of the first of `changes`.
    first: usize,
    pub(super) changes: Nearby<'a>,
    pub(super) differences: Nearby<'a>,
    left_to_holes: Nearby<'a>,
    pub(super) edits_by_base: Nearby<'a>,
    edits_by_ours: Nearby<'a>,
    /// What the base had and ours left to a loop or a hole.
    was_left_to_holes: Nearby<'a>,
}

impl<'a> Moves<'a> {
    /// The moves of each form of ours that follows upstream by itself. `own` compares the base with ours.
    pub fn by_form(
        pair: &'a Pair<'a>,
        first: usize,
        changes: &'a [Difference<'a>],
        own: Option<&'a Pair<'a>>,
    ) -> Vec<Self> {
        let of_form = |pair: &'a Pair<'a>, index: usize| match pair.by_form.get(index) {
            Some(delta) => (&delta.differences[..], &delta.left_to_holes[..]),
            None => (&pair.differences[..], &pair.left_to_holes[..]),
        };
        let moves = |index| {
            let (differences, left_to_holes) = of_form(pair, index);
            let (edits, was_left_to_holes) = own.map(|own| of_form(own, index)).unwrap_or_default();
            Self {
                pair,
                own,
                form: (!pair.by_form.is_empty()).then(|| &pair.new[index]),
                first,
                changes: Nearby::new(changes, |change| change.new),
                differences: Nearby::new(differences, |difference| difference.old),
                left_to_holes: Nearby::new(left_to_holes, |part| part.old),
                edits_by_base: Nearby::new(edits, |edit| edit.old),
                edits_by_ours: Nearby::new(edits, |edit| edit.new),
                was_left_to_holes: Nearby::new(was_left_to_holes, |part| part.old),
            }
        };
        (0..pair.by_form.len().max(1)).map(moves).collect()
    }

    /// All that this form lacks of upstream's changes, and for each of those whether it lies in what the form has dropped.
    pub fn sort(&self) -> (Vec<UnmergedField<'a>>, Vec<bool>) {
        let has_changed_grants = self
            .changes
            .all
            .iter()
            .any(|change| !change.grants.is_empty());
        let mut pending = if has_changed_grants {
            self.judge_grants()
        } else {
            Vec::new()
        };
        for difference in self.differences.all {
            if has_changed_grants && !difference.grants.is_empty() {
                continue;
            }
            match self.judge(difference) {
                Some(removal) if removal.is_removal() => {
                    pending.extend(self.judge_removal(removal, difference))
                }
                other => pending.extend(other),
            }
        }

        let mut is_cause = vec![false; self.changes.all.len()];
        pending
            .iter()
            .flat_map(|it| &it.causes)
            .for_each(|cause| is_cause[cause - self.first] = true);
        let is_dropped: Vec<bool> = self
            .changes
            .all
            .iter()
            .zip(&is_cause)
            .map(|(change, is_cause)| !is_cause && self.is_in_dropped(change))
            .collect();
        let others =
            (0..is_cause.len()).filter(|position| !is_cause[*position] && !is_dropped[*position]);
        pending.extend(others.filter_map(|position| self.behind_expression(position)));
        (pending, is_dropped)
    }

    /// `causes` has at least one, each with its position among the changes.
    pub(super) fn pending(
        &self,
        verdict: MergeState,
        difference: Difference<'a>,
        causes: &[(usize, &Difference<'a>)],
    ) -> UnmergedField<'a> {
        let numbers = causes
            .iter()
            .map(|(position, _)| self.first + position)
            .collect();
        UnmergedField::new(verdict, self.pair, difference, causes[0].1.clone(), numbers)
    }

    /// Traces a difference to the upstream changes that cause it. `None` if it is our own doing.
    fn judge(&self, difference: &'a Difference<'a>) -> Option<UnmergedField<'a>> {
        let changes = || self.changes.all.iter().enumerate();
        if difference.is_in_template() {
            let tag = |difference: &'a Difference<'a>, side: usize| {
                difference.shown.as_ref().map(|shown| &shown[side])
            };
            let cause = changes().find(|(_, change)| {
                change.is_in_template() && tag(change, 1) == tag(difference, 0)
            })?;
            // No edit of a value takes it.
            return Some(self.pending(MergeState::Conflict, difference.clone(), &[cause]));
        }
        let mut causes = self.changes.around(difference.old, difference);
        causes.retain(|(_, change)| !change.is_in_template() && self.is_cause(change, difference));
        let collides = |(_, change): &(usize, &Difference<'a>)| {
            let near = [
                self.edits_by_base.around(change.old, change),
                self.edits_by_ours.around(difference.new, difference),
            ];
            near.iter()
                .flatten()
                .any(|(_, edit)| !edit.is_in_template() && collides(edit, change, difference))
        };
        let has_collision = causes.iter().any(collides);
        if causes.is_empty() {
            causes = self.in_untouched_list(difference);
        }
        let change = causes.first()?.1;
        // Where both sides brought in one collection, what only upstream put in it is still to be taken.
        let is_part_of_new = change.change == Change::Added
            && difference.change == Change::Removed
            && difference.path.0.len() > change.path.0.len();
        let is_edited = has_collision && !is_part_of_new;
        let (base, upstream, ours) = (change.old, difference.old, difference.new);
        if image::is_mirrored(base, upstream, ours) {
            return None;
        }
        let verdict = match text_merge::is_text(base, upstream, ours) {
            true => text_merge::judge(base.text(), upstream.text(), ours.text())?,
            false if ours.exists() && !ours.is_fully_known() && ours.len() == 0 => {
                MergeState::Expression
            }
            false if is_edited && change.change == Change::Added && ours.is_computed_by_chart() => {
                MergeState::Expression
            }
            false if is_edited => MergeState::Conflict,
            false => MergeState::Missed,
        };
        Some(UnmergedField {
            is_edited,
            ..self.pending(verdict, difference.clone(), &causes)
        })
    }

    /// Two diffs of a list with no keys may pair its items differently. If we never touched it, all of it is upstream's doing.
    fn in_untouched_list(&self, difference: &Difference<'_>) -> Vec<(usize, &'a Difference<'a>)> {
        let steps = &difference.path.0;
        let length = steps.iter().position(|step| matches!(step, Step::Index(_)));
        let Some(length) = length.or(difference.is_reordering().then_some(steps.len())) else {
            return Vec::new();
        };
        let list = Path(steps[..length].to_vec());
        let mut edits = self
            .edits_by_base
            .all
            .iter()
            .chain(self.was_left_to_holes.all);
        if edits.any(|edit| edit.path.overlaps(&list)) {
            return Vec::new();
        }
        self.changes
            .all
            .iter()
            .enumerate()
            .filter(|(_, change)| change.path.starts_with(&list))
            .collect()
    }

    /// Whether upstream's change is why the two sides differ here.
    fn is_cause(&self, change: &Difference<'_>, difference: &Difference<'_>) -> bool {
        let (theirs, here) = (change.new, difference.old);
        if change.is_reordering() || difference.is_reordering() {
            return change.is_reordering()
                && difference.is_reordering()
                && holds(theirs, here)
                && holds(here, theirs);
        }
        if !here.is_written() {
            return !theirs.is_written()
                && is_same_gap(theirs, here)
                && (!here.name().is_empty()
                    || is_same_item(change, difference, self.edits_by_base.all));
        }
        // As with a whole object, what we dropped stays dropped whatever upstream does inside it.
        let was_dropped = || {
            let edits = self.edits_by_base.around(change.old, change);
            edits
                .iter()
                .any(|(_, edit)| edit.change == Change::Removed && holds(edit.old, change.old))
        };
        theirs.is_written() && holds(theirs, here)
            || holds(here, theirs) && !(difference.change == Change::Removed && was_dropped())
    }

    /// Whether a change lies in something that ours lacks.
    fn is_in_dropped(&self, change: &Difference<'a>) -> bool {
        if !change.grants.is_empty() && self.overrides_grants(change) {
            return true;
        }
        let lacks = |(_, it): &(usize, &Difference<'_>)| {
            it.change == Change::Removed && it.grants.is_empty() && holds(it.old, change.new)
        };
        self.differences
            .around(change.new, change)
            .iter()
            .any(lacks)
    }

    /// For a change that causes no difference: the expression of ours that may or may not give it.
    fn behind_expression(&self, position: usize) -> Option<UnmergedField<'a>> {
        let change = &self.changes.all[position];
        let (base, upstream) = (change.old, change.new);
        let overlaps = |part: Node<'_>, node: Node<'_>| {
            holds(part, node) || node.is_written() && holds(node, part)
        };
        let left = |parts: &Nearby<'a>, node| {
            parts
                .around(node, change)
                .into_iter()
                .find(|(_, it)| overlaps(it.old, node))
        };
        let counterpart = self
            .pair
            .counterparts
            .nearest(upstream, self.form.map(|form| &*form.document));
        let ours = if change.is_in_template() || change.is_reordering() {
            None
        } else if !change.grants.is_empty() {
            let rules = self.form.unwrap_or(&self.pair.new[0]).at("rules");
            let is_unsure = |granted: Granted<'_>| match change.change {
                Change::Added => !change.grants.iter().all(|grant| granted.spells_out(*grant)),
                _ => change.grants.iter().any(|grant| granted.may_fill_in(grant)),
            };
            (!rules.is_fully_known() && Granted::by(rules).is_none_or(is_unsure)).then_some(rules)
        } else if let Some(own) =
            counterpart.filter(|own| own.is_unknown() && own.text() != upstream.text())
        {
            let is_spelled_out = text_merge::is_text(base, upstream, own)
                && text_merge::spells_out(base.text(), upstream.text(), own.text());
            (!is_spelled_out).then_some(own)
        } else if upstream.is_written() {
            left(&self.left_to_holes, upstream).map(|(_, part)| part.new)
        } else {
            left(&self.was_left_to_holes, base).and(counterpart)
        }?;
        let difference = Difference {
            change: Change::Changed,
            old: upstream,
            new: ours,
            ..change.clone()
        };
        Some(self.pending(MergeState::Expression, difference, &[(position, change)]))
    }
}

/// Whether the list item that upstream removed is the one that only ours has.
fn is_same_item(
    change: &Difference<'_>,
    difference: &Difference<'_>,
    edits: &[Difference<'_>],
) -> bool {
    let (base, ours) = (change.old, difference.new);
    let is_edit_of = |edit: &Difference<'_>| {
        !edit.is_reordering() && holds(base, edit.old) && holds(ours, edit.new)
    };
    match (change.path.0.last(), difference.path.0.last()) {
        (Some(Step::Item(a)), Some(Step::Item(b))) => pattern::may_equal(a, b),
        _ => {
            base.fingerprint() == ours.fingerprint()
                || ours.is_unknown() && pattern::may_equal(base.text(), ours.text())
                || edits.iter().any(is_edit_of) && !items::are_unrelated(base, ours)
        }
    }
}

/// Whether our edit touches what upstream changed.
fn collides(edit: &Difference<'_>, change: &Difference<'_>, difference: &Difference<'_>) -> bool {
    if edit.is_reordering() || change.is_reordering() {
        return edit.is_reordering()
            && change.is_reordering()
            && holds(edit.old, change.old)
            && holds(change.old, edit.old);
    }
    let overlap =
        |a: Node<'_>, b: Node<'_>| a.is_written() && holds(a, b) || b.is_written() && holds(b, a);
    let (a, b) = (edit.old, change.old);
    overlap(a, b)
        || !a.is_written() && !b.is_written() && !a.name().is_empty() && is_same_gap(a, b)
        || edit.new.is_written() && difference.new.is_written() && overlap(edit.new, difference.new)
}

fn is_same_gap(a: Node<'_>, b: Node<'_>) -> bool {
    a.name() == b.name() && holds(a, b) && holds(b, a)
}

/// Whether `inner` is `outer` or lies in it. A node that is not written stands for its parent.
pub(super) fn holds(outer: Node<'_>, inner: Node<'_>) -> bool {
    if std::ptr::eq(outer.document(), inner.document()) {
        return (outer.id()..outer.document().tree.end(outer.id())).contains(&inner.id());
    }
    // Two forms of one template meet in its text.
    let source =
        |node: Node<'_>| -> Option<Range<usize>> { node.located().map(|located| located.source) };
    source(outer)
        .zip(source(inner))
        .is_some_and(|(outer, inner)| outer.start <= inner.start && inner.end <= outer.end)
}
