//! The loop that every editing command runs: plan edits, read the edited text back, and check it.
//!
//! One turn of the loop is a pass. If a pass fails, the bisector holds some of its edits back until it has found the
//! edit at fault. A round is a series of passes that ends when each edit is made or has failed. The next round tries
//! the failed edits again.

use super::draft::Draft;
use super::proof::{Proven, Prover};
use crate::edit::{Bisector, Revision, VerifyError};
use crate::engine::plan::Job;
use crate::engine::workspace::Workspace;
use crate::failure::{Failure, Result};
use crate::model::Skipped;
use crate::read::Loaded;

/// Most runs take one pass that edits and one that finds nothing left. Further passes are for finding a harmful edit
/// among the rest.
const MOST_PASSES: usize = 100;

/// A run with no failed edit takes one round, and most others take two.
const MOST_ROUNDS: usize = 10;

/// Decides what to edit.
pub trait Planner<'a> {
    /// Proposes to the prover all the edits that the draft (the files with the edits so far) still needs, apart from
    /// those that `bisector` holds back.
    fn pass(&mut self, draft: &Draft<'a>, prover: &mut Prover<'a>) -> PassResult<'a>;

    /// The edits that have failed, or that must wait while others are tried.
    fn bisector(&mut self) -> &mut Bisector;
}

pub enum PassResult<'a> {
    Proven(Box<Proven<'a>>),
    /// `tried` are the numbers of all the edits of the pass.
    Failed {
        errors: Vec<VerifyError>,
        tried: Vec<usize>,
    },
    NothingLeft,
}

/// The user's manifests once a planner has nothing left to do.
pub struct Finished {
    /// `None` if no file that the job reads was edited.
    pub edited: Option<Loaded>,
    /// The other builds that read an edited file, and that could not be checked.
    pub skipped: Vec<Skipped>,
}

/// Runs a planner on `ours`, the user's manifests of one job, and adds its proven edits to `revision`.
pub fn run<'a>(
    planner: &mut dyn Planner<'a>,
    job: &'a Job,
    workspace: &'a Workspace,
    ours: &'a Loaded,
    revision: &mut Revision,
) -> Result<Finished> {
    let mut draft = Draft::first(job, ours, revision.clone(), &workspace.definitions)?;
    let mut prover = Prover::new(job, workspace, ours);

    for _ in 0..MOST_ROUNDS {
        let has_edited = run_round(planner, &mut draft, &mut prover)?;

        // An edit that failed may hold now that others are made. Trying it again leaves nothing for a second run.
        if !has_edited || !planner.bisector().forgive() {
            break;
        }
    }

    *revision = draft.revision;
    Ok(Finished {
        edited: draft.edited,
        skipped: prover.into_skipped(),
    })
}

/// Runs passes until each edit is made or has failed. Says whether any was made.
fn run_round<'a>(
    planner: &mut dyn Planner<'a>,
    draft: &mut Draft<'a>,
    prover: &mut Prover<'a>,
) -> Result<bool> {
    let mut has_edited = false;

    for _ in 0..MOST_PASSES {
        match planner.pass(draft, prover) {
            PassResult::Proven(proven) => {
                *draft = proven.into_draft();
                has_edited = true;
                planner.bisector().resume();
            }
            PassResult::Failed { errors, tried } => planner.bisector().blame(errors, &tried),
            PassResult::NothingLeft => {
                let were_edits_waiting = planner.bisector().resume();
                if !were_edits_waiting {
                    return Ok(has_edited);
                }
            }
        }
    }

    let failure = Failure::new("the edits did not settle, so nothing was changed");
    Err(failure.help("`kcheck check` lists what to change by hand"))
}
