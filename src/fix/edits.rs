//! Changes to one form of an object, and the object that they should give.

use std::hash::BuildHasher;

use foldhash::HashMap;
use foldhash::quality::FixedState;
use serde_json::{Map, Value, json};

use crate::edit::{Refusal, SourceNode};
use crate::finding::Earlier;
use crate::model::Node;
use crate::yaml::Id;

/// Why a fix is not made.
#[derive(Clone)]
pub enum Obstacle {
    /// What the user has to do or decide.
    Decision(String),
    Refused(Refusal),
}

impl From<Refusal> for Obstacle {
    fn from(refusal: Refusal) -> Self {
        Self::Refused(refusal)
    }
}

pub type Planned<T = ()> = Result<T, Obstacle>;

pub fn decide<T>(what: impl Into<String>) -> Planned<T> {
    Err(Obstacle::Decision(what.into()))
}

#[derive(Clone, PartialEq)]
pub enum Action {
    Set(Value),
    /// Adds a field after this one.
    Follow(&'static str, Value),
    Rename(&'static str),
    Remove,
    /// Source text, and the value that it reads as.
    Write(String, Value),
}

/// Starts a stand-in for a scalar whose source text is copied, so that its quoting and its expressions stay.
pub const COPY: &str = "kcheck-copy-";
pub const COPY_LENGTH: usize = COPY.len() + 16;

#[derive(Default)]
pub struct FixEdits<'a> {
    pub actions: Vec<(Node<'a>, Action)>,
    /// By stand-in, the source text and its value.
    pub copies: HashMap<String, (String, Value)>,
}

impl<'a> FixEdits<'a> {
    pub fn is_empty(&self) -> bool {
        self.actions.is_empty()
    }

    pub fn extend(&mut self, other: Self) {
        self.actions.extend(other.actions);
        self.copies.extend(other.copies);
    }

    pub fn set(&mut self, node: Node<'a>, value: impl Into<Value>) {
        self.actions.push((node, Action::Set(value.into())));
    }

    pub fn add_after(&mut self, node: Node<'a>, key: &'static str, value: Value) {
        self.actions.push((node, Action::Follow(key, value)));
    }

    pub fn rename(&mut self, node: Node<'a>, key: &'static str) {
        self.actions
            .extend(node.is_written().then_some((node, Action::Rename(key))));
    }

    pub fn remove(&mut self, node: Node<'a>) {
        self.actions
            .extend(node.is_written().then_some((node, Action::Remove)));
    }

    pub fn restore(&mut self, node: Node<'a>, earlier: &Earlier) -> Planned {
        let text = &earlier.place.file.text[earlier.place.range()];
        if !earlier.fits {
            return decide(
                "more than the expression has changed, so choose what to keep of the new value",
            );
        }
        if text.contains('\n') || text.contains("{%") || !text.contains("{{") {
            return Err(Refusal("the old text is more than one line of expressions").into());
        }
        self.actions
            .push((node, Action::Write(text.to_owned(), earlier.value.clone())));
        Ok(())
    }

    /// Spells out the defaults in `fields` that this mapping leaves unsaid, at any depth.
    pub fn keep_defaults(&mut self, map: Node<'a>, fields: &Value, keys: &[&'a str]) -> Planned {
        for (key, value) in keys.iter().filter_map(|key| Some((*key, fields.get(key)?))) {
            let node = map.get(key);
            if !node.exists() && node.is_unknown() || value.is_object() && node.is_unknown() {
                return decide(format!(
                    "the default of {key} changed, so see that the template sets it"
                ));
            } else if node.is_empty() {
                self.set(node, value.clone());
            } else if value.is_object() {
                self.keep_defaults(node, value, keys)?;
            }
        }
        Ok(())
    }

    /// The value of a node, to write somewhere else.
    pub fn copy(&mut self, node: Node<'a>) -> Planned<Value> {
        self.stand_in(node, false)
    }

    /// Removes a field, and gives its value with its comment, to write nearby.
    pub fn take(&mut self, node: Node<'a>) -> Planned<Value> {
        self.remove(node);
        self.stand_in(node, true)
    }

    fn stand_in(&mut self, node: Node<'a>, has_comment: bool) -> Planned<Value> {
        if node.is_splice() || (node.is_map() || node.is_list()) && node.is_open() {
            return Err(Refusal("a template expression writes fields that have to move").into());
        } else if node.is_map() {
            return node
                .entries()
                .map(|(key, value)| Ok((key, self.stand_in(value, false)?)))
                .collect();
        } else if node.is_list() {
            return node
                .items()
                .map(|item| self.stand_in(item, false))
                .collect();
        } else if !node.exists() {
            return Ok(Value::Null);
        }
        let source = SourceNode::of(node)?;
        let range = source.range();
        let rest = source.text()[range.end..source.next_line(range.end)].trim_end();
        let comment = if has_comment && !source.is_in_flow() && rest.trim_start().starts_with('#') {
            rest
        } else {
            ""
        };
        let text = format!("{}{comment}", &source.text()[range]);
        if text.contains('\n') {
            return Err(Refusal("a value that has to move spans several lines").into());
        }
        let stand_in = format!("{COPY}{:016x}", FixedState::default().hash_one(&text));
        self.copies
            .insert(stand_in.clone(), (text, node.to_plain_json()));
        Ok(stand_in.into())
    }

    /// The object as it should read afterwards. It holds secrets.
    pub fn expected(&self, root: Node<'a>) -> Value {
        let mut by_node = Actions::default();
        self.actions
            .iter()
            .for_each(|action| by_node.entry(action.0.id()).or_default().push(action));
        self.applied(root, &by_node)
    }

    fn applied(&self, node: Node<'a>, by_node: &Actions<'_, 'a>) -> Value {
        let actions = |node: Node<'a>| by_node.get(&node.id()).into_iter().flatten().copied();
        let new_value = |action: &Action| match action {
            Action::Set(value) | Action::Write(_, value) => Some(self.resolved(value)),
            _ => None,
        };
        if let Some(value) = actions(node)
            .filter(|(at, _)| at.is_written())
            .find_map(|(_, action)| new_value(action))
        {
            return value;
        } else if node.is_list() {
            return node
                .items()
                .map(|item| self.applied(item, by_node))
                .collect();
        } else if !node.is_map() {
            return node.to_plain_json();
        }
        let mut map = Map::new();
        for (key, entry) in node.entries() {
            let mut key = Some(key);
            for (_, action) in actions(entry) {
                match action {
                    Action::Remove => key = None,
                    Action::Rename(new) => key = Some(new),
                    Action::Follow(next, value) => {
                        map.extend([((*next).to_owned(), self.resolved(value))])
                    }
                    Action::Set(_) | Action::Write(..) => {}
                }
            }
            map.extend(key.map(|key| (key.to_owned(), self.applied(entry, by_node))));
        }
        let added = actions(node).filter(|(at, _)| !at.is_written());
        map.extend(
            added.filter_map(|(at, action)| Some((at.name().to_owned(), new_value(action)?))),
        );
        json!(map)
    }

    fn resolved(&self, value: &Value) -> Value {
        match value {
            Value::Object(entries) => entries
                .iter()
                .map(|(key, value)| (key, self.resolved(value)))
                .collect(),
            Value::Array(items) => items.iter().map(|item| self.resolved(item)).collect(),
            _ => value
                .as_str()
                .and_then(|text| self.copies.get(text))
                .map_or(value, |(_, copied)| copied)
                .clone(),
        }
    }
}

type Actions<'c, 'a> = HashMap<Id, Vec<&'c (Node<'a>, Action)>>;
