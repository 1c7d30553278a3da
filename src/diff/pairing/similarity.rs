//! Finds renamed objects by what they hold.

use std::hash::BuildHasher;

use foldhash::quality::FixedState;
use foldhash::{HashMap, HashSet};

use crate::model::{Family, Node, Object};

/// How alike, in thousandths, two objects must be to count as one that was renamed.
const RENAME_LIKENESS: u32 = 700;
/// A feature that more objects share suggests no candidate, which keeps the search linear.
const MOST_SHARING: usize = 8;

/// Each scalar with its path, hashed as it is and without the object's own name, which may change with a rename.
#[derive(Default)]
pub struct Features {
    scalars: Vec<[u64; 2]>,
    /// Both hashes of each, sorted.
    hashes: Vec<u64>,
}

impl Features {
    pub fn of(object: &Object) -> Self {
        let mut scalars = Vec::new();
        let seed = FixedState::default().hash_one((object.group(), object.kind()));
        for (key, value) in object.root().entries() {
            match key {
                "apiVersion" | "kind" | "status" | "metadata" => {}
                _ => collect(
                    value,
                    FixedState::default().hash_one((seed, key)),
                    object.name(),
                    &mut scalars,
                ),
            }
        }
        scalars.sort_unstable();
        scalars.dedup();
        let mut hashes = scalars.concat();
        hashes.sort_unstable();
        hashes.dedup();
        Self { scalars, hashes }
    }

    pub fn len(&self) -> usize {
        self.scalars.len()
    }

    /// The share of features in common, in thousandths.
    pub fn likeness(&self, other: &Self) -> u32 {
        let is_shared = |hash: &u64| other.hashes.binary_search(hash).is_ok();
        let shared = self
            .scalars
            .iter()
            .filter(|both| both.iter().any(is_shared))
            .count();
        (2000 * shared / (self.scalars.len() + other.scalars.len()).max(1)) as u32
    }
}

fn collect(node: Node<'_>, path: u64, name: &str, hashes: &mut Vec<[u64; 2]>) {
    let state = FixedState::default();
    node.entries()
        .for_each(|(key, value)| collect(value, state.hash_one((path, key)), name, hashes));
    node.items()
        .for_each(|item| collect(item, path, name, hashes));
    match node.text() {
        "" => {}
        text if !name.is_empty() && text.contains(name) => {
            hashes.push([text, &text.replace(name, "")].map(|text| state.hash_one((path, text))))
        }
        text => hashes.push([state.hash_one((path, text)); 2]),
    }
}

/// Positions in `removed` and `added` of the objects that are one under two names.
pub fn renames(removed: &[Family<'_>], added: &[Family<'_>]) -> Vec<(usize, usize)> {
    // A CRD's name is what it defines, so another name is another CRD.
    let features = |families: &[Family<'_>], others: &[Family<'_>]| -> Vec<Features> {
        let kinds: HashSet<&str> = others.iter().map(|family| family[0].kind()).collect();
        let wanted = |object: &Object| {
            object.kind() != "CustomResourceDefinition" && kinds.contains(object.kind())
        };
        families
            .iter()
            .map(|f| {
                if wanted(&f[0]) {
                    Features::of(&f[0])
                } else {
                    Features::default()
                }
            })
            .collect()
    };
    let (theirs, ours) = (features(removed, added), features(added, removed));
    let mut holders = HashMap::<u64, Vec<usize>>::default();
    for (index, features) in theirs.iter().enumerate() {
        features
            .hashes
            .iter()
            .for_each(|hash| holders.entry(*hash).or_default().push(index));
    }
    let mut scored = lone_namesakes(removed, added, |a, b| {
        theirs[a].scalars.is_empty() && ours[b].scalars.is_empty()
    });
    for (index, features) in ours.iter().enumerate() {
        let sharing = features
            .hashes
            .iter()
            .filter_map(|hash| holders.get(hash))
            .filter(|all| all.len() <= MOST_SHARING);
        let mut candidates: Vec<usize> = sharing.flatten().copied().collect();
        candidates.sort_unstable();
        candidates.dedup();
        for candidate in candidates.into_iter().take(8 * MOST_SHARING) {
            let likeness = features.likeness(&theirs[candidate]);
            let names = name_likeness(&removed[candidate][0], &added[index][0]);
            // Two small objects agree on much by chance.
            let needed = if features.scalars.len() < 8 && names < 700 {
                1000
            } else {
                RENAME_LIKENESS
            };
            if likeness >= needed {
                scored.push((likeness + names / 10, candidate, index));
            }
        }
    }
    scored.sort_by_key(|&(score, theirs, ours)| (std::cmp::Reverse(score), theirs, ours));
    let (mut theirs_taken, mut ours_taken) = (vec![false; removed.len()], vec![false; added.len()]);
    let mut claim = |a: usize, b: usize| {
        let is_free = !theirs_taken[a] && !ours_taken[b];
        theirs_taken[a] |= is_free;
        ours_taken[b] |= is_free;
        is_free
    };
    scored
        .into_iter()
        .map(|(_, a, b)| (a, b))
        .filter(|&(a, b)| claim(a, b))
        .collect()
}

/// A ServiceAccount is little but its name. Where each side has one left and the names are close, it was renamed.
fn lone_namesakes(
    removed: &[Family<'_>],
    added: &[Family<'_>],
    are_empty: impl Fn(usize, usize) -> bool,
) -> Vec<(u32, usize, usize)> {
    let mut by_kind = HashMap::<(&str, &str), [Vec<usize>; 2]>::default();
    for (side, families) in [removed, added].into_iter().enumerate() {
        for (index, family) in families.iter().enumerate() {
            by_kind
                .entry((family[0].group(), family[0].kind()))
                .or_default()[side]
                .push(index);
        }
    }
    let lone = by_kind
        .values()
        .filter_map(|[theirs, ours]| match (&theirs[..], &ours[..]) {
            (&[a], &[b])
                if removed[a][0].kind() != "CustomResourceDefinition" && are_empty(a, b) =>
            {
                Some((a, b))
            }
            _ => None,
        });
    let scored = lone.map(|(a, b)| (name_likeness(&removed[a][0], &added[b][0]), a, b));
    scored.filter(|(likeness, ..)| *likeness >= 800).collect()
}

pub fn name_likeness(a: &Object, b: &Object) -> u32 {
    let (a, b) = (a.name(), b.name());
    if a.contains(b) || b.contains(a) {
        900
    } else {
        (1000.0 * strsim::sorensen_dice(a, b)) as u32
    }
}
