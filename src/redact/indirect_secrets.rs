//! Values that a Secret takes from elsewhere in its file.

use std::ops::Range;

use foldhash::HashSet;

use super::lines::{Line, Outline, split_tags, words};
use crate::text::Secrets;

/// Adds the anchors and the template's variables and macros that the hidden lines use, and those that they use.
pub fn add(text: &str, secrets: &mut Secrets) {
    // What a Secret anchors, an alias may carry into any object.
    let is_anchored =
        |line: &&Range<usize>| after_sign(&text[(*line).clone()], '&').next().is_some();
    secrets
        .lent
        .extend(secrets.lines.iter().filter(is_anchored).cloned());
    let mut pending: Vec<&str> = secrets
        .lines
        .iter()
        .flat_map(|line| borrowed(&text[line.clone()]))
        .collect();
    if pending.is_empty() {
        return;
    }
    let outline = Outline::new(text, 0..text.len());
    let mut indirect_secrets = foldhash::HashMap::<&str, Vec<usize>>::default();
    for (index, line) in outline.lines.iter().enumerate() {
        defined(line.text).for_each(|name| indirect_secrets.entry(name).or_default().push(index));
    }
    let mut lent = HashSet::default();
    while let Some(name) = pending.pop() {
        for index in indirect_secrets.remove(name).unwrap_or_default() {
            for line in &outline.lines[definition(&outline, index)] {
                if !line.text.trim().is_empty() && lent.insert(line.start) {
                    secrets.lent.push(line.range());
                    pending.extend(borrowed(line.text));
                }
            }
        }
    }
    secrets.lines.extend(secrets.lent.iter().cloned());
    secrets.lines.sort_by_key(|line| line.start);
    secrets.lines.dedup();
}

/// Whether any line gives a name to a value, which a Secret anywhere in the file could then use.
pub fn defines_any(text: &str) -> bool {
    let bytes = text.as_bytes();
    let mut line_end = 0;

    for at in memchr::memchr2_iter(b'&', b'{', bytes) {
        let is_sign = matches!(bytes[at..], [b'&', ..] | [_, b'{' | b'%', ..]);
        if !is_sign || at < line_end {
            continue;
        }

        let line_start = memchr::memrchr2(b'\n', b'\r', &bytes[..at]).map_or(0, |it| it + 1);
        line_end = memchr::memchr2(b'\n', b'\r', &bytes[at..]).map_or(text.len(), |it| at + it);
        if defined(&text[line_start..line_end]).next().is_some() {
            return true;
        }
    }
    false
}

fn definition(outline: &Outline<'_>, index: usize) -> Range<usize> {
    let line = &outline.lines[index];
    let Some(code) = split_tags(line.text)
        .1
        .first()
        .copied()
        .filter(|_| line.is_tag())
    else {
        return outline.block(index);
    };
    let is_end = |line: &Line<'_>| {
        words(line.text).any(|word| matches!(word, "endset" | "endmacro" | "define"))
    };
    if code.contains('=') && !code.contains("macro") {
        return index..index + 1;
    }
    let rest = &outline.lines[index + 1..];
    index
        ..index
            + 1
            + rest
                .iter()
                .position(|line| {
                    is_end(line) || line.text.starts_with("---") || line.key == "apiVersion"
                })
                .unwrap_or(rest.len())
}

fn names(text: &str) -> impl Iterator<Item = &str> + Clone {
    text.split(|c: char| !c.is_alphanumeric() && c != '_')
        .filter(|name| !name.is_empty())
}

fn after_sign(text: &str, sign: char) -> impl Iterator<Item = &str> {
    text.split([' ', '\t', ',', '[', ']', '{', '}'])
        .filter_map(move |word| word.strip_prefix(sign))
        .filter(|name| !name.is_empty())
}

fn in_quotes(code: &str) -> impl Iterator<Item = &str> {
    code.split('"').skip(1).step_by(2)
}

fn borrowed(text: &str) -> impl Iterator<Item = &str> {
    after_sign(text, '*').chain(
        split_tags(text)
            .1
            .into_iter()
            .flat_map(|code| names(code).chain(in_quotes(code))),
    )
}

fn defined(text: &str) -> impl Iterator<Item = &str> {
    let variables = split_tags(text)
        .1
        .into_iter()
        .filter_map(|code| match names(code).next()? {
            "set" | "macro" => names(code).nth(1),
            "define" => in_quotes(code).next(),
            _ => names(
                code.split_once('=')
                    .filter(|(left, right)| left.contains('$') && !right.starts_with('='))?
                    .0,
            )
            .last(),
        });

    // `&&` is an operator of some script or rule.
    let anchors = after_sign(text, '&').filter(|name| *name != "&");
    anchors.chain(variables)
}
