//! Divides a tree into units, which are the lists of sources that are applied together. A source is a plain file or a
//! build, and a build is a chart or a kustomization.
//!
//! The tree's sources are found first. What Flux or Argo CD deploys is taken out of them, and forms a unit for each
//! cluster. A chart gets one more unit for each of its environments. Each build that is left is a unit by itself, and
//! the plain files that are left share the last unit.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashSet;

use super::gitops::{self, GitOpsContext, LazyRepository};
use super::source::{Build, Source, marks_build};
use super::unit::Unit;
use super::{ignored_folders, layout, tree};
use crate::failure::Result;
use crate::files::{View, Wanted};
use crate::helm::{Release, Values};
use crate::paths;
use crate::settings::Excludes;

/// Whether an edit to a file with this text may change which units there are, or what they read.
pub fn may_shape_units(path: &Path, text: &str) -> bool {
    marks_build(path) || path.ends_with("requirements.yaml") || gitops::is_mentioned_in(text)
}

/// The units of the tree at `top`: the clusters and the other builds by name, and last the files outside them.
///
/// A file that is not named like a manifest may be missing even from the skipped sources, unless it `is_listed`.
pub fn units(
    view: &View,
    top: &Path,
    excludes: Option<&Excludes>,
    is_listed: Wanted<'_>,
) -> Result<Vec<Unit>> {
    let is_wanted = |name: &str| layout::may_hold_manifests(Path::new(name)) || is_listed(name);
    let listing = ignored_folders::own_files(view, top, excludes, &is_wanted)?;
    let files = listing.files.clone();

    let gitops_objects = gitops::objects_in(view, &files);
    let uses_gitops = !gitops_objects.is_empty();
    let mut found = FoundUnits {
        repository: gitops::lazy_repository(view, top, gitops_objects),
        units: Vec::new(),
    };

    let mut sources = tree::sources_in_listing(view, top, listing);
    // The charts are noted now, since a chart that a cluster deploys may have other environments as well.
    let charts = charts_among(&sources);
    if uses_gitops {
        found.add_clusters(view, excludes, &mut sources);
    }

    let charts_with_environments = found.add_environments(view, &charts, &files);
    let loose_sources = found.add_builds(sources, &charts_with_environments);

    let mut units = found.units;
    units.sort_by(|a, b| a.name.cmp(&b.name));
    units.push(Unit::loose(loose_sources, found.repository));
    Ok(units)
}

fn charts_among(sources: &[Source]) -> Vec<Release> {
    let mut charts = Vec::new();
    for source in sources {
        if let Source::Build(Build::Chart(release)) = source {
            charts.push(release.clone());
        }
    }
    charts
}

/// The units that are found so far, and the repository that they share.
struct FoundUnits {
    repository: Arc<LazyRepository>,
    units: Vec<Unit>,
}

impl FoundUnits {
    fn add(&mut self, name: String, reason: &'static str, sources: Vec<Source>) {
        self.units.push(Unit {
            name,
            reason,
            sources,
            repository: Arc::clone(&self.repository),
        });
    }

    /// Adds a unit for each cluster, and takes what the clusters hold out of `sources`.
    fn add_clusters(
        &mut self,
        view: &View,
        excludes: Option<&Excludes>,
        sources: &mut Vec<Source>,
    ) {
        let context = GitOpsContext {
            view,
            repository: &self.repository,
            excludes,
        };

        for cluster in gitops::take_clusters(context, sources) {
            let reason = "what Flux or Argo CD gives one cluster";
            self.add(cluster.name, reason, cluster.sources);
        }
    }

    /// Adds a unit for each values file of an environment that no cluster reads already. Returns the folders of the
    /// charts that got such a unit.
    fn add_environments(
        &mut self,
        view: &View,
        charts: &[Release],
        files: &[PathBuf],
    ) -> HashSet<PathBuf> {
        let read_by_clusters = self.paths_read(view);
        let mut charts_with_environments = HashSet::default();

        for with_defaults in charts {
            let chart_folder = &with_defaults.chart.folder;
            for file in files {
                if !layout::is_environment_values_file(chart_folder, file)
                    || read_by_clusters.contains(&paths::absolute(file))
                {
                    continue;
                }

                let release = Release {
                    values: vec![Values::File(file.clone())],
                    ..with_defaults.clone()
                };
                let sources = vec![Source::Build(Build::Chart(release))];
                let name = paths::display_name(file);
                self.add(name, "a chart with this values file", sources);
                charts_with_environments.insert(chart_folder.clone());
            }
        }
        charts_with_environments
    }

    /// The absolute paths that the units so far read.
    fn paths_read(&self, view: &View) -> HashSet<PathBuf> {
        let mut paths_read = HashSet::default();
        for unit in &self.units {
            for source in &unit.sources {
                paths_read.extend(source.reads(view).iter().map(paths::absolute));
            }
        }
        paths_read
    }

    /// Adds a unit for each build among `sources`, and returns the other sources.
    fn add_builds(
        &mut self,
        sources: Vec<Source>,
        charts_with_environments: &HashSet<PathBuf>,
    ) -> Vec<Source> {
        let mut others = Vec::new();

        for source in sources {
            let Source::Build(mut build) = source else {
                others.push(source);
                continue;
            };

            let reason = match &mut build {
                Build::Kustomization(_) => "a kustomization that no other uses",
                Build::Chart(release) => {
                    release.has_environments =
                        charts_with_environments.contains(&release.chart.folder);
                    "a chart with its default values"
                }
            };
            let name = paths::display_name(build.folder());
            self.add(name, reason, vec![Source::Build(build)]);
        }
        others
    }
}
