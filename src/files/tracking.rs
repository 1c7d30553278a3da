//! What git says of the files on disk: which it tracks, which it ignores, and which it has not checked out.
//!
//! Each path is judged by the innermost repository that holds it, which need not be the one that kcheck runs in.
//! Answers are kept for the run, so git is started only a few times however many folders are listed.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use foldhash::HashMap;

use super::View;
use super::git::{self, TreeEntry};
use super::snapshot::{self, Held};
use crate::paths;
use crate::text::atomic::repository_of;

#[derive(Default)]
pub struct Tracking {
    /// By the top of each repository. An index that git cannot read is empty here.
    indexes: Mutex<HashMap<PathBuf, Arc<Vec<TreeEntry>>>>,
}

impl Tracking {
    fn index(&self, top: &Path, timeout: Duration) -> Arc<Vec<TreeEntry>> {
        let mut indexes = self.indexes.lock().unwrap_or_else(PoisonError::into_inner);
        let read = || Arc::new(git::index_at(top, timeout).unwrap_or_default());
        Arc::clone(indexes.entry(top.to_owned()).or_insert_with(read))
    }
}

impl View {
    /// Whether a file of values or variables that the user named is kept out of git, so that its values are private.
    pub fn is_private_input(&self, named: &str) -> bool {
        super::split_revision(named).is_none() && !self.is_tracked(Path::new(named))
    }

    /// Whether git tracks the file that a path leads to, or any file of the folder. Where neither that path nor the
    /// current folder is in a repository, nothing is kept out of git, so every file counts as tracked.
    pub fn is_tracked(&self, path: &Path) -> bool {
        let real = self.real(path);
        if let Some(snapshot) = &self.snapshot
            && matches!(snapshot.tracked(&real), Held::File(..) | Held::Folder)
        {
            return true;
        }

        let Some(top) = repository_of(&real) else {
            return repository_of(&paths::absolute(".")).is_none();
        };
        let index = self.tracking().index(top, self.timeout());
        let from_top = paths::with_slashes(&paths::relative(top, &real));
        snapshot::at(&index, &from_top).is_some() || !snapshot::below(&index, &from_top).is_empty()
    }
}
