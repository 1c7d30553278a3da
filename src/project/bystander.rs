//! Tells quickly that a commit changes nothing that is deployed, as most commits of a mixed repository do.

use std::path::{Path, PathBuf};

use memchr::memmem::Finder;
use rayon::prelude::*;

use super::{PathSet, aside, may_hold_manifests};
use crate::files::View;
use crate::helm::CHART;
use crate::kustomize::{Kustomization, kustomization};
use crate::{load, paths};

/// A kustomization with one of these may read files that it does not name itself.
const INDIRECT_FIELDS: [&str; 4] = ["generators", "transformers", "validators", "helmChart"];

/// Past this many files, finding the units is as quick.
const MOST_FILES: usize = 200;

/// Whether no unit reads any of these files, in either of two views of git. `false` only says that one may.
pub fn are_bystanders(views: [&View; 2], changes: &PathSet) -> bool {
    changes.paths().count() <= MOST_FILES
        && changes
            .paths()
            .all(|path| views.iter().all(|view| is_ordinary(view, path)))
        && !changes.paths().any(|path| may_hold_values(views, path))
        && views.iter().all(|view| {
            view.tracked_links()
                .iter()
                .all(|link| !is_link_changed(view, link, changes))
        })
        && !is_read_by_kustomize(views, changes)
}

/// A folder that comes or goes counts, since Flux and Argo CD deploy folders.
fn is_ordinary(view: &View, path: &Path) -> bool {
    !may_hold_manifests(path)
        && !aside::is_marker(path)
        && path.parent().is_some_and(|folder| view.is_folder(folder))
        && !path
            .ancestors()
            .any(|folder| view.is_file(&folder.join(CHART)))
}

/// A HelmRelease or an Application may name any file for its values or its patches. One that is deleted or emptied
/// shows what it was only in the earlier view.
fn may_hold_values(views: [&View; 2], path: &Path) -> bool {
    let name = path
        .file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .to_lowercase();
    let data = |view: &View| load::parse_data(&view.text(path).ok()?).ok()?;
    ["values", "patch", "yaml", "yml"]
        .iter()
        .any(|word| name.contains(word))
        || views
            .iter()
            .any(|view| data(view).is_some_and(|document| document.root().is_map()))
}

fn is_link_changed(view: &View, link: &Path, changes: &PathSet) -> bool {
    changes.touch(link) || changes.touch(&view.real(link))
}

/// No kustomization has changed, so the first view has the text of both.
fn is_read_by_kustomize(views: [&View; 2], changes: &PathSet) -> bool {
    let names = changes
        .paths()
        .filter_map(|path| Some(path.file_name()?.as_encoded_bytes()));
    let words: Vec<Finder<'_>> = names
        .chain(INDIRECT_FIELDS.map(str::as_bytes))
        .map(Finder::new)
        .collect();
    let files: Vec<PathBuf> = views[0].tracked_named(&kustomization::NAMES);
    views[0].prepare(files.iter().map(PathBuf::as_path));
    let may_read = |file: &&PathBuf| {
        views[0].text(file).is_ok_and(|file| {
            words
                .iter()
                .any(|word| word.find(file.text.as_bytes()).is_some())
        })
    };
    // A file that a plugin names is only found where it exists.
    let is_any_deleted = changes.paths().any(|path| !views[0].is_file(path));
    let reads = |file: &PathBuf| {
        let folder = paths::from_here(file.parent().unwrap_or(file));
        let is_affected = |view: &&View| {
            let Some(own) = Kustomization::alone(view, &folder) else {
                return false;
            };
            own.files
                .iter()
                .map(|(path, _)| path)
                .chain(&own.trees)
                .any(|path| changes.touch(&view.real(path)))
        };
        views[..=usize::from(is_any_deleted)]
            .iter()
            .any(is_affected)
    };
    files.par_iter().filter(may_read).any(reads)
}
