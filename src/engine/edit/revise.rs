//! The result of `sync` or `fix`: the edited files, and a report of what the edits bring in.

use foldhash::HashMap;

use crate::diff;
use crate::edit::Revision;
use crate::engine::check::lint;
use crate::engine::plan::Job;
use crate::engine::workspace::Definitions;
use crate::failure::Result;
use crate::files::View;
use crate::finding::{Finding, Rule, Severity};
use crate::model::Step;
use crate::outcome::{Edits, Outcome};
use crate::read::Loaded;
use crate::rules::{Inputs, upgrade};
use crate::text::Place;

#[derive(Default)]
pub struct Revised {
    pub outcome: Outcome,
    pub revision: Revision,
    pub changes: usize,
}

impl Revised {
    /// Writes the files if asked to, and gives the report with its patch.
    pub fn finish(self, write: bool, work_tree: &View) -> Result<Outcome> {
        if write {
            self.revision.write(work_tree)?;
        }
        let (patch, left_out) = self.revision.patch();
        let files = self.revision.files().map(str::to_owned).collect();
        Ok(Outcome {
            edits: Some(Edits {
                patch,
                left_out,
                files,
                changes: self.changes,
                is_written: write,
            }),
            ..self.outcome
        })
    }
}

/// Moves what was found in edited text to the places that it had before, since the patch may never be applied.
pub fn move_back<'a>(outcome: &mut Outcome, originals: impl Iterator<Item = &'a Finding>) {
    // Two branches of a template may each have a finding at one path.
    let key = |finding: &Finding| (finding.rule, finding.object.clone(), finding.path.clone());
    let mut places = HashMap::<_, Vec<&Place>>::default();
    originals.for_each(|finding| places.entry(key(finding)).or_default().push(&finding.place));
    let mut moved = HashMap::default();
    for finding in outcome.findings.iter_mut().rev() {
        if let Some(place) = places.get_mut(&key(finding)).and_then(Vec::pop) {
            let now = std::mem::replace(&mut finding.place, place.clone());
            moved.insert((now.file.name.clone(), now.span), place);
        }
    }
    for entry in outcome.account.iter_mut().flatten() {
        for task in &mut entry.tasks {
            let now = (task.place.file.name.clone(), task.place.span);
            task.place = moved.get(&now).copied().unwrap_or(&entry.place).clone();
        }
    }
}

/// What would go wrong in a cluster that runs ours, when the edited files are applied over it.
pub fn regressions(
    job: &Job,
    definitions: &Definitions,
    ours: &Loaded,
    edited: &Loaded,
) -> Vec<Finding> {
    let (crds, settings) = (definitions.for_bundle(&edited.bundle), &job.ours.settings);
    let context = diff::Context::new(&ours.bundle, &edited.bundle, &crds, settings).unmapped();
    let made = diff::compare(&ours.bundle, &edited.bundle, &context);
    upgrade::check_taken(&made, &Inputs::new(&edited.bundle, &crds, settings))
}

/// The lint errors that the edits bring in.
pub fn new_errors(
    job: &Job,
    definitions: &Definitions,
    ours: &Loaded,
    edited: &Loaded,
) -> Vec<Finding> {
    let errors = |side: &Loaded| {
        let mut findings = lint::findings(side, definitions, &job.ours.settings);
        findings.retain(|finding| finding.severity == Severity::Error);
        findings
    };
    let (old, new) = rayon::join(|| errors(ours), || errors(edited));

    let mut known: HashMap<_, usize> = HashMap::default();
    for finding in &old {
        *known.entry(lasting_key(finding)).or_default() += 1;
    }

    let mut brought = Vec::new();
    for mut finding in new {
        match known.get_mut(&lasting_key(&finding)) {
            Some(count) if *count > 0 => *count -= 1,
            _ => {
                finding.note("once the changes are made");
                brought.push(finding);
            }
        }
    }
    brought
}

/// What tells a finding from others before and after an edit, which may move the items of a list.
fn lasting_key(finding: &Finding) -> (&'static Rule, Option<String>, Vec<Step>) {
    let mut steps = finding.path.0.clone();
    steps.retain(|step| !matches!(step, Step::Index(_)));

    (
        finding.rule,
        finding.object.as_ref().map(ToString::to_string),
        steps,
    )
}
