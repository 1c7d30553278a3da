//! A decoded file, and a place in one.

use std::ops::Range;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use super::Encoding;
use crate::yaml::Span;

pub struct File {
    /// The name that reports give it.
    pub name: String,
    pub text: Arc<String>,
    pub encoding: Encoding,
    line_starts: OnceLock<Vec<u32>>,
    secrets: Mutex<Vec<Range<usize>>>,
}

impl File {
    pub fn new(name: impl Into<String>, text: String, encoding: Encoding) -> Arc<Self> {
        let text = Arc::new(text);
        Arc::new(Self { name: name.into(), text, encoding, line_starts: OnceLock::new(), secrets: Mutex::default() })
    }

    fn line_starts(&self) -> &[u32] {
        self.line_starts.get_or_init(|| {
            let after_breaks = memchr::memchr_iter(b'\n', self.text.as_bytes()).map(|at| at as u32 + 1);
            std::iter::once(0).chain(after_breaks).collect()
        })
    }

    /// The 1-based line that holds this offset.
    pub fn line_of(&self, offset: usize) -> usize {
        self.line_starts().partition_point(|&start| start as usize <= offset)
    }

    /// The bytes of a 1-based line, without its line break.
    pub fn line_range(&self, line: usize) -> Range<usize> {
        let starts = self.line_starts();
        let offset = |index: usize| starts.get(index).map_or(self.text.len(), |&start| start as usize);
        let start = offset(line - 1);
        start..start + self.text[start..offset(line)].trim_end_matches(['\n', '\r']).len()
    }

    /// The text with these ranges replaced. They must not overlap, and new lines take the file's line ending.
    pub fn spliced(&self, mut splices: Vec<(Range<usize>, String)>) -> String {
        let is_crlf = self.text[self.line_range(1).end..].starts_with('\r');
        splices.sort_by_key(|(range, _)| (range.start, range.end));
        let (mut text, mut copied) = (String::with_capacity(self.text.len()), 0);
        for (range, new) in splices {
            text += &self.text[copied..range.start.max(copied)];
            text += &if is_crlf { new.replace("\r\n", "\n").replace('\n', "\r\n") } else { new };
            copied = range.end.max(copied);
        }
        text + &self.text[copied..]
    }

    /// Keeps these bytes out of every excerpt.
    pub fn hide(&self, range: Range<usize>) {
        self.secrets.lock().unwrap_or_else(PoisonError::into_inner).push(range);
    }

    pub fn hides(&self, range: &Range<usize>) -> bool {
        let secrets = self.secrets.lock().unwrap_or_else(PoisonError::into_inner);
        secrets.iter().any(|secret| secret.start < range.end && range.start < secret.end)
    }
}

/// How closely a place matches the value that it stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Precision {
    Exact,
    /// The template expression that produced the value.
    Expanded,
    /// The nearest source of generated text.
    Nearest,
}

#[derive(Clone)]
pub struct Place {
    pub file: Arc<File>,
    pub span: Span,
    pub precision: Precision,
}

impl Place {
    pub fn new(file: &Arc<File>, range: Range<usize>) -> Self {
        let span = Span { start: range.start as u32, end: range.end as u32 };
        Self { file: Arc::clone(file), span, precision: Precision::Exact }
    }

    pub fn range(&self) -> Range<usize> {
        self.span.start as usize..self.span.end as usize
    }

    pub fn line(&self) -> usize {
        self.file.line_of(self.span.start as usize)
    }

    /// 1-based, in characters.
    pub fn column(&self) -> usize {
        let start = self.file.line_range(self.line()).start;
        self.file.text.get(start..self.span.start as usize).map_or(0, |before| before.chars().count()) + 1
    }

    pub fn order(&self) -> (&str, u32) {
        (&self.file.name, self.span.start)
    }
}

impl std::fmt::Display for Place {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}:{}", self.file.name, self.line())
    }
}
