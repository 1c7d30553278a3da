//! Walks from each source that holds deployers and that no other walk deploys. Each walk that is left is a cluster, or an
//! app that is switched off.

use std::path::{Path, PathBuf};

use foldhash::HashMap;
use rayon::prelude::*;

use super::cluster_paths::ClusterPaths;
use super::deployed::GitOpsContext;
use super::reader::Reader;
use super::starts::{self, Candidate, defining_path};
use super::walk::Walk;
use crate::paths;
use crate::project::source::Source;

/// A walk, with where it started.
pub struct Started<'a> {
    /// The absolute path that names it.
    pub path: PathBuf,
    left_out_by: Option<PathBuf>,
    pub walk: Walk<'a>,
}

/// The walks from these candidates. `others` are the tree's sources that hold no deployers.
pub fn from<'a>(
    candidates: Vec<Candidate>,
    others: Vec<Source>,
    cluster_paths: &ClusterPaths,
    context: GitOpsContext<'a>,
    reader: &'a Reader<'a>,
) -> Vec<Started<'a>> {
    let mut neighbours: HashMap<PathBuf, Vec<Source>> = HashMap::default();
    for source in others {
        if let Some(path) = cluster_paths.of(&source) {
            neighbours.entry(path).or_default().push(source);
        }
    }

    let mut walks = Vec::new();
    for wave in starts::in_waves(candidates, context) {
        walk_wave(
            wave,
            cluster_paths,
            &mut neighbours,
            &mut walks,
            context,
            reader,
        );
    }

    drop_deployed_starts(&mut walks);
    walks
}

/// Walks from each candidate of a wave that no earlier walk has deployed. `neighbours` are the sources with no
/// deployers, by the path of the cluster that each would belong to.
fn walk_wave<'a>(
    mut wave: Vec<Candidate>,
    cluster_paths: &ClusterPaths,
    neighbours: &mut HashMap<PathBuf, Vec<Source>>,
    walks: &mut Vec<Started<'a>>,
    context: GitOpsContext<'a>,
    reader: &'a Reader<'a>,
) {
    wave.retain(|candidate| {
        let path = defining_path(&candidate.source);
        !path.is_some_and(|path| walks.iter().any(|it| it.deploys(&path)))
    });

    // For each walk, its new starts and what is applied beside them.
    let mut additions: Vec<(Vec<Source>, Vec<Source>)> = vec![Default::default(); walks.len()];
    for candidate in wave {
        // One that is left out may turn out to be switched off, so it joins no other.
        let path = match candidate.left_out_by {
            Some(_) => candidate.path,
            None => cluster_paths
                .of(&candidate.source)
                .unwrap_or(candidate.path),
        };

        let known = walks.iter().position(|started| started.path == path);
        let index = known.unwrap_or(walks.len());
        if known.is_none() {
            additions.push((Vec::new(), neighbours.remove(&path).unwrap_or_default()));
            walks.push(Started {
                walk: Walk::new(context, reader, candidate.left_out_by.is_some()),
                left_out_by: candidate.left_out_by,
                path,
            });
        }
        additions[index].0.push(candidate.source);
    }

    walks
        .par_iter_mut()
        .zip(additions)
        .with_max_len(1)
        .for_each(|(started, (sources, neighbours))| started.walk.start_at(sources, neighbours));
}

impl Started<'_> {
    fn deploys(&self, path: &Path) -> bool {
        self.walk.deployed_paths.contains(path)
    }

    fn start_paths(&self) -> impl Iterator<Item = PathBuf> {
        self.walk.starts.iter().filter_map(defining_path)
    }
}

/// Drops each walk whose starts another walk deploys. Of two that deploy each other, the first stays.
fn drop_deployed_starts(walks: &mut Vec<Started<'_>>) {
    for index in (0..walks.len()).rev() {
        let is_deployed_by_another = |path: PathBuf| {
            let mut all = walks.iter().enumerate();
            all.any(|(other, started)| other != index && started.deploys(&path))
        };

        if walks[index].start_paths().all(is_deployed_by_another) {
            walks.remove(index);
        }
    }
}

/// Whether another walk applies the kustomization that leaves this one's start out.
pub fn is_switched_off(started: &Started<'_>, walks: &[Started<'_>]) -> bool {
    let Some(folder) = &started.left_out_by else {
        return false;
    };

    let mut others = walks.iter().filter(|other| other.path != started.path);
    others.any(|other| {
        let is_read = |source: &Source| {
            let mut folders = source
                .path()
                .into_iter()
                .chain(source.bases().iter().map(|it| &**it));
            folders.any(|it| paths::absolute(it) == *folder)
        };
        other.walk.read.iter().any(is_read)
    })
}
