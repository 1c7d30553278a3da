//! Finds a Go template's tags and nests them.

use crate::template::Error;
use crate::template::tree::{Builder, Node, Tag, split_word, string_end, trimmed};

pub fn parse(text: &str) -> Result<Vec<Node<'_>>, Error> {
    let mut builder = Builder::default();
    let (mut at, mut trim_next) = (0, false);
    while let Some(start) = text[at..].find("{{").map(|found| at + found) {
        // The dash needs white space beside it, since `{{-3}}` is a number.
        let trim_before = text[start + 2..]
            .strip_prefix('-')
            .is_some_and(|rest| rest.starts_with(char::is_whitespace));
        let inner = start + 2 + usize::from(trim_before);
        let close = tag_end(text, inner)
            .ok_or_else(|| Error::syntax(start..start + 2, "this `{{` is never closed"))?;
        builder.push(Node::Text(trimmed(text, at..start, trim_next, trim_before)));
        let dashless = text[inner..close]
            .strip_suffix('-')
            .filter(|code| code.ends_with(char::is_whitespace));
        (at, trim_next) = (close + 2, dashless.is_some());
        let code = dashless.unwrap_or(&text[inner..close]).trim();
        let tag = |keyword, code| Tag::new(text, start..at, keyword, code);
        match split_word(code) {
            _ if code.starts_with("/*") => {}
            _ if code.is_empty() => return Err(Error::syntax(start..at, "this tag is empty")),
            (keyword @ ("if" | "with" | "range" | "define" | "block"), rest) => {
                builder.open(tag(keyword, rest))?
            }
            ("else", rest) => match split_word(rest) {
                (keyword @ ("if" | "with"), rest) => {
                    builder.arm(tag(keyword, rest), &["if", "with"])?
                }
                _ => builder.arm(tag("else", rest), &["if", "with", "range"])?,
            },
            ("end", rest) => builder.close(tag("end", rest), None)?,
            (keyword @ ("break" | "continue"), "") => {
                builder.push(Node::Statement(tag(keyword, "")))
            }
            _ => builder.push(Node::Output(tag("", code))),
        }
    }
    builder.push(Node::Text(trimmed(text, at..text.len(), trim_next, false)));
    builder.finish()
}

/// Where the `}}` is that closes a tag, past any in its strings or comment.
fn tag_end(text: &str, mut at: usize) -> Option<usize> {
    if text[at..].trim_start().starts_with("/*") {
        at += text[at..].find("*/")?;
    }
    loop {
        match text.as_bytes().get(at..)? {
            [b'}', b'}', ..] => return Some(at),
            [b'"' | b'`' | b'\'', ..] => at = string_end(text, at)?,
            [b'{', b'{', ..] => return None,
            _ => at += 1,
        }
    }
}
