//! Carries upstream's changes into our files, pair by pair.

use foldhash::HashSet;

use super::merge::Merge;
use super::revise::Revised;
use super::vendored;
use super::workspace::Workspace;
use crate::edit::Revision;
use crate::failure::{Failure, Result};
use crate::finding::Severity;
use crate::outcome::Outcome;
use crate::policy::{Checked, Selection};
use crate::read::Loaded;
use crate::sync::Winner;

/// Merges upstream's changes into ours. With `will_write`, the report's lines are those of the edited files.
pub fn sync(workspace: &Workspace, take: Option<(Winner, Selection<'_>)>, will_write: bool) -> Result<Revised> {
    let (mut revision, mut merged) = (Revision::default(), Vec::new());
    let patches: Vec<_> =
        workspace.jobs().map(|(job, it)| vendored::follow(job, workspace, it, &mut revision)).collect();
    if let Some(outcome) = vendored::obstacles(workspace, &patches) {
        return Ok(Revised { outcome, ..Revised::default() });
    }
    for ((job, sides), patches) in workspace.jobs().zip(&patches) {
        let ours = patches.edited.as_ref().unwrap_or(&sides.ours);
        job.require_editable()?;
        let (Some(upstream), Some(base)) = (&sides.upstream, &sides.base) else {
            return Err(Failure::new("sync needs the upstream that ours was last synced with")
                .help("give --base OLD_UPSTREAM, or the pair's base in kcheck.toml"));
        };
        let read = [upstream, base, ours].into_iter().try_for_each(Loaded::require_all_read);
        read.map_err(|failure| failure.help("mend it, then sync"))?;
        merged.push((patches.with(Merge { job, workspace, ours, upstream, base, take }.run(&mut revision)?), ours));
    }
    if take.is_some_and(|(_, selection)| selection.is_narrowed()) && merged.iter().all(|(it, _)| !it.has_selected) {
        return Err(Failure::new("no conflict matches --object and --path").help("`kcheck sync` alone lists them"));
    }
    let checked = merged.iter().map(|(it, ours)| Checked::new(it.outcome.clone(), it.edited.as_ref().unwrap_or(ours)));
    let mut outcome = workspace.plan.policy.apply(checked.collect());
    mark_waived(&mut outcome);
    outcome.reviews.extend(merged.iter_mut().filter_map(|(it, _)| it.review.take()));
    if !will_write {
        let entries = outcome.account.iter_mut().flatten();
        entries
            .zip(merged.iter().flat_map(|(it, _)| &it.first_places))
            .for_each(|(entry, place)| entry.place = place.clone());
        super::revise::move_back(&mut outcome, merged.iter().flat_map(|(it, _)| &it.first_findings));
    }
    Ok(Revised { outcome, revision, changes: merged.iter().map(|(it, _)| it.changes).sum() })
}

/// A task whose finding the user's policy has removed or lowered fails nothing.
fn mark_waived(outcome: &mut Outcome) {
    let errors = outcome.findings.iter().filter(|finding| finding.severity == Severity::Error);
    let errors: HashSet<_> =
        errors.map(|finding| (&finding.place.file.name, finding.place.span, &finding.path)).collect();
    for task in outcome.account.iter_mut().flatten().flat_map(|entry| &mut entry.tasks) {
        task.is_waived |= !errors.contains(&(&task.place.file.name, task.place.span, &task.path));
    }
}
