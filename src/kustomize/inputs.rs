//! Reads all the files of a kustomize build into memory, and computes their digest.
//!
//! The digest is the key of the build's output in the cache. The same bytes are written to a temporary folder when
//! kustomize has to build from a copy.

use std::path::{Path, PathBuf};

use super::kustomization::Kustomization;
use crate::cache::{self, Digest};
use crate::failure::Result;
use crate::files::{Mirror, View};
use crate::paths;

/// The files that a build reads, and the folders that it needs.
pub struct Inputs {
    /// Each path with its bytes. The bytes are `None` for a folder, and for a file that cannot be read.
    entries: Vec<(PathBuf, Option<Vec<u8>>)>,
}

impl Inputs {
    pub fn read(kustomization: &Kustomization, view: &View) -> Result<Self> {
        let files = files_to_read(kustomization, view)?;
        view.prepare(files.iter().map(PathBuf::as_path));

        let mut entries = Vec::with_capacity(files.len() + kustomization.bases.len());
        for path in files {
            let bytes = view.bytes(&path).ok();
            entries.push((path, bytes));
        }
        for base in &kustomization.bases {
            entries.push((base.clone(), None));
        }
        Ok(Self { entries })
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
        for (path, bytes) in &self.entries {
            let relative = paths::relative(&folder, &view.real(path));
            layout.push((relative, bytes.is_some()));
        }
        let description = format!("{arguments:?} {layout:?}");

        let contents = self
            .entries
            .iter()
            .filter_map(|(_, bytes)| bytes.as_deref());
        cache::digest(contents.chain([description.as_bytes()]))
    }

    /// Writes a temporary copy of just these inputs.
    pub fn mirror(&self, view: &View) -> Result<Mirror> {
        view.mirror(&self.entries)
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
