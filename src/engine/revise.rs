//! What `sync` and `fix` share: reading edited files before they are written, and reporting what the edits bring in.

use foldhash::{HashMap, HashSet};

use super::definitions::Definitions;
use super::lint;
use super::plan::Job;
use crate::edit::Revision;
use crate::failure::Result;
use crate::files::View;
use crate::finding::{Finding, Severity};
use crate::outcome::{Edits, Outcome};
use crate::read::{Loaded, Manifests};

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
pub fn read(job: &Job, revision: &Revision, definitions: &Definitions) -> Result<Loaded> {
    let mut loaded = Manifests { view: job.ours.view.with_edits(revision.texts()), ..job.ours.clone() }.load()?;
    loaded.adopt_custom_resources(&[&definitions.named, &definitions.in_tree]);
    Ok(loaded)
}

/// Findings made on edited text, at the places that they had before, since the patch may never be applied.
pub fn at_original_places(mut findings: Vec<Finding>, originals: &[Finding]) -> Vec<Finding> {
    let key = |finding: &Finding| (finding.rule, finding.object.clone(), finding.path.clone());
    let places: HashMap<_, _> = originals.iter().map(|finding| (key(finding), &finding.place)).collect();
    for finding in &mut findings {
        finding.place = places.get(&key(finding)).map_or(finding.place.clone(), |place| (*place).clone());
    }
    findings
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
