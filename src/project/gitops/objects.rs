//! Finds the objects of Flux and Argo CD in a repository's plain files, as they are written and before any build.
//!
//! Every manifest of the tree is a candidate, so a file is parsed only if its bytes mention one of their API groups.

use std::path::{Path, PathBuf};

use memchr::memmem::{self, Finder};
use rayon::prelude::*;

use super::argo::is_cluster_secret;
use crate::files::View;
use crate::load::documents;
use crate::model::Object;
use crate::project::layout;
use crate::settings::Settings;
use crate::template::has_template_extension;
use crate::text::File;

/// How the API groups of Flux, the Flux Operator and Argo CD end in an `apiVersion`.
const GROUP_ENDINGS: [&str; 3] = ["fluxcd.io/", "fluxcd.controlplane.io/", "argoproj.io/"];

/// Whether a text names an API group of Flux or Argo CD.
pub fn is_mentioned_in(text: &str) -> bool {
    GROUP_ENDINGS
        .iter()
        .any(|group| memmem::find(text.as_bytes(), group.as_bytes()).is_some())
}

/// Whether an object is of a kind that may name a path to deploy.
pub fn may_deploy(object: &Object) -> bool {
    let is_of_flux = object.group().ends_with("toolkit.fluxcd.io");
    is_of_flux || (object.group() == "argoproj.io" && object.kind().starts_with("Application"))
}

/// The objects of Flux and Argo CD in these files, in their order.
pub fn objects_in(view: &View, files: &[PathBuf]) -> Vec<Object> {
    let manifests: Vec<&Path> = files
        .iter()
        .map(PathBuf::as_path)
        .filter(|file| is_plain_manifest(file))
        .collect();
    view.prepare(manifests.iter().copied());

    let groups: Vec<Finder<'_>> = GROUP_ENDINGS.iter().map(Finder::new).collect();
    manifests
        .par_iter()
        .flat_map_iter(|path| objects_in_file(view, path, &groups))
        .collect()
}

/// Whether a path is named like a manifest and is no template. Only Helm can say what a chart's templates deploy.
fn is_plain_manifest(path: &Path) -> bool {
    layout::may_hold_manifests(path)
        && !has_template_extension(&path.to_string_lossy())
        && !layout::is_in_templates_folder(path)
}

/// A file that cannot be read yields no object here. Its fault is reported later, when the file is read to be checked.
fn objects_in_file(view: &View, path: &Path, groups: &[Finder<'_>]) -> Vec<Object> {
    let Ok(bytes) = view.bytes(path) else {
        return Vec::new();
    };
    if !groups.iter().any(|group| group.find(&bytes).is_some()) {
        return Vec::new();
    }
    let Ok(file) = File::decode(&view.name(path), bytes) else {
        return Vec::new();
    };

    let mut objects = documents::objects_in(&file, &Settings::default());
    objects.retain(|object| {
        is_mentioned_in(&object.identity.api_version) || is_cluster_secret(object)
    });
    objects
}
