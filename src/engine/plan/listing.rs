//! Describes the jobs of a run without reading their objects.

use std::collections::BTreeMap;
use std::path::Path;

use super::job::Job;
use crate::model::Skipped;
use crate::paths::display_name;
use crate::project::{Source, may_hold_manifests};
use crate::text::count;

#[derive(Default)]
pub struct UnitListing {
    pub units: Vec<ListedUnit>,
    pub skipped: Vec<Skipped>,
}

pub struct ListedUnit {
    pub name: String,
    pub reason: String,
    pub sources: Vec<String>,
}

pub fn list_units(jobs: &[Job]) -> UnitListing {
    let mut listing = UnitListing::default();
    for job in jobs {
        let Some(unit) = &job.ours.unit else {
            let reason = job
                .name
                .as_ref()
                .map_or("named in the config file".to_owned(), |name| {
                    format!("our side of the pair {name}")
                });
            listing.units.push(ListedUnit {
                name: job.ours.paths.join(" "),
                reason,
                sources: Vec::new(),
            });
            continue;
        };
        // Plain files are counted by their folder and by what deploys them.
        let mut files = BTreeMap::<(String, String), usize>::new();
        let mut sources = Vec::new();
        for source in &unit.sources {
            let by = if let Source::Placed(_, placement) = source {
                format!(", by {}", placement.by)
            } else {
                String::new()
            };
            match source.bare() {
                Source::File(path) => {
                    *files
                        .entry((display_name(path.parent().unwrap_or(path)), by))
                        .or_default() += 1
                }
                Source::Skipped(skip)
                    if may_hold_manifests(Path::new(&skip.file))
                        || job.ours.view.is_folder(Path::new(&skip.file)) =>
                {
                    listing.skipped.push(skip.clone());
                }
                other => sources.extend(other.path().map(|folder| display_name(folder) + &by)),
            }
        }
        sources.extend(
            files
                .into_iter()
                .map(|((folder, by), number)| format!("{} in {folder}{by}", count(number, "file"))),
        );
        sources.dedup();
        let name = if unit.is_loose() {
            job.ours.paths.join(" ")
        } else {
            unit.name.clone()
        };
        listing
            .units
            .extend((!sources.is_empty()).then(|| ListedUnit {
                name,
                reason: unit.reason.to_owned(),
                sources,
            }));
    }
    listing
}
