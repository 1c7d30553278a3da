//! Unquoted scalars.

use super::parser::{OUTSIDE, Parser, Result, is_space};
use super::tree::{Node, OWNED};
use super::{Span, Style};

const ONES: u64 = u64::from_le_bytes([1; 8]);

/// Sets the top bit of the first byte below `limit`. Bits above that one are not reliable.
#[inline]
fn below(word: u64, limit: u8) -> u64 {
    word.wrapping_sub(ONES * u64::from(limit)) & !word & (ONES << 7)
}

#[inline]
fn equal(word: u64, byte: u8) -> u64 {
    below(word ^ (ONES * u64::from(byte)), 1)
}

impl Parser<'_> {
    #[inline(always)]
    pub fn at_plain(&self, flow: bool) -> bool {
        match self.peek() {
            b'a'..=b'z' => true,
            b'-' => !is_space(self.byte(self.pos + 1)),
            b'?' | b':' => !flow && !is_space(self.byte(self.pos + 1)),
            b',' | b'[' | b']' | b'{' | b'}' | b'#' | b'&' | b'*' | b'!' | b'|' | b'>' => false,
            b'\'' | b'"' | b'%' | b'@' | b'`' => false,
            byte => !is_space(byte),
        }
    }

    /// The first byte from `at` that might end plain text in block context.
    #[inline(always)]
    fn next_candidate(&self, mut at: usize) -> usize {
        while let Some(word) = self.word(at) {
            let found = below(word, b' ') | equal(word, b':') | equal(word, b'#');
            if found != 0 {
                return at + found.trailing_zeros() as usize / 8;
            }
            at += 8;
        }
        self.after(at, |byte| byte >= b' ' && byte != b':' && byte != b'#')
    }

    /// Finds where the plain text at `start` ends on this line, and the offset of what stopped it.
    #[inline(always)]
    fn segment(&self, start: usize, flow: bool) -> (usize, usize) {
        let mut stop = start;
        loop {
            stop = if flow {
                self.after(stop, |byte| {
                    byte >= b' '
                        && !matches!(byte, b':' | b'#' | b',' | b'?' | b'[' | b']' | b'{' | b'}')
                })
            } else {
                self.next_candidate(stop)
            };
            match self.byte(stop) {
                b':' if !is_space(self.byte(stop + 1)) => stop += 1,
                b'#' if stop > start && !is_space(self.byte(stop - 1)) => stop += 1,
                b'\t' => stop += 1,
                _ => break,
            }
        }
        let mut end = stop;
        while end > start && is_space(self.byte(end - 1)) {
            end -= 1;
        }
        (end, stop)
    }

    /// Reads the first line of a plain scalar, leaving the cursor on what stopped it.
    #[inline(always)]
    pub fn plain_line(&mut self, flow: bool) -> Node {
        let (end, stop) = self.segment(self.pos, flow);
        let span = Span::between(self.pos, end);
        self.advance_to(end);
        self.pos = stop;
        Node::string(Style::Plain, span, span, 0)
    }

    /// Reads the lines that continue `node` in block context, and moves to the next token.
    #[inline(always)]
    pub fn finish_plain(&mut self, node: &mut Node, indent: isize) -> Result<()> {
        if self.peek() == b'\n' {
            let line = self.pos + 1;
            let token = self.after_spaces(line);
            let column = (token - line) as isize;
            if column <= indent && self.byte(token) > b'.' {
                (self.line_start, self.pos, self.column, self.fresh) = (line, token, column, true);
                return Ok(());
            }
        }
        self.plain_continuation(node, indent, false)?;
        self.skip(true)
    }

    /// Folds further lines into `node`, in a block collection indented by `indent`.
    pub fn plain_continuation(&mut self, node: &mut Node, indent: isize, flow: bool) -> Result<()> {
        while matches!(self.peek(), b'\n' | b'\r') {
            let breaks = self.skip_breaks(if flow && self.json { OUTSIDE } else { indent })?;
            let start = self.pos;
            let column = (start - self.line_start) as isize;
            if (!flow && column <= indent) || (column == 0 && self.is_marker(start)) {
                break;
            }
            let (end, stop) = self.segment(start, flow);
            if end == start {
                break;
            }
            if !node.has(OWNED) {
                self.tree
                    .replace_text(node, &self.source[node.low as usize..node.high as usize]);
            }
            self.push_fold(breaks);
            self.tree.owned.push_str(&self.source[start..end]);
            node.high = self.tree.owned.len() as u32;
            node.span.end = end as u32;
            self.advance_to(end);
            self.pos = stop;
        }
        Ok(())
    }

    /// Moves past line breaks and blanks, and counts the breaks. A tab must be deeper than `indent`.
    pub fn skip_breaks(&mut self, indent: isize) -> Result<usize> {
        let mut breaks = 0;
        while matches!(self.peek(), b'\n' | b'\r') {
            breaks += 1;
            self.line_start = self.after_break(self.pos);
            self.pos = self.after_spaces(self.line_start);
            if self.peek() == b'\t' {
                if (self.pos - self.line_start) as isize <= indent {
                    return Err(self.tab(self.pos));
                }
                self.pos = self.after_blanks(self.pos);
            }
        }
        self.fresh = true;
        Ok(breaks)
    }

    /// One line break folds to a space; of several, the first is dropped.
    pub fn push_fold(&mut self, breaks: usize) {
        if breaks == 1 {
            self.tree.owned.push(' ')
        } else {
            self.push_breaks(breaks - 1)
        }
    }

    pub fn push_breaks(&mut self, count: usize) {
        for _ in 0..count {
            self.tree.owned.push('\n');
        }
    }
}
