//! Aligns two sequences, such as the lines of two texts.
//!
//! The algorithms of `similar` are generic and large. Numbering the items first has them compiled for one type only.

use std::hash::Hash;

use foldhash::HashMap;
use similar::{Algorithm, DiffOp};

/// The runs of equal, removed, added and replaced items that lead from `old` to `new`.
pub fn align<T: Hash + Eq>(algorithm: Algorithm, old: &[T], new: &[T]) -> Vec<DiffOp> {
    let mut numbers: HashMap<&T, usize> = HashMap::default();
    let mut numbered = Vec::with_capacity(old.len() + new.len());

    for item in old.iter().chain(new) {
        let next = numbers.len();
        numbered.push(*numbers.entry(item).or_insert(next));
    }

    let (old, new) = numbered.split_at(old.len());
    align_numbers(algorithm, old, new)
}

fn align_numbers(algorithm: Algorithm, old: &[usize], new: &[usize]) -> Vec<DiffOp> {
    similar::capture_diff_slices(algorithm, old, new)
}

/// Aligns by Myers' algorithm, unless the two together have more than `most` items between their common start and their
/// common end. Those items then count as replaced.
///
/// The bound is a count and not a time, so that every machine gives one result.
pub fn align_within<T: Hash + Eq>(most: usize, old: &[T], new: &[T]) -> Vec<DiffOp> {
    let is_equal = |(old, new): &(&T, &T)| old == new;
    let head = old.iter().zip(new).take_while(is_equal).count();
    let from_end = old[head..].iter().rev().zip(new[head..].iter().rev());
    let tail = from_end.take_while(is_equal).count();

    let old_len = old.len() - head - tail;
    let new_len = new.len() - head - tail;
    if old_len + new_len <= most {
        return align(Algorithm::Myers, old, new);
    }

    let mut operations = vec![
        DiffOp::Equal {
            old_index: 0,
            new_index: 0,
            len: head,
        },
        DiffOp::Replace {
            old_index: head,
            old_len,
            new_index: head,
            new_len,
        },
        DiffOp::Equal {
            old_index: head + old_len,
            new_index: head + new_len,
            len: tail,
        },
    ];
    operations.retain(|operation| !matches!(operation, DiffOp::Equal { len: 0, .. }));
    operations
}
