//! Reads bytes from a file or from standard input, within the size limit.

use std::path::Path;

use super::STDIN_NAME;
use crate::failure::{Failure, Result};
use crate::text::read_bounded;

pub fn bytes(path: &Path, name: &str) -> Result<Vec<u8>> {
    let file = std::fs::File::open(path).map_err(|error| Failure::io("read", name, &error))?;
    // On macOS a pipe has a size too, which is only what it holds so far.
    let regular = file.metadata().ok().filter(|metadata| metadata.is_file());
    let size = regular.map_or(0, |metadata| metadata.len());
    #[cfg(unix)]
    if (LARGE_FILE_BYTES..=crate::text::MAX_FILE_MB << 20).contains(&size)
        && let Some(bytes) = in_parallel(&file, size as usize)
    {
        return Ok(bytes);
    }
    read_bounded(file, size, name)
}

#[cfg(unix)]
const LARGE_FILE_BYTES: u64 = 1 << 20;

/// Most of the time to read a large file goes into getting fresh memory, which threads can share. `None` if the file
/// is not of this size after all.
#[cfg(unix)]
fn in_parallel(file: &std::fs::File, size: usize) -> Option<Vec<u8>> {
    use std::os::unix::fs::FileExt;

    let mut bytes = vec![0; size];
    let middle = size / 2;
    let (start, end) = bytes.split_at_mut(middle);

    // The caller may hold a lock, so this stays out of the thread pool.
    let (start, end) = crate::program::together(
        || file.read_exact_at(start, 0),
        || file.read_exact_at(end, middle as u64),
    );
    start.and(end).ok()?;

    (file.read_at(&mut [0], size as u64).ok()? == 0).then_some(bytes)
}

/// Whether a file that exists has just this name. Windows and macOS also find it by the name in another case.
pub fn is_spelled_so(path: &Path) -> bool {
    let Some(name) = path.file_name() else {
        return true;
    };

    // This spares the listing where case matters.
    if !path.with_file_name(name.to_ascii_uppercase()).exists() {
        return true;
    }

    match std::fs::read_dir(path.with_file_name(".")) {
        Ok(entries) => entries.flatten().any(|entry| entry.file_name() == name),
        Err(_) => true,
    }
}

pub fn stdin() -> Result<Vec<u8>> {
    read_bounded(std::io::stdin().lock(), 0, STDIN_NAME)
}
