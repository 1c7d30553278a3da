//! Adds, replaces and drops entries of the ledger as text, so that the other lines and the comments stay as they are.

use std::collections::BTreeMap;
use std::ops::Range;

use serde_json::Value;

use super::ledger::{ANY, Entry, Ledger};
use super::ledger_grants::is_upstreams_grant;
use super::ledger_lasting::{differing_settings, has_lasting_path};
use super::ledger_text;
use crate::failure::{Failure, Result};
use crate::finding::{Change, Drift, Rule, Side};
use crate::text::{File, Place};

/// Helm's conventions put a version in these, so that each release changes them.
const VERSION_LABELS: [&str; 3] = ["helm.sh/chart", "chart", "app.kubernetes.io/version"];

pub struct Amendment<'a> {
    ledger: &'a Ledger,
    /// By position, the entries that go, each with what takes its place.
    replaced: BTreeMap<usize, Option<Entry>>,
    new: Vec<Entry>,
    pub added: usize,
    pub updated: usize,
    pub pruned: usize,
}

impl<'a> Amendment<'a> {
    pub fn new(ledger: &'a Ledger) -> Self {
        Self {
            ledger,
            replaced: BTreeMap::new(),
            new: Vec::new(),
            added: 0,
            updated: 0,
            pruned: 0,
        }
    }

    /// `outdated` is the position of the entry that has other values for this drift.
    pub fn accept(
        &mut self,
        drift: &Drift,
        is_regression: bool,
        outdated: Option<usize>,
        pair: Option<&str>,
        reason: &str,
    ) {
        let mut entry = self.entry_for(drift, pair, reason);
        if let Some(ours) = entry
            .ours
            .as_mut()
            .filter(|_| drift.change == Change::Added && !is_regression)
        {
            leave_versions_open(&drift.path.keys().collect::<Vec<_>>(), ours);
        }

        // What upstream puts in a field that we go without is nothing to us.
        if drift.change == Change::Removed && !is_regression && Self::can_be_always(drift) {
            entry.upstream = None;
        }
        self.add_or_update(entry, outdated);
    }

    /// Whether an entry with no values may stand for this difference. A permission is accepted only as it is today.
    pub fn can_be_always(drift: &Drift) -> bool {
        if drift.path.is_root() {
            return false;
        }

        let is_permission = drift.object.group() == "rbac.authorization.k8s.io"
            && drift.path.keys().next() != Some("metadata");
        has_lasting_path(drift)
            && !is_permission
            && !is_upstreams_grant(drift)
            && drift.path.keys().last() != Some("rules")
    }

    /// Records that this field is ours in every release. In a string of JSON or YAML, only the settings that differ are.
    pub fn accept_always(
        &mut self,
        drift: &Drift,
        replaced: Option<usize>,
        pair: Option<&str>,
        reason: &str,
    ) {
        let entry = Entry {
            upstream: None,
            ours: None,
            always: true,
            settings: differing_settings(drift),
            ..self.entry_for(drift, pair, reason)
        };
        self.add_or_update(entry, replaced);
    }

    /// Records that we go without each object that matches `glob`, in later releases too. Says whether that is new.
    pub fn turn_down(&mut self, glob: &str, pair: Option<&str>, reason: &str) -> bool {
        let entry = Entry {
            object: glob.to_owned(),
            change: Some(Change::Removed),
            always: true,
            ..self.blank_entry(pair, reason)
        };
        if self
            .ledger
            .entries
            .iter()
            .any(|other| other.is_same_as(&entry))
        {
            return false;
        }

        self.add_or_update(entry, None);
        true
    }

    fn add_or_update(&mut self, entry: Entry, outdated: Option<usize>) {
        let is_free = |index: &usize| {
            !self.ledger.entries[*index].has_globs() && !self.replaced.contains_key(index)
        };
        match outdated.filter(is_free) {
            Some(index) => {
                self.replaced.insert(index, Some(entry));
                self.updated += 1;
            }
            None => {
                self.new.push(entry);
                self.added += 1;
            }
        }
    }

    /// Adds an entry for one of the changes behind a regression against an earlier commit. Says whether it is new, since
    /// several clusters may get one change.
    pub fn accept_change(&mut self, change: &Drift, rule: &Rule, reason: &str) -> bool {
        let entry = Entry {
            rule: Some(rule.to_string()),
            ..self.entry_for(change, None, reason)
        };
        if self.new.iter().any(|other| other.is_same_as(&entry)) {
            return false;
        }

        self.new.push(entry);
        self.added += 1;
        true
    }

    fn entry_for(&self, drift: &Drift, pair: Option<&str>, reason: &str) -> Entry {
        let value = |side: &Option<Side>| {
            side.as_ref()
                .map(|it| it.value.clone())
                .filter(|it| !drift.path.is_root() || !it.is_null())
        };

        Entry {
            object: drift.object.to_string(),
            path: drift.path.to_string(),
            change: Some(drift.change),
            upstream: value(&drift.upstream),
            ours: value(&drift.ours),
            ..self.blank_entry(pair, reason)
        }
    }

    fn blank_entry(&self, pair: Option<&str>, reason: &str) -> Entry {
        Entry {
            pair: pair.map(str::to_owned),
            rule: None,
            object: String::new(),
            path: String::new(),
            change: None,
            upstream: None,
            ours: None,
            always: false,
            settings: Vec::new(),
            reason: reason.to_owned(),
            place: Place::new(&self.ledger.file, 0..0),
            lines: 0..0,
        }
    }

    pub fn prune(&mut self, position: usize) {
        self.replaced.insert(position, None);
        self.pruned += 1;
    }

    fn comments_of(&self, entry: &Entry) -> String {
        let lines = self.ledger.file.text[entry.lines.clone()].lines();
        let is_comment = |line: &&str| {
            line.trim_start().starts_with('#')
                && line.len() - line.trim_start().len() <= self.indent().len() + 2
        };
        lines
            .filter(is_comment)
            .flat_map(|line| [line, "\n"])
            .collect()
    }

    fn indent(&self) -> &'a str {
        let first = self
            .ledger
            .entries
            .first()
            .map_or("", |entry| &self.ledger.file.text[entry.lines.clone()]);
        &first[..first.len() - first.trim_start_matches(' ').len()]
    }

    /// The new text of each item that loses or changes an entry. A group is written anew, below its comments.
    fn rewritten_items(&self) -> Vec<(Range<usize>, String)> {
        let entries: Vec<(usize, &Entry)> = self.ledger.entries.iter().enumerate().collect();
        let items = entries.chunk_by(|(_, a), (_, b)| a.lines == b.lines);
        let touched = items.filter(|item| {
            item.iter()
                .any(|(index, _)| self.replaced.contains_key(index))
        });
        let rewrite = |item: &[(usize, &Entry)]| {
            let now = |(index, old): &(usize, &Entry)| {
                self.replaced
                    .get(index)
                    .cloned()
                    .unwrap_or(Some((*old).clone()))
            };
            let (first, left): (_, Vec<Entry>) = (item[0].1, item.iter().filter_map(now).collect());
            let indented = |text: &str| ledger_text::indented(text, self.indent());
            let text = match self.ledger.groups.get(&first.lines.start) {
                _ if left.is_empty() => String::new(),
                Some(comments) => {
                    indented(&comments.join("\n")) + &indented(&ledger_text::grouped(&left))
                }
                None => self.comments_of(first) + &indented(&ledger_text::alone(&left[0])),
            };
            (first.lines.clone(), text)
        };
        touched.map(rewrite).collect()
    }

    /// The ledger's new bytes, once they are known to read back with the right number of entries.
    pub fn finish(self) -> Result<Vec<u8>> {
        let Ledger {
            file,
            entries,
            version,
            version_range,
            ..
        } = self.ledger;
        let refuse = || {
            Failure::new(format!("cannot edit {} safely", file.name))
                .help("write `accepted:` last, with each entry starting a line with `- `")
        };
        let mut splices = self.rewritten_items();
        if let Some(brackets) = &self.ledger.flow_list {
            splices.push((brackets.clone(), String::new()));
            entries.is_empty().then_some(()).ok_or_else(refuse)?;
        }
        // Each version can say all that the last could, so only the number changes.
        let mut written = self.new.iter().chain(self.replaced.values().flatten());
        let needed_version = if written.any(|entry| entry.always) {
            3
        } else {
            2
        };
        if *version < needed_version {
            splices.push((version_range.clone(), needed_version.to_string()));
        }
        let new = ledger_text::grouped(&self.new);
        let end = entries
            .last()
            .map_or(file.text.len(), |entry| entry.lines.end);
        let line_break = if file.text[..end].ends_with('\n') {
            ""
        } else {
            "\n"
        };
        let key = if file.text.lines().any(|line| line.starts_with("accepted:")) {
            ""
        } else {
            "accepted:\n"
        };
        splices.push((
            end..end,
            format!(
                "{line_break}{key}{}",
                ledger_text::indented(&new, self.indent())
            ),
        ));
        let text = file.spliced(splices);
        let read_back = Ledger::parse(File::new(&file.name, text.clone(), file.encoding))
            .map_err(|_| refuse())?;
        let is_whole = read_back.entries.len() == entries.len() + self.added - self.pruned;
        is_whole
            .then(|| file.encoding.encode(&text))
            .ok_or_else(refuse)
    }
}

/// `keys` lead to the value. A selector's labels are not among those meant.
fn leave_versions_open(keys: &[&str], value: &mut Value) {
    match (
        keys.strip_prefix(&["spec", "template"]).unwrap_or(keys),
        value,
    ) {
        (["metadata", "labels", label], value) if VERSION_LABELS.contains(label) => {
            *value = ANY.into()
        }
        (["metadata"] | ["metadata", "labels"], Value::Object(entries)) => entries
            .iter_mut()
            .for_each(|(key, value)| leave_versions_open(&[keys, &[key]].concat(), value)),
        _ => {}
    }
}
