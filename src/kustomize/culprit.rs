//! Finds the line of a kustomization's files that a failed build's message blames.

use std::path::Path;

use super::entries::path_without_key;
use super::kustomization::{Kustomization, Role};
use super::kustomization_file::KustomizationFile;
use crate::build::culprit::syntax_error;
use crate::files::View;
use crate::text::Place;

/// The syntax error in a file that the message names, or else the entry or the field that it names.
pub fn find(kustomization: &Kustomization, view: &View, message: &str) -> Option<Place> {
    let mut yaml_files = Vec::new();
    for (path, role) in &kustomization.files {
        if *role != Role::Other {
            yaml_files.push(path.as_path());
        }
    }
    if let Some(place) = syntax_error(yaml_files, view, message) {
        return Some(place);
    }

    for path in kustomization.paths_of(Role::Kustomization) {
        let Some(file) = view
            .text(path)
            .ok()
            .as_ref()
            .and_then(KustomizationFile::parse)
        else {
            continue;
        };
        if file.is_custom_resource() {
            continue;
        }

        let folder = path.parent().unwrap_or(path);
        let place = unknown_field(&file, message)
            .or_else(|| missing_file(&file, folder, kustomization, view, message));
        if place.is_some() {
            return place;
        }
    }
    None
}

/// The key that kustomize does not know.
fn unknown_field(file: &KustomizationFile, message: &str) -> Option<Place> {
    let (_, rest) = message.split_once("unknown field \"")?;
    let (name, _) = rest.split_once('"')?;

    // A word that is misplaced once may be right elsewhere, and the message does not say which is meant.
    let nodes = file.root().descendants();
    let mut keys = nodes.filter(|node| node.is_key() && node.text() == name);
    match (keys.next(), keys.next()) {
        (Some(key), None) => Some(key.place()),
        _ => None,
    }
}

/// The entry for a file or a base that is not there, and that the message names.
fn missing_file(
    file: &KustomizationFile,
    folder: &Path,
    kustomization: &Kustomization,
    view: &View,
    message: &str,
) -> Option<Place> {
    for node in file.root().descendants() {
        let location = path_without_key(node.text());
        let Some(name) = Path::new(location).file_name() else {
            continue;
        };
        if node.is_key() || !message.contains(&*name.to_string_lossy()) {
            continue;
        }

        let path = folder.join(location);
        let is_input = kustomization.paths().any(|input| *input == path);
        if is_input && view.kind(&path).is_none() {
            return Some(node.place());
        }
    }
    None
}
