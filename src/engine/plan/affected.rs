//! Narrows a run to the jobs that some changed files can affect. A job is one set of manifests to check together, such
//! as a *unit* that kcheck found: a cluster, an overlay or a chart.
//!
//! A job is affected if it reads a changed file, now or at the earlier commit, if its unit has other sources than it
//! had, or if it mentions the API group of a changed CRD. Every job is affected by a change to the config file, the
//! baseline (the file of accepted findings), the CRDs that the user names or a `--vars` file.
//!
//! A changed file that looks like a manifest, and that no remaining job reads, is listed as skipped.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use super::crd_files;
use super::job::Job;
use super::setup::Setup;
use super::sibling_releases::SiblingReleases;
use super::whole_plan::{CrdSources, Plan};
use crate::failure::Result;
use crate::files::Cause;
use crate::model::Skipped;
use crate::paths;
use crate::project::{PathSet, Source, may_hold_manifests};
use crate::read::Manifests;

/// The files that a commit changes, or that the user names.
#[derive(Clone, Copy)]
pub struct ChangedFiles<'a> {
    /// These decide which jobs run.
    pub all: &'a PathSet,
    /// These are reported on. For a merge, they leave out the files that it takes whole from another parent.
    pub focus: &'a PathSet,
}

/// The plan for those of `jobs` that are affected. `earlier` has the set-up of each commit to find regressions
/// against, and `top` is the folder whose units are checked.
pub fn plan(
    setup: &Setup,
    earlier: &[Setup],
    mut jobs: Vec<Job>,
    top: &str,
    changed: ChangedFiles<'_>,
) -> Result<Plan> {
    for old_setup in earlier {
        old_setup.add_as_earlier_commit(setup, &mut jobs)?;
    }

    let crds = setup.crd_sources(Some(top))?;
    let earlier_crds = match earlier.first() {
        Some(old_setup) => Some(old_setup.crd_sources(Some(top))?),
        None => None,
    };
    let impact = Impact::new(setup, earlier, &crds, earlier_crds.as_ref(), changed.all);

    let mut skipped = skipped_by_units(&jobs, changed.all);
    skipped.extend(skipped_by_config(&jobs, setup, changed.all));

    let siblings = SiblingReleases::new(&jobs, changed.all);
    let mut jobs: Vec<Job> = jobs
        .into_par_iter()
        .filter(|job| impact.affects(job, &siblings))
        .collect();

    // A new policy can change the verdict on any file, so then every file is reported on.
    if !impact.changes_policy {
        focus_on(changed.focus, &mut jobs);
    }

    let read_by_jobs = jobs.iter().flat_map(Job::paths_read);
    let read: PathSet = read_by_jobs.chain(crds.named.paths_read()).collect();
    skipped.retain(|entry| !read.touches_name(&entry.file));
    skipped.retain(|entry| !setup.flags.vars.contains(&entry.file));

    let mut plan = setup.plan_as_given(jobs, Some(top))?;
    plan.skipped.extend(skipped);
    plan.asked_for = files_to_account_for(setup, &crds, changed.focus);
    if impact.changes_named_crds || !impact.crd_groups.is_empty() {
        plan.earlier_crds = earlier_crds;
    }
    Ok(plan)
}

/// The changed files, and what they change of the things that all jobs share.
struct Impact<'a> {
    setup: &'a Setup,
    changed: &'a PathSet,
    /// Whether the config file or the baseline has changed.
    changes_policy: bool,
    /// Whether a CRD that the user names has changed.
    changes_named_crds: bool,
    /// Whether a `--vars` file has changed.
    changes_vars: bool,
    /// The API groups of the CRDs in the changed files, before the change and after it.
    crd_groups: Vec<String>,
}

impl<'a> Impact<'a> {
    fn new(
        setup: &'a Setup,
        earlier: &[Setup],
        crds: &CrdSources,
        earlier_crds: Option<&CrdSources>,
        changed: &'a PathSet,
    ) -> Self {
        let is_changed = |name: &String| changed.touches_name(name);
        let setups = || earlier.iter().chain([setup]);

        let mut config_files = setups().filter_map(|setup| setup.config.file.as_ref());
        let changes_policy = config_files.any(|file| is_changed(&file.name))
            || setup.baseline_path().as_ref().is_some_and(is_changed);

        let changes_named_crds = earlier_crds.is_some_and(|old| old.named.is_affected(changed))
            || crds.named.is_affected(changed);

        let mut crd_groups = Vec::new();
        for setup in setups() {
            crd_groups.extend(crd_files::groups_defined_in(&setup.view, changed));
        }

        Self {
            setup,
            changed,
            changes_policy,
            changes_named_crds,
            changes_vars: setup.flags.vars.iter().any(is_changed),
            crd_groups,
        }
    }

    /// Whether the change can affect a job. The cheapest tests come first, and only the last reads the job's files.
    fn affects(&self, job: &Job, siblings: &SiblingReleases<'_>) -> bool {
        if self.changes_policy || self.changes_named_crds || self.changes_vars {
            return true;
        }
        if has_upstream_or_spec(job) && self.changed.touches_name(&self.setup.ledger_path()) {
            return true;
        }
        let is_changed = |path: &PathBuf| self.changed.touches(path);
        if !siblings.spare(job) && job.paths_read().iter().any(is_changed) {
            return true;
        }
        if has_other_sources(job) {
            return true;
        }
        !self.crd_groups.is_empty() && job.ours.mentions(&self.crd_groups)
    }
}

fn has_upstream_or_spec(job: &Job) -> bool {
    job.upstream.is_some() || !job.specs.is_empty()
}

/// Whether a commit's unit is new or has other sources than it had, as when the overlay over a base is deleted.
fn has_other_sources(job: &Job) -> bool {
    if job.ours.view.is_work_tree() {
        return false;
    }
    match job.earlier.first() {
        Some(earlier) => source_paths(earlier) != source_paths(&job.ours),
        None => false,
    }
}

fn source_paths(manifests: &Manifests) -> Vec<&Path> {
    match &manifests.unit {
        Some(unit) => unit.sources.iter().filter_map(Source::path).collect(),
        None => Vec::new(),
    }
}

/// Makes the jobs report only on these files. A job with an upstream or a spec is always reported whole.
fn focus_on(files: &PathSet, jobs: &mut [Job]) {
    let files = Arc::new(files.clone());

    for job in jobs {
        if has_upstream_or_spec(job) {
            continue;
        }
        job.focus = Some(Arc::clone(&files));

        // The change may have deleted the path.
        if was_tracked(job) {
            job.ours.may_be_absent = true;
        }
    }
}

/// Whether git had one of the job's paths at an earlier commit.
fn was_tracked(job: &Job) -> bool {
    for earlier in &job.earlier {
        if job.ours.paths.iter().any(|path| earlier.view.tracks(path)) {
            return true;
        }
    }
    false
}

/// The changed files that look like manifests and that a unit skips.
fn skipped_by_units(jobs: &[Job], changed: &PathSet) -> Vec<Skipped> {
    let units = jobs.iter().filter_map(|job| job.ours.unit.as_ref());

    let mut found = Vec::new();
    for source in units.flat_map(|unit| &unit.sources) {
        if let Source::Skipped(skipped) = source
            && may_hold_manifests(Path::new(&skipped.file))
            && changed.touches_name(&skipped.file)
        {
            found.push(skipped.clone());
        }
    }
    found
}

/// The changed files that look like manifests and that the config file may keep from being read: it excludes them, or
/// it names all that is checked. The caller drops those that a job reads after all.
fn skipped_by_config(jobs: &[Job], setup: &Setup, changed: &PathSet) -> Vec<Skipped> {
    let has_units = jobs.iter().any(Job::is_discovered);
    let first_job = jobs.first();
    let excludes = first_job.and_then(|job| job.ours.settings.excludes.as_ref());

    let own_files = own_files(setup);

    let mut found = Vec::new();
    for path in changed.paths() {
        if !may_hold_manifests(path) || !setup.view.is_file(path) {
            continue;
        }

        let is_folder = false;
        let reason = if excludes.is_some_and(|excludes| excludes.cover(path, is_folder)) {
            Cause::Excluded.reason()
        } else if !has_units && own_files.iter().all(|own| own != path) {
            "nothing in the config file reads it"
        } else {
            continue;
        };

        found.push(Skipped {
            file: setup.view.name(&paths::from_here(path)),
            reason: reason.to_owned(),
        });
    }
    found
}

/// The absolute paths of the ledger and the baseline.
fn own_files(setup: &Setup) -> Vec<PathBuf> {
    let mut own_files = vec![paths::absolute(setup.ledger_path())];
    if let Some(baseline) = setup.baseline_path() {
        own_files.push(paths::absolute(baseline));
    }
    own_files
}

/// The changed files that look like manifests, templates or values, without those that only say how to check others.
fn files_to_account_for(setup: &Setup, crds: &CrdSources, changed: &PathSet) -> Vec<PathBuf> {
    let mut settings_files = own_files(setup);
    settings_files.extend(crds.named.paths_read());
    settings_files.extend(setup.flags.vars.iter().map(paths::absolute));
    let settings_files: PathSet = settings_files.into_iter().collect();

    let mut files = Vec::new();
    for path in changed.paths() {
        if may_hold_manifests(path) && setup.view.is_file(path) && !settings_files.touches(path) {
            files.push(path.to_owned());
        }
    }
    files
}
