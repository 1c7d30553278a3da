//! An Ansible role and its files.

use std::path::Path;
use std::sync::Arc;

use crate::files::View;
use crate::text::File;

/// A role, with those of its templates that make manifests.
pub struct Role<'a> {
    pub folder: &'a Path,
    pub templates: Vec<Arc<File>>,
}

/// The YAML files below one of a role's folders.
pub fn yaml_files(folder: &Path, view: &View) -> Vec<Arc<File>> {
    let mut paths = view.all_below(folder).unwrap_or_default();
    paths.retain(|path| is_yaml(path));

    let files = paths.iter().filter_map(|path| view.text(path).ok());
    files.collect()
}

pub fn is_yaml(path: &Path) -> bool {
    path.extension()
        .is_some_and(|it| it == "yml" || it == "yaml")
}
