//! Lists the files below a folder.

use std::path::{Path, PathBuf};

use foldhash::HashSet;
use walkdir::WalkDir;

use super::View;
use super::snapshot::{Held, Snapshot};
use crate::failure::{Failure, Result};
use crate::paths;
use crate::settings::Excludes;

#[derive(Default)]
pub struct Listing {
    /// In order. Those reached through a link come last, and only if they have no other name here.
    pub files: Vec<PathBuf>,
    /// What is no file to read, and why.
    pub passed_over: Vec<(PathBuf, String)>,
    linked: Vec<PathBuf>,
}

/// Says by a file's name, without its folder, whether it is of interest.
pub type Wanted<'a> = &'a dyn Fn(&str) -> bool;

const LOOP: &str = "a symbolic link that loops";
const DEAD_LINK: &str = "a symbolic link that leads nowhere";

impl View {
    /// The files that belong to the project: not those that git ignores, or that the user excludes.
    pub fn list(&self, folder: &Path, excludes: Option<&Excludes>) -> Result<Listing> {
        self.list_named(folder, excludes, &|_| true)
    }

    /// Like `list`, but it may leave out files whose name is not wanted, which is much faster in a large repository.
    pub fn list_named(&self, folder: &Path, excludes: Option<&Excludes>, wanted: Wanted<'_>) -> Result<Listing> {
        let mut listing = self.list_with_repeats(folder, excludes, wanted)?;
        if !listing.linked.is_empty() {
            // A link may give a file a name that makes it a manifest.
            let key = |path: &Path| (self.real(path), path.extension().map(ToOwned::to_owned));
            let mut seen: HashSet<_> = listing.files.iter().map(|path| key(path)).collect();
            listing.files.extend(listing.linked.drain(..).filter(|path| seen.insert(key(path))));
        }
        Ok(listing)
    }

    fn list_with_repeats(&self, folder: &Path, excludes: Option<&Excludes>, wanted: Wanted<'_>) -> Result<Listing> {
        let mut listing = Listing::default();
        match &self.snapshot {
            Some(snapshot) => {
                self.list_tracked(snapshot, folder, wanted, &mut Vec::new(), &mut listing)?;
                let is_kept = |path: &PathBuf| excludes.is_none_or(|it| !it.cover(&paths::absolute(path), false));
                listing.files.retain(is_kept);
                listing.linked.retain(is_kept);
            }
            None => {
                listing = list_on_disk(folder, excludes, true)?;
                // A rule such as `rendered/*` in a parent would hide all of a folder that the user asked for.
                if listing
                    .files
                    .iter()
                    .all(|file| file.file_name().is_some_and(|name| name.as_encoded_bytes()[0] == b'.'))
                {
                    listing = list_on_disk(folder, excludes, false)?;
                }
            }
        }
        for paths in [&mut listing.files, &mut listing.linked] {
            paths.sort_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
        }
        Ok(listing)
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
            let found = list_on_disk(folder, None, false)?;
            listing.linked.extend(found.files.into_iter().chain(found.linked));
            return Ok(());
        }
        for (file, entry) in snapshot.files_below(&real, &|entry| entry.is_link() || wanted(entry.name())) {
            let path = folder.join(file.strip_prefix(&real).unwrap_or(&file));
            if !entry.is_link() && above.is_empty() {
                listing.files.push(path);
            } else if !entry.is_link() || self.is_file(&path) {
                listing.linked.push(path);
            } else if !self.is_folder(&path) {
                listing.passed_over.push((path, DEAD_LINK.to_owned()));
            } else if above.iter().chain([&file]).any(|inner| inner.starts_with(self.real(&path))) {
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
        let walk =
            WalkDir::new(folder).follow_links(true).into_iter().filter_entry(|entry| entry.file_name() != ".git");
        let on_disk = walk.flatten().filter(|entry| entry.file_type().is_file()).map(walkdir::DirEntry::into_path);
        let mut files: Vec<PathBuf> = on_disk.filter(|path| self.snapshot.is_none() || self.borrows(path)).collect();
        if self.snapshot.is_some() && self.is_folder(folder) {
            let listing = self.list_with_repeats(folder, None, &|_| true)?;
            files.extend(listing.files.into_iter().chain(listing.linked));
        }
        let real = self.real(folder);
        files.extend(self.edits.keys().filter_map(|edited| Some(folder.join(edited.strip_prefix(&real).ok()?))));
        files.sort();
        files.dedup();
        Ok(files)
    }

    /// The real paths of a folder and of what its links lead to.
    pub fn reach(&self, folder: &Path) -> Vec<PathBuf> {
        let listing = self.list_with_repeats(folder, None, &|_| true).unwrap_or_default();
        let (mut links, dead) = (Vec::new(), listing.passed_over.iter().map(|(path, _)| path));
        let mut reach: Vec<PathBuf> = Vec::new();
        for path in listing.linked.iter().chain(dead).map(PathBuf::as_path).chain([folder]) {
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

fn list_on_disk(folder: &Path, excludes: Option<&Excludes>, obeys_parents: bool) -> Result<Listing> {
    let excludes = excludes.cloned();
    let is_excluded = move |entry: &ignore::DirEntry| {
        let is_dir = entry.file_type().is_some_and(|kind| kind.is_dir());
        excludes.as_ref().is_some_and(|excludes| excludes.cover(&paths::absolute(entry.path()), is_dir))
    };
    let walker = ignore::WalkBuilder::new(folder)
        .standard_filters(false)
        .git_ignore(true)
        .parents(obeys_parents)
        .require_git(false)
        .follow_links(true)
        .filter_entry(move |entry| entry.file_name() != ".git" && !is_excluded(entry))
        .build();
    let (mut listing, mut linked_folders) = (Listing::default(), Vec::<PathBuf>::new());
    for step in walker {
        let entry = match step {
            Ok(entry) => entry,
            Err(error) => {
                listing.passed_over.push(unwalkable(folder, &error)?);
                continue;
            }
        };
        let is_link = entry.path_is_symlink() && entry.depth() > 0;
        match entry.file_type() {
            Some(kind) if kind.is_dir() => linked_folders.extend(is_link.then(|| entry.into_path())),
            Some(kind) if !kind.is_file() => listing.passed_over.push((entry.into_path(), "not a regular file".into())),
            _ if is_link || linked_folders.iter().any(|link| entry.path().starts_with(link)) => {
                listing.linked.push(entry.into_path())
            }
            _ => listing.files.push(entry.into_path()),
        }
    }
    Ok(listing)
}

/// A link that leads nowhere holds nothing. A folder that cannot be read may hold anything, and stops the run.
fn unwalkable(at: &Path, error: &ignore::Error) -> Result<(PathBuf, String)> {
    let unreadable =
        |path, why: &dyn std::fmt::Display| Failure::new(format!("cannot read {}: {why}", paths::display_name(path)));
    match error {
        ignore::Error::Loop { child, .. } => Ok((child.clone(), LOOP.to_owned())),
        ignore::Error::WithDepth { err, .. } => unwalkable(at, err),
        ignore::Error::WithPath { path, err } => match err.io_error() {
            Some(_) if path.is_symlink() && !path.exists() => Ok((path.clone(), DEAD_LINK.to_owned())),
            Some(cause) if cause.kind() == std::io::ErrorKind::PermissionDenied => {
                Err(unreadable(path, &"permission denied"))
            }
            _ => unwalkable(path, err),
        },
        _ if error.io_error().is_none() => Ok((at.to_owned(), error.to_string())),
        _ => Err(unreadable(at, error)),
    }
}
