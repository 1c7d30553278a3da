//! Warns when a change gives a chart a version under which its users will not get that change.

use std::path::{Path, PathBuf};

use crate::engine::plan::Job;
use crate::files::View;
use crate::finding::{Finding, Needs, rule};
use crate::helm::CHART;
use crate::model::{Deployer, Node, Tool};
use crate::project::{Build, Source, layout};
use crate::read::Manifests;
use crate::text::Place;
use crate::{load, remote};

rule!(CHART_VERSION_LOWERED = "chart-version-lowered", Warning, needs: Needs::Before);
rule!(CHART_VERSION_UNCHANGED = "chart-version-unchanged", Warning, needs: Needs::Before);

/// The parts of a chart's folder that decide what it renders.
const RENDERED_FOLDERS: [&str; 4] = ["templates", "crds", "charts", "files"];
const DEFAULT_VALUES: &str = "values.yaml";

/// Charts are published from the first of these that a clone has.
const MAIN_BRANCHES: [&str; 5] = [
    "origin/HEAD",
    "origin/main",
    "origin/master",
    "main",
    "master",
];

/// What a `Chart.yaml` says.
struct Edition {
    name: String,
    version: String,
    /// Where the version is written.
    place: Place,
}

pub fn check(job: &Job, findings: &mut Vec<Finding>) {
    let (Some(unit), Some(earlier)) = (&job.ours.unit, job.earlier.first()) else {
        return;
    };

    let mut reported = Vec::new();
    for source in &unit.sources {
        let Some(folder) = chart_folder(source).filter(|it| !reported.contains(it)) else {
            continue;
        };
        let now = Edition::read(folder, &job.ours.view);
        let before = Edition::read(folder, &earlier.view);
        let (Some(now), Some(before)) = (now, before) else {
            continue;
        };
        if now.name != before.name {
            continue;
        }

        // A deployer takes the chart from git whether its version is high or low.
        let finding = match source {
            Source::Placed(..) if now.version == before.version => {
                unchanged(source, now, &job.ours.view, earlier)
            }
            Source::Placed(..) => None,
            _ => lowered(folder, now, &before, &job.ours.view, &earlier.view),
        };
        if let Some(finding) = finding {
            findings.push(finding);
            reported.push(folder);
        }
    }
}

impl Edition {
    fn read(folder: &Path, view: &View) -> Option<Self> {
        let file = view.text(&folder.join(CHART)).ok()?;
        let document = load::parse_data(&file).ok()??;
        let version = document.root().find("version")?;

        Some(Self {
            name: document.root().get("name").text().to_owned(),
            version: version.text().to_owned(),
            place: version.place(),
        })
    }
}

fn chart_folder(source: &Source) -> Option<&Path> {
    match source.unplaced() {
        Source::Build(Build::Chart(_)) => source.path(),
        _ => None,
    }
}

fn lowered(
    folder: &Path,
    now: Edition,
    before: &Edition,
    view: &View,
    old_view: &View,
) -> Option<Finding> {
    let (new, _) = remote::parse_partial(&now.version)?;
    if new >= remote::parse_partial(&before.version)?.0 {
        return None;
    }

    // A number that only a side branch had was never published. Nor was one that is taken back with no other edit.
    let on_main = last_on_main_branch(old_view).unwrap_or_else(|| old_view.clone());
    let (old, _) = remote::parse_partial(&Edition::read(folder, &on_main)?.version)?;
    changed_file(folder, view, old_view)?;

    // A release job replaces a version such as `0.0.0` or `0.0.1-dev`, and Helm installs no pre-release unasked.
    let is_placeholder = new.major == 0 && new.minor == 0;
    let is_unreleased = !old.pre.is_empty() || !new.pre.is_empty();
    if new >= old || is_placeholder || is_unreleased || layout::is_example(&now.place.file.name) {
        return None;
    }

    let message = format!("the chart's version goes down from {old} to {new}");
    let mut finding = Finding::new(CHART_VERSION_LOWERED, now.place, message);
    finding.help(format!(
        "Helm installs the highest version, so choose one above {old} if that was published"
    ));
    Some(finding)
}

/// The last commit that a commit shares with the main branch.
fn last_on_main_branch(commit: &View) -> Option<View> {
    let repository = commit.repository().ok()?;
    let revision = commit.revision()?;

    let mut branches = MAIN_BRANCHES.into_iter();
    let shared = branches.find_map(|branch| repository.merge_base(revision, branch))?;
    commit.at(&shared).ok()
}

fn unchanged(source: &Source, now: Edition, view: &View, earlier: &Manifests) -> Option<Finding> {
    let (deployer, template) = flux_chart_template(source)?;
    if template.get("reconcileStrategy").str_or("ChartVersion") != Some("ChartVersion") {
        return None;
    }

    // Flux packs the chart anew for a release that is new, or that asks for it in another way.
    let mut old_sources = earlier.unit.iter().flat_map(|unit| &unit.sources);
    let was_deployed_alike = old_sources.any(|old| {
        flux_chart_template(old).is_some_and(|(old_deployer, old_template)| {
            old_deployer.name == deployer.name
                && old_template.to_plain_json() == template.to_plain_json()
        })
    });
    if !was_deployed_alike {
        return None;
    }

    let changed = changed_file(chart_folder(source)?, view, &earlier.view)?;
    let message = format!(
        "{} has changed and the chart's version has not, so Flux keeps the old chart for {}",
        view.name(&changed),
        deployer.name
    );
    let mut finding = Finding::new(CHART_VERSION_UNCHANGED, now.place, message);
    finding.related(template.place(), "this follows the chart's version");
    finding.help("raise the version, or set reconcileStrategy: Revision in the HelmRelease");
    Some(finding)
}

/// The HelmRelease that deploys a source, with its `spec.chart.spec`.
fn flux_chart_template(source: &Source) -> Option<(&Deployer, Node<'_>)> {
    let Source::Placed(_, placement) = source else {
        return None;
    };
    let deployer = &*placement.deployer;
    if deployer.tool != Tool::FluxHelmRelease || deployer.is_switched_off {
        return None;
    }

    let template = deployer.definition.as_ref()?.at("spec.chart.spec");
    template.exists().then_some((deployer, template))
}

/// A file that the chart renders from, and that differs between two views.
fn changed_file(folder: &Path, view: &View, old_view: &View) -> Option<PathBuf> {
    let mut files = vec![folder.join(DEFAULT_VALUES)];
    for name in RENDERED_FOLDERS {
        files.extend(view.all_below(&folder.join(name)).unwrap_or_default());
        files.extend(old_view.all_below(&folder.join(name)).unwrap_or_default());
    }

    // The packages that `helm dependency build` leaves are seldom in git.
    files.retain(|file| file.extension().is_none_or(|it| it != "tgz" && it != "md"));
    files
        .into_iter()
        .find(|file| view.bytes(file).ok() != old_view.bytes(file).ok())
}
