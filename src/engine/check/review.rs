//! Chooses what a pair's review covers.

use foldhash::HashSet;

use crate::diff::{self, Comparison, Pair, ThreeWay};
use crate::engine::plan::Job;
use crate::finding::{Change, Drift, Review};
use crate::model::{Bundle, Family};
use crate::review::{self, Transition};
use crate::text::shorten;

/// The review from upstream to ours, for a job with no base.
pub fn of_sides(job: &Job, comparison: &Comparison<'_>, ours: &Bundle) -> Review {
    let pairs: Vec<&Pair<'_>> = comparison
        .pairs
        .iter()
        .filter(|pair| !pair.differences.is_empty())
        .collect();
    Review {
        pair: job.name.clone(),
        from: job.upstream.clone().unwrap_or_default(),
        to: job.ours.paths.join(" "),
        lines: review::lines(
            transitions(&pairs, &comparison.added, &comparison.removed),
            ours,
            &job.ours.settings,
        ),
        since_base: None,
        left_out: 0,
    }
}

/// From the base to upstream, as `theirs` has it, without the objects that we do not have. `now` compares upstream with ours.
pub fn of_upgrade(
    job: &Job,
    [theirs, now]: [&Comparison<'_>; 2],
    sorted: &ThreeWay<'_>,
    upstream: &Bundle,
) -> Review {
    let wanted = now
        .pairs
        .iter()
        .map(|pair| pair.old)
        .chain(sorted.new_objects.iter().map(|new| new.upstream));
    let had: HashSet<_> = wanted
        .chain(sorted.removed_objects.iter().map(|it| it.base))
        .map(<[_]>::as_ptr)
        .collect();
    let changed = theirs
        .pairs
        .iter()
        .filter(|pair| !pair.differences.is_empty());
    let (pairs, lacked): (Vec<&Pair<'_>>, Vec<_>) =
        changed.partition(|pair| had.contains(&pair.new.as_ptr()));
    let removed: Vec<Family<'_>> = theirs
        .removed
        .iter()
        .copied()
        .filter(|it| had.contains(&it.as_ptr()))
        .collect();

    let differences = pairs
        .iter()
        .flat_map(|pair| pair.differences.iter().map(|it| it.to_drift(&pair.new[0])));
    let mut changes: Vec<_> = differences.map(without_huge_texts).collect();
    changes.extend(
        theirs
            .added
            .iter()
            .map(|family| diff::whole_object(Change::Added, &family[0])),
    );
    changes.extend(
        removed
            .iter()
            .map(|family| diff::whole_object(Change::Removed, &family[0])),
    );
    Review {
        pair: job.name.clone(),
        from: job.base.clone().unwrap_or_else(|| "base".to_owned()),
        to: job.upstream.clone().unwrap_or_default(),
        lines: review::lines(
            transitions(&pairs, &theirs.added, &removed),
            upstream,
            &job.ours.settings,
        ),
        since_base: Some(changes),
        left_out: lacked.len() + theirs.removed.len() - removed.len(),
    }
}

/// Cuts huge strings short. Nobody reads them, and each copy of the report would hold them again.
fn without_huge_texts(mut drift: Drift) -> Drift {
    const MOST_CHARACTERS: usize = 1 << 20;
    for side in drift.upstream.iter_mut().chain(&mut drift.ours) {
        if let Some(text) = side
            .value
            .as_str()
            .filter(|text| text.len() > MOST_CHARACTERS)
        {
            side.value = shorten(text, MOST_CHARACTERS).into_owned().into();
        }
    }
    drift
}

fn transitions<'a>(
    pairs: &[&'a Pair<'a>],
    added: &[Family<'a>],
    removed: &[Family<'a>],
) -> Vec<Transition<'a>> {
    let changed = pairs.iter().map(|pair| Transition::changed(pair));
    let added = added.iter().map(|family| Transition::added(&family[0]));
    changed
        .chain(added)
        .chain(removed.iter().map(|family| Transition::removed(&family[0])))
        .collect()
}
