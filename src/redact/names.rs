//! The words that mark a Secret and its values, however they are misspelt.

use std::borrow::Cow;

use super::HIDDEN;

#[inline]
pub fn resembles(word: &str, name: &str, most_edits: usize) -> bool {
    // Counting the letters that are lacking rules out nearly every word, and is far cheaper than the distance.
    let letters = |text: &str| {
        text.bytes()
            .fold(0_u32, |letters, byte| letters | 1 << (byte % 32))
    };
    let lacks_few =
        |text, other| (letters(other) & !letters(text)).count_ones() as usize <= most_edits;

    word.len().abs_diff(name.len()) <= most_edits
        && lacks_few(word, name)
        && (!word.is_ascii() || lacks_few(name, word))
        && strsim::osa_distance(&word.to_lowercase(), name) <= most_edits
}

pub fn is_secret_kind(kind: &str) -> bool {
    resembles(
        kind,
        "secret",
        if kind.starts_with(['S', 's']) { 2 } else { 1 },
    ) && !matches!(kind, "Server" | "Socket")
}

/// Whether only a Secret has this `type`.
pub fn is_secret_type(text: &str) -> bool {
    text == "Opaque"
        || text.starts_with("kubernetes.io/")
        || text == "bootstrap.kubernetes.io/token"
}

pub fn is_string_data(key: &str) -> bool {
    resembles(key, "stringdata", 2) && !key.eq_ignore_ascii_case("startDate")
}

pub fn is_data(key: &str) -> bool {
    resembles(key, "data", 1) && key != "date" || is_string_data(key)
}

pub fn is_metadata_field(key: &str) -> bool {
    const FIELDS: &str = "name generateName namespace labels annotations finalizers ownerReferences uid resourceVersion \
        generation creationTimestamp deletionTimestamp deletionGracePeriodSeconds managedFields selfLink";
    FIELDS.split(' ').any(|field| field == key)
}

/// Whether this annotation holds a copy of its whole object.
pub fn records_object(key: &str) -> bool {
    matches!(
        key,
        "kubectl.kubernetes.io/last-applied-configuration" | "kapp.k14s.io/original"
    )
}

/// Whether a key's name suggests a secret, for files that do not say where their values go.
pub fn sounds_secret(key: &str) -> bool {
    let key = key.to_lowercase();
    [
        "pass",
        "pwd",
        "secret",
        "token",
        "credential",
        "auth",
        "private",
    ]
    .iter()
    .any(|word| key.contains(word))
        || key.ends_with("key")
}

/// Whether a field or a setting with this key holds the name of an object, which is no secret even if it is a Secret's.
pub fn names_object(key: &str) -> bool {
    let key = key.to_lowercase().replace(['_', '-'], "");
    let Some(owner) = key.strip_suffix("name") else {
        return key == "namespace" || key.starts_with("existing") && key.ends_with("secret");
    };
    owner.is_empty()
        || [
            "secret",
            "configmap",
            "claim",
            "service",
            "account",
            "class",
        ]
        .iter()
        .any(|it| owner.ends_with(it))
}

/// A key of a Secret, without a value that ran into it, as in `password:value`.
pub fn without_value(key: &str) -> Cow<'_, str> {
    match key.split_inclusive([':', '=', ' ', '\t']).next() {
        Some(name) if name.len() < key.len() => format!("{name}{HIDDEN}").into(),
        _ => key.into(),
    }
}
