//! The cost of operators and functions, and the size of what they give.

use super::super::parser::Expr;
use super::super::schema::Type;
use super::super::typing::Typed;
use super::super::value::Value;
use super::path::PathStep;
use super::size::{EntrySizes, Size};
use super::{Estimate, Estimator, NEW_LIST, sum};

const NEW_MESSAGE: u64 = 40;

impl<'e> Estimator<'_, 'e> {
    pub(super) fn call(&mut self, name: &str, arguments: &[Typed<'_, 'e>]) -> Estimate<'e> {
        // The order decides which of two paths overwrites the other: a method's receiver comes last.
        let (receiver, rest) =
            arguments.split_at(usize::from(name.starts_with('.')).min(arguments.len()));
        let mut values: Vec<_> = rest
            .iter()
            .chain(receiver)
            .map(|argument| self.operand(argument))
            .collect();
        values.rotate_right(receiver.len());
        let operands = sum(values.iter().map(|value| value.cost));
        let own = match (name, &values[..]) {
            ("?", [value]) => return value.clone(),
            ("?:", [condition, a, b]) => {
                let cost = condition.cost.saturating_add(a.cost.max(b.cost));
                let entries = EntrySizes::union(a.entries, b.entries);
                return Estimate {
                    entries,
                    ..Estimate::sized(cost, self.size(a).union(self.size(b)))
                };
            }
            ("dyn", [value]) if self.tracks_entries() => Estimate {
                size: value.size,
                entries: value.entries,
                ..Estimate::costing(1)
            },
            ("[]", [target, _])
                if arguments
                    .first()
                    .is_some_and(|target| target.of.name() != "optional") =>
            {
                Estimate {
                    size: target.entries.map(|entries| entries.values),
                    path: target.path.then(PathStep::Member),
                    ..Estimate::costing(1)
                }
            }
            _ => self.function(name, arguments, &values),
        };
        Estimate {
            cost: own.cost.saturating_add(operands),
            ..own
        }
    }

    fn function(
        &self,
        name: &str,
        arguments: &[Typed<'_, 'e>],
        values: &[Estimate<'e>],
    ) -> Estimate<'e> {
        let size = |index: usize| {
            values
                .get(index)
                .map_or(Size::exactly(0), |value| self.size(value))
        };
        let of = |index: usize| {
            arguments
                .get(index)
                .map_or(&Type::Any, |argument| &argument.of)
        };
        let may_be = |index: usize, name: &str| of(index).is_dynamic() || of(index).name() == name;
        let both_may_be = |name: &str| may_be(0, name) && may_be(1, name);
        let number = |index: usize| match arguments.get(index)?.expr {
            Expr::Literal(Value::Int(number)) => Some(*number),
            _ => None,
        };
        let count = |index: usize, otherwise: u64| {
            number(index).map_or(otherwise, |number| number.max(0) as u64)
        };
        // Where a dynamic operand leaves several overloads, the dearest counts, and a plain one costs 1.
        let least = u64::from(arguments.iter().all(|argument| argument.of.is_dynamic()));
        let member_size = || {
            let known = values
                .first()
                .and_then(|list| list.path.member_size(self.schema, self.minor));
            known.unwrap_or(Size::UNKNOWN)
        };
        let search = || {
            size(0)
                .plus(Size::ONE)
                .scan()
                .saturating_mul(size(1).at(0.25))
        };
        let comparison = || size(0).scan().min(size(1).scan());
        let is_library_equality = name == "==" && self.minor >= 32 && of(0).name() == of(1).name();

        Estimate::costing(match name {
            "&&" | "||" => 0,
            "{}" => NEW_MESSAGE,
            "==" | "!=" => match of(0).name() {
                "ip" | "cidr" | "quantity" | "semver" if is_library_equality => 1,
                "format" if is_library_equality => Size::up_to(64).scan(),
                "url" if is_library_equality => values
                    .get(1)
                    .and_then(|url| url.size)
                    .unwrap_or(Size::ONE)
                    .scan(),
                _ => comparison(),
            },
            "<" | "<=" | ">" | ">=" if both_may_be("string") || both_may_be("bytes") => {
                comparison().max(least)
            }
            "in" if may_be(1, "list") => size(1).most.max(of(1).is_dynamic().into()),
            "+" if ["string", "bytes", "list"].into_iter().any(both_may_be) => {
                let joined = size(0).plus(size(1));
                let is_text = both_may_be("string") || both_may_be("bytes");
                let entries = values
                    .iter()
                    .map(|value| value.entries)
                    .reduce(EntrySizes::union)
                    .flatten();
                return Estimate {
                    entries,
                    ..Estimate::sized(if is_text { joined.scan().max(least) } else { 1 }, joined)
                };
            }
            "bytes" if may_be(0, "string") => {
                let most = size(0).most.wrapping_mul(4);
                return Estimate::sized(size(0).scan().max(least), Size { most, ..size(0) });
            }
            "string" if may_be(0, "bytes") => {
                return Estimate::sized(
                    size(0).scan().max(least),
                    Size {
                        least: size(0).least / 4,
                        ..size(0)
                    },
                );
            }
            "strings.quote" => {
                let most = size(0).most.wrapping_mul(2).wrapping_add(2);
                return Estimate::sized(
                    size(0).scan(),
                    Size {
                        least: size(0).least.saturating_add(2),
                        most,
                    },
                );
            }
            ".startsWith" | ".endsWith" => size(1).scan(),
            ".contains" => size(0).scan().saturating_mul(size(1).scan()),
            ".matches" => search(),
            ".find" | ".findAll" => return Estimate::sized(search(), Size::up_to(size(0).most)),
            "url" | ".lowerAscii" | ".upperAscii" | ".substring" | ".trim" => {
                return Estimate::sized(size(0).scan(), size(0));
            }
            ".replace" => {
                return Estimate::sized(size(0).at(0.2), replaced(size(0), size(1), size(2)));
            }
            ".split" => {
                let most = number(2).map_or(size(0).most, |limit| limit as u64);
                return Estimate::sized(size(0).at(0.2), Size::up_to(most));
            }
            ".join" => {
                let items = if of(0).is_dynamic() {
                    Size::exactly(0)
                } else {
                    size(0).times(member_size())
                };
                let gaps = Size {
                    least: size(0).least.saturating_sub(1),
                    most: size(0).most.saturating_sub(1),
                };
                let joined = items.plus(size(1).times(gaps));
                return Estimate::sized(joined.scan(), joined);
            }
            ".isSorted" | ".sum" | ".min" | ".max" | ".indexOf" | ".lastIndexOf" | ".includes" => {
                match of(0) {
                    Type::List(item) if matches!(item.name(), "string" | "bytes") => size(0)
                        .most
                        .saturating_mul(member_size().scan().saturating_add(1)),
                    list if list.name() == "list" || name == ".includes" => size(0).most,
                    _ => size(0).scan(),
                }
            }
            ".format" | "ip" | "cidr" | "isIP" | "isCIDR" | "semver" | "isSemver" => size(0).scan(),
            "quantity" | "isQuantity" if self.minor >= 30 => size(0).scan(),
            "ip.isCanonical" => size(0).at(0.2),
            ".containsIP" | ".containsCIDR" => {
                let parsing = if may_be(1, "string") {
                    size(1).scan()
                } else {
                    0
                };
                parsing.saturating_add(if name == ".containsIP" { 4 } else { 7 })
            }
            ".validate" => size(1).scan().saturating_mul(32),
            "sets.contains" | "sets.intersects" => size(0).times(size(1)).most.saturating_add(1),
            "sets.equivalent" => size(0).times(size(1)).at(2.0).saturating_add(1),
            "lists.range" => return new_list(Size::exactly(count(0, u64::MAX)), 1.0),
            ".slice" => {
                return new_list(
                    Size::exactly(count(2, size(0).most).wrapping_sub(count(1, 0))),
                    1.0,
                );
            }
            ".reverse" => return new_list(size(0), 1.0),
            ".flatten" => {
                return new_list(
                    size(0),
                    if values.len() > 1 {
                        count(1, u64::MAX) as f64
                    } else {
                        1.0
                    },
                );
            }
            ".distinct" => return sorting(size(0), &Type::Any),
            ".sort" => return sorting(size(0), &of(0).inner()),
            _ => 1,
        })
    }
}

fn new_list<'e>(size: Size, rate: f64) -> Estimate<'e> {
    Estimate::sized(size.at(rate).saturating_add(NEW_LIST + 1), size)
}

/// The server takes the number of comparisons for the size of the result, too.
pub fn sorting<'e>(size: Size, key: &Type<'_>) -> Estimate<'e> {
    new_list(
        size.times(size),
        if matches!(key.name(), "string" | "bytes") {
            2.1
        } else {
            2.0
        },
    )
}

fn replaced(text: Size, from: Size, to: Size) -> Size {
    let bound = |text: u64, from: u64, to: u64, is_kept: bool| match from {
        0 => text
            .saturating_add(1)
            .saturating_mul(to)
            .saturating_add(text),
        _ if is_kept => text,
        _ => text.div_ceil(from).saturating_mul(to),
    };
    Size {
        least: bound(text.least, from.most, to.least, from.most <= to.least),
        most: bound(text.most, from.least, to.most, to.most <= from.least),
    }
}
