//! Holds the files of a git commit or of a release in the store, as a folder that is named by the digest of all that is in it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io;
use std::path::{Component, Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use flate2::read::GzDecoder;
use walkdir::{DirEntry, WalkDir};

use super::store::{self, TREES};
use crate::cache;
use crate::failure::{Failure, Result};
use crate::program::Scratch;
use crate::text::read_bounded;

const MAX_TREE_MB: u64 = 1024;

/// The folder with this digest, if it is whole.
pub fn folder(content: &str) -> Option<PathBuf> {
    // Many builds may share a large base, so each tree is read through only once.
    static WHOLE: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());

    let folder = store::path(TREES, content)?;
    let mut whole = WHOLE.lock().unwrap_or_else(PoisonError::into_inner);
    if !folder.is_dir() {
        return None;
    }
    if !whole.contains(&folder) && digest_of(&folder).ok()? != content {
        return None;
    }

    if let Ok(opened) = fs::File::open(&folder) {
        store::mark_used(&opened);
    }
    whole.insert(folder.clone());
    Some(folder)
}

/// Copies a checkout into the store, without git's own files and the links that lead out of it. Returns its digest.
pub fn put(checkout: &Path) -> Result<String> {
    let mut size = 0;
    for entry in entries(checkout).flatten() {
        size += entry.metadata().map_or(0, |metadata| metadata.len());
    }
    if size > MAX_TREE_MB << 20 {
        return Err(Failure::new(format!(
            "its files are larger than the limit of {MAX_TREE_MB} MB"
        )));
    }

    let trees = store::create(TREES)?;
    put_in(&trees, checkout).map_err(|error| store::cannot_write(&trees, &error))
}

/// The folder that holds just these files, by their paths in it.
pub fn of_files(files: &BTreeMap<PathBuf, Vec<u8>>) -> Result<PathBuf> {
    let mut digests = Vec::new();
    for (path, bytes) in files {
        digests.push(digest_of_entry("file", path, bytes));
    }
    if let Some(folder) = folder(&store::hex(&cache::digest(digests))) {
        return Ok(folder);
    }

    let scratch = Scratch::new()?;
    for (path, bytes) in files {
        let target = scratch.path().join(path);
        let parent = target.parent().unwrap_or(scratch.path());
        fs::create_dir_all(parent)
            .and_then(|()| fs::write(&target, bytes))
            .map_err(|error| store::cannot_write(parent, &error))?;
    }
    Ok(store::create(TREES)?.join(put(scratch.path())?))
}

/// The folder of a packaged chart, unpacked. Like Helm, it takes only regular files.
pub fn of_package(package: &[u8]) -> Result<PathBuf> {
    const NAME: &str = "the chart's package";
    let unreadable = |error| Failure::io("read", NAME, &error);

    let archive = read_bounded(GzDecoder::new(package), 0, NAME)?;
    let mut archive = tar::Archive::new(&archive[..]);

    let mut files = BTreeMap::new();
    for entry in archive.entries().map_err(unreadable)? {
        let entry = entry.map_err(unreadable)?;
        if !entry.header().entry_type().is_file() {
            continue;
        }

        let path = entry.path().map_err(unreadable)?;
        let path: PathBuf = path.components().skip(1).collect();
        let is_name = |part| matches!(part, Component::Normal(_));
        if !path.components().all(is_name) {
            return Err(Failure::new("the package has a path that leads out of it"));
        }
        if path.file_name().is_some() {
            files.insert(path, read_bounded(entry, 0, NAME)?);
        }
    }
    of_files(&files)
}

fn put_in(trees: &Path, checkout: &Path) -> io::Result<String> {
    let staging = tempfile::tempdir_in(trees)?;
    let copy = staging.path().join("new");
    copy_tree(&checkout.canonicalize()?, &copy)?;

    let content = digest_of(&copy)?;
    let target = trees.join(&content);
    let is_in_place = || digest_of(&target).is_ok_and(|digest| digest == content);

    if target.exists() && !is_in_place() {
        // Another run may have moved it already.
        let _ = fs::rename(&target, staging.path().join("damaged"));
    }
    match fs::rename(&copy, &target) {
        Err(error) if !is_in_place() => Err(error),
        _ => Ok(content),
    }
}

fn entries(top: &Path) -> impl Iterator<Item = io::Result<DirEntry>> {
    let walk = WalkDir::new(top).sort_by_file_name().into_iter();
    walk.filter_entry(|entry| entry.file_name() != ".git")
        .map(|entry| entry.map_err(io::Error::other))
}

fn copy_tree(from: &Path, to: &Path) -> io::Result<()> {
    for entry in entries(from) {
        let entry = entry?;
        let below = entry.path().strip_prefix(from).map_err(io::Error::other)?;
        let target = to.join(below);

        if entry.file_type().is_dir() {
            fs::create_dir_all(target)?;
        } else if entry.file_type().is_file() {
            fs::copy(entry.path(), target)?;
        } else {
            copy_link(entry.path(), from, &target)?;
        }
    }
    Ok(())
}

/// The copy leads straight to the link's last target, so it cannot pass through any place outside the tree.
#[cfg(unix)]
fn copy_link(link: &Path, top: &Path, copy: &Path) -> io::Result<()> {
    let Ok(real) = link.canonicalize() else {
        return Ok(());
    };
    let (Ok(target), Ok(own_path)) = (real.strip_prefix(top), link.strip_prefix(top)) else {
        return Ok(());
    };

    let mut path = PathBuf::from(".");
    path.extend(own_path.components().skip(1).map(|_| ".."));
    std::os::unix::fs::symlink(path.join(target), copy)
}

/// Only some users may make links there.
#[cfg(not(unix))]
fn copy_link(_link: &Path, _top: &Path, _copy: &Path) -> io::Result<()> {
    Ok(())
}

fn digest_of(top: &Path) -> io::Result<String> {
    let mut digests = Vec::new();
    for entry in entries(top) {
        let entry = entry?;
        let (kind, bytes) = if entry.file_type().is_file() {
            ("file", fs::read(entry.path())?)
        } else if entry.file_type().is_symlink() {
            let target = fs::read_link(entry.path())?;
            ("link", target.into_os_string().into_encoded_bytes())
        } else {
            // An archive of the store, such as a CI cache, may lose empty folders.
            continue;
        };

        let below = entry.path().strip_prefix(top).map_err(io::Error::other)?;
        digests.push(digest_of_entry(kind, below, &bytes));
    }
    Ok(store::hex(&cache::digest(digests)))
}

fn digest_of_entry(kind: &str, path: &Path, bytes: &[u8]) -> [u8; 32] {
    let name = path.as_os_str().as_encoded_bytes();
    cache::digest([kind.as_bytes(), name, bytes])
}
