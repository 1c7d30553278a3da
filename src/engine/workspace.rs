//! A plan with all that it reads. It can be checked any number of times.

mod gaps;

use foldhash::HashSet;
use rayon::prelude::*;

use super::check;
use super::definitions::Definitions;
use super::plan::{Job, Plan};
use super::sides::Sides;
use crate::failure::Result;
use crate::model::Skipped;
use crate::outcome::Outcome;
use crate::policy::Checked;

pub struct Workspace {
    pub(super) plan: Plan,
    pub(super) definitions: Definitions,
    earlier_definitions: Option<Definitions>,
    sides: Vec<Sides>,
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

    pub(super) fn jobs(&self) -> impl DoubleEndedIterator<Item = (&Job, &Sides)> {
        self.plan.jobs.iter().zip(&self.sides)
    }

    /// What the comparisons with upstream did not read, on any side.
    pub fn left_unread(&self) -> Vec<Skipped> {
        self.sides.iter().flat_map(gaps::skipped).collect()
    }

    /// What each job finds, before the user's policy.
    pub(super) fn checked(&self) -> Result<Vec<Checked<'_>>> {
        let earlier = self
            .earlier_definitions
            .as_ref()
            .unwrap_or(&self.definitions);
        let jobs = self.plan.jobs.par_iter().zip(&self.sides);
        let all: Vec<&Sides> = self.sides.iter().collect();
        jobs.map(|(job, sides)| check::check(job, sides, &all, &self.definitions, earlier))
            .collect::<Vec<_>>()
            .into_iter()
            .collect()
    }

    pub fn check(&self) -> Result<Outcome> {
        let mut outcome = self.plan.policy.apply(self.checked()?);
        outcome.skipped.extend_from_slice(&self.plan.skipped);
        outcome.skipped.extend(self.left_unread());
        Ok(outcome)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::plan::CrdSources;
    use crate::files::View;
    use crate::read::Manifests;
    use crate::settings::Settings;

    #[test]
    fn a_workspace_answers_the_same_after_its_files_are_gone() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("map.yaml");
        std::fs::write(
            &path,
            "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndta: {}\n",
        )
        .unwrap();
        let view = View::work_tree(Settings::default().timeout);
        let manifests = |paths| Manifests::new(&view, paths, Settings::default());
        let plan = Plan {
            jobs: vec![Job::new(manifests(vec![path.display().to_string()]))],
            policy: Default::default(),
            crds: CrdSources {
                named: manifests(Vec::new()),
                tree: None,
            },
            earlier_crds: None,
            skipped: Vec::new(),
        };
        let workspace = Workspace::read(plan).unwrap();
        let places = || {
            workspace
                .check()
                .unwrap()
                .findings
                .iter()
                .map(|it| it.place.line())
                .collect::<Vec<_>>()
        };
        assert_eq!(places(), [4]);
        drop(folder);
        assert_eq!(places(), [4]);
    }
}
