//! Where a path that the user named is on disk, and what reports call the files there.

use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::git;
use crate::failure::Result;
use crate::paths::{absolute, display_name, relative, tidy};
use crate::settings::Settings;

pub struct Site {
    pub path: PathBuf,
    /// For a copy taken from git: its folder, the place of the current folder in it, and the start of its names.
    pub(super) snapshot: Option<(TempDir, PathBuf, String)>,
}

impl Site {
    /// `None` when git has no such path at that commit.
    pub fn find(text: &str, settings: &Settings) -> Result<Option<Self>> {
        match git::split(text) {
            Some((revision, path)) => git::snapshot(revision, path, settings),
            None => Ok(Some(Self { path: text.into(), snapshot: None })),
        }
    }

    /// The path in the work tree that a file here stands for.
    pub fn local(&self, path: &Path) -> PathBuf {
        tidy(self.snapshot.as_ref().and_then(|(_, base, _)| path.strip_prefix(base).ok()).unwrap_or(path))
    }

    pub fn name(&self, path: &Path) -> String {
        let label = self.snapshot.as_ref().map_or("", |(_, _, label)| label);
        format!("{label}{}", display_name(&self.local(path)))
    }
}

/// The path from a folder to the file that a report's name stands for, at whichever commit.
pub fn name_from(folder: &Path, name: &str) -> String {
    match git::split(name).map_or(name, |(_, path)| path) {
        super::STDIN_NAME => name.to_owned(),
        path => display_name(&relative(folder, &absolute(path))),
    }
}
