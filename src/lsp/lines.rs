//! Between byte offsets and the protocol's positions, which count UTF-16 units and end a line at LF, CRLF or CR.

use std::ops;

use lsp_types::{Position, Range};

pub struct Lines<'a> {
    text: &'a str,
    starts: Vec<usize>,
}

fn line_starts(text: &str) -> impl Iterator<Item = usize> {
    let ends = memchr::memchr2_iter(b'\n', b'\r', text.as_bytes())
        .filter(|&at| !text[at..].starts_with("\r\n"));
    std::iter::once(0).chain(ends.map(|at| at + 1))
}

/// A position past the end of its line or of the text stands for that end.
pub fn offset(text: &str, position: Position) -> usize {
    let start = line_starts(text)
        .nth(position.line as usize)
        .unwrap_or(text.len());
    let mut units = 0;
    let is_reached = |character: char| {
        units += character.len_utf16();
        units > position.character as usize || matches!(character, '\n' | '\r')
    };
    text[start..]
        .find(is_reached)
        .map_or(text.len(), |at| start + at)
}

impl<'a> Lines<'a> {
    pub fn new(text: &'a str) -> Self {
        Self {
            text,
            starts: line_starts(text).collect(),
        }
    }

    fn position(&self, offset: usize) -> Position {
        let offset = (0..=offset.min(self.text.len()))
            .rfind(|at| self.text.is_char_boundary(*at))
            .unwrap_or(0);
        let line = self.starts.partition_point(|start| *start <= offset) - 1;
        let before = self.text[self.starts[line]..offset].trim_end_matches('\r');
        Position::new(line as u32, before.encode_utf16().count() as u32)
    }

    pub fn range(&self, bytes: ops::Range<usize>) -> Range {
        Range::new(self.position(bytes.start), self.position(bytes.end))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXT: &str = "a: é😀x\r\nb\rc\n";

    #[test]
    fn offsets_and_positions_agree() {
        for (at, line, character) in [
            (0, 0, 0),
            (5, 0, 4),
            (9, 0, 6),
            (10, 0, 7),
            (12, 1, 0),
            (14, 2, 0),
            (16, 3, 0),
        ] {
            assert_eq!(
                Lines::new(TEXT).position(at),
                Position::new(line, character)
            );
            assert_eq!(offset(TEXT, Position::new(line, character)), at);
        }
    }

    #[test]
    fn a_position_that_is_not_there_gives_the_nearest() {
        let offsets = [(0, 5), (0, 99), (9, 0)]
            .map(|(line, character)| offset(TEXT, Position::new(line, character)));
        assert_eq!(offsets, [5, 10, TEXT.len()]);
    }
}
