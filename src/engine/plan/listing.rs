//! Describes the jobs of a run without reading their objects: each one's name, why it is a job, and its sources. A job
//! is one set of manifests to check together, such as a *unit* that kcheck found: a cluster, an overlay or a chart.

use std::collections::BTreeMap;
use std::path::Path;

use super::job::Job;
use crate::model::Skipped;
use crate::paths::display_name;
use crate::project::{Build, Source, UNUSED, Unit, may_hold_manifests};
use crate::text::count;

/// What a run would read, and what it would skip.
#[derive(Default)]
pub struct UnitListing {
    pub units: Vec<ListedUnit>,
    pub skipped: Vec<Skipped>,
}

/// One job, as the listing shows it.
pub struct ListedUnit {
    pub name: String,
    /// Why it is checked as one bundle.
    pub reason: String,
    /// A line for each build, and one for each folder of plain files, such as `3 files in apps/web`.
    pub sources: Vec<String>,
}

/// Plain files that are counted on one line.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct FileGroup {
    folder: String,
    /// The end of the line, from `deployed_by`.
    deployed_by: String,
}

/// Describes each job, and collects the paths that the jobs skip.
pub fn list_units(jobs: &[Job]) -> UnitListing {
    let mut listing = UnitListing::default();
    for job in jobs {
        match &job.ours.unit {
            Some(unit) => listing.add_discovered(job, unit),
            None => listing.add_configured(job),
        }
    }
    listing
}

impl UnitListing {
    fn add_configured(&mut self, job: &Job) {
        let reason = match &job.name {
            Some(name) => format!("our side of the pair {name}"),
            None => "named in the config file".to_owned(),
        };

        self.units.push(ListedUnit {
            name: job.ours.paths.join(" "),
            reason,
            sources: Vec::new(),
        });
    }

    fn add_discovered(&mut self, job: &Job, unit: &Unit) {
        let sources = self.describe_sources(job, unit);
        if sources.is_empty() {
            return;
        }

        let name = if unit.is_loose() {
            job.ours.paths.join(" ")
        } else {
            unit.name.clone()
        };

        self.units.push(ListedUnit {
            name,
            reason: unit.reason.to_owned(),
            sources,
        });
    }

    /// Returns the lines for a unit's sources. Those that are skipped go to `self.skipped` instead.
    fn describe_sources(&mut self, job: &Job, unit: &Unit) -> Vec<String> {
        let mut lines = Vec::new();
        let mut remote_charts = Vec::new();
        let mut file_counts: BTreeMap<FileGroup, usize> = BTreeMap::new();

        for source in &unit.sources {
            let deployed_by = deployed_by(source);
            match source.unplaced() {
                Source::File(path) => {
                    let folder = display_name(path.parent().unwrap_or(path));
                    let group = FileGroup {
                        folder,
                        deployed_by,
                    };
                    *file_counts.entry(group).or_default() += 1;
                }
                Source::Skipped(skipped) if is_worth_listing(skipped, job) => {
                    self.skipped.push(skipped.clone());
                }
                Source::Unlisted(file) => self.skipped.push(Skipped {
                    file: job.ours.view.name(&file.path),
                    reason: UNUSED.to_owned(),
                }),
                Source::Build(Build::Chart(release)) if release.remote.is_some() => {
                    let names = release.remote.iter().map(|it| &it.chart.name);
                    remote_charts
                        .extend(names.map(|name| format!("the chart {name}{deployed_by}")));
                }
                other => {
                    if let Some(folder) = other.path() {
                        lines.push(display_name(folder) + &deployed_by);
                    }
                }
            }
        }

        for (group, number) in file_counts {
            let files = count(number, "file");
            lines.push(format!("{files} in {}{}", group.folder, group.deployed_by));
        }

        // A helmfile's unit may have nothing else, and must still be listed.
        if lines.is_empty() {
            lines = remote_charts;
        }

        lines.dedup();
        lines
    }
}

/// The words that name the Flux or Argo CD object which deploys a source. They are empty if no object deploys it.
fn deployed_by(source: &Source) -> String {
    match source {
        Source::Placed(_, placement) => format!(", by {}", placement.deployer.name),
        _ => String::new(),
    }
}

/// Whether the user might have expected this skipped path to be read.
fn is_worth_listing(skipped: &Skipped, job: &Job) -> bool {
    let path = Path::new(&skipped.file);
    may_hold_manifests(path) || job.ours.view.is_folder(path)
}
