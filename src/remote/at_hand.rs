//! Finds a remote input on this machine. Nothing here uses the network.

use std::path::{Path, PathBuf};

use super::input::RemoteChart;
use crate::settings::Settings;

/// A packaged chart.
pub struct Package {
    /// The version that a range came down to.
    pub version: String,
    pub bytes: Vec<u8>,
}

/// A chart from the folders of `--charts`.
pub fn package(chart: &RemoteChart, settings: &Settings) -> Option<Package> {
    let version = chart.version.trim_start_matches('v');

    for folder in &settings.chart_folders {
        for prefix in ["", "v"] {
            let name = format!("{}-{prefix}{version}.tgz", chart.name);
            if let Ok(bytes) = std::fs::read(Path::new(folder).join(name)) {
                let version = version.to_owned();
                return Some(Package { version, bytes });
            }
        }
    }
    None
}

pub fn file(_url: &str) -> Option<Vec<u8>> {
    None
}

pub fn git_tree(_url: &str, _revision: &str) -> Option<PathBuf> {
    None
}
