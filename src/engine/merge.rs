//! Takes upstream's changes into one pair, in passes. Each is read back and proven before the next.

use super::plan::Job;
use super::readers::Readers;
use super::revise;
use super::workspace::Workspace;
use crate::diff::{self, Comparison, History, ThreeWay, Uptake};
use crate::edit::{self, Damage, Editor, Revision};
use crate::failure::{Failure, Result};
use crate::finding::Finding;
use crate::model::Crds;
use crate::outcome::Outcome;
use crate::policy::Selection;
use crate::read::Loaded;
use crate::sync::{self, Due, Pass, Progress, Scope, VarsFiles, Winner};
use crate::text::Place;

pub struct Merge<'a> {
    pub job: &'a Job,
    pub workspace: &'a Workspace,
    pub ours: &'a Loaded,
    pub upstream: &'a Loaded,
    pub base: &'a Loaded,
    pub take: Option<(Winner, Selection<'a>)>,
}

#[derive(Default)]
pub struct Merged {
    /// What was found, at its places in the edited files.
    pub outcome: Outcome,
    pub edited: Option<Loaded>,
    pub changes: usize,
    /// For each entry of the account, its place before any edit.
    pub first_places: Vec<Place>,
    /// The findings for what the first pass left.
    pub first_findings: Vec<Finding>,
    /// Whether `--take` applied to a conflict.
    pub has_selected: bool,
    pub review: Option<crate::finding::Review>,
}

enum Step {
    Proven(Box<Loaded>, Revision),
    Again,
    Done,
}

impl Merge<'_> {
    /// Adds its edits to `revision`.
    pub fn run(&self, revision: &mut Revision) -> Result<Merged> {
        let definitions = &self.workspace.definitions;
        let crds = Crds::new(&[&self.upstream.bundle, &self.ours.bundle, &definitions.named]);
        let context = diff::Context::new(&self.upstream.bundle, &self.ours.bundle, &crds, &self.job.ours.settings);
        let theirs = History::of_upstream(&self.base.bundle, &self.upstream.bundle, &context);
        let mut merged =
            Merged { edited: revise::read_if_edited(self.job, revision, definitions)?, ..Merged::default() };
        let (mut progress, mut readers) =
            (Progress::default(), Readers::new(self.job, self.ours, &self.workspace.plan.crds.named));
        for number in 0..revise::MOST_PASSES {
            let latest = merged.edited.take();
            let ours = latest.as_ref().unwrap_or(self.ours);
            let step = self.survey(ours, &theirs, &revision.clone(), |sorted, scope| {
                let (dues, variables) = (Due::all(sorted), sync::variables(scope));
                let asked = dues.iter().map(|due| (due.finding(), due.drift()));
                let stances = self.workspace.plan.policy.stances(ours, self.job.name.as_deref(), asked);
                let mut pass = Pass::plan(&dues, &stances, scope, Editor::new(&variables), &mut progress);
                pass.splices.extend(super::overlay::companions(self.job, ours, &theirs, revision, &pass));
                if number == 0 {
                    merged.review = Some(super::review::of_upgrade(
                        self.job,
                        [&theirs, scope.comparison],
                        sorted,
                        &self.upstream.bundle,
                    ));
                    merged.first_places = sorted.changes.iter().map(|change| change.at.place()).collect();
                    merged.first_findings = dues.iter().map(|due| due.finding()).collect();
                    let mut conflicts = dues.iter().filter(|due| due.verdict() == Uptake::Conflict);
                    merged.has_selected = conflicts
                        .any(|due| self.take.is_some_and(|(_, it)| it.includes(&due.object().identity, &due.path())));
                }
                let tried: Vec<usize> = pass.edits().map(|(_, edit)| edit).collect();
                if tried.is_empty() && progress.suspects.resume() {
                    return Step::Again;
                } else if tried.is_empty() {
                    let (account, findings) = pass.account(sorted, scope, &progress);
                    merged.outcome = Outcome { findings, account: Some(account), ..Outcome::default() };
                    return Step::Done;
                }
                self.prove(&pass, scope, ours, &theirs, revision, (&mut readers, &mut progress))
                    .inspect(|_| merged.changes += tried.len())
                    .unwrap_or_else(|damage| {
                        progress.suspects.blame(damage, &tried);
                        Step::Again
                    })
            });
            merged.edited = latest;
            match step {
                Step::Proven(edited, revised) => (merged.edited, *revision) = (Some(*edited), revised),
                Step::Again => {}
                Step::Done => {
                    for (number, place) in progress.value_places {
                        merged.first_places[number] = place;
                    }
                    let (outcome, bundle) = (&mut merged.outcome, &merged.edited.as_ref().unwrap_or(self.ours).bundle);
                    (outcome.files, outcome.objects, outcome.skipped) =
                        (bundle.files, bundle.families().len(), readers.skipped);
                    outcome.findings.extend(
                        merged.edited.iter().flat_map(|it| revise::new_errors(self.job, definitions, self.ours, it)),
                    );
                    outcome.findings.extend(
                        merged.edited.iter().flat_map(|it| revise::regressions(self.job, definitions, self.ours, it)),
                    );
                    return Ok(merged);
                }
            }
        }
        Err(Failure::new("the edits did not settle, so nothing was changed")
            .help("`kcheck compare --base` lists what to take by hand"))
    }

    /// Sorts upstream's changes by what one state of ours has made of them.
    fn survey<T>(
        &self,
        ours: &Loaded,
        theirs: &Comparison<'_>,
        revision: &Revision,
        then: impl for<'s> FnOnce(&'s ThreeWay<'s>, &Scope<'s>) -> T,
    ) -> T {
        let (upstream, settings) = (&self.upstream.bundle, &self.job.ours.settings);
        let crds = Crds::new(&[upstream, &ours.bundle, &self.workspace.definitions.named]);
        let context = diff::Context::new(upstream, &ours.bundle, &crds, settings);
        let history = History::new(theirs, &self.base.bundle, &ours.bundle, &context);
        let mut comparison = diff::compare(upstream, &ours.bundle, &history.context(&context));
        if settings.partial {
            comparison.removed.clear();
        }
        let view = self.job.ours.view.with_edits(revision.texts());
        let scope = Scope {
            comparison: &comparison,
            owns_file: &|name| self.job.may_edit(name),
            has_file: &|name| view.kind(name.as_ref()).is_some(),
            vars_files: &VarsFiles::read(&settings.vars_files, &ours.bundle, &view),
            mapper: context.mapper.as_ref(),
            take: self.take,
            unread: self.upstream.unread_file(self.base),
        };
        then(&history.sort(&comparison), &scope)
    }

    fn prove(
        &self,
        pass: &Pass<'_>,
        scope: &Scope<'_>,
        ours: &Loaded,
        theirs: &Comparison<'_>,
        revision: &Revision,
        proof: (&mut Readers<'_>, &mut Progress),
    ) -> std::result::Result<Step, Vec<Damage>> {
        let (readers, progress) = proof;
        let (edited, revised) =
            revise::read_back(self.job, &self.workspace.definitions, ours, revision, &pass.splices)?;
        let crds = Crds::new(&[&self.upstream.bundle, &edited.bundle, &self.workspace.definitions.named]);
        let context = diff::Context::new(&ours.bundle, &edited.bundle, &crds, &self.job.ours.settings).unmapped();
        let made = diff::compare(&ours.bundle, &edited.bundle, &context);
        self.survey(&edited, theirs, &revised, |sorted, _| {
            let after = Due::all(sorted);
            edit::require_none(sync::damage(pass, scope, &made, &after))?;
            edit::require_none(readers.damage(&pass.splices, [revision, &revised], [ours, &edited]))?;
            progress.keep(pass, &after);
            Ok::<_, Vec<Damage>>(())
        })?;
        drop(made);
        Ok(Step::Proven(Box::new(edited), revised))
    }
}
