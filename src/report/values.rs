//! Two values in few words, or as a line or word diff.

use serde_json::Value;
use similar::{DiffTag, DiffableStr};

use crate::finding::{Change, Drift, describe_grants};
use crate::model::certificate::certificates;
use crate::model::decode_base64;
use crate::redact::HIDDEN;
use crate::text::{align_within, count, shorten};

const MOST_CHARACTERS: usize = 70;
/// Past this many lines or words, a diff settles for a coarser answer.
const MOST_COMPARED: usize = 50_000;

/// One value on one line.
pub fn brief(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => describe_certificates(text).unwrap_or_else(|| {
            let is_clear =
                text.trim() == text && crate::yaml::plain_kind(text) == crate::yaml::Kind::String;
            let shown = shorten(text, MOST_CHARACTERS);
            if is_clear && !text.contains('\n') {
                shown.into_owned()
            } else {
                Value::from(shown).to_string()
            }
        }),
        other => describe_grants(other)
            .unwrap_or_else(|| shorten(&other.to_string(), 2 * MOST_CHARACTERS).into_owned()),
    }
}

fn describe_certificates(text: &str) -> Option<String> {
    let found = certificates(&decode_base64(Some(text).filter(|text| text.len() > 200)?)?);
    let first = found.first()?;
    Some(format!(
        "{} ({}, until {})",
        count(found.len(), "certificate"),
        first.subject,
        first.expiry_date
    ))
}

/// The values of a drift on one line, and the lines of a diff when they are too long for that.
pub fn describe(drift: &Drift) -> (String, Vec<(Change, String)>) {
    let [old, new] =
        [&drift.upstream, &drift.ours].map(|side| side.as_ref().map(|side| &side.value));
    let inline = match (old, new) {
        (Some(Value::String(old)), Some(Value::String(new))) if old == HIDDEN && new == HIDDEN => {
            "values hidden".into()
        }
        (Some(Value::String(old)), Some(Value::String(new)))
            if describe_certificates(new).is_none() =>
        {
            if old.trim_end().contains('\n') || new.trim_end().contains('\n') {
                return (String::new(), changed_lines(old, new));
            }
            match old.len().max(new.len()) > MOST_CHARACTERS {
                true => word_diff(old, new),
                false => format!(
                    "{} → {}",
                    brief(&old.as_str().into()),
                    brief(&new.as_str().into())
                ),
            }
        }
        (Some(old), Some(new)) => format!("{} → {}", brief(old), brief(new)),
        (one, other) => one.or(other).map(brief).unwrap_or_default(),
    };
    (inline, Vec::new())
}

pub fn changed_lines(old: &str, new: &str) -> Vec<(Change, String)> {
    // JSON is laid out afresh and without commas, so that only what it says differs.
    let tidy = |text| {
        serde_json::from_str::<Value>(text)
            .ok()
            .map(|json| format!("{json:#}\n").replace(",\n", "\n"))
    };
    let tidied = tidy(old).zip(tidy(new)).filter(|(old, new)| old != new);
    tidied.map_or_else(|| line_diff(old, new), |(old, new)| line_diff(&old, &new))
}

fn line_diff(old: &str, new: &str) -> Vec<(Change, String)> {
    let old = old.tokenize_lines();
    let new = new.tokenize_lines();
    let mut lines = Vec::new();

    for operation in align_within(MOST_COMPARED, &old, &new) {
        if operation.tag() == DiffTag::Equal {
            continue;
        }
        for line in &old[operation.old_range()] {
            lines.push((Change::Removed, shown_line(line)));
        }
        for line in &new[operation.new_range()] {
            lines.push((Change::Added, shown_line(line)));
        }
    }
    lines
}

/// A line cut to length, with a mark that shows white space at its end.
fn shown_line(line: &str) -> String {
    let text = line.trim_end_matches('\n');
    let end = if text.ends_with([' ', '\t']) {
        "⏎"
    } else {
        ""
    };

    format!("{}{end}", shorten(text, 3 * MOST_CHARACTERS))
}

/// As `git diff --word-diff` writes it, with the equal stretches cut short.
fn word_diff(old: &str, new: &str) -> String {
    const CONTEXT: usize = 20;
    let words =
        |text| str::split_inclusive(text, [' ', ',', '/', ':', '@', '=']).collect::<Vec<&str>>();
    let (old, new) = (words(old), words(new));
    let mut text = String::new();
    for operation in align_within(MOST_COMPARED, &old, &new) {
        let (removed, added) = (
            old[operation.old_range()].concat(),
            new[operation.new_range()].concat(),
        );
        if removed == added {
            let tail = added
                .char_indices()
                .nth_back(CONTEXT)
                .map(|(at, _)| at)
                .filter(|at| *at > 2 * CONTEXT);
            text += &tail.map_or_else(
                || added.clone(),
                |at| format!("{}{}", shorten(&added, CONTEXT), &added[at..]),
            );
            continue;
        }
        for (part, open, close) in [(removed, "[-", "-]"), (added, "{+", "+}")] {
            if !part.is_empty() {
                text.extend([open, &shorten(&part, MOST_CHARACTERS), close]);
            }
        }
    }
    shorten(&text, 4 * MOST_CHARACTERS).into_owned()
}
