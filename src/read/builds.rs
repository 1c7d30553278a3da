//! Hands a build (a kustomization or a chart) to the module that runs its program: `kustomize` or
//! `helm`.

use crate::files::View;
use crate::helm::{self, Release};
use crate::kustomize;
use crate::load::Contents;
use crate::project::Build;
use crate::settings::Settings;

/// The objects of a build. If it is not rendered, the result has a finding that says why, and the
/// objects of its local files, each to be checked by itself.
pub fn contents_of(build: &Build, view: &View, settings: &Settings) -> Contents {
    let contents = match build {
        Build::Kustomization(kustomization) => kustomize::render(kustomization, view, settings),
        Build::Chart(release) => helm::render(&with_defaults(release, settings), view, settings),
    };
    or_local_files(contents, build, view, settings)
}

/// Like `contents_of`, for a build that no deployer asks for.
pub fn undeployed_contents_of(build: &Build, view: &View, settings: &Settings) -> Contents {
    match build {
        Build::Chart(release) if settings.is_found => {
            let contents = helm::render_offered(&with_defaults(release, settings), view, settings);
            or_local_files(contents, build, view, settings)
        }
        _ => contents_of(build, view, settings),
    }
}

/// Adds the objects of a build's local files to its contents, if it has no output.
fn or_local_files(
    mut contents: Contents,
    build: &Build,
    view: &View,
    settings: &Settings,
) -> Contents {
    if contents.unrendered.is_empty() || !contents.families.is_empty() {
        return contents;
    }

    match build {
        Build::Kustomization(kustomization) => {
            kustomize::add_local_files(kustomization, view, settings, &mut contents);
        }
        Build::Chart(release) => helm::add_local_files(release, view, settings, &mut contents),
    }
    contents
}

/// The release with its name and namespace filled in from the flags or the config file, unless Flux
/// or Argo CD has set them.
pub(super) fn with_defaults(release: &Release, settings: &Settings) -> Release {
    let mut release = release.clone();

    if release.name.is_none() {
        release.name = settings.release_name.clone();
    }
    if release.namespace.is_none() {
        release.namespace = settings.namespace.clone();
    }

    release
}
