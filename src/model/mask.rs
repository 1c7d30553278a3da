//! Copies of an object in which some values are unknown, to learn what is wrong with it whatever they are.

use std::borrow::Cow;
use std::sync::Arc;

use super::{Document, Identity, Node, Object, variable};
use crate::template::hole;
use crate::yaml::{Id, Kind, Tree};

impl Object {
    /// A copy of the object in which these nodes' values are unknown. Every node keeps its id.
    pub fn without_values(&self, nodes: &[Id]) -> Self {
        let mut tree = self.document.tree.clone();
        for &id in nodes {
            match tree.kind(id) {
                Kind::Map | Kind::List => tree.mark_open(id),
                _ => tree.set_text(id, &hole::marker("")),
            }
        }
        self.with_tree(tree)
    }

    /// A copy of the object with a hole for each variable, or `None` if it has none. Every node keeps its id.
    pub fn with_variables_as_holes(&self) -> Option<Self> {
        self.with_holes_where(|_| true)
    }

    /// A copy of the object with a hole for each `${NAME}` that Flux will fill in, or `None` if it has none.
    pub fn with_substitutions_as_holes(&self) -> Option<Self> {
        let mut masked = self.with_holes_where(|text| text.contains("${"))?;
        let [namespace, name] = [&self.identity.namespace, &self.identity.name]
            .map(|it| variable::as_holes(it).into_owned());
        masked.identity = Arc::new(Identity {
            namespace,
            name,
            ..Identity::clone(&self.identity)
        });
        Some(masked)
    }

    fn with_holes_where(&self, may_hold_one: impl Fn(&str) -> bool) -> Option<Self> {
        let mut tree = None;
        for node in self
            .root()
            .descendants()
            .filter(|node| may_hold_one(node.text()))
        {
            if let Cow::Owned(text) = variable::as_holes(node.text()) {
                let tree = tree.get_or_insert_with(|| self.document.tree.clone());
                tree.set_text(node.id(), &text);
                node.parent()
                    .filter(|_| node.is_key())
                    .map(Node::id)
                    .into_iter()
                    .for_each(|map| tree.mark_open(map));
            }
        }
        tree.map(|tree| self.with_tree(tree))
    }

    fn with_tree(&self, tree: Tree) -> Self {
        let Document {
            text,
            provenance,
            private,
            ..
        } = &*self.document;
        let mut copy = self.clone();
        copy.document = Arc::new(Document {
            has_holes: true,
            private: private.clone(),
            ..Document::new(tree, text, provenance.clone())
        });
        copy
    }
}
