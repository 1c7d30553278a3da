//! The three-way merge of two sequences' changes, as diff3 and git do it.

use std::hash::Hash;
use std::ops::Range;

use similar::{Algorithm, DiffTag};

use super::piece::{Dispute, Piece, Three};
use crate::text::align;

/// For each item of `old`, the index of the item in `new` that it still is.
pub fn survivors<T: Hash + Eq>(old: &[T], new: &[T]) -> Vec<Option<usize>> {
    let mut found = vec![None; old.len()];

    for operation in align(Algorithm::Myers, old, new) {
        if operation.tag() == DiffTag::Equal {
            for (from, to) in operation.old_range().zip(operation.new_range()) {
                found[from] = Some(to);
            }
        }
    }

    found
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

pub fn merge(texts: Three<&str>) -> Vec<Piece> {
    let lines = texts.map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    let mut pieces = Vec::new();

    for region in regions(lines.as_ref().map(Vec::as_slice)) {
        let our_line = region.ours.start;
        let base = lines.base[region.base].concat();
        let upstream = lines.upstream[region.upstream].concat();
        let ours = lines.ours[region.ours].concat();

        if base == upstream || ours == upstream {
            pieces.push(Piece::Agreed(ours));
        } else if base == ours {
            pieces.push(Piece::Agreed(upstream));
        } else {
            let texts = Three {
                base,
                upstream,
                ours,
            };
            pieces.push(Piece::Disputed(Dispute {
                texts,
                our_line,
                yaml_path: None,
            }));
        }
    }

    pieces
}
