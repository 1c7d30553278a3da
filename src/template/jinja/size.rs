//! Bounds what minijinja's fuel does not: values whose parts are shared, and so are small until they are printed.

use minijinja::value::ValueKind;
use minijinja::{Error, ErrorKind, Value};

use super::tokens::tokens;

pub const MAX_BYTES: usize = 16 << 20;
const BYTES_PER_ITEM: usize = 32;
const MAX_DEPTH: usize = 64;

pub fn too_large() -> Error {
    Error::new(ErrorKind::InvalidOperation, "repeated value is too large")
}

pub fn is_too_large(error: &Error) -> bool {
    error.detail().is_some_and(|detail| {
        detail.starts_with("repeated") && detail.ends_with("too large")
            || detail.ends_with("too many elements")
    })
}

pub fn check_bytes(bytes: usize) -> Result<(), Error> {
    if bytes > MAX_BYTES {
        Err(too_large())
    } else {
        Ok(())
    }
}

/// Fails if these values together would be too large to print.
pub fn check<'a>(values: impl IntoIterator<Item = &'a Value>) -> Result<(), Error> {
    let mut bytes = 0;
    values
        .into_iter()
        .try_for_each(|value| add(value, &mut bytes, 0))
}

fn add(value: &Value, bytes: &mut usize, depth: usize) -> Result<(), Error> {
    *bytes += BYTES_PER_ITEM + value.as_str().map_or(0, str::len);
    check_bytes(if depth > MAX_DEPTH {
        usize::MAX
    } else {
        *bytes
    })?;
    for item in value
        .as_object()
        .and_then(|_| value.try_iter().ok())
        .into_iter()
        .flatten()
    {
        if value.kind() == ValueKind::Map {
            add(&value.get_item(&item).unwrap_or_default(), bytes, depth + 1)?;
        }
        add(&item, bytes, depth + 1)?;
    }
    Ok(())
}

/// Each `a * b` in an expression, the innermost first. A repeated list costs nothing until it is used.
pub fn products(code: &str) -> Vec<&str> {
    if !code.contains('*') {
        return Vec::new();
    }
    let tokens: Vec<_> = tokens(code).collect();
    let binds_less = |index: usize| match tokens[index].text {
        "+" | "-" => index > 0 && !matches!(tokens[index - 1].text, "*" | "/" | "%" | "+" | "-"),
        "," | ":" | "=" | "~" | "==" | "!=" | "<" | ">" | "<=" | ">=" => true,
        word => matches!(word, "and" | "or" | "not" | "in" | "if" | "else"),
    };
    let mut products = Vec::new();
    for (at, star) in tokens
        .iter()
        .enumerate()
        .filter(|(_, token)| token.text == "*")
    {
        let ends = |&index: &usize| {
            tokens[index].depth < star.depth
                || tokens[index].depth == star.depth && binds_less(index)
        };
        let start = (0..at)
            .rfind(ends)
            .map_or(0, |index| tokens[index + 1].start);
        let end = (at..tokens.len())
            .find(ends)
            .map_or(code.len(), |index| tokens[index].start);
        products.push((std::cmp::Reverse(star.depth), start, end));
    }
    products.sort_unstable();
    products.dedup();
    products
        .into_iter()
        .map(|(_, start, end)| &code[start..end])
        .collect()
}
