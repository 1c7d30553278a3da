//! Literals of protobuf's well-known types, such as `google.protobuf.Int32Value{value: 1}`. Each is a plain value.

use super::super::value::Value::{Bool, Bytes, Double, Int, List, Map, Null, Text, Uint};
use super::super::value::{Budget, Evaluated, LACKING, Value, error};

/// The arguments are the type's name, and then the value of each field.
pub fn call(name: &str, arguments: &[Value], _: &mut Budget) -> Evaluated {
    let ("{}", [Text(message), fields @ ..]) = (name, arguments) else {
        return Err(LACKING);
    };
    let zero = match &**message {
        "BoolValue" => Bool(false),
        "BytesValue" => Bytes([].into()),
        "DoubleValue" | "FloatValue" => Double(0.0),
        "Int32Value" | "Int64Value" => Int(0),
        "UInt32Value" | "UInt64Value" => Uint(0),
        "StringValue" => Value::text(""),
        "ListValue" => List([].into()),
        "Struct" => Map(Default::default()),
        "Value" => Null,
        "Any" if fields.is_empty() => return Err(error("an Any names no type")),
        _ => return Err(LACKING),
    };
    let overflow = |_| error("overflow");
    Ok(match (&**message, fields) {
        (_, []) => zero,
        ("FloatValue", [Double(number)]) => Double((*number as f32).into()),
        ("Int32Value", [Int(number)]) => Int(i32::try_from(*number).map_err(overflow)?.into()),
        ("UInt32Value", [Uint(number)]) => Uint(u32::try_from(*number).map_err(overflow)?.into()),
        ("Value", [Int(_)]) => Null,
        (_, [value]) => value.clone(),
        _ => return Err(LACKING),
    })
}
