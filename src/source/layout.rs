//! Which bundles a repository has, and which of them a file belongs to. Nothing is built to find out.

use std::path::{Path, PathBuf};

use super::kustomization::Graph;
use super::site::Site;
use super::walk::{self, Entry};
use super::{read, roots};
use crate::failure::Result;
use crate::paths;
use crate::settings::Settings;

pub enum Build {
    Chart(PathBuf),
    Kustomization(PathBuf, Graph),
}

#[derive(Default)]
pub struct Layout {
    pub builds: Vec<Build>,
    /// The files outside every build that may be manifests.
    pub files: Vec<PathBuf>,
}

impl Build {
    pub fn folder(&self) -> &Path {
        match self {
            Self::Chart(folder) | Self::Kustomization(folder, _) => folder,
        }
    }

    pub fn reads(&self, absolute: &Path) -> bool {
        match self {
            Self::Chart(folder) => absolute.starts_with(paths::absolute(folder)),
            Self::Kustomization(_, graph) => graph.reads(absolute),
        }
    }
}

impl Layout {
    /// What reading this path would build and read.
    pub fn of(path: &Path, settings: &Settings) -> Result<Self> {
        Ok(Self::from(walk::entries(&Site { path: path.to_owned(), snapshot: None }, settings)?))
    }

    /// Every build in a tree, even when its top is one.
    pub fn of_tree(top: &Path, settings: &Settings) -> Result<Self> {
        let site = Site { path: paths::as_argument(top), snapshot: None };
        Ok(Self::from(roots::gather(walk::files(&site, settings)?, &site)))
    }

    fn from(entries: Vec<Entry>) -> Self {
        let mut layout = Self::default();
        for entry in entries {
            match entry {
                Entry::Chart(folder) => layout.builds.push(Build::Chart(folder)),
                Entry::Kustomization(folder) => {
                    layout.builds.push(Build::Kustomization(folder.clone(), Graph::of(&folder)))
                }
                Entry::File(path) => layout.files.push(path),
                Entry::Stdin | Entry::Skipped(_) => {}
            }
        }
        layout
    }
}

/// Whether a kustomization or chart above a file makes it a part, used or not.
pub fn is_under_build(absolute: &Path, top: &Path) -> bool {
    absolute
        .ancestors()
        .skip(1)
        .take_while(|folder| folder.starts_with(top))
        .any(|folder| roots::build_of(folder).is_some())
}

pub fn may_hold_manifests(path: &Path) -> bool {
    path.file_name().is_some_and(|name| walk::may_hold_manifests(&name.to_string_lossy()))
}

pub fn holds_manifests(path: &Path, settings: &Settings) -> bool {
    let name = paths::display_name(path);
    // One that cannot be read may hold anything.
    read::bytes(path, &name)
        .and_then(|bytes| read::manifests(bytes, &name, settings))
        .map_or(true, |contents| contents.files > 0)
}
