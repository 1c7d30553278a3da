//! Compares two bundles.

use rayon::prelude::*;

use super::comparison::{Comparison, Pair};
use super::context::Context;
use super::pairing;
use super::pairing::stated;
use super::templates::variants;
use crate::model::Bundle;

pub fn compare<'a>(
    upstream: &'a Bundle,
    ours: &'a Bundle,
    context: &Context<'a>,
) -> Comparison<'a> {
    let pairing = stated::keep_tracked(pairing::pair(upstream, ours, context), context);
    let pairs = pairing
        .pairs
        .into_par_iter()
        .with_max_len(4)
        .map(|(upstream, ours, is_doubtful)| Pair {
            is_doubtful,
            ..variants::compare(upstream, ours, context)
        })
        .collect();
    Comparison {
        pairs,
        added: pairing.added,
        removed: pairing.removed,
    }
}
