//! Single- and double-quoted scalars.

use memchr::memchr3;

use super::parser::{OUTSIDE, Parser, Result, is_space};
use super::tree::{Node, OWNED};
use super::{Problem, Span, Style};

impl Parser<'_> {
    /// Reads the scalar that opens at the cursor, and stops right after its closing quote.
    pub fn quoted(&mut self) -> Result<Node> {
        let open = self.pos;
        let quote = self.peek();
        let style = if quote == b'"' {
            Style::DoubleQuoted
        } else {
            Style::SingleQuoted
        };
        let stop = self.next_special(open + 1, quote);
        if self.byte(stop) == quote && (quote == b'"' || self.byte(stop + 1) != quote) {
            self.advance_to(stop + 1);
            return Ok(Node::string(
                style,
                Span::between(open, stop + 1),
                Span::between(open + 1, stop),
                0,
            ));
        }
        let text_start = self.tree.owned.len();
        self.decode(open, quote)?;
        // Text glued to a quote on a later line means that this quote was meant to open another scalar.
        if self.line_start > open && !is_space(self.peek()) && !b",]}:#".contains(&self.peek()) {
            return Err(self.unclosed_quote(open));
        }
        Ok(Node::string(
            style,
            Span::between(open, self.pos),
            Span::between(text_start, self.tree.owned.len()),
            OWNED,
        ))
    }

    /// The next quote, escape or line break.
    #[inline]
    fn next_special(&self, from: usize, quote: u8) -> usize {
        let rest = &self.bytes[from..];
        let escape = if quote == b'"' { b'\\' } else { quote };
        let found = if self.has_returns {
            rest.iter()
                .position(|&byte| byte == quote || byte == escape || byte == b'\n' || byte == b'\r')
        } else {
            memchr3(quote, escape, b'\n', rest)
        };
        from + found.unwrap_or(rest.len())
    }

    fn decode(&mut self, open: usize, quote: u8) -> Result<()> {
        self.pos = open + 1;
        loop {
            let stop = self.next_special(self.pos, quote);
            let text = &self.source[self.pos..stop];
            self.pos = stop;
            match self.peek() {
                0 => return Err(self.unclosed_quote(open)),
                b'\n' | b'\r' => {
                    self.tree.owned.push_str(text.trim_ascii_end());
                    let breaks = self.next_quoted_line(open)?;
                    self.push_fold(breaks);
                }
                b'\\' => {
                    self.tree.owned.push_str(text);
                    self.escape(open)?;
                }
                _ => {
                    self.tree.owned.push_str(text);
                    if quote == b'"' || self.byte(stop + 1) != quote {
                        self.advance_to(stop + 1);
                        return Ok(());
                    }
                    self.tree.owned.push('\'');
                    self.pos += 2;
                }
            }
        }
    }

    fn next_quoted_line(&mut self, open: usize) -> Result<usize> {
        let breaks = self.skip_breaks(OUTSIDE)?;
        if self.pos == self.line_start && self.is_marker(self.pos) {
            return Err(self.unclosed_quote(open));
        }
        Ok(breaks)
    }

    fn escape(&mut self, open: usize) -> Result<()> {
        let start = self.pos;
        let letter = self.byte(start + 1);
        self.pos += 2;
        let decoded = match letter {
            0 => return Err(self.unclosed_quote(open)),
            b'\n' | b'\r' => {
                self.pos = start + 1;
                let breaks = self.next_quoted_line(open)?;
                self.push_breaks(breaks - 1);
                return Ok(());
            }
            b'0' => Some('\0'),
            b'a' => Some('\x07'),
            b'b' => Some('\x08'),
            b't' | b'\t' => Some('\t'),
            b'n' => Some('\n'),
            b'v' => Some('\x0b'),
            b'f' => Some('\x0c'),
            b'r' => Some('\r'),
            b'e' => Some('\x1b'),
            b' ' | b'"' | b'\'' | b'\\' => Some(char::from(letter)),
            b'/' if self.json => Some('/'),
            b'N' => Some('\u{85}'),
            b'_' => Some('\u{a0}'),
            b'L' => Some('\u{2028}'),
            b'P' => Some('\u{2029}'),
            b'x' => self.hex(2).and_then(char::from_u32),
            b'u' if self.json => self.hex(4).map(|unit| self.utf16(unit)),
            b'u' => self.hex(4).and_then(char::from_u32),
            b'U' => self.hex(8).and_then(char::from_u32),
            _ => None,
        };
        let Some(decoded) = decoded else {
            return Err(self.error(
                start,
                "invalid escape in double quotes; double the backslash or use single quotes",
            ));
        };
        self.tree.owned.push(decoded);
        Ok(())
    }

    fn hex(&mut self, digits: usize) -> Option<u32> {
        let text = self.bytes.get(self.pos..self.pos + digits)?;
        let value = text.iter().try_fold(0, |value, &digit| {
            Some(value << 4 | char::from(digit).to_digit(16)?)
        })?;
        self.pos += digits;
        Some(value)
    }

    /// JSON spells astral characters as surrogate pairs. Go reads half a pair as U+FFFD.
    fn utf16(&mut self, unit: u32) -> char {
        let after = self.pos;
        if (0xd800..0xdc00).contains(&unit) && self.bytes[after..].starts_with(b"\\u") {
            self.pos += 2;
            if let Some(low @ 0xdc00..0xe000) = self.hex(4) {
                return self.utf16(0x10000 + ((unit - 0xd800) << 10) + (low - 0xdc00));
            }
            self.pos = after;
        }
        char::from_u32(unit).unwrap_or(char::REPLACEMENT_CHARACTER)
    }

    #[cold]
    fn unclosed_quote(&self, open: usize) -> Box<Problem> {
        self.error(open, "unclosed quote")
    }
}
