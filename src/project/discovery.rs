//! Divides a tree into units, which are the lists of sources that are applied together. A source is a plain file or a
//! build, and a build is a chart or a kustomization.
//!
//! The tree's sources are found first, and a chart is one more source for each of its environments. What Flux or Argo CD
//! deploys is taken out of them, and forms a unit for each cluster. Each build that is left is a unit by itself, and the
//! plain files that are left share the last unit.

use std::cell::LazyCell;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashSet;

use super::argo_projects;
use super::gitops::{self, Cluster, Deployments, FluxArea, ReadSource};
use super::shared_values::ValuesReaders;
use super::source::{Build, Source, marks_build};
use super::unit::{CLUSTER_REASON, Unit};
use super::{helmfile, ignored_folders, layout, tree};
use crate::failure::Result;
use crate::files::{View, Wanted};
use crate::helm::{Release, UsedFiles, Values};
use crate::paths;
use crate::settings::{Excludes, Finishing};

/// Whether an edit to a file with this text may change which units there are, or what they read.
pub fn may_shape_units(path: &Path, text: &str) -> bool {
    marks_build(path)
        || path.ends_with("requirements.yaml")
        || gitops::is_mentioned_in(text)
        || helmfile::may_be_helmfile(path, text)
}

/// The units of the tree at `top`: the clusters and the other builds by name, and last the files outside them.
///
/// A file that is not named like a manifest may be missing even from the skipped sources, unless it `is_listed`. The
/// sources that may hold objects of Flux or Argo CD are built with `read_source`.
pub fn units(
    view: &View,
    top: &Path,
    excludes: Option<&Excludes>,
    is_listed: Wanted<'_>,
    read_source: ReadSource<'_>,
) -> Result<Vec<Unit>> {
    let is_wanted = |name: &str| layout::may_hold_manifests(Path::new(name)) || is_listed(name);
    let listing = ignored_folders::own_files(view, top, excludes, &is_wanted)?;
    let files = listing.files.clone();

    let sources = tree::sources_in_listing(view, top, listing);
    let mut sources = with_environments(view, sources, &files);

    let gitops_objects = gitops::objects_in(view, &files);
    let repository = gitops::lazy_repository(view, top, gitops_objects.clone());
    let mut deployments = Deployments::find(
        view,
        &repository,
        excludes,
        read_source,
        &sources,
        &gitops_objects,
    );

    let given_values = gitops::charts_given_values(&gitops_objects, &repository, view);

    let mut found = FoundUnits {
        units: Vec::new(),
        loose: Unit::loose(Vec::new(), repository),
        flux_area: FluxArea::of(&deployments.clusters, view),
    };
    found.loose.finishing = gitops::finishing_by(&gitops_objects);

    for (name, installed) in helmfile::take_environments(view, top, &files, &mut sources) {
        let reason = "what helmfile installs in this environment";
        found.add(name, reason, installed);
    }
    for source in sources {
        let Some(mut source) = deployments.take(source) else {
            continue;
        };

        if let Source::Build(Build::Chart(release)) = &mut source {
            let folder = paths::absolute(&release.chart.folder);
            release.has_unseen_values = given_values.contains(&folder);
        }
        found.add_undeployed(view, source, &mut deployments);
    }
    mark_shared_values(&mut deployments.clusters, view);
    for cluster in deployments.clusters {
        found.add_cluster(cluster);
    }

    skip_test_cases(view, top, &files, &mut found.loose.sources);
    tree::check_unlisted_files(view, &mut found.loose.sources);

    let mut units = found.units;
    units.sort_by(|a, b| a.name.cmp(&b.name));
    units.push(found.loose);
    argo_projects::tie_to_units(&mut units, &gitops_objects, view);
    Ok(units)
}

/// Tells each release which of its values other charts get as well.
fn mark_shared_values(clusters: &mut [Cluster], view: &View) {
    let mut readers = ValuesReaders::default();
    for source in clusters.iter().flat_map(|cluster| &cluster.sources) {
        readers.add_source(source, view);
    }

    for source in clusters.iter_mut().flat_map(|cluster| &mut cluster.sources) {
        readers.mark(source);
    }
}

/// Skips the plain files in the folders of Chainsaw's and kuttl's tests. They are patterns to match, patches, and objects
/// that are wrong on purpose.
fn skip_test_cases(view: &View, top: &Path, files: &[PathBuf], sources: &mut [Source]) {
    let top = paths::absolute(top);
    let folders: HashSet<PathBuf> = files
        .iter()
        .filter(|file| layout::marks_test_case(file))
        .filter_map(|file| paths::absolute(file).parent().map(Path::to_owned))
        .filter(|folder| *folder != top)
        .collect();
    if folders.is_empty() {
        return;
    }

    for source in sources {
        if let Source::File(path) = source
            && paths::absolute(&*path)
                .ancestors()
                .any(|it| folders.contains(it))
        {
            *source = Source::skipped(view, path, "part of a test for Chainsaw or kuttl");
        }
    }
}

/// The sources, with one more release of each chart for each of its environments' values files.
fn with_environments(view: &View, sources: Vec<Source>, files: &[PathBuf]) -> Vec<Source> {
    let mut all = Vec::with_capacity(sources.len());

    for source in sources {
        let Source::Build(Build::Chart(mut with_defaults)) = source else {
            all.push(source);
            continue;
        };

        let folder = &with_defaults.chart.folder;
        let used_files = LazyCell::new(|| UsedFiles::of_chart(folder, view));

        let count_before = all.len();
        for file in files {
            if layout::is_environment_values_file(folder, file)
                && !used_files.names(file.strip_prefix(folder).unwrap_or(file))
            {
                let release = Release {
                    values: vec![Values::File(file.clone())],
                    ..with_defaults.clone()
                };
                all.push(Source::Build(Build::Chart(release)));
            }
        }

        with_defaults.has_environments = all.len() > count_before;
        all.push(Source::Build(Build::Chart(with_defaults)));
    }
    all
}

/// The units that are found so far.
struct FoundUnits {
    units: Vec<Unit>,
    loose: Unit,
    flux_area: FluxArea,
}

impl FoundUnits {
    fn add(&mut self, name: String, reason: &'static str, sources: Vec<Source>) -> &mut Unit {
        self.units.push(Unit {
            name,
            reason,
            sources,
            shaped_by: Vec::new(),
            finishing: self.loose.finishing,
            is_dormant: false,
            repository: Arc::clone(&self.loose.repository),
        });

        let last = self.units.len() - 1;
        &mut self.units[last]
    }

    fn add_cluster(&mut self, cluster: Cluster) {
        if cluster.sources.is_empty() {
            return;
        }

        let reason = if cluster.is_switched_off {
            "what a deployer that nothing applies would deploy"
        } else {
            CLUSTER_REASON
        };
        let unit = self.add(cluster.name, reason, cluster.sources);
        unit.shaped_by = cluster.shaped_by;
        if !cluster.is_switched_off {
            unit.finishing = Finishing::default();
        }
        unit.is_dormant = cluster.is_switched_off;
    }

    /// Adds a source that no cluster gets, together with what its deployers name in other repositories.
    fn add_undeployed(&mut self, view: &View, source: Source, deployments: &mut Deployments) {
        let named = deployments.take_named_by(&source);

        let (path, reason) = match &source {
            Source::Build(Build::Kustomization(kustomization)) => (
                kustomization.folder.clone(),
                "a kustomization that no other uses",
            ),
            Source::Build(Build::Chart(release)) => match release.values_files().last() {
                Some(file) => (file.to_owned(), "a chart with this values file"),
                None => (
                    tree::path_of_chart(view, &release.chart.folder),
                    "a chart with its default values",
                ),
            },
            _ => {
                self.loose.sources.push(source);
                self.loose.sources.extend(named);
                return;
            }
        };

        let name = paths::display_name(&path);
        let is_dormant = self.flux_area.is_dormant(&source, view);

        let unit = self.add(name, reason, vec![source]);
        unit.sources.extend(named);
        unit.is_dormant = is_dormant;
    }
}
