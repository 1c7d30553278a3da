//! Decides which jobs to run: those that the config file describes, or those that some files belong to.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::Job;
use crate::failure::Result;
use crate::paths;
use crate::policy::{Baseline, Config, Ledger};
use crate::settings::Settings;
use crate::source::layout::{self, Layout};
use crate::source::{self, git};

#[derive(Default)]
pub struct Plan {
    pub jobs: Vec<Job>,
    pub ledger: Option<Ledger>,
    pub baseline: Option<Baseline>,
    /// Where to record the findings as a baseline.
    pub new_baseline: Option<String>,
    /// Whether a ledger entry that names no pair can only be meant for these jobs.
    pub has_every_pair: bool,
}

impl Job {
    pub fn of_pair(name: &str, config: &Config) -> Result<Self> {
        let pair = config.pair(name)?;
        Ok(Self {
            name: Some(name.to_owned()),
            ours: vec![config.path(&pair.ours)],
            upstream: Some(config.path(&pair.upstream)),
            base: pair.base.as_ref().map(|base| config.path(base)),
            specs: config.paths(pair.spec.as_slice()),
            settings: config.settings(Some(pair))?,
            ..Self::default()
        })
    }

    pub fn of_paths(paths: Vec<String>, config: &Config) -> Result<Self> {
        Ok(Self { ours: paths, settings: config.settings(None)?, ..Self::default() })
    }

    /// Two paths that the config file has as a pair are that pair.
    pub fn of_sides(upstream: &str, ours: &str, config: &Config) -> Result<Self> {
        let is_same =
            |configured: &str, given: &str| paths::absolute(config.path(configured)) == paths::absolute(given);
        let named =
            config.pairs.iter().find(|(_, pair)| is_same(&pair.ours, ours) && is_same(&pair.upstream, upstream));
        match named {
            Some((name, _)) => Self::of_pair(name, config),
            None => Ok(Self { upstream: Some(upstream.to_owned()), ..Self::of_paths(vec![ours.to_owned()], config)? }),
        }
    }

    /// Every path that it reads beside ours.
    fn other_paths(&mut self) -> impl Iterator<Item = &mut String> {
        let Settings { crds, values, .. } = &mut self.settings;
        self.upstream.iter_mut().chain(&mut self.base).chain(&mut self.specs).chain(crds).chain(values)
    }
}

impl Plan {
    pub fn of(jobs: Vec<Job>, config: &Config) -> Self {
        let has_every_pair = config.pairs.keys().all(|name| jobs.iter().any(|job| job.name.as_ref() == Some(name)));
        Self { jobs, has_every_pair, ..Self::default() }
    }

    /// Everything that the config file describes. With nothing described, the whole tree.
    pub fn everything(config: &Config) -> Result<Vec<Job>> {
        let pairs = config.pairs.keys().map(|name| Job::of_pair(name, config));
        let lints = config.lint.iter().map(|path| Job::of_paths(vec![config.path(path)], config));
        let specs = config.specs.iter().map(|spec| {
            Ok(Job { specs: vec![config.path(&spec.file)], ..Job::of_paths(config.paths(&spec.paths), config)? })
        });
        let jobs: Vec<Job> = pairs.chain(lints).chain(specs).collect::<Result<_>>()?;
        if jobs.is_empty() { Ok(vec![Job::of_paths(vec![config.path(".")], config)?]) } else { Ok(jobs) }
    }

    /// The jobs that a change to these files can affect.
    pub fn affected_by(files: &[String], config: &Config) -> Result<Vec<Job>> {
        let settings = config.settings(None)?;
        let is_included =
            |file: &PathBuf| settings.excludes.as_ref().is_none_or(|excludes| !excludes.cover(file, false));
        let files: Vec<PathBuf> = files.iter().map(paths::absolute).filter(is_included).collect();
        let here = paths::absolute(".");
        let focus = Some(files.iter().map(|file| paths::display_name(&paths::relative(&here, file))).collect());
        if config.pairs.is_empty() && config.lint.is_empty() && config.specs.is_empty() {
            let job = |(path, skips_builds)| Job {
                ours: vec![path],
                focus: focus.clone(),
                may_be_empty: true,
                settings: Settings { skips_builds, ..settings.clone() },
                ..Job::default()
            };
            return Ok(bundles_of(&files, &settings)?.into_iter().map(job).collect());
        }
        let has = |path: String| files.contains(&paths::absolute(path));
        let is_config_changed =
            config.file.as_ref().is_some_and(|file| has(file.name.clone())) || config.baseline().is_some_and(has);
        let mut jobs = Vec::new();
        for mut job in Self::everything(config)? {
            let is_compared = job.upstream.is_some() || !job.specs.is_empty();
            if is_config_changed
                || is_compared && has(config.ledger())
                || job.other_paths().any(|path| reads(path, &files, &settings))
            {
                jobs.push(job);
            } else if job.ours.iter().any(|path| reads(path, &files, &settings)) {
                jobs.push(Job { focus: focus.clone().filter(|_| !is_compared), may_be_empty: !is_compared, ..job });
            }
        }
        Ok(jobs)
    }

    pub fn read_ledger(path: &str) -> Result<Option<Ledger>> {
        let exists = git::split(path).is_some() || Path::new(path).exists();
        exists.then(|| Ledger::parse(source::read_file(path, &Settings::default())?)).transpose()
    }

    /// Reads the ledger, if there is one and it is meant for these jobs.
    pub fn with_ledger(self, path: &str, config: &Config) -> Result<Self> {
        let is_wanted = self.jobs.iter().any(|job| job.upstream.is_some());
        let Some(ledger) = is_wanted.then(|| Self::read_ledger(path)).transpose()?.flatten() else { return Ok(self) };
        let is_unrelated = !config.pairs.is_empty()
            && self.jobs.iter().all(|job| job.name.is_none())
            && ledger.entries.iter().all(|entry| entry.pair.is_some());
        Ok(Self { ledger: (!is_unrelated).then_some(ledger), ..self })
    }

    /// Makes the jobs read the index, and compare it with the last commit.
    pub fn stage(jobs: &mut [Job], repository: &git::Repository<'_>) -> Result<()> {
        let head = repository.resolve("HEAD").map(|_| "HEAD".to_owned());
        for job in jobs {
            job.since = job.since.take().or(head.clone());
            for path in job.other_paths() {
                *path = repository.staged_or_local(path)?;
            }
            for path in &mut job.ours {
                *path = if job.may_be_empty { git::at("", path) } else { repository.staged_or_local(path)? };
            }
        }
        Ok(())
    }
}

/// Whether reading a path would read one of these files.
fn reads(path: &str, files: &[PathBuf], settings: &Settings) -> bool {
    let top = paths::absolute(path);
    if git::split(path).is_some() {
        return false;
    }
    if files.iter().any(|file| file.starts_with(&top) && layout::may_hold_manifests(file) || top.starts_with(file)) {
        return true;
    }
    // What cannot be walked is run, so that it says why.
    Layout::of(Path::new(path), settings)
        .map_or(true, |layout| layout.builds.iter().any(|build| files.iter().any(|file| build.reads(file))))
}

/// The kustomizations and charts that read these files, and the folders of the rest, each with whether it is one of those.
fn bundles_of(files: &[PathBuf], settings: &Settings) -> Result<BTreeSet<(String, bool)>> {
    let here = paths::absolute(".");
    let top = here.ancestors().find(|folder| folder.join(".git").exists()).unwrap_or(&here);
    let name = |path: &Path| paths::display_name(&paths::relative(&here, &paths::absolute(path)));
    let is_part = |file: &PathBuf| layout::is_under_build(file, top);
    let layout =
        if files.iter().any(is_part) { Layout::of_tree(Path::new(&name(top)), settings)? } else { Layout::default() };
    let mut bundles = BTreeSet::new();
    for file in files {
        let builds: Vec<_> = layout.builds.iter().filter(|build| build.reads(file)).collect();
        bundles.extend(builds.iter().map(|build| (name(build.folder()), false)));
        if file.is_dir() {
            bundles.insert((name(file), false));
        } else if builds.is_empty() && !is_part(file) && layout::may_hold_manifests(file) {
            bundles.extend(file.parent().map(|folder| (name(folder), true)));
        }
    }
    Ok(bundles)
}
