//! Block scalars: `|` and `>`.

use super::parser::{Parser, Result};
use super::tree::{Node, OWNED};
use super::{Span, Style};

#[derive(Clone, Copy, PartialEq)]
enum Chomp {
    Strip,
    Clip,
    Keep,
}

impl Parser<'_> {
    /// Reads the scalar whose header is at the cursor, inside a collection indented by `outer`.
    pub fn block_scalar(&mut self, outer: isize) -> Result<Node> {
        let start = self.pos;
        let style = if self.peek() == b'|' {
            Style::Literal
        } else {
            Style::Folded
        };
        let (chomp, step) = self.header()?;
        let indent = match step {
            Some(step) => outer.max(0) as usize + step,
            None => self.detect_indent()?.max((outer + 1) as usize).max(1),
        };
        let text_start = self.tree.owned.len();
        // Whether the previous line of text may be folded, once there is one.
        let mut previous = None;
        let mut breaks = 0;
        loop {
            self.line_start = self.pos;
            self.pos = self.after_spaces(self.pos).min(self.pos + indent);
            match self.peek() {
                0 => break,
                b'\n' | b'\r' => {}
                b'\t' if self.pos - self.line_start < indent => return Err(self.tab(self.pos)),
                _ if self.pos - self.line_start < indent => break,
                first => {
                    let folds = style == Style::Folded && !matches!(first, b' ' | b'\t');
                    if folds && previous == Some(true) {
                        self.push_fold(breaks)
                    } else {
                        self.push_breaks(breaks)
                    }
                    (previous, breaks) = (Some(folds), 0);
                    let end = self.line_end(self.pos);
                    self.tree.owned.push_str(&self.source[self.pos..end]);
                    self.advance_to(end);
                    if end == self.bytes.len() {
                        break;
                    }
                }
            }
            breaks += 1;
            self.pos = self.after_break(self.pos);
        }
        match chomp {
            Chomp::Keep => self.push_breaks(breaks),
            Chomp::Clip if previous.is_some() => self.push_breaks(breaks.min(1)),
            _ => {}
        }
        self.fresh = true;
        self.skip(false)?;
        let text = Span::between(text_start, self.tree.owned.len());
        Ok(Node::string(
            style,
            Span::between(start, self.last_end),
            text,
            OWNED,
        ))
    }

    /// Reads the chomping and indentation indicators, and moves to the next line.
    fn header(&mut self) -> Result<(Chomp, Option<usize>)> {
        let (mut chomp, mut step) = (Chomp::Clip, None);
        loop {
            self.advance_to(self.pos + 1);
            match self.peek() {
                b'-' if chomp == Chomp::Clip => chomp = Chomp::Strip,
                b'+' if chomp == Chomp::Clip => chomp = Chomp::Keep,
                digit @ b'1'..=b'9' if step.is_none() => step = Some(usize::from(digit - b'0')),
                _ => break,
            }
        }
        self.pos = self.after_blanks(self.pos);
        if self.peek() == b'#' {
            self.pos = self.line_end(self.pos);
        }
        match self.peek() {
            0 => {}
            b'\n' | b'\r' => self.pos = self.after_break(self.pos),
            _ => {
                return Err(self.error(
                    self.pos,
                    "text after `|` or `>` must start on the next line, or be quoted",
                ));
            }
        }
        Ok((chomp, step))
    }

    /// The deepest indentation up to the first line of text: in go-yaml, blank lines count.
    fn detect_indent(&self) -> Result<usize> {
        let (mut line, mut deepest) = (self.pos, 0);
        loop {
            let text = self.after_spaces(line);
            deepest = deepest.max(text - line);
            match self.byte(text) {
                b'\n' | b'\r' => line = self.after_break(text),
                b'\t' => return Err(self.tab(text)),
                _ => return Ok(deepest),
            }
        }
    }
}
