//! Tokens that stand for secret values. One is turned back by finding a value of today's that has its digest.

use std::hash::{BuildHasher, RandomState};
use std::sync::LazyLock;

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;
use regex::{Captures, Regex};
use serde_json::Value;
use sha2::{Digest, Sha256};

/// Rounds of hashing: enough to make guessing a value costly, and few enough for a bundle with hundreds of values.
const ROUNDS: usize = 4096;

static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new("kcheck_hidden_(string|json|text)_([0-9a-f]{16})").expect("it is valid")
});

/// What a token stands for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sort {
    /// A string of an object.
    String,
    /// Any other value of an object.
    Json,
    /// A piece of a template.
    Text,
}

/// A value that a token stands for.
pub struct Hidden {
    /// The text whose digest the token has.
    known_as: String,
    pub value: String,
}

impl Hidden {
    pub fn new(value: &str) -> Self {
        Self {
            known_as: value.to_owned(),
            value: value.to_owned(),
        }
    }

    /// A digest of a private value would let a reader test guesses, so it is known by its label.
    pub fn private(label: &str, value: &str) -> Self {
        Self {
            known_as: format!("private {label}"),
            value: value.to_owned(),
        }
    }
}

pub struct Seal<'a> {
    pub salt: &'a str,
}

/// The values that have been found, by their digests.
#[derive(Default)]
pub struct Found(HashMap<String, String>);

pub fn new_salt() -> String {
    [0, 1]
        .map(|half| format!("{:016x}", RandomState::new().hash_one(half)))
        .concat()
}

pub fn has_token(text: &str) -> bool {
    TOKEN.is_match(text)
}

/// The text before the first token, if there is one.
pub fn before_token(text: &str) -> Option<&str> {
    TOKEN.find(text).map(|token| &text[..token.start()])
}

impl Seal<'_> {
    pub fn token(&self, hidden: &Hidden, sort: Sort) -> String {
        let sort = match sort {
            Sort::String => "string",
            Sort::Json => "json",
            Sort::Text => "text",
        };
        format!("kcheck_hidden_{sort}_{}", self.digest(&hidden.known_as))
    }

    fn digest(&self, value: &str) -> String {
        let first = Sha256::new()
            .chain_update(self.salt)
            .chain_update(value)
            .finalize();
        let last = (1..ROUNDS).fold(first, |digest, _| Sha256::digest(digest));
        last[..8].iter().map(|byte| format!("{byte:02x}")).collect()
    }

    /// The values of a text's tokens. Each list of candidates is asked for only while some are still unknown.
    pub fn find(
        &self,
        text: &str,
        lists: impl IntoIterator<Item = impl FnOnce() -> Vec<Hidden>>,
    ) -> Found {
        let mut unknown: HashSet<&str> = TOKEN
            .captures_iter(text)
            .filter_map(|it| Some(it.get(2)?.as_str()))
            .collect();
        let (mut found, mut tried) = (Found::default(), HashSet::default());
        for list in lists {
            if unknown.is_empty() {
                break;
            }
            let new: Vec<Hidden> = list()
                .into_iter()
                .filter(|it| tried.insert(it.known_as.clone()))
                .collect();
            let digests: Vec<_> = new
                .into_par_iter()
                .map(|it| (self.digest(&it.known_as), it.value))
                .collect();
            found.0.extend(
                digests
                    .into_iter()
                    .filter(|(digest, _)| unknown.remove(digest.as_str())),
            );
        }
        found
    }
}

impl Found {
    /// A token whose value nobody has any more stays, and so differs from every value. No line break is added.
    pub fn put_back(&self, text: &str, is_template: bool) -> String {
        let value = |token: &Captures<'_>| match (self.0.get(&token[2]), &token[1], is_template) {
            (Some(value), "string", false) => quoted(value),
            (Some(value), "json", false) | (Some(value), "text", true) => value.clone(),
            _ => token[0].to_owned(),
        };
        TOKEN.replace_all(text, value).into_owned()
    }
}

fn quoted(text: &str) -> String {
    match crate::text::yaml_string(text) {
        plain if plain == text => Value::from(text).to_string(),
        quoted => quoted.into_owned(),
    }
}
