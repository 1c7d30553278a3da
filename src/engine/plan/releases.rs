//! Gets the files of the releases that jobs name by an address, and puts their paths in the jobs. From then on, such an
//! upstream or base is a folder or a file like any other.

use rayon::prelude::*;

use super::flags::UpstreamAccess;
use super::job::Job;
use super::remote_sides::{LATEST, RemoteSide};
use super::setup::Setup;
use crate::failure::{Failure, Result};
use crate::model::Skipped;
use crate::outcome::PairFailure;
use crate::paths;
use crate::policy::{LOCK_NAME, LockedRelease};
use crate::project::{Build, Source};
use crate::read::Manifests;
use crate::remote::{Release, ReleaseFiles, Upstream};
use crate::settings::Settings;

/// What getting the releases came to, beside the jobs.
#[derive(Default)]
pub struct Releases {
    /// The pairs that cannot be done. They are no longer among the jobs.
    pub failures: Vec<PairFailure>,
    /// The comparisons that are left out, since a release is not at hand. Ours is still checked.
    pub skipped: Vec<Skipped>,
}

/// Why a job does not have its releases.
enum Lack {
    /// This release is not at hand, and the run is not one that downloads.
    NotFetched(String),
    Failed(Failure),
}

impl From<Failure> for Lack {
    fn from(failure: Failure) -> Self {
        Self::Failed(failure)
    }
}

impl Setup {
    /// A pair that fails stops no other. The failure of a job that is no pair is the run's.
    pub fn get_releases(&self, jobs: &mut Vec<Job>) -> Result<Releases> {
        let mut releases = Releases::default();
        let may_download = match self.flags.upstream_access {
            UpstreamAccess::Unneeded => return Ok(releases),
            UpstreamAccess::AtHand => false,
            UpstreamAccess::Download => true,
        };

        let results: Vec<_> = jobs
            .par_iter_mut()
            .map(|job| get_for_job(job, may_download))
            .collect();

        for (mut job, result) in std::mem::take(jobs).into_iter().zip(results) {
            match result {
                Ok(()) => jobs.push(job),
                Err(Lack::Failed(failure)) => releases.failures.push(job.failed(failure)?),
                Err(Lack::NotFetched(release)) => {
                    releases.skipped.push(self.not_compared(&job, &release));
                    job.upstream = None;
                    job.base = None;
                    jobs.push(job);
                }
            }
        }
        Ok(releases)
    }

    fn not_compared(&self, job: &Job, release: &str) -> Skipped {
        let pair = job.name.as_deref().unwrap_or_default();
        let config_file = self.config.file.as_ref().map(|file| file.name.clone());

        Skipped {
            file: config_file.unwrap_or_default(),
            reason: format!(
                "the pair {pair} was not compared, since {release} is not at hand: run `kcheck fetch`"
            ),
        }
    }
}

fn get_for_job(job: &mut Job, may_download: bool) -> std::result::Result<(), Lack> {
    if let Some(failure) = &job.remote.failure {
        return Err(failure.clone().into());
    }

    let remote = &mut job.remote;
    let getter = Getter {
        ours: &job.ours,
        settings: &job.ours.settings,
        may_download,
        is_pair: job.name.is_some(),
        locked: remote.locked.as_ref(),
    };

    if let Some(side) = &mut remote.upstream
        && std::mem::take(&mut remote.wants_latest)
    {
        side.release.version = side.release.latest_version(getter.settings)?;
    }

    if let Some(side) = &mut remote.base {
        let upstream = remote.upstream.as_ref().map(|it| &it.release);
        job.base = Some(getter.base_path(side, upstream)?);
    }
    if let Some(side) = &mut remote.upstream {
        job.upstream = Some(getter.path_of(side)?);
    }
    if let Some(side) = &mut remote.ours {
        job.ours.paths = vec![getter.path_of(side)?];
    }
    Ok(())
}

/// Gets the releases of one job.
struct Getter<'a> {
    ours: &'a Manifests,
    settings: &'a Settings,
    may_download: bool,
    is_pair: bool,
    locked: Option<&'a LockedRelease>,
}

impl Getter<'_> {
    /// The lock file holds no login, and its address may be one that upstream has left. So the base is first looked for
    /// at upstream's address of today, where its commit or digest tells whether it is the same release.
    fn base_path(
        &self,
        base: &mut RemoteSide,
        upstream: Option<&Release>,
    ) -> std::result::Result<String, Lack> {
        let Some(upstream) = upstream else {
            return self.path_of(base);
        };
        if !upstream.upstream.tells_versions_apart()
            && upstream.upstream.public() == base.release.upstream.public()
            && upstream.version != base.release.version
        {
            let failure = Failure::new("its url has no {version}, so it gives only one release");
            return Err(failure.help("put {version} in the url").into());
        }
        let Some(locked) = self.locked.filter(|it| it.release == base.release) else {
            return self.path_of(base);
        };

        let at_new_address = match (&upstream.upstream, &locked.release.upstream) {
            (Upstream::Git { url, .. }, Upstream::Git { path, .. }) => Upstream::git(url, path)?,
            (today, _) => today.clone(),
        };
        let has_moved = at_new_address.public() != locked.release.upstream;
        let release = at_new_address.at(&locked.release.version);

        match self.files_of(&release, Some(&locked.pin)) {
            Err(_) if has_moved => self.path_of(base),
            files => {
                base.release = release;
                self.take(base, &files?)
            }
        }
    }

    fn path_of(&self, side: &mut RemoteSide) -> std::result::Result<String, Lack> {
        if side.release.version == LATEST && !self.is_pair {
            side.release.version = side.release.latest_version(self.settings)?;
        }

        let public = side.release.upstream.public().at(&side.release.version);
        let locked = self.locked.filter(|locked| locked.release == public);
        let files = self.files_of(&side.release, locked.map(|it| it.pin.as_str()))?;
        self.take(side, &files)
    }

    /// The files of a release. They must have the commit or digest that is `pinned`.
    fn files_of(
        &self,
        release: &Release,
        pinned: Option<&str>,
    ) -> std::result::Result<ReleaseFiles, Lack> {
        let mut at_hand = release.at_hand(self.settings)?;
        let is_current = |files: &ReleaseFiles| match pinned {
            Some(pin) => files.pin == pin,
            None => !files.can_move,
        };

        if self.may_download && !self.settings.offline && !at_hand.as_ref().is_some_and(is_current)
        {
            release.download(self.settings)?;
            at_hand = release.at_hand(self.settings)?;
        }

        match (at_hand, pinned) {
            (Some(files), Some(pin)) if files.pin != pin => {
                Err(has_changed(release, pin, &files.pin).into())
            }
            (Some(files), _) => Ok(files),
            (None, _) if self.may_download => {
                let message = format!("cannot fetch {}: the run is offline", release.name());
                let help = "run `kcheck fetch` where there is a network";
                Err(Failure::new(message).help(help).into())
            }
            (None, _) => Err(Lack::NotFetched(release.name())),
        }
    }

    /// Checks that the files can serve as a side, and returns their path.
    fn take(
        &self,
        side: &mut RemoteSide,
        files: &ReleaseFiles,
    ) -> std::result::Result<String, Lack> {
        let release = &side.release;

        let is_file = matches!(release.upstream, Upstream::File(_));
        if self.is_pair && files.can_move && !is_file {
            let message = format!("{} is a branch or a range", release.version);
            let help = "a pair follows one release, so name a tag, a commit or a whole version";
            return Err(Failure::new(message).help(help).into());
        }
        if !files.path.exists() {
            let message = format!(
                "cannot read {}: that release has no such path",
                release.name()
            );
            return Err(Failure::new(message).into());
        }

        let path = paths::display_name(&files.path);
        if self.reaches_outside(&path, files) {
            let message = format!("{} names a folder outside its repository", release.name());
            return Err(Failure::new(message).into());
        }

        side.pin = Some(files.pin.clone());
        Ok(path)
    }

    /// Whether a downloaded kustomization would build from other folders of this machine.
    fn reaches_outside(&self, path: &str, files: &ReleaseFiles) -> bool {
        for (_, sources) in self.ours.at_path(path).sources().unwrap_or_default() {
            for source in &sources {
                let Source::Build(Build::Kustomization(build)) = source else {
                    continue;
                };

                let mut folders = build.bases.iter().chain(&build.trees).chain(&build.charts);
                if folders.any(|folder| !paths::absolute(folder).starts_with(&files.top)) {
                    return true;
                }
            }
        }
        false
    }
}

fn has_changed(release: &Release, pinned: &str, found: &str) -> Failure {
    let message = format!(
        "{} has changed since it was locked: {LOCK_NAME} has {pinned}, and it is now {found}",
        release.name()
    );

    let help = match release.upstream {
        Upstream::Git { .. } => format!(
            "if upstream meant that, put the locked commit as the pair's version in {LOCK_NAME}, and sync"
        ),
        Upstream::File(_) | Upstream::Chart(_) => format!(
            "if upstream meant that, delete the pair from {LOCK_NAME}, and sync with --base OLD_UPSTREAM"
        ),
    };
    Failure::new(message).help(help)
}
