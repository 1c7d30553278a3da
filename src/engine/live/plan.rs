//! Starts an editor's session: of all that `kcheck check` would run, it picks the jobs (sets of manifests to check)
//! that matter to the open files.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use super::job::LiveJob;
use super::session::Session;
use crate::engine::plan::{
    Flags, Job, Search, Setup, UpstreamAccess, add_named_file, groups_defined_in, top_above_here,
};
use crate::engine::workspace::{Definitions, TreeSearch};
use crate::failure::Result;
use crate::files::{self, View};
use crate::outcome::{Outcome, PairFailure};
use crate::paths;
use crate::policy::CONFIG_NAME;
use crate::project::{PathSet, may_hold_manifests};
use crate::text::File;

/// The text of each open file, by its real path.
pub type Buffers = BTreeMap<PathBuf, Arc<File>>;

impl Session {
    /// A new session for these open files. Nothing is built or checked yet.
    pub fn plan(flags: Flags, work_tree: &View, buffers: &Buffers) -> Result<Self> {
        let mut setup = Setup::read(flags, work_tree.with_edits(buffers.values().cloned()))?;
        setup.search = Search::ManifestsAnd(Default::default());

        let top = top_above_here(&setup);
        let mut all_jobs = setup.all_jobs(&top)?;
        add_unlisted_buffers(&mut all_jobs, buffers, &top)?;

        let mut uncommitted = PathSet::default();
        if let Some(earlier) = earlier_setup(&setup)? {
            uncommitted = work_tree
                .uncommitted(&earlier.view)
                .unwrap_or_default()
                .into_iter()
                .collect();
            earlier.add_as_earlier_commit(&setup, &mut all_jobs)?;
        }

        // A pair whose release has changed under its lock is shown as failed, like one that cannot be read.
        let mut failed_pairs = all_jobs.clone();
        let failures = setup.get_releases(&mut all_jobs)?.failures;
        failed_pairs.retain(|job| {
            failures
                .iter()
                .any(|it| job.name.as_ref() == Some(&it.pair))
        });
        all_jobs.append(&mut failed_pairs);
        setup.flags.upstream_access = UpstreamAccess::Unneeded;

        let open_files: PathSet = buffers.keys().cloned().collect();
        let mut jobs = pick(all_jobs, &setup, &open_files, &uncommitted);
        let plan = setup.plan_as_given(
            jobs.iter().map(|live| live.job.clone()).collect(),
            Some(&top),
        )?;

        let definitions = Definitions::read_named(&plan.crds)?;
        for live in &mut jobs {
            let is_its_failure = |it: &&PairFailure| live.job.name.as_ref() == Some(&it.pair);
            if let Some(failure) = failures.iter().find(is_its_failure) {
                live.fail(failure.named());
            }
            for side in live.job.earlier.iter_mut().chain([&mut live.job.ours]) {
                side.settings.custom_apis = definitions.served_apis();
            }
        }

        let mut settings_files = policy_files(&setup);
        for live in &jobs {
            settings_files.extend(live.job.other_paths_read());
        }
        settings_files.extend(plan.crds.named.paths_read());

        Ok(Self {
            setup,
            policy: plan.policy,
            crds: plan.crds,
            definitions,
            crd_search: TreeSearch::default(),
            jobs,
            open_files,
            settings_files: settings_files.into_iter().collect(),
            outcome: Outcome::default(),
        })
    }
}

/// Adds the open files that a search of the folder `top` misses: those that have never been saved, or that lie outside
/// it.
fn add_unlisted_buffers(jobs: &mut [Job], buffers: &Buffers, top: &str) -> Result<()> {
    for path in buffers.keys() {
        let is_unlisted = !path.exists() || !path.starts_with(paths::absolute(top));

        if may_hold_manifests(path) && is_unlisted {
            add_named_file(jobs, &paths::from_here(path))?;
        }
    }
    Ok(())
}

/// The set-up at the commit that regressions are found against.
fn earlier_setup(setup: &Setup) -> Result<Option<Setup>> {
    match &setup.flags.since {
        Some(revision) => Ok(Some(setup.at(revision)?)),
        // Outside a repository, and before its first commit, there is no HEAD.
        None => Ok(setup.at("HEAD").ok()),
    }
}

/// The config file, even if there is none yet, and the files that it and the flags name for every job.
fn policy_files(setup: &Setup) -> Vec<PathBuf> {
    let config = match &setup.config.file {
        Some(file) => file.name.clone(),
        None => CONFIG_NAME.to_owned(),
    };

    let mut names = vec![config, setup.ledger_path()];
    names.extend(setup.baseline_path());
    if let Ok(settings) = setup.settings(None) {
        names.extend(settings.vars_files);
    }

    names
        .iter()
        .map(|name| setup.view.real(&files::path_of(name)))
        .collect()
}

/// The jobs that read an open file or use a CRD from an open file. Jobs with uncommitted changes come too, since an
/// object that another job has lost may have moved there.
fn pick(
    jobs: Vec<Job>,
    setup: &Setup,
    open_files: &PathSet,
    uncommitted: &PathSet,
) -> Vec<LiveJob> {
    let is_policy_open = policy_files(setup)
        .iter()
        .any(|path| open_files.touches(path));
    let open_groups = groups_defined_in(&setup.view, open_files);
    let ledger = setup.view.real(Path::new(&setup.ledger_path()));

    let pick_one = |job: Job| {
        let mut reads = job.paths_read();
        let is_named_in_config = job.ours.unit.is_none();

        let is_picked = reads
            .iter()
            .any(|path| open_files.touches(path) || uncommitted.touches(path))
            || (is_policy_open && is_named_in_config)
            || (!open_groups.is_empty() && job.ours.mentions(&open_groups));
        if !is_picked {
            return None;
        }

        if job.upstream.is_some() {
            reads.push(ledger.clone());
        }
        Some(LiveJob::new(job, reads.into_iter().collect()))
    };
    jobs.into_par_iter().filter_map(pick_one).collect()
}
