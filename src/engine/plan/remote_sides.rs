//! The sides of a job that are named by an address, and not by a path.

use crate::failure::Failure;
use crate::policy::LockedRelease;
use crate::remote::Release;

/// The version that stands for upstream's highest release.
pub const LATEST: &str = "latest";

/// Those of a job's sides that have an address.
#[derive(Clone, Default)]
pub struct RemoteSides {
    pub upstream: Option<RemoteSide>,
    pub base: Option<RemoteSide>,
    /// Only the command line can give ours an address, to compare two releases.
    pub ours: Option<RemoteSide>,
    /// The path of the lock file, for a pair that has or may get an entry in it.
    pub lock_path: Option<String>,
    /// The pair's entry in the lock file.
    pub locked: Option<LockedRelease>,
    /// Whether the pair had no base, so that `base` is only what `kcheck.toml` suggests.
    pub is_first_sync: bool,
    /// Whether upstream is to be the latest release, and `upstream` is as yet the configured one.
    pub(super) wants_latest: bool,
    /// Why the job cannot be done.
    pub(super) failure: Option<Failure>,
}

#[derive(Clone)]
pub struct RemoteSide {
    pub release: Release,
    /// The commit or digest, once the release is at hand.
    pub pin: Option<String>,
}

impl RemoteSide {
    pub(super) fn new(release: Release) -> Self {
        Self { release, pin: None }
    }
}
