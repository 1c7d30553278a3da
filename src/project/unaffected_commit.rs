//! Tells quickly that a commit changes nothing that is deployed, as most commits of a mixed repository do.
//!
//! Finding the units of a large tree (the groups of files that are applied together) is slow, and a commit to a
//! program's code should not wait for it. So this goes through the ways in which a unit can come to read a file, and
//! rules out each from the changed paths and the kustomizations that mention them. When in doubt, it answers that the
//! commit may matter.

use std::path::{Path, PathBuf};

use memchr::memmem::Finder;
use rayon::prelude::*;

use super::path_set::PathSet;
use super::{helmfile, layout};
use crate::files::View;
use crate::helm::CHART;
use crate::kustomize::{Kustomization, kustomization};
use crate::{load, paths};

/// A kustomization with one of these may read files that it does not name itself.
const INDIRECT_FIELDS: [&str; 4] = ["generators", "transformers", "validators", "helmChart"];

/// Past this many changed files, finding the units is as quick.
const MOST_FILES: usize = 200;

/// Whether no unit reads any of the changed files, in the files of a commit (`new`) or in those of its parent (`old`).
/// `false` only says that one may.
pub fn is_commit_unaffected(old: &View, new: &View, changed: &PathSet) -> bool {
    if changed.paths().count() > MOST_FILES {
        return false;
    }

    for path in changed.paths() {
        if may_be_part_of_unit(new, path) || may_be_part_of_unit(old, path) {
            return false;
        }
    }

    if changed.paths().any(|path| may_hold_values(old, new, path)) {
        return false;
    }
    if is_any_link_changed(new, changed) || is_any_link_changed(old, changed) {
        return false;
    }

    // A helmfile's templates can read any file, under a name that they compute.
    if new.tracks_any(&helmfile::is_named_as_helmfile) {
        return false;
    }
    !is_read_by_kustomize(old, new, changed)
}

/// Whether a file's name or place is enough for it to matter to a unit.
fn may_be_part_of_unit(view: &View, path: &Path) -> bool {
    if layout::may_hold_manifests(path) || layout::is_package_manager_file(path) {
        return true;
    }

    // A folder that comes or goes counts, since Flux and Argo CD deploy folders.
    let has_folder = path.parent().is_some_and(|folder| view.is_folder(folder));
    if !has_folder {
        return true;
    }

    // A chart's templates can read any file of the chart.
    path.ancestors()
        .any(|folder| view.is_file_as_spelled(&folder.join(CHART)))
}

/// A HelmRelease or an Application may name any file for its values or its patches. A file that is deleted or emptied
/// can be recognized only in the parent commit.
fn may_hold_values(old: &View, new: &View, path: &Path) -> bool {
    layout::is_named_as_values_or_patch(path) || is_mapping(new, path) || is_mapping(old, path)
}

/// Whether a file reads as a YAML mapping.
fn is_mapping(view: &View, path: &Path) -> bool {
    let Ok(file) = view.text(path) else {
        return false;
    };
    let Ok(Some(document)) = load::parse_data(&file) else {
        return false;
    };
    document.root().is_map()
}

/// Whether a symbolic link has changed, or what it leads to. A unit may read a file through a link, under another name.
fn is_any_link_changed(view: &View, changed: &PathSet) -> bool {
    view.tracked_links()
        .iter()
        .any(|link| changed.touches(link) || changed.touches(&view.real(link)))
}

/// Whether a kustomization reads a changed file. Only those whose text hints at it are parsed.
/// No kustomization has changed itself, so the new view has the text of both.
fn is_read_by_kustomize(old: &View, new: &View, changed: &PathSet) -> bool {
    let hints = hints_of_reading(changed);
    let kustomization_files = new.tracked_named(&kustomization::NAMES);
    new.prepare(kustomization_files.iter().map(PathBuf::as_path));

    // A file that a plugin names is only found where it exists, so a deleted one is looked for in the old view.
    let is_any_deleted = changed.paths().any(|path| !new.is_file(path));

    kustomization_files
        .par_iter()
        .filter(|file| mentions_any(new, file, &hints))
        .any(|file| {
            reads_changed_file(new, file, changed)
                || (is_any_deleted && reads_changed_file(old, file, changed))
        })
}

/// A kustomization can read a changed file only if its text has one of these words.
fn hints_of_reading(changed: &PathSet) -> Vec<Finder<'_>> {
    let mut hints = Vec::new();
    for name in changed.paths().filter_map(Path::file_name) {
        hints.push(Finder::new(name.as_encoded_bytes()));
    }
    for field in INDIRECT_FIELDS {
        hints.push(Finder::new(field));
    }
    hints
}

fn mentions_any(view: &View, path: &Path, words: &[Finder<'_>]) -> bool {
    let Ok(file) = view.text(path) else {
        return false;
    };
    words
        .iter()
        .any(|word| word.find(file.text.as_bytes()).is_some())
}

/// Whether one kustomization reads a changed file itself. Its bases are checked separately.
fn reads_changed_file(view: &View, kustomization_file: &Path, changed: &PathSet) -> bool {
    let folder = kustomization_file.parent().unwrap_or(kustomization_file);
    let Some(kustomization) = Kustomization::alone(view, &paths::from_here(folder)) else {
        return false;
    };

    let files = kustomization.files.iter().map(|(path, _)| path);
    files
        .chain(&kustomization.trees)
        .any(|path| changed.touches(&view.real(path)))
}
