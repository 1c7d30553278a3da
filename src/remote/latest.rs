//! Finds the latest release of an upstream: the highest version that is no pre-release.

use std::sync::LazyLock;

use regex::Regex;
use semver::Version;

use super::upstream::{Release, Upstream, require_plain_version};
use super::{download, version};
use crate::failure::{Failure, Result};
use crate::settings::Settings;

impl Release {
    /// The version of upstream's latest release. That is this one's, if there is no higher. It uses the network.
    pub fn latest_version(&self, settings: &Settings) -> Result<String> {
        let versions = match &self.upstream {
            Upstream::File(_) => {
                let failure = Failure::new("the address of a file has no list of releases");
                return Err(failure.help("name the version"));
            }
            _ if settings.offline => Err(Failure::new("the run is offline")),
            Upstream::Git { url, .. } => download::tags(url, settings.timeout),
            Upstream::Chart(chart) => download::chart_versions(chart, settings.timeout),
        };

        let cannot_list = |cause: Failure| Failure {
            message: format!(
                "cannot find the latest release of {}: {}",
                self.top_name(),
                cause.message
            ),
            ..cause
        };
        let versions = versions.map_err(cannot_list)?;

        match latest(&self.version, &versions) {
            Some(latest) => Ok(latest.to_owned()),
            None => Err(cannot_list(Failure::new(
                "upstream has no release with a version number",
            ))),
        }
    }
}

/// A tag such as `chart-v1.2.0`, in its parts.
struct Tag<'a> {
    /// What stands before the version and its `v`. One repository may tag several products.
    series: &'a str,
    version: Version,
    /// How many of the version's three numbers are written.
    written: usize,
}

impl<'a> Tag<'a> {
    fn parse(text: &'a str) -> Option<Self> {
        static PARTS: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"^(|.*?[-_/@])v?(\d+\.\d+(?:\.\d+)?(?:[-+_].+)?|\d+)$").unwrap()
        });

        let parts = PARTS.captures(text)?;
        let (version, written) = version::parse_partial(parts.get(2)?.as_str())?;
        Some(Self {
            series: parts.get(1)?.as_str(),
            version,
            written,
        })
    }
}

/// The highest release in the series of `current`, or `current` itself if that is as high.
fn latest<'a>(current: &'a str, versions: &'a [String]) -> Option<&'a str> {
    let own = Tag::parse(current);
    let series = own.as_ref().map_or("", |tag| tag.series);

    // Beside `v1.2.0`, a tag `v2` is one that moves, and `20240101` is no version.
    let least_written = own.as_ref().map_or(2, |tag| tag.written);

    let mut releases = Vec::new();
    for text in versions {
        if let Some(tag) = Tag::parse(text)
            && tag.series == series
            && tag.written >= least_written.min(2)
            && tag.version.pre.is_empty()
            && require_plain_version(text).is_ok()
        {
            let is_spelled_alike = text.starts_with('v') == current.starts_with('v');
            releases.push((tag.version, tag.written, is_spelled_alike, text.as_str()));
        }
    }

    match (releases.into_iter().max(), own) {
        (Some((highest, ..)), Some(own)) if highest <= own.version => Some(current),
        (Some((.., text)), _) => Some(text),
        (None, _) => versions.iter().any(|it| it == current).then_some(current),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_latest_is_the_highest_release_of_the_same_series() {
        let tags = [
            "v1.9.0",
            "v1.10",
            "v1.10.0",
            "v2",
            "v2.0.0-rc.1",
            "v2.0.0rc1",
            "20240101",
            "nightly",
            "chart-3.0.0",
            "chart-3.1.0",
            "api/v4.0.0",
        ];
        let tags = tags.map(str::to_owned);

        for (current, expected) in [
            ("v1.2.0", Some("v1.10.0")),
            ("v1.10.0-rc.1", Some("v1.10.0")),
            ("v2.0.0-rc.1", Some("v2.0.0-rc.1")),
            ("chart-3.0.0", Some("chart-3.1.0")),
            ("api/v3.0.0", Some("api/v4.0.0")),
            ("latest", Some("v1.10.0")),
            ("other-1.0.0", None),
        ] {
            assert_eq!(latest(current, &tags), expected, "{current}");
        }
    }
}
