//! Records today's drift in the ledger.

use std::path::Path;

use super::workspace::Workspace;
use crate::failure::{Failure, Result};
use crate::files::View;
use crate::finding::{Causes, Drift, Needs};
use crate::policy::{Amendment, Ledger, Review, glob_matches};
use crate::read::Loaded;
use crate::text::{atomic, count};

pub struct Selection<'a> {
    /// With none, nothing is accepted.
    pub reason: Option<&'a str>,
    pub objects: &'a [String],
    pub paths: &'a [String],
    pub prune: bool,
}

impl Selection<'_> {
    fn includes(&self, drift: &Drift) -> bool {
        let (object, path) = (&drift.object, drift.path.to_string());
        let names = [
            object.to_string(),
            format!("{} {}", object.kind, object.name),
            format!("{}/{}", object.kind, object.name),
            object.kind.clone(),
            object.name.clone(),
        ];
        let is_below =
            |glob: &String| ["", ".*", "[*"].iter().any(|rest| glob_matches(&format!("{glob}{rest}"), &path));
        (self.objects.is_empty() || self.objects.iter().any(|glob| names.iter().any(|name| glob_matches(glob, name))))
            && (self.paths.is_empty() || self.paths.iter().any(is_below))
    }
}

/// Gives what to tell the user.
pub fn accept(workspace: &Workspace, view: &View, path: &str, selection: &Selection<'_>) -> Result<String> {
    for (_, sides) in workspace.jobs() {
        let advise = |failure: Failure| failure.help("mend it first, or its object would be recorded as removed");
        [&sides.ours].into_iter().chain(&sides.upstream).try_for_each(Loaded::require_all_read).map_err(advise)?;
    }
    let existing = Ledger::read(view, path)?;
    let is_new = existing.is_none();
    let ledger = existing.unwrap_or_else(|| Ledger::empty(path));
    let mut review = Review::new(&ledger, workspace.plan.policy.has_every_pair);
    let mut amendment = Amendment::new(&ledger);
    let (mut said, mut selected) = (String::new(), 0);
    for job in workspace.checked()? {
        review.note_compared(&job);
        let mut outcome = job.outcome.finish();
        let standings = review.mark(&mut outcome.drift, job.pair);
        outcome.findings.retain(|finding| finding.rule.needs == Needs::Before);
        let (regressions, recent) = (Causes::of(&outcome.findings), Causes::of(&job.regressions));
        for (drift, standing) in outcome.drift.iter().zip(standings).filter(|(drift, _)| selection.includes(drift)) {
            selected += 1;
            // A glob that covers a regression does not accept it, so it gets an entry of its own.
            let is_regression = regressions.include(drift) || recent.include(drift);
            let is_open = !drift.accepted || is_regression && !standing.is_exact;
            if let Some(reason) = selection.reason.filter(|_| is_open) {
                amendment.accept(drift, standing.outdated, job.pair, reason);
                if is_regression {
                    said += &format!("Accepted a regression: {} {}\n", drift.object, drift.path);
                }
            }
        }
    }
    if selected == 0 && !(selection.objects.is_empty() && selection.paths.is_empty()) {
        return Err(Failure::new("no difference matches --object and --path").help("`kcheck compare --all` lists them"));
    }
    review.stale().filter(|_| selection.prune).for_each(|entry| amendment.prune(entry));
    let (added, updated, pruned) = (amendment.added, amendment.updated, amendment.pruned);
    if added + updated + pruned > 0 || is_new && selection.reason.is_some() {
        atomic::write(Path::new(path), amendment.finish()?)?;
    }
    Ok(format!("{said}{path}: {} added, {updated} updated, {pruned} pruned.\n", count(added, "difference")))
}
