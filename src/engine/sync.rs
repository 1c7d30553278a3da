//! Carries upstream's changes into our files, and proves the result before anything is written.

use foldhash::HashSet;

use super::job::Sides;
use super::revise::{self, Revised};
use super::{Job, Plan, compare};
use crate::diff::{self, History};
use crate::edit::{Editor, Revision};
use crate::failure::{Failure, Result};
use crate::finding::{Drift, Finding};
use crate::model::{Bundle, Crds, Identity};
use crate::outcome::Outcome;
use crate::policy::Review;
use crate::source::Loaded;
use crate::sync::{self, Expectation, Pass, Scope};

/// A list is reordered only after its items are edited, and a spoiled pass is planned again.
const MOST_PASSES: usize = 8;

pub fn sync(plan: &Plan) -> Result<Revised> {
    let mut all = Revised::default();
    for job in &plan.jobs {
        revise::require_editable(job)?;
        let sides = job.read()?;
        let (Some(upstream), Some(base)) = (&sides.upstream, &sides.base) else {
            return Err(Failure::new("sync needs the upstream that ours was last synced with")
                .help("give --base OLD_UPSTREAM, or the pair's base in kcheck.toml"));
        };
        // An object that could not be read would be taken for one that is gone.
        if let Some(unread) = [upstream, base, &sides.ours].into_iter().flat_map(compare::unread).next() {
            return Err(Failure::new(format!("{}: {}", unread.place, unread.message)).help("mend it, then sync"));
        }
        all.extend(Merge { job, plan, sides, upstream: &upstream.bundle, base: &base.bundle }.run()?)?;
    }
    Ok(all)
}

struct Merge<'a> {
    job: &'a Job,
    plan: &'a Plan,
    sides: &'static Sides,
    upstream: &'static Bundle,
    base: &'static Bundle,
}

impl Merge<'_> {
    fn run(&self) -> Result<Revised> {
        let (mut ours, mut revision, mut changes) = (&self.sides.ours, Revision::default(), 0);
        let (mut spoiled, mut first_left) = (HashSet::default(), None);
        for _ in 0..MOST_PASSES {
            let (revised, expectation, left) = self.pass(ours, &revision, &spoiled);
            let first_left = first_left.get_or_insert_with(|| left.clone());
            if expectation.count == 0 {
                let findings = revise::at_original_places(left, first_left);
                let outcome = Outcome {
                    findings,
                    files: ours.bundle.files,
                    objects: ours.bundle.families().len(),
                    ..Outcome::default()
                };
                return Ok(revise::conclude(self.job, self.sides, ours, Revised { outcome, revision, changes }));
            }
            match revise::read(self.job, &revised)
                .ok()
                .and_then(|edited| Some((edited, self.verify(&expectation, ours, edited)?)))
            {
                Some((edited, wrong)) if wrong.is_empty() => {
                    (ours, revision, changes) = (edited, revised, changes + expectation.count)
                }
                Some((_, wrong)) => spoiled.extend(wrong),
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
        ours: &'static Loaded,
        revision: &Revision,
        spoiled: &HashSet<Identity>,
    ) -> Vec<Identity> {
        let fails_alone = |object: &&Identity| {
            let others = all.objects().filter(|other| other != object).chain(spoiled).cloned().collect();
            let (revised, expectation, _) = self.pass(ours, revision, &others);
            let wrong =
                revise::read(self.job, &revised).ok().and_then(|edited| self.verify(&expectation, ours, edited));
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
        let crds = Crds::new(&[self.upstream, &ours.bundle, &self.sides.crds]);
        let context = diff::Context::new(self.upstream, &ours.bundle, &crds, &self.job.settings);
        let history = History::new(self.base, self.upstream, &ours.bundle, &context);
        let mut comparison = diff::compare(self.upstream, &ours.bundle, &history.context(&context));
        if self.job.settings.partial {
            comparison.removed.clear();
        }
        let mut sorted = history.sort(&comparison);
        if let Some(ledger) = &self.plan.ledger {
            let mut drift = comparison.drift();
            Review::new(ledger).mark(&mut drift, self.job.name.as_deref(), false);
            let accepted: HashSet<_> = drift
                .into_iter()
                .filter(|drift| drift.accepted)
                .map(|Drift { object, path, .. }| (object, path))
                .collect();
            sorted.retain(|object, path| !accepted.contains(&(object.identity.clone(), path.clone())));
        }
        let variables = sync::variables(&comparison);
        let owns_file = |name: &str| revise::owns(self.job, name);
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
        let crds = Crds::new(&[self.upstream, &edited.bundle, &self.sides.crds]);
        let context = diff::Context::new(self.upstream, &edited.bundle, &crds, &self.job.settings);
        let edits = diff::compare(&ours.bundle, &edited.bundle, &context.unmapped());
        expectation.spoiled(&edits, &diff::compare(self.upstream, &edited.bundle, &context))
    }
}
