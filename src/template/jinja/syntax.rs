//! The delimiters and white space rules of a Jinja template, which Ansible's `#jinja2:` header can set.

use crate::template::Error;

pub const HEADER: &str = "#jinja2:";

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Output,
    Statement,
    Comment,
}

/// What becomes of the white space around a statement or comment.
#[derive(Clone, Copy, PartialEq)]
pub enum Spacing {
    /// Nothing says, so a tag with a line to itself leaves no trace, which suits most settings. The flag is
    /// `trim_blocks` for a tag that ends a line of text.
    Guessed(bool),
    Declared {
        trim_blocks: bool,
        lstrip_blocks: bool,
    },
}

#[derive(Clone, Copy)]
pub struct Delimiters<'a> {
    pub kind: Kind,
    pub start: &'a str,
    /// Empty for a line statement or line comment, which ends with its line.
    pub end: &'a str,
}

pub struct Syntax<'a> {
    delimiters: [Delimiters<'a>; 5],
    pub spacing: Spacing,
    /// Where the text after the header starts.
    pub body: usize,
}

impl<'a> Syntax<'a> {
    pub fn of(text: &'a str) -> Result<Self, Error> {
        let delimiters = [
            (Kind::Output, "{{", "}}"),
            (Kind::Statement, "{%", "%}"),
            (Kind::Comment, "{#", "#}"),
            (Kind::Statement, "", ""),
            (Kind::Comment, "", ""),
        ];
        let mut delimiters = delimiters.map(|(kind, start, end)| Delimiters { kind, start, end });
        let Some(header) = text
            .strip_prefix(HEADER)
            .and_then(|rest| rest.split_inclusive('\n').next())
        else {
            return Ok(Self {
                delimiters,
                spacing: Spacing::Guessed(true),
                body: 0,
            });
        };
        let body = HEADER.len() + header.len();
        let (mut trim_blocks, mut lstrip_blocks) = (true, false);
        for setting in header.split(',') {
            let (name, value) = setting.split_once(':').unwrap_or((setting, ""));
            let (name, value) = (name.trim(), value.trim());
            let string = ['"', '\'']
                .iter()
                .find_map(|&quote| value.strip_prefix(quote)?.strip_suffix(quote));
            let is_on = !matches!(value, "False" | "None" | "0") && string != Some("");
            let is_literal =
                string.is_some() || matches!(value, "True" | "False" | "None" | "0" | "1");
            match (name, string.filter(|string| !string.is_empty())) {
                ("variable_start_string", Some(string)) => delimiters[0].start = string,
                ("variable_end_string", Some(string)) => delimiters[0].end = string,
                ("block_start_string", Some(string)) => delimiters[1].start = string,
                ("block_end_string", Some(string)) => delimiters[1].end = string,
                ("comment_start_string", Some(string)) => delimiters[2].start = string,
                ("comment_end_string", Some(string)) => delimiters[2].end = string,
                ("line_statement_prefix", string) if is_literal => {
                    delimiters[3].start = string.unwrap_or_default()
                }
                ("line_comment_prefix", string) if is_literal => {
                    delimiters[4].start = string.unwrap_or_default()
                }
                ("trim_blocks", _) if is_literal => trim_blocks = is_on,
                ("lstrip_blocks", _) if is_literal => lstrip_blocks = is_on,
                // YAML reads all line endings alike, and Ansible keeps the last one in any case.
                ("newline_sequence" | "keep_trailing_newline", _) if is_literal => {}
                _ => {
                    let message = format!(
                        "Ansible refuses `{}` in the {HEADER} header",
                        setting.trim()
                    );
                    return Err(Error::syntax(0..HEADER.len(), message));
                }
            }
        }
        Ok(Self {
            delimiters,
            spacing: Spacing::Declared {
                trim_blocks,
                lstrip_blocks,
            },
            body,
        })
    }

    /// The first tag from this offset on. Where two delimiters start at one place, the longer counts.
    pub fn next_tag(&self, text: &str, from: usize) -> Option<(usize, Delimiters<'a>)> {
        let bytes = text.as_bytes();
        let tag_at = |at: usize| {
            let starts_here = |tag: &Delimiters| {
                let needs_line = tag.end.is_empty() && tag.kind == Kind::Statement;
                !tag.start.is_empty()
                    && bytes[at..].starts_with(tag.start.as_bytes())
                    && (!needs_line || crate::template::tree::column(text, at).is_some())
            };
            Some((
                at,
                self.delimiters
                    .into_iter()
                    .filter(starts_here)
                    .max_by_key(|tag| tag.start.len())?,
            ))
        };
        match self.body {
            0 => memchr::memchr_iter(b'{', &bytes[from..]).find_map(|found| tag_at(from + found)),
            _ => (from..bytes.len()).find_map(tag_at),
        }
    }

    pub fn statement_start(&self) -> &'a str {
        self.delimiters[1].start
    }
}
