//! What an unquoted scalar means: YAML 1.1 as go-yaml v2 reads it.

use std::borrow::Cow;

use super::Kind;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Value {
    Null,
    Bool(bool),
    /// Wide enough for both of Go's `int64` and `uint64`.
    Int(i128),
    Float(f64),
    String,
}

/// What an unquoted scalar with this text would be.
#[inline]
pub fn plain_kind(text: &str) -> Kind {
    if text.len() > 5 && text.as_bytes()[0] > b'9' {
        return Kind::String;
    }
    match value(text) {
        Value::Null => Kind::Null,
        Value::Bool(_) => Kind::Bool,
        Value::Int(_) => Kind::Int,
        Value::Float(_) => Kind::Float,
        Value::String => Kind::String,
    }
}

/// A quick test that spares most keys from being resolved.
#[inline(always)]
pub(super) fn is_surely_string(text: &[u8]) -> bool {
    match text {
        [b'y' | b'Y' | b'o' | b'O', ..] => text.len() > 3,
        [b'n' | b'N' | b't' | b'T' | b'f' | b'F', rest @ ..] => {
            text.len() > 5 || (text.len() > 2 && !matches!(rest[0] | 0x20, b'u' | b'r' | b'a'))
        }
        [first, ..] => first.is_ascii_alphabetic(),
        [] => false,
    }
}

pub(super) fn value(text: &str) -> Value {
    match text.as_bytes() {
        b"" | b"~" | b"null" | b"Null" | b"NULL" => Value::Null,
        b"y" | b"Y" | b"yes" | b"Yes" | b"YES" | b"on" | b"On" | b"ON" | b"true" | b"True"
        | b"TRUE" => Value::Bool(true),
        b"n" | b"N" | b"no" | b"No" | b"NO" | b"off" | b"Off" | b"OFF" | b"false" | b"False"
        | b"FALSE" => Value::Bool(false),
        b".inf" | b".Inf" | b".INF" | b"+.inf" | b"+.Inf" | b"+.INF" => Value::Float(f64::INFINITY),
        b"-.inf" | b"-.Inf" | b"-.INF" => Value::Float(f64::NEG_INFINITY),
        b".nan" | b".NaN" | b".NAN" => Value::Float(f64::NAN),
        [b'.', b'0'..=b'9', ..] if underscores_join_digits(text) => {
            float(&without_underscores(text))
        }
        [b'0'..=b'9' | b'+' | b'-', ..] => {
            let text = without_underscores(text);
            integer(&text).map_or_else(|| float(&text), Value::Int)
        }
        _ => Value::String,
    }
}

/// Go's own rule, which go-yaml applies only to a number that starts with a point.
fn underscores_join_digits(text: &str) -> bool {
    let is_digit = |at| text.as_bytes().get(at).is_some_and(u8::is_ascii_digit);
    text.match_indices('_')
        .all(|(at, _)| at > 0 && is_digit(at - 1) && is_digit(at + 1))
}

fn without_underscores(text: &str) -> Cow<'_, str> {
    if text.contains('_') {
        text.replace('_', "").into()
    } else {
        text.into()
    }
}

fn integer(text: &str) -> Option<i128> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (radix, digits) = match unsigned.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &unsigned[2..]),
        [b'0', b'o' | b'O', ..] => (8, &unsigned[2..]),
        [b'0', b'b' | b'B', ..] => (2, &unsigned[2..]),
        [b'0', ..] => (8, unsigned),
        _ => (10, unsigned),
    };
    if digits.starts_with('+') {
        return None;
    }
    let magnitude = i128::from(u64::from_str_radix(digits, radix).ok()?);
    let value = if text.starts_with('-') {
        -magnitude
    } else {
        magnitude
    };
    // Only a number with no sign may be a `uint64`.
    (unsigned.len() == text.len() || i64::try_from(value).is_ok()).then_some(value)
}

fn float(text: &str) -> Value {
    // Rust's grammar is go-yaml's plus `inf` and `nan`. Those, like an overflow, stay strings.
    text.parse()
        .ok()
        .filter(|value: &f64| value.is_finite())
        .map_or(Value::String, Value::Float)
}

/// A float as a JSON key: kubectl prints it at 32 bits in Go's `%g` format.
pub(super) fn float_key(value: f64) -> String {
    let value = value as f32;
    let scientific = format!("{value:e}");
    match scientific
        .split_once('e')
        .and_then(|(digits, power)| Some((digits, power.parse::<i32>().ok()?)))
    {
        Some((_, -4..=5)) => value.to_string(),
        Some((digits, power)) => format!("{digits}e{power:+03}"),
        None => format!(
            "{}.{}",
            if value < 0.0 { "-" } else { "" },
            if value.is_nan() { "nan" } else { "inf" }
        ),
    }
}
