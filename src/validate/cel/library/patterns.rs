//! Regular expressions, which the server reads as Go does.

use std::cell::RefCell;
use std::rc::Rc;

use foldhash::HashMap;
use regex::{Regex, RegexBuilder};

use super::super::value::Value::{Bool, List, Text};
use super::super::value::{Budget, Evaluated, LACKING, Value};
use super::strings::limit;

pub fn call(name: &str, arguments: &[Value], budget: &mut Budget) -> Evaluated {
    let ("matches" | ".matches" | ".find" | ".findAll", [Text(text), Text(pattern), rest @ ..]) = (name, arguments)
    else {
        return Err(LACKING);
    };
    // Counted repeats multiply the states that a search may have to track.
    let counts =
        pattern.split('{').skip(1).filter_map(|rest| rest.split('}').next()?.rsplit(',').find_map(|n| n.parse().ok()));
    let states = pattern.len() + counts.fold(1, usize::saturating_mul).min(1000);
    budget.spend(text.len().saturating_mul(states) / 16)?;
    let regex = budget.regex(pattern, states)?;
    Ok(match name {
        ".find" => Value::text(regex.find(text).map_or("", |found| found.as_str())),
        ".findAll" => {
            // Each search may scan to the end.
            budget.spend(text.len().saturating_mul(text.len()) / 256)?;
            List(regex.find_iter(text).take(limit(rest)).map(|found| Value::text(found.as_str())).collect())
        }
        _ => Bool(regex.is_match(text)),
    })
}

impl Budget {
    /// Each resource pays for a pattern once, cached or not, so that a verdict does not depend on the order of work.
    fn regex(&mut self, pattern: &Rc<str>, states: usize) -> Evaluated<Rc<Regex>> {
        thread_local!(static COMPILED: RefCell<HashMap<Rc<str>, Option<Rc<Regex>>>> = RefCell::default());
        if self.patterns.insert(Rc::clone(pattern)) {
            self.spend(5000 + 20 * states)?;
        }
        let compile = || RegexBuilder::new(&translate(pattern)).size_limit(1 << 20).build().ok().map(Rc::new);
        COMPILED
            .with_borrow_mut(|compiled| compiled.entry(Rc::clone(pattern)).or_insert_with(compile).clone())
            .ok_or(LACKING)
    }
}

/// Go's classes are ASCII, and have no nesting or set operations.
fn translate(pattern: &str) -> String {
    let (mut translated, mut in_class, mut characters) = (String::new(), false, pattern.chars());
    while let Some(character) = characters.next() {
        match character {
            '\\' => match characters.next() {
                Some('d') => translated.push_str("[0-9]"),
                Some('D') => translated.push_str("[^0-9]"),
                Some('w') => translated.push_str("[0-9A-Za-z_]"),
                Some('W') => translated.push_str("[^0-9A-Za-z_]"),
                Some('s') => translated.push_str(r"[\t\n\f\r ]"),
                Some('S') => translated.push_str(r"[^\t\n\f\r ]"),
                Some('b') => translated.push_str(r"(?-u:\b)"),
                Some(angle @ ('<' | '>')) => translated.push(angle),
                other => translated.extend(['\\'].into_iter().chain(other)),
            },
            '[' if in_class && characters.as_str().starts_with(':') => {
                translated.push('[');
                translated.extend(characters.by_ref().take_while(|c| *c != ']').chain([']']));
            }
            '[' | '&' | '~' if in_class => translated.extend(['\\', character]),
            '-' if in_class && translated.ends_with('-') => translated.push_str(r"\-"),
            _ => {
                in_class = character == '[' || in_class && character != ']';
                translated.push(character);
            }
        }
    }
    translated
}

/// Unbalanced brackets, look-around and back-references.
pub fn is_surely_invalid(pattern: &str) -> bool {
    if ["\\Q", "[:", "[]", "[^]"].iter().any(|subtle| pattern.contains(subtle)) {
        return false;
    }
    let (mut depth, mut in_class, mut characters) = (0, false, pattern.chars());
    while let Some(character) = characters.next() {
        match character {
            '\\' => match characters.next() {
                Some('1'..='9') if !characters.as_str().starts_with(|c: char| c.is_ascii_digit()) => return true,
                None => return true,
                _ => {}
            },
            '[' | ']' => in_class = character == '[',
            _ if in_class => {}
            '(' if ["?=", "?!", "?<=", "?<!"].iter().any(|look| characters.as_str().starts_with(look)) => return true,
            '(' => depth += 1,
            ')' if depth == 0 => return true,
            ')' => depth -= 1,
            _ => {}
        }
    }
    depth > 0 || in_class
}
