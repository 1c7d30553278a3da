//! The files that the editor has open, and the URIs by which it knows any file.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use lsp_types::{
    Position, TextDocumentContentChangeEvent, TextDocumentItem, Url,
    VersionedTextDocumentIdentifier,
};

use super::lines;
use crate::engine::Buffers;
use crate::files::{self, View};
use crate::paths;
use crate::text::{self, Encoding, File};

#[derive(Clone)]
pub struct Document {
    pub uri: Url,
    pub version: i32,
    pub file: Arc<File>,
    /// The editor's text, where lone carriage returns make it differ from the file's.
    typed: Option<String>,
}

#[derive(Clone)]
pub struct Documents {
    /// By real path.
    pub open: BTreeMap<PathBuf, Document>,
    /// The current folder as the editor spells it, which may lead through a link.
    root: PathBuf,
    disk: View,
}

impl Document {
    fn new(uri: Url, version: i32, path: &Path, text: String) -> Self {
        let typed = text::has_only_returns(&text).then(|| text.clone());
        let name = paths::display_name(&paths::from_here(path));
        Self {
            uri,
            version,
            file: File::new(name, text::with_line_feeds(text), Encoding::Utf8),
            typed,
        }
    }

    pub fn offset(&self, position: Position) -> usize {
        lines::offset(&self.file.text, position)
    }
}

impl Documents {
    pub fn new(root: PathBuf, disk: View) -> Self {
        Self {
            open: BTreeMap::new(),
            root,
            disk,
        }
    }

    /// `None` for what is no file, such as an unnamed buffer.
    pub fn path(&self, uri: &Url) -> Option<PathBuf> {
        Some(
            self.disk
                .real(&uri.to_file_path().ok().filter(|_| uri.scheme() == "file")?),
        )
    }

    /// The real path of the work tree's file that a report's name stands for.
    pub fn path_of_name(&self, name: &str) -> PathBuf {
        self.disk.real(&files::path_of(name))
    }

    pub fn uri(&self, path: &Path) -> Option<Url> {
        let spelled = path
            .strip_prefix(paths::absolute("."))
            .map_or(path.to_owned(), |inner| self.root.join(inner));
        self.open
            .get(path)
            .map(|document| document.uri.clone())
            .or_else(|| Url::from_file_path(spelled).ok())
    }

    pub fn find(&self, uri: &Url) -> Option<(&PathBuf, &Document)> {
        self.open.get_key_value(&self.path(uri)?)
    }

    pub fn add(&mut self, item: TextDocumentItem) -> Option<PathBuf> {
        let path = self.path(&item.uri)?;
        self.open.insert(
            path.clone(),
            Document::new(item.uri, item.version, &path, item.text),
        );
        Some(path)
    }

    pub fn change(
        &mut self,
        id: VersionedTextDocumentIdentifier,
        changes: Vec<TextDocumentContentChangeEvent>,
    ) -> Option<PathBuf> {
        let path = self.path(&id.uri)?;
        let document = self.open.get_mut(&path)?;
        let mut text = document
            .typed
            .take()
            .unwrap_or_else(|| document.file.text.to_string());
        for change in changes {
            let offsets = change
                .range
                .map(|range| [range.start, range.end].map(|end| lines::offset(&text, end)));
            let [start, end] = offsets.unwrap_or([0, text.len()]);
            text.replace_range(start.min(end)..end.max(start), &change.text);
        }
        *document = Document::new(id.uri, id.version, &path, text);
        Some(path)
    }

    pub fn buffers(&self) -> Buffers {
        self.open
            .iter()
            .map(|(path, document)| (path.clone(), Arc::clone(&document.file)))
            .collect()
    }
}
