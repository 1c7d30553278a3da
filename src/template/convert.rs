//! Conversions of values that both dialects use.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use minijinja::Value;
use minijinja::value::ValueKind;
use serde_json::Value as Json;

pub fn from_json(json: &Json) -> Value {
    match json {
        Json::Null => Value::from(()),
        Json::Bool(value) => Value::from(*value),
        Json::Number(number) => number
            .as_i64()
            .map_or_else(|| number.as_f64().unwrap_or_default().into(), Value::from),
        Json::String(text) => Value::from(text.as_str()),
        Json::Array(items) => items.iter().map(from_json).collect::<Vec<_>>().into(),
        Json::Object(map) => Value::from_pairs(
            map.iter()
                .map(|(key, value)| (key.as_str(), from_json(value))),
        ),
    }
}

pub fn to_json(value: &Value) -> Option<Json> {
    Some(match value.kind() {
        ValueKind::None => Json::Null,
        ValueKind::Bool => value.is_true().into(),
        ValueKind::Number => serde_json::from_str(&value.to_string()).ok()?,
        ValueKind::String => value.as_str()?.into(),
        ValueKind::Seq | ValueKind::Iterable => value
            .try_iter()
            .ok()?
            .map(|item| to_json(&item))
            .collect::<Option<_>>()?,
        ValueKind::Map => {
            let entry = |key: Value| Some((key.to_string(), to_json(&value.get_item(&key).ok()?)?));
            Json::Object(value.try_iter().ok()?.map(entry).collect::<Option<_>>()?)
        }
        _ => return None,
    })
}

/// As Go marshals it: with keys in order, and no fraction on a whole number.
pub fn to_go_json(value: &Value) -> Option<Json> {
    fn normalize(json: &mut Json) {
        match json {
            Json::Array(items) => items.iter_mut().for_each(normalize),
            Json::Object(map) => {
                map.sort_keys();
                map.values_mut().for_each(normalize);
            }
            Json::Number(number) => {
                if let Some(whole) = number
                    .to_string()
                    .strip_suffix(".0")
                    .and_then(|text| text.parse::<i64>().ok())
                {
                    *json = whole.into();
                }
            }
            _ => {}
        }
    }
    let mut json = to_json(value)?;
    normalize(&mut json);
    Some(json)
}

/// Block-style YAML with no final line break.
pub fn to_yaml(value: &Value) -> Option<String> {
    Some(yaml(&to_go_json(value)?))
}

fn yaml(json: &Json) -> String {
    let nested = |json| yaml(json).replace('\n', "\n  ");
    let lines: Vec<_> = match json {
        Json::Array(items) if !items.is_empty() => items
            .iter()
            .map(|item| format!("- {}", nested(item)))
            .collect(),
        Json::Object(map) if !map.is_empty() => map
            .iter()
            .map(|(key, value)| match value {
                Json::Array(items) if !items.is_empty() => {
                    format!("{}:\n{}", yaml_string(key), yaml(value))
                }
                Json::Object(map) if !map.is_empty() => {
                    format!("{}:\n  {}", yaml_string(key), nested(value))
                }
                _ => format!("{}: {}", yaml_string(key), yaml(value)),
            })
            .collect(),
        Json::String(text) => return yaml_string(text),
        _ => return json.to_string(),
    };
    lines.join("\n")
}

/// Quotes whatever YAML 1.1 might read as anything but this string.
fn yaml_string(text: &str) -> String {
    const RESERVED: [&str; 9] = ["y", "n", "yes", "no", "on", "off", "true", "false", "null"];
    let plain = text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '/')
        && text
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "-_./".contains(c))
        && !RESERVED.iter().any(|word| word.eq_ignore_ascii_case(text));
    if plain {
        text.to_owned()
    } else {
        Json::from(text).to_string()
    }
}

pub fn encode_base64(text: &str) -> String {
    STANDARD.encode(text)
}

pub fn decode_base64(text: &str) -> Option<String> {
    String::from_utf8(STANDARD.decode(text).ok()?).ok()
}
