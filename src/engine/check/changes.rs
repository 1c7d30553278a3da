//! Says what a change does to each unit (a cluster, an overlay, a chart with its values, or the loose files), by comparing
//! what the unit rendered before with what it renders now.
//!
//! Each unit gives its differences and a review of them in words. A line of the review that several units share is then
//! said once, with their names.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::{causes, compare, restarts, review};
use crate::diff::{self, Comparison};
use crate::engine::plan::Job;
use crate::engine::workspace::{Definitions, Sides, Workspace};
use crate::finding::{Drift, Finding, Line, Review, Severity};
use crate::load::SYNTAX_ERROR;
use crate::model::Skipped;
use crate::outcome::{Outcome, Tally};
use crate::policy::cut_private_values;
use crate::read::{Loaded, UnseenParts};
use crate::settings::{Mapping, Settings};

impl Workspace {
    /// The differences and the review of each job against its earlier commit. Nothing is linted.
    pub fn changes(&self) -> Outcome {
        let jobs = self.plan.jobs.par_iter().zip(&self.sides);
        let of_each: Vec<Outcome> = jobs
            .map(|(job, sides)| of_unit(job, sides, &self.definitions))
            .collect();

        let mut all = Outcome {
            is_of_change: true,
            tally: Some(Tally::default()),
            ..Outcome::default()
        };
        for outcome in of_each {
            all.extend(outcome);
        }

        all.reviews = said_once(std::mem::take(&mut all.reviews));
        all
    }
}

fn of_unit(job: &Job, sides: &Sides, definitions: &Definitions) -> Outcome {
    let now = &sides.ours;
    let unit = unit_name(job);

    let nothing = Loaded::default();
    let before = match sides.earlier.first() {
        Some(Ok(before)) => before,
        None => &nothing,
        Some(Err(failure)) => return not_compared(unit, &failure.message),
    };

    // The config file's mapping leads from upstream's names to ours, and both of these sides are ours.
    let settings = Settings {
        mapping: Mapping::default(),
        ..job.ours.settings.clone()
    };
    let crds = definitions.for_bundle(&now.bundle);
    let context = diff::Context::new(&before.bundle, &now.bundle, &crds, &settings);
    let mut comparison = diff::compare(&before.bundle, &now.bundle, &context.of_one_project());

    let mut outcome = what_was_not_rendered(job, before, now);
    if outcome.has_unrendered_part() {
        let unseen = drop_unseen(&mut comparison, before, now);
        if unseen > 0 {
            outcome.unchecked.insert(compare::ON_ONE_SIDE, unseen);
        }
    }

    outcome.drift = drift_of(&comparison, &unit);

    let restarts = restarts::line(&comparison);
    for pair in &mut comparison.pairs {
        pair.differences.retain(|it| !it.path.is_version_mark());
    }

    outcome.tally = Some(compare::tally(&comparison));

    let mut review = review::of_change(job, &comparison, &now.bundle, unit);
    review.lines.extend(restarts);
    outcome.reviews.push(review);

    cut_private_values(&mut outcome, [before, now].into_iter());
    outcome
}

/// The name that `show --units` gives a job.
fn unit_name(job: &Job) -> String {
    match &job.ours.unit {
        Some(unit) if !unit.is_loose() => unit.name.clone(),
        _ => job.ours.paths.join(" "),
    }
}

fn not_compared(unit: String, why: &str) -> Outcome {
    let skipped = Skipped {
        file: unit,
        reason: format!("not compared: {why}"),
    };

    Outcome {
        skipped: vec![skipped],
        ..Outcome::default()
    }
}

/// The releases, builds and files that one side or both did not give.
fn what_was_not_rendered(job: &Job, before: &Loaded, now: &Loaded) -> Outcome {
    let coverage_of = |side: &Loaded| match &job.focus {
        Some(changed) => side.coverage_of(changed),
        None => side.coverage(),
    };

    let mut outcome = Outcome {
        coverage: coverage_of(now),
        ..Outcome::default()
    };

    let unrendered_now = outcome.coverage.skipped();
    for skipped in coverage_of(before).skipped() {
        if unrendered_now.iter().all(|it| it.reason != skipped.reason) {
            outcome.skipped.push(skipped);
        }
    }

    // A fault that the change does not touch hides the same objects on both sides.
    let is_touched = |finding: &&Finding| match (&job.focus, &finding.failed_build) {
        (None, _) => true,
        (Some(_), Some(build)) => unrendered_now
            .iter()
            .any(|it| it.file == build.root.file.name),
        (Some(changed), None) => changed.touches_name(&finding.place.file.name),
    };

    for fault in now.unread().filter(is_touched) {
        if fault.severity == Severity::Error {
            let mut finding = fault.clone();
            finding.downgrade("so its objects were not compared");
            outcome.findings.push(finding);
        }
    }

    let old_faults = before.unread().filter(|it| it.rule == SYNTAX_ERROR);
    for fault in old_faults.filter(is_touched) {
        outcome.skipped.push(Skipped {
            file: fault.place.file.name.clone(),
            reason: "it does not parse".to_owned(),
        });
    }
    outcome
}

/// Drops the objects that only seem to come or go, because the other side did not render what makes them. Returns how
/// many those are.
fn drop_unseen(comparison: &mut Comparison<'_>, before: &Loaded, now: &Loaded) -> usize {
    let count = |comparison: &Comparison<'_>| comparison.added.len() + comparison.removed.len();
    let count_before = count(comparison);

    let unseen_now = UnseenParts {
        earlier: Some(before),
        now,
    };
    comparison.removed.retain(|it| !unseen_now.may_hold(&it[0]));

    let unseen_before = UnseenParts {
        earlier: Some(now),
        now: before,
    };
    comparison
        .added
        .retain(|it| !unseen_before.may_hold(&it[0]));

    count_before - count(comparison)
}

fn drift_of(comparison: &Comparison<'_>, unit: &str) -> Vec<Drift> {
    let mut all = causes::drift(comparison);
    for drift in &mut all {
        drift.unit = Some(unit.to_owned());
    }
    all
}

/// One review for each set of units that share some lines. The smallest sets come first, so that what reaches one
/// cluster alone stands out.
fn said_once(of_each_unit: Vec<Review>) -> Vec<Review> {
    let Some(first) = of_each_unit.first().cloned() else {
        return Vec::new();
    };

    let mut lines: Vec<(Line, Vec<String>)> = Vec::new();
    let mut positions = HashMap::default();
    for review in of_each_unit {
        for line in review.lines {
            let key = (line.topic, line.words.clone(), line.text.clone());
            let position = *positions.entry(key).or_insert(lines.len());
            if position == lines.len() {
                lines.push((line, Vec::new()));
            } else {
                add_differences(&mut lines[position].0, line);
            }
            lines[position].1.extend_from_slice(&review.units);
        }
    }

    let mut by_units: BTreeMap<(usize, Vec<String>), Vec<Line>> = BTreeMap::new();
    for (line, mut units) in lines {
        units.dedup();
        by_units.entry((units.len(), units)).or_default().push(line);
    }

    let mut reviews = Vec::new();
    for ((_, units), mut lines) in by_units {
        lines.sort_by_key(|line| (line.topic, std::cmp::Reverse(line.weight)));
        reviews.push(Review {
            units,
            lines,
            ..first.clone()
        });
    }
    reviews
}

/// The same words may stand for objects of other names in another unit.
fn add_differences(kept: &mut Line, repeat: Line) {
    let known: HashSet<_> = kept.differences.iter().cloned().collect();
    let others = repeat.differences.into_iter();
    kept.differences
        .extend(others.filter(|it| !known.contains(it)));
}
