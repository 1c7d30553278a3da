//! What `sync` and `fix` share: reading edited files before they are written, and reporting what the edits bring in.

use foldhash::{HashMap, HashSet};

use super::job::Sides;
use super::{Job, lint};
use crate::edit::Revision;
use crate::failure::{Failure, Result};
use crate::finding::{Finding, Severity};
use crate::outcome::{Edits, Outcome};
use crate::paths;
use crate::settings::Settings;
use crate::source::{self, Loaded, git};

#[derive(Default)]
pub struct Revised {
    pub outcome: Outcome,
    pub revision: Revision,
    pub changes: usize,
}

impl Revised {
    pub fn extend(&mut self, other: Self) -> Result<()> {
        self.outcome.extend(other.outcome);
        self.changes += other.changes;
        self.revision.extend(other.revision)
    }

    /// Writes the files if asked to, and gives the report with its patch.
    pub fn finish(self, write: bool) -> Result<Outcome> {
        if write {
            self.revision.write()?;
        }
        let (patch, left_out) = self.revision.patch();
        let files = self.revision.files().map(str::to_owned).collect();
        Ok(Outcome {
            edits: Some(Edits { patch, left_out, files, changes: self.changes, is_written: write }),
            ..self.outcome
        })
    }
}

pub fn require_editable(job: &Job) -> Result<()> {
    match job.ours.iter().find(|path| *path == "-" || git::split(path).is_some()) {
        Some(path) => Err(Failure::new(format!("cannot edit {path}")).help("name files in the work tree")),
        None => Ok(()),
    }
}

/// A base outside our folder may be shared, or upstream's own.
pub fn owns(job: &Job, name: &str) -> bool {
    let is_under = |path: &String| paths::absolute(name).starts_with(paths::absolute(path));
    let is_vendored = |path: &String| {
        is_under(path) && job.ours.iter().all(|ours| !paths::absolute(ours).starts_with(paths::absolute(path)))
    };
    job.ours.iter().any(is_under) && !job.upstream.iter().chain(&job.base).any(is_vendored)
}

/// Our side as it would be.
pub fn read(job: &Job, revision: &Revision) -> Result<&'static Loaded> {
    let loaded = source::load(&job.ours, &Settings { overlay: revision.overlay(), ..job.settings.clone() })?;
    Ok(Box::leak(Box::new(loaded)))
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

/// Adds the lint errors that the edits bring in.
pub fn conclude(job: &Job, sides: &Sides, edited: &Loaded, mut revised: Revised) -> Revised {
    let errors = |side: &Loaded| {
        let findings = lint::findings(side, &sides.crds, &job.settings);
        findings.into_iter().filter(|finding| finding.severity == Severity::Error).collect::<Vec<_>>()
    };
    if revised.changes > 0 {
        let key =
            |finding: &Finding| (finding.rule, finding.object.as_ref().map(ToString::to_string), finding.path.clone());
        let (old, new) = rayon::join(|| errors(&sides.ours), || errors(edited));
        let old: HashSet<_> = old.iter().map(key).collect();
        let brought = new.into_iter().filter(|finding| !old.contains(&key(finding)));
        revised.outcome.findings.extend(
            brought.map(|finding| Finding {
                message: format!("{} (once the changes are made)", finding.message),
                ..finding
            }),
        );
    }
    revised
}
