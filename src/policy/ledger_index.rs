//! Finds the entries of the ledger, the file of intended differences, that may be about one difference.

use std::sync::LazyLock;

use foldhash::HashMap;
use regex::Regex;

use super::ledger::Entry;
use crate::finding::Drift;
use crate::settings::answers_to;
use crate::text::glob_matches;

/// An object and a path, as the ledger spells them.
type Subject = (String, String);

/// The entries of one pair. Each is known by its position in the ledger.
pub struct EntryIndex<'a> {
    entries: &'a [Entry],
    by_subject: HashMap<Subject, Vec<usize>>,
    with_globs: Vec<usize>,
    /// The entries that name a list item by its position and record its values, with that position left out.
    by_list: HashMap<Subject, Vec<usize>>,
}

impl<'a> EntryIndex<'a> {
    pub fn new(entries: &'a [Entry], pair: Option<&str>) -> Self {
        let mut index = Self {
            entries,
            by_subject: HashMap::default(),
            with_globs: Vec::new(),
            by_list: HashMap::default(),
        };

        for (position, entry) in entries.iter().enumerate() {
            if !entry.is_for(pair) {
                continue;
            }
            if entry.has_globs() {
                index.with_globs.push(position);
                continue;
            }

            let subject = (entry.object.clone(), entry.path.clone());
            index.by_subject.entry(subject).or_default().push(position);

            if entry.pins_ours()
                && entry.pins_upstream()
                && let Some(path) = without_positions(&entry.path)
            {
                index
                    .by_list
                    .entry((entry.object.clone(), path))
                    .or_default()
                    .push(position);
            }
        }
        index
    }

    /// The entries whose object and path are this difference's, whatever values they record.
    pub fn naming(&self, drift: &Drift) -> Vec<usize> {
        let subject = (drift.object.to_string(), drift.path.to_string());
        let mut found = self.by_subject.get(&subject).cloned().unwrap_or_default();

        let (object, path) = subject;
        for &position in &self.with_globs {
            let entry = &self.entries[position];
            let is_named = glob_matches(&entry.object, &object)
                || (entry.always && answers_to(&drift.object, &entry.object));
            if is_named && glob_matches(&entry.path, &path) {
                found.push(position);
            }
        }
        found
    }

    /// The entries for any item of the same list. An item moves when upstream adds another in front of it, so its
    /// values decide whether it is the one that was accepted.
    pub fn at_other_positions(&self, drift: &Drift) -> &[usize] {
        if self.by_list.is_empty() {
            return &[];
        }
        let Some(path) = without_positions(&drift.path.to_string()) else {
            return &[];
        };

        self.by_list
            .get(&(drift.object.to_string(), path))
            .map_or(&[], Vec::as_slice)
    }
}

/// `args[]` for `args[2]`. `None` for a path that names no item by its position.
fn without_positions(path: &str) -> Option<String> {
    static POSITION: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\[[0-9]+\]").expect("a valid pattern"));

    if !POSITION.is_match(path) {
        return None;
    }
    Some(POSITION.replace_all(path, "[]").into_owned())
}
