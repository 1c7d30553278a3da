//! Carries upstream's changes into our files, and proves the result before anything is written.

use foldhash::HashSet;

use super::plan::Job;
use super::revise::{self, Revised};
use super::workspace::Workspace;
use crate::diff::{self, History};
use crate::edit::{Editor, Revision};
use crate::failure::{Failure, Result};
use crate::finding::{Drift, Finding};
use crate::model::{Bundle, Crds, Identity};
use crate::outcome::Outcome;
use crate::policy::{Checked, Review};
use crate::read::Loaded;
use crate::sync::{self, Expectation, Pass, Scope};

/// A list is reordered only after its items are edited, and a spoiled pass is planned again.
const MOST_PASSES: usize = 8;

pub fn sync(workspace: &Workspace) -> Result<Revised> {
    let (mut all, mut checked) = (Revised::default(), Vec::new());
    for (job, sides) in workspace.jobs() {
        job.require_editable()?;
        let (Some(upstream), Some(base)) = (&sides.upstream, &sides.base) else {
            return Err(Failure::new("sync needs the upstream that ours was last synced with")
                .help("give --base OLD_UPSTREAM, or the pair's base in kcheck.toml"));
        };
        let read = [upstream, base, &sides.ours].into_iter().try_for_each(Loaded::require_all_read);
        read.map_err(|failure| failure.help("mend it, then sync"))?;
        let revised =
            Merge { job, workspace, ours: &sides.ours, upstream: &upstream.bundle, base: &base.bundle }.run()?;
        all.revision.extend(revised.revision)?;
        all.changes += revised.changes;
        checked.push(Checked::new(revised.outcome, &sides.ours));
    }
    Ok(Revised { outcome: workspace.plan.policy.apply(checked), ..all })
}

struct Merge<'a> {
    job: &'a Job,
    workspace: &'a Workspace,
    ours: &'a Loaded,
    upstream: &'a Bundle,
    base: &'a Bundle,
}

impl Merge<'_> {
    fn run(&self) -> Result<Revised> {
        let (mut latest, mut revision, mut changes) = (None, Revision::default(), 0);
        let (mut spoiled, mut first_left) = (HashSet::default(), None);
        let definitions = &self.workspace.definitions;
        for _ in 0..MOST_PASSES {
            let ours = latest.as_ref().unwrap_or(self.ours);
            let (revised, expectation, left) = self.pass(ours, &revision, &spoiled);
            let first_left = first_left.get_or_insert_with(|| left.clone());
            if expectation.count == 0 {
                let mut findings = revise::at_original_places(left, first_left);
                findings.extend(latest.iter().flat_map(|it| revise::new_errors(self.job, definitions, self.ours, it)));
                let (files, objects) = (ours.bundle.files, ours.bundle.families().len());
                return Ok(Revised {
                    outcome: Outcome { findings, files, objects, ..Outcome::default() },
                    revision,
                    changes,
                });
            }
            let edited = revise::read(self.job, &revised, definitions).ok();
            match edited.as_ref().and_then(|edited| self.verify(&expectation, ours, edited)) {
                Some(wrong) if wrong.is_empty() => {
                    (latest, revision, changes) = (edited, revised, changes + expectation.count)
                }
                Some(wrong) => spoiled.extend(wrong),
                None => spoiled.extend(self.culprits(&expectation, ours, &revision, &spoiled)),
            }
        }
        Err(Failure::new("the edits did not settle, so nothing was changed")
            .help("`kcheck compare --base` lists what to take by hand"))
    }

    /// When the damage is not where an edit was meant, each object's edits are tried alone.
    fn culprits(
        &self,
        all: &Expectation,
        ours: &Loaded,
        revision: &Revision,
        spoiled: &HashSet<Identity>,
    ) -> Vec<Identity> {
        let fails_alone = |object: &&Identity| {
            let others = all.objects().filter(|other| other != object).chain(spoiled).cloned().collect();
            let (revised, expectation, _) = self.pass(ours, revision, &others);
            let wrong = revise::read(self.job, &revised, &self.workspace.definitions)
                .ok()
                .and_then(|edited| self.verify(&expectation, ours, &edited));
            wrong.is_none_or(|wrong| !wrong.is_empty())
        };
        let culprits: Vec<Identity> = all.objects().filter(fails_alone).cloned().collect();
        if culprits.is_empty() { all.objects().cloned().collect() } else { culprits }
    }

    fn pass(
        &self,
        ours: &Loaded,
        revision: &Revision,
        spoiled: &HashSet<Identity>,
    ) -> (Revision, Expectation, Vec<Finding>) {
        let crds = Crds::new(&[self.upstream, &ours.bundle, &self.workspace.definitions.named]);
        let context = diff::Context::new(self.upstream, &ours.bundle, &crds, &self.job.ours.settings);
        let history = History::new(self.base, self.upstream, &ours.bundle, &context);
        let mut comparison = diff::compare(self.upstream, &ours.bundle, &history.context(&context));
        if self.job.ours.settings.partial {
            comparison.removed.clear();
        }
        let mut sorted = history.sort(&comparison);
        if let Some(ledger) = &self.workspace.plan.policy.ledger {
            let mut drift = comparison.drift();
            Review::new(ledger, false).mark(&mut drift, self.job.name.as_deref());
            let accepted: HashSet<_> = drift
                .into_iter()
                .filter(|drift| drift.accepted)
                .map(|Drift { object, path, .. }| (object, path))
                .collect();
            sorted.retain(|object, path| !accepted.contains(&(object.identity.clone(), path.clone())));
        }
        let variables = sync::variables(&comparison);
        let owns_file = |name: &str| self.job.owns(name);
        let pass = Pass::plan(
            Editor::new(&variables),
            &sorted,
            &comparison,
            &Scope { owns_file: &owns_file, spoiled, mapper: context.mapper.as_ref() },
        );
        (revision.with(pass.editor.finish()), pass.expectation, pass.left)
    }

    fn verify(&self, expectation: &Expectation, ours: &Loaded, edited: &Loaded) -> Option<HashSet<Identity>> {
        if edited.findings.len() > ours.findings.len() {
            return None;
        }
        let crds = Crds::new(&[self.upstream, &edited.bundle, &self.workspace.definitions.named]);
        let context = diff::Context::new(self.upstream, &edited.bundle, &crds, &self.job.ours.settings);
        let edits = diff::compare(&ours.bundle, &edited.bundle, &context.unmapped());
        expectation.spoiled(&edits, &diff::compare(self.upstream, &edited.bundle, &context))
    }
}
