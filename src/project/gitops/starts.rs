//! Puts the sources that may start a cluster in the order in which to try them.
//!
//! Any source (a file, chart or kustomization) that holds deployers starts a cluster, unless another cluster deploys it.
//! That is known only once the other has been walked. The order changes no result. It spares the builds of a source that
//! turns out to be deployed, by trying first those that the fewest deployers name.

use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};

use super::deployed::{GitOpsContext, file_of};
use super::objects;
use crate::files::path_of;
use crate::helm::CHART;
use crate::paths;
use crate::project::source::{Build, Source};

/// A source that may hold deployers.
pub struct Candidate {
    pub source: Source,
    /// The absolute path that names it: its file, its folder or its values file.
    pub path: PathBuf,
    /// The folder of a kustomization with deployers, below which it lies and which does not use it.
    pub left_out_by: Option<PathBuf>,
}

impl Candidate {
    pub fn new(source: Source) -> Option<Self> {
        Some(Self {
            path: identifying_path(&source)?,
            left_out_by: None,
            source,
        })
    }
}

/// The absolute path of a file or of a build's folder. For a chart with a values file, it is that of the file.
pub fn identifying_path(source: &Source) -> Option<PathBuf> {
    if let Source::Build(Build::Chart(release)) = source
        && let Some(values_file) = release.values_files().last()
    {
        return Some(paths::absolute(values_file));
    }
    if let Source::Skipped(skipped) = source {
        return Some(paths::absolute(path_of(&skipped.file)));
    }
    source.path().map(paths::absolute)
}

/// The absolute path that is among a cluster's applied paths just if it gets this source. A build's folder will not do,
/// since a chart and a kustomization may share it.
pub fn defining_path(source: &Source) -> Option<PathBuf> {
    match source {
        Source::Build(Build::Chart(release)) if release.values_files().last().is_none() => {
            Some(paths::absolute(release.chart.folder.join(CHART)))
        }
        Source::Build(Build::Kustomization(kustomization)) => {
            Some(paths::absolute(kustomization.root_file()))
        }
        _ => identifying_path(source),
    }
}

/// The candidates in groups, of which each is to be walked before the next.
pub fn in_waves(mut candidates: Vec<Candidate>, context: GitOpsContext<'_>) -> Vec<Vec<Candidate>> {
    mark_left_out(&mut candidates, context);
    let named = named_folders(context);

    let mut waves: HashMap<(bool, usize), Vec<Candidate>> = HashMap::default();
    for candidate in candidates {
        let folders_above = candidate.source.path().map(paths::absolute);
        let folders_above = folders_above.iter().flat_map(|path| path.ancestors());
        let times_named = folders_above.filter(|it| named.contains(*it)).count();

        let rank = (candidate.left_out_by.is_some(), times_named);
        waves.entry(rank).or_default().push(candidate);
    }

    let mut waves: Vec<_> = waves.into_iter().collect();
    waves.sort_by_key(|(rank, _)| *rank);
    waves.into_iter().map(|(_, wave)| wave).collect()
}

fn mark_left_out(candidates: &mut [Candidate], context: GitOpsContext<'_>) {
    let mut kustomization_folders = HashSet::default();
    for candidate in candidates.iter() {
        if let Source::Build(Build::Kustomization(kustomization)) = &candidate.source {
            kustomization_folders.insert(candidate.path.clone());
            kustomization_folders.extend(kustomization.bases.iter().map(paths::absolute));
        }
    }

    // Everything lies below a kustomization at the top.
    kustomization_folders.remove(&paths::absolute(&context.repository.top));

    for candidate in candidates {
        let mut above = candidate.path.ancestors().skip(1);
        let nearest = above.find(|folder| kustomization_folders.contains(*folder));
        candidate.left_out_by = nearest.map(Path::to_owned);
    }
}

/// The absolute paths that the deployers name as they are written, but for a folder that holds the deployer itself.
fn named_folders(context: GitOpsContext<'_>) -> HashSet<PathBuf> {
    let mut named = HashSet::default();

    for object in &context.repository.objects {
        let own_file = paths::absolute(file_of(object));
        for folder in objects::named_folders(context.repository, context.view, object) {
            if !own_file.starts_with(&folder) {
                named.insert(folder);
            }
        }
    }
    named
}
