//! Finds the files that a source's `helm.valueFiles` and `helm.fileParameters` name.
//!
//! A path is from the chart's folder, or from the top of the chart's repository if it starts with a slash. `$NAME/path`
//! is from the top of the repository of the Application's source that has `ref: NAME`.

use std::path::{Path, PathBuf};

use super::build_variables::BuildVariables;
use super::checkout::Checkout;
use super::glob::{self, Glob, Syntax};
use super::not_followed::{Followed, NotFollowed};
use crate::model::{Node, Obstacle};
use crate::project::gitops::this_repository::Confidence;

const WHAT: &str = "the path of a values file";

/// Where the paths of one source start.
#[derive(Clone, Copy)]
pub struct ValuesFiles<'a> {
    pub checkout: Checkout<'a>,
    pub variables: BuildVariables<'a>,
    /// `None` for a chart that is not in this repository.
    pub chart_folder: Option<&'a Path>,
}

/// A path or a pattern of this repository, with the entry that names it.
struct Named<'a> {
    entry: Node<'a>,
    path: PathBuf,
    confidence: Confidence,
}

impl ValuesFiles<'_> {
    /// The files of `valueFiles`, in the order that Helm gets them. Those inside a remote chart are left out. Each path
    /// that is looked at is added to `looked_at`, since a file that comes to be there changes the release.
    pub fn listed(self, looked_at: &mut Vec<PathBuf>) -> Followed<Vec<PathBuf>> {
        let helm = self.variables.source.get("helm");
        let ignores_missing = helm.get("ignoreMissingValueFiles").is_true();

        let mut entries = Vec::new();
        for entry in helm.get("valueFiles").items() {
            entries.extend(self.locate(entry)?);
        }

        let mut files = Vec::new();
        for named in &entries {
            let name = self.checkout.name_of(&named.path);
            let mut found = Vec::new();

            if glob::has_wildcard(&name) {
                looked_at.extend(
                    self.checkout
                        .resolve(self.checkout.top(), glob::fixed_folder(&name)),
                );
                found = self.matches_of(&name);
            } else {
                looked_at.push(named.path.clone());
                if self.checkout.view.is_file(&named.path) {
                    found.push(named.path.clone());
                }
            }
            if found.is_empty() && !ignores_missing {
                return Err(self.missing(named));
            }

            for file in found {
                // A file that has an entry of its own keeps that entry's place in the order.
                let has_own_entry =
                    file != named.path && entries.iter().any(|other| other.path == file);
                if !has_own_entry && !files.contains(&file) {
                    files.push(file);
                }
            }
        }
        Ok(files)
    }

    /// The file of a file parameter. `None` if it is inside a remote chart.
    pub fn required(self, entry: Node<'_>) -> Followed<Option<PathBuf>> {
        match self.locate(entry)? {
            Some(named) if !self.checkout.view.is_file(&named.path) => Err(self.missing(&named)),
            Some(named) if self.is_private(&named.path) => {
                Err(NotFollowed::unknown("a file parameter"))
            }
            named => Ok(named.map(|named| named.path)),
        }
    }

    /// Argo CD does not have a file that git does not track, and its text must not reach a report.
    fn is_private(self, path: &Path) -> bool {
        self.checkout.view.is_private_input(&path.to_string_lossy())
    }

    fn locate<'n>(self, entry: Node<'n>) -> Followed<Option<Named<'n>>> {
        if entry.is_unknown() {
            return Err(NotFollowed::unknown(WHAT));
        }

        let (source, folder, written) = match self.referenced_source(entry.text()) {
            Some((source, rest)) => (source, Some(self.checkout.top()), rest),
            None => (self.variables.source, self.chart_folder, entry.text()),
        };
        let written = self.variables.fill_text(written, WHAT)?;

        if let Some((scheme, _)) = written.split_once("://") {
            return Err(if matches!(scheme, "http" | "https") {
                NotFollowed::new(
                    Obstacle::RemoteSource,
                    "a values file comes from the network",
                )
            } else {
                NotFollowed::new(Obstacle::Plugin, "a plugin of Helm's reads a values file")
            });
        }
        if written.contains("{{") {
            return Err(NotFollowed::unknown(WHAT));
        }
        let Some(folder) = folder else {
            return Ok(None);
        };

        let confidence = self.checkout.recognize_source(source).map_err(|why| {
            NotFollowed::new(why.obstacle, format!("for a values file, {}", why.reason))
        })?;
        let Some(path) = self.checkout.resolve(folder, &written) else {
            let reason = format!("{written} is outside the repository");
            let help = "name a file of this repository";
            return Err(NotFollowed::refused(entry.place(), reason, help));
        };

        Ok(Some(Named {
            entry,
            path,
            confidence,
        }))
    }

    /// For `$NAME/path`, the source that has `ref: NAME`, and the path.
    fn referenced_source<'t>(&self, written: &'t str) -> Option<(Node<'_>, &'t str)> {
        let (name, path) = written.strip_prefix('$')?.split_once('/')?;
        let mut sources = self.variables.application.sources().into_iter();
        let source = sources.find(|source| source.get("ref").is(name))?;
        Some((source, path))
    }

    fn matches_of(self, pattern: &str) -> Vec<PathBuf> {
        let glob = Glob::new(pattern, Syntax::DoubleStar);

        let mut files = Vec::new();
        for name in self.checkout.candidates_for(pattern) {
            if glob.matches(&name) {
                files.extend(self.checkout.resolve(self.checkout.top(), &name));
            }
        }
        files
    }

    fn missing(self, named: &Named<'_>) -> NotFollowed {
        let name = self.checkout.name_of(&named.path);
        let reason = format!("this repository has no values file {name}");

        // A fork or a mirror may have other files.
        if named.confidence == Confidence::Likely {
            return NotFollowed::new(Obstacle::RemoteSource, reason);
        }
        let help = "name a file that exists; `ignoreMissingValueFiles: true` makes those of `valueFiles` optional";
        NotFollowed::refused(named.entry.place(), reason, help)
    }
}
