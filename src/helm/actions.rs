//! Scans the text of a Go template, without parsing it, for its actions and the values they name.
//!
//! An *action* is the code between `{{` and `}}`. A *chain* is the keys that lead to a value:
//! `.Values.image.tag` and `index .Values "image" "tag"` both have the chain `["image", "tag"]`.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::LazyLock;

use regex::{Captures, Regex};

/// The fields of the dot with which a template starts. A template can reach them only from the top scope.
pub const BUILT_IN_OBJECTS: [&str; 6] = [
    "Values",
    "Release",
    "Chart",
    "Capabilities",
    "Template",
    "Files",
];

/// `.Values`, then any keys with dots, then any strings in quotes.
static CHAIN: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"\.Values\b((?:\.\w+)*)((?: +"[^"]+")*)"#).expect("it is valid"));

/// The code of each action, without its braces.
pub fn actions(template: &str) -> impl Iterator<Item = &str> {
    let after_openings = template.split("{{").skip(1);
    after_openings.filter_map(|rest| rest.split("}}").next())
}

/// The strings in double quotes, without the quotes.
pub fn quoted_strings(code: &str) -> impl Iterator<Item = &str> {
    code.split('"').skip(1).step_by(2)
}

/// The strings that follow a word in an action, as `labels` follows `include` in `include "labels" .`.
fn names_after<'t>(word: &str, template: &'t str) -> Vec<&'t str> {
    let mut names = Vec::new();
    for action in actions(template) {
        for after_word in action.split(word).skip(1) {
            if after_word.starts_with(char::is_whitespace)
                && after_word.trim_start().starts_with('"')
            {
                names.extend(quoted_strings(after_word).next());
            }
        }
    }
    names
}

/// The named templates that these texts include and do not define.
pub fn undefined_templates<'t>(texts: impl Iterator<Item = &'t str>) -> BTreeSet<&'t str> {
    let mut included = BTreeSet::new();
    let mut defined = BTreeSet::new();

    for text in texts {
        included.extend(names_after("include", text));
        included.extend(names_after("template", text));
        defined.extend(names_after("define", text));
    }
    included.difference(&defined).copied().collect()
}

/// Each name that follows a dot in an action, such as `claim` in `$volume.claim`, and each string there.
pub fn field_names(template: &str) -> Vec<&str> {
    let mut names = Vec::new();
    for action in actions(template) {
        let after_dots = action.split('.').skip(1);
        names.extend(
            after_dots.filter_map(|it| it.split(|c: char| !c.is_alphanumeric() && c != '_').next()),
        );
        names.extend(quoted_strings(action));
    }
    names
}

/// The keys of each chain in a text.
pub fn chains(text: &str) -> impl Iterator<Item = Vec<&str>> {
    CHAIN.captures_iter(text).map(|found| keys_of(text, &found))
}

/// The keys of the chain that holds an offset, up to the key that is written there. On the `image`
/// of `.Values.image.tag`, that is `["image"]`.
pub fn chain_at(text: &str, offset: usize) -> Option<Vec<&str>> {
    let mut matches = CHAIN.captures_iter(text);
    let found = matches.find(|found| range_of(found).contains(&offset))?;
    let mut keys = keys_of(text, &found);

    let start = range_of(&found).start;
    let up_to_offset = text.get(start..=offset).unwrap_or_default();
    let dots_passed = up_to_offset.matches('.').count();

    // On `.Values` itself, or among the strings of an `index`, the whole chain is meant.
    if dots_passed > 1 && !text[start..offset].contains(' ') {
        keys.truncate(dots_passed - 1);
    }

    Some(keys)
}

fn range_of(found: &Captures<'_>) -> Range<usize> {
    found.get_match().range()
}

/// The keys in one match of [`CHAIN`] in `text`.
fn keys_of<'t>(text: &str, found: &Captures<'t>) -> Vec<&'t str> {
    let (_whole_match, [dotted, quoted]) = found.extract();
    let mut keys: Vec<&str> = dotted.split('.').skip(1).collect();

    // Only `index` takes the strings after `.Values` for keys. A variable may stand between them,
    // as in `index $root.Values "image"`.
    let before = &text[..range_of(found).start];
    let before_variable =
        before.trim_end_matches(|c: char| c.is_alphanumeric() || "$.".contains(c));
    if before_variable.trim_end().ends_with("index") {
        keys.extend(quoted_strings(quoted));
    }

    keys
}
