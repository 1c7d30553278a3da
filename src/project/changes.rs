//! The files that a commit changes, or that the user names.

use std::path::{Path, PathBuf};

use foldhash::HashSet;

use crate::files;

#[derive(Clone, Default)]
pub struct PathSet {
    /// Absolute. A folder stands for all that it holds.
    paths: HashSet<PathBuf>,
    folders_above: HashSet<PathBuf>,
}

impl FromIterator<PathBuf> for PathSet {
    fn from_iter<T: IntoIterator<Item = PathBuf>>(paths: T) -> Self {
        let paths: HashSet<PathBuf> = paths.into_iter().collect();
        let folders_above = paths
            .iter()
            .flat_map(|path| path.ancestors().skip(1))
            .map(Path::to_owned)
            .collect();
        Self {
            paths,
            folders_above,
        }
    }
}

impl PathSet {
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.paths.iter().map(PathBuf::as_path)
    }

    /// Whether an absolute path has changed, or anything below it.
    pub fn touch(&self, path: &Path) -> bool {
        self.folders_above.contains(path)
            || path.ancestors().any(|above| self.paths.contains(above))
    }

    /// Like `touch`, for a file's name as a report gives it.
    pub fn touch_name(&self, name: &str) -> bool {
        self.touch(&files::path_of(name))
    }
}
