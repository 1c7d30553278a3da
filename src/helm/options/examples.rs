//! Reads the examples that a `values.yaml` gives in its comments.

use std::collections::BTreeMap;

use serde_json::Value;

use super::condition::{Path, is_set, kind_of};
use crate::text::indentation;

/// The example of each value that has one: the commented lines below an empty list or mapping, or
/// a commented `key: value`.
pub fn examples(text: &str) -> BTreeMap<Path, Value> {
    let lines: Vec<&str> = text.lines().collect();
    let mut examples = BTreeMap::new();
    let mut open: Vec<(usize, &str)> = Vec::new();

    for (number, line) in lines.iter().enumerate() {
        let uncommented = uncomment(line);
        let own = uncommented.as_deref().unwrap_or(line);
        let column = indentation(own);
        let Some((key, rest)) = own.trim().split_once(':') else {
            continue;
        };
        if !key.chars().all(|it| it.is_alphanumeric() || it == '_') {
            continue;
        }

        let outer = open.iter().filter(|(own, _)| *own < column);
        let mut path: Path = outer.map(|(_, key)| (*key).to_owned()).collect();
        path.push(key.to_owned());

        if uncommented.is_none() {
            open.retain(|(own, _)| *own < column);
            open.push((column, &line[column..column + key.len()]));
        }

        let written: Value = serde_yaml::from_str(rest).unwrap_or_default();
        let example = if !is_set(&written) {
            block_below(&lines[number + 1..], column)
                .filter(|it| written.is_null() || kind_of(it) == kind_of(&written))
        } else {
            uncommented.is_some().then_some(written)
        };
        if let Some(example) = example.filter(is_usable) {
            examples.entry(path).or_insert(example);
        }
    }
    examples
}

/// The list or mapping in the comments that follow a key.
fn block_below(lines: &[&str], key_column: usize) -> Option<Value> {
    let mut block = String::new();
    for line in lines {
        let Some(line) = uncomment(line) else {
            break;
        };

        let column = indentation(&line);
        let is_item = line.trim_start().starts_with("- ");
        if column < key_column || column == key_column && !is_item {
            break;
        }
        block.push_str(&line);
        block.push('\n');
    }

    let value: Value = serde_yaml::from_str(&block).ok()?;
    (value.is_array() || value.is_object()).then_some(value)
}

fn uncomment(line: &str) -> Option<String> {
    let (indent, rest) = line.split_at(indentation(line));
    let rest = rest.strip_prefix('#')?;
    Some(format!(
        "{indent}{}",
        rest.strip_prefix(' ').unwrap_or(rest)
    ))
}

/// Whether it is neither prose nor a form to fill in.
fn is_usable(value: &Value) -> bool {
    match value {
        Value::Null => false,
        Value::String(text) => {
            !text.is_empty() && !text.contains(['<', ' ']) && !text.contains("...")
        }
        Value::Array(items) => !items.is_empty() && items.iter().all(is_usable),
        Value::Object(entries) => {
            let is_entry =
                |(key, it): (&String, &Value)| !key.contains([' ', '<']) && is_usable(it);
            !entries.is_empty() && entries.iter().all(is_entry)
        }
        Value::Bool(_) | Value::Number(_) => true,
    }
}
