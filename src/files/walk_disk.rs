//! Lists the files below a folder of the work tree, through links, and notes what it leaves out.

use std::fs::{DirEntry, FileType};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::ignored::Ignored;
use super::walk::{LOOP, Listing};
use super::{Cause, View};
use crate::failure::{Failure, Result};
use crate::paths;
use crate::settings::Excludes;

pub struct Walk<'a> {
    view: &'a View,
    excludes: Option<&'a Excludes>,
    listing: Listing,
    /// The real paths of the folders whose links led to the one being listed.
    linked_from: Vec<PathBuf>,
}

/// A file or folder, by the way that led to it and by its one absolute spelling.
struct Location {
    path: PathBuf,
    real: PathBuf,
}

impl<'a> Walk<'a> {
    pub fn new(view: &'a View, excludes: Option<&'a Excludes>) -> Self {
        Self {
            view,
            excludes,
            listing: Listing::default(),
            linked_from: Vec::new(),
        }
    }

    /// Leaves out what git ignores.
    pub fn list(self, folder: &Path) -> Result<Listing> {
        let real = self.view.real(folder);
        let ignored = Ignored::at(self.view, &real);
        self.list_with(
            &Location {
                path: folder.to_owned(),
                real,
            },
            ignored,
        )
    }

    /// Heeds no ignore file above the folder.
    pub fn list_alone(self, folder: &Path) -> Result<Listing> {
        let real = self.view.real(folder);
        self.list_with(
            &Location {
                path: folder.to_owned(),
                real,
            },
            Ignored::nothing(),
        )
    }

    fn list_with(mut self, folder: &Location, ignored: Ignored) -> Result<Listing> {
        self.note_not_checked_out(folder);
        self.add_entries(folder, entries_of(&folder.path)?, ignored)?;
        Ok(self.listing)
    }

    fn note_not_checked_out(&mut self, folder: &Location) {
        for gap in self.view.not_checked_out(&folder.path) {
            if !self.is_excluded(&gap.path, true) {
                self.listing.pass_over(gap);
            }
        }
    }

    fn is_excluded(&self, path: &Path, is_folder: bool) -> bool {
        self.excludes
            .is_some_and(|excludes| excludes.cover(&paths::absolute(path), is_folder))
    }

    fn add_entries(
        &mut self,
        folder: &Location,
        entries: Vec<DirEntry>,
        ignored: Ignored,
    ) -> Result<()> {
        let ignored = ignored.enter(&folder.real);
        for entry in entries {
            let name = entry.file_name();
            if name == ".git" {
                continue;
            }

            let location = Location {
                path: folder.path.join(&name),
                real: folder.real.join(&name),
            };
            let kind = entry
                .file_type()
                .map_err(|error| unreadable(&location.path, &error))?;
            let is_folder = kind.is_dir() || kind.is_symlink() && location.path.is_dir();
            if self.is_excluded(&location.path, is_folder) {
                self.listing
                    .hide(self.view, &location.path, Cause::Excluded);
            } else if ignored.covers(&location.real, is_folder) {
                self.listing.hide(self.view, &location.path, Cause::Ignored);
            } else if kind.is_symlink() {
                self.add_link(location.path, folder)?;
            } else if kind.is_dir() {
                self.add_folder(&location, &ignored)?;
            } else {
                self.add_file(location.path, kind, !self.linked_from.is_empty());
            }
        }
        Ok(())
    }

    fn add_folder(&mut self, folder: &Location, outer: &Ignored) -> Result<()> {
        let entries = entries_of(&folder.path)?;
        let is_repository = entries.iter().any(|entry| entry.file_name() == ".git");
        if !is_repository {
            return self.add_entries(folder, entries, outer.clone());
        }

        self.note_not_checked_out(folder);
        self.add_entries(folder, entries, Ignored::at(self.view, &folder.real))
    }

    fn add_link(&mut self, path: PathBuf, folder: &Location) -> Result<()> {
        let target = match path.metadata() {
            Ok(target) => target,
            Err(error) if error.kind() == ErrorKind::PermissionDenied => {
                return Err(unreadable(&path, &error));
            }
            Err(_) => {
                self.listing
                    .pass_over(super::Gap::new(self.view, &path, Cause::DeadLink));
                return Ok(());
            }
        };
        if !target.is_dir() {
            self.add_file(path, target.file_type(), true);
            return Ok(());
        }

        let real = self.view.real(&path);
        if self
            .linked_from
            .iter()
            .chain([&folder.real])
            .any(|inner| inner.starts_with(&real))
        {
            self.listing.passed_over.push((path, LOOP.to_owned()));
            return Ok(());
        }

        let target = Location { path, real };
        self.note_not_checked_out(&target);
        self.linked_from.push(folder.real.clone());
        self.add_entries(
            &target,
            entries_of(&target.path)?,
            Ignored::at(self.view, &target.real),
        )?;
        self.linked_from.pop();
        Ok(())
    }

    fn add_file(&mut self, path: PathBuf, kind: FileType, is_linked: bool) {
        if !kind.is_file() {
            self.listing
                .passed_over
                .push((path, "not a regular file".to_owned()));
        } else if is_linked {
            self.listing.linked.push(path);
        } else {
            self.listing.files.push(path);
        }
    }
}

/// A folder that cannot be read may hold anything, and stops the run.
fn entries_of(folder: &Path) -> Result<Vec<DirEntry>> {
    let entries = std::fs::read_dir(folder).and_then(Iterator::collect);
    entries.map_err(|error| unreadable(folder, &error))
}

fn unreadable(path: &Path, error: &std::io::Error) -> Failure {
    Failure::io("read", paths::display_name(path), error)
}
