//! The values of a document that must not leave the user's machine, such as those from a file that git does not track.
//!
//! They stay in the tree, so that rules judge them and sides are compared by them. `load::private` finds them.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Document, Node, Object};
use crate::yaml::{Id, Tree};

/// A scalar that was made, in whole or in part, from a private input.
#[derive(Clone)]
pub struct PrivateValue {
    /// Its text for a report, with `(hidden)` for what is private.
    pub shown: String,
    /// The pieces of its text that are private.
    pub parts: Vec<String>,
    /// Tells it from other values, and is the same whatever the private input holds.
    pub label: String,
}

pub type PrivateValues = BTreeMap<Id, PrivateValue>;

impl<'a> Node<'a> {
    pub fn private(self) -> Option<&'a PrivateValue> {
        if self.is_written() {
            self.document().private.get(&self.id())
        } else {
            None
        }
    }
}

impl Object {
    /// Each of its private scalars.
    pub fn private_values(&self) -> impl Iterator<Item = (Node<'_>, &PrivateValue)> {
        self.document
            .private
            .iter()
            .map(|(id, value)| (Node::new(&self.document, *id), value))
    }

    /// A copy with another tree, in which every node has kept its id and a name may have become a hole.
    pub fn with_private_values(
        &self,
        tree: Tree,
        private: PrivateValues,
        has_new_holes: bool,
    ) -> Self {
        let document = Document {
            tree,
            text: Arc::clone(&self.document.text),
            provenance: self.document.provenance.clone(),
            has_holes: self.document.has_holes || has_new_holes,
            private,
        };
        let mut copy = Self::new(
            Arc::new(document),
            self.root().id(),
            self.variants,
            Some(self.namespace()),
        );
        copy.rendered_for = self.rendered_for;
        copy
    }
}
