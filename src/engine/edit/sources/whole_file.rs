//! Lets the user turn down all of upstream's changes to a source file, by the ledger or by `--take ours`.

use serde_json::Value;

use super::changes::FileChange;
use super::lines::start_of_line;
use super::reason::Reason;
use crate::engine::edit::pair::Merge;
use crate::finding::{self, Change, Drift, Finding};
use crate::model::Path;
use crate::policy::{Selection, Waiver};
use crate::rules::upstream_change::UPSTREAM_CONFLICT;
use crate::sync::Winner;

/// The path that stands for all of upstream's changes to a file.
pub const WHOLE_FILE: &str = "all-lines";

/// Whether the ledger turns down all of upstream's changes to a file.
pub fn is_turned_down(file: &FileChange, merge: &Merge<'_>) -> bool {
    if merge.workspace.plan.policy.ledger.is_none() {
        return false;
    }
    let Some(drift) = drift(file) else {
        return false;
    };
    let Some(place) = drift.place().cloned() else {
        return false;
    };

    is_in_ledger(Finding::new(UPSTREAM_CONFLICT, place, ""), drift, merge)
}

/// Lets `--take ours` settle a file that was left out, and says whether it did.
pub fn keep_ours_if_asked(file: &mut FileChange, merge: &Merge<'_>) -> bool {
    let Some((Winner::Ours, selection)) = merge.take else {
        return false;
    };

    // A file that was left out is no conflict, so it must be named.
    let is_named =
        names_whole_files(selection) && selection.includes(&file.identity(), &Path::of(WHOLE_FILE));
    if is_named && file.left_out.is_some() {
        file.left_out = Some(Reason::Decision);
        file.is_turned_down = true;
    }
    is_named
}

pub fn names_whole_files(selection: Selection<'_>) -> bool {
    selection.paths.iter().any(|path| path == WHOLE_FILE)
}

/// All of upstream's changes to a file, as one difference.
pub fn drift(file: &FileChange) -> Option<Drift> {
    let source = file.ours.as_ref().or(file.upstream.as_ref())?;
    let side = |text: String| finding::Side {
        value: Value::from(text),
        place: start_of_line(source, 1),
    };

    Some(Drift {
        change: Change::Changed,
        object: file.identity(),
        path: Path::of(WHOLE_FILE),
        upstream: Some(side(file.upstream_patch())),
        ours: Some(side(String::new())),
        accepted: false,
        unit: None,
    })
}

pub fn is_in_ledger(finding: Finding, drift: Drift, merge: &Merge<'_>) -> bool {
    let asked = [(finding, drift)].into_iter();
    let policy = &merge.workspace.plan.policy;

    policy.waivers(merge.ours, merge.job.name.as_deref(), asked) == [Waiver::TurnedDown]
}
