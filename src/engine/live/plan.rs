//! Picks the jobs that matter to the open files.

use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::{Buffers, Live, Progress, Slot};
use crate::engine::plan::{
    Flags, Job, Plan, Search, Setup, adopt, groups_defined_in, top_above_here,
};
use crate::engine::workspace::Definitions;
use crate::failure::Result;
use crate::files::{self, View};
use crate::paths;
use crate::policy::CONFIG_NAME;
use crate::project::{PathSet, may_hold_manifests};

impl Live {
    /// Nothing is built or checked yet.
    pub fn plan(flags: Flags, work_tree: &View, buffers: &Buffers) -> Result<Self> {
        let mut setup = Setup::read(flags, work_tree.with_edits(buffers.values().cloned()))?;
        setup.search = Search::ManifestsAnd(Default::default());
        let top = top_above_here(&setup);
        let mut jobs = setup.everything(&top)?;
        let is_unlisted =
            |path: &&PathBuf| !path.exists() || !path.starts_with(paths::absolute(&top));
        for path in buffers
            .keys()
            .filter(|path| may_hold_manifests(path))
            .filter(is_unlisted)
        {
            adopt(&mut jobs, &paths::from_here(path))?;
        }
        // Outside a repository, and before its first commit, there is no HEAD.
        let earlier = setup
            .flags
            .since
            .as_deref()
            .map_or(Ok(setup.at("HEAD").ok()), |since| setup.at(since).map(Some))?;
        let uncommitted = earlier
            .iter()
            .flat_map(|then| work_tree.uncommitted(&then.view).unwrap_or_default());
        let (open, uncommitted): (PathSet, PathSet) =
            (buffers.keys().cloned().collect(), uncommitted.collect());
        earlier
            .iter()
            .try_for_each(|then| then.hold_against(&setup, &mut jobs))?;

        let mut slots = pick(jobs, &setup, &open, &uncommitted);
        let Plan { policy, crds, .. } = setup.plan_as_given(
            slots.iter().map(|slot| slot.job.clone()).collect(),
            Some(&top),
        )?;
        let definitions = Definitions::read_named(&crds)?;
        for Job { ours, earlier, .. } in slots.iter_mut().map(|slot| &mut slot.job) {
            earlier
                .iter_mut()
                .chain([ours])
                .for_each(|it| it.settings.custom_apis = definitions.served_apis());
        }
        let others = slots
            .iter()
            .flat_map(|slot| slot.job.other_paths_read())
            .chain(crds.named.paths_read());
        let settings_files = policy_files(&setup).into_iter().chain(others).collect();
        let (search, outcome) = Default::default();
        Ok(Self {
            setup,
            policy,
            crds,
            definitions,
            search,
            slots,
            open,
            settings_files,
            outcome,
        })
    }
}

/// The config file, even if there is none yet, and the files that it and the flags name for every job.
fn policy_files(setup: &Setup) -> Vec<PathBuf> {
    let config = setup
        .config
        .file
        .as_ref()
        .map_or(CONFIG_NAME.to_owned(), |file| file.name.clone());
    let vars = setup
        .settings(None)
        .map(|settings| settings.vars_files)
        .unwrap_or_default();
    let names = [config, setup.ledger_path()]
        .into_iter()
        .chain(setup.baseline_path())
        .chain(vars);
    names
        .map(|name| setup.view.real(&files::path_of(&name)))
        .collect()
}

/// The jobs that read an open file or use a CRD in one. Those with uncommitted changes come too, since an object that
/// the others have lost may have moved there.
fn pick(jobs: Vec<Job>, setup: &Setup, open: &PathSet, uncommitted: &PathSet) -> Vec<Slot> {
    let is_policy_open = policy_files(setup).iter().any(|path| open.touch(path));
    let groups = groups_defined_in(&setup.view, open);
    let ledger = setup.view.real(Path::new(&setup.ledger_path()));
    let slot = |job: Job| {
        let mut reads = job.paths_read();
        let is_picked = reads
            .iter()
            .any(|path| open.touch(path) || uncommitted.touch(path))
            || is_policy_open && job.ours.unit.is_none()
            || !groups.is_empty() && job.ours.mentions(&groups);
        reads.extend(job.upstream.is_some().then(|| ledger.clone()));
        let reads = reads.into_iter().collect();
        is_picked.then(|| Slot {
            job,
            reads,
            progress: Progress::Unread,
            edited: Vec::new(),
            sides: None,
            found: None,
        })
    };
    jobs.into_par_iter().filter_map(slot).collect()
}
