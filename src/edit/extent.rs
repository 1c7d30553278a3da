//! How far an entry reaches in a template, where branches that this form does not take may add to it.

use std::ops::Range;

use super::SourceNode;
use crate::template::{Purpose, indent_filter};

impl<'a> SourceNode<'a> {
    /// From the start of its first line to the start of the line after it.
    pub fn lines(self) -> Range<usize> {
        let entry = self.entry();
        self.line_start(entry.start)..self.next_line(entry.end)
    }

    /// Where the line after it starts, counting the lines that other branches and expressions add to it.
    pub fn end_in_any_branch(self) -> usize {
        let (mut offset, text) = (self.lines().end, self.text());
        if self.dialect().is_none() || self.is_in_flow() {
            return offset;
        }
        let column = self.column(self.entry().start);
        let (mut end, is_root) = (offset, self.parent().is_none());
        // A list may stand level with its key.
        let may_hold_items =
            self.key().is_some() && (self.0.is_list() || !self.0.exists() || self.0.is_splice());
        for line in text[offset..].split_inclusive('\n') {
            if line.starts_with("---") || line.starts_with("...") {
                break;
            }
            match self.content(offset..offset + line.len()) {
                None => {}
                Some((indent, may_be_item))
                    if is_root
                        || indent > column
                        || indent == column && may_be_item && may_hold_items =>
                {
                    end = offset + line.len();
                }
                Some(_) => break,
            }
            offset += line.len();
        }
        end
    }

    /// Its lines in every branch, up to the end of the blocks that start among them. `None` if it has no such block,
    /// or if one of them also writes something else, or defines a name.
    pub fn lines_with_blocks(self) -> Option<Range<usize>> {
        if self.dialect().is_none() || self.is_in_flow() {
            return None;
        }

        let tags = self.tags();
        let start = self.lines().start;
        let content_end = self.end_in_any_branch();
        let end = self.outside_blocks(content_end, tags.depth(start));

        let has = |purpose| {
            tags.within(&(start..end))
                .iter()
                .any(|tag| tag.purpose == purpose)
        };
        if !has(Purpose::Steers) || has(Purpose::Defines) || !tags.are_whole_in(&(start..end)) {
            return None;
        }

        let mut offset = content_end;
        while offset < end {
            let next = self.next_line(offset);
            if self.content(offset..next).is_some() {
                return None;
            }
            offset = next;
        }
        Some(start..end)
    }

    /// From its key or its dash to the end of its value, or of the last block inside it.
    pub fn entry_with_blocks(self) -> Range<usize> {
        let entry = self.entry();
        match self.lines_with_blocks() {
            Some(lines) => entry.start..lines.end,
            None => entry,
        }
    }

    /// How far a line's output is indented, and whether it may start a list item. `None` if it has no output.
    fn content(self, line: Range<usize>) -> Option<(usize, bool)> {
        let text = &self.text()[line.clone()];
        let (mut rest, indent) = (text.trim_start(), text.len() - text.trim_start().len());
        for tag in self.tags().within(&line) {
            if tag.span.start > line.end - rest.len() {
                break;
            }
            if tag.purpose == Purpose::Writes {
                return Some((
                    indent.max(indent_filter(&self.text()[tag.span.clone()])),
                    true,
                ));
            }
            rest = self.text()[tag.span.end.min(line.end)..line.end].trim_start();
        }
        let is_comment = ["#", "{#", "{{/*", "{{- /*"]
            .iter()
            .any(|start| rest.starts_with(start));
        (!rest.is_empty() && !is_comment).then_some((indent, rest.starts_with('-')))
    }

    /// How many blocks of its template are around all of a collection's children.
    pub fn depth(self) -> usize {
        let tags = self.tags();
        match self.parent() {
            Some(_) => tags
                .depth(self.entry().start)
                .min(tags.depth(self.range().start)),
            None => self
                .children()
                .iter()
                .map(|child| tags.depth(child.entry().start))
                .min()
                .unwrap_or(0),
        }
    }

    /// The tags that open the blocks around a document, the outermost first.
    pub fn switches(self) -> Vec<&'a str> {
        let (tags, start) = (self.tags(), self.range().start);
        let opening = (0..self.depth()).map(|depth| tags.enter(start, depth));
        opening
            .filter_map(|at| Some(&self.text()[tags.within(&(at..at + 1)).first()?.span.clone()]))
            .collect()
    }

    /// The place after a child that is in no block of its collection. If a block around the child goes on past the
    /// collection's end, the place before that block.
    pub fn gap_beside(self, child: Self) -> usize {
        let (end, start, depth) = (child.end_in_any_branch(), child.entry().start, self.depth());
        let (after, column) = (self.outside_blocks(end, depth), self.column(start));
        let mut lines = self.text()[end..after]
            .split_inclusive('\n')
            .scan(end, |offset, line| {
                *offset += line.len();
                Some(*offset - line.len()..*offset)
            });
        let leaves = lines.any(|line| {
            self.content(line).is_some_and(|(indent, is_item)| {
                indent < column || indent == column && self.0.is_list() && !is_item
            })
        });
        if leaves {
            self.line_start(self.tags().enter(start, depth))
        } else {
            after
        }
    }

    /// Whether a conditional inside its collection decides on it.
    pub fn is_switched(self) -> bool {
        self.parent()
            .is_some_and(|parent| self.tags().depth(self.entry().start) > parent.depth())
    }

    /// The start of the first line, from this one on, that is in no more than `depth` blocks.
    pub fn outside_blocks(self, mut line_start: usize, depth: usize) -> usize {
        loop {
            match self.tags().leave(line_start, depth) {
                after if after == line_start => return line_start,
                after => line_start = self.next_line(after),
            }
        }
    }
}
