//! What a sync remembers from one pass, or round of edits, to the next.
//!
//! Every pass starts from a fresh comparison, so edits are given numbers that stay the same between passes. By those
//! numbers the bisector, which halves a failed pass to find the edit at fault, remembers which edits failed, and
//! [`Progress`] which were made.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::pass::Pass;
use super::unmerged::Unmerged;
use crate::diff::MergeState;
use crate::edit::Bisector;
use crate::finding::Change;
use crate::model::{Identity, Path};
use crate::text::Place;

/// What the passes so far have done and learnt.
#[derive(Default)]
pub struct Progress {
    /// Knows which edits have failed their proof, and which wait while it looks for the edit at fault.
    pub bisector: Bisector,
    /// By the number of upstream's change, the line of a values or vars file that took it.
    pub value_places: HashMap<usize, Place>,
    /// The addresses of the values and variables that edits have set.
    pub(super) changed_variables: HashSet<String>,
    /// The objects that edits were made for.
    pub(super) edited_objects: HashSet<Arc<Identity>>,
    /// The numbers of upstream's changes of which the edits have left a part to an expression.
    pub(super) partly_taken: HashSet<usize>,
    /// The numbers of upstream's changes that edits have carried in.
    taken_changes: HashSet<usize>,
    edit_numbers: HashMap<EditKey, usize>,
    /// The numbers of the edits in the passes that were proven.
    proven_edits: HashSet<usize>,
}

/// What identifies an edit from one pass to the next.
#[derive(PartialEq, Eq, Hash)]
pub(super) enum EditKey {
    /// An edit for the sake of one object.
    Single {
        /// The number of upstream's change.
        cause: usize,
        path: Path,
        change: Change,
        /// The position of its site among the places where the change could be made.
        site_index: usize,
    },
    /// An edit of a value or a named template. It is one edit, however many objects ask for it.
    Shared(String),
}

impl EditKey {
    pub fn single(unmerged: Unmerged<'_>, site_index: usize) -> Self {
        Self::Single {
            cause: unmerged.first_cause(),
            path: unmerged.path(),
            change: unmerged.change(),
            site_index,
        }
    }
}

impl Progress {
    /// The number of an edit. An edit that was not seen before gets the next number.
    pub(super) fn number_of(&mut self, key: EditKey) -> usize {
        let next = self.edit_numbers.len();
        *self.edit_numbers.entry(key).or_insert(next)
    }

    /// Whether an edit has carried in upstream's change with this number.
    pub(super) fn has_taken(&self, cause: usize) -> bool {
        self.taken_changes.contains(&cause)
    }

    /// Whether a proven pass has made the edit with this number.
    pub(super) fn has_made(&self, edit: usize) -> bool {
        self.proven_edits.contains(&edit)
    }

    /// Records the numbers of upstream's changes that a merge of sources has carried in.
    pub fn record_merged(&mut self, causes: &[usize]) {
        self.taken_changes.extend(causes);
    }

    /// Records a pass that has been proven. `open` has the numbers of upstream's changes that the user's files still
    /// lack after it.
    pub fn record_proven(&mut self, pass: &Pass<'_>, open: &HashSet<usize>) {
        // One edit may carry in other changes too, so every change that is no longer open counts as taken.
        for (unmerged, _) in &pass.decisions {
            if unmerged.state() == MergeState::Expression {
                continue;
            }
            for cause in unmerged.causes() {
                if !open.contains(&cause) {
                    self.taken_changes.insert(cause);
                }
            }
        }

        for (unmerged, edit) in pass.edits() {
            self.proven_edits.insert(edit);
            self.edited_objects
                .insert(Arc::clone(&unmerged.edited_object().identity));

            // A change behind an expression is never among the open ones, so only its edit shows that it was taken.
            if unmerged.state() == MergeState::Expression {
                self.taken_changes.extend(unmerged.causes());
            }
        }

        for assigned in &pass.assigned {
            if let Some(variable) = &assigned.variable {
                self.changed_variables.insert(variable.clone());
            }
        }

        self.partly_taken.extend(&pass.partly_taken);
        self.value_places.extend(pass.value_places.iter().cloned());
    }
}
