//! Operators, and `size`.

use std::rc::Rc;

use super::super::value::Value::{
    Bool, Bytes, Double, Duration, Int, List, Map, Set, Text, Timestamp, Uint,
};
use super::super::value::{Budget, Evaluated, LACKING, Value, decide, error, has_entry};
use super::time::checked_time;

pub fn call(name: &str, arguments: &[Value], budget: &mut Budget) -> Evaluated {
    Ok(match (name, arguments) {
        ("!", [value]) => Bool(!value.truth()?),
        ("==" | "!=", [a, b]) => Bool(a.equals(b, budget)? == (name == "==")),
        ("<" | "<=" | ">" | ">=", [a, b]) => {
            let order = a.order(b).ok_or_else(|| {
                error(format!(
                    "{} and {} have no order",
                    a.type_name(),
                    b.type_name()
                ))
            })?;
            Bool(if order.is_eq() {
                name.ends_with('=')
            } else {
                order.is_lt() == name.starts_with('<')
            })
        }
        ("in", [item, List(items) | Set(items, _)]) => Bool(item.is_in(items, budget)?),
        ("in", [key, Map(pairs)]) => Bool(has_entry(pairs, key)?),
        ("in", _) => return Err(error("in needs a list or a map")),
        ("-", [Double(number)]) => Double(-number),
        ("-", [number @ Int(_)]) => arithmetic(name, &Int(0), number, budget)?,
        ("+" | "-" | "*" | "/" | "%", [a, b]) => arithmetic(name, a, b, budget)?,
        ("size" | ".size", [value]) => Int(match value {
            Text(text) => text.chars().count(),
            Bytes(bytes) => bytes.len(),
            List(items) | Set(items, _) => items.len(),
            Map(entries) => entries.len(),
            _ => return Err(LACKING),
        } as i64),
        _ => return Err(LACKING),
    })
}

pub fn arithmetic(operator: &str, a: &Value, b: &Value, budget: &mut Budget) -> Evaluated {
    fn whole<T: TryFrom<i128>>(operator: &str, a: i128, b: i128) -> Evaluated<T> {
        let result = match operator {
            "+" => a.checked_add(b),
            "-" => a.checked_sub(b),
            "*" => a.checked_mul(b),
            "/" => a.checked_div(b),
            // The remainder overflows where the quotient does.
            _ => a
                .checked_div(b)
                .and_then(|quotient| T::try_from(quotient).ok())
                .and(a.checked_rem(b)),
        };
        result.and_then(|n| n.try_into().ok()).ok_or_else(|| {
            error(if b == 0 {
                "division by zero"
            } else {
                "overflow"
            })
        })
    }
    Ok(match (operator, a, b) {
        (_, Int(a), Int(b)) => Int(whole(operator, (*a).into(), (*b).into())?),
        (_, Uint(a), Uint(b)) => Uint(whole(operator, (*a).into(), (*b).into())?),
        ("+", Double(a), Double(b)) => Double(a + b),
        ("-", Double(a), Double(b)) => Double(a - b),
        ("*", Double(a), Double(b)) => Double(a * b),
        ("/", Double(a), Double(b)) => Double(a / b),
        ("+", Text(a), Text(b)) => Value::text(&format!("{a}{b}")),
        ("+", Bytes(a), Bytes(b)) => Bytes([&a[..], &b[..]].concat().into()),
        ("+", List(a), List(b) | Set(b, _)) => {
            budget.spend(a.len() + b.len())?;
            List([&a[..], &b[..]].concat().into())
        }
        ("+", Set(a, keys), List(b) | Set(b, _)) => {
            Set(union(a, b, keys, budget)?.into(), Rc::clone(keys))
        }
        ("+" | "-", Duration(a), Duration(b)) | ("-", Timestamp(a, _), Timestamp(b, _)) => {
            Duration(whole::<i64>(operator, *a, *b)?.into())
        }
        ("+" | "-", Timestamp(a, offset), Duration(b))
        | ("+", Duration(a), Timestamp(b, offset)) => {
            checked_time(whole(operator, *a, *b)?, *offset)?
        }
        _ => return Err(LACKING),
    })
}

/// An added item takes the place of the one that has its keys, or that equals it if there are no keys.
fn union(
    items: &[Value],
    added: &[Value],
    keys: &[Rc<str>],
    budget: &mut Budget,
) -> Evaluated<Vec<Value>> {
    budget.spend(items.len() + added.len())?;
    let mut is_same = |a: &Value, b: &Value| match (a, b) {
        (Value::Object(a), Value::Object(b)) if !keys.is_empty() => {
            let [a, b] = [a, b].map(|fields| {
                keys.iter()
                    .map(|key| fields.get(key).unwrap_or(&Value::Null))
                    .cloned()
                    .collect::<Vec<_>>()
            });
            decide(false, a.iter().zip(&b).map(|(a, b)| a.equals(b, budget)))
        }
        _ => a.equals(b, budget),
    };
    let mut union = items.to_vec();
    'added: for item in added {
        // Keys are sought only among the first list's items.
        let sought = if keys.is_empty() {
            union.len()
        } else {
            items.len()
        };
        for held in union.iter_mut().take(sought) {
            if is_same(held, item)? {
                *held = item.clone();
                continue 'added;
            }
        }
        union.push(item.clone());
    }
    Ok(union)
}
