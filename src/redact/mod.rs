//! The only way from a user's text to a report, a patch or an error. What may be a Secret's value does not get through.
//!
//! A file is judged by its own text, when something of it is first to be shown. It is not parsed, so a branch that no
//! variant takes and a document that is damaged are judged like any other.

mod addresses;
mod indirect_secrets;
mod lines;
mod names;
mod own_words;
mod pieces;
mod program;
mod scan;
mod sections;
mod values;

use std::ops::Range;
use std::sync::Arc;

pub use addresses::without_passwords;
pub use names::{
    is_data, is_metadata_field, is_secret_kind, is_secret_type, is_string_data, names_object,
    records_object, sounds_secret, without_value,
};
pub use pieces::value_pieces;
pub use program::{program_message, without_credentials};
pub use scan::{holds_secret_manifest, is_kustomization};
pub use values::replace_words;

use crate::text::{File, Secrets};
use values::Values;

/// Stands for a value that is never printed.
pub const HIDDEN: &str = "(hidden)";

/// A copy of a file that is kept out of git. No line of it is shown, and its values are cut from messages.
pub fn as_private(file: &File) -> Arc<File> {
    let copy = File::new(&file.name, file.text.to_string(), file.encoding);
    let lines = (1..=file.line_of(file.text.len()))
        .map(|number| file.line_range(number))
        .collect();
    copy.secrets.get_or_init(|| Secrets {
        lines,
        is_private: true,
        ..Secrets::default()
    });
    copy
}

/// Whether a file came from `as_private`. This needs no search of its text.
pub fn is_private(file: &File) -> bool {
    file.secrets.get().is_some_and(|secrets| secrets.is_private)
}

/// A copy of a file in which these 1-based lines are hidden as well.
pub fn with_hidden_lines(file: &File, numbers: &[usize]) -> Arc<File> {
    let known = Redacted::new(file).secrets();

    let mut lines = known.lines.clone();
    lines.extend(numbers.iter().map(|&number| file.line_range(number)));
    lines.sort_by_key(|line| line.start);
    lines.dedup();

    let copy = File::new(&file.name, file.text.to_string(), file.encoding);
    copy.secrets.get_or_init(|| Secrets {
        lines,
        block_lines: known.block_lines.clone(),
        lent: known.lent.clone(),
        is_private: known.is_private,
    });
    copy
}

/// A file, as far as it may be shown.
#[derive(Clone, Copy)]
pub struct Redacted<'a> {
    file: &'a File,
}

impl<'a> Redacted<'a> {
    pub fn new(file: &'a File) -> Self {
        Self { file }
    }

    fn secrets(self) -> &'a Secrets {
        let search = || scan::secrets(&self.file.name, &self.file.text);
        self.file.secrets.get_or_init(search)
    }

    pub fn is_private(self) -> bool {
        is_private(self.file)
    }

    /// The lines that may hold a secret. They must never reach a report.
    pub fn hidden_lines(self) -> impl Iterator<Item = &'a str> {
        self.texts(&self.secrets().lines)
    }

    /// Whether a line that may be shown has this word.
    pub fn shows(self, word: &str) -> bool {
        let mut found = self
            .file
            .text
            .match_indices(word)
            .map(|(at, _)| at..at + word.len());
        found.any(|range| {
            values::word_around(&self.file.text, &range) == range && !self.hides(&range)
        })
    }

    /// A 1-based line without its line break, unless it may hold a secret.
    pub fn line(self, number: usize) -> Option<&'a str> {
        let line = self.file.line_range(number);
        (!self.hides(&line)).then(|| &self.file.text[line])
    }

    pub fn hides(self, range: &Range<usize>) -> bool {
        if self.file.secrets.get().is_none() && sections::is_surely_shown(self.file, range) {
            return false;
        }
        !touched(&self.secrets().lines, range).is_empty()
    }

    /// Whether a hidden line here has a word such as `password`.
    pub fn sounds_secret(self, range: &Range<usize>) -> bool {
        self.texts(touched(&self.secrets().lines, range))
            .flat_map(lines::words)
            .any(names::sounds_secret)
    }

    /// Whether the scalar that is written here stands where a Secret's value would.
    pub fn hides_value_at(self, range: &Range<usize>) -> bool {
        !touched(&self.secrets().block_lines, range).is_empty()
    }

    /// Whether a Secret shares this value through an anchor, or takes it from a template's variable.
    pub fn gives_to_secret(self, value: &str) -> bool {
        let gives = |line: &str| {
            let entries = line.split(['{', '}', '[', ']', ',']).chain([line]);
            let mut scalars = entries.map(|entry| lines::Line::new(entry, 0).scalar());
            if value.len() < 6 {
                scalars.any(|scalar| scalar == value)
            } else {
                line.contains(value)
            }
        };
        !value.is_empty()
            && self.texts(&self.secrets().lent).any(|line| {
                value
                    .lines()
                    .any(|part| part.len() >= 6 && part == line.trim())
                    || gives(line)
            })
    }

    /// One of kcheck's own messages about these bytes, without what it quotes of their secrets. The names
    /// in a template's tags stay, and so does a word that `is_public` and only has a piece in common with a secret.
    pub fn message(
        self,
        message: &str,
        about: &Range<usize>,
        is_public: &dyn Fn(&str) -> bool,
    ) -> String {
        self.cut(message, about, true, is_public)
    }

    /// Cuts Secrets' values from a message about text that does not parse, where a seeming tag may be part of a value.
    pub fn syntax_error(self, message: &str, about: &Range<usize>) -> String {
        self.cut(message, about, false, &|_| false)
    }

    fn cut(
        self,
        message: &str,
        about: &Range<usize>,
        is_template: bool,
        is_public: &dyn Fn(&str) -> bool,
    ) -> String {
        let hidden = touched(&self.secrets().lines, about);
        let mut values = Values::default();
        self.texts(hidden)
            .chain(self.texts(&self.secrets().lent))
            .for_each(|line| values.add_line(line, is_template));
        let shortest = if self.is_private() {
            0
        } else {
            values::DISTINCTIVE
        };
        values.cut_from_quotes(message, shortest, is_public)
    }

    fn texts(self, lines: &'a [Range<usize>]) -> impl Iterator<Item = &'a str> {
        lines.iter().map(move |line| &self.file.text[line.clone()])
    }
}

/// The lines that a range has a part in.
fn touched<'a>(lines: &'a [Range<usize>], range: &Range<usize>) -> &'a [Range<usize>] {
    let lines = &lines[lines.partition_point(|line| line.end < range.start)..];
    &lines[..lines.partition_point(|line| line.start < range.end.max(range.start + 1))]
}
