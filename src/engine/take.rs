//! Takes upstream's side of one difference, whoever brought it about. The edit is read back and proven as a sync's is.

use super::plan::Job;
use super::readers::Readers;
use super::revise;
use super::workspace::Workspace;
use crate::diff::{self, Comparison, Pending};
use crate::edit::{self, Editor, Revision};
use crate::finding::Drift;
use crate::model::Crds;
use crate::policy::Stance;
use crate::read::Loaded;
use crate::sync::{self, Due, Pass, Progress, Scope, VarsFiles};

/// `None` if no edit can be proven to do just that.
pub fn take_upstream(workspace: &Workspace, drift: &Drift) -> Option<Revision> {
    let (job, sides) = workspace.jobs().next()?;
    let (ours, upstream, definitions) = (&sides.ours, sides.upstream.as_ref()?, &workspace.definitions);
    let (settings, unedited) = (&job.ours.settings, Revision::default());
    let crds = Crds::new(&[&upstream.bundle, &ours.bundle, &definitions.named]);
    let context = diff::Context::new(&upstream.bundle, &ours.bundle, &crds, settings);
    let comparison = diff::compare(&upstream.bundle, &ours.bundle, &context);
    let scope = Scope {
        comparison: &comparison,
        owns_file: &|name| job.may_edit(name),
        has_file: &|name| job.ours.view.kind(name.as_ref()).is_some(),
        vars_files: &VarsFiles::read(&settings.vars_files, &ours.bundle, &job.ours.view),
        mapper: context.mapper.as_ref(),
        take: None,
        unread: None,
    };
    let (wanted, variables) = (pending(&comparison, drift)?, sync::variables(&scope));
    let (mut progress, mut readers) = (Progress::default(), Readers::new(job, ours, &workspace.plan.crds.named));
    let mut prove = |pass: &Pass<'_>| {
        let (edited, revised) = revise::read_back(job, definitions, ours, &unedited, &pass.splices)?;
        let (own, theirs) =
            (context_of(ours, &edited, &crds, job).unmapped(), context_of(upstream, &edited, &crds, job));
        let (made, after) = (
            diff::compare(&ours.bundle, &edited.bundle, &own),
            diff::compare(&upstream.bundle, &edited.bundle, &theirs),
        );
        let left = pending(&after, drift);
        edit::require_none(sync::damage(pass, &scope, &made, &Vec::from_iter(left.iter().map(Due::Field))))?;
        edit::require_none(readers.damage(&pass.splices, [&unedited, &revised], [ours, &edited]))?;
        Ok(revised)
    };
    // Each pass tries the next place at which the change could be made.
    for _ in 0..revise::MOST_PASSES {
        let pass = Pass::plan(&[Due::Field(&wanted)], &[Stance::None], &scope, Editor::new(&variables), &mut progress);
        let (_, number) = pass.edits().next()?;
        match prove(&pass) {
            Ok(revised) => return Some(revised),
            Err(damage) => progress.suspects.blame(damage, &[number]),
        }
    }
    None
}

fn context_of<'a>(old: &'a Loaded, new: &'a Loaded, crds: &'a Crds<'a>, job: &'a Job) -> diff::Context<'a> {
    diff::Context::new(&old.bundle, &new.bundle, crds, &job.ours.settings)
}

fn pending<'a>(comparison: &'a Comparison<'a>, drift: &Drift) -> Option<Pending<'a>> {
    let pair = comparison.pairs.iter().find(|pair| pair.ours[0].identity == drift.object)?;
    Some(Pending::of_drift(pair, pair.differences.iter().find(|difference| difference.path == drift.path)?))
}
