//! Lists the files below a folder.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashSet;
use walkdir::WalkDir;

use super::snapshot::{Held, Snapshot};
use super::walk_disk::Walk;
use super::{Cause, Gap, View};
use crate::failure::Result;
use crate::paths;
use crate::settings::Excludes;

#[derive(Default)]
pub struct Listing {
    /// In order. Those reached through a link come last, and only if they have no other name here.
    pub files: Vec<PathBuf>,
    /// What is no file to read, and why.
    pub passed_over: Vec<(PathBuf, String)>,
    /// What may hold files that are not listed.
    pub gaps: Vec<Gap>,
    pub(super) linked: Vec<PathBuf>,
}

impl Listing {
    /// For what is missing, which every report names.
    pub fn pass_over(&mut self, gap: Gap) {
        self.passed_over
            .push((gap.path.clone(), gap.cause.reason().to_owned()));
        self.gaps.push(gap);
    }

    /// For what the user has left out.
    pub(super) fn hide(&mut self, view: &View, path: &Path, cause: Cause) {
        self.gaps.push(Gap::new(view, path, cause));
    }

    /// Takes the excluded paths out of a finished listing. As on disk, the outermost folder stands for what it holds.
    fn exclude(&mut self, view: &View, top: &Path, excludes: &Excludes) {
        let mut excluded = BTreeSet::new();
        let mut is_kept = |path: &Path, is_folder: bool| {
            if !excludes.cover(&paths::absolute(path), is_folder) {
                return true;
            }
            let folders = path.ancestors().skip(1).take_while(|folder| *folder != top);
            let outermost = folders
                .take_while(|folder| excludes.cover(&paths::absolute(folder), true))
                .last();
            excluded.insert(outermost.unwrap_or(path).to_owned());
            false
        };

        self.files.retain(|path| is_kept(path, false));
        self.linked.retain(|path| is_kept(path, false));
        self.passed_over.retain(|(path, _)| is_kept(path, true));
        self.gaps.retain(|gap| is_kept(&gap.path, true));
        for path in excluded {
            self.hide(view, &path, Cause::Excluded);
        }
    }
}

/// Says by a file's name, without its folder, whether it is of interest.
pub type Wanted<'a> = &'a dyn Fn(&str) -> bool;

pub(super) const LOOP: &str = "a symbolic link that loops";

impl View {
    /// The files that belong to the project: not those that git ignores, or that the user excludes.
    pub fn list(&self, folder: &Path, excludes: Option<&Excludes>) -> Result<Listing> {
        self.list_named(folder, excludes, &|_| true)
    }

    /// Like `list`, but it may leave out files whose name is not wanted, which is much faster in a large repository.
    pub fn list_named(
        &self,
        folder: &Path,
        excludes: Option<&Excludes>,
        wanted: Wanted<'_>,
    ) -> Result<Listing> {
        let mut listing = self.list_with_repeats(folder, excludes, wanted)?;
        if !listing.linked.is_empty() {
            // A link may give a file a name that makes it a manifest.
            let key = |path: &Path| (self.real(path), path.extension().map(ToOwned::to_owned));
            let mut seen: HashSet<_> = listing.files.iter().map(|path| key(path)).collect();
            listing.files.extend(
                listing
                    .linked
                    .drain(..)
                    .filter(|path| seen.insert(key(path))),
            );
        }
        Ok(listing)
    }

    fn list_with_repeats(
        &self,
        folder: &Path,
        excludes: Option<&Excludes>,
        wanted: Wanted<'_>,
    ) -> Result<Listing> {
        let mut listing = Listing::default();
        match &self.snapshot {
            Some(snapshot) => {
                self.list_tracked(snapshot, folder, wanted, &mut Vec::new(), &mut listing)?;
                if let Some(excludes) = excludes {
                    listing.exclude(self, folder, excludes);
                }
            }
            None => {
                listing = Walk::new(self, excludes).list(folder)?;
                // A rule such as `rendered/*` in a parent would hide all of a folder that the user asked for.
                let is_dot_file = |file: &PathBuf| {
                    file.file_name()
                        .is_some_and(|name| name.as_encoded_bytes()[0] == b'.')
                };
                if listing.files.iter().all(is_dot_file) {
                    listing = Walk::new(self, excludes).list_alone(folder)?;
                }
            }
        }
        self.add_new_files(folder, excludes, &mut listing);

        for paths in [&mut listing.files, &mut listing.linked] {
            paths.retain(|path| !self.is_removed(path));
            paths.sort_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
        }
        listing.gaps.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(listing)
    }

    /// Adds the files below a folder that only the edits have.
    fn add_new_files(&self, folder: &Path, excludes: Option<&Excludes>, listing: &mut Listing) {
        if self.edits.is_empty() {
            return;
        }

        let unedited = Self {
            edits: Arc::default(),
            ..self.clone()
        };
        let real = self.real(folder);
        for edited in self.edits.keys() {
            let Ok(below) = edited.strip_prefix(&real) else {
                continue;
            };

            let path = folder.join(below);
            let is_excluded = excludes.is_some_and(|it| it.cover(&paths::absolute(&path), false));
            if !unedited.is_file(&path) && !is_excluded {
                listing.files.push(path);
            }
        }
    }

    /// `above` has the real paths of the folders whose links led here.
    fn list_tracked(
        &self,
        snapshot: &Snapshot,
        folder: &Path,
        wanted: Wanted<'_>,
        above: &mut Vec<PathBuf>,
        listing: &mut Listing,
    ) -> Result<()> {
        let real = self.real(folder);
        if matches!(self.held_at(&real), Held::OnDisk) {
            let found = Walk::new(&self.on_disk(), None).list_alone(folder)?;
            listing
                .linked
                .extend(found.files.into_iter().chain(found.linked));
            return Ok(());
        }
        for gap in self.not_checked_out(folder) {
            listing.pass_over(gap);
        }
        for (file, entry) in
            snapshot.files_below(&real, &|entry| entry.is_link() || wanted(entry.name()))
        {
            let path = folder.join(file.strip_prefix(&real).unwrap_or(&file));
            if !entry.is_link() && above.is_empty() {
                listing.files.push(path);
            } else if !entry.is_link() || self.is_file(&path) {
                listing.linked.push(path);
            } else if !self.is_folder(&path) {
                listing.pass_over(Gap::new(self, &path, Cause::DeadLink));
            } else if above
                .iter()
                .chain([&file])
                .any(|inner| inner.starts_with(self.real(&path)))
            {
                listing.passed_over.push((path, LOOP.to_owned()));
            } else {
                above.push(file);
                self.list_tracked(snapshot, &path, wanted, above, listing)?;
                above.pop();
            }
        }
        Ok(())
    }

    /// Every file that a program would find below a folder, ignored or not, under each name that links give it.
    pub fn all_below(&self, folder: &Path) -> Result<Vec<PathBuf>> {
        let walk = WalkDir::new(folder)
            .follow_links(true)
            .into_iter()
            .filter_entry(|entry| entry.file_name() != ".git");
        let on_disk = walk
            .flatten()
            .filter(|entry| entry.file_type().is_file())
            .map(walkdir::DirEntry::into_path);
        let mut files: Vec<PathBuf> = on_disk
            .filter(|path| self.snapshot.is_none() || self.borrows(path))
            .collect();
        if self.snapshot.is_some() && self.is_folder(folder) {
            let listing = self.list_with_repeats(folder, None, &|_| true)?;
            files.extend(listing.files.into_iter().chain(listing.linked));
        }
        let real = self.real(folder);
        files.extend(
            self.edits
                .keys()
                .filter_map(|edited| Some(folder.join(edited.strip_prefix(&real).ok()?))),
        );
        files.retain(|path| !self.is_removed(path));
        files.sort();
        files.dedup();
        Ok(files)
    }

    /// The real paths of a folder and of what its links lead to.
    pub fn reach(&self, folder: &Path) -> Vec<PathBuf> {
        let listing = self
            .list_with_repeats(folder, None, &|_| true)
            .unwrap_or_default();
        let (mut links, dead) = (Vec::new(), listing.passed_over.iter().map(|(path, _)| path));
        let mut reach: Vec<PathBuf> = Vec::new();
        for path in listing
            .linked
            .iter()
            .chain(dead)
            .map(PathBuf::as_path)
            .chain([folder])
        {
            links.clear();
            reach.push(self.follow(path, &mut links));
            // A file that was deleted behind a link is no longer listed.
            reach.extend(links.iter().map(|(link, _)| self.real(link)));
        }
        reach.sort();
        reach.dedup_by(|inner, outer| inner.starts_with(outer));
        reach
    }
}
