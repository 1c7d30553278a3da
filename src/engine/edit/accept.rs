//! Records today's drift in the ledger.

use std::collections::BTreeSet;
use std::path::Path;

use crate::engine::workspace::Workspace;
use crate::failure::{Failure, Result};
use crate::files::View;
use crate::finding::{Causes, Needs};
use crate::model::Skipped;
use crate::policy::{Amendment, Ledger, Review, Selection, with_own_grants};
use crate::read::Loaded;
use crate::text::{atomic, count};

pub struct Acceptance<'a> {
    /// Why the drift is intended. Without a reason, nothing is accepted.
    pub reason: Option<&'a str>,
    pub selection: Selection<'a>,
    pub prune: bool,
}

/// Gives what to tell the user.
pub fn accept(
    workspace: &Workspace,
    view: &View,
    path: &str,
    acceptance: &Acceptance<'_>,
) -> Result<String> {
    let Acceptance {
        reason,
        selection,
        prune,
    } = acceptance;
    for (_, sides) in workspace.jobs() {
        let advise = |failure: Failure| {
            failure.help("mend it first, or its object would be recorded as removed")
        };
        [&sides.ours]
            .into_iter()
            .chain(&sides.upstream)
            .try_for_each(Loaded::require_all_read)
            .map_err(advise)?;
    }
    let existing = Ledger::read(view, path)?;
    let is_new = existing.is_none();
    let ledger = existing.unwrap_or_else(|| Ledger::empty(path));
    let mut review = Review::new(&ledger, workspace.plan.policy.has_every_pair);
    let mut amendment = Amendment::new(&ledger);
    let (mut said, mut selected) = (String::new(), 0);
    for mut job in workspace.checked()? {
        let mut outcome = std::mem::take(&mut job.outcome).finish();
        let standings = review.mark(&mut outcome.drift, &job.ours.bundle, job.pair);
        review.note_compared(&job);
        let missed: Vec<_> = outcome
            .findings
            .extract_if(.., |finding| finding.rule.needs == Needs::Base)
            .collect();
        let missed = Causes::of(&missed);
        outcome
            .findings
            .retain(|finding| finding.rule.needs == Needs::Before);
        let (regressions, recent) = (Causes::of(&outcome.findings), Causes::of(&job.regressions));
        for (drift, standing) in outcome
            .drift
            .iter()
            .zip(standings)
            .filter(|(drift, _)| selection.includes(&drift.object, &drift.path))
        {
            selected += 1;
            // A glob that covers a regression does not accept it, so it gets an entry of its own.
            let is_regression = regressions.include(drift) || recent.include(drift);
            let is_new_grant = standing.is_unseen_grant && missed.include(drift);
            let is_open = !drift.accepted || is_regression && !standing.is_exact || is_new_grant;
            if let Some(reason) = reason.filter(|_| is_open) {
                let valued = with_own_grants(drift, &job.ours.bundle);
                amendment.accept(&valued, is_regression, standing.outdated, job.pair, reason);
                if is_regression {
                    said += &format!("Accepted a regression: {} {}\n", drift.object, drift.path);
                }
            }
        }
    }
    if selected == 0 && selection.is_narrowed() {
        return Err(Failure::new("no difference matches --object and --path")
            .help("`kcheck compare --all` lists them"));
    }
    review
        .stale()
        .filter(|_| *prune)
        .for_each(|position| amendment.prune(position));

    let unread: BTreeSet<Skipped> = workspace.left_unread().into_iter().collect();
    for Skipped { file, reason } in unread {
        said += &format!("Skipped {file}: {reason}\n");
    }
    if *prune && review.count_in_doubt() > 0 {
        said += &format!(
            "Kept {} that may be in what was skipped.\n",
            count(review.count_in_doubt(), "difference")
        );
    }

    let (added, updated, pruned) = (amendment.added, amendment.updated, amendment.pruned);
    if added + updated + pruned > 0 || is_new && reason.is_some() {
        let is_as_read = |_: &Path| {
            Ok(Ledger::read(view, path)?
                .map_or(is_new, |now| !is_new && now.file.text == ledger.file.text))
        };
        atomic::replace_all(&[(path.into(), amendment.finish()?)], is_as_read)?;
    }
    Ok(format!(
        "{said}{path}: {} added, {updated} updated, {pruned} pruned.\n",
        count(added, "difference")
    ))
}
