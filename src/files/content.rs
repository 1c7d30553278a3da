//! Reads the bytes or the text of a file as a view has it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::disk;
use super::memory::Question;
use super::snapshot::Held;
use super::view::View;
use crate::cache::SharedBytes;
use crate::failure::{Failure, Result};
use crate::text::{self, File};

const BYTES: Question = "bytes";

/// Several searches go through every file. To open a file of this size again costs more than to hold it.
const SMALL_FILE_BYTES: usize = 16 << 10;

impl View {
    /// Says that these files are about to be read, so that git is asked for them at once.
    pub fn prepare<'a>(&self, paths: impl Iterator<Item = &'a Path>) {
        if let Some(snapshot) = &self.snapshot {
            // A file that cannot be had says so when it is read.
            let _ = snapshot.prepare(&paths.map(|path| self.real(path)).collect::<Vec<_>>());
        }
    }

    /// The text that is laid over a path.
    pub fn edited(&self, path: &Path) -> Option<Arc<File>> {
        let file = (!self.edits.is_empty()).then(|| self.edits.get(&*self.real(path)))??;
        let name = self.name(path);
        Some(if file.name == name {
            Arc::clone(file)
        } else {
            File::new(name, file.text.to_string(), file.encoding)
        })
    }

    /// A place on disk that has a file's bytes, edits aside.
    pub(super) fn location(&self, path: &Path) -> Result<PathBuf> {
        match self.held(path) {
            (Held::File(owner, entry), _) => owner.location(entry),
            (Held::OnDisk, real) => Ok(real),
            _ => Err(Failure::new(format!(
                "cannot read {}: git has no such file there",
                self.name(path)
            ))),
        }
    }

    pub fn bytes(&self, path: &Path) -> Result<Vec<u8>> {
        if self.edited(path).is_some() || self.is_removed(path) {
            return self.fresh_bytes(path);
        }
        if let Some(known) = self.recall_fact::<SharedBytes>(BYTES, path) {
            return Ok(known.to_vec());
        }

        let bytes = self.fresh_bytes(path)?;
        if bytes.len() <= SMALL_FILE_BYTES && self.is_run_settled() {
            self.remember_fact(BYTES, path, || SharedBytes::from(bytes.clone()));
        }
        Ok(bytes)
    }

    /// Like `bytes`, for a file that many builds may read, whatever its size.
    pub fn shared_bytes(&self, path: &Path) -> Option<SharedBytes> {
        let read = || self.fresh_bytes(path).ok().map(SharedBytes::from);
        if self.edited(path).is_some() || self.is_removed(path) {
            return read();
        }
        if let Some(known) = self.recall_fact(BYTES, path) {
            return Some(known);
        }

        let bytes = read()?;
        Some(self.remember_fact(BYTES, path, || bytes))
    }

    /// Like `bytes`, and never from an earlier reading. They are what a program would find on disk now.
    pub fn fresh_bytes(&self, path: &Path) -> Result<Vec<u8>> {
        match self.edited(path) {
            Some(file) => Ok(file.encoding.encode(&file.text)),
            None if self.is_removed(path) => Err(Failure::new(format!(
                "cannot read {}: an edit removes it",
                self.name(path)
            ))),
            None => disk::bytes(&self.location(path)?, &self.name(path)),
        }
    }

    pub fn text(&self, path: &Path) -> Result<Arc<File>> {
        if let Some(file) = self.edited(path) {
            return Ok(file);
        }

        let name = self.name(path);
        let read = || File::decode(&name, self.bytes(path)?);
        if self.is_removed(path) {
            return read();
        }

        // Another view of the same commit may have read it under another name.
        match self.remember_fact("text", path, read) {
            Ok(file) if file.name == name => Ok(file),
            Ok(_) => read(),
            Err(failure) => Err(failure),
        }
    }

    /// Reads a file that the user named and that must be text, such as a file of variables.
    pub fn input(&self, named: &str) -> Result<Arc<File>> {
        let (view, path) = self.locate(named)?;
        let file = view.text(&path)?;
        self.note_input(&path);
        match text::conflict_marker(&file.text) {
            Some(at) => Err(Failure::new(format!(
                "{}:{}: {}",
                file.name,
                file.line_of(at),
                text::CONFLICT
            ))),
            None => Ok(file),
        }
    }
}
