//! Hands a build (a kustomization or a chart) to the module that runs its program: `kustomize` or
//! `helm`.

use crate::files::View;
use crate::helm::{self, Release};
use crate::kustomize::{self, Kustomization, Role};
use crate::load::Contents;
use crate::model::Unrendered;
use crate::project::{self, Build};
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

/// Like `contents_of`, for a build whose deployer may have the plugins that kcheck does not run.
pub fn contents_or_plugin_skip(build: &Build, view: &View, settings: &Settings) -> Contents {
    let Build::Kustomization(kustomization) = build else {
        return contents_of(build, view, settings);
    };

    let mut contents = kustomize::render(kustomization, view, settings);
    kustomize::skip_for_plugin(kustomization, view, &mut contents);
    or_local_files(contents, build, view, settings)
}

/// Like `contents_of`, for a build that no deployer asks for.
pub fn undeployed_contents_of(build: &Build, view: &View, settings: &Settings) -> Contents {
    match build {
        Build::Chart(release) if settings.is_found => {
            let mut release = with_defaults(release, settings);
            if release.name.is_none() {
                release.name = release.name_of_wrapper(view);
            }

            let contents = helm::render_offered(&release, view, settings);
            or_local_files(contents, build, view, settings)
        }
        Build::Kustomization(kustomization) if settings.is_found => {
            let mut contents = contents_or_plugin_skip(build, view, settings);
            excuse_ignored_files(kustomization, view, &mut contents);
            contents
        }
        _ => contents_of(build, view, settings),
    }
}

/// Whoever applies a kustomization by hand has the files that git ignores, and a fresh clone does not.
fn excuse_ignored_files(kustomization: &Kustomization, view: &View, contents: &mut Contents) {
    for finding in &mut contents.findings {
        if finding.failed_build.is_some()
            && kustomize::lacks_only_ignored_files(kustomization, view, &finding.message)
        {
            finding
                .downgrade("git ignores that file, so it may be kept elsewhere")
                .help("put a file there to have this build checked");
        }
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
            record_unfollowed_deployers(kustomization, view, &mut contents);
        }
        Build::Chart(release) if release.remote.is_some() => {}
        Build::Chart(release) => helm::add_local_files(release, view, settings, &mut contents),
    }
    contents
}

/// Records what the Flux and Argo CD objects in the resources of an unbuilt kustomization deploy. They are not followed,
/// since the build may patch them.
fn record_unfollowed_deployers(
    kustomization: &Kustomization,
    view: &View,
    contents: &mut Contents,
) {
    let obstacle = contents.unrendered[0].obstacle;
    let resources = kustomization.paths_of(Role::Resource);
    let resources: Vec<String> = resources.map(|path| view.name(path)).collect();

    for object in contents.families.iter().filter_map(|forms| forms.first()) {
        let file = object.place().file.name.clone();
        let Some(what) = project::deployed_as(object) else {
            continue;
        };

        // A patch is no deployer of its own.
        if resources.contains(&file) {
            contents.unrendered.push(Unrendered {
                what,
                name: object.identity.to_string(),
                file,
                namespace: None,
                obstacle,
                reason: "its kustomization was not built".to_owned(),
            });
        }
    }
}

/// The release with its name and namespace filled in from the flags or the config file, unless Flux
/// or Argo CD has set them.
pub fn with_defaults(release: &Release, settings: &Settings) -> Release {
    let mut release = release.clone();

    if release.name.is_none() {
        release.name = settings.release_name.clone();
    }
    if release.namespace.is_none() {
        release.namespace = settings.namespace.clone();
    }

    release
}
