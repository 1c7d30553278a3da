//! A commit that only moves a file is not to blame for the faults that the file had.

use super::lint;
use crate::engine::plan::Job;
use crate::engine::workspace::{Definitions, Sides};
use crate::files;
use crate::finding::{Finding, Severity};

/// Makes a warning of each error that its file had at its old path. `definitions` has the CRDs as they were then.
pub fn excuse(job: &Job, sides: &Sides, definitions: &Definitions, findings: &mut [Finding]) {
    let (Some(earlier), Some(Ok(loaded))) = (job.earlier.first(), sides.earlier.first()) else {
        return;
    };

    let mut in_new_files = Vec::new();
    for finding in findings {
        let path = files::path_of(&finding.place.file.name);
        if finding.severity == Severity::Error && earlier.view.kind(&path).is_none() {
            in_new_files.push(finding);
        }
    }
    if in_new_files.is_empty() {
        return;
    }

    // A file that is still there was copied, and the copy's fault is a second one.
    let mut old_errors = lint::findings(loaded, definitions, &earlier.settings);
    old_errors.retain(|old| {
        let path = files::path_of(&old.place.file.name);
        old.severity == Severity::Error && job.ours.view.kind(&path).is_none()
    });

    for finding in in_new_files {
        if let Some(index) = old_errors.iter().position(|old| is_moved(old, finding)) {
            old_errors.swap_remove(index);
            finding.downgrade("as before its file was moved");
        }
    }
}

/// Whether two findings are the same but for the path of their file.
pub(super) fn is_moved(old: &Finding, new: &Finding) -> bool {
    old.rule == new.rule
        && old.object == new.object
        && old.place.range() == new.place.range()
        && old.place.file.text == new.place.file.text
        && without_paths(&old.message).eq(without_paths(&new.message))
}

/// The words of a message, where a failed build's has only the last part of each path.
fn without_paths(message: &str) -> impl Iterator<Item = &str> {
    let words = message.split(' ');
    words.map(|word| word.rsplit('/').next().unwrap_or(word))
}
