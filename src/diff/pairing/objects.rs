//! Decides which object of ours is which of upstream's, from the surest evidence to the weakest.

use std::collections::VecDeque;
use std::hash::Hash;

use foldhash::HashMap;

use super::evidence;
use super::outcome::Pairing;
use super::release::Release;
use super::similarity::{self, Features};
use super::successors;
use crate::diff::address::address;
use crate::diff::context::{Context, is_generated_kind};
use crate::diff::mapping::takes_prefix;
use crate::model::{Bundle, Family, Key, Object, pattern, without_hash_suffix};
use crate::template::hole;

pub fn pair<'a>(upstream: &'a Bundle, ours: &'a Bundle, context: &Context<'a>) -> Pairing<'a> {
    let mut pairing = Pairing {
        pairs: Vec::new(),
        added: ours.families().collect(),
        removed: upstream.families().collect(),
    };
    let key = |object: &'a Object| -> Key<'a> {
        let (group, kind, namespace, name) = object.identity.key();
        let namespace = if namespace == context.default_namespace {
            &kind[..0]
        } else {
            namespace
        };
        (
            group,
            kind,
            namespace,
            if is_generated_kind(object) {
                without_hash_suffix(name)
            } else {
                name
            },
        )
    };
    super::stated::pair_matches(&mut pairing, context);
    if let Some(mapper) = &context.mapper {
        let placed = |object: &'a Object, namespace: &'a str, name: &str| {
            (
                object.group(),
                object.kind(),
                namespace,
                without_hash_suffix(name).to_owned(),
            )
        };
        pairing.by_keys(
            |theirs| {
                placed(
                    theirs,
                    mapper.namespace(theirs.namespace()),
                    &mapper.name(theirs),
                )
            },
            |ours| placed(ours, ours.namespace(), ours.name()),
        );
    }
    pairing.by_key(|object| object.identity.key());
    pairing.by_key(key);
    if let Some(lineage) = &context.lineage {
        pairing.by_descent(&lineage.cousins);
    }
    pairing.through_holes();
    pairing.by_key(|object| (object.group(), object.kind(), key(object).3));
    let release = pairing
        .has_both_left()
        .then(|| Release::of(context.release_name, [upstream, ours]))
        .flatten();
    // A CRD's name is what it defines, so another name is another CRD.
    let or_name = |object: &'a Object, words| {
        if takes_prefix(object) {
            words
        } else {
            vec![object.name()]
        }
    };
    if let Some(release) = &release {
        pairing.by_key(|object| {
            (
                object.group(),
                object.kind(),
                or_name(object, release.own_words(object)),
            )
        });
        pairing.by_key(|object| {
            (
                object.group(),
                object.kind(),
                or_name(object, release.stem(object)),
            )
        });
    }
    let is_doubtful =
        |theirs: &Object, own: &Object| !evidence::is_one_object([theirs, own], [upstream, ours]);
    if context.has_base {
        let mut renames = similarity::renames(&pairing.removed, &pairing.added);
        renames.retain(|&(theirs, own)| {
            !is_doubtful(&pairing.removed[theirs][0], &pairing.added[own][0])
        });
        pairing.take(renames, |_, _| false);
        pairing.by_key(|object| (successors::sort_of(object), key(object).3));
        if let Some(release) = &release {
            pairing.by_key(|object| {
                (
                    successors::sort_of(object),
                    or_name(object, release.stem(object)),
                )
            });
        }
        // Between upstream and ours, the base has already said what succeeds what.
        if context
            .lineage
            .as_ref()
            .is_none_or(|lineage| !lineage.is_known)
        {
            pairing.take(
                successors::find(&pairing.removed, &pairing.added, [upstream, ours]),
                |_, _| false,
            );
        }
    }
    pairing.take(
        similarity::renames(&pairing.removed, &pairing.added),
        is_doubtful,
    );
    pairing
}

impl<'a> Pairing<'a> {
    fn has_both_left(&self) -> bool {
        !self.removed.is_empty() && !self.added.is_empty()
    }

    /// Pairs these positions in `removed` and `added`.
    fn take(
        &mut self,
        matches: Vec<(usize, usize)>,
        is_doubtful: impl Fn(&Object, &Object) -> bool,
    ) {
        for &(theirs, ours) in &matches {
            let (theirs, ours) = (
                std::mem::take(&mut self.removed[theirs]),
                std::mem::take(&mut self.added[ours]),
            );
            self.pairs
                .push((theirs, ours, is_doubtful(&theirs[0], &ours[0])));
        }
        self.removed.retain(|family| !family.is_empty());
        self.added.retain(|family| !family.is_empty());
    }

    fn by_descent(&mut self, cousins: &HashMap<usize, (usize, bool)>) {
        let positions: HashMap<usize, usize> = self
            .added
            .iter()
            .map(|family| address(&family[0]))
            .zip(0..)
            .collect();
        let cousin = |(theirs, family): (usize, &Family<'_>)| {
            Some((
                theirs,
                *positions.get(&cousins.get(&address(&family[0]))?.0)?,
            ))
        };
        self.take(
            self.removed.iter().enumerate().filter_map(cousin).collect(),
            |theirs, _| cousins[&address(theirs)].1,
        );
    }

    fn by_key<K: Hash + Eq>(&mut self, key: impl Fn(&'a Object) -> K) {
        self.by_keys(&key, &key);
    }

    fn by_keys<K: Hash + Eq>(
        &mut self,
        their_key: impl Fn(&'a Object) -> K,
        key: impl Fn(&'a Object) -> K,
    ) {
        /// How many namesakes are searched for the most alike.
        const MOST_COMPARED: usize = 16;
        let mut waiting = HashMap::<K, VecDeque<usize>>::default();
        for (index, family) in self.removed.iter().enumerate() {
            waiting
                .entry(their_key(&family[0]))
                .or_default()
                .push_back(index);
        }
        let mut matches = Vec::new();
        for (index, family) in self.added.iter().enumerate() {
            let Some(candidates) = waiting.get_mut(&key(&family[0])) else {
                continue;
            };
            let mut best = 0;
            if candidates.len() > 1 {
                let ours = Features::of(&family[0]);
                let likeness = |&at: &usize| {
                    let theirs = &self.removed[candidates[at]][0];
                    (
                        theirs.root().is_identical(family[0].root()),
                        Features::of(theirs).likeness(&ours),
                    )
                };
                best = (0..candidates.len().min(MOST_COMPARED))
                    .rev()
                    .max_by_key(likeness)
                    .unwrap_or(0);
            }
            matches.extend(candidates.remove(best).map(|theirs| (theirs, index)));
        }
        self.take(matches, |_, _| false);
    }

    /// Pairs names that fit, the most literal first. What they bind settles the vaguer ones.
    fn through_holes(&mut self) {
        let has_holes = |family: &Family<'_>| {
            family
                .iter()
                .any(|o| hole::has_holes(o.name()) || hole::has_holes(o.namespace()))
        };
        if !self.added.iter().chain(&self.removed).any(has_holes) {
            return;
        }
        // By kind, and by name too where that is known, so that only names with holes are tried against all.
        let literal_name = |family: Family<'a>| {
            let name = family[0].name();
            (!hole::has_holes(name) && family.iter().all(|form| form.name() == name))
                .then(|| without_hash_suffix(name))
        };
        let (mut by_kind, mut by_name) = (
            HashMap::<_, Vec<usize>>::default(),
            HashMap::<_, Vec<usize>>::default(),
        );
        for (index, family) in self.removed.iter().enumerate() {
            by_kind.entry(family[0].kind()).or_default().push(index);
            by_name
                .entry((family[0].kind(), literal_name(family)))
                .or_default()
                .push(index);
        }
        let mut candidates = Vec::new();
        for (ours, family) in self.added.iter().enumerate() {
            let (kind, name) = (family[0].kind(), literal_name(family));
            let groups = if name.is_some() {
                [by_name.get(&(kind, name)), by_name.get(&(kind, None))]
            } else {
                [by_kind.get(kind), None]
            };
            for &theirs in groups.into_iter().flatten().flatten() {
                let mut forms = self.removed[theirs]
                    .iter()
                    .flat_map(|a| family.iter().map(move |b| (a, b)));
                if let Some((a, b)) = forms.find(|(a, b)| identities_fit(a, b)) {
                    candidates.push(Candidate::new(theirs, ours, a, b));
                }
            }
        }
        // A name that is all expression fits any other, which proves nothing when there is a choice.
        let mut choices = HashMap::<usize, usize>::default();
        for candidate in candidates.iter().filter(|candidate| candidate.literal == 0) {
            let sides = [self.removed[candidate.theirs], self.added[candidate.ours]];
            sides
                .iter()
                .for_each(|family| *choices.entry(address(&family[0])).or_default() += 1);
        }
        self.take(choose(candidates), |theirs, ours| {
            [theirs, ours]
                .iter()
                .any(|it| pattern::literal_length(it.name()) == 0)
                && [theirs, ours]
                    .iter()
                    .any(|it| choices.get(&address(it)) > Some(&1))
                && Features::of(theirs).likeness(&Features::of(ours)) < 500
        });
    }
}

fn identities_fit(a: &Object, b: &Object) -> bool {
    let groups_fit = a.group() == b.group()
        || [a, b]
            .iter()
            .any(|o| hole::has_holes(&o.identity.api_version));
    let unplaced = |a: &Object, b: &Object| {
        a.namespace().is_empty() && (hole::has_holes(b.namespace()) || a.name() != b.name())
    };
    groups_fit
        && pattern::may_equal(without_hash_suffix(a.name()), without_hash_suffix(b.name()))
        && (pattern::may_equal(a.namespace(), b.namespace()) || unplaced(a, b) || unplaced(b, a))
}

struct Candidate<'a> {
    theirs: usize,
    ours: usize,
    literal: usize,
    likeness: u32,
    bindings: Vec<(&'a str, &'a str)>,
}

impl<'a> Candidate<'a> {
    fn new(theirs: usize, ours: usize, a: &'a Object, b: &'a Object) -> Self {
        let bind = |a: &'a str, b: &'a str| match (hole::has_holes(a), hole::has_holes(b)) {
            (true, false) => pattern::bind(a, b),
            (false, true) => pattern::bind(b, a),
            _ => None,
        };
        let bindings = [bind(a.name(), b.name()), bind(a.namespace(), b.namespace())]
            .into_iter()
            .flatten()
            .flatten();
        Self {
            theirs,
            ours,
            literal: pattern::literal_length(a.name()).min(pattern::literal_length(b.name())),
            likeness: Features::of(a).likeness(&Features::of(b)),
            bindings: bindings.collect(),
        }
    }
}

fn choose(mut candidates: Vec<Candidate<'_>>) -> Vec<(usize, usize)> {
    // Each candidate votes for its bindings, and the value that most names agree on is probably the true one.
    let mut votes = HashMap::<(&str, &str), usize>::default();
    candidates
        .iter()
        .flat_map(|c| &c.bindings)
        .for_each(|binding| *votes.entry(*binding).or_default() += 1);
    let support = |candidate: &Candidate<'_>| {
        candidate
            .bindings
            .iter()
            .map(|binding| votes[binding])
            .sum::<usize>()
    };
    candidates.sort_by_cached_key(|c| std::cmp::Reverse((c.literal, support(c), c.likeness)));
    let (mut theirs, mut ours) = (foldhash::HashSet::default(), foldhash::HashSet::default());
    let is_free = |c: &Candidate<'_>| {
        !theirs.contains(&c.theirs)
            && !ours.contains(&c.ours)
            && theirs.insert(c.theirs)
            && ours.insert(c.ours)
    };
    candidates
        .into_iter()
        .filter(is_free)
        .map(|c| (c.theirs, c.ours))
        .collect()
}
