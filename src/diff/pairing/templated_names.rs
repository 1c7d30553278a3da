//! Pairs objects whose name or namespace has a hole, which is the value of a template expression
//! that is not known.
//!
//! `{{ prefix }}-web` fits `shop-web`, and doing so binds `prefix` to `shop`. Every old and new object that fit each
//! other are a candidate. The candidates with the most literal text in their names are taken first. Among equals, the
//! winner is the candidate whose bindings most other candidates share, and then the candidate whose objects are most
//! alike.

use std::cmp::Reverse;

use foldhash::HashMap;

use super::index_pair::{self, IndexPair};
use super::similarity::Features;
use super::state::Pairing;
use crate::diff::address::address;
use crate::model::{Family, Object, pattern, without_hash_suffix};
use crate::template::hole;

/// How alike, in thousandths, two objects must be for that to confirm a pair whose names prove
/// nothing.
const CONFIRMING_LIKENESS: u32 = 500;

/// An expression, and the text that the other side has in its place.
type Binding<'a> = (&'a str, &'a str);

/// An old and a new object whose identities fit.
struct Candidate<'a> {
    positions: IndexPair,
    /// The length of the literal text in the vaguer of the two names.
    literal_length: usize,
    likeness: u32,
    bindings: Vec<Binding<'a>>,
}

pub fn pair(pairing: &mut Pairing<'_>) {
    let mut unpaired = pairing.added.iter().chain(&pairing.removed);
    if !unpaired.any(|family| family.iter().any(has_templated_identity)) {
        return;
    }

    let mut candidates = find_candidates(pairing);
    let vague_fits = count_vague_fits(&candidates, pairing);

    sort_best_first(&mut candidates);
    let matches = index_pair::greedy(candidates.iter().map(|candidate| candidate.positions));

    pairing.accept_with_doubt(&matches, |old, new| is_doubtful(old, new, &vague_fits));
}

fn has_templated_identity(object: &Object) -> bool {
    hole::has_holes(object.name()) || hole::has_holes(object.namespace())
}

fn find_candidates<'a>(pairing: &Pairing<'a>) -> Vec<Candidate<'a>> {
    let old_objects = Index::new(&pairing.removed);
    let mut candidates = Vec::new();

    for (new, &new_family) in pairing.added.iter().enumerate() {
        for old in old_objects.may_fit(new_family) {
            let Some((old_form, new_form)) = fitting_forms(pairing.removed[old], new_family) else {
                continue;
            };
            candidates.push(Candidate::new(IndexPair { old, new }, old_form, new_form));
        }
    }
    candidates
}

/// The positions of objects by kind, and by name too, so that only a name with holes is tried
/// against all of its kind.
#[derive(Default)]
struct Index<'a> {
    by_kind: HashMap<&'a str, Vec<usize>>,
    /// The name is `None` where it is not literal.
    by_kind_and_name: HashMap<(&'a str, Option<&'a str>), Vec<usize>>,
}

impl<'a> Index<'a> {
    fn new(families: &[Family<'a>]) -> Self {
        let mut index = Self::default();

        for (position, &family) in families.iter().enumerate() {
            let kind = family[0].kind();
            index.by_kind.entry(kind).or_default().push(position);

            let key = (kind, literal_name(family));
            index
                .by_kind_and_name
                .entry(key)
                .or_default()
                .push(position);
        }
        index
    }

    /// The positions of the objects that are worth trying against this one.
    fn may_fit(&self, family: Family<'a>) -> impl Iterator<Item = usize> {
        let kind = family[0].kind();
        let lists = match literal_name(family) {
            Some(name) => [
                self.by_kind_and_name.get(&(kind, Some(name))),
                self.by_kind_and_name.get(&(kind, None)),
            ],
            None => [self.by_kind.get(kind), None],
        };

        lists.into_iter().flatten().flatten().copied()
    }
}

/// An object's name without a hash suffix. `None` if the name has a hole, or differs between the renderings of its
/// template.
fn literal_name(family: Family<'_>) -> Option<&str> {
    let name = family[0].name();
    if hole::has_holes(name) || family.iter().any(|form| form.name() != name) {
        return None;
    }

    Some(without_hash_suffix(name))
}

/// The first old and new rendering of an object whose identities fit.
fn fitting_forms<'a>(old: Family<'a>, new: Family<'a>) -> Option<(&'a Object, &'a Object)> {
    for old_form in old {
        for new_form in new {
            if identities_fit(old_form, new_form) {
                return Some((old_form, new_form));
            }
        }
    }
    None
}

/// Whether the holes can be filled so that two objects of one kind have the same API group, name
/// and namespace.
fn identities_fit(old: &Object, new: &Object) -> bool {
    let groups_fit = old.group() == new.group()
        || hole::has_holes(&old.identity.api_version)
        || hole::has_holes(&new.identity.api_version);
    if !groups_fit {
        return false;
    }

    let old_name = without_hash_suffix(old.name());
    let new_name = without_hash_suffix(new.name());
    if !pattern::may_equal(old_name, new_name) {
        return false;
    }

    pattern::may_equal(old.namespace(), new.namespace())
        || may_take_namespace_of(old, new)
        || may_take_namespace_of(new, old)
}

/// Whether `object` has no namespace and may be deployed to the namespace of `other`. With equal names and a literal
/// namespace no hole is involved, so that pair is left to the step that ignores namespaces.
fn may_take_namespace_of(object: &Object, other: &Object) -> bool {
    object.namespace().is_empty()
        && (hole::has_holes(other.namespace()) || object.name() != other.name())
}

impl<'a> Candidate<'a> {
    fn new(positions: IndexPair, old: &'a Object, new: &'a Object) -> Self {
        let mut bindings = bind(old.name(), new.name());
        bindings.extend(bind(old.namespace(), new.namespace()));

        let old_length = pattern::literal_length(old.name());
        let new_length = pattern::literal_length(new.name());

        Self {
            positions,
            literal_length: old_length.min(new_length),
            likeness: Features::of(old).likeness(&Features::of(new)),
            bindings,
        }
    }
}

/// The value that each hole of one text must have to match the other text. Empty unless exactly one of them has holes.
fn bind<'a>(old: &'a str, new: &'a str) -> Vec<Binding<'a>> {
    let bindings = match (hole::has_holes(old), hole::has_holes(new)) {
        (true, false) => pattern::bind(old, new),
        (false, true) => pattern::bind(new, old),
        _ => None,
    };
    bindings.unwrap_or_default()
}

fn sort_best_first(candidates: &mut [Candidate<'_>]) {
    // Each candidate votes for its bindings, and the value that most names agree on is probably the
    // true one.
    let mut votes: HashMap<Binding<'_>, usize> = HashMap::default();
    for candidate in candidates.iter() {
        for binding in &candidate.bindings {
            *votes.entry(*binding).or_default() += 1;
        }
    }

    candidates.sort_by_cached_key(|candidate| {
        let support: usize = candidate.bindings.iter().map(|bound| votes[bound]).sum();
        Reverse((candidate.literal_length, support, candidate.likeness))
    });
}

/// By the address of each object, the number of its candidates in which one of the two names is all expression.
fn count_vague_fits(candidates: &[Candidate<'_>], pairing: &Pairing<'_>) -> HashMap<usize, usize> {
    let mut counts = HashMap::default();

    for candidate in candidates {
        if candidate.literal_length == 0 {
            let old = &pairing.removed[candidate.positions.old][0];
            let new = &pairing.added[candidate.positions.new][0];
            *counts.entry(address(old)).or_default() += 1;
            *counts.entry(address(new)).or_default() += 1;
        }
    }
    counts
}

/// A name that is all expression fits any other, which proves nothing when there is a choice. The
/// content must decide.
fn is_doubtful(old: &Object, new: &Object, vague_fits: &HashMap<usize, usize>) -> bool {
    let is_all_expression = |object: &Object| pattern::literal_length(object.name()) == 0;
    if !is_all_expression(old) && !is_all_expression(new) {
        return false;
    }

    let fit_count = |object: &Object| vague_fits.get(&address(object)).copied().unwrap_or(0);
    let has_choice = fit_count(old) > 1 || fit_count(new) > 1;

    has_choice && Features::of(old).likeness(&Features::of(new)) < CONFIRMING_LIKENESS
}
