//! Makes notes of the findings that an earlier commit had too, so that a gate fails only for what a change brings.

use std::path::PathBuf;
use std::sync::Arc;

use foldhash::HashMap;

use super::{lint, moved_files};
use crate::engine::plan::Job;
use crate::engine::workspace::{Definitions, Sides};
use crate::files::{self, View};
use crate::finding::{FailureCause, Finding, Rule, Severity};
use crate::model::{Identity, Path};
use crate::project::{PathSet, Source};
use crate::read::Manifests;

/// What identifies a finding across commits. Lines move, and an object may move to another file.
#[derive(PartialEq, Eq, Hash)]
struct Key {
    rule: &'static Rule,
    severity: Severity,
    message: String,
    object: Option<Arc<Identity>>,
    path: Path,
    /// Set only for a finding about no object.
    file: Option<PathBuf>,
}

impl Key {
    fn new(finding: &Finding) -> Self {
        let file = match finding.object {
            Some(_) => None,
            None => Some(files::path_of(&finding.place.file.name)),
        };

        Self {
            rule: finding.rule,
            severity: finding.severity,
            message: finding.message.clone(),
            object: finding.object.clone(),
            path: finding.path.clone(),
            file,
        }
    }
}

/// `definitions` has the CRDs as they were at the earlier commit.
pub fn excuse(job: &Job, sides: &Sides, definitions: &Definitions, findings: &mut [Finding]) {
    let (Some(earlier), Some(Ok(loaded))) = (job.earlier.first(), sides.earlier.first()) else {
        return;
    };
    if findings
        .iter()
        .all(|finding| finding.severity == Severity::Note)
    {
        return;
    }

    // Each old finding excuses one, so that a second copy of a fault is new.
    let mut counts: HashMap<Key, usize> = HashMap::default();
    let mut in_gone_files = Vec::new();
    for old in lint::findings(loaded, definitions, &earlier.settings) {
        let key = Key::new(&old);
        let is_gone = |file: &PathBuf| job.ours.view.kind(file).is_none();
        if key.file.as_ref().is_some_and(is_gone) {
            in_gone_files.push(old);
        }
        *counts.entry(key).or_default() += 1;
    }

    for finding in findings {
        let key = match take_moved(&mut in_gone_files, finding) {
            Some(old) => Key::new(&old),
            None => Key::new(finding),
        };
        let Some(count) = counts.get_mut(&key) else {
            continue;
        };
        if *count == 0 || finding.severity == Severity::Note {
            continue;
        }

        // A network fault says nothing of the repository, and a gate must not pass on one.
        if finding.failure_cause() == Some(FailureCause::Network) {
            continue;
        }
        // What was changed and could not be built has not been checked, whatever its state before.
        if finding.rule.is_failure && is_in_changed_source(finding, &job.ours, earlier) {
            continue;
        }

        *count -= 1;
        finding.severity = Severity::Note;
        finding.predates_change = true;
        finding.note("as before this change");
    }
}

/// Takes out the old finding that this one was before its file was moved.
fn take_moved(in_gone_files: &mut Vec<Finding>, finding: &Finding) -> Option<Finding> {
    let is_same =
        |old: &Finding| old.severity == finding.severity && moved_files::is_moved(old, finding);
    let index = in_gone_files.iter().position(is_same)?;
    Some(in_gone_files.swap_remove(index))
}

/// Whether a source that reads the finding's file has any file with other contents than it had, here or at its old path.
fn is_in_changed_source(finding: &Finding, now: &Manifests, earlier: &Manifests) -> bool {
    let Ok(groups) = now.sources() else {
        return true;
    };
    let file = PathSet::from_iter([files::path_of(&finding.place.file.name)]);

    for (view, sources) in &groups {
        for source in sources {
            if source.is_affected(view, &file)
                && !source.contents(view).eq(source.contents(&earlier.view))
                && !has_source_like(earlier, source, view)
            {
                return true;
            }
        }
    }
    false
}

/// Whether one of the sources of `manifests` reads the same bytes as this one.
fn has_source_like(manifests: &Manifests, source: &Source, view: &View) -> bool {
    let Ok(groups) = manifests.sources() else {
        return false;
    };
    let contents: Vec<Vec<u8>> = source.contents(view).collect();

    for (other_view, others) in &groups {
        for other in others {
            if other.contents(other_view).collect::<Vec<_>>() == contents {
                return true;
            }
        }
    }
    false
}
