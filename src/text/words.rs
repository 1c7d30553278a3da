//! Small helpers for messages.

use std::borrow::Cow;

/// `1 error`, `2 errors`.
pub fn count(number: usize, noun: &str) -> String {
    if number != 1
        && let Some(start) = noun.strip_suffix("policy")
    {
        return format!("{number} {start}policies");
    }

    let ending = if noun.ends_with("ch") { "es" } else { "s" };
    format!("{number} {noun}{}", if number == 1 { "" } else { ending })
}

/// `a, b and c`, with a count in place of a long tail.
pub fn list<T: AsRef<str>>(items: &[T], last_joint: &str) -> String {
    const MOST: usize = 8;
    let words: Vec<&str> = items.iter().take(MOST).map(AsRef::as_ref).collect();
    match words.split_last() {
        None => String::new(),
        Some(_) if items.len() > MOST => format!(
            "{} {last_joint} {} more",
            words.join(", "),
            items.len() - MOST
        ),
        Some((only, [])) => (*only).to_owned(),
        Some((last, rest)) => format!("{} {last_joint} {last}", rest.join(", ")),
    }
}

pub fn shorten(text: &str, most_characters: usize) -> Cow<'_, str> {
    match text.char_indices().nth(most_characters) {
        Some((cut, _)) => format!("{}…", &text[..cut]).into(),
        None => text.into(),
    }
}

/// Spells out the characters that a terminal would obey or hide.
pub fn printable(text: &str) -> Cow<'_, str> {
    let unprintable = |c: char| {
        c.is_control()
            || matches!(c, '\u{200B}'..='\u{200F}' | '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}')
    };
    if !text.contains(unprintable) {
        return text.into();
    }
    let mut shown = String::with_capacity(text.len() + 8);
    for c in text.chars() {
        if unprintable(c) {
            shown.extend(c.escape_default())
        } else {
            shown.push(c)
        }
    }
    shown.into()
}

/// The candidate that `word` is probably a misspelling of.
pub fn closest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = word.to_lowercase();
    let most_edits = (word.len() / 4).clamp(1, 3);
    // Each letter that a candidate lacks takes an edit, and counting those is far cheaper than the distance.
    let letters = |text: &str| {
        text.bytes()
            .fold(0_u32, |letters, byte| letters | 1 << (byte % 32))
    };
    let lacking = |candidate: &str| (letters(&word) & !letters(candidate)).count_ones() as usize;
    candidates
        .into_iter()
        .filter(|candidate| candidate.len().abs_diff(word.len()) <= most_edits)
        .filter(|candidate| !word.is_ascii() || lacking(candidate) <= most_edits)
        .map(|candidate| {
            (
                strsim::osa_distance(&word, &candidate.to_lowercase()),
                candidate,
            )
        })
        .filter(|(edits, _)| *edits <= most_edits)
        .min()
        .map(|(_, candidate)| candidate)
}
