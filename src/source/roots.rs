//! Finds the charts and kustomizations in a tree, so that their parts are not read as whole manifests.

use std::path::{Path, PathBuf};

use foldhash::HashSet;

use super::helm;
use super::kustomization::{self, Graph};
use super::site::Site;
use super::walk::Entry;
use crate::model::Skipped;
use crate::paths;

/// A folder that is built or rendered as a whole.
pub fn build_of(folder: &Path) -> Option<Entry> {
    if kustomization::file_in(folder).is_some() {
        Some(Entry::Kustomization(folder.to_owned()))
    } else {
        folder.join(helm::CHART).is_file().then(|| Entry::Chart(folder.to_owned()))
    }
}

/// Replaces the parts of each build among a tree's files with that build.
pub fn gather(entries: Vec<Entry>, site: &Site) -> Vec<Entry> {
    let folders = |is_marker: fn(&Path) -> bool| -> Vec<PathBuf> {
        entries
            .iter()
            .filter_map(Entry::path)
            .filter(|path| is_marker(path))
            .filter_map(Path::parent)
            .map(Path::to_owned)
            .collect()
    };
    let mut charts = folders(|path| path.ends_with(helm::CHART));
    let mut kustomizations = folders(kustomization::is_one);
    if charts.is_empty() && kustomizations.is_empty() {
        return entries;
    }
    let in_charts: HashSet<PathBuf> = charts.iter().cloned().collect();
    let is_below =
        |path: &Path, folders: &HashSet<PathBuf>| path.ancestors().skip(1).any(|folder| folders.contains(folder));
    kustomizations.retain(|folder| !is_below(folder, &in_charts) && kustomization::file_in(folder).is_some());
    let graphs: Vec<Graph> = kustomizations.iter().map(|folder| Graph::of(folder)).collect();
    let parts = graphs.iter().flat_map(|graph| graph.folders.iter().chain(graph.files.iter().map(|(file, _)| file)));
    let used: HashSet<PathBuf> = parts.map(|path| paths::tidy(path)).collect();
    let is_used = |path: &Path| used.contains(&paths::tidy(path));
    charts.retain(|chart| {
        !is_below(chart, &in_charts) && !chart.parent().is_some_and(is_used) && !kustomizations.contains(chart)
    });

    let mut gathered: Vec<Entry> = charts.into_iter().map(Entry::Chart).collect();
    let skip = |path: &Path, reason: &str| Entry::Skipped(Skipped { file: site.name(path), reason: reason.to_owned() });
    for (folder, graph) in
        kustomizations.iter().zip(&graphs).filter(|(folder, graph)| !is_used(folder) || is_cyclic(folder, graph))
    {
        gathered.push(if graph.is_component {
            skip(folder, "a component that no kustomization uses")
        } else {
            Entry::Kustomization(folder.clone())
        });
    }
    let kustomizations: HashSet<PathBuf> = kustomizations.into_iter().collect();
    gathered.extend(entries.into_iter().filter_map(|entry| match entry.path() {
        Some(path) if is_below(path, &in_charts) || is_used(path) => None,
        // It may well be a patch that is commented out.
        Some(path) if is_below(path, &kustomizations) => Some(skip(path, "its kustomization does not use it")),
        _ => Some(entry),
    }));
    gathered
}

/// One that uses itself has no root above it. It is built, so that kustomize says so.
fn is_cyclic(folder: &Path, graph: &Graph) -> bool {
    graph.folders.iter().any(|used| paths::tidy(used) == paths::tidy(folder))
}
