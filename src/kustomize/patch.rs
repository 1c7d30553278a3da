//! The parsed patches of a build, each with the objects that it is for.
//!
//! A patch is for what the `target` beside it in the kustomization file selects. With no target, it is for the object
//! that its own header names: its `kind`, `metadata.name` and `metadata.namespace`.

use std::path::Path;
use std::sync::Arc;

use super::kustomization_file::KustomizationFile;
use super::target::{Lineage, Target};
use crate::model::{Document, Node};
use crate::paths;
use crate::text::File;
use crate::yaml::Style;

/// One document of a patch: part of an object (a strategic merge patch), or a list of JSON patch operations.
pub struct Patch {
    pub document: Document,
    selection: Selection,
}

/// The objects that a patch is for. A file can be listed several times, with and without a target.
#[derive(Clone, Default)]
struct Selection {
    targets: Vec<Target>,
    is_listed_without_target: bool,
}

impl Selection {
    /// Adds one listing of the patch, which may have a `target`.
    fn add(&mut self, target: Option<Node<'_>>) {
        match target {
            Some(target) => self.targets.push(Target::new(target)),
            None => self.is_listed_without_target = true,
        }
    }

    /// What these kustomizations apply a file of patches to.
    fn of_file(file: &File, kustomizations: &[&KustomizationFile]) -> Self {
        let patch_path = paths::tidy(Path::new(&file.name));
        let mut selection = Self::default();

        for kustomization in kustomizations {
            let folder = Path::new(kustomization.file_name()).with_file_name("");

            for entry in kustomization.patches() {
                let listed = entry.path.unwrap_or(entry.node).text();
                if paths::tidy(&folder.join(listed)) == patch_path {
                    selection.add(entry.target);
                }
            }
        }
        selection
    }

    /// Whether the patch is for the object that it names. That is also true of a patch that is in no list of patches,
    /// such as a plugin's.
    fn includes_named_object(&self) -> bool {
        self.is_listed_without_target || self.targets.is_empty()
    }
}

impl Patch {
    /// The patches in a file, with the targets that these kustomizations give it.
    pub fn in_file(file: &Arc<File>, kustomizations: &[&KustomizationFile]) -> Vec<Self> {
        let selection = Selection::of_file(file, kustomizations);
        let documents = Document::all_in(file).unwrap_or_default();
        Self::with_selection(documents, &selection)
    }

    /// The patches that a kustomization holds as literal blocks (`|`), the only strings whose lines have places in the
    /// file. A block counts wherever it is, since Flux and Argo CD have their lists of patches below `spec`.
    pub fn inline(kustomization: &KustomizationFile) -> Vec<Self> {
        let mut patches = Vec::new();

        for node in kustomization.root().descendants() {
            if node.style() != Style::Literal {
                continue;
            }

            let mut selection = Selection::default();
            selection.add(node.parent().and_then(|entry| entry.find("target")));
            patches.extend(Self::with_selection(Document::in_block(node), &selection));
        }
        patches
    }

    fn with_selection(documents: Vec<Document>, selection: &Selection) -> Vec<Self> {
        let mut patches = Vec::new();
        for document in documents {
            let selection = selection.clone();
            patches.push(Self {
                document,
                selection,
            });
        }
        patches
    }

    /// Whether kustomize may have applied this patch to an object.
    pub fn applies_to(&self, lineage: Lineage<'_>) -> bool {
        if self.selection.includes_named_object() && self.names(lineage) {
            return true;
        }

        let mut targets = self.selection.targets.iter();
        targets.any(|target| target.selects_on_the_way(lineage))
    }

    /// The name that a JSON patch gives to its objects.
    pub fn new_name(&self) -> Option<&str> {
        let mut operations = self.document.root().items();
        let renaming = operations.find(|it| it.get("path").is("/metadata/name"))?;
        renaming.get("value").str().filter(|name| !name.is_empty())
    }

    /// Whether the patch's header may name an object. A JSON patch has no header, so it may be for any object.
    fn names(&self, lineage: Lineage<'_>) -> bool {
        let patch = self.document.root();
        if patch.is_list() {
            return true;
        }

        if patch.get("kind").text() != lineage.built.get("kind").text() {
            return false;
        }
        if !lineage.may_pass_through_name(patch.at("metadata.name").text()) {
            return false;
        }

        let namespace = patch.at("metadata.namespace").text();
        namespace.is_empty() || lineage.stages().any(|stage| may_be_in(stage, namespace))
    }
}

/// Whether an object is in this namespace, or names no namespace.
fn may_be_in(object: Node<'_>, namespace: &str) -> bool {
    object.at("metadata.namespace").str_or(namespace) == Some(namespace)
}
