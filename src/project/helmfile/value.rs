//! A YAML value that can be merged with others, and that still knows the line which it was written on.

use serde_json::Value as Json;

use crate::model::Node;
use crate::template::hole;
use crate::text::Place;

#[derive(Clone)]
pub struct Value {
    pub data: Data,
    pub place: Place,
    /// For a scalar that an expression copied from the environment, where the environment sets it.
    pub origin: Option<Place>,
}

#[derive(Clone)]
pub enum Data {
    /// With its spelling, since a field for a string takes `1.10` as it is written.
    Scalar(Json, String),
    List(Vec<Value>),
    Map(Vec<(String, Value)>),
}

/// Who parses a file. They differ on `yes`, `on` and the like, which are booleans only to Helm.
#[derive(Clone, Copy, PartialEq)]
pub enum Parser {
    Helm,
    Helmfile,
}

/// How a merge treats a list that both sides have.
#[derive(Clone, Copy, PartialEq)]
pub enum Lists {
    Replace,
    Append,
}

impl Value {
    /// A copy of a node. A reference to a secret store becomes a hole.
    pub fn of(node: Node<'_>, parser: Parser, place_of: &dyn Fn(Node<'_>) -> Place) -> Self {
        let place = place_of(node);
        let unknown_lines = || Self::string(hole::SPLICE.to_string() + &hole::marker(""), &place);

        let data = if node.is_map() {
            let mut entries = Vec::new();
            for (key, value) in node.entries() {
                entries.push((key.to_owned(), Self::of(value, parser, place_of)));
            }
            if node.is_open() {
                entries.push((hole::marker(""), unknown_lines()));
            }
            Data::Map(entries)
        } else if node.is_list() {
            let copy = |item| Self::of(item, parser, place_of);
            let mut items: Vec<Self> = node.items().map(copy).collect();
            if node.is_open() {
                items.push(unknown_lines());
            }
            Data::List(items)
        } else {
            return Self::of_scalar(node, parser, &place);
        };
        Self::new(data, &place)
    }

    fn of_scalar(node: Node<'_>, parser: Parser, place: &Place) -> Self {
        let text = node.text();
        if is_secret_reference(text) {
            return Self::unknown(place);
        }

        let is_spelled_out = matches!(text.to_lowercase().as_str(), "true" | "false");
        if parser == Parser::Helmfile && node.bool().is_some() && !is_spelled_out {
            return Self::string(text, place);
        }
        Self::new(Data::Scalar(node.to_plain_json(), text.to_owned()), place)
    }

    pub fn new(data: Data, place: &Place) -> Self {
        Self {
            data,
            place: place.clone(),
            origin: None,
        }
    }

    pub fn string(text: impl Into<String>, place: &Place) -> Self {
        let text = text.into();
        Self::new(Data::Scalar(text.clone().into(), text), place)
    }

    pub fn unknown(place: &Place) -> Self {
        Self::string(hole::marker(""), place)
    }

    pub fn empty_map(place: &Place) -> Self {
        Self::new(Data::Map(Vec::new()), place)
    }

    /// Where the user would change it.
    pub fn written_at(&self) -> &Place {
        self.origin.as_ref().unwrap_or(&self.place)
    }

    pub fn is_map(&self) -> bool {
        matches!(self.data, Data::Map(_))
    }

    pub fn is_null(&self) -> bool {
        matches!(self.data, Data::Scalar(Json::Null, _))
    }

    /// Whether this is a scalar with a hole in it.
    pub fn is_unknown(&self) -> bool {
        hole::has_holes(self.text())
    }

    /// Whether a hole may add entries to this very map.
    pub fn is_open(&self) -> bool {
        self.entries().iter().any(|(key, _)| hole::has_holes(key))
    }

    /// Whether a hole stands for keys or items, here or anywhere below.
    pub fn has_unknown_shape(&self) -> bool {
        self.text().contains(hole::SPLICE)
            || self.is_open()
            || self.children().any(Self::has_unknown_shape)
    }

    /// A scalar's spelling. Empty for anything else.
    pub fn text(&self) -> &str {
        match &self.data {
            Data::Scalar(_, text) => text,
            Data::List(_) | Data::Map(_) => "",
        }
    }

    pub fn items(&self) -> &[Self] {
        match &self.data {
            Data::List(items) => items,
            _ => &[],
        }
    }

    pub fn entries(&self) -> &[(String, Self)] {
        match &self.data {
            Data::Map(entries) => entries,
            _ => &[],
        }
    }

    pub fn children(&self) -> impl Iterator<Item = &Self> {
        let values = self.entries().iter().map(|(_, value)| value);
        values.chain(self.items())
    }

    /// The value under a key, unless it is null.
    pub fn get(&self, key: &str) -> Option<&Self> {
        let (_, value) = self.entries().iter().find(|(own, _)| own == key)?;
        (!value.is_null()).then_some(value)
    }

    pub fn text_at(&self, key: &str) -> &str {
        self.get(key).map_or("", Self::text)
    }

    /// The items under a key. Anything but a list counts as one item.
    pub fn items_at(&self, key: &str) -> &[Self] {
        match self.get(key) {
            None => &[],
            Some(list) if matches!(list.data, Data::List(_)) => list.items(),
            Some(only) => std::slice::from_ref(only),
        }
    }

    pub fn set(&mut self, key: &str, value: Self) {
        let Data::Map(entries) = &mut self.data else {
            return;
        };
        match entries.iter_mut().find(|(own, _)| own == key) {
            Some((_, slot)) => *slot = value,
            None => entries.push((key.to_owned(), value)),
        }
    }

    pub fn remove(&mut self, key: &str) {
        if let Data::Map(entries) = &mut self.data {
            entries.retain(|(own, _)| own != key);
        }
    }

    /// Lays another value over this one. Maps are merged key by key.
    pub fn merge(&mut self, other: Self, lists: Lists) {
        match (&mut self.data, other.data) {
            (Data::Map(entries), Data::Map(others)) => {
                for (key, value) in others {
                    match entries.iter_mut().find(|(own, _)| *own == key) {
                        Some((_, slot)) => slot.merge(value, lists),
                        None => entries.push((key, value)),
                    }
                }
            }
            (Data::List(items), Data::List(others)) if lists == Lists::Append => {
                items.extend(others);
            }
            (Data::List(_), Data::Scalar(Json::Null, _)) if lists == Lists::Append => {}
            (_, data) => *self = Self { data, ..other },
        }
    }

    pub fn for_each_scalar(&mut self, visit: &mut dyn FnMut(&mut Self)) {
        match &mut self.data {
            Data::Scalar(..) => visit(self),
            Data::List(items) => {
                for item in items {
                    item.for_each_scalar(visit);
                }
            }
            Data::Map(entries) => {
                for (_, value) in entries {
                    value.for_each_scalar(visit);
                }
            }
        }
    }

    pub fn to_json(&self) -> Json {
        match &self.data {
            Data::Scalar(json, _) => json.clone(),
            Data::List(items) => items.iter().map(Self::to_json).collect(),
            Data::Map(entries) => entries
                .iter()
                .map(|(key, value)| (key.clone(), value.to_json()))
                .collect(),
        }
    }
}

/// Whether a text has something like `ref+vault://path` in it.
pub fn is_secret_reference(text: &str) -> bool {
    text.split("ref+").skip(1).any(|after| {
        let scheme_end = after.find(|c: char| !c.is_ascii_alphanumeric() && c != '+');
        scheme_end.is_some_and(|end| after[end..].starts_with("://"))
    })
}
