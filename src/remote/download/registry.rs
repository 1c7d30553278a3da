//! Downloads a chart from an OCI registry, by a version, a range, another tag or a digest.

use std::process::Command;
use std::sync::LazyLock;
use std::time::Duration;

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use regex::Regex;
use serde_json::json;
use url::Position;

use super::attempt::{self, with_retries};
use super::helm;
use super::package::{self, Identity};
use crate::failure::{Failure, Result};
use crate::program::Scratch;
use crate::remote::address;
use crate::remote::at_hand::{self, Package};
use crate::remote::input::RemoteChart;
use crate::remote::version::{self, Range};

pub fn download(chart: &RemoteChart, timeout: Duration) -> Result<()> {
    static TAG: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"^\w[\w.-]*$").unwrap());
    static DIGEST: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"^\w+:[0-9a-f]+$").unwrap());

    helm::require_plain_name(&chart.name)?;
    let mut reference = format!("{}/{}", chart.repository.trim_end_matches('/'), chart.name);

    // Helmfile and Argo CD let a digest follow the version.
    let (wanted, pinned) = match chart.version.split_once('@') {
        Some((wanted, digest)) => (wanted, Some(digest)),
        None => (chart.version.as_str(), None),
    };
    let digest = chart.digest.as_deref().or(pinned);

    let mut range = None;
    match digest {
        Some(digest) if DIGEST.is_match(digest) => reference.push_str(&format!("@{digest}")),
        None if Range::parse(wanted).is_some() => range = Some(wanted),
        None if TAG.is_match(wanted) => reference.push_str(&format!(":{wanted}")),
        _ => return Err(Failure::new("that is no version, range, tag or digest")),
    }

    // Helm cannot resolve a range without downloading the chart, so it is asked only for what is newer than the stored one.
    let stored = at_hand::stored_package(chart);
    let newer = range
        .zip(stored)
        .map(|(range, stored)| above(range, &stored.version));

    let bytes = match pull(
        &reference,
        newer.as_deref().or(range),
        chart.is_plain_http,
        timeout,
    ) {
        Err(failure) if says_no_such_version(&failure) && newer.is_some() => return Ok(()),
        Err(failure) if says_no_such_version(&failure) => {
            let message = "the registry has no such version".to_owned();
            return Err(package::record_lacking(chart, message));
        }
        result => result?,
    };

    // Helm has checked a digest, which says more than a name.
    let identity = Identity::of(&bytes)?;
    if digest.is_none() {
        identity.require(&chart.name, range)?;
    }

    let package = Package {
        version: identity.version,
        bytes,
    };
    if range.is_some_and(|range| !version::is_exact(range)) {
        package::put(&package::at_version(chart, &package.version), &package)?;
    }
    package::put(chart, &package)
}

/// The version of the highest release. Helm learns it only by a download, which the store keeps.
pub fn latest_version(chart: &RemoteChart, timeout: Duration) -> Result<String> {
    let any_release = package::at_version(chart, ">=0.0.0");
    download(&any_release, timeout)?;

    match at_hand::stored_package(&any_release) {
        Some(package) => Ok(package.version),
        None => Err(Failure::new("the registry has no such chart")),
    }
}

/// The part of a range that is above a version.
fn above(range: &str, version: &str) -> String {
    let mut alternatives = Vec::new();
    for alternative in range.split("||") {
        alternatives.push(format!("{} >{version}", alternative.trim()));
    }
    alternatives.join(" || ").trim().to_owned()
}

/// `reference` is an `oci://` address, which may have a login, and a tag or a digest.
pub fn pull(
    reference: &str,
    range: Option<&str>,
    is_plain_http: bool,
    timeout: Duration,
) -> Result<Vec<u8>> {
    let Some(url) = address::parse(reference, &["oci"]) else {
        return Err(Failure::new("its address is malformed"));
    };

    // Helm takes no login in such an address, and on the command line other users of the machine would see it.
    let scratch = Scratch::new()?;
    let logins = scratch.path().join("logins.json");
    let login = address::login(&url);
    if let Some((user, password)) = &login {
        let host = &url[Position::BeforeHost..Position::AfterPort];
        let auth = STANDARD.encode(format!("{user}:{password}"));
        let config = json!({"auths": {host: {"auth": auth}}});
        attempt::write_temporary(&logins, &config.to_string())?;
    }

    let add_flags = |command: &mut Command| {
        if let Some(range) = range {
            command.arg(format!("--version={range}"));
        }
        if is_plain_http {
            command.arg("--plain-http");
        }
        if login.is_some() {
            command.env("HELM_REGISTRY_CONFIG", &logins);
        }
    };

    // Helm's client for registries heeds `Retry-After` itself.
    let reference = address::without_login(reference);
    with_retries(
        || helm::pull(&scratch, &reference, timeout, add_flags),
        || None,
    )
}

/// Whether Helm's message is about the tag, and not about a login, the network or a missing part of the chart.
fn says_no_such_version(failure: &Failure) -> bool {
    static SIGNS: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"/[^\s/@]+:[\w.-]+: not found$|could not locate a version matching").unwrap()
    });
    SIGNS.is_match(&failure.message)
}
