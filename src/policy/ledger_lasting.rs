//! When an entry of the ledger outlasts a release that changed its values, because the decision is still the same.
//!
//! A mirror stays a mirror when both tags move. In a string of JSON or YAML, a setting of our own stays that when
//! another setting changes on both sides.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::Value;

use super::ledger::Entry;
use crate::diff::parse_mapping;
use crate::finding::{Change, Drift};
use crate::model::{ImageRef, Step, pattern};
use crate::template::hole;

/// Upstream's value of one setting, and ours. `None` where that side lacks it.
#[derive(PartialEq)]
pub struct Values {
    upstream: Option<Value>,
    ours: Option<Value>,
}

/// Whether a difference is the one that an entry recorded with other values.
pub fn is_same_decision(entry: &Entry, drift: &Drift) -> bool {
    if entry.change != Some(Change::Changed) || drift.change != Change::Changed {
        return false;
    }

    let recorded = Values {
        upstream: entry.upstream.clone(),
        ours: entry.ours.clone(),
    };
    let current = Values::of(drift);
    if drift.path.keys().last() == Some("image") {
        return recorded.is_same_mirror(&current);
    }

    let (Some(recorded), Some(current)) = (recorded.settings(), current.settings()) else {
        return false;
    };
    current.iter().all(|(name, now)| {
        recorded.get(name).is_some_and(|then| {
            let is_still_dropped = then.ours.is_none() && now.ours.is_none();
            let is_image = name.rsplit('.').next() == Some("image");
            then == now || is_still_dropped || (is_image && then.is_same_mirror(now))
        })
    })
}

/// The names of the settings that differ, as `log.level`. Empty unless both sides are a string of JSON or YAML.
pub fn differing_settings(drift: &Drift) -> Vec<String> {
    let settings = Values::of(drift).settings().unwrap_or_default();
    settings.into_keys().collect()
}

/// Whether its path names the same field in every release, as no position in a list does.
pub fn has_lasting_path(drift: &Drift) -> bool {
    let mut steps = drift.path.0.iter();
    !steps.any(|step| matches!(step, Step::Index(_))) && !drift.path.to_string().contains('*')
}

impl Values {
    fn of(drift: &Drift) -> Self {
        Self {
            upstream: drift.upstream.as_ref().map(|side| side.value.clone()),
            ours: drift.ours.as_ref().map(|side| side.value.clone()),
        }
    }

    fn texts(&self) -> Option<(&str, &str)> {
        Some((
            self.upstream.as_ref()?.as_str()?,
            self.ours.as_ref()?.as_str()?,
        ))
    }

    fn is_same_mirror(&self, other: &Self) -> bool {
        self.mirror_names().is_some() && self.mirror_names() == other.mirror_names()
    }

    /// The names of upstream's image and ours, if the two have one version.
    fn mirror_names(&self) -> Option<(&str, &str)> {
        let (upstream, ours) = self.texts()?;
        let upstream = ImageRef::parse(upstream);
        let ours = ImageRef::parse(ours);

        if upstream.version != ours.version {
            return None;
        }
        Some((upstream.base_name(), ours.name))
    }

    /// The settings that differ within two strings of JSON or YAML. `None` for other values, or if none differs.
    fn settings(&self) -> Option<BTreeMap<String, Self>> {
        let (upstream, ours) = self.texts()?;
        let data = Self {
            upstream: Some(data_in(upstream)?),
            ours: Some(data_in(ours)?),
        };

        let mut settings = BTreeMap::new();
        data.collect_differences("", &mut settings);
        if settings.is_empty() {
            return None;
        }
        Some(settings)
    }

    fn collect_differences(self, name: &str, settings: &mut BTreeMap<String, Self>) {
        if let (Some(Value::Object(upstream)), Some(Value::Object(ours))) =
            (&self.upstream, &self.ours)
        {
            let own_keys = ours.keys().filter(|key| !upstream.contains_key(*key));
            for key in upstream.keys().chain(own_keys) {
                let child = Self {
                    upstream: upstream.get(key).cloned(),
                    ours: ours.get(key).cloned(),
                };
                let separator = if name.is_empty() { "" } else { "." };
                let child_name = format!("{name}{separator}{}", hole::display(key));
                child.collect_differences(&child_name, settings);
            }
        } else if self.upstream != self.ours && !self.is_left_to_expression() {
            settings.insert(name.to_owned(), self);
        }
    }

    /// Whether our value is a template expression that may give upstream's.
    fn is_left_to_expression(&self) -> bool {
        let (Some(upstream), Some(Value::String(ours))) = (&self.upstream, &self.ours) else {
            return false;
        };
        let upstream = match upstream {
            Value::String(text) => text.clone(),
            other => other.to_string(),
        };

        hole::has_holes(ours) && !hole::has_holes(&upstream) && pattern::may_equal(ours, &upstream)
    }
}

/// The data in a text as the ledger shows it, with each `{{ }}` read as a hole.
fn data_in(text: &str) -> Option<Value> {
    static EXPRESSION: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\{\{(.*?)\}\}").expect("a valid pattern"));

    let with_holes = EXPRESSION.replace_all(text, |found: &Captures<'_>| hole::marker(&found[1]));
    Some(parse_mapping(&with_holes)?.root().to_plain_json())
}
