//! Finds the jobs that a change touches only because another release's values file lies in their chart's folder.
//!
//! A chart may have hundreds of such files, each with a job of its own, and an edit of one is for that job alone.

use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};

use super::job::Job;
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
            if let Some(release) = only_release(&job.ours)
                && has_changed_values(job, release, changed)
            {
                let edited = edited_by_chart.entry(&release.chart.folder).or_default();
                edited.push((job, release));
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
        let Some(release) = only_release(&job.ours) else {
            return false;
        };
        let Some(other_changes) = self.other_changes.get(&release.chart.folder) else {
            return false;
        };

        let is_changed = |path: &PathBuf| self.changed.touches(path);
        if has_changed_values(job, release, self.changed)
            || job.other_paths_read().iter().any(is_changed)
            || helm::values_may_read_files(release, &job.ours.view, &job.ours.settings)
        {
            return false;
        }

        !job.paths_read().iter().any(|it| other_changes.touches(it))
    }
}

/// The release, if the manifests are a unit of nothing else, and no deployer has a part in it.
fn only_release(manifests: &Manifests) -> Option<&Release> {
    let unit = manifests.unit.as_ref()?;

    match &unit.sources[..] {
        [Source::Build(Build::Chart(release))] if unit.shaped_by.is_empty() => Some(release),
        _ => None,
    }
}

fn has_changed_values(job: &Job, release: &Release, changed: &PathSet) -> bool {
    release.values_files().any(|file| {
        changed.touches(&paths::absolute(file)) || changed.touches(&job.ours.view.real(file))
    })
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
