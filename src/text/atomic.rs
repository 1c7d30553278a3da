//! Writes files so that a failure leaves the old ones whole.

use std::fs::{File, Metadata};
use std::io::Write;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use tempfile::TempPath;

use crate::failure::{Failure, Result};
use crate::stop;

/// Writes every file in full beside its target before any target is replaced. `is_as_read` is asked of each while no
/// other run of kcheck can replace it.
pub fn replace_all(
    files: &[(PathBuf, Vec<u8>)],
    is_as_read: impl Fn(&Path) -> Result<bool>,
) -> Result<()> {
    // A signal waits, so that it leaves neither a staged file nor some of the files replaced.
    stop::unless_stopping(|| stage_and_replace(files, &[], is_as_read))
}

/// Like [`replace_all`], but it also makes the folders that new files need, and deletes the `removed` files.
pub fn change_all(
    files: &[(PathBuf, Vec<u8>)],
    removed: &[PathBuf],
    is_as_read: impl Fn(&Path) -> Result<bool>,
) -> Result<()> {
    stop::unless_stopping(|| {
        let mut made = Vec::new();
        let result = files
            .iter()
            .try_for_each(|(path, _)| make_folders_of(path, &mut made))
            .and_then(|()| stage_and_replace(files, removed, is_as_read));

        if result.is_err() {
            for folder in made.iter().rev() {
                let _ = std::fs::remove_dir(folder);
            }
            return result;
        }

        // As with git, a folder goes with its last file. One that holds anything else cannot be removed.
        for path in removed {
            let mut folders = path.ancestors().skip(1);
            while folders
                .next()
                .is_some_and(|it| std::fs::remove_dir(it).is_ok())
            {}
        }
        Ok(())
    })
}

/// Adds each folder that it makes to `made`, the outermost first.
fn make_folders_of(file: &Path, made: &mut Vec<PathBuf>) -> Result<()> {
    let is_missing = |folder: &&Path| !folder.as_os_str().is_empty() && !folder.exists();
    let missing: Vec<&Path> = file.ancestors().skip(1).take_while(is_missing).collect();

    for folder in missing.into_iter().rev() {
        std::fs::create_dir(folder)
            .map_err(|error| Failure::io("create", folder.display(), &error))?;
        made.push(folder.to_owned());
    }
    Ok(())
}

/// Moves files to temporary names, which delete them when they are dropped. If one cannot be moved, all are put back.
fn set_aside(files: &[PathBuf]) -> Result<Vec<TempPath>> {
    let mut moved: Vec<TempPath> = Vec::new();

    for path in files {
        let aside =
            stage(path, &[]).and_then(|aside| std::fs::rename(path, &aside).map(|()| aside));
        match aside {
            Ok(aside) => moved.push(aside),
            Err(error) => {
                for (aside, original) in moved.into_iter().zip(files) {
                    let _ = aside.persist(original);
                }
                return Err(Failure::io("remove", path.display(), &error));
            }
        }
    }
    Ok(moved)
}

fn stage_and_replace(
    files: &[(PathBuf, Vec<u8>)],
    removed: &[PathBuf],
    is_as_read: impl Fn(&Path) -> Result<bool>,
) -> Result<()> {
    let failed = |path: &Path, error| Failure::io("write", path.display(), &error);
    let staged = files.par_iter().map(|(path, bytes)| {
        // Through a link, the file that it leads to is the one to replace.
        let target = dunce::canonicalize(path).unwrap_or_else(|_| path.clone());
        Ok((
            stage(&target, bytes).map_err(|error| failed(path, error))?,
            target,
        ))
    });
    let staged = staged.collect::<Result<Vec<_>>>()?;
    let targets = staged.iter().map(|(_, target)| target).chain(removed);
    let _locks = lock(targets.map(PathBuf::as_path));
    for path in files.iter().map(|(path, _)| path).chain(removed) {
        if !is_as_read(path)? {
            return Err(Failure::new(format!(
                "{} changed while kcheck was running",
                path.display()
            ))
            .help("run it again"));
        }
    }
    let _deleted_when_dropped = set_aside(removed)?;
    for (temporary, target) in staged {
        temporary
            .persist(&target)
            .map_err(|error| failed(&target, error.error))?;
    }
    Ok(())
}

/// Locks the repository of each file, or else its folder, which leaves nothing behind. Some file systems have no locks.
#[cfg(unix)]
fn lock<'a>(targets: impl Iterator<Item = &'a Path>) -> Vec<File> {
    use std::collections::BTreeSet;

    /// Only so many files can be open at once.
    const MOST: usize = 128;

    // Links are followed, because a folder that was locked under two names would wait for itself.
    let folders: BTreeSet<PathBuf> = targets
        .filter_map(|it| Path::new(".").join(it).parent()?.canonicalize().ok())
        .collect();
    let homes: BTreeSet<&Path> = folders
        .iter()
        .map(|folder| repository_of(folder).unwrap_or(folder))
        .collect();
    homes
        .into_iter()
        .take(MOST)
        .filter_map(|home| File::open(home).ok())
        .filter(|home| home.lock().is_ok())
        .collect()
}

/// Windows cannot lock a folder, so all of a user's runs take turns by one empty file in their temporary folder.
#[cfg(not(unix))]
fn lock<'a>(_targets: impl Iterator<Item = &'a Path>) -> Option<File> {
    let path = std::env::temp_dir().join("kcheck-write.lock");
    let file = File::options()
        .create(true)
        .write(true)
        .truncate(false)
        .open(path)
        .ok()?;

    file.lock().ok()?;
    Some(file)
}

/// The top of the git repository that an absolute path lies in.
pub fn repository_of(path: &Path) -> Option<&Path> {
    path.ancestors().find(|folder| folder.join(".git").exists())
}

pub fn write(path: &Path, bytes: Vec<u8>) -> Result<()> {
    // A device or a pipe cannot be replaced.
    if path.metadata().is_ok_and(|metadata| !metadata.is_file()) {
        return std::fs::write(path, bytes)
            .map_err(|error| Failure::io("write", path.display(), &error));
    }
    replace_all(&[(path.to_owned(), bytes)], |_| Ok(true))
}

/// The file is closed again, since only so many can be open at once.
fn stage(target: &Path, bytes: &[u8]) -> std::io::Result<TempPath> {
    let folder = target
        .parent()
        .filter(|folder| !folder.as_os_str().is_empty())
        .unwrap_or(Path::new("."));
    let create = |path: &Path| File::create_new(path);
    let mut temporary = tempfile::Builder::new()
        .prefix(".kcheck-")
        .make_in(folder, create)?;
    if let Ok(metadata) = target.metadata() {
        if metadata.permissions().readonly() {
            return Err(std::io::ErrorKind::PermissionDenied.into());
        }
        keep_owner(temporary.as_file(), &metadata)?;
        temporary
            .as_file()
            .set_permissions(metadata.permissions())?;
    }
    temporary.as_file_mut().write_all(bytes)?;
    temporary.as_file().sync_all()?;
    Ok(temporary.into_temp_path())
}

#[cfg(unix)]
fn keep_owner(new: &File, old: &Metadata) -> std::io::Result<()> {
    use std::os::unix::fs::{MetadataExt, fchown};
    let made = new.metadata()?;
    if (made.uid(), made.gid()) == (old.uid(), old.gid()) {
        return Ok(());
    }
    fchown(new, Some(old.uid()), Some(old.gid())).map_err(|_| {
        std::io::Error::other("it would lose its owner or group, so run this as its owner")
    })
}

#[cfg(not(unix))]
fn keep_owner(_: &File, _: &Metadata) -> std::io::Result<()> {
    Ok(())
}
