//! Plans the edits to a kustomize overlay that is built directly on upstream's new release: the user's patches are
//! updated to follow what upstream renamed.
//!
//! It is the first step of a sync, because kustomize refuses some patches that have lost their target.

use super::draft::Draft;
use super::laws::Goal;
use super::passes::{self, PassResult, Planner};
use super::proof::{Proposal, Prover};
use crate::diff;
use crate::edit::{Bisector, Revision, Splice, VerifyError};
use crate::engine::check::overlay;
use crate::engine::plan::Job;
use crate::engine::workspace::{Sides, Workspace};
use crate::failure::Result;
use crate::finding::{Change, Finding, Severity};
use crate::kustomize::INEFFECTIVE_EDIT;
use crate::outcome::Outcome;
use crate::policy::{Checked, Waiver};
use crate::read::Loaded;
use crate::sync::overlay::StaleReference;

/// The build may fail until every patch has followed, so they are all one edit, with this number.
const ALL_PATCHES: usize = 0;

/// What became of our patches before any other edit.
#[derive(Default)]
pub struct Followed {
    /// The user's manifests with the updated patches. `None` if no patch was updated.
    pub edited: Option<Loaded>,
    pub changes: usize,
    /// The patches that are still stale.
    pub findings: Vec<Finding>,
}

/// Adds to `revision` the edits that make our patches follow the new release.
pub fn follow(
    job: &Job,
    workspace: &Workspace,
    sides: &Sides,
    revision: &mut Revision,
) -> Result<Followed> {
    let Some(plan) = overlay::with_stale_references(job, sides, revision, |stale| {
        plan(stale, job, workspace, sides)
    }) else {
        return Ok(Followed::default());
    };

    let mut planner = PatchPlanner {
        splices: plan.splices,
        bisector: Bisector::default(),
        is_done: false,
    };
    let mut findings = plan.findings;
    if planner.splices.is_empty() {
        return Ok(Followed {
            findings,
            ..Followed::default()
        });
    }

    let finished = passes::run(&mut planner, job, workspace, &sides.ours, revision)?;
    if !planner.is_done {
        return Ok(Followed {
            findings,
            ..Followed::default()
        });
    }

    findings.retain(|finding| !is_mended_by(&planner.splices, finding));
    Ok(Followed {
        edited: finished.edited,
        changes: planner.splices.len(),
        findings,
    })
}

/// The report of a sync that cannot start, because a patch that has lost its target breaks a build.
pub fn obstacles(workspace: &Workspace, sides: &Sides, followed: &Followed) -> Option<Outcome> {
    if followed.edited.is_some() {
        return None;
    }
    let failure = sides.ours.failed_builds().next()?;

    let mut findings = followed.findings.clone();
    for finding in &mut findings {
        finding.related(
            failure.place.clone(),
            "this does not build, so nothing was synced",
        );
    }
    let outcome = Outcome {
        findings,
        ..Outcome::default()
    };

    let broken = Checked::new(outcome, &sides.ours);
    let outcome = workspace.plan.policy.apply(vec![broken]);
    let is_lost_patch =
        |finding: &Finding| finding.rule == INEFFECTIVE_EDIT && finding.severity == Severity::Error;
    if outcome.findings.iter().any(is_lost_patch) {
        Some(outcome)
    } else {
        None
    }
}

struct Plan {
    splices: Vec<Splice>,
    findings: Vec<Finding>,
}

fn plan(stale: &[StaleReference<'_>], job: &Job, workspace: &Workspace, sides: &Sides) -> Plan {
    let asked = stale.iter().map(|patch| {
        (
            patch.finding(),
            diff::whole_object(Change::Removed, patch.base),
        )
    });
    let waivers = workspace
        .plan
        .policy
        .waivers(&sides.ours, job.name.as_deref(), asked);

    let number = |index: usize, _: &StaleReference<'_>| {
        (waivers[index] != Waiver::Suppressed).then_some(ALL_PATCHES)
    };
    Plan {
        splices: overlay::splices(job, stale, number),
        findings: stale.iter().map(StaleReference::finding).collect(),
    }
}

fn is_mended_by(splices: &[Splice], finding: &Finding) -> bool {
    let place = &finding.place;
    splices.iter().any(|splice| {
        splice.file.name == place.file.name && splice.range.start == place.range().start
    })
}

struct PatchPlanner {
    splices: Vec<Splice>,
    bisector: Bisector,
    is_done: bool,
}

impl<'a> Planner<'a> for PatchPlanner {
    fn pass(&mut self, draft: &Draft<'a>, prover: &mut Prover<'a>) -> PassResult<'a> {
        if self.is_done || self.bisector.refusal(ALL_PATCHES).is_err() {
            return PassResult::NothingLeft;
        }

        // A patch that finds its target again may change any object.
        let mut proposal = Proposal {
            splices: &self.splices,
            ..Proposal::default()
        };
        for family in draft.ours().bundle.families() {
            proposal.goals.set(&family[0], Goal::Rewrite);
        }

        let proof = prover.prove(draft, &proposal, |edited, _| {
            match edited.ours().unread().next() {
                None => Ok(()),
                Some(_) => Err(vec![VerifyError::unexplained()]),
            }
        });

        match proof {
            Ok((proven, ())) => {
                self.is_done = true;
                PassResult::Proven(proven)
            }
            Err(errors) => PassResult::Failed {
                errors,
                tried: vec![ALL_PATCHES],
            },
        }
    }

    fn bisector(&mut self) -> &mut Bisector {
        &mut self.bisector
    }
}
