//! A string in the user's files that is written as a literal block (`key: |`), with each of its lines traced to a line
//! of its file.
//!
//! In a template the two differ: the file has expressions where the string has their values, or holes (markers for
//! values that are not known), and statements such as `{% if %}` stand between the lines. This file removes single
//! lines safely, and finds where new lines can go.

use std::ops::Range;

use crate::edit::{Editor, Refusal, SourceNode};
use crate::template::{Purpose, hole};
use crate::text::indentation;
use crate::yaml::{Span, Style};

/// A literal block. Its methods take the index of a line of the string.
pub struct LiteralBlock<'a> {
    source: SourceNode<'a>,
    /// The lines of the string.
    pub lines: Vec<&'a str>,
    /// For each of those, the bytes of the file's line without its break.
    file_lines: Vec<Range<usize>>,
}

impl<'a> LiteralBlock<'a> {
    /// `None` if the scalar is not a literal block, or if one of its lines cannot be found in the file.
    pub fn of(source: SourceNode<'a>) -> Option<Self> {
        if source.0.style() != Style::Literal {
            return None;
        }

        let document = source.0.document();
        let header_start = source.0.span().start;
        let from_header = document.text.get(header_start as usize..)?;
        let lines: Vec<&str> = source.0.text().lines().collect();

        // The first line of the string follows the line break after the `|`.
        let mut file_lines = Vec::with_capacity(lines.len());
        for (line_break, _) in from_header.match_indices('\n').take(lines.len()) {
            let start = header_start + line_break as u32 + 1;
            let first_byte = Span {
                start,
                end: start + 1,
            };
            let line_number = document.provenance.place(first_byte).line();
            file_lines.push(source.file().line_range(line_number));
        }

        if file_lines.len() != lines.len() {
            return None;
        }
        Some(Self {
            source,
            lines,
            file_lines,
        })
    }

    /// A line as the file has it.
    fn file_text(&self, index: usize) -> &'a str {
        &self.source.text()[self.file_lines[index].clone()]
    }

    /// The bytes of a line in the file, with its break.
    fn whole_line(&self, index: usize) -> Range<usize> {
        let line = &self.file_lines[index];
        line.start..self.source.next_line(line.end)
    }

    /// How many spaces the file puts before each line of the string.
    pub fn margin(&self) -> usize {
        let Some(index) = self.line_to_measure() else {
            return 0;
        };
        indentation(self.file_text(index)).saturating_sub(indentation(self.lines[index]))
    }

    /// The first line that the file has just as the string does, or else simply the first line. Blank lines do not
    /// count.
    fn line_to_measure(&self) -> Option<usize> {
        let mut first_with_text = None;

        for (index, line) in self.lines.iter().enumerate() {
            if line.trim().is_empty() {
                continue;
            }
            if self.file_text(index).trim() == line.trim() {
                return Some(index);
            }
            first_with_text.get_or_insert(index);
        }
        first_with_text
    }

    /// Removes a line, unless a template expression writes part of it.
    pub fn remove(&self, index: usize, editor: &mut Editor<'a>) -> Result<(), Refusal> {
        let line = &self.file_lines[index];
        let tags = self.source.tags();

        let has_only_escapes = !tags.within(line).is_empty() && tags.is_literal(line);
        if !has_only_escapes
            && normalized_line(self.file_text(index)) != normalized_line(self.lines[index])
        {
            return Err(Refusal("it is on a line with a template expression"));
        }

        editor.splice(self.source, self.whole_line(index), String::new())
    }

    /// Removes a line together with the expressions in it. Refuses if the line also has a statement such as `{% if %}`.
    pub fn remove_with_expressions(
        &self,
        index: usize,
        editor: &mut Editor<'a>,
    ) -> Result<(), Refusal> {
        let tags = self.source.tags().within(&self.file_lines[index]);
        let has_statement = tags.iter().any(|tag| tag.purpose != Purpose::Writes);
        if !hole::has_holes(self.lines[index]) || has_statement {
            return self.remove(index, editor);
        }

        editor.splice_with_tags(self.source, self.whole_line(index), String::new())
    }

    /// Makes a line end with a comma, or without one.
    pub fn set_trailing_comma(
        &self,
        index: usize,
        has_comma: bool,
        editor: &mut Editor<'a>,
    ) -> Result<(), Refusal> {
        let end = self.file_lines[index].end;
        let start = if self.lines[index].ends_with(',') {
            end - 1
        } else {
            end
        };

        let comma = if has_comma { "," } else { "" };
        editor.splice(self.source, start..end, comma.to_owned())
    }

    /// Gives a line of the string this many spaces at its start.
    pub fn set_indent(
        &self,
        index: usize,
        width: usize,
        editor: &mut Editor<'a>,
    ) -> Result<(), Refusal> {
        let start = self.offset_of(index);
        let old_width = indentation(self.file_text(index));
        let new_width = (old_width + width).saturating_sub(indentation(self.lines[index]));

        editor.splice(self.source, start..start + old_width, " ".repeat(new_width))
    }

    /// Inserts whole lines, which are indented already, at an offset of the file.
    pub fn insert(
        &self,
        offset: usize,
        lines: &str,
        editor: &mut Editor<'a>,
    ) -> Result<(), Refusal> {
        let text = editor.formatter(self.source, offset).lines_of_text(lines);
        editor.splice(self.source, offset..offset, text)
    }

    /// The offset in the file at which a line starts.
    pub fn offset_of(&self, index: usize) -> usize {
        self.file_lines[index].start
    }

    /// The first offset after a line where new lines would not depend on an `if` or a loop within the block.
    pub fn offset_after(&self, index: usize) -> usize {
        let next_line = self.source.next_line(self.file_lines[index].end);
        self.source.outside_blocks(next_line, self.depth())
    }

    /// The last offset before a line where new lines would not depend on an `if` or a loop within the block.
    pub fn offset_before(&self, index: usize) -> usize {
        let outside = self
            .source
            .tags()
            .enter(self.offset_of(index), self.depth());
        self.source.line_start(outside)
    }

    /// How many of the template's `if`s and loops are around the block itself.
    fn depth(&self) -> usize {
        self.source.tags().depth(self.source.range().start)
    }
}

/// A line without its white space, and without the comma that JSON needs when another line follows.
pub fn normalized_line(line: &str) -> String {
    let without_comma = line.trim_end().trim_end_matches(',');
    without_comma.split_whitespace().collect()
}
