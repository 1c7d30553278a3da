//! Reads a plan's bundles and CRDs into a `Workspace`, and fails if they are not enough for a verdict. A bundle is a
//! set of manifests that are applied together, and each job of the plan checks one.

use foldhash::HashSet;

use super::definitions::Definitions;
use super::found_units::FoundUnits;
use super::gaps;
use super::sides::Sides;
use crate::build::largest_first;
use crate::engine::plan::{Job, Plan};
use crate::failure::Result;
use crate::model::Skipped;
use crate::outcome::PairFailure;

/// A plan with all that it reads. It can be checked any number of times.
pub struct Workspace {
    pub(in crate::engine) plan: Plan,
    /// The CRDs and JSON Schemas that all jobs share.
    pub(in crate::engine) definitions: Definitions,
    /// The CRDs at the earlier commit. `None` if no CRD has changed since, and `definitions` serves for both.
    earlier_definitions: Option<Definitions>,
    /// What each of the plan's jobs has read, in the order of the jobs.
    pub(in crate::engine) sides: Vec<Sides>,
    /// The units of the repository, for an edit to find the other builds that it may change.
    pub(in crate::engine) units: FoundUnits,
}

impl Workspace {
    /// Reads the named CRDs, then each job's manifests, and then searches the repository for CRDs that are still
    /// missing.
    pub fn read(mut plan: Plan) -> Result<Self> {
        let definitions = Definitions::read_named(&plan.crds)?;

        // A commit that mends an unreadable CRD must not be stopped by it.
        let earlier_crds = plan.earlier_crds.as_ref();
        let earlier_definitions =
            earlier_crds.map(|sources| Definitions::read_named(sources).unwrap_or_default());

        set_custom_apis(&mut plan.jobs, &definitions);
        let sides = read_sides(&mut plan)?;

        let mut workspace = Self {
            units: FoundUnits::new(plan.crds.named.clone()),
            plan,
            definitions,
            earlier_definitions,
            sides,
        };

        workspace.search_tree_for_crds()?;
        for sides in &mut workspace.sides {
            sides.adopt_custom_resources(&workspace.definitions);
        }

        workspace.require_manifests()?;
        Ok(workspace)
    }

    /// Each job with what it has read.
    pub(in crate::engine) fn jobs(&self) -> impl DoubleEndedIterator<Item = (&Job, &Sides)> {
        self.plan.jobs.iter().zip(&self.sides)
    }

    /// The pairs that could not be downloaded or read.
    pub fn failures(&self) -> &[PairFailure] {
        &self.plan.failures
    }

    /// The CRDs that held at the earlier commit.
    pub(in crate::engine) fn earlier_definitions(&self) -> &Definitions {
        match &self.earlier_definitions {
            Some(earlier) => earlier,
            None => &self.definitions,
        }
    }

    /// What the comparisons with upstream did not read, on any side.
    pub fn left_unread(&self) -> Vec<Skipped> {
        self.sides.iter().flat_map(gaps::skipped).collect()
    }

    /// Looks through the repository for the CRDs of the API groups that our bundles use and do not define.
    fn search_tree_for_crds(&mut self) -> Result<()> {
        if self.plan.crds.tree.is_none() {
            return Ok(());
        }

        let mut groups = HashSet::default();
        for sides in &self.sides {
            groups.extend(sides.ours.undefined_groups());
        }

        self.definitions.search_tree(&self.plan.crds, &groups)?;

        if let Some(definitions) = &mut self.earlier_definitions
            && let Some(sources) = &self.plan.earlier_crds
        {
            definitions.search_tree(sources, &groups)?;
        }
        Ok(())
    }

    /// Fails if a job has no manifest, since a gate that read nothing must not pass.
    fn require_manifests(&self) -> Result<()> {
        // A helmfile whose releases are all listed as not rendered is accounted for, though it has no manifest.
        let mut bundles = self.sides.iter().map(|sides| &sides.ours.bundle);
        let has_any = bundles.any(|bundle| bundle.files > 0 || !bundle.unrendered.is_empty());

        // The only manifests may be those of a pair that failed, which the report names.
        let has_any = has_any || !self.failures().is_empty();

        for (job, sides) in self.jobs().rev() {
            // A change may leave a bundle empty.
            if job.focus.is_some() {
                continue;
            }
            // Among the jobs that kcheck found itself, it is enough that one has manifests. In a commit, all of them
            // may be empty.
            if job.is_discovered() && (has_any || !job.ours.view.is_work_tree()) {
                continue;
            }
            sides.ours.require_manifests(&job.ours.paths)?;
        }
        Ok(())
    }
}

/// Tells each job which custom APIs the cluster serves, for the charts that ask.
fn set_custom_apis(jobs: &mut [Job], definitions: &Definitions) {
    let served = definitions.served_apis();

    for job in jobs {
        for earlier in &mut job.earlier {
            earlier.settings.custom_apis.clone_from(&served);
        }
        job.ours.settings.custom_apis.clone_from(&served);
    }
}

/// Reads the jobs in parallel. A pair that fails moves to the plan's failures, and any other job's failure ends the run.
fn read_sides(plan: &mut Plan) -> Result<Vec<Sides>> {
    let results = largest_first(&plan.jobs, |job| job.ours.build_size(), Sides::read);

    // Fail if git could not supply some file that a job tried to read, as in a partial clone.
    plan.crds.named.view.require_all_given()?;

    let mut all_sides = Vec::new();
    for (job, result) in std::mem::take(&mut plan.jobs).into_iter().zip(results) {
        match result.and_then(|sides| require_comparable(&job, sides)) {
            Ok(sides) => {
                all_sides.push(sides);
                plan.jobs.push(job);
            }
            Err(failure) => {
                plan.failures.push(job.failed(failure)?);
                plan.policy.has_every_pair = false;
            }
        }
    }

    // With nothing else to do there is no report.
    if let ([], [only]) = (&plan.jobs[..], &plan.failures[..]) {
        return Err(only.named());
    }
    Ok(all_sides)
}

fn require_comparable(job: &Job, mut sides: Sides) -> Result<Sides> {
    gaps::list_unread(&mut sides);
    gaps::require_comparable(job, &sides)?;

    if job.name.is_some() && job.focus.is_none() {
        sides.ours.require_manifests(&job.ours.paths)?;
    }
    Ok(sides)
}
