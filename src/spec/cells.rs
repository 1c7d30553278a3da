//! One line of a page, as Markdown or as pasted text, without its markup.

use crate::text::Place;

pub struct Line {
    pub text: String,
    /// Empty unless pipes or tabs divide the line.
    pub cells: Vec<String>,
    pub is_piped: bool,
    pub is_heading: bool,
    pub follows_blank: bool,
    pub place: Place,
}

impl Line {
    /// `None` for a line that says nothing: a blank, an empty row, a rule or a comment.
    pub fn new(raw: &str, place: Place, follows_blank: bool) -> Option<Self> {
        let trimmed = raw.trim();
        if !trimmed.contains(char::is_alphanumeric) || trimmed.starts_with("<!--") {
            return None;
        }
        let is_piped = trimmed.contains('|');
        let cells = match is_piped {
            true => plain(trimmed.strip_prefix('|').unwrap_or(trimmed), '|'),
            false if trimmed.contains('\t') => plain(raw, '\t'),
            false => Vec::new(),
        };
        let text = plain(
            trimmed.trim_start_matches('#'),
            if is_piped { '|' } else { '\t' },
        )
        .join(" ");
        let is_heading = trimmed.starts_with('#');
        let text = text.trim().trim_end_matches('¶').trim_end().to_owned();
        Some(Self {
            text,
            cells,
            is_piped,
            is_heading,
            follows_blank,
            place,
        })
    }

    pub fn words(&self) -> Vec<&str> {
        self.text.split_whitespace().collect()
    }

    /// What follows `label`, which is in lower case, anywhere in the line.
    pub fn after(&self, label: &str) -> Option<&str> {
        self.text
            .to_ascii_lowercase()
            .find(label)
            .map(|at| &self.text[at + label.len()..])
    }

    pub fn starts_with(&self, label: &str) -> bool {
        self.text
            .get(..label.len())
            .is_some_and(|start| start.eq_ignore_ascii_case(label))
    }

    /// Whether it reads as a sentence, not as an entry.
    pub fn is_prose(&self) -> bool {
        self.cells.is_empty() && (self.words().len() > 2 || self.text.ends_with(['.', ':']))
    }
}

/// Splits at the separator, and drops emphasis, code marks and escapes.
fn plain(text: &str, separator: char) -> Vec<String> {
    let (mut cells, mut cell) = (Vec::new(), String::new());
    let mut characters = text.chars();
    while let Some(c) = characters.next() {
        match c {
            '\\' => cell.extend(characters.next()),
            '*' | '`' | '\u{200B}' | '\u{FEFF}' => {}
            _ if c == separator => cells.push(std::mem::take(&mut cell)),
            _ => cell.push(c),
        }
    }
    cells.push(cell);
    cells
        .iter()
        .map(|cell| without_link(cell.trim()).to_owned())
        .collect()
}

fn without_link(cell: &str) -> &str {
    let link = cell
        .strip_prefix('[')
        .filter(|_| cell.ends_with(')'))
        .and_then(|rest| rest.split_once("]("));
    link.map_or(cell, |(label, _)| label)
}

/// Letters and digits in lower case, so that `API Version` is `apiVersion`.
pub fn folded(text: &str) -> String {
    text.chars()
        .filter(char::is_ascii_alphanumeric)
        .map(|c| c.to_ascii_lowercase())
        .collect()
}
