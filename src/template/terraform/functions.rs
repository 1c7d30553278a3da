//! The functions of Terraform's that templates of manifests commonly use, on known arguments.

use minijinja::Value;
use minijinja::value::ValueKind;

use crate::template::context::{Context, Exhausted};
use crate::template::convert;
use crate::template::outline::MAX_INDENT;

/// The text of a value, for the kinds that a template can write.
pub fn print(value: &Value) -> Option<String> {
    match value.kind() {
        ValueKind::Bool => Some(value.is_true().to_string()),
        ValueKind::String | ValueKind::Number => Some(value.to_string()),
        _ => None,
    }
}

/// The result, or `None` for a function or arguments that are not handled.
pub fn call(
    name: &str,
    arguments: &[Value],
    context: &mut Context,
) -> Result<Option<Value>, Exhausted> {
    for argument in arguments {
        context.spend_on(argument)?;
    }

    // These can make far more than they are given, so they pay first.
    let length = |value: &Value| value.len().unwrap_or_default();
    match (name, arguments) {
        ("join", [separator, items]) => {
            context.spend_bytes(length(separator).saturating_mul(length(items)))?;
        }
        ("indent", [width, text]) => {
            let lines = text.as_str().unwrap_or_default().lines().count();
            context.spend_bytes(width.as_usize().unwrap_or_default().saturating_mul(lines))?;
        }
        _ => {}
    }

    Ok(result(name, arguments))
}

fn result(name: &str, arguments: &[Value]) -> Option<Value> {
    Some(match (name, arguments) {
        ("yamlencode", [value]) => (convert::to_yaml(value)? + "\n").into(),
        ("jsonencode", [value]) => convert::to_go_json(value)?.to_string().into(),
        ("base64encode", [text]) => convert::encode_base64(&print(text)?).into(),
        ("tostring", [value]) => print(value)?.into(),
        ("lower", [text]) => print(text)?.to_lowercase().into(),
        ("upper", [text]) => print(text)?.to_uppercase().into(),
        ("trimspace", [text]) => print(text)?.trim().into(),
        ("chomp", [text]) => print(text)?.trim_end_matches(['\r', '\n']).into(),
        ("length", [value]) => value.len()?.into(),
        ("contains", [list, item]) => list.try_iter().ok()?.any(|own| own == *item).into(),
        ("join", [separator, items]) if items.kind() == ValueKind::Seq => {
            let texts: Option<Vec<String>> =
                items.try_iter().ok()?.map(|item| print(&item)).collect();
            texts?.join(separator.as_str()?).into()
        }
        // The first line is left as it is.
        ("indent", [width, text]) => {
            let width = width.as_usize().filter(|width| *width <= MAX_INDENT)?;
            print(text)?
                .replace('\n', &format!("\n{}", " ".repeat(width)))
                .into()
        }
        _ => return None,
    })
}
