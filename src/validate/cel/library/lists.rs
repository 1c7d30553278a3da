//! List and set functions.

use std::cmp::Ordering;

use super::super::value::Value::{Bool, Int, List, Set};
use super::super::value::{Budget, Evaluated, LACKING, Value, decide, error};
use super::operators::arithmetic;

pub fn call(name: &str, arguments: &[Value], budget: &mut Budget) -> Evaluated {
    if let ("lists.range", [Int(end)]) = (name, arguments) {
        budget.spend(usize::try_from(*end).unwrap_or(0))?;
        return Ok(List((0..*end).map(Int).collect()));
    }
    if let (".includes", [target, wanted]) = (name, arguments) {
        return match target {
            List(items) | Set(items, _) => wanted.is_in(items, budget),
            _ => target.equals(wanted, budget),
        }
        .map(Bool);
    }
    let [List(items) | Set(items, _), rest @ ..] = arguments else {
        return Err(LACKING);
    };
    budget.spend(items.iter().map(|item| 1 + item.weight()).sum())?;
    let mut holds = |decisive, wanted: &[Value], held: &[Value]| {
        decide(decisive, wanted.iter().map(|item| item.is_in(held, budget)))
    };
    Ok(match (name, rest) {
        ("sets.contains", [List(others) | Set(others, _)]) => Bool(holds(false, others, items)?),
        ("sets.intersects", [List(others) | Set(others, _)]) => Bool(holds(true, others, items)?),
        ("sets.equivalent", [List(others) | Set(others, _)]) => {
            Bool(holds(false, others, items)? && holds(false, items, others)?)
        }
        (".isSorted", []) => Bool(decide(
            false,
            items
                .windows(2)
                .map(|pair| Ok(order(&pair[0], &pair[1])?.is_le())),
        )?),
        (".sum", []) => match items.split_first() {
            Some((first, others)) => others.iter().try_fold(first.read()?, |sum, item| {
                arithmetic("+", &sum, &item.read()?, budget)
            })?,
            // Its type is that of the items, which an empty list does not show.
            None => Int(0),
        },
        (".min" | ".max", []) => {
            let first = items
                .first()
                .ok_or_else(|| error("an empty list has no least or greatest item"))?;
            let better = |best, item| {
                Ok(if order(item, best)?.is_lt() == (name == ".min") {
                    item
                } else {
                    best
                })
            };
            items.iter().try_fold(first, better)?.clone()
        }
        (".indexOf" | ".lastIndexOf", [wanted]) => {
            let equal = items
                .iter()
                .map(|item| item.equals(wanted, budget))
                .collect::<Evaluated<Vec<bool>>>()?;
            let found = if name == ".indexOf" {
                equal.iter().position(|is| *is)
            } else {
                equal.iter().rposition(|is| *is)
            };
            Int(found.map_or(-1, |index| index as i64))
        }
        (".first", []) => Value::optional(items.first().cloned()),
        (".last", []) => Value::optional(items.last().cloned()),
        (".reverse", []) => List(items.iter().rev().cloned().collect()),
        (".slice", [Int(start), Int(end)]) => {
            let range = usize::try_from(*start).ok().zip(usize::try_from(*end).ok());
            List(
                range
                    .and_then(|(start, end)| items.get(start..end))
                    .ok_or_else(|| error("a slice is out of range"))?
                    .into(),
            )
        }
        (".sort", []) => sort_by_keys(
            items
                .iter()
                .map(|item| (item.clone(), item.clone()))
                .collect(),
        )?,
        (".flatten", []) => List(flatten(items, 1, budget)?.into()),
        (".flatten", [Int(depth)]) => {
            let depth = u64::try_from(*depth)
                .map_err(|_| error("flatten() needs a depth that is not negative"))?;
            List(flatten(items, depth, budget)?.into())
        }
        (".distinct", []) => {
            let mut distinct = Vec::new();
            for item in items.iter() {
                if !item.is_in(&distinct, budget)? {
                    distinct.push(item.clone());
                }
            }
            List(distinct.into())
        }
        _ => return Err(LACKING),
    })
}

/// The items of these pairs of a key and an item, in the order of the keys.
pub fn sort_by_keys(mut pairs: Vec<(Value, Value)>) -> Evaluated {
    for (key, _) in &pairs {
        order(key, &pairs[0].0)?;
        if key.type_name() != pairs[0].0.type_name() {
            return Err(error("a list to sort has items of several types"));
        }
    }
    pairs.sort_by(|(a, _), (b, _)| a.order(b).unwrap_or(Ordering::Equal));
    Ok(List(pairs.into_iter().map(|(_, item)| item).collect()))
}

fn flatten(items: &[Value], depth: u64, budget: &mut Budget) -> Evaluated<Vec<Value>> {
    budget.spend(items.len())?;
    let mut flat = Vec::new();
    for item in items {
        match item {
            List(inner) | Set(inner, _) if depth > 0 => {
                flat.extend(flatten(inner, depth - 1, budget)?)
            }
            Value::Unreadable(stop) if depth > 0 => return Err(stop.clone()),
            _ => flat.push(item.clone()),
        }
    }
    Ok(flat)
}

fn order(a: &Value, b: &Value) -> Evaluated<Ordering> {
    a.read()?.order(&b.read()?).ok_or(LACKING)
}
