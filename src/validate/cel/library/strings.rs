//! String functions. Positions count characters.

use super::super::value::Value::{Bool, Format, Int, List, Set, Text};
use super::super::value::{Budget, Evaluated, LACKING, Value, error};
use super::operators::to_text;
use crate::model::decode_base64;
use crate::validate::format;

pub fn call(name: &str, arguments: &[Value], budget: &mut Budget) -> Evaluated {
    match (name, arguments) {
        (".join", [List(items) | Set(items), rest @ ..]) => {
            let separator = if let [Text(separator)] = rest { separator } else { "" };
            budget.spend(items.iter().map(|item| 1 + item.weight() + separator.len() / 8).sum())?;
            let parts = items.iter().map(|item| to_text(&item.read()?)).collect::<Evaluated<Vec<_>>>()?;
            Ok(Value::text(&parts.join(separator)))
        }
        (".validate", [Format(format), Text(text)]) => {
            Ok(Value::optional(format_fault(format, text)?.map(|fault| List([Value::text(&fault)].into()))))
        }
        ("format.named", [Text(format)]) => {
            format_fault(format, "").map(|_| Value::optional(Some(Format(format.clone()))))
        }
        (_, []) => name.strip_prefix("format.").map(|format| Format(format.into())).ok_or(LACKING),
        (_, [Text(text), rest @ ..]) => method(name, text, rest, budget),
        (".startsWith" | ".endsWith" | ".contains" | ".matches", [Int(_), _]) => Err(error("an int is not a string")),
        _ => Err(LACKING),
    }
}

fn method(name: &str, text: &str, arguments: &[Value], budget: &mut Budget) -> Evaluated {
    let offset = |position: i64| {
        let mut offsets = text.char_indices().map(|(offset, _)| offset).chain([text.len()]);
        usize::try_from(position).ok().and_then(|n| offsets.nth(n)).ok_or_else(|| error("an index is out of range"))
    };
    let position = |offset: Option<usize>| Int(offset.map_or(-1, |offset| text[..offset].chars().count() as i64));
    Ok(match (name, arguments) {
        (".contains", [Text(part)]) => Bool(text.contains(&**part)),
        (".startsWith", [Text(part)]) => Bool(text.starts_with(&**part)),
        (".endsWith", [Text(part)]) => Bool(text.ends_with(&**part)),
        (".lowerAscii", []) => Value::text(&text.to_ascii_lowercase()),
        (".upperAscii", []) => Value::text(&text.to_ascii_uppercase()),
        (".trim", []) => Value::text(text.trim()),
        (".charAt", [Int(at)]) => Value::text(&text[offset(*at)?..].chars().take(1).collect::<String>()),
        (".indexOf", [Text(part)]) => position(text.find(&**part)),
        (".lastIndexOf", [Text(part)]) => position(text.rfind(&**part)),
        (".indexOf", [Text(part), Int(from)]) => {
            let from = offset(*from).map_err(|_| LACKING)?;
            position(text[from..].find(&**part).map(|found| from + found))
        }
        (".substring", [Int(start)]) => Value::text(&text[offset(*start)?..]),
        (".substring", [Int(start), Int(end)]) => Value::text(
            text.get(offset(*start)?..offset(*end)?).ok_or_else(|| error("a substring ends before it starts"))?,
        ),
        (".replace", [Text(from), Text(to), rest @ ..]) => {
            budget.spend((text.matches(&**from).count()).saturating_mul(1 + to.len() / 8))?;
            Value::text(&text.replacen(&**from, to, limit(rest)))
        }
        (".split", [Text(separator), rest @ ..]) => {
            budget.spend(text.matches(&**separator).count())?;
            match rest {
                [] if separator.is_empty() => List(text.split_inclusive(|_| true).map(Value::text).collect()),
                _ if separator.is_empty() => return Err(LACKING),
                _ => List(text.splitn(limit(rest), &**separator).map(Value::text).collect()),
            }
        }
        (".format", [List(values)]) => Value::text(&interpolate(text, values, budget)?),
        _ => return Err(LACKING),
    })
}

/// An optional count, where a negative one means no limit.
pub fn limit(arguments: &[Value]) -> usize {
    if let [Int(most)] = arguments { usize::try_from(*most).unwrap_or(usize::MAX) } else { usize::MAX }
}

fn interpolate(mut template: &str, values: &[Value], budget: &mut Budget) -> Evaluated<String> {
    budget.spend(values.iter().map(|value| 1 + value.weight()).sum())?;
    let (mut text, mut values) = (String::new(), values.iter());
    while let Some((before, after)) = template.split_once('%') {
        text.push_str(before);
        match after.bytes().next() {
            Some(b'%') => text.push('%'),
            Some(b's' | b'd') => text.push_str(&to_text(values.next().ok_or(LACKING)?)?),
            _ => return Err(LACKING),
        }
        template = &after[1..];
    }
    Ok(text + template)
}

fn format_fault(name: &str, text: &str) -> Evaluated<Option<String>> {
    let unless = |is_valid: bool| (!is_valid).then(|| format!("is not a valid {name}"));
    Ok(match name {
        "dns1123Label" => format::dns_label(text),
        "dns1123Subdomain" => format::dns_subdomain(text),
        "dns1035Label" => format::dns_1035_label(text),
        "dns1123LabelPrefix" | "dns1123SubdomainPrefix" | "dns1035LabelPrefix" => {
            let whole = text.strip_suffix('-').filter(|stem| !stem.is_empty()).map(|stem| format!("{stem}a"));
            format_fault(name.trim_end_matches("Prefix"), whole.as_deref().unwrap_or(text))?
        }
        "qualifiedName" => format::qualified_name(text),
        "labelValue" => format::label_value(text),
        "byte" => unless(decode_base64(text).is_some()),
        "date" => unless(super::timestamp(&format!("{text}T00:00:00Z")).is_some()),
        "datetime" => unless(super::timestamp(&text.to_ascii_uppercase()).is_some()),
        "uri" => unless(super::Url::parse(text)?.is_some()),
        "uuid" => {
            let digits = text.replace('-', "");
            unless(digits.len() == 32 && digits.bytes().all(|digit| digit.is_ascii_hexdigit()))
        }
        _ => return Err(LACKING),
    })
}
