//! Conversions between types.

use super::super::value::Value::{Bool, Bytes, Double, Duration, Int, Text, Timestamp, Uint};
use super::super::value::{Budget, Evaluated, LACKING, Value, error};
use super::time::rfc_3339;

pub fn call(name: &str, arguments: &[Value], _: &mut Budget) -> Evaluated {
    let unconvertible = || error(format!("a value does not convert to {name}"));
    let [value] = arguments else {
        return Err(LACKING);
    };
    Ok(match (name, value) {
        ("type", _) => Value::Type(value.type_name()),
        _ if name == "dyn" || name == value.type_name() => value.clone(),
        ("int", Uint(number)) => Int((*number).try_into().map_err(|_| unconvertible())?),
        ("int", Double(number)) if number.abs() < i64::MAX as f64 => Int(*number as i64),
        ("uint", Double(number)) if (0.0..u64::MAX as f64).contains(number) => Uint(*number as u64),
        ("int" | "uint", Double(_)) => return Err(unconvertible()),
        ("int", Text(text)) => Int(text.parse().map_err(|_| unconvertible())?),
        ("uint", Int(number)) => Uint((*number).try_into().map_err(|_| unconvertible())?),
        ("uint", Text(text)) => Uint(
            text.parse()
                .ok()
                .filter(|_| !text.starts_with('+'))
                .ok_or_else(unconvertible)?,
        ),
        // Go reads hexadecimal too.
        ("double", Text(text)) if text.contains(['p', 'P']) && text.contains(['x', 'X']) => {
            return Err(LACKING);
        }
        ("double", Text(text)) => Double(text.parse().map_err(|_| unconvertible())?),
        ("double", _) => Double(value.double().ok_or(LACKING)?),
        ("bool", Text(text)) => match &**text {
            "1" | "t" | "T" | "true" | "True" | "TRUE" => Bool(true),
            "0" | "f" | "F" | "false" | "False" | "FALSE" => Bool(false),
            _ => return Err(unconvertible()),
        },
        ("bytes", Text(text)) => Bytes(text.as_bytes().into()),
        ("string", _) => Value::text(&to_text(value)?),
        _ => return Err(LACKING),
    })
}

pub fn to_text(value: &Value) -> Evaluated<String> {
    Ok(match value {
        Text(text) => text.to_string(),
        Bool(truth) => truth.to_string(),
        Int(number) => number.to_string(),
        Uint(number) => number.to_string(),
        Double(number) => as_go_writes(*number),
        Bytes(bytes) => {
            String::from_utf8(bytes.to_vec()).map_err(|_| error("bytes are not UTF-8"))?
        }
        Duration(nanoseconds) => format!("{}s", *nanoseconds as f64 / 1e9),
        Timestamp(time, offset) => rfc_3339(*time, *offset).ok_or(LACKING)?,
        Value::Ip(address) => address.to_string(),
        Value::Cidr(address, bits) => format!("{address}/{bits}"),
        _ => return Err(LACKING),
    })
}

fn as_go_writes(number: f64) -> String {
    let scientific = format!("{number:e}");
    match scientific
        .split_once('e')
        .and_then(|(digits, exponent)| Some((digits, exponent.parse::<i32>().ok()?)))
    {
        Some((digits, exponent)) if !(-4..6).contains(&exponent) => {
            format!("{digits}e{exponent:+03}")
        }
        _ if number.is_infinite() => if number > 0.0 { "+Inf" } else { "-Inf" }.to_owned(),
        _ => number.to_string(),
    }
}
