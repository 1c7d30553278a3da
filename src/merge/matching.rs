//! Decides which nodes of two lists of siblings are one node.

use std::hash::Hash;

use foldhash::{HashMap, HashSet};

use super::lines::survivors;
use super::outline::{Kind, Node, siblings};
use super::scan::{entry_of, item_of};

/// The most pairs of nodes whose words are compared in one list.
const MAX_COMPARISONS: usize = 40_000;

/// For each old node, the index of the new node that it is.
pub struct Matching<'a> {
    old: &'a [Node<'a>],
    new: &'a [Node<'a>],
    pub found: Vec<Option<usize>>,
    is_taken: Vec<bool>,
}

impl<'a> Matching<'a> {
    /// Follows the base's nodes into a side that was made from it.
    pub fn of_edit(base: &'a [Node<'a>], side: &'a [Node<'a>]) -> Self {
        let mut matching = Self::by_name_and_text(base, side);
        matching.match_similar(likeness_after_edit);
        matching.match_replaced();
        matching
    }

    /// Finds what both sides added.
    pub fn of_additions(upstream: &'a [Node<'a>], ours: &'a [Node<'a>]) -> Self {
        let mut matching = Self::by_name_and_text(upstream, ours);
        matching.match_similar(|old, new, likeness| {
            let our_names = names_within(new.node);
            let clashes = names_within(old.node)
                .iter()
                .any(|name| our_names.contains(name));
            clashes.then_some(likeness)
        });
        matching
    }

    fn by_name_and_text(old: &'a [Node<'a>], new: &'a [Node<'a>]) -> Self {
        let mut matching = Self {
            old,
            new,
            found: vec![None; old.len()],
            is_taken: vec![false; new.len()],
        };
        matching.match_unique(|node| Some((node.kind, node.name.as_deref()?)));

        // A closer is known by its name alone, since every `end` reads the same.
        let text = |node: &Node<'_>| (node.name.clone(), squeezed(node.body));
        let old_texts: Vec<_> = old.iter().map(text).collect();
        let new_texts: Vec<_> = new.iter().map(text).collect();
        for (from, to) in survivors(&old_texts, &new_texts).into_iter().enumerate() {
            if let Some(to) = to {
                matching.join(from, to);
            }
        }

        matching.match_unique(|node| Some(text(node)));
        matching
    }

    fn join(&mut self, old: usize, new: usize) {
        if self.found[old].is_none() && !self.is_taken[new] {
            self.found[old] = Some(new);
            self.is_taken[new] = true;
        }
    }

    fn unmatched(&self) -> (Vec<usize>, Vec<usize>) {
        let old = (0..self.old.len()).filter(|&index| self.found[index].is_none());
        let new = (0..self.new.len()).filter(|&index| !self.is_taken[index]);
        (old.collect(), new.collect())
    }

    /// Matches the nodes whose key no other unmatched node has.
    fn match_unique<K: Hash + Eq>(&mut self, key_of: impl Fn(&'a Node<'a>) -> Option<K>) {
        let (old, new) = self.unmatched();
        let mut holders: HashMap<K, (Vec<usize>, Vec<usize>)> = HashMap::default();

        for index in old {
            if let Some(key) = key_of(&self.old[index]) {
                holders.entry(key).or_default().0.push(index);
            }
        }
        for index in new {
            if let Some(key) = key_of(&self.new[index]) {
                holders.entry(key).or_default().1.push(index);
            }
        }

        for (old, new) in holders.into_values() {
            if let ([old], [new]) = (&old[..], &new[..]) {
                self.join(*old, *new);
            }
        }
    }

    /// Matches the pairs that `judge` allows, best first. It is given the share of words that the two have in common.
    fn match_similar(&mut self, judge: impl Fn(&Worded<'_>, &Worded<'_>, f64) -> Option<f64>) {
        let (old, new) = self.unmatched();
        if old.is_empty() || new.is_empty() || old.len() * new.len() > MAX_COMPARISONS {
            return;
        }

        let new_words: Vec<_> = new
            .iter()
            .map(|&index| Worded::new(&self.new[index]))
            .collect();
        let mut candidates = Vec::new();
        for from in old {
            let before = Worded::new(&self.old[from]);
            for (&to, after) in new.iter().zip(&new_words) {
                if let Some(score) = judge(&before, after, before.likeness(after)) {
                    candidates.push((score, from, to));
                }
            }
        }

        candidates.sort_by(|first, second| second.0.total_cmp(&first.0));
        for (_, from, to) in candidates {
            self.join(from, to);
        }
    }

    /// Matches a nameless node with the only one that stands in its place.
    fn match_replaced(&mut self) {
        for from in self.unmatched().0 {
            let place = match from.checked_sub(1) {
                Some(previous) => self.found[previous].map(|index| index + 1),
                None => Some(0),
            };
            let Some(to) = place.filter(|&to| to < self.new.len()) else {
                continue;
            };

            let next = self
                .found
                .get(from + 1)
                .copied()
                .unwrap_or(Some(self.new.len()));
            let (old, new) = (&self.old[from], &self.new[to]);
            let is_nameless = old.name.is_none() && new.name.is_none();
            let is_one_line = old.inner.is_empty() && new.inner.is_empty();
            let is_alike =
                old.kind == new.kind && (is_one_line || old.head.trim() == new.head.trim());
            if next == Some(to + 1) && is_nameless && is_alike {
                self.join(from, to);
            }
        }
    }
}

struct Worded<'a> {
    node: &'a Node<'a>,
    words: HashSet<&'a str>,
}

impl<'a> Worded<'a> {
    /// Keys are left out where there are values, because the items of a list all have the same keys.
    fn new(node: &'a Node<'a>) -> Self {
        let mut words = HashSet::default();

        for line in node.body.lines() {
            let line = item_of(line).unwrap_or(line);
            let telling = match entry_of(line) {
                Some((_, value)) if node.kind == Kind::Item => value,
                _ => line,
            };
            let parts = telling.split(|letter: char| !letter.is_alphanumeric());
            words.extend(parts.filter(|word| !word.is_empty()));
        }

        Self { node, words }
    }

    fn likeness(&self, other: &Self) -> f64 {
        let shared = self.words.intersection(&other.words).count();
        2.0 * shared as f64 / (self.words.len() + other.words.len()).max(1) as f64
    }
}

fn likeness_after_edit(old: &Worded<'_>, new: &Worded<'_>, likeness: f64) -> Option<f64> {
    let (old, new) = (old.node, new.node);
    if old.kind != new.kind {
        return None;
    }

    let has_same_name = old.name.is_some() && old.name == new.name;
    let has_same_condition = old.kind == Kind::Block && squeezed(old.head) == squeezed(new.head);
    if has_same_name || has_same_condition {
        return Some(1.0 + likeness);
    }

    // A new name makes another node, unless enough is inside it to show that it was renamed.
    let is_renamed = old.name.is_some() && new.name.is_some();
    let is_alike = if is_renamed {
        old.inner.lines().count() >= 2 && likeness >= 0.7
    } else {
        likeness >= 0.5
    };
    is_alike.then_some(likeness)
}

/// The name of a node, or for a template block, the names that it gives its parent.
pub fn names_within(node: &Node<'_>) -> Vec<String> {
    /// Blocks may nest without end.
    const MAX_NODES: usize = 1000;

    let mut names = Vec::new();
    let mut pending = vec![node.clone()];

    for _ in 0..MAX_NODES {
        let Some(node) = pending.pop() else {
            break;
        };
        match node.name {
            Some(name) => names.push(name),
            None if node.kind == Kind::Block => pending.extend(siblings(node.inner)),
            None => {}
        }
    }

    names
}

/// The text with one space between its words.
pub fn squeezed(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
