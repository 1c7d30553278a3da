//! The plan for one pass, or round of edits, of a sync: a decision for each change of upstream's that ours (the user's
//! copy) lacks, and the text edits that follow from them.
//!
//! This file holds only the result. `plan` makes it, `verify` checks it, and `account` reports on the last pass.

use super::unmerged::Unmerged;
use crate::edit::{Refusal, Splice};
use crate::policy::Waiver;
use crate::text::Place;

/// What a pass does about one unmerged change.
#[derive(Clone, Copy)]
pub enum Decision {
    /// The change is made, by the edit with this number.
    Edit(usize),
    /// Its turn comes in a later pass.
    Wait,
    /// Our side stays, because the ledger (the file of intended differences) or `--take ours` chose it.
    Keep,
    /// It is left to the user, who may have waived it.
    Leave(Waiver),
    /// It should be made, and no edit can do that safely.
    Refuse(Refusal),
}

/// A value, a variable or some literal words that an edit changes.
pub struct Assigned {
    /// The number of the edit.
    pub edit: usize,
    pub old: String,
    pub new: String,
    /// The address of the value or variable. `None` for a template's own words.
    pub variable: Option<String>,
}

/// A set of edits that are made, read back and proven together.
pub struct Pass<'a> {
    pub decisions: Vec<(Unmerged<'a>, Decision)>,
    /// The changes to the text of our files.
    pub splices: Vec<Splice>,
    /// What is changed so that a template expression gives what upstream has.
    pub assigned: Vec<Assigned>,
    /// The numbers of upstream's changes of which the edits leave a part to an expression.
    pub(super) partly_taken: Vec<usize>,
    /// The number of each change of upstream's that goes into a values or vars file, with the line that takes it.
    pub(super) value_places: Vec<(usize, Place)>,
    /// The numbers of the edits that take some settings of a text, and may leave others.
    pub(super) edits_of_settings: Vec<usize>,
}

impl<'a> Pass<'a> {
    /// The changes that this pass would make if it could: those that are refused, and those that wait.
    pub fn not_edited(&self) -> impl Iterator<Item = Unmerged<'a>> {
        self.decisions
            .iter()
            .filter(|(_, decision)| matches!(decision, Decision::Refuse(_) | Decision::Wait))
            .map(|(unmerged, _)| *unmerged)
    }

    /// The old text of each value that this pass changes.
    pub fn replaced_values(&self) -> Vec<&str> {
        self.assigned
            .iter()
            .map(|assigned| assigned.old.as_str())
            .collect()
    }

    /// The changes that this pass makes, each with the number of its edit.
    pub fn edits(&self) -> impl Iterator<Item = (Unmerged<'a>, usize)> + Clone {
        self.decisions
            .iter()
            .filter_map(|&(unmerged, decision)| match decision {
                Decision::Edit(number) => Some((unmerged, number)),
                _ => None,
            })
    }
}
