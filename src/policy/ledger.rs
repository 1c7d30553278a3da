//! `kcheck-drift.yaml`: the differences that are intended, each with its values and its reason.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use serde_json::Value;

use super::ledger_lasting::differing_settings;
use crate::failure::{Failure, Result};
use crate::files::{self, View};
use crate::finding::{Change, Drift, Side};
use crate::load;
use crate::model::Node;
use crate::redact::HIDDEN;
use crate::text::{File, Place, closest};
use crate::yaml::Style;

pub const LEDGER_NAME: &str = "kcheck-drift.yaml";
const FIELDS: [&str; 12] = [
    "pair",
    "rule",
    "object",
    "path",
    "change",
    "upstream",
    "ours",
    "reason",
    "objects",
    "differences",
    "always",
    "settings",
];
/// Matches anything, when an entry has it in place of a value or of a part of one.
pub(super) const ANY: &str = "(any)";

pub struct Ledger {
    pub file: Arc<File>,
    /// One for each object and difference, however they are grouped in the file.
    pub entries: Vec<Entry>,
    /// The value of `accepted` when it is written in brackets, where lines cannot be added.
    pub(super) flow_list: Option<Range<usize>>,
    pub(super) version: i64,
    /// Where the format version is written.
    pub(super) version_range: Range<usize>,
    /// By the start of their lines, the items of `accepted` that have `objects` or `differences`, with their comments.
    pub(super) groups: BTreeMap<usize, Vec<String>>,
}

/// What is left out matches anything.
#[derive(Clone)]
pub struct Entry {
    pub pair: Option<String>,
    /// Set on an entry for a regression against an earlier commit, which says nothing of drift from upstream.
    pub rule: Option<String>,
    pub object: String,
    pub path: String,
    pub change: Option<Change>,
    pub upstream: Option<Value>,
    pub ours: Option<Value>,
    /// Whether ours stands whatever upstream does, so that sync neither takes a change here nor asks.
    pub always: bool,
    /// In a string of JSON or YAML, the only settings that may differ. Empty for any other value.
    pub settings: Vec<String>,
    pub reason: String,
    pub place: Place,
    /// The whole lines of its item of `accepted`.
    pub(super) lines: Range<usize>,
}

impl Ledger {
    /// `None` when there is no such file.
    pub fn read(view: &View, named: &str) -> Result<Option<Self>> {
        let (home, path) = view.locate(named)?;
        let exists = files::split_revision(named).is_some() || home.kind(&path).is_some();
        exists.then(|| Self::parse(view.input(named)?)).transpose()
    }

    pub fn parse(file: Arc<File>) -> Result<Self> {
        let document = load::parse_data(&file)?;
        let root = document.as_ref().map(|document| document.root());
        let version = root.map(|root| root.get("version"));
        let number =
            super::check_version(&file.name, version.and_then(Node::int), 3, "version: 1")?;
        let mut ledger = Self {
            file,
            entries: Vec::new(),
            flow_list: None,
            version: number,
            version_range: version.map(range_of).unwrap_or_default(),
            groups: BTreeMap::new(),
        };
        if let Some(root) = root {
            only(root, &["version", "accepted"])?;
            let list = root.get("accepted");
            if list.exists() && !list.is_list() {
                return Err(fault(list, "accepted must be a list"));
            }
            ledger.flow_list =
                (list.is_list() && list.style() == Style::Flow).then(|| range_of(list));
            for item in list.items() {
                let lines = lines_of(item, &ledger.file);
                if group_key(item).is_some() {
                    ledger
                        .groups
                        .insert(lines.start, comments_in(item, &ledger.file.text, &lines));
                }
                ledger.add(&[item], &lines)?;
            }
        }
        Ok(ledger)
    }

    /// `nest` is an item, after those whose `differences` it is among.
    fn add(&mut self, nest: &[Node<'_>], lines: &Range<usize>) -> Result<()> {
        let Some(&item) = nest.last() else {
            return Ok(());
        };
        only(item, &FIELDS)?;
        if let Some(key) = group_key(item).filter(|_| self.version < 2) {
            return Err(
                fault(item.get(key), &format!("{key} needs format version 2"))
                    .help("write version: 2"),
            );
        }
        for key in ["always", "settings"] {
            if self.version < 3
                && let Some(value) = item.find(key)
            {
                return Err(
                    fault(value, &format!("{key} needs format version 3")).help("write version: 3")
                );
            }
        }
        for list in ["objects", "differences", "settings"]
            .into_iter()
            .filter_map(|key| item.find(key))
        {
            if !list.is_list() || list.len() == 0 {
                return Err(fault(
                    list,
                    &format!("{} must be a list of at least one", list.name()),
                ));
            }
        }
        if item.find("object").is_some() && item.find("objects").is_some() {
            return Err(fault(item, "this entry has both object and objects"));
        }
        if let Some(differences) = item.find("differences") {
            return differences
                .items()
                .try_for_each(|inner| self.add(&[nest, &[inner]].concat(), lines));
        }
        let named = nest
            .iter()
            .rev()
            .find_map(|it| it.find("objects").or(it.find("object")));
        let objects = match named {
            Some(list) if list.name() == "objects" => list.items().collect(),
            one => vec![one.unwrap_or(item.get("object"))],
        };
        for object in objects {
            self.entries.push(Entry::parse(nest, item, object, lines)?);
        }
        Ok(())
    }

    /// Whether it makes an error of drift that it does not list. One that only accepts changes of our own does not.
    pub fn guards_drift(&self) -> bool {
        self.entries.is_empty() || self.entries.iter().any(|entry| entry.rule.is_none())
    }

    pub fn empty(name: &str) -> Self {
        let head = "# Differences that are intended. `kcheck accept` adds to this file.\nversion: ";
        let text = format!("{head}2\naccepted:\n");
        Self {
            file: File::new(name, text, Default::default()),
            entries: Vec::new(),
            flow_list: None,
            version: 2,
            version_range: head.len()..head.len() + 1,
            groups: BTreeMap::new(),
        }
    }
}

fn group_key(item: Node<'_>) -> Option<&'static str> {
    ["objects", "differences"]
        .into_iter()
        .find(|key| item.find(key).is_some())
}

fn range_of(node: Node<'_>) -> Range<usize> {
    node.span().start as usize..node.span().end as usize
}

fn lines_of(item: Node<'_>, file: &File) -> Range<usize> {
    let line = |offset: usize| file.line_range(file.line_of(offset));
    let last_line = line(range_of(item).end.saturating_sub(1));
    let dash = file.text[..range_of(item).start].rfind('-').unwrap_or(0);
    line(dash).start
        ..file.text[last_line.end..]
            .find('\n')
            .map_or(file.text.len(), |at| last_line.end + at + 1)
}

/// Outside a scalar, `#` starts a comment.
fn comments_in(item: Node<'_>, text: &str, lines: &Range<usize>) -> Vec<String> {
    let scalars = item
        .descendants()
        .filter(|node| !node.is_map() && !node.is_list())
        .map(range_of);
    let (mut comments, mut read) = (Vec::new(), lines.start);
    for scalar in scalars.chain(std::iter::once(lines.end..lines.end)) {
        let between = text.get(read..scalar.start).unwrap_or_default();
        comments.extend(
            between
                .lines()
                .filter_map(|line| Some(line[line.find('#')?..].to_owned())),
        );
        read = read.max(scalar.end);
    }
    comments
}

pub(super) fn fault(node: Node<'_>, message: &str) -> Failure {
    Failure::new(format!("{}: {message}", node.place()))
}

pub(super) fn only(map: Node<'_>, fields: &[&str]) -> Result<()> {
    let Some((key, value)) = map.entries().find(|(key, _)| !fields.contains(key)) else {
        return Ok(());
    };
    let help = closest(key, fields.iter().copied()).map(|meant| format!("did you mean {meant}?"));
    Err(Failure {
        help,
        ..fault(value, &format!("unknown key {key}"))
    })
}

impl Entry {
    /// A key that `item` lacks comes from the nearest item around it.
    fn parse(
        nest: &[Node<'_>],
        item: Node<'_>,
        object: Node<'_>,
        lines: &Range<usize>,
    ) -> Result<Self> {
        let find = |key: &str| nest.iter().rev().find_map(|it| it.find(key));
        let text_of =
            |node: Node<'_>| Some(node.text().to_owned()).filter(|text| !text.trim().is_empty());
        let text = |key| find(key).and_then(text_of);
        let lacks = |key| fault(item, &format!("this entry has no {key}"));
        let named = |node: Node<'_>| {
            let change = [Change::Added, Change::Removed, Change::Changed]
                .into_iter()
                .find(|it| node.is(it.name()));
            change.ok_or_else(|| fault(node, "change must be added, removed or changed"))
        };
        let is_own = item.find("object").or(item.find("objects")).is_some();
        let always = match find("always") {
            None => false,
            Some(node) => node
                .to_plain_json()
                .as_bool()
                .ok_or_else(|| fault(node, "always must be true or false"))?,
        };
        let settings = find("settings").into_iter().flat_map(Node::items);

        Ok(Self {
            always,
            settings: settings.map(|name| name.text().to_owned()).collect(),
            pair: text("pair"),
            rule: text("rule"),
            object: text_of(object).ok_or_else(|| lacks("object"))?,
            path: text("path").unwrap_or_default(),
            change: find("change")
                .filter(|node| text_of(*node).is_some())
                .map(named)
                .transpose()?,
            upstream: find("upstream").map(Node::to_plain_json),
            ours: find("ours").map(Node::to_plain_json),
            reason: text("reason").ok_or_else(|| lacks("reason"))?,
            place: if is_own { object.place() } else { item.place() },
            lines: lines.clone(),
        })
    }

    /// Whether a part of its values is left open.
    pub fn has_any(&self) -> bool {
        self.upstream.iter().chain(&self.ours).any(has_any)
    }

    /// Whether it is about the drift of this pair.
    pub fn is_for(&self, pair: Option<&str>) -> bool {
        self.rule.is_none() && (self.pair.is_none() || self.pair.as_deref() == pair)
    }

    /// Whether both accept the same thing, for whatever reason.
    pub fn is_same_as(&self, other: &Self) -> bool {
        self.pair == other.pair
            && self.rule == other.rule
            && self.object == other.object
            && self.path == other.path
            && self.change == other.change
            && self.upstream == other.upstream
            && self.ours == other.ours
            && self.always == other.always
            && self.settings == other.settings
    }

    pub fn has_globs(&self) -> bool {
        self.object.contains('*') || self.path.contains('*')
    }

    /// Whether its path goes far enough to say which regression it accepts. `*` and `spec.*` do not.
    pub fn names_a_field(&self) -> bool {
        !self.path.contains('*')
            || self
                .path
                .split(['.', '[', ']', '*'])
                .filter(|key| !key.is_empty())
                .count()
                > 1
            || self.path.starts_with('*') && self.path.len() > 1
    }

    /// Whether it would stop holding if our side changed again.
    pub fn pins_ours(&self) -> bool {
        !self.path.is_empty()
            && !self.has_globs()
            && (self.change == Some(Change::Removed) || self.ours.as_ref().is_some_and(is_value))
    }

    /// Whether it would stop holding if upstream changed again. An entry for a whole object has no values to go by.
    pub fn pins_upstream(&self) -> bool {
        self.path.is_empty()
            || self.change == Some(Change::Added)
            || self.upstream.as_ref().is_some_and(is_value)
    }

    /// Whether it says that we go without one named field, whatever its value.
    pub fn drops_a_field(&self) -> bool {
        self.change == Some(Change::Removed) && !self.has_globs() && self.upstream.is_none()
    }

    /// Whether it was written for one value of upstream's, and does not say which.
    pub fn hides_upstream(&self) -> bool {
        self.upstream
            .as_ref()
            .is_some_and(|value| value.to_string().contains(HIDDEN))
    }

    /// Whether upstream's value, and ours, are still the ones recorded.
    pub fn holds(&self, drift: &Drift) -> (bool, bool) {
        let is_same = |recorded: &Option<Value>, side: &Option<Side>, absent_when| {
            self.change
                .is_none_or(|change| (change == absent_when) == side.is_none())
                && recorded
                    .as_ref()
                    .is_none_or(|value| side.as_ref().is_some_and(|side| fits(value, &side.value)))
        };
        (
            is_same(&self.upstream, &drift.upstream, Change::Added),
            is_same(&self.ours, &drift.ours, Change::Removed) && self.lists_settings_of(drift),
        )
    }

    fn lists_settings_of(&self, drift: &Drift) -> bool {
        if self.settings.is_empty() {
            return true;
        }

        let differing = differing_settings(drift);
        !differing.is_empty() && differing.iter().all(|name| self.settings.contains(name))
    }
}

fn is_value(value: &Value) -> bool {
    !value.to_string().contains(HIDDEN) && !has_any(value)
}

fn has_any(value: &Value) -> bool {
    value
        .as_object()
        .map_or(*value == ANY, |entries| entries.values().any(has_any))
}

fn fits(recorded: &Value, value: &Value) -> bool {
    match (recorded, value) {
        (Value::Object(recorded), Value::Object(entries)) => {
            recorded.len() == entries.len()
                && recorded.iter().all(|(key, recorded)| {
                    entries.get(key).is_some_and(|value| fits(recorded, value))
                })
        }
        _ => *recorded == ANY || recorded == value,
    }
}
