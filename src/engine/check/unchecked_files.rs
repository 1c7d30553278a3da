//! Accounts for the files of a commit, or those that the user names, so that none passes with nothing checked and
//! nothing said.
//!
//! A file is checked if it gave an object, alone or through a build. Any other is counted, and listed as skipped.

use crate::engine::workspace::Workspace;
use crate::finding::Unchecked;
use crate::model::Skipped;
use crate::outcome::Outcome;
use crate::project::PathSet;
use crate::{files, paths};

const NO_OBJECTS: Unchecked = Unchecked {
    noun: "file",
    why: "that gave no object",
};

pub fn count(workspace: &Workspace, outcome: &mut Outcome) {
    let asked_for = &workspace.plan.asked_for;
    if asked_for.is_empty() {
        return;
    }

    let mut checked = Vec::new();
    for (job, sides) in workspace.jobs() {
        checked.extend(sides.ours.paths_checked());
        checked.extend(job.other_paths_read());
    }
    let checked: PathSet = checked.into_iter().collect();

    let unrendered = outcome.coverage.skipped();
    let skipped = outcome.skipped.iter().chain(&unrendered);
    let listed: PathSet = skipped.map(|skip| files::path_of(&skip.file)).collect();

    let view = &workspace.plan.crds.named.view;
    for path in asked_for {
        if checked.touches(path) {
            continue;
        }

        *outcome.unchecked.entry(NO_OBJECTS).or_default() += 1;
        if !listed.touches(path) {
            outcome.skipped.push(Skipped {
                file: view.name(&paths::from_here(path)),
                reason: "no object was made from it".to_owned(),
            });
        }
    }
}
