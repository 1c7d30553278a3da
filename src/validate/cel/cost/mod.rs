//! The server's estimate of the most that a rule can cost. It is followed even where it is odd, since a figure that is
//! nearer the truth would give another verdict.

mod bounds;
mod calls;
mod loops;
mod path;
mod size;

use super::parser::Expr;
use super::schema::Type;
use super::typing::Typed;
use super::value::Value;
use crate::model::Node;
pub use bounds::occurrences;
use path::{FieldPath, PathStep};
use size::{EntrySizes, Size};

pub const RULE_LIMIT: u64 = 10_000_000;
pub const SCHEMA_LIMIT: u64 = 100_000_000;
/// The estimate changed between these minor versions. Older and newer servers are taken to be like the nearest.
pub const MODELLED: (u8, u8) = (29, 34);

const NEW_LIST: u64 = 10;
const NEW_MAP: u64 = 30;

/// The cost of one run of a rule at `schema`, to a server of version 1.`minor`.
pub fn estimate(rule: &Typed<'_, '_>, schema: Node<'_>, minor: u8) -> u64 {
    Estimator {
        schema,
        minor,
        locals: Vec::new(),
    }
    .estimate(rule)
    .cost
}

/// What is known of an expression.
#[derive(Clone, Default)]
struct Estimate<'e> {
    cost: u64,
    /// Where there is none, the path may give one.
    size: Option<Size>,
    path: FieldPath<'e>,
    entries: Option<EntrySizes>,
    /// The size of last resort.
    fallback: Option<Size>,
}

impl Estimate<'_> {
    fn costing(cost: u64) -> Self {
        Self {
            cost,
            ..Self::default()
        }
    }

    fn sized(cost: u64, size: Size) -> Self {
        Self {
            cost,
            size: Some(size),
            ..Self::default()
        }
    }
}

struct Estimator<'a, 'e> {
    schema: Node<'a>,
    minor: u8,
    locals: Vec<(&'e str, Estimate<'e>)>,
}

fn sum(costs: impl IntoIterator<Item = u64>) -> u64 {
    costs.into_iter().fold(0, u64::saturating_add)
}

impl<'e> Estimator<'_, 'e> {
    /// From 1.33 sizes follow the items of a computed list, and each is fixed when it is first asked for.
    fn tracks_entries(&self) -> bool {
        self.minor >= 33
    }

    fn known_size(&self, value: &Estimate<'_>) -> Option<Size> {
        value
            .size
            .or_else(|| value.path.size(self.schema, self.minor))
            .or(value.fallback)
    }

    fn size(&self, value: &Estimate<'_>) -> Size {
        self.known_size(value).unwrap_or(Size::UNKNOWN)
    }

    fn operand(&mut self, typed: &Typed<'_, 'e>) -> Estimate<'e> {
        let mut value = self.estimate(typed);
        if self.tracks_entries() {
            value.size = self.known_size(&value);
        }
        value
    }

    fn is_scalar(&self, of: &Type<'_>) -> bool {
        match of {
            Type::Optional(held) => self.tracks_entries() && self.is_scalar(held),
            _ => matches!(
                of.name(),
                "bool" | "int" | "uint" | "double" | "duration" | "timestamp"
            ),
        }
    }

    fn estimate(&mut self, typed: &Typed<'_, 'e>) -> Estimate<'e> {
        let mut value = match (typed.expr, &typed.parts[..]) {
            (Expr::Literal(Value::Text(text)), _) => {
                Estimate::sized(0, Size::exactly(text.chars().count() as u64))
            }
            (Expr::Literal(Value::Bytes(bytes)), _) => {
                Estimate::sized(0, Size::exactly(bytes.len() as u64))
            }
            (Expr::Literal(_), _) => Estimate::sized(0, Size::ONE),
            (Expr::Name(name), _) => self.variable(name),
            (
                Expr::Select {
                    is_optional: true, ..
                },
                [target],
            ) => Estimate::costing(self.operand(target).cost.saturating_add(1)),
            (Expr::Select { field, .. }, [target]) => {
                let from = self.estimate(target);
                let is_lookup = matches!(target.of.name(), "map" | "object" | "AdmissionRequest");
                let cost = from.cost.saturating_add(is_lookup.into());
                Estimate {
                    path: from.path.then(PathStep::Field(field)),
                    ..Estimate::costing(cost)
                }
            }
            (Expr::Has(..), [target]) => Estimate::costing(self.estimate(target).cost),
            (Expr::List(_), items) => {
                let (cost, values) = self.members(items.iter());
                let entries = Some(EntrySizes {
                    is_list: true,
                    keys: Size::ONE,
                    values,
                });
                Estimate {
                    entries,
                    ..Estimate::sized(sum([cost, NEW_LIST]), Size::exactly(items.len() as u64))
                }
            }
            (Expr::Map(_), parts) => {
                let (of_keys, keys) = self.members(parts.iter().step_by(2));
                let (of_values, values) = self.members(parts.iter().skip(1).step_by(2));
                let size = Size::exactly(parts.len() as u64 / 2);
                let entries = Some(EntrySizes {
                    is_list: false,
                    keys,
                    values,
                });
                Estimate {
                    entries,
                    ..Estimate::sized(sum([of_keys, of_values, NEW_MAP]), size)
                }
            }
            (Expr::Call(name, _), arguments) => self.call(name, arguments),
            (
                Expr::Loop {
                    name, variables, ..
                },
                [target, body @ ..],
            ) => self.repeat(name, target, variables, body),
            _ => Estimate::default(),
        };
        if self.is_scalar(&typed.of) {
            value.fallback = Some(Size::ONE);
        }
        value.entries = value.entries.filter(|_| self.tracks_entries());
        value
    }

    fn variable(&self, name: &str) -> Estimate<'e> {
        match self.locals.iter().rfind(|(local, _)| *local == name) {
            Some((_, local)) if self.tracks_entries() => Estimate {
                cost: 1,
                ..local.clone()
            },
            // Older servers keep the path of the collection, and step into it at each use.
            Some((_, local)) => Estimate {
                path: local.path.again(),
                ..Estimate::costing(1)
            },
            None => Estimate {
                path: FieldPath::default().then(PathStep::Variable),
                ..Estimate::costing(1)
            },
        }
    }

    /// The cost of a literal's members, and the range of their sizes.
    fn members<'t, 'a: 't>(
        &mut self,
        members: impl Iterator<Item = &'t Typed<'a, 'e>>,
    ) -> (u64, Size)
    where
        'e: 't,
    {
        let (mut cost, mut range) = (0, None);
        for member in members {
            let value = self.estimate(member);
            let size = self.size(&value);
            cost = sum([cost, value.cost]);
            range = Some(range.map_or(size, |range: Size| range.union(size)));
        }
        (cost, range.unwrap_or(Size::exactly(0)))
    }
}
