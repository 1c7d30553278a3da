//! A temporary folder for copies of the user's files, which may hold Secrets.

use std::path::{Path, PathBuf};

use crate::failure::{Failure, Result};
use crate::stop::{in_use, unless_stopping};

/// Only its owner can enter it. It is deleted when it is dropped, and when the run is stopped.
pub struct Scratch(PathBuf);

impl Scratch {
    pub fn new() -> Result<Self> {
        let mut builder = tempfile::Builder::new();
        builder.prefix("kcheck-");
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));

        unless_stopping(|| {
            let created = builder
                .tempdir()
                .map_err(|error| Failure::io("create", "a temporary folder", &error))?;
            let folder = created.keep();
            in_use().folders.insert(folder.clone());
            Ok(Self(folder))
        })
    }

    pub fn path(&self) -> &Path {
        &self.0
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        unless_stopping(|| {
            let _ = std::fs::remove_dir_all(&self.0);
            in_use().folders.remove(&self.0);
        });
    }
}
