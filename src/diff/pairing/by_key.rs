//! Pairs the unpaired objects whose keys are equal. The caller says what the key is, such as the
//! kind and the name.
//!
//! Where several old objects have the key of a new object, the new object gets the old one whose content is most like
//! its own.

use std::collections::VecDeque;
use std::hash::Hash;

use foldhash::HashMap;

use super::index_pair::IndexPair;
use super::similarity::Features;
use super::state::Pairing;
use crate::model::{Family, Object};

/// How many old objects with one key are searched for the most alike.
const MOST_COMPARED: usize = 16;

pub fn pair_by_key<'a, K: Hash + Eq>(pairing: &mut Pairing<'a>, key: impl Fn(&'a Object) -> K) {
    pair_by_keys(pairing, &key, &key);
}

/// Like [`pair_by_key`], where each side has its own function for the key.
pub fn pair_by_keys<'a, K: Hash + Eq>(
    pairing: &mut Pairing<'a>,
    old_key: impl Fn(&'a Object) -> K,
    new_key: impl Fn(&'a Object) -> K,
) {
    let mut old_by_key: HashMap<K, VecDeque<usize>> = HashMap::default();
    for (old, family) in pairing.removed.iter().enumerate() {
        let key = old_key(&family[0]);
        old_by_key.entry(key).or_default().push_back(old);
    }

    let mut matches = Vec::new();
    for (new, family) in pairing.added.iter().enumerate() {
        let Some(candidates) = old_by_key.get_mut(&new_key(&family[0])) else {
            continue;
        };

        let best = most_alike(&family[0], candidates, &pairing.removed);
        if let Some(old) = candidates.remove(best) {
            matches.push(IndexPair { old, new });
        }
    }

    pairing.accept(&matches);
}

/// The position in `candidates` of the object that is most like `new`. Each candidate is a position
/// in `removed`.
///
/// An identical object beats any other, and the first wins a tie.
fn most_alike(new: &Object, candidates: &VecDeque<usize>, removed: &[Family<'_>]) -> usize {
    if candidates.len() <= 1 {
        return 0;
    }

    let new_features = Features::of(new);
    let mut best_position = 0;
    // A rank is whether the objects are identical, and then their likeness.
    let mut best_rank = (false, 0);

    for (position, &candidate) in candidates.iter().take(MOST_COMPARED).enumerate() {
        let old = &removed[candidate][0];
        let is_identical = old.root().is_identical(new.root());
        let rank = (is_identical, Features::of(old).likeness(&new_features));

        if rank > best_rank {
            best_position = position;
            best_rank = rank;
        }
    }
    best_position
}
