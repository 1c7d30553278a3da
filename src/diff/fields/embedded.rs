//! Compares JSON or YAML inside two strings, which may be laid out differently and mean the same.
//!
//! A ConfigMap's `config.json` with other indentation is no difference. But it is unknown which program reads the
//! string, and much text parses as YAML by accident. So a string counts as data only if nothing suggests otherwise, and
//! two trees agree only if every parser would find them equal.

use serde::de::IgnoredAny;

use crate::diff::join::join;
use crate::model::{Document, Node};
use crate::template::hole;
use crate::yaml::{Kind, Style};

/// The endings of keys that hold scripts and other formats. These can parse as YAML by accident,
/// and their order, comments and line breaks count.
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

/// Compares the texts of two scalars, at least one of which holds a template expression.
type SameText = fn(&str, &str) -> bool;

/// Whether two strings hold the same data. Returns `None` unless both hold JSON or YAML
/// collections.
pub fn agree(old: Node<'_>, new: Node<'_>, same_text: SameText) -> Option<bool> {
    if only_one_is_json(old, new) {
        return None;
    }

    let old_documents = parse_data(old)?;
    let new_documents = parse_data(new)?;
    if old_documents.is_empty() {
        return None;
    }
    if old_documents.len() != new_documents.len() {
        return Some(false);
    }

    let mut pairs = old_documents.iter().zip(&new_documents);
    Some(pairs.all(|(old, new)| trees_agree(old.root(), new.root(), same_text)))
}

/// Whether both strings are meant as JSON, and only one is valid. A reader of JSON refuses what
/// YAML lets pass, such as a comma at the end, a comment or single quotes.
fn only_one_is_json(old: Node<'_>, new: Node<'_>) -> bool {
    if old.is_unknown() || new.is_unknown() || is_named_yaml(new.name()) {
        return false;
    }

    let is_meant_as_json = new.name().ends_with(".json")
        || (starts_with_bracket(old.text()) && starts_with_bracket(new.text()));
    is_meant_as_json && is_json(old.text()) != is_json(new.text())
}

fn is_json(text: &str) -> bool {
    serde_json::from_str::<IgnoredAny>(text).is_ok()
}

fn starts_with_bracket(text: &str) -> bool {
    text.trim_start().starts_with(['{', '['])
}

fn is_named_yaml(key: &str) -> bool {
    key.ends_with(".yaml") || key.ends_with(".yml")
}

/// The documents in a string. Returns `None` if it may be something other than data.
fn parse_data(string: Node<'_>) -> Option<Vec<Document>> {
    // A list item goes by the key of its list.
    let key = if string.key().is_some() {
        string.name()
    } else {
        string.parent()?.name()
    };
    if !looks_like_data(key, string.text()) {
        return None;
    }

    let documents = Document::embedded(string.text())?;
    if documents
        .iter()
        .all(|document| is_data(key, document.root()))
    {
        Some(documents)
    } else {
        None
    }
}

/// Whether the text under this key is worth parsing.
fn looks_like_data(key: &str, text: &str) -> bool {
    let is_block_yaml = text.contains('\n')
        && (text.contains(": ") || text.contains(":\n") || text.contains("- "))
        && !matches!(key, "args" | "command");
    if !is_block_yaml && !starts_with_bracket(text) {
        return false;
    }

    // A first line such as `#!/bin/sh` or `#cloud-config` is no comment.
    let has_header = text.starts_with("#!") || text.starts_with("#cloud-");
    let is_other_format = OTHER_FORMATS.iter().any(|ending| key.ends_with(ending));

    // A splice is a template expression that writes whole lines, which the tree would not show.
    !has_header && !is_other_format && !text.contains(hole::SPLICE)
}

/// Whether the tree that was parsed from under this key is data, and did not parse by accident.
fn is_data(key: &str, root: Node<'_>) -> bool {
    if !is_named_yaml(key) && (has_bare_words(root) || is_shell_test(root)) {
        return false;
    }

    root.is_list() || (root.is_map() && !has_command_as_key(root))
}

/// Whether a key reads like a command. `echo step: one` is a mapping too.
fn has_command_as_key(mapping: Node<'_>) -> bool {
    let mut keys = mapping.entries().filter_map(|(_, value)| value.key());
    keys.any(|key| key.style() == Style::Plain && key.text().contains(' '))
}

/// Whether brackets hold words with no quotes and no values. A shell's `[ -f x ]`, a pattern's
/// `[a, b]` and a glob's `{a,b}` all parse as YAML, and their spaces and order count.
fn has_bare_words(collection: Node<'_>) -> bool {
    if collection.style() != Style::Flow {
        return false;
    }

    for item in collection.items() {
        if is_bare_word(item) || (item.is_list() && has_bare_words(item)) {
            return true;
        }
    }

    for (_, value) in collection.entries() {
        let is_left_out = value.span().start == value.span().end;
        if is_left_out && value.key().is_some_and(is_bare_word) {
            return true;
        }
    }
    false
}

fn is_bare_word(node: Node<'_>) -> bool {
    node.style() == Style::Plain && node.str().is_some()
}

/// Whether this is a shell's test of one variable. `[ "$NAME" ]` is even JSON.
fn is_shell_test(root: Node<'_>) -> bool {
    root.style() == Style::Flow
        && root.len() == 1
        && root.items().any(|item| item.text().starts_with('$'))
}

fn trees_agree(old: Node<'_>, new: Node<'_>, same_text: SameText) -> bool {
    // A key that one side lacks is a difference, unless a template expression may write it.
    if old.is_written() != new.is_written() {
        let lacking = if old.is_written() { new } else { old };
        return lacking.is_unknown();
    }

    if yaml_tag(old) != yaml_tag(new) || !are_keys_spelled_alike(old, new) {
        return false;
    }

    match (old.kind(), new.kind()) {
        (Kind::Map, Kind::Map) => {
            let mut fields = join(old, new).into_iter();
            fields.all(|(_, old, new)| trees_agree(old, new, same_text))
        }
        (Kind::List, Kind::List) => {
            let mut items = old.items().zip(new.items());
            old.len() == new.len() && items.all(|(old, new)| trees_agree(old, new, same_text))
        }
        _ if old.is_unknown() || new.is_unknown() => same_text(old.text(), new.text()),
        // The program that reads it may not take `yes` for `true`, `010` for `8`, or `1.10` for `1.1`. So these values
        // are compared by their spelling.
        (Kind::Bool | Kind::Int | Kind::Float, new_kind) if new_kind != Kind::String => {
            let old_text = old.text().trim_end_matches(".0");
            let new_text = new.text().trim_end_matches(".0");
            old_text.eq_ignore_ascii_case(new_text)
        }
        _ => old.fingerprint() == new.fingerprint(),
    }
}

/// Whether the keys of two values are written the same. The tree has a key as kubectl reads it,
/// for which `on` and `yes` are one key, and so are two long numbers.
fn are_keys_spelled_alike(old_value: Node<'_>, new_value: Node<'_>) -> bool {
    let (Some(old), Some(new)) = (unquoted_key(old_value), unquoted_key(new_value)) else {
        return true;
    };

    let is_alias_or_anchor = |key: &str| key.starts_with(['*', '&']);
    old == new || is_alias_or_anchor(old) || is_alias_or_anchor(new)
}

/// A value's key as it is written. Returns `None` if it has quotes or a template expression.
fn unquoted_key(value: Node<'_>) -> Option<&str> {
    let key = value.key()?;
    if key.style() != Style::Plain || !key.is_known() {
        return None;
    }

    let span = key.span();
    key.document()
        .text
        .get(span.start as usize..span.end as usize)
}

/// A node's tag, such as `!secret`. kubectl ignores it and the tree does not keep it, so it is
/// read from the tags and anchors on either side of where the node starts in the text.
fn yaml_tag(node: Node<'_>) -> Option<&str> {
    let text = &node.document().text;
    let (before, from_start) = text.split_at_checked(node.span().start as usize)?;

    let is_separator = |character: char| character.is_whitespace() || "[{,".contains(character);
    leading_tag(before.rsplit(is_separator))
        .or_else(|| leading_tag(from_start.split(char::is_whitespace)))
}

/// The first of these words, if it is a tag. Anchors are passed over.
fn leading_tag<'a>(mut words: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let word = words.find(|word| !word.is_empty() && !word.starts_with('&'))?;
    if word.starts_with('!') {
        Some(word)
    } else {
        None
    }
}
