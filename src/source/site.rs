//! Where a path that the user named is on disk, and what reports call the files there.

use std::path::{Component, Path, PathBuf};

use tempfile::TempDir;

use super::git;
use crate::failure::Result;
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

/// Without `.`, and with `..` only at the start.
pub fn tidy(path: &Path) -> PathBuf {
    let mut tidy = PathBuf::new();
    for part in path.components().filter(|part| *part != Component::CurDir) {
        if part == Component::ParentDir && tidy.file_name().is_some() {
            tidy.pop();
        } else {
            tidy.push(part);
        }
    }
    tidy
}

/// A path as reports give it, with forward slashes on every system.
pub fn display_name(path: &Path) -> String {
    let name = tidy(path).to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
    if name.is_empty() { ".".to_owned() } else { name }
}

/// One spelling for each place, without following links.
pub fn absolute(path: impl AsRef<Path>) -> PathBuf {
    tidy(&std::env::current_dir().unwrap_or_default().join(path))
}

/// The way from one absolute path to another.
pub fn relative(from: &Path, to: &Path) -> PathBuf {
    let shared = from.components().zip(to.components()).take_while(|(a, b)| a == b).count();
    from.components().skip(shared).map(|_| Component::ParentDir).chain(to.components().skip(shared)).collect()
}

/// The path from a folder to the file that a report's name stands for, at whichever commit.
pub fn name_from(folder: &Path, name: &str) -> String {
    match git::split(name).map_or(name, |(_, path)| path) {
        super::STDIN_NAME => name.to_owned(),
        path => display_name(&relative(folder, &absolute(path))),
    }
}

/// As an argument that no program takes for an option.
pub fn as_argument(path: &Path) -> PathBuf {
    Path::new(".").join(path)
}
