//! The planner that takes upstream's side of one difference, whether upstream or the user caused it. The language
//! server offers this as a code action.

use super::draft::Draft;
use super::laws::Goal;
use super::passes::{self, PassResult, Planner};
use super::proof::{Proposal, Prover};
use crate::diff::{self, Comparison, UnmergedField};
use crate::edit::{self, Bisector, Editor, Revision};
use crate::engine::plan::Job;
use crate::engine::workspace::Workspace;
use crate::finding::Drift;
use crate::model::{Bundle, Crds};
use crate::policy::Waiver;
use crate::sync::{self, Pass, Progress, Scope, Unmerged, VarsFiles};

/// The edit that gives the user's field upstream's value. `None` if no edit can be proven to do just that.
pub fn take_upstream(workspace: &Workspace, drift: &Drift) -> Option<Revision> {
    let (job, sides) = workspace.jobs().next()?;
    let upstream = &sides.upstream.as_ref()?.bundle;
    let crds = Crds::new(&[upstream, &sides.ours.bundle, &workspace.definitions.named]);

    let mut planner = TakePlanner {
        job,
        upstream,
        crds: &crds,
        drift,
        progress: Progress::default(),
        is_done: false,
    };
    let mut revision = Revision::default();
    passes::run(&mut planner, job, workspace, &sides.ours, &mut revision).ok()?;

    planner.is_done.then_some(revision)
}

struct TakePlanner<'t> {
    job: &'t Job,
    upstream: &'t Bundle,
    crds: &'t Crds<'t>,
    drift: &'t Drift,
    progress: Progress,
    is_done: bool,
}

impl<'a> Planner<'a> for TakePlanner<'_> {
    /// Each pass tries the next place at which the change could be made.
    fn pass(&mut self, draft: &Draft<'a>, prover: &mut Prover<'a>) -> PassResult<'a> {
        if self.is_done {
            return PassResult::NothingLeft;
        }

        let job = self.job;
        let ours = &draft.ours().bundle;
        let context = diff::Context::new(self.upstream, ours, self.crds, &job.ours.settings);
        let comparison = diff::compare(self.upstream, ours, &context);
        let Some(wanted) = find_difference(&comparison, self.drift) else {
            return PassResult::NothingLeft;
        };

        let scope = Scope {
            comparison: &comparison,
            owns_file: &|name| job.may_edit(name),
            has_file: &|name| job.ours.view.kind(name.as_ref()).is_some(),
            vars_files: &VarsFiles::read(&job.ours.settings.vars_files, ours, &job.ours.view),
            mapper: context.mapper.as_ref(),
            take: None,
            unread_file: None,
        };
        let variables = sync::variables(&scope);
        let editor = Editor::new(&variables);
        let pass = Pass::plan(
            &[Unmerged::Field(&wanted)],
            &[Waiver::None],
            &scope,
            editor,
            &mut self.progress,
        );
        let Some((change, number)) = pass.edits().next() else {
            return PassResult::NothingLeft;
        };

        let mut proposal = Proposal {
            splices: &pass.splices,
            upstream: Some(self.upstream),
            ..Proposal::default()
        };
        proposal
            .edits
            .add(&change.object().identity, change.path(), number);
        proposal.goals.replaced_values = pass.replaced_values();
        for pair in &comparison.pairs {
            proposal.goals.set(
                &pair.new[0],
                Goal::Follow {
                    base: pair.new,
                    upstream: pair.old,
                },
            );
        }

        let proof = prover.prove(draft, &proposal, |edited, result| {
            let edited = &edited.ours().bundle;
            let context = diff::Context::new(self.upstream, edited, self.crds, &job.ours.settings);
            let comparison = diff::compare(self.upstream, edited, &context);

            let left = find_difference(&comparison, self.drift);
            let left: Vec<Unmerged<'_>> = left.iter().map(Unmerged::Field).collect();
            edit::require_none(sync::verify(&pass, &scope, result, &left))
        });

        match proof {
            Ok((proven, ())) => {
                self.is_done = true;
                PassResult::Proven(proven)
            }
            Err(errors) => PassResult::Failed {
                errors,
                tried: vec![number],
            },
        }
    }

    fn bisector(&mut self) -> &mut Bisector {
        &mut self.progress.bisector
    }
}

fn find_difference<'a>(comparison: &'a Comparison<'a>, drift: &Drift) -> Option<UnmergedField<'a>> {
    let pair = comparison
        .pairs
        .iter()
        .find(|pair| pair.new[0].identity == drift.object)?;
    let difference = pair
        .differences
        .iter()
        .find(|difference| difference.path == drift.path)?;

    Some(UnmergedField::of_drift(pair, difference))
}
