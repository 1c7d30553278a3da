//! Reads no more than the size limit.

use std::io::Read;

use crate::failure::{Failure, Result};

pub const MAX_FILE_MB: u64 = 256;

/// The failure for a file of this name that is over the limit.
pub fn too_large(name: &str) -> Failure {
    let message = format!("{name} is larger than the limit of {MAX_FILE_MB} MB");
    Failure::new(message).help("split it into several files")
}

/// `expected` is the size of a regular file, and 0 for anything else.
pub fn read_bounded(mut reader: impl Read, expected: u64, name: &str) -> Result<Vec<u8>> {
    const MOST: u64 = MAX_FILE_MB << 20;
    if expected > MOST {
        return Err(too_large(name));
    }

    // A read that gives the expected size, with room for more, has met the end. That spares most files a second call.
    let mut bytes = Vec::new();
    if expected > 0 {
        bytes = vec![0; expected as usize + 1];

        // An error comes again below, unless it was only an interruption.
        let length = reader.read(&mut bytes).unwrap_or(0);
        bytes.truncate(length);
        if length as u64 == expected {
            return Ok(bytes);
        }
    }

    reader
        .take(MOST + 1 - bytes.len() as u64)
        .read_to_end(&mut bytes)
        .map_err(|error| Failure::io("read", name, &error))?;
    if bytes.len() as u64 > MOST {
        Err(too_large(name))
    } else {
        Ok(bytes)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_is_read_whole_whatever_size_was_expected() {
        for expected in 0..9 {
            let bytes = read_bounded(&b"abcdef"[..], expected, "");
            assert_eq!(bytes.unwrap(), b"abcdef");
        }
    }
}
