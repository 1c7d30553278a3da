//! Finds upstream's changes to the text of a chart that a merge of rendered objects has not carried.
//!
//! A render shows neither a branch that is switched off, nor whether a value came from an expression. So where our chart
//! is a copy of upstream's, each file is also compared by its lines. A run of changed lines is missed if our file had
//! the base's lines there, and does not have upstream's after the sync.

use std::ops::Range;
use std::sync::Arc;

use foldhash::HashMap;
use similar::{Algorithm, DiffOp, DiffTag};

use crate::text::{File, Place};

/// One file of a chart in each version. `None` where that version lacks it.
pub struct SourceFile {
    pub base: Option<Arc<File>>,
    pub upstream: Option<Arc<File>>,
    pub ours: Arc<File>,
    /// Ours with the edits of the sync.
    pub edited: Arc<File>,
}

/// A run of lines that upstream changed, and that ours has not followed.
pub struct MissedLines {
    /// In our file before the sync, and after it.
    pub ours: Place,
    pub edited: Place,
    /// `None` where upstream removed the whole file.
    pub upstream: Option<Place>,
}

/// The lines of a file that can change what it renders.
#[derive(Default)]
struct Lines {
    /// Each without its quotes and white space, in which a sync may differ from upstream.
    texts: Vec<String>,
    /// The number of each in its file, from 1.
    numbers: Vec<usize>,
    counts: HashMap<String, usize>,
}

impl Lines {
    fn of(file: Option<&Arc<File>>) -> Self {
        let mut lines = Self::default();
        let mut is_in_comment = false;

        for (index, line) in file.map_or("", |file| &file.text).lines().enumerate() {
            let text: String = line
                .chars()
                .filter(|c| !c.is_whitespace() && !matches!(c, '"' | '\''))
                .collect();

            is_in_comment |= text.starts_with("{{/*") || text.starts_with("{{-/*");
            let is_comment = is_in_comment || text.starts_with('#') && !text.contains("{{");
            is_in_comment &= !text.contains("*/");

            if !text.is_empty() && !is_comment && text != "---" {
                *lines.counts.entry(text.clone()).or_default() += 1;
                lines.texts.push(text);
                lines.numbers.push(index + 1);
            }
        }
        lines
    }

    fn count(&self, text: &str) -> usize {
        self.counts.get(text).copied().unwrap_or(0)
    }

    fn changes_to(&self, other: &Self) -> Vec<DiffOp> {
        crate::text::align(Algorithm::Patience, &self.texts, &other.texts)
    }

    /// For each of these lines, its position among the other's, if it is still there.
    fn positions_in(&self, other: &Self) -> Vec<Option<usize>> {
        let mut positions = vec![None; self.texts.len()];

        for change in self.changes_to(other) {
            if change.tag() == DiffTag::Equal {
                for (own, theirs) in change.old_range().zip(change.new_range()) {
                    positions[own] = Some(theirs);
                }
            }
        }
        positions
    }

    /// The place of the line at a position, or of the last line if there are fewer.
    fn place(&self, position: usize, file: &Arc<File>) -> Place {
        let number = self
            .numbers
            .get(position)
            .or(self.numbers.last())
            .copied()
            .unwrap_or(1);
        Place::new(file, file.line_range(number))
    }
}

impl SourceFile {
    pub fn missed_lines(&self) -> Vec<MissedLines> {
        let base = Lines::of(self.base.as_ref());
        let upstream = Lines::of(self.upstream.as_ref());
        if base.texts == upstream.texts {
            return Vec::new();
        }

        let ours = Lines::of(Some(&self.ours));
        let edited = Lines::of(Some(&self.edited));
        let in_ours = base.positions_in(&ours);
        let in_edited = base.positions_in(&edited);

        // A line has followed if ours now has it more often than the base did, or less often, as upstream does.
        let has_followed = |text: &String| {
            let wanted = upstream.count(text).cmp(&base.count(text));
            wanted.is_eq() || edited.count(text).cmp(&base.count(text)) == wanted
        };

        let mut missed = Vec::new();
        for change in base.changes_to(&upstream) {
            if change.tag() == DiffTag::Equal || !was_as_in_base(change.old_range(), &in_ours) {
                continue;
            }

            let mut changed = base.texts[change.old_range()]
                .iter()
                .chain(&upstream.texts[change.new_range()]);
            if changed.all(has_followed) {
                continue;
            }

            let start = change.old_range().start;
            missed.push(MissedLines {
                ours: ours.place(nearest(start, &in_ours), &self.ours),
                edited: edited.place(nearest(start, &in_edited), &self.edited),
                upstream: self
                    .upstream
                    .as_ref()
                    .map(|file| upstream.place(change.new_range().start, file)),
            });
        }
        missed
    }
}

/// Whether ours had these lines of the base. Where upstream only inserted lines, those on both sides count.
fn was_as_in_base(lines: Range<usize>, in_ours: &[Option<usize>]) -> bool {
    let mut needed = lines.clone();
    if lines.is_empty() {
        needed = lines.start.saturating_sub(1)..in_ours.len().min(lines.end + 1);
    }

    in_ours[needed].iter().all(Option::is_some)
}

/// The position in another version of the base's line at `start`, or else of the line after the last one before it.
fn nearest(start: usize, positions: &[Option<usize>]) -> usize {
    if let Some(Some(position)) = positions.get(start) {
        return *position;
    }

    positions[..start]
        .iter()
        .rev()
        .flatten()
        .next()
        .map_or(0, |position| position + 1)
}
