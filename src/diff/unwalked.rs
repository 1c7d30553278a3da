//! The parts of a template that fit anything when two trees are walked, and that still change what it writes.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use super::conditions::Rewritten;
use crate::model::{Family, extent_of, pattern};
use crate::template::hole;

/// An expression for whole lines, a loop, a key or a Secret's value that differs between two versions of a template.
pub fn changed(upstream: Family<'_>, ours: Family<'_>) -> Option<Rewritten> {
    let lone = |parts: fn(Family<'_>) -> BTreeSet<String>| {
        let (theirs, own) = (parts(upstream), parts(ours));
        [theirs.difference(&own), own.difference(&theirs)].map(|mut lone| lone.next().map(|part| (part.clone(), 0)))
    };
    // A literal that becomes an expression may keep its value, so for those only a loss counts.
    let lost = || [loops, keys_and_values].into_iter().map(lone).find(|[was, _]| was.is_some());
    Some(lone(splices)).filter(|sides| sides.iter().any(Option::is_some)).or_else(lost)
}

/// The expressions for whole lines, which are no nodes.
fn splices(family: Family<'_>) -> BTreeSet<String> {
    let texts = family.iter().filter_map(|form| form.root().surrounding_text());
    let lines = texts.flat_map(|text| text.split(hole::SPLICE).skip(1));
    lines.flat_map(|rest| pattern::expressions(rest.split_inclusive(hole::CLOSE).next().unwrap_or_default())).collect()
}

/// What each loop runs over.
fn loops(family: Family<'_>) -> BTreeSet<String> {
    static LOOP: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\{%[-+]?\s*for\s.+?\sin\s(.+?)[-+]?%\}|\{\{-?\s*range\s(?:[^}]*:=)?(.+?)-?\}\}")
            .expect("it is valid")
    });
    let text = extent_of(family).and_then(|extent| family[0].document.provenance.file().text.get(extent));
    let sources = LOOP.captures_iter(text.unwrap_or_default()).filter_map(|found| found.get(1).or(found.get(2)));
    sources.map(|source| source.as_str().split_whitespace().collect()).collect()
}

/// The keys with holes, and the values with holes that a Secret holds.
fn keys_and_values(family: Family<'_>) -> BTreeSet<String> {
    let holed = family.iter().filter(|form| form.document.has_holes).flat_map(|form| {
        let is_secret = form.is("", "Secret");
        form.root().descendants().filter(move |node| node.is_unknown() && (is_secret || node.is_key()))
    });
    let named = holed.filter(|node| !pattern::expressions(node.text()).is_empty());
    named.map(|node| hole::display(node.text()).into_owned()).collect()
}
