//! Tells which addresses and Flux sources stand for this very repository.

use std::path::{Path, PathBuf};

use super::{argo, flux};
use crate::files::{View, path_of};
use crate::finding::{Finding, Findings, rule};
use crate::model::{Node, Object};
use crate::paths;
use crate::text::{atomic::repository_of, closest};

rule!(MISSING_PATH = "missing-path", Warning);

pub struct ThisRepository {
    /// The top of the repository, which the paths of Flux and Argo CD start from.
    pub top: PathBuf,
    /// The addresses of the git remotes, without scheme, user, port and `.git`.
    remotes: Vec<String>,
    /// The objects of Flux and Argo CD in the repository's files, as they are written.
    pub(super) objects: Vec<Object>,
}

/// How sure it is that a source is this repository as it stands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Confidence {
    Sure,
    /// It may be a fork or a mirror, so a path that is here is followed, and one that is not proves nothing.
    Likely,
}

/// A folder of this repository that an object deploys.
pub struct Target<'a> {
    /// The path as it is written.
    pub node: Node<'a>,
    pub folder: PathBuf,
    pub sureness: Confidence,
}

fn plain_address(url: &str) -> String {
    let rest = url.split_once("://").map_or(url, |(_, rest)| rest);
    let rest = rest
        .split_once('@')
        .map_or(rest, |(_, rest)| rest)
        .to_lowercase();
    let is_port = |index: usize, part: &str| index == 1 && part.bytes().all(|c| c.is_ascii_digit());
    let parts = rest
        .split(['/', ':'])
        .enumerate()
        .filter(|(index, part)| !part.is_empty() && !is_port(*index, part));
    parts
        .map(|(_, part)| part)
        .collect::<Vec<_>>()
        .join("/")
        .trim_end_matches(".git")
        .to_owned()
}

impl ThisRepository {
    pub(super) fn new(view: &View, top: &Path, objects: Vec<Object>) -> Self {
        let absolute = paths::absolute(top);
        let top = repository_of(&absolute)
            .filter(|it| *it != absolute)
            .map_or_else(|| top.to_owned(), paths::from_here);
        let remotes = view
            .repository()
            .map(|repository| repository.remotes())
            .unwrap_or_default();
        Self {
            top,
            remotes: remotes.iter().map(|url| plain_address(url)).collect(),
            objects,
        }
    }

    /// `None` for another repository, and for a tag, a commit or a side branch of this one.
    pub(super) fn is_at(&self, url: &str, revision: &str) -> Option<Confidence> {
        let is_head = ["", "HEAD", "main", "master", "trunk", "develop"]
            .contains(&revision.trim_start_matches("refs/heads/"));
        let (address, top) = (
            plain_address(url),
            paths::display_name(&paths::absolute(&self.top)).to_lowercase(),
        );
        let is_namesake = |own: &String| own.rsplit('/').next() == address.rsplit('/').next();
        match () {
            () if !is_head || address.is_empty() => None,
            () if self.remotes.contains(&address) => Some(Confidence::Sure),
            () => self
                .remotes
                .iter()
                .chain([&top])
                .any(is_namesake)
                .then_some(Confidence::Likely),
        }
    }

    /// The Flux and Argo CD objects that pass a test, sorted by how near their files are to that of `to`.
    pub(super) fn nearest<'a>(
        &'a self,
        to: &Object,
        passes: impl Fn(&Object) -> bool,
    ) -> Vec<&'a Object> {
        let file = |object: &Object| path_of(&object.place().file.name);
        let mut found: Vec<&Object> = self
            .objects
            .iter()
            .filter(|object| passes(object))
            .collect();
        if found.len() > 1 {
            let own = file(to);
            found.sort_by_cached_key(|it| {
                std::cmp::Reverse(
                    file(it)
                        .iter()
                        .zip(&own)
                        .take_while(|(a, b)| a == b)
                        .count(),
                )
            });
        }
        found
    }

    pub(super) fn folder(&self, path: &str) -> PathBuf {
        self.top
            .join(paths::tidy(Path::new(path.trim_start_matches('/'))))
    }

    pub fn may_deploy(object: &Object) -> bool {
        object.group().ends_with("toolkit.fluxcd.io")
            || object.group() == "argoproj.io" && object.kind().starts_with("Application")
    }

    /// For each path of this repository that an object deploys and that is not there.
    pub fn missing_paths(&self, view: &View, object: &Object) -> Vec<Finding> {
        let applications = argo::applications(self, view, object);
        let targets = applications
            .iter()
            .filter_map(|it| it.target(self))
            .chain(flux::target(self, view, object));
        let mut findings = Findings::new(object);
        for Target { node, folder, .. } in
            targets.filter(|it| it.sureness == Confidence::Sure && view.kind(&it.folder).is_none())
        {
            let shown = paths::display_name(&paths::relative(
                &paths::absolute(&self.top),
                &paths::absolute(&folder),
            ));
            let finding = findings.report(
                MISSING_PATH,
                node,
                format!("this repository has no {shown}, so nothing is deployed"),
            );
            finding.help(match meant(view, &folder) {
                Some(name) => format!("did you mean {name}?"),
                None => "name a folder of this repository, from its top".to_owned(),
            });
        }
        findings.found
    }
}

/// The folder beside the first part of a path that is missing, if that is a near miss of it.
fn meant(view: &View, folder: &Path) -> Option<String> {
    let missing = folder
        .ancestors()
        .take_while(|part| view.kind(part).is_none())
        .last()?;
    let beside: Vec<String> = missing
        .parent()?
        .read_dir()
        .ok()?
        .filter_map(|it| it.ok()?.file_name().into_string().ok())
        .collect();
    let name = missing.file_name()?.to_str()?;
    closest(
        name,
        beside.iter().map(String::as_str).filter(|it| *it != name),
    )
    .map(str::to_owned)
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
            assert_eq!(plain_address(url), "example.com/shop/fleet");
        }
    }
}
