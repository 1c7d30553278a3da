//! Looks into a file or folder that `exclude` or `.gitignore` hides, to see which objects it has.
//!
//! Hidden files are not checked. They are opened only to learn whether an object that seems to be gone is in a hidden
//! file, so neither Helm nor kustomize is run, and only the identities of their objects are kept.

use std::path::PathBuf;

use crate::files::Gap;
use crate::load::documents;
use crate::model::{Identity, Object, pattern};
use crate::project::{self, may_hold_manifests};
use crate::settings::Settings;

/// What is in one hidden file or folder.
pub struct HiddenFiles {
    /// The file or folder, as a report names it.
    pub name: String,
    /// The files in it that may hold manifests, as a report names them.
    pub files: Vec<String>,
    pub objects: Vec<Identity>,
    /// Whether it holds a kustomization or a chart. A build may produce objects, and names, that none of its files has.
    pub has_build: bool,
}

impl HiddenFiles {
    /// Reads the hidden path that `gap` records.
    pub fn open(gap: &Gap) -> Self {
        let view = &gap.view;
        let mut paths = if view.is_folder(&gap.path) {
            view.all_below(&gap.path).unwrap_or_default()
        } else {
            vec![gap.path.clone()]
        };
        paths.retain(|path| may_hold_manifests(path));
        view.prepare(paths.iter().map(PathBuf::as_path));

        let settings = Settings::default();
        let mut objects = Vec::new();
        for path in &paths {
            if let Ok(file) = view.text(path)
                && file.text.contains("kind")
            {
                for object in documents::objects_in(&file, &settings) {
                    objects.push(Identity::clone(&object.identity));
                }
            }
        }

        Self {
            name: gap.name.clone(),
            files: paths.iter().map(|path| view.name(path)).collect(),
            objects,
            has_build: paths.iter().any(|path| project::marks_build(path)),
        }
    }

    /// Whether one of the hidden objects may be `object`, going by its kind and name.
    pub fn may_have(&self, object: &Object) -> bool {
        self.objects.iter().any(|hidden| {
            hidden.kind == object.kind() && pattern::may_equal(&hidden.name, object.name())
        })
    }
}
