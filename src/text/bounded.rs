//! Reads no more than the size limit.

use std::io::Read;

use crate::failure::{Failure, Result};

pub const MAX_FILE_MB: u64 = 256;

/// The failure for a file of this name that is over the limit.
pub fn too_large(name: &str) -> Failure {
    let message = format!("{name} is larger than the limit of {MAX_FILE_MB} MB");
    Failure::new(message).help("split it into several files")
}

/// `expected` is the size, where that is known.
pub fn read_bounded(reader: impl Read, expected: u64, name: &str) -> Result<Vec<u8>> {
    const MOST: u64 = MAX_FILE_MB << 20;
    if expected > MOST {
        return Err(too_large(name));
    }
    let mut bytes = Vec::with_capacity(expected as usize + 1);
    reader
        .take(MOST + 1)
        .read_to_end(&mut bytes)
        .map_err(|error| Failure::io("read", name, &error))?;
    if bytes.len() as u64 > MOST {
        Err(too_large(name))
    } else {
        Ok(bytes)
    }
}
