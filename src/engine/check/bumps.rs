//! Finds the *bumps* of a job: the remote charts whose version differs from that at an earlier commit.
//!
//! A bump changes one line, and may break what is written in other files. This file reports the values that the new
//! version no longer reads, a version that does not exist, and the bumps that could not be checked.
//! `bump_regressions.rs` judges what a bump does to the chart's objects.

use std::collections::BTreeSet;

use rayon::prelude::*;

use crate::engine::plan::Job;
use crate::engine::workspace::Sides;
use crate::finding::{Finding, Severity};
use crate::helm::{self, BumpSide, LostValue, UNREAD_VALUE, UsedChart};
use crate::model::Skipped;
use crate::outcome::Outcome;
use crate::read::{ChartUse, Loaded};
use crate::remote::{self, RemoteChart};
use crate::rules::DANGLING_REFERENCE;
use crate::settings::Settings;

/// One use of a chart, at an earlier commit and now.
pub struct Bump<'a> {
    pub old: Version<'a>,
    pub new: Version<'a>,
    /// The earlier commit, as the user would name it.
    revision: &'a str,
}

/// One side of a bump.
#[derive(Clone)]
pub struct Version<'a> {
    pub usage: ChartUse<'a>,
    pub loaded: &'a Loaded,
    pub settings: &'a Settings,
}

/// The job's bumps against each earlier commit that could be read. A version that does not exist is added to `outcome`.
pub fn find<'a>(job: &'a Job, sides: &'a Sides, outcome: &mut Outcome) -> Vec<Bump<'a>> {
    if job.earlier.is_empty() {
        return Vec::new();
    }
    let now = versions_in(&sides.ours, &job.ours.settings);

    let mut bumps = Vec::new();
    let mut old_charts = Vec::new();
    for (manifests, read_result) in job.earlier.iter().zip(&sides.earlier) {
        let Ok(loaded) = read_result else {
            continue;
        };
        let before = versions_in(loaded, &manifests.settings);
        old_charts.extend(before.iter().map(|old| old.chart().clone()));

        for new in &now {
            if let Some(old) = replaced_by(new, &before) {
                bumps.push(Bump {
                    old: old.clone(),
                    new: new.clone(),
                    revision: manifests.view.revision().unwrap_or("REV"),
                });
            }
        }
    }

    for new in &now {
        if new.is_missing() && !old_charts.contains(new.chart()) {
            outcome.findings.extend(no_such_version(&new.usage.used));
        }
    }
    bumps
}

fn versions_in<'a>(loaded: &'a Loaded, settings: &'a Settings) -> Vec<Version<'a>> {
    let uses = loaded.chart_uses(settings).into_iter();
    uses.map(|usage| Version {
        usage,
        loaded,
        settings,
    })
    .collect()
}

/// The same use of a chart at an earlier commit, if that named another version or repository.
fn replaced_by<'v, 'a>(new: &Version<'_>, before: &'v [Version<'a>]) -> Option<&'v Version<'a>> {
    let mut same_uses = before.iter().filter(|old| old.usage.is_same_as(&new.usage));
    if same_uses.clone().any(|old| old.chart() == new.chart()) {
        return None;
    }
    same_uses.next()
}

/// The error for a version that a fetch has found its repository not to have.
fn no_such_version(used: &UsedChart) -> Option<Finding> {
    if !remote::lacks_version(&used.chart) {
        return None;
    }

    let message = format!("the chart's repository has no {}", used.chart.label());
    let mut finding = Finding::new(DANGLING_REFERENCE, used.named_at.clone(), message);
    finding.level(Severity::Error);
    finding
        .help("name a version that it has, or run `kcheck fetch` if this one has come out since");
    Some(finding)
}

/// Reports the keys that the bumps leave without effect. Each is related to its bump, so that a commit of the version
/// alone is blamed for it.
pub fn report_lost_values(bumps: &[Bump<'_>], findings: &mut Vec<Finding>) {
    let lost: Vec<Vec<LostValue>> = bumps.par_iter().map(Bump::lost_values).collect();

    for (bump, values) in bumps.iter().zip(lost) {
        for value in values {
            let is_same = |finding: &Finding| {
                finding.rule == UNREAD_VALUE && finding.place.order() == value.place.order()
            };
            if !findings.iter().any(is_same) {
                let message = format!("{} has no effect", value.name);
                findings.push(Finding::new(UNREAD_VALUE, value.place.clone(), message));
            }

            for finding in findings.iter_mut().filter(|finding| is_same(finding)) {
                bump.explain(&value, finding);
            }
        }
    }
}

/// Lists the bumps for which a chart is not at hand.
pub fn list_unchecked(bumps: &[Bump<'_>], skipped: &mut BTreeSet<Skipped>) {
    for bump in bumps {
        if !bump.old.is_missing() && !bump.new.is_missing() {
            continue;
        }

        skipped.insert(Skipped {
            file: bump.new.usage.used.named_at.file.name.clone(),
            reason: format!(
                "{} was not checked; `kcheck fetch --since {}` gets both charts",
                bump.name(),
                bump.revision
            ),
        });
    }
}

impl Bump<'_> {
    /// As in `the bump of web from 1.0.0 to 2.0.0`.
    pub fn name(&self) -> String {
        let old = self.old.chart();
        let new = self.new.chart();

        if old.version == new.version {
            return format!("the new source of {}", new.label());
        }
        let from = version_name(old);
        let to = version_name(new);
        format!("the bump of {} from {from} to {to}", new.name)
    }

    fn lost_values(&self) -> Vec<LostValue> {
        if self.old.is_missing() || self.new.is_missing() {
            return Vec::new();
        }
        helm::lost_values(&self.new.usage.used, self.old.side(), self.new.side())
    }

    fn explain(&self, value: &LostValue, finding: &mut Finding) {
        let note = format!("since {}", self.name());
        if finding.notes.contains(&note) {
            return;
        }
        finding.note(note);
        finding.related(self.new.usage.used.named_at.clone(), "the bump");

        let chart = self.new.chart().label();
        match &value.moved_to {
            Some(key) => finding.help(format!("{chart} has {key} in its place: set that")),
            None => finding.help(format!(
                "see the release notes of {chart} for what takes its place, or remove it"
            )),
        };
    }
}

fn version_name(chart: &RemoteChart) -> &str {
    if chart.version.is_empty() {
        return "the latest";
    }
    &chart.version
}

impl Version<'_> {
    pub fn chart(&self) -> &RemoteChart {
        &self.usage.used.chart
    }

    /// Whether the chart is not at hand.
    fn is_missing(&self) -> bool {
        !self.usage.is_rendered && remote::package(self.chart(), self.settings).is_none()
    }

    fn side(&self) -> BumpSide<'_> {
        BumpSide {
            release: &self.usage.release,
            view: self.usage.view,
            settings: self.settings,
            objects: self.usage.objects,
            findings: &self.loaded.findings,
        }
    }
}
