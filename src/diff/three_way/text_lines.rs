//! Three-way judgement of a text of any format, by how often each version has each line.
//!
//! White space and the order of lines do not count. Ours has followed upstream if it has every line that upstream added
//! and no line that upstream removed. A line of ours with a template expression counts as each line that it may render
//! as.
//!
//! The three versions are upstream, ours (the user's copy) and the base (the release that ours last followed).

use foldhash::HashMap;

use super::state::MergeState;
use crate::model::pattern;
use crate::template::hole;

/// The number of literal characters in `- "{{ x }}"`, which do not say what item it is.
const QUOTED_ITEM_LENGTH: usize = 3;

/// How often a text has each line, without its white space.
struct Lines(HashMap<String, usize>);

impl Lines {
    fn of(text: &str) -> Self {
        let mut counts = HashMap::default();

        for line in text.lines() {
            let without_spaces: String = line.split_whitespace().collect();
            *counts.entry(without_spaces).or_default() += 1;
        }
        Self(counts)
    }

    fn count(&self, line: &str) -> usize {
        self.0.get(line).copied().unwrap_or(0)
    }

    fn has(&self, line: &str) -> bool {
        self.0.contains_key(line)
    }

    fn distinct(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    /// The lines that this text has more often than the other.
    fn surplus_over(&self, other: &Self) -> Vec<&str> {
        self.distinct()
            .filter(|line| self.count(line) > other.count(line))
            .collect()
    }

    /// The lines that have both an expression and some literal text.
    fn templated(&self) -> Vec<&str> {
        self.distinct()
            .filter(|line| hole::has_holes(line) && pattern::literal_length(line) > 0)
            .collect()
    }
}

/// How ours lacks upstream's changes to the text. `None` when ours has all of upstream's changes.
pub fn judge(base: &str, upstream: &str, ours: &str) -> Option<MergeState> {
    if has_edited_removed_setting(base, upstream, ours) {
        return Some(MergeState::Conflict);
    }

    judge_counts(&Lines::of(base), &Lines::of(upstream), &Lines::of(ours))
}

fn judge_counts(base: &Lines, upstream: &Lines, ours: &Lines) -> Option<MergeState> {
    let added = upstream.surplus_over(base);
    let removed = base.surplus_over(upstream);

    // Upstream only moved or re-indented lines. Counts cannot tell whether ours has followed.
    if added.is_empty() && removed.is_empty() {
        return Some(MergeState::Missed);
    }

    let templated = ours.templated();
    let ours_has_as_often = |line: &str, other: &Lines| {
        ours.count(line) >= other.count(line) || may_render_as(&templated, line)
    };

    // Ours lacks a new line. That is a conflict if we have also changed a line that upstream
    // removed, other than a blank one.
    if !added.iter().all(|line| ours_has_as_often(line, upstream)) {
        let mut removed_text = removed.iter().filter(|line| !line.is_empty());
        return if removed_text.all(|line| ours_has_as_often(line, base)) {
            Some(MergeState::Missed)
        } else {
            Some(MergeState::Conflict)
        };
    }

    for line in removed {
        if ours.count(line) >= base.count(line) || is_left_as_item(line, &templated, upstream) {
            return Some(MergeState::Missed);
        }
    }
    None
}

/// Whether ours still has a removed line as a list item with an expression. Such an item is to be removed whatever the
/// value of its expression, unless it may render as an item which upstream still has.
fn is_left_as_item(removed_line: &str, our_templated_lines: &[&str], upstream: &Lines) -> bool {
    for ours in our_templated_lines {
        let is_telling_item =
            ours.starts_with('-') && pattern::literal_length(ours) > QUOTED_ITEM_LENGTH;

        if is_telling_item
            && pattern::may_equal(ours, removed_line)
            && !upstream
                .distinct()
                .any(|line| pattern::may_equal(ours, line))
        {
            return true;
        }
    }
    false
}

fn may_render_as(templated_lines: &[&str], line: &str) -> bool {
    templated_lines
        .iter()
        .any(|templated| pattern::may_equal(templated, line))
}

/// Whether upstream removed the one line that starts with some word, and ours has given it another
/// value.
fn has_edited_removed_setting(base: &str, upstream: &str, ours: &str) -> bool {
    let upstream = lines_by_first_word(upstream);
    let ours = lines_by_first_word(ours);

    for (word, base_lines) in lines_by_first_word(base) {
        if upstream.contains_key(word) {
            continue;
        }
        let [base_line] = base_lines[..] else {
            continue;
        };
        let Some([our_line]) = ours.get(word).map(Vec::as_slice) else {
            continue;
        };

        let is_unchanged = base_line.split_whitespace().eq(our_line.split_whitespace());
        if !is_unchanged && !hole::has_holes(our_line) {
            return true;
        }
    }
    false
}

/// The lines that start with a letter, by the name of the setting that they may be: the `level` of
/// `level = 3`.
fn lines_by_first_word(text: &str) -> HashMap<&str, Vec<&str>> {
    let mut by_word: HashMap<&str, Vec<&str>> = HashMap::default();

    for line in text.lines().map(str::trim) {
        if line.starts_with(char::is_alphabetic) {
            let word = line.split([' ', '\t', '=', ':']).next().unwrap_or(line);
            by_word.entry(word).or_default().push(line);
        }
    }
    by_word
}

/// Whether ours has each of upstream's new lines literally, and no expression that may render as a removed line.
pub fn spells_out(base: &str, upstream: &str, ours: &str) -> bool {
    let base = Lines::of(base);
    let upstream = Lines::of(upstream);
    let ours = Lines::of(ours);

    let mut added = upstream.distinct().filter(|line| !base.has(line));
    if !added.all(|line| ours.has(line)) {
        return false;
    }

    let templated = ours.templated();
    let mut removed = base.distinct().filter(|line| !upstream.has(line));
    !removed.any(|line| may_render_as(&templated, line))
}
