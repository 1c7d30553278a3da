//! Faults that lie in the characters rather than the grammar.

use memchr::{memmem, memrchr};

use super::parser::{Parser, Result};
use super::tree::Node;
use super::{Problem, ProblemKind};

/// Characters that look like a space, or like nothing, but are text to YAML.
fn is_invisible(character: char) -> bool {
    (!character.is_ascii() && character.is_whitespace())
        || matches!(
            character,
            '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}'
        )
}

impl Parser<'_> {
    /// Refuses control characters in the rest of the chunk, and notes which rarer characters it has.
    pub fn survey(&mut self) -> Result<()> {
        const BLOCK: usize = 128;
        for (index, block) in self.bytes[self.pos..].chunks(BLOCK).enumerate() {
            // With no early exit, this compiles to vector instructions.
            let is_unusual = |byte: u8| (byte.wrapping_sub(b' ') > b'~' - b' ') & (byte != b'\n');
            if block
                .iter()
                .fold(0, |any, &byte| any | u8::from(is_unusual(byte)))
                == 0
            {
                continue;
            }
            for (offset, _) in block
                .iter()
                .enumerate()
                .filter(|&(_, &byte)| is_unusual(byte))
            {
                let at = self.pos + index * BLOCK + offset;
                match self.bytes[at..] {
                    [b'\t', ..] => {}
                    [b'\r', ..] => self.has_returns = true,
                    [0x7f..=0xff, ..] if self.json => self.ascii = false,
                    [0x1b, b'[', ..] => {
                        return Err(self.error(at, "terminal colour codes are not allowed"));
                    }
                    [0..=0x1f | 0x7f, ..]
                    | [0xc2, 0x80..=0x84 | 0x86..=0x9f, ..]
                    | [0xef, 0xbf, 0xbe | 0xbf, ..] => {
                        return Err(self.error(at, "control characters are not allowed"));
                    }
                    _ => self.ascii = false,
                }
            }
        }
        Ok(())
    }

    /// Refuses plain text, where a key could stand, that only looks indented or only looks like `key: value`.
    pub fn check_invisible(&self, node: &Node) -> Result<()> {
        self.invisible_in(node.span.start as usize, node.span.end as usize)
            .map_or(Ok(()), Err)
    }

    fn invisible_in(&self, start: usize, end: usize) -> Option<Box<Problem>> {
        let text = self
            .source
            .get(start..end)
            .filter(|text| !text.is_ascii())?;
        let (offset, character) = text
            .char_indices()
            .find(|&(_, next)| next == ' ' || is_invisible(next))?;
        let place = match &text[..offset] {
            _ if character == ' ' => return None,
            "" => "is used as indentation",
            "-" => "follows a dash",
            before if before.ends_with(':') => "follows a colon",
            _ => return None,
        };
        let name = if character == '\u{a0}' {
            "a non-breaking space"
        } else {
            "an invisible character"
        };
        let message = format!(
            "{name} (U+{:04X}) {place}; YAML needs an ordinary space",
            u32::from(character)
        );
        Some(self.error(start + offset, &message))
    }

    /// The token at the cursor cannot start a node.
    #[cold]
    pub fn unexpected(&self) -> Box<Problem> {
        let message = match self.peek() {
            b'-' => "a list item must start on its own line; quote a value that starts with `- `"
                .to_owned(),
            b'`' if self.bytes[self.pos..].starts_with(b"```") => {
                "a Markdown code fence is not YAML".to_owned()
            }
            b':' => "a key is missing before this `:`".to_owned(),
            byte => format!(
                "unexpected `{}`; quote a value that starts with it",
                char::from(byte)
            ),
        };
        self.error(self.pos, &message)
    }

    /// Replaces a syntax error that is only a symptom with its cause, in the document that begins at `start`.
    #[cold]
    pub fn root_cause(&self, problem: Box<Problem>, start: usize) -> Box<Problem> {
        if problem.kind != ProblemKind::Syntax {
            return problem;
        }
        let at = (problem.span.start as usize).max(start);
        let line = memrchr(b'\n', &self.bytes[start..at]).map_or(start, |found| start + found + 1);
        let text = self.after_blanks(line);
        self.merge_conflict(start)
            .or_else(|| self.invisible_in(text, self.line_end(text)))
            .unwrap_or(problem)
    }

    fn merge_conflict(&self, start: usize) -> Option<Box<Problem>> {
        // A conflict may span documents, so any of its markers can be the first in this one.
        let first = ["<<<<<<<", "=======", ">>>>>>>"]
            .into_iter()
            .filter_map(|marker| {
                memmem::find_iter(&self.bytes[start..], marker)
                    .map(|at| start + at)
                    .find(|&at| {
                        (at == start || self.byte(at - 1) == b'\n')
                            && self.byte(at + marker.len()) <= b' '
                    })
            });
        first
            .min()
            .map(|at| self.error(at, "unresolved merge conflict marker"))
    }
}
