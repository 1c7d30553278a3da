//! Candidate pairs between an old list and a new one, and two ways to make them one to one.
//!
//! The lists hold objects or containers. A candidate names its two members by their positions.

use std::hash::Hash;

use foldhash::{HashMap, HashSet};

use crate::model::{Family, Object};

/// A position in the old list and one in the new list.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct IndexPair {
    pub old: usize,
    pub new: usize,
}

/// The positions, in each list, of the objects that share a key.
#[derive(Default)]
pub struct Group {
    pub old: Vec<usize>,
    pub new: Vec<usize>,
}

/// Groups the objects of both lists by a key. For a template with several renderings of an object, the key is that of
/// the first.
pub fn group_by<'a, K: Hash + Eq>(
    old: &[Family<'a>],
    new: &[Family<'a>],
    key: impl Fn(&'a Object) -> K,
) -> HashMap<K, Group> {
    let mut groups: HashMap<K, Group> = HashMap::default();

    for (index, family) in old.iter().enumerate() {
        groups.entry(key(&family[0])).or_default().old.push(index);
    }
    for (index, family) in new.iter().enumerate() {
        groups.entry(key(&family[0])).or_default().new.push(index);
    }
    groups
}

/// Keeps the candidates that share neither position with another candidate.
pub fn unambiguous(candidates: &[IndexPair]) -> Vec<IndexPair> {
    let mut kept = Vec::new();

    for candidate in candidates {
        let overlapping = candidates
            .iter()
            .filter(|other| other.old == candidate.old || other.new == candidate.new);

        // Each candidate overlaps itself.
        if overlapping.count() == 1 {
            kept.push(*candidate);
        }
    }
    kept
}

/// Goes through candidates from the best to the worst, and keeps each whose two positions are both
/// still free.
pub fn greedy(best_first: impl Iterator<Item = IndexPair>) -> Vec<IndexPair> {
    let mut taken_old = HashSet::default();
    let mut taken_new = HashSet::default();
    let mut kept = Vec::new();

    for candidate in best_first {
        if taken_old.contains(&candidate.old) || taken_new.contains(&candidate.new) {
            continue;
        }

        taken_old.insert(candidate.old);
        taken_new.insert(candidate.new);
        kept.push(candidate);
    }
    kept
}
