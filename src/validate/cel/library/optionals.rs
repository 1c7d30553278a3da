//! Optional values.

use super::super::value::Value::{Bool, Bytes, Duration, List, Map, Null, Optional, Text};
use super::super::value::{Budget, Evaluated, LACKING, Value, error};

pub fn call(name: &str, arguments: &[Value], budget: &mut Budget) -> Evaluated {
    Ok(match (name, arguments) {
        ("optional.of", [value]) => Value::optional(Some(value.clone())),
        ("optional.ofNonZeroValue", [value]) => {
            Value::optional((!is_zero(value)).then(|| value.clone()))
        }
        ("optional.none", []) => Optional(None),
        (".hasValue", [Optional(held)]) => Bool(held.is_some()),
        (".value", [Optional(held)]) => held
            .as_ref()
            .ok_or_else(|| error("an optional has no value"))?
            .read()?,
        ("optional.unwrap" | ".unwrapOpt", [List(items)]) => {
            budget.spend(items.len())?;
            List(
                items
                    .iter()
                    .filter_map(|item| item.held().transpose())
                    .collect::<Evaluated<_>>()?,
            )
        }
        _ => return Err(LACKING),
    })
}

fn is_zero(value: &Value) -> bool {
    match value {
        Null => true,
        Bool(truth) => !truth,
        Text(text) => text.is_empty(),
        Bytes(bytes) => bytes.is_empty(),
        Duration(length) => *length == 0,
        Value::Timestamp(time, _) => *time == *super::time::TIMES.start(),
        List(items) => items.is_empty(),
        Map(pairs) => pairs.is_empty(),
        _ => value.double() == Some(0.0),
    }
}
