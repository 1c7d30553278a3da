//! Plans one pass, or round of edits, of a sync: which of upstream's changes to make now in ours (the user's copy), and
//! why the others stay.
//!
//! Each change goes through two steps. First the planner looks for a reason not to edit it, such as a waiver (the user
//! has accepted the difference) or an unsettled conflict. If there is no such reason, the planner tries the places
//! where the edit could be made, and uses the first that the editor accepts. No file is written here: the result is a
//! [`Pass`], whose edits are still to be read back and checked.

use foldhash::{HashMap, HashSet};

use super::assignments::{Guess, address_of};
use super::edit_site::EditSite;
use super::fields::FieldEdits;
use super::objects::{self, ObjectAdder};
use super::own_objects::MOVES_OWN_OBJECT;
use super::pass::{Assigned, Decision, Pass};
use super::progress::{EditKey, Progress};
use super::scope::{PRIVATE_VALUE, Scope, Winner};
use super::spelled_defaults;
use super::unmerged::Unmerged;
use super::{line_merge, private, text_keys};
use crate::diff::MergeState;
use crate::edit::{Editor, Refusal};
use crate::model::{Identity, Path};
use crate::policy::Waiver;
use crate::text::Place;

/// The index of the best of the places where a change could be made.
const FIRST_SITE: usize = 0;

impl<'a> Pass<'a> {
    /// Decides on each of `changes`. `waivers` has an entry for each of them, in the same order.
    pub fn plan(
        changes: &[Unmerged<'a>],
        waivers: &[Waiver],
        scope: &Scope<'a>,
        editor: Editor<'a>,
        progress: &mut Progress,
    ) -> Self {
        let mut planner = Planner::new(changes, scope, editor, progress);
        let mut decisions = Vec::with_capacity(changes.len());

        for (unmerged, waiver) in reorderings_last(changes, waivers) {
            let decision = planner.decide(unmerged, waiver);
            decisions.push((unmerged, decision));
        }

        Self {
            decisions,
            splices: planner.editor.finish(),
            assigned: planner.assigned,
            partly_taken: planner.partly_taken,
            value_places: planner.value_places,
            edits_of_settings: planner.edits_of_settings,
        }
    }
}

/// The changes with their waivers. Items are moved only once they have been edited, so reorderings come last.
fn reorderings_last<'a>(
    changes: &[Unmerged<'a>],
    waivers: &[Waiver],
) -> Vec<(Unmerged<'a>, Waiver)> {
    let mut ordered = Vec::with_capacity(changes.len());
    let mut reorderings = Vec::new();

    for (&unmerged, &waiver) in changes.iter().zip(waivers) {
        if unmerged.is_reordering() {
            reorderings.push((unmerged, waiver));
        } else {
            ordered.push((unmerged, waiver));
        }
    }

    ordered.extend(reorderings);
    ordered
}

/// The state of a pass while it is being planned.
struct Planner<'p, 'a> {
    scope: &'p Scope<'a>,
    progress: &'p mut Progress,
    editor: Editor<'a>,
    fields: FieldEdits<'a>,
    object_adder: ObjectAdder<'a>,
    /// How many of the pass's changes are at each path, in whichever object.
    changes_by_path: HashMap<Path, usize>,
    edited_objects: HashSet<&'a Identity>,
    /// Becomes [`Pass::assigned`].
    assigned: Vec<Assigned>,
    /// Becomes [`Pass::partly_taken`].
    partly_taken: Vec<usize>,
    /// Becomes [`Pass::value_places`].
    value_places: Vec<(usize, Place)>,
    /// Becomes [`Pass::edits_of_settings`].
    edits_of_settings: Vec<usize>,
}

impl<'p, 'a> Planner<'p, 'a> {
    fn new(
        changes: &[Unmerged<'a>],
        scope: &'p Scope<'a>,
        editor: Editor<'a>,
        progress: &'p mut Progress,
    ) -> Self {
        let mut changes_by_path = HashMap::default();
        for unmerged in changes {
            *changes_by_path.entry(unmerged.path()).or_default() += 1;
        }

        Self {
            scope,
            progress,
            editor,
            fields: FieldEdits::default(),
            object_adder: ObjectAdder::new(changes),
            changes_by_path,
            edited_objects: HashSet::default(),
            assigned: Vec::new(),
            partly_taken: Vec::new(),
            value_places: Vec::new(),
            edits_of_settings: Vec::new(),
        }
    }

    /// Decides on one change. If the decision is to edit it, the editor has that edit afterwards.
    fn decide(&mut self, unmerged: Unmerged<'a>, waiver: Waiver) -> Decision {
        let first_edit = self
            .progress
            .number_of(EditKey::single(unmerged, FIRST_SITE));
        let winner = self.winner_of(unmerged);

        // The ledger speaks of the settings that a text spells out, and not of those behind its expressions.
        let is_behind_expression =
            unmerged.state() == MergeState::Expression && unmerged.settings().is_some();
        if waiver == Waiver::TurnedDown && !is_behind_expression {
            return Decision::Keep;
        }
        if let Some(decision) = self.edit_around_conflict(unmerged, waiver, winner) {
            return decision;
        }
        if self.is_left_to_user(unmerged, waiver, winner) {
            return Decision::Leave(waiver);
        }
        if self.waits_for_other_edits(unmerged) {
            return Decision::Wait;
        }
        if winner == Some(Winner::Ours) && !self.has_lines_to_merge(unmerged, first_edit) {
            return Decision::Keep;
        }

        self.edit_at_first_site(unmerged, waiver, winner)
    }

    /// Takes the settings of a text that only upstream changed, while others in it stay in conflict.
    fn edit_around_conflict(
        &mut self,
        unmerged: Unmerged<'a>,
        waiver: Waiver,
        winner: Option<Winner>,
    ) -> Option<Decision> {
        let Unmerged::Field(field) = unmerged else {
            return None;
        };
        let is_open = waiver == Waiver::None && !unmerged.is_doubtful() && winner.is_none();
        if !is_open || !text_keys::is_partly_in_conflict(field) {
            return None;
        }

        match self.edit_at_first_site(unmerged, waiver, winner) {
            decision @ (Decision::Edit(_) | Decision::Wait) => Some(decision),
            _ => None,
        }
    }

    /// The side that `--take` chose, if this is a conflict that it selects and the object is surely upstream's.
    fn winner_of(&self, unmerged: Unmerged<'_>) -> Option<Winner> {
        let (winner, selection) = self.scope.take?;
        if unmerged.state() != MergeState::Conflict || unmerged.is_doubtful() {
            return None;
        }

        if selection.includes(&unmerged.object().identity, &unmerged.path()) {
            Some(winner)
        } else {
            None
        }
    }

    fn is_left_to_user(
        &self,
        unmerged: Unmerged<'_>,
        waiver: Waiver,
        winner: Option<Winner>,
    ) -> bool {
        let is_waived_or_doubtful = waiver != Waiver::None || unmerged.is_doubtful();

        match unmerged.state() {
            MergeState::Conflict => winner.is_none(),
            MergeState::Missed => is_waived_or_doubtful,
            MergeState::Expression => {
                // No render shows that an earlier pass has changed the variable, so without this test the variable
                // would be changed again.
                let value_places = &self.progress.value_places;
                is_waived_or_doubtful || value_places.contains_key(&unmerged.first_cause())
            }
        }
    }

    /// Whether the pass has edited the object already, and this edit must be its only one: a reordering, or a new entry
    /// of a ClusterServiceVersion.
    fn waits_for_other_edits(&self, unmerged: Unmerged<'a>) -> bool {
        let goes_alone = unmerged.is_reordering() || unmerged.bundle_place().is_some();
        goes_alone
            && self
                .edited_objects
                .contains(&*unmerged.edited_object().identity)
    }

    /// Whether this is a long text that no pass has merged yet. Even if ours wins the lines in conflict, upstream's
    /// other lines are to be taken.
    fn has_lines_to_merge(&self, unmerged: Unmerged<'_>, edit: usize) -> bool {
        let Unmerged::Field(field) = unmerged else {
            return false;
        };
        if let Some(settings) = field.settings() {
            return settings.count(MergeState::Missed) > 0;
        }
        line_merge::needs_merging(field) && !self.progress.has_made(edit)
    }

    /// Tries each place where the change could be made, until one works.
    fn edit_at_first_site(
        &mut self,
        unmerged: Unmerged<'a>,
        waiver: Waiver,
        winner: Option<Winner>,
    ) -> Decision {
        let is_repeated = self.changes_by_path[&unmerged.path()] > 1;
        let sites = EditSite::all(unmerged, is_repeated, self.scope);
        let is_by_settings = unmerged.settings().is_some();
        let is_in_conflict =
            unmerged.state() == MergeState::Conflict && winner != Some(Winner::Upstream);
        let mut refusal = None;
        let mut would_move_own_object = false;

        for (site_index, site) in sites.iter().enumerate() {
            // Lines that both sides changed cannot be merged as lines.
            if is_in_conflict && is_by_settings && matches!(site, EditSite::InPlace) {
                continue;
            }

            let number = self.edit_number(unmerged, site, site_index);
            if self.progress.bisector.is_postponed(number) {
                return Decision::Wait;
            }

            // The user is told of an edit that failed its proof, or else of the first that the editor refused.
            if let Err(failed_proof) = self.progress.bisector.refusal(number) {
                would_move_own_object |= failed_proof == MOVES_OWN_OBJECT;
                refusal = Some(failed_proof);
                continue;
            }
            if let Err(refused) = self.edit_at(unmerged, site, winner, number) {
                would_move_own_object |= refused == MOVES_OWN_OBJECT;
                refusal.get_or_insert(refused);
                continue;
            }

            if is_by_settings && !matches!(site, EditSite::InPlace) {
                self.edits_of_settings.push(number);
            }
            self.record_edit(unmerged, site, number);
            return Decision::Edit(number);
        }

        // This reason goes before any other, since a user who set the variable by hand could lose data.
        if would_move_own_object {
            return Decision::Refuse(MOVES_OWN_OBJECT);
        }

        // An expression is our own choice, so it is no failure if its value cannot follow upstream.
        match refusal {
            Some(refusal) if unmerged.state() != MergeState::Expression => {
                Decision::Refuse(refusal)
            }
            _ => Decision::Leave(waiver),
        }
    }

    fn edit_number(
        &mut self,
        unmerged: Unmerged<'_>,
        site: &EditSite<'_>,
        site_index: usize,
    ) -> usize {
        let key = match site.shared_key(unmerged) {
            Some(shared) => EditKey::Shared(shared),
            None => EditKey::single(unmerged, site_index),
        };
        self.progress.number_of(key)
    }

    /// Gives the editor all of one edit, or none of it.
    fn edit_at(
        &mut self,
        unmerged: Unmerged<'a>,
        site: &EditSite<'a>,
        winner: Option<Winner>,
        number: usize,
    ) -> Result<(), Refusal> {
        let scope = self.scope;

        self.editor.numbered(number, |editor| match unmerged {
            Unmerged::Field(field) if private::would_be_copied(field, site) => Err(PRIVATE_VALUE),
            Unmerged::Field(field) => site.edit(field, winner, &mut self.fields, scope, editor),
            Unmerged::NewObject(new) => self.object_adder.add(new, scope, editor),
            Unmerged::RemovedObject(removed) => objects::remove(removed.ours, scope, editor),
        })
    }

    /// Notes what the rest of the pass, and its proof, need to know of an edit that the editor has accepted.
    fn record_edit(&mut self, unmerged: Unmerged<'a>, site: &EditSite<'a>, edit: usize) {
        let identity = &unmerged.edited_object().identity;
        let is_first_edit = self.edited_objects.insert(identity);
        if is_first_edit && let Unmerged::Field(field) = unmerged {
            spelled_defaults::follow(field, self.scope, &mut self.editor);
        }

        if let Some(place) = site.value_place() {
            self.value_places.push((unmerged.first_cause(), place));
        }

        if let EditSite::Values(guess) = site {
            self.record_assignments(guess, edit);
            if guess.is_partial {
                self.partly_taken.push(unmerged.first_cause());
            }
        }
    }

    fn record_assignments(&mut self, guess: &Guess<'_>, edit: usize) {
        for assignment in &guess.assignments {
            // Words that are only inserted have no old text by which another use could be recognised.
            if assignment.old.is_empty() {
                continue;
            }

            let variable = if assignment.is_of_variable() {
                Some(address_of(assignment.node))
            } else {
                None
            };
            self.assigned.push(Assigned {
                edit,
                old: assignment.old.clone(),
                new: assignment.new.clone(),
                variable,
            });
        }
    }
}
