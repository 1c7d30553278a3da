//! Finds the tags of a Terraform template and nests them.

use std::borrow::Cow;
use std::ops::Range;

use memchr::memmem;

use super::syntax::{closing_bracket, split_name};
use crate::template::Error;
use crate::template::tree::{Builder, Node, Tag, split_word};

pub fn parse(text: &str) -> Result<Vec<Node<'_>>, Error> {
    let mut builder = Builder::default();
    let mut text_start = 0;
    let mut strips_start = false;

    for brace in memchr::memchr_iter(b'{', text.as_bytes()) {
        let Some(before) = text.get(text_start..brace) else {
            continue;
        };
        if !before.ends_with(['$', '%']) {
            continue;
        }
        let start = brace - 1;

        // `$${` and `%%{` stand for themselves without their first character.
        if before.ends_with("$$") || before.ends_with("%%") {
            builder.push(Node::Text(stripped(
                text,
                text_start..start - 1,
                strips_start,
                false,
            )));
            builder.push(Node::Output(Tag::new(
                text,
                start - 1..brace + 1,
                "",
                escaped_opener(before),
            )));
            text_start = brace + 1;
            strips_start = false;
            continue;
        }

        let Some(close) =
            closing_bracket(text, brace + 1).filter(|at| text[*at..].starts_with('}'))
        else {
            let message = format!("this `{}` is never closed", &text[start..=brace]);
            return Err(Error::syntax(start..brace + 1, message));
        };
        let inside = &text[brace + 1..close];
        let literal = stripped(
            text,
            text_start..start,
            strips_start,
            inside.starts_with('~'),
        );
        builder.push(Node::Text(literal));

        text_start = close + 1;
        strips_start = inside.ends_with('~');
        add_tag(
            &mut builder,
            text,
            start..text_start,
            inside.trim_matches('~').trim(),
        )?;
    }

    builder.push(Node::Text(stripped(
        text,
        text_start..text.len(),
        strips_start,
        false,
    )));
    builder.finish()
}

/// A string constant for the opener that the end of this text escapes.
fn escaped_opener(before: &str) -> &'static str {
    if before.ends_with('$') {
        "\"$${\""
    } else {
        "\"%%{\""
    }
}

fn add_tag<'a>(
    builder: &mut Builder<'a>,
    text: &'a str,
    span: Range<usize>,
    code: &'a str,
) -> Result<(), Error> {
    let tag = |keyword, code| Tag::new(text, span.clone(), keyword, code);
    if code.is_empty() {
        return Err(Error::syntax(span.clone(), "this tag is empty"));
    }
    if text[span.clone()].starts_with('$') {
        builder.push(Node::Output(tag("", code)));
        return Ok(());
    }

    match split_word(code) {
        (keyword @ ("if" | "for"), rest) => builder.open(tag(keyword, rest)),
        ("else", "") => builder.arm(tag("else", ""), &["if"]),
        ("endif", "") => builder.close(tag("endif", ""), Some("if")),
        ("endfor", "") => builder.close(tag("endfor", ""), Some("for")),
        _ => {
            let message = "a directive must be `if`, `else`, `endif`, `for` or `endfor`";
            Err(Error::syntax(span.clone(), message))
        }
    }
}

/// The text between two tags, without the white space that a `~` removes. Terraform holds each line of the text apart, and
/// strips only the one next to the tag, so the indentation of the line after `~}` stays.
fn stripped(text: &str, mut range: Range<usize>, at_start: bool, at_end: bool) -> Range<usize> {
    let lines = || text[range.clone()].split_inclusive('\n');
    let first = lines().next().unwrap_or_default();
    let last = lines().next_back().unwrap_or_default();

    if at_start {
        range.start += first.len() - first.trim_start().len();
    }
    if at_end {
        range.end -= last.len() - last.trim_end().len();
    }
    range.start..range.end.max(range.start)
}

/// Whether a text starts with a directive that opens, divides or closes a block.
pub fn is_directive(text: &[u8]) -> bool {
    let Some(inside) = text.strip_prefix(b"%{") else {
        return false;
    };

    let code = inside
        .strip_prefix(b"~")
        .unwrap_or(inside)
        .trim_ascii_start();
    let is_in_word = |byte: &&u8| byte.is_ascii_alphanumeric() || b"_-".contains(byte);
    let word = &code[..code.iter().take_while(is_in_word).count()];
    matches!(word, b"if" | b"for" | b"else" | b"endif" | b"endfor")
}

pub fn has_directive(text: &str) -> bool {
    let mut openers = memmem::find_iter(text.as_bytes(), "%{");
    openers.any(|at| is_directive(&text.as_bytes()[at..]))
}

/// Whether the `${ }` of a text look like Terraform's and not like a shell's: none has a shell's operator, and some name
/// is not in capitals.
pub fn has_own_interpolation(text: &str) -> bool {
    let mut has_own = false;

    for at in memmem::find_iter(text.as_bytes(), "${") {
        if text[..at].ends_with('$') {
            continue;
        }

        let (name, rest) = split_name(text[at + 2..].trim_start_matches(['~', '!']).trim_start());
        if rest.starts_with([':', '#', '%', '^', ',', '/', '@']) || rest.starts_with("[@") {
            return false;
        }
        has_own |= name.contains(char::is_lowercase);
    }
    has_own
}

/// Template text that renders to `text`.
pub fn escape(text: &str) -> Cow<'_, str> {
    if !text.contains("${") && !text.contains("%{") {
        return Cow::Borrowed(text);
    }
    Cow::Owned(text.replace("${", "$${").replace("%{", "%%{"))
}
