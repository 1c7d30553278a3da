//! The first step of a sync where ours, the user's copy, has upstream's layout: it merges the files that the objects
//! are built from. So expressions, switched-off branches and comments arrive as upstream wrote them.
//!
//! 1. `trees` reads the files of a chart, a kustomization or a `template_folder`, `copies` decides whether ours is a
//!    copy of upstream's, and `layout` gathers the three trees.
//! 2. `crate::merge` merges them, and `changes` makes an edit of each result. `conflicts` and `whole_file` settle what
//!    `--take` and the ledger settle.
//! 3. `faults` builds the merged files and holds the result to the laws, and `undone` finds what of ours it loses.
//!    `search` leaves out the files at fault.
//! 4. The merge by meaning then does what remains. `holds` keeps it from writing rendered values into templates.
//! 5. `report` adds the conflicts, and the changes that no render shows, to the findings, the account and the review.
//!    `shown_lines` finds those changes, `file_report` words one file's outcome, and `described` one conflict.

mod changes;
mod conflicts;
mod copies;
mod described;
mod faults;
mod file_report;
mod holds;
mod layout;
mod lines;
mod mapping;
mod merged;
mod pending;
mod reason;
mod report;
mod search;
mod shown_lines;
mod template_folder;
mod trees;
mod undone;
mod whole_file;

pub use conflicts::add_drift;
pub use layout::{Layout, tree_to_keep};
pub use merged::MergedSources;
pub use pending::Pending;
pub use report::count_unrendered;

use self::faults::Judge;
use self::reason::Reason;
use super::pair::Merge;
use super::readers::DependentBuilds;
use crate::edit::Revision;
use crate::failure::Result;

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
        if whole_file::is_turned_down(file, merge) {
            file.is_turned_down = true;
            file.left_out = Some(Reason::Decision);
            continue;
        }

        has_selected |= conflicts::settle(file, merge, pending);
        file.plan_edit(layout);
    }

    let mut judge = Judge {
        merge,
        layout,
        pending,
        readers: DependentBuilds::new(merge.job, merge.ours, &merge.workspace.units),
    };
    search::leave_out_faulty(&mut files, &mut judge);

    for file in &mut files {
        has_selected |= whole_file::keep_ours_if_asked(file, merge);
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
