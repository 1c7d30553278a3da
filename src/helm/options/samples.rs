//! Chooses a value for an option: one that is valid wherever the templates put it.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Map, Value, json};

use super::branch::{ChartText, Setting};
use super::condition::{Fact, ITEM, Path, Test, at_or_below, child_path, descend, is_set, kind_of};
use super::site::{Position, Site};
use super::walk::Use;
use super::{examples, fields};

/// The fields of a Service that only some of its types take. A load balancer takes them all.
const LOAD_BALANCER_FIELDS: [&str; 3] = ["nodeport", "loadbalancer", "externaltrafficpolicy"];

/// The keys below which any text is valid.
const FREE_TEXT_KEYS: [&str; 7] = [
    "value",
    "args",
    "command",
    "annotations",
    "labels",
    "data",
    "stringData",
];

/// How deep a sample is built from the fields that are read.
const MAX_PATH_LENGTH: usize = 12;

pub struct Samples<'a> {
    defaults: &'a Value,
    uses: &'a BTreeMap<Path, Vec<Use>>,
    examples: BTreeMap<Path, Value>,
    schema: Value,
    chosen: RefCell<BTreeMap<Path, Option<Value>>>,
}

impl<'a> Samples<'a> {
    pub fn new(
        sources: &ChartText,
        defaults: &'a Value,
        uses: &'a BTreeMap<Path, Vec<Use>>,
    ) -> Self {
        let examples = sources
            .values
            .as_ref()
            .map(|it| examples::examples(&it.text));
        let schema = sources.schema.as_ref();
        let schema = schema.and_then(|it| serde_json::from_str(&it.text).ok());
        Self {
            defaults,
            uses,
            examples: examples.unwrap_or_default(),
            schema: schema.unwrap_or_default(),
            chosen: RefCell::default(),
        }
    }

    /// The setting that makes a fact true, and those without which it would not be valid.
    pub fn settings_for(&self, fact: &Fact) -> Option<Vec<Setting>> {
        let path = &fact.path;
        let default = self.default(path);
        let value = match (&fact.test, fact.answer) {
            (Test::IsSet | Test::Exists, true) | (Test::Equals(Value::Null), false) => {
                self.sample(path)?
            }
            // Emptying a value that the chart fills would seldom be valid.
            (Test::IsSet, false) if default.is_boolean() => false.into(),
            (Test::Equals(text), true) if default.is_boolean() && text.is_string() => {
                (text == "true").into()
            }
            (Test::Equals(value), true) if !value.is_null() => value.clone(),
            (Test::Equals(value), false) => self.other_than(path, value)?,
            (Test::Exceeds(limit), true) => limit.checked_add(1)?.into(),
            (Test::IsKind(kind), true) if !is_set(default) => self.sample_of_kind(path, kind)?,
            (Test::IsKind(kind), false) if kind == "invalid" => self.sample(path)?,
            _ => return None,
        };
        if !self.is_allowed(path, &value) {
            return None;
        }

        let mut settings = self.companions(path, &value)?;
        let path = path.clone();
        settings.push(Setting { path, value });
        Some(settings)
    }

    fn default(&self, path: &[String]) -> &Value {
        descend(self.defaults, path).unwrap_or(&Value::Null)
    }

    fn uses(&self, path: &[String]) -> &[Use] {
        self.uses.get(path).map_or(&[], Vec::as_slice)
    }

    fn companions(&self, path: &[String], value: &Value) -> Option<Vec<Setting>> {
        let (name, parent) = path.split_last()?;
        let name = name.to_lowercase();
        let mut settings = Vec::new();

        if LOAD_BALANCER_FIELDS.iter().any(|it| name.contains(it)) {
            for type_key in ["type", "serviceType"] {
                let path = child_path(parent, type_key);
                if self.default(&path).is_string() {
                    let value = "LoadBalancer".into();
                    settings.push(Setting { path, value });
                }
            }
        }

        if value.to_string().contains("\"mountPath\"") && self.is_serialized(path) {
            let path = self.volumes_beside(path)?;
            let value = self.sample(&path)?;
            settings.push(Setting { path, value });
        }
        Some(settings)
    }

    fn is_serialized(&self, path: &[String]) -> bool {
        self.uses(path)
            .iter()
            .any(|it| matches!(it, Use::Serialized(_)))
    }

    /// The option that adds the volumes for an option that adds mounts.
    fn volumes_beside(&self, mounts: &[String]) -> Option<Path> {
        let (name, parent) = mounts.split_last()?;
        let prefix = name.strip_suffix("Mounts")?;
        let volumes = child_path(parent, &format!("{prefix}s"));
        (self.is_serialized(&volumes) && !is_set(self.default(&volumes))).then_some(volumes)
    }

    /// Another member of an enumeration.
    fn other_than(&self, path: &[String], value: &Value) -> Option<Value> {
        match value {
            Value::Bool(is_on) => return Some((!is_on).into()),
            Value::String(text) if text.is_empty() => return self.sample(path),
            _ => {}
        }

        let compared = self.uses(path).iter().filter_map(|it| match it {
            Use::Compared(other) => Some(other),
            _ => None,
        });
        let listed = self.schema_at(path)["enum"]
            .as_array()
            .into_iter()
            .flatten();
        let mut members = compared.chain(listed);
        members.find(|it| *it != value && is_set(it)).cloned()
    }

    fn sample(&self, path: &[String]) -> Option<Value> {
        if let Some(known) = self.chosen.borrow().get(path) {
            return known.clone();
        }

        let default = self.default(path);
        let sample = match self.number_for_field(path) {
            // `false` may stand for "no number".
            Some(number) if *default == false => Some(number),
            _ => self.sample_of_kind(path, kind_of(default)),
        };
        self.chosen
            .borrow_mut()
            .insert(path.to_vec(), sample.clone());
        sample
    }

    /// A sample for an option that is written as the whole value of a field that takes a number.
    fn number_for_field(&self, path: &[String]) -> Option<Value> {
        for own in self.uses(path) {
            if let Use::Written(site) = own
                && site.position != Position::Part
                && let Some(entry) = fields::entry(&site.keys)
                && let Some(value) = self.at_site(path, entry, site, true)
                && value.is_number()
            {
                return Some(value);
            }
        }
        None
    }

    /// `kind` is `invalid`, the kind of null, if any will do.
    fn sample_of_kind(&self, path: &[String], kind: &str) -> Option<Value> {
        if kind == "bool" {
            return Some(true.into());
        }

        let is_left_alone = fields::entry(path).is_some_and(Value::is_null);
        if is_left_alone || path.len() > MAX_PATH_LENGTH {
            return None;
        }

        let mut candidates = Vec::new();
        for own in self.uses(path) {
            if let Use::Written(site) | Use::Serialized(site) = own
                && site.position != Position::Part
                && let Some(entry) = fields::entry(&site.keys)
            {
                if entry.is_null() {
                    return None;
                }
                let is_text = matches!(own, Use::Written(_));
                candidates.extend(self.at_site(path, entry, site, is_text));
            }
        }

        let schema = self.schema_at(path);
        candidates.extend(self.of_items(path, kind));
        candidates.extend(self.examples.get(path).cloned());
        candidates.extend([&schema["examples"][0], &schema["enum"][0]].map(Value::clone));
        candidates.extend(self.of_fields(path));
        candidates.extend(self.by_name(path, kind));

        candidates.into_iter().find(|value| {
            // An empty string is often the default of a number.
            let is_number_for_text = kind == "string" && value.is_number();
            let has_kind = kind == "invalid" || kind == kind_of(value) || is_number_for_text;
            has_kind
                && is_set(value)
                && self.is_allowed(path, value)
                && self.suits_reads(path, value)
        })
    }

    /// Makes the sample of a field into one of the option that is written there.
    fn at_site(&self, path: &[String], entry: &Value, site: &Site, is_text: bool) -> Option<Value> {
        let owner = self.volumes_beside(path).unwrap_or_else(|| path.to_vec());
        let value = fields::fill(entry, &owner);
        let is_scalar = !value.is_array() && !value.is_object();

        match site.position {
            Position::Item => value
                .get(0)
                .filter(|it| !is_text || it.is_string())
                .cloned(),
            // One item of a collection fills an item of a list, and not the whole list.
            _ if value.is_array() && path.last().is_some_and(|key| key == ITEM) => None,
            Position::Block if is_scalar => None,
            _ => (is_scalar || !is_text).then_some(value),
        }
    }

    /// Two items, for a value that a template ranges over.
    fn of_items(&self, path: &[String], kind: &str) -> Option<Value> {
        let has_keys = self.uses(path).iter().find_map(|it| match it {
            Use::Ranged { has_keys } => Some(*has_keys),
            _ => None,
        })?;

        let item_path = child_path(path, ITEM);
        let is_mapping = kind == "map" || kind == "invalid" && has_keys;
        let first = self.sample_of_kind(&item_path, "invalid")?;
        if first == true {
            return None;
        }

        let second = vary(&first);
        if is_mapping {
            let keys = fields::fill(&json!(["first-TAG", "second-TAG"]), path);
            return Some(json!({ keys[0].as_str()?: first, keys[1].as_str()?: second }));
        }
        if second == first {
            return Some(json!([first]));
        }
        Some(json!([first, second]))
    }

    /// The keys that templates read below a value.
    fn keys_read<'s>(&'s self, path: &'s [String]) -> BTreeSet<&'s String> {
        let below = at_or_below(self.uses, path);
        below.filter_map(|(own, _)| own.get(path.len())).collect()
    }

    /// A mapping with the fields that templates write. Switches stay off.
    fn of_fields(&self, path: &[String]) -> Option<Value> {
        let mut entries = Map::new();
        for key in self.keys_read(path) {
            let child = child_path(path, key);
            if key == ITEM {
                return None;
            }
            if self.uses(&child).is_empty() && self.keys_read(&child).is_empty() {
                continue;
            }

            // Two optional fields may exclude each other, so only plain ones are given.
            let sample = self.sample(&child);
            let is_scalar = |it: &Value| it.is_string() || it.is_number();
            let is_written = self
                .uses(&child)
                .iter()
                .any(|it| matches!(it, Use::Written(_)));
            match sample {
                Some(value) if is_scalar(&value) && key != "nodePort" => {
                    entries.insert(key.clone(), value);
                }
                _ if is_written && key != "nodePort" => return None,
                _ => {}
            }
        }
        Some(Value::Object(entries))
    }

    /// For a value whose sites tell nothing.
    fn by_name(&self, path: &[String], kind: &str) -> Option<Value> {
        let uses = self.uses(path);
        if uses.contains(&Use::Joined) {
            return Some(json!(["first", "second"]));
        }
        if uses.is_empty() && kind == "invalid" {
            let name = path.last()?;
            return (name == "enabled" || name == "create").then_some(true.into());
        }
        if uses.contains(&Use::Other) {
            return None;
        }

        if let Some(entry) = fields::entry(path) {
            let value = fields::fill(entry, path);
            let is_scalar = !value.is_array() && !value.is_object();
            return (is_scalar != self.is_serialized(path)).then_some(value);
        }

        let is_free_text = |own: &Use| match own {
            Use::Written(site) if site.position != Position::Block => {
                let mut keys = site.keys.iter().rev().take(2);
                keys.any(|key| FREE_TEXT_KEYS.contains(&key.as_str()))
            }
            _ => *own == Use::Text,
        };
        if !uses.iter().all(is_free_text) {
            return None;
        }
        Some(if kind == "float64" {
            1.into()
        } else {
            "example".into()
        })
    }

    /// Whether a sample has the shape that the templates take it to have.
    fn suits_reads(&self, path: &[String], value: &Value) -> bool {
        let mut keys = self.keys_read(path).into_iter();
        keys.all(|key| match value {
            Value::Array(items) if key == ITEM => items
                .iter()
                .all(|it| self.suits_reads(&child_path(path, ITEM), it)),
            _ => value.is_object(),
        })
    }

    fn schema_at(&self, path: &[String]) -> &Value {
        let mut schema = &self.schema;
        for key in path {
            schema = match key.as_str() {
                ITEM => &schema["items"],
                _ => &schema["properties"][key],
            };
            if let Some(pointer) = schema["$ref"].as_str().and_then(|it| it.strip_prefix('#')) {
                schema = self.schema.pointer(pointer).unwrap_or(&Value::Null);
            }
        }
        schema
    }

    /// Whether the chart's schema takes it. A part that refers to others is left to Helm.
    fn is_allowed(&self, path: &[String], value: &Value) -> bool {
        let schema = self.schema_at(path);
        if !schema.is_object() || schema.to_string().contains("\"$ref\"") {
            return true;
        }
        jsonschema::validator_for(schema).map_or(true, |it| it.is_valid(value))
    }
}

/// A second item, which differs from the first in its names and ports.
fn vary(first: &Value) -> Value {
    match first {
        Value::String(text) if text.contains("first") => text.replace("first", "second").into(),
        Value::String(text) => text.replace("example-", "other-").into(),
        Value::Number(number) => number
            .as_u64()
            .map_or(first.clone(), |it| it.saturating_add(1).into()),
        Value::Object(entries) => entries
            .iter()
            .map(|(key, it)| (key.clone(), vary(it)))
            .collect(),
        _ => first.clone(),
    }
}
