//! Values that change at each render of a chart become holes, so that they are never drift.

use foldhash::HashSet;
use similar::{Algorithm, DiffOp};

use crate::template::hole;

/// A chart that has none of these in its text renders the same each time.
pub const FUNCTIONS: &[&str] = &[
    "now",
    "rand",
    "uuidv4",
    "gen",
    "shuffle",
    "htpasswd",
    "bcrypt",
    "encryptAES",
];

/// Whether an action calls a function that reads the clock. Those that format a date do so when they are given none.
pub fn tells_time(template: &str) -> bool {
    const CLOCKS: [&str; 7] = [
        "now",
        "ago",
        "date",
        "dateInZone",
        "date_in_zone",
        "htmlDate",
        "htmlDateInZone",
    ];
    let actions = template
        .split("{{")
        .skip(1)
        .filter_map(|rest| rest.split("}}").next());
    let code = actions.filter(|action| !action.trim_start_matches(['-', ' ']).starts_with("/*"));
    code.flat_map(|it| it.split(|c: char| c.is_whitespace() || "()|=".contains(c)))
        .any(|word| CLOCKS.contains(&word))
}

/// The keys that are given the time. Two renders agree on it when it is formatted to the second.
pub fn clock_keys<'a>(templates: impl Iterator<Item = &'a str>) -> HashSet<&'a str> {
    let key = |line: &'a str| {
        let (key, value) = line.split_once(": ")?;
        let (_, expression) = value.split_once("{{")?;
        let is_now = expression
            .split(|c: char| c.is_whitespace() || "()|{}".contains(c))
            .any(|word| word == "now");
        (is_now && !matches!(key.trim(), "value" | "name")).then(|| key.trim())
    };
    templates.flat_map(str::lines).filter_map(key).collect()
}

/// The first render, with a hole in each line that the second one does not have.
pub fn mask(first: &str, second: &str, clock_keys: &HashSet<&str>) -> String {
    let (lines, others): (Vec<&str>, Vec<&str>) =
        (first.lines().collect(), second.lines().collect());
    let mut text = String::with_capacity(first.len());
    for operation in crate::text::align(Algorithm::Myers, &lines, &others) {
        for (line, other) in lines[operation.old_range()].iter().zip(
            others[operation.new_range()]
                .iter()
                .chain(std::iter::repeat(&"")),
        ) {
            let is_clock = line
                .split_once(": ")
                .is_some_and(|(key, _)| clock_keys.contains(key.trim()));
            if matches!(operation, DiffOp::Equal { .. }) && !is_clock {
                text += line;
            } else {
                text += &masked(line, if is_clock { "" } else { other });
            }
            text.push('\n');
        }
    }
    text
}

fn masked(line: &str, other: &str) -> String {
    let content = line.trim_start_matches([' ', '-']);
    let start = line.len() - content.len() + content.find(": ").map_or(0, |colon| colon + 2);
    let (head, value) = line.split_at(start);
    if value.trim().is_empty() || value.ends_with(':') || value.starts_with(['|', '>', '#']) {
        return line.to_owned();
    }
    // The steady start of a name stays, so that objects still pair. Digits may be the time.
    let shared = line
        .bytes()
        .zip(other.bytes())
        .skip(start)
        .take_while(|(a, b)| a == b && (a.is_ascii_alphabetic() || b"-.\"'".contains(a)));
    let stem = value[..shared.count()]
        .trim_start_matches(['"', '\''])
        .trim_end_matches(|c: char| !matches!(c, '-' | '.'));
    let quote = value
        .chars()
        .next()
        .filter(|c| "\"'".contains(*c))
        .map(String::from)
        .unwrap_or_default();
    let comma = if value.ends_with("\",") { "," } else { "" };
    format!("{head}{quote}{stem}{}{quote}{comma}", hole::marker(""))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_call_tells_the_time() {
        assert!(
            [
                "{{now}}",
                "a: {{- $t := (now) }}",
                "{{ .Values.t | date \"2006\" }}"
            ]
            .into_iter()
            .all(tells_time)
        );
        assert!(
            ![
                "now {{ .Values.now }} now",
                "{{- /* for now */}}",
                "{{ $now }}"
            ]
            .into_iter()
            .any(tells_time)
        );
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
