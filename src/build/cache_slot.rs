//! Finds the place in the cache for the output of a build, which is a run of Helm or kustomize. The
//! place depends on the build's inputs and on a fingerprint of the installed program. kcheck takes
//! that fingerprint once in a run.

use crate::cache::{self, Digest, Slot};
use crate::files::View;
use crate::settings::Settings;

/// A program's name, and the arguments that ask for its version.
type Program<'a> = (&'a str, &'a [&'a str]);

/// Helm, which renders charts for kustomize too.
pub const HELM: [Program<'static>; 1] = [("helm", &["version"])];

/// The cache's place for what a program makes of these inputs, or `None` if there is no cache to
/// use. Of `programs`, the first that is installed counts.
pub fn cache_slot(
    programs: &[Program<'_>],
    inputs: &Digest,
    view: &View,
    settings: &Settings,
) -> Option<Slot> {
    if !settings.uses_cache {
        return None;
    }

    Slot::new(|| shared_fingerprint(programs, view, settings), inputs)
}

/// The fingerprint that all the builds of this run share.
pub fn shared_fingerprint(
    programs: &[Program<'_>],
    view: &View,
    settings: &Settings,
) -> Option<String> {
    let (first_name, _) = programs[0];
    let key = cache::digest([first_name]);

    // The view remembers only text, so an empty string means that there is no fingerprint.
    let take = || Ok(fingerprint(programs, settings).unwrap_or_default());
    let known = view.once(key, take).ok()?;
    if known.is_empty() {
        return None;
    }

    Some(known.to_string())
}

/// The fingerprint of the first of `programs` that is installed.
fn fingerprint(programs: &[Program<'_>], settings: &Settings) -> Option<String> {
    for (name, version_arguments) in programs {
        if which::which(name).is_ok() {
            return cache::fingerprint(name, version_arguments, settings.timeout);
        }
    }

    None
}
