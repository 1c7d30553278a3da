//! Splits Jinja expressions at their operators, and finds the variables that they read.

use crate::template::tree::{is_word, split_word, string_end};

const KEYWORDS: [&str; 13] = [
    "and", "or", "not", "in", "is", "if", "else", "true", "false", "none", "True", "False", "None",
];

#[derive(Clone, Copy)]
pub struct Token<'a> {
    pub text: &'a str,
    pub start: usize,
    /// How many brackets are around it. A bracket is not inside itself.
    pub depth: usize,
}

pub fn tokens(code: &str) -> impl Iterator<Item = Token<'_>> {
    let (mut at, mut depth) = (0, 0_usize);
    std::iter::from_fn(move || {
        let rest = code[at..].trim_start();
        let first = rest.chars().next()?;
        let length = match first {
            '"' | '\'' => string_end(rest, 0).unwrap_or(rest.len()),
            '=' | '!' | '<' | '>' if rest[1..].starts_with('=') => 2,
            _ => split_word(rest).0.len().max(first.len_utf8()),
        };
        depth = depth.saturating_sub(usize::from(matches!(first, ')' | ']' | '}')));
        let token = Token {
            text: &rest[..length],
            start: code.len() - rest.len(),
            depth,
        };
        depth += usize::from(matches!(first, '(' | '[' | '{'));
        at = token.start + length;
        Some(token)
    })
}

/// The parts between the separators that are outside all brackets.
pub fn split<'a>(code: &'a str, separator: &str) -> Vec<&'a str> {
    let mut parts = Vec::new();
    let mut start = 0;
    for token in tokens(code).filter(|token| token.depth == 0 && token.text == separator) {
        parts.push(code[start..token.start].trim());
        start = token.start + separator.len();
    }
    parts.push(code[start..].trim());
    parts
}

pub fn split_once<'a>(code: &'a str, separator: &str) -> Option<(&'a str, &'a str)> {
    let token = tokens(code).find(|token| token.depth == 0 && token.text == separator)?;
    Some((
        code[..token.start].trim(),
        code[token.start + separator.len()..].trim(),
    ))
}

/// What is inside the parentheses, if one pair encloses all of `code`.
pub fn parenthesized(code: &str) -> Option<&str> {
    let inner = code.strip_prefix('(')?.strip_suffix(')')?;
    (tokens(code).filter(|token| token.depth == 0).count() == 2).then(|| inner.trim())
}

/// The arguments in `(a, b=c)`, each with its keyword.
pub fn arguments(code: &str) -> Option<Vec<(Option<&str>, &str)>> {
    let parts = split(parenthesized(code)?, ",")
        .into_iter()
        .filter(|part| !part.is_empty());
    Some(
        parts
            .map(|part| {
                split_once(part, "=").map_or((None, part), |(name, value)| (Some(name), value))
            })
            .collect(),
    )
}

/// The same text for expressions that differ only in spacing and the kind of quotes.
pub fn normalized(code: &str) -> String {
    tokens(code)
        .map(|token| token.text)
        .collect::<Vec<_>>()
        .join(" ")
        .replace('"', "'")
}

/// A variable that an expression reads.
pub struct Input<'a> {
    pub name: &'a str,
    /// The fields read from it.
    pub path: Vec<&'a str>,
    /// A method is called that changes it.
    pub mutated: bool,
}

pub fn inputs(code: &str) -> Vec<Input<'_>> {
    let words: Vec<_> = tokens(code).map(|token| token.text).collect();
    let mut inputs = Vec::new();
    for (index, &name) in words.iter().enumerate() {
        let mut after = &words[index + 1..];
        let is_variable = name.starts_with(|c: char| is_word(c) && !c.is_ascii_digit())
            && !KEYWORDS.contains(&name)
            && !matches!(words[..index], [.., "." | "|" | "is"] | [.., "is", "not"])
            && !matches!(
                (name, after),
                (_, ["=", ..]) | ("range" | "dict", ["(", ..])
            );
        if !is_variable {
            continue;
        }
        let mut path = Vec::new();
        while let [".", key, rest @ ..] | ["[", key, "]", rest @ ..] = after
            && (after[0] == "." || key.starts_with(['"', '\'']))
        {
            path.push(key.trim_matches(['"', '\'']));
            after = rest;
        }
        let method = if after.first() == Some(&"(") {
            path.pop()
        } else {
            None
        };
        let mutated = matches!(
            method,
            Some("append" | "extend" | "insert" | "pop" | "remove" | "setdefault" | "update")
        );
        inputs.push(Input {
            name,
            path,
            mutated,
        });
    }
    inputs
}
