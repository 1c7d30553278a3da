//! Replaces the values that change at each render of a chart with holes. A hole is the marker for
//! an unknown value, so such a value is never reported as a difference.
//!
//! A chart may generate passwords, certificates or timestamps. The chart is rendered twice, and the
//! value on each line that differs is masked. Two renders often agree on the time, so a key whose
//! value a template takes from `now` is masked as well.

use std::sync::LazyLock;

use foldhash::HashSet;
use regex::Regex;
use similar::{Algorithm, DiffOp};

use super::actions::actions;
use crate::template::hole;
use crate::text;

/// How the names of the random functions start. They are rare in plain text, so they count wherever they are.
const RANDOM_FUNCTIONS: [&str; 11] = [
    "randAlpha",
    "randAscii",
    "randBytes",
    "randInt",
    "randNumeric",
    "uuidv4",
    "genCA",
    "genPrivateKey",
    "genSelfSignedCert",
    "genSignedCert",
    "encryptAES",
];

/// The random functions whose names are common words, which count only as calls.
const RANDOM_WORDS: [&str; 3] = ["shuffle", "htpasswd", "bcrypt"];

/// The functions that list a mapping in an order that may differ at each call.
const UNORDERED_FUNCTIONS: [&str; 2] = ["keys", "values"];

/// The functions that read the clock. The ones that format a date use the current time when their
/// argument is not a date.
const CLOCK_FUNCTIONS: [&str; 7] = [
    "now",
    "ago",
    "date",
    "dateInZone",
    "date_in_zone",
    "htmlDate",
    "htmlDateInZone",
];

/// Passed to `mask_line` when there is no line to compare with, so that the whole value is masked.
const NO_COUNTERPART: &str = "";

/// Whether any `{{ }}` of this template calls a function that reads the clock. The output of such a
/// chart is not cached.
pub fn reads_clock(template: &str) -> bool {
    // Few templates have such a word at all, and a search for one is much quicker than a walk over the actions.
    static CLOCK_WORD: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = format!(r"(?-u:\b)(?:{})(?-u:\b)", CLOCK_FUNCTIONS.join("|"));
        Regex::new(&pattern).expect("it is valid")
    });

    CLOCK_WORD.is_match(template)
        && actions(template).any(|action| calls_any(action, &CLOCK_FUNCTIONS))
}

/// Whether two renders of this template may differ.
pub fn may_vary(template: &str) -> bool {
    if RANDOM_FUNCTIONS.iter().any(|name| template.contains(name)) || reads_clock(template) {
        return true;
    }

    actions(template).any(|action| {
        let is_unordered = calls_any(action, &UNORDERED_FUNCTIONS) && !action.contains("sortAlpha");
        is_unordered || calls_any(action, &RANDOM_WORDS)
    })
}

fn calls_any(action: &str, functions: &[&str]) -> bool {
    let is_comment = action.trim_start_matches(['-', ' ']).starts_with("/*");
    if is_comment {
        return false;
    }

    let mut words = action.split(|c: char| c.is_whitespace() || "()|=".contains(c));
    words.any(|word| functions.contains(&word))
}

/// The keys whose value comes from `now`, such as `built` in `built: {{ now }}`. Two renders agree
/// on such a value when it is formatted to the second.
pub fn clock_keys<'a>(templates: impl Iterator<Item = &'a str>) -> HashSet<&'a str> {
    templates
        .flat_map(str::lines)
        .filter_map(key_set_from_now)
        .collect()
}

/// The key of a template line whose value calls `now`. Unlike `reads_clock`, this ignores the other
/// clock functions, which usually format a fixed date.
fn key_set_from_now(line: &str) -> Option<&str> {
    let (key, value) = line.split_once(": ")?;
    let (_, expression) = value.split_once("{{")?;

    let mut words = expression.split(|c: char| c.is_whitespace() || "()|{}".contains(c));
    if !words.any(|word| word == "now") {
        return None;
    }

    match key.trim() {
        // Too many other lines have these keys.
        "value" | "name" => None,
        key => Some(key),
    }
}

/// The first render, with a hole in each line that the second render lacks or whose key is among
/// `clock_keys`.
pub fn mask(first: &str, second: &str, clock_keys: &HashSet<&str>) -> String {
    let first_lines: Vec<&str> = first.lines().collect();
    let second_lines: Vec<&str> = second.lines().collect();

    let mut masked = String::with_capacity(first.len());
    for operation in text::align(Algorithm::Myers, &first_lines, &second_lines) {
        let is_equal = matches!(operation, DiffOp::Equal { .. });
        let counterparts = &second_lines[operation.new_range()];

        for (index, line) in first_lines[operation.old_range()].iter().enumerate() {
            if has_clock_key(line, clock_keys) {
                masked += &mask_line(line, NO_COUNTERPART);
            } else if is_equal {
                masked += line;
            } else {
                let counterpart = counterparts.get(index).copied().unwrap_or(NO_COUNTERPART);
                masked += &mask_line(line, counterpart);
            }
            masked.push('\n');
        }
    }

    masked
}

fn has_clock_key(line: &str, clock_keys: &HashSet<&str>) -> bool {
    match line.split_once(": ") {
        Some((key, _)) => clock_keys.contains(key.trim()),
        None => false,
    }
}

/// A line with a hole for its value: `name: job-abc` beside `name: job-xyz` gives `name: job-` and
/// a hole. `counterpart` is the line of the second render, and is empty if there is none.
fn mask_line(line: &str, counterpart: &str) -> String {
    let start = value_start(line);
    let (head, value) = line.split_at(start);

    // A line that only opens a mapping or a block of text, or is a comment, has no value to mask.
    let has_no_value =
        value.trim().is_empty() || value.ends_with(':') || value.starts_with(['|', '>', '#']);
    if has_no_value {
        return line.to_owned();
    }

    let counterpart_value = counterpart.as_bytes().get(start..).unwrap_or_default();
    let prefix = stable_prefix(value, counterpart_value);
    let quote = if value.starts_with(['"', '\'']) {
        &value[..1]
    } else {
        ""
    };

    // The line may be part of a JSON object.
    let comma = if value.ends_with("\",") { "," } else { "" };

    // A marker usually records the expression that it replaces. Here none is known.
    let anonymous_hole = hole::marker("");
    format!("{head}{quote}{prefix}{anonymous_hole}{quote}{comma}")
}

/// The offset after a line's indentation, its list dashes and its key.
fn value_start(line: &str) -> usize {
    let content = line.trim_start_matches([' ', '-']);
    let indentation = line.len() - content.len();

    match content.find(": ") {
        Some(colon) => indentation + colon + ": ".len(),
        None => indentation,
    }
}

/// The prefix that a value has in both renders, without its quote, up to its last `-` or `.`. It is
/// left unmasked so that a comparison can still match an object such as `job-abc` by name. It has
/// no digits, since digits may be part of a timestamp.
fn stable_prefix<'v>(value: &'v str, counterpart: &[u8]) -> &'v str {
    let mut length = 0;
    for (byte, other) in value.bytes().zip(counterpart) {
        let may_stay = byte.is_ascii_alphabetic() || b"-.\"'".contains(&byte);
        if byte != *other || !may_stay {
            break;
        }
        length += 1;
    }

    let unquoted = value[..length].trim_start_matches(['"', '\'']);
    unquoted.trim_end_matches(|c: char| !matches!(c, '-' | '.'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_call_makes_a_template_vary() {
        assert!(may_vary("{{ randAlphaNum 8 }}"));
        assert!(may_vary("{{ .Values.password|bcrypt }}"));
        assert!(may_vary("{{ keys .Values.users | toJson }}"));

        assert!(!may_vary("# generated, with a random htpasswd for now"));
        assert!(!may_vary("{{ .Values.agent.known }} {{ $values }}"));
        assert!(!may_vary("{{ keys .Values.users | sortAlpha }}"));
    }

    #[test]
    fn only_a_call_tells_the_time() {
        assert!(reads_clock("{{now}}"));
        assert!(reads_clock("a: {{- $t := (now) }}"));
        assert!(reads_clock("{{ .Values.t | date \"2006\" }}"));

        assert!(!reads_clock("now {{ .Values.now }} now"));
        assert!(!reads_clock("{{- /* for now */}}"));
        assert!(!reads_clock("{{ $now }}"));
    }

    #[test]
    fn only_what_differs_or_tells_the_time_is_masked() {
        let keys = clock_keys(
            ["  built: {{ now | date \"2006\" }}\n  known: {{ .Values.now }}"].into_iter(),
        );
        let first = "name: job-abc\nkey: \"x1\"\nbuilt: 2030\nknown: 1\n";
        let second = "name: job-axe\nkey: \"y2\"\nbuilt: 2030\nknown: 1\n";
        let masked = mask(first, second, &keys);
        assert_eq!(
            hole::display(&masked),
            "name: job-{{ … }}\nkey: \"{{ … }}\"\nbuilt: {{ … }}\nknown: 1\n"
        );
    }
}
