//! Whether a line merge put each line below the parents that it had on its own side.
//!
//! List items are often alike, and a line merge can then apply an edit of one item to another without any conflict.

use std::hash::BuildHasher;

use foldhash::HashMap;
use foldhash::fast::FixedState;

use super::identity::objects;
use super::piece::Three;
use super::scan::{Role, item_of, scan};

pub fn is_kept(merged: &str, texts: Three<&str>) -> bool {
    let sides = texts.map(placed_lines);

    placed_lines(merged).iter().all(|(line, &count)| {
        let counts = sides
            .as_ref()
            .map(|side| side.get(line).copied().unwrap_or(0));
        let together = (counts.ours + counts.upstream).saturating_sub(counts.base);
        count == together || (count == counts.ours && count == counts.upstream)
    })
}

/// How often each line occurs, by a hash of it together with its parents and its object.
fn placed_lines(text: &str) -> HashMap<u64, usize> {
    let hasher = FixedState::default();
    let mut counts = HashMap::default();

    for document in text.split("\n---") {
        let top = hasher.hash_one(objects(document));
        let mut parents: Vec<(usize, u64)> = Vec::new();

        for line in scan(document)
            .iter()
            .filter(|line| line.role == Role::Content)
        {
            // An item is below a key in its own column.
            let depth = line.column + usize::from(item_of(line.text).is_some());
            parents.retain(|&(outer, _)| outer < depth);

            let parent = parents.last().map_or(top, |&(_, hash)| hash);
            let hash = hasher.hash_one((parent, line.text.trim()));
            parents.push((depth, hash));
            *counts.entry(hash).or_default() += 1;
        }
    }

    counts
}
