//! Chooses the flags for `kustomize build`.
//!
//! The user's `--kustomize-arg` flags always come first. A build that kcheck found by itself also gets the flags that
//! it plainly needs, as long as those flags let kustomize read nothing outside the repository. Any build may render the
//! charts that were fetched for it.

use super::kustomization::Kustomization;
use super::stored::RemoteParts;
use crate::files::View;
use crate::paths;
use crate::settings::Settings;
use crate::text::atomic::repository_of;

/// The flags to run `kustomize build` with for this kustomization.
pub fn for_build(
    kustomization: &Kustomization,
    remote: &RemoteParts,
    view: &View,
    settings: &Settings,
) -> Vec<String> {
    let mut arguments = settings.kustomize_args.clone();

    // The flag would free a remote base too, since to kustomize a stored one is a local folder.
    let has_only_own_files = !remote.has_stored_kustomizations && remote.first_download().is_none();
    if settings.is_found
        && has_only_own_files
        && !is_given(settings, "--load")
        && stays_in_repository(kustomization, view)
    {
        arguments.push("--load-restrictor=LoadRestrictionsNone".to_owned());
    }

    let has_charts = !kustomization.charts.is_empty() || remote.has_charts_in_bases;
    let may_render = settings.is_found || !remote.charts.is_empty();
    if has_charts
        && may_render
        && !remote.has_unseen_content
        && !is_given(settings, "--enable-helm")
    {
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
fn stays_in_repository(kustomization: &Kustomization, view: &View) -> bool {
    let folder = paths::absolute(&kustomization.folder);
    let top = match repository_of(&folder) {
        Some(repository) => repository.to_owned(),
        None => paths::absolute("."),
    };

    // A link may lead out of the repository. The top may be below one too, as macOS's /tmp is.
    let top = view.real(&top);
    let mut read = kustomization.paths().chain(&kustomization.trees);
    read.all(|path| view.real(path).starts_with(&top))
}
