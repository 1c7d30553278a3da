//! Works out where each job's bundle (the manifests that it checks together) was at an earlier commit, so that the two
//! can be compared for regressions.
//!
//! The paths are not always the same. Since then a pair (an upstream and the user's copy) may have moved, a unit (a
//! cluster, overlay or chart) may have been renamed, and the settings may have changed. So the earlier commit's own
//! config file and units are used.

use super::job::Job;
use super::setup::Setup;
use crate::failure::Result;
use crate::project::{Source, Unit};
use crate::read::Manifests;
use crate::settings::Settings;

impl Setup {
    /// Adds to each job its bundle as it was in `self`, the set-up of an earlier commit. The jobs were made by `now`.
    pub fn add_as_earlier_commit(&self, now: &Self, jobs: &mut Vec<Job>) -> Result<()> {
        let mut names_now = Vec::new();
        for job in jobs.iter() {
            if let Some(unit) = &job.ours.unit {
                names_now.push(unit.name.clone());
            }
        }

        // The path of every discovered job is the top of the tree.
        let old_units = match jobs.iter().find(|job| job.is_discovered()) {
            Some(job) => self.units(&job.ours.paths[0])?,
            None => Vec::new(),
        };

        for job in jobs.iter_mut() {
            let settings = self.earlier_settings(job, now)?;
            let new_unit = job.ours.unit.as_ref();
            let old_unit = new_unit
                .map(|unit| unit.earlier(&job.ours.view, &names_now, &old_units, &self.view));

            job.earlier.push(Manifests {
                view: self.view.clone(),
                paths: self.earlier_paths(job),
                unit: old_unit,
                may_be_absent: true,
                settings,
            });
        }

        add_emptied_clusters(jobs, &old_units);
        Ok(())
    }

    /// Where a job's bundle was in this earlier set-up. A pair is followed by its name, since it may have moved.
    fn earlier_paths(&self, job: &Job) -> Vec<String> {
        if let Some(name) = &job.name
            && let Some(pair) = self.config.pairs.get(name)
            && !job.is_discovered()
        {
            return vec![self.config.path(&pair.ours)];
        }
        job.ours.paths.clone()
    }

    /// The settings with which to read a job's bundle in this earlier set-up.
    fn earlier_settings(&self, job: &Job, now: &Self) -> Result<Settings> {
        let pair = job.name.as_deref();
        let is_new_pair = pair.is_some_and(|name| !self.config.pairs.contains_key(name));
        let is_new_config = self.config.file.is_none() && now.config.file.is_some();

        // A new pair or config file is taken to describe how things were deployed before too, so the current settings
        // apply.
        if is_new_pair || is_new_config {
            return Ok(job.ours.settings.clone());
        }

        Ok(Settings {
            is_found: job.ours.settings.is_found,
            finishing: job.ours.settings.finishing,
            ..self.settings(pair)?
        })
    }
}

/// Adds a job for each cluster that is no unit any more, as when the last app that a hub sent to it is removed. What it
/// had may be deleted.
fn add_emptied_clusters(jobs: &mut Vec<Job>, old_units: &[Unit]) {
    let Some(model) = jobs.iter().find(|job| job.is_discovered()).cloned() else {
        return;
    };
    // A job must have every parent of a merge, so only the first parent adds any.
    let [model_earlier] = &model.earlier[..] else {
        return;
    };

    for old in old_units {
        let is_cluster = old
            .sources
            .iter()
            .any(|source| matches!(source, Source::Placed(..)));
        if !is_cluster || jobs.iter().any(|job| was_unit(job, old)) {
            continue;
        }

        let mut job = model.clone();
        job.ours.unit = Some(Unit {
            sources: Vec::new(),
            ..old.clone()
        });
        job.earlier = vec![Manifests {
            unit: Some(old.clone()),
            ..model_earlier.clone()
        }];
        jobs.push(job);
    }
}

fn was_unit(job: &Job, old: &Unit) -> bool {
    let mut units = job
        .earlier
        .iter()
        .filter_map(|earlier| earlier.unit.as_ref());
    units.any(|unit| unit.name == old.name)
}
