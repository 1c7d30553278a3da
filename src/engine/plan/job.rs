//! A `Job` is one bundle to check, and what to compare it with: an upstream, a base, specs and earlier commits.
//!
//! A bundle is a set of manifests that are applied together. The job's own bundle is *ours*, the user's copy. Its
//! *base* is the release of upstream that ours last followed. A job holds only paths and settings. From them it can
//! tell which files it reads, and which it may edit.

use std::path::PathBuf;
use std::sync::Arc;

use super::remote_sides::RemoteSides;
use super::unowned_bases::UnownedBases;
use crate::failure::{Failure, Result};
use crate::outcome::PairFailure;
use crate::project::{PathSet, Unit};
use crate::read::Manifests;
use crate::{files, paths};

/// One bundle to check, and what to compare it with.
#[derive(Clone)]
pub struct Job {
    /// The name of the job's pair (an upstream and ours) in the config file. `None` for any other job.
    pub name: Option<String>,
    /// The manifests to check.
    pub ours: Manifests,
    /// The path of upstream's manifests.
    pub upstream: Option<String>,
    /// The unit that `upstream` names, if it is to be read as one.
    pub upstream_unit: Option<Unit>,
    /// Whether upstream and ours run side by side, so that ours is not applied over upstream.
    pub compares_environments: bool,
    /// The path of the release of upstream that ours last followed, if the user names one.
    pub base: Option<String>,
    /// The file in which kcheck keeps the base, unless the pair names its own. It is read where there is no `base`.
    pub kept_base: Option<String>,
    /// The releases behind `upstream` and `base`, where those have an address. The two are then paths in the store.
    pub remote: RemoteSides,
    /// Where the kept base may be, if the pair has been renamed.
    pub unowned_bases: UnownedBases,
    /// Whether to find a first base when none is kept, as the first `kcheck sync` must.
    pub starts_base: bool,
    /// For a bundle that kcheck found itself, the upstream paths of the config file's pairs. The bundle may lie in one
    /// of them.
    pub upstream_paths: Vec<String>,
    /// The paths of the component specs that ours must meet.
    pub specs: Vec<String>,
    /// Whether only the specs are to be checked.
    pub skips_rules: bool,
    /// Whether the differences are also to be put in words, as a review.
    pub is_reviewed: bool,
    /// Ours at the commits to find regressions against. A merge has several.
    pub earlier: Vec<Manifests>,
    /// Whether the findings that the earlier commits had too are only notes.
    pub excuses_old_findings: bool,
    /// The files to report on. The rest of the bundle is their context.
    pub focus: Option<Arc<PathSet>>,
}

impl Job {
    /// A job that only lints.
    pub fn new(ours: Manifests) -> Self {
        Self {
            name: None,
            ours,
            upstream: None,
            upstream_unit: None,
            compares_environments: false,
            base: None,
            kept_base: None,
            unowned_bases: UnownedBases::default(),
            remote: RemoteSides::default(),
            starts_base: false,
            upstream_paths: Vec::new(),
            specs: Vec::new(),
            skips_rules: false,
            is_reviewed: false,
            earlier: Vec::new(),
            excuses_old_findings: false,
            focus: None,
        }
    }

    /// Whether the bundle is a unit that kcheck found, and not a path that the user or the config file names.
    pub fn is_discovered(&self) -> bool {
        self.ours.unit.is_some()
    }

    /// Where upstream's objects are, and how to read them.
    pub fn upstream_manifests(&self) -> Option<Manifests> {
        let mut manifests = self.ours.at_path(self.upstream.as_ref()?);
        if let Some(unit) = &self.upstream_unit {
            manifests.settings.finishing = unit.finishing;
            manifests.unit = Some(unit.clone());
        }
        Some(manifests)
    }

    /// The absolute paths that the job reads, now or at an earlier commit.
    pub fn paths_read(&self) -> Vec<PathBuf> {
        let mut read = self.other_paths_read();
        for earlier in &self.earlier {
            read.extend(earlier.paths_read());
        }
        read.extend(self.ours.paths_read());
        read
    }

    /// The absolute paths that the job reads besides our own manifests: the other sides, specs, values and variables.
    pub fn other_paths_read(&self) -> Vec<PathBuf> {
        let settings = &self.ours.settings;
        let mut read = Vec::new();

        if let Some(upstream) = self.upstream_manifests() {
            read.extend(upstream.paths_read());
        }
        for path in self.base.iter().chain(&self.specs).chain(&settings.values) {
            read.extend(self.ours.at_path(path).paths_read());
        }

        let kept_bases = self.kept_base.iter().chain(&self.unowned_bases.files);
        let lock = &self.remote.lock_path;
        for file in kept_bases.chain(lock).chain(&settings.vars_files) {
            if !names_revision(file) {
                read.push(paths::absolute(file));
            }
        }
        read
    }

    /// Sets a pair's failure aside, so that the other pairs go on. That of any other job is returned as the error.
    pub fn failed(&self, cause: Failure) -> Result<PairFailure> {
        match &self.name {
            Some(pair) => Ok(PairFailure {
                pair: pair.clone(),
                ours: self.ours.paths.join(" "),
                cause,
            }),
            None => Err(cause),
        }
    }

    /// Fails if ours is read from standard input, a commit or a download.
    pub fn require_editable(&self) -> Result<()> {
        for path in &self.ours.paths {
            if path == "-" || names_revision(path) || self.remote.ours.is_some() {
                let failure = Failure::new(format!("cannot edit {path}"));
                return Err(failure.help("name files in the work tree"));
            }
        }
        Ok(())
    }

    /// Whether a file is one that the job `owns`, or a values file that the user gave our charts.
    pub fn may_edit(&self, name: &str) -> bool {
        if self.owns(name) {
            return true;
        }

        let mut values_files = self.ours.settings.values.iter();
        values_files.any(|file| paths::absolute(file) == paths::absolute(name))
    }

    /// Whether a file is ours to edit: it is under our paths, and not in a copy of upstream that lies among them.
    ///
    /// A kustomize base outside our folder is not ours. It may be shared, or upstream's own.
    pub fn owns(&self, name: &str) -> bool {
        let our_paths = &self.ours.paths;
        if !our_paths.iter().any(|ours| is_under(name, ours)) {
            return false;
        }

        for release in self.upstream.iter().chain(&self.base) {
            // Where ours lies inside upstream's folder, every file of ours is under that folder too.
            if is_under(name, release) && !our_paths.iter().any(|ours| is_under(ours, release)) {
                return false;
            }
        }
        true
    }
}

/// Whether a path is written as `git:REV:PATH`.
fn names_revision(path: &str) -> bool {
    files::split_revision(path).is_some()
}

/// Whether `path` is `folder` or lies below it, however each is spelled.
pub fn is_under(path: &str, folder: &str) -> bool {
    paths::absolute(path).starts_with(paths::absolute(folder))
}
