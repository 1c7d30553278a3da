//! Says which cluster a source belongs to if it is applied by hand.
//!
//! That is its own folder, or `clusters/NAME` if that is above it. But one such folder may hold several clusters, as
//! `clusters/prod/east` and `clusters/prod/west` are. Two things show that: a deployer that deploys the very folder which
//! it lies in, and kustomizations that are built from the same base, since no cluster gets both.

use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};

use super::deployed::{GitOpsContext, file_of};
use super::objects;
use super::starts::{Candidate, identifying_path};
use crate::paths;
use crate::project::layout;
use crate::project::source::Source;

#[derive(Default)]
pub struct ClusterPaths {
    /// The absolute paths of the folders that are a cluster by themselves.
    own_clusters: HashSet<PathBuf>,
}

impl ClusterPaths {
    pub fn new(candidates: &[Candidate], context: GitOpsContext<'_>) -> Self {
        let mut own_clusters = HashSet::default();

        for object in &context.repository.objects {
            let own_file = paths::absolute(file_of(object));
            let named = objects::named_folders(context.repository, context.view, object);
            own_clusters.extend(named.into_iter().filter(|it| own_file.starts_with(it)));
        }

        // For each base, and each folder of clusters, the first kustomization there that uses it.
        let mut first_users: HashMap<(PathBuf, &Path), &Path> = HashMap::default();
        for candidate in candidates {
            let folder = layout::cluster_folder(&candidate.path);
            for base in candidate.source.bases() {
                let key = (paths::absolute(base), folder);
                let first = *first_users.entry(key).or_insert(&candidate.path);
                if first != candidate.path {
                    own_clusters.extend([first.to_owned(), candidate.path.clone()]);
                }
            }
        }
        Self { own_clusters }
    }

    /// The absolute path that names the cluster which would start at this source.
    pub fn of(&self, source: &Source) -> Option<PathBuf> {
        source.path()?;

        let path = identifying_path(source)?;
        let folder = if source.is_build() {
            &path
        } else {
            path.parent()?
        };

        let widest = layout::cluster_folder(folder);
        let mut narrower = folder.ancestors().take_while(|it| *it != widest);
        let own = narrower.find(|it| self.own_clusters.contains(*it));
        Some(own.unwrap_or(widest).to_owned())
    }
}
