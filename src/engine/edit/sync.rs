//! `kcheck sync`: merges upstream's changes into ours, the user's copy, and builds the report.
//!
//! It works pair by pair, where a pair is one upstream and its copy. For each, it first updates the kustomize patches
//! that name something renamed, and then merges the changes made since the base, the release that ours last followed.

use foldhash::HashSet;

use super::pair::{Merge, Merged};
use super::patches::{self, Followed};
use super::revise::{self, Revised};
use crate::edit::Revision;
use crate::engine::plan::Job;
use crate::engine::workspace::{Sides, Workspace};
use crate::failure::{Failure, Result};
use crate::finding::Severity;
use crate::outcome::Outcome;
use crate::policy::{self, Checked, Selection};
use crate::read::Loaded;
use crate::sync::Winner;

/// One pair after its merge.
struct Synced<'a> {
    /// Our side as the merge found it.
    ours: &'a Loaded,
    merged: Merged,
}

/// Why a sync of several pairs came to no result.
enum Stop {
    /// The pair at this position cannot be synced.
    Pair(usize, Failure),
    /// The pair at this position does not build until its patches are mended, as the outcome says.
    Patches(usize, Box<Outcome>),
    Run(Failure),
}

/// Merges upstream's changes into ours. With `will_write`, the report's lines are those of the edited files.
///
/// A pair that fails stops no other. Pairs may share files, so the others then start again, without any of its edits.
pub fn sync(
    workspace: &Workspace,
    take: Option<(Winner, Selection<'_>)>,
    will_write: bool,
) -> Result<Revised> {
    let mut jobs: Vec<(&Job, &Sides)> = workspace.jobs().collect();
    let mut failures = workspace.failures().to_vec();
    let mut obstacles = Outcome::default();

    loop {
        match sync_jobs(workspace, &jobs, take, will_write) {
            Ok(mut revised) => {
                revised.outcome.extend(obstacles);
                revised.outcome.failures = failures;
                return Ok(revised);
            }
            Err(Stop::Pair(position, failure)) => {
                let (job, _) = jobs.remove(position);
                if workspace.jobs().count() == 1 && failures.is_empty() {
                    return Err(failure);
                }
                failures.push(job.failed(failure)?);
            }
            Err(Stop::Patches(position, outcome)) => {
                jobs.remove(position);
                obstacles.extend(*outcome);
            }
            Err(Stop::Run(failure)) => return Err(failure),
        }
    }
}

fn sync_jobs(
    workspace: &Workspace,
    jobs: &[(&Job, &Sides)],
    take: Option<(Winner, Selection<'_>)>,
    will_write: bool,
) -> std::result::Result<Revised, Stop> {
    let mut revision = Revision::default();

    let mut all_followed = Vec::new();
    for (position, &(job, sides)) in jobs.iter().enumerate() {
        let stop = |failure| Stop::Pair(position, failure);
        let followed = patches::follow(job, workspace, sides, &mut revision).map_err(stop)?;

        if let Some(outcome) = patches::obstacles(workspace, sides, &followed) {
            return Err(Stop::Patches(position, Box::new(outcome)));
        }
        all_followed.push(followed);
    }

    let mut pairs = Vec::new();
    for (position, (&(job, sides), followed)) in jobs.iter().zip(&all_followed).enumerate() {
        let stop = |failure| Stop::Pair(position, failure);
        let merge = prepare(job, workspace, sides, followed, take).map_err(stop)?;
        let mut merged = merge.run(&mut revision).map_err(stop)?;

        merged.changes += followed.changes;
        merged
            .outcome
            .findings
            .extend_from_slice(&followed.findings);
        pairs.push(Synced {
            ours: merge.ours,
            merged,
        });
    }

    let is_narrowed = take.is_some_and(|(_, selection)| selection.is_narrowed());
    let has_every_pair = jobs.len() == workspace.jobs().count() && workspace.failures().is_empty();
    if is_narrowed && has_every_pair && !pairs.iter().any(|pair| pair.merged.has_selected) {
        let failure = Failure::new("no conflict matches --object and --path");
        return Err(Stop::Run(failure.help("`kcheck sync` alone lists them")));
    }

    let mut outcome = apply_policy(workspace, &pairs);
    for pair in &mut pairs {
        outcome.reviews.extend(pair.merged.review.take());
    }
    for (_, sides) in workspace.jobs() {
        policy::cut_private_values(
            &mut outcome,
            [&sides.ours]
                .into_iter()
                .chain(&sides.upstream)
                .chain(&sides.base),
        );
    }
    if !will_write {
        point_at_unedited_files(&mut outcome, &pairs);
    }

    let changes = pairs.iter().map(|pair| pair.merged.changes).sum();
    Ok(Revised {
        outcome,
        revision,
        changes,
    })
}

/// The merge of one job, if all three of its sides were read whole.
fn prepare<'a>(
    job: &'a Job,
    workspace: &'a Workspace,
    sides: &'a Sides,
    followed: &'a Followed,
    take: Option<(Winner, Selection<'a>)>,
) -> Result<Merge<'a>> {
    job.require_editable()?;

    let ours = followed.edited.as_ref().unwrap_or(&sides.ours);
    let (Some(upstream), Some(base)) = (&sides.upstream, &sides.base) else {
        let failure = Failure::new("sync needs the upstream that ours was last synced with");
        return Err(failure.help("give --base OLD_UPSTREAM, or the pair's base in kcheck.toml"));
    };

    for side in [upstream, base, ours] {
        side.require_all_read()
            .map_err(|failure| failure.help("mend it, then sync"))?;
    }
    Ok(Merge {
        job,
        workspace,
        ours,
        upstream,
        base,
        base_origin: &sides.base_origin,
        take,
    })
}

fn apply_policy(workspace: &Workspace, pairs: &[Synced<'_>]) -> Outcome {
    let mut checked = Vec::new();
    for (pair, (job, _)) in pairs.iter().zip(workspace.jobs()) {
        let ours = pair.merged.edited.as_ref().unwrap_or(pair.ours);
        checked.push(Checked {
            pair: job.name.as_deref(),
            ..Checked::new(pair.merged.outcome.clone(), ours)
        });
    }

    let mut outcome = workspace.plan.policy.apply(checked);
    mark_waived(&mut outcome);
    outcome
}

/// A task whose finding the user's policy has removed or lowered fails nothing.
fn mark_waived(outcome: &mut Outcome) {
    let mut errors = HashSet::default();
    for finding in &outcome.findings {
        if finding.severity == Severity::Error {
            errors.insert((&finding.place.file.name, finding.place.span, &finding.path));
        }
    }

    for entry in outcome.account.iter_mut().flatten() {
        for task in &mut entry.tasks {
            task.is_waived |=
                !errors.contains(&(&task.place.file.name, task.place.span, &task.path));
        }
    }
}

/// A patch that is only printed may never be applied, so its report names the lines as they are now.
fn point_at_unedited_files(outcome: &mut Outcome, pairs: &[Synced<'_>]) {
    let places = pairs.iter().flat_map(|pair| &pair.merged.first_places);
    for (entry, place) in outcome.account.iter_mut().flatten().zip(places) {
        entry.place = place.clone();
    }

    revise::move_back(
        outcome,
        pairs.iter().flat_map(|pair| &pair.merged.first_findings),
    );
}
