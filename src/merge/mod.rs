//! Merges three trees of source files: upstream's last release (the base), its new one, and our copy.
//!
//! It reads no file and runs no build. `pairing` decides which files are one, and `lines` merges the text of each.

// Until `sync` calls it.
#![allow(dead_code, unused_imports)]

mod file_merge;
mod lines;
mod pairing;
mod piece;

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::text::File;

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
    let mut merges = Vec::new();

    for pair in pairing::pair(base, upstream, ours) {
        let mut merge = FileMerge::new(&pair);
        merge.settle(|_| winner);
        merges.push(merge);
    }

    merges
}
