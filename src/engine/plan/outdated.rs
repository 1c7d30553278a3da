//! `kcheck outdated`: finds the pairs that do not follow upstream's latest release. A pair is an upstream and the user's
//! copy of it.

use rayon::prelude::*;

use super::setup::Setup;
use crate::failure::Result;
use crate::outcome::{Outdated, OutdatedPair, PairFailure, UncheckedPair};
use crate::policy::{LOCK_NAME, Lock};
use crate::remote::Upstream;

enum Standing {
    Current,
    Behind(OutdatedPair),
    Unchecked(&'static str),
}

/// Asks upstream about the pairs with these names, or about all of them.
pub fn outdated(setup: &Setup, names: &[String]) -> Result<Outdated> {
    let config = &setup.config;
    for name in names {
        config.pair(name)?;
    }

    let mut pairs: Vec<&String> = config.pairs.keys().collect();
    pairs.retain(|name| names.is_empty() || names.contains(name));

    let lock = Lock::read(&setup.view, &config.path(LOCK_NAME))?;
    let standings: Vec<Result<Standing>> = pairs
        .par_iter()
        .map(|name| standing_of(name, setup, &lock))
        .collect();

    let mut outdated = Outdated::default();
    for (name, standing) in pairs.into_iter().zip(standings) {
        let pair = name.clone();
        match standing {
            Ok(Standing::Current) => outdated.current += 1,
            Ok(Standing::Behind(behind)) => outdated.behind.push(behind),
            Ok(Standing::Unchecked(reason)) => {
                outdated.unchecked.push(UncheckedPair { pair, reason });
            }
            Err(cause) => outdated.failures.push(PairFailure {
                pair,
                ours: config.path(&config.pair(name)?.ours),
                cause,
            }),
        }
    }
    Ok(outdated)
}

fn standing_of(name: &str, setup: &Setup, lock: &Lock) -> Result<Standing> {
    let Some(release) = setup.config.pair(name)?.upstream.release() else {
        return Ok(Standing::Unchecked("its upstream is a path"));
    };

    let locked = lock.entry_of(name, &setup.config)?;
    let locked = locked.map(|(_, locked)| locked.release.version.clone());
    let follows = locked.as_ref().unwrap_or(&release.version);

    // A file has no list of releases, but its version in the config file may be ahead of the lock.
    let latest = match release.upstream {
        Upstream::File(_) if *follows == release.version => {
            return Ok(Standing::Unchecked("a url has no list of releases"));
        }
        Upstream::File(_) => release.version.clone(),
        _ => release.latest_version(&setup.settings(Some(name))?)?,
    };

    if *follows == latest {
        return Ok(Standing::Current);
    }
    Ok(Standing::Behind(OutdatedPair {
        pair: name.to_owned(),
        upstream: release.upstream.at(&latest).name(),
        version: release.version.clone(),
        locked,
        latest,
    }))
}
