//! An index of one object's differences, which finds those above and below a node without a look at
//! all the others.
//!
//! It covers one side of the differences, the old or the new. The ids of a node's descendants
//! directly follow its own, so in a list that is sorted by id they are one range. A node that is
//! not written, called a gap, has the id of its parent.

use std::ops::Range;

use crate::diff::difference::Difference;
use crate::model::{Document, Node, Step};
use crate::template::hole;
use crate::yaml::Id;

/// The name of a gap that may be any item of its list.
const ANY_ITEM: &str = "";

pub struct Nearby<'a> {
    pub all: &'a [Difference<'a>],
    /// The one document that holds this side of every difference. `None` where they are spread over several renderings
    /// of a template.
    document: Option<&'a Document>,
    /// Sorted.
    nodes: Vec<WrittenNode>,
    /// Sorted.
    gaps: Vec<Gap<'a>>,
}

/// A difference, with its position among all that are indexed.
#[derive(Clone, Copy)]
pub struct Entry<'a> {
    pub position: usize,
    pub difference: &'a Difference<'a>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct WrittenNode {
    id: Id,
    /// The position of its difference.
    position: usize,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Gap<'a> {
    parent: Id,
    /// The missing key, or the label of the missing item.
    name: &'a str,
    /// The position of its difference.
    position: usize,
}

impl<'a> Nearby<'a> {
    pub fn by_old(all: &'a [Difference<'a>]) -> Self {
        Self::new(all, |difference| difference.old)
    }

    pub fn by_new(all: &'a [Difference<'a>]) -> Self {
        Self::new(all, |difference| difference.new)
    }

    fn new(all: &'a [Difference<'a>], side: fn(&Difference<'a>) -> Node<'a>) -> Self {
        let mut document = all.first().map(|first| side(first).document());
        let mut nodes = Vec::new();
        let mut gaps = Vec::new();

        for (position, difference) in all.iter().enumerate() {
            let node = side(difference);
            if !is_in(document, node) {
                document = None;
            }

            if node.is_written() {
                let id = node.id();
                nodes.push(WrittenNode { id, position });
            } else {
                gaps.push(Gap {
                    parent: node.id(),
                    name: gap_name(node, difference),
                    position,
                });
            }
        }

        nodes.sort_unstable();
        gaps.sort_unstable();
        Self {
            all,
            document,
            nodes,
            gaps,
        }
    }

    /// All the differences, in order.
    pub fn entries(&self) -> impl Iterator<Item = Entry<'a>> {
        (0..self.all.len()).map(|position| self.entry(position))
    }

    /// The differences whose node contains `node`, lies in it, or is the same gap, in order. There
    /// may be others among them, so the caller must check each.
    ///
    /// `node` is one side of `difference`, whose path says which item is missing at a gap.
    pub fn around(&self, node: Node<'_>, difference: &Difference<'_>) -> Vec<Entry<'a>> {
        if !is_in(self.document, node) {
            return self.entries().collect();
        }

        let tree = &node.document().tree;
        let id = node.id();
        let mut positions = Vec::new();

        if node.is_written() {
            let end = tree.end(id);
            positions.extend(self.nodes_in(id + 1..end));
            positions.extend(self.gaps_in(id..end));
        } else {
            match gap_name(node, difference) {
                ANY_ITEM => positions.extend(self.gaps_in(id..id + 1)),
                name => {
                    positions.extend(self.gaps_named(id, name));
                    positions.extend(self.gaps_named(id, ANY_ITEM));
                }
            }
        }

        // The differences of the node itself and of all above it. For a gap, these start at its
        // parent.
        for ancestor in node.ancestors().filter(|ancestor| ancestor.is_written()) {
            positions.extend(self.nodes_in(ancestor.id()..ancestor.id() + 1));
        }

        positions.sort_unstable();
        positions
            .into_iter()
            .map(|position| self.entry(position))
            .collect()
    }

    fn entry(&self, position: usize) -> Entry<'a> {
        Entry {
            position,
            difference: &self.all[position],
        }
    }

    /// The positions of the differences whose nodes are written and have these ids.
    fn nodes_in(&self, ids: Range<Id>) -> impl Iterator<Item = usize> {
        let start = self.nodes.partition_point(|node| node.id < ids.start);
        let end = self.nodes.partition_point(|node| node.id < ids.end);

        self.nodes[start..end].iter().map(|node| node.position)
    }

    /// The positions of the differences whose nodes are gaps in these parents.
    fn gaps_in(&self, parents: Range<Id>) -> impl Iterator<Item = usize> {
        let start = self.gaps.partition_point(|gap| gap.parent < parents.start);
        let end = self.gaps.partition_point(|gap| gap.parent < parents.end);

        self.gaps[start..end].iter().map(|gap| gap.position)
    }

    /// The positions of the differences whose nodes are this gap.
    fn gaps_named(&self, parent: Id, name: &str) -> impl Iterator<Item = usize> {
        let wanted = (parent, name);
        let start = self
            .gaps
            .partition_point(|gap| (gap.parent, gap.name) < wanted);
        let end = self
            .gaps
            .partition_point(|gap| (gap.parent, gap.name) <= wanted);

        self.gaps[start..end].iter().map(|gap| gap.position)
    }
}

fn is_in(document: Option<&Document>, node: Node<'_>) -> bool {
    document.is_some_and(|document| std::ptr::eq(document, node.document()))
}

/// The key or the item that is missing at a gap, or else [`ANY_ITEM`].
fn gap_name<'a>(gap: Node<'a>, difference: &'a Difference<'_>) -> &'a str {
    match difference.path.0.last() {
        Some(Step::Item(label)) if gap.name().is_empty() && !hole::has_holes(label) => label,
        _ => gap.name(),
    }
}
