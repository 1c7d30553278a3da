//! Compares ours (the user's copy) with upstream, and returns the drift (the differences in meaning) and the findings
//! about it.
//!
//! Without a base, the comparison is two-way: the change rules judge ours as if it were applied over upstream. With a
//! base, which is the release that ours last followed, it is three-way. That separates upstream's changes from our own,
//! so the findings are about the changes that ours has missed, and about what taking them would do.

use super::{causes, environments, review};
use crate::diff::{self, Comparison, History, RemovedObject, ThreeWay};
use crate::engine::plan::Job;
use crate::engine::workspace::Sides;
use crate::finding::{Causes, Finding, Needs, Unchecked};
use crate::model::{Bundle, Crds};
use crate::outcome::{Outcome, Tally};
use crate::read::Loaded;
use crate::rules::{self, Inputs, upgrade, upstream_change};

pub(super) const ON_ONE_SIDE: Unchecked = Unchecked {
    noun: "object",
    why: "that one side did not render",
};

/// Compares a job's sides. The outcome has no tally if there is no upstream, or if a build failed.
pub fn check(job: &Job, sides: &Sides, named_crds: &Bundle, inputs: &Inputs<'_>) -> Outcome {
    let Some(upstream) = &sides.upstream else {
        return Outcome::default();
    };

    // Upstream is not linted, but an upstream document that could not be read was not compared either.
    let mut unread: Vec<Finding> = upstream.unread().cloned().collect();
    if let Some(base) = &sides.base {
        unread.extend(base.unread().cloned());
    }

    // Every object of a build that failed would be taken for a deleted object.
    let mut all_sides = [upstream, &sides.ours].into_iter().chain(&sides.base);
    let has_failed = all_sides.any(|side| side.failed_builds().next().is_some());
    if has_failed && !job.compares_environments {
        return Outcome {
            findings: unread,
            ..Outcome::default()
        };
    }

    let ours = &sides.ours.bundle;
    let crds = Crds::new(&[ours, &upstream.bundle, named_crds]);
    let context = diff::Context::new(&upstream.bundle, ours, &crds, inputs.settings);
    let comparer = Comparer {
        job,
        upstream,
        ours,
        inputs,
    };

    let mut outcome = match &sides.base {
        Some(base) => comparer.three_way(base, &context),
        None if job.upstream_unit.is_some() || job.ours.unit.is_some() => {
            comparer.of_units(&sides.ours, &context)
        }
        None => comparer.two_way(&context),
    };
    outcome.findings.extend(unread);
    outcome.skipped = upstream.bundle.skipped.clone();
    outcome
}

/// The two sides that are compared, with or without a base.
struct Comparer<'a, 'i> {
    job: &'a Job,
    upstream: &'a Loaded,
    ours: &'a Bundle,
    inputs: &'a Inputs<'i>,
}

impl<'a> Comparer<'a, '_> {
    fn two_way(&self, context: &diff::Context<'a>) -> Outcome {
        let upstream_to_ours = self.compare(context);
        let mut outcome = self.judge(&upstream_to_ours);

        if self.job.is_reviewed {
            let review = review::of_sides(self.job, &upstream_to_ours, self.ours);
            outcome.reviews.push(review);
        }
        outcome
    }

    fn of_units(&self, ours: &Loaded, context: &diff::Context<'a>) -> Outcome {
        let aliases = environments::aliases(self.job, self.upstream, ours);
        let mut comparison = self.compare(&context.clone().with_aliases(&aliases));
        let unseen = environments::drop_unseen(&mut comparison, self.upstream, ours);

        let mut outcome = Outcome {
            drift: causes::drift(&comparison),
            tally: Some(tally(&comparison)),
            reviews: vec![review::of_sides(self.job, &comparison, self.ours)],
            coverage: self.upstream.coverage(),
            ..Outcome::default()
        };
        if unseen > 0 {
            outcome.unchecked.insert(ON_ONE_SIDE, unseen);
        }
        if !self.job.compares_environments {
            outcome.findings = rules::check_comparison(&comparison, self.inputs);
        }
        outcome
    }

    fn three_way(&self, base: &'a Loaded, context: &diff::Context<'a>) -> Outcome {
        let upstream = &self.upstream.bundle;
        let base_to_upstream = History::base_to_upstream(&base.bundle, upstream, context);
        let history = History::new(&base_to_upstream, &base.bundle, self.ours, context);

        let upstream_to_ours = self.compare(&history.context(context));
        let mut outcome = self.judge(&upstream_to_ours);
        outcome.findings.retain(upgrade::holds_with_a_base);

        let three_way = history.three_way(&upstream_to_ours);
        if self.job.is_reviewed {
            let review = review::of_upgrade(
                self.job,
                &base_to_upstream,
                &upstream_to_ours,
                &three_way,
                upstream,
            );
            outcome.reviews.push(review);
        }
        outcome.drift.extend(three_way.drift_in_branches());

        let findings = &mut outcome.findings;
        add_upstream_changes(findings, &three_way);
        findings.extend(upgrade::check_missed(&three_way, self.inputs));

        if let Some(file) = self.upstream.unread_file(base) {
            doubt_removals(findings, &three_way.removed_objects, file);
        }
        outcome
    }

    fn compare<'c>(&self, context: &diff::Context<'c>) -> Comparison<'c>
    where
        'a: 'c,
    {
        let mut comparison = diff::compare(&self.upstream.bundle, self.ours, context);

        // Where ours is only part of what is applied together, what it lacks may be in the other part.
        if self.inputs.settings.partial {
            comparison.removed.clear();
        }
        comparison
    }

    /// The drift of a comparison, and what the change rules find in it.
    fn judge(&self, comparison: &Comparison<'_>) -> Outcome {
        Outcome {
            findings: rules::check_comparison(comparison, self.inputs),
            drift: comparison.drift(),
            tally: Some(tally(comparison)),
            ..Outcome::default()
        }
    }
}

/// Adds the findings on upstream's changes that ours lacks, except where a regression already says what missing that
/// change does.
fn add_upstream_changes(findings: &mut Vec<Finding>, three_way: &ThreeWay<'_>) {
    let reported = Causes::of(findings.as_slice());

    for finding in upstream_change::check(three_way) {
        let is_reported = match &finding.object {
            Some(object) => reported.overlap(object, &finding.path),
            None => false,
        };
        if !is_reported {
            findings.push(finding);
        }
    }
}

/// What upstream seems to have removed may be in a file that was not read, so nobody is told to remove it.
fn doubt_removals(findings: &mut [Finding], removed: &[RemovedObject<'_>], unread_file: &str) {
    for finding in findings {
        if finding.rule.needs != Needs::Base {
            continue;
        }
        let Some(object) = &finding.object else {
            continue;
        };

        if removed.iter().any(|gone| gone.ours[0].identity == *object) {
            finding.help(format!(
                "it may still be in {unread_file}, which was not read: look there first"
            ));
        }
    }
}

/// Counts the objects that are equal, changed, added and removed.
pub(super) fn tally(comparison: &Comparison<'_>) -> Tally {
    let pairs = comparison.pairs.iter();
    let equal = pairs.filter(|pair| pair.differences.is_empty()).count();

    Tally {
        equal,
        changed: comparison.pairs.len() - equal,
        added: comparison.added.len(),
        removed: comparison.removed.len(),
    }
}
