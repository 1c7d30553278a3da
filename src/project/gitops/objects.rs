//! Finds the objects of Flux and Argo CD in a repository's plain files, as they are written and before any build.
//!
//! Every manifest of the tree is a candidate, so a file is parsed only if its bytes mention one of their API groups.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use foldhash::HashSet;
use memchr::memmem::{self, Finder};
use rayon::prelude::*;
use regex::bytes::Regex;

use super::argo::is_cluster_secret;
use super::deployed::file_of;
use super::this_repository::ThisRepository;
use super::{argo, flux};
use crate::files::View;
use crate::load::documents;
use crate::model::{Object, Renderable};
use crate::paths;
use crate::project::layout;
use crate::project::source::Source;
use crate::settings::{Finishing, Settings};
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

/// Whether an object is of a kind that deploys something.
pub fn is_deployer(object: &Object) -> bool {
    deployed_as(object).is_some()
}

/// What an object's output counts as, judged by the object alone. `None` if it deploys nothing.
pub fn deployed_as(object: &Object) -> Option<Renderable> {
    match (object.group(), object.kind()) {
        ("kustomize.toolkit.fluxcd.io", "Kustomization") => Some(Renderable::Build),
        ("helm.toolkit.fluxcd.io", "HelmRelease") => Some(Renderable::Release),
        ("fluxcd.controlplane.io", "ResourceSet") | ("argoproj.io", "ApplicationSet") => {
            Some(Renderable::Generator)
        }
        ("argoproj.io", "Application") => {
            let mut sources = object
                .at("spec.sources")
                .items()
                .chain([object.at("spec.source")]);
            if sources.any(|source| source.get("chart").exists() || source.get("helm").exists()) {
                Some(Renderable::Release)
            } else {
                Some(Renderable::Build)
            }
        }
        _ => None,
    }
}

/// What the Flux Kustomizations among these objects do to whatever they apply.
pub fn finishing_by(objects: &[Object]) -> Finishing {
    let mut finishing = Finishing::default();

    for object in objects {
        if !object.is("kustomize.toolkit.fluxcd.io", "Kustomization") {
            continue;
        }

        let mut targets = object
            .at("spec.patches")
            .items()
            .map(|patch| patch.get("target"));
        finishing.adds_fields |= targets.any(|it| it.exists() && !it.get("name").exists());
        finishing.fills_variables |= object.at("spec.postBuild").exists();
    }
    finishing
}

/// Whether a file or a template may yield a deployer, or the source that one names.
pub fn may_be_deployer(bytes: &[u8]) -> bool {
    static DEPLOYER: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r#"apiVersion"?:\s*["']?((kustomize|helm|source)\.toolkit\.fluxcd\.io|fluxcd\.controlplane\.io)/|kind"?:\s*["']?Application(Set)?\b"#;
        Regex::new(pattern).expect("it is a valid pattern")
    });

    let mentions = |group: &&str| memmem::find(bytes, group.as_bytes()).is_some();
    GROUP_ENDINGS.iter().any(mentions) && DEPLOYER.is_match(bytes)
}

/// The absolute paths of the folders of this repository that an object names.
pub fn named_folders(repository: &ThisRepository, view: &View, object: &Object) -> Vec<PathBuf> {
    let mut targets = argo::targets(repository, view, object);
    targets.extend(flux::target(repository, view, object));

    let folders = targets.iter().map(|target| &target.folder);
    folders.map(paths::absolute).collect()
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

/// The files with deployers that none of `sources` reads, such as one that a kustomization has commented out.
pub fn unlisted_files(objects: &[Object], sources: &[Source], view: &View) -> Vec<Source> {
    if objects.is_empty() {
        return Vec::new();
    }

    let read: HashSet<PathBuf> = sources
        .par_iter()
        .flat_map_iter(|source| source.reads(view))
        .map(paths::absolute)
        .collect();

    let deployers = objects.iter().filter(|object| is_deployer(object));
    let mut files: Vec<PathBuf> = deployers.map(file_of).collect();
    files.dedup();

    // A chart reads its whole folder.
    files.retain(|file| {
        !paths::absolute(file)
            .ancestors()
            .any(|it| read.contains(it))
    });
    files.into_iter().map(Source::File).collect()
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
