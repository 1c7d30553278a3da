//! The `pattern` keyword. Schemas repeat a few patterns many times, so each thread reads one only once.

use std::cell::RefCell;

use foldhash::HashMap;
use regex::{Regex, RegexBuilder};

use super::go_regex::translate;

const MOST_COMPILED_BYTES: usize = 4 << 20;

struct Pattern {
    translated: Result<String, &'static str>,
    compiled: std::cell::OnceCell<Option<Regex>>,
}

thread_local! {
    static PATTERNS: RefCell<HashMap<String, Pattern>> = RefCell::default();
}

fn with<T>(text: &str, action: impl FnOnce(&Pattern) -> T) -> T {
    PATTERNS.with_borrow_mut(|patterns| match patterns.get(text) {
        Some(pattern) => action(pattern),
        None => {
            let pattern = Pattern {
                translated: translate(text),
                compiled: Default::default(),
            };
            action(patterns.entry(text.to_owned()).or_insert(pattern))
        }
    })
}

/// Why Go refuses a pattern.
pub fn fault(pattern: &str) -> Option<&'static str> {
    with(pattern, |pattern| {
        pattern.translated.as_ref().err().copied()
    })
}

/// `None` when the pattern cannot be compiled.
pub fn is_match(pattern: &str, text: &str) -> Option<bool> {
    with(
        pattern,
        |Pattern {
             translated,
             compiled,
         }| {
            let compile = || {
                RegexBuilder::new(translated.as_ref().ok()?)
                    .size_limit(MOST_COMPILED_BYTES)
                    .build()
                    .ok()
            };
            Some(compiled.get_or_init(compile).as_ref()?.is_match(text))
        },
    )
}
