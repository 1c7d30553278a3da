//! Decides which input files of a build (a run of Helm or kustomize) are private, and makes a
//! *stand-in* for such a file: a copy with made-up values.
//!
//! A private file's values must not be printed. To find what depends on them, the build runs again
//! with stand-ins, and the two outputs are compared.
//!
//! A file that only supplies values is private unless git tracks it. Any other file of a build may
//! just be new, so it is private only if git ignores it. In a build that git does not track, such
//! as a downloaded release, a file is private only if git ignores that file and does not ignore the
//! build as a whole.

use std::path::Path;
use std::sync::Arc;

use crate::files::View;
use crate::load::StandIns;
use crate::model::Document;
use crate::text::File;
use crate::{cache, paths};

/// Whether git ignores a file of a build, and does not ignore the build's `root_file`, which is its
/// `Chart.yaml` or its kustomization file.
pub fn is_left_out(view: &View, path: &Path, root_file: &Path) -> bool {
    is_ignored(view, path) && !is_ignored(view, root_file)
}

/// Whether git neither tracks a file nor would add it. A file that an edit is about to create is
/// not ignored.
fn is_ignored(view: &View, path: &Path) -> bool {
    if view.is_tracked(path) || !view.on_disk().is_file(path) {
        return false;
    }
    let Ok(repository) = view.repository() else {
        return true;
    };

    // Git is asked once in a run.
    let key = cache::digest(["the files that git would add"]);
    let list_new_files = || Ok(repository.untracked()?.join("\0"));
    let Ok(new_files) = view.once(key, list_new_files) else {
        return true;
    };

    let from_top = paths::relative(&view.real(&repository.top), &view.real(path));
    !new_files
        .split_terminator('\0')
        .any(|new_file| from_top.starts_with(new_file))
}

/// The text of a YAML file of values, with stand-ins for its values.
///
/// `keeps` gets the dotted name and the text of each string, and returns whether that string keeps
/// its real value.
pub fn values_stand_in(
    file: &Arc<File>,
    stand_ins: &mut StandIns,
    keeps: &dyn Fn(&str, &str) -> bool,
) -> String {
    let mut documents = Vec::new();
    for document in Document::all_in(file).unwrap_or_default() {
        let mut value = document.root().to_plain_json();
        stand_ins.replace("", &mut value, keeps);
        documents.push(format!("{value}\n"));
    }

    documents.join("---\n")
}
