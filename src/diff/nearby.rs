//! Finds the differences above and below a node, without a look at all the others.

use super::Difference;
use crate::model::{Document, Node};
use crate::yaml::Id;

pub struct Nearby<'a> {
    pub all: &'a [Difference<'a>],
    /// The one document that holds this side of every difference. The forms of a template have several.
    document: Option<&'a Document>,
    /// Each node with the position of its difference, in order.
    nodes: Vec<(Id, usize)>,
}

impl<'a> Nearby<'a> {
    pub fn new(all: &'a [Difference<'a>], side: fn(&Difference<'a>) -> Node<'a>) -> Self {
        let is_shared = |document: &&Document| all.iter().all(|other| std::ptr::eq(side(other).document(), *document));
        let document = all.first().map(|first| side(first).document()).filter(is_shared);
        let mut nodes: Vec<_> = all.iter().map(|difference| side(difference).id()).zip(0..).collect();
        nodes.sort_unstable();
        Self { all, document, nodes }
    }

    /// In their own order, at least those whose node holds this one or lies in it.
    pub fn around(&self, node: Node<'_>) -> Vec<&'a Difference<'a>> {
        let Some(Document { tree, .. }) = self.document.filter(|document| std::ptr::eq(*document, node.document()))
        else {
            return self.all.iter().collect();
        };
        let above = std::iter::successors(tree.parent(node.id()), |&id| tree.parent(id)).map(|id| (id, id + 1));
        let start = |id: Id| self.nodes.partition_point(|(other, _)| *other < id);
        let ranges = above.chain([(node.id(), tree.end(node.id()))]);
        let mut found: Vec<usize> = ranges
            .flat_map(|(first, end)| &self.nodes[start(first)..start(end)])
            .map(|(_, position)| *position)
            .collect();
        found.sort_unstable();
        found.into_iter().map(|position| &self.all[position]).collect()
    }
}
