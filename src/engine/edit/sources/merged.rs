//! The result of merging a fork's source files with upstream's.

use super::changes::FileChange;
use super::layout::Layout;
use super::reason::Reason;
use crate::model::Skipped;

/// What became of each file that upstream changed.
pub struct MergedSources<'a> {
    pub(super) layout: &'a Layout,
    pub(super) files: Vec<FileChange>,
    /// The numbers of upstream's rendered changes that the merged files brought in.
    pub taken: Vec<usize>,
    /// Whether `--take` applied to a conflict.
    pub has_selected: bool,
    /// The other builds that read a merged file, and that could not be checked.
    pub skipped: Vec<Skipped>,
}

impl MergedSources<'_> {
    /// Whether a person has yet to settle something in the files.
    pub(super) fn is_open(&self) -> bool {
        self.files.iter().any(|file| {
            let is_refused = file.left_out.is_some_and(|why| why != Reason::Decision);
            let mut conflicts = file.merge.conflicts.iter().enumerate();
            let has_conflict = conflicts.any(|(position, conflict)| {
                conflict.winner.is_none() && !file.rendered_conflicts.contains(&position)
            });

            is_refused || has_conflict && !file.is_plain_manifest && !file.is_turned_down
        })
    }
}
