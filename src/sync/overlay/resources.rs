//! The objects that a kustomization's patches, images and replicas are applied to.
//!
//! They are read from the resource files that a run of kustomize (a build) reads, so they are as they stand before any
//! patch.

use std::path::PathBuf;

use crate::files::View;
use crate::kustomize::{Kustomization, Role};
use crate::load::documents;
use crate::model::{Bundle, Object};
use crate::paths;
use crate::settings::Settings;

/// The resources of one build.
pub struct Resources<'a> {
    /// The objects in the resource files.
    pub(super) objects: Vec<Object>,
    /// The absolute paths of those files.
    files: Vec<PathBuf>,
    /// The output of the build. What a remote kustomize base or a chart contributed is known only from this.
    pub(super) built: &'a Bundle,
}

impl<'a> Resources<'a> {
    pub fn read(build: &Kustomization, view: &View, built: &'a Bundle) -> Self {
        let mut objects = Vec::new();
        let mut files = Vec::new();

        for path in build.paths_of(Role::Resource) {
            if let Ok(file) = view.text(path) {
                objects.extend(documents::objects_in(&file, &Settings::default()));
            }
            files.push(paths::absolute(path));
        }

        Self {
            objects,
            files,
            built,
        }
    }

    /// The object in the resource files that has the kind and name of `wanted`.
    pub(super) fn find_in_files(&self, wanted: &Object) -> Option<&Object> {
        find_by_kind_and_name(&self.objects, wanted)
    }

    /// The object in the build's output that has the kind and name of `wanted`.
    pub(super) fn find_in_output(&self, wanted: &Object) -> Option<&Object> {
        find_by_kind_and_name(self.built.objects(), wanted)
    }

    /// Whether the file that defines an object is one of the resource files.
    pub(super) fn include_file_of(&self, object: &Object) -> bool {
        let place = object.at("kind").place();
        self.files.contains(&paths::absolute(&place.file.name))
    }
}

/// Finds the object of the same kind and name, preferring one in the same namespace.
fn find_by_kind_and_name<'a>(objects: &'a [Object], wanted: &Object) -> Option<&'a Object> {
    let mut in_other_namespace = None;

    for object in objects {
        if object.kind() != wanted.kind() || object.name() != wanted.name() {
            continue;
        }
        if object.namespace() == wanted.namespace() {
            return Some(object);
        }
        if in_other_namespace.is_none() {
            in_other_namespace = Some(object);
        }
    }
    in_other_namespace
}
