//! What each line of YAML, JSON or a template of either is for, as far as the line itself shows.
//!
//! The merge cuts texts into fragments that no parser would take, so this asks nothing of the lines around.

use crate::template::indent_filter;

const GO_OPENERS: [&str; 5] = ["if", "range", "with", "define", "block"];
const JINJA_OPENERS: [&str; 8] = [
    "if", "for", "macro", "block", "raw", "with", "filter", "call",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Blank,
    Comment,
    /// `---`
    Separator,
    /// Template tags that write nothing, such as `{{ if }}`.
    Control,
    /// Template tags that write whole lines, such as `{{ toYaml . | nindent 4 }}`.
    Output,
    Content,
}

/// A line, together with the next ones if a template tag runs on into them.
#[derive(Clone, Copy, Debug)]
pub struct Line<'a> {
    pub text: &'a str,
    pub offset: usize,
    pub role: Role,
    /// The column at which its text is rendered.
    pub column: usize,
    /// How many template blocks it opens, less those that it closes.
    pub opens: isize,
    /// It starts another arm of a block that an earlier line opened.
    pub is_else: bool,
}

impl Line<'_> {
    pub fn writes(&self) -> bool {
        matches!(self.role, Role::Content | Role::Output)
    }
}

pub fn scan(text: &str) -> Vec<Line<'_>> {
    let mut lines = Vec::new();
    let mut offset = 0;

    while offset < text.len() {
        let line = read_line(&text[offset..], offset);
        offset += line.text.len();
        lines.push(line);
    }

    lines
}

fn read_line(rest: &str, offset: usize) -> Line<'_> {
    let end_of_line = |from: usize| {
        rest[from..]
            .find('\n')
            .map_or(rest.len(), |at| from + at + 1)
    };
    let mut line = Line {
        text: "",
        offset,
        role: Role::Blank,
        column: indentation(rest),
        opens: 0,
        is_else: false,
    };
    let mut end = end_of_line(0);
    let mut at = 0;
    let mut has_text = false;

    while let Some(brace) = rest[at..end].find('{') {
        has_text |= !rest[at..at + brace].trim().is_empty();
        at += brace;

        let Some(tag) = tag_at(&rest[at..]) else {
            has_text = true;
            at += 1;
            continue;
        };
        note_tag(tag, &mut line);
        at += tag.len();
        if at >= end {
            end = end_of_line(at);
        }
    }

    line.text = &rest[..end];
    if line.text.trim_start().starts_with('#') {
        line.role = Role::Comment;
    } else if line.text.split_whitespace().next() == Some("---") && line.column == 0 {
        line.role = Role::Separator;
    } else if has_text || !rest[at..end].trim().is_empty() {
        line.role = Role::Content;
    } else if line.role == Role::Output && indent_filter(line.text) > 0 {
        line.column = indent_filter(line.text);
    }
    line
}

/// The template tag that the text starts with.
fn tag_at(text: &str) -> Option<&str> {
    /// Past this, the braces are taken for text. It bounds the search in a file with many that never close.
    const LONGEST_TAG: usize = 8000;

    let closer = match text.get(..2)? {
        "{{" if text[2..].trim_start_matches(['-', ' ']).starts_with("/*") => "*/",
        "{{" => "}}",
        "{%" => "%}",
        "{#" => "#}",
        _ => return None,
    };
    let near = &text.as_bytes()[2..text.len().min(LONGEST_TAG)];
    let mut end = memchr::memmem::find(near, closer.as_bytes())? + 4;
    if closer == "*/" {
        end += memchr::memmem::find(&near[end - 2..], b"}}")? + 2;
    }
    Some(&text[..end])
}

fn note_tag(tag: &str, line: &mut Line<'_>) {
    let code = tag[2..tag.len() - 2].trim_matches(['-', '+']).trim();
    let word = code.split_whitespace().next().unwrap_or_default();
    let is_jinja = tag.starts_with("{%");
    let openers: &[&str] = if is_jinja {
        &JINJA_OPENERS
    } else {
        &GO_OPENERS
    };
    let mut role = Role::Control;

    if tag.starts_with("{#") || code.starts_with("/*") {
        role = Role::Comment;
    } else if openers.contains(&word) || (is_jinja && word == "set" && !code.contains('=')) {
        line.opens += 1;
    } else if word == "end" || (is_jinja && word.starts_with("end")) {
        line.opens -= 1;
    } else if matches!(word, "else" | "elif") {
        line.is_else |= line.opens <= 0;
    } else if !is_jinja && !matches!(code.split_whitespace().nth(1), Some(":=" | "=")) {
        role = Role::Output;
    }

    if line.role != Role::Output && (role != Role::Comment || line.role == Role::Blank) {
        line.role = role;
    }
}

/// Tabs count too, since a merged file may be a script or JSON.
pub fn indentation(line: &str) -> usize {
    line.len() - line.trim_start_matches([' ', '\t']).len()
}

pub fn has_tags(text: &str) -> bool {
    text.contains("{{") || text.contains("{%")
}

/// What follows the dash of a list item.
pub fn item_of(line: &str) -> Option<&str> {
    let rest = line.trim_start().strip_prefix('-')?;
    let is_item = rest.is_empty() || rest.starts_with(char::is_whitespace);
    is_item.then(|| rest.trim())
}

/// The key of `key: value` without its quotes, and the value without its comment.
pub fn entry_of(line: &str) -> Option<(&str, &str)> {
    let line = line.trim();
    let is_flow = line.starts_with(['[', '{']) && !line.starts_with("{{");
    if is_flow || line.starts_with('#') || item_of(line).is_some() {
        return None;
    }

    if let Some(quote) = line
        .chars()
        .next()
        .filter(|first| matches!(first, '"' | '\''))
    {
        let (key, rest) = line[1..].split_once(quote)?;
        let value = rest.trim_start().strip_prefix(':')?;
        return Some((key, without_comment(value).trim()));
    }

    for (colon, _) in line.match_indices(':') {
        let (key, value) = (&line[..colon], &line[colon + 1..]);
        let is_in_tag = key.rfind("{{") > key.rfind("}}");
        if !is_in_tag && (value.is_empty() || value.starts_with([' ', '\t'])) {
            return Some((key.trim_end(), without_comment(value).trim()));
        }
    }
    None
}

/// A `#` after an odd number of quotes is taken to be inside a string.
pub fn without_comment(text: &str) -> &str {
    let mut quote = None;
    let mut previous = 'x';

    for (at, character) in text.char_indices() {
        match character {
            '"' | '\'' if quote.is_none() => quote = Some(character),
            '#' if quote.is_none() && previous == ' ' => return text[..at].trim_end(),
            _ if quote == Some(character) => quote = None,
            _ => {}
        }
        previous = character;
    }
    text
}

/// Whether the lines below a key with this value are its entries or items.
pub fn is_collection(value: &str) -> bool {
    let is_anchor = value.starts_with('&') && !value.contains(' ');
    is_anchor || matches!(value, "" | "{" | "[" | "{}" | "[]")
}

/// Whether the lines below a key with this value are one string.
pub fn is_block_scalar(value: &str) -> bool {
    value.starts_with(['|', '>']) && value.len() <= 3
}
