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
    read_bounded(file, size, name)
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
