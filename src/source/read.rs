//! Reads one file into text, within the size limit.

use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use crate::failure::{Failure, Result};
use crate::finding::Finding;
use crate::load::Contents;
use crate::load::{SYNTAX_ERROR, documents, resemblance};
use crate::model::Document;
use crate::settings::Settings;
use crate::text::{self, Encoding, File, Place};

pub const STDIN_NAME: &str = "<stdin>";
pub const MAX_FILE_MB: u64 = 256;

pub fn bytes(path: &Path, name: &str) -> Result<Vec<u8>> {
    let file = std::fs::File::open(path).map_err(|error| Failure::io("read", name, &error))?;
    let size = file.metadata().map_or(0, |metadata| metadata.len());
    #[cfg(unix)]
    if (LARGE_PART as u64..=MAX_FILE_MB << 20).contains(&size)
        && let Some(bytes) = in_parallel(&file, size as usize)
    {
        return Ok(bytes);
    }
    bounded(file, size, name)
}

#[cfg(unix)]
const LARGE_PART: usize = 1 << 20;

/// Most of the time to read a large file goes into getting fresh memory, which threads can share. `None` if the file
/// is not of this size after all.
#[cfg(unix)]
fn in_parallel(file: &std::fs::File, size: usize) -> Option<Vec<u8>> {
    use std::os::unix::fs::FileExt;

    use rayon::prelude::*;
    let mut bytes = vec![0; size];
    let parts = bytes.par_chunks_mut(LARGE_PART).enumerate();
    parts.try_for_each(|(index, part)| file.read_exact_at(part, (index * LARGE_PART) as u64)).ok()?;
    (file.read_at(&mut [0], size as u64).ok()? == 0).then_some(bytes)
}

pub fn stdin() -> Result<Vec<u8>> {
    bounded(std::io::stdin().lock(), 0, STDIN_NAME)
}

pub fn bounded(reader: impl Read, expected: u64, name: &str) -> Result<Vec<u8>> {
    const MOST: u64 = MAX_FILE_MB << 20;
    let too_large = || {
        Failure::new(format!("{name} is larger than the limit of {MAX_FILE_MB} MB")).help("split it into several files")
    };
    if expected > MOST {
        return Err(too_large());
    }
    let mut bytes = Vec::with_capacity(expected as usize + 1);
    reader.take(MOST + 1).read_to_end(&mut bytes).map_err(|error| Failure::io("read", name, &error))?;
    if bytes.len() as u64 > MOST { Err(too_large()) } else { Ok(bytes) }
}

/// Reads a file that must be text, such as a file of variables.
pub fn read_text(path: &Path, name: &str) -> Result<Arc<File>> {
    let file = decoded(path, name)?;
    match text::conflict_marker(&file.text) {
        Some(at) => Err(Failure::new(format!("{name}:{}: {}", file.line_of(at), text::CONFLICT))),
        None => Ok(file),
    }
}

/// Whether lines end in a lone carriage return, as on old Macs.
fn has_only_returns(text: &str) -> bool {
    !text.contains('\n') && text.contains('\r')
}

fn with_line_feeds(text: String) -> String {
    if has_only_returns(&text) { text.replace('\r', "\n") } else { text }
}

fn decoded(path: &Path, name: &str) -> Result<Arc<File>> {
    match text::decode(bytes(path, name)?) {
        Ok((text, encoding)) => Ok(File::new(name, with_line_feeds(text), encoding)),
        Err(bad) => {
            let line = File::new(name, bad.lossy, Encoding::Utf8).line_of(bad.offset);
            Err(Failure::new(format!("{name}:{line}: this is not UTF-8 or UTF-16 text")).help("save the file as UTF-8"))
        }
    }
}

pub fn manifests_in(file: &Arc<File>, settings: &Settings) -> Result<Contents> {
    let mut contents = documents::read(file, settings)?;
    contents.read_from(std::slice::from_ref(file));
    Ok(contents)
}

/// A file of a build, as the overlay has it if it does.
pub fn source_text(path: &Path, name: &str, settings: &Settings) -> Option<Arc<File>> {
    settings.overlay.get(name).cloned().or_else(|| decoded(path, name).ok())
}

pub fn manifests(bytes: Vec<u8>, name: &str, settings: &Settings) -> Result<Contents> {
    let (text, offset, message) = match text::decode(bytes) {
        Ok((text, _)) if has_only_returns(&text) && text.contains("\r---") => {
            (text, 0, "lines end in a lone carriage return, so kubectl reads only the first document")
        }
        Ok((text, encoding)) if !text.as_bytes().iter().take(2).any(|&byte| byte == 0) => {
            return manifests_in(&File::new(name, with_line_feeds(text), encoding), settings);
        }
        Ok((text, _)) => {
            (text.replace('\0', ""), 0, "this is UTF-32, or UTF-16 with no byte order mark, which kubectl cannot read")
        }
        Err(bad) => (bad.lossy, bad.offset, "this is not UTF-8 or UTF-16 text"),
    };
    if !resemblance::is_manifest(&text.replace('\0', "")) {
        return Ok(Contents::skipped(name, "not text"));
    }
    let file = File::new(name, text, Encoding::Utf8);
    let mut finding = Finding::new(SYNTAX_ERROR, Place::new(&file, offset..offset), message);
    finding.help("save the file as UTF-8, with LF or CRLF line ends");
    Ok(Contents { files: 1, has_gaps: true, findings: vec![finding], ..Contents::default() })
}

/// Parses a file that holds at most one YAML or JSON document, and no manifests. Any fault in it is a failure.
pub fn parse_data(file: &Arc<File>) -> Result<Option<Document>> {
    let mut documents =
        Document::all_in(file).map_err(|(place, message)| Failure::new(format!("{place}: {message}")))?;
    documents.retain(|document| document.root().exists());
    match documents.get(1) {
        Some(second) => Err(Failure::new(format!("{}: only one document is expected", second.root().place()))),
        None => Ok(documents.pop()),
    }
}
