//! What git says of the files on disk: which it tracks, which it ignores, and which it has not checked out.
//!
//! Each path is judged by the innermost repository that holds it, which need not be the one that kcheck runs in.
//! Answers are kept for the run, so git is started only a few times however many folders are listed.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use foldhash::{HashMap, HashSet};

use super::git::{self, TreeEntry};
use super::snapshot::{self, Held};
use super::view::FileKind;
use super::{Cause, Gap, View};
use crate::paths;
use crate::text::atomic::repository_of;

#[derive(Default)]
pub struct Tracking {
    /// By the top of each repository. An index that git cannot read is empty here.
    indexes: Mutex<HashMap<PathBuf, Arc<Vec<TreeEntry>>>>,
    /// By the top of each repository.
    surveys: Mutex<HashMap<PathBuf, Vec<Survey>>>,
}

/// The ignored paths below one folder.
struct Survey {
    folder: PathBuf,
    /// `None` where git gave no answer.
    ignored: Option<Arc<HashSet<PathBuf>>>,
}

/// git walks a small folder much faster than a large repository, but is started anew for each.
const MOST_SURVEYS_OF_PARTS: usize = 4;

impl Tracking {
    fn index(&self, top: &Path, timeout: Duration) -> Arc<Vec<TreeEntry>> {
        let mut indexes = self.indexes.lock().unwrap_or_else(PoisonError::into_inner);
        let read = || Arc::new(git::index_at(top, timeout).unwrap_or_default());
        Arc::clone(indexes.entry(top.to_owned()).or_insert_with(read))
    }
}

/// Spares most runs the reading of the index. Where `.git` is a file, git's settings lie elsewhere.
fn may_lack_files(top: &Path) -> bool {
    top.join(".gitmodules").exists()
        || top.join(".git/info/sparse-checkout").exists()
        || top.join(".git").is_file()
}

fn holds_nothing(folder: &Path) -> bool {
    std::fs::read_dir(folder).map_or(true, |mut entries| entries.next().is_none())
}

impl View {
    /// Whether a file of values or variables that the user named is kept out of git, so that its values are private.
    pub fn is_private_input(&self, named: &str) -> bool {
        super::split_revision(named).is_none() && !self.is_tracked(Path::new(named))
    }

    /// The real paths that git ignores, of which those below the real path `folder` are all there.
    pub(super) fn ignored_by_git(
        &self,
        top: &Path,
        folder: &Path,
    ) -> Option<Arc<HashSet<PathBuf>>> {
        let mut surveys = self
            .tracking()
            .surveys
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        let surveys = surveys.entry(top.to_owned()).or_default();
        if let Some(survey) = surveys
            .iter()
            .find(|survey| folder.starts_with(&survey.folder))
        {
            return survey.ignored.clone();
        }

        let folder = if surveys.len() < MOST_SURVEYS_OF_PARTS {
            folder
        } else {
            top
        };
        let ignored = git::ignored_below(folder, self.timeout())
            .ok()
            .map(|paths| Arc::new(HashSet::from_iter(paths)));
        surveys.push(Survey {
            folder: folder.to_owned(),
            ignored: ignored.clone(),
        });
        ignored
    }

    /// What git has below a folder and cannot give: submodules that were not fetched, and for the work tree the
    /// outermost paths that a sparse checkout leaves out.
    pub fn not_checked_out(&self, folder: &Path) -> Vec<Gap> {
        let real = self.real(folder);
        let gap =
            |path: &Path, cause| Gap::new(self, &folder.join(paths::relative(&real, path)), cause);
        if let Some(snapshot) = &self.snapshot {
            let submodules = snapshot
                .missing_submodules()
                .into_iter()
                .filter(|path| path.starts_with(&real));
            return submodules
                .map(|path| gap(&path, Cause::Submodule))
                .collect();
        }

        let Some(top) = repository_of(&real).filter(|top| may_lack_files(top)) else {
            return Vec::new();
        };
        let index = self.tracking().index(top, self.timeout());
        let entries = snapshot::below(&index, &paths::with_slashes(&paths::relative(top, &real)));

        let mut gaps = Vec::new();
        let mut last_absent: Option<PathBuf> = None;
        for entry in entries
            .iter()
            .filter(|entry| entry.is_submodule() || entry.is_sparse)
        {
            let path = top.join(&entry.path);
            if last_absent
                .as_ref()
                .is_some_and(|absent| path.starts_with(absent))
            {
                continue;
            }

            let absent = path
                .ancestors()
                .take_while(|above| above.symlink_metadata().is_err())
                .last();
            if let Some(absent) = absent.filter(|_| entry.is_sparse) {
                gaps.push(gap(absent, Cause::Sparse));
                last_absent = Some(absent.to_owned());
            } else if entry.is_submodule() && holds_nothing(&path) {
                gaps.push(gap(&path, Cause::Submodule));
            }
        }
        gaps
    }

    /// The files that the index has below a folder, from the top of its repository.
    pub fn indexed_below(&self, folder: &Path) -> Vec<PathBuf> {
        let real = self.real(folder);
        let Some(top) = repository_of(&real) else {
            return Vec::new();
        };
        let index = self.tracking().index(top, self.timeout());
        let entries = snapshot::below(&index, &paths::with_slashes(&paths::relative(top, &real)));
        entries
            .iter()
            .map(|entry| PathBuf::from(&entry.path))
            .collect()
    }

    /// Whether git has other content at or below a path than in a view of a commit. The index speaks for the work tree.
    pub fn differs_from(&self, commit: &Self, path: &Path) -> bool {
        let own = if self.is_work_tree() {
            self.at("").ok()
        } else {
            Some(self.clone())
        };
        match (own.and_then(|own| own.snapshot), &commit.snapshot) {
            (Some(own), Some(other)) => own.differs_at(other, &self.real(path)),
            _ => true,
        }
    }

    /// Whether git tracks the file that a path leads to, or any file of the folder. Where neither that path nor the
    /// current folder is in a repository, nothing is kept out of git, so every file counts as tracked.
    pub fn is_tracked(&self, path: &Path) -> bool {
        self.remember_fact("tracked", path, || self.is_in_git(path))
    }

    fn is_in_git(&self, path: &Path) -> bool {
        let real = self.real(path);

        // A downloaded release is what its upstream has published.
        if paths::aliases::name_of(&real).is_some() {
            return true;
        }
        if let Some(snapshot) = &self.snapshot
            && matches!(snapshot.tracked(&real), Held::File(..) | Held::Folder)
        {
            return true;
        }

        let is_file = self.unedited_kind(path) == Some(FileKind::File);
        let folder = real.parent().filter(|_| is_file).unwrap_or(&real);
        let Some(top) = self.top_above(folder) else {
            return repository_of(&paths::absolute(".")).is_none();
        };
        let index = self.tracking().index(&top, self.timeout());
        let from_top = paths::with_slashes(&paths::relative(&top, &real));
        snapshot::at(&index, &from_top).is_some() || !snapshot::below(&index, &from_top).is_empty()
    }

    /// The top of the innermost repository at or above a real path.
    fn top_above(&self, real: &Path) -> Option<PathBuf> {
        self.remember_fact("repository", real, || {
            if real.join(".git").exists() {
                return Some(real.to_owned());
            }
            self.top_above(real.parent()?)
        })
    }
}
