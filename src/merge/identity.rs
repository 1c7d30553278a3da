//! The names by which a node is known on every side, wherever it stands and whatever else in it changes.

use super::outline::{Kind, Node};
use super::scan::{entry_of, indentation, item_of, without_comment};

/// The fields that name a list item, best first.
const ITEM_KEYS: [&str; 9] = [
    "alias",
    "mountPath",
    "name",
    "alert",
    "record",
    "path",
    "containerPort",
    "key",
    "topologyKey",
];

pub fn name(node: &Node<'_>) -> Option<String> {
    match node.kind {
        Kind::Entry => entry_of(node.head).map(|(key, _)| key.to_owned()),
        Kind::Item => item_name(node),
        Kind::Block if node.head.contains("define ") => {
            node.head.split('"').nth(1).map(str::to_owned)
        }
        Kind::Other => assigned_name(node.head.trim()).map(str::to_owned),
        _ => None,
    }
}

fn item_name(node: &Node<'_>) -> Option<String> {
    let first = item_of(node.head).unwrap_or_default();
    let mut fields = Vec::new();
    let mut column = node.inner.lines().next().map(indentation);

    if let Some(field) = entry_of(first) {
        fields.push(field);
        column = node.head.find(first);
    } else if !first.is_empty() {
        return assigned_name(unquoted(without_comment(first))).map(str::to_owned);
    }

    let own_lines = node
        .inner
        .lines()
        .filter(|line| Some(indentation(line)) == column);
    fields.extend(own_lines.filter_map(entry_of));

    ITEM_KEYS.iter().find_map(|wanted| {
        let (key, value) = fields
            .iter()
            .find(|(key, value)| key == wanted && !value.is_empty())?;
        Some(format!("{key}={}", unquoted(value)))
    })
}

/// The name in `--flag=value`, `--flag` or `NAME=value`.
fn assigned_name(text: &str) -> Option<&str> {
    let name = match text.split_once('=') {
        Some((name, _)) => name,
        None if text.starts_with("--") => text,
        None => return None,
    };
    let is_word = name
        .chars()
        .all(|letter| letter.is_alphanumeric() || "-_.".contains(letter));
    (is_word && !name.is_empty()).then_some(name)
}

pub fn unquoted(text: &str) -> &str {
    text.trim_matches(['"', '\''])
}

/// `Kind/name` for each object in a file, as the file spells them.
pub fn objects(text: &str) -> Vec<String> {
    let mut objects = Vec::new();

    for document in text.split("\n---") {
        let mut kind = None;
        let mut name = None;
        let mut section = "";
        let mut field_column = None;

        for line in document.lines() {
            let Some((key, value)) = entry_of(line) else {
                continue;
            };
            let column = indentation(line);
            if column == 0 {
                section = key;
                if key == "kind" {
                    kind = Some(unquoted(value));
                }
            } else if section == "metadata"
                && column == *field_column.get_or_insert(column)
                && key == "name"
            {
                name = Some(unquoted(value));
            }
        }

        if let (Some(kind), Some(name)) = (kind, name) {
            objects.push(format!("{kind}/{name}"));
        }
    }

    objects
}
