//! Reads the user's own kustomization files and patches, and searches them for names that upstream has renamed or
//! removed.
//!
//! The search visits each patch, and then the `replacements`, `replicas` and `images` of each kustomization. It hands
//! each to the file that judges that kind of reference, and collects the results.

use std::path::Path;

use foldhash::HashSet;

use super::matcher::Matcher;
use super::object_history::ObjectHistory;
use super::resources::Resources;
use super::stale_reference::StaleReference;
use super::{containers, images, objects, replicas};
use crate::diff::Comparison;
use crate::files::View;
use crate::kustomize::{Kustomization, KustomizationFile, PatchEntry, PatchText, Role, Target};
use crate::model::{Document, Node, Object};
use crate::paths;
use crate::yaml::Span;

/// What our kustomizations in one build (a run of kustomize) do to its resources.
pub struct Overlay {
    layers: Vec<Layer>,
    matcher: Matcher,
}

/// One of our kustomization files, with its patches parsed.
struct Layer {
    file: KustomizationFile,
    /// The documents of each patch, in the order of `file.patches()`.
    patches: Vec<Vec<Document>>,
}

impl Overlay {
    /// Reads the kustomizations of a build. Upstream's own kustomizations came with the release, and are left out.
    pub fn read(build: &Kustomization, view: &View, is_upstreams: impl Fn(&Path) -> bool) -> Self {
        let mut layers = Vec::new();

        for path in build.paths_of(Role::Kustomization) {
            if is_upstreams(path) {
                continue;
            }
            let Ok(text) = view.text(path) else {
                continue;
            };

            for file in KustomizationFile::parse_all(&text) {
                let entries = file.patches();
                let patches = entries.map(|entry| read_patch(entry, path, view)).collect();
                layers.push(Layer { file, patches });
            }
        }

        let matcher = Matcher {
            is_namespace_overridden: layers.iter().any(|layer| layer.file.sets_namespace()),
        };
        Self { layers, matcher }
    }

    /// The references that upstream's changes have made stale. Only a change that has reached these resources counts.
    pub fn stale<'a>(
        &'a self,
        base_to_upstream: &Comparison<'a>,
        resources: &'a Resources<'a>,
    ) -> Vec<StaleReference<'a>> {
        let search = Search {
            matcher: self.matcher,
            histories: ObjectHistory::all(base_to_upstream, resources),
            resources,
        };
        let mut stale = Vec::new();

        for layer in &self.layers {
            for (entry, documents) in layer.file.patches().zip(&layer.patches) {
                stale.extend(search.in_patch(entry, documents));
            }
        }
        for layer in &self.layers {
            stale.extend(search.in_other_lists(&layer.file));
        }

        remove_duplicates(&mut stale);
        stale
    }
}

/// The documents of a patch that the kustomization file at `listed_in` has. Empty if they cannot be read.
fn read_patch(entry: PatchEntry<'_>, listed_in: &Path, view: &View) -> Vec<Document> {
    match entry.text() {
        PatchText::Inline(string) => Document::in_block(string),
        PatchText::File(name) => {
            let path = paths::tidy(&listed_in.with_file_name(name));
            match view.text(&path) {
                Ok(file) => Document::all_in(&file).unwrap_or_default(),
                Err(_) => Vec::new(),
            }
        }
    }
}

/// Keeps one of each reference. A file that is listed twice is searched twice.
fn remove_duplicates(stale: &mut Vec<StaleReference<'_>>) {
    #[derive(PartialEq, Eq, Hash)]
    struct Key {
        file: String,
        span: Span,
        replacement: Option<String>,
    }

    let mut seen = HashSet::default();
    stale.retain(|reference| {
        seen.insert(Key {
            file: reference.node.place().file.name.clone(),
            span: reference.node.span(),
            replacement: reference.replacement.clone(),
        })
    });
}

/// The old and new objects that the references are checked against.
struct Search<'a> {
    matcher: Matcher,
    histories: Vec<ObjectHistory<'a>>,
    resources: &'a Resources<'a>,
}

impl<'a> Search<'a> {
    /// What is stale in a patch's entry in the kustomization file, and in its documents.
    fn in_patch(
        &self,
        entry: PatchEntry<'a>,
        documents: &'a [Document],
    ) -> Vec<StaleReference<'a>> {
        let mut stale = match entry.target {
            Some(target) => self.in_target(target),
            None => Vec::new(),
        };

        let target = entry.target.map(|node| self.matcher.target(node));
        for document in documents {
            stale.extend(self.in_document(document.root(), target.as_ref()));
        }

        // A patch in a quoted string has no lines of its own. So the whole string is reported, and is not edited.
        for reference in &mut stale {
            if reference.node.place().file.name.is_empty() {
                reference.node = entry.patch.unwrap_or(entry.node);
                reference.replacement = None;
            }
        }
        stale
    }

    /// What is stale in one document of a patch: its header, and the containers that it names.
    fn in_document(&self, patch: Node<'a>, target: Option<&Target>) -> Vec<StaleReference<'a>> {
        let is_patched = |object: &Object| match target {
            Some(target) => target.selects(object.root()),
            None => self.matcher.header_names(patch, object),
        };

        let mut patched = containers::Patched::default();
        for history in &self.histories {
            if is_patched(history.base) || history.ours.is_some_and(is_patched) {
                patched.histories.push(history);
            }
        }
        for resource in &self.resources.objects {
            if is_patched(resource) {
                patched.resources.push(resource);
            }
        }

        let mut stale = Vec::new();
        let header_names_nothing = target.is_none() && patched.resources.is_empty();
        if header_names_nothing && let Some(history) = patched.histories.first() {
            stale.extend(objects::in_header(patch, history));
        }

        stale.extend(containers::in_patch(patch, &patched));
        stale
    }

    /// What is stale in a kustomization's `replacements`, `replicas` and `images`.
    fn in_other_lists(&self, file: &'a KustomizationFile) -> Vec<StaleReference<'a>> {
        let mut stale = Vec::new();

        for replacement in file.replacements() {
            for selector in replacement.selectors() {
                stale.extend(self.in_target(selector));
            }
        }
        for entry in file.replicas() {
            stale.extend(replicas::in_entry(entry, &self.histories, self.resources));
        }
        for entry in file.images() {
            stale.extend(images::in_entry(
                entry,
                file,
                &self.histories,
                self.resources,
            ));
        }
        stale
    }

    fn in_target(&self, target: Node<'a>) -> Vec<StaleReference<'a>> {
        objects::in_target(target, self.matcher, &self.histories, self.resources)
    }
}
