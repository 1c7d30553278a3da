//! Defines and assembles the `Plan` of a whole run: its jobs, and the policy and CRD sources that they share.
//!
//! A job is one set of manifests to check together. The policy is the rules' levels, the ledger (intended differences
//! from upstream) and the baseline (accepted findings). A pair is an upstream and the user's copy of it, named in the
//! config file.

use std::path::PathBuf;
use std::sync::Arc;

use super::job::Job;
use super::setup::Setup;
use crate::failure::Result;
use crate::model::Skipped;
use crate::outcome::PairFailure;
use crate::policy::{Baseline, Ledger, MeantChanges, Policy};
use crate::read::Manifests;

/// What a run is to read and check.
pub struct Plan {
    pub jobs: Vec<Job>,
    pub policy: Policy,
    /// Where to find CRDs for the files as they are now.
    pub crds: CrdSources,
    /// Where to find CRDs at the earlier commit. `affected::plan` sets this when the changed files include a CRD. With
    /// `None`, `crds` serves for both commits.
    pub earlier_crds: Option<CrdSources>,
    /// The changed or named files that look like manifests and that no job reads, and the comparisons whose upstream is
    /// not at hand.
    pub skipped: Vec<Skipped>,
    /// The absolute paths of the changed or named files that look like manifests, templates or values. The report
    /// accounts for each.
    pub asked_for: Vec<PathBuf>,
    /// The pairs that could not be downloaded or read. They have no job.
    pub failures: Vec<PairFailure>,
}

impl Plan {
    /// The revision that regressions are looked for against, as the user would name it.
    pub fn earlier_revision(&self) -> Option<&str> {
        let earlier = self.jobs.iter().find_map(|job| job.earlier.first())?;
        earlier.view.revision()
    }

    /// Has the jobs report on no file. As in a commit, they may then be empty, since a change can remove the last manifest.
    pub fn focus_on_regressions(&mut self) {
        for job in &mut self.jobs {
            if job.upstream.is_none() {
                job.ours.may_be_absent = true;
                job.focus = Some(Arc::default());
            }
        }
    }
}

/// Where to find the CRDs that a job's own manifests lack.
#[derive(Clone)]
pub struct CrdSources {
    /// The paths that `--crds` and the config file name.
    pub named: Manifests,
    /// The folder to search for more CRDs, usually the top of the repository. A CRD in any of its plain files serves
    /// every job. With `None`, nothing is searched.
    pub tree: Option<String>,
}

impl Setup {
    /// The plan for these jobs, with regressions against `--since` if it is given. CRDs are looked for in `tree`.
    pub fn plan(&self, mut jobs: Vec<Job>, tree: Option<&str>) -> Result<Plan> {
        if let Some(revision) = &self.flags.since {
            let earlier = self.at(revision)?;
            earlier.add_as_earlier_commit(self, &mut jobs)?;
        }
        self.plan_as_given(jobs, tree)
    }

    /// The plan for all below the folder `top`. With `--since`, only what has changed since then can fail it.
    pub fn plan_for_gate(&self, top: &str) -> Result<Plan> {
        let mut plan = self.plan(self.all_jobs(top)?, Some(top))?;
        let Some(revision) = &self.flags.since else {
            return Ok(plan);
        };

        // A baseline must record every finding. And a new config file can change the verdict on any of them.
        let earlier = self.at(revision)?;
        if self.flags.no_baseline || earlier.config_text() != self.config_text() {
            return Ok(plan);
        }

        for job in &mut plan.jobs {
            job.excuses_old_findings = true;
        }
        plan.earlier_crds = Some(earlier.crd_sources(Some(top))?);
        Ok(plan)
    }

    fn config_text(&self) -> Option<&str> {
        self.config.file.as_ref().map(|file| file.text.as_str())
    }

    /// The plan for these jobs, without adding an earlier commit to them.
    pub fn plan_as_given(&self, mut jobs: Vec<Job>, tree: Option<&str>) -> Result<Plan> {
        let releases = self.get_releases(&mut jobs)?;
        let policy = self.policy_for(&jobs)?;
        let crds = self.crd_sources(tree)?;

        Ok(Plan {
            jobs,
            policy,
            crds,
            earlier_crds: None,
            skipped: releases.skipped,
            failures: releases.failures,
            asked_for: Vec::new(),
        })
    }

    /// The CRD paths that the user names, and `tree` as the folder to search.
    pub fn crd_sources(&self, tree: Option<&str>) -> Result<CrdSources> {
        let paths = self.settings_outside_pairs()?.crds;
        Ok(CrdSources {
            named: self.manifests(paths)?,
            tree: tree.map(str::to_owned),
        })
    }

    /// Reads the ledger and the baseline, and takes the rules' levels from the config file.
    fn policy_for(&self, jobs: &[Job]) -> Result<Policy> {
        let ledger = self.ledger_for(jobs)?;
        let baseline = match self.baseline_path() {
            Some(path) => Some(Baseline::read(&self.view, &path)?),
            None => None,
        };

        // A ledger entry that names no pair may be for any of them. So it can be judged only in a run that checks every
        // pair.
        let has_job = |pair: &String| {
            let mut compared = jobs.iter().filter(|job| job.upstream.is_some());
            compared.any(|job| job.name.as_ref() == Some(pair))
        };
        let has_every_pair = self.config.pairs.keys().all(has_job);

        Ok(Policy {
            levels: self.config.levels(),
            ledger,
            meant_changes: self.meant_changes(jobs)?,
            baseline,
            has_every_pair,
        })
    }

    /// What the ledger has gained since the commit that the jobs are compared with.
    fn meant_changes(&self, jobs: &[Job]) -> Result<MeantChanges> {
        let path = self.ledger_path();
        let Some(earlier) = jobs.iter().find_map(|job| job.earlier.first()) else {
            return Ok(MeantChanges::default());
        };
        let Some(ledger) = Ledger::read(&self.view, &path)? else {
            return Ok(MeantChanges::default());
        };

        // A commit that mends the ledger must not be stopped by its old text.
        let mut old_ledger = None;
        if earlier.view.tracks(&path) {
            old_ledger = Ledger::read(&earlier.view, &path).unwrap_or_default();
        }
        Ok(MeantChanges::new(&ledger, old_ledger))
    }

    /// Reads the ledger, if there is one and it bears on these jobs.
    fn ledger_for(&self, jobs: &[Job]) -> Result<Option<Ledger>> {
        let has_no_upstream = |job: &Job| job.upstream.is_none() || job.compares_environments;
        if jobs.iter().all(has_no_upstream) {
            return Ok(None);
        }
        let Some(ledger) = Ledger::read(&self.view, &self.ledger_path())? else {
            return Ok(None);
        };

        // The user may compare two paths from the command line that are not a configured pair. A ledger whose entries
        // all name a pair does not apply to that comparison.
        let is_unrelated = !self.config.pairs.is_empty()
            && jobs.iter().all(|job| job.name.is_none())
            && ledger.entries.iter().all(|entry| !entry.is_for(None));
        if is_unrelated || !ledger.guards_drift() {
            return Ok(None);
        }
        Ok(Some(ledger))
    }
}
