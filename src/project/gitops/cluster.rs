//! Gathers all that Flux or Argo CD gives each cluster, since a cluster is where references are resolved.
//!
//! No file lists the clusters, so they are inferred from the graph of which object deploys which. A *deployer* is one
//! such object, known by its index in that graph. A cluster starts at a source (a file, chart or kustomization) that
//! holds deployers and that nothing deploys, since somebody must apply that by hand, or else at a deployer that no such
//! source leads to. The starts in one folder make one cluster, which gets all that they lead to. What they send to
//! other clusters is kept apart for each.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use super::deployed::{DeployedSources, Destination, GitOpsContext};
use super::graph::DeployGraph;
use super::{argo, flux};
use crate::files::{View, path_of};
use crate::model::Object;
use crate::paths;
use crate::project::layout;
use crate::project::source::Source;

/// All the sources that one cluster is given.
pub struct Cluster {
    /// The folder where it starts, as `clusters/prod`, or `clusters/hub for edge` for one that is deployed to from there.
    pub name: String,
    pub sources: Vec<Source>,
}

/// For the absolute path of each cluster's folder, the deployers that it starts with.
type Starts = BTreeMap<PathBuf, Vec<usize>>;

/// Finds the clusters. Takes out of `sources` all that is deployed to one, or that lies where one starts.
pub fn take_clusters(context: GitOpsContext<'_>, sources: &mut Vec<Source>) -> Vec<Cluster> {
    let gitops_objects = context.repository.objects.par_iter();
    let mut deployers: Vec<DeployedSources> = gitops_objects
        .flat_map_iter(|object| deployed_by(object, context))
        .collect();
    let graph = DeployGraph::new(context.view, &deployers);

    // What is deployed comes back below, with the namespace, patches and values that its deployer gives it.
    sources.retain(|source| !is_deployed(source, &graph));

    let mut starts = starts_at_sources(context.view, sources, &graph);
    mark_switched_off(&mut deployers, &starts, &graph);
    add_starts_at_unreached_deployers(&mut starts, &deployers, &graph);

    let placed_by_deployer: Vec<PlacedSources> =
        deployers.into_iter().map(PlacedSources::new).collect();
    let mut clusters = Vec::new();
    for (folder, first_deployers) in &starts {
        let own_sources = take_sources_in(folder, sources);
        let mut by_destination = BTreeMap::from([(&Destination::InCluster, own_sources)]);

        for deployer in graph.reachable_from(first_deployers) {
            let placed = &placed_by_deployer[deployer];
            let of_destination = by_destination.entry(&placed.destination).or_default();
            of_destination.extend_from_slice(&placed.sources);
        }

        for (destination, sources) in by_destination {
            if !sources.is_empty() {
                let name = cluster_name(folder, destination);
                clusters.push(Cluster { name, sources });
            }
        }
    }
    clusters
}

/// One deployer's sources with their placement, ready to be copied into each cluster that reaches it.
struct PlacedSources {
    destination: Destination,
    sources: Vec<Source>,
}

impl PlacedSources {
    fn new(deployer: DeployedSources) -> Self {
        Self {
            destination: deployer.destination.clone(),
            sources: deployer.into_placed_sources(),
        }
    }
}

fn deployed_by(object: &Object, context: GitOpsContext<'_>) -> Vec<DeployedSources> {
    let mut deployed = flux::deployed_by(object, context);
    deployed.extend(argo::deployed_by(object, context));
    deployed
}

fn is_deployed(source: &Source, graph: &DeployGraph) -> bool {
    if let Source::Skipped(skipped) = source {
        return graph.is_deployed(&path_of(&skipped.file));
    }
    let path = source.path();
    path.is_some_and(|path| graph.is_deployed(&paths::absolute(path)))
}

/// The clusters that start at a source which holds deployers. `sources` are those that nothing deploys.
fn starts_at_sources(view: &View, sources: &[Source], graph: &DeployGraph) -> Starts {
    let mut starts = Starts::new();
    for source in sources {
        let deployers = graph.deployers_in(view, source);
        if !deployers.is_empty()
            && let Some(folder) = cluster_folder_of(source)
        {
            starts.entry(folder).or_default().extend(deployers);
        }
    }
    starts
}

/// Marks the deployers that nothing applies: neither `starts` lead to them, nor does a deployer that deploys itself.
fn mark_switched_off(deployers: &mut [DeployedSources], starts: &Starts, graph: &DeployGraph) {
    let mut roots: Vec<usize> = starts.values().flatten().copied().collect();
    roots.extend((0..deployers.len()).filter(|&deployer| graph.deploys_itself(deployer)));
    let applied = graph.reachable_from(&roots);

    for (index, deployer) in deployers.iter_mut().enumerate() {
        if !applied.contains(&index) {
            Arc::make_mut(&mut deployer.placement.deployer).is_switched_off = true;
        }
    }
}

/// Starts a cluster at each deployer that no cluster has reached. Such a deployer deploys itself, or is in a file that
/// no kustomization uses. The latter is switched off, and its sources are checked all the same.
fn add_starts_at_unreached_deployers(
    starts: &mut Starts,
    deployers: &[DeployedSources],
    graph: &DeployGraph,
) {
    let first_deployers: Vec<usize> = starts.values().flatten().copied().collect();
    let mut reached = graph.reachable_from(&first_deployers);

    let mut candidates: Vec<(usize, BTreeSet<usize>)> = Vec::new();
    for deployer in 0..deployers.len() {
        if !reached.contains(&deployer) {
            candidates.push((deployer, graph.reachable_from(&[deployer])));
        }
    }

    // The deployer that leads to the most others goes first, so that those others start no cluster of their own.
    candidates.sort_by_key(|(_, reachable)| Reverse(reachable.len()));
    for (deployer, reachable) in candidates {
        if reached.contains(&deployer) {
            continue;
        }

        let file = paths::absolute(&deployers[deployer].placement.file);
        let folder = layout::cluster_folder(file.parent().unwrap_or(&file));
        starts.entry(folder.to_owned()).or_default().push(deployer);
        reached.extend(reachable);
    }
}

/// Takes out of `sources` those that belong to a cluster's folder.
fn take_sources_in(cluster_folder: &Path, sources: &mut Vec<Source>) -> Vec<Source> {
    let belongs =
        |source: &mut Source| cluster_folder_of(source).as_deref() == Some(cluster_folder);
    sources.extract_if(.., belongs).collect()
}

/// The absolute path of the folder that would identify a cluster which starts at this source.
fn cluster_folder_of(source: &Source) -> Option<PathBuf> {
    let path = source.path()?;
    let folder = if source.is_build() {
        path
    } else {
        path.parent()?
    };
    Some(layout::cluster_folder(&paths::absolute(folder)).to_owned())
}

fn cluster_name(folder: &Path, destination: &Destination) -> String {
    let folder = paths::display_name(&paths::from_here(folder));
    match destination {
        Destination::InCluster => folder,
        Destination::Remote(remote) => format!("{folder} for {remote}"),
    }
}
