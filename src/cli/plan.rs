//! Joins the flags with the config file, which they override.

use std::path::Path;
use std::time::Duration;

use super::args::{Cli, Input, Sides};
use crate::engine::{Job, Plan};
use crate::failure::{Failure, Result};
use crate::policy::{Baseline, Config, Rendering};
use crate::settings::Settings;
use crate::source::{self, git};

impl Cli {
    /// With a repository, the config file is read as its index has it.
    pub fn config(&self, staged: Option<&git::Repository<'_>>) -> Result<Config> {
        let found = || self.input.config.clone().or_else(Config::locate);
        let Some(path) = (!self.input.no_config).then(found).flatten() else { return Ok(Config::default()) };
        let source = staged.map_or(Ok(path.clone()), |repository| repository.staged_or_local(&path))?;
        Config::parse(source::read_file(&source, &Settings::default())?, &path)
    }

    pub fn ledger(&self, config: &Config) -> String {
        self.input.ledger.clone().unwrap_or_else(|| config.ledger())
    }

    pub fn plan(&self, mut jobs: Vec<Job>, config: &Config) -> Result<Plan> {
        jobs.iter_mut().try_for_each(|job| self.input.apply_to(job))?;
        self.with_baseline(Plan::of(jobs, config).with_ledger(&self.ledger(config), config)?, config, None)
    }

    fn with_baseline(&self, plan: Plan, config: &Config, staged: Option<&git::Repository<'_>>) -> Result<Plan> {
        if self.output.write_baseline.is_some() {
            return Ok(Plan { new_baseline: self.output.write_baseline.clone(), ..plan });
        }
        let Some(path) = self.output.baseline.clone().or_else(|| config.baseline()) else { return Ok(plan) };
        let source = staged.map_or(Ok(path.clone()), |repository| repository.staged_or_local(&path))?;
        Ok(Plan { baseline: Some(Baseline::read(&source)?), ..plan })
    }

    pub fn plan_check(&self, files: &[String], is_staged: bool) -> Result<(Plan, Config)> {
        if self.output.write_baseline.is_some() && (is_staged || !files.is_empty()) {
            let failure = Failure::new("a baseline of some files would drop the findings of the others");
            return Err(failure.help("run `kcheck check --write-baseline FILE` with no files and without --staged"));
        }
        let defaults = Settings::default();
        let repository = is_staged.then(|| git::Repository::open(&defaults)).transpose()?;
        let config = self.config(repository.as_ref())?;
        let Some(repository) = repository else {
            if let Some(absent) = files.iter().find(|file| !Path::new(file).exists()) {
                return Err(Failure::new(format!("cannot read {absent}: no such file or directory")));
            }
            let jobs = if files.is_empty() { Plan::everything(&config)? } else { Plan::affected_by(files, &config)? };
            return Ok((self.plan(jobs, &config)?, config));
        };
        // pre-commit names the files that a commit has, and never those that it deletes.
        let files = [files, &repository.staged_files(!files.is_empty())?].concat();
        let mut jobs = Plan::affected_by(&files, &config)?;
        jobs.iter_mut().try_for_each(|job| self.input.apply_to(job))?;
        Plan::stage(&mut jobs, &repository)?;
        let ledger = repository.staged_or_local(&self.ledger(&config))?;
        let plan = Plan::of(jobs, &config).with_ledger(&ledger, &config)?;
        Ok((self.with_baseline(plan, &config, Some(&repository))?, config))
    }
}

impl Sides {
    /// With no name given, every pair of the config file.
    pub fn jobs(&self, config: &Config) -> Result<Vec<Job>> {
        let mut jobs = match (&self.upstream, &self.ours) {
            (Some(upstream), Some(ours)) if upstream == "-" && ours == "-" => {
                return Err(Failure::new("only one side can be standard input"));
            }
            (Some(upstream), Some(ours)) => vec![Job::of_sides(upstream, ours, config)?],
            (Some(name), None) => vec![Job::of_pair(name, config)?],
            _ if config.pairs.is_empty() => {
                return Err(Failure::new("give UPSTREAM and OURS, or name a pair in kcheck.toml"));
            }
            _ => config.pairs.keys().map(|name| Job::of_pair(name, config)).collect::<Result<_>>()?,
        };
        jobs.iter_mut().for_each(|job| job.base = self.base.clone().or(job.base.take()));
        Ok(jobs)
    }
}

impl Input {
    pub fn apply_to(&self, job: &mut Job) -> Result<()> {
        let mut rendering = Rendering {
            namespace: self.namespace.clone(),
            release_name: self.release_name.clone(),
            values: self.values.clone(),
            ..Rendering::default()
        };
        self.vars.iter().try_for_each(|file| source::vars::add_file(&mut rendering.vars, file))?;
        self.var.iter().try_for_each(|assignment| source::vars::add_assignment(&mut rendering.vars, assignment))?;
        job.since.clone_from(&self.since);
        let settings = &mut job.settings;
        rendering.apply(settings);
        settings.versions = self.kube_version.unwrap_or(settings.versions);
        settings.timeout = self.timeout.map_or(settings.timeout, Duration::from_secs);
        settings.partial |= self.partial;
        settings.crds.extend_from_slice(&self.crds);
        settings.kustomize_args.extend_from_slice(&self.kustomize_arg);
        Ok(())
    }
}
