//! Keeps an edit from copying a private value of upstream's side into our files, which are committed.

use super::ways::EditSite;
use crate::diff::UnmergedField;
use crate::edit::Refusal;
use crate::finding::Change;

pub const PRIVATE_VALUE: Refusal =
    Refusal("upstream's value is made from a private one, which must not be committed");

/// Whether making a change in this way may write something that reports hide as private.
pub fn would_be_copied(pending: &UnmergedField<'_>, way: &EditSite<'_>) -> bool {
    let upstream = pending.difference.old;
    if pending.difference.change == Change::Added || pending.difference.is_reordering() {
        return false;
    }
    if upstream.descendants().any(|node| node.private().is_some()) {
        return true;
    }
    let Some(private) = upstream.private() else {
        return false;
    };

    if let EditSite::Values(assignments) = way {
        return assignments
            .iter()
            .any(|assignment| !private.shown.contains(&assignment.now));
    }
    // Of a longer text, the lines that upstream left alone are not written.
    let is_among = |line: &str, text: &str| text.lines().any(|own| own == line);
    let base = pending.change.old.text();
    upstream
        .text()
        .lines()
        .any(|line| !is_among(line, base) && !is_among(line, &private.shown))
}
