//! Which files of a folder on disk are ignored.
//!
//! In a repository git decides, so a tracked file is never ignored. The `.gitignore` files are only read here where git
//! has no answer: outside a repository, without a working git, or in a folder that is ignored as a whole and that the
//! user asked for all the same.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashSet;
use ignore::gitignore::Gitignore;

use super::View;
use crate::text::atomic::repository_of;

/// It is asked about real paths.
#[derive(Clone)]
pub enum Ignored {
    /// A folder among these stands for all that it holds.
    ByGit(Arc<HashSet<PathBuf>>),
    /// The outermost file comes first.
    ByPatterns(Vec<Arc<Gitignore>>),
}

impl Ignored {
    /// What holds in a folder, before [`Self::enter`] adds its own patterns.
    pub fn at(view: &View, folder: &Path) -> Self {
        // A downloaded release holds only what its upstream tracks.
        if crate::paths::aliases::name_of(folder).is_some() {
            return Self::ByGit(Arc::default());
        }

        let top = repository_of(folder);
        if let Some(ignored) = top.and_then(|top| view.ignored_by_git(top, folder))
            && !folder.ancestors().any(|above| ignored.contains(above))
        {
            return Self::ByGit(ignored);
        }

        let parents = folder
            .ancestors()
            .skip(1)
            .take_while(|above| top.is_none_or(|top| above.starts_with(top)));
        let mut patterns: Vec<_> = parents.filter_map(patterns_in).collect();
        patterns.reverse();
        Self::ByPatterns(patterns)
    }

    pub fn nothing() -> Self {
        Self::ByPatterns(Vec::new())
    }

    pub fn enter(mut self, folder: &Path) -> Self {
        if let Self::ByPatterns(patterns) = &mut self {
            patterns.extend(patterns_in(folder));
        }
        self
    }

    pub fn covers(&self, path: &Path, is_folder: bool) -> bool {
        match self {
            Self::ByGit(ignored) => ignored.contains(path),
            Self::ByPatterns(patterns) => {
                let mut verdicts = patterns
                    .iter()
                    .rev()
                    .map(|file| file.matched(path, is_folder));
                verdicts
                    .find(|verdict| !verdict.is_none())
                    .is_some_and(|verdict| verdict.is_ignore())
            }
        }
    }
}

/// As in git, a line that is no pattern matches nothing.
fn patterns_in(folder: &Path) -> Option<Arc<Gitignore>> {
    let file = folder.join(".gitignore");
    file.is_file().then(|| Arc::new(Gitignore::new(file).0))
}
