//! List and set functions.

use std::cmp::Ordering;

use super::super::value::Value::{Bool, Int, List, Set};
use super::super::value::{Budget, Evaluated, LACKING, Value, decide, error};
use super::operators::arithmetic;

pub fn call(name: &str, arguments: &[Value], budget: &mut Budget) -> Evaluated {
    if let ("lists.range", [Int(end)]) = (name, arguments) {
        budget.spend(usize::try_from(*end).map_err(|_| LACKING)?)?;
        return Ok(List((0..*end).map(Int).collect()));
    }
    let [List(items) | Set(items), rest @ ..] = arguments else { return Err(LACKING) };
    budget.spend(items.iter().map(|item| 1 + item.weight()).sum())?;
    let mut holds = |decisive, wanted: &[Value], held: &[Value]| {
        decide(decisive, wanted.iter().map(|item| item.is_in(held, budget)))
    };
    Ok(match (name, rest) {
        ("sets.contains", [List(others) | Set(others)]) => Bool(holds(false, others, items)?),
        ("sets.intersects", [List(others) | Set(others)]) => Bool(holds(true, others, items)?),
        ("sets.equivalent", [List(others) | Set(others)]) => {
            Bool(holds(false, others, items)? && holds(false, items, others)?)
        }
        (".isSorted", []) => Bool(decide(false, items.windows(2).map(|pair| Ok(order(&pair[0], &pair[1])?.is_le())))?),
        (".sum", []) => match items.split_first() {
            Some((first, others)) => {
                others.iter().try_fold(first.read()?, |sum, item| arithmetic("+", &sum, &item.read()?, budget))?
            }
            // Its type is that of the items, which an empty list does not show.
            None => Int(0),
        },
        (".min" | ".max", []) => {
            let first = items.first().ok_or_else(|| error("an empty list has no least or greatest item"))?;
            let better = |best, item| Ok(if order(item, best)?.is_lt() == (name == ".min") { item } else { best });
            items.iter().try_fold(first, better)?.clone()
        }
        (".indexOf" | ".lastIndexOf", [wanted]) => {
            let equal = items.iter().map(|item| item.equals(wanted, budget)).collect::<Evaluated<Vec<bool>>>()?;
            let found =
                if name == ".indexOf" { equal.iter().position(|is| *is) } else { equal.iter().rposition(|is| *is) };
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
        (".sort", []) => {
            items.iter().try_for_each(|item| order(item, &items[0]).map(drop))?;
            let mut sorted = items.to_vec();
            sorted.sort_by(|a, b| a.order(b).unwrap_or(Ordering::Equal));
            List(sorted.into())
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

fn order(a: &Value, b: &Value) -> Evaluated<Ordering> {
    a.read()?.order(&b.read()?).ok_or(LACKING)
}
