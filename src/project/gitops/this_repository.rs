//! Tells whether a git URL and revision refer to this very repository, as it is checked out.
//!
//! Flux and Argo CD name what they deploy by a URL, a revision and a path. The path can be followed only if the URL is
//! that of one of our git remotes, or at least ends in the same name, and the revision is a main branch.
//!
//! `ThisRepository` also resolves such a path, and looks up the repository's Flux and Argo CD objects.

use std::cmp::Reverse;
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, LazyLock};

use crate::files::{View, path_of};
use crate::model::{Node, Object};
use crate::paths;
use crate::text::atomic::repository_of;

/// The revisions that are taken for what is checked out. The empty string is for an object that names no revision.
const MAIN_REVISIONS: [&str; 6] = ["", "HEAD", "main", "master", "trunk", "develop"];

/// The repository that is being checked, as Flux and Argo CD see it.
pub struct ThisRepository {
    /// The top of the repository, which the paths of Flux and Argo CD start from.
    pub(super) top: PathBuf,
    /// The URLs of the git remotes, as `normalize_url` gives them.
    remotes: Vec<String>,
    /// The objects of Flux and Argo CD in the repository's files, as they are written.
    pub(in crate::project) objects: Vec<Object>,
}

/// A `ThisRepository` that is made when it is first needed, since that runs git.
pub type LazyRepository = LazyLock<ThisRepository, Box<dyn FnOnce() -> ThisRepository + Send>>;

/// How sure it is that a URL and revision are this repository.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Confidence {
    Sure,
    /// It may be a fork or a mirror, so a path that is here is followed, and a path that is missing proves nothing.
    Likely,
}

/// A folder of this repository that an object deploys. It need not exist.
pub struct Target<'a> {
    /// The field that names the folder.
    pub node: Node<'a>,
    pub folder: PathBuf,
    pub confidence: Confidence,
}

/// The repository that holds the folder `tree`, whose Flux and Argo CD objects are `objects`.
pub fn lazy_repository(view: &View, tree: &Path, objects: Vec<Object>) -> Arc<LazyRepository> {
    let view = view.clone();
    let tree = tree.to_owned();
    let make = move || ThisRepository::new(&view, &tree, objects);
    Arc::new(LazyLock::new(Box::new(make)))
}

impl ThisRepository {
    fn new(view: &View, tree: &Path, objects: Vec<Object>) -> Self {
        // Outside git, the tree is taken for the whole repository.
        let absolute_tree = paths::absolute(tree);
        let top = match repository_of(&absolute_tree) {
            Some(top) if top != absolute_tree => paths::from_here(top),
            _ => tree.to_owned(),
        };

        let urls = view
            .repository()
            .map(|repository| repository.remotes())
            .unwrap_or_default();
        let remotes = urls.iter().map(|url| normalize_url(url)).collect();

        Self {
            top,
            remotes,
            objects,
        }
    }

    /// How sure it is that a URL and revision are this repository. `None` for another repository, and for a tag, a
    /// commit or a side branch of this one.
    pub(super) fn recognize(&self, url: &str, revision: &str) -> Option<Confidence> {
        let revision = revision.trim_start_matches("refs/heads/");
        let url = normalize_url(url);
        if !MAIN_REVISIONS.contains(&revision) || url.is_empty() {
            return None;
        }
        if self.remotes.contains(&url) {
            return Some(Confidence::Sure);
        }

        // A fork or a mirror keeps the repository's name, and so does the folder of a clone.
        let name = last_part(&url);
        let top = paths::display_name(&paths::absolute(&self.top)).to_lowercase();
        let has_namesake_remote = self.remotes.iter().any(|remote| last_part(remote) == name);
        if has_namesake_remote || last_part(&top) == name {
            return Some(Confidence::Likely);
        }
        None
    }

    /// The Flux and Argo CD objects that `is_wanted` accepts, nearest first. An object is nearer the more folders its
    /// file's path shares with that of `referrer`. Each cluster often has its own object of one name, and the nearest
    /// is the one that is meant.
    pub(super) fn nearest<'a>(
        &'a self,
        referrer: &Object,
        is_wanted: impl Fn(&Object) -> bool,
    ) -> Vec<&'a Object> {
        let mut found: Vec<&Object> = self
            .objects
            .iter()
            .filter(|object| is_wanted(object))
            .collect();

        if found.len() > 1 {
            let referrer_file = path_of(&referrer.place().file.name);
            found.sort_by_cached_key(|object| {
                let file = path_of(&object.place().file.name);
                Reverse(shared_depth(&file, &referrer_file))
            });
        }
        found
    }

    /// The file or folder that a path in a Flux or Argo CD object names. `/apps` and `./apps` are both from the top. A
    /// deployer has only the repository, so `..` leads no higher than that.
    pub(super) fn resolve(&self, path: &str) -> PathBuf {
        let from_top = paths::tidy(Path::new(path.trim_start_matches('/')));
        let parts = from_top.components();
        let inside: PathBuf = parts
            .skip_while(|part| *part == Component::ParentDir)
            .collect();
        self.top.join(inside)
    }

    /// Whether a path is a folder of the repository, and no link to one outside it.
    pub(super) fn has_folder(&self, view: &View, folder: &Path) -> bool {
        view.is_folder(folder) && view.real(folder).starts_with(view.real(&self.top))
    }
}

/// One spelling for all the URLs of a repository: in lower case, and without scheme, user, port and `.git`.
/// `ssh://git@example.com:22/shop/fleet.git` gives `example.com/shop/fleet`.
fn normalize_url(url: &str) -> String {
    let without_scheme = url.split_once("://").map_or(url, |(_, rest)| rest);
    let without_user = without_scheme
        .split_once('@')
        .map_or(without_scheme, |(_, rest)| rest);
    let lower_case = without_user.to_lowercase();

    let mut parts = Vec::new();
    for (index, part) in lower_case.split(['/', ':']).enumerate() {
        let is_port = index == 1 && part.bytes().all(|byte| byte.is_ascii_digit());
        if !part.is_empty() && !is_port {
            parts.push(part);
        }
    }
    parts.join("/").trim_end_matches(".git").to_owned()
}

fn last_part(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// How many parts two paths have in common at their start.
fn shared_depth(path: &Path, other: &Path) -> usize {
    path.iter().zip(other).take_while(|(a, b)| a == b).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_an_address_is_one() {
        for url in [
            "https://Example.com/shop/fleet",
            "ssh://git@example.com:22/shop/fleet.git",
            "git@example.com:shop/fleet.git/",
        ] {
            assert_eq!(normalize_url(url), "example.com/shop/fleet");
        }
    }
}
