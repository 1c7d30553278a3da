//! JSON or YAML inside a string, which may be laid out differently and mean the same.

use crate::diff::join::join;
use crate::model::{Document, Node};
use crate::template::hole;
use crate::yaml::{Kind, Style};

/// Scripts and other formats can parse as YAML by accident, and their order, comments and line breaks count.
const OTHER_FORMATS: [&str; 16] = [
    ".sh",
    ".bash",
    ".py",
    ".md",
    ".txt",
    ".ini",
    ".toml",
    ".properties",
    ".lua",
    ".js",
    ".rb",
    ".sql",
    ".ps1",
    ".env",
    "script",
    "Makefile",
];

/// `None` unless both strings are JSON or YAML collections. `same_text` compares two scalars that have holes.
pub fn agree(theirs: Node<'_>, ours: Node<'_>, same_text: fn(&str, &str) -> bool) -> Option<bool> {
    if only_one_is_json(theirs, ours) {
        return None;
    }
    let (theirs, ours) = (documents(theirs)?, documents(ours)?);
    let alike = theirs
        .iter()
        .zip(&ours)
        .all(|(theirs, ours)| fits(theirs.root(), ours.root(), same_text));
    (!theirs.is_empty()).then_some(theirs.len() == ours.len() && alike)
}

/// A reader of JSON refuses what YAML lets pass, such as a comma at the end, a comment or single quotes.
fn only_one_is_json(theirs: Node<'_>, ours: Node<'_>) -> bool {
    if theirs.is_unknown() || ours.is_unknown() || is_named_yaml(ours.name()) {
        return false;
    }

    let is_bracketed = |string: Node<'_>| string.text().trim_start().starts_with(['{', '[']);
    let is_json =
        |string: Node<'_>| serde_json::from_str::<serde::de::IgnoredAny>(string.text()).is_ok();
    let is_meant_as_json =
        ours.name().ends_with(".json") || is_bracketed(theirs) && is_bracketed(ours);
    is_meant_as_json && is_json(theirs) != is_json(ours)
}

fn is_named_yaml(field: &str) -> bool {
    field.ends_with(".yaml") || field.ends_with(".yml")
}

fn documents(string: Node<'_>) -> Option<Vec<Document>> {
    let text = string.text();
    let field = if string.key().is_some() {
        string.name()
    } else {
        string.parent()?.name()
    };
    let is_block =
        text.contains('\n') && (text.contains(": ") || text.contains(":\n") || text.contains("- "));
    let may_be_data = text.trim_start().starts_with(['{', '['])
        || is_block && !matches!(field, "args" | "command");
    // A first line such as `#!/bin/sh` or `#cloud-config` is no comment.
    let has_header = text
        .strip_prefix('#')
        .is_some_and(|rest| rest.starts_with('!') || rest.starts_with("cloud-"));
    if !may_be_data
        || has_header
        || text.contains(hole::SPLICE)
        || OTHER_FORMATS.iter().any(|end| field.ends_with(end))
    {
        return None;
    }
    // `echo step: one` is a mapping too.
    let is_command = |key: Node<'_>| key.style() == Style::Plain && key.text().contains(' ');
    let is_data = |root: Node<'_>| {
        if !is_named_yaml(field) && (has_bare_words(root) || is_shell_test(root)) {
            return false;
        }
        root.is_list()
            || root.is_map()
                && !root
                    .entries()
                    .filter_map(|(_, value)| value.key())
                    .any(is_command)
    };
    Document::embedded(text).filter(|all| all.iter().all(|document| is_data(document.root())))
}

/// Whether brackets hold words with no quotes and no values. A shell's `[ -f x ]`, a pattern's `[a, b]` and a glob's
/// `{a,b}` all parse as YAML, and their spaces and order count.
fn has_bare_words(root: Node<'_>) -> bool {
    let is_bare = |node: Node<'_>| node.style() == Style::Plain && node.str().is_some();
    let lacks_value = |value: Node<'_>| {
        value.span().start == value.span().end && value.key().is_some_and(is_bare)
    };
    let is_bare_item = |item: Node<'_>| is_bare(item) || item.is_list() && has_bare_words(item);
    root.style() == Style::Flow
        && (root.items().any(is_bare_item) || root.entries().any(|(_, value)| lacks_value(value)))
}

/// `[ "$NAME" ]` is even JSON.
fn is_shell_test(root: Node<'_>) -> bool {
    root.style() == Style::Flow
        && root.len() == 1
        && root.items().any(|item| item.text().starts_with('$'))
}

/// The tree has a key as kubectl reads it, for which `on` and `yes` are one key, and so are two long numbers.
fn are_keys_spelled_alike(a: Node<'_>, b: Node<'_>) -> bool {
    let spelling = |value: Node<'_>| {
        let key = value
            .key()
            .filter(|key| key.style() == Style::Plain && key.is_known())?;
        key.document()
            .text
            .get(key.span().start as usize..key.span().end as usize)
            .map(str::to_owned)
    };
    match (spelling(a), spelling(b)) {
        (Some(a), Some(b)) => a == b || a.starts_with(['*', '&']) || b.starts_with(['*', '&']),
        _ => true,
    }
}

fn fits(a: Node<'_>, b: Node<'_>, same_text: fn(&str, &str) -> bool) -> bool {
    match (a.kind(), b.kind()) {
        _ if a.is_written() != b.is_written() => [a, b]
            .iter()
            .any(|node| !node.is_written() && node.is_unknown()),
        _ if tag(a) != tag(b) || !are_keys_spelled_alike(a, b) => false,
        (Kind::Map, Kind::Map) => join(a, b)
            .into_iter()
            .all(|(_, a, b)| fits(a, b, same_text)),
        (Kind::List, Kind::List) => {
            a.len() == b.len() && a.items().zip(b.items()).all(|(a, b)| fits(a, b, same_text))
        }
        _ if a.is_unknown() || b.is_unknown() => same_text(a.text(), b.text()),
        // The program that reads it may not take `yes` for `true`, `010` for `8`, or `1.10` for `1.1`.
        (Kind::Bool | Kind::Int | Kind::Float, kind) if kind != Kind::String => {
            let plain = |node: Node<'_>| node.text().trim_end_matches(".0").to_ascii_lowercase();
            plain(a) == plain(b)
        }
        _ => a.fingerprint() == b.fingerprint(),
    }
}

/// A tag such as `!secret`. kubectl ignores it, and so the tree does not keep it.
fn tag<'a>(node: Node<'a>) -> Option<&'a str> {
    let (before, own) = node
        .document()
        .text
        .split_at_checked(node.span().start as usize)?;
    let is_break = |c: char| c.is_whitespace() || "[{,".contains(c);
    let is_property = |word: &&str| word.starts_with(['!', '&']);
    let earlier = before
        .rsplit(is_break)
        .filter(|word| !word.is_empty())
        .take_while(is_property);
    let within = own
        .split(char::is_whitespace)
        .filter(|word| !word.is_empty())
        .take_while(is_property);
    earlier.chain(within).find(|word| word.starts_with('!'))
}
