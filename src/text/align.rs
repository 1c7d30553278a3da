//! Aligns two sequences, such as the lines of two texts.
//!
//! The algorithms of `similar` are generic and large. Numbering the items first has them compiled for one type only.

use std::hash::Hash;
use std::time::Instant;

use foldhash::HashMap;
use similar::{Algorithm, DiffOp};

/// The runs of equal, removed, added and replaced items that lead from `old` to `new`.
pub fn align<T: Hash + Eq>(algorithm: Algorithm, old: &[T], new: &[T]) -> Vec<DiffOp> {
    align_by(None, algorithm, old, new)
}

/// Like [`align`]. Once the deadline has passed, what is left counts as replaced.
pub fn align_by<T: Hash + Eq>(
    deadline: Option<Instant>,
    algorithm: Algorithm,
    old: &[T],
    new: &[T],
) -> Vec<DiffOp> {
    let mut numbers: HashMap<&T, usize> = HashMap::default();
    let mut numbered = Vec::with_capacity(old.len() + new.len());

    for item in old.iter().chain(new) {
        let next = numbers.len();
        numbered.push(*numbers.entry(item).or_insert(next));
    }

    let (old, new) = numbered.split_at(old.len());
    align_numbers(deadline, algorithm, old, new)
}

fn align_numbers(
    deadline: Option<Instant>,
    algorithm: Algorithm,
    old: &[usize],
    new: &[usize],
) -> Vec<DiffOp> {
    similar::capture_diff_slices_deadline(algorithm, old, new, deadline)
}
