//! With a base, an object that goes and one that comes may be one under a new name or kind, however much it changed.

use foldhash::HashMap;

use super::evidence;
use crate::model::{Bundle, Family, Object};

/// Past this many candidate pairs of one sort, none is tried.
const MOST_TRIED: usize = 4096;

/// The kinds of one sort do the same job, with their fields in the same places.
pub fn sort_of(object: &Object) -> (&str, &str) {
    match (object.group(), object.kind()) {
        ("apps", "Deployment" | "DaemonSet" | "StatefulSet" | "ReplicaSet") => {
            ("apps", "Deployment")
        }
        (group, kind) => (
            group,
            kind.strip_prefix("Cluster")
                .filter(|rest| !rest.is_empty())
                .unwrap_or(kind),
        ),
    }
}

/// Positions in `removed` and `added` of the objects that can each be only the other.
pub fn find(
    removed: &[Family<'_>],
    added: &[Family<'_>],
    bundles: [&Bundle; 2],
) -> Vec<(usize, usize)> {
    let mut by_sort = HashMap::<_, [Vec<usize>; 2]>::default();
    for (side, families) in [removed, added].into_iter().enumerate() {
        for (index, family) in families.iter().enumerate() {
            by_sort.entry(sort_of(&family[0])).or_default()[side].push(index);
        }
    }
    let mut found = Vec::new();
    for [old, new] in by_sort
        .values()
        .filter(|[old, new]| old.len() * new.len() <= MOST_TRIED)
    {
        let all = old.iter().flat_map(|&a| new.iter().map(move |&b| (a, b)));
        found.extend(sole(
            all.filter(|&(a, b)| evidence::succeeds([&removed[a][0], &added[b][0]], bundles))
                .collect(),
        ));
    }
    found.sort_unstable();
    found
}

/// The candidates that have no rival on either side.
pub fn sole(candidates: Vec<(usize, usize)>) -> Vec<(usize, usize)> {
    let is_sole = |&(a, b): &(usize, usize)| {
        candidates
            .iter()
            .filter(|&&(c, d)| c == a || d == b)
            .count()
            == 1
    };
    candidates.iter().copied().filter(is_sole).collect()
}
