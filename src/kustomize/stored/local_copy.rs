//! The copy of a kustomization file that a mirror gets, with local paths in place of addresses.

use serde_json::Value;

use crate::build::trace::path_to;
use crate::kustomize::kustomization_file::KustomizationFile;
use crate::model::Node;

pub struct LocalCopy<'a> {
    original: &'a KustomizationFile,
    /// `None` until something is replaced.
    changed: Option<Value>,
}

impl<'a> LocalCopy<'a> {
    pub fn of(original: &'a KustomizationFile) -> Self {
        Self {
            original,
            changed: None,
        }
    }

    /// Puts a text in place of one of the original's strings.
    pub fn replace(&mut self, string: Node<'_>, text: String) {
        let root = self.original.root();
        let copy = self.changed.get_or_insert_with(|| root.to_plain_json());

        if let Some(value) = same_place_in(copy, string) {
            *value = Value::String(text);
        }
    }

    /// The new file, unless nothing was replaced.
    pub fn into_bytes(self) -> Option<Vec<u8>> {
        Some(self.changed?.to_string().into_bytes())
    }
}

fn same_place_in<'v>(mut value: &'v mut Value, node: Node<'_>) -> Option<&'v mut Value> {
    for step in path_to(node).into_iter().skip(1) {
        value = match step.key() {
            Some(key) => value.get_mut(key.text())?,
            None => {
                let mut items = step.parent()?.items();
                value.get_mut(items.position(|item| item.id() == step.id())?)?
            }
        };
    }
    Some(value)
}
