//! Compares two scalars word by word, and finds where a value's text occurs in a scalar.
//!
//! For [`hunks`], a word ends at one of `:/@=,` or a space. A hunk is a run of changed words, and its core is what
//! remains of them without the prefix and suffix that did not change. From `a.io/web:1.4.0` to `a.io/web:1.5.0` there
//! is one hunk, with the old words `1.4.0` and the old core `4`.
//!
//! [`occurrences`] has a looser boundary, any character that is not a letter or digit, because a template may join a
//! value to other text with a `-` or the like.

use std::ops::Range;

use similar::{Algorithm, DiffTag};

use super::align::align;

/// A run of words that differs between the old text and the new.
pub struct Hunk<'t> {
    /// The bytes of the words in the old text.
    pub old_words_range: Range<usize>,
    pub new_words: &'t str,
    /// `old_words_range` without the common prefix and the common suffix of the old and the new words.
    pub old_core_range: Range<usize>,
    /// The text that replaces the bytes at `old_core_range`.
    pub new_core: &'t str,
}

impl<'t> Hunk<'t> {
    fn new(old: &str, old_words_range: Range<usize>, new_words: &'t str) -> Self {
        let old_text = &old[old_words_range.clone()];
        let prefix = shared_length(old_text.chars(), new_words.chars());

        let old_backwards = old_text[prefix..].chars().rev();
        let new_backwards = new_words[prefix..].chars().rev();
        let suffix = shared_length(old_backwards, new_backwards);

        Self {
            old_core_range: old_words_range.start + prefix..old_words_range.end - suffix,
            new_core: &new_words[prefix..new_words.len() - suffix],
            old_words_range,
            new_words,
        }
    }

    /// Whether all the characters that change lie in this range of the old text.
    pub fn is_within(&self, range: &Range<usize>) -> bool {
        range.start <= self.old_core_range.start && self.old_core_range.end <= range.end
    }
}

/// The runs of words that differ, from left to right.
pub fn hunks<'t>(old: &str, new: &'t str) -> Vec<Hunk<'t>> {
    let old_tokens = tokens(old);
    let new_tokens = tokens(new);
    let mut hunks = Vec::new();

    for operation in align(Algorithm::Myers, &old_tokens, &new_tokens) {
        if operation.tag() == DiffTag::Equal {
            continue;
        }

        let old_words_range = byte_range(&old_tokens, operation.old_range());
        let new_words_range = byte_range(&new_tokens, operation.new_range());
        hunks.push(Hunk::new(old, old_words_range, &new[new_words_range]));
    }
    hunks
}

/// Each word and then the separator after it. Either may be empty.
fn tokens(text: &str) -> Vec<&str> {
    let mut tokens = Vec::new();

    for part in text.split_inclusive(is_separator) {
        let word = part.trim_end_matches(is_separator);
        tokens.push(word);
        tokens.push(&part[word.len()..]);
    }
    tokens
}

fn is_separator(character: char) -> bool {
    ":/@=, ".contains(character)
}

/// The bytes of a text that a range of its tokens takes up.
fn byte_range(tokens: &[&str], range: Range<usize>) -> Range<usize> {
    let offset = |index: usize| tokens[..index].iter().map(|token| token.len()).sum();
    offset(range.start)..offset(range.end)
}

/// The length in bytes of what two runs of characters both start with.
fn shared_length(old: impl Iterator<Item = char>, new: impl Iterator<Item = char>) -> usize {
    let mut length = 0;

    for (old_character, new_character) in old.zip(new) {
        if old_character != new_character {
            break;
        }
        length += old_character.len_utf8();
    }
    length
}

/// The ranges where `part` occurs in `text` with no letter or digit touching it, nor a dot if `part` has a digit. A
/// leading `v` is allowed. So `4` is not found in `1.4.0`, but `1.4.0` is found in `v1.4.0`.
pub fn occurrences<'t>(text: &'t str, part: &'t str) -> impl Iterator<Item = Range<usize>> + 't {
    text.match_indices(part)
        .map(move |(start, _)| start..start + part.len())
        .filter(move |range| stands_alone(text, range))
}

fn stands_alone(text: &str, range: &Range<usize>) -> bool {
    let part = &text[range.clone()];
    if part.is_empty() {
        return false;
    }

    // Ignore a `v` just before the match, since templates often write `v{{ version }}`.
    let before = &text[..range.start];
    let before = before.strip_suffix('v').unwrap_or(before);
    let after = &text[range.end..];

    let has_digit = part.contains(|c: char| c.is_ascii_digit());
    let continues_part = |c: char| c.is_alphanumeric() || (c == '.' && has_digit);
    !before.ends_with(continues_part) && !after.starts_with(continues_part)
}
