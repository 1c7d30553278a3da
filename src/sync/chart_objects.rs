//! Adds a new object of upstream's to our Helm chart, modelled on its sibling: the object of the chart that
//! `siblings.rs` chose, of the same kind if possible.
//!
//! The object gets the chart's helpers for its name, labels and selectors. It also gets the `if` that all our objects
//! of its kind are under, if that is a switch for CRDs or for RBAC. It goes into a new file beside the sibling's,
//! except that a CRD joins a file that holds several CRDs already.

use std::path::Path;

use serde_json::{Map, Value};

use super::chart_conventions::{NamePrefix, labels_like, selector_like};
use super::scope::Scope;
use crate::edit::{Editor, Refusal, SourceNode};
use crate::model::Object;
use crate::paths;

const CRD: &str = "CustomResourceDefinition";

/// The JSON pointers at which an object may select the pods of another.
const SELECTORS: [&str; 3] = [
    "/spec/selector",
    "/spec/selector/matchLabels",
    "/spec/podSelector/matchLabels",
];

/// The highest number that is put in a file's name to make it unique.
const HIGHEST_FILE_NUMBER: usize = 99;

/// Adds upstream's object `new`, with the content `value`. `sibling` is the object of our chart to model it on.
/// `new_files` has the names of the files that this round of edits creates.
pub fn add<'a>(
    new: &Object,
    mut value: Value,
    sibling: &'a Object,
    scope: &Scope<'a>,
    new_files: &mut Vec<String>,
    editor: &mut Editor<'a>,
) -> Result<(), Refusal> {
    let is_crd = new.kind() == CRD;
    if is_crd && sibling.kind() != CRD && count_missing_crds(scope) > 1 {
        return Err(Refusal("our chart has none of upstream's CRDs"));
    }

    let sibling_source = SourceNode::of(sibling.root())?;

    // Helm does not render the files in `crds/`, so no helper can be used there.
    if sibling.document.provenance.chart().is_some() {
        use_our_selectors(&mut value, new, scope);
        use_our_metadata(&mut value, new, sibling, editor);
    }

    let same_kind = sources_of_kind(new.kind(), scope);
    let mut switches = sibling_source.switches();
    switches.retain(|tag| is_switch_for_kind(tag, new) && are_all_under(&same_kind, tag));

    let sibling_file = &sibling_source.file().name;
    if is_crd && count_in_file(&same_kind, sibling_file) > 1 {
        if switches == sibling_source.switches() {
            return editor.add_object_within(sibling_source, &value);
        }
        return editor.add_object(sibling.root(), &value);
    }

    let mut names = file_names(new, sibling, Path::new(sibling_file), scope);
    let is_free = |name: &String| !new_files.contains(name) && !(scope.has_file)(name);
    let Some(name) = names.find(is_free) else {
        return Err(Refusal("no file of ours can take it"));
    };

    new_files.push(name.clone());
    editor.add_file(name, sibling_source, &switches, &value);
    Ok(())
}

/// How many CRDs upstream has that ours lacks.
fn count_missing_crds(scope: &Scope<'_>) -> usize {
    let only_upstream = scope.comparison.removed.iter();
    only_upstream
        .filter(|family| family[0].kind() == CRD)
        .count()
}

/// The sources of our objects of one kind that upstream has too.
fn sources_of_kind<'a>(kind: &str, scope: &Scope<'a>) -> Vec<SourceNode<'a>> {
    let mut sources = Vec::new();

    for pair in &scope.comparison.pairs {
        let ours = &pair.new[0];
        if ours.kind() == kind
            && let Ok(source) = SourceNode::of(ours.root())
        {
            sources.push(source);
        }
    }
    sources
}

fn count_in_file(objects: &[SourceNode<'_>], file: &str) -> usize {
    let in_file = objects.iter().filter(|object| object.file().name == file);
    in_file.count()
}

/// Whether each of these objects is inside a block that opens with this tag, such as `{{- if .Values.rbac.create }}`.
fn are_all_under(objects: &[SourceNode<'_>], tag: &str) -> bool {
    objects
        .iter()
        .all(|object| object.switches().contains(&tag))
}

/// Whether a tag around the sibling may be an `if` for all of a chart's CRDs or RBAC, and so for the new object too.
/// Any other tag has to do with the sibling alone.
fn is_switch_for_kind(tag: &str, new: &Object) -> bool {
    let is_if = tag.trim_start_matches(['{', '-', ' ']).starts_with("if ");
    if !is_if || tag.contains('$') {
        return false;
    }

    if new.kind() == CRD {
        return true;
    }
    new.group() == "rbac.authorization.k8s.io" && tag.to_lowercase().contains("rbac")
}

/// Makes an object such as a Service select our pods, which the chart may label in its own way.
fn use_our_selectors(value: &mut Value, new: &Object, scope: &Scope<'_>) {
    // A workload selects its own pods, whose labels come with it.
    if new.at("spec.template").exists() {
        return;
    }

    for pointer in SELECTORS {
        if let Some(selector) = value.pointer_mut(pointer)
            && let Some(our_selector) = selector_like(selector, scope.comparison)
        {
            *selector = our_selector;
        }
    }
}

/// Gives the object its labels and its name as the chart writes them.
fn use_our_metadata(value: &mut Value, new: &Object, sibling: &Object, editor: &Editor<'_>) {
    let Some(Value::Object(metadata)) = value.get_mut("metadata") else {
        return;
    };

    let upstream_labels = metadata.get("labels").unwrap_or(&Value::Null);
    if let Some(labels) = labels_like(sibling.at("metadata.labels"), upstream_labels) {
        metadata.insert("labels".to_owned(), labels);
    }

    if let Some(Value::String(name)) = metadata.get_mut("name") {
        *name = editor.variables.name(new.kind(), name);
    }

    // People look for these at the top of a template.
    move_to_front(metadata, "namespace");
    move_to_front(metadata, "name");
}

fn move_to_front(mapping: &mut Map<String, Value>, key: &str) {
    if let Some(value) = mapping.shift_remove(key) {
        mapping.shift_insert(0, key.to_owned(), value);
    }
}

/// Paths for a new object's file in the folder of its sibling's, the best first.
fn file_names(
    new: &Object,
    sibling: &Object,
    sibling_file: &Path,
    scope: &Scope<'_>,
) -> impl Iterator<Item = String> {
    let like_sibling = crd_file_name(new, sibling, sibling_file);

    let stem = file_stem(new, scope);
    let numbered = (1..=HIGHEST_FILE_NUMBER).map(move |number| numbered_name(&stem, number));

    let names = like_sibling.into_iter().chain(numbered);
    names.map(move |name| paths::display_name(&sibling_file.with_file_name(sanitized(&name))))
}

/// Names a CRD's file after the file of the sibling CRD: `a.io_widgets.yaml` gives `a.io_gadgets.yaml`.
fn crd_file_name(new: &Object, sibling: &Object, sibling_file: &Path) -> Option<String> {
    if new.kind() != CRD || sibling.kind() != CRD {
        return None;
    }

    let file_name = sibling_file.file_name().unwrap_or_default();
    let mut name = file_name.to_string_lossy().into_owned();
    if !name.contains(sibling.at("spec.names.plural").text()) {
        return None;
    }

    for keys in ["spec.names.plural", "spec.group"] {
        name = name.replace(sibling.at(keys).text(), new.at(keys).text());
    }
    Some(name)
}

/// The object's name without the chart's prefix, and then its kind: the Service `web-metrics` gives `metrics-service`.
fn file_stem(new: &Object, scope: &Scope<'_>) -> String {
    let mut name = new.name();
    if let Some(prefix) = NamePrefix::of(scope.comparison)
        && let Some(stem) = prefix.stem(name)
    {
        name = stem;
    }

    let kind = if new.kind() == CRD {
        "crd".to_owned()
    } else {
        new.kind().to_lowercase()
    };

    if name.ends_with(&kind) {
        name.to_owned()
    } else {
        format!("{name}-{kind}")
    }
}

fn numbered_name(stem: &str, number: usize) -> String {
    if number == 1 {
        format!("{stem}.yaml")
    } else {
        format!("{stem}-{number}.yaml")
    }
}

/// A file name with only safe characters. It does not start with `_`, for instance, since Helm would not render it.
fn sanitized(name: &str) -> String {
    let is_unsafe = |c: char| !c.is_ascii_alphanumeric() && !"._-".contains(c);
    let safe = name.replace(is_unsafe, "-");
    safe.trim_start_matches(['-', '.', '_']).to_owned()
}
