//! Matches the items of two lists: by key, as a set, or in order.

use std::collections::VecDeque;

use foldhash::{HashMap, HashSet};
use similar::{Algorithm, DiffOp};

use super::walk::{Trail, Walk};
use crate::diff::loops::{is_repeated, is_vague};
use crate::diff::pairing::items;
use crate::finding::Change;
use crate::model::{Node, Shape, Step, pattern};
use crate::template::hole;

/// Past this many candidate pairs, items are matched by equality and position alone.
const MOST_TRIED: usize = 4096;

/// For each item of upstream's, the position of its counterpart in ours.
type Matches = Vec<Option<usize>>;

struct Lists<'a> {
    theirs: Vec<Node<'a>>,
    ours: Vec<Node<'a>>,
    item: Shape<'a>,
}

impl<'a> Walk<'a, '_> {
    pub fn list(&mut self, theirs: Node<'a>, ours: Node<'a>, shape: Shape<'a>) {
        let lists = Lists {
            theirs: theirs.items().collect(),
            ours: ours.items().collect(),
            item: shape.item(),
        };
        let labels = |items: &[Node<'a>]| {
            items
                .iter()
                .map(|item| shape.item_label(*item))
                .collect::<Option<Vec<_>>>()
        };
        let is_declared = !shape.list_keys().is_empty();
        let labels = labels(&lists.theirs)
            .zip(labels(&lists.ours))
            .filter(|(theirs, ours)| is_declared || are_distinct(theirs) && are_distinct(ours));
        let (matches, is_reordered) = match &labels {
            Some((their_labels, our_labels)) => {
                let may_pair = |theirs: usize, ours: usize| {
                    self.may_pair(lists.theirs[theirs], lists.ours[ours])
                };
                let mut matches = by_label(their_labels, our_labels, may_pair);
                self.match_renamed_containers(
                    ours.name(),
                    [&lists.theirs, &lists.ours],
                    &mut matches,
                );
                let is_reordered =
                    order_differs(&lists, &matches, ours.name(), is_declared || shape.is_set());
                (matches, is_reordered)
            }
            None if is_declared || shape.is_set() => (self.as_sets(&lists), false),
            None if is_permutation(&lists) => return self.report(Change::Changed, theirs, ours),
            None => (self.in_order(&lists), false),
        };
        if is_reordered {
            let order = |labels: &[String]| {
                labels
                    .iter()
                    .map(|label| label.replace("name=", ""))
                    .collect::<Vec<_>>()
            };
            let shown = labels
                .as_ref()
                .map(|(theirs, ours)| [order(theirs).into(), order(ours).into()]);
            self.report_as(Change::Changed, theirs, ours, shown);
        }

        let step = |labels: Option<&Vec<String>>, index: usize| {
            Trail::Step(labels.map_or(Step::Index(index), |labels| {
                Step::Item(labels[index].clone())
            }))
        };
        let (their_labels, our_labels) =
            labels.as_ref().map(|(theirs, ours)| (theirs, ours)).unzip();
        let loops = |items: &[Node<'a>]| {
            items
                .iter()
                .copied()
                .filter(|item| is_repeated(*item))
                .collect::<Vec<_>>()
        };
        let (their_loops, our_loops) = (loops(&lists.theirs), loops(&lists.ours));
        let mut is_matched = vec![false; lists.ours.len()];
        for (index, (&item, counterpart)) in lists.theirs.iter().zip(matches).enumerate() {
            match counterpart {
                Some(own) => {
                    is_matched[own] = true;
                    let step = if our_labels.is_some() {
                        step(their_labels, index)
                    } else {
                        step(None, own)
                    };
                    self.below(step, |walk| {
                        if is_repeated(lists.ours[own])
                            && shape
                                .item_label(lists.ours[own])
                                .is_none_or(|label| hole::has_holes(&label))
                        {
                            walk.leave_to_hole(item, lists.ours[own]);
                        }
                        walk.node(item, lists.ours[own], lists.item);
                    });
                }
                None if !self.is_edited_copy && (item.is_splice() || is_repeated(item)) => {}
                None if !self.is_edited_copy
                    && (ours.is_open() && !self.is_fresh(item)
                        || our_loops.iter().any(|own| {
                            self.may_pair(item, *own) && self.may_be_one_item(item, *own, shape)
                        })) =>
                {
                    self.below(step(their_labels, index), |walk| {
                        walk.leave_to_hole(item, ours.lacking(""))
                    });
                }
                None => self.below(step(their_labels, index), |walk| {
                    walk.report(Change::Removed, item, ours.lacking(""))
                }),
            }
        }
        for (index, &item) in lists
            .ours
            .iter()
            .enumerate()
            .filter(|(index, _)| !is_matched[*index])
        {
            let is_supplied = theirs.is_open()
                || their_loops
                    .iter()
                    .any(|other| self.may_be_one_item(*other, item, shape));
            if self.is_edited_copy || !(is_supplied || item.is_splice() || is_repeated(item)) {
                self.below(step(our_labels, index), |walk| {
                    walk.report(Change::Added, theirs.lacking(""), item)
                });
            }
        }
    }

    pub fn is_fresh(&self, theirs: Node<'a>) -> bool {
        self.context
            .lineage
            .as_ref()
            .is_some_and(|lineage| lineage.is_fresh(theirs))
    }

    /// An item that upstream has just added is not what our older expression was written for.
    fn may_pair(&self, theirs: Node<'a>, ours: Node<'a>) -> bool {
        self.is_edited_copy || !is_vague(ours) || !self.is_fresh(theirs)
    }

    /// With a base, whether pairing two items would carry a change from one item into another.
    fn are_strangers(&self, theirs: Node<'a>, ours: Node<'a>) -> bool {
        match &self.context.lineage {
            Some(lineage) if lineage.is_fresh(theirs) => items::are_unrelated(theirs, ours),
            Some(lineage) if !lineage.is_known || lineage.is_changed(theirs) => {
                items::are_different(theirs, ours)
            }
            _ => false,
        }
    }

    /// Matches each item that upstream has changed with ours that comes from the same one, and takes both out of the
    /// positions that are left.
    fn match_cousins(
        &self,
        lists: &Lists<'a>,
        theirs: &mut Vec<usize>,
        ours: &mut Vec<usize>,
        matches: &mut Matches,
    ) {
        let Some(lineage) = &self.context.lineage else {
            return;
        };
        if theirs.len() * ours.len() > MOST_TRIED {
            return;
        }

        for &index in theirs.iter() {
            let is_cousin =
                |own: &usize| lineage.are_cousins(lists.theirs[index], lists.ours[*own]);
            matches[index] = ours.iter().position(is_cousin).map(|at| ours.remove(at));
        }
        theirs.retain(|index| matches[*index].is_none());
    }

    /// For an item that a loop writes, and one on the other side.
    fn may_be_one_item(&mut self, theirs: Node<'a>, ours: Node<'a>, list: Shape<'a>) -> bool {
        match list.item_label(theirs).zip(list.item_label(ours)) {
            Some((a, b)) => pattern::may_equal(&a, &b),
            None => self.distance(theirs, ours, list.item()) == 0,
        }
    }

    fn as_sets(&mut self, lists: &Lists<'a>) -> Matches {
        let mut waiting = HashMap::<u64, VecDeque<usize>>::default();
        lists.ours.iter().enumerate().for_each(|(index, item)| {
            waiting
                .entry(item.fingerprint())
                .or_default()
                .push_back(index)
        });
        let mut matches: Matches = lists
            .theirs
            .iter()
            .map(|item| waiting.get_mut(&item.fingerprint())?.pop_front())
            .collect();
        let mut theirs: Vec<usize> = (0..matches.len())
            .filter(|&index| matches[index].is_none())
            .collect();
        let mut ours: Vec<usize> = waiting.into_values().flatten().collect();
        ours.sort_unstable();
        self.match_cousins(lists, &mut theirs, &mut ours, &mut matches);
        self.match_closest(lists, &theirs, &ours, false, &mut matches);
        matches
    }

    fn in_order(&mut self, lists: &Lists<'a>) -> Matches {
        let fingerprints = |items: &[Node<'_>]| {
            items
                .iter()
                .map(|item| item.fingerprint())
                .collect::<Vec<_>>()
        };
        let operations = crate::text::align(
            Algorithm::Myers,
            &fingerprints(&lists.theirs),
            &fingerprints(&lists.ours),
        );
        let mut matches = vec![None; lists.theirs.len()];
        let lineage = self
            .context
            .lineage
            .as_ref()
            .filter(|_| !self.is_edited_copy);
        for operation in operations {
            let mut theirs: Vec<usize> = operation.old_range().collect();
            let mut ours: Vec<usize> = operation.new_range().collect();
            if matches!(operation, DiffOp::Equal { .. }) {
                theirs
                    .iter()
                    .zip(ours)
                    .for_each(|(theirs, ours)| matches[*theirs] = Some(ours));
                continue;
            }
            self.match_cousins(lists, &mut theirs, &mut ours, &mut matches);

            // With a base, it is known which items have no counterpart, wherever they stand.
            let (fresh, theirs): (Vec<usize>, Vec<usize>) = theirs
                .into_iter()
                .partition(|index| lineage.is_some_and(|it| it.is_fresh(lists.theirs[*index])));
            let is_out =
                |own: Node<'_>| lineage.is_some_and(|it| it.is_stale(own) || is_repeated(own));
            ours.retain(|index| !is_out(lists.ours[*index]));
            self.match_closest(lists, &fresh, &ours, false, &mut matches);
            let taken: HashSet<usize> = fresh.iter().filter_map(|index| matches[*index]).collect();
            ours.retain(|own| !taken.contains(own));
            let are_strangers =
                |(a, b): (&usize, &usize)| self.are_strangers(lists.theirs[*a], lists.ours[*b]);
            if theirs.len() == ours.len() && !theirs.iter().zip(&ours).any(are_strangers) {
                theirs
                    .iter()
                    .zip(ours)
                    .for_each(|(theirs, ours)| matches[*theirs] = Some(ours));
            } else {
                self.match_closest(lists, &theirs, &ours, true, &mut matches);
            }
        }
        matches
    }

    /// Matches leftovers that mean the same, and then those that are mostly the same.
    fn match_closest(
        &mut self,
        lists: &Lists<'a>,
        theirs: &[usize],
        ours: &[usize],
        in_order: bool,
        matches: &mut Matches,
    ) {
        if theirs.len() * ours.len() > MOST_TRIED {
            return;
        }
        let mut scored = Vec::new();
        for (&a, &b) in theirs.iter().flat_map(|a| ours.iter().map(move |b| (a, b))) {
            let (their_item, our_item) = (lists.theirs[a], lists.ours[b]);
            if !self.may_pair(their_item, our_item) || self.are_strangers(their_item, our_item) {
                continue;
            }
            let distance = self.distance(their_item, our_item, lists.item);
            let same_option =
                || option_name(their_item).is_some_and(|name| option_name(our_item) == Some(name));
            let lost_hole = self.is_edited_copy
                && their_item.is_unknown()
                && pattern::may_equal(their_item.text(), our_item.text());
            if distance == 0
                || distance < their_item.len().min(our_item.len())
                || same_option()
                || lost_hole
            {
                // What fits anything is the last resort, where an edit may follow from the match.
                scored.push((
                    (
                        self.context.lineage.is_some() && is_vague(our_item),
                        distance,
                    ),
                    a,
                    b,
                ));
            }
        }
        scored.sort_unstable();
        let mut chosen: Vec<(usize, usize)> = Vec::new();
        for (_, a, b) in scored {
            if chosen
                .iter()
                .all(|&(c, d)| c != a && d != b && (!in_order || (c < a) == (d < b)))
            {
                chosen.push((a, b));
                matches[a] = Some(b);
            }
        }
    }
}

/// The `--flag` of `--flag=value`.
fn option_name(item: Node<'_>) -> Option<&str> {
    item.text().split_once('=').map(|(name, _)| name)
}

fn are_distinct(labels: &[String]) -> bool {
    labels.iter().collect::<HashSet<_>>().len() == labels.len()
}

fn is_permutation(lists: &Lists<'_>) -> bool {
    let fingerprints = |items: &[Node<'_>]| {
        items
            .iter()
            .map(|item| item.fingerprint())
            .collect::<Vec<_>>()
    };
    if lists.theirs.len() != lists.ours.len() {
        return false;
    }
    let (mut theirs, mut ours) = (fingerprints(&lists.theirs), fingerprints(&lists.ours));
    let is_same_order = theirs == ours;
    theirs.sort_unstable();
    ours.sort_unstable();
    !is_same_order && theirs == ours
}

fn by_label(
    theirs: &[String],
    ours: &[String],
    may_pair: impl Fn(usize, usize) -> bool,
) -> Matches {
    let mut waiting = HashMap::<&str, VecDeque<usize>>::default();
    ours.iter()
        .enumerate()
        .for_each(|(index, label)| waiting.entry(label).or_default().push_back(index));
    let mut matches: Matches = theirs
        .iter()
        .map(|label| waiting.get_mut(label.as_str())?.pop_front())
        .collect();
    let mut left: Vec<usize> = waiting.into_values().flatten().collect();
    left.sort_unstable();
    if left.len() * matches.iter().filter(|found| found.is_none()).count() <= MOST_TRIED {
        for (index, found) in matches
            .iter_mut()
            .enumerate()
            .filter(|(_, found)| found.is_none())
        {
            let fits = |own: &usize| {
                pattern::may_equal(&theirs[index], &ours[*own]) && may_pair(index, *own)
            };
            *found = left.iter().position(fits).map(|at| left.remove(at));
        }
    }
    matches
}

/// Whether matched items changed places in a way that has an effect.
fn order_differs(lists: &Lists<'_>, matches: &Matches, name: &str, is_unordered: bool) -> bool {
    if matches.iter().flatten().is_sorted() {
        return false;
    }
    match name {
        "initContainers" => true,
        // `$(NAME)` expands only when NAME comes earlier.
        "env" => {
            let named = lists
                .theirs
                .iter()
                .enumerate()
                .map(|(index, item)| (item.get("name").text(), index));
            let positions: HashMap<&str, usize> = named.collect();
            lists.theirs.iter().enumerate().any(|(user, item)| {
                let Some(own_user) = matches[user] else {
                    return false;
                };
                let values = [item, &lists.ours[own_user]].map(|item| item.get("value").text());
                let references = values
                    .into_iter()
                    .flat_map(|value| value.split("$(").skip(1));
                let mut used = references.filter_map(|rest| positions.get(rest.split_once(')')?.0));
                used.any(|&used| {
                    matches[used].is_some_and(|own_used| (used < user) != (own_used < own_user))
                })
            })
        }
        _ => !is_unordered,
    }
}
