//! Finds a Jinja template's tags and nests them.

use std::cell::LazyCell;

use foldhash::HashSet;

use super::syntax::{Delimiters, Kind, Spacing, Syntax};
use super::tokens::split_once;
use crate::template::Error;
use crate::template::tree::{
    Builder, Node, Tag, column, line_end, split_word, string_end, trimmed,
};
use crate::text::closest;

const BLOCKS: [&str; 10] = [
    "if",
    "for",
    "with",
    "macro",
    "call",
    "filter",
    "block",
    "raw",
    "autoescape",
    "trans",
];
/// Statements that stand for text from another file.
const INCLUDES: [&str; 4] = ["include", "import", "from", "extends"];

pub struct Parsed<'a> {
    pub nodes: Vec<Node<'a>>,
    /// A line break was dropped on the guess that the template is Ansible's.
    pub has_guessed: bool,
}

pub fn parse<'a>(text: &'a str, syntax: &Syntax<'a>) -> Result<Parsed<'a>, Error> {
    let mut builder = Builder::default();
    let (mut at, mut trim_next, mut has_guessed) = (syntax.body, false, false);
    let ended = LazyCell::new(|| {
        statements(text, 0, syntax)
            .filter_map(|(_, word)| word.strip_prefix("end"))
            .collect()
    });
    let mut next = syntax.next_tag(text, at);
    while let Some((start, delimiters)) = next {
        let Delimiters {
            kind,
            start: opener,
            end: closer,
        } = delimiters;
        let opened = start + opener.len();
        let sign = text[opened..]
            .chars()
            .next()
            .filter(|c| matches!(c, '-' | '+'));
        let inner = opened + usize::from(sign.is_some());
        let unclosed = || Error::syntax(start..opened, format!("this `{opener}` is never closed"));
        let close = tag_end(text, inner, delimiters).ok_or_else(unclosed)?;
        let end = close + closer.len();
        let code = &text[inner..close];
        let (trim_after, keeps_break) = (
            code.ends_with('-') && !closer.is_empty(),
            code.ends_with('+'),
        );
        let code = if closer.is_empty() {
            code.trim().trim_end_matches(':')
        } else {
            code
        };
        let code = code.strip_suffix(['-', '+']).unwrap_or(code).trim();
        let (keyword, code) = if kind == Kind::Statement {
            split_word(code)
        } else {
            ("", code)
        };
        let tag = Tag::new(text, start..end, keyword, code);

        let silent = kind != Kind::Output && !INCLUDES.contains(&keyword);
        let own_line = tag.alone.filter(|_| silent && !trim_after);
        let may_trim = silent && !keeps_break && keyword != "raw";
        let (margin, trims) = match syntax.spacing {
            _ if closer.is_empty() => (column(text, start), kind == Kind::Statement),
            Spacing::Guessed(trim_blocks) => (
                // What follows such a statement has no indentation but this tag's.
                own_line.filter(|_| !starts_with_fully_trimmed_statement(&text[end..])),
                trim_blocks && may_trim && own_line.is_none() && !trim_after,
            ),
            Spacing::Declared {
                trim_blocks,
                lstrip_blocks,
            } => {
                let strips = lstrip_blocks && silent && sign != Some('+');
                (
                    column(text, start).filter(|_| strips),
                    trim_blocks && may_trim,
                )
            }
        };
        let text_end = (start - margin.unwrap_or_default()).max(at);
        builder.push(Node::Text(trimmed(
            text,
            at..text_end,
            trim_next,
            sign == Some('-'),
        )));
        (at, trim_next) = (end, trim_after);
        match kind {
            Kind::Output if code.is_empty() => {
                return Err(Error::syntax(tag.span, "this tag is empty"));
            }
            Kind::Output => builder.push(Node::Output(tag)),
            Kind::Statement => statement(&mut builder, tag, &ended)?,
            Kind::Comment => {}
        }
        let is_guess = matches!(syntax.spacing, Spacing::Guessed(_));
        let line_break = ["\n", "\r\n"]
            .into_iter()
            .find(|ending| text[at..].starts_with(ending));
        if let Some(ending) = line_break.filter(|ending| trims && at + ending.len() < text.len()) {
            at += ending.len();
            has_guessed |= is_guess;
        } else if is_guess
            && own_line.is_some()
            && let Some(end) = line_end(text, at)
        {
            // A `{%-` that follows takes this line break with the rest of the white space.
            if !matches!(
                text[at..].trim_ascii_start().as_bytes(),
                [b'{', b'{' | b'%' | b'#', b'-', ..]
            ) {
                builder.push(Node::Break(at..end));
            }
            at = end;
        }
        let resume = if keyword == "raw" {
            raw_end(text, at, syntax)
        } else {
            Some(at)
        };
        next = resume.and_then(|from| syntax.next_tag(text, from));
    }
    builder.push(Node::Text(trimmed(text, at..text.len(), trim_next, false)));
    Ok(Parsed {
        nodes: builder.finish()?,
        has_guessed,
    })
}

/// Whether the first thing in a text is a statement that takes the white space on both its sides: `{%- if a -%}`.
fn starts_with_fully_trimmed_statement(text: &str) -> bool {
    let Some(rest) = text.trim_ascii_start().strip_prefix("{%-") else {
        return false;
    };
    rest.split_once("%}")
        .is_some_and(|(code, _)| code.ends_with('-'))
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
        "for" if split_once(tag.code, "in").is_none() => {
            return Err(Error::syntax(tag.span, "this `for` has no `in`"));
        }
        "set" | "do" | "break" | "continue" => {}
        keyword if INCLUDES.contains(&keyword) => {}
        keyword if BLOCKS.contains(&keyword) => return builder.open(tag),
        keyword if keyword.starts_with("end") => {
            return builder.close(tag, keyword.strip_prefix("end"));
        }
        keyword if is_slip(keyword) => {
            return Err(Error::syntax(
                tag.span,
                format!("`{keyword}` is not a Jinja statement"),
            ));
        }
        // An extension may add any other.
        keyword if ended.contains(keyword) => return builder.open(tag),
        _ => {}
    }
    builder.push(Node::Statement(tag));
    Ok(())
}

fn is_slip(keyword: &str) -> bool {
    let known = BLOCKS
        .into_iter()
        .chain(INCLUDES)
        .chain(["elif", "else", "set", "endif", "endfor"]);
    matches!(
        keyword,
        "" | "elseif" | "elsif" | "fi" | "done" | "unless" | "foreach" | "while"
    ) || keyword != "now" && closest(keyword, known).is_some()
}

fn raw_end(text: &str, from: usize, syntax: &Syntax) -> Option<usize> {
    statements(text, from, syntax)
        .find(|(_, keyword)| *keyword == "endraw")
        .map(|(at, _)| at)
}

/// Where each statement starts, and its keyword.
fn statements<'a>(
    text: &'a str,
    from: usize,
    syntax: &Syntax<'a>,
) -> impl Iterator<Item = (usize, &'a str)> {
    text[from..]
        .match_indices(syntax.statement_start())
        .map(move |(found, opener)| {
            let code = &text[from + found + opener.len()..];
            (
                from + found,
                split_word(code.trim_start_matches(['-', '+']).trim_start()).0,
            )
        })
}

/// Where the delimiter is that closes a tag, past any in its strings and brackets.
fn tag_end(text: &str, mut at: usize, delimiters: Delimiters) -> Option<usize> {
    let closer = delimiters.end;
    if closer.is_empty() {
        return Some(
            text[at..]
                .find(['\r', '\n'])
                .map_or(text.len(), |found| at + found),
        );
    }
    if delimiters.kind == Kind::Comment {
        return Some(at + text[at..].find(closer)?);
    }
    let mut depth = 0_usize;
    loop {
        match text.as_bytes().get(at..)? {
            rest if depth == 0 && rest.starts_with(closer.as_bytes()) => return Some(at),
            [b'[', ..] if closer.starts_with(']') => depth += 1,
            [b']', ..] if closer.starts_with(']') => depth = depth.checked_sub(1)?,
            [b'(', ..] if closer.starts_with(')') => depth += 1,
            [b')', ..] if closer.starts_with(')') => depth = depth.checked_sub(1)?,
            [b'"' | b'\'', ..] => at = string_end(text, at)? - 1,
            [b'{', ..] => depth += 1,
            [b'}', ..] => depth = depth.checked_sub(1)?,
            _ => {}
        }
        at += 1;
    }
}
