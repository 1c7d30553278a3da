//! What a template asks of its values, and whether given values meet that.

use std::collections::BTreeMap;
use std::ops::Bound;
use std::rc::Rc;

use serde_json::Value;

/// The keys from `.Values` down to one value.
pub type Path = Vec<String>;

/// The step of a path that stands for each item of a list or a mapping.
pub const ITEM: &str = "*";

pub fn child_path(path: &[String], key: &str) -> Path {
    let mut child = path.to_vec();
    child.push(key.to_owned());
    child
}

/// The entries at a path and below it.
pub fn at_or_below<'a, T>(
    entries: &'a BTreeMap<Path, T>,
    path: &'a [String],
) -> impl Iterator<Item = (&'a Path, &'a T)> {
    entries
        .range::<[String], _>((Bound::Included(path), Bound::Unbounded))
        .take_while(move |(own, _)| own.starts_with(path))
}

#[derive(Clone, Debug, PartialEq)]
pub enum Test {
    /// What `if` asks: it is not false, zero or empty.
    IsSet,
    Exists,
    Equals(Value),
    Exceeds(i64),
    /// With Go's name for the kind, such as `slice`.
    IsKind(String),
}

#[derive(Debug)]
pub enum Condition {
    Always(bool),
    /// It depends on more than values, or on a function that is not followed.
    Unknown,
    Value(Path, Test),
    Not(Rc<Condition>),
    All(Vec<Rc<Condition>>),
    Any(Vec<Rc<Condition>>),
}

impl Condition {
    pub fn not(inner: Rc<Self>) -> Rc<Self> {
        Rc::new(Self::Not(inner))
    }

    pub fn all(parts: Vec<Rc<Self>>) -> Rc<Self> {
        Rc::new(Self::All(parts))
    }

    /// Calls `visit` for each value that is tested.
    pub fn for_each_path(&self, visit: &mut impl FnMut(&Path)) {
        match self {
            Self::Always(_) | Self::Unknown => {}
            Self::Value(path, _) => visit(path),
            Self::Not(inner) => inner.for_each_path(visit),
            Self::All(parts) | Self::Any(parts) => {
                for part in parts {
                    part.for_each_path(visit);
                }
            }
        }
    }

    pub fn size(&self) -> usize {
        match self {
            Self::Not(inner) => 1 + inner.size(),
            Self::All(parts) | Self::Any(parts) => {
                1 + parts.iter().map(|it| it.size()).sum::<usize>()
            }
            _ => 1,
        }
    }

    /// `None` if values alone do not decide it.
    pub fn holds(&self, values: Overlay<'_>) -> Option<bool> {
        match self {
            Self::Always(answer) => Some(*answer),
            Self::Unknown => None,
            Self::Value(path, test) => Some(values.passes(path, test)),
            Self::Not(inner) => inner.holds(values).map(|answer| !answer),
            Self::All(parts) | Self::Any(parts) => {
                let decisive = matches!(self, Self::Any(_));
                let mut answer = Some(!decisive);
                for part in parts {
                    match part.holds(values) {
                        Some(own) if own == decisive => return Some(decisive),
                        Some(_) => {}
                        None => answer = None,
                    }
                }
                answer
            }
        }
    }
}

/// The answer that a test of one value must give.
#[derive(Clone, Debug, PartialEq)]
pub struct Fact {
    pub path: Path,
    pub test: Test,
    pub answer: bool,
}

impl Fact {
    pub fn holds(&self, values: Overlay<'_>) -> bool {
        values.passes(&self.path, &self.test) == self.answer
    }
}

/// A chart's defaults, seen through some settings.
#[derive(Clone, Copy)]
pub struct Overlay<'a> {
    pub defaults: &'a Value,
    pub settings: &'a BTreeMap<Path, Value>,
}

impl<'a> Overlay<'a> {
    pub fn get(self, path: &[String]) -> Option<&'a Value> {
        for length in (1..=path.len()).rev() {
            let Some(value) = self.settings.get(&path[..length]) else {
                continue;
            };

            // Helm merges mappings, and replaces all else.
            let found = descend(value, &path[length..]);
            if found.is_some() || !value.is_object() {
                return found;
            }
        }
        descend(self.defaults, path)
    }

    fn passes(self, path: &[String], test: &Test) -> bool {
        let has_setting_below = at_or_below(self.settings, path).any(|(own, _)| own != path);
        if has_setting_below {
            return match test {
                Test::IsSet | Test::Exists => true,
                Test::IsKind(kind) => kind == "map",
                Test::Equals(_) | Test::Exceeds(_) => false,
            };
        }

        let value = self.get(path).unwrap_or(&Value::Null);
        passes(value, test)
    }

    /// Whether a setting can be added without changing what another has set.
    pub fn has_room_for(self, path: &[String], value: &Value) -> bool {
        for length in 1..=path.len() {
            if let Some(outer) = self.settings.get(&path[..length])
                && !agrees(outer, &path[length..], value)
            {
                return false;
            }
        }
        at_or_below(self.settings, path)
            .all(|(own, inner)| agrees(value, &own[path.len()..], inner))
    }
}

fn agrees(outer: &Value, path: &[String], inner: &Value) -> bool {
    match (path.split_first(), outer) {
        (None, _) => outer == inner,
        (Some((key, rest)), Value::Object(entries)) => {
            entries.get(key).is_none_or(|it| agrees(it, rest, inner))
        }
        _ => false,
    }
}

pub fn passes(value: &Value, test: &Test) -> bool {
    match test {
        Test::IsSet => is_set(value),
        Test::Exists => !value.is_null(),
        Test::Equals(Value::String(text)) if value.is_boolean() => {
            text.parse().ok() == value.as_bool()
        }
        Test::Equals(other) => value == other,
        Test::Exceeds(limit) => value.as_i64().unwrap_or(0) > *limit,
        Test::IsKind(kind) => kind_of(value) == kind,
    }
}

/// The first item stands for all.
pub fn descend<'a>(mut value: &'a Value, path: &[String]) -> Option<&'a Value> {
    for key in path {
        value = match value {
            Value::Array(items) if key == ITEM => items.first()?,
            Value::Object(entries) if key == ITEM => entries.values().next()?,
            _ => value.get(key)?,
        };
    }
    Some(value)
}

pub fn is_set(value: &Value) -> bool {
    match value {
        Value::Null => false,
        Value::Bool(is_on) => *is_on,
        Value::Number(number) => number.as_f64() != Some(0.0),
        Value::String(text) => !text.is_empty(),
        Value::Array(items) => !items.is_empty(),
        Value::Object(entries) => !entries.is_empty(),
    }
}

/// What Go's `kindOf` says of a value from a values file.
pub fn kind_of(value: &Value) -> &'static str {
    match value {
        Value::Null => "invalid",
        Value::Bool(_) => "bool",
        Value::Number(_) => "float64",
        Value::String(_) => "string",
        Value::Array(_) => "slice",
        Value::Object(_) => "map",
    }
}
