//! Warns of a value that a template reads and the chart does not offer, where the chart offers one that was probably
//! meant. Helm gives such a value as empty, so a `default` or an `if` hides the slip.
//!
//! Charts read many optional values that they do not list. So there must be more evidence: a key beside it that is
//! spelt almost alike, or an `if` that tests one path around the use of another with the same last key.

use super::files::is_template;
use super::inputs::Inputs;
use super::offered_values::OfferedValues;
use crate::finding::{Finding, rule};
use crate::template::{Mention, chart_mentions};
use crate::text::Place;

rule!(UNOFFERED_VALUE = "unoffered-value", Warning);

/// A shorter key is near another by chance.
const MIN_KEY_LENGTH: usize = 5;

/// A template that names both keys within this many bytes takes either on purpose, as after a rename.
const FALLBACK_DISTANCE: usize = 400;

/// An `if` around more bytes than this switches a whole feature on, and is not about one value.
const LONGEST_GUARDED: usize = 300;

/// The findings for the top chart's templates, if they are the user's.
pub fn find(inputs: &Inputs<'_>) -> Vec<Finding> {
    let mut findings = Vec::new();
    if inputs.release.remote.is_some() {
        return findings;
    }
    let Some(offered) = OfferedValues::of(inputs) else {
        return findings;
    };

    for (path, file) in inputs.files.texts() {
        if path.starts_with("charts") || !is_template(path) {
            continue;
        }

        let mentions = chart_mentions(&file.text);
        let mut reported = Vec::new();
        for mention in &mentions {
            let Some(keys) = without_default(mention, &offered, inputs) else {
                continue;
            };
            let meant = misspelt(keys, mention, &mentions, &offered)
                .or_else(|| misplaced(mention, &mentions, &offered));

            if let Some(meant) = meant
                && !reported.contains(&keys)
                && !offered.has(keys)
            {
                let place = Place::new(file, mention.tag.clone());
                let message = format!("the chart's values do not offer {}", keys.join("."));
                let mut finding = Finding::new(UNOFFERED_VALUE, place, message);
                finding.help(format!(
                    "did you mean {}? If not, show it in values.yaml",
                    meant.join(".")
                ));

                findings.push(finding);
                reported.push(keys);
            }
        }
    }
    findings
}

/// The keys of a mention up to the first that has no default. `None` if all have one, or if a dependency may.
fn without_default<'m, 'a>(
    mention: &'m Mention<'a>,
    offered: &OfferedValues<'_>,
    inputs: &Inputs<'_>,
) -> Option<&'m [&'a str]> {
    let keys = &mention.keys;
    let length = (1..=keys.len()).find(|length| offered.default_at(&keys[..*length]).is_none())?;

    let declarations = &inputs.charts.innermost(&[]).declarations;
    let mut dependencies = super::chart::dependency_entries(declarations);
    let is_of_dependency = !inputs.charts.innermost(keys).keys.is_empty()
        || dependencies.any(|it| it.get("name").is(keys[0]) || it.get("alias").is(keys[0]));
    (!is_of_dependency).then_some(&keys[..length])
}

/// The offered value beside `keys` whose last key is spelt almost alike.
fn misspelt<'a>(
    keys: &[&'a str],
    mention: &Mention<'a>,
    mentions: &[Mention<'a>],
    offered: &OfferedValues<'a>,
) -> Option<Vec<&'a str>> {
    let (key, parent) = keys.split_last()?;
    let siblings = offered.keys_in(parent);
    let near = siblings.into_iter().find(|it| is_slip(key, it))?;
    let meant = [parent, &[near]].concat();

    let is_fallback = mentions.iter().any(|other| {
        other.keys.starts_with(&meant)
            && other.tag.start.abs_diff(mention.tag.start) <= FALLBACK_DISTANCE
    });
    (!is_fallback).then_some(meant)
}

/// Whether two keys differ only in case, by one letter, or by a closing `Name`.
fn is_slip(key: &str, other: &str) -> bool {
    if key == other || key.len().min(other.len()) < MIN_KEY_LENGTH {
        return false;
    }

    // Numbered keys, such as `zone1` and `zone2`, are told apart on purpose.
    let digits = |name: &str| name.replace(|letter: char| !letter.is_ascii_digit(), "");
    if digits(key) != digits(other) {
        return false;
    }

    key.strip_suffix("Name") == Some(other)
        || other.strip_suffix("Name") == Some(key)
        || strsim::osa_distance(&key.to_lowercase(), &other.to_lowercase()) <= 1
}

/// The value with a default that a condition writes, where it tests another with the same last key. The two may also
/// be the other way round.
fn misplaced<'a>(
    mention: &Mention<'a>,
    mentions: &[Mention<'a>],
    offered: &OfferedValues<'_>,
) -> Option<Vec<&'a str>> {
    for other in mentions {
        if other.keys.last() != mention.keys.last() || offered.default_at(&other.keys).is_none() {
            continue;
        }
        if guards_only(mention, other, mentions) || guards_only(other, mention, mentions) {
            return Some(other.keys.clone());
        }
    }
    None
}

/// Whether a test guards the use of another value, and has no use for its own.
fn guards_only(test: &Mention<'_>, used: &Mention<'_>, mentions: &[Mention<'_>]) -> bool {
    let Some(guarded) = &test.guarded else {
        return false;
    };
    if guarded.len() > LONGEST_GUARDED
        || used.guarded.is_some()
        || !guarded.contains(&used.tag.start)
    {
        return false;
    }

    !mentions.iter().any(|other| {
        let uses_tested = guarded.contains(&other.tag.start) && other.keys.starts_with(&test.keys);
        let tests_used = other.tag == test.tag && other.keys == used.keys;
        uses_tested || tests_used
    })
}
