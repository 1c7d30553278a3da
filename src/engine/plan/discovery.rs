//! Makes the jobs of a run, from the config file and from what the repository holds. A job is one set of manifests to
//! check together.
//!
//! There is one job for each pair (an upstream, and the user's copy of it, called *ours*) in the config file, and for
//! each `lint` path and each spec. With `discover = true`, or when the config file names none of these, every other
//! unit of the tree (a cluster, an overlay, a chart, the files outside those) is a job too.

use std::path::{Path, PathBuf};

use super::job::Job;
use super::setup::{Search, Setup};
use super::unowned_bases::UnownedBases;
use crate::failure::Result;
use crate::project::Unit;
use crate::read::{self, Manifests};
use crate::{files, paths};

impl Setup {
    /// The job for the config file's pair of this name.
    pub fn job_of_pair(&self, name: &str) -> Result<Job> {
        let config = &self.config;
        let pair = config.pair(name)?;

        let kept_base = match pair.base {
            Some(_) => None,
            None => Some(config.kept_base(name)),
        };
        let unowned_bases = UnownedBases::for_pair(name, config, &self.view)?;

        let settings = self.settings(Some(name))?;
        let ours = Manifests::new(&self.view, vec![config.path(&pair.ours)], settings);

        let mut job = Job {
            name: Some(name.to_owned()),
            upstream: pair.upstream.path().map(|path| config.path(path)),
            base: pair.base.as_ref().map(|base| config.path(base)),
            kept_base,
            unowned_bases,
            specs: config.paths(pair.spec.as_slice()),
            ..Job::new(ours)
        };
        self.add_remote_sides(name, &mut job)?;
        Ok(job)
    }

    /// The job that compares two paths or releases. If the config file has them as a pair, that pair's job is returned.
    pub fn job_of_sides(&self, upstream: &str, ours: &str) -> Result<Job> {
        for (name, pair) in &self.config.pairs {
            if self.absolute_path(&pair.ours) == paths::absolute(ours)
                && let Some(path) = pair.upstream.path()
                && self.absolute_path(path) == paths::absolute(upstream)
            {
                return self.job_of_pair(name);
            }
        }

        let mut job = Job::new(self.manifests(vec![ours.to_owned()])?);
        job.name_upstream(upstream)?;
        job.name_ours(ours)?;
        Ok(job)
    }

    /// The jobs that the config file describes. With `discover`, or if it describes no job, the other units below the
    /// folder `top` too.
    pub fn all_jobs(&self, top: &str) -> Result<Vec<Job>> {
        let mut jobs = self.configured_jobs()?;

        if self.config.discover.unwrap_or(jobs.is_empty()) {
            jobs.extend(self.discovered_jobs(top)?);
        }
        Ok(jobs)
    }

    fn configured_jobs(&self) -> Result<Vec<Job>> {
        let config = &self.config;
        let mut jobs = Vec::new();

        for name in config.pairs.keys() {
            jobs.push(self.job_of_pair(name)?);
        }

        for path in &config.lint {
            let ours = self.manifests(vec![config.path(path)])?;
            jobs.push(Job::new(ours));
        }

        for spec in &config.specs {
            let ours = self.manifests(config.paths(&spec.paths))?;
            jobs.push(Job {
                specs: vec![config.path(&spec.file)],
                ..Job::new(ours)
            });
        }
        Ok(jobs)
    }

    pub(super) fn discovered_jobs(&self, top: &str) -> Result<Vec<Job>> {
        let mut tree = self.manifests(vec![top.to_owned()])?;
        tree.settings.is_found = true;

        let mut upstreams = Vec::new();
        for pair in self.config.pairs.values() {
            upstreams.extend(pair.upstream.path().map(|path| self.config.path(path)));
        }

        let mut jobs = Vec::new();
        for unit in self.units(top)? {
            tree.settings.finishing = unit.finishing;
            let ours = Manifests {
                unit: Some(unit),
                may_be_absent: true,
                ..tree.clone()
            };
            jobs.push(Job {
                upstream_paths: upstreams.clone(),
                ..Job::new(ours)
            });
        }
        Ok(jobs)
    }

    /// The units below `top`, without what the config file names itself and without kcheck's own files.
    pub(super) fn units(&self, top: &str) -> Result<Vec<Unit>> {
        let top = Path::new(top);
        if let Search::Nothing = self.search {
            return Ok(vec![Unit::empty(&self.view, top)]);
        }

        let is_listed = |name: &str| match &self.search {
            Search::ManifestsAnd(names) => names.contains(name),
            Search::Everything | Search::Nothing => true,
        };
        let settings = self.settings_outside_pairs()?;
        let mut units = read::units(&self.view, top, &settings, &is_listed)?;

        let left_out = self.paths_outside_units();
        units.retain_mut(|unit| unit.leave_out(&left_out));
        Ok(units)
    }

    /// The absolute paths whose plain files belong to no unit: they have a job already, or are not our manifests.
    fn paths_outside_units(&self) -> Vec<PathBuf> {
        let config = &self.config;
        let mut outside = Vec::new();

        for path in &config.lint {
            outside.push(self.absolute_path(path));
        }

        for (name, pair) in &config.pairs {
            let ours = self.absolute_path(&pair.ours);

            // Upstream's files are not linted, unless one of the user's builds reads them or the user's copy lies among
            // them.
            for release in pair.base.iter().chain(pair.upstream.path()) {
                let folder = self.absolute_path(release);
                if !ours.starts_with(&folder) {
                    outside.push(folder);
                }
            }

            outside.push(ours);
            outside.push(paths::absolute(config.kept_base(name)));
        }

        if let Some(file) = &config.file {
            outside.push(files::path_of(&file.name));
        }
        outside.push(files::path_of(&self.ledger_path()));
        if let Some(baseline) = self.baseline_path() {
            outside.push(files::path_of(&baseline));
        }
        outside
    }

    /// The absolute form of a path that is written in the config file.
    fn absolute_path(&self, configured: &str) -> PathBuf {
        paths::absolute(self.config.path(configured))
    }
}

/// The folder whose units are checked, for the repository that holds the current folder.
pub fn top_above_here(setup: &Setup) -> String {
    let here = paths::absolute(".");
    let repository = here.ancestors().find(|folder| folder.join(".git").exists());
    top_folder(setup, repository.unwrap_or(&here))
}

/// The folder whose units are checked: the config file's, or else the repository's.
pub fn top_folder(setup: &Setup, repository: &Path) -> String {
    if setup.config.file.is_some() {
        setup.config.path(".")
    } else {
        paths::display_name(&paths::from_here(repository))
    }
}
