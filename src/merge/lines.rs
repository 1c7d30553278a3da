//! The three-way merge of two sequences' changes, as diff3 and git do it.

use std::hash::Hash;
use std::ops::Range;
use std::time::{Duration, Instant};

use foldhash::HashSet;
use similar::{Algorithm, DiffTag};

use super::piece::{Piece, Place, Three};
use crate::text::align_by;

/// For each item of `old`, the index of the item in `new` that it still is.
pub fn survivors<T: Hash + Eq>(old: &[T], new: &[T]) -> Vec<Option<usize>> {
    /// What is not aligned by then counts as replaced, which at worst makes a conflict larger.
    const TIME_LIMIT: Duration = Duration::from_secs(5);

    // Items that the other side lacks cannot survive. Leaving them out, as git does, saves most of the search.
    let (old_indices, old_items) = also_in(old, new);
    let (new_indices, new_items) = also_in(new, old);
    let deadline = Instant::now() + TIME_LIMIT;
    let mut found = vec![None; old.len()];

    for operation in align_by(Some(deadline), Algorithm::Myers, &old_items, &new_items) {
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
