//! Records today's drift in the ledger.

use std::path::Path;

use super::Plan;
use crate::failure::{Failure, Result};
use crate::finding::{Causes, Drift};
use crate::policy::{Amendment, Ledger, Review, glob_matches};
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
pub fn accept(plan: &Plan, path: &str, selection: &Selection<'_>) -> Result<String> {
    let existing = Plan::read_ledger(path)?;
    let is_new = existing.is_none();
    let ledger = existing.unwrap_or_else(|| Ledger::empty(path));
    let mut review = Review::new(&ledger);
    let mut amendment = Amendment::new(&review);
    let (mut said, mut selected) = (String::new(), 0);
    for job in &plan.jobs {
        let sides = job.read()?;
        let mut outcome = job.check(sides)?;
        if let Some(unread) = outcome.findings.iter().find(|finding| finding.rule == crate::load::SYNTAX_ERROR) {
            let failure = Failure::new(format!("{}: {}", unread.place, unread.message));
            return Err(failure.help("mend it first, or its object would be recorded as removed"));
        }
        outcome = outcome.finish();
        let outdated = review.mark(&mut outcome.drift, job.name.as_deref(), plan.has_every_pair);
        let regressions = Causes::of(&outcome.findings);
        for (drift, outdated) in outcome.drift.iter().zip(outdated).filter(|(drift, _)| selection.includes(drift)) {
            selected += 1;
            if let (Some(reason), false) = (selection.reason, drift.accepted) {
                amendment.accept(drift, outdated, job.name.as_deref(), reason);
                if regressions.include(drift) {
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
