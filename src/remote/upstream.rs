//! An upstream that is named by its address, and one release of it.
//!
//! A release has one spelling, which the command line takes and reports print:
//!
//! - `git+https://example.com/widgets.git@v1.2.0:config/default`
//! - `helm+https://charts.example.com/widgets@1.2.0`, or `oci://example.com/charts/widgets@1.2.0`
//! - `https://example.com/v1.2.0/install.yaml`

use std::path::{Component, Path};

use super::address;
use super::input::{RemoteChart, RemoteInput};
use crate::failure::{Failure, Result};
use crate::paths;

/// What stands for the version in the address of a release file.
const VERSION_MARK: &str = "{version}";

/// Where an upstream publishes its releases. An address may hold a password, so it must never be printed as it is.
#[derive(Clone, PartialEq, Eq)]
pub enum Upstream {
    Git {
        url: String,
        /// The manifests' path in the repository. It is `.` for the top.
        path: String,
    },
    /// The address of a file, with `{version}` in it.
    File(String),
    /// A chart, whose own `version` is empty.
    Chart(RemoteChart),
}

#[derive(Clone, PartialEq, Eq)]
pub struct Release {
    pub upstream: Upstream,
    /// Empty for a file that the command line names.
    pub version: String,
}

impl Upstream {
    pub fn git(url: &str, path: &str) -> Result<Self> {
        if !address::is_for_git(url) {
            return Err(Failure::new(
                "git must be an https://, http://, ssh://, git:// or file:// address",
            ));
        }

        let path = paths::tidy(Path::new(path));
        let is_inside = |part| matches!(part, Component::Normal(_));
        if !path.components().all(is_inside) {
            return Err(Failure::new(
                "the path must lead from the top of upstream's repository to a place in it",
            ));
        }

        Ok(Self::Git {
            url: url.to_owned(),
            path: paths::display_name(&path),
        })
    }

    pub fn file(url: &str) -> Result<Self> {
        match address::parse(&url.replace(VERSION_MARK, "1"), &["https", "http"]) {
            Some(_) => Ok(Self::File(url.to_owned())),
            None => Err(Failure::new("url must be an https:// or http:// address")),
        }
    }

    pub fn at(&self, version: &str) -> Release {
        Release {
            upstream: self.clone(),
            version: version.to_owned(),
        }
    }

    /// The same upstream with no login or query in its address, so that it may be printed and stored.
    pub fn public(&self) -> Self {
        match self {
            Self::Git { url, path } => Self::Git {
                url: public_address(url),
                path: path.clone(),
            },
            Self::File(url) => Self::File(public_address(url)),
            Self::Chart(chart) => Self::Chart(RemoteChart {
                repository: public_address(&chart.repository),
                ..chart.clone()
            }),
        }
    }

    /// Whether each release has an address of its own.
    pub fn tells_versions_apart(&self) -> bool {
        !matches!(self, Self::File(url) if !url.contains(VERSION_MARK))
    }
}

/// ssh needs its user's name, which is no secret.
fn public_address(url: &str) -> String {
    match address::parse(url, &["ssh"]) {
        Some(parsed) if parsed.password().is_none() => url.to_owned(),
        _ => address::shown(url),
    }
}

impl Release {
    /// Reads a word of the command line. `None` if it is no address, and so a path or a pair's name.
    pub fn parse(word: &str) -> Result<Option<Self>> {
        if word.starts_with("https://") || word.starts_with("http://") {
            return Ok(Some(Upstream::file(word)?.at("")));
        }

        if let Some(rest) = word.strip_prefix("git+").filter(|it| it.contains(':')) {
            let (url, revision) = split_version(rest, "git+ADDRESS@TAG:PATH")?;
            let (version, path) = revision.split_once(':').unwrap_or((revision, ""));
            require_plain_version(version)?;
            return Ok(Some(Upstream::git(url, path)?.at(version)));
        }

        let rest = word.strip_prefix("helm+").unwrap_or(word);
        if rest.starts_with("oci://") || (rest != word && rest.contains("://")) {
            let (url, version) = split_version(rest, "helm+REPOSITORY/CHART@VERSION")?;
            require_plain_version(version)?;
            let chart = RemoteChart::at_address(url, "");
            return Ok(Some(Upstream::Chart(chart).at(version)));
        }
        Ok(None)
    }

    /// A word of the command line as a report may repeat it.
    pub fn without_login(word: &str) -> String {
        match Self::parse(word) {
            Ok(Some(release)) => release.name(),
            _ => word.to_owned(),
        }
    }

    /// A path with this release's version for each `{version}`, since some repositories keep a folder for each release.
    pub(super) fn with_version(&self, path: &str) -> String {
        path.replace(VERSION_MARK, &self.version)
    }

    /// The release for a report, without any password.
    pub fn name(&self) -> String {
        match &self.upstream {
            Upstream::Git { path, .. } if path != "." => {
                format!("{}:{}", self.top_name(), self.with_version(path))
            }
            _ => self.top_name(),
        }
    }

    /// The name of all that is downloaded: the commit, the chart or the file.
    pub(super) fn top_name(&self) -> String {
        let version = &self.version;

        match self.upstream.public() {
            Upstream::Git { url, .. } => format!("git+{url}@{version}"),
            Upstream::File(url) if version.is_empty() || url.contains(VERSION_MARK) => {
                url.replace(VERSION_MARK, version)
            }
            Upstream::File(url) => format!("{url}@{version}"),
            Upstream::Chart(chart) => {
                let is_oci = chart.repository.starts_with("oci://");
                let prefix = if is_oci { "" } else { "helm+" };
                format!("{prefix}{}/{}@{version}", chart.repository, chart.name)
            }
        }
    }

    pub(super) fn input(&self) -> RemoteInput {
        match &self.upstream {
            Upstream::Git { url, .. } => RemoteInput::Git {
                url: url.clone(),
                revision: self.version.clone(),
            },
            Upstream::File(url) => RemoteInput::File(url.replace(VERSION_MARK, &self.version)),
            Upstream::Chart(chart) => RemoteInput::Chart(RemoteChart {
                version: self.version.clone(),
                ..chart.clone()
            }),
        }
    }
}

/// Splits at the first `@` after the host, since one before it belongs to a login.
fn split_version<'a>(text: &'a str, form: &str) -> Result<(&'a str, &'a str)> {
    let after_host = match text.split_once("://") {
        Some((_, rest)) => rest.split_once('/'),
        None => text.split_once(':'),
    };

    match after_host.and_then(|(_, path)| path.split_once('@')) {
        Some((_, version)) => Ok((&text[..text.len() - version.len() - 1], version)),
        None => {
            let message = format!("{} names no version", address::shown(text));
            Err(Failure::new(message).help(format!("write it as {form}")))
        }
    }
}

/// A version goes into addresses, arguments and files, where no character of it may have a meaning of its own.
pub fn require_plain_version(version: &str) -> Result<()> {
    let is_plain = |it: char| it.is_ascii_alphanumeric() || "._+-/@".contains(it);

    if version.starts_with(|it: char| it.is_ascii_alphanumeric())
        && version.chars().all(is_plain)
        && !version.contains("..")
    {
        return Ok(());
    }
    Err(Failure::new(format!(
        "{version:?} is not the version, tag or commit of one release"
    )))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn name_of(word: &str) -> Option<String> {
        Release::parse(word).unwrap().map(|release| release.name())
    }

    #[test]
    fn a_release_is_named_as_it_is_spelled() {
        for word in [
            "git+https://example.com/a.git@v1.2.0:config/default",
            "git+ssh://git@example.com/a.git@web@1.2.0:deploy@eu",
            "git+git@example.com:a/b.git@release/1.2",
            "git+file:///srv/a.git@v1",
            "helm+https://example.com/charts/web@1.2.0",
            "oci://example.com:5000/charts/web@1.2.0",
            "https://example.com/gh/a@v1/install.yaml",
        ] {
            assert_eq!(name_of(word).as_deref(), Some(word));
        }
        for path in ["deploy", "git:v1:deploy", "git+notes", "helm+notes", "-"] {
            assert_eq!(name_of(path), None);
        }
    }

    #[test]
    fn a_name_holds_no_login() {
        let name = name_of("git+https://me:plum@example.com/a.git@v1:b");
        assert_eq!(name.unwrap(), "git+https://example.com/a.git@v1:b");

        let name = name_of("https://plum@example.com/a.yaml?token=plum");
        assert_eq!(name.unwrap(), "https://example.com/a.yaml");
    }

    #[test]
    fn a_malformed_release_is_refused() {
        for word in [
            "git+https://me:plum@example.com/a.git",
            "git+https://example.com/a.git@--help",
            "git+https://example.com/a.git@v1:../b",
            "git+s3://example.com/a.git@v1",
            "oci://example.com/web",
        ] {
            let failure = Release::parse(word).err().expect(word);
            assert!(!failure.message.contains("plum"));
        }
    }
}
