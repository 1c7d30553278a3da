//! Finds the regressions of our files against themselves at an earlier commit, here called a *parent*.
//!
//! 1. What cannot be compared, such as a parent that does not build, is listed as skipped.
//! 2. Ours, the user's manifests as they are now, is compared with each parent. The change rules judge the differences,
//!    and `data_loss` the objects that are deleted. For that it is shown every job (every set of manifests that is
//!    checked in this run). An object that lies in a file that was not read is not gone.
//!    `bump_regressions` keeps those of a remote chart's new version that harm its user.
//! 3. A merge has several parents, and is not blamed for what one of them had already done.
//! 4. Some regressions are only warnings when the change is upstream's.

use std::sync::LazyLock;

use foldhash::HashMap;

use super::bump_regressions;
use super::bumps::{self, Bump};
use crate::diff;
use crate::engine::plan::{Job, is_under};
use crate::engine::workspace::Sides;
use crate::failure::Result;
use crate::files::Gap;
use crate::finding::{Change, Drift, Finding, Side};
use crate::model::{Bundle, Identity, Object, Skipped};
use crate::outcome::Outcome;
use crate::read::{Loaded, Manifests, UnseenParts};
use crate::rules::deletion::{AllUnits, UnitChange};
use crate::rules::{self, Inputs, data_loss};
use crate::settings::{Mapping, Settings};

/// The job's regressions against its earlier commits. What could not be compared is added to `outcome` as skipped.
///
/// `all_sides` has the sides of every job, to which an object may have moved.
pub fn regressions(
    job: &Job,
    sides: &Sides,
    all_sides: &[&Sides],
    bumps: &[Bump<'_>],
    inputs: &Inputs<'_>,
    outcome: &mut Outcome,
) -> Vec<Finding> {
    let all_jobs = AllJobs::new(all_sides);
    let is_built = sides.ours.failed_builds().next().is_none();

    if is_built {
        list_uncompared_parents(job, sides, &mut outcome.skipped);
    }
    list_gaps_with_old_objects(sides, &all_jobs, &mut outcome.skipped);
    bumps::list_unchecked(bumps, &mut outcome.unchecked_bumps);

    let is_unread = |object: &Object| all_jobs.gap_with(object).is_some();
    let all_units = all_jobs.units();

    let mut parents = Vec::new();
    for loaded in sides.readable_earlier() {
        let mut regressions = changed_for_the_worse(loaded, inputs);

        if !inputs.settings.partial {
            let unit = UnitChange {
                before: &loaded.bundle,
                now: inputs.bundle,
                unseen: UnseenParts {
                    earlier: Some(loaded),
                    now: &sides.ours,
                },
            };
            regressions.extend(data_loss::check(unit, &all_units, inputs, &is_unread));
        }

        let own_bumps = bumps
            .iter()
            .filter(|it| std::ptr::eq(it.old.loaded, loaded));
        bump_regressions::judge(&own_bumps.collect::<Vec<_>>(), &mut regressions);

        parents.push(Parent {
            loaded,
            regressions,
        });
    }

    let mut regressions = new_to_all(&parents);
    let is_compared = outcome.tally.is_some() && !regressions.is_empty();
    let from_upstream = is_compared.then(|| DriftIndex::new(&outcome.drift));

    for finding in &mut regressions {
        if finding.rule.is_upstreams_call {
            downgrade_if_upstreams(finding, job, from_upstream.as_ref());
        }
    }
    regressions
}

/// What every job of the run has read, to distinguish a deleted object from a moved one.
struct AllJobs<'a> {
    sides: &'a [&'a Sides],
    /// The manifests of those jobs that have paths which were not read.
    with_gaps: Vec<&'a Loaded>,
}

impl<'a> AllJobs<'a> {
    fn new(sides: &'a [&'a Sides]) -> Self {
        let bundles = sides.iter().map(|sides| &sides.ours);
        let with_gaps = bundles.filter(|ours| !ours.gaps().is_empty()).collect();
        Self { sides, with_gaps }
    }

    /// The unread path in which the file of an earlier commit's object still lies.
    fn gap_with(&self, old: &Object) -> Option<&'a Gap> {
        self.with_gaps.iter().find_map(|ours| ours.gap_with(old))
    }

    /// Each job as it was at its first earlier commit, and as it is now.
    fn units(&self) -> AllUnits<'a> {
        static NOTHING: LazyLock<Bundle> = LazyLock::new(Bundle::default);

        let mut units = Vec::new();
        for sides in self.sides {
            let earlier = sides.readable_earlier().next();

            units.push(UnitChange {
                before: earlier.map_or(&*NOTHING, |earlier| &earlier.bundle),
                now: &sides.ours.bundle,
                unseen: UnseenParts {
                    earlier,
                    now: &sides.ours,
                },
            });
        }
        AllUnits(units)
    }
}

/// Ours at one earlier commit, and the regressions against it.
struct Parent<'a> {
    loaded: &'a Loaded,
    regressions: Vec<Finding>,
}

impl Parent<'_> {
    /// Whether the change behind a regression is new to this parent. The regression may have been found against any
    /// parent.
    fn lacks_change(&self, finding: &Finding) -> bool {
        for own in &self.regressions {
            if own.rule == finding.rule && own.object == finding.object && own.path == finding.path
            {
                return true;
            }
        }

        // A parent without the object has not changed it, but may be the one that deleted it.
        if finding.rule == data_loss::DATA_LOSS {
            return false;
        }
        match &finding.object {
            Some(object) => self.loaded.bundle.find(object.key()).is_none(),
            None => true,
        }
    }
}

/// The regressions that none of the parents had already brought about.
fn new_to_all(parents: &[Parent<'_>]) -> Vec<Finding> {
    let is_merge = parents.len() > 1;

    let mut regressions = Vec::new();
    for finding in parents.iter().flat_map(|parent| &parent.regressions) {
        if !is_merge || parents.iter().all(|parent| parent.lacks_change(finding)) {
            regressions.push(finding.clone());
        }
    }
    regressions
}

/// The regressions that the change rules find between a parent and ours.
fn changed_for_the_worse(parent: &Loaded, inputs: &Inputs<'_>) -> Vec<Finding> {
    let old = &parent.bundle;
    let new = inputs.bundle;

    // The config file's mapping leads from upstream's names to ours, and both of these sides are ours.
    let settings = Settings {
        mapping: Mapping::default(),
        ..inputs.settings.clone()
    };
    let context = diff::Context::new(old, new, inputs.crds, &settings).of_one_project();
    let comparison = diff::compare(old, new, &context);

    let mut findings = rules::check_comparison(&comparison, inputs);
    findings.retain(Finding::is_regression);
    if findings.is_empty() {
        return findings;
    }

    let drift = comparison.drift();
    let drift = DriftIndex::new(&drift);
    for finding in &mut findings {
        finding.changes = changes_behind(finding, &drift);
    }
    findings
}

/// The differences that bring a regression about, by which the ledger can accept it.
fn changes_behind(regression: &Finding, drift: &DriftIndex<'_>) -> Vec<Drift> {
    let mut changes: Vec<Drift> = drift.causes_of(regression).cloned().collect();

    // The server also refuses some changes that make no difference in meaning, such as JSON that is laid out anew.
    if changes.is_empty()
        && let Some(object) = &regression.object
    {
        let side = Side {
            value: serde_json::Value::Null,
            place: regression.place.clone(),
        };
        changes.push(Drift {
            change: Change::Changed,
            object: object.clone(),
            path: regression.path.clone(),
            upstream: Some(side.clone()),
            ours: Some(side),
            accepted: false,
            unit: None,
        });
    }
    changes
}

/// Downgrades to a warning a regression that ours shares with upstream, or that is in our copy of upstream's files.
///
/// `from_upstream` is how ours differs from upstream, if the two were compared.
fn downgrade_if_upstreams(
    finding: &mut Finding,
    job: &Job,
    from_upstream: Option<&DriftIndex<'_>>,
) {
    if from_upstream.is_some_and(|drift| drift.causes_of(finding).next().is_none()) {
        finding.downgrade("as upstream has it too");
    }

    let file = &finding.place.file.name;
    if job
        .upstream_paths
        .iter()
        .any(|upstream| is_under(file, upstream))
    {
        finding.downgrade("in upstream's own copy");
    }
}

/// Differences, by the object that has them.
struct DriftIndex<'a>(HashMap<&'a Identity, Vec<&'a Drift>>);

impl<'a> DriftIndex<'a> {
    fn new(all: &'a [Drift]) -> Self {
        let mut by_object = HashMap::<_, Vec<_>>::default();
        for drift in all {
            by_object.entry(&*drift.object).or_default().push(drift);
        }
        Self(by_object)
    }

    /// The differences at the fields that cause a regression.
    fn causes_of(&self, regression: &Finding) -> impl Iterator<Item = &'a Drift> {
        let object = regression.object.as_deref();
        let own = object.and_then(|object| self.0.get(object));

        let is_cause = |drift: &&Drift| regression.causes.iter().any(|it| drift.path.overlaps(it));
        own.into_iter().flatten().copied().filter(is_cause)
    }
}

fn list_uncompared_parents(job: &Job, sides: &Sides, skipped: &mut Vec<Skipped>) {
    for (manifests, parent) in job.earlier.iter().zip(&sides.earlier) {
        for reason in why_not_compared(job, parent) {
            let file = name_of(manifests);
            skipped.push(Skipped { file, reason });
        }
    }
}

/// The reasons why a parent, or some of it, cannot be compared with ours.
fn why_not_compared(job: &Job, parent: &Result<Loaded>) -> Vec<String> {
    let parent = match parent {
        Ok(parent) => parent,
        Err(failure) => return vec![format!("not compared with it: {}", failure.message)],
    };

    // A cluster, overlay or chart that kcheck found itself, or a path in a commit's change, may simply be new.
    let may_be_new = job.ours.may_be_absent || job.focus.is_some();
    if parent.bundle.files == 0 && !may_be_new {
        return vec!["that commit has no manifest there".to_owned()];
    }

    let failures = parent.failed_builds();
    failures
        .map(|failure| format!("not compared with it: {}", failure.message))
        .collect()
}

/// What the report calls a bundle at an earlier commit: its unit's name, or else its paths.
fn name_of(earlier: &Manifests) -> String {
    if let Some(unit) = &earlier.unit
        && !unit.is_loose()
    {
        return earlier.view.name(unit.name.as_ref());
    }

    let paths = earlier.paths.iter();
    let names: Vec<String> = paths.map(|path| earlier.view.name(path.as_ref())).collect();
    names.join(" ")
}

/// Lists the unread paths that held objects at an earlier commit, since nothing is known of those objects now.
fn list_gaps_with_old_objects(sides: &Sides, all_jobs: &AllJobs<'_>, skipped: &mut Vec<Skipped>) {
    for parent in sides.readable_earlier() {
        for old in parent.bundle.objects() {
            if let Some(gap) = all_jobs.gap_with(old) {
                skipped.push(Skipped {
                    file: gap.name.clone(),
                    reason: gap.cause.reason().to_owned(),
                });
            }
        }
    }
}
