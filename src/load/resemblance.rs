//! Whether text that could not be parsed was meant as a manifest, so that its fault is reported and not skipped.

const KEYS: [&str; 3] = ["apiVersion", "kind", "metadata"];

pub fn is_manifest(text: &str) -> bool {
    let lines = || {
        text.split(['\n', '\r', '\u{85}', '\u{2028}'])
            .map(without_colour)
    };
    if text.trim_start().starts_with('{')
        && KEYS.iter().all(|key| text.contains(&format!("\"{key}\"")))
    {
        return true;
    }
    let content =
        |line: &&str| !line.trim_start().starts_with(['#', '{', '<']) && line.contains(':');
    let indent = |line: &str| line.chars().take_while(|c| c.is_whitespace()).count();
    let outermost = lines().find(content).map_or(0, indent);
    // Keys that are nested in something else belong to a values file or a playbook.
    let has = |key: &&str| {
        lines().any(|line| starts_with_key(line, key) && indent(line) <= outermost + 1)
    };
    if KEYS.into_iter().filter(has).count() >= 2 {
        return true;
    }
    let is_comment = |line: &&str| line.trim_start().starts_with(['#', '/']);
    let first = lines()
        .filter(|line| !is_comment(line))
        .find(|line| line.contains(char::is_alphabetic));
    first.is_some_and(|line| starts_with_key(line, "apiVersion"))
        && lines()
            .flat_map(|line| line.split(','))
            .any(|part| starts_with_key(part, "kind"))
}

fn starts_with_key(line: &str, key: &str) -> bool {
    let is_dress =
        |c: char| c.is_whitespace() || "\"'{[".contains(c) || !c.is_ascii() && !c.is_alphanumeric();
    let rest = line.trim_start_matches(is_dress).strip_prefix(key);
    rest.is_some_and(|rest| !rest.starts_with(char::is_alphanumeric))
}

/// Output that was saved with its terminal colours starts each line with an escape sequence.
fn without_colour(mut line: &str) -> &str {
    while let Some((_, rest)) = line
        .strip_prefix("\x1b[")
        .and_then(|code| code.split_once('m'))
    {
        line = rest;
    }
    line
}
