//! The result of `sync` or `fix`: the edited files, and a report whose lines are in the files that the user will have.

use std::sync::Arc;

use foldhash::HashMap;

use crate::edit::Revision;
use crate::failure::Result;
use crate::files::View;
use crate::finding::{Finding, Rule};
use crate::model::{Identity, Path};
use crate::outcome::{Edits, Outcome};
use crate::text::Place;

/// Edits that have been checked and are not yet written.
#[derive(Default)]
pub struct Revised {
    pub outcome: Outcome,
    pub revision: Revision,
    /// How many changes the edits make.
    pub changes: usize,
}

impl Revised {
    /// Writes the files if asked to, and returns the report with its patch.
    pub fn finish(self, write: bool, work_tree: &View) -> Result<Outcome> {
        if write {
            self.revision.write(work_tree)?;
        }

        let (patch, left_out) = self.revision.patch();
        let files = self.revision.files().map(str::to_owned).collect();
        let edits = Edits {
            patch,
            left_out,
            files,
            changes: self.changes,
            is_written: write,
        };

        Ok(Outcome {
            edits: Some(edits),
            ..self.outcome
        })
    }
}

/// Moves what was found in edited text to the places that it had before, since the patch may never be applied.
///
/// `originals` are the findings on the unedited files.
pub fn move_back<'a>(outcome: &mut Outcome, originals: impl Iterator<Item = &'a Finding>) {
    // Two branches of a template may each have a finding at one path, so a subject may have several places.
    let mut original_places: HashMap<Subject, Vec<&Place>> = HashMap::default();
    for finding in originals {
        original_places
            .entry(subject_of(finding))
            .or_default()
            .push(&finding.place);
    }

    // The original place of each finding, by its file and span in the edited text.
    let mut moved = HashMap::default();
    for finding in outcome.findings.iter_mut().rev() {
        if let Some(original) = original_places
            .get_mut(&subject_of(finding))
            .and_then(Vec::pop)
        {
            moved.insert(
                (finding.place.file.name.clone(), finding.place.span),
                original,
            );
            finding.place = original.clone();
        }
    }

    for entry in outcome.account.iter_mut().flatten() {
        for task in &mut entry.tasks {
            let original = moved.get(&(task.place.file.name.clone(), task.place.span));
            task.place = original.copied().unwrap_or(&entry.place).clone();
        }
    }
}

/// The rule, object and path of a finding, which an edit elsewhere does not change.
type Subject = (&'static Rule, Option<Arc<Identity>>, Path);

fn subject_of(finding: &Finding) -> Subject {
    (finding.rule, finding.object.clone(), finding.path.clone())
}
