//! `kcheck.lock`: for each pair with a remote upstream, the release that ours last followed. That release is the pair's
//! base.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use super::config::{self, Config};
use super::upstream::ReleaseTable;
use crate::failure::{Failure, Result};
use crate::files::View;
use crate::remote::{Release, Upstream};
use crate::text::File;

pub const LOCK_NAME: &str = "kcheck.lock";

const HEADER: &str = "# The release that each pair last followed. `kcheck sync --write` keeps this file.\nversion = 1\n";

#[derive(Clone, Default)]
pub struct Lock {
    /// `None` when there is no such file.
    pub file: Option<Arc<File>>,
    pub pairs: BTreeMap<String, LockedRelease>,
}

#[derive(Clone, PartialEq)]
pub struct LockedRelease {
    /// Its address holds no login.
    pub release: Release,
    /// The commit, or the digest of the file or package.
    pub pin: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct LockTable {
    #[serde(rename = "version")]
    _version: IgnoredAny,
    #[serde(default)]
    pairs: BTreeMap<String, PairTable>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct PairTable {
    upstream: ReleaseTable,
    #[serde(alias = "digest")]
    commit: String,
}

impl Lock {
    pub fn read(view: &View, path: &str) -> Result<Self> {
        let (home, located) = view.locate(path)?;
        if !home.is_file(Path::new(&located)) {
            return Ok(Self::default());
        }
        let file = view.input(path)?;

        let fault = |error: toml::de::Error| config::explain(&file, &error);
        let keys: toml::Table = toml::from_str(&file.text).map_err(fault)?;
        let version = keys.get("version").and_then(toml::Value::as_integer);
        super::check_version(&file.name, version, 1, "version = 1")?;

        let table: LockTable = toml::from_str(&file.text).map_err(fault)?;
        let mut pairs = BTreeMap::new();
        for (name, pair) in table.pairs {
            let release = pair.upstream.release().map_err(|failure| {
                Failure::new(format!("{}: the pair {name}: {failure}", file.name))
            })?;
            let pin = pair.commit;
            pairs.insert(name, LockedRelease { release, pin });
        }

        Ok(Self {
            file: Some(file),
            pairs,
        })
    }

    /// The name and content of a pair's entry. A pair that was renamed has it under a name that no pair has now.
    pub fn entry_of(&self, pair: &str, config: &Config) -> Result<Option<(&str, &LockedRelease)>> {
        if let Some((name, locked)) = self.pairs.get_key_value(pair) {
            return Ok(Some((name, locked)));
        }
        let Some(release) = config.pair(pair)?.upstream.release() else {
            return Ok(None);
        };

        let mut unowned = Vec::new();
        for (name, locked) in &self.pairs {
            if !config.pairs.contains_key(name)
                && locked.release.upstream == release.upstream.public()
            {
                unowned.push((name.as_str(), locked));
            }
        }

        match unowned[..] {
            [(first, _), (second, _), ..] => {
                let message = format!(
                    "{LOCK_NAME} has no entry of that name, and either {first} or {second} may be it"
                );
                Err(Failure::new(message).help(format!("rename the right one to {pair}")))
            }
            _ => Ok(unowned.pop()),
        }
    }

    pub fn text(&self) -> String {
        let mut text = HEADER.to_owned();

        for (name, locked) in &self.pairs {
            let is_bare = |it: char| it.is_ascii_alphanumeric() || "-_".contains(it);
            let key = if !name.is_empty() && name.chars().all(is_bare) {
                name.clone()
            } else {
                quoted(name)
            };
            let pin_key = match locked.release.upstream {
                Upstream::Git { .. } => "commit",
                Upstream::File(_) | Upstream::Chart(_) => "digest",
            };

            text += &format!("\n[pairs.{key}]\n");
            text += &format!("upstream = {}\n", inline_table(&locked.release));
            text += &format!("{pin_key} = {}\n", quoted(&locked.pin));
        }
        text
    }
}

fn inline_table(release: &Release) -> String {
    let address = match release.upstream.public() {
        Upstream::Git { url, path } => format!("git = {}, path = {}", quoted(&url), quoted(&path)),
        Upstream::File(url) => format!("url = {}", quoted(&url)),
        Upstream::Chart(chart) => {
            let name = quoted(&chart.name);
            let mut keys = format!("chart = {name}, repository = {}", quoted(&chart.repository));
            if chart.is_plain_http {
                keys += ", plain-http = true";
            }
            keys
        }
    };
    format!("{{ {address}, version = {} }}", quoted(&release.version))
}

/// JSON's escapes are TOML's too, but TOML also wants one for the delete character.
fn quoted(text: &str) -> String {
    Value::from(text).to_string().replace('\u{7f}', r"\u007f")
}
