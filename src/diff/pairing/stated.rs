//! What a pair states about its objects: which of them are one, and which of upstream's it tracks.

use super::outcome::Pairing;
use crate::diff::comparison::Comparison;
use crate::diff::context::Context;
use crate::model::Family;
use crate::settings::ObjectName;

/// Pairs the stated matches, ahead of any evidence.
pub fn pair_matches(pairing: &mut Pairing<'_>, context: &Context<'_>) {
    let position = |families: &[Family<'_>], name: &ObjectName| {
        families
            .iter()
            .position(|family| family.iter().any(|form| name.names(&form.identity)))
    };
    for [theirs, ours] in context
        .mapper
        .iter()
        .flat_map(|mapper| &mapper.mapping.matches)
    {
        if let Some((theirs, ours)) =
            position(&pairing.removed, theirs).zip(position(&pairing.added, ours))
        {
            pairing.pairs.push((
                pairing.removed.remove(theirs),
                pairing.added.remove(ours),
                false,
            ));
        }
    }
}

fn is_tracked(upstream: Family<'_>, context: &Context<'_>) -> bool {
    context
        .mapper
        .as_ref()
        .is_none_or(|mapper| mapper.mapping.tracked.includes(&upstream[0].identity))
}

/// Leaves out upstream's untracked objects, and our copies of them. What only looks like a copy is ours alone.
pub fn keep_tracked<'a>(mut pairing: Pairing<'a>, context: &Context<'_>) -> Pairing<'a> {
    let untracked = pairing
        .pairs
        .extract_if(.., |(theirs, ..)| !is_tracked(theirs, context));
    pairing.added.extend(
        untracked
            .filter(|(.., is_doubtful)| *is_doubtful)
            .map(|(_, ours, _)| ours),
    );
    pairing.removed.retain(|theirs| is_tracked(theirs, context));
    pairing
}

/// Leaves untracked objects out of a comparison between two releases of upstream.
pub fn keep_tracked_changes<'a>(
    mut theirs: Comparison<'a>,
    context: &Context<'_>,
) -> Comparison<'a> {
    theirs.pairs.retain(|pair| is_tracked(pair.new, context));
    [&mut theirs.added, &mut theirs.removed]
        .into_iter()
        .for_each(|it| it.retain(|it| is_tracked(it, context)));
    theirs
}
