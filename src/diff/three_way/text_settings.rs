//! Three-way judgement of a JSON text inside a string, setting by setting.
//!
//! Each version is flattened into paths and values: `{"log": {"level": 2}}` has the one setting
//! `/log/level`. So layout and the order of keys do not count. Only JSON is read this way, since in
//! other text comments and layout may be what changed.
//!
//! The three versions are upstream, ours (the user's copy) and the base (the release that ours last followed).

use foldhash::HashMap;

use super::state::MergeState;
use crate::model::{Document, Node, pattern};
use crate::template::hole;

/// Each setting's value by its path.
type Settings = HashMap<String, String>;

/// The settings of the three versions of one text.
pub struct JsonVersions {
    base: Settings,
    upstream: Settings,
    ours: Settings,
}

impl JsonVersions {
    /// `None` unless all three are JSON objects.
    pub fn parse(base: &str, upstream: &str, ours: &str) -> Option<Self> {
        Some(Self {
            base: parse_settings(base)?,
            upstream: parse_settings(upstream)?,
            ours: parse_settings(ours)?,
        })
    }

    /// A conflict if any setting is in conflict. `None` when ours has all of upstream's changes.
    pub fn judge(&self) -> Option<MergeState> {
        let mut state = None;

        for path in self.paths() {
            match self.judge_setting(path) {
                Some(MergeState::Conflict) => return Some(MergeState::Conflict),
                Some(unmerged) => state = Some(unmerged),
                None => {}
            }
        }
        state
    }

    /// Whether each setting that upstream changed is the very same in ours.
    pub fn ours_spells_out_changes(&self) -> bool {
        self.paths().all(|path| {
            let upstream = self.upstream.get(path);
            self.base.get(path) == upstream || self.ours.get(path) == upstream
        })
    }

    /// The paths that upstream may have changed. Those that both the base and upstream have come
    /// twice.
    fn paths(&self) -> impl Iterator<Item = &String> {
        self.base.keys().chain(self.upstream.keys())
    }

    fn judge_setting(&self, path: &str) -> Option<MergeState> {
        let base = self.base.get(path);
        let upstream = self.upstream.get(path);
        let ours = self.ours.get(path);
        if base == upstream || may_equal(upstream, ours) {
            return None;
        }

        // An expression is our choice of the value, unless the place for that value is gone.
        if ours.is_some_and(|value| hole::has_holes(value)) {
            let is_gone = upstream.is_none() && self.is_in_removed_part(path);
            if !is_gone {
                return None;
            }
        }

        if may_equal(base, ours) {
            Some(MergeState::Missed)
        } else {
            Some(MergeState::Conflict)
        }
    }

    /// Whether a setting that upstream lacks was a list's item, or lay in a block that is gone as a
    /// whole.
    fn is_in_removed_part(&self, path: &str) -> bool {
        let Some((block, key)) = path.rsplit_once('/') else {
            return false;
        };

        let is_item = key.parse::<usize>().is_ok();
        is_item || !self.upstream.keys().any(|other| lies_in(other, block))
    }
}

fn lies_in(path: &str, block: &str) -> bool {
    path.strip_prefix(block)
        .is_some_and(|rest| rest.starts_with('/'))
}

/// Whether a setting is absent from both versions, or its template expressions can be filled so that it is equal.
fn may_equal(value: Option<&String>, other: Option<&String>) -> bool {
    match (value, other) {
        (Some(value), Some(other)) => pattern::may_equal(value, other),
        (None, None) => true,
        _ => false,
    }
}

fn parse_settings(text: &str) -> Option<Settings> {
    if !text.trim_start().starts_with('{') {
        return None;
    }

    let documents = Document::embedded(text)?;
    let [document] = &documents[..] else {
        return None;
    };

    let mut settings = Settings::default();
    flatten(document.root(), "", &mut settings);
    Some(settings)
}

/// Adds a setting for each scalar and each empty collection in `node`.
fn flatten(node: Node<'_>, path: &str, settings: &mut Settings) {
    for (key, value) in node.entries() {
        flatten(value, &format!("{path}/{key}"), settings);
    }
    for (index, item) in node.items().enumerate() {
        flatten(item, &format!("{path}/{index}"), settings);
    }

    if node.len() == 0 {
        settings.insert(path.to_owned(), node.text().to_owned());
    }
}
