//! Finds the changes between two versions of a template that a walk over their fields cannot see.
//!
//! An expression whose value is unknown (a hole) fits anything when two trees are compared, and
//! yet it decides what the template writes. So these are compared as code: expressions that write
//! whole lines, the lists that loops run over, keys and a Secret's values with holes, and the
//! definitions of variables.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::question::tokens;
use super::template_change::{Snippet, TemplateChange};
use crate::model::{Family, extent_of, pattern};
use crate::template::{Purpose, hole};

/// Jinja's `{% for x in LIST %}` or Go's `{{ range $x := LIST }}`. Each has a group for the list.
static LOOP: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\{%[-+]?\s*for\s.+?\sin\s(.+?)[-+]?%\}|\{\{-?\s*range\s(?:[^}]*:=)?(.+?)-?\}\}")
        .expect("it is valid")
});

/// The first change between two versions of a templated object that no field shows.
pub fn first_change(old: Family<'_>, new: Family<'_>) -> Option<TemplateChange> {
    let change = first_on_one_side(&splices(old), &splices(new));
    if change.old.is_some() || change.new.is_some() {
        return Some(change);
    }

    // A literal that becomes an expression may keep its value, so from here on only a loss counts.
    let change = first_on_one_side(&looped_lists(old), &looped_lists(new));
    if change.old.is_some() {
        return Some(change);
    }

    let change = first_on_one_side(&keys_and_secret_values(old), &keys_and_secret_values(new));
    if change.old.is_some() {
        return Some(change);
    }

    redefined_variable(old, new)
}

/// The first code that only the old side has, and the first that only the new side has.
fn first_on_one_side(old: &BTreeSet<String>, new: &BTreeSet<String>) -> TemplateChange {
    let only_old = old.difference(new).next();
    let only_new = new.difference(old).next();

    TemplateChange {
        old: only_old.cloned().map(Snippet::unplaced),
        new: only_new.cloned().map(Snippet::unplaced),
    }
}

/// The expressions that write whole lines, as an `include` does. They are no nodes of the tree.
fn splices(family: Family<'_>) -> BTreeSet<String> {
    let mut expressions = BTreeSet::new();

    for form in family {
        let Some(text) = form.root().surrounding_text() else {
            continue;
        };

        for after_mark in text.split(hole::SPLICE).skip(1) {
            let splice = after_mark.split_inclusive(hole::CLOSE).next();
            expressions.extend(pattern::expressions(splice.unwrap_or_default()));
        }
    }
    expressions
}

/// What each loop in an object runs over, without spaces.
fn looped_lists(family: Family<'_>) -> BTreeSet<String> {
    let file = family[0].document.provenance.file();
    let text = extent_of(family).and_then(|extent| file.text.get(extent));

    let mut lists = BTreeSet::new();
    for found in LOOP.captures_iter(text.unwrap_or_default()) {
        if let Some(list) = found.get(1).or(found.get(2)) {
            lists.insert(list.as_str().split_whitespace().collect());
        }
    }
    lists
}

/// The keys with holes, and the values with holes that a Secret holds.
fn keys_and_secret_values(family: Family<'_>) -> BTreeSet<String> {
    let mut texts = BTreeSet::new();

    for form in family.iter().filter(|form| form.document.has_holes) {
        let is_secret = form.is("", "Secret");

        for node in form.root().descendants() {
            if node.is_unknown()
                && (is_secret || node.is_key())
                && !pattern::expressions(node.text()).is_empty()
            {
                texts.insert(hole::display(node.text()).into_owned());
            }
        }
    }
    texts
}

/// A variable that the object uses on both sides, and that they set differently.
fn redefined_variable(old: Family<'_>, new: Family<'_>) -> Option<TemplateChange> {
    let new_definitions = definitions(new);

    for (name, old_code) in definitions(old) {
        if let Some(new_code) = new_definitions.get(&name)
            && *new_code != old_code
        {
            return Some(TemplateChange {
                old: Some(shown_definition(&name, &old_code)),
                new: Some(shown_definition(&name, new_code)),
            });
        }
    }
    None
}

/// A definition for a report. A literal in it may be a Secret's value, so it is left out.
fn shown_definition(name: &str, code: &[String]) -> Snippet {
    let shown: Vec<&str> = code
        .iter()
        .map(|token| if is_literal(token) { "…" } else { token })
        .collect();

    Snippet::unplaced(format!("{name} = {}", shown.join(" ")))
}

fn is_literal(token: &str) -> bool {
    token.starts_with(['"', '`']) || token.starts_with(|first: char| first.is_ascii_digit())
}

/// By name, the tokens that set each variable which an object's `{{ }}` and `{% %}` tags use, directly or through
/// another variable.
fn definitions(family: Family<'_>) -> BTreeMap<String, Vec<String>> {
    let Some(template) = family[0].document.provenance.template() else {
        return BTreeMap::new();
    };
    let Some(extent) = extent_of(family) else {
        return BTreeMap::new();
    };
    let tags = &template.tags;
    let text = &template.file.text;

    let mut used = BTreeSet::new();
    // The span takes in every `if` and loop around the object.
    let top_level = 0;
    let object_span = tags.enter(extent.start, top_level)..tags.leave(extent.end, top_level);
    for tag in tags.within(&object_span) {
        if tag.purpose != Purpose::Defines {
            add_variables(&mut used, &tokens_of_tag(text, &tag.span));
        }
    }

    // From the last to the first, since a definition may use the variables that are set above it.
    let mut definitions = BTreeMap::<String, Vec<String>>::new();
    for tag in tags.within(&(0..extent.end)).iter().rev() {
        if tag.purpose != Purpose::Defines {
            continue;
        }

        let code = tokens_of_tag(text, &tag.span);
        if let Some((name, value)) = split_assignment(&code)
            && used.contains(name)
        {
            add_variables(&mut used, value);
            let definition = definitions.entry(name.to_owned()).or_default();
            definition.extend_from_slice(value);
        }
    }
    definitions
}

fn tokens_of_tag(text: &str, span: &Range<usize>) -> Vec<String> {
    let code = text[span.clone()].trim_matches(['{', '}', '%', '-', '+']);
    tokens(code)
}

/// Adds the variable that each token may start with, as `$image` in `$image.tag`.
fn add_variables(variables: &mut BTreeSet<String>, code: &[String]) {
    for token in code {
        let variable = token.split('.').next().unwrap_or_default();
        variables.insert(variable.to_owned());
    }
}

/// The name and the value in Jinja's `set name = value` or Go's `$name := value`.
fn split_assignment(code: &[String]) -> Option<(&str, &[String])> {
    let assignment = match code {
        [keyword, rest @ ..] if keyword == "set" => rest,
        _ => code,
    };

    match assignment {
        [name, operator, value @ ..] if operator == "=" || operator == ":=" => Some((name, value)),
        _ => None,
    }
}
