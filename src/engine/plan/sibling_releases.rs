//! Finds the jobs that a change touches only because another release's values file lies in their chart's folder.
//!
//! A chart may have hundreds of such files, one for each environment or cluster, and an edit of one is for its own job alone.

use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};

use super::job::Job;
use crate::files::View;
use crate::helm::{self, Release};
use crate::paths;
use crate::project::{Build, PathSet, Source};
use crate::read::Manifests;

pub struct SiblingReleases<'a> {
    changed: &'a PathSet,
    /// By a chart's folder, the changed paths without the values files that no template of that chart can read.
    other_changes: HashMap<PathBuf, PathSet>,
}

impl<'a> SiblingReleases<'a> {
    pub fn new(jobs: &[Job], changed: &'a PathSet) -> Self {
        let mut edited_by_chart: HashMap<&Path, Vec<(&Job, &Release)>> = HashMap::default();
        for job in jobs {
            let sources = job.ours.unit.iter().flat_map(|unit| &unit.sources);

            for release in sources.filter_map(local_release) {
                if has_changed_values(release, &job.ours.view, changed) {
                    let edited = edited_by_chart.entry(&release.chart.folder).or_default();
                    edited.push((job, release));
                }
            }
        }

        let mut other_changes = HashMap::default();
        for (folder, edited) in edited_by_chart {
            let unshared = unshared_values_files(&edited);
            let others = changed.paths().filter(|path| !unshared.contains(*path));
            other_changes.insert(folder.to_owned(), others.map(Path::to_owned).collect());
        }

        Self {
            changed,
            other_changes,
        }
    }

    /// Whether the only changed files among those that a job reads are the values of its chart's other releases.
    pub fn spare(&self, job: &Job) -> bool {
        if self.other_changes.is_empty() {
            return false;
        }

        let mut sides = job.earlier.iter().chain([&job.ours]);
        if !sides.all(|side| self.spare_side(side)) {
            return false;
        }

        let other_paths = job.other_paths_read();
        !other_paths.iter().any(|path| self.changed.touches(path))
    }

    fn spare_side(&self, side: &Manifests) -> bool {
        let Some(unit) = &side.unit else {
            return false;
        };

        let mut sources = unit.sources.iter().chain(&unit.shaped_by);
        sources.all(|source| {
            !source.is_affected(&side.view, self.changed) || self.spare_source(source, side)
        })
    }

    fn spare_source(&self, source: &Source, side: &Manifests) -> bool {
        let Some(release) = local_release(source) else {
            return false;
        };
        let Some(other_changes) = self.other_changes.get(&release.chart.folder) else {
            return false;
        };

        // A deployer may read a values file for itself, as an ApplicationSet's generator does.
        if let Source::Placed(_, placement) = source {
            let mut own_reads = placement.looked_at.iter().chain([&placement.file]);
            if own_reads.any(|path| is_changed(path, &side.view, self.changed)) {
                return false;
            }
        }

        !has_changed_values(release, &side.view, self.changed)
            && !helm::values_may_read_files(release, &side.view, &side.settings)
            && !source.is_affected(&side.view, other_changes)
    }
}

/// The source's release, if its chart is in the repository.
fn local_release(source: &Source) -> Option<&Release> {
    match source.unplaced() {
        Source::Build(Build::Chart(release)) if release.remote.is_none() => Some(release),
        _ => None,
    }
}

fn has_changed_values(release: &Release, view: &View, changed: &PathSet) -> bool {
    let mut files = release.values_files();
    files.any(|file| is_changed(file, view, changed))
}

/// A change may be listed under a link, or under what that leads to.
fn is_changed(path: &Path, view: &View, changed: &PathSet) -> bool {
    changed.touches(&paths::absolute(path)) || changed.touches(&view.real(path))
}

/// The absolute paths of the values files of these releases of one chart, without those that the chart itself can read.
fn unshared_values_files(releases: &[(&Job, &Release)]) -> HashSet<PathBuf> {
    let mut unshared = HashSet::default();

    let (job, release) = releases[0];
    let Some(shared) = helm::shared_files(release, &job.ours.view, &job.ours.settings) else {
        return unshared;
    };

    for (job, release) in releases {
        for file in release.values_files() {
            // A chart's first values file changes how the release with only its defaults is judged.
            let is_new = job.earlier.iter().any(|it| !it.view.is_file(file));

            if !is_new && !shared.contains(&job.ours.view.real(file)) {
                unshared.insert(paths::absolute(file));
            }
        }
    }
    unshared
}
