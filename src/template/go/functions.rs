//! The common functions of Go, Sprig and Helm, on known arguments.

use minijinja::Value;
use minijinja::value::ValueKind;

use super::complete_data;
use super::helmfile_functions;
use crate::template::context::{Context, Exhausted};
use crate::template::convert;
use crate::template::outline::MAX_INDENT;

/// The value as Go prints it, for the kinds where that is simple.
pub fn print(value: &Value) -> Option<String> {
    match value.kind() {
        ValueKind::Bool => Some(value.is_true().to_string()),
        ValueKind::String => Some(value.to_string()),
        ValueKind::Number => Some(value.to_string().trim_end_matches(".0").to_owned()),
        _ => None,
    }
}

/// The result, or `None` for a function or arguments that are not handled.
pub fn call(
    name: &str,
    arguments: &[Value],
    context: &mut Context,
) -> Result<Option<Value>, Exhausted> {
    match context.helmfile {
        Some((scope, _)) => helmfile_functions::call(name, arguments, scope, context),
        None => common(name, arguments, context),
    }
}

/// Like `call`, for the functions that every kind of Go template has.
pub fn common(
    name: &str,
    arguments: &[Value],
    context: &mut Context,
) -> Result<Option<Value>, Exhausted> {
    // These can make far more than they are given, so they pay first.
    let length = |value: &Value| value.len().unwrap_or_default();
    match (name, arguments) {
        ("until", [count]) => context.spend(count.as_usize().unwrap_or_default())?,
        ("repeat", [count, text]) => context.spend_bytes(
            count
                .as_usize()
                .unwrap_or_default()
                .saturating_mul(length(text)),
        )?,
        ("replace", [old, new, text]) => {
            let matches = text
                .as_str()
                .zip(old.as_str())
                .map_or(0, |(text, old)| text.matches(old).count());
            context.spend_bytes(matches.saturating_mul(length(new)))?;
        }
        ("splitList", [separator, text]) => context.spend(
            text.as_str()
                .zip(separator.as_str())
                .map_or(0, |(text, at)| text.matches(at).count()),
        )?,
        ("join", [separator, items]) => {
            context.spend_bytes(length(separator).saturating_mul(length(items)))?
        }
        ("indent" | "nindent", [width, text]) => {
            let lines = text.as_str().unwrap_or_default().lines().count();
            context.spend_bytes(width.as_usize().unwrap_or_default().saturating_mul(lines))?;
        }
        _ => {}
    }
    for argument in arguments {
        context.spend_on(argument)?;
    }

    if context.has_complete_data {
        if let Some(found) = complete_data::call_lookup(name, arguments) {
            return Ok(Some(found));
        }
        if arguments.iter().any(complete_data::has_holes) {
            return Ok(None);
        }
        if let Some(result) = complete_data::call_on_names(name, arguments) {
            return Ok(Some(result));
        }
    }
    Ok(general(name, arguments)
        .or_else(|| on_integers(name, arguments))
        .or_else(|| on_strings(name, arguments)))
}

fn general(name: &str, arguments: &[Value]) -> Option<Value> {
    Some(match (name, arguments) {
        ("not" | "empty", [value]) => (!value.is_true()).into(),
        ("eq", [first, others @ ..]) => others.contains(first).into(),
        ("ne", [a, b]) => (a != b).into(),
        ("lt", [a, b]) if a.kind() == b.kind() => (a < b).into(),
        ("le", [a, b]) if a.kind() == b.kind() => (a <= b).into(),
        ("gt", [a, b]) if a.kind() == b.kind() => (a > b).into(),
        ("ge", [a, b]) if a.kind() == b.kind() => (a >= b).into(),
        ("required", [_, value]) => value.clone(),
        ("list" | "tuple", items) => items.to_vec().into(),
        ("dict", items) => Value::from_pairs(
            items
                .chunks_exact(2)
                .map(|pair| (pair[0].clone(), pair[1].clone())),
        ),
        ("len", [value]) => value.as_str().map(str::len).or(value.len())?.into(),
        ("has", [item, list]) => list.try_iter().ok()?.any(|other| other == *item).into(),
        // A key that was not given may yet be among the chart's defaults.
        ("hasKey", [map, key]) if !map.get_item(key).ok()?.is_undefined() => true.into(),
        ("index" | "get", [value, keys @ ..]) => {
            keys.iter().try_fold(value.clone(), |value, key| {
                value
                    .get_item(key)
                    .ok()
                    .filter(|found| !found.is_undefined())
            })?
        }
        ("join", [separator, items]) if items.kind() == ValueKind::Seq => items
            .try_iter()
            .ok()?
            .map(|item| print(&item))
            .collect::<Option<Vec<_>>>()?
            .join(separator.as_str()?)
            .into(),
        ("toYaml", [value]) => convert::to_yaml(value)?.into(),
        ("toJson" | "toRawJson", [value]) => convert::to_go_json(value)?.to_string().into(),
        ("toPrettyJson", [value]) => format!("{:#}", convert::to_go_json(value)?).into(),
        ("printf", [format, values @ ..]) => printf(format.as_str()?, values)?.into(),
        ("quote" | "squote", [value]) if value.is_none() => "".into(),
        _ => return None,
    })
}

fn on_integers(name: &str, arguments: &[Value]) -> Option<Value> {
    let integer = |value: &Value| {
        value
            .as_str()
            .map_or_else(|| value.as_i64(), |text| text.parse().ok())
    };
    let integers = arguments.iter().map(integer).collect::<Option<Vec<_>>>()?;
    Some(Value::from(match (name, &integers[..]) {
        ("int" | "int64" | "atoi", &[a]) => a,
        ("add1", &[a]) => a.checked_add(1)?,
        ("add", &[a, b]) => a.checked_add(b)?,
        ("sub", &[a, b]) => a.checked_sub(b)?,
        ("mul", &[a, b]) => a.checked_mul(b)?,
        ("div", &[a, b]) => a.checked_div(b)?,
        ("mod", &[a, b]) => a.checked_rem(b)?,
        ("max", &[a, b]) => a.max(b),
        ("min", &[a, b]) => a.min(b),
        ("until", _) => {
            return Some(
                (0..arguments
                    .first()?
                    .as_usize()
                    .filter(|_| arguments.len() == 1)?)
                    .collect::<Vec<_>>()
                    .into(),
            );
        }
        _ => return None,
    }))
}

fn on_strings(name: &str, arguments: &[Value]) -> Option<Value> {
    let printed = arguments.iter().map(print).collect::<Option<Vec<_>>>()?;
    Some(
        match (
            name,
            &printed.iter().map(String::as_str).collect::<Vec<_>>()[..],
        ) {
            ("toString" | "print", &[text]) => text.into(),
            ("print", texts) if arguments.iter().all(|value| value.as_str().is_some()) => {
                texts.concat().into()
            }
            ("tpl", &[text, _]) if !text.contains("{{") => text.into(),
            ("quote", &[text]) => quote(text).into(),
            ("squote", &[text]) => format!("'{text}'").into(),
            ("upper", &[text]) => text.to_uppercase().into(),
            ("lower", &[text]) => text.to_lowercase().into(),
            ("trim", &[text]) => text.trim().into(),
            ("trimPrefix", &[prefix, text]) => text.strip_prefix(prefix).unwrap_or(text).into(),
            ("trimSuffix", &[suffix, text]) => text.strip_suffix(suffix).unwrap_or(text).into(),
            ("trunc", &[length, text]) => text.get(..text.len().min(length.parse().ok()?))?.into(),
            ("replace", &[old, new, text]) => text.replace(old, new).into(),
            ("repeat", &[_, text]) => text
                .repeat(
                    arguments[0]
                        .as_usize()
                        .filter(|_| arguments[1].len().is_some())?,
                )
                .into(),
            ("contains", &[part, text]) => text.contains(part).into(),
            ("hasPrefix", &[prefix, text]) => text.starts_with(prefix).into(),
            ("hasSuffix", &[suffix, text]) => text.ends_with(suffix).into(),
            ("splitList", &[separator, text]) if !separator.is_empty() => text
                .split(separator)
                .map(str::to_owned)
                .collect::<Vec<_>>()
                .into(),
            ("b64enc", &[text]) => convert::encode_base64(text).into(),
            ("b64dec", &[text]) => convert::decode_base64(text)?.into(),
            ("indent" | "nindent", &[_, text]) => {
                let newline = format!(
                    "\n{}",
                    " ".repeat(
                        arguments[0]
                            .as_usize()
                            .filter(|&width| width <= MAX_INDENT)?
                    )
                );
                format!(
                    "{}{}",
                    &newline[usize::from(name == "indent")..],
                    text.replace('\n', &newline)
                )
                .into()
            }
            _ => return None,
        },
    )
}

fn quote(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

fn printf(format: &str, values: &[Value]) -> Option<String> {
    let (mut text, mut values, mut chars) = (String::new(), values.iter(), format.chars());
    while let Some(c) = chars.next() {
        if c != '%' {
            text.push(c);
            continue;
        }
        match chars.next()? {
            '%' => text.push('%'),
            's' | 'v' | 'd' | 't' => text += &print(values.next()?)?,
            'q' => text += &quote(values.next()?.as_str()?),
            _ => return None,
        }
    }
    values.next().is_none().then_some(text)
}
