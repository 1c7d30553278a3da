//! A plan with all that it reads. It can be checked any number of times.

use foldhash::HashSet;
use rayon::prelude::*;

use super::definitions::Definitions;
use super::gaps;
use super::sides::Sides;
use crate::engine::plan::{Job, Plan};
use crate::failure::Result;
use crate::model::Skipped;

pub struct Workspace {
    pub(in crate::engine) plan: Plan,
    pub(in crate::engine) definitions: Definitions,
    pub(in crate::engine) earlier_definitions: Option<Definitions>,
    pub(in crate::engine) sides: Vec<Sides>,
}

impl Workspace {
    pub fn read(mut plan: Plan) -> Result<Self> {
        let mut definitions = Definitions::read_named(&plan.crds)?;
        let mut earlier_definitions = plan
            .earlier_crds
            .as_ref()
            .map(|it| Definitions::read_named(it).unwrap_or_default());
        let served = definitions.served_apis();
        for job in &mut plan.jobs {
            job.earlier
                .iter_mut()
                .chain([&mut job.ours])
                .for_each(|it| it.settings.custom_apis.clone_from(&served));
        }
        let read: Vec<Result<Sides>> = plan
            .jobs
            .par_iter()
            .with_max_len(1)
            .map(Sides::read)
            .collect();
        plan.crds.named.view.require_all_given()?;
        let mut sides: Vec<Sides> = read.into_iter().collect::<Result<_>>()?;
        for (job, sides) in plan.jobs.iter().zip(&mut sides) {
            gaps::list_unread(sides);
            gaps::require_comparable(job, sides)?;
        }
        if plan.crds.tree.is_some() {
            let groups: HashSet<&str> = sides
                .iter()
                .flat_map(|sides| sides.ours.undefined_groups())
                .collect();
            definitions.search_tree(&plan.crds, &groups)?;
            if let Some((definitions, sources)) =
                earlier_definitions.as_mut().zip(plan.earlier_crds.as_ref())
            {
                definitions.search_tree(sources, &groups)?;
            }
        }
        sides
            .iter_mut()
            .for_each(|sides| sides.adopt_custom_resources(&definitions));
        let workspace = Self {
            plan,
            definitions,
            earlier_definitions,
            sides,
        };
        workspace.require_manifests().map(|()| workspace)
    }

    /// A gate that read nothing must not pass. Of a tree's units, one with manifests is enough.
    fn require_manifests(&self) -> Result<()> {
        let has_any = self.sides.iter().any(|sides| sides.ours.bundle.files > 0);
        let is_required = |job: &Job| {
            job.focus.is_none()
                && (job.ours.unit.is_none() || !has_any && job.ours.view.is_work_tree())
        };
        let mut required = self.jobs().rev().filter(|(job, _)| is_required(job));
        required.try_for_each(|(job, sides)| sides.ours.require_manifests(&job.ours.paths))
    }

    pub(in crate::engine) fn jobs(&self) -> impl DoubleEndedIterator<Item = (&Job, &Sides)> {
        self.plan.jobs.iter().zip(&self.sides)
    }

    /// What the comparisons with upstream did not read, on any side.
    pub fn left_unread(&self) -> Vec<Skipped> {
        self.sides.iter().flat_map(gaps::skipped).collect()
    }
}
