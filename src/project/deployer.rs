//! Finds the objects of Flux and Argo CD, and what each deploys from this repository.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use memchr::memmem;
use rayon::prelude::*;

use super::tree::in_tree;
use super::{Build, Placement, Source, ThisRepository, argo, flux, may_hold_manifests};
use crate::files::{View, path_of};
use crate::load::{documents, resemblance};
use crate::model::Object;
use crate::paths;
use crate::settings::{Excludes, Settings};
use crate::template::has_template_extension;
use crate::text::File;

pub const GROUPS: [&str; 3] = ["fluxcd.io/", "fluxcd.controlplane.io/", "argoproj.io/"];

/// What one object deploys.
pub struct DeployedSources {
    pub placement: Placement,
    pub sources: Vec<Source>,
    /// Empty for the cluster that the object itself is in.
    pub destination: String,
}

/// What is needed to follow an object to its sources.
#[derive(Clone, Copy)]
pub struct GitOpsContext<'a> {
    pub view: &'a View,
    pub home: &'a ThisRepository,
    pub excludes: Option<&'a Excludes>,
}

/// A chart's templates are left out, since only Helm can say what they deploy.
pub fn objects_in(view: &View, files: &[PathBuf]) -> Vec<Object> {
    let is_plain = |path: &&PathBuf| {
        may_hold_manifests(path) && !has_template_extension(&path.to_string_lossy())
    };
    let files: Vec<&PathBuf> = files
        .iter()
        .filter(is_plain)
        .filter(|path| !super::layout::is_in_templates_folder(path))
        .collect();
    view.prepare(files.iter().map(|path| path.as_path()));
    let finders = GROUPS.map(memmem::Finder::new);
    let read = |path: &&PathBuf| {
        let bytes = view
            .bytes(path)
            .ok()
            .filter(|bytes| finders.iter().any(|group| group.find(bytes).is_some()))?;
        let mut objects = documents::objects_in(
            &File::decode(&view.name(path), bytes).ok()?,
            &Settings::default(),
        );
        objects.retain(|object| {
            GROUPS
                .iter()
                .any(|group| object.identity.api_version.contains(group))
        });
        Some(objects)
    };
    files.par_iter().filter_map(read).flatten_iter().collect()
}

pub fn deliveries(around: GitOpsContext<'_>) -> Vec<DeployedSources> {
    let of = |object| {
        flux::deliveries(object, around)
            .into_iter()
            .chain(argo::deliveries(object, around))
    };
    around.home.objects.par_iter().flat_map_iter(of).collect()
}

pub fn file_of(object: &Object) -> PathBuf {
    paths::from_here(&path_of(&object.document.provenance.file().name))
}

impl Placement {
    pub(super) fn by(object: &Object) -> Self {
        Self {
            by: object.identity.to_string(),
            file: file_of(object),
            ..Self::default()
        }
    }
}

impl DeployedSources {
    pub fn into_sources(self) -> Vec<Source> {
        let placement = Arc::new(self.placement);
        self.sources
            .into_iter()
            .map(|source| Source::Placed(Box::new(source), Arc::clone(&placement)))
            .collect()
    }
}

impl GitOpsContext<'_> {
    /// The manifests and kustomizations below a folder that has no kustomization itself.
    pub fn manifests_below(&self, folder: &Path) -> Vec<Source> {
        let holds_objects = |path: &Path| {
            self.view
                .text(path)
                .is_ok_and(|file| resemblance::is_manifest(&file.text))
        };
        let mut sources = in_tree(self.view, folder, self.excludes).unwrap_or_default();
        sources.retain(|source| match source {
            Source::File(path) => {
                !has_template_extension(&path.to_string_lossy()) && holds_objects(path)
            }
            other => matches!(other, Source::Build(Build::Kustomization(_))),
        });
        sources
    }
}
