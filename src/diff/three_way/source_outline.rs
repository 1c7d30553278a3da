//! Nests the lines of a template by their indentation, into fields, items and lines of text.
//!
//! The lines of all branches stand side by side, so a key may occur twice. That is why no YAML
//! parser can read them.

use super::source_lines::Line;

/// What a line of a template writes.
#[derive(PartialEq)]
pub enum Role {
    /// A field with this key.
    Field(String),
    Item,
    /// A line of a long string.
    Text,
    /// Any number of lines, by an expression.
    Splice,
}

/// A field, an item or a line of text, with all that is nested in it.
pub struct Part {
    pub role: Role,
    /// What follows its key or its dash on the same line.
    pub value: String,
    pub children: Vec<Part>,
    /// Where its line starts in the template.
    pub offset: usize,
    /// Whether no comparison of rendered objects has judged its line.
    pub is_unseen: bool,
    indent: usize,
}

impl Part {
    pub fn has_unseen_lines(&self) -> bool {
        self.is_unseen || self.children.iter().any(Self::has_unseen_lines)
    }

    /// Whether the lines below it carry on its value, as those after `script: |` do.
    fn holds_text(&self) -> bool {
        !self.value.is_empty()
    }

    fn can_hold(&self, line: &Line) -> bool {
        if matches!(self.role, Role::Text | Role::Splice) {
            return false;
        }
        if line.indent > self.indent {
            return true;
        }
        if self.role == Role::Item || self.holds_text() {
            return false;
        }

        // A list may stand level with its key, and an expression may bring its own indentation.
        let is_level = line.indent == self.indent;
        match self.children.first() {
            None => line.is_splice() || (is_level && line.is_item()),
            Some(first) => {
                is_level && first.indent <= self.indent && (line.is_item() || line.is_splice())
            }
        }
    }
}

/// Builds the parts of some lines.
#[derive(Default)]
pub struct Outline {
    finished: Vec<Part>,
    /// The parts that may still gain children, the outermost first.
    open: Vec<Part>,
}

impl Outline {
    /// What lies deeper than this is taken as text, which bounds the recursion over the parts.
    const MOST_NESTED: usize = 200;

    pub fn add(&mut self, line: &Line, is_unseen: bool) {
        let is_in_text = self
            .open
            .iter()
            .any(|part| part.holds_text() && part.can_hold(line));
        if line.is_comment() && !is_in_text {
            return;
        }

        while self.open.last().is_some_and(|part| !part.can_hold(line)) {
            self.close();
        }

        let part = |role: Role, value: &str, rest: &str| Part {
            role,
            value: value.to_owned(),
            children: Vec::new(),
            offset: line.offsets.first().copied().unwrap_or_default(),
            is_unseen,
            indent: line.indent + line.text.len() - rest.len(),
        };

        let mut rest = &line.text[..];
        if line.is_splice() {
            self.open.push(part(Role::Splice, rest, rest));
            return;
        }
        if is_in_text || self.open.len() >= Self::MOST_NESTED {
            self.open.push(part(Role::Text, rest, rest));
            return;
        }

        while (rest == "-" || rest.starts_with("- ")) && self.open.len() < Self::MOST_NESTED {
            let after_dash = rest[1..].trim_start();
            if !after_dash.starts_with("- ") && split_field(after_dash).is_none() {
                self.open.push(part(Role::Item, value_in(after_dash), rest));
                return;
            }

            self.open.push(part(Role::Item, "", rest));
            rest = after_dash;
        }

        self.open.push(match split_field(rest) {
            Some((key, value)) => part(Role::Field(key.to_owned()), value_in(value), rest),
            None => part(Role::Text, rest, rest),
        });
    }

    pub fn finish(mut self) -> Vec<Part> {
        while !self.open.is_empty() {
            self.close();
        }
        self.finished
    }

    fn close(&mut self) {
        let Some(part) = self.open.pop() else {
            return;
        };

        match self.open.last_mut() {
            Some(parent) => parent.children.push(part),
            None => self.finished.push(part),
        }
    }
}

/// The key of `key: value` without its quotes, and what follows the colon.
fn split_field(text: &str) -> Option<(&str, &str)> {
    let (key, after_key) = match text.chars().next()? {
        '{' | '[' | '#' => return None,
        quote @ ('"' | '\'') => text[1..].split_once(quote)?,
        _ => text.split_at(text.find(": ").or(text.rfind(':'))?),
    };

    let value = after_key.strip_prefix(':')?;
    if value.is_empty() || value.starts_with(' ') {
        Some((key, value.trim_start()))
    } else {
        None
    }
}

/// What follows a key or a dash, or nothing if that is only an anchor or a comment.
fn value_in(text: &str) -> &str {
    let is_anchor = text.starts_with('&') && !text.contains(' ');
    if is_anchor || text.starts_with('#') {
        ""
    } else {
        text
    }
}
