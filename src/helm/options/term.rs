//! What an expression of a template stands for, whatever the values are.

use std::collections::BTreeMap;
use std::rc::Rc;

use serde_json::Value;

use super::condition::{Condition, Path, Test, child_path, passes};
use crate::helm::actions::BUILT_IN_OBJECTS;

/// How large a term may grow before it is taken as unknown.
const MAX_SIZE: usize = 200;

#[derive(Clone, Debug)]
pub enum Term {
    Unknown,
    /// The dot with which a template starts.
    Context,
    Value(Path),
    Constant(Value),
    Dict(BTreeMap<String, Term>),
    List(Vec<Term>),
    Boolean(Rc<Condition>),
    /// The result of `toYaml` or `toJson`.
    Serialized(Box<Term>),
    Length(Box<Term>),
    /// The first of these whose condition holds.
    Cases(Vec<(Rc<Condition>, Term)>),
}

impl Term {
    pub fn either(condition: Rc<Condition>, then: Self, otherwise: Self) -> Self {
        let always = Rc::new(Condition::Always(true));
        Self::Cases(vec![(condition, then), (always, otherwise)]).bounded()
    }

    pub fn bounded(self) -> Self {
        if self.size() > MAX_SIZE {
            return Self::Unknown;
        }
        self
    }

    fn size(&self) -> usize {
        let inner = match self {
            Self::Dict(entries) => entries.values().map(Self::size).sum(),
            Self::List(items) => items.iter().map(Self::size).sum(),
            Self::Boolean(condition) => condition.size(),
            Self::Serialized(inner) | Self::Length(inner) => inner.size(),
            Self::Cases(cases) => cases.iter().map(|(when, it)| when.size() + it.size()).sum(),
            _ => 0,
        };
        1 + inner
    }

    pub fn text(&self) -> Option<&str> {
        match self {
            Self::Constant(value) => value.as_str(),
            _ => None,
        }
    }

    pub fn child(&self, key: &str) -> Self {
        match self {
            Self::Context if key == "Values" => Self::Value(Path::new()),
            // `.Values` inside a `with` is a mistake, which a sample with such a key would hide.
            Self::Value(_) if BUILT_IN_OBJECTS.contains(&key) => Self::Unknown,
            Self::Value(_) if key == "AsMap" => self.clone(),
            Self::Value(path) => Self::Value(child_path(path, key)),
            Self::Dict(entries) => entries.get(key).cloned().unwrap_or(Self::Unknown),
            Self::Cases(cases) => {
                let children = cases.iter().map(|(when, it)| (when.clone(), it.child(key)));
                Self::Cases(children.collect())
            }
            _ => Self::Unknown,
        }
    }

    /// The values that it may be.
    pub fn paths(&self) -> Vec<&Path> {
        match self {
            Self::Value(path) => vec![path],
            Self::Cases(cases) => cases.iter().flat_map(|(_, it)| it.paths()).collect(),
            _ => Vec::new(),
        }
    }

    pub fn is_set(&self) -> Rc<Condition> {
        self.passes(&Test::IsSet)
    }

    pub fn passes(&self, test: &Test) -> Rc<Condition> {
        let condition = match (self, test) {
            (Self::Value(path), _) => Condition::Value(path.clone(), test.clone()),
            (Self::Constant(value), _) => Condition::Always(passes(value, test)),
            (Self::Context, Test::IsSet) => Condition::Always(true),
            (Self::List(items), Test::IsSet) => Condition::Always(!items.is_empty()),
            (Self::Boolean(inner), Test::IsSet | Test::Equals(Value::Bool(true))) => {
                return inner.clone();
            }
            (Self::Boolean(inner), Test::Equals(Value::Bool(false))) => {
                Condition::Not(inner.clone())
            }
            (Self::Length(inner), Test::IsSet | Test::Exceeds(0)) => return inner.is_set(),
            (Self::Length(inner), Test::Equals(number)) if *number == 0 => {
                Condition::Not(inner.is_set())
            }
            (Self::Cases(cases), _) => {
                let mut ways = Vec::new();
                let mut earlier_fail = Vec::new();
                for (when, term) in cases {
                    let mut way = earlier_fail.clone();
                    way.extend([when.clone(), term.passes(test)]);
                    ways.push(Condition::all(way));
                    earlier_fail.push(Condition::not(when.clone()));
                }
                Condition::Any(ways)
            }
            _ => Condition::Unknown,
        };
        Rc::new(condition)
    }
}
