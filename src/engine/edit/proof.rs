//! The checks that every edit must pass, whichever command planned it.
//!
//! A proposal is a set of splices, or replacements of text. It is proven in five steps, the cheapest first:
//!
//! 1. The spliced files keep their template statements, and still parse and build.
//! 2. The planner finds in the result just what it planned.
//! 3. The result obeys the laws of a merge, as judged by the `meaning` module, which no planner uses.
//! 4. The API server would refuse no edited object for a new reason.
//! 5. Every other render of an edited file changes in the same way.

use super::blame::PlannedEdits;
use super::draft::Draft;
use super::laws::{self, Goals};
use super::readers::{DependentBuilds, Edit};
use super::refusals;
use crate::diff::{self, Comparison};
use crate::edit::{self, Splice, VerifyError};
use crate::engine::plan::Job;
use crate::engine::workspace::Workspace;
use crate::model::{Bundle, Crds, Skipped};
use crate::read::Loaded;

/// The edits of one pass, and what they are meant to do.
#[derive(Default)]
pub struct Proposal<'p> {
    pub splices: &'p [Splice],
    pub edits: PlannedEdits<'p>,
    pub goals: Goals<'p>,
    /// The release that the edits follow, if they follow one.
    pub upstream: Option<&'p Bundle>,
}

/// A draft (the user's files with edits) that has passed every check. Only the prover can create this type, so no
/// planner can skip a check.
pub struct Proven<'a>(Draft<'a>);

impl<'a> Proven<'a> {
    pub fn into_draft(self) -> Draft<'a> {
        self.0
    }
}

pub struct Prover<'a> {
    job: &'a Job,
    workspace: &'a Workspace,
    pub readers: DependentBuilds<'a>,
}

impl<'a> Prover<'a> {
    pub fn new(job: &'a Job, workspace: &'a Workspace, ours: &'a Loaded) -> Self {
        Self {
            job,
            workspace,
            readers: DependentBuilds::new(job, ours, &workspace.units),
        }
    }

    pub fn into_skipped(self) -> Vec<Skipped> {
        self.readers.skipped
    }

    /// Reads a proposal back and checks it.
    ///
    /// `is_as_planned` is the planner's own check. It gets the edited draft and how that differs from `draft`, and
    /// whatever it returns is handed back with the proof.
    pub fn prove<T>(
        &mut self,
        draft: &Draft<'a>,
        proposal: &Proposal<'_>,
        is_as_planned: impl FnOnce(&Draft<'a>, &Comparison<'_>) -> Result<T, Vec<VerifyError>>,
    ) -> Result<(Box<Proven<'a>>, T), Vec<VerifyError>> {
        let definitions = &self.workspace.definitions;
        let settings = &self.job.ours.settings;
        let edited = draft.with(proposal.splices, self.job, definitions)?;

        let old = &draft.ours().bundle;
        let new = &edited.ours().bundle;
        let mut crd_sources = Vec::from_iter(proposal.upstream);
        crd_sources.extend([new, &definitions.named]);
        let crds = Crds::new(&crd_sources);

        let context = diff::Context::new(old, new, &crds, settings).unmapped();
        let result = diff::compare(old, new, &context);

        let answer = is_as_planned(&edited, &result)?;
        edit::require_none(laws::verify(
            &result,
            new,
            &proposal.goals,
            &proposal.edits,
            &crds,
        ))?;

        let server = refusals::Server {
            settings,
            crds: &crds,
            upstream: proposal.upstream,
        };
        let mut refused = Vec::new();
        for (object, path) in server.new_refusals(&result, [old, new]) {
            refused.push(
                proposal
                    .edits
                    .blame(&object.identity, &path, refusals::REFUSED),
            );
        }
        edit::require_none(refused)?;

        let edit = Edit {
            splices: proposal.splices,
            before: draft,
            after: &edited,
            upstream: proposal.upstream,
        };
        edit::require_none(self.readers.verify(&edit))?;

        drop(result);
        Ok((Box::new(Proven(edited)), answer))
    }
}
