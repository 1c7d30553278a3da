//! Operators, conversions and optionals.

use super::super::value::Value::{Bool, Bytes, Double, Duration, Int, List, Map, Optional, Set, Text, Timestamp, Uint};
use super::super::value::{Budget, Evaluated, LACKING, Value, error};

pub fn call(name: &str, arguments: &[Value], budget: &mut Budget) -> Evaluated {
    let unconvertible = || error(format!("a value does not convert to {name}"));
    Ok(match (name, arguments) {
        ("!", [value]) => Bool(!value.truth()?),
        ("==" | "!=", [a, b]) => Bool(a.equals(b, budget)? == (name == "==")),
        ("<" | "<=" | ">" | ">=", [a, b]) => {
            let order =
                a.order(b).ok_or_else(|| error(format!("{} and {} have no order", a.type_name(), b.type_name())))?;
            Bool(if order.is_eq() { name.ends_with('=') } else { order.is_lt() == name.starts_with('<') })
        }
        ("in", [item, List(items) | Set(items)]) => Bool(item.is_in(items, budget)?),
        ("in", [Text(key), Map(entries)]) => Bool(entries.contains_key(key)),
        ("-", [Double(number)]) => Double(-number),
        ("-", [number]) => arithmetic(name, &Int(0), number, budget)?,
        ("+" | "-" | "*" | "/" | "%", [a, b]) => arithmetic(name, a, b, budget)?,
        ("size" | ".size", [value]) => Int(match value {
            Text(text) => text.chars().count(),
            Bytes(bytes) => bytes.len(),
            List(items) | Set(items) => items.len(),
            Map(entries) => entries.len(),
            Int(_) => return Err(error("an int has no size")),
            _ => return Err(LACKING),
        } as i64),
        ("type", [value]) => Value::Type(value.type_name()),
        ("dyn", [value]) => value.clone(),
        (_, [value]) if name == value.type_name() => value.clone(),
        ("int", [Uint(number)]) => Int((*number).try_into().map_err(|_| unconvertible())?),
        ("int", [Double(number)]) if number.abs() < 9e18 => Int(*number as i64),
        ("int", [Text(text)]) => Int(text.parse().map_err(|_| unconvertible())?),
        ("uint", [Int(number)]) => Uint((*number).try_into().map_err(|_| unconvertible())?),
        ("uint", [Double(number)]) if (0.0..1.8e19).contains(number) => Uint(*number as u64),
        ("uint", [Text(text)]) => Uint(text.parse().map_err(|_| unconvertible())?),
        ("double", [Text(text)]) => Double(text.parse().map_err(|_| unconvertible())?),
        ("double", [number]) => Double(number.double().ok_or(LACKING)?),
        ("bool", [Text(text)]) => match &**text {
            "1" | "t" | "T" | "true" | "True" | "TRUE" => Bool(true),
            "0" | "f" | "F" | "false" | "False" | "FALSE" => Bool(false),
            _ => return Err(unconvertible()),
        },
        ("bytes", [Text(text)]) => Bytes(text.as_bytes().into()),
        ("string", [value]) => Value::text(&to_text(value)?),
        ("optional.of", [value]) => Value::optional(Some(value.clone())),
        ("optional.none", []) => Optional(None),
        (".hasValue", [Optional(held)]) => Bool(held.is_some()),
        (".value", [Optional(held)]) => held.as_ref().ok_or_else(|| error("an optional has no value"))?.read()?,
        _ => return Err(LACKING),
    })
}

pub fn to_text(value: &Value) -> Evaluated<String> {
    Ok(match value {
        Text(text) => text.to_string(),
        Bool(truth) => truth.to_string(),
        Int(number) => number.to_string(),
        Uint(number) => number.to_string(),
        // Go writes the others with an exponent.
        Double(number) if *number == 0.0 || (1e-4..1e6).contains(&number.abs()) => number.to_string(),
        Bytes(bytes) => String::from_utf8(bytes.to_vec()).map_err(|_| error("bytes are not UTF-8"))?,
        Duration(nanoseconds) => format!("{}s", *nanoseconds as f64 / 1e9),
        Value::Ip(address) => address.to_string(),
        Value::Cidr(address, bits) => format!("{address}/{bits}"),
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
            _ => a.checked_rem(b),
        };
        result
            .and_then(|n| n.try_into().ok())
            .ok_or_else(|| error(if b == 0 { "division by zero" } else { "overflow" }))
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
        ("+", List(a), List(b) | Set(b)) => {
            budget.spend(a.len() + b.len())?;
            List([&a[..], &b[..]].concat().into())
        }
        // Keyed lists merge by their keys, which are not at hand.
        ("+", Set(a), List(b) | Set(b)) if !matches!(a.first(), Some(Value::Object(_))) => {
            budget.spend(a.len())?;
            let mut union = a.to_vec();
            for item in b.iter() {
                if !item.is_in(&union, budget)? {
                    union.push(item.clone());
                }
            }
            Set(union.into())
        }
        ("+" | "-", Duration(a), Duration(b)) | ("-", Timestamp(a), Timestamp(b)) => Duration(whole(operator, *a, *b)?),
        ("+" | "-", Timestamp(a), Duration(b)) | ("+", Duration(a), Timestamp(b)) => {
            Timestamp(whole(operator, *a, *b)?)
        }
        (_, Text(_), Int(_)) | (_, Int(_), Text(_)) => {
            return Err(error(format!("{operator} got a string and an int")));
        }
        _ => return Err(LACKING),
    })
}
