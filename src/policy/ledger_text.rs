//! Spells entries of the ledger: one to an item, or grouped so that what repeats is said once.

use std::hash::Hash;

use foldhash::HashMap;
use serde_json::{Map, Value, json};

use super::ledger::Entry;
use crate::text::{to_yaml, yaml_string};

/// A list of objects is wrapped at this column.
const WIDTH: usize = 120;
/// A larger difference is easier to read as a block.
const LONGEST_LINE: usize = 800;

/// An item that holds just this entry.
pub fn alone(entry: &Entry) -> String {
    let head = [
        ("object", Some(json!(entry.object))),
        ("pair", entry.pair.as_deref().map(Value::from)),
    ];
    to_yaml(&json!([fields(
        head.into_iter()
            .chain(difference(entry))
            .chain([("reason", Some(json!(entry.reason)))])
    )]))
}

/// An item for each pair and reason. Each object is named, so that it covers none that comes later.
pub fn grouped(entries: &[Entry]) -> String {
    let mut text = String::new();
    for ((pair, reason), entries) in
        group_by(entries.iter(), |it| (it.pair.clone(), it.reason.clone()))
    {
        if let [only] = entries[..] {
            text += &alone(only);
            continue;
        }
        text += &to_yaml(&json!([fields([
            ("pair", pair.map(Value::from)),
            ("reason", Some(reason.into()))
        ])]));
        text += "  differences:\n";
        let objects = |same: &Vec<&Entry>| {
            same.iter()
                .map(|entry| entry.object.clone())
                .collect::<Vec<_>>()
        };
        let mut sets = group_by(repeats(entries.into_iter()).into_iter(), objects);
        sets.sort_by_key(|(objects, _)| std::cmp::Reverse(objects.len()));
        for (objects, differences) in sets {
            let (head, indent) = match &objects[..] {
                [only] => (Some(("object", Some(json!(only)))), "  "),
                [_, _] => (Some(("objects", Some(json!(objects)))), "  "),
                _ => {
                    text += &format!(
                        "{}\n    differences:\n",
                        wrapped("  - objects: [", &objects)
                    );
                    (None, "    ")
                }
            };
            for same in differences {
                text += &indented(
                    &item(fields(head.clone().into_iter().chain(difference(same[0])))),
                    indent,
                );
            }
        }
    }
    text
}

pub fn indented(text: &str, indent: &str) -> String {
    text.lines()
        .flat_map(|line| [if line.is_empty() { "" } else { indent }, line, "\n"])
        .collect()
}

fn difference(entry: &Entry) -> [(&'static str, Option<Value>); 7] {
    [
        ("rule", entry.rule.as_deref().map(Value::from)),
        ("path", (!entry.path.is_empty()).then(|| json!(entry.path))),
        ("change", entry.change.map(|change| change.name().into())),
        ("upstream", entry.upstream.clone()),
        ("ours", entry.ours.clone()),
        (
            "settings",
            (!entry.settings.is_empty()).then(|| json!(entry.settings)),
        ),
        ("always", entry.always.then_some(Value::Bool(true))),
    ]
}

fn fields(fields: impl IntoIterator<Item = (&'static str, Option<Value>)>) -> Value {
    fields
        .into_iter()
        .filter_map(|(key, value)| Some((key.to_owned(), value?)))
        .collect::<Map<_, _>>()
        .into()
}

fn repeats<'a>(entries: impl Iterator<Item = &'a Entry>) -> Vec<Vec<&'a Entry>> {
    let key = |entry: &&Entry| (entry.pair.clone(), fields(difference(entry)).to_string());
    group_by(entries, key)
        .into_iter()
        .map(|(_, same)| same)
        .collect()
}

/// In the order in which the keys first turn up.
fn group_by<T, K: Clone + Hash + Eq>(
    items: impl Iterator<Item = T>,
    key: impl Fn(&T) -> K,
) -> Vec<(K, Vec<T>)> {
    let (mut groups, mut positions) = (Vec::<(K, Vec<T>)>::new(), HashMap::default());
    for item in items {
        let position = *positions.entry(key(&item)).or_insert_with_key(|key| {
            groups.push((key.clone(), Vec::new()));
            groups.len() - 1
        });
        groups[position].1.push(item);
    }
    groups
}

fn item(fields: Value) -> String {
    match flow(&fields) {
        line if line.len() <= LONGEST_LINE && !line.contains("\\n") => format!("- {line}\n"),
        _ => to_yaml(&json!([fields])),
    }
}

fn wrapped(start: &str, objects: &[String]) -> String {
    let mut text = start.to_owned();
    for (index, name) in objects.iter().map(|name| flow_string(name)).enumerate() {
        let column = text.len() - text.rfind('\n').map_or(0, |at| at + 1);
        if index > 0 {
            text += if column + name.len() + 3 > WIDTH {
                ",\n      "
            } else {
                ", "
            };
        }
        text += &name;
    }
    text + "]"
}

fn flow(value: &Value) -> String {
    match value {
        Value::Object(entries) => {
            let entries = entries
                .iter()
                .map(|(key, value)| format!("{}: {}", flow_string(key), flow(value)));
            format!("{{{}}}", entries.collect::<Vec<_>>().join(", "))
        }
        Value::Array(items) => format!(
            "[{}]",
            items.iter().map(flow).collect::<Vec<_>>().join(", ")
        ),
        Value::String(text) => flow_string(text),
        other => other.to_string(),
    }
}

/// In brackets, a question mark ends a plain string.
fn flow_string(text: &str) -> String {
    match yaml_string(text) {
        plain if plain == text && text.contains('?') => Value::from(text).to_string(),
        spelled => spelled.into_owned(),
    }
}
