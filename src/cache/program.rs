//! Tells one installation of kustomize, kubectl or Helm from another.

use std::path::Path;
use std::time::Duration;

use super::{STORE, digest};
use crate::program;

/// The real programs are larger. A script, or a version manager's shim, may run another version in each folder.
const MOST_SHIM_BYTES: u64 = 8 << 20;

/// A program's version and size, and the environment variables that it heeds.
/// `None` if it is not installed, or does not tell its version.
pub fn fingerprint(name: &str, version_arguments: &[&str], timeout: Duration) -> Option<String> {
    let path = which::which(name).ok()?.canonicalize().ok()?;
    let file = path.metadata().ok()?;
    let ask = || {
        let output = program::run(
            program::outside_repository(name).args(version_arguments),
            &[],
            timeout,
        )
        .ok()?;
        Some(String::from_utf8_lossy(&output).into_owned())
    };
    let version = if file.len() <= MOST_SHIM_BYTES {
        format!("{} {:?}", ask()?, digest([std::fs::read(&path).ok()?]))
    } else if path.file_name()?.to_str()?.starts_with(name) {
        remembered(&path, &file, ask)?
    } else {
        ask()?
    };
    let is_heeded = |name: &str| {
        name == "TZ"
            || ["HELM_", "KUSTOMIZE_"]
                .iter()
                .any(|start| name.starts_with(start))
    };
    let mut variables: Vec<_> = std::env::vars_os()
        .filter(|(name, _)| name.to_str().is_some_and(is_heeded))
        .collect();
    variables.sort();
    Some(format!("{name} {version} {} {variables:?}", file.len()))
}

/// Starting Helm only to ask costs more than the rest of a cached run.
fn remembered(
    path: &Path,
    file: &std::fs::Metadata,
    ask: impl FnOnce() -> Option<String>,
) -> Option<String> {
    let store = STORE.as_ref()?;
    #[cfg(unix)]
    let last_change = {
        use std::os::unix::fs::MetadataExt;
        (file.ino(), file.ctime(), file.ctime_nsec())
    };
    #[cfg(not(unix))]
    let last_change = file.created().ok();
    let key = digest([format!(
        "{:?}",
        (path, file.len(), file.modified().ok()?, last_change)
    )]);
    store
        .read(&key)
        .or_else(|| ask().inspect(|version| store.write(&key, version)))
}
