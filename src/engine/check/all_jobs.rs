//! Checks every job of a workspace in parallel, and applies the user's policy to what they find. A
//! job is one set of manifests to check together, and a `Workspace` holds all the jobs of a run
//! with their files read.

use rayon::prelude::*;

use super::{one_job, options, unchecked_files};
use crate::build::largest_first;
use crate::engine::workspace::{Sides, Workspace};
use crate::failure::Result;
use crate::outcome::Outcome;
use crate::policy::Checked;

impl Workspace {
    /// All that the run has to say, after suppressions, levels, the ledger of intended differences
    /// and the baseline of accepted findings.
    pub fn check(&self) -> Result<Outcome> {
        let mut checked = self.checked()?;
        largest_first(
            self.jobs().zip(&mut checked),
            |((job, _), _)| job.ours.build_size(),
            |((job, sides), checked)| options::check(job, sides, &self.definitions, checked),
        );

        let mut outcome = self.plan.policy.apply(checked);

        outcome.skipped.extend_from_slice(&self.plan.skipped);
        outcome.skipped.extend(self.left_unread());
        outcome.failures.extend_from_slice(self.failures());
        unchecked_files::count(self, &mut outcome);
        Ok(outcome)
    }

    /// What each job finds, before the user's policy.
    pub(in crate::engine) fn checked(&self) -> Result<Vec<Checked<'_>>> {
        let definitions = &self.definitions;
        let earlier = self.earlier_definitions();
        let all_sides: Vec<&Sides> = self.sides.iter().collect();

        // Every job runs to its end, so that the failure is always that of the first in the plan.
        let jobs = self.plan.jobs.par_iter().zip(&self.sides);
        let results: Vec<Result<Checked<'_>>> = jobs
            .map(|(job, sides)| one_job::check(job, sides, &all_sides, definitions, earlier))
            .collect();

        results.into_iter().collect()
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
        let text = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndta: {}\n";
        std::fs::write(&path, text).unwrap();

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
            asked_for: Vec::new(),
            failures: Vec::new(),
        };
        let workspace = Workspace::read(plan).unwrap();

        let lines_with_findings = || -> Vec<_> {
            let findings = workspace.check().unwrap().findings;
            findings.iter().map(|found| found.place.line()).collect()
        };
        assert_eq!(lines_with_findings(), [4]);

        drop(folder);
        assert_eq!(lines_with_findings(), [4]);
    }
}
