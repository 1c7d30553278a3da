//! Remembers which new node a comparison matched with each old node, so that a merge can find where a change belongs.
//!
//! A comparison does not descend into two identical trees, so only their roots are recorded. Nodes
//! are numbered in the order of the text, so the counterpart of a node inside such a tree is at the
//! same offset from the other root.

use std::ptr;

use foldhash::HashMap;

use crate::model::{Document, Node};
use crate::yaml::Id;

/// Two nodes that were compared with each other.
#[derive(Clone, Copy)]
pub struct Match<'a> {
    pub old: Node<'a>,
    pub new: Node<'a>,
    /// All below them is the same.
    pub is_identical: bool,
}

/// The counterparts of an old object's nodes in each form of the new object. A template has one
/// form for each choice of branches.
#[derive(Default)]
pub struct Counterparts<'a> {
    by_old_node: HashMap<Key, Recorded<'a>>,
    /// The new forms that were compared.
    forms: Vec<&'a Document>,
}

/// An old node, and the new form in which its counterpart is sought. Documents go by address.
#[derive(PartialEq, Eq, Hash)]
struct Key {
    old_document: usize,
    old_node: Id,
    new_document: usize,
}

impl Key {
    fn new(old: Node<'_>, form: &Document) -> Self {
        Self {
            old_document: ptr::from_ref(old.document()).addr(),
            old_node: old.id(),
            new_document: ptr::from_ref(form).addr(),
        }
    }
}

/// The new half of a [`Match`].
struct Recorded<'a> {
    new: Node<'a>,
    is_identical: bool,
}

/// The new node that a search ends at.
struct Found<'a> {
    node: Node<'a>,
    /// The node is the counterpart of the old node itself, and not of an ancestor.
    is_exact: bool,
}

impl<'a> Counterparts<'a> {
    /// Adds the matches from the comparison with one new form.
    pub fn extend(&mut self, matches: &[Match<'a>]) {
        if let Some(first) = matches.first() {
            self.forms.push(first.new.document());
        }

        self.by_old_node.reserve(matches.len());
        for matched in matches {
            let key = Key::new(matched.old, matched.new.document());
            let recorded = Recorded {
                new: matched.new,
                is_identical: matched.is_identical,
            };
            self.by_old_node.insert(key, recorded);
        }
    }

    /// The counterpart of an old node in one new form.
    pub fn exact_in(&self, old: Node<'_>, form: &Document) -> Option<Node<'a>> {
        let found = self.search(old, form)?;
        if found.is_exact {
            Some(found.node)
        } else {
            None
        }
    }

    /// The counterpart of an old node in each new form that has one.
    pub fn exact(&self, old: Node<'_>) -> impl Iterator<Item = Node<'a>> {
        self.forms
            .iter()
            .filter_map(move |form| self.exact_in(old, form))
    }

    /// The counterpart of an old node, or else of its innermost ancestor that has a counterpart.
    ///
    /// With no `form` given, an exact counterpart in any form comes first, and then an ancestor's counterpart in the
    /// first form.
    pub fn nearest(&self, old: Node<'_>, form: Option<&Document>) -> Option<Node<'a>> {
        if form.is_none()
            && let Some(exact) = self.exact(old).next()
        {
            return Some(exact);
        }

        let form = form.or(self.forms.first().copied())?;
        let found = self.search(old, form)?;
        Some(found.node)
    }

    /// Climbs from an old node to the first ancestor that was compared with a node of this form.
    fn search(&self, old: Node<'_>, form: &Document) -> Option<Found<'a>> {
        // A node that is not written has the id of its parent, where the search then starts.
        let start = Node::new(old.document(), old.id());

        for outer in start.ancestors() {
            let Some(recorded) = self.by_old_node.get(&Key::new(outer, form)) else {
                continue;
            };

            if recorded.is_identical {
                let id = recorded.new.id() + start.id() - outer.id();
                return Some(Found {
                    node: Node::new(recorded.new.document(), id),
                    is_exact: old.is_written(),
                });
            }

            return Some(Found {
                node: recorded.new,
                is_exact: outer.id() == start.id() && old.is_written(),
            });
        }
        None
    }
}
