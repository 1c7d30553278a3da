//! Finds which parts of a scalar's text its template spells out, and where in the file it does so.
//!
//! `{{ registry }}/web/web:1` gives `a.io/web/web:1`, of which the run `/web/web:1` is literal. By their positions, a
//! change to the first `web` is told from one to the second, and from one to what the expression gives.

use std::ops::Range;

use crate::edit::SourceNode;
use crate::text::word_diff::Hunk;
use crate::yaml::Style;

/// The text before, between or after the tags of a templated scalar.
pub struct LiteralRun {
    /// Its bytes in the text that the scalar gives.
    in_text: Range<usize>,
    /// Its offset in the template's file.
    file_start: usize,
    follows_tag: bool,
    precedes_tag: bool,
}

impl LiteralRun {
    /// The runs of a template that gives `text`. `None` if they are not all in it, as when an `if` leaves one out.
    pub fn all(template: SourceNode<'_>, text: &str) -> Option<Vec<Self>> {
        let in_file = ranges_around_tags(template);
        let mut runs = Vec::new();
        let mut position = 0;

        for (index, range) in in_file.iter().enumerate() {
            let literal = template.text().get(range.clone())?;
            let follows_tag = index > 0;
            let precedes_tag = index + 1 < in_file.len();

            let rest = &text[position..];
            let skipped = if precedes_tag {
                rest.find(literal)?
            } else {
                rest.strip_suffix(literal)?.len()
            };
            if !follows_tag && skipped > 0 {
                return None;
            }

            let start = position + skipped;
            position = start + literal.len();
            runs.push(Self {
                in_text: start..position,
                file_start: range.start,
                follows_tag,
                precedes_tag,
            });
        }
        Some(runs)
    }

    /// The bytes of the file to replace for a hunk, and their new text, if the hunk changes only this run.
    pub fn replacement<'t>(&self, hunk: &Hunk<'t>) -> Option<(Range<usize>, &'t str)> {
        if let Some(range) = self.in_file(&hunk.old_words_range) {
            return Some((range, hunk.new_words));
        }

        // A word may be partly an expression's, as in `{{ name }}-v1`.
        Some((self.in_file(&hunk.old_core_range)?, hunk.new_core))
    }

    fn in_file(&self, range: &Range<usize>) -> Option<Range<usize>> {
        if range.start < self.in_text.start || self.in_text.end < range.end {
            return None;
        }

        // What is inserted right beside an expression may as well be part of its value.
        let is_beside_tag = (self.follows_tag && range.start == self.in_text.start)
            || (self.precedes_tag && range.end == self.in_text.end);
        if range.is_empty() && is_beside_tag {
            return None;
        }

        let start = self.file_start + range.start - self.in_text.start;
        Some(start..start + range.len())
    }

    /// Whether a hunk changes some of this run's characters.
    pub fn is_changed_by(&self, hunk: &Hunk<'_>) -> bool {
        let overlaps = hunk.old_core_range.start < self.in_text.end
            && self.in_text.start < hunk.old_core_range.end;
        overlaps && !self.in_text.is_empty()
    }
}

/// The bytes of the file that lie within a scalar's quotes and outside its tags. A range may be empty.
fn ranges_around_tags(template: SourceNode<'_>) -> Vec<Range<usize>> {
    let mut scalar = template.range();
    if matches!(
        template.0.style(),
        Style::SingleQuoted | Style::DoubleQuoted
    ) {
        scalar = scalar.start + 1..scalar.end - 1;
    }

    let mut ranges = Vec::new();
    let mut start = scalar.start;
    for tag in template.tags().within(&scalar) {
        ranges.push(start..tag.span.start);
        start = tag.span.end;
    }

    ranges.push(start..scalar.end);
    ranges
}
