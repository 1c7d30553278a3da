//! String functions. Positions count characters.

use super::super::value::Value::{Bool, Format, Int, List, Set, Text};
use super::super::value::{Budget, Evaluated, LACKING, Value, error};
use super::conversions::to_text;
use super::formatting::interpolate;
use crate::model::decode_base64;
use crate::validate::format;

pub const FORMATS: [&str; 13] = [
    "dns1123Label",
    "dns1123Subdomain",
    "dns1035Label",
    "dns1123LabelPrefix",
    "dns1123SubdomainPrefix",
    "dns1035LabelPrefix",
    "qualifiedName",
    "labelValue",
    "uri",
    "uuid",
    "byte",
    "date",
    "datetime",
];

pub fn call(name: &str, arguments: &[Value], budget: &mut Budget) -> Evaluated {
    match (name, arguments) {
        (".join", [List(items) | Set(items, _), rest @ ..]) => {
            let separator = if let [Text(separator)] = rest {
                separator
            } else {
                ""
            };
            budget.spend(
                items
                    .iter()
                    .map(|item| 1 + item.weight() + separator.len() / 8)
                    .sum(),
            )?;
            let parts = items
                .iter()
                .map(|item| to_text(&item.read()?))
                .collect::<Evaluated<Vec<_>>>()?;
            Ok(Value::text(&parts.join(separator)))
        }
        (".validate", [Format(format), Text(text)]) => Ok(Value::optional(
            format_fault(format, text)?.map(|fault| List([Value::text(&fault)].into())),
        )),
        ("format.named", [Text(format)]) => Ok(Value::optional(
            FORMATS.contains(&&**format).then(|| Format(format.clone())),
        )),
        (_, []) => name
            .strip_prefix("format.")
            .map(|format| Format(format.into()))
            .ok_or(LACKING),
        (_, [Text(text), rest @ ..]) => method(name, text, rest, budget),
        _ => Err(LACKING),
    }
}

fn method(name: &str, text: &str, arguments: &[Value], budget: &mut Budget) -> Evaluated {
    let offset = |position: i64| {
        let mut offsets = text
            .char_indices()
            .map(|(offset, _)| offset)
            .chain([text.len()]);
        usize::try_from(position)
            .ok()
            .and_then(|n| offsets.nth(n))
            .ok_or_else(|| error("an index is out of range"))
    };
    let position = |offset: Option<usize>| {
        Int(offset.map_or(-1, |offset| text[..offset].chars().count() as i64))
    };
    Ok(match (name, arguments) {
        (".contains", [Text(part)]) => Bool(text.contains(&**part)),
        (".startsWith", [Text(part)]) => Bool(text.starts_with(&**part)),
        (".endsWith", [Text(part)]) => Bool(text.ends_with(&**part)),
        (".lowerAscii", []) => Value::text(&text.to_ascii_lowercase()),
        (".upperAscii", []) => Value::text(&text.to_ascii_uppercase()),
        (".trim", []) => Value::text(text.trim()),
        (".charAt", [Int(at)]) => {
            Value::text(&text[offset(*at)?..].chars().take(1).collect::<String>())
        }
        (".indexOf", [Text(part)]) => position(text.find(&**part)),
        (".lastIndexOf", [Text(part)]) => position(text.rfind(&**part)),
        (".indexOf" | ".lastIndexOf", [Text(part), Int(from)]) if part.is_empty() => Int(*from),
        (".indexOf" | ".lastIndexOf", [Text(_), Int(from)])
            if *from >= text.chars().count() as i64 =>
        {
            Int(-1)
        }
        (".indexOf", [Text(part), Int(from)]) => {
            let from = offset(*from)?;
            position(text[from..].find(&**part).map(|found| from + found))
        }
        (".lastIndexOf", [Text(part), Int(from)]) => {
            offset(*from)?;
            let end = offset(from + part.chars().count() as i64).unwrap_or(text.len());
            position(text[..end].rfind(&**part))
        }
        ("strings.quote", []) => Value::text(&quote(text)),
        (".substring", [Int(start)]) => Value::text(&text[offset(*start)?..]),
        (".substring", [Int(start), Int(end)]) => Value::text(
            text.get(offset(*start)?..offset(*end)?)
                .ok_or_else(|| error("a substring ends before it starts"))?,
        ),
        (".replace", [Text(from), Text(to), rest @ ..]) => {
            budget.spend((text.matches(&**from).count()).saturating_mul(1 + to.len() / 8))?;
            Value::text(&text.replacen(&**from, to, limit(rest)))
        }
        (".split", [Text(separator), rest @ ..]) => {
            budget.spend(text.matches(&**separator).count())?;
            if !separator.is_empty() {
                return Ok(List(
                    text.splitn(limit(rest), &**separator)
                        .map(Value::text)
                        .collect(),
                ));
            }
            let starts: Vec<usize> = text
                .char_indices()
                .map(|(start, _)| start)
                .take(limit(rest))
                .collect();
            let ends = starts.iter().copied().skip(1).chain([text.len()]);
            List(
                starts
                    .iter()
                    .zip(ends)
                    .map(|(start, end)| Value::text(&text[*start..end]))
                    .collect(),
            )
        }
        (".format", [List(values) | Set(values, _)]) => {
            Value::text(&interpolate(text, values, budget)?)
        }
        _ => return Err(LACKING),
    })
}

/// An optional count, where a negative one means no limit.
pub fn limit(arguments: &[Value]) -> usize {
    if let [Int(most)] = arguments {
        usize::try_from(*most).unwrap_or(usize::MAX)
    } else {
        usize::MAX
    }
}

pub fn quote(text: &str) -> String {
    let mut quoted = String::from('"');
    for character in text.chars() {
        match "\x07\x08\x0c\n\r\t\x0b\\\"".find(character) {
            Some(index) => quoted.extend(['\\', b"abfnrtv\\\""[index].into()]),
            None => quoted.push(character),
        }
    }
    quoted + "\""
}

fn format_fault(name: &str, text: &str) -> Evaluated<Option<String>> {
    let unless = |is_valid: bool| (!is_valid).then(|| format!("is not a valid {name}"));
    Ok(match name {
        "dns1123Label" => format::dns_label(text),
        "dns1123Subdomain" => format::dns_subdomain(text),
        "dns1035Label" => format::dns_1035_label(text),
        "dns1123LabelPrefix" | "dns1123SubdomainPrefix" | "dns1035LabelPrefix" => {
            let whole = text
                .strip_suffix('-')
                .filter(|stem| !stem.is_empty())
                .map(|stem| format!("{stem}a"));
            format_fault(
                name.trim_end_matches("Prefix"),
                whole.as_deref().unwrap_or(text),
            )?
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
