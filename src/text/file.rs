//! A decoded file, and a place in one.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use memchr::memchr_iter;

use serde::{Deserialize, Serialize};

use super::Encoding;
use crate::yaml::Span;

const BLOCK: usize = 1024;

pub struct File {
    /// The name that reports give it.
    pub name: String,
    pub text: Arc<String>,
    pub encoding: Encoding,
    /// How many line breaks come before each block. Counting them is much faster than listing them.
    breaks_before: OnceLock<Vec<u32>>,
    /// How many characters come before each block, so that a column in a very long line is cheap.
    characters_before: OnceLock<Vec<u32>>,
    /// Found by `redact`, when some of the text is first to be shown.
    pub secrets: OnceLock<Secrets>,
    /// The documents, as `redact` judges them one by one until it needs `secrets`.
    pub sections: OnceLock<Box<[Section]>>,
}

/// One document of a file.
pub struct Section {
    pub range: Range<usize>,
    /// Whether its own text shows that none of its lines is secret.
    pub is_open: OnceLock<bool>,
}

/// The lines of a file that may hold a Secret's value.
#[derive(Default)]
pub struct Secrets {
    /// Every such line, in order.
    pub lines: Vec<Range<usize>>,
    /// The lines that hold nothing but a Secret's value, in order.
    pub block_lines: Vec<Range<usize>>,
    /// The lines of the anchors and variables that a Secret uses.
    pub lent: Vec<Range<usize>>,
    /// The file is kept out of git, so every value in it is secret.
    pub is_private: bool,
}

impl File {
    pub fn new(name: impl Into<String>, text: String, encoding: Encoding) -> Arc<Self> {
        let text = Arc::new(text);
        Arc::new(Self {
            name: name.into(),
            text,
            encoding,
            breaks_before: OnceLock::new(),
            characters_before: OnceLock::new(),
            secrets: OnceLock::new(),
            sections: OnceLock::new(),
        })
    }

    fn breaks_before(&self) -> &[u32] {
        self.breaks_before
            .get_or_init(|| self.running_totals(|block| memchr_iter(b'\n', block).count()))
    }

    fn running_totals(&self, count: impl Fn(&[u8]) -> usize) -> Vec<u32> {
        let counts = self
            .text
            .as_bytes()
            .chunks(BLOCK)
            .map(|block| count(block) as u32);
        std::iter::once(0)
            .chain(counts)
            .scan(0, |sum, count| {
                Some(*sum + count).inspect(|total| *sum = *total)
            })
            .collect()
    }

    fn characters_in(&self, range: Range<usize>) -> usize {
        let count = |bytes: &[u8]| bytes.iter().filter(|&&byte| byte & 0xC0 != 0x80).count();
        let Some(bytes) = self.text.as_bytes().get(range.clone()) else {
            return 0;
        };
        if bytes.len() <= BLOCK {
            return count(bytes);
        }
        let totals = self
            .characters_before
            .get_or_init(|| self.running_totals(count));
        let before = |at: usize| {
            totals[at / BLOCK] as usize + count(&self.text.as_bytes()[at - at % BLOCK..at])
        };
        before(range.end) - before(range.start)
    }

    /// The 1-based line that holds this offset.
    pub fn line_of(&self, offset: usize) -> usize {
        let offset = offset.min(self.text.len());
        let in_block = &self.text.as_bytes()[offset - offset % BLOCK..offset];
        1 + self.breaks_before()[offset / BLOCK] as usize + memchr_iter(b'\n', in_block).count()
    }

    /// The bytes of a 1-based line, without its line break.
    pub fn line_range(&self, line: usize) -> Range<usize> {
        let (start, next) = (self.line_start(line), self.line_start(line + 1));
        start..start + self.text[start..next].trim_end_matches(['\n', '\r']).len()
    }

    fn line_start(&self, line: usize) -> usize {
        let Some(breaks) = line.checked_sub(2) else {
            return 0;
        };
        let block = self
            .breaks_before()
            .partition_point(|&before| before as usize <= breaks)
            - 1;
        let rest = self
            .text
            .as_bytes()
            .get(block * BLOCK..)
            .unwrap_or_default();
        let found = memchr_iter(b'\n', rest).nth(breaks - self.breaks_before()[block] as usize);
        found.map_or(self.text.len(), |at| block * BLOCK + at + 1)
    }

    /// The text with these ranges replaced. They must not overlap, and new lines take the file's line ending.
    pub fn spliced(&self, mut splices: Vec<(Range<usize>, impl AsRef<str>)>) -> String {
        splices.sort_by_key(|(range, _)| (range.start, range.end));
        let (mut text, mut copied) = (String::with_capacity(self.text.len()), 0);
        for (range, new) in splices {
            text += &self.text[copied..range.start.max(copied)];
            text += &self.with_own_line_endings(new.as_ref());
            copied = range.end.max(copied);
        }
        text + &self.text[copied..]
    }

    pub fn with_own_line_endings<'t>(&self, text: &'t str) -> Cow<'t, str> {
        let is_crlf = || self.text[self.line_range(1).end..].starts_with('\r');
        if text.contains('\n') && is_crlf() {
            text.replace("\r\n", "\n").replace('\n', "\r\n").into()
        } else {
            text.into()
        }
    }
}

/// How closely a place matches the value that it stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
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
        let span = Span {
            start: range.start as u32,
            end: range.end as u32,
        };
        Self {
            file: Arc::clone(file),
            span,
            precision: Precision::Exact,
        }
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
        self.file.characters_in(start..self.span.start as usize) + 1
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_are_found_across_blocks() {
        let text: String = (0..300)
            .map(|line| format!("{}\n", "x".repeat(line * 37 % 2500)))
            .collect();
        let (file, mut start) = (File::new("", text.clone(), Encoding::Utf8), 0);
        for (index, line) in text.split('\n').enumerate() {
            let range = start..start + line.len();
            assert_eq!(
                (
                    file.line_of(range.start),
                    file.line_of(range.end),
                    file.line_range(index + 1)
                ),
                (index + 1, index + 1, range)
            );
            start += line.len() + 1;
        }
    }
}
