//! Gathers all that Flux or Argo CD gives each cluster, since a cluster is where references are resolved.
//!
//! No file lists the clusters, so they are inferred. A cluster starts at a source (a file, chart or kustomization) that
//! holds deployers and that nothing deploys, since somebody must apply that by hand. The starts in one folder make one
//! cluster, which gets all that they lead to. What they send to other clusters is kept apart for each.
//!
//! A start that an applied kustomization leaves out, as by a comment, is *switched off*. What it leads to is still
//! checked, but apart from the cluster, which does not get it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::all_walks::{self, Started};
use super::cluster_paths::ClusterPaths;
use super::deployed::{Destination, GitOpsContext, file_of};
use super::objects;
use super::reader::{ReadSource, Reader};
use super::starts::{Candidate, defining_path};
use super::this_repository::LazyRepository;
use super::walk::Reached;
use crate::files::View;
use crate::model::{Deployer, Object};
use crate::paths;
use crate::project::source::{Build, Placement, Source};
use crate::settings::Excludes;

/// All the sources that one cluster is given.
pub struct Cluster {
    /// Where it starts, as `clusters/prod`, or `clusters/hub for edge` for one that is deployed to from there.
    pub name: String,
    pub sources: Vec<Source>,
    /// The sources of other units that hold its deployers.
    pub shaped_by: Vec<Source>,
    pub is_switched_off: bool,
}

/// What the deployers of a tree lead to.
#[derive(Default)]
pub struct Deployments {
    pub clusters: Vec<Cluster>,
    /// The absolute paths of all that is deployed, or that a cluster starts with.
    taken: HashSet<PathBuf>,
    cluster_paths: ClusterPaths,
    /// The position of each cluster, by the path that names it. All else that lies there is applied by hand too.
    positions: HashMap<PathBuf, usize>,
    /// By the path that identifies a source, what its deployers name, if none of that is in this repository.
    elsewhere: HashMap<PathBuf, Vec<Source>>,
}

impl Deployments {
    /// Follows the deployers in `sources`, which are those of a tree. `written` are the objects of Flux and Argo CD in
    /// its plain files.
    pub fn find(
        view: &View,
        repository: &LazyRepository,
        excludes: Option<&Excludes>,
        read_source: ReadSource<'_>,
        sources: &[Source],
        written: &[Object],
    ) -> Self {
        let reader = Reader::new(view, read_source);
        let files_with_deployers: HashSet<PathBuf> =
            written.iter().map(file_of).map(paths::absolute).collect();

        let (mut with_deployers, others): (Vec<Source>, Vec<Source>) = sources
            .par_iter()
            .cloned()
            .partition(|source| match source {
                Source::File(path) => files_with_deployers.contains(&paths::absolute(path)),
                _ => !is_only_defaults(source) && reader.may_hold_deployers(source),
            });
        with_deployers.extend(objects::unlisted_files(written, sources, view));

        // The first use of the repository runs git, which a tree without deployers can do without.
        if with_deployers.is_empty() {
            return Self::default();
        }
        let context = GitOpsContext {
            view,
            repository,
            excludes,
        };

        let candidates: Vec<Candidate> = with_deployers
            .into_iter()
            .filter_map(Candidate::new)
            .collect();
        let cluster_paths = ClusterPaths::new(&candidates, context);
        let walks = all_walks::from(candidates, others, &cluster_paths, context, &reader);

        let mut deployments = Self {
            cluster_paths,
            ..Self::default()
        };
        let switched_off: Vec<bool> = walks
            .iter()
            .map(|it| all_walks::is_switched_off(it, &walks))
            .collect();
        for (started, is_switched_off) in walks.into_iter().zip(switched_off) {
            deployments.add(started, is_switched_off);
        }
        deployments
    }

    /// Takes a source of the tree if it is deployed or lies where a cluster starts, and otherwise gives it back. What is
    /// deployed is in its cluster already, with the namespace, patches and values that its deployer gives it.
    pub fn take(&mut self, source: Source) -> Option<Source> {
        let path = defining_path(&source);
        if path.is_some_and(|path| self.taken.contains(&path)) {
            return None;
        }

        let cluster = self.cluster_paths.of(&source);
        let Some(&index) = cluster.and_then(|path| self.positions.get(&path)) else {
            return Some(source);
        };
        self.clusters[index].sources.push(source);
        None
    }

    /// The releases and builds of other repositories that the deployers in a source name, for one that starts no cluster.
    pub fn take_named_by(&mut self, source: &Source) -> Vec<Source> {
        let path = defining_path(source);
        let named = path.and_then(|path| self.elsewhere.remove(&path));
        named.unwrap_or_default()
    }

    fn add(&mut self, started: Started<'_>, is_switched_off: bool) {
        let Started { path, mut walk, .. } = started;
        if is_switched_off {
            switch_off(&mut walk.reached);
        }

        // A source whose deployers name nothing in this repository is no more a cluster than any other overlay or file.
        if !walk
            .reached
            .iter()
            .any(|it| it.source.is_of_this_repository())
        {
            for reached in walk.reached {
                if let Some(start) = defining_path(&walk.starts[reached.start]) {
                    self.elsewhere
                        .entry(start)
                        .or_default()
                        .push(reached.source);
                }
            }
            return;
        }

        let mut own_sources = Vec::new();
        for source in walk.starts {
            let Some(start) = defining_path(&source) else {
                continue;
            };
            if !walk.deployed_paths.contains(&start) {
                own_sources.push(source);
            }
            self.taken.insert(start);
        }
        self.taken.extend(walk.deployed_paths);

        let mut by_destination = BTreeMap::from([(Destination::InCluster, own_sources)]);
        for reached in walk.reached {
            let sources = by_destination.entry(reached.destination).or_default();
            sources.push(reached.source);
        }

        for (destination, sources) in by_destination {
            let mut cluster = Cluster {
                name: cluster_name(&path, &destination, is_switched_off),
                sources,
                shaped_by: Vec::new(),
                is_switched_off,
            };

            if destination != Destination::InCluster {
                cluster.shaped_by.clone_from(&walk.read);
            } else if !is_switched_off {
                self.positions.insert(path.clone(), self.clusters.len());
            }
            self.clusters.push(cluster);
        }
    }
}

/// Whether a source is a chart's bare defaults, where the chart has values files. What it deploys then is only a guess.
fn is_only_defaults(source: &Source) -> bool {
    matches!(source, Source::Build(Build::Chart(release)) if release.has_environments)
}

fn switch_off(reached: &mut [Reached]) {
    for reached in reached {
        if let Source::Placed(_, placement) = &mut reached.source {
            let deployer = Deployer {
                is_switched_off: true,
                ..Deployer::clone(&placement.deployer)
            };
            *placement = Arc::new(Placement {
                deployer: Arc::new(deployer),
                ..Placement::clone(placement)
            });
        }
    }
}

fn cluster_name(path: &Path, destination: &Destination, is_switched_off: bool) -> String {
    let mut name = paths::display_name(&paths::from_here(path));
    if let Destination::Remote(remote) = destination {
        name += &format!(" for {remote}");
    }
    if is_switched_off {
        name += " (switched off)";
    }
    name
}
