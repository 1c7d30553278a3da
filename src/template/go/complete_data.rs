//! Lookups and functions for a template whose data is all given, so that a key which is not there is absent.
//!
//! The data can still say that a part is unknown. A string with a hole is a value that is not empty, but of which no
//! more is known. A map with a hole for a key is *open*: it may have any key besides those that it shows.

use minijinja::Value;
use minijinja::value::ValueKind;
use regex::Regex;

use crate::template::{convert, hole};

/// The most characters in a DNS name.
const LONGEST_NAME: usize = 253;

/// Where `slugify` cuts a name unless it is told otherwise.
const LONGEST_SLUG: usize = 50;

/// Past this many bytes, a function that can multiply its arguments is not run.
const LARGEST_RESULT: usize = 1 << 20;

/// What is at a key of a value.
enum Lookup {
    Present(Value),
    Absent,
    Unknown,
}

/// The value at a path such as `a.b`, which is nil if it is absent. `None` if it is unknown.
pub fn field(value: &Value, path: &str) -> Option<Value> {
    let keys: Vec<Value> = path.split('.').map(Value::from).collect();
    at_or(value, &keys, ().into())
}

pub fn is_open(value: &Value) -> bool {
    value.kind() == ValueKind::Map
        && value
            .try_iter()
            .is_ok_and(|mut keys| keys.any(|key| is_hole(&key)))
}

/// Whether a function's result cannot be told, since an argument is not fully known.
pub fn has_holes(value: &Value) -> bool {
    convert::to_json(value).is_some_and(|json| hole::has_holes(&json.to_string()))
}

pub fn is_hole(value: &Value) -> bool {
    value.as_str().is_some_and(hole::has_holes)
}

fn look_up(value: &Value, keys: &[Value]) -> Lookup {
    let mut value = value.clone();
    for key in keys {
        if is_hole(&value) || is_hole(key) {
            return Lookup::Unknown;
        }

        match value.get_item(key) {
            Ok(found) if !found.is_undefined() => value = found,
            _ if is_open(&value) => return Lookup::Unknown,
            _ => return Lookup::Absent,
        }
    }
    Lookup::Present(value)
}

fn at_or(value: &Value, keys: &[Value], fallback: Value) -> Option<Value> {
    match look_up(value, keys) {
        Lookup::Present(found) => Some(found),
        Lookup::Absent => Some(fallback),
        Lookup::Unknown => None,
    }
}

/// The result of a function that looks a key up. `None` for any other function, and if the result is unknown.
pub fn call_lookup(name: &str, arguments: &[Value]) -> Option<Value> {
    match (name, arguments) {
        ("index", [value, keys @ ..]) => at_or(value, keys, ().into()),
        ("get", [map, keys @ ..]) => at_or(map, keys, "".into()),
        ("dig", [keys @ .., fallback, map]) => at_or(map, keys, fallback.clone()),
        ("hasKey", [map, keys @ ..]) => match look_up(map, keys) {
            Lookup::Present(_) => Some(true.into()),
            Lookup::Absent => Some(false.into()),
            Lookup::Unknown => None,
        },
        _ => None,
    }
}

/// The result of one of the functions of Sprig and Argo CD by which templates make names out of paths.
pub fn call_on_names(name: &str, arguments: &[Value]) -> Option<Value> {
    match (name, arguments) {
        ("first", [list]) => return list.try_iter().ok()?.next(),
        ("last", [list]) => return list.try_iter().ok()?.last(),
        _ => {}
    }

    let texts: Vec<&str> = arguments.iter().map(Value::as_str).collect::<Option<_>>()?;
    let result = match (name, &texts[..]) {
        ("normalize", [text]) => normalize_name(text).into(),
        ("slugify", [text]) => short_slug(text)?.into(),
        ("base", [path]) => path.trim_end_matches('/').rsplit('/').next()?.into(),
        ("dir", [path]) => path.rsplit_once('/').map_or(".", |(dir, _)| dir).into(),
        ("trimAll", [cut, text]) => text.trim_matches(|c| cut.contains(c)).into(),
        ("split", [separator, text]) if !separator.is_empty() => {
            let parts = text.split(separator).enumerate();
            Value::from_pairs(parts.map(|(index, part)| (format!("_{index}"), part)))
        }
        ("regexMatch", [pattern, text]) => Regex::new(pattern).ok()?.is_match(text).into(),
        ("regexFind", [pattern, text]) => {
            let found = Regex::new(pattern).ok()?.find(text);
            found.map_or("", |found| found.as_str()).into()
        }
        ("regexReplaceAll", [pattern, text, new])
            if text.len().saturating_mul(new.len()) <= LARGEST_RESULT =>
        {
            let regex = Regex::new(pattern).ok()?;
            regex.replace_all(text, *new).into_owned().into()
        }
        _ => return None,
    };
    Some(result)
}

/// A text as Argo CD makes it fit for a DNS name: in lower case, and with `-` for what such a name cannot hold.
pub fn normalize_name(text: &str) -> String {
    let mut name = String::new();
    for character in text.to_lowercase().chars().take(LONGEST_NAME) {
        let is_allowed = character.is_ascii_alphanumeric() || character == '.';
        name.push(if is_allowed { character } else { '-' });
    }
    name.trim_matches(['-', '.']).to_owned()
}

/// A text's words joined by `-`. `None` if that is so long that it would be cut.
fn short_slug(text: &str) -> Option<String> {
    let name = normalize_name(text);
    let words: Vec<&str> = name
        .split(['-', '.'])
        .filter(|word| !word.is_empty())
        .collect();

    let slug = words.join("-");
    (slug.len() <= LONGEST_SLUG).then_some(slug)
}
