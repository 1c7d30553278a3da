//! Reads all the files of a kustomize build into memory, and computes their digest.
//!
//! The digest is the key of the build's output in the cache. The same bytes are written to a temporary folder when
//! kustomize has to build from a copy.

use std::path::{Path, PathBuf};

use super::kustomization::Kustomization;
use crate::cache::{self, Digest, SharedBytes};
use crate::failure::Result;
use crate::files::{Mirror, View};
use crate::paths;

/// The files that a build reads, and the folders that it needs.
#[derive(Clone, Default)]
pub struct Inputs {
    /// Each path with its bytes. The bytes are `None` for a folder, and for a file that cannot be read.
    entries: Vec<(PathBuf, Option<SharedBytes>)>,
    /// Files that are made for the mirror. They take the place of any entry with the same path.
    made: Vec<(PathBuf, Option<SharedBytes>)>,
}

impl Inputs {
    pub fn read(kustomization: &Kustomization, view: &View) -> Result<Self> {
        let files = files_to_read(kustomization, view)?;
        view.prepare(files.iter().map(PathBuf::as_path));

        let mut entries = Vec::with_capacity(files.len() + kustomization.bases.len());
        for path in files {
            let bytes = view.shared_bytes(&path);
            entries.push((path, bytes));
        }
        for base in &kustomization.bases {
            entries.push((base.clone(), None));
        }
        Ok(Self {
            entries,
            made: Vec::new(),
        })
    }

    pub fn add(&mut self, other: Self) {
        self.entries.extend(other.entries);
        self.made.extend(other.made);
    }

    /// Adds a file that only the mirror has, or has with these bytes.
    pub fn put(&mut self, path: PathBuf, bytes: impl Into<SharedBytes>) {
        self.made.push((path, Some(bytes.into())));
    }

    /// The paths of the files and folders that were read.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.entries.iter().map(|(path, _)| path.as_path())
    }

    pub fn retain(&mut self, keeps: impl Fn(&Path) -> bool) {
        self.entries.retain(|(path, _)| keeps(path));
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty() && self.made.is_empty()
    }

    /// Whether every file could be read.
    pub fn are_complete(&self, view: &View) -> bool {
        let mut entries = self.entries.iter();
        entries.all(|(path, bytes)| bytes.is_some() || view.is_folder(path))
    }

    /// A digest of these inputs and the build's arguments. Paths count from the build's `folder`, so the digest is the
    /// same wherever the repository is checked out.
    pub fn digest(&self, folder: &Path, arguments: &[String], view: &View) -> Digest {
        let folder = view.real(folder);

        let mut layout = Vec::with_capacity(self.entries.len());
        for (path, bytes) in self.entries.iter().chain(&self.made) {
            let relative = paths::relative(&folder, &view.real(path));
            layout.push((relative, bytes.is_some()));
        }
        let description = format!("{arguments:?} {layout:?}");

        let contents = self
            .entries
            .iter()
            .chain(&self.made)
            .filter_map(|(_, bytes)| Some(&bytes.as_ref()?.digest()[..]));
        cache::digest(contents.chain([description.as_bytes()]))
    }

    /// Writes a temporary copy of just these inputs.
    pub fn mirror(&self, view: &View) -> Result<Mirror> {
        if self.made.is_empty() {
            return view.mirror(&self.entries);
        }

        // Of two files with one path, the mirror gets the first.
        view.mirror(&[&self.made[..], &self.entries[..]].concat())
    }
}

/// The files that the kustomizations name, and all files in the folders of their charts and plugins.
fn files_to_read(kustomization: &Kustomization, view: &View) -> Result<Vec<PathBuf>> {
    let mut files_in_trees = Vec::new();
    for tree in &kustomization.trees {
        files_in_trees.extend(view.all_below(tree)?);
    }

    let mut files: Vec<PathBuf> = kustomization.paths().cloned().collect();

    // kustomize refuses a folder with two kustomization files, so a second one is an input too.
    let second_kustomizations: Vec<PathBuf> = kustomization
        .kustomization_file_candidates()
        .filter(|marker| !files.contains(marker) && view.is_file(marker))
        .collect();

    files.extend(second_kustomizations);
    files.extend(files_in_trees);
    Ok(files)
}
