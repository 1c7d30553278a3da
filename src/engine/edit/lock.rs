//! The end of a sync for the pairs whose upstream has an address: sets each one's `version` in `kcheck.toml`, and moves
//! its entry in `kcheck.lock`.
//!
//! The version is the release that ours should follow, so `--to` always sets it. The lock has the release that ours did
//! follow, so it moves only when nothing is left open.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::engine::plan::{Job, RemoteSide, Setup};
use crate::failure::{Failure, Result};
use crate::outcome::BaseReport;
use crate::policy::{LOCK_NAME, Lock, LockedRelease, UpstreamConfig};
use crate::text::{File, atomic};

/// The changes to both files, for all the pairs of a run.
pub struct LockUpdate<'a> {
    setup: &'a Setup,
    write: bool,
    path: String,
    /// Read when the first pair needs it.
    lock: Option<Lock>,
    is_changed: bool,
    /// Each version to replace in the config file, with the bytes that hold it.
    new_versions: Vec<(Range<usize>, String)>,
    /// The kept bases whose place the lock takes.
    obsolete_files: Vec<String>,
}

impl<'a> LockUpdate<'a> {
    pub fn new(setup: &'a Setup, write: bool) -> Self {
        Self {
            setup,
            write,
            path: setup.config.path(LOCK_NAME),
            lock: None,
            is_changed: false,
            new_versions: Vec::new(),
            obsolete_files: Vec::new(),
        }
    }

    /// Takes in one job. Returns what to tell the user, or `None` if the job's base is not the lock's to hold.
    pub fn add(&mut self, job: &Job, is_open: bool) -> Result<Option<BaseReport>> {
        let (Some(pair), Some(upstream)) = (&job.name, &job.remote.upstream) else {
            return Ok(None);
        };
        self.set_version(pair, &upstream.release.version)?;

        // Where upstream itself was taken as the base, there were no changes to merge.
        let base = job.remote.base.as_ref();
        let is_open = is_open && base.is_none_or(|base| base.release != upstream.release);
        let followed = match base {
            Some(base) if is_open => base,
            None if is_open => return Ok(None),
            _ => upstream,
        };

        let has_moved = self.set_entry(pair, followed)?;
        let mut message = describe_first_base(job, pair);
        message += &self.describe(pair, &followed.release.version, is_open, has_moved);

        if let Some(kept) = job.kept_base.as_ref().filter(|it| Path::new(it).is_file()) {
            let verb = if self.write { "is" } else { "will be" };
            message += &format!("\n{kept} is no longer needed, and {verb} removed.");
            self.obsolete_files.push(kept.clone());
        }
        if self.setup.config.pair(pair)?.base.is_some() {
            message += &format!(
                "\nThe lock takes the place of the base that {pair} names: remove that key."
            );
        }

        Ok(Some(BaseReport {
            pair: pair.clone(),
            file: self.path.clone(),
            is_current: !is_open && (self.write || !has_moved),
            message,
        }))
    }

    fn set_version(&mut self, pair: &str, version: &str) -> Result<()> {
        if let UpstreamConfig::Remote {
            release,
            version_span,
        } = &self.setup.config.pair(pair)?.upstream
            && release.version != version
        {
            self.new_versions
                .push((version_span.clone(), version.to_owned()));
        }
        Ok(())
    }

    /// Returns whether the entry has changed.
    fn set_entry(&mut self, pair: &str, side: &RemoteSide) -> Result<bool> {
        let lock = match &mut self.lock {
            Some(lock) => lock,
            unread => unread.insert(Lock::read(&self.setup.view, &self.path)?),
        };

        let entry = LockedRelease {
            release: side.release.upstream.public().at(&side.release.version),
            pin: side.pin.clone().unwrap_or_default(),
        };
        if lock.pairs.get(pair) == Some(&entry) {
            return Ok(false);
        }

        // The entry of a renamed pair is under its former name.
        if let Some((name, _)) = lock.entry_of(pair, &self.setup.config)? {
            let name = name.to_owned();
            lock.pairs.remove(&name);
        }
        lock.pairs.insert(pair.to_owned(), entry);
        self.is_changed = true;
        Ok(true)
    }

    fn describe(&self, pair: &str, version: &str, is_open: bool, has_moved: bool) -> String {
        let path = &self.path;

        if is_open {
            format!("The base of {pair} stays {version} until nothing is left open.")
        } else if !has_moved {
            format!("The base of {pair} is {version} already.")
        } else if self.write {
            format!("The base of {pair} is now {version}: commit {path}.")
        } else {
            format!("With --write, {version} becomes the base of {pair}, in {path}.")
        }
    }

    /// Writes both files or neither. One that has changed since it was read is not overwritten.
    pub fn write(self) -> Result<()> {
        let mut files = Vec::new();
        let mut as_read: Vec<(PathBuf, Option<Arc<File>>)> = Vec::new();

        if let Some(lock) = self.lock.filter(|_| self.is_changed) {
            files.push((PathBuf::from(&self.path), lock.text().into_bytes()));
            as_read.push((PathBuf::from(&self.path), lock.file));
        }
        if let Some(config) = &self.setup.config.file
            && !self.new_versions.is_empty()
        {
            let text = with_versions(&config.text, self.new_versions);
            files.push((PathBuf::from(&config.name), config.encoding.encode(&text)));
            as_read.push((PathBuf::from(&config.name), Some(Arc::clone(config))));
        }

        atomic::replace_all(&files, |path| {
            match as_read.iter().find(|(own, _)| own == path) {
                Some((_, Some(old))) => Ok(self.setup.view.text(path)?.text == old.text),
                _ => Ok(!path.exists()),
            }
        })?;

        for file in &self.obsolete_files {
            std::fs::remove_file(file).map_err(|error| Failure::io("remove", file, &error))?;

            // This fails, as it should, while the folder holds another pair's base.
            if let Some(folder) = Path::new(file).parent() {
                let _ = std::fs::remove_dir(folder);
            }
        }
        Ok(())
    }
}

fn describe_first_base(job: &Job, pair: &str) -> String {
    match &job.remote.base {
        Some(base) if job.remote.is_first_sync => format!(
            "{pair} had no base, so ours is taken to follow {}. If it follows another release, sync with --base \
             OLD_UPSTREAM.\n",
            base.release.version
        ),
        _ => String::new(),
    }
}

/// The config file's text with these versions, each in the quotes that it had.
fn with_versions(config: &str, mut versions: Vec<(Range<usize>, String)>) -> String {
    versions.sort_by_key(|(span, _)| std::cmp::Reverse(span.start));

    let mut text = config.to_owned();
    for (span, version) in versions {
        let quote = &config[span.start..=span.start];
        text.replace_range(span, &format!("{quote}{version}{quote}"));
    }
    text
}
