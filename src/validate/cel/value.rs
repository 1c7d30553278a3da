//! Values at run time, and the work that may be spent on them.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::net::IpAddr;
use std::rc::Rc;

use super::library::{Semver, Url};
use super::{ONLY_IN_CLUSTER, TOO_COSTLY, UNSUPPORTED};
use crate::finding::Unchecked;

pub type Entries = BTreeMap<Rc<str>, Value>;
/// Each key as it was given, with its value. An entry that may be absent has an unreadable key.
pub type Pairs = BTreeMap<MapKey, (Value, Value)>;

/// What makes two keys of a map the same. Equal numbers are, whatever their types.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum MapKey {
    Bool(bool),
    Whole(i128),
    Text(Rc<str>),
    /// Stands for any entries that kcheck cannot see.
    Others,
}

#[derive(Clone)]
pub enum Value {
    Null,
    Bool(bool),
    Int(i64),
    Uint(u64),
    Double(f64),
    Text(Rc<str>),
    Bytes(Rc<[u8]>),
    List(Rc<[Value]>),
    /// A list of type `set` or `map`, whose order does not count in equality. The latter has the names of its keys.
    Set(Rc<[Value]>, Rc<[Rc<str>]>),
    Map(Rc<Pairs>),
    /// Its fields go by escaped names.
    Object(Rc<Entries>),
    Optional(Option<Rc<Value>>),
    Type(&'static str),
    /// In nanoseconds.
    Duration(i128),
    /// In nanoseconds, with the seconds by which the zone that it was written in is ahead of UTC.
    Timestamp(i128, i32),
    /// In billionths.
    Quantity(i128),
    Url(Rc<Url>),
    Ip(IpAddr),
    Cidr(IpAddr, u32),
    Semver(Rc<Semver>),
    Format(Rc<str>),
    /// Stops a rule that reads it.
    Unreadable(Stop),
}

/// Why an evaluation gave no value.
#[derive(Clone)]
pub enum Stop {
    /// The server would meet this error too.
    Error(Rc<str>),
    Unchecked(Unchecked),
    /// A value breaks its schema, which is a finding of its own.
    Mistyped,
}

pub type Evaluated<T = Value> = Result<T, Stop>;

pub const LACKING: Stop = Stop::Unchecked(UNSUPPORTED);

/// What only the cluster knows. As the last item of a list, it stands for any number of items.
pub const UNSEEN: Value = Value::Unreadable(Stop::Unchecked(ONLY_IN_CLUSTER));

/// The entry of a map under a key, or the one that stands for entries that kcheck cannot see.
pub fn entry<'p>(pairs: &'p Pairs, key: &Value) -> Option<&'p (Value, Value)> {
    let own = pairs.get(&key.key()?);
    own.or_else(|| pairs.get(&MapKey::Others))
}

pub fn has_entry(pairs: &Pairs, key: &Value) -> Evaluated<bool> {
    match entry(pairs, key) {
        Some((key, _)) => key.read().map(|_| true),
        None => Ok(false),
    }
}

pub fn error(message: impl AsRef<str>) -> Stop {
    Stop::Error(message.as_ref().into())
}

/// The steps left for one resource.
pub struct Budget {
    steps: usize,
    /// The regular expressions that are paid for.
    pub patterns: foldhash::HashSet<Rc<str>>,
}

impl Budget {
    pub fn new() -> Self {
        Self {
            steps: 2_000_000,
            patterns: foldhash::HashSet::default(),
        }
    }

    pub fn spend(&mut self, steps: usize) -> Evaluated<()> {
        self.steps = self.steps.saturating_sub(steps);
        if self.steps == 0 {
            Err(Stop::Unchecked(TOO_COSTLY))
        } else {
            Ok(())
        }
    }
}

impl Value {
    pub fn text(text: &str) -> Self {
        Self::Text(text.into())
    }

    pub fn optional(value: Option<Self>) -> Self {
        Self::Optional(value.map(Rc::new))
    }

    pub fn map_of_texts(entries: impl IntoIterator<Item = (Rc<str>, Self)>) -> Self {
        let pair = |(key, value): (Rc<str>, Self)| {
            (MapKey::Text(Rc::clone(&key)), (Self::Text(key), value))
        };
        Self::Map(Rc::new(entries.into_iter().map(pair).collect()))
    }

    pub fn key(&self) -> Option<MapKey> {
        match self {
            Self::Bool(truth) => Some(MapKey::Bool(*truth)),
            Self::Text(text) => Some(MapKey::Text(Rc::clone(text))),
            _ => self.whole().map(MapKey::Whole),
        }
    }

    pub fn whole(&self) -> Option<i128> {
        match *self {
            Self::Int(number) => Some(number.into()),
            Self::Uint(number) => Some(number.into()),
            Self::Double(number) if number.fract() == 0.0 => Some(number as i128),
            _ => None,
        }
    }

    /// What an optional holds.
    pub fn held(&self) -> Evaluated<Option<Self>> {
        match self.read()? {
            Self::Optional(held) => Ok(held.as_deref().cloned()),
            _ => Err(error("a value is not an optional")),
        }
    }

    pub fn read(&self) -> Evaluated {
        if let Self::Unreadable(stop) = self {
            Err(stop.clone())
        } else {
            Ok(self.clone())
        }
    }

    /// Stops at a list or a map that may have more or fewer members than kcheck sees.
    pub fn require_all_members(&self) -> Evaluated<()> {
        match self {
            Self::List(items) => {
                for item in items.iter() {
                    if let Self::Unreadable(stop @ Stop::Unchecked(ONLY_IN_CLUSTER)) = item {
                        return Err(stop.clone());
                    }
                }
            }
            Self::Map(pairs) => {
                for (key, _) in pairs.values() {
                    key.read()?;
                }
            }
            _ => {}
        }
        Ok(())
    }

    pub fn truth(&self) -> Evaluated<bool> {
        if let Self::Bool(truth) = self {
            Ok(*truth)
        } else {
            Err(error("a condition is not a bool"))
        }
    }

    /// The steps that one pass over it takes.
    pub fn weight(&self) -> usize {
        match self {
            Self::Text(text) => text.len() / 8,
            Self::Bytes(bytes) => bytes.len() / 8,
            Self::Url(url) => url.text.len() / 8,
            Self::Semver(version) => version.prerelease.len(),
            _ => 0,
        }
    }

    pub fn type_name(&self) -> &'static str {
        match self {
            Self::Null => "null_type",
            Self::Bool(_) => "bool",
            Self::Int(_) => "int",
            Self::Uint(_) => "uint",
            Self::Double(_) => "double",
            Self::Text(_) => "string",
            Self::Bytes(_) => "bytes",
            Self::List(_) | Self::Set(_, _) => "list",
            Self::Map(_) => "map",
            Self::Optional(_) => "optional_type",
            Self::Type(_) => "type",
            Self::Duration(_) => "google.protobuf.Duration",
            Self::Timestamp(..) => "google.protobuf.Timestamp",
            Self::Ip(_) => "net.IP",
            Self::Cidr(..) => "net.CIDR",
            _ => "object",
        }
    }

    pub fn double(&self) -> Option<f64> {
        match *self {
            Self::Int(number) => Some(number as f64),
            Self::Uint(number) => Some(number as f64),
            Self::Double(number) => Some(number),
            _ => None,
        }
    }

    pub fn order(&self, other: &Self) -> Option<Ordering> {
        Some(match (self, other) {
            (Self::Int(_) | Self::Uint(_), Self::Int(_) | Self::Uint(_)) => {
                self.whole().cmp(&other.whole())
            }
            (Self::Bool(a), Self::Bool(b)) => a.cmp(b),
            (Self::Text(a), Self::Text(b)) => a.cmp(b),
            (Self::Bytes(a), Self::Bytes(b)) => a.cmp(b),
            (Self::Semver(a), Self::Semver(b)) => a.order(b),
            (Self::Duration(a), Self::Duration(b))
            | (Self::Timestamp(a, _), Self::Timestamp(b, _))
            | (Self::Quantity(a), Self::Quantity(b)) => a.cmp(b),
            _ => self.double()?.partial_cmp(&other.double()?)?,
        })
    }

    pub fn equals(&self, other: &Self, budget: &mut Budget) -> Evaluated<bool> {
        budget.spend(1 + self.weight())?;
        Ok(match (self, other) {
            (Self::Unreadable(stop), _) | (_, Self::Unreadable(stop)) => return Err(stop.clone()),
            (Self::Set(a, _), Self::List(b) | Self::Set(b, _)) => {
                a.len() == b.len() && decide(false, b.iter().map(|item| item.is_in(a, budget)))?
            }
            (Self::List(a), Self::List(b) | Self::Set(b, _)) => {
                self.require_all_members()?;
                other.require_all_members()?;
                a.len() == b.len()
                    && decide(
                        false,
                        a.iter().zip(b.iter()).map(|(a, b)| a.equals(b, budget)),
                    )?
            }
            (Self::Map(a), Self::Map(b)) => {
                budget.spend(a.len() + b.len())?;
                let shared = a
                    .iter()
                    .filter_map(|(key, (_, ours))| Some(ours.equals(&b.get(key)?.1, budget)));
                decide(
                    false,
                    [has_keys_of(a, b), has_keys_of(b, a)]
                        .into_iter()
                        .chain(shared),
                )?
            }
            (Self::Object(a), Self::Object(b)) => {
                budget.spend(a.len() + b.len())?;
                let lone = |ours: &Entries, theirs: &Entries| {
                    let unmatched = ours.iter().filter(|(key, _)| !theirs.contains_key(*key));
                    decide(
                        false,
                        unmatched.map(|(_, value)| value.read().map(|_| false)),
                    )
                };
                let shared = a
                    .iter()
                    .filter_map(|(key, value)| Some(value.equals(b.get(key)?, budget)));
                decide(false, [lone(a, b), lone(b, a)].into_iter().chain(shared))?
            }
            (Self::Optional(Some(a)), Self::Optional(Some(b))) => a.equals(b, budget)?,
            (Self::Null, Self::Null) | (Self::Optional(None), Self::Optional(None)) => true,
            (Self::Type(a), Self::Type(b)) => a == b,
            (Self::Format(a), Self::Format(b)) => a == b,
            (Self::Url(a), Self::Url(b)) => a.text == b.text,
            (Self::Ip(a), Self::Ip(b)) => a == b,
            (Self::Cidr(a, a_bits), Self::Cidr(b, b_bits)) => (a, a_bits) == (b, b_bits),
            _ => self.order(other) == Some(Ordering::Equal),
        })
    }

    pub fn is_in(&self, items: &[Self], budget: &mut Budget) -> Evaluated<bool> {
        decide(true, items.iter().map(|item| self.equals(item, budget)))
    }
}

fn has_keys_of(pairs: &Pairs, other: &Pairs) -> Evaluated<bool> {
    let keys = other
        .values()
        .map(|(key, _)| has_entry(pairs, &key.read()?));
    decide(false, keys)
}

/// Logical "or" when `decisive` is true, else "and". A decisive operand outweighs errors, and an unknown one might.
pub fn decide(decisive: bool, operands: impl Iterator<Item = Evaluated<bool>>) -> Evaluated<bool> {
    let mut result = Ok(!decisive);
    for operand in operands {
        match operand {
            Ok(truth) if truth == decisive => return Ok(decisive),
            Ok(_) => {}
            Err(Stop::Unchecked(TOO_COSTLY)) => return operand,
            Err(Stop::Error(_)) if result.is_err() => {}
            Err(_) => result = operand,
        }
    }
    result
}
