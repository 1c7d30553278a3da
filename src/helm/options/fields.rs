//! Looks up the samples of `fields.yaml`.

use std::sync::LazyLock;

use serde_json::{Map, Value};
use sha2::{Digest, Sha256};

static FIELDS: LazyLock<Map<String, Value>> = LazyLock::new(|| {
    serde_yaml::from_str(include_str!("fields.yaml")).expect("fields.yaml is a mapping")
});

/// The entry for the last of these keys. It is null if the field must be left alone.
pub fn entry(keys: &[String]) -> Option<&'static Value> {
    let (key, outer) = keys.split_last()?;
    if let Some(parent) = outer.last()
        && let Some(found) = FIELDS.get(&format!("{parent}/{key}"))
    {
        return Some(found);
    }

    for (start, letter) in key.char_indices() {
        if start > 0 && !letter.is_ascii_uppercase() {
            continue;
        }

        let rest = &key[start + letter.len_utf8()..];
        if let Some(found) = FIELDS.get(&format!("{}{rest}", letter.to_ascii_lowercase())) {
            return Some(found);
        }
    }
    None
}

/// Fills in an entry for one option, so that two options never bring the same name or port.
pub fn fill(entry: &Value, option: &[String]) -> Value {
    let digest = Sha256::digest(option.join("."));
    let number = u16::from_be_bytes([digest[0], digest[1]]);
    let letter = |byte: &u8| char::from(b'a' + byte % 26);
    let tag: String = digest[2..6].iter().map(letter).collect();

    let text = entry
        .to_string()
        .replace("TAG", &tag)
        .replace("\"NODE_PORT\"", &(30_000 + number % 2_700).to_string())
        .replace("\"PORT\"", &(20_000 + number % 9_000).to_string());
    serde_json::from_str(&text).unwrap_or_default()
}
