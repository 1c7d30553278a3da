//! The three-way merge of two sequences' changes, as diff3 and git do it.

use std::hash::Hash;
use std::ops::Range;

use foldhash::HashSet;
use similar::DiffTag;

use super::piece::{Piece, Place, Three};
use crate::text::align_within;

/// A longer stretch from the first difference to the last counts as replaced, which at worst makes a conflict larger.
/// The items of both sequences are counted.
const MOST_ALIGNED: usize = 500_000;

/// For each item of `old`, the index of the item in `new` that it still is.
pub fn survivors<T: Hash + Eq>(old: &[T], new: &[T]) -> Vec<Option<usize>> {
    // Items that the other side lacks cannot survive. Leaving them out, as git does, saves most of the search.
    let (old_indices, old_items) = also_in(old, new);
    let (new_indices, new_items) = also_in(new, old);
    let mut found = vec![None; old.len()];

    for operation in align_within(MOST_ALIGNED, &old_items, &new_items) {
        if operation.tag() == DiffTag::Equal {
            for (from, to) in operation.old_range().zip(operation.new_range()) {
                found[old_indices[from]] = Some(new_indices[to]);
            }
        }
    }

    found
}

/// The items that `other` has too, with their indices.
fn also_in<'a, T: Hash + Eq>(items: &'a [T], other: &[T]) -> (Vec<usize>, Vec<&'a T>) {
    let known: HashSet<_> = other.iter().collect();
    items
        .iter()
        .enumerate()
        .filter(|(_, item)| known.contains(item))
        .unzip()
}

/// Cuts three sequences into corresponding regions: single items that all have, and what lies between those.
pub fn regions<T: Hash + Eq>(items: Three<&[T]>) -> Vec<Three<Range<usize>>> {
    let in_upstream = survivors(items.base, items.upstream);
    let in_ours = survivors(items.base, items.ours);
    let mut regions = Vec::new();
    let mut start = Three::default();

    for base in 0..items.base.len() {
        if let (Some(upstream), Some(ours)) = (in_upstream[base], in_ours[base]) {
            let shared = Three {
                base,
                upstream,
                ours,
            };
            if start != shared {
                regions.push(between(start, shared));
            }
            start = shared.map(|index| index + 1);
            regions.push(between(shared, start));
        }
    }

    let end = items.map(<[T]>::len);
    if start != end {
        regions.push(between(start, end));
    }
    regions
}

fn between(start: Three<usize>, end: Three<usize>) -> Three<Range<usize>> {
    Three {
        base: start.base..end.base,
        upstream: start.upstream..end.upstream,
        ours: start.ours..end.ours,
    }
}

pub fn merge(texts: Three<&str>, place: &Place) -> Vec<Piece> {
    let lines = texts.map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    let mut pieces = Vec::new();

    for region in regions(lines.as_ref().map(Vec::as_slice)) {
        let our_line = place.our_line + region.ours.start;
        let texts = lines
            .as_ref()
            .zip(region)
            .map(|(side, range)| side[range].concat());

        match (texts.as_strs().undisputed(), pieces.last_mut()) {
            (Some(text), Some(Piece::Agreed(previous))) => previous.push_str(text),
            (Some(text), _) => pieces.push(Piece::agreed(text)),
            (None, _) => pieces.push(
                Place {
                    our_line,
                    ..place.clone()
                }
                .dispute(texts.as_strs()),
            ),
        }
    }

    pieces
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Whether the middle item is recognized in a sequence whose first and last items have changed places.
    fn is_middle_aligned(length: usize) -> bool {
        let old: Vec<usize> = (0..length).collect();
        let mut new = old.clone();
        new.swap(0, length - 1);

        survivors(&old, &new)[length / 2].is_some()
    }

    #[test]
    fn the_size_alone_decides_what_is_aligned() {
        assert!(is_middle_aligned(MOST_ALIGNED / 2));
        assert!(!is_middle_aligned(MOST_ALIGNED / 2 + 1));
    }

    #[test]
    fn a_common_start_and_end_do_not_count_towards_the_size() {
        let old: Vec<usize> = (0..MOST_ALIGNED).collect();
        let mut new = old.clone();
        new.swap(10, 20);

        assert_eq!(survivors(&old, &new)[15], Some(15));
    }
}
