//! Downloads charts from an HTTP chart repository, with one download of its index for them all.
//!
//! kcheck chooses each version from the index. Each `helm pull` is given an index of just the file to get, since Helm
//! would take seconds to read a large one again.

use std::collections::{BTreeMap, BTreeSet};
use std::process::Command;
use std::sync::OnceLock;
use std::time::Duration;

use rayon::prelude::*;
use serde::Deserialize;
use serde_json::{Value, json};
use url::Url;

use super::attempt::{self, with_retries};
use super::package::{self, Identity};
use super::{curl, helm, registry};
use crate::failure::{Failure, Result};
use crate::program::Scratch;
use crate::remote::at_hand::{self, Package};
use crate::remote::input::RemoteChart;
use crate::remote::{address, store, version};

/// The repositories that the user has added to Helm, and may have logins for. Helm is asked once.
#[derive(Default)]
pub struct UserRepositories(OnceLock<Vec<Added>>);

#[derive(Clone, Deserialize)]
struct Added {
    name: String,
    url: String,
}

/// A repository as Helm is told of it.
struct Repository {
    added: Added,
    /// Holds a list of just this repository, to use in place of the user's.
    own_list: Option<Scratch>,
    timeout: Duration,
}

#[derive(Deserialize)]
struct Index {
    entries: Option<BTreeMap<String, Option<Vec<Option<Entry>>>>>,
}

/// One version of a chart in an index.
#[derive(Deserialize)]
struct Entry {
    #[serde(default)]
    version: String,
    urls: Option<Vec<String>>,
    digest: Option<String>,
}

const OWN_LIST: &str = "repositories.yaml";

const SUPPLY_IT: &str = "put its package in a folder, and name that with --charts";

/// Returns a result for each chart, in their order.
pub fn download(
    address: &str,
    charts: &[&RemoteChart],
    user_repositories: &UserRepositories,
    timeout: Duration,
) -> Vec<Result<()>> {
    let download_all = || -> Result<Vec<Result<()>>> {
        let repository = Repository::new(address, user_repositories, timeout)?;
        let index = repository.index()?;

        // The versions of one chart go in turn, so that a range finds in the store what another release has asked for.
        let names: BTreeSet<&str> = charts.iter().map(|chart| &chart.name[..]).collect();
        let download_named = |name| {
            let positions = (0..charts.len()).filter(move |at| charts[*at].name == name);
            positions.map(|at| (at, repository.download(charts[at], &index)))
        };
        let results: BTreeMap<usize, Result<()>> = names
            .into_par_iter()
            .flat_map_iter(download_named)
            .collect();
        Ok(results.into_values().collect())
    };

    download_all().unwrap_or_else(|failure| vec![Err(failure); charts.len()])
}

/// Every version of a chart that its repository's index lists.
pub fn versions(chart: &RemoteChart, timeout: Duration) -> Result<Vec<String>> {
    let address = chart.repository.trim_end_matches('/');
    let index = Repository::new(address, &UserRepositories::default(), timeout)?.index()?;

    let entries = index.entries_of(chart);
    if entries.is_empty() {
        return Err(Failure::new("the repository has no such chart"));
    }
    Ok(entries.iter().map(|it| it.version.clone()).collect())
}

impl UserRepositories {
    /// A chart's dependency may name one as `@name` or `alias:name`.
    fn find(&self, address: &str, timeout: Duration) -> Option<&Added> {
        let ask = || {
            let scratch = Scratch::new().ok()?;
            let mut command = helm::command(&scratch);
            command.args(["repo", "list", "--output=json"]);
            serde_json::from_str(&attempt::run(&mut command, &[], timeout).ok()?).ok()
        };

        // Helm fails when the user has added none.
        let all = self.0.get_or_init(|| ask().unwrap_or_default());

        let alias = address.strip_prefix('@').or(address.strip_prefix("alias:"));
        all.iter().find(|added| match alias {
            Some(name) => added.name == name,
            None => address::without_login(&added.url) == address,
        })
    }
}

impl Repository {
    fn new(address: &str, user_repositories: &UserRepositories, timeout: Duration) -> Result<Self> {
        if address.is_empty() {
            let failure = Failure::new("the files do not give the address of its repository");
            return Err(failure.help(SUPPLY_IT));
        }

        let known = user_repositories.find(address, timeout);
        let added = known.cloned().unwrap_or_else(|| Added {
            name: "repository".to_owned(),
            url: address.to_owned(),
        });
        let Some(url) = address::parse(&added.url, &["https", "http"]) else {
            let failure = Failure::new("it is not an http://, https:// or oci:// address");
            return Err(failure.help(SUPPLY_IT));
        };

        let mut own_list = None;
        if known.is_none() {
            let scratch = Scratch::new()?;
            let list = json!({"repositories": [list_entry(&added.name, &url)]});
            attempt::write_temporary(&scratch.path().join(OWN_LIST), &list.to_string())?;
            own_list = Some(scratch);
        }

        Ok(Self {
            added,
            own_list,
            timeout,
        })
    }

    fn use_in(&self, command: &mut Command) {
        if let Some(scratch) = &self.own_list {
            command.env("HELM_REPOSITORY_CONFIG", scratch.path().join(OWN_LIST));
        }
    }

    /// The name under which Helm caches the index.
    fn index_name(&self) -> String {
        format!("{}-index.yaml", self.added.name)
    }

    /// The address of a file that the index names, which may be relative.
    fn address_of(&self, file: &str) -> String {
        if file.contains("://") {
            return file.to_owned();
        }
        format!("{}/{file}", self.added.url.trim_end_matches('/'))
    }

    /// The index is pulled as if it were a chart. `helm repo update` would read it all, and not say why it failed.
    fn index(&self) -> Result<Index> {
        let bytes = self.pull_file("index.yaml")?;

        let as_json: Option<Index> = serde_json::from_slice(&bytes).ok();
        let index = as_json.or_else(|| serde_yaml::from_slice(&bytes).ok());
        index
            .filter(|index| index.entries.is_some())
            .ok_or_else(|| Failure::new("its index.yaml is not the index of a chart repository"))
    }

    fn download(&self, chart: &RemoteChart, index: &Index) -> Result<()> {
        helm::require_plain_name(&chart.name)?;
        let entry = index.choose(chart)?;

        let exact = package::at_version(chart, &entry.version);
        let package = match at_hand::stored_package(&exact) {
            Some(package) if package.version == entry.version => package,
            _ => self.pull(chart, entry)?,
        };

        package::put(&exact, &package)?;
        package::put(chart, &package)
    }

    fn pull(&self, chart: &RemoteChart, entry: &Entry) -> Result<Package> {
        let Some(file) = entry.urls.iter().flatten().next() else {
            return Err(Failure::new("the index gives no address for it"));
        };

        let bytes = if file.starts_with("oci://") {
            let last_part = file.rsplit('/').next().unwrap_or_default();
            let version = (!last_part.contains(':')).then_some(&entry.version[..]);
            registry::pull(file, version, chart.is_plain_http, self.timeout)?
        } else {
            self.pull_file(file)?
        };

        let identity = Identity::of(&bytes)?;
        identity.require(&chart.name, Some(&entry.version))?;

        // For a chart in a registry, an index may give the digest of the manifest, which Helm has checked.
        let digest = entry.digest.as_deref().unwrap_or_default();
        let digest = digest.trim_start_matches("sha256:");
        if digest.len() == 64
            && !file.starts_with("oci://")
            && !digest.eq_ignore_ascii_case(&store::sha256(&bytes))
        {
            return Err(Failure::new(
                "the download does not have the digest that the index gives",
            ));
        }

        Ok(Package {
            version: entry.version.clone(),
            bytes,
        })
    }

    /// Going through the repository's name has Helm decide, as it always does, which hosts get the login.
    fn pull_file(&self, file: &str) -> Result<Vec<u8>> {
        let file_address = self.address_of(file);
        if address::parse(&file_address, &["https", "http"]).is_none() {
            return Err(Failure::new(
                "the index gives an address that is not http://, https:// or oci://",
            ));
        }

        let scratch = Scratch::new()?;
        let entry = json!({"name": "chart", "version": "1.0.0", "urls": [file]});
        let index = json!({"apiVersion": "v1", "entries": {"chart": [entry]}});
        attempt::write_temporary(&scratch.path().join(self.index_name()), &index.to_string())?;

        let reference = format!("{}/chart", self.added.name);
        with_retries(
            || helm::pull(&scratch, &reference, self.timeout, |it| self.use_in(it)),
            || curl::ask_for_pause(&file_address, self.timeout),
        )
    }
}

/// With the login apart from the address, Helm also sends it where the index gives whole addresses on the same host.
fn list_entry(name: &str, url: &Url) -> Value {
    match address::login(url) {
        Some((user, password)) if !user.is_empty() && !password.is_empty() => {
            let url = address::without_login(url.as_str());
            json!({"name": name, "url": url, "username": user, "password": password})
        }
        _ => json!({"name": name, "url": url.as_str()}),
    }
}

impl Index {
    fn entries_of(&self, chart: &RemoteChart) -> Vec<&Entry> {
        let listed = self.entries.as_ref().and_then(|all| all.get(&chart.name));
        listed.into_iter().flatten().flatten().flatten().collect()
    }

    fn choose(&self, chart: &RemoteChart) -> Result<&Entry> {
        let entries = self.entries_of(chart);
        let versions: Vec<&str> = entries.iter().map(|entry| &entry.version[..]).collect();
        let best = version::best(&chart.version, &versions);
        if let Some(entry) = entries.iter().find(|it| Some(&it.version[..]) == best) {
            return Ok(entry);
        }

        let message = match version::best("", &versions) {
            Some(latest) => format!("the repository has no such version; its latest is {latest}"),
            None if versions.is_empty() => "the repository has no such chart".to_owned(),
            None => "the repository has no such version".to_owned(),
        };
        Err(package::record_lacking(chart, message))
    }
}
