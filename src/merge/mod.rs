//! Merges three trees of source files: upstream's last release (the base), its new one, and our copy.
//!
//! It reads no file and runs no build. From the trees down to a line:
//!
//! - `pairing` and `moves` decide which files are one, and `renames` gives upstream's text our names.
//! - `file_merge` holds one file's result and conflicts, and `text_merge` chooses how its text is merged.
//! - `lines` merges as git does. Where that conflicts, `structure` goes node by node: `scan` and `outline` cut a text
//!   into nodes, `identity`, `matching` and `slots` line them up, `rivals` finds those that clash, and `indent` moves
//!   them to our columns.
//! - `words` merges within a line, and `soundness` and `placement` refuse a result with a fault that neither side has.

mod file_merge;
mod identity;
mod indent;
mod lines;
mod matching;
mod moves;
mod outline;
mod pairing;
mod piece;
mod placement;
mod renames;
mod rivals;
mod scan;
mod slots;
mod soundness;
mod structure;
#[cfg(test)]
mod tests;
mod text_merge;
mod words;

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::text::File;
use piece::Three;
use renames::Renames;

pub use file_merge::{Action, Conflict, ConflictKind, FileMerge};

/// Files by their path below the side's top, with `/`.
pub type SourceTree = BTreeMap<String, Arc<File>>;

/// Whose text settles a conflict.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Ours,
    Upstream,
}

/// One entry for each file that upstream changed, added, removed or moved.
///
/// `winner` settles every conflict. To settle only some, pass `None` and call [`FileMerge::settle`].
pub fn merge_trees(
    base: &SourceTree,
    upstream: &SourceTree,
    ours: &SourceTree,
    winner: Option<Side>,
) -> Vec<FileMerge> {
    let pairs = pairing::pair(Three {
        base,
        upstream,
        ours,
    });
    let base_files: Vec<_> = pairs
        .iter()
        .filter_map(|pair| Some((pair.sides.base?.path, pair.texts())))
        .collect();
    let renames = Renames::learn(&base_files, ours.values().map(|file| file.text.as_str()));
    let mut merges = Vec::new();

    for pair in pairs.iter().filter(|pair| pair.has_upstream_changed()) {
        let mut merge = FileMerge::new(pair, &renames);
        merge.settle(|_| winner);
        merges.push(merge);
    }

    merges
}
