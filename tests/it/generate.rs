//! Seeded bundles, and the many ways to write one.

use std::ops::Range;

use fastrand::Rng;
use serde_json::{Map, Value, json};

pub const SEEDS: Range<u64> = 0..40;
const UNORDERED_LISTS: [&str; 3] = ["containers", "env", "ports"];

pub fn word(rng: &mut Rng) -> String {
    (0..rng.usize(6..10)).map(|_| rng.lowercase()).collect()
}

/// Often a string that means something else when it is not quoted.
pub fn text(rng: &mut Rng) -> String {
    const AWKWARD: [&str; 12] = [
        "yes",
        "null",
        "010",
        "1e3",
        "",
        " padded ",
        "a: b",
        "a #b",
        "it's",
        "\"hi\"",
        "two\nlines",
        "naïve ☃",
    ];
    if rng.bool() {
        word(rng)
    } else {
        rng.choice(AWKWARD).unwrap().to_owned()
    }
}

fn several<T, C: FromIterator<T>>(rng: &mut Rng, mut make: impl FnMut(&mut Rng, usize) -> T) -> C {
    (0..rng.usize(1..4)).map(|index| make(rng, index)).collect()
}

fn strings(rng: &mut Rng) -> Map<String, Value> {
    several(rng, |rng, _| (word(rng), text(rng).into()))
}

fn container(rng: &mut Rng) -> Value {
    let args: Value = several(rng, |rng, _| text(rng));
    let env: Value = several(rng, |rng, _| json!({"name": word(rng), "value": text(rng)}));
    json!({"name": word(rng), "image": word(rng), "args": args, "env": env})
}

pub fn object(rng: &mut Rng) -> Value {
    let labels = json!({"app": word(rng)});
    let (api_version, kind, field, contents) = match rng.u8(0..5) {
        0 => ("v1", "ConfigMap", "data", strings(rng).into()),
        1 => ("v1", "Secret", "stringData", strings(rng).into()),
        2 => {
            let ports: Value = several(
                rng,
                |rng, index| json!({"name": word(rng), "port": 8000 + 10 * index}),
            );
            (
                "v1",
                "Service",
                "spec",
                json!({"selector": labels, "ports": ports}),
            )
        }
        3 => {
            let containers: Value = several(rng, |rng, _| container(rng));
            let template =
                json!({"metadata": {"labels": labels}, "spec": {"containers": containers}});
            let spec = json!({"replicas": rng.u8(0..4), "selector": {"matchLabels": labels}, "template": template});
            ("apps/v1", "Deployment", "spec", spec)
        }
        _ => (
            "example.com/v1",
            "Widget",
            "spec",
            json!({"on": rng.bool(), "size": rng.u8(..), "notes": strings(rng)}),
        ),
    };
    let metadata = json!({"name": word(rng), "namespace": "shop", "annotations": strings(rng)});
    json!({"apiVersion": api_version, "kind": kind, "metadata": metadata, field: contents})
}

pub fn bundle(rng: &mut Rng) -> Vec<Value> {
    (0..rng.usize(2..7)).map(|_| object(rng)).collect()
}

pub fn as_json(bundle: &[Value]) -> String {
    bundle
        .iter()
        .map(|object| format!("---\n{object:#}\n"))
        .collect()
}

/// YAML with a random choice of style at each node.
pub fn restyled(bundle: &[Value], rng: &mut Rng) -> String {
    bundle
        .iter()
        .map(|object| format!("---{}\n", block(object, "", rng)))
        .collect()
}

fn block(value: &Value, indent: &str, rng: &mut Rng) -> String {
    let entries: Vec<(String, &Value)> = match value {
        Value::Object(map) => map
            .iter()
            .map(|(key, value)| (format!("{}:", scalar(key, rng)), value))
            .collect(),
        Value::Array(items) => items.iter().map(|item| ("-".to_owned(), item)).collect(),
        _ => unreachable!("only collections are blocks"),
    };
    let lines = entries.into_iter().map(|(head, value)| {
        let deeper = format!("{indent}{}", " ".repeat(rng.usize(1..5)));
        let tail = match value {
            Value::Object(_) | Value::Array(_) if rng.u8(0..4) > 0 => block(value, &deeper, rng),
            Value::String(text) if text.contains('\n') => {
                format!(
                    " |-\n{deeper}{}",
                    text.replace('\n', &format!("\n{deeper}"))
                )
            }
            Value::String(text) => format!(" {}", scalar(text, rng)),
            _ => format!(" {value} # flow"),
        };
        format!("\n{indent}{head}{tail}")
    });
    lines.collect()
}

fn scalar(text: &str, rng: &mut Rng) -> String {
    // YAML 1.1's booleans and null are all shorter.
    let may_be_plain = text.len() > 5 && text.chars().all(|c| c.is_ascii_alphabetic());
    match rng.u8(0..3) {
        0 if may_be_plain => text.to_owned(),
        1 => format!("'{}'", text.replace('\'', "''")),
        _ => json!(text).to_string(),
    }
}

pub fn reorder(value: &mut Value, rng: &mut Rng) {
    match value {
        Value::Object(map) => {
            let mut entries: Vec<_> = std::mem::take(map).into_iter().collect();
            rng.shuffle(&mut entries);
            for (key, mut value) in entries {
                if let Some(items) = value
                    .as_array_mut()
                    .filter(|_| UNORDERED_LISTS.contains(&key.as_str()))
                {
                    rng.shuffle(items);
                }
                reorder(&mut value, rng);
                map.insert(key, value);
            }
        }
        Value::Array(items) => items.iter_mut().for_each(|item| reorder(item, rng)),
        _ => {}
    }
}

/// The JSON pointer of every scalar.
pub fn leaves(value: &Value, pointer: &str) -> Vec<String> {
    match value {
        Value::Object(map) => map
            .iter()
            .flat_map(|(key, value)| leaves(value, &format!("{pointer}/{key}")))
            .collect(),
        Value::Array(items) => items
            .iter()
            .enumerate()
            .flat_map(|(index, item)| leaves(item, &format!("{pointer}/{index}")))
            .collect(),
        _ => vec![pointer.to_owned()],
    }
}

pub fn changed(value: &Value) -> Value {
    match value {
        Value::Bool(flag) => json!(!flag),
        Value::String(text) => json!(format!("{text}x")),
        number => json!(number.as_u64().unwrap() + 1),
    }
}
