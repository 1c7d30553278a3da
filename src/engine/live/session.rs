//! The state of an editor's session. It takes in edits, and checks the jobs (sets of manifests) that have been read
//! again.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashSet;
use rayon::prelude::*;

use super::job::{Found, LiveJob, LoadState};
use crate::engine::check;
use crate::engine::plan::{CrdSources, Setup};
use crate::engine::workspace::{Definitions, Sides, TreeSearch};
use crate::failure::{Failure, Result};
use crate::outcome::Outcome;
use crate::policy::{FailOn, Policy};
use crate::project::{self, PathSet};
use crate::text::File;

pub struct Session {
    /// The flags and config. Its view of the files has the open buffers' text in place of what is on disk.
    pub(super) setup: Setup,
    pub(super) policy: Policy,
    pub(super) crds: CrdSources,
    pub(super) definitions: Definitions,
    /// Remembers which of the repository's files have been searched for CRDs.
    pub(super) crd_search: TreeSearch,
    pub(super) jobs: Vec<LiveJob>,
    pub(super) open_files: PathSet,
    /// The files, such as the config, in which any edit means that the jobs must be picked again.
    pub(super) settings_files: PathSet,
    /// What the last check found.
    pub(super) outcome: Outcome,
}

impl Session {
    /// Takes in a buffer's new text. `false` says that a new plan is needed instead.
    #[must_use]
    pub fn edit(&mut self, path: &Path, file: &Arc<File>) -> bool {
        if self.needs_new_plan(path, file) {
            return false;
        }

        self.setup.view = self.setup.view.with_edits([Arc::clone(file)]);
        self.crds.named.view = self.setup.view.clone();
        self.crd_search.forget(path);

        for live in &mut self.jobs {
            live.job.ours.view = self.setup.view.clone();

            if live.reads.touches(path) && !live.edited.iter().any(|edited| edited == path) {
                live.edited.push(path.to_owned());
            }
        }
        true
    }

    fn needs_new_plan(&self, path: &Path, new: &File) -> bool {
        let old = self.setup.view.edited(path);
        let shaped_units = old.is_some_and(|old| project::may_shape_units(path, &old.text));
        let has_failed = self
            .jobs_reading(path)
            .any(|live| matches!(live.state, LoadState::Failed(_)));

        let is_input = self
            .jobs_reading(path)
            .filter_map(|live| live.job.ours.unit.as_ref())
            .any(|unit| unit.is_shaped_by(path));

        shaped_units
            || is_input
            || project::may_shape_units(path, &new.text)
            || has_failed
            || self.settings_files.touches(path)
    }

    pub(super) fn jobs_reading(&self, path: &Path) -> impl Iterator<Item = &LiveJob> + Clone {
        self.jobs
            .iter()
            .filter(move |live| live.reads.touches(path))
    }

    /// Whether a job that reads this file has yet to see the latest text.
    pub fn is_behind(&self, path: &Path) -> bool {
        self.jobs_reading(path).any(LiveJob::is_behind)
    }

    /// Checks what has been read since the last time. A job that has not yet read the latest text contributes its
    /// previous findings.
    pub fn check(&mut self) -> Result<&Outcome> {
        let have_crds_changed = self.find_crds()?;

        let all_sides: Vec<&Sides> = self
            .jobs
            .iter()
            .filter_map(|live| live.sides.as_ref())
            .collect();
        let check = |live| self.check_if_due(live, &all_sides, have_crds_changed);
        let results: Vec<Option<Result<Found>>> = self.jobs.par_iter().map(check).collect();

        for (live, result) in self.jobs.iter_mut().zip(results) {
            match result {
                Some(Ok(found)) => live.found = Some(found),
                Some(Err(failure)) => live.fail(failure),
                None => {}
            }
        }

        let checked = self
            .jobs
            .iter()
            .filter_map(|live| live.checked(&self.open_files));
        self.outcome = self.policy.apply(checked.collect()).finish();

        self.setup.view.forget_unused();
        Ok(&self.outcome)
    }

    /// Looks in the repository for the CRDs that the jobs now need. Says whether they differ from the last time.
    fn find_crds(&mut self) -> Result<bool> {
        let mut groups: HashSet<&str> = HashSet::default();
        for sides in self.jobs.iter().filter_map(|live| live.sides.as_ref()) {
            groups.extend(sides.ours.undefined_groups());
        }
        let have_changed =
            self.definitions
                .search_again(&mut self.crd_search, &self.crds, &groups)?;

        for live in &mut self.jobs {
            if (live.found.is_none() || have_changed)
                && let Some(sides) = &mut live.sides
            {
                sides.adopt_custom_resources(&self.definitions);
            }
        }
        Ok(have_changed)
    }

    /// `None` if the job has not been read, or its last findings still hold.
    fn check_if_due(
        &self,
        live: &LiveJob,
        all_sides: &[&Sides],
        have_crds_changed: bool,
    ) -> Option<Result<Found>> {
        let sides = live.sides.as_ref()?;

        // A regression can end with no edit of its own job: an object that this job has lost may have moved to another
        // job.
        let is_settled = live
            .found
            .as_ref()
            .is_some_and(|found| found.regressions.is_empty());
        if is_settled && !have_crds_changed {
            return None;
        }

        let checked = check::check(
            &live.job,
            sides,
            all_sides,
            &self.definitions,
            &self.definitions,
        );
        Some(checked.map(Found::from))
    }

    /// Why some jobs could not be done, each with the open files that it reads.
    pub fn failures(&self) -> Vec<(&Failure, Vec<&Path>)> {
        let mut failures = Vec::new();

        for live in &self.jobs {
            if let LoadState::Failed(failure) = &live.state {
                let files = self
                    .open_files
                    .paths()
                    .filter(|path| live.reads.touches(path));
                failures.push((failure, files.collect()));
            }
        }
        failures
    }

    pub fn fails_on_drift(&self) -> bool {
        self.setup.config.fail_on.contains(&FailOn::Drift)
    }

    /// The files and folders in which a change on disk may change what is found.
    pub fn watched(&self) -> Vec<PathBuf> {
        let mut watched = Vec::new();

        for live in &self.jobs {
            watched.extend(live.reads.paths().map(Path::to_owned));
        }
        watched.extend(self.settings_files.paths().map(Path::to_owned));

        // A chart that is fetched or supplied meanwhile can be rendered.
        watched.extend(crate::remote::records_folder());
        watched.extend(
            self.setup
                .flags
                .chart_folders
                .iter()
                .map(crate::paths::absolute),
        );

        if let Ok(repository) = self.setup.view.repository() {
            watched.extend(repository.head_files());
        }
        watched
    }
}
