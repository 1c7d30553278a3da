//! A pair's `upstream` in `kcheck.toml`: a path, or a table that gives an address and a version.

use std::fmt;
use std::ops::Range;

use serde::de::value::MapAccessDeserializer;
use serde::de::{Error, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use toml::Spanned;

use crate::failure::{Failure, Result};
use crate::remote::{Release, RemoteChart, Upstream, require_plain_version};

#[derive(Clone)]
pub enum UpstreamConfig {
    Path(String),
    Remote {
        release: Release,
        /// The bytes of the config file that hold the version, with its quotes.
        version_span: Range<usize>,
    },
}

/// The keys that name a release. The lock file has them too, with a commit or a digest.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct ReleaseTable {
    git: Option<String>,
    path: Option<String>,
    url: Option<String>,
    chart: Option<String>,
    repository: Option<String>,
    plain_http: Option<bool>,
    version: Spanned<String>,
}

impl ReleaseTable {
    pub(super) fn release(&self) -> Result<Release> {
        let refuse = |message: &str| Err(Failure::new(message));

        if self.path.is_some() && self.git.is_none() {
            return refuse("path goes only with git");
        }
        if self.chart.is_none() && (self.repository.is_some() || self.plain_http.is_some()) {
            return refuse("repository and plain-http go only with chart");
        }

        let upstream = match (&self.git, &self.url, &self.chart, &self.repository) {
            (Some(url), None, None, _) => Upstream::git(url, self.path.as_deref().unwrap_or("."))?,
            (None, Some(url), None, _) => Upstream::file(url)?,
            (None, None, Some(name), Some(repository)) => Upstream::Chart(RemoteChart {
                repository: repository.clone(),
                name: name.clone(),
                is_plain_http: self.plain_http == Some(true),
                ..RemoteChart::default()
            }),
            (None, None, Some(_), None) => return refuse("a chart needs its repository"),
            _ => return refuse("an upstream needs exactly one of git, url and chart"),
        };

        require_plain_version(self.version.get_ref())?;
        Ok(upstream.at(self.version.get_ref()))
    }
}

impl UpstreamConfig {
    pub fn path(&self) -> Option<&String> {
        match self {
            Self::Path(path) => Some(path),
            Self::Remote { .. } => None,
        }
    }

    pub fn release(&self) -> Option<&Release> {
        match self {
            Self::Path(_) => None,
            Self::Remote { release, .. } => Some(release),
        }
    }
}

impl<'de> Deserialize<'de> for UpstreamConfig {
    fn deserialize<D: Deserializer<'de>>(setting: D) -> std::result::Result<Self, D::Error> {
        setting.deserialize_any(PathOrTable)
    }
}

struct PathOrTable;

impl<'de> Visitor<'de> for PathOrTable {
    type Value = UpstreamConfig;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a path, or a table with git, url or chart")
    }

    fn visit_str<E: Error>(self, path: &str) -> std::result::Result<Self::Value, E> {
        if path.contains("://") {
            return Err(E::custom(
                r#"an upstream with an address is a table, as in { git = "ADDRESS", path = "PATH", version = "TAG" }"#,
            ));
        }
        Ok(UpstreamConfig::Path(path.to_owned()))
    }

    fn visit_map<A: MapAccess<'de>>(self, keys: A) -> std::result::Result<Self::Value, A::Error> {
        let table = ReleaseTable::deserialize(MapAccessDeserializer::new(keys))?;

        Ok(UpstreamConfig::Remote {
            release: table.release().map_err(A::Error::custom)?,
            version_span: table.version.span(),
        })
    }
}
