//! The drift from upstream, and the regressions in it.

use super::review;
use crate::diff::{self, Comparison, History, RemovedObject};
use crate::engine::plan::Job;
use crate::engine::workspace::Sides;
use crate::finding::{Causes, Finding, Needs};
use crate::model::{Bundle, Crds};
use crate::outcome::{Outcome, Tally};
use crate::read::Loaded;
use crate::rules::{self, Inputs, upgrade, upstream_change};

pub fn check(job: &Job, sides: &Sides, named_crds: &Bundle, inputs: &Inputs<'_>) -> Outcome {
    let Some(upstream) = &sides.upstream else {
        return Outcome::default();
    };
    // Upstream is not linted, but a document of its that could not be read was not compared either.
    let unread: Vec<Finding> = [upstream]
        .into_iter()
        .chain(&sides.base)
        .flat_map(Loaded::unread)
        .cloned()
        .collect();
    // Every object of a build that failed would be taken for one that is gone.
    if [upstream, &sides.ours]
        .into_iter()
        .chain(&sides.base)
        .any(|side| side.failed_builds().next().is_some())
    {
        return Outcome {
            findings: unread,
            ..Outcome::default()
        };
    }
    let crds = Crds::new(&[&sides.ours.bundle, &upstream.bundle, named_crds]);
    let context = diff::Context::new(&upstream.bundle, &sides.ours.bundle, &crds, inputs.settings);
    let base = sides.base.as_ref().map(|base| {
        (
            &base.bundle,
            History::of_upstream(&base.bundle, &upstream.bundle, &context),
        )
    });
    let history = base
        .as_ref()
        .map(|(base, theirs)| History::new(theirs, base, &sides.ours.bundle, &context));
    let context = history
        .as_ref()
        .map_or_else(|| context.clone(), |history| history.context(&context));
    let mut comparison = diff::compare(&upstream.bundle, &sides.ours.bundle, &context);
    if inputs.settings.partial {
        comparison.removed.clear();
    }
    let mut findings = rules::check_comparison(&comparison, inputs);
    let mut drift = comparison.drift();
    let mut reviews = Vec::from_iter(
        (job.is_reviewed && base.is_none())
            .then(|| review::of_sides(job, &comparison, &sides.ours.bundle)),
    );
    if let Some(history) = &history {
        findings.retain(upgrade::holds_with_a_base);
        let sorted = history.sort(&comparison);
        let theirs = base
            .iter()
            .filter(|_| job.is_reviewed)
            .map(|(_, theirs)| theirs);
        reviews.extend(theirs.map(|theirs| {
            review::of_upgrade(job, [theirs, &comparison], &sorted, &upstream.bundle)
        }));
        drift.extend(sorted.drift_in_branches());
        // A regression already says what missing that change does.
        let reported = Causes::of(&findings);
        let is_reported = |finding: &Finding| {
            finding
                .object
                .as_ref()
                .is_some_and(|object| reported.overlap(object, &finding.path))
        };
        findings.extend(
            upstream_change::check(&sorted)
                .into_iter()
                .filter(|finding| !is_reported(finding)),
        );
        findings.extend(upgrade::check_due(&sorted, inputs));
        if let Some(file) = sides
            .base
            .as_ref()
            .and_then(|base| upstream.unread_file(base))
        {
            doubt_removals(&mut findings, &sorted.removed_objects, file);
        }
    }
    findings.extend(unread);
    let skipped = upstream.bundle.skipped.clone();
    Outcome {
        findings,
        skipped,
        drift,
        reviews,
        tally: Some(tally(&comparison)),
        ..Outcome::default()
    }
}

/// What upstream seems to have removed may be in a file that was not read, so nobody is told to remove it.
fn doubt_removals(findings: &mut [Finding], removed: &[RemovedObject<'_>], unread_file: &str) {
    for finding in findings
        .iter_mut()
        .filter(|finding| finding.rule.needs == Needs::Base)
    {
        if removed
            .iter()
            .any(|removed| finding.object.as_ref() == Some(&removed.ours[0].identity))
        {
            finding.help(format!(
                "it may still be in {unread_file}, which was not read: look there first"
            ));
        }
    }
}

fn tally(comparison: &Comparison<'_>) -> Tally {
    let equal = comparison
        .pairs
        .iter()
        .filter(|pair| pair.differences.is_empty())
        .count();
    Tally {
        equal,
        changed: comparison.pairs.len() - equal,
        added: comparison.added.len(),
        removed: comparison.removed.len(),
    }
}
