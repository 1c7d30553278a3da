//! The graph of which Flux or Argo CD object deploys which.
//!
//! A *deployer* is one such object with the sources (files, charts and kustomizations) that it deploys, and is known
//! here by its index in a list. One deployer leads to another if its sources read the file that the other is written
//! in, as an app of apps does. The graph may have cycles: Flux's `flux-system` deploys the folder that it is written
//! in.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::deployed::DeployedSources;
use crate::files::View;
use crate::paths;
use crate::project::source::{Build, Source};

pub struct DeployGraph {
    /// The deployers that are written in each file, by its absolute path.
    deployers_by_file: HashMap<PathBuf, Vec<usize>>,
    /// For each deployer, those that it deploys directly.
    children: Vec<Vec<usize>>,
    /// The absolute paths of all that any deployer deploys.
    deployed_paths: HashSet<PathBuf>,
}

impl DeployGraph {
    pub fn new(view: &View, deployers: &[DeployedSources]) -> Self {
        let mut graph = Self {
            deployers_by_file: HashMap::default(),
            children: Vec::new(),
            deployed_paths: HashSet::default(),
        };
        for (index, deployer) in deployers.iter().enumerate() {
            let file = paths::absolute(&deployer.placement.file);
            graph.deployers_by_file.entry(file).or_default().push(index);
        }

        let paths_of_each: Vec<HashSet<PathBuf>> = deployers
            .par_iter()
            .map(|deployer| paths_in(view, &deployer.sources))
            .collect();
        for paths in paths_of_each {
            let children = graph.deployers_written_in(&paths);
            graph.children.push(children);
            graph.deployed_paths.extend(paths);
        }
        graph
    }

    /// Whether some deployer deploys the file or build at an absolute path.
    pub fn is_deployed(&self, path: &Path) -> bool {
        self.deployed_paths.contains(path)
    }

    /// The deployers that are written in the files which a source reads.
    pub fn deployers_in(&self, view: &View, source: &Source) -> Vec<usize> {
        let paths = paths_in(view, std::slice::from_ref(source));
        self.deployers_written_in(&paths)
    }

    fn deployers_written_in(&self, paths: &HashSet<PathBuf>) -> Vec<usize> {
        let mut deployers = Vec::new();
        for path in paths {
            if let Some(in_file) = self.deployers_by_file.get(path) {
                deployers.extend_from_slice(in_file);
            }
        }
        deployers
    }

    /// Whether a deployer leads back to itself, as the one that Flux's bootstrap makes does.
    pub fn deploys_itself(&self, deployer: usize) -> bool {
        self.reachable_from(&self.children[deployer])
            .contains(&deployer)
    }

    /// These deployers, and all that they lead to in any number of steps.
    pub fn reachable_from(&self, first: &[usize]) -> BTreeSet<usize> {
        let mut reached = BTreeSet::new();
        let mut pending = first.to_vec();

        while let Some(deployer) = pending.pop() {
            let is_new = reached.insert(deployer);
            if is_new {
                pending.extend_from_slice(&self.children[deployer]);
            }
        }
        reached
    }
}

/// The absolute paths of some sources, of their bases, and of the files that they read.
fn paths_in(view: &View, sources: &[Source]) -> HashSet<PathBuf> {
    let mut found = HashSet::default();

    for source in sources {
        if let Some(path) = source.path() {
            found.insert(paths::absolute(path));
        }
        found.extend(source.bases().iter().map(paths::absolute));

        // The first file of a rewritten kustomization holds the Flux or Argo CD object that deploys it, so that file is
        // not among what is deployed.
        let mut files = source.reads(view).into_iter();
        if is_rewritten_kustomization(source) {
            files.next();
        }
        found.extend(files.map(paths::absolute));
    }
    found
}

/// Whether a source is a kustomization to which Flux or Argo CD adds fields.
fn is_rewritten_kustomization(source: &Source) -> bool {
    match source {
        Source::Build(Build::Kustomization(kustomization)) => kustomization.rewritten.is_some(),
        _ => false,
    }
}
