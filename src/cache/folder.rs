//! Where the cache is. One folder in it holds builds, and another the remote inputs that were fetched.

use std::fs::{self, DirBuilder};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use etcetera::BaseStrategy;
use walkdir::WalkDir;

use crate::failure::{Failure, Result};

/// Builds can hold Secrets, so backups and git are told to leave the folder out.
pub const NOTICES: [(&str, &str); 2] = [
    (
        "CACHEDIR.TAG",
        "Signature: 8a477f597d28d172789f06886806bc55\n",
    ),
    (".gitignore", "*\n"),
];

fn top_folder() -> Option<PathBuf> {
    let named = std::env::var_os("KCHECK_CACHE_DIR")
        .filter(|named| !named.is_empty())
        .map(PathBuf::from);
    let usual = || Some(etcetera::choose_base_strategy().ok()?.cache_dir());
    std::path::absolute(named.or_else(usual)?.join("kcheck")).ok()
}

pub fn builds_folder() -> Option<PathBuf> {
    Some(top_folder()?.join("builds"))
}

pub fn remote_folder() -> Option<PathBuf> {
    Some(top_folder()?.join("remote"))
}

pub fn no_folder() -> Failure {
    Failure::new("cannot find your cache folder").help("set KCHECK_CACHE_DIR")
}

/// Deletes the cache, and gives its folder and how many bytes it held.
pub fn clean() -> Result<(PathBuf, u64)> {
    let top = top_folder().ok_or_else(no_folder)?;

    let mut bytes = 0;
    for folder in builds_folder().into_iter().chain(remote_folder()) {
        for entry in WalkDir::new(&folder).into_iter().flatten() {
            if entry.file_type().is_file() {
                bytes += entry.metadata().map_or(0, |metadata| metadata.len());
            }
        }

        if let Err(error) = fs::remove_dir_all(&folder)
            && error.kind() != io::ErrorKind::NotFound
        {
            return Err(Failure::io("delete", folder.display(), &error));
        }
    }
    Ok((top, bytes))
}

pub fn put_notices(folder: &Path) -> io::Result<()> {
    for (name, notice) in NOTICES {
        let path = folder.join(name);
        if !path.exists() {
            let mut file = tempfile::NamedTempFile::new_in(folder)?;
            file.write_all(notice.as_bytes())?;
            file.persist(path)?;
        }
    }
    Ok(())
}

#[cfg(unix)]
pub fn create_private(folder: &Path) -> io::Result<()> {
    use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
    DirBuilder::new()
        .recursive(true)
        .mode(0o700)
        .create(folder)?;
    match folder.metadata()?.permissions().mode() {
        mode if mode & 0o077 == 0 => Ok(()),
        mode => fs::set_permissions(folder, fs::Permissions::from_mode(mode & 0o700)),
    }
}

/// A user's own folders are private already.
#[cfg(not(unix))]
pub fn create_private(folder: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).create(folder)
}
