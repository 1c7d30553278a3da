//! Finds the CRDs in a plain file, without running Helm or kustomize.
//!
//! Most files hold no CRD, so the bytes are searched for `CustomResourceDefinition` before anything is parsed.

use std::path::Path;

use memchr::memmem;
use rayon::prelude::*;

use crate::files::View;
use crate::load;
use crate::model::{Crd, Object};
use crate::project::{PathSet, may_hold_manifests};
use crate::settings::Settings;

pub const CRD_KIND: &str = "CustomResourceDefinition";

/// What one file was found to hold.
pub enum CrdScan {
    /// It may hold CRDs, but of none of the API groups that were looked for, so it was not parsed.
    OtherGroups,
    /// Its CRDs. A file that cannot be read has none.
    Crds(Vec<Object>),
}

impl CrdScan {
    pub fn crds(&self) -> &[Object] {
        match self {
            Self::OtherGroups => &[],
            Self::Crds(crds) => crds,
        }
    }
}

/// Finds the whole CRDs of a file. The file is parsed only if `is_wanted` accepts its bytes.
pub fn scan_for_crds(
    view: &View,
    path: &Path,
    settings: &Settings,
    is_wanted: impl Fn(&[u8]) -> bool,
) -> CrdScan {
    let bytes = match view.bytes(path) {
        Ok(bytes) if has_word(&bytes, CRD_KIND) => bytes,
        _ => return CrdScan::Crds(Vec::new()),
    };
    if !is_wanted(&bytes) {
        return CrdScan::OtherGroups;
    }
    let Ok(contents) = load::manifests(bytes, &view.name(path), settings) else {
        return CrdScan::Crds(Vec::new());
    };

    let mut crds = Vec::new();
    for family in contents.families {
        // A family is one object in each way that its template's `if` branches can go. The first will do.
        if let Some(object) = family.into_iter().next()
            && is_whole_crd(&object)
        {
            crds.push(object);
        }
    }
    CrdScan::Crds(crds)
}

/// Whether an object is a CRD and not a patch to one. A patch has no schema, and says nothing of the CRD's resources.
fn is_whole_crd(object: &Object) -> bool {
    let Some(crd) = Crd::of(object) else {
        return false;
    };
    crd.object.at("spec.names.kind").is_known()
        && crd.versions().iter().any(|version| version.schema.is_map())
}

/// The API groups of the CRDs in these files.
pub fn groups_defined_in(view: &View, files: &PathSet) -> Vec<String> {
    let manifests: Vec<&Path> = files
        .paths()
        .filter(|path| may_hold_manifests(path))
        .collect();
    view.prepare(manifests.iter().copied());

    manifests
        .par_iter()
        .flat_map_iter(|path| groups_in_file(view, path))
        .collect()
}

fn groups_in_file(view: &View, path: &Path) -> Vec<String> {
    let scan = scan_for_crds(view, path, &Settings::default(), |_| true);

    let mut groups = Vec::new();
    for crd in scan.crds() {
        groups.push(crd.at("spec.group").text().to_owned());
    }
    groups
}

/// Whether `word` is anywhere in a file's bytes, even inside a longer word.
pub fn has_word(bytes: &[u8], word: &str) -> bool {
    memmem::find(bytes, word.as_bytes()).is_some()
}
