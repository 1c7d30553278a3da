//! The first step of a sync where ours, the user's copy, has upstream's layout: it merges the files that the objects
//! are built from. So expressions, switched-off branches and comments arrive as upstream wrote them.
//!
//! 1. `trees` reads the files of a chart or kustomization, and `layout` decides whether ours is a copy of upstream's.
//! 2. `crate::merge` merges the three trees, and `changes` makes an edit of each result. `conflicts` settles what
//!    `--take` and the ledger settle.
//! 3. `faults` builds the merged files and holds the result to the laws. `search` leaves out the files at fault.
//! 4. The merge by meaning then does what remains. `holds` keeps it from writing rendered values into templates.
//! 5. `report` adds the conflicts, and the changes that no render shows, to the findings, the account and the review.

mod changes;
mod conflicts;
mod faults;
mod holds;
mod layout;
mod lines;
mod mapping;
mod report;
mod search;
mod trees;

pub use conflicts::add_drift;
pub use layout::{Layout, tree_to_keep};
pub use report::count_unrendered;

use self::changes::FileChange;
use self::faults::{Judge, Reason};
use super::draft::Draft;
use super::merge::Merge;
use super::readers::DependentBuilds;
use crate::diff::Comparison;
use crate::edit::Revision;
use crate::failure::Result;
use crate::model::Skipped;
use crate::policy::Waiver;
use crate::sync::Unmerged;

/// What became of each file that upstream changed.
pub struct MergedSources<'a> {
    layout: &'a Layout,
    files: Vec<FileChange>,
    /// The numbers of upstream's rendered changes that the merged files brought in.
    pub taken: Vec<usize>,
    /// Whether `--take` applied to a conflict.
    pub has_selected: bool,
    /// The other builds that read a merged file, and that could not be checked.
    pub skipped: Vec<Skipped>,
}

/// Upstream's rendered changes that ours lacks before any edit, each with what the user has said about it.
pub struct Pending<'p> {
    pub draft: &'p Draft<'p>,
    pub base_to_upstream: &'p Comparison<'p>,
    pub upstream_to_ours: &'p Comparison<'p>,
    pub changes: &'p [Unmerged<'p>],
    pub waivers: &'p [Waiver],
}

/// Merges the three trees, and adds to `revision` the files that pass every check.
pub fn merge<'a>(
    merge: &Merge<'_>,
    layout: &'a Layout,
    pending: &Pending<'_>,
    revision: &mut Revision,
) -> Result<MergedSources<'a>> {
    let mut files = changes::of_layout(layout);

    let mut has_selected = false;
    for file in &mut files {
        if conflicts::is_turned_down(file, merge) {
            file.is_turned_down = true;
            file.left_out = Some(Reason::Decision);
            continue;
        }

        has_selected |= conflicts::settle(file, merge, pending);
        file.plan_edit(layout);
    }

    let template = &merge.workspace.plan.crds.named;
    let mut judge = Judge {
        merge,
        layout,
        pending,
        readers: DependentBuilds::new(merge.job, merge.ours, template),
    };
    search::leave_out_faulty(&mut files, &mut judge);

    for file in &mut files {
        has_selected |= conflicts::keep_ours_if_asked(file, merge);
    }

    *revision = changes::applied(&files, revision);
    let taken = judge.taken_changes(revision)?;

    Ok(MergedSources {
        layout,
        files,
        taken,
        has_selected,
        skipped: judge.readers.skipped,
    })
}

impl MergedSources<'_> {
    /// Whether a person has yet to settle something in the files.
    fn is_open(&self) -> bool {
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
