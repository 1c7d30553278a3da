//! Reads a setting in the ways that people type it. Each function is for serde's `deserialize_with`.

use std::fmt;
use std::marker::PhantomData;

use serde::de::value::{SeqAccessDeserializer, StrDeserializer};
use serde::de::{Deserialize, Deserializer, Error, SeqAccess, Visitor};
use toml::Value;

/// A list, or its one item.
pub fn list<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    setting: D,
) -> Result<Vec<T>, D::Error> {
    setting.deserialize_any(List {
        has_commas: false,
        item: PhantomData,
    })
}

/// A list, its one item, or words with commas between them, as a flag takes them.
pub fn words<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    setting: D,
) -> Result<Vec<T>, D::Error> {
    setting.deserialize_any(List {
        has_commas: true,
        item: PhantomData,
    })
}

struct List<T> {
    has_commas: bool,
    item: PhantomData<T>,
}

impl<'de, T: Deserialize<'de>> Visitor<'de> for List<T> {
    type Value = Vec<T>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("text in quotes, or a list of such texts")
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Vec<T>, E> {
        let mut items: Vec<&str> = if self.has_commas {
            text.split(',').map(str::trim).collect()
        } else {
            vec![text]
        };
        items.retain(|item| !item.is_empty());
        if items.is_empty() {
            return Err(E::custom(
                "the text is empty: give a value, or remove the setting",
            ));
        }
        items
            .into_iter()
            .map(|item| T::deserialize(StrDeserializer::new(item)))
            .collect()
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Vec<T>, A::Error> {
        Vec::deserialize(SeqAccessDeserializer::new(items))
    }
}

/// Any scalar as text in lower case, with or without its quotes.
pub fn word<'de, D: Deserializer<'de>>(setting: D) -> Result<String, D::Error> {
    match Value::deserialize(setting)? {
        Value::String(text) => Ok(text.trim().to_lowercase()),
        Value::Boolean(switch) => Ok(switch.to_string()),
        Value::Integer(number) => Ok(number.to_string()),
        other => Err(D::Error::custom(format!(
            "expected one word or whole number, and found {}",
            other.type_str()
        ))),
    }
}

pub fn switch<'de, D: Deserializer<'de>, T: From<bool>>(setting: D) -> Result<T, D::Error> {
    match word(setting)?.as_str() {
        "true" | "yes" | "on" => Ok(true.into()),
        "false" | "no" | "off" => Ok(false.into()),
        other => Err(D::Error::unknown_variant(other, &["true", "false"])),
    }
}

/// A number of seconds, or a duration such as `90s` or `2m`.
pub fn seconds<'de, D: Deserializer<'de>>(setting: D) -> Result<Option<u64>, D::Error> {
    let text = word(setting)?;
    let duration = || u64::try_from(text.parse::<jiff::SignedDuration>().ok()?.as_secs()).ok();
    let seconds = text.parse().ok().or_else(duration);
    seconds.map(Some).ok_or_else(|| {
        D::Error::custom("expected a number of seconds, or a duration such as \"2m\"")
    })
}
