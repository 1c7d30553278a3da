//! Gathers what Flux or Argo CD gives each cluster into one unit, since that is where references are resolved.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::deployer::DeployedSources;
use super::{Build, Source};
use crate::files::{View, path_of};
use crate::paths;

/// The absolute paths that some sources read.
fn reads(sources: &[Source], view: &View) -> HashSet<PathBuf> {
    let folders = sources.iter().filter_map(Source::path).map(paths::absolute);
    let bases = sources
        .iter()
        .flat_map(|source| source.bases())
        .map(paths::absolute);
    // The first file of a rewritten kustomization is the one that deploys it, and is not deployed by it.
    let is_rewritten = |it: &Source| matches!(it, Source::Build(Build::Kustomization(own)) if own.rewritten.is_some());
    let files = sources.iter().flat_map(|it| {
        it.reads(view)
            .into_iter()
            .skip(usize::from(is_rewritten(it)))
    });
    files
        .map(paths::absolute)
        .chain(folders)
        .chain(bases)
        .collect()
}

fn cluster_folder(folder: &Path) -> PathBuf {
    super::layout::cluster_folder(folder).to_owned()
}

fn folder_of(source: &Source) -> Option<&Path> {
    if source.is_build() {
        source.path()
    } else {
        source.path()?.parent()
    }
}

/// Takes out of `sources` all that is deployed, or that starts a cluster off. Gives each cluster's name, a reason, and its sources.
pub fn clusters(
    view: &View,
    sources: &mut Vec<Source>,
    deliveries: Vec<DeployedSources>,
) -> Vec<(String, &'static str, Vec<Source>)> {
    let delivered: Vec<HashSet<PathBuf>> = deliveries
        .par_iter()
        .map(|it| reads(&it.sources, view))
        .collect();
    let mut by_file = HashMap::<PathBuf, Vec<usize>>::default();
    deliveries.iter().zip(0..).for_each(|(it, index)| {
        by_file
            .entry(paths::absolute(&it.placement.file))
            .or_default()
            .push(index)
    });
    let declared_in = |paths: &HashSet<PathBuf>| -> Vec<usize> {
        paths
            .iter()
            .filter_map(|path| by_file.get(path))
            .flatten()
            .copied()
            .collect()
    };
    let children: Vec<Vec<usize>> = delivered.iter().map(declared_in).collect();
    let closure = |first: &[usize]| {
        let (mut found, mut pending) = (BTreeSet::new(), first.to_vec());
        while let Some(next) = pending.pop() {
            pending.extend(children[next].iter().filter(|_| !found.contains(&next)));
            found.insert(next);
        }
        found
    };
    let claimed: HashSet<&PathBuf> = delivered.iter().flatten().collect();
    sources.retain(|source| match source {
        Source::Skipped(skipped) => !claimed.contains(&path_of(&skipped.file)),
        other => other
            .path()
            .is_none_or(|path| !claimed.contains(&paths::absolute(path))),
    });

    // A cluster starts at a source that nothing deploys and that deploys others, or at an object that deploys itself.
    let mut starts = BTreeMap::<PathBuf, Vec<usize>>::new();
    for source in sources.iter() {
        let declared = declared_in(&reads(std::slice::from_ref(source), view));
        if let Some(folder) = folder_of(source).filter(|_| !declared.is_empty()) {
            starts
                .entry(cluster_folder(&paths::absolute(folder)))
                .or_default()
                .extend(declared);
        }
    }
    let mut reached = closure(&starts.values().flatten().copied().collect::<Vec<_>>());
    let mut rest: Vec<(BTreeSet<usize>, usize)> = (0..deliveries.len())
        .filter(|it| !reached.contains(it))
        .map(|it| (closure(&[it]), it))
        .collect();
    rest.sort_by_key(|(members, _)| std::cmp::Reverse(members.len()));
    for (members, index) in rest {
        let file = paths::absolute(&deliveries[index].placement.file);
        // One in a file that no kustomization uses is switched off, and its sources are checked all the same.
        if !reached.contains(&index) {
            starts
                .entry(cluster_folder(file.parent().unwrap_or(&file)))
                .or_default()
                .push(index);
            reached.extend(members);
        }
    }

    let destinations: Vec<String> = deliveries.iter().map(|it| it.destination.clone()).collect();
    let placed: Vec<Vec<Source>> = deliveries
        .into_iter()
        .map(DeployedSources::into_sources)
        .collect();
    let mut units = Vec::new();
    for (folder, first) in &starts {
        let is_own = |source: &mut Source| {
            folder_of(source).is_some_and(|it| cluster_folder(&paths::absolute(it)) == *folder)
        };
        let mut by_destination =
            BTreeMap::from([("", sources.extract_if(.., is_own).collect::<Vec<_>>())]);
        for index in closure(first) {
            by_destination
                .entry(&destinations[index])
                .or_default()
                .extend_from_slice(&placed[index]);
        }
        let name = paths::display_name(&paths::from_here(folder));
        units.extend(
            by_destination
                .into_iter()
                .filter(|(_, sources)| !sources.is_empty())
                .map(|(destination, sources)| {
                    let name = if destination.is_empty() {
                        name.clone()
                    } else {
                        format!("{name} for {destination}")
                    };
                    (name, "what Flux or Argo CD gives one cluster", sources)
                }),
        );
    }
    units
}
