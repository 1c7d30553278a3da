//! Finds the CRDs in a file.

use std::path::Path;

use memchr::memmem;
use rayon::prelude::*;

use crate::files::View;
use crate::load;
use crate::model::{Crd, Object};
use crate::project::{PathSet, may_hold_manifests};
use crate::settings::Settings;

pub const KIND: &str = "CustomResourceDefinition";

pub enum Seen {
    Not,
    /// It may hold CRDs, of none of the groups that were looked for.
    Unwanted,
    Crds(Vec<Object>),
}

impl Seen {
    pub fn crds(&self) -> &[Object] {
        if let Self::Crds(crds) = self {
            crds
        } else {
            &[]
        }
    }
}

/// The whole CRDs of a file. A patch to one has no schema, and says nothing of its resources.
pub fn look_for_crds(
    view: &View,
    path: &Path,
    settings: &Settings,
    is_wanted: impl Fn(&[u8]) -> bool,
) -> Seen {
    let bytes = view
        .bytes(path)
        .ok()
        .filter(|bytes| memmem::find(bytes, KIND.as_bytes()).is_some());
    if bytes.as_deref().is_some_and(|bytes| !is_wanted(bytes)) {
        return Seen::Unwanted;
    }
    let contents = bytes.and_then(|bytes| load::manifests(bytes, &view.name(path), settings).ok());
    let is_whole = |crd: Crd<'_>| {
        crd.object.at("spec.names.kind").is_known()
            && crd.versions().iter().any(|it| it.schema.is_map())
    };
    let objects = contents
        .into_iter()
        .flat_map(|contents| contents.families)
        .filter_map(|family| family.into_iter().next());
    Seen::Crds(
        objects
            .filter(|object| Crd::of(object).is_some_and(is_whole))
            .collect(),
    )
}

/// The groups of the CRDs in these files.
pub fn groups_defined_in(view: &View, changes: &PathSet) -> Vec<String> {
    let files: Vec<&Path> = changes
        .paths()
        .filter(|path| may_hold_manifests(path))
        .collect();
    view.prepare(files.iter().copied());
    let crds = files.par_iter().flat_map_iter(|path| {
        look_for_crds(view, path, &Settings::default(), |_| true)
            .crds()
            .to_vec()
    });
    crds.map(|crd| crd.at("spec.group").text().to_owned())
        .collect()
}
