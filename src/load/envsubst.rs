//! `${NAME}` and its shell-like forms, as Flux fills them in.

use serde_json::Value;

use crate::template::{Vars, hole};

const MAX_NESTING: usize = 16;
/// A replacement that would give more than this is left as it is written.
const MAX_VALUE: usize = 1 << 20;
/// Longer ones come first.
const OPERATORS: [&str; 19] = [
    ":=", ":-", ":?", ":+", "//", "/#", "/%", "##", "%%", "^^", ",,", "=", "-", ":", "/", "#", "%",
    "^", ",",
];

/// What becomes of a reference to a variable that has no value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Unset {
    /// It is left as it is written.
    Stays,
    /// It becomes its default, if it has one, and is otherwise left.
    TakesDefault,
    /// It becomes a hole.
    IsUnknown,
}

/// The variables, with what to do about the others.
#[derive(Clone, Copy)]
struct Lookup<'a> {
    vars: &'a Vars,
    unset: Unset,
}

/// Fills in the names that `vars` has, leaves other references as they are, and turns `$$` into `$`.
pub fn substitute(text: &str, vars: &Vars) -> String {
    substitute_with(text, vars, Unset::Stays)
}

pub fn substitute_with(text: &str, vars: &Vars, unset: Unset) -> String {
    let vars = Lookup { vars, unset };
    let (mut filled, mut rest) = (String::with_capacity(text.len()), text);
    while let Some(at) = rest.find('$') {
        filled += &rest[..at];
        rest = &rest[at..];
        let mut after = rest;
        if let Some(value) = rest
            .starts_with("${")
            .then(|| reference(&mut after, vars, 0))
            .flatten()
        {
            let has_room = filled.len() < text.len() + 4 * MAX_VALUE;
            filled += value
                .as_deref()
                .filter(|_| has_room)
                .unwrap_or(&rest[..rest.len() - after.len()]);
            rest = after;
        } else {
            filled.push('$');
            rest = rest.strip_prefix("$$").unwrap_or(&rest[1..]);
        }
    }
    filled + rest
}

/// Whether the text refers to one of `vars`, even if the reference is escaped.
pub fn mentions(text: &str, vars: &Vars) -> bool {
    text.split("${")
        .skip(1)
        .any(|rest| vars.contains_key(split_name(rest.trim_start_matches('#')).0))
}

fn split_name(text: &str) -> (&str, &str) {
    text.split_at(
        text.find(|c: char| !c.is_alphanumeric() && c != '_')
            .unwrap_or(text.len()),
    )
}

/// Reads past the reference that `rest` starts with. `None` if it is malformed, and `Some(None)` if it has no value.
fn reference(rest: &mut &str, vars: Lookup<'_>, depth: usize) -> Option<Option<String>> {
    let inner = rest.strip_prefix("${").filter(|_| depth < MAX_NESTING)?;
    let wants_length = inner.starts_with('#');
    let (name, after) = split_name(&inner[usize::from(wants_length)..]);
    let operator = OPERATORS
        .into_iter()
        .find(|operator| after.starts_with(operator))
        .unwrap_or_default();
    *rest = &after[operator.len()..];
    let replaces = operator.starts_with('/');
    let separator = if replaces {
        '/'
    } else if operator == ":" {
        ':'
    } else {
        '}'
    };
    let first = if operator.is_empty() {
        None
    } else {
        argument(rest, separator, replaces, vars, depth)?
    };
    let second = match rest.strip_prefix(separator).filter(|_| separator != '}') {
        Some(after) => {
            *rest = after;
            Some(argument(rest, '}', replaces, vars, depth)?)
        }
        None => None,
    };
    *rest = rest.strip_prefix('}').filter(|_| !name.is_empty())?;
    let value = vars.vars.get(name).map(|value| match value {
        Value::String(text) => text.clone(),
        Value::Null => String::new(),
        other => other.to_string(),
    });

    let has_default = matches!(operator, "=" | ":=" | ":-" | ":?" | ":+");
    let value = match (value, vars.unset) {
        (None, Unset::IsUnknown) => Some(hole::marker(&format!("${{{name}}}"))),
        (None, Unset::TakesDefault) if has_default => Some(String::new()),
        (value, _) => value,
    };
    Some(value.and_then(|value| {
        match operator {
            // Whatever is done to an unknown value, the result is unknown.
            _ if hole::has_holes(&value) => Some(value),
            "" if wants_length => Some(value.len().to_string()),
            "" | "-" => Some(value),
            // Unlike a shell, Flux reads all of these as a default for an empty value.
            "=" | ":=" | ":-" | ":?" | ":+" if value.is_empty() => first,
            "=" | ":=" | ":-" | ":?" | ":+" => Some(value),
            _ => transform(
                &value,
                operator,
                &first?,
                second
                    .map_or(Some(None), |second| second.map(Some))?
                    .as_deref(),
            ),
        }
    }))
}

/// Reads up to `end` or the closing brace, and answers as [`reference`] does.
fn argument(
    rest: &mut &str,
    end: char,
    escapes: bool,
    vars: Lookup<'_>,
    depth: usize,
) -> Option<Option<String>> {
    // Without a bound, each `${` that is never closed would read the rest of the text.
    const MAX_PARTS: usize = 4096;
    let (mut text, mut is_known) = (String::new(), true);
    for _ in 0..MAX_PARTS {
        let next = rest.chars().next()?;
        if next == end || next == '}' {
            return Some(is_known.then_some(text));
        } else if rest.starts_with("${") {
            let value = reference(rest, vars, depth + 1)?.filter(|_| text.len() < MAX_VALUE);
            is_known &= value.is_some();
            text += &value.unwrap_or_default();
        } else if escapes
            && ["\\/", "\\\\", "$$"]
                .iter()
                .any(|escape| rest.starts_with(escape))
        {
            text += &rest[1..2];
            *rest = &rest[2..];
        } else {
            text.push(next);
            *rest = &rest[next.len_utf8()..];
        }
    }
    None
}

fn transform(value: &str, operator: &str, first: &str, second: Option<&str>) -> Option<String> {
    let (initial, others) = value.split_at(value.chars().next().map_or(0, char::len_utf8));
    let new = second.unwrap_or_default();
    Some(match operator {
        "^^" => value.to_uppercase(),
        ",," => value.to_lowercase(),
        "^" => initial.to_uppercase() + others,
        "," => initial.to_lowercase() + others,
        ":" => substring(value, first, second).unwrap_or(value).to_owned(),
        "/" => value.replacen(first, new, 1),
        "//" if value.matches(first).count().saturating_mul(new.len()) > MAX_VALUE => return None,
        "//" => value.replace(first, new),
        "/#" | "/%" if new.is_empty() => value.to_owned(),
        "/#" => value
            .strip_prefix(first)
            .map_or_else(|| value.to_owned(), |rest| format!("{new}{rest}")),
        "/%" => value
            .strip_suffix(first)
            .map_or_else(|| value.to_owned(), |rest| format!("{rest}{new}")),
        _ => trim(value, operator, first)?.to_owned(),
    })
}

/// A negative offset or length counts from the end.
fn substring<'a>(value: &'a str, offset: &str, length: Option<&str>) -> Option<&'a str> {
    let size = value.len() as i64;
    let offset: i64 = offset.parse().ok()?;
    let start = if offset < 0 { size + offset } else { offset }.clamp(0, size);
    let length: i64 = length.map_or(Some(size), |length| length.parse().ok())?;
    let end = if length < 0 {
        size + length
    } else {
        start.saturating_add(length)
    }
    .clamp(start, size);
    value.get(start as usize..end as usize)
}

/// Removes the shortest or longest start (`#`, `##`) or end (`%`, `%%`) that a glob matches.
fn trim<'a>(value: &'a str, operator: &str, glob: &str) -> Option<&'a str> {
    let (mut pattern, mut in_class, mut chars) = (String::new(), false, glob.chars());
    while let Some(c) = chars.next() {
        in_class = if in_class { c != ']' } else { c == '[' };
        match c {
            '\\' => pattern += &regex::escape(&chars.next()?.to_string()),
            '[' | ']' => pattern.push(c),
            '^' | '-' if in_class => pattern.push(c),
            '*' if !in_class => pattern += ".*",
            '?' if !in_class => pattern.push('.'),
            _ => pattern += &regex::escape(&c.to_string()),
        }
    }
    let pattern = regex::Regex::new(&format!("(?s)^{pattern}$")).ok()?;
    let from_start = operator.starts_with('#');
    let cuts = (0..=value.len())
        .filter(|at| value.is_char_boundary(*at))
        .map(|at| value.split_at(at));
    let mut kept = cuts
        .map(|(start, end)| {
            if from_start {
                (start, end)
            } else {
                (end, start)
            }
        })
        .filter(|(removed, _)| !removed.is_empty() && pattern.is_match(removed))
        .map(|(_, kept)| kept);
    Some(
        if matches!(operator, "#" | "%%") {
            kept.next()
        } else {
            kept.next_back()
        }
        .unwrap_or(value),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_form_is_filled_as_flux_fills_it() {
        let vars = serde_json::from_str(r#"{"A": "ab/cd/ab", "E": "", "N": 3}"#).unwrap();
        for (text, expected) in [
            ("${A} ${#A} ${N} $A", "ab/cd/ab 8 3 $A"),
            ("${E:=x} ${E:-${N}y} ${E=z} ${N:-${OTHER}}", "x 3y z 3"),
            (
                "${A^} ${A^^} ${A:3} ${A:1:${N}} ${A:1:-1} ${A:99}",
                "Ab/cd/ab AB/CD/AB cd/ab b/c b/cd/a ",
            ),
            (
                "${A#*/} ${A##*/} ${A%/*} ${A%%/*} ${A#[a-c]?}",
                "cd/ab ab ab/cd ab /cd/ab",
            ),
            (
                r"${A/ab/x} ${A//\//-} ${A/#ab/x} ${A/%ab/x} ${A//ab/}",
                "x/cd/ab ab-cd-ab x/cd/ab ab/cd/x /cd/",
            ),
            ("$${A} $$ $$${N}", "${A} $ $3"),
            (
                "${OTHER:=${N}} ${E:-${OTHER}} ${A b} ${é ${",
                "${OTHER:=${N}} ${E:-${OTHER}} ${A b} ${é ${",
            ),
        ] {
            assert_eq!(substitute(text, &vars), expected);
        }
    }
}
