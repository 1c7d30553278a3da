//! Lists the files that a view of git has, and those in which two views differ.

use std::path::{Path, PathBuf};

use super::git::TreeEntry;
use super::view::View;
use crate::failure::Result;

impl View {
    /// The real paths of the files that differ between two views of git.
    pub fn differences(&self, other: &Self) -> Vec<PathBuf> {
        match (&self.snapshot, &other.snapshot) {
            (Some(own), Some(other)) => own.differences(other),
            _ => Vec::new(),
        }
    }

    /// The real paths of the files that may differ between the work tree and a view of a commit.
    pub fn uncommitted(&self, commit: &Self) -> Result<Vec<PathBuf>> {
        Ok(self
            .at("")?
            .differences(commit)
            .into_iter()
            .chain(self.checkout()?.unstaged_files())
            .collect())
    }

    /// The real path of every file that a view of git has.
    pub fn tracked_files(&self) -> Vec<PathBuf> {
        self.tracked_where(&|_| true)
    }

    pub fn tracked_links(&self) -> Vec<PathBuf> {
        self.tracked_where(&TreeEntry::is_link)
    }

    /// The real paths of the files in git that have one of these names, in any folder.
    pub fn tracked_named(&self, names: &[&str]) -> Vec<PathBuf> {
        self.tracked_where(&|entry| names.contains(&entry.name()))
    }

    /// Whether git has a file whose path from the repository's top passes a test.
    pub fn tracks_any(&self, passes: &dyn Fn(&Path) -> bool) -> bool {
        let found = self.tracked_where(&|entry| passes(Path::new(&*entry.path)));
        !found.is_empty()
    }

    fn tracked_where(&self, passes: &dyn Fn(&TreeEntry) -> bool) -> Vec<PathBuf> {
        self.snapshot
            .iter()
            .flat_map(|snapshot| snapshot.files_below(snapshot.top(), passes))
            .map(|(path, _)| path)
            .collect()
    }
}
