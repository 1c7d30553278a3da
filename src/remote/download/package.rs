//! Checks that a download is the whole of the chart that was asked for, and stores it.

use std::io::Read;
use std::path::Component;

use flate2::read::GzDecoder;
use serde::Deserialize;

use crate::failure::{Failure, Result};
use crate::remote::at_hand::{self, Package};
use crate::remote::input::{RemoteChart, RemoteInput};
use crate::remote::store::{self, Held, Record};
use crate::remote::version;
use crate::text::{MAX_FILE_MB, read_bounded};

/// What a package's `Chart.yaml` says that it is.
#[derive(Deserialize)]
pub struct Identity {
    name: String,
    pub version: String,
}

impl Identity {
    pub fn of(package: &[u8]) -> Result<Self> {
        let no_chart = || {
            Failure::new(format!(
                "the download is not a whole packaged chart of at most {MAX_FILE_MB} MB"
            ))
        };

        // Reading to the end checks gzip's checksum.
        let archive = read_bounded(GzDecoder::new(package), 0, "").map_err(|_| no_chart())?;
        let mut archive = tar::Archive::new(&archive[..]);

        let mut identity = None;
        for entry in archive.entries().map_err(|_| no_chart())? {
            let mut entry = entry.map_err(|_| no_chart())?;
            let path = entry.path().map_err(|_| no_chart())?.into_owned();

            let mut parts = path.components();
            if path.has_root() || parts.any(|part| part == Component::ParentDir) {
                return Err(Failure::new("the package has a path that leads out of it"));
            }

            if path.components().count() == 2 && path.ends_with("Chart.yaml") {
                let mut text = String::new();
                entry.read_to_string(&mut text).map_err(|_| no_chart())?;
                identity = serde_yaml::from_str(text.trim_start_matches('\u{feff}')).ok();
            }
        }
        identity.ok_or_else(no_chart)
    }

    /// `wanted` is a version or a range. With `None`, any version will do.
    pub fn require(&self, name: &str, wanted: Option<&str>) -> Result<()> {
        let has_name = name.rsplit('/').next() == Some(&self.name);
        if has_name && wanted.is_none_or(|wanted| version::fits(wanted, &self.version)) {
            return Ok(());
        }

        Err(Failure::new(format!(
            "the download is the chart {} {}",
            self.name, self.version
        )))
    }
}

/// Stores a package as the answer to what `chart` asks for.
pub fn put(chart: &RemoteChart, package: &Package) -> Result<()> {
    let held = Held {
        content: store::put_bytes(&package.bytes)?,
        version: package.version.clone(),
        can_move: chart.digest.is_none() && !version::is_exact(&chart.version),
    };
    store::put_record(&RemoteInput::Chart(chart.clone()), &Record::Held(held))
}

/// The same chart at one version.
pub fn at_version(chart: &RemoteChart, version: &str) -> RemoteChart {
    RemoteChart {
        version: version.to_owned(),
        digest: None,
        ..chart.clone()
    }
}

/// Records that the repository has no such version, and returns the failure that says so.
pub fn record_lacking(chart: &RemoteChart, message: String) -> Failure {
    // What a range once came to is still what a cluster runs.
    if at_hand::stored_package(chart).is_some() {
        return Failure::new(message);
    }

    match store::put_record(&RemoteInput::Chart(chart.clone()), &Record::Lacking) {
        Ok(()) => Failure::new(message),
        Err(failure) => failure,
    }
}
