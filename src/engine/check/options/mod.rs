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

mod fault;
mod folded;
mod narrow;
mod prober;
mod scope;
mod search;

use self::prober::Prober;
use self::search::Confirmed;
use crate::engine::plan::{Job, is_under};
use crate::engine::workspace::{Definitions, Sides};
use crate::finding::{Finding, Severity};
use crate::helm::options::{self, Branch};
use crate::helm::{self, Guards, Release, Trials};
use crate::model::Crds;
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
        if is_offered(release, job) {
            let crds = definitions.for_bundle(&sides.ours.bundle);
            check_chart(&read::with_defaults(release, settings), job, &crds, checked);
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

fn check_chart(release: &Release, job: &Job, crds: &Crds<'_>, checked: &mut Checked<'_>) {
    let settings = &job.ours.settings;
    let Some(trials) = Trials::new(release, &job.ours.view, settings) else {
        return;
    };
    let text = trials.text();
    let branches = options::branches(&text);

    for template in &text.templates {
        let is_optional = |it: &Branch| it.file == template.name && !it.settings.is_empty();
        if template.text.contains("kcheck:") && branches.iter().any(is_optional) {
            checked.optional_templates.push(template.clone());
        }
    }

    let earlier_trials = job
        .earlier
        .first()
        .and_then(|earlier| Trials::new(release, &earlier.view, settings));
    let earlier_text = earlier_trials.as_ref().map(Trials::text);

    let groups = scope::groups(job, &branches, &text, earlier_text.as_ref());
    let result = search::run(Prober::new(trials, crds, settings), &branches, &groups);
    checked
        .outcome
        .coverage
        .add_branches(result.rendered, result.total);

    let mut earlier = earlier_trials.map(|trials| Prober::new(trials, crds, settings));
    for confirmed in result.faults {
        let age = age_of(&confirmed, job, earlier.as_mut());
        let finding = finding_for(confirmed, age, job);

        let is_in_focus = match &job.focus {
            Some(files) => age == Age::New || scope::is_in(&finding, files),
            None => true,
        };
        if is_in_focus {
            checked.outcome.findings.push(finding);
        }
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

    finding.units = job.ours.unit.iter().map(|it| it.name.clone()).collect();
    finding
}
