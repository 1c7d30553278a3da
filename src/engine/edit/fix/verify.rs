//! Checks the result of one pass (one round) of safe fixes: each object reads as planned, and has no fault that it did
//! not have.

use foldhash::{HashMap, HashSet};
use serde_json::Value;

use super::fixer::{Linted, Slot, Step};
use crate::edit::{Splice, SpliceIndex, VerifyError};
use crate::engine::edit::laws::is_identical;
use crate::finding::{Remedy, Severity};
use crate::fix::{self, Obstacle};
use crate::model::Family;
use crate::read::Loaded;

/// The user's manifests and their findings, before or after a pass.
#[derive(Clone, Copy)]
pub struct Stage<'s> {
    pub ours: &'s Loaded,
    pub linted: &'s Linted,
}

/// Blames an edit for each object that does not read as its step said, or that had no step and changed.
pub fn unplanned_changes(
    before: Stage<'_>,
    after: Stage<'_>,
    steps: &HashMap<usize, &Step<'_>>,
    splices: &[Splice],
) -> Vec<VerifyError> {
    let edited: HashMap<&Slot, Family<'_>> = after
        .linted
        .slots
        .iter()
        .zip(after.ours.bundle.families())
        .collect();
    let index = SpliceIndex::new(splices);
    let mut errors = Vec::new();

    for (position, old) in before.ours.bundle.families().enumerate() {
        let new = edited.get(&before.linted.slots[position]).copied();

        match steps.get(&position) {
            Some(step) if !new.is_some_and(|new| reads_as_planned(old, step, new)) => {
                errors.push(VerifyError {
                    edits: vec![step.number],
                    why: None,
                });
            }
            None if !new.is_some_and(|new| is_identical(old, new)) => {
                let scalars = old[0].root().descendants().filter(|node| node.len() == 0);
                errors.push(VerifyError {
                    edits: scalars.flat_map(|node| index.edits_in(node)).collect(),
                    why: None,
                });
            }
            _ => {}
        }
    }

    if errors.is_empty() && after.linted.slots.len() != before.linted.slots.len() {
        errors.push(VerifyError::unexplained());
    }
    errors
}

fn reads_as_planned(old: Family<'_>, step: &Step<'_>, new: Family<'_>) -> bool {
    let mut expected: Vec<Value> = Vec::new();
    for (form, changes) in old.iter().zip(&step.by_form) {
        expected.push(changes.expected(form.root()));
    }

    let found: Vec<Value> = new.iter().map(|form| form.root().to_plain_json()).collect();
    expected.iter().all(|form| found.contains(form))
        && found.iter().all(|form| expected.contains(form))
}

/// The steps whose objects still have a finding that was to go, or that have a new error.
pub fn new_faults(
    before: Stage<'_>,
    after: Stage<'_>,
    steps: &HashMap<usize, &Step<'_>>,
) -> Vec<(usize, Obstacle)> {
    // These planners only look up each finding's object, so it does not matter which files they may edit.
    let old_objects = fix::Planner::new(&before.ours.bundle, &|_| true);
    let new_objects = fix::Planner::new(&after.ours.bundle, &|_| true);
    let positions: HashMap<&Slot, usize> = before.linted.slots.iter().zip(0..).collect();

    let mut known = HashSet::default();
    for finding in &before.linted.findings {
        known.insert((old_objects.family_of(finding), finding.rule, &finding.path));
    }

    let mut fixed = HashSet::default();
    let mut fixed_paths = HashSet::default();
    for step in steps.values() {
        for finding in &step.findings {
            fixed.insert((step.family, finding.rule, &finding.path));
            fixed_paths.insert((step.family, &finding.path));
        }
    }

    let mut faults = Vec::new();
    for finding in &after.linted.findings {
        let slot = new_objects
            .family_of(finding)
            .map(|family| &after.linted.slots[family]);
        let Some(step) = slot.and_then(|slot| steps.get(positions.get(slot)?)) else {
            continue;
        };

        // A value of the wrong type keeps the rest of its object from being judged, so the errors that show once it is
        // quoted are not new.
        let was_hidden = step.rank == Remedy::Quote.rank()
            && !fixed_paths.contains(&(step.family, &finding.path));
        let was_known = known.contains(&(Some(step.family), finding.rule, &finding.path));
        let is_new_error = finding.severity == Severity::Error && !was_known && !was_hidden;

        if is_new_error || fixed.contains(&(step.family, finding.rule, &finding.path)) {
            let what = format!(
                "afterwards {} at {}, so mend both by hand",
                finding.full_message(),
                finding.path
            );
            faults.push((step.number, Obstacle::Decision(what)));
        }
    }
    faults
}
