//! Checks that an edit obeys the laws of a merge: above all, that it changes nothing that upstream did not change. The
//! check uses the `meaning` module and not `diff`, so that it does not share the planner's blind spots.
//!
//! Ours is the user's copy of upstream, and the base is the release that ours last followed. A `Family` has an object's
//! forms, one for each way that its template's branches make it read.

use foldhash::HashMap;
use rayon::prelude::*;

use super::blame::PlannedEdits;
use crate::diff::{Comparison, Held};
use crate::edit::{Refusal, VerifyError};
use crate::meaning::{Meaning, Merge};
use crate::model::{Bundle, Crds, Family, Node, Object, Path};

const BREACH: Refusal = Refusal("the edit would also change something that upstream did not");

/// What is to become of one of our objects.
#[derive(Clone, Copy)]
pub enum Goal<'a> {
    /// It takes some of upstream's changes. `base` is empty where the object is new upstream.
    Follow {
        base: Family<'a>,
        upstream: Family<'a>,
    },
    Remove,
    /// It follows no release, and its planner checks the result.
    Rewrite,
}

/// The goals of one round of edits. An object that has no goal must stay as it is.
#[derive(Default)]
pub struct Goals<'a> {
    by_object: HashMap<*const Object, Goal<'a>>,
    /// The parts of an object that hold a copy of another object, as a ClusterServiceVersion holds a Deployment. Each
    /// follows that object.
    parts: HashMap<*const Object, Vec<PartGoal<'a>>>,
    /// The old text of each value that the pass changes in a values or vars file. Its other uses may follow.
    pub replaced_values: Vec<&'a str>,
}

#[derive(Clone, Copy)]
pub struct PartGoal<'a> {
    pub held: &'a Held<'a>,
    /// `--take upstream` gives up an edit of ours in it, as if ours were the base.
    pub is_taken_over: bool,
}

impl<'a> Goals<'a> {
    pub fn set_for_part(&mut self, holder: &Object, goal: PartGoal<'a>) {
        let parts = self.parts.entry(holder).or_default();
        match parts
            .iter_mut()
            .find(|part| part.held.path == goal.held.path)
        {
            Some(part) => part.is_taken_over |= goal.is_taken_over,
            None => parts.push(goal),
        }
    }

    /// `ours` is the first form of an object in the draft.
    pub fn set(&mut self, ours: &Object, goal: Goal<'a>) {
        self.by_object.insert(ours, goal);
    }

    fn of(&self, ours: Family<'_>) -> Option<Goal<'a>> {
        self.by_object.get(&ours.as_ptr()).copied()
    }
}

/// One of our objects before and after an edit.
struct Edited<'a> {
    before: Family<'a>,
    after: Family<'a>,
    base: Family<'a>,
    upstream: Family<'a>,
}

/// The breaches in `result`, which compares our objects before the edit with `edited`. Only its pairing is used.
pub fn verify<'a>(
    result: &Comparison<'a>,
    edited: &Bundle,
    goals: &Goals<'a>,
    edits: &PlannedEdits<'_>,
    crds: &'a Crds<'a>,
) -> Vec<VerifyError> {
    let mut changed = Vec::new();
    for pair in &result.pairs {
        if pair.is_doubtful || is_identical(pair.old, pair.new) {
            continue;
        }

        let (base, upstream) = match goals.of(pair.old) {
            Some(Goal::Follow { base, upstream }) => (base, upstream),
            Some(Goal::Remove | Goal::Rewrite) => continue,
            None => (Family::default(), Family::default()),
        };
        changed.push(Edited {
            before: pair.old,
            after: pair.new,
            base,
            upstream,
        });
    }

    let replaced_values = &goals.replaced_values;
    let check = |object: &Edited<'a>| breaches(object, replaced_values, crds);
    let breached: Vec<Vec<Path>> = changed.par_iter().map(check).collect();

    let mut errors = Vec::new();
    for (object, mut paths) in changed.iter().zip(breached) {
        for part in goals
            .parts
            .get(&object.before.as_ptr())
            .into_iter()
            .flatten()
        {
            paths.retain(|path| !path.overlaps(&part.held.path));
            if !is_part_lawful(object, part, crds) {
                paths.push(part.held.path.clone());
            }
        }

        for path in paths {
            errors.push(edits.blame(&object.before[0].identity, &path, BREACH));
        }
    }

    for &lost in &result.removed {
        if !may_go(lost, goals, edited) {
            errors.push(edits.blame(&lost[0].identity, &Path::default(), BREACH));
        }
    }
    errors
}

/// Whether both are the same trees. A `false` only means that they must be compared in full.
pub fn is_identical(one: Family<'_>, other: Family<'_>) -> bool {
    one.len() == other.len()
        && one
            .iter()
            .zip(other)
            .all(|(a, b)| a.root().is_identical(b.root()))
}

/// The paths at which one object's edit broke a law.
fn breaches<'a>(object: &Edited<'a>, replaced_values: &[&str], crds: &'a Crds<'a>) -> Vec<Path> {
    let base = Meaning::of(object.base, crds);
    let upstream = Meaning::of(object.upstream, crds);
    let before = Meaning::of(object.before, crds);
    let after = Meaning::of(object.after, crds);

    let uses_replaced_value = |leaf: Node<'_>| {
        let mut nodes = leaf.descendants().chain([leaf]);
        nodes.any(|node| {
            replaced_values
                .iter()
                .any(|value| node.text().contains(value))
        })
    };
    let nodes = Merge::new(&base, &upstream).breaches(&before, &after, &uses_replaced_value);

    let families = [object.before, object.after, object.upstream];
    let mut paths: Vec<Path> = nodes
        .into_iter()
        .map(|node| path_among(&families, node))
        .collect();
    paths.sort();
    paths.dedup();
    paths
}

/// Checks a part of an object against the laws, as if it were the objects that it is a copy of.
fn is_part_lawful(holder: &Edited<'_>, goal: &PartGoal<'_>, crds: &Crds<'_>) -> bool {
    let sources = &goal.held.sources;
    let base: Vec<Object> = sources.iter().map(|source| source.base.clone()).collect();
    let upstream: Vec<Object> = sources
        .iter()
        .filter_map(|source| source.upstream.cloned())
        .collect();

    let before = parts_at(holder.before, &goal.held.path, &base[0]);
    let after = parts_at(holder.after, &goal.held.path, &base[0]);
    // Once it is removed, the next item of its list may have its path.
    if upstream.is_empty() && !base[0].at("rules").exists() {
        return true;
    }

    let base = if goal.is_taken_over { &before } else { &base };
    let part = Edited {
        before: &before,
        after: &after,
        base,
        upstream: &upstream,
    };
    breaches(&part, &[], crds).is_empty()
}

/// The mapping at a path in each form of a holder, as an object with the identity of `like`.
fn parts_at(holder: Family<'_>, path: &Path, like: &Object) -> Vec<Object> {
    let mut parts = Vec::new();
    for form in holder {
        let node = form
            .root()
            .descendants()
            .find(|node| node.is_map() && form.path_of(*node) == *path);
        parts.extend(node.map(|node| form.part(node, like)));
    }
    parts
}

/// The path of a node that lies in some form of one of these objects.
pub fn path_among(families: &[Family<'_>], node: Node<'_>) -> Path {
    for form in families.iter().copied().flatten() {
        if std::ptr::eq(&*form.document, node.document()) {
            return form.path_of(node);
        }
    }
    Path::default()
}

/// Whether an edit may leave no object in the place of this one.
fn may_go(lost: Family<'_>, goals: &Goals<'_>, edited: &Bundle) -> bool {
    match goals.of(lost) {
        Some(Goal::Remove | Goal::Rewrite) => true,
        // It may have taken upstream's new name, unless it had that name already.
        Some(Goal::Follow { upstream, .. }) => {
            let key = lost[0].identity.key();
            key != upstream[0].identity.key() || edited.find(key).is_some()
        }
        None => false,
    }
}
