//! Reports an entry of a kustomization's `images` that names an image which the build does not have.
//!
//! kustomize's output does not show whether the entry matched, since the entry may have renamed the image. So the text
//! of the build's files is searched for the name. The output is searched only when objects also come from a chart, a
//! plugin or a remote base.

use super::build_ends::BuildEnds;
use super::rule::INEFFECTIVE_EDIT;
use crate::finding::Finding;
use crate::kustomize::entries::ImageEntry;
use crate::model::{ImageRef, Node};
use crate::text::closest;

impl<'a> BuildEnds<'a> {
    /// The finding for an entry of `images`, if it matches nothing.
    pub fn check_image(&self, entry: ImageEntry<'_>) -> Option<Finding> {
        // A regular expression or a variable may match anything.
        let written = entry.name.str()?;
        if written.contains(['*', '$', '(', '[']) {
            return None;
        }

        let wanted = ImageRef::parse(written);
        let name = wanted.name;
        if self.is_mentioned_elsewhere(name, entry) {
            return None;
        }
        if self.has_unseen_sources && self.output_may_show_effect(entry, wanted) {
            return None;
        }

        let message = format!("no container has the image {name}, so this entry changes nothing");
        let help = match self.similar_image(wanted) {
            Some(suggestion) => format!("did you mean {suggestion}?"),
            None => "name an image of this build, or remove the entry".to_owned(),
        };

        let mut finding = Finding::new(INEFFECTIVE_EDIT, entry.name.place(), message);
        finding.help(help);
        Some(finding)
    }

    /// Whether any file may bring in an image of this name: a resource, a patch, or another entry's `newName`.
    fn is_mentioned_elsewhere(&self, name: &str, entry: ImageEntry<'_>) -> bool {
        let mut manifests = self.sources.manifest_texts();
        if manifests.any(|file| mentions(&file.text, name)) {
            return true;
        }

        for node in self.sources.kustomization_nodes() {
            if is_name_of_image_entry(node) || is_child_of(node, entry.node) {
                continue;
            }
            if mentions(node.text(), name) {
                return true;
            }
        }
        false
    }

    /// Whether the output has the image that an entry would make, or the one that it names from any registry.
    fn output_may_show_effect(&self, entry: ImageEntry<'_>, wanted: ImageRef<'_>) -> bool {
        let resulting_name = match entry.new_name.and_then(Node::str) {
            Some(new_name) => ImageRef::parse(new_name).name,
            None => wanted.name,
        };

        let mut images = self.built_images();
        images.any(|image| image.name == resulting_name || image.base_name() == wanted.base_name())
    }

    /// The name of a built image that differs only in its registry or path, or else by a few letters.
    fn similar_image(&self, wanted: ImageRef<'_>) -> Option<&'a str> {
        for image in self.built_images() {
            if image.base_name() == wanted.base_name() {
                return Some(image.name);
            }
        }

        let names = self.built_images().map(|image| image.name);
        closest(wanted.name, names)
    }

    /// The value of every field named `image` in the output.
    fn built_images(&self) -> impl Iterator<Item = ImageRef<'a>> {
        let roots = self.built.iter().map(|object| object.root());
        let keys = roots.flat_map(|root| root.keys_named("image"));
        let values = keys.filter_map(|key| key.parent()?.find("image"));
        values.map(|value| ImageRef::parse(value.text()))
    }
}

/// Whether a text has this whole image name. `image: web:1.4` mentions `web`, and `image: team/web` does not.
fn mentions(text: &str, name: &str) -> bool {
    for (start, _) in text.match_indices(name) {
        let before = text[..start].chars().next_back();
        let after = text[start + name.len()..].chars().next();

        if before.is_none_or(ends_image_name) && after.is_none_or(ends_image_name) {
            return true;
        }
    }
    false
}

fn ends_image_name(character: char) -> bool {
    character.is_whitespace() || "\"':@=,{}[]".contains(character)
}

/// Whether a node is the `name` of an item of `images`, which looks for an image and does not add one to the build.
fn is_name_of_image_entry(node: Node<'_>) -> bool {
    if node.name() != "name" {
        return false;
    }

    let item = node.parent();
    let list = item.and_then(Node::parent);
    list.is_some_and(|list| list.name() == "images")
}

fn is_child_of(node: Node<'_>, parent: Node<'_>) -> bool {
    std::ptr::eq(node.document(), parent.document())
        && node.parent().map(Node::id) == Some(parent.id())
}
