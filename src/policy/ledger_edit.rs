//! Adds, replaces and drops entries of the ledger as text, so that the other lines and the comments stay as they are.

use std::ops::Range;

use serde_json::{Map, Value, json};

use super::ledger::{Entry, Ledger};
use crate::failure::{Failure, Result};
use crate::finding::Drift;
use crate::text::{File, to_yaml};

pub struct Amendment<'a> {
    ledger: &'a Ledger,
    splices: Vec<(Range<usize>, String)>,
    new: String,
    pub added: usize,
    pub updated: usize,
    pub pruned: usize,
}

impl<'a> Amendment<'a> {
    pub fn new(ledger: &'a Ledger) -> Self {
        Self { ledger, splices: Vec::new(), new: String::new(), added: 0, updated: 0, pruned: 0 }
    }

    /// `outdated` is the position of the entry that has other values for this drift.
    pub fn accept(&mut self, drift: &Drift, outdated: Option<usize>, pair: Option<&str>, reason: &str) {
        let text = self.entry(drift, pair, reason);
        let is_free =
            |entry: &&Entry| !entry.has_globs() && self.splices.iter().all(|(lines, _)| *lines != entry.lines);
        match outdated.map(|index| &self.ledger.entries[index]).filter(is_free) {
            Some(entry) => {
                self.splices.push((entry.lines.clone(), self.comments_of(entry) + &text));
                self.updated += 1;
            }
            None => {
                self.new += &text;
                self.added += 1;
            }
        }
    }

    pub fn prune(&mut self, entry: &Entry) {
        self.splices.push((entry.lines.clone(), String::new()));
        self.pruned += 1;
    }

    fn comments_of(&self, entry: &Entry) -> String {
        let lines = self.ledger.file.text[entry.lines.clone()].lines();
        let is_comment = |line: &&str| {
            line.trim_start().starts_with('#') && line.len() - line.trim_start().len() <= self.indent().len() + 2
        };
        lines.filter(is_comment).flat_map(|line| [line, "\n"]).collect()
    }

    fn indent(&self) -> &'a str {
        let first = self.ledger.entries.first().map_or("", |entry| &self.ledger.file.text[entry.lines.clone()]);
        &first[..first.len() - first.trim_start_matches(' ').len()]
    }

    fn entry(&self, drift: &Drift, pair: Option<&str>, reason: &str) -> String {
        let value = |side: &Option<crate::finding::Side>| {
            side.as_ref().filter(|_| !drift.path.is_root()).map(|side| side.value.clone())
        };
        let fields = [
            ("object", Some(json!(drift.object.to_string()))),
            ("pair", pair.map(Value::from)),
            ("path", (!drift.path.is_root()).then(|| json!(drift.path.to_string()))),
            ("change", Some(json!(drift.change.name()))),
            ("upstream", value(&drift.upstream)),
            ("ours", value(&drift.ours)),
            ("reason", Some(json!(reason))),
        ];
        let fields: Map<String, Value> =
            fields.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?))).collect();
        to_yaml(&json!([fields]))
            .lines()
            .flat_map(|line| [if line.is_empty() { "" } else { self.indent() }, line, "\n"])
            .collect()
    }

    /// The ledger's new bytes, once they are known to read back with the right number of entries.
    pub fn finish(mut self) -> Result<Vec<u8>> {
        let (file, entries) = (&self.ledger.file, &self.ledger.entries);
        let refuse = || {
            Failure::new(format!("cannot edit {} safely", file.name))
                .help("write `accepted:` last, with each entry starting a line with `- `")
        };
        if let Some(brackets) = &self.ledger.flow_list {
            self.splices.push((brackets.clone(), String::new()));
            entries.is_empty().then_some(()).ok_or_else(refuse)?;
        }
        let end = entries.last().map_or(file.text.len(), |entry| entry.lines.end);
        let line_break = if file.text[..end].ends_with('\n') { "" } else { "\n" };
        let has_key = file.text.lines().any(|line| line.starts_with("accepted:"));
        self.splices.push((end..end, format!("{line_break}{}{}", if has_key { "" } else { "accepted:\n" }, self.new)));
        let text = file.spliced(self.splices);
        let read_back = Ledger::parse(File::new(&file.name, text.clone(), file.encoding)).map_err(|_| refuse())?;
        let is_whole = read_back.entries.len() == entries.len() + self.added - self.pruned;
        is_whole.then(|| file.encoding.encode(&text)).ok_or_else(refuse)
    }
}
