//! Runs the planner of the safe fixes on each job (each set of manifests) in turn, and reports what is left unfixed.

use super::fixer::Fixer;
use super::planner::FixPlanner;
use crate::edit::Revision;
use crate::engine::check::lint;
use crate::engine::edit::passes;
use crate::engine::edit::revise::{self, Revised};
use crate::engine::workspace::Workspace;
use crate::failure::Result;
use crate::finding::Finding;
use crate::outcome::Outcome;
use crate::policy::Checked;

/// Works out every safe fix. With `will_write`, the report's lines are those of the edited files.
pub fn fix(workspace: &Workspace, will_write: bool) -> Result<Revised> {
    let is_wanted = |_: &Finding| true;
    fix_some(workspace, will_write, &is_wanted)
}

/// Works out the safe fixes of the findings that are wanted.
pub fn fix_some(
    workspace: &Workspace,
    will_write: bool,
    is_wanted: &dyn Fn(&Finding) -> bool,
) -> Result<Revised> {
    let mut revision = Revision::default();
    let mut first_findings = Vec::new();
    let mut changes = 0;
    let mut results = Vec::new();

    for (job, sides) in workspace.jobs() {
        job.require_editable()?;

        let fixer = Fixer {
            job,
            workspace,
            sides,
            is_wanted,
        };
        let unedited = fixer.lint(&sides.ours);
        first_findings.extend_from_slice(&unedited.findings);

        let mut planner = FixPlanner::new(&fixer, unedited);
        let finished = passes::run(&mut planner, job, workspace, &sides.ours, &mut revision)?;
        changes += planner.changes;

        let ours = finished.edited.as_ref().unwrap_or(&sides.ours);
        let mut outcome = Outcome {
            findings: planner.unfixed,
            ..lint::read_outcome(ours)
        };
        outcome.skipped.extend(finished.skipped);
        results.push((outcome, finished.edited, &sides.ours));
    }

    let mut checked = Vec::new();
    for (outcome, edited, unedited) in &results {
        checked.push(Checked::new(
            outcome.clone(),
            edited.as_ref().unwrap_or(unedited),
        ));
    }

    let mut outcome = workspace.plan.policy.apply(checked);
    if !will_write {
        revise::move_back(&mut outcome, first_findings.iter());
    }
    Ok(Revised {
        outcome,
        revision,
        changes,
    })
}
