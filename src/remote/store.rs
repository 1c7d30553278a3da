//! The store's folder. Each download is held under the digest of its content, and a record says what a name came to.
//!
//! Everything appears by a rename, and a record only after its content, so runs need no lock. Everything is checked
//! against its digest when it is read, so what is damaged is as good as absent.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};

use super::address;
use super::input::RemoteInput;
use crate::cache;
use crate::failure::{Failure, Result};
use crate::text::read_bounded;

const RECORDS: &str = "records";
const FILES: &str = "files";
pub const TREES: &str = "trees";

const KEPT_UNUSED: Duration = Duration::from_secs(90 * 24 * 60 * 60);

/// What a repository last answered for an input. It holds no address, since that may hold a password.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub enum Record {
    Held(Held),
    /// The repository has no such version.
    Lacking,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Held {
    /// The digest of the package, the file or the tree.
    pub content: String,
    /// The chart's version, or the commit.
    pub version: String,
    /// Whether the name may come to mean something else, as a range or a branch does.
    pub can_move: bool,
}

pub fn sha256(bytes: &[u8]) -> String {
    hex(&Sha256::digest(bytes))
}

pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// The same for all inputs that mean the same download.
pub fn key(input: &RemoteInput) -> String {
    let digest = match input {
        RemoteInput::Chart(chart) => cache::digest([
            "chart",
            &address::without_login(&chart.repository),
            &chart.name,
            chart.digest.as_ref().unwrap_or(&chart.version),
        ]),
        RemoteInput::File(url) => cache::digest(["file", &address::without_login(url)]),
        RemoteInput::Git { url, revision } => {
            cache::digest(["git", &address::without_login(url), revision])
        }
    };
    hex(&digest)
}

pub fn path(part: &str, name: &str) -> Option<PathBuf> {
    Some(cache::remote_folder()?.join(part).join(name))
}

/// The folder that changes whenever something is fetched.
pub fn records_folder() -> Option<PathBuf> {
    Some(cache::remote_folder()?.join(RECORDS))
}

pub fn record(input: &RemoteInput) -> Option<Record> {
    let key = key(input);
    let text = fs::read_to_string(path(RECORDS, &key)?).ok()?;

    let (written_checksum, json) = text.split_once('\n')?;
    if written_checksum != checksum(&key, json) {
        return None;
    }
    serde_json::from_str(json).ok()
}

pub fn held(input: &RemoteInput) -> Option<Held> {
    match record(input)? {
        Record::Held(held) => Some(held),
        Record::Lacking => None,
    }
}

pub fn put_record(input: &RemoteInput, record: &Record) -> Result<()> {
    let key = key(input);
    let json = serde_json::json!(record).to_string();
    let text = format!("{}\n{json}", checksum(&key, &json));
    put(RECORDS, &key, text.as_bytes())
}

fn checksum(key: &str, json: &str) -> String {
    hex(&cache::digest([key, json]))
}

pub fn bytes(content: &str) -> Option<Vec<u8>> {
    let file = fs::File::open(path(FILES, content)?).ok()?;
    mark_used(&file);

    let bytes = read_bounded(file, 0, content).ok()?;
    (sha256(&bytes) == content).then_some(bytes)
}

/// A store that cannot be written to is still read.
pub fn mark_used(content: &fs::File) {
    let _ = content.set_modified(SystemTime::now());
}

/// Deletes the downloads that no run has used for a long time, and what a killed run left. Their records may stay,
/// since a record without its content counts as absent.
pub fn drop_unused() {
    for part in [FILES, TREES] {
        let Some(Ok(entries)) = path(part, "").map(fs::read_dir) else {
            continue;
        };

        for entry in entries.flatten() {
            let last_used = entry.metadata().and_then(|metadata| metadata.modified());
            if last_used.is_ok_and(|time| time.elapsed().is_ok_and(|age| age > KEPT_UNUSED)) {
                let _ = fs::remove_file(entry.path()).or_else(|_| fs::remove_dir_all(entry.path()));
            }
        }
    }
}

/// Returns the digest to ask for the bytes by.
pub fn put_bytes(bytes: &[u8]) -> Result<String> {
    let content = sha256(bytes);
    put(FILES, &content, bytes)?;
    Ok(content)
}

fn put(part: &str, name: &str, bytes: &[u8]) -> Result<()> {
    let folder = create(part)?;
    let write = || -> io::Result<()> {
        let mut file = tempfile::NamedTempFile::new_in(&folder)?;
        file.write_all(bytes)?;
        file.persist(folder.join(name))?;
        Ok(())
    };
    write().map_err(|error| cannot_write(&folder, &error))
}

/// Makes sure of one of the store's folders.
pub fn create(part: &str) -> Result<PathBuf> {
    let top = cache::remote_folder().ok_or_else(cache::no_folder)?;
    let folder = top.join(part);

    cache::create_private(&top)
        .and_then(|()| cache::put_notices(&top))
        .and_then(|()| fs::create_dir_all(&folder))
        .map_err(|error| cannot_write(&folder, &error))?;
    Ok(folder)
}

pub fn cannot_write(folder: &Path, error: &io::Error) -> Failure {
    Failure::io("write to", folder.display(), error)
}
