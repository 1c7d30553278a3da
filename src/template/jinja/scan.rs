//! Finds a Jinja template's tags and nests them.

use std::cell::LazyCell;

use foldhash::HashSet;

use super::tokens::split_once;
use crate::template::Error;
use crate::template::tree::{Builder, Node, Tag, line_end, split_word, string_end, trimmed};
use crate::text::closest;

const BLOCKS: [&str; 10] = ["if", "for", "with", "macro", "call", "filter", "block", "raw", "autoescape", "trans"];
/// Statements that stand for text from another file.
const INCLUDES: [&str; 4] = ["include", "import", "from", "extends"];

pub fn parse(text: &str) -> Result<Vec<Node<'_>>, Error> {
    let mut builder = Builder::default();
    let (mut at, mut trim_next) = (0, false);
    let ended = LazyCell::new(|| statements(text, 0).filter_map(|(_, word)| word.strip_prefix("end")).collect());
    let mut next = next_tag(text, 0);
    while let Some(start) = next {
        let kind = text.as_bytes()[start + 1];
        let trim_before = text[start + 2..].starts_with('-');
        let inner = start + 2 + usize::from(text[start + 2..].starts_with(['-', '+']));
        let unclosed =
            || Error::syntax(start..start + 2, format!("this `{}` is never closed", &text[start..start + 2]));
        let close = tag_end(text, inner, kind).ok_or_else(unclosed)?;
        let code = &text[inner..close];
        let trim_after = code.ends_with('-');
        let code = code.strip_suffix(['-', '+']).unwrap_or(code).trim();
        let (keyword, code) = if kind == b'%' { split_word(code) } else { ("", code) };
        let tag = Tag::new(text, start..close + 2, keyword, code);

        let silent = kind != b'{' && !INCLUDES.contains(&keyword);
        let own_line = tag.alone.filter(|_| silent && !trim_after);
        let text_end = (start - own_line.unwrap_or_default()).max(at);
        builder.push(Node::Text(trimmed(text, at..text_end, trim_next, trim_before)));
        (at, trim_next) = (close + 2, trim_after);
        match kind {
            b'{' if code.is_empty() => return Err(Error::syntax(tag.span, "this tag is empty")),
            b'{' => builder.push(Node::Output(tag)),
            b'%' => statement(&mut builder, tag, &ended)?,
            _ => {}
        }
        if own_line.is_some()
            && let Some(end) = line_end(text, at)
        {
            // A `{%-` that follows takes this line break with the rest of the white space.
            if !matches!(text[at..].trim_ascii_start().as_bytes(), [b'{', b'{' | b'%' | b'#', b'-', ..]) {
                builder.push(Node::Break(at..end));
            }
            at = end;
        }
        next = if keyword == "raw" { raw_end(text, at) } else { next_tag(text, at) };
    }
    builder.push(Node::Text(trimmed(text, at..text.len(), trim_next, false)));
    builder.finish()
}

/// `ended` has the keywords for which the file has an end tag.
fn statement<'a>(
    builder: &mut Builder<'a>,
    tag: Tag<'a>,
    ended: &LazyCell<HashSet<&'a str>, impl FnOnce() -> HashSet<&'a str>>,
) -> Result<(), Error> {
    match tag.keyword {
        "elif" => return builder.arm(tag, &["if"]),
        "else" => return builder.arm(tag, &["if", "for"]),
        "set" if split_once(tag.code, "=").is_none() => return builder.open(tag),
        "for" if split_once(tag.code, "in").is_none() => return Err(Error::syntax(tag.span, "this `for` has no `in`")),
        "set" | "do" | "break" | "continue" => {}
        keyword if INCLUDES.contains(&keyword) => {}
        keyword if BLOCKS.contains(&keyword) => return builder.open(tag),
        keyword if keyword.starts_with("end") => return builder.close(tag, keyword.strip_prefix("end")),
        keyword if is_slip(keyword) => {
            return Err(Error::syntax(tag.span, format!("`{keyword}` is not a Jinja statement")));
        }
        // An extension may add any other.
        keyword if ended.contains(keyword) => return builder.open(tag),
        _ => {}
    }
    builder.push(Node::Statement(tag));
    Ok(())
}

fn is_slip(keyword: &str) -> bool {
    let known = BLOCKS.into_iter().chain(INCLUDES).chain(["elif", "else", "set", "endif", "endfor"]);
    matches!(keyword, "" | "elseif" | "elsif" | "fi" | "done" | "unless" | "foreach" | "while")
        || keyword != "now" && closest(keyword, known).is_some()
}

fn next_tag(text: &str, from: usize) -> Option<usize> {
    let bytes = text.as_bytes();
    let mut braces = memchr::memchr_iter(b'{', &bytes[from..]).map(|found| from + found);
    braces.find(|at| matches!(bytes.get(at + 1), Some(b'{' | b'%' | b'#')))
}

fn raw_end(text: &str, from: usize) -> Option<usize> {
    statements(text, from).find(|(_, keyword)| *keyword == "endraw").map(|(at, _)| at)
}

/// Where each statement starts, and its keyword.
fn statements(text: &str, from: usize) -> impl Iterator<Item = (usize, &str)> {
    let starts = text[from..].match_indices("{%").map(move |(found, _)| from + found);
    starts.map(|at| (at, split_word(text[at + 2..].trim_start_matches(['-', '+']).trim_start()).0))
}

/// Where the delimiter is that closes a tag, past any in its strings and dictionaries.
fn tag_end(text: &str, mut at: usize, kind: u8) -> Option<usize> {
    if kind == b'#' {
        return Some(at + text[at..].find("#}")?);
    }
    let closer = if kind == b'{' { b'}' } else { kind };
    let mut depth = 0_usize;
    loop {
        match text.as_bytes().get(at..)? {
            [first, b'}', ..] if *first == closer && depth == 0 => return Some(at),
            [b'"' | b'\'', ..] => at = string_end(text, at)? - 1,
            [b'{', ..] => depth += 1,
            [b'}', ..] => depth = depth.checked_sub(1)?,
            _ => {}
        }
        at += 1;
    }
}
