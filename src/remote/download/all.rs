//! Downloads a list of inputs, several at a time. One failure stops no other download.

use std::collections::BTreeMap;
use std::time::Duration;

use rayon::prelude::*;

use super::chart_repository::{self, UserRepositories};
use super::{curl, git, registry};
use crate::failure::{Failure, Result};
use crate::progress;
use crate::remote::address;
use crate::remote::input::{RemoteChart, RemoteInput};

/// More would soon meet a registry's rate limit.
const AT_A_TIME: usize = 6;

/// Puts each input in the store, and returns a result for each, in their order. No message holds a password.
/// `timeout` is for each run of a program.
pub fn download(inputs: &[RemoteInput], timeout: Duration) -> Result<Vec<Result<()>>> {
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(AT_A_TIME)
        .build()
        .map_err(|error| Failure::new(format!("cannot start threads: {error}")))?;

    // The charts of one chart repository go together, since they share its index.
    let mut by_repository: BTreeMap<&str, Vec<(usize, &RemoteChart)>> = BTreeMap::new();
    let mut others = Vec::new();
    for (position, input) in inputs.iter().enumerate() {
        match input {
            RemoteInput::Chart(chart) if !chart.repository.starts_with("oci://") => {
                let repository = chart.repository.trim_end_matches('/');
                let charts = by_repository.entry(repository).or_default();
                charts.push((position, chart));
            }
            _ => others.push((position, input)),
        }
    }

    progress::plan(inputs.len());
    let user_repositories = UserRepositories::default();
    let from_repositories = by_repository.into_par_iter().flat_map(|(address, group)| {
        let (positions, charts): (Vec<_>, Vec<_>) = group.into_iter().unzip();
        let results = chart_repository::download(address, &charts, &user_repositories, timeout);
        positions.into_par_iter().zip(results)
    });
    let from_elsewhere = others.into_par_iter().map(|(position, input)| {
        let result = match input {
            RemoteInput::Chart(chart) => registry::download(chart, timeout),
            RemoteInput::File(url) => curl::download(url, timeout),
            RemoteInput::Git { url, revision } => git::download(url, revision, timeout),
        };
        (position, result)
    });

    let all = from_repositories.chain(from_elsewhere);
    let by_position: BTreeMap<usize, Result<()>> =
        pool.install(|| all.inspect(|_| progress::step()).collect());

    let mut results = Vec::new();
    for (input, result) in inputs.iter().zip(by_position.into_values()) {
        results.push(result.map_err(|failure| without_secrets(failure, address_of(input))));
    }
    Ok(results)
}

/// The names of a git repository's tags.
pub fn tags(url: &str, timeout: Duration) -> Result<Vec<String>> {
    git::tags(url, timeout).map_err(|failure| without_secrets(failure, url))
}

/// The versions of a chart. Of those in a registry, Helm tells only the highest release.
pub fn chart_versions(chart: &RemoteChart, timeout: Duration) -> Result<Vec<String>> {
    let versions = if chart.repository.starts_with("oci://") {
        registry::latest_version(chart, timeout).map(|version| vec![version])
    } else {
        chart_repository::versions(chart, timeout)
    };
    versions.map_err(|failure| without_secrets(failure, &chart.repository))
}

fn without_secrets(failure: Failure, address: &str) -> Failure {
    Failure {
        message: address::without_secrets(&failure.message, address),
        ..failure
    }
}

/// The input for a message, without any password.
pub fn describe(input: &RemoteInput) -> String {
    let place = address::shown(address_of(input));
    match input {
        RemoteInput::Chart(chart) if place.is_empty() => format!("the chart {}", chart.label()),
        RemoteInput::Chart(chart) => format!("the chart {} from {place}", chart.label()),
        RemoteInput::Git { revision, .. } if !revision.is_empty() => {
            format!("{place} at {revision}")
        }
        RemoteInput::File(_) | RemoteInput::Git { .. } => place,
    }
}

fn address_of(input: &RemoteInput) -> &str {
    match input {
        RemoteInput::Chart(chart) => &chart.repository,
        RemoteInput::File(url) | RemoteInput::Git { url, .. } => url,
    }
}
