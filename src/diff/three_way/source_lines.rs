//! Reads the lines of a template that belong to one node, in every branch at once.
//!
//! A render shows only the branches that its variables take. So this works on the template's text:
//! statements and comments are left out, and each expression becomes a hole.

use std::ops::Range;

use crate::model::{Expanded, Node};
use crate::template::hole::{self, Piece};
use crate::template::{Dialect, Purpose, indent_filter};

/// One line of a template that writes something.
#[derive(Default)]
pub struct Line {
    /// Without its indentation, and with a marker for each expression.
    pub text: String,
    pub indent: usize,
    /// Where each run of its literal text, and each of its expressions, starts in the template.
    pub offsets: Vec<usize>,
}

impl Line {
    /// Whether it is nothing but expressions, which may write any number of lines.
    pub fn is_splice(&self) -> bool {
        hole::pieces(&self.text).iter().all(|piece| match piece {
            Piece::Literal(text) => text.trim().is_empty(),
            Piece::Hole(_) => true,
        })
    }

    pub fn is_item(&self) -> bool {
        self.text == "-" || self.text.starts_with("- ")
    }

    pub fn is_comment(&self) -> bool {
        self.text.starts_with('#')
    }

    fn is_separator(&self) -> bool {
        self.indent == 0 && (self.text.starts_with("---") || self.text == "...")
    }

    fn push_literal(&mut self, text: &str, offset: usize) {
        let blanks = text.len() - text.trim_start().len();
        if blanks < text.len() {
            self.offsets.push(offset + blanks);
        }

        if self.text.is_empty() {
            self.indent += blanks;
            self.text += text.trim_start();
        } else {
            self.text += text;
        }
    }

    fn push_expression(&mut self, tag: &str, offset: usize) {
        if self.text.is_empty() {
            self.indent = self.indent.max(indent_filter(tag));
        }

        self.text += &hole::marker(tag);
        self.offsets.push(offset);
    }
}

/// The lines from the one on which a node starts to the end of what any branch adds to it. For a
/// document that is the next separator. A node that is from no template has none.
pub fn lines_of(node: Node<'_>) -> Vec<Line> {
    let Some(template) = node.document().provenance.template() else {
        return Vec::new();
    };
    let Some(located) = node.key().unwrap_or(node).located() else {
        return Vec::new();
    };

    let start = located.source.start;
    if node.parent().is_none() {
        return lines_of_document(template, start);
    }

    let mut reader = Reader::at_line_of(template, start);
    let Some(first) = reader.next_line() else {
        return Vec::new();
    };

    // A key may follow the dash of the item that holds it, and a list may stand level with its key.
    let is_field = node.key().is_some();
    let mut column = first.indent;
    if is_field {
        column += first.text.len() - without_dashes(&first.text).len();
    }
    let may_hold_items = is_field && node.is_list();

    let mut lines = vec![first];
    while let Some(line) = reader.next_line() {
        let is_level_item = line.indent == column && (line.is_item() || line.is_splice());
        if line.indent > column || (may_hold_items && is_level_item) {
            lines.push(line);
        } else if !line.is_comment() {
            break;
        }
    }
    lines
}

/// `name: web` for `- name: web`.
pub fn without_dashes(mut text: &str) -> &str {
    while let Some(rest) = text.strip_prefix("- ") {
        text = rest.trim_start();
    }
    text
}

/// The lines of the document whose first key is at `start`, with the earlier arms of a conditional
/// around it.
fn lines_of_document(template: &Expanded, start: usize) -> Vec<Line> {
    let mut reader = Reader::at_line_of(template, template.tags.enter(start, 0));
    let mut lines = Vec::new();

    while let Some(line) = reader.next_line() {
        if !line.is_separator() {
            lines.push(line);
        } else if reader.offset <= start {
            lines.clear();
        } else {
            break;
        }
    }
    lines
}

struct Reader<'a> {
    template: &'a Expanded,
    offset: usize,
}

impl<'a> Reader<'a> {
    fn at_line_of(template: &'a Expanded, offset: usize) -> Self {
        let file = &template.file;

        Self {
            template,
            offset: file.line_range(file.line_of(offset)).start,
        }
    }

    /// The next line that writes something.
    fn next_line(&mut self) -> Option<Line> {
        while self.offset < self.template.file.text.len() {
            let mut line = self.read_line();
            line.text.truncate(line.text.trim_end().len());

            if !line.text.is_empty() {
                return Some(line);
            }
        }
        None
    }

    /// Reads past the next line break that is in no tag and no comment.
    fn read_line(&mut self) -> Line {
        let text = &self.template.file.text;
        let mut line = Line::default();

        loop {
            let rest = &text[self.offset..];
            let line_end = self.offset + rest.find('\n').unwrap_or(rest.len());
            let tag = self.template.tags.within(&(self.offset..line_end)).first();
            let literal_end = tag.map_or(line_end, |tag| tag.span.start.max(self.offset));

            if let Some(comment) = self.comment_in(self.offset..literal_end) {
                line.push_literal(&text[self.offset..comment.start], self.offset);
                self.offset = comment.end;
                continue;
            }

            line.push_literal(&text[self.offset..literal_end], self.offset);
            let Some(tag) = tag else {
                self.offset = line_end + 1;
                return line;
            };

            if tag.purpose == Purpose::Writes {
                line.push_expression(&text[tag.span.clone()], tag.span.start);
            }
            self.offset = tag.span.end;
        }
    }

    /// The first of the template's own comments that starts in this range, which has no tags.
    fn comment_in(&self, range: Range<usize>) -> Option<Range<usize>> {
        if self.template.tags.is_raw(range.start) {
            return None;
        }

        // In a Go template, braces that open no tag open a comment.
        let (opener, last_words, closer) = match self.template.dialect {
            Dialect::Jinja => ("{#", "#}", "}"),
            Dialect::Go => ("{{", "*/", "}}"),
            Dialect::Terraform => return None,
        };

        let text = &self.template.file.text;
        let start = range.start + text[range].find(opener)?;
        let closing = start + text[start..].find(last_words)?;
        let end = closing + text[closing..].find(closer)? + closer.len();
        Some(start..end)
    }
}
