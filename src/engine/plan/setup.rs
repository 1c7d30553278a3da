//! Joins the flags with the config file. Where both say something, the flag wins.
//!
//! The config file and the files of variables are read through a `View`, which shows the work tree, git's index or an
//! earlier commit. So each of those can have its own `Setup`.

use std::time::Duration;

use foldhash::HashSet;

use super::flags::Flags;
use crate::failure::{Failure, Result};
use crate::files::View;
use crate::load::vars;
use crate::policy::{Config, Rendering};
use crate::read::Manifests;
use crate::settings::Settings;
use crate::template::Vars;

/// Which of a tree's files to look at when finding its units: its clusters, overlays, charts and other manifests.
#[derive(Clone)]
pub enum Search {
    Everything,
    /// Files that are named like manifests, and files with these names. The rest could only be listed as skipped.
    ManifestsAnd(HashSet<String>),
    /// No file. One empty unit takes the place of all that a search would find.
    Nothing,
}

/// All that the user has said about a run, and the view of the files that it applies to.
#[derive(Clone)]
pub struct Setup {
    pub view: View,
    pub config: Config,
    pub flags: Flags,
    pub search: Search,
    /// The template variables that the flags give.
    vars: Vars,
}

impl Setup {
    pub fn read(flags: Flags, view: View) -> Result<Self> {
        let mut config = read_config(&flags, &view)?;
        config.read_vars_files(&view)?;
        let vars = read_vars(&flags, &view)?;

        // A misspelt folder would only leave its charts unchecked.
        for folder in &flags.chart_folders {
            std::fs::read_dir(folder).map_err(|error| Failure::io("read", folder, &error))?;
        }

        let setup = Self {
            view,
            config,
            flags,
            search: Search::Everything,
            vars,
        };

        let timeout = setup.settings_outside_pairs()?.timeout;
        setup.view.set_timeout(timeout);
        Ok(setup)
    }

    /// The set-up as it was at a commit. If that commit's config or variables cannot be read, the current ones are
    /// used.
    pub fn at(&self, revision: &str) -> Result<Self> {
        let view = self.view.at(revision)?;
        let mut earlier = match Self::read(self.flags.clone(), view.clone()) {
            Ok(earlier) => earlier,
            Err(_) => Self {
                view,
                ..self.clone()
            },
        };

        // The clusters that the change is to reach run today's Kubernetes versions.
        earlier.flags.versions = Some(self.settings_outside_pairs()?.versions);
        earlier.search = self.search.clone();
        Ok(earlier)
    }

    /// The settings for manifests that belong to no pair of the config file.
    pub(super) fn settings_outside_pairs(&self) -> Result<Settings> {
        self.settings(None)
    }

    /// The settings for the pair (an upstream and the user's copy) of this name, or with `None` for everything outside the
    /// pairs.
    pub fn settings(&self, pair: Option<&str>) -> Result<Settings> {
        let flags = &self.flags;
        let pair = pair.and_then(|name| self.config.pairs.get(name));
        let mut settings = self.config.settings(pair)?;

        let rendering = Rendering {
            vars: self.vars.clone(),
            ..flags.rendering.clone()
        };
        rendering.apply(&mut settings);

        if let Some(versions) = flags.versions {
            settings.versions = versions;
        }
        if let Some(seconds) = flags.timeout {
            settings.timeout = Duration::from_secs(seconds);
        }
        if flags.partial {
            settings.partial = true;
        }
        if flags.offline {
            settings.offline = true;
        }
        settings.uses_cache = !flags.no_cache;

        settings.vars_files.extend_from_slice(&flags.vars);
        for name in &settings.vars_files {
            if self.view.is_private_input(name) {
                let file = self.view.input(name)?;
                vars::add_file(&mut settings.private_vars, &file)?;
            }
        }

        settings.crds.extend_from_slice(&flags.crds);
        settings
            .chart_folders
            .extend_from_slice(&flags.chart_folders);
        settings
            .kustomize_args
            .extend_from_slice(&flags.kustomize_args);
        Ok(settings)
    }

    /// The manifests at these paths, to be read with the settings that hold outside the pairs.
    pub fn manifests(&self, paths: Vec<String>) -> Result<Manifests> {
        let settings = self.settings_outside_pairs()?;
        Ok(Manifests::new(&self.view, paths, settings))
    }

    /// Where the ledger (the file of intended differences from upstream) is, or would be.
    pub fn ledger_path(&self) -> String {
        match &self.flags.ledger {
            Some(path) => path.clone(),
            None => self.config.ledger(),
        }
    }

    /// Where the baseline (the file of accepted findings) is, if one applies.
    pub fn baseline_path(&self) -> Option<String> {
        if self.flags.no_baseline {
            return None;
        }
        match &self.flags.baseline {
            Some(path) => Some(path.clone()),
            None => self.config.baseline(),
        }
    }
}

/// Reads the config file that the flags name, or else the one that is found. Without either, the defaults hold.
pub(super) fn read_config(flags: &Flags, view: &View) -> Result<Config> {
    if flags.no_config {
        return Ok(Config::default());
    }

    let path = flags.config.clone().or_else(|| Config::locate(view));
    match path {
        Some(path) => Config::parse(view.input(&path)?, &path),
        None => Ok(Config::default()),
    }
}

/// Reads the template variables of the flags: first the files, then the `NAME=VALUE` assignments.
fn read_vars(flags: &Flags, view: &View) -> Result<Vars> {
    let mut vars = Vars::new();
    for name in &flags.vars {
        vars::add_file(&mut vars, &view.input(name)?)?;
    }
    for assignment in &flags.assignments {
        vars::add_assignment(&mut vars, assignment)?;
    }
    Ok(vars)
}
