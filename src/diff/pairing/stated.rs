//! Applies what `kcheck.toml` states about an upstream and the user's copy of it: which objects match, and which of
//! upstream's objects the copy tracks.
//!
//! Stated matches are paired before any other step. Untracked objects are left out only after the pairing, so that our
//! copy of an untracked object is left out too and does not count as added.

use super::state::{PairedObjects, Pairing};
use crate::diff::comparison::Comparison;
use crate::diff::context::Context;
use crate::model::Family;
use crate::settings::ObjectName;

/// Pairs the objects that are stated to match.
pub fn pair_matches(pairing: &mut Pairing<'_>, context: &Context<'_>) {
    let Some(mapper) = &context.mapper else {
        return;
    };

    for [upstream_name, our_name] in &mapper.mapping.matches {
        let Some(upstream_position) = position_of(upstream_name, &pairing.removed) else {
            continue;
        };
        let Some(our_position) = position_of(our_name, &pairing.added) else {
            continue;
        };

        pairing.pairs.push(PairedObjects {
            old: pairing.removed.remove(upstream_position),
            new: pairing.added.remove(our_position),
            is_doubtful: false,
        });
    }
}

fn position_of(name: &ObjectName, families: &[Family<'_>]) -> Option<usize> {
    families
        .iter()
        .position(|family| family.iter().any(|form| name.names(&form.identity)))
}

fn is_tracked(upstream: Family<'_>, context: &Context<'_>) -> bool {
    match &context.mapper {
        Some(mapper) => mapper.mapping.tracked.includes(&upstream[0].identity),
        None => true,
    }
}

/// Leaves out upstream's untracked objects, and our copies of them.
pub fn keep_tracked<'a>(mut pairing: Pairing<'a>, context: &Context<'_>) -> Pairing<'a> {
    let untracked = pairing
        .pairs
        .extract_if(.., |pair| !is_tracked(pair.old, context));

    for pair in untracked {
        // An object that only looks like a copy counts as added.
        if pair.is_doubtful {
            pairing.added.push(pair.new);
        }
    }

    pairing
        .removed
        .retain(|upstream| is_tracked(upstream, context));
    pairing
}

/// Leaves untracked objects out of a comparison between two releases of upstream.
pub fn keep_tracked_changes<'a>(
    mut base_to_upstream: Comparison<'a>,
    context: &Context<'_>,
) -> Comparison<'a> {
    let Comparison {
        pairs,
        added,
        removed,
    } = &mut base_to_upstream;

    pairs.retain(|pair| is_tracked(pair.new, context));
    added.retain(|upstream| is_tracked(upstream, context));
    removed.retain(|base| is_tracked(base, context));
    base_to_upstream
}
