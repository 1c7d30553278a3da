//! Compares two lists: matches their items, compares each matched pair, and reports the rest as
//! added or removed.
//!
//! Items that have a key, as containers have their `name`, are matched by it. Other lists are
//! matched as sets if the schema says so, and otherwise in order.
//!
//! In a template, a loop or an expression may write any number of items. An item that the other
//! side has is then no difference if that loop or expression may supply it.

use foldhash::HashSet;
use serde_json::Value;

use super::item_matching::{Items, Labels, Matches};
use super::list_order::{is_permutation, order_differs};
use super::walk::{Trail, Walk};
use crate::diff::loops::is_repeated;
use crate::finding::Change;
use crate::model::{Node, Shape, Step, pattern};
use crate::template::hole;

/// The key of a missing list item, since items have no keys.
const NO_KEY: &str = "";

/// The two lists that are being compared.
struct Lists<'a> {
    old: Node<'a>,
    new: Node<'a>,
    shape: Shape<'a>,
    items: Items<'a>,
    /// `None` if the items have no keys that tell them apart.
    labels: Option<Labels>,
}

impl<'a> Lists<'a> {
    fn new(old: Node<'a>, new: Node<'a>, shape: Shape<'a>) -> Self {
        let items = Items {
            old: old.items().collect(),
            new: new.items().collect(),
            shape: shape.item(),
        };
        let labels = labels_of(&items, shape);

        Self {
            old,
            new,
            shape,
            items,
            labels,
        }
    }

    /// Whether the schema says that the order of the items means nothing.
    fn is_unordered(&self) -> bool {
        !self.shape.list_keys().is_empty() || self.shape.is_set()
    }

    /// The step to an item that only the old list has.
    fn old_step(&self, old_index: usize) -> Trail<'a> {
        match &self.labels {
            Some(labels) => Trail::Step(Step::Item(labels.old[old_index].clone())),
            None => Trail::Step(Step::Index(old_index)),
        }
    }

    /// The step to an item that only the new list has.
    fn new_step(&self, new_index: usize) -> Trail<'a> {
        match &self.labels {
            Some(labels) => Trail::Step(Step::Item(labels.new[new_index].clone())),
            None => Trail::Step(Step::Index(new_index)),
        }
    }

    /// The step to an item that both lists have: its old label, or else its new position.
    fn matched_step(&self, old_index: usize, new_index: usize) -> Trail<'a> {
        if self.labels.is_some() {
            self.old_step(old_index)
        } else {
            self.new_step(new_index)
        }
    }
}

impl<'a> Walk<'a, '_> {
    /// Compares two lists. `shape` is what the schema says about them.
    pub fn list(&mut self, old: Node<'a>, new: Node<'a>, shape: Shape<'a>) {
        let lists = Lists::new(old, new, shape);

        let matches = match &lists.labels {
            Some(labels) => self.match_keyed_items(&lists, labels),
            None if lists.is_unordered() => self.match_as_sets(&lists.items),
            None if is_permutation(&lists.items) => {
                self.report(Change::Changed, old, new);
                return;
            }
            None => self.match_in_order(&lists.items),
        };

        self.compare_old_items(&lists, &matches);
        self.report_added_items(&lists, &matches);
    }

    /// Matches items by their labels, and reports a change of their order that has an effect.
    fn match_keyed_items(&mut self, lists: &Lists<'a>, labels: &Labels) -> Matches {
        let items = &lists.items;
        let list_name = lists.new.name();

        let mut matches = self.match_by_label(items, labels);
        self.match_renamed_containers(list_name, &items.old, &items.new, &mut matches);

        if order_differs(items, &matches, list_name, lists.is_unordered()) {
            let shown = [shown_order(&labels.old), shown_order(&labels.new)];
            self.report_shown(lists.old, lists.new, shown);
        }
        matches
    }

    /// Compares each old item with its match, or else reports that it is gone.
    fn compare_old_items(&mut self, lists: &Lists<'a>, matches: &Matches) {
        let new_loops = written_by_loops(&lists.items.new);

        for (old_index, &old_item) in lists.items.old.iter().enumerate() {
            let Some(new_index) = matches[old_index] else {
                self.report_removed_item(lists, old_index, &new_loops);
                continue;
            };

            let new_item = lists.items.new[new_index];
            self.below(lists.matched_step(old_index, new_index), |walk| {
                if may_be_any_item(new_item, lists.shape) {
                    walk.leave_to_hole(old_item, new_item);
                }
                walk.node(old_item, new_item, lists.items.shape);
            });
        }
    }

    /// Reports an old item that has no match, unless a template explains that.
    fn report_removed_item(&mut self, lists: &Lists<'a>, old_index: usize, new_loops: &[Node<'a>]) {
        let item = lists.items.old[old_index];
        if !self.is_same_template && may_write_nothing(item) {
            return;
        }

        let may_be_supplied = !self.is_same_template && self.new_may_supply(lists, item, new_loops);
        let lacking = lists.new.lacking(NO_KEY);
        self.below(lists.old_step(old_index), |walk| {
            if may_be_supplied {
                walk.leave_to_hole(item, lacking);
            } else {
                walk.report(Change::Removed, item, lacking);
            }
        });
    }

    /// Reports each new item that has no match, unless a template explains that.
    fn report_added_items(&mut self, lists: &Lists<'a>, matches: &Matches) {
        let old_loops = written_by_loops(&lists.items.old);

        let mut is_matched = vec![false; lists.items.new.len()];
        for &new_index in matches.iter().flatten() {
            is_matched[new_index] = true;
        }

        for (new_index, &item) in lists.items.new.iter().enumerate() {
            if is_matched[new_index] {
                continue;
            }
            if !self.is_same_template
                && (may_write_nothing(item) || self.old_may_supply(lists, item, &old_loops))
            {
                continue;
            }

            self.below(lists.new_step(new_index), |walk| {
                walk.report(Change::Added, lists.old.lacking(NO_KEY), item)
            });
        }
    }

    /// Whether an expression or a loop in the new list may write this old item.
    fn new_may_supply(&mut self, lists: &Lists<'a>, old: Node<'a>, new_loops: &[Node<'a>]) -> bool {
        if lists.new.is_open() && !self.is_added_upstream(old) {
            return true;
        }

        new_loops
            .iter()
            .any(|&new| self.may_match(old, new) && self.may_be_same_item(old, new, lists.shape))
    }

    /// Whether an expression or a loop in the old list may write this new item.
    fn old_may_supply(&mut self, lists: &Lists<'a>, new: Node<'a>, old_loops: &[Node<'a>]) -> bool {
        if lists.old.is_open() {
            return true;
        }

        old_loops
            .iter()
            .any(|&old| self.may_be_same_item(old, new, lists.shape))
    }

    /// Whether an item that a loop writes can be this item of the other side.
    fn may_be_same_item(&mut self, old: Node<'a>, new: Node<'a>, list: Shape<'a>) -> bool {
        match (list.item_label(old), list.item_label(new)) {
            (Some(old_label), Some(new_label)) => pattern::may_equal(&old_label, &new_label),
            _ => self.distance(old, new, list.item()) == 0,
        }
    }
}

/// The labels of both sides' items. Returns `None` if an item has no label, or if the key is only a guess and two items
/// of a side share a label.
fn labels_of<'a>(items: &Items<'a>, list: Shape<'a>) -> Option<Labels> {
    let old = label_each(&items.old, list)?;
    let new = label_each(&items.new, list)?;

    let has_declared_keys = !list.list_keys().is_empty();
    if has_declared_keys || (are_distinct(&old) && are_distinct(&new)) {
        Some(Labels { old, new })
    } else {
        None
    }
}

fn label_each<'a>(items: &[Node<'a>], list: Shape<'a>) -> Option<Vec<String>> {
    items.iter().map(|item| list.item_label(*item)).collect()
}

fn are_distinct(labels: &[String]) -> bool {
    let distinct: HashSet<&String> = labels.iter().collect();
    distinct.len() == labels.len()
}

/// A list's order as a report shows it: `[init, migrate]` for `name=init` and `name=migrate`.
fn shown_order(labels: &[String]) -> Value {
    labels
        .iter()
        .map(|label| label.replace("name=", ""))
        .collect()
}

fn written_by_loops<'a>(items: &[Node<'a>]) -> Vec<Node<'a>> {
    items
        .iter()
        .copied()
        .filter(|item| is_repeated(*item))
        .collect()
}

/// Whether this item is an expression for whole lines or the body of a loop, either of which may
/// come out empty.
fn may_write_nothing(item: Node<'_>) -> bool {
    item.is_splice() || is_repeated(item)
}

/// Whether a loop writes this item, and no literal key says which item it is.
fn may_be_any_item<'a>(item: Node<'a>, list: Shape<'a>) -> bool {
    if !is_repeated(item) {
        return false;
    }

    let label = list.item_label(item);
    label.is_none_or(|label| hole::has_holes(&label))
}
