//! A set of paths, such as those that a commit changes or that the user names, for asking what they affect.
//!
//! A folder in the set covers everything below it. The set also keeps every folder above its paths, so that a question
//! takes a few lookups however large the set is.

use std::path::{Path, PathBuf};

use foldhash::HashSet;

use crate::files;

/// Absolute paths of files and folders.
#[derive(Clone, Default)]
pub struct PathSet {
    paths: HashSet<PathBuf>,
    /// Every ancestor of each of `paths`.
    folders_above: HashSet<PathBuf>,
}

impl FromIterator<PathBuf> for PathSet {
    fn from_iter<T: IntoIterator<Item = PathBuf>>(paths: T) -> Self {
        let paths: HashSet<PathBuf> = paths.into_iter().collect();

        let mut folders_above = HashSet::default();
        for path in &paths {
            for folder in path.ancestors().skip(1) {
                folders_above.insert(folder.to_owned());
            }
        }

        Self {
            paths,
            folders_above,
        }
    }
}

impl PathSet {
    /// The paths that the set was made of, in no order.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.paths.iter().map(PathBuf::as_path)
    }

    /// Whether an absolute path is in the set, or lies above or below a path in the set. The set of `/repo/apps`
    /// touches `/repo` and `/repo/apps/web.yaml`, but not `/repo/docs`.
    pub fn touches(&self, path: &Path) -> bool {
        if self.folders_above.contains(path) {
            return true;
        }
        path.ancestors()
            .any(|ancestor| self.paths.contains(ancestor))
    }

    /// Like `touches`, for a file's name as a report prints it.
    pub fn touches_name(&self, name: &str) -> bool {
        self.touches(&files::path_of(name))
    }
}
