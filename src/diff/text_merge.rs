//! Three-way judgement of a long string, such as a config file in a ConfigMap, by its settings or else its lines.

use foldhash::HashMap;

use super::three_way::Uptake;
use crate::model::{Document, Node, pattern};
use crate::template::hole;

/// What a text says: each setting's path with its value, or each line with nothing.
type Facts = HashMap<String, String>;

pub fn is_text(base: Node<'_>, upstream: Node<'_>, ours: Node<'_>) -> bool {
    [base, upstream, ours].iter().all(|node| node.text().trim_end().contains('\n') || node.text().starts_with("{\""))
}

/// `None` when ours has all of upstream's changes, so that what still differs is our own.
pub fn judge(base: &str, upstream: &str, ours: &str) -> Option<Uptake> {
    match [base, upstream, ours].map(settings) {
        [Some(base), Some(upstream), Some(ours)] => judge_settings(&base, &upstream, &ours),
        _ => judge_lines(&lines(base), &lines(upstream), &lines(ours)),
    }
}

fn judge_settings(base: &Facts, upstream: &Facts, ours: &Facts) -> Option<Uptake> {
    let fits = |a: Option<&String>, b: Option<&String>| {
        a.zip(b).map_or(a.is_none() && b.is_none(), |(a, b)| pattern::may_equal(a, b))
    };
    let verdict = |path: &String| {
        let (was, now, own) = (base.get(path), upstream.get(path), ours.get(path));
        let is_expression = own.is_some_and(|own| hole::has_holes(own));
        (was != now && !fits(now, own) && !is_expression)
            .then(|| if fits(was, own) { Uptake::Missed } else { Uptake::Conflict })
    };
    base.keys().chain(upstream.keys()).filter_map(verdict).max_by_key(|verdict| *verdict == Uptake::Conflict)
}

fn judge_lines(base: &Facts, upstream: &Facts, ours: &Facts) -> Option<Uptake> {
    let patterns: Vec<&String> =
        ours.keys().filter(|line| hole::has_holes(line) && pattern::literal_length(line) > 0).collect();
    let has =
        |line: &String| ours.contains_key(line) || patterns.iter().any(|pattern| pattern::may_equal(pattern, line));
    let mut removed = base.keys().filter(|line| !upstream.contains_key(*line));
    let lacks_added = upstream.keys().any(|line| !base.contains_key(line) && !has(line));
    if lacks_added {
        return Some(if removed.all(has) { Uptake::Missed } else { Uptake::Conflict });
    }
    if removed.clone().any(|line| ours.contains_key(line)) {
        return Some(Uptake::Missed);
    }
    // Upstream only moved or re-indented lines, which this cannot follow.
    let is_rearranged = removed.next().is_none() && upstream.len() == base.len();
    is_rearranged.then_some(Uptake::Missed)
}

fn lines(text: &str) -> Facts {
    text.lines().map(|line| (line.split_whitespace().collect(), String::new())).collect()
}

fn settings(text: &str) -> Option<Facts> {
    fn flatten(node: Node<'_>, path: &str, facts: &mut Facts) {
        node.entries().for_each(|(key, value)| flatten(value, &format!("{path}/{key}"), facts));
        node.items().enumerate().for_each(|(index, item)| flatten(item, &format!("{path}/{index}"), facts));
        if node.len() == 0 {
            facts.insert(path.to_owned(), node.text().to_owned());
        }
    }
    // Only JSON: in other text, comments and layout may be what changed.
    let documents = Document::embedded(text).filter(|all| text.trim_start().starts_with('{') && all.len() == 1)?;
    let mut facts = Facts::default();
    flatten(documents[0].root(), "", &mut facts);
    Some(facts)
}
