//! The first step of a sync, where our build reads the new release as it is: our patches follow it.

use super::merge::Merged;
use super::overlay::{splices, survey_release};
use super::plan::Job;
use super::readers::Readers;
use super::revise;
use super::sides::Sides;
use super::workspace::Workspace;
use crate::diff;
use crate::edit::Revision;
use crate::finding::{Change, Finding, Severity};
use crate::outcome::Outcome;
use crate::policy::{Checked, Stance};
use crate::read::Loaded;
use crate::render::INEFFECTIVE_EDIT;
use crate::sync::overlay::Stale;

/// What became of our patches before any other edit.
#[derive(Default)]
pub struct Followed {
    /// Ours with the patches that have followed.
    pub edited: Option<Loaded>,
    changes: usize,
    findings: Vec<Finding>,
}

impl Followed {
    pub fn with(&self, mut merged: Merged) -> Merged {
        merged.changes += self.changes;
        merged.outcome.findings.extend(self.findings.iter().cloned());
        merged
    }
}

/// kustomize refuses some patches that have lost their target, and nothing can be synced before those are mended.
pub fn obstacles(workspace: &Workspace, followed: &[Followed]) -> Option<Outcome> {
    let broken = workspace.jobs().zip(followed).filter_map(|((_, sides), followed)| {
        let failure = sides.ours.failed_builds().next().filter(|_| followed.edited.is_none())?;
        let mut findings = followed.findings.clone();
        findings
            .iter_mut()
            .for_each(|it| _ = it.related(failure.place.clone(), "this does not build, so nothing was synced"));
        Some(Checked::new(Outcome { findings, ..Outcome::default() }, &sides.ours))
    });
    let broken: Vec<Checked<'_>> = broken.collect();
    let outcome = (!broken.is_empty()).then(|| workspace.plan.policy.apply(broken))?;
    outcome.findings.iter().any(|it| it.rule == INEFFECTIVE_EDIT && it.severity == Severity::Error).then_some(outcome)
}

/// Where the new release is in our build already, adds to `revision` the edits that make our patches follow it.
pub fn follow(job: &Job, workspace: &Workspace, sides: &Sides, revision: &mut Revision) -> Followed {
    let plan = |stale: &[Stale<'_>]| {
        let asked = stale.iter().map(|it| (it.finding(), diff::whole_object(Change::Removed, it.was)));
        let stances = workspace.plan.policy.stances(&sides.ours, job.name.as_deref(), asked);
        let splices = splices(job, stale, |index, _| (stances[index] != Stance::Suppressed).then_some(index));
        (splices, stale.iter().map(Stale::finding).collect::<Vec<_>>())
    };
    let (splices, mut findings) = survey_release(job, sides, revision, plan).unwrap_or_default();
    let prove = || {
        let (edited, revised) = revise::read_back(job, &workspace.definitions, &sides.ours, revision, &splices).ok()?;
        let mut readers = Readers::new(job, &sides.ours, &workspace.plan.crds.named);
        let is_sound = edited.unread().next().is_none()
            && readers.damage(&splices, [revision, &revised], [&sides.ours, &edited]).is_empty();
        is_sound.then_some((edited, revised))
    };
    let Some((edited, revised)) = (!splices.is_empty()).then(prove).flatten() else {
        return Followed { findings, ..Followed::default() };
    };
    *revision = revised;
    let is_made = |Finding { place, .. }: &Finding| {
        splices.iter().any(|it| it.file.name == place.file.name && it.range.start == place.range().start)
    };
    findings.retain(|finding| !is_made(finding));
    Followed { edited: Some(edited), changes: splices.len(), findings }
}
