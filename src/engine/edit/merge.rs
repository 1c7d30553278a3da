//! The planner of a sync: it takes upstream's changes into ours, the user's copy. The two make a pair, and their base
//! is the release that ours last followed.
//!
//! Each pass of the edit loop compares the draft (ours with the edits so far) with upstream and the base, and edits all
//! that ours lacks and that it may take. The pass that finds nothing left writes the account, a list of what became of
//! each of upstream's changes.

use foldhash::HashSet;

use super::consequences;
use super::draft::Draft;
use super::laws::{Goal, PartGoal};
use super::omissions::{self, Versions, versions};
use super::pair::{Merge, Merged};
use super::passes::{self, PassResult, Planner};
use super::proof::{Proposal, Prover};
use super::sources::{self, Layout, MergedSources, Pending};
use super::unread_objects::UnreadObjects;
use super::values_files;
use crate::diff::{self, Comparison, History, MergeState, ThreeWay, UnmergedField};
use crate::edit::{self, Bisector, Editor, Revision};
use crate::engine::check::{overlay, review};
use crate::failure::Result;
use crate::outcome::Outcome;
use crate::policy::Waiver;
use crate::sync::{self, OwnObject, Pass, Progress, Scope, Unmerged, VarsFiles, Winner};

struct MergePlanner<'m, 'a> {
    merge: &'m Merge<'a>,
    base_to_upstream: &'m Comparison<'m>,
    /// Both are set where ours has upstream's layout.
    layout: Option<&'m Layout>,
    sources: Option<MergedSources<'m>>,
    /// The numbers of the changes to make, if not all.
    wanted: Option<&'m HashSet<usize>>,
    progress: Progress,
    merged: Merged,
    /// The objects that upstream does not have. The last pass finds them.
    own_objects: Vec<OwnObject>,
}

impl<'a> Merge<'a> {
    /// Adds its edits to `revision`.
    pub fn run(&self, revision: &mut Revision) -> Result<Merged> {
        let mut merged = self.run_for(None, revision)?;
        values_files::merge_switched_off(self, revision, &mut merged)?;

        Ok(merged)
    }

    /// Merges with the job's own values. `wanted` has the numbers of the changes to make, if not all.
    pub(super) fn run_for(
        &self,
        wanted: Option<&HashSet<usize>>,
        revision: &mut Revision,
    ) -> Result<Merged> {
        let definitions = &self.workspace.definitions;
        let crds = self.crds_with(self.ours);
        let context = diff::Context::new(
            &self.upstream.bundle,
            &self.ours.bundle,
            &crds,
            &self.job.ours.settings,
        );
        let base_to_upstream =
            History::base_to_upstream(&self.base.bundle, &self.upstream.bundle, &context);

        let layout = Layout::find(self.job, self.base_origin, revision)?;
        let mut planner = MergePlanner {
            layout: layout.as_ref(),
            sources: None,
            wanted,
            merge: self,
            base_to_upstream: &base_to_upstream,
            progress: Progress::default(),
            merged: Merged::default(),
            own_objects: Vec::new(),
        };
        planner.merge_sources(revision)?;
        let finished = passes::run(&mut planner, self.job, self.workspace, self.ours, revision)?;

        let mut merged = planner.merged;
        for (number, place) in planner.progress.value_places {
            merged.first_places[number] = place;
        }

        // The changes that only the last check found had no place in the first pass.
        let account = merged.outcome.account.as_deref().unwrap_or_default();
        for entry in &account[merged.first_places.len()..] {
            merged.first_places.push(entry.place.clone());
        }

        let bundle = &finished.edited.as_ref().unwrap_or(self.ours).bundle;
        merged.outcome.files = bundle.files;
        merged.outcome.objects = bundle.families().len();
        merged.outcome.skipped = finished.skipped;

        if let Some(sources) = planner.sources {
            sources.report(&base_to_upstream, revision, &mut merged);
            merged.outcome.skipped.extend(sources.skipped);
            merged.absent.clear();
        } else {
            sources::count_unrendered(self, &mut merged.outcome);
        }

        if let Some(edited) = &finished.edited {
            merged.outcome.findings.extend(consequences::new_errors(
                self.job,
                definitions,
                self.ours,
                edited,
            ));

            let effects = consequences::of_update(
                self.job,
                definitions,
                self.ours,
                edited,
                &planner.own_objects,
            );
            merged.outcome.findings.extend(effects.findings);
            merged.first_findings.extend(effects.first_findings);
        }
        merged.edited = finished.edited;
        Ok(merged)
    }

    /// Classifies upstream's changes by what a draft has made of them. The result borrows from several locals, so it is
    /// handed to `then` and not returned.
    pub(super) fn three_way<T>(
        &self,
        draft: &Draft<'_>,
        base_to_upstream: &Comparison<'_>,
        then: impl for<'s> FnOnce(&'s ThreeWay<'s>, &Scope<'s>) -> T,
    ) -> T {
        let ours = draft.ours();
        let upstream = &self.upstream.bundle;
        let settings = &self.job.ours.settings;

        let crds = self.crds_with(ours);
        let context = diff::Context::new(upstream, &ours.bundle, &crds, settings);
        let history = History::new(base_to_upstream, &self.base.bundle, &ours.bundle, &context);

        let mut comparison = diff::compare(upstream, &ours.bundle, &history.context(&context));
        if settings.partial {
            comparison.removed.clear();
        }

        let view = draft.revision.laid_over(&self.job.ours.view);
        let scope = Scope {
            comparison: &comparison,
            owns_file: &|name| self.job.may_edit(name),
            has_file: &|name| view.kind(name.as_ref()).is_some(),
            vars_files: &VarsFiles::read(&settings.vars_files, &ours.bundle, &view),
            mapper: context.mapper.as_ref(),
            take: self.take,
            unread_file: self.upstream.unread_file(self.base),
        };
        then(&history.three_way(&comparison), &scope)
    }
}

impl<'a> Planner<'a> for MergePlanner<'_, 'a> {
    fn pass(&mut self, draft: &Draft<'a>, prover: &mut Prover<'a>) -> PassResult<'a> {
        let merge = self.merge;
        let layout = self.layout;

        merge.three_way(draft, self.base_to_upstream, |three_way, scope| {
            let changes = Unmerged::all(three_way);
            if self.merged.review.is_none() {
                self.note_first_pass(three_way, scope, &changes);
            }

            let waivers = self.waivers(&changes, draft);
            let owns_file = |name: &str| {
                (scope.owns_file)(name) || layout.is_some_and(|layout| layout.owns(name))
            };
            let scope = &Scope {
                owns_file: &owns_file,
                ..*scope
            };

            let variables = sync::variables(scope);
            let mut pass = Pass::plan(
                &changes,
                &waivers,
                scope,
                Editor::new(&variables),
                &mut self.progress,
            );

            if pass.edits().next().is_none() {
                self.write_account(&pass, three_way, scope, draft);
                return PassResult::NothingLeft;
            }

            let patches = overlay::patch_edits_for_renames(
                merge.job,
                draft.ours(),
                self.base_to_upstream,
                &draft.revision,
                &pass,
            );
            pass.splices.extend(patches);
            self.prove(&pass, scope, draft, prover)
        })
    }

    fn bisector(&mut self) -> &mut Bisector {
        &mut self.progress.bisector
    }
}

impl<'a> MergePlanner<'_, 'a> {
    /// Where ours has upstream's layout, adds to `revision` the merged files that pass every check.
    fn merge_sources(&mut self, revision: &mut Revision) -> Result<()> {
        let merge = self.merge;
        let Some(layout) = self.layout else {
            return Ok(());
        };
        let definitions = &merge.workspace.definitions;
        let draft = Draft::first(merge.job, merge.ours, revision.clone(), definitions)?;

        let sources = merge.three_way(&draft, self.base_to_upstream, |three_way, scope| {
            let changes = Unmerged::all(three_way);
            self.note_first_pass(three_way, scope, &changes);

            let pending = Pending {
                draft: &draft,
                base_to_upstream: self.base_to_upstream,
                upstream_to_ours: scope.comparison,
                changes: &changes,
                waivers: &self.waivers(&changes, &draft),
            };
            sources::merge(merge, layout, &pending, revision)
        })?;

        self.progress.record_merged(&sources.taken);
        self.merged.changes += sources.taken.len();
        self.merged.has_selected |= sources.has_selected;
        self.sources = Some(sources);
        Ok(())
    }

    /// For each change, what the user has said about it, or else what the merge of sources has made of it.
    fn waivers(&self, changes: &[Unmerged<'_>], draft: &Draft<'_>) -> Vec<Waiver> {
        let asked = changes
            .iter()
            .map(|change| (change.finding(), change.drift()));
        let policy = &self.merge.workspace.plan.policy;
        let mut waivers = policy.waivers(draft.ours(), self.merge.job.name.as_deref(), asked);

        for (waiver, &change) in waivers.iter_mut().zip(changes) {
            if let Some(wanted) = self.wanted
                && !change.causes().iter().any(|cause| wanted.contains(cause))
            {
                *waiver = Waiver::TurnedDown;
            }

            if *waiver == Waiver::None
                && let Some(sources) = &self.sources
                && let Some(held) = sources.hold(change)
            {
                *waiver = held;
            }
        }
        waivers
    }

    /// Keeps what a report says about the files as they were before any edit.
    fn note_first_pass(
        &mut self,
        three_way: &ThreeWay<'_>,
        scope: &Scope<'_>,
        changes: &[Unmerged<'_>],
    ) {
        let merge = self.merge;

        self.merged.review = Some(review::of_upgrade(
            merge.job,
            self.base_to_upstream,
            scope.comparison,
            three_way,
            &merge.upstream.bundle,
        ));
        self.merged.first_places = three_way
            .changes
            .iter()
            .map(|change| change.at.place())
            .collect();
        self.merged.first_findings = changes.iter().map(|change| change.finding()).collect();
        self.merged.has_selected = changes
            .iter()
            .any(|change| self.winner_of(*change).is_some());
    }

    /// The side that `--take` chose for a conflict.
    fn winner_of(&self, change: Unmerged<'_>) -> Option<Winner> {
        let (winner, selection) = self.merge.take?;
        let is_selected = change.state() == MergeState::Conflict
            && selection.includes(&change.object().identity, &change.path());

        is_selected.then_some(winner)
    }

    fn prove(
        &mut self,
        pass: &Pass<'_>,
        scope: &Scope<'_>,
        draft: &Draft<'a>,
        prover: &mut Prover<'a>,
    ) -> PassResult<'a> {
        let proposal = self.proposal(pass, scope);
        let mut tried: Vec<usize> = pass.edits().map(|(_, number)| number).collect();

        let proof = prover.prove(draft, &proposal, |edited, result| {
            self.merge
                .three_way(edited, self.base_to_upstream, |three_way, _| {
                    let left = Unmerged::all(three_way);
                    edit::require_none(sync::verify(pass, scope, result, &left))?;
                    Ok(open_changes(&left))
                })
        });

        match proof {
            Ok((proven, open)) => {
                self.progress.record_proven(pass, &open);
                self.merged.changes += tried.len();
                PassResult::Proven(proven)
            }
            Err(errors) => {
                // The edit of a variable is one suspect, however many objects ask for it.
                tried.sort_unstable();
                tried.dedup();
                PassResult::Failed { errors, tried }
            }
        }
    }

    fn proposal<'p>(&self, pass: &'p Pass<'p>, scope: &Scope<'p>) -> Proposal<'p>
    where
        Self: 'p,
    {
        let upstream = Some(&self.merge.upstream.bundle);
        let mut proposal = Proposal {
            splices: &pass.splices,
            upstream,
            ..Proposal::default()
        };
        proposal.goals.replaced_values = pass.replaced_values();

        for Versions {
            base,
            upstream,
            ours,
        } in versions(self.base_to_upstream, scope.comparison)
        {
            proposal
                .goals
                .set(&ours[0], Goal::Follow { base, upstream });
        }

        for (change, number) in pass.edits() {
            proposal
                .edits
                .add(&change.object().identity, change.path(), number);

            match change {
                Unmerged::Field(&UnmergedField {
                    held: Some(held), ..
                }) => {
                    let is_taken_over = self.winner_of(change) == Some(Winner::Upstream);
                    proposal.goals.set_for_part(
                        change.object(),
                        PartGoal {
                            held,
                            is_taken_over,
                        },
                    );
                }
                Unmerged::RemovedObject(_) => proposal.goals.set(change.object(), Goal::Remove),
                // `--take upstream` gives up an edit of ours, as if ours were the base.
                Unmerged::Field(field) if self.winner_of(change) == Some(Winner::Upstream) => {
                    let goal = Goal::Follow {
                        base: field.pair.new,
                        upstream: field.pair.old,
                    };
                    proposal.goals.set(change.object(), goal);
                }
                // It is the only edit of the ClusterServiceVersion in this pass.
                Unmerged::NewObject(new) if new.in_bundle.is_some() => {
                    proposal.goals.set(change.edited_object(), Goal::Rewrite);
                }
                Unmerged::Field(_) | Unmerged::NewObject(_) => {}
            }
        }
        proposal
    }

    fn write_account(
        &mut self,
        pass: &Pass<'_>,
        three_way: &ThreeWay<'_>,
        scope: &Scope<'_>,
        draft: &Draft<'_>,
    ) {
        let (mut account, mut findings) = pass.account(three_way, scope, &self.progress);
        self.merged.absent = absent_changes(three_way);
        self.own_objects = OwnObject::all(scope, &self.progress);

        let unread = UnreadObjects {
            job: self.merge.job,
            ours: draft.ours(),
            policy: &self.merge.workspace.plan.policy,
        };
        findings.extend(unread.mark(&mut account, three_way, scope.comparison));

        let crds = self.merge.crds_with(draft.ours());
        let objects = versions(self.base_to_upstream, scope.comparison);

        for change in omissions::unaccounted(&objects, &account, &crds, scope.mapper.is_some()) {
            account.push(change.entry);
            findings.push(change.finding);
        }
        self.merged.outcome = Outcome {
            findings,
            account: Some(account),
            ..Outcome::default()
        };
    }
}

/// The numbers of upstream's changes that are still to be made. A change where ours has a template expression is not
/// among them.
fn open_changes(changes: &[Unmerged<'_>]) -> HashSet<usize> {
    let mut open = HashSet::default();

    for change in changes {
        if change.state() != MergeState::Expression {
            open.extend(change.causes());
        }
    }
    open
}

/// The numbers of upstream's changes to what ours does not have.
fn absent_changes(three_way: &ThreeWay<'_>) -> HashSet<usize> {
    let mut absent = HashSet::default();

    for (number, change) in three_way.changes.iter().enumerate() {
        if change.is_in_dropped {
            absent.insert(number);
        }
    }
    for field in &three_way.fields {
        if field.state == MergeState::Conflict && !field.our_node().is_written() {
            absent.extend(&field.causes);
        }
    }
    absent
}
