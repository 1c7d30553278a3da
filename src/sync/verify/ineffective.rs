//! Finds the edits that were made and yet did not merge their change.
//!
//! One change of upstream's may be unmerged in several places. So the places are counted before and after the pass (the
//! round of edits), and each edit for a change must have lowered its count by one.

use foldhash::HashMap;

use crate::diff::MergeState;
use crate::sync::pass::Pass;
use crate::sync::scope::{Scope, Winner};
use crate::sync::unmerged::Unmerged;

/// One of upstream's changes. A list's order is counted apart, since it shows only once the items have been edited.
#[derive(PartialEq, Eq, Hash)]
struct ChangeKey {
    cause: usize,
    is_reordering: bool,
}

impl ChangeKey {
    fn of(unmerged: Unmerged<'_>) -> Self {
        Self {
            cause: unmerged.first_cause(),
            is_reordering: unmerged.is_reordering(),
        }
    }
}

/// In how many places each of upstream's changes is unmerged. A place with an expression of ours does not count.
pub struct OpenChanges(HashMap<ChangeKey, usize>);

impl OpenChanges {
    pub fn count<'a>(changes: impl Iterator<Item = Unmerged<'a>>) -> Self {
        let mut counts = HashMap::default();

        for unmerged in changes {
            if unmerged.state() != MergeState::Expression {
                *counts.entry(ChangeKey::of(unmerged)).or_default() += 1;
            }
        }
        Self(counts)
    }

    /// Whether the change of upstream's that this comes from is unmerged anywhere.
    pub fn includes(&self, unmerged: Unmerged<'_>) -> bool {
        self.0.contains_key(&ChangeKey::of(unmerged))
    }

    fn places(&self, key: &ChangeKey) -> usize {
        self.0.get(key).copied().unwrap_or(0)
    }
}

/// For each change that is less merged than it should be, the numbers of the edits that were made for it. `open_after`
/// counts `still_unmerged`, which is what the user's files lack after the pass.
pub fn ineffective_edits(
    pass: &Pass<'_>,
    scope: &Scope<'_>,
    still_unmerged: &[Unmerged<'_>],
    open_after: &OpenChanges,
) -> Vec<Vec<usize>> {
    let open_before = OpenChanges::count(pass.decisions.iter().map(|(unmerged, _)| *unmerged));

    let mut edits_by_change = edits_that_must_merge(pass, scope);
    for key in changes_open_in_next_branch(pass, still_unmerged) {
        edits_by_change.remove(&key);
    }

    let mut ineffective = Vec::new();
    for (key, edits) in edits_by_change {
        if open_after.places(&key) + edits.len() > open_before.places(&key) {
            ineffective.push(edits);
        }
    }

    for (unmerged, edit) in pass.edits() {
        if pass.edits_of_settings.contains(&edit)
            && !has_taken_a_setting(unmerged, pass, still_unmerged)
        {
            ineffective.push(vec![edit]);
        }
    }

    ineffective.sort();
    ineffective
}

/// Whether fewer settings of a text are unmerged after the pass than before it. No render shows a setting behind an
/// expression of unknown value, so such a one passes.
fn has_taken_a_setting(
    text: Unmerged<'_>,
    pass: &Pass<'_>,
    still_unmerged: &[Unmerged<'_>],
) -> bool {
    if text.state() == MergeState::Expression {
        return true;
    }

    let before: Vec<Unmerged<'_>> = pass
        .decisions
        .iter()
        .map(|(unmerged, _)| *unmerged)
        .collect();
    match (
        count_open_settings(text, &before),
        count_open_settings(text, still_unmerged),
    ) {
        (Some(before), Some(after)) => after < before,
        _ => false,
    }
}

/// The unmerged settings of one text, in all its places. `None` if one of them is no longer JSON or YAML.
fn count_open_settings(text: Unmerged<'_>, changes: &[Unmerged<'_>]) -> Option<usize> {
    let mut count = 0;

    for unmerged in changes {
        if unmerged.first_cause() == text.first_cause() {
            let settings = unmerged.settings()?;
            count += settings.count(MergeState::Missed) + settings.count(MergeState::Conflict);
        }
    }
    Some(count)
}

/// By upstream's change, the edits after which their place should no longer be unmerged.
fn edits_that_must_merge(pass: &Pass<'_>, scope: &Scope<'_>) -> HashMap<ChangeKey, Vec<usize>> {
    let does_ours_win = matches!(scope.take, Some((Winner::Ours, _)));
    let mut edits_by_change: HashMap<ChangeKey, Vec<usize>> = HashMap::default();

    for (unmerged, edit) in pass.edits() {
        let must_merge = match unmerged.state() {
            MergeState::Missed => true,
            // A text that keeps our side of some lines stays in conflict.
            MergeState::Conflict => !does_ours_win,
            MergeState::Expression => false,
        };

        if must_merge && !pass.edits_of_settings.contains(&edit) {
            let edits = edits_by_change.entry(ChangeKey::of(unmerged)).or_default();
            edits.push(edit);
        }
    }
    edits_by_change
}

/// The changes that are still missed because their edit revealed another branch of the template. Branches in which an
/// object reads the same count as one form of it. Once the first branch is edited they differ, and the next branch
/// needs the edit too.
fn changes_open_in_next_branch(pass: &Pass<'_>, still_unmerged: &[Unmerged<'_>]) -> Vec<ChangeKey> {
    let mut forms_by_cause = HashMap::default();
    for (unmerged, _) in pass.edits() {
        forms_by_cause.insert(unmerged.first_cause(), count_forms(unmerged));
    }

    let mut keys = Vec::new();
    for &unmerged in still_unmerged {
        if unmerged.state() == MergeState::Missed
            && let Some(&forms_before) = forms_by_cause.get(&unmerged.first_cause())
            && forms_before < count_forms(unmerged)
        {
            keys.push(ChangeKey::of(unmerged));
        }
    }
    keys
}

/// How many forms our object has, one for each way that its template's branches can make it read.
fn count_forms(unmerged: Unmerged<'_>) -> usize {
    match unmerged {
        Unmerged::Field(field) => field.pair.new.len(),
        Unmerged::NewObject(_) | Unmerged::RemovedObject(_) => 1,
    }
}
