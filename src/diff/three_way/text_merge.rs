//! Three-way judgement of a long string, such as a config file in a ConfigMap, by its settings or else its lines.

use foldhash::HashMap;

use super::changes::MergeState;
use crate::model::{Document, Node, pattern};
use crate::template::hole;

/// Each setting's path with its value.
type Facts = HashMap<String, String>;
/// How often a text has each line, white space aside.
type Lines = HashMap<String, usize>;

/// The literal characters of `- "{{ x }}"`, which do not say what item it is.
const QUOTED_ITEM: usize = 3;

pub fn is_text(base: Node<'_>, upstream: Node<'_>, ours: Node<'_>) -> bool {
    [base, upstream, ours]
        .iter()
        .all(|node| node.text().trim_end().contains('\n') || node.text().starts_with("{\""))
}

/// `None` when ours has all of upstream's changes, so that what still differs is our own.
pub fn judge(base: &str, upstream: &str, ours: &str) -> Option<MergeState> {
    match [base, upstream, ours].map(settings) {
        [Some(base), Some(upstream), Some(ours)] => judge_settings(&base, &upstream, &ours),
        _ if edits_removed_setting([base, upstream, ours]) => Some(MergeState::Conflict),
        _ => judge_lines(&lines(base), &lines(upstream), &lines(ours)),
    }
}

fn judge_settings(base: &Facts, upstream: &Facts, ours: &Facts) -> Option<MergeState> {
    let fits = |a: Option<&String>, b: Option<&String>| {
        a.zip(b).map_or(a.is_none() && b.is_none(), |(a, b)| {
            pattern::may_equal(a, b)
        })
    };
    let verdict = |path: &String| {
        let (was, now, own) = (base.get(path), upstream.get(path), ours.get(path));
        let is_gone = was.is_some() && now.is_none() && is_in_removed_part(path, upstream);
        let is_expression = own.is_some_and(|own| hole::has_holes(own)) && !is_gone;
        (was != now && !fits(now, own) && !is_expression).then(|| {
            if fits(was, own) {
                MergeState::Missed
            } else {
                MergeState::Conflict
            }
        })
    };
    base.keys()
        .chain(upstream.keys())
        .filter_map(verdict)
        .max_by_key(|verdict| *verdict == MergeState::Conflict)
}

/// Whether a setting that upstream lacks was a list's item, or lay in a block that is gone as a whole.
fn is_in_removed_part(path: &str, upstream: &Facts) -> bool {
    let Some((block, key)) = path.rsplit_once('/') else {
        return false;
    };
    let is_in_block = |other: &String| {
        other
            .strip_prefix(block)
            .is_some_and(|rest| rest.starts_with('/'))
    };
    key.parse::<usize>().is_ok() || !upstream.keys().any(is_in_block)
}

/// Whether upstream removed the one line that starts with some word, and ours has given it another value.
fn edits_removed_setting(texts: [&str; 3]) -> bool {
    let [base, upstream, ours] = texts.map(|text| {
        let mut by_name = HashMap::<&str, Vec<&str>>::default();
        for line in text
            .lines()
            .map(str::trim)
            .filter(|line| line.starts_with(char::is_alphabetic))
        {
            by_name
                .entry(line.split([' ', '\t', '=', ':']).next().unwrap_or(line))
                .or_default()
                .push(line);
        }
        by_name
    });
    let is_edited = |was: &str, own: &str| {
        !hole::has_holes(own) && !was.split_whitespace().eq(own.split_whitespace())
    };
    base.iter().filter(|(name, _)| !upstream.contains_key(*name)).any(|(name, was)| {
        matches!((&was[..], ours.get(name).map(Vec::as_slice)), ([was], Some([own])) if is_edited(was, own))
    })
}

fn judge_lines(base: &Lines, upstream: &Lines, ours: &Lines) -> Option<MergeState> {
    let times = |text: &Lines, line: &String| text.get(line).copied().unwrap_or(0);
    let patterns: Vec<&String> = ours
        .keys()
        .filter(|line| hole::has_holes(line) && pattern::literal_length(line) > 0)
        .collect();
    let has = |line: &String, wanted: &Lines| {
        times(ours, line) >= times(wanted, line)
            || patterns
                .iter()
                .any(|pattern| pattern::may_equal(pattern, line))
    };
    let mut removed = base
        .keys()
        .filter(|line| times(upstream, line) < times(base, line));
    let mut added = upstream
        .keys()
        .filter(|line| times(upstream, line) > times(base, line))
        .peekable();
    // Upstream only moved or re-indented lines, which this cannot follow.
    let is_rearranged = added.peek().is_none() && removed.clone().next().is_none();
    if added.any(|line| !has(line, upstream)) {
        return Some(if removed.all(|line| has(line, base)) {
            MergeState::Missed
        } else {
            MergeState::Conflict
        });
    }

    // An item is gone whatever its expression gives, unless that may be an item which upstream still has.
    let fits_upstream = |pattern: &String| {
        upstream
            .keys()
            .any(|line| pattern::may_equal(pattern, line))
    };
    let is_item_with_expression = |line: &String| {
        let mut items = patterns
            .iter()
            .filter(|it| it.starts_with('-') && pattern::literal_length(it) > QUOTED_ITEM);
        items.any(|item| pattern::may_equal(item, line) && !fits_upstream(item))
    };
    let is_left =
        removed.any(|line| times(ours, line) >= times(base, line) || is_item_with_expression(line));
    (is_rearranged || is_left).then_some(MergeState::Missed)
}

/// Whether no expression of ours may give a line that upstream brought in or took out.
pub fn spells_out(base: &str, upstream: &str, ours: &str) -> bool {
    if let [Some(base), Some(upstream), Some(ours)] = [base, upstream, ours].map(settings) {
        return base.keys().chain(upstream.keys()).all(|path| {
            [&base, &ours]
                .iter()
                .any(|it| it.get(path) == upstream.get(path))
        });
    }
    let [base, upstream, ours] = [base, upstream, ours].map(lines);
    let patterns: Vec<&String> = ours
        .keys()
        .filter(|it| hole::has_holes(it) && pattern::literal_length(it) > 0)
        .collect();
    let mut removed = base.keys().filter(|line| !upstream.contains_key(*line));
    upstream
        .keys()
        .all(|line| base.contains_key(line) || ours.contains_key(line))
        && !removed.any(|line| {
            patterns
                .iter()
                .any(|pattern| pattern::may_equal(pattern, line))
        })
}

fn lines(text: &str) -> Lines {
    let mut lines = Lines::default();
    text.lines()
        .for_each(|line| *lines.entry(line.split_whitespace().collect()).or_default() += 1);
    lines
}

fn settings(text: &str) -> Option<Facts> {
    fn flatten(node: Node<'_>, path: &str, facts: &mut Facts) {
        node.entries()
            .for_each(|(key, value)| flatten(value, &format!("{path}/{key}"), facts));
        node.items()
            .enumerate()
            .for_each(|(index, item)| flatten(item, &format!("{path}/{index}"), facts));
        if node.len() == 0 {
            facts.insert(path.to_owned(), node.text().to_owned());
        }
    }
    // Only JSON: in other text, comments and layout may be what changed.
    let documents = Document::embedded(text)
        .filter(|all| text.trim_start().starts_with('{') && all.len() == 1)?;
    let mut facts = Facts::default();
    flatten(documents[0].root(), "", &mut facts);
    Some(facts)
}
