//! Checks a chart that is offered to others under its options: the values that its defaults leave off.
//!
//! A *branch* is a part of a template that renders only under some values, and a *setting* is one such value. A *pack*
//! is a set of branches whose settings fit together, and a *trial* is one render with some settings.
//!
//! 1. `helm::options` lists the branches, and `scope.rs` chooses those that the run is about.
//! 2. `search.rs` has `prober.rs` render them a pack at a time. Where Helm refuses a pack, it goes on without the
//!    setting that is to blame.
//! 3. `fault.rs` keeps the findings that are faults of a template, and not of a made-up value. `folded.rs` adds the
//!    list items that YAML took for more text of the line before.
//! 4. `narrow.rs` finds the least settings that show each fault, and has Helm confirm them.
//! 5. This file gives each fault its level, by whether the commit brought it in.
//!
//! `kept.rs` has the result for the next run.

mod fault;
mod folded;
mod kept;
mod narrow;
mod prober;
mod scope;
mod search;

use self::kept::{SearchSlot, Searched};
use self::prober::Prober;
use self::search::Confirmed;
use crate::engine::plan::{Job, is_under};
use crate::engine::workspace::{Definitions, Sides};
use crate::finding::{Finding, Severity};
use crate::helm::options::{self, Branch};
use crate::helm::{self, Guards, Release, Trials};
use crate::model::{Bundle, Crds};
use crate::policy::Checked;
use crate::project::layout;
use crate::read;
use crate::text::list;

/// Adds the faults behind the options of the job's charts, and the count of the branches that were rendered.
pub fn check(job: &Job, sides: &Sides, definitions: &Definitions, checked: &mut Checked<'_>) {
    let settings = &job.ours.settings;
    if !settings.is_found || !settings.searches_chart_options || job.skips_rules {
        return;
    }

    for release in sides.ours.undeployed_releases() {
        if !is_offered(release, job) {
            continue;
        }

        let release = read::with_defaults(release, settings);
        if let Some(searched) = kept_or_searched(&release, job, &sides.ours.bundle, definitions) {
            add_to_report(searched, job, checked);
        }
    }
}

/// Whether a release is the bare defaults of a chart of ours, whose other users may set any option.
fn is_offered(release: &Release, job: &Job) -> bool {
    let chart_yaml = job.ours.view.name(&release.chart.folder.join(helm::CHART));
    let mut upstreams = job.upstream_paths.iter();

    release.values.is_empty()
        && release.remote.is_none()
        && !release.has_unseen_values
        && !layout::is_example(&chart_yaml)
        && !upstreams.any(|upstream| is_under(&chart_yaml, upstream))
}

/// What the cache has for a chart, or else what a new search finds.
fn kept_or_searched(
    release: &Release,
    job: &Job,
    own: &Bundle,
    definitions: &Definitions,
) -> Option<Searched> {
    let settings = &job.ours.settings;
    let trials = Trials::new(release, &job.ours.view, settings)?;

    // A check of a commit or of named files chooses its own branches, which are no part of the key.
    let mut slot = None;
    if job.focus.is_none() {
        slot = SearchSlot::new(&trials, own, definitions, settings);
    }

    // A fault's level depends on the earlier commit, which is no part of the key.
    let fits_key = |searched: &Searched| job.earlier.is_empty() || searched.findings.is_empty();
    if let Some(kept) = slot.as_ref().and_then(SearchSlot::read).filter(fits_key) {
        return Some(kept);
    }

    let (searched, is_repeatable) =
        search_chart(trials, release, job, &definitions.for_bundle(own));

    // A chart with no branches costs nothing to search again.
    if let Some(slot) = slot
        && is_repeatable
        && fits_key(&searched)
        && searched.branches > 0
    {
        slot.write(&searched);
    }
    Some(searched)
}

/// Also says whether the same search would find the same again.
fn search_chart(
    trials: Trials<'_>,
    release: &Release,
    job: &Job,
    crds: &Crds<'_>,
) -> (Searched, bool) {
    let settings = &job.ours.settings;
    let text = trials.text();
    let branches = options::branches(&text);

    let mut optional_templates = text.templates.clone();
    optional_templates.retain(|template| {
        let is_optional = |it: &Branch| it.file == template.name && !it.settings.is_empty();
        template.text.contains("kcheck:") && branches.iter().any(is_optional)
    });

    let earlier_trials = job
        .earlier
        .first()
        .and_then(|earlier| Trials::new(release, &earlier.view, settings));
    let earlier_text = earlier_trials.as_ref().map(Trials::text);

    let groups = scope::groups(job, &branches, &text, earlier_text.as_ref());
    let result = search::run(Prober::new(trials, crds, settings), &branches, &groups);

    let mut findings = Vec::new();
    let mut earlier = earlier_trials.map(|trials| Prober::new(trials, crds, settings));
    for confirmed in result.faults {
        let age = age_of(&confirmed, job, earlier.as_mut());
        let finding = finding_for(confirmed, age, job);

        let is_in_focus = match &job.focus {
            Some(files) => age == Age::New || scope::is_in(&finding, files),
            None => true,
        };
        if is_in_focus {
            findings.push(finding);
        }
    }

    let searched = Searched {
        findings,
        rendered_branches: result.rendered,
        branches: result.total,
        optional_templates,
    };
    (searched, result.is_repeatable)
}

fn add_to_report(searched: Searched, job: &Job, checked: &mut Checked<'_>) {
    let coverage = &mut checked.outcome.coverage;
    coverage.add_branches(searched.rendered_branches, searched.branches);
    checked
        .optional_templates
        .extend(searched.optional_templates);

    for mut finding in searched.findings {
        finding.units = job.ours.unit.iter().map(|it| it.name.clone()).collect();
        checked.outcome.findings.push(finding);
    }
}

/// Whether the commit that is checked brought a fault in.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Age {
    New,
    Old,
    /// There is no earlier commit, or Helm refuses its chart for another reason.
    Unknown,
}

fn age_of(confirmed: &Confirmed<'_>, job: &Job, earlier: Option<&mut Prober<'_>>) -> Age {
    let Some(earlier) = earlier else {
        let is_new_chart = job.earlier.len() == 1;
        return if is_new_chart { Age::New } else { Age::Unknown };
    };

    let trial = earlier.run(&confirmed.settings, Guards::Templates);
    if trial.find(&confirmed.fault.key).is_some() {
        Age::Old
    } else if trial.refusal.is_some() || job.earlier.len() > 1 {
        // A merge may have it from its other parent.
        Age::Unknown
    } else {
        Age::New
    }
}

fn finding_for(confirmed: Confirmed<'_>, age: Age, job: &Job) -> Finding {
    let mut finding = confirmed.fault.finding;

    let shown: Vec<String> = confirmed.settings.iter().map(|it| it.to_string()).collect();
    finding.note(format!("with {}", list(&shown, "and")));

    if age != Age::New || !confirmed.needs_only_switches {
        finding.severity = Severity::Warning;
    }
    if age == Age::Old && job.excuses_old_findings {
        finding.severity = Severity::Note;
        finding.predates_change = true;
        finding.note("as before this change");
    }
    finding
}
