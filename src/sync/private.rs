//! Keeps an edit from copying a private value of upstream's side into the user's files, which are committed.
//!
//! A node is private if it was made from an input that reports hide, such as a file that git does not track. Such a
//! node also has the text that reports show for it, with the private parts hidden. An edit may write only what appears
//! in that shown text.

use super::edit_site::EditSite;
use super::unmerged::Sides;
use crate::diff::UnmergedField;
use crate::finding::Change;

/// Whether making a change at this site may write something that reports hide as private.
pub fn would_be_copied(field: &UnmergedField<'_>, site: &EditSite<'_>) -> bool {
    let Sides { base, upstream, .. } = Sides::of(field);

    // Removing what only the user's copy has, and moving items, write nothing of upstream's.
    if field.upstream_to_ours.change == Change::Added || field.upstream_to_ours.is_reordering() {
        return false;
    }
    if upstream.descendants().any(|node| node.private().is_some()) {
        return true;
    }
    let Some(private) = upstream.private() else {
        return false;
    };

    if let EditSite::Values(guess) = site {
        return guess
            .assignments
            .iter()
            .any(|assignment| !private.shown.contains(&assignment.new));
    }

    // Of a longer text, the lines that upstream left alone are not written.
    let mut lines = upstream.text().lines();
    lines.any(|line| !has_line(base.text(), line) && !has_line(&private.shown, line))
}

fn has_line(text: &str, wanted: &str) -> bool {
    text.lines().any(|line| line == wanted)
}
