//! Finds a remote input on this machine. Nothing here uses the network.

use std::fs;
use std::path::{Path, PathBuf};

use super::input::{RemoteChart, RemoteInput};
use super::store::{self, Record};
use super::{tree, version};
use crate::settings::Settings;
use crate::text::read_bounded;

/// A packaged chart.
pub struct Package {
    /// The version that a range came down to.
    pub version: String,
    pub bytes: Vec<u8>,
}

/// A chart from the folders of `--charts`, or else from the store.
pub fn package(chart: &RemoteChart, settings: &Settings) -> Option<Package> {
    supplied_package(chart, settings).or_else(|| stored_package(chart))
}

pub fn file(url: &str) -> Option<Vec<u8>> {
    let held = store::held(&RemoteInput::File(url.to_owned()))?;
    store::bytes(&held.content)
}

/// A folder with the files of that revision. It must not be written to.
pub fn git_tree(url: &str, revision: &str) -> Option<PathBuf> {
    let held = store::held(&RemoteInput::Git {
        url: url.to_owned(),
        revision: revision.to_owned(),
    })?;
    tree::folder(&held.content)
}

/// Whether the chart's repository answered the last fetch, and had no such version.
pub fn lacks_version(chart: &RemoteChart) -> bool {
    store::record(&RemoteInput::Chart(chart.clone())) == Some(Record::Lacking)
}

pub fn is_at_hand(input: &RemoteInput, settings: &Settings) -> bool {
    match input {
        RemoteInput::Chart(chart) => package(chart, settings).is_some(),
        RemoteInput::File(url) => file(url).is_some(),
        RemoteInput::Git { url, revision } => git_tree(url, revision).is_some(),
    }
}

/// Whether what is at hand for the input is the store's answer to a range, a branch or the like.
pub fn can_move(input: &RemoteInput, settings: &Settings) -> bool {
    if let RemoteInput::Chart(chart) = input
        && supplied_package(chart, settings).is_some()
    {
        return false;
    }
    store::held(input).is_some_and(|held| held.can_move)
}

pub(super) fn stored_package(chart: &RemoteChart) -> Option<Package> {
    let held = store::held(&RemoteInput::Chart(chart.clone()))?;
    Some(Package {
        bytes: store::bytes(&held.content)?,
        version: held.version,
    })
}

fn supplied_package(chart: &RemoteChart, settings: &Settings) -> Option<Package> {
    // A file's name does not show a digest, so only a version beside the digest can tell which file is meant.
    if chart.digest.is_some() && !version::is_exact(&chart.version) {
        return None;
    }

    let mut packages = Vec::new();
    for folder in &settings.chart_folders {
        packages.extend(packages_in(Path::new(folder), &chart.name));
    }

    let versions: Vec<&str> = packages.iter().map(|(version, _)| &version[..]).collect();
    let best = version::best(&chart.version, &versions)?;
    let (version, path) = packages.iter().find(|(version, _)| version == best)?;

    let file = fs::File::open(path).ok()?;
    Some(Package {
        version: version.clone(),
        bytes: read_bounded(file, 0, &chart.name).ok()?,
    })
}

/// The version and path of each `NAME-VERSION.tgz` in a folder.
fn packages_in(folder: &Path, name: &str) -> Vec<(String, PathBuf)> {
    let prefix = format!("{name}-");

    let mut packages = Vec::new();
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let file_name = entry.file_name().to_string_lossy().into_owned();

        // The dot keeps `web-2-1.0.0.tgz`, of the chart web-2, from being read as a version of web.
        if let Some(rest) = file_name.strip_prefix(&prefix)
            && let Some(version) = rest.strip_suffix(".tgz")
            && version.split('-').next().is_some_and(|it| it.contains('.'))
        {
            packages.push((version.to_owned(), entry.path()));
        }
    }
    packages
}
