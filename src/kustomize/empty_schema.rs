//! Spares kustomize the loading of Kubernetes' schema, where the output cannot depend on it.
//!
//! At its first strategic merge patch kustomize parses the schema of all built-in kinds, which takes seven times as long
//! as the rest of a small build. It looks into that schema only for a mapping with a built-in `apiVersion`, inside a patch
//! or a patched object. So a build that patches only custom resources, as most of Flux's do, prints the same with an
//! empty schema. In any doubt the build stays as it is.

use std::path::Path;

use foldhash::HashSet;

use super::entries::{PatchEntry, PatchText};
use super::inputs::Inputs;
use super::kustomization::{self, Kustomization, Role};
use super::kustomization_file::KustomizationFile;
use crate::files::View;
use crate::model::{Document, Node};
use crate::yaml::Style;

const SCHEMA_FILE: &str = ".kcheck-empty-schema.json";

/// With any other field, a kustomization may have a schema of its own, or put anything into an object.
const PLAIN_FIELDS: [&str; 21] = [
    "apiVersion",
    "kind",
    "metadata",
    "resources",
    "bases",
    "components",
    "namespace",
    "namePrefix",
    "nameSuffix",
    "labels",
    "commonLabels",
    "commonAnnotations",
    "images",
    "replicas",
    "patches",
    "patchesStrategicMerge",
    "patchesJson6902",
    "configMapGenerator",
    "secretGenerator",
    "generatorOptions",
    "configurations",
];

const TARGET_FIELDS: [&str; 7] = [
    "group",
    "version",
    "kind",
    "name",
    "namespace",
    "labelSelector",
    "annotationSelector",
];

/// Whether a version of kustomize is known to use its schema in just this way. `fingerprint` has what it says of itself.
pub fn suits(fingerprint: &str) -> bool {
    fingerprint.starts_with("kustomize v5.") || fingerprint.contains("Kustomize Version: v5.")
}

/// The build's inputs with an empty schema. `None` if that may change the output, or would save nothing.
pub fn inputs(kustomization: &Kustomization, view: &View, own: &Inputs) -> Option<Inputs> {
    if !kustomization.reads_only_its_files() {
        return None;
    }

    let merged_kinds = merged_kinds(kustomization, view)?;
    if merged_kinds.is_empty() || !are_all_custom(&merged_kinds, kustomization, view)? {
        return None;
    }

    let root_path = kustomization::file_in(view, &kustomization.folder)?;
    let root = naming_schema(&root_path, view)?;

    let mut inputs = own.clone();
    inputs.put(root_path, root);
    let schema = r#"{"definitions": {}}"#.to_owned();
    inputs.put(kustomization.folder.join(SCHEMA_FILE), schema);
    Some(inputs)
}

/// The kinds that get a strategic merge patch. `None` if they are not known, or if a patch may need the schema.
fn merged_kinds(kustomization: &Kustomization, view: &View) -> Option<HashSet<String>> {
    let mut paths = kustomization.paths_of(Role::Kustomization);

    // The first file of a rewritten kustomization is its deployer's, which kustomize does not read.
    if kustomization.rewritten.is_some() {
        paths.next();
    }

    let mut kinds = HashSet::default();
    for path in paths {
        let file = KustomizationFile::parse(&view.text(path).ok()?)?;
        if !has_only(file.root(), &PLAIN_FIELDS) {
            return None;
        }

        for entry in file.patches() {
            for patch in patches_of(entry, path.parent()?, view)? {
                add_merged_kind(patch.root(), entry.target, &mut kinds)?;
            }
        }
    }
    Some(kinds)
}

fn patches_of(entry: PatchEntry<'_>, folder: &Path, view: &View) -> Option<Vec<Document>> {
    let has_plain_target = entry.target.is_none_or(|it| has_only(it, &TARGET_FIELDS));
    if !has_only(entry.node, &["path", "patch", "target"]) || !has_plain_target {
        return None;
    }

    match entry.text() {
        PatchText::Inline(text) if refers_to_schema(text.text()) => None,
        PatchText::Inline(text) => Document::embedded(text.text()),
        PatchText::File(name) => documents_in(&folder.join(name), view),
    }
}

/// Whether each key of a mapping is one of these, spelt just so. kustomize takes a key in any case.
fn has_only(mapping: Node<'_>, keys: &[&str]) -> bool {
    mapping.entries().all(|(key, _)| keys.contains(&key))
}

/// Adds the kind that a strategic merge patch is for. `None` if that is not known, or if the patch may need the schema.
fn add_merged_kind(
    patch: Node<'_>,
    target: Option<Node<'_>>,
    kinds: &mut HashSet<String>,
) -> Option<()> {
    if has_built_in_type(patch) || patch.items().any(may_change_type) {
        return None;
    }
    if !patch.is_map() {
        return Some(());
    }

    // A target's kind is a pattern, and a `List` holds patches for other kinds.
    let kind = target.unwrap_or(patch).get("kind").str()?;
    let is_one_kind = !kind.is_empty() && kind.chars().all(|it| it.is_ascii_alphanumeric());
    if !is_one_kind || kind.ends_with("List") {
        return None;
    }

    kinds.insert(kind.to_owned());
    Some(())
}

/// Whether an operation of a JSON patch may give a mapping another `apiVersion` or `kind`.
fn may_change_type(operation: Node<'_>) -> bool {
    let path = operation.get("path").text();
    let is_plain = ["add", "replace", "remove", "test"].contains(&operation.get("op").text());
    !is_plain || path.is_empty() || path.ends_with("/apiVersion") || path.ends_with("/kind")
}

/// Whether no object of these kinds is built in, or holds one that is. `None` if a resource cannot be read.
fn are_all_custom(
    kinds: &HashSet<String>,
    kustomization: &Kustomization,
    view: &View,
) -> Option<bool> {
    // A generator makes these from no resource.
    if kinds.contains("ConfigMap") || kinds.contains("Secret") {
        return Some(false);
    }

    for path in kustomization.paths_of(Role::Resource) {
        for document in documents_in(path, view)? {
            let root = document.root();
            let may_be_merged =
                kinds.contains(root.get("kind").text()) || root.get("items").exists();
            if root.is_list() || may_be_merged && has_built_in_type(root) {
                return Some(false);
            }
        }
    }
    Some(true)
}

fn documents_in(path: &Path, view: &View) -> Option<Vec<Document>> {
    let file = view.text(path).ok()?;
    if refers_to_schema(&file.text) {
        return None;
    }
    Document::all_in(&file).ok()
}

/// A comment can give a field a part of the schema.
fn refers_to_schema(text: &str) -> bool {
    text.contains("\"$ref\"")
}

/// Whether a node, or a mapping anywhere in it, has an `apiVersion` that may be Kubernetes' own.
fn has_built_in_type(node: Node<'_>) -> bool {
    let mut mappings = node.descendants().chain([node]);

    mappings.any(|mapping| {
        let Some(api_version) = mapping.find("apiVersion") else {
            return false;
        };
        match api_version.text().split_once('/') {
            Some((group, _)) => !group.contains('.') || group.ends_with(".k8s.io"),
            None => true,
        }
    })
}

/// A kustomization file with the field that names the empty schema. The rest of its text stays as it is.
fn naming_schema(path: &Path, view: &View) -> Option<Vec<u8>> {
    let file = view.text(path).ok()?;
    let parsed = KustomizationFile::parse(&file)?;
    let (_, first_value) = parsed.root().entries().next()?;
    let start = first_value.key()?.place();

    let field = format!(r#""openapi": {{"path": "{SCHEMA_FILE}"}}"#);
    let addition = match parsed.root().style() {
        Style::Flow => format!("{field}, "),
        _ if start.column() == 1 => format!("{field}\n"),
        _ => return None,
    };

    let at = start.range().start;
    let text = file.spliced(vec![(at..at, addition)]);
    Some(file.encoding.encode(&text))
}
