//! Compares two bundles (sets of objects that are applied together): pairs each old object with its new version, and
//! then compares each pair, in parallel.

use rayon::prelude::*;

use super::comparison::{Comparison, Pair};
use super::context::Context;
use super::pairing;
use super::pairing::stated;
use super::templates::variants;
use crate::model::Bundle;

/// The most pairs that one thread takes at a time. Objects differ greatly in size, so the limit is low.
const PAIRS_PER_TASK: usize = 4;

/// Finds how `new` differs from `old`. Objects that the user does not track are left out.
pub fn compare<'a>(old: &'a Bundle, new: &'a Bundle, context: &Context<'a>) -> Comparison<'a> {
    let pairing = pairing::pair(old, new, context);
    let pairing = stated::keep_tracked(pairing, context);

    let pairs = pairing
        .pairs
        .into_par_iter()
        .with_max_len(PAIRS_PER_TASK)
        .map(|paired| Pair {
            is_doubtful: paired.is_doubtful,
            ..variants::compare(paired.old, paired.new, context)
        })
        .collect();

    Comparison {
        pairs,
        added: pairing.added,
        removed: pairing.removed,
    }
}
