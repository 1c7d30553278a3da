//! Unpacks a packaged chart, such as `charts/redis-1.2.3.tgz`, in memory.

use std::path::{Component, Path, PathBuf};

use flate2::read::GzDecoder;

use crate::text::{MAX_FILE_MB, read_bounded};

/// One file of a package.
pub struct PackedFile {
    /// Its path without the package's top folder, such as `templates/service.yaml`.
    pub path: PathBuf,
    pub bytes: Vec<u8>,
}

/// Whether this is a `.tgz` file directly in a `charts` folder.
pub fn is_package(path: &Path) -> bool {
    let is_archive = path.extension().is_some_and(|extension| extension == "tgz");
    is_archive
        && path
            .parent()
            .is_some_and(|folder| folder.ends_with("charts"))
}

/// The files of a package. `None` if it cannot be read: Helm will say what is wrong with it.
pub fn unpack(package: &[u8], name: &str) -> Option<Vec<PackedFile>> {
    let unknown_size = 0;
    let archive = read_bounded(GzDecoder::new(package), unknown_size, name).ok()?;

    let mut files = Vec::new();
    for entry in tar::Archive::new(&archive[..]).entries().ok()? {
        let entry = entry.ok()?;
        let max_bytes = MAX_FILE_MB << 20;
        if entry.size() > max_bytes {
            return None;
        }

        let path: PathBuf = entry.path().ok()?.components().skip(1).collect();
        if entry.header().entry_type().is_file() && stays_inside(&path) {
            let bytes = read_bounded(entry, unknown_size, name).ok()?;
            files.push(PackedFile { path, bytes });
        }
    }

    Some(files)
}

/// Whether a path has no `..` or root by which it could leave the folder that it is unpacked in.
fn stays_inside(path: &Path) -> bool {
    path.components()
        .all(|component| matches!(component, Component::Normal(_)))
}
