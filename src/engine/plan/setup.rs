//! Joins the flags with the config file, which they override, as one view has that file and those that they name.

use std::path::{Path, PathBuf};
use std::time::Duration;

use foldhash::HashSet;

use super::job::Job;
use super::run::{CrdSources, Plan};
use super::unowned_bases::UnownedBases;
use crate::catalog::VersionSet;
use crate::failure::Result;
use crate::files::{self, View};
use crate::load::vars;
use crate::paths;
use crate::policy::{Baseline, Config, Ledger, Policy, Rendering};
use crate::project::{self, Unit};
use crate::read::Manifests;
use crate::settings::Settings;
use crate::template::Vars;

/// What the command line says about the input.
#[derive(Clone)]
pub struct Flags {
    pub config: Option<String>,
    pub no_config: bool,
    pub versions: Option<VersionSet>,
    pub crds: Vec<String>,
    /// Files of variables.
    pub vars: Vec<String>,
    /// Each as `NAME=VALUE`.
    pub assignments: Vec<String>,
    pub rendering: Rendering,
    pub partial: bool,
    pub offline: bool,
    pub no_cache: bool,
    pub since: Option<String>,
    pub kustomize_args: Vec<String>,
    pub timeout: Option<u64>,
    pub ledger: Option<String>,
    pub baseline: Option<String>,
    /// A new baseline is to be recorded, so the old one hides nothing.
    pub no_baseline: bool,
}

impl Flags {
    pub fn work_tree(&self) -> View {
        View::work_tree(
            self.timeout
                .map_or(Settings::default().timeout, Duration::from_secs),
        )
    }
}

/// Which of a tree's files to look at when finding its units.
#[derive(Clone)]
pub enum Search {
    Everything,
    /// Files that are named like manifests, and files with these names. The rest could only be listed as skipped.
    ManifestsAnd(HashSet<String>),
    Nothing,
}

#[derive(Clone)]
pub struct Setup {
    pub view: View,
    pub config: Config,
    pub flags: Flags,
    pub search: Search,
    vars: Vars,
}

impl Setup {
    pub fn read(flags: Flags, view: View) -> Result<Self> {
        let path = (!flags.no_config)
            .then(|| flags.config.clone().or_else(|| Config::locate(&view)))
            .flatten();
        let mut config = path
            .map(|path| Config::parse(view.input(&path)?, &path))
            .transpose()?
            .unwrap_or_default();
        config.read_vars_files(&view)?;
        let mut vars = Vars::new();
        flags
            .vars
            .iter()
            .try_for_each(|file| vars::add_file(&mut vars, &view.input(file)?))?;
        flags
            .assignments
            .iter()
            .try_for_each(|assignment| vars::add_assignment(&mut vars, assignment))?;
        let setup = Self {
            view,
            config,
            flags,
            search: Search::Everything,
            vars,
        };
        setup.view.set_timeout(setup.settings(None)?.timeout);
        Ok(setup)
    }

    /// The set-up as it was at a commit. Where that cannot be read, today's stands in.
    pub fn at(&self, revision: &str) -> Result<Self> {
        let view = self.view.at(revision)?;
        let mut then = Self::read(self.flags.clone(), view.clone()).unwrap_or_else(|_| Self {
            view,
            ..self.clone()
        });
        // The clusters that the change is to reach are today's.
        then.flags.versions = Some(self.settings(None)?.versions);
        then.search = self.search.clone();
        Ok(then)
    }

    pub fn settings(&self, pair: Option<&str>) -> Result<Settings> {
        let flags = &self.flags;
        let mut settings = self
            .config
            .settings(pair.and_then(|name| self.config.pairs.get(name)))?;
        Rendering {
            vars: self.vars.clone(),
            ..flags.rendering.clone()
        }
        .apply(&mut settings);
        settings.versions = flags.versions.unwrap_or(settings.versions);
        settings.timeout = flags.timeout.map_or(settings.timeout, Duration::from_secs);
        settings.partial |= flags.partial;
        settings.offline |= flags.offline;
        settings.uses_cache = !flags.no_cache;
        settings.vars_files.extend_from_slice(&flags.vars);
        for name in settings
            .vars_files
            .iter()
            .filter(|name| self.view.is_private_input(name))
        {
            vars::add_file(&mut settings.private_vars, &self.view.input(name)?)?;
        }
        settings.crds.extend_from_slice(&flags.crds);
        settings
            .kustomize_args
            .extend_from_slice(&flags.kustomize_args);
        Ok(settings)
    }

    pub fn manifests(&self, paths: Vec<String>) -> Result<Manifests> {
        Ok(Manifests::new(&self.view, paths, self.settings(None)?))
    }

    pub fn job_of_pair(&self, name: &str) -> Result<Job> {
        let (config, pair) = (&self.config, self.config.pair(name)?);
        Ok(Job {
            name: Some(name.to_owned()),
            upstream: Some(config.path(&pair.upstream)),
            base: pair.base.as_ref().map(|base| config.path(base)),
            kept_base: pair.base.is_none().then(|| config.kept_base(name)),
            unowned_bases: UnownedBases::for_pair(name, config, &self.view)?,
            specs: config.paths(pair.spec.as_slice()),
            ..Job::new(Manifests::new(
                &self.view,
                vec![config.path(&pair.ours)],
                self.settings(Some(name))?,
            ))
        })
    }

    /// Two paths that the config file has as a pair are that pair.
    pub fn job_of_sides(&self, upstream: &str, ours: &str) -> Result<Job> {
        let is_same = |own: &str, given: &str| {
            paths::absolute(self.config.path(own)) == paths::absolute(given)
        };
        match self
            .config
            .pairs
            .iter()
            .find(|(_, pair)| is_same(&pair.ours, ours) && is_same(&pair.upstream, upstream))
        {
            Some((name, _)) => self.job_of_pair(name),
            None => Ok(Job {
                upstream: Some(upstream.to_owned()),
                ..Job::new(self.manifests(vec![ours.to_owned()])?)
            }),
        }
    }

    /// All that the config file describes. With `discover`, or with nothing described, the other units below `top` too.
    pub fn everything(&self, top: &str) -> Result<Vec<Job>> {
        let config = &self.config;
        let of_paths = |paths| self.manifests(paths).map(Job::new);
        let pairs = config.pairs.keys().map(|name| self.job_of_pair(name));
        let lints = config
            .lint
            .iter()
            .map(|path| of_paths(vec![config.path(path)]));
        let specs = config.specs.iter();
        let specs = specs.map(|it| {
            Ok(Job {
                specs: vec![config.path(&it.file)],
                ..of_paths(config.paths(&it.paths))?
            })
        });
        let mut jobs: Vec<Job> = pairs.chain(lints).chain(specs).collect::<Result<_>>()?;
        if config.discover.unwrap_or(jobs.is_empty()) {
            let mut whole = self.manifests(vec![top.to_owned()])?;
            whole.settings.is_found = true;
            let vendored: Vec<String> = config
                .pairs
                .values()
                .map(|pair| config.path(&pair.upstream))
                .collect();
            let job = |unit| Job {
                vendored: vendored.clone(),
                ..Job::new(Manifests {
                    unit: Some(unit),
                    may_be_absent: true,
                    ..whole.clone()
                })
            };
            jobs.extend(self.units(top)?.into_iter().map(job));
        }
        Ok(jobs)
    }

    /// The units below `top`, without what the config file names itself and without kcheck's own files.
    fn units(&self, top: &str) -> Result<Vec<Unit>> {
        if let Search::Nothing = self.search {
            return Ok(vec![Unit::empty(&self.view, Path::new(top))]);
        }
        let is_listed = |name: &str| !matches!(&self.search, Search::ManifestsAnd(names) if !names.contains(name));
        let config = &self.config;
        let place = |path: &String| paths::absolute(config.path(path));
        let mut named: Vec<PathBuf> = config
            .lint
            .iter()
            .chain(config.pairs.values().map(|pair| &pair.ours))
            .map(place)
            .collect();
        for (name, pair) in &config.pairs {
            // Upstream's faults are not ours to mend, unless something of ours builds on its files or lies among them.
            let theirs = pair.base.iter().chain([&pair.upstream]).map(place);
            named.extend(theirs.filter(|folder| !place(&pair.ours).starts_with(folder)));
            named.push(paths::absolute(config.kept_base(name)));
        }
        let own = config
            .file
            .iter()
            .map(|file| file.name.clone())
            .chain([self.ledger_path()])
            .chain(self.baseline_path());
        named.extend(own.map(|name| files::path_of(&name)));
        let mut units = project::units(
            &self.view,
            Path::new(top),
            self.settings(None)?.excludes.as_ref(),
            &is_listed,
        )?;
        units.retain_mut(|unit| unit.leave_out(&named));
        Ok(units)
    }

    /// Has each job find regressions against what it was in this earlier set-up.
    pub fn hold_against(&self, now: &Self, jobs: &mut [Job]) -> Result<()> {
        let units: Vec<&Unit> = jobs
            .iter()
            .filter_map(|job| job.ours.unit.as_ref())
            .collect();
        let names: Vec<String> = units.iter().map(|unit| unit.name.clone()).collect();
        let top = jobs
            .iter()
            .find(|job| job.ours.unit.is_some())
            .map(|job| &job.ours.paths[0]);
        let then = top
            .map(|top| self.units(top))
            .transpose()?
            .unwrap_or_default();
        for job in jobs {
            let pair = job
                .name
                .as_ref()
                .and_then(|name| self.config.pairs.get(name));
            let moved = pair
                .map(|pair| vec![self.config.path(&pair.ours)])
                .filter(|_| job.ours.unit.is_none());
            let settings = match pair.is_none() && job.name.is_some()
                || self.config.file.is_none() && now.config.file.is_some()
            {
                // A config file that is new says how things have been deployed all along.
                true => job.ours.settings.clone(),
                false => Settings {
                    is_found: job.ours.settings.is_found,
                    ..self.settings(job.name.as_deref())?
                },
            };
            let unit = job
                .ours
                .unit
                .as_ref()
                .map(|unit| unit.earlier(&job.ours.view, &names, &then, &self.view));
            let paths = moved.unwrap_or_else(|| job.ours.paths.clone());
            job.earlier.push(Manifests {
                view: self.view.clone(),
                paths,
                unit,
                may_be_absent: true,
                settings,
            });
        }
        Ok(())
    }

    pub fn ledger_path(&self) -> String {
        self.flags
            .ledger
            .clone()
            .unwrap_or_else(|| self.config.ledger())
    }

    pub fn baseline_path(&self) -> Option<String> {
        self.flags
            .baseline
            .clone()
            .or_else(|| self.config.baseline())
            .filter(|_| !self.flags.no_baseline)
    }

    pub fn crd_sources(&self, tree: Option<&str>) -> Result<CrdSources> {
        Ok(CrdSources {
            named: self.manifests(self.settings(None)?.crds)?,
            tree: tree.map(str::to_owned),
        })
    }

    /// The plan for these jobs, with regressions against `--since` if it is given.
    pub fn plan(&self, mut jobs: Vec<Job>, tree: Option<&str>) -> Result<Plan> {
        if let Some(revision) = &self.flags.since {
            self.at(revision)?.hold_against(self, &mut jobs)?;
        }
        self.plan_as_given(jobs, tree)
    }

    pub fn plan_as_given(&self, jobs: Vec<Job>, tree: Option<&str>) -> Result<Plan> {
        let config = &self.config;
        let is_compared = jobs.iter().any(|job| job.upstream.is_some());
        let ledger = is_compared
            .then(|| Ledger::read(&self.view, &self.ledger_path()))
            .transpose()?
            .flatten();
        let is_unrelated = |ledger: &Ledger| {
            !config.pairs.is_empty()
                && jobs.iter().all(|job| job.name.is_none())
                && ledger.entries.iter().all(|entry| entry.pair.is_some())
        };
        let policy = Policy {
            levels: config.levels(),
            ledger: ledger.filter(|ledger| !is_unrelated(ledger)),
            baseline: self
                .baseline_path()
                .map(|path| Baseline::read(&self.view, &path))
                .transpose()?,
            has_every_pair: config
                .pairs
                .keys()
                .all(|name| jobs.iter().any(|job| job.name.as_ref() == Some(name))),
        };
        Ok(Plan {
            jobs,
            policy,
            crds: self.crd_sources(tree)?,
            earlier_crds: None,
            skipped: Vec::new(),
        })
    }
}
