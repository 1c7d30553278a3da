//! Decides which releases a job compares, where they are named by an address. `releases.rs` gets their files.
//!
//! For a pair (an upstream and the user's copy of it, *ours*), upstream is the release that `kcheck.toml` or `--to`
//! names. The base, which is the release that ours last followed, is the one in `kcheck.lock`.

use std::path::Path;

use super::job::Job;
use super::remote_sides::{LATEST, RemoteSide, RemoteSides};
use super::setup::Setup;
use crate::failure::{Failure, Result};
use crate::policy::{LOCK_NAME, Lock};
use crate::remote::{Release, require_plain_version};

impl Job {
    /// Makes a word of the command line the job's upstream. It is a path or the address of a release.
    pub(super) fn name_upstream(&mut self, word: &str) -> Result<()> {
        match Release::parse(word)? {
            Some(release) => self.set_remote_upstream(release),
            None => self.upstream = Some(word.to_owned()),
        }
        Ok(())
    }

    /// Makes a word of the command line the job's base, in place of any other.
    pub fn name_base(&mut self, word: &str) -> Result<()> {
        self.remote.is_first_sync = false;
        self.remote.base = None;

        match Release::parse(word)? {
            Some(release) => self.set_remote_base(release),
            None => self.base = Some(word.to_owned()),
        }
        Ok(())
    }

    /// Takes note if ours is the address of a release.
    pub(super) fn name_ours(&mut self, word: &str) -> Result<()> {
        if let Some(release) = Release::parse(word)? {
            self.ours.paths = vec![release.name()];
            self.remote.ours = Some(RemoteSide::new(release));
        }
        Ok(())
    }

    /// Has a pair follow another version than `kcheck.toml` names.
    pub fn move_to(&mut self, version: &str) -> Result<()> {
        let (Some(_), Some(side)) = (&self.name, &self.remote.upstream) else {
            let failure = Failure::new("--to needs a pair whose upstream is git, url or chart");
            return Err(failure.help("name the pair, and give it such an upstream in kcheck.toml"));
        };

        if version == LATEST {
            self.remote.wants_latest = true;
        } else {
            require_plain_version(version)?;
            self.set_remote_upstream(side.release.upstream.at(version));
        }
        Ok(())
    }

    /// The path is the release's name until its files are at hand.
    fn set_remote_upstream(&mut self, release: Release) {
        self.upstream = Some(release.name());
        self.remote.upstream = Some(RemoteSide::new(release));
    }

    fn set_remote_base(&mut self, release: Release) {
        self.base = Some(release.name());
        self.remote.base = Some(RemoteSide::new(release));
    }

    /// Leaves only ours to be read.
    pub fn leave_upstream_out(&mut self) {
        self.upstream = None;
        self.base = None;
        self.kept_base = None;
        self.remote = RemoteSides::default();
    }

    /// What reports call upstream.
    pub fn upstream_name(&self) -> Option<String> {
        match &self.remote.upstream {
            Some(side) => Some(side.release.name()),
            None => self.upstream.clone(),
        }
    }

    /// What reports call the base, if it is not the one that kcheck keeps.
    pub fn base_name(&self) -> Option<String> {
        match &self.remote.base {
            Some(side) => Some(side.release.name()),
            None => self.base.clone(),
        }
    }
}

impl Setup {
    /// Gives a pair's job the releases that the config file and the lock file name.
    pub(super) fn add_remote_sides(&self, name: &str, job: &mut Job) -> Result<()> {
        let configured = self.config.pair(name)?.upstream.release();
        if let Some(release) = configured {
            job.set_remote_upstream(release.clone());
        } else if job.base.is_some() || self.has_kept_base(job) {
            return Ok(());
        }

        let lock_path = self.config.path(LOCK_NAME);
        let lock = Lock::read(&self.view, &lock_path)?;
        match lock.entry_of(name, &self.config) {
            Ok(entry) => job.remote.locked = entry.map(|(_, locked)| locked.clone()),
            Err(failure) => job.remote.failure = Some(failure),
        }
        if configured.is_some() || job.remote.locked.is_some() {
            job.remote.lock_path = Some(lock_path);
        }

        // A kept base is from before upstream had an address. It serves until a sync leaves nothing open.
        if let Some(locked) = &job.remote.locked
            && !self.has_kept_base(job)
        {
            job.set_remote_base(locked.release.clone());
        }
        Ok(())
    }

    fn has_kept_base(&self, job: &Job) -> bool {
        let mut paths = job.kept_base.iter();
        paths.any(|path| self.view.is_file(Path::new(path)))
    }

    /// Gives a base to a pair with a remote upstream that was never synced. That is the version which the config file
    /// named when ours last changed: with a later one, upstream's changes since would be taken for the user's own.
    pub fn start_base(&self, job: &mut Job) {
        job.starts_base = true;

        let (Some(name), Some(side)) = (&job.name, &job.remote.upstream) else {
            return;
        };
        if job.base.is_some() || self.has_kept_base(job) {
            return;
        }

        if let (Some(file), Some(own_file)) = (job.unowned_bases.files.first(), &job.kept_base) {
            let failure = Failure::new(format!("it has no base, and {file} may be it"));
            let help = format!("if so rename that to {own_file}, and if not delete it");
            job.remote.failure = Some(failure.help(help));
            return;
        }

        let earlier = self.release_when_ours_changed(name, job);
        job.set_remote_base(earlier.unwrap_or_else(|| side.release.clone()));
        job.remote.is_first_sync = true;
    }

    fn release_when_ours_changed(&self, pair: &str, job: &Job) -> Option<Release> {
        let repository = self.view.repository().ok()?;
        let earlier = self
            .at(&repository.last_change(&job.ours.paths, &[])?)
            .ok()?;

        // Edits that are not committed may be those of an upgrade by hand.
        let uncommitted = self.view.uncommitted(&earlier.view).ok()?;
        if uncommitted.iter().any(|it| job.owns(&it.to_string_lossy())) {
            return None;
        }

        let then = earlier.config.pairs.get(pair)?.upstream.release()?;
        let now = &job.remote.upstream.as_ref()?.release;
        Some(now.upstream.at(&then.version))
    }
}
