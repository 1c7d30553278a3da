//! Compares what a pass (a round of edits to the user's files) did with what it planned, and names the edits to suspect
//! for each thing that came out wrong.
//!
//! It looks for edits that had no effect, for differences that no edit should have made, for objects that are gone,
//! and for a wrong number of objects.

use foldhash::HashMap;

use super::allowance::Allowance;
use super::ineffective::{OpenChanges, ineffective_edits};
use super::side_effects::is_side_effect;
use crate::diff::{Comparison, Difference, MergeState, Pair};
use crate::edit::{SpliceIndex, VerifyError};
use crate::finding::Change;
use crate::model::{Identity, Object};
use crate::sync::pass::Pass;
use crate::sync::scope::Scope;
use crate::sync::unmerged::Unmerged;

/// All that is wrong with the result of a pass. `edit_result` compares our files before the pass with those after it,
/// and `still_unmerged` is what the edited files lack of upstream's changes.
pub fn verify(
    pass: &Pass<'_>,
    scope: &Scope<'_>,
    edit_result: &Comparison<'_>,
    still_unmerged: &[Unmerged<'_>],
) -> Vec<VerifyError> {
    let open_after = OpenChanges::count(still_unmerged.iter().copied());
    let mut errors = Vec::new();

    for edits in ineffective_edits(pass, scope, still_unmerged, &open_after) {
        errors.push(suspect(edits));
    }

    let planned = Planned::new(pass, scope, &open_after);
    for pair in &edit_result.pairs {
        planned.check_differences(pair, &mut errors);
    }
    for lost in &edit_result.removed {
        planned.check_lost_object(&lost[0], &mut errors);
    }

    // No single edit explains a wrong number of objects, so the whole pass is bisected.
    let growth = edit_result.added.len() as isize - edit_result.removed.len() as isize;
    if errors.is_empty() && growth != planned_growth(pass) {
        errors.push(VerifyError::unexplained());
    }
    errors
}

/// A failure that one of these edits may have caused. If `edits` is empty, the whole pass is suspected.
fn suspect(edits: Vec<usize>) -> VerifyError {
    VerifyError { edits, why: None }
}

/// How many objects a pass adds, less those that it removes.
fn planned_growth(pass: &Pass<'_>) -> isize {
    let mut growth = 0;

    for (unmerged, _) in pass.edits() {
        let is_whole_object = unmerged.path().is_root();
        if !is_whole_object {
            continue;
        }

        let is_missing_in_ours = unmerged.change() == Change::Removed;
        if is_missing_in_ours {
            growth += 1;
        } else {
            growth -= 1;
        }
    }
    growth
}

/// What a pass may do to each of our objects.
struct Planned<'a> {
    pass: &'a Pass<'a>,
    scope: &'a Scope<'a>,
    splices: SpliceIndex<'a>,
    allowances: HashMap<&'a Identity, Allowance<'a>>,
    /// The allowance of an object that the pass does not edit.
    no_change: Allowance<'a>,
}

impl<'a> Planned<'a> {
    fn new(pass: &'a Pass<'a>, scope: &'a Scope<'a>, open_after: &OpenChanges) -> Self {
        let mut allowances = HashMap::<&Identity, Allowance<'_>>::default();

        for (unmerged, edit) in pass.edits() {
            let allowance = allowances.entry(&unmerged.object().identity).or_default();
            allowance.add(unmerged, Some(edit));
        }

        // One edit of an anchor, a helper or a variable may also carry in changes that have no edit of their own.
        for unmerged in pass.not_edited() {
            if unmerged.state() == MergeState::Missed && !open_after.includes(unmerged) {
                let allowance = allowances.entry(&unmerged.object().identity).or_default();
                allowance.add(unmerged, None);
            }
        }

        Self {
            pass,
            scope,
            splices: SpliceIndex::new(&pass.splices),
            allowances,
            no_change: Allowance::default(),
        }
    }

    fn allowance_of(&self, object: &Object) -> &Allowance<'a> {
        let allowance = self.allowances.get(&*object.identity);
        allowance.unwrap_or(&self.no_change)
    }

    /// Adds an error for each difference between an object and its edited self that was not planned.
    fn check_differences(&self, pair: &Pair<'_>, errors: &mut Vec<VerifyError>) {
        let old = &pair.old[0];
        let allowance = self.allowance_of(old);

        // The comparison may have taken a removed object and a new one to be a single object that was renamed.
        if allowance.is_removed && pair.new[0].identity != old.identity {
            return;
        }

        for difference in &pair.differences {
            let is_expected = allowance.allows(difference)
                || is_side_effect(difference, old, self.pass, self.scope);
            if !is_expected {
                errors.push(suspect(self.edits_nearest_to(difference, allowance)));
            }
        }
    }

    /// The edits in the text of a difference, or else those on its path, or else all those of its object.
    fn edits_nearest_to(
        &self,
        difference: &Difference<'_>,
        allowance: &Allowance<'_>,
    ) -> Vec<usize> {
        let in_text = self.splices.edits_in(difference.old);
        if !in_text.is_empty() {
            return in_text;
        }

        match allowance.edits_at(&difference.path) {
            Some(on_path) if !on_path.is_empty() => on_path.to_vec(),
            _ => allowance.edits.clone(),
        }
    }

    /// Adds an error for an object that the edited files lack, unless it was to be removed or renamed.
    fn check_lost_object(&self, lost: &Object, errors: &mut Vec<VerifyError>) {
        let allowance = self.allowance_of(lost);
        if allowance.is_removed || allowance.may_change_identity() {
            return;
        }

        let mut edits = self.splices.edits_in(lost.root());
        edits.extend(&allowance.edits);
        errors.push(suspect(edits));
    }
}
