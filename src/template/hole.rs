//! Markers for unknown values. They carry their expression, and are safe in any YAML scalar, key or JSON string.

use std::borrow::Cow;
use std::fmt::Write;

/// Starts a marker. Like the two below it is a Unicode noncharacter, which real text has no use for.
pub const OPEN: char = '\u{FDD0}';
/// Ends a marker.
pub const CLOSE: char = '\u{FDD1}';
/// Stands between `#` and a marker on a line that stands for unknown lines.
pub const SPLICE: char = '\u{FDD2}';

/// The marker for an expression, given without its braces. An empty expression makes an anonymous hole.
pub fn marker(expression: &str) -> String {
    let mut marker = String::with_capacity(expression.len() + 6);
    marker.push(OPEN);
    for (index, word) in expression.split_whitespace().enumerate() {
        if index > 0 {
            marker += "%20";
        }
        for byte in word.bytes() {
            if byte.is_ascii_alphanumeric() || matches!(byte, b'.' | b'_') {
                marker.push(char::from(byte));
            } else {
                let _ = write!(marker, "%{byte:02X}");
            }
        }
    }
    marker.push(CLOSE);
    marker
}

/// Whether the text holds a marker.
pub fn has_holes(text: &str) -> bool {
    text.contains(OPEN)
}

/// A run of known text, or a hole with its expression still encoded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Piece<'a> {
    Literal(&'a str),
    Hole(&'a str),
}

impl Piece<'_> {
    pub fn has_words(&self) -> bool {
        matches!(self, Self::Literal(text) if text.contains(char::is_alphanumeric))
    }
}

/// Splits text at its markers. No literal is empty.
pub fn pieces(text: &str) -> Vec<Piece<'_>> {
    let mut pieces = Vec::new();
    let mut rest = text;
    while let Some((before, after)) = rest.split_once(OPEN)
        && let Some((encoded, after)) = after.split_once(CLOSE)
    {
        if !before.is_empty() {
            pieces.push(Piece::Literal(before));
        }
        pieces.push(Piece::Hole(encoded));
        rest = after;
    }
    if !rest.is_empty() {
        pieces.push(Piece::Literal(rest));
    }
    pieces
}

/// The expression of a [`Piece::Hole`].
pub fn decode(encoded: &str) -> String {
    let mut bytes = Vec::with_capacity(encoded.len());
    let mut at = 0;
    while let Some(&byte) = encoded.as_bytes().get(at) {
        let digits = encoded.get(at + 1..at + 3).filter(|_| byte == b'%');
        let escaped = digits.and_then(|digits| u8::from_str_radix(digits, 16).ok());
        bytes.push(escaped.unwrap_or(byte));
        at += if escaped.is_some() { 3 } else { 1 };
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

/// The text as a user should see it, with each marker as `{{ expression }}`.
pub fn display(text: &str) -> Cow<'_, str> {
    if !has_holes(text) {
        return Cow::Borrowed(text);
    }
    let mut shown = String::with_capacity(text.len());
    for piece in pieces(text) {
        match piece {
            Piece::Literal(text) => {
                shown += text
                    .strip_suffix(SPLICE)
                    .map_or(text, |text| text.strip_suffix('#').unwrap_or(text));
            }
            Piece::Hole("") => shown += "{{ … }}",
            Piece::Hole(encoded) => shown += &format!("{{{{ {} }}}}", decode(encoded)),
        }
    }
    Cow::Owned(shown)
}
