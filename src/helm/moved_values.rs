//! Finds where a new version of a chart has put a key that an older version read, by comparing their `values.yaml`.
//!
//! Only a key that is new to the chart can be the new place. It must have the same name, the same default, or a like
//! name in the same mapping, and no other key may fit as well.

use crate::model::Node;

/// The points that make a match plain.
const PLAIN: u32 = 2;

/// A name that ends another says something only with this many letters.
const MIN_OVERLAP: usize = 4;

/// One key of a chart's defaults.
struct Entry<'a> {
    keys: Vec<&'a str>,
    value: Node<'a>,
}

/// The keys of the new defaults that take the place of `keys`, if that is plain.
pub fn new_place<'a>(keys: &[&str], old: Node<'_>, new: Node<'a>) -> Option<Vec<&'a str>> {
    let name = keys.last()?;
    let old_entries = entries_of(old);
    let new_entries = entries_of(new);

    let old_default = old_entries.iter().find(|entry| entry.keys == keys);
    let old_default = old_default.map(|entry| entry.value);
    let is_common_name =
        *name == "enabled" || is_repeated(name, &old_entries) || is_repeated(name, &new_entries);

    let mut best = Vec::new();
    let mut most_points = PLAIN;
    for entry in new_entries {
        if old_entries.iter().any(|old| old.keys == entry.keys) {
            continue;
        }
        if old_default.is_some_and(|old| old.is_map() != entry.value.is_map()) {
            continue;
        }

        let mut points = points_for_name(keys, &entry.keys, is_common_name);
        if old_default.is_some_and(|old| is_same_telling_default(old, entry.value)) {
            points += PLAIN;
        }
        if points > 0 && parent(keys) == parent(&entry.keys) {
            points += 1;
        }

        if points > most_points {
            most_points = points;
            best.clear();
        }
        if points == most_points {
            best.push(entry.keys);
        }
    }

    if best.len() == 1 { best.pop() } else { None }
}

fn points_for_name(old: &[&str], new: &[&str], is_common_name: bool) -> u32 {
    let old_name = plain_name(old);
    let new_name = plain_name(new);

    if old_name == new_name {
        let has_same_owner = old.len() > 1 && plain_name(parent(old)) == plain_name(parent(new));
        return if !is_common_name || has_same_owner {
            PLAIN
        } else {
            0
        };
    }

    // `logLevel` became `log.level`, or the reverse.
    if old_name == plain_name(parent(new)) + &new_name
        || new_name == plain_name(parent(old)) + &old_name
    {
        return PLAIN;
    }

    // The last word says what a value is: a `logLevel` is a level, and an `addressName` is no address.
    let overlaps = old_name.ends_with(&new_name) || new_name.ends_with(&old_name);
    u32::from(overlaps && old_name.len().min(new_name.len()) >= MIN_OVERLAP)
}

/// Whether two defaults are alike, and not in the way that many are: empty, a boolean or a small number.
fn is_same_telling_default(old: Node<'_>, new: Node<'_>) -> bool {
    if old.is_map() && old.len() > 1 && old.len() == new.len() {
        return old.entries().all(|(key, _)| new.find(key).is_some());
    }

    let is_usual =
        old.is_empty() || old.bool().is_some() || old.int().is_some_and(|number| number < 10);
    let is_switch = old.is_map() && old.find("enabled").is_some();
    !is_usual && !is_switch && old.fingerprint() == new.fingerprint()
}

/// The last key, in small letters and without separators.
fn plain_name(keys: &[&str]) -> String {
    let name = keys.last().copied().unwrap_or_default();
    name.to_lowercase().replace(['-', '_'], "")
}

fn parent<'k, 'a>(keys: &'k [&'a str]) -> &'k [&'a str] {
    &keys[..keys.len().saturating_sub(1)]
}

fn is_repeated(name: &str, entries: &[Entry<'_>]) -> bool {
    let namesakes = entries.iter().filter(|it| it.keys.last() == Some(&name));
    namesakes.count() > 1
}

fn entries_of(defaults: Node<'_>) -> Vec<Entry<'_>> {
    let mut entries = Vec::new();
    let mut pending = vec![(Vec::new(), defaults)];

    while let Some((parent_keys, mapping)) = pending.pop() {
        for (key, value) in mapping.entries() {
            let mut keys = parent_keys.clone();
            keys.push(key);

            pending.push((keys.clone(), value));
            entries.push(Entry { keys, value });
        }
    }
    entries
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Document;

    fn moved(key: &str, old: &str, new: &str) -> Option<String> {
        let old = Document::embedded(old).unwrap();
        let new = Document::embedded(new).unwrap();
        let keys: Vec<&str> = key.split('.').collect();
        new_place(&keys, old[0].root(), new[0].root()).map(|keys| keys.join("."))
    }

    #[test]
    fn a_key_is_followed_by_its_name_its_default_or_its_subtree() {
        for (key, old, new, expected) in [
            ("level", "level: info", "logLevel: warn", "logLevel"),
            ("level", "level: info", "log: {level: warn}", "log.level"),
            ("level", "level: info", "{loud: info, b: 2}", "loud"),
            ("logLevel", "logLevel: a", "log: {level: b}", "log.level"),
            ("db", "db: {a: 1, b: 2}", "sql: {a: 3, b: 4}", "sql"),
            (
                "tls.enabled",
                "tls: {enabled: true}",
                "web: {enabled: true, tls: {enabled: true}}",
                "web.tls.enabled",
            ),
        ] {
            assert_eq!(moved(key, old, new).as_deref(), Some(expected), "{new}");
        }
    }

    #[test]
    fn nothing_is_guessed_from_what_many_keys_share() {
        for (key, old, new) in [
            ("psp", "psp: {enabled: false}", "hpa: {enabled: false}"),
            ("a.enabled", "a: {enabled: true}", "b: {enabled: true}"),
            ("address", "address: ''", "addressName: ''"),
            ("replicas", "replicas: 1", "shards: 1"),
            ("level", "level: info", "{a: {level: x}, b: {level: x}}"),
            ("level", "{level: info, other: info}", "other: info"),
        ] {
            assert_eq!(moved(key, old, new), None, "{new}");
        }
    }
}
