//! Chooses the flags for `kustomize build`.
//!
//! The user's `--kustomize-arg` flags always come first. A build that kcheck found by itself also gets the flags that
//! it plainly needs, as long as those flags let kustomize read nothing outside the repository.

use std::path::Path;

use super::kustomization::Kustomization;
use crate::paths;
use crate::settings::Settings;
use crate::text::atomic::repository_of;

/// The flags to run `kustomize build` with for this kustomization.
pub fn for_build(kustomization: &Kustomization, settings: &Settings) -> Vec<String> {
    let mut arguments = settings.kustomize_args.clone();
    if !settings.is_found || !kustomization.remotes.is_empty() {
        return arguments;
    }

    if !is_given(settings, "--load") && stays_in_repository(kustomization) {
        arguments.push("--load-restrictor=LoadRestrictionsNone".to_owned());
    }
    if !kustomization.charts.is_empty() && !is_given(settings, "--enable-helm") {
        arguments.push("--enable-helm".to_owned());
    }
    arguments
}

/// Whether the user has given a flag that begins with this text.
fn is_given(settings: &Settings, prefix: &str) -> bool {
    let mut given = settings.kustomize_args.iter();
    given.any(|argument| argument.starts_with(prefix))
}

/// Whether all that the build reads is in its git repository or, outside git, below the current folder.
fn stays_in_repository(kustomization: &Kustomization) -> bool {
    let folder = paths::absolute(&kustomization.folder);
    let top = match repository_of(&folder) {
        Some(repository) => repository.to_owned(),
        None => paths::absolute("."),
    };

    let mut read = kustomization.paths().chain(&kustomization.trees);
    read.all(|path| is_inside(path, &top))
}

/// Whether a path is below a folder once its links are followed.
fn is_inside(path: &Path, folder: &Path) -> bool {
    let resolved = match path.canonicalize() {
        Ok(resolved) => resolved,
        Err(_) => paths::absolute(path),
    };
    resolved.starts_with(folder)
}
