//! Just enough YAML, a line at a time, to know whether a place is inside a scalar.

use super::terraform::is_directive;
use crate::text::indentation;

/// The scalar that the last line left open.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Open {
    #[default]
    Nothing,
    Plain,
    Quoted(u8),
    /// With the indentation of its content, once a line has set it.
    Block(Option<usize>),
}

#[derive(Default)]
pub struct Layout {
    pub open: Open,
    /// The least indentation of a line that belongs to the current value.
    pub floor: usize,
    flow_depth: usize,
}

impl Layout {
    /// Reads one line. Returns true, and skips the rest of it, if a template tag stands outside any string.
    pub fn feed(&mut self, line: &str) -> bool {
        let line = line.trim_ascii_end();
        let mut at = indentation(line);
        if line.is_empty() {
            return false;
        }
        if (line.starts_with("---") || line.starts_with("...")) && ends_token(line.as_bytes(), 3) {
            *self = Self::default();
            at = 3;
        }
        match self.open {
            Open::Block(content) if at >= content.unwrap_or(self.floor) => {
                self.open = Open::Block(content.or(Some(at)));
                return false;
            }
            Open::Plain if at >= self.floor.max(1) && !line[at..].starts_with('#') => return false,
            Open::Quoted(quote) => at = self.skip_quoted(line.as_bytes(), at, quote),
            _ => self.open = Open::Nothing,
        }
        self.tokens(line.as_bytes(), at)
    }

    fn tokens(&mut self, line: &[u8], mut at: usize) -> bool {
        let mut node_start = None;
        while let Some(&byte) = line.get(at) {
            let start = at;
            let in_flow = self.flow_depth > 0;
            at += 1;
            match byte {
                b' ' | b'\t' => continue,
                b'#' => {
                    self.open = Open::Nothing;
                    break;
                }
                b'{' if is_tag(&line[start..]) => return true,
                b'%' if is_directive(&line[start..]) => return true,
                b'{' | b'[' => self.flow_depth += 1,
                b'}' | b']' if in_flow => self.flow_depth -= 1,
                b',' | b':' if in_flow => {}
                b'-' | b'?' | b':' if !in_flow && ends_token(line, at) => {
                    self.floor = node_start.take().unwrap_or(start) + 1;
                    self.open = Open::Nothing;
                    continue;
                }
                b'"' | b'\'' => at = self.skip_quoted(line, at, byte),
                b'|' | b'>' if !in_flow => {
                    let digit = line[at..].iter().take(2).find(|byte| byte.is_ascii_digit());
                    let content =
                        digit.map(|digit| self.floor.saturating_sub(1) + usize::from(digit - b'0'));
                    self.open = Open::Block(content);
                    return line[at..].trim_ascii_start().starts_with(b"{");
                }
                b'&' | b'!' if !in_flow => {
                    at += line[at..].iter().take_while(|&&byte| byte != b' ').count()
                }
                _ => {
                    at = skip_plain(line, at, in_flow);
                    self.open = if in_flow { Open::Nothing } else { Open::Plain };
                }
            }
            node_start.get_or_insert(start);
        }
        false
    }

    fn skip_quoted(&mut self, line: &[u8], mut at: usize, quote: u8) -> usize {
        self.open = Open::Quoted(quote);
        while let Some(&byte) = line.get(at) {
            at += if byte == b'\\' && quote == b'"' { 2 } else { 1 };
            // A doubled single quote reads as two strings side by side, which comes to the same.
            if byte == quote {
                self.open = Open::Nothing;
                break;
            }
        }
        at
    }
}

fn ends_token(line: &[u8], at: usize) -> bool {
    matches!(line.get(at), None | Some(b' ' | b'\t'))
}

fn skip_plain(line: &[u8], from: usize, in_flow: bool) -> usize {
    let ends = |&at: &usize| match line[at] {
        b':' => ends_token(line, at + 1),
        b'#' => ends_token(line, at - 1),
        b',' | b'[' | b']' | b'{' | b'}' => in_flow,
        _ => false,
    };
    (from..line.len()).find(ends).unwrap_or(line.len())
}

fn is_tag(text: &[u8]) -> bool {
    match text.get(1) {
        Some(b'%' | b'#') => true,
        // `{{a: b}: c}` is a mapping as a key.
        Some(b'{') => {
            text.iter()
                .take(200)
                .skip_while(|&&byte| byte != b'}')
                .nth(1)
                != Some(&b':')
        }
        _ => false,
    }
}
