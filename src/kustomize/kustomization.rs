//! A folder that kustomize can build, with every file that the build reads.
//!
//! kcheck needs that list without running kustomize: to know which builds a commit affects, to key the cache, and to
//! copy the files out of git. `walk.rs` fills it in, by following the references of each kustomization file.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::files::View;
use crate::text::File;

/// The names under which kustomize looks for a kustomization file.
pub const NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

/// What a build uses a file for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// A kustomization file, or the file of a Flux or Argo CD object that adds fields to one.
    Kustomization,
    Patch,
    Resource,
    /// Any other file, such as a generator's. No field of the output is traced to it.
    Other,
}

/// A kustomization together with its bases and components.
#[derive(Clone, Default)]
pub struct Kustomization {
    pub folder: PathBuf,
    /// Every file that the build reads or looks for, starting with the one that is applied last. Never empty.
    pub files: Vec<(PathBuf, Role)>,
    /// The folders of its bases and components, at any depth.
    pub bases: Vec<PathBuf>,
    /// Folders of which any file may be read: those of charts and of plugins.
    pub trees: Vec<PathBuf>,
    /// Whether the folder's own kustomization file has `kind: Component`.
    pub is_component: bool,
    /// The addresses of the bases and charts that come over the network.
    pub remotes: Vec<String>,
    /// The charts that the build has Helm render, each as its name in the folder where kustomize keeps it.
    pub charts: Vec<PathBuf>,
    /// Each file that configures plugins, with the folder of the kustomization that uses them.
    pub(super) plugin_files: Vec<(PathBuf, PathBuf)>,
    /// The kinds of the plugins that are not built into kustomize.
    pub(super) external_plugins: Vec<String>,
    /// Whether the build may run a plugin, or read an address or an environment variable that none of these fields
    /// shows.
    pub(super) has_hidden_inputs: bool,
    /// The kustomization file as Flux or Argo CD rewrites it.
    pub rewritten: Option<Arc<File>>,
}

/// Whether a file has one of the names of a kustomization file.
pub fn is_kustomization_file(path: &Path) -> bool {
    let Some(file_name) = path.file_name() else {
        return false;
    };
    NAMES.iter().any(|name| file_name == *name)
}

/// The path of a folder's kustomization file, if it has one.
pub fn file_in(view: &View, folder: &Path) -> Option<PathBuf> {
    let mut candidates = NAMES.iter().map(|name| folder.join(name));
    candidates.find(|path| view.is_file_as_spelled(path))
}

impl Kustomization {
    /// The file that defines the build: its own kustomization file, or that of the object that rewrites it.
    pub fn root_file(&self) -> &Path {
        &self.files[0].0
    }

    /// The paths in `files`.
    pub(super) fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.files.iter().map(|(path, _)| path)
    }

    /// The paths of the files that have this role.
    pub fn paths_of(&self, wanted: Role) -> impl Iterator<Item = &PathBuf> {
        let files = self.files.iter().filter(move |(_, role)| *role == wanted);
        files.map(|(path, _)| path)
    }

    /// Each path at which kustomize looks for a kustomization file, whether or not one is there.
    pub fn kustomization_file_candidates(&self) -> impl Iterator<Item = PathBuf> {
        let folders = self.bases.iter().chain([&self.folder]);
        folders.flat_map(|folder| NAMES.iter().map(|name| folder.join(name)))
    }

    /// Whether it names no other file, folder or address.
    pub fn names_nothing(&self) -> bool {
        self.files.len() == 1
            && self.bases.is_empty()
            && self.remotes.is_empty()
            && self.charts.is_empty()
    }

    /// Whether its files decide the output: no remote, chart or plugin has a part in it.
    pub fn reads_only_its_files(&self) -> bool {
        self.remotes.is_empty() && self.trees.is_empty() && !self.has_hidden_inputs
    }

    /// How many bytes its files have.
    pub fn size(&self, view: &View) -> usize {
        view.prepare(self.paths().map(PathBuf::as_path));

        let contents = self.paths().filter_map(|path| view.shared_bytes(path));
        contents.map(|bytes| bytes.len()).sum()
    }

    /// Every path at which a change may change the output.
    pub fn reads(&self, view: &View) -> Vec<PathBuf> {
        let mut paths: Vec<PathBuf> = self.paths().cloned().collect();
        paths.extend(self.kustomization_file_candidates());

        for tree in &self.trees {
            paths.extend(view.reach(tree));
        }
        paths
    }
}
