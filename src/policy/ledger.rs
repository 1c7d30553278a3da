//! `kcheck-drift.yaml`: the differences that are intended, each with its values and its reason.

use std::ops::Range;
use std::sync::Arc;

use serde_json::Value;

use crate::failure::{Failure, Result};
use crate::files::{self, View};
use crate::finding::{Change, Drift, Side};
use crate::load;
use crate::model::Node;
use crate::redact::HIDDEN;
use crate::text::{File, Place, closest};
use crate::yaml::Style;

pub const LEDGER_NAME: &str = "kcheck-drift.yaml";
const FIELDS: [&str; 7] = ["pair", "object", "path", "change", "upstream", "ours", "reason"];

pub struct Ledger {
    pub file: Arc<File>,
    pub entries: Vec<Entry>,
    /// The value of `accepted` when it is written in brackets, where lines cannot be added.
    pub(super) flow_list: Option<Range<usize>>,
}

/// What is left out matches anything.
pub struct Entry {
    pub pair: Option<String>,
    pub object: String,
    pub path: String,
    pub change: Option<Change>,
    pub upstream: Option<Value>,
    pub ours: Option<Value>,
    pub reason: String,
    pub place: Place,
    /// Its whole lines.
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
        super::check_version(&file.name, root.and_then(|root| root.get("version").int()), "version: 1")?;
        let (mut entries, mut flow_list) = (Vec::new(), None);
        if let Some(root) = root {
            only(root, &["version", "accepted"])?;
            let list = root.get("accepted");
            if list.exists() && !list.is_list() {
                return Err(fault(list, "accepted must be a list"));
            }
            flow_list = (list.is_list() && list.style() == Style::Flow)
                .then(|| list.span().start as usize..list.span().end as usize);
            entries = list.items().map(|item| Entry::parse(item, &file)).collect::<Result<_>>()?;
        }
        Ok(Self { file, entries, flow_list })
    }

    pub fn empty(name: &str) -> Self {
        let text = "# Differences from upstream that are intended. `kcheck accept` adds to this file.\nversion: 1\naccepted:\n";
        Self { file: File::new(name, text.to_owned(), Default::default()), entries: Vec::new(), flow_list: None }
    }
}

pub(super) fn fault(node: Node<'_>, message: &str) -> Failure {
    Failure::new(format!("{}: {message}", node.place()))
}

pub(super) fn only(map: Node<'_>, fields: &[&str]) -> Result<()> {
    let Some((key, value)) = map.entries().find(|(key, _)| !fields.contains(key)) else { return Ok(()) };
    let help = closest(key, fields.iter().copied()).map(|meant| format!("did you mean {meant}?"));
    Err(Failure { help, ..fault(value, &format!("unknown key {key}")) })
}

impl Entry {
    fn parse(item: Node<'_>, file: &File) -> Result<Self> {
        only(item, &FIELDS)?;
        let text = |key| Some(item.get(key).text().to_owned()).filter(|text| !text.trim().is_empty());
        let required = |key| text(key).ok_or_else(|| fault(item, &format!("this entry has no {key}")));
        let named = |name: String| {
            let change =
                [Change::Added, Change::Removed, Change::Changed].into_iter().find(|change| change.name() == name);
            change.ok_or_else(|| fault(item.get("change"), "change must be added, removed or changed"))
        };
        let line = |offset: u32| file.line_range(file.line_of(offset as usize));
        let last_line = line(item.span().end.saturating_sub(1));
        let dash = file.text[..item.span().start as usize].rfind('-').unwrap_or(0);
        Ok(Self {
            pair: text("pair"),
            object: required("object")?,
            path: text("path").unwrap_or_default(),
            change: text("change").map(named).transpose()?,
            upstream: item.find("upstream").map(Node::to_plain_json),
            ours: item.find("ours").map(Node::to_plain_json),
            reason: required("reason")?,
            place: item.get("object").place(),
            lines: line(dash as u32).start
                ..file.text[last_line.end..].find('\n').map_or(file.text.len(), |at| last_line.end + at + 1),
        })
    }

    pub fn is_for(&self, pair: Option<&str>) -> bool {
        self.pair.is_none() || self.pair.as_deref() == pair
    }

    pub fn has_globs(&self) -> bool {
        self.object.contains('*') || self.path.contains('*')
    }

    /// Whether its path goes far enough to say which regression it accepts. `*` and `spec.*` do not.
    pub fn names_a_field(&self) -> bool {
        !self.path.contains('*')
            || self.path.split(['.', '[', ']', '*']).filter(|key| !key.is_empty()).count() > 1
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
        self.path.is_empty() || self.change == Some(Change::Added) || self.upstream.as_ref().is_some_and(is_value)
    }

    /// Whether upstream's value, and ours, are still the ones recorded.
    pub fn holds(&self, drift: &Drift) -> (bool, bool) {
        let is_same = |recorded: &Option<Value>, side: &Option<Side>, absent_when| {
            self.change.is_none_or(|change| (change == absent_when) == side.is_none())
                && recorded.as_ref().is_none_or(|value| side.as_ref().is_some_and(|side| side.value == *value))
        };
        (is_same(&self.upstream, &drift.upstream, Change::Added), is_same(&self.ours, &drift.ours, Change::Removed))
    }
}

fn is_value(value: &Value) -> bool {
    !value.to_string().contains(HIDDEN)
}

/// `*` stands for any text. Brackets and dots are part of paths, and stand for themselves.
pub fn glob_matches(glob: &str, text: &str) -> bool {
    let mut parts = glob.split('*');
    let Some(mut rest) = parts.next().and_then(|first| text.strip_prefix(first)) else { return false };
    let Some(last) = parts.next_back() else { return rest.is_empty() };
    parts.all(|part| rest.split_once(part).map(|(_, after)| rest = after).is_some()) && rest.ends_with(last)
}
