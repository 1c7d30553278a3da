//! The values that a chart is rendered with, kept as layers so that each value keeps its line.
//!
//! The chart's `values.yaml` is the lowest layer. Each values file, and each mapping in a
//! HelmRelease or an Application, overrides the layers before it.

use std::sync::Arc;

use serde_json::Value;

use crate::load::vars;
use crate::model::{Document, Node};
use crate::template::Vars;
use crate::yaml::Id;

/// One mapping of values.
pub struct Layer {
    pub document: Arc<Document>,
    /// The mapping's node in that document.
    pub root: Id,
    /// Whether it is the chart's own `values.yaml`.
    pub is_default: bool,
    /// Whether it is inside a package, and so not the user's.
    pub is_packed: bool,
    /// Whether Helm gets it by `--set`, which wins over every values file.
    pub is_assignment: bool,
}

/// The layers of a release: the defaults first, and the one that wins last.
#[derive(Default)]
pub struct Layers(Vec<Layer>);

impl Layer {
    /// The layer of a chart's own `values.yaml`.
    pub fn of_defaults(document: Arc<Document>) -> Self {
        Self {
            is_default: true,
            ..Self::of_mapping(document, 0)
        }
    }

    /// The layer of a values file that is laid over the defaults.
    pub fn of_file(document: Document) -> Self {
        Self::of_mapping(Arc::new(document), 0)
    }

    /// The layer of a mapping inside a manifest.
    pub fn of_mapping(document: Arc<Document>, root: Id) -> Self {
        Self {
            document,
            root,
            is_default: false,
            is_packed: false,
            is_assignment: false,
        }
    }

    pub fn root(&self) -> Node<'_> {
        Node::new(&self.document, self.root)
    }

    /// The node that these keys lead to.
    pub fn find(&self, keys: &[&str]) -> Option<Node<'_>> {
        let mut node = self.root();
        for key in keys {
            node = node.find(key)?;
        }

        Some(node)
    }
}

impl Layers {
    /// Lays a layer over the others. Assignments stay on top.
    pub fn push(&mut self, layer: Layer) {
        self.0.push(layer);
        self.0.sort_by_key(|layer| layer.is_assignment);
    }

    /// The layers, from the lowest to the one that wins.
    pub fn iter(&self) -> std::slice::Iter<'_, Layer> {
        self.0.iter()
    }

    /// The chart's own `values.yaml`, if it has one.
    pub fn defaults(&self) -> Option<&Layer> {
        self.iter().find(|layer| layer.is_default)
    }

    /// Every key and value of every layer, from the lowest layer up.
    pub fn nodes(&self) -> impl Iterator<Item = Node<'_>> {
        self.iter().flat_map(|layer| layer.root().descendants())
    }

    /// The node at these keys in each layer that has such a node, starting with the layer that
    /// wins.
    pub fn all_at<'a>(&'a self, keys: &[&str]) -> impl Iterator<Item = Node<'a>> {
        self.iter().rev().filter_map(move |layer| layer.find(keys))
    }

    /// The values as Helm merges them, where a null removes a default.
    pub fn merged(&self) -> Value {
        self.merged_over(Vars::new())
    }

    /// Like `merged`, with these values below the lowest layer.
    pub fn merged_over(&self, mut merged: Vars) -> Value {
        for layer in self.iter() {
            if let Value::Object(values) = layer.root().to_plain_json() {
                vars::merge(&mut merged, values);
            }
        }

        drop_nulls(&mut merged);
        merged.into()
    }
}

fn drop_nulls(values: &mut Vars) {
    values.retain(|_, value| !value.is_null());

    for value in values.values_mut() {
        if let Value::Object(nested) = value {
            drop_nulls(nested);
        }
    }
}
