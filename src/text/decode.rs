//! A file's bytes as text with line feeds.

use std::sync::Arc;

use super::{Encoding, File};
use crate::failure::{Failure, Result};

impl File {
    pub fn decode(name: &str, bytes: Vec<u8>) -> Result<Arc<Self>> {
        match super::decode(bytes) {
            Ok((text, encoding)) => Ok(Self::new(name, with_line_feeds(text), encoding)),
            Err(bad) => {
                let line = Self::new(name, bad.lossy, Encoding::Utf8).line_of(bad.offset);
                Err(
                    Failure::new(format!("{name}:{line}: this is not UTF-8 or UTF-16 text"))
                        .help("save the file as UTF-8"),
                )
            }
        }
    }
}

/// Whether lines end in a lone carriage return, as on old Macs.
pub fn has_only_returns(text: &str) -> bool {
    !text.contains('\n') && text.contains('\r')
}

pub fn with_line_feeds(text: String) -> String {
    if has_only_returns(&text) {
        text.replace('\r', "\n")
    } else {
        text
    }
}
