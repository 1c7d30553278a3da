//! What `sync` and `fix` share: reading edited files before they are written, and reporting what the edits bring in.

use foldhash::{HashMap, HashSet};

use super::definitions::Definitions;
use super::lint;
use super::plan::Job;
use crate::diff;
use crate::edit::{self, Damage, Revision, Splice};
use crate::failure::Result;
use crate::files::View;
use crate::finding::{Finding, Severity};
use crate::outcome::{Edits, Outcome};
use crate::paths;
use crate::read::{Loaded, Manifests};
use crate::rules::{Inputs, upgrade};
use crate::text::Place;

/// Most runs take one that edits and one that finds nothing left. The others tell a harmful edit from those around it.
pub const MOST_PASSES: usize = 100;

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
            edits: Some(Edits { patch, left_out, files, changes: self.changes, is_written: write }),
            ..self.outcome
        })
    }
}

/// Our side as it would be.
fn read(job: &Job, revision: &Revision, definitions: &Definitions) -> Result<Loaded> {
    let mut ours = Manifests { view: job.ours.view.with_edits(revision.texts()), ..job.ours.clone() };
    for (old, new) in job.ours.settings.vars_files.iter().filter_map(|name| revision.of(name)) {
        crate::load::vars::follow_edit(&mut ours.settings.vars, old, new)?;
    }
    let mut loaded = ours.load()?;
    loaded.adopt_custom_resources(&[&definitions.named, &definitions.in_tree]);
    Ok(loaded)
}

/// Our side as the revision leaves it. `None` unless an earlier job has edited a file that this one reads.
pub fn read_if_edited(job: &Job, revision: &Revision, definitions: &Definitions) -> Result<Option<Loaded>> {
    let is_edited = !revision.is_empty() && job.ours.is_affected(&revision.files().map(paths::absolute).collect());
    is_edited.then(|| read(job, revision, definitions)).transpose()
}

/// Our side with these splices too, unless they damage a file's text or keep part of it from being read.
pub fn read_back(
    job: &Job,
    definitions: &Definitions,
    ours: &Loaded,
    revision: &Revision,
    splices: &[Splice],
) -> std::result::Result<(Loaded, Revision), Vec<Damage>> {
    let is_built = ours.bundle.objects().iter().any(|object| object.document.provenance.build().is_some());
    edit::require_none(edit::damaged_text(splices, is_built || !job.ours.settings.vars.is_empty()))?;
    let revised = revision.with(splices);
    let unexplained = || vec![Damage { edits: Vec::new(), why: None }];
    let edited = read(job, &revised, definitions).map_err(|_| unexplained())?;
    if edited.findings.len() <= ours.findings.len() {
        return Ok((edited, revised));
    }
    let new = edited.findings.iter().filter(|new| ours.findings.iter().all(|old| old.message != new.message));
    let damage: Vec<Damage> = edit::damage_at(splices, new.map(|finding| &finding.place));
    Err(if damage.is_empty() { unexplained() } else { damage })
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
pub fn regressions(job: &Job, definitions: &Definitions, ours: &Loaded, edited: &Loaded) -> Vec<Finding> {
    let (crds, settings) = (definitions.for_bundle(&edited.bundle), &job.ours.settings);
    let context = diff::Context::new(&ours.bundle, &edited.bundle, &crds, settings).unmapped();
    let made = diff::compare(&ours.bundle, &edited.bundle, &context);
    upgrade::check_taken(&made, &Inputs::new(&edited.bundle, &crds, settings))
}

/// The lint errors that the edits bring in.
pub fn new_errors(job: &Job, definitions: &Definitions, ours: &Loaded, edited: &Loaded) -> Vec<Finding> {
    let errors = |side: &Loaded| {
        let findings = lint::findings(side, definitions, &job.ours.settings);
        findings.into_iter().filter(|finding| finding.severity == Severity::Error).collect::<Vec<_>>()
    };
    let key =
        |finding: &Finding| (finding.rule, finding.object.as_ref().map(ToString::to_string), finding.path.clone());
    let (old, new) = rayon::join(|| errors(ours), || errors(edited));
    let old: HashSet<_> = old.iter().map(key).collect();
    let brought = new.into_iter().filter(|finding| !old.contains(&key(finding)));
    brought.map(|it| Finding { message: format!("{} (once the changes are made)", it.message), ..it }).collect()
}
