//! Regular expressions, which the server reads as Go does.

use std::cell::RefCell;
use std::rc::Rc;

use foldhash::HashMap;
use regex::{Regex, RegexBuilder};

use super::super::value::Value::{Bool, List, Text};
use super::super::value::{Budget, Evaluated, LACKING, Value, error};
use super::strings::limit;
use crate::validate::custom::go_regex::translate;

pub fn call(name: &str, arguments: &[Value], budget: &mut Budget) -> Evaluated {
    let ("matches" | ".matches" | ".find" | ".findAll", [Text(text), Text(pattern), rest @ ..]) =
        (name, arguments)
    else {
        return Err(LACKING);
    };
    // Counted repeats multiply the states that a search may have to track.
    let counts = pattern.split('{').skip(1).filter_map(|rest| {
        rest.split('}')
            .next()?
            .rsplit(',')
            .find_map(|n| n.parse().ok())
    });
    let states = pattern.len() + counts.fold(1, usize::saturating_mul).min(1000);
    budget.spend(text.len().saturating_mul(states) / 16)?;
    let regex = budget.regex(pattern, states)?;
    Ok(match name {
        ".find" => Value::text(regex.find(text).map_or("", |found| found.as_str())),
        ".findAll" => {
            // Each search may scan to the end.
            budget.spend(text.len().saturating_mul(text.len()) / 256)?;
            List(
                regex
                    .find_iter(text)
                    .take(limit(rest))
                    .map(|found| Value::text(found.as_str()))
                    .collect(),
            )
        }
        _ => Bool(regex.is_match(text)),
    })
}

impl Budget {
    /// Each resource pays for a pattern once, cached or not, so that a verdict does not depend on the order of work.
    fn regex(&mut self, pattern: &Rc<str>, states: usize) -> Evaluated<Rc<Regex>> {
        thread_local!(static COMPILED: RefCell<HashMap<Rc<str>, Evaluated<Rc<Regex>>>> = RefCell::default());
        if self.patterns.insert(Rc::clone(pattern)) {
            self.spend(5000 + 20 * states)?;
        }
        let compile = || {
            let translated = translate(pattern)
                .map_err(|fault| error(format!("a pattern is not valid: {fault}")))?;
            RegexBuilder::new(&translated)
                .size_limit(1 << 20)
                .build()
                .map(Rc::new)
                .map_err(|_| LACKING)
        };
        COMPILED.with_borrow_mut(|compiled| {
            compiled
                .entry(Rc::clone(pattern))
                .or_insert_with(compile)
                .clone()
        })
    }
}
