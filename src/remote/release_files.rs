//! Gives a release of an upstream as a folder or a file in the store, which is then read like any other path.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use super::input::RemoteInput;
use super::upstream::{Release, Upstream};
use super::{address, at_hand, download, store, tree};
use crate::failure::{Failure, Result};
use crate::paths::aliases;
use crate::settings::Settings;

/// A release that is on this machine. Its files must not be written to.
#[derive(Clone)]
pub struct ReleaseFiles {
    /// All that was downloaded: for git, the whole commit.
    pub top: PathBuf,
    /// The manifests, at or below `top`.
    pub path: PathBuf,
    /// The commit, or the digest of the file or package as `sha256:HEX`.
    pub pin: String,
    /// Whether the version is a branch or a range, or the file's address names no release.
    pub can_move: bool,
}

impl Release {
    /// The release as this machine has it. Reports call its files by the release's name from now on.
    pub fn at_hand(&self, settings: &Settings) -> Result<Option<ReleaseFiles>> {
        let input = self.input();
        let found = match &input {
            RemoteInput::Git { .. } => commit_at_hand(&input),
            RemoteInput::File(url) => file_at_hand(url)?,
            RemoteInput::Chart(chart) => match at_hand::package(chart, settings) {
                Some(package) => Some((tree::of_package(&package.bytes)?, digest(&package.bytes))),
                None => None,
            },
        };
        let Some((top, pin)) = found else {
            return Ok(None);
        };

        // Programs print a path with its links followed.
        let top = dunce::canonicalize(&top).unwrap_or(top);
        aliases::add(&self.top_name(), &top);

        let path = match &self.upstream {
            Upstream::Git { path, .. } if path != "." => top.join(self.with_version(path)),
            _ => top.clone(),
        };
        Ok(Some(ReleaseFiles {
            top,
            path,
            pin,
            can_move: at_hand::can_move(&input, settings),
        }))
    }

    /// Puts the release in the store. However often a run asks, it is downloaded once.
    pub fn download(&self, settings: &Settings) -> Result<()> {
        type Download = Arc<OnceLock<Result<()>>>;
        static DOWNLOADS: Mutex<BTreeMap<RemoteInput, Download>> = Mutex::new(BTreeMap::new());

        let input = self.input();
        let mut downloads = DOWNLOADS.lock().unwrap_or_else(PoisonError::into_inner);
        let slot = Arc::clone(downloads.entry(input.clone()).or_default());
        drop(downloads);

        // On a thread of its own, so that a waiting thread of the caller's pool takes up no task that needs this slot.
        let download = || {
            let all = || download(std::slice::from_ref(&input), settings.timeout)?.remove(0);
            std::thread::scope(|scope| scope.spawn(all).join())
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        };
        slot.get_or_init(download).clone().map_err(|cause| Failure {
            message: format!("cannot fetch {}: {}", self.top_name(), cause.message),
            ..cause
        })
    }
}

fn digest(bytes: &[u8]) -> String {
    format!("sha256:{}", store::sha256(bytes))
}

fn commit_at_hand(input: &RemoteInput) -> Option<(PathBuf, String)> {
    let held = store::held(input)?;
    Some((tree::folder(&held.content)?, held.version))
}

fn file_at_hand(url: &str) -> Result<Option<(PathBuf, String)>> {
    let Some(bytes) = at_hand::file(url) else {
        return Ok(None);
    };

    // The address does not choose the file's name, since a name such as `Chart.yaml` would change how it is read.
    let is_json = address::shown(url).ends_with(".json");
    let name = Path::new(if is_json {
        "release.json"
    } else {
        "release.yaml"
    });

    let pin = digest(&bytes);
    let folder = tree::of_files(&BTreeMap::from([(name.to_owned(), bytes)]))?;
    Ok(Some((folder.join(name), pin)))
}
