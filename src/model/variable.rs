//! `${NAME}` and braces in a string. They are data, which another tool may replace before the object is applied.

use std::borrow::Cow;

use super::pattern;
use crate::template::hole::{self, Piece};

/// Why an error is only a warning.
pub const UNLESS_REPLACED: &str = "unless the variable in it is replaced before it is applied";

const OPENERS: [&str; 3] = ["${", "{{", "{%"];

pub fn is_in(text: &str) -> bool {
    matches!(as_holes(text), Cow::Owned(_))
}

/// Whether a hole's expression is one that [`as_holes`] made.
pub fn is_expression(expression: &str) -> bool {
    OPENERS.iter().any(|opener| expression.starts_with(opener))
}

/// The text with a hole for each variable.
pub fn as_holes(text: &str) -> Cow<'_, str> {
    let (mut holed, mut copied) = (String::new(), 0);
    for brace in memchr::memchr_iter(b'{', text.as_bytes()) {
        let start = brace - usize::from(text[..brace].ends_with('$'));
        if start < copied || !is_expression(&text[start..]) {
            continue;
        }
        // What stands between two statements may be left out.
        let length = if is_statement(&text[start..]) {
            text[brace..].rfind('}')
        } else {
            closing(&text[brace..])
        };
        let Some(length) = length else { break };
        holed.extend([
            &text[copied..start],
            &hole::marker(&text[start..=brace + length]),
        ]);
        copied = brace + length + 1;
    }
    if copied == 0 {
        text.into()
    } else {
        (holed + &text[copied..]).into()
    }
}

/// The text with each hole that stands for a `${NAME}` written as that again.
pub fn from_holes(text: &str) -> String {
    let mut written = String::with_capacity(text.len());

    for piece in hole::pieces(text) {
        match piece {
            Piece::Literal(literal) => written += literal,
            Piece::Hole(encoded) => match hole::decode(encoded) {
                expression if expression.starts_with("${") => written += &expression,
                _ => written += "${UNKNOWN}",
            },
        }
    }
    written
}

/// Whether some values for the variables and holes on either side make the two equal.
pub fn may_equal(a: &str, b: &str) -> bool {
    pattern::may_equal(&as_holes(a), &as_holes(b))
}

fn is_statement(tag: &str) -> bool {
    let inside = tag
        .strip_prefix("{{")
        .map(|rest| rest.trim_start_matches(['-', ' ']));
    tag.starts_with("{%")
        || inside.is_some_and(|inside| {
            ["if ", "with ", "range "]
                .iter()
                .any(|w| inside.starts_with(w))
        })
}

/// Where the brace that the text starts with is closed.
fn closing(text: &str) -> Option<usize> {
    let mut depth = 0;
    text.bytes().position(|byte| {
        depth += i64::from(byte == b'{') - i64::from(byte == b'}');
        depth == 0
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_variable_ends_at_its_own_brace() {
        assert!(may_equal("a-${B:-${C}}-d", "a-x-d") && !may_equal("a-${B:-${C}}-d", "a-x-e"));
        assert!(may_equal("a{{ if b }}B{{ end }}", "a"));
        assert!(!is_in(r#"{"a": {"b": 1}}"#) && !is_in("${open"));
    }
}
