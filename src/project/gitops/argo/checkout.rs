//! This repository's files as Argo CD has them: a checkout, with nothing beside it.

use std::path::{Path, PathBuf};

use super::glob;
use super::not_followed::{Followed, NotFollowed, known_text};
use crate::files::View;
use crate::model::{Node, Obstacle};
use crate::paths;
use crate::project::gitops::deployed::GitOpsContext;
use crate::project::gitops::this_repository::{Confidence, ThisRepository};

#[derive(Clone, Copy)]
pub struct Checkout<'a> {
    pub repository: &'a ThisRepository,
    pub view: &'a View,
}

impl<'a> Checkout<'a> {
    pub fn of(context: GitOpsContext<'a>) -> Self {
        Self {
            repository: context.repository,
            view: context.view,
        }
    }

    /// How sure it is that a source's `repoURL` and `targetRevision` are this checkout.
    pub fn recognize_source(self, source: Node<'_>) -> Followed<Confidence> {
        let url = known_text(source.get("repoURL"), "the repository")?;
        let revision = known_text(source.get("targetRevision"), "the revision")?;
        self.recognize(url, revision)
    }

    /// The reason does not quote the address, which may hold a password.
    pub fn recognize(self, url: &str, revision: &str) -> Followed<Confidence> {
        if let Some(confidence) = self.repository.recognize(url, revision) {
            return Ok(confidence);
        }

        let reason = match self.repository.recognize(url, "HEAD") {
            Some(_) => format!("it reads the revision {revision} of this repository"),
            None => "it reads another repository".to_owned(),
        };
        Err(NotFollowed::new(Obstacle::RemoteSource, reason))
    }

    pub fn top(self) -> &'a Path {
        &self.repository.top
    }

    /// The path that is written from a folder, or from the top if it starts with a slash. `None` if it leads out of
    /// the repository, by `..` or by a link.
    pub fn resolve(self, folder: &Path, written: &str) -> Option<PathBuf> {
        let path = if written.starts_with('/') {
            self.top().join(written.trim_start_matches('/'))
        } else {
            folder.join(written)
        };
        let path = paths::from_here(&path);
        self.holds(&path).then_some(path)
    }

    /// Whether a path is inside the repository once its links are followed.
    pub fn holds(self, path: &Path) -> bool {
        self.view.real(path).starts_with(self.view.real(self.top()))
    }

    /// A path of the repository as Argo CD spells it.
    pub fn name_of(self, path: &Path) -> String {
        let top = paths::absolute(self.top());
        paths::display_name(&paths::relative(&top, &paths::absolute(path)))
    }

    /// The files that a pattern from the top can match, or whose folders it can. They are in order, by `name_of`.
    pub fn candidates_for(self, pattern: &str) -> Vec<String> {
        let Some(folder) = self.resolve(self.top(), glob::fixed_folder(pattern)) else {
            return Vec::new();
        };

        let no_excludes = None;
        let listing = self.view.list(&folder, no_excludes).unwrap_or_default();
        let mut names: Vec<String> = listing
            .files
            .iter()
            .map(|file| self.name_of(file))
            .collect();
        names.sort();
        names
    }
}
