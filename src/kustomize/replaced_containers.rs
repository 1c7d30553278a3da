//! kustomize merges containers by name only in the kinds that it knows. In a custom resource, a patch's list of
//! containers replaces the whole list, and with it every field that the patch does not repeat.

use crate::model::Node;
use crate::text::list;

/// A container that has lost its image to a patch.
pub struct ReplacedContainer<'a> {
    pub patched: Node<'a>,
    pub original: Node<'a>,
}

impl<'a> ReplacedContainer<'a> {
    pub const HELP: &'static str = "repeat those fields in the patch, or use a JSON patch";

    /// Compares a resource with a patch for it, or with what the patch made of it.
    pub fn all(resource: Node<'a>, patched: Node<'a>) -> Vec<Self> {
        let mut replaced = Vec::new();

        for (key, value) in patched.entries() {
            let Some(original) = resource.find(key) else {
                continue;
            };
            if !matches!(key, "containers" | "initContainers") {
                replaced.extend(Self::all(original, value));
                continue;
            }

            for container in value.items() {
                let name = container.get("name").text();
                if let Some(original) = original.items().find(|it| it.get("name").is(name))
                    && original.get("image").exists()
                    && container.find("image").is_none()
                    && container.find("$patch").is_none()
                {
                    replaced.push(Self {
                        patched: container,
                        original,
                    });
                }
            }
        }
        replaced
    }

    pub fn message(&self) -> String {
        let mut lost: Vec<&str> = self.original.entries().map(|(key, _)| key).collect();
        lost.retain(|key| self.patched.find(key).is_none());

        format!(
            "a patch replaces the containers of a custom resource, so {} loses its {}",
            self.patched.get("name").show(),
            list(&lost, "and")
        )
    }
}
