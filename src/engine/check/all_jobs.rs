//! Checks every job of a workspace.

use rayon::prelude::*;

use super::one_job;
use crate::engine::workspace::{Sides, Workspace};
use crate::failure::Result;
use crate::outcome::Outcome;
use crate::policy::Checked;

impl Workspace {
    /// What each job finds, before the user's policy.
    pub(in crate::engine) fn checked(&self) -> Result<Vec<Checked<'_>>> {
        let earlier = self
            .earlier_definitions
            .as_ref()
            .unwrap_or(&self.definitions);
        let jobs = self.plan.jobs.par_iter().zip(&self.sides);
        let all: Vec<&Sides> = self.sides.iter().collect();
        jobs.map(|(job, sides)| one_job::check(job, sides, &all, &self.definitions, earlier))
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
    use crate::engine::plan::{CrdSources, Job, Plan};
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
