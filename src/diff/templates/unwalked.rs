//! The parts of a template that fit anything when two trees are walked, and that still change what it writes.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use regex::Regex;

use super::conditions::Rewritten;
use super::question::tokens;
use crate::model::{Family, extent_of, pattern};
use crate::template::{Purpose, hole};

/// An expression for whole lines, a loop, a key, a Secret's value or a variable that differs between two versions of a
/// template.
pub fn changed(upstream: Family<'_>, ours: Family<'_>) -> Option<Rewritten> {
    let lone = |parts: fn(Family<'_>) -> BTreeSet<String>| {
        let (theirs, own) = (parts(upstream), parts(ours));
        [theirs.difference(&own), own.difference(&theirs)]
            .map(|mut lone| lone.next().map(|part| (part.clone(), 0)))
    };
    // A literal that becomes an expression may keep its value, so for those only a loss counts.
    let lost = || {
        [loops, keys_and_values]
            .into_iter()
            .map(lone)
            .find(|[was, _]| was.is_some())
    };
    Some(lone(splices))
        .filter(|sides| sides.iter().any(Option::is_some))
        .or_else(lost)
        .or_else(|| redefined(upstream, ours))
}

/// A variable that the object uses on both sides, and that they set differently.
fn redefined(upstream: Family<'_>, ours: Family<'_>) -> Option<Rewritten> {
    let own = definitions(ours);
    for (name, was) in definitions(upstream) {
        if let Some(now) = own.get(&name)
            && *now != was
        {
            return Some([&was, now].map(|code| Some((shown_definition(&name, code), 0))));
        }
    }
    None
}

/// A literal in a definition may be a Secret's value, so it is left out.
fn shown_definition(name: &str, code: &[String]) -> String {
    let is_literal = |token: &str| {
        token.starts_with(['"', '`']) || token.starts_with(|c: char| c.is_ascii_digit())
    };
    let shown: Vec<&str> = code
        .iter()
        .map(|token| if is_literal(token) { "…" } else { token })
        .collect();
    format!("{name} = {}", shown.join(" "))
}

/// By name, the code that sets each variable which an object's tags use, directly or through another.
fn definitions(family: Family<'_>) -> BTreeMap<String, Vec<String>> {
    let mut definitions = BTreeMap::<String, Vec<String>>::new();
    let (Some(template), Some(extent)) =
        (family[0].document.provenance.template(), extent_of(family))
    else {
        return definitions;
    };
    let tags = &template.tags;
    let code_of = |span: &std::ops::Range<usize>| {
        tokens(template.file.text[span.clone()].trim_matches(['{', '}', '%', '-', '+']))
    };
    let variable_in = |token: &String| token.split('.').next().unwrap_or_default().to_owned();

    let mut used = BTreeSet::new();
    for tag in tags.within(&(tags.enter(extent.start, 0)..tags.leave(extent.end, 0))) {
        if tag.purpose != Purpose::Defines {
            used.extend(code_of(&tag.span).iter().map(variable_in));
        }
    }

    for tag in tags
        .within(&(0..extent.end))
        .iter()
        .rev()
        .filter(|tag| tag.purpose == Purpose::Defines)
    {
        let code = code_of(&tag.span);
        let assignment = if code.first().is_some_and(|word| word == "set") {
            &code[1..]
        } else {
            &code[..]
        };
        if let [name, operator, value @ ..] = assignment
            && matches!(operator.as_str(), "=" | ":=")
            && used.contains(name)
        {
            used.extend(value.iter().map(variable_in));
            definitions
                .entry(name.clone())
                .or_default()
                .extend_from_slice(value);
        }
    }
    definitions
}

/// The expressions for whole lines, which are no nodes.
fn splices(family: Family<'_>) -> BTreeSet<String> {
    let texts = family
        .iter()
        .filter_map(|form| form.root().surrounding_text());
    let lines = texts.flat_map(|text| text.split(hole::SPLICE).skip(1));
    lines
        .flat_map(|rest| {
            pattern::expressions(rest.split_inclusive(hole::CLOSE).next().unwrap_or_default())
        })
        .collect()
}

/// What each loop runs over.
fn loops(family: Family<'_>) -> BTreeSet<String> {
    static LOOP: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(
            r"\{%[-+]?\s*for\s.+?\sin\s(.+?)[-+]?%\}|\{\{-?\s*range\s(?:[^}]*:=)?(.+?)-?\}\}",
        )
        .expect("it is valid")
    });
    let text =
        extent_of(family).and_then(|extent| family[0].document.provenance.file().text.get(extent));
    let sources = LOOP
        .captures_iter(text.unwrap_or_default())
        .filter_map(|found| found.get(1).or(found.get(2)));
    sources
        .map(|source| source.as_str().split_whitespace().collect())
        .collect()
}

/// The keys with holes, and the values with holes that a Secret holds.
fn keys_and_values(family: Family<'_>) -> BTreeSet<String> {
    let holed = family
        .iter()
        .filter(|form| form.document.has_holes)
        .flat_map(|form| {
            let is_secret = form.is("", "Secret");
            form.root()
                .descendants()
                .filter(move |node| node.is_unknown() && (is_secret || node.is_key()))
        });
    let named = holed.filter(|node| !pattern::expressions(node.text()).is_empty());
    named
        .map(|node| hole::display(node.text()).into_owned())
        .collect()
}
