//! One bundle to check.

use std::path::PathBuf;
use std::sync::Arc;

use super::unowned_bases::UnownedBases;
use crate::failure::{Failure, Result};
use crate::project::PathSet;
use crate::read::Manifests;
use crate::{files, paths};

/// One bundle to check, and what to hold it against.
#[derive(Clone)]
pub struct Job {
    /// The pair's name in the config file.
    pub name: Option<String>,
    pub ours: Manifests,
    pub upstream: Option<String>,
    pub base: Option<String>,
    /// The file in which kcheck keeps the base, unless the pair names its own. It is read where there is no `base`.
    pub kept_base: Option<String>,
    /// Where that file may be, if the pair has been renamed.
    pub unowned_bases: UnownedBases,
    /// Whether to make do without a kept base, as the first sync must.
    pub starts_base: bool,
    /// The upstreams of the config file's pairs, for a unit that was found and may be one of them.
    pub vendored: Vec<String>,
    pub specs: Vec<String>,
    /// Only the specs are wanted.
    pub skips_rules: bool,
    /// A review is wanted too.
    pub is_reviewed: bool,
    /// Ours at the commits to find regressions against. A merge has several.
    pub earlier: Vec<Manifests>,
    /// The files to report on. The rest of the bundle is their context.
    pub focus: Option<Arc<PathSet>>,
}

impl Job {
    pub fn new(ours: Manifests) -> Self {
        Self {
            name: None,
            ours,
            upstream: None,
            base: None,
            kept_base: None,
            unowned_bases: UnownedBases::default(),
            starts_base: false,
            vendored: Vec::new(),
            specs: Vec::new(),
            skips_rules: false,
            is_reviewed: false,
            earlier: Vec::new(),
            focus: None,
        }
    }

    /// The absolute paths that it reads, or did at an earlier commit.
    pub fn paths_read(&self) -> Vec<PathBuf> {
        let ours = self
            .earlier
            .iter()
            .chain([&self.ours])
            .flat_map(Manifests::paths_read);
        self.other_paths_read().into_iter().chain(ours).collect()
    }

    /// The paths that it reads besides our own manifests: the other sides, specs, values and variables.
    pub fn other_paths_read(&self) -> Vec<PathBuf> {
        let others = self
            .upstream
            .iter()
            .chain(&self.base)
            .chain(&self.specs)
            .chain(&self.ours.settings.values);
        let others = others.flat_map(|path| self.ours.beside(path).paths_read());
        let data = self
            .kept_base
            .iter()
            .chain(&self.unowned_bases.files)
            .chain(&self.ours.settings.vars_files);
        others
            .chain(
                data.filter(|path| files::split_revision(path).is_none())
                    .map(paths::absolute),
            )
            .collect()
    }

    pub fn require_editable(&self) -> Result<()> {
        match self
            .ours
            .paths
            .iter()
            .find(|path| *path == "-" || files::split_revision(path).is_some())
        {
            Some(path) => {
                Err(Failure::new(format!("cannot edit {path}")).help("name files in the work tree"))
            }
            None => Ok(()),
        }
    }

    /// Whether a file is one that the job `owns`, or a values file that the user gave our charts.
    pub fn may_edit(&self, name: &str) -> bool {
        self.owns(name)
            || self
                .ours
                .settings
                .values
                .iter()
                .any(|own| paths::absolute(own) == paths::absolute(name))
    }

    /// Whether a file is ours to edit. A base outside our folder may be shared, or upstream's own.
    pub fn owns(&self, name: &str) -> bool {
        let is_under = |path: &String| paths::absolute(name).starts_with(paths::absolute(path));
        let holds_ours = |path: &String| {
            self.ours
                .paths
                .iter()
                .any(|ours| paths::absolute(ours).starts_with(paths::absolute(path)))
        };
        let is_vendored = |path: &String| is_under(path) && !holds_ours(path);
        self.ours.paths.iter().any(is_under)
            && !self.upstream.iter().chain(&self.base).any(is_vendored)
    }
}
