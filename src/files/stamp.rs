//! Tells whether a folder on disk changed while another program read it.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use walkdir::WalkDir;

/// The size and time of all that a folder holds.
#[derive(Clone, PartialEq)]
pub struct Stamp(Vec<(PathBuf, u64, SystemTime)>);

impl Stamp {
    /// `None` if it holds anything but files and folders that can be listed, such as a link that leads nowhere.
    pub fn of(folder: &Path) -> Option<Self> {
        let walk = WalkDir::new(folder)
            .follow_links(true)
            .into_iter()
            .filter_entry(|it| it.file_name() != ".git");
        let describe = |entry: walkdir::DirEntry| {
            let metadata = entry
                .metadata()
                .ok()
                .filter(|it| it.is_file() || it.is_dir())?;
            Some((entry.into_path(), metadata.len(), metadata.modified().ok()?))
        };
        walk.map(|entry| describe(entry.ok()?))
            .collect::<Option<_>>()
            .map(Self)
    }
}
