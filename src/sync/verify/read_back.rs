//! Compares what a pass (a round of edits to the user's files) did with what it planned, and names the edits to suspect
//! for each thing that came out wrong.
//!
//! It looks for edits that had no effect, for differences that no edit should have made, for objects that are gone,
//! and for a wrong number of objects.

use foldhash::{HashMap, HashSet};

use super::allowance::Allowance;
use super::ineffective::{OpenChanges, ineffective_edits};
use super::side_effects::{is_in_selector, is_side_effect, is_use_of_changed_value};
use crate::diff::{Comparison, Difference, MergeState, Pair};
use crate::edit::{Refusal, SpliceIndex, VerifyError};
use crate::finding::Change;
use crate::model::{Identity, Object, without_hash_suffix};
use crate::sync::own_objects::{self, MOVES_OWN_OBJECT};
use crate::sync::pass::Pass;
use crate::sync::scope::Scope;
use crate::sync::unmerged::Unmerged;

const SHARED_VARIABLE: Refusal = Refusal("the variable has another use, which upstream left alone");
const VARIABLE_IN_SELECTOR: Refusal =
    Refusal("the variable has another use in a selector, which would then pick other pods");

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

    // Of the errors that name one edit, the first gives the reason that the user is told.
    errors.sort_by_key(|error| error.why != Some(MOVES_OWN_OBJECT));
    errors
}

/// Whether two versions of an object have one name and namespace. A generated name changes with the contents.
fn has_same_address(old: &Identity, new: &Identity) -> bool {
    old.namespace == new.namespace
        && without_hash_suffix(&old.name) == without_hash_suffix(&new.name)
}

/// A failure that one of these edits may have caused. If `edits` is empty, the whole pass is suspected.
fn suspect(edits: Vec<usize>) -> VerifyError {
    VerifyError { edits, why: None }
}

/// How many objects a pass adds, less those that it removes.
fn planned_growth(pass: &Pass<'_>) -> isize {
    let mut growth = 0;

    for (unmerged, _) in pass.edits() {
        let is_whole_object = unmerged.path().is_root() && unmerged.bundle_place().is_none();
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
    /// Our objects that upstream does not have.
    own_objects: HashSet<&'a Identity>,
}

impl<'a> Planned<'a> {
    fn new(pass: &'a Pass<'a>, scope: &'a Scope<'a>, open_after: &OpenChanges) -> Self {
        let mut allowances = HashMap::<&Identity, Allowance<'_>>::default();

        for (unmerged, edit) in pass.edits() {
            let allowance = allowances
                .entry(&unmerged.edited_object().identity)
                .or_default();
            allowance.add(unmerged, Some(edit));
        }

        // One edit of an anchor, a helper or a variable may also carry in changes that have no edit of their own.
        for unmerged in pass.not_edited() {
            if unmerged.state() == MergeState::Missed && !open_after.includes(unmerged) {
                let allowance = allowances
                    .entry(&unmerged.edited_object().identity)
                    .or_default();
                allowance.add(unmerged, None);
            }
        }

        let own_families = own_objects::families(scope).into_iter();
        Self {
            pass,
            scope,
            splices: SpliceIndex::new(&pass.splices),
            allowances,
            no_change: Allowance::default(),
            own_objects: own_families.map(|family| &*family[0].identity).collect(),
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

        let is_own = self.own_objects.contains(&*old.identity);
        if is_own
            && !allowance.may_change_identity()
            && !has_same_address(&old.identity, &pair.new[0].identity)
        {
            self.check_lost_object(old, errors);
            return;
        }

        for difference in &pair.differences {
            let is_expected = allowance.allows(difference)
                || is_side_effect(difference, old, self.pass, self.scope);
            if !is_expected {
                errors.push(self.unplanned_difference(difference, allowance));
            }
        }
    }

    /// The error for a difference that was not planned. If it is another use of a variable, the error says so.
    fn unplanned_difference(
        &self,
        difference: &Difference<'_>,
        allowance: &Allowance<'_>,
    ) -> VerifyError {
        let why = if is_in_selector(difference) {
            Some(VARIABLE_IN_SELECTOR)
        } else {
            Some(SHARED_VARIABLE)
        };

        let edits = self.edits_of_variables_in(difference.old.text());
        if !edits.is_empty() && is_use_of_changed_value(difference, self.pass) {
            return VerifyError { edits, why };
        }

        // A filter may hide the variable's text. Yet if the pass sets only variables, nothing else can be the cause.
        let edits = self.edits_nearest_to(difference, allowance);
        if self.sets_only_variables() {
            return VerifyError { edits, why };
        }
        suspect(edits)
    }

    /// The edits that set a variable whose old value is part of this text.
    fn edits_of_variables_in(&self, text: &str) -> Vec<usize> {
        let mut edits = Vec::new();

        for assigned in &self.pass.assigned {
            if assigned.variable.is_some() && text.contains(&assigned.old) {
                edits.push(assigned.edit);
            }
        }
        edits
    }

    fn sets_only_variables(&self) -> bool {
        let variable_edits = self.edits_of_variables();
        self.pass
            .edits()
            .all(|(_, edit)| variable_edits.contains(&edit))
    }

    fn edits_of_variables(&self) -> HashSet<usize> {
        let all = self.pass.assigned.iter();
        all.filter(|assigned| assigned.variable.is_some())
            .map(|assigned| assigned.edit)
            .collect()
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

        // Until the bisector has set the variables' edits apart from the others, no reason is certain.
        if !self.sets_only_variables() {
            errors.push(suspect(edits));
            return;
        }

        let mut variable_edits = self.edits_of_variables_in(&lost.identity.name);
        variable_edits.extend(self.edits_of_variables_in(&lost.identity.namespace));
        if variable_edits.is_empty() {
            variable_edits.extend(self.edits_of_variables());
        }

        let why = if self.own_objects.contains(&*lost.identity) {
            MOVES_OWN_OBJECT
        } else {
            SHARED_VARIABLE
        };
        errors.push(VerifyError {
            edits: variable_edits,
            why: Some(why),
        });
    }
}
