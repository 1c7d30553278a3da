//! Decides which resources a patch is for, by its `target` or by its own header.
//!
//! Resources are judged as they stand in their files. If a kustomization sets the namespace, a resource may have
//! another namespace when it is patched than it has in its file, so namespaces are not compared.

use crate::kustomize::Target;
use crate::model::{Node, Object};

#[derive(Clone, Copy)]
pub struct Matcher {
    /// Whether one of our kustomizations sets the namespace.
    pub is_namespace_overridden: bool,
}

impl Matcher {
    /// Reads a patch's `target`. Where the namespace is overridden, only its type and name count.
    pub fn target(self, node: Node<'_>) -> Target {
        let target = Target::new(node);

        if self.is_namespace_overridden {
            target.by_type_and_name()
        } else {
            target
        }
    }

    /// Whether the header of a patch that has no target names this object.
    pub fn header_names(self, patch: Node<'_>, object: &Object) -> bool {
        for path in ["apiVersion", "kind", "metadata.name"] {
            if patch.at(path).text() != object.at(path).text() {
                return false;
            }
        }

        let namespace = patch.at("metadata.namespace").text();
        self.is_namespace_overridden
            || namespace.is_empty()
            || object.namespace().is_empty()
            || object.namespace() == namespace
    }
}
