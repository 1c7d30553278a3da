//! The content of a file that many builds read, so that it is held and hashed only once.

use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use sha2::{Digest as _, Sha256};

#[derive(Clone, Default)]
pub struct SharedBytes(Arc<Content>);

#[derive(Default)]
struct Content {
    bytes: Vec<u8>,
    digest: OnceLock<[u8; 32]>,
}

impl SharedBytes {
    pub fn digest(&self) -> &[u8; 32] {
        let Content { bytes, digest } = &*self.0;
        digest.get_or_init(|| Sha256::digest(bytes).into())
    }
}

impl From<Vec<u8>> for SharedBytes {
    fn from(bytes: Vec<u8>) -> Self {
        Self(Arc::new(Content {
            bytes,
            digest: OnceLock::new(),
        }))
    }
}

impl From<String> for SharedBytes {
    fn from(text: String) -> Self {
        text.into_bytes().into()
    }
}

impl Deref for SharedBytes {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0.bytes
    }
}
