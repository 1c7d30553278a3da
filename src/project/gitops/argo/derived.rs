//! Documents that Argo CD makes out of others, such as an Application out of a set's template.
//!
//! Such a document keeps the shape of what it was made from. So a node is traced by following its own path in each of
//! those origins, and is reported where that path goes furthest.

use std::sync::Arc;

use serde_json::{Map, Value};

use crate::model::{BuildTracer, Document, Node, Provenance};
use crate::text::{File, Place};
use crate::yaml::Id;

/// A node together with its document.
#[derive(Clone)]
pub struct OwnedNode {
    pub document: Arc<Document>,
    pub id: Id,
}

impl OwnedNode {
    pub fn root_of(document: Document) -> Self {
        Self {
            id: document.root().id(),
            document: Arc::new(document),
        }
    }

    /// `node` must be of `document`.
    pub fn new(document: &Arc<Document>, node: Node<'_>) -> Self {
        Self {
            document: Arc::clone(document),
            id: node.id(),
        }
    }

    pub fn node(&self) -> Node<'_> {
        Node::new(&self.document, self.id)
    }
}

/// A value as a document of no file. `None` if it is past a limit of the YAML reader.
pub fn document_of(value: &Value) -> Option<Document> {
    Document::embedded(&value.to_string())?.pop()
}

/// A value that was made from `base` with `overrides` laid over it, of which the last wins.
pub fn derive(value: &Value, base: OwnedNode, overrides: Vec<OwnedNode>) -> Option<OwnedNode> {
    let origins = Origins {
        base,
        overrides,
        parameters: None,
    };
    origins.derive(value)
}

/// Applies a JSON merge patch: mappings are merged, a null removes a key, and anything else replaces what was there.
pub fn merge_patch(value: &mut Value, patch: Value) {
    let Value::Object(entries) = patch else {
        *value = patch;
        return;
    };

    let mut merged = match value.take() {
        Value::Object(map) => map,
        _ => Map::new(),
    };
    for (key, new) in entries {
        if new.is_null() {
            merged.shift_remove(&key);
        } else {
            merge_patch(merged.entry(key).or_insert(Value::Null), new);
        }
    }
    *value = merged.into();
}

/// The node below `origin` that is nearest to where `node` is in its own document, and how many steps away from
/// `origin` that is.
pub fn counterpart<'a>(origin: Node<'a>, node: Node<'_>) -> (Node<'a>, usize) {
    follow(origin, &path_to(node))
}

/// The nodes from the root of a document down to this one.
fn path_to(node: Node<'_>) -> Vec<Node<'_>> {
    let mut path: Vec<Node<'_>> = Node::new(node.document(), node.id()).ancestors().collect();
    path.reverse();
    path
}

/// Like `counterpart`, where `origin` stands for the first node of the path.
fn follow<'a>(origin: Node<'a>, path: &[Node<'_>]) -> (Node<'a>, usize) {
    let mut reached = origin;
    let mut depth = 0;
    for (parent, step) in path.iter().zip(&path[1..]) {
        let next = if step.is_key() {
            reached.find(step.text()).and_then(Node::key)
        } else if parent.is_list() {
            let position = parent.items().position(|item| item.id() == step.id());
            position.and_then(|position| reached.items().nth(position))
        } else {
            reached.find(step.name())
        };

        let Some(next) = next else { break };
        reached = next;
        depth += 1;
    }
    (reached, depth)
}

/// All that a document was made from.
pub struct Origins {
    pub base: OwnedNode,
    /// What was laid over the base. The last one wins.
    pub overrides: Vec<OwnedNode>,
    /// Below this node are the values that fill the placeholders of the others.
    pub parameters: Option<OwnedNode>,
}

impl Origins {
    /// `None` if the value is past a limit of the YAML reader.
    pub fn derive(self, value: &Value) -> Option<OwnedNode> {
        let mut document = document_of(value)?;
        document.provenance = Provenance::Built(Arc::new(self));
        Some(OwnedNode::root_of(document))
    }

    /// The one parameter that says just what a string does which a placeholder made.
    fn parameter_behind(&self, node: Node<'_>, written: Node<'_>) -> Option<Node<'_>> {
        if !written.text().contains("{{") || node.text().is_empty() {
            return None;
        }

        let parameters = self.parameters.as_ref()?.node().descendants();
        let mut equal = parameters.filter(|value| !value.is_key() && value.text() == node.text());
        let first = equal.next()?;
        equal.next().is_none().then_some(first)
    }

    /// If the base is a string into which a chart has printed values, as an app of apps does, the user's value behind
    /// a node.
    fn printed_value(&self, node: Node<'_>) -> Option<Node<'_>> {
        let Provenance::Built(tracer) = &self.base.document.provenance else {
            return None;
        };
        self.base.node().str()?;

        let path = path_to(node);
        let entry = path.get(1).filter(|entry| !entry.is_key())?;
        let value = tracer.value_printed_as(*entry)?;

        // A chart hands its own top-level keys to all its apps, so they are not there for any one of them.
        let is_handed_to_all = value.parent()?.parent().is_none();
        if node.is_key() && is_handed_to_all {
            return None;
        }
        Some(follow(value, &path[1..]).0)
    }

    fn trace(&self, node: Node<'_>) -> Node<'_> {
        let (mut best, mut best_depth) = counterpart(self.base.node(), node);
        for origin in &self.overrides {
            let (reached, depth) = counterpart(origin.node(), node);
            if depth >= best_depth && depth > 0 {
                best = reached;
                best_depth = depth;
            }
        }
        best
    }
}

/// Only places are known. No node is offered for an edit, since one line of a template makes many Applications.
impl BuildTracer for Origins {
    fn build_name(&self) -> &str {
        &self.file().name
    }

    fn file(&self) -> &Arc<File> {
        self.base.document.provenance.file()
    }

    fn place(&self, node: Node<'_>) -> Place {
        if let Some(value) = self.printed_value(node) {
            return value.place();
        }

        let written = self.trace(node);
        self.parameter_behind(node, written)
            .unwrap_or(written)
            .place()
    }

    fn gives_to_secret(&self, value: &str) -> bool {
        match &self.base.document.provenance {
            Provenance::Built(tracer) => tracer.gives_to_secret(value),
            Provenance::Plain(_) | Provenance::Expanded(_) => false,
        }
    }
}
