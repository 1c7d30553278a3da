//! Finds the differences above and below a node, without a look at all the others.

use crate::diff::difference::Difference;
use crate::model::{Document, Node, Step};
use crate::template::hole;
use crate::yaml::Id;

pub struct Nearby<'a> {
    pub all: &'a [Difference<'a>],
    /// The one document that holds this side of every difference. The forms of a template have several.
    document: Option<&'a Document>,
    /// Each written node with the position of its difference, in order.
    nodes: Vec<(Id, usize)>,
    /// For each node that this side lacks: its parent, the missing key or item, and the position of its difference.
    gaps: Vec<(Id, &'a str, usize)>,
}

/// The key or the item that a node which is not written stands for. Empty for an item that may be any.
fn lacking<'a>(node: Node<'a>, difference: &'a Difference<'_>) -> &'a str {
    match difference.path.0.last() {
        Some(Step::Item(label)) if node.name().is_empty() && !hole::has_holes(label) => label,
        _ => node.name(),
    }
}

impl<'a> Nearby<'a> {
    pub fn new(all: &'a [Difference<'a>], side: fn(&Difference<'a>) -> Node<'a>) -> Self {
        let is_shared = |document: &&Document| {
            all.iter()
                .all(|other| std::ptr::eq(side(other).document(), *document))
        };
        let document = all
            .first()
            .map(|first| side(first).document())
            .filter(is_shared);
        let (mut nodes, mut gaps) = (Vec::new(), Vec::new());
        for (position, difference) in all.iter().enumerate() {
            match side(difference) {
                node if node.is_written() => nodes.push((node.id(), position)),
                node => gaps.push((node.id(), lacking(node, difference), position)),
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

    /// With their positions and in their own order, at least those whose node holds this one of `difference`, lies in it,
    /// or is the same gap.
    pub fn around(
        &self,
        node: Node<'_>,
        difference: &Difference<'_>,
    ) -> Vec<(usize, &'a Difference<'a>)> {
        let Some(Document { tree, .. }) = self
            .document
            .filter(|document| std::ptr::eq(*document, node.document()))
        else {
            return self.all.iter().enumerate().collect();
        };
        let (id, end) = (node.id(), tree.end(node.id()));
        let written = |first: Id, end: Id| {
            let start = |id: Id| self.nodes.partition_point(|(other, _)| *other < id);
            self.nodes[start(first)..start(end)]
                .iter()
                .map(|(_, position)| *position)
        };
        let gaps = |is_before: &dyn Fn(Id, &str) -> bool,
                    is_within: &dyn Fn(Id, &str) -> bool|
         -> Vec<usize> {
            let rest = &self.gaps[self
                .gaps
                .partition_point(|(id, name, _)| is_before(*id, name))..];
            rest.iter()
                .take_while(|(id, name, _)| is_within(*id, name))
                .map(|(.., position)| *position)
                .collect()
        };
        let named = |name: &str| {
            gaps(&|at, other| (at, other) < (id, name), &|at, other| {
                (at, other) == (id, name)
            })
        };
        let mut found = match lacking(node, difference) {
            _ if node.is_written() => written(id + 1, end)
                .chain(gaps(&|at, _| at < id, &|at, _| at < end))
                .collect(),
            "" => gaps(&|at, _| at < id, &|at, _| at == id),
            name => [named(name), named("")].concat(),
        };
        found.extend(
            std::iter::successors(Some(id), |&id| tree.parent(id))
                .flat_map(|id| written(id, id + 1)),
        );
        found.sort_unstable();
        found
            .into_iter()
            .map(|position| (position, &self.all[position]))
            .collect()
    }
}
