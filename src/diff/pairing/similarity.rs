//! Finds renamed objects by their content, much as git finds renamed files.
//!
//! Each scalar of an object is hashed with its path, which gives the object's features. Two objects
//! are as alike as the share of features that they have in common. An index from each hash to the
//! old objects that have it suggests the candidates for a new object, so that not every two objects
//! are compared. Every likeness is in thousandths.

use std::cmp::Reverse;
use std::hash::BuildHasher;

use foldhash::quality::FixedState;
use foldhash::{HashMap, HashSet};

use super::index_pair::{self, IndexPair};
use crate::model::{Family, Node, Object};

const FULL_LIKENESS: u32 = 1000;
/// How alike two objects must be to count as the same object renamed.
const RENAME_LIKENESS: u32 = 700;
/// How alike their names must be for `RENAME_LIKENESS` to be enough for small objects too.
const SMALL_OBJECT_NAME_LIKENESS: u32 = 700;
/// How alike the names of two objects with no features must be.
const EMPTY_OBJECT_NAME_LIKENESS: u32 = 800;
/// How alike two names are when one contains the other.
const CONTAINED_NAME_LIKENESS: u32 = 900;

/// An object with fewer features is small.
const FEWEST_TELLING_FEATURES: usize = 8;
/// A feature that more objects share suggests no candidate, which keeps the search linear.
const MOST_SHARING: usize = 8;
/// How many old objects are compared with one new object.
const MOST_CANDIDATES: usize = 8 * MOST_SHARING;

/// The hashes of one scalar with its path.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Feature {
    as_written: u64,
    /// With the object's own name cut out of the text, since that may change with a rename.
    without_name: u64,
}

/// The content of an object, without its type, metadata and status.
#[derive(Default)]
pub struct Features {
    scalars: Vec<Feature>,
    /// Both hashes of each scalar, sorted.
    hashes: Vec<u64>,
}

impl Features {
    pub fn of(object: &Object) -> Self {
        // Every path starts with the kind, so objects of different kinds share no feature.
        let root_path = FixedState::default().hash_one((object.group(), object.kind()));

        let mut scalars = Vec::new();
        for (key, value) in object.root().entries() {
            if !matches!(key, "apiVersion" | "kind" | "status" | "metadata") {
                collect(value, hash(root_path, key), object.name(), &mut scalars);
            }
        }
        scalars.sort_unstable();
        scalars.dedup();

        let mut hashes = Vec::with_capacity(2 * scalars.len());
        for scalar in &scalars {
            hashes.push(scalar.as_written);
            hashes.push(scalar.without_name);
        }
        hashes.sort_unstable();
        hashes.dedup();

        Self { scalars, hashes }
    }

    /// Whether there are so few that another object may agree on most of them by chance.
    pub fn are_few(&self) -> bool {
        self.scalars.len() < FEWEST_TELLING_FEATURES
    }

    /// The share of features in common, in thousandths.
    pub fn likeness(&self, other: &Self) -> u32 {
        let shared = self.scalars.iter().filter(|scalar| other.has(scalar));
        let total = self.scalars.len() + other.scalars.len();

        // A shared feature is in the total twice. `max(1)` avoids dividing by zero.
        (2 * FULL_LIKENESS as usize * shared.count() / total.max(1)) as u32
    }

    fn has(&self, feature: &Feature) -> bool {
        self.hashes.binary_search(&feature.as_written).is_ok()
            || self.hashes.binary_search(&feature.without_name).is_ok()
    }
}

/// Hashes a key or a value together with the hash of the path that leads to it.
fn hash(path: u64, text: &str) -> u64 {
    FixedState::default().hash_one((path, text))
}

/// Adds a feature for each scalar in `node`. The position of a list item is no part of its path.
fn collect(node: Node<'_>, path: u64, object_name: &str, features: &mut Vec<Feature>) {
    for (key, value) in node.entries() {
        collect(value, hash(path, key), object_name, features);
    }
    for item in node.items() {
        collect(item, path, object_name, features);
    }

    let text = node.text();
    if text.is_empty() {
        return;
    }

    let as_written = hash(path, text);
    let without_name = if !object_name.is_empty() && text.contains(object_name) {
        hash(path, &text.replace(object_name, ""))
    } else {
        as_written
    };
    features.push(Feature {
        as_written,
        without_name,
    });
}

/// An old and a new object that are alike enough to be the same object.
struct Rename {
    positions: IndexPair,
    score: u32,
}

/// The unpaired objects of one side, with the features of each at the same position.
struct Side<'s, 'a> {
    families: &'s [Family<'a>],
    features: Vec<Features>,
}

impl<'s, 'a> Side<'s, 'a> {
    /// An object that cannot be renamed into one of `other_side` gets no features.
    fn new(families: &'s [Family<'a>], other_side: &[Family<'_>]) -> Self {
        let other_kinds: HashSet<&str> = other_side.iter().map(|family| family[0].kind()).collect();

        let mut features = Vec::with_capacity(families.len());
        for family in families {
            let object = &family[0];
            if may_be_renamed(object) && other_kinds.contains(object.kind()) {
                features.push(Features::of(object));
            } else {
                features.push(Features::default());
            }
        }

        Self { families, features }
    }

    fn object(&self, position: usize) -> &'a Object {
        &self.families[position][0]
    }
}

/// A CRD's name is what it defines, so another name is another CRD.
fn may_be_renamed(object: &Object) -> bool {
    object.kind() != "CustomResourceDefinition"
}

/// The positions in `removed` and `added` of the objects that were renamed. The most alike come first.
pub fn renames(removed: &[Family<'_>], added: &[Family<'_>]) -> Vec<IndexPair> {
    let old = Side::new(removed, added);
    let new = Side::new(added, removed);

    let mut renames = renames_by_name(&old, &new);
    renames.extend(renames_by_content(&old, &new));
    renames.sort_by_key(|rename| (Reverse(rename.score), rename.positions));

    index_pair::greedy(renames.iter().map(|rename| rename.positions))
}

/// A ServiceAccount is little but its name. Where each side has one such object of a kind left and the names are alike
/// by [`name_likeness`], it was renamed.
fn renames_by_name(old: &Side<'_, '_>, new: &Side<'_, '_>) -> Vec<Rename> {
    let by_kind = index_pair::group_by(old.families, new.families, |object| {
        (object.group(), object.kind())
    });

    let mut renames = Vec::new();
    for group in by_kind.values() {
        if group.old.len() != 1 || group.new.len() != 1 {
            continue;
        }

        let positions = IndexPair {
            old: group.old[0],
            new: group.new[0],
        };
        let are_empty = old.features[positions.old].scalars.is_empty()
            && new.features[positions.new].scalars.is_empty();
        if !are_empty || !may_be_renamed(old.object(positions.old)) {
            continue;
        }

        let score = name_likeness(old.object(positions.old), new.object(positions.new));
        if score >= EMPTY_OBJECT_NAME_LIKENESS {
            renames.push(Rename { positions, score });
        }
    }
    renames
}

fn renames_by_content(old: &Side<'_, '_>, new: &Side<'_, '_>) -> Vec<Rename> {
    let mut old_by_hash: HashMap<u64, Vec<usize>> = HashMap::default();
    for (position, features) in old.features.iter().enumerate() {
        for hash in &features.hashes {
            old_by_hash.entry(*hash).or_default().push(position);
        }
    }

    let mut renames = Vec::new();
    for (new_position, features) in new.features.iter().enumerate() {
        for old_position in candidates(features, &old_by_hash) {
            let positions = IndexPair {
                old: old_position,
                new: new_position,
            };
            if let Some(score) = score(old, new, positions) {
                renames.push(Rename { positions, score });
            }
        }
    }
    renames
}

/// The positions of the old objects that have one of these features, counting only the rare features.
fn candidates(features: &Features, old_by_hash: &HashMap<u64, Vec<usize>>) -> Vec<usize> {
    let mut candidates = Vec::new();
    for hash in &features.hashes {
        if let Some(sharing) = old_by_hash.get(hash)
            && sharing.len() <= MOST_SHARING
        {
            candidates.extend_from_slice(sharing);
        }
    }

    candidates.sort_unstable();
    candidates.dedup();
    candidates.truncate(MOST_CANDIDATES);
    candidates
}

/// How good a rename two objects make, where their names count a tenth as much as their content.
/// `None` if they are too different.
fn score(old: &Side<'_, '_>, new: &Side<'_, '_>, positions: IndexPair) -> Option<u32> {
    let new_features = &new.features[positions.new];
    let of_content = new_features.likeness(&old.features[positions.old]);
    let of_names = name_likeness(old.object(positions.old), new.object(positions.new));

    // Two small objects agree on much by chance.
    let needed = if new_features.are_few() && of_names < SMALL_OBJECT_NAME_LIKENESS {
        FULL_LIKENESS
    } else {
        RENAME_LIKENESS
    };
    if of_content < needed {
        return None;
    }

    Some(of_content + of_names / 10)
}

/// How alike the names of two objects are, in thousandths.
pub fn name_likeness(old: &Object, new: &Object) -> u32 {
    let old_name = old.name();
    let new_name = new.name();
    if old_name.contains(new_name) || new_name.contains(old_name) {
        return CONTAINED_NAME_LIKENESS;
    }

    (f64::from(FULL_LIKENESS) * strsim::sorensen_dice(old_name, new_name)) as u32
}
