//! Tells whether upstream's change to a scalar lies in words that our template spells out.
//!
//! With `{{ registry }}/web:1` in ours, a new registry is the expression's business. A new tag is
//! not: no value of the expression gives it, so ours is behind until its own text changes.

use std::ops::Range;

use crate::diff::pairing::evidence::image_base_name;
use crate::model::{Node, pattern};
use crate::template::hole::{self, Piece};
use crate::text::word_diff::{Hunk, hunks, occurrences};

/// Whether `ours` is a scalar with holes whose literal text lacks some of upstream's change.
pub fn are_behind(base: Node<'_>, upstream: Node<'_>, ours: Node<'_>) -> bool {
    if !hole::has_holes(ours.text()) || ours.is_splice() {
        return false;
    }
    if base.text().is_empty() || upstream.text().is_empty() {
        return false;
    }
    if pattern::may_equal(ours.text(), upstream.text()) {
        return false;
    }
    if !base.is_unknown() && !upstream.is_unknown() && pattern::may_equal(ours.text(), base.text())
    {
        return true;
    }

    // Ours has words of its own too, so each run of changed words is judged by itself.
    let base_text = with_blank_holes(base.text());
    let upstream_text = with_blank_holes(upstream.text());
    let our_text = with_blank_holes(ours.text());
    let our_edits = hunks(&base_text, &our_text);
    let location_end = image_location_end(base, upstream, &base_text);

    for change in hunks(&base_text, &upstream_text) {
        let old_words = &base_text[change.old_words_range.clone()];
        let Some(our_words) = words_in_place_of(&change.old_words_range, &our_edits) else {
            return true;
        };

        if has_words(&our_words, change.new_words) {
            continue;
        }
        if has_words(&our_words, old_words) {
            return true;
        }

        let is_mirror = change.old_words_range.end <= location_end;
        if !hole::has_holes(&our_words) && !change.new_words.is_empty() && !is_mirror {
            return true;
        }
    }
    false
}

/// A text whose holes all read alike, whatever their expressions.
fn with_blank_holes(text: &str) -> String {
    let mut blanked = String::new();

    for piece in hole::pieces(text) {
        match piece {
            Piece::Literal(literal) => blanked += literal,
            Piece::Hole(_) => blanked.push(hole::OPEN),
        }
    }
    blanked
}

/// Where the registry and path of the base's image end, which ours may have replaced with a
/// mirror's. It is 0 for any other scalar, and if upstream went over to another image.
fn image_location_end(base: Node<'_>, upstream: Node<'_>, base_text: &str) -> usize {
    let is_same_image = base.name() == "image"
        && base.parent().and_then(image_base_name) == upstream.parent().and_then(image_base_name);

    match base_text.rfind('/') {
        Some(slash) if is_same_image => slash + 1,
        _ => 0,
    }
}

/// What ours has for these bytes of the base's text. `None` if it has them as they were.
fn words_in_place_of(range: &Range<usize>, our_edits: &[Hunk<'_>]) -> Option<String> {
    let mut words = Vec::new();

    for edit in our_edits {
        if edit.old_words_range.start <= range.end && range.start <= edit.old_words_range.end {
            words.push(edit.new_words);
        }
    }

    if words.is_empty() {
        return None;
    }
    Some(words.join(" "))
}

fn has_words(text: &str, words: &str) -> bool {
    let words = words.trim_matches(|character: char| !character.is_alphanumeric());
    occurrences(text, words).next().is_some()
}
