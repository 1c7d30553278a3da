//! Which node of ours a comparison took for each of upstream's.

use foldhash::HashMap;

use crate::model::{Document, Node};
use crate::yaml::Id;

/// Two nodes that were compared, and whether all below them is the same.
pub type Match<'a> = (Node<'a>, Node<'a>, bool);

#[derive(Default)]
pub struct Counterparts<'a> {
    /// By the document and id of upstream's node, and the document of ours.
    matches: HashMap<(usize, Id, usize), (Node<'a>, bool)>,
    /// The forms of ours that were compared.
    forms: Vec<&'a Document>,
}

fn address(document: &Document) -> usize {
    std::ptr::from_ref(document).addr()
}

impl<'a> Counterparts<'a> {
    pub fn extend(&mut self, matches: &[Match<'a>]) {
        self.forms
            .extend(matches.first().map(|(_, ours, _)| ours.document()));
        let key = |theirs: Node<'_>, ours: Node<'_>| {
            (
                address(theirs.document()),
                theirs.id(),
                address(ours.document()),
            )
        };
        self.matches.extend(
            matches
                .iter()
                .map(|&(theirs, ours, is_same)| (key(theirs, ours), (ours, is_same))),
        );
    }

    /// In one form of ours: the node for upstream's, or else for the nearest above it, and whether it is the former.
    fn search(&self, theirs: Node<'_>, form: &Document) -> Option<(Node<'a>, bool)> {
        let start = Node::new(theirs.document(), theirs.id());
        let mut above = std::iter::successors(Some(start), |node| node.parent());
        above.find_map(|outer| {
            let &(ours, is_same) =
                self.matches
                    .get(&(address(outer.document()), outer.id(), address(form)))?;
            Some(match is_same {
                true => (
                    Node::new(ours.document(), ours.id() + start.id() - outer.id()),
                    theirs.is_written(),
                ),
                false => (ours, outer.id() == start.id() && theirs.is_written()),
            })
        })
    }

    pub fn exact_in(&self, theirs: Node<'_>, form: &Document) -> Option<Node<'a>> {
        self.search(theirs, form)
            .and_then(|(ours, is_exact)| is_exact.then_some(ours))
    }

    /// One for each form of ours that has it.
    pub fn exact(&self, theirs: Node<'_>) -> impl Iterator<Item = Node<'a>> {
        self.forms
            .iter()
            .filter_map(move |form| self.exact_in(theirs, form))
    }

    /// In one form of ours, or else in any.
    pub fn nearest(&self, theirs: Node<'_>, form: Option<&Document>) -> Option<Node<'a>> {
        let exact = form.is_none().then(|| self.exact(theirs).next()).flatten();
        exact.or_else(|| {
            Some(
                self.search(theirs, form.or(self.forms.first().copied())?)?
                    .0,
            )
        })
    }
}
