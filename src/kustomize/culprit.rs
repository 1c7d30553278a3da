//! Finds the line of a kustomization's files that a failed build's message blames.

use std::path::{Path, PathBuf};

use super::entries::path_without_key;
use super::kustomization::{Kustomization, Role};
use super::kustomization_file::KustomizationFile;
use crate::build::culprit::syntax_error;
use crate::files::View;
use crate::model::Document;
use crate::paths;
use crate::text::Place;

/// What Go says of a file that is not there, on Unix and on Windows.
const NO_SUCH_FILE: [&str; 2] = ["no such file or directory", "cannot find the"];

/// The syntax error in a file that the message names, or else the field, the entry or the patch that it names.
pub fn find(kustomization: &Kustomization, view: &View, message: &str) -> Option<Place> {
    let mut yaml_files = Vec::new();
    for (path, role) in &kustomization.files {
        if *role != Role::Other {
            yaml_files.push(path.as_path());
        }
    }
    if let Some(place) = syntax_error(yaml_files.iter().copied(), view, message) {
        return Some(place);
    }

    let files = kustomization_files(kustomization, view);
    files
        .iter()
        .find_map(|(_, file)| unknown_field(file, message))
        .or_else(|| missing_file(kustomization, view, message))
        .or_else(|| refused_entry(&files, message))
        .or_else(|| patch_without_target(kustomization, view, message))
        .or_else(|| repeated_key(&yaml_files, view, message))
}

/// Whether a build failed for want of a file, and git ignores each that it lacks. Those are kept out of the repository
/// on purpose, as a `.env` with passwords is.
pub fn lacks_only_ignored_files(kustomization: &Kustomization, view: &View, message: &str) -> bool {
    if !is_about_missing_file(message) {
        return false;
    }
    let Ok(repository) = view.repository() else {
        return false;
    };

    let is_ignored = |path: &Path| repository.ignores(&paths::absolute(path));
    let missing = missing_entries(kustomization, view);
    !missing.is_empty()
        && missing.iter().all(|(path, _)| is_ignored(path))
        && !is_ignored(kustomization.root_file())
}

/// Each kustomization file of the build, with its folder.
fn kustomization_files<'a>(
    kustomization: &'a Kustomization,
    view: &View,
) -> Vec<(&'a Path, KustomizationFile)> {
    let mut files = Vec::new();

    for path in kustomization.paths_of(Role::Kustomization) {
        if let Ok(text) = view.text(path)
            && let Some(file) = KustomizationFile::parse(&text)
            && !file.is_custom_resource()
        {
            files.push((path.parent().unwrap_or(path), file));
        }
    }
    files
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

fn is_about_missing_file(message: &str) -> bool {
    NO_SUCH_FILE.iter().any(|words| message.contains(words))
}

/// The entry for a file or a base that is not there, and that the message is about.
fn missing_file(kustomization: &Kustomization, view: &View, message: &str) -> Option<Place> {
    let missing = missing_entries(kustomization, view);

    for (path, place) in &missing {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        if message.contains(&*name) {
            return Some(place.clone());
        }
    }

    // The name may have been cut from the message, as that of a Secret's file is.
    let (_, first) = missing.into_iter().next()?;
    is_about_missing_file(message).then_some(first)
}

/// Each file or base that the build names and that is not there, with the entry that names it.
fn missing_entries(kustomization: &Kustomization, view: &View) -> Vec<(PathBuf, Place)> {
    let mut missing = Vec::new();

    for (folder, file) in kustomization_files(kustomization, view) {
        for node in file.root().descendants() {
            let location = path_without_key(node.text());
            if node.is_key() || Path::new(location).file_name().is_none() {
                continue;
            }

            let path = folder.join(location);
            let is_input = kustomization.paths().any(|input| *input == path);
            if is_input && view.kind(&path).is_none() {
                missing.push((path, node.place()));
            }
        }
    }
    missing
}

/// The entry of `resources` that is no manifest, or that repeats an object.
fn refused_entry(files: &[(&Path, KustomizationFile)], message: &str) -> Option<Place> {
    let (before, rest) = message.rsplit_once("resources from '")?;
    let (entry, _) = rest.split_once('\'')?;

    let mut places = Vec::new();
    for (folder, file) in files {
        let is_named_base = before.contains(&format!("in {}: ", paths::display_name(folder)));

        for node in file.items("resources").filter(|node| node.is(entry)) {
            if is_named_base {
                return Some(node.place());
            }
            places.push(node.place());
        }
    }
    places.into_iter().next()
}

/// The name in the patch for which no object was found. kustomize calls that `Kind.version.group/name.namespace`.
fn patch_without_target(
    kustomization: &Kustomization,
    view: &View,
    message: &str,
) -> Option<Place> {
    let (_, id) = message.rsplit_once("failed to find unique target for patch ")?;
    let (kind, _) = id.split_once('.')?;
    let (_, name_and_namespace) = id.split_once('/')?;
    let (name, _) = name_and_namespace.rsplit_once('.')?;

    for path in kustomization.paths_of(Role::Patch) {
        let Ok(file) = view.text(path) else {
            continue;
        };

        for document in Document::all_in(&file).unwrap_or_default() {
            let patch = document.root();
            if patch.get("kind").is(kind) && patch.at("metadata.name").is(name) {
                return Some(patch.at("metadata.name").place());
            }
        }
    }
    None
}

/// The key that a mapping has twice. kustomize names no file for it, and counts the lines of its own output.
fn repeated_key(yaml_files: &[&Path], view: &View, message: &str) -> Option<Place> {
    let (_, rest) = message.split_once("mapping key \"")?;
    let (key, _) = rest.split_once("\" already defined")?;

    for path in yaml_files {
        if let Ok(file) = view.text(path)
            && let Err((place, _)) = Document::all_in(&file)
            && file.text.get(place.range()) == Some(key)
        {
            return Some(place);
        }
    }
    None
}
