//! The cache's folder, with one file for each entry. An entry appears whole or not at all, so runs need no lock.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::SystemTime;

use super::folder::{NOTICES, builds_folder, create_private, put_notices};
use super::{Digest, digest};
use crate::text::read_bounded;

const DEFAULT_LIMIT_MB: u64 = 512;

/// What even the smallest file takes on disk.
const BLOCK_BYTES: u64 = 4096;

pub struct Store {
    folder: PathBuf,
    limit_bytes: u64,
    /// The cache's size as far as this run knows. It is counted at the first write.
    used_bytes: Mutex<Option<u64>>,
}

struct Entry {
    path: PathBuf,
    bytes: u64,
    last_used: SystemTime,
}

impl Store {
    pub fn open() -> Option<Self> {
        let limit_mb = std::env::var("KCHECK_CACHE_MB")
            .ok()
            .and_then(|text| text.parse().ok());
        Self::at(
            builds_folder()?,
            limit_mb.unwrap_or(DEFAULT_LIMIT_MB).saturating_mul(1 << 20),
        )
    }

    fn at(folder: PathBuf, limit_bytes: u64) -> Option<Self> {
        create_private(&folder).ok()?;
        Some(Self {
            folder,
            limit_bytes,
            used_bytes: Mutex::default(),
        })
    }

    fn path(&self, key: &Digest) -> PathBuf {
        self.folder
            .join(key.map(|byte| format!("{byte:02x}")).concat())
    }

    /// An entry starts with a digest of its key and text, so one that is damaged or misplaced is as good as absent.
    pub fn read(&self, key: &Digest) -> Option<String> {
        let path = self.path(key);
        let size = path.metadata().ok().filter(fs::Metadata::is_file)?.len();
        let (mut file, mut checksum) = (File::open(path).ok()?, Digest::default());
        file.read_exact(&mut checksum).ok()?;
        let text = read_bounded(&file, size, "")
            .ok()
            .filter(|text| digest([&key[..], text]) == checksum)?;
        let _ = file.set_modified(SystemTime::now());
        String::from_utf8(text).ok()
    }

    pub fn write(&self, key: &Digest, text: &str) {
        let bytes = (size_of::<Digest>() as u64 + text.len() as u64).max(BLOCK_BYTES);
        if bytes <= self.limit_bytes / 2 {
            self.make_room(bytes);
            let _ = self.try_write(key, text);
        }
    }

    fn try_write(&self, key: &Digest, text: &str) -> io::Result<()> {
        put_notices(&self.folder)?;

        // Only its owner can read a temporary file.
        let mut file = tempfile::NamedTempFile::new_in(&self.folder)?;
        file.write_all(&digest([&key[..], text.as_bytes()]))?;
        file.write_all(text.as_bytes())?;
        file.persist(self.path(key))?;
        Ok(())
    }

    /// Past the limit, the entries used longest ago go, until there is room for many more.
    fn make_room(&self, wanted: u64) {
        let mut known = self
            .used_bytes
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        if let Some(used) = known
            .as_mut()
            .filter(|used| **used + wanted <= self.limit_bytes)
        {
            *used += wanted;
            return;
        }
        let mut entries = entries(&self.folder);
        let mut used = wanted + entries.iter().map(|entry| entry.bytes).sum::<u64>();
        if used > self.limit_bytes {
            entries.sort_by_key(|entry| std::cmp::Reverse(entry.last_used));
            while let Some(oldest) = entries.pop_if(|_| used > self.limit_bytes / 4 * 3) {
                // Another run may have been quicker.
                let _ = fs::remove_file(oldest.path);
                used -= oldest.bytes;
            }
        }
        *known = Some(used);
    }
}

/// The cache's files, including any temporary one that a killed run left.
fn entries(folder: &Path) -> Vec<Entry> {
    let entry = |file: fs::DirEntry| {
        let metadata = file
            .metadata()
            .ok()
            .filter(|_| NOTICES.iter().all(|(name, _)| file.file_name() != *name))?;
        Some(Entry {
            path: file.path(),
            bytes: metadata.len().max(BLOCK_BYTES),
            last_used: metadata.modified().ok()?,
        })
    };
    fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .filter_map(entry)
        .collect()
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn a_damaged_or_misplaced_entry_is_absent() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::at(folder.path().to_owned(), 1 << 20).unwrap();
        let (key, other) = (digest(["a"]), digest(["b"]));
        store.write(&key, "kind: Pod\n");
        let whole = fs::read(store.path(&key)).unwrap();
        fs::write(store.path(&other), &whole).unwrap();
        assert_eq!(
            (store.read(&key).as_deref(), store.read(&other)),
            (Some("kind: Pod\n"), None)
        );
        for length in 0..whole.len() {
            let mut flipped = whole.clone();
            flipped[length] ^= 1;
            for damaged in [&whole[..length], &flipped] {
                fs::write(store.path(&key), damaged).unwrap();
                assert_eq!(store.read(&key), None);
            }
        }
    }

    #[test]
    fn the_entries_used_longest_ago_make_room() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::at(folder.path().to_owned(), 8 * BLOCK_BYTES).unwrap();
        let keys: Vec<Digest> = (0..9).map(|index| digest([[index]])).collect();
        for (age, key) in keys[..8].iter().enumerate() {
            store.write(key, "text");
            let written = SystemTime::UNIX_EPOCH + Duration::from_secs(age as u64);
            File::options()
                .write(true)
                .open(store.path(key))
                .unwrap()
                .set_modified(written)
                .unwrap();
        }
        assert!(store.read(&keys[0]).is_some());
        store.write(&keys[8], "text");
        let kept: Vec<usize> = (0..9)
            .filter(|index| store.read(&keys[*index]).is_some())
            .collect();
        assert_eq!(kept, [0, 4, 5, 6, 7, 8]);
    }
}
