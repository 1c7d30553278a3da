//! Finds upstream's changes to the text of a chart that a merge of rendered objects has not carried.
//!
//! A render shows neither a branch that is switched off, nor whether a value came from an expression. So where our chart
//! is a copy of upstream's, each file is also compared by its lines. A run of changed lines is missed if our file had
//! the base's lines there, and does not have upstream's after the sync.
//!
//! Ours is the user's copy of the chart, and the base is the release of upstream that the copy last followed.

use std::ops::Range;
use std::sync::Arc;

use foldhash::HashMap;
use similar::{Algorithm, DiffOp, DiffTag};

use crate::text::{File, Place, align};

/// One file of a chart on each side. It is `None` on a side that lacks the file.
pub struct SourceFile {
    pub base: Option<Arc<File>>,
    pub upstream: Option<Arc<File>>,
    /// Ours before the sync.
    pub ours: Arc<File>,
    /// Ours with the edits of the sync.
    pub edited: Arc<File>,
}

/// A run of lines that upstream changed, and that ours has not followed.
pub struct MissedLines {
    /// Where the run belongs in our file before the sync.
    pub ours: Place,
    /// Where it belongs after the sync.
    pub edited: Place,
    /// Where upstream has it. `None` if upstream removed the whole file.
    pub upstream: Option<Place>,
}

/// The lines of a file that can change what it renders. Blank lines, comments and `---` are left out.
#[derive(Default)]
struct Lines {
    /// Each without its quotes and white space, in which a sync may differ from upstream.
    texts: Vec<String>,
    /// The number of each in its file, from 1.
    numbers: Vec<usize>,
    /// How often each text occurs.
    counts: HashMap<String, usize>,
}

impl Lines {
    fn of(file: Option<&Arc<File>>) -> Self {
        let mut lines = Self::default();
        let Some(file) = file else {
            return lines;
        };

        let mut is_in_template_comment = false;
        for (index, line) in file.text.lines().enumerate() {
            let text = without_quotes_and_spaces(line);

            if text.starts_with("{{/*") || text.starts_with("{{-/*") {
                is_in_template_comment = true;
            }
            if is_in_template_comment {
                is_in_template_comment = !text.contains("*/");
                continue;
            }

            // Helm runs the `{{ }}` tags in a YAML comment too.
            let is_plain_comment = text.starts_with('#') && !text.contains("{{");
            if text.is_empty() || is_plain_comment || text == "---" {
                continue;
            }

            *lines.counts.entry(text.clone()).or_default() += 1;
            lines.texts.push(text);
            lines.numbers.push(index + 1);
        }
        lines
    }

    fn count(&self, text: &str) -> usize {
        self.counts.get(text).copied().unwrap_or(0)
    }

    fn changes_to(&self, other: &Self) -> Vec<DiffOp> {
        align(Algorithm::Patience, &self.texts, &other.texts)
    }

    /// For each of these lines, its position among the lines of `other`, if it is still there.
    fn positions_in(&self, other: &Self) -> Vec<Option<usize>> {
        let mut positions = vec![None; self.texts.len()];

        for change in self.changes_to(other) {
            if change.tag() == DiffTag::Equal {
                for (old, new) in change.old_range().zip(change.new_range()) {
                    positions[old] = Some(new);
                }
            }
        }
        positions
    }

    /// The place of the line at a position, or of the last line if there are fewer.
    fn place(&self, position: usize, file: &Arc<File>) -> Place {
        let number = match self.numbers.get(position) {
            Some(number) => *number,
            None => self.numbers.last().copied().unwrap_or(1),
        };
        Place::new(file, file.line_range(number))
    }
}

fn without_quotes_and_spaces(line: &str) -> String {
    let is_kept = |c: &char| !c.is_whitespace() && !matches!(c, '"' | '\'');
    line.chars().filter(is_kept).collect()
}

impl SourceFile {
    /// The runs of lines that upstream changed, where ours was like the base and the sync has not followed.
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

        let mut missed = Vec::new();
        for change in base.changes_to(&upstream) {
            if change.tag() == DiffTag::Equal || !was_as_in_base(change.old_range(), &in_ours) {
                continue;
            }

            let removed = &base.texts[change.old_range()];
            let added = &upstream.texts[change.new_range()];
            let mut changed = removed.iter().chain(added);
            if changed.all(|text| has_followed(text, &base, &upstream, &edited)) {
                continue;
            }

            let base_start = change.old_range().start;
            let upstream_start = change.new_range().start;
            let upstream_file = self.upstream.as_ref();
            missed.push(MissedLines {
                ours: ours.place(position_or_gap(base_start, &in_ours), &self.ours),
                edited: edited.place(position_or_gap(base_start, &in_edited), &self.edited),
                upstream: upstream_file.map(|file| upstream.place(upstream_start, file)),
            });
        }
        missed
    }
}

/// Whether the count of a line has moved from the base's in the same direction in our edited file as in upstream's.
fn has_followed(text: &str, base: &Lines, upstream: &Lines, edited: &Lines) -> bool {
    let in_base = base.count(text);
    let upstream_direction = upstream.count(text).cmp(&in_base);
    let our_direction = edited.count(text).cmp(&in_base);

    upstream_direction.is_eq() || our_direction == upstream_direction
}

/// Whether ours had these lines of the base. Where upstream only inserted lines, the lines just before and after the
/// insertion count.
fn was_as_in_base(lines: Range<usize>, in_ours: &[Option<usize>]) -> bool {
    let mut needed = lines.clone();
    if lines.is_empty() {
        needed = lines.start.saturating_sub(1)..in_ours.len().min(lines.end + 1);
    }

    in_ours[needed].iter().all(Option::is_some)
}

/// Where the base's line at `start` is in another version of the file. If that line is gone, the result is the position
/// just after the last earlier line that remains.
fn position_or_gap(start: usize, positions: &[Option<usize>]) -> usize {
    if let Some(Some(position)) = positions.get(start) {
        return *position;
    }

    match positions[..start].iter().flatten().next_back() {
        Some(previous) => previous + 1,
        None => 0,
    }
}
