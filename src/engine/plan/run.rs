//! The `Plan` of a whole run: its jobs, and the policy and CRD sources that they share.

use super::job::Job;
use super::setup::Setup;
use crate::failure::Result;
use crate::model::Skipped;
use crate::policy::{Baseline, Ledger, Policy};
use crate::read::Manifests;

/// What a run is to read and check.
pub struct Plan {
    pub jobs: Vec<Job>,
    pub policy: Policy,
    pub crds: CrdSources,
    /// Set when the CRDs of the earlier commit are not the same.
    pub earlier_crds: Option<CrdSources>,
    /// The files that the user named and that no job reads.
    pub skipped: Vec<Skipped>,
}

/// Where to find the CRDs that a bundle does not have itself.
#[derive(Clone)]
pub struct CrdSources {
    /// The paths that `--crds` and the config file name.
    pub named: Manifests,
    /// The folder whose own CRDs apply everywhere in it.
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

    /// The plan for these jobs, without adding an earlier commit to them.
    pub fn plan_as_given(&self, jobs: Vec<Job>, tree: Option<&str>) -> Result<Plan> {
        let policy = self.policy_for(&jobs)?;
        let crds = self.crd_sources(tree)?;

        Ok(Plan {
            jobs,
            policy,
            crds,
            earlier_crds: None,
            skipped: Vec::new(),
        })
    }

    pub fn crd_sources(&self, tree: Option<&str>) -> Result<CrdSources> {
        let paths = self.settings(None)?.crds;
        Ok(CrdSources {
            named: self.manifests(paths)?,
            tree: tree.map(str::to_owned),
        })
    }

    fn policy_for(&self, jobs: &[Job]) -> Result<Policy> {
        let ledger = self.ledger_for(jobs)?;
        let baseline = match self.baseline_path() {
            Some(path) => Some(Baseline::read(&self.view, &path)?),
            None => None,
        };

        let has_job = |pair: &String| jobs.iter().any(|job| job.name.as_ref() == Some(pair));
        let has_every_pair = self.config.pairs.keys().all(has_job);

        Ok(Policy {
            levels: self.config.levels(),
            ledger,
            baseline,
            has_every_pair,
        })
    }

    /// Reads the ledger, if there is one and it bears on these jobs.
    fn ledger_for(&self, jobs: &[Job]) -> Result<Option<Ledger>> {
        if jobs.iter().all(|job| job.upstream.is_none()) {
            return Ok(None);
        }
        let Some(ledger) = Ledger::read(&self.view, &self.ledger_path())? else {
            return Ok(None);
        };

        // A ledger that is all about the config file's pairs says nothing of a comparison of two other paths.
        let is_unrelated = !self.config.pairs.is_empty()
            && jobs.iter().all(|job| job.name.is_none())
            && ledger.entries.iter().all(|entry| entry.pair.is_some());
        if is_unrelated {
            return Ok(None);
        }
        Ok(Some(ledger))
    }
}
