//! The filters and tests that Ansible has, and minijinja lacks or gives another meaning.

use std::borrow::Cow;

use minijinja::value::{Kwargs, Rest, ValueKind, ValueOrKwargs};
use minijinja::{Environment, Error, ErrorKind, State, Value, filters};
use regex::{Regex, RegexBuilder};
use serde_json::Value as Json;
use sha2::{Digest, Sha256, Sha512};

use super::dump::{self, JsonStyle, YamlStyle};
use super::size;
use crate::template::convert;

type Result<T> = std::result::Result<T, Error>;

/// An error leaves the expression a hole, so an option that is not handled must end in one.
pub fn failed() -> Error {
    ErrorKind::InvalidOperation.into()
}

pub fn add_to(environment: &mut Environment<'static>) {
    add_formats(environment);
    add_strings(environment);
    add_collections(environment);
    environment.add_filter("bool", |value: &Value| {
        matches!(
            value.to_string().to_ascii_lowercase().as_str(),
            "true" | "yes" | "on" | "1"
        )
    });
    environment.add_filter(
        "ternary",
        |test: &Value, yes: Value, no: Value, none: Option<Value>| match none {
            Some(none) if test.is_none() => none,
            _ if test.is_true() => yes,
            _ => no,
        },
    );
    environment.add_filter("mandatory", |value: Value| value);
    // These can put one argument in many places.
    let sharing = [
        ("map", Value::from_function(filters::map)),
        ("batch", Value::from_function(filters::batch)),
        ("slice", Value::from_function(filters::slice)),
        ("groupby", Value::from_function(filters::groupby)),
    ];
    for (name, filter) in sharing {
        environment.add_filter(
            name,
            move |state: &mut State, arguments: Rest<ValueOrKwargs>| {
                let arguments = arguments.into_values();
                let count = arguments
                    .get(1)
                    .and_then(Value::as_usize)
                    .unwrap_or_default();
                size::check_bytes(count.saturating_mul(size_of::<Value>()))?;
                let result = filter.call(state, &arguments)?;
                size::check([&result]).map(|()| result)
            },
        );
    }
}

fn add_formats(environment: &mut Environment<'static>) {
    environment.add_filter("to_json", |value: &Value, options: Kwargs| {
        to_json(value, None, false, &options)
    });
    environment.add_filter(
        "to_nice_json",
        |value: &Value, indent: Option<usize>, options: Kwargs| {
            to_json(value, indent.or(Some(4)), true, &options)
        },
    );
    environment.add_filter(
        "tojson",
        |value: &Value, indent: Option<usize>, options: Kwargs| {
            let escape =
                |text: String, c: char| text.replace(c, &format!("\\u{:04x}", u32::from(c)));
            Ok("<>&'"
                .chars()
                .fold(to_json(value, indent, true, &options)?, escape))
        },
    );
    environment.add_filter("to_yaml", |value: &Value, options: Kwargs| {
        to_yaml(value, 2, None, &options)
    });
    environment.add_filter(
        "to_nice_yaml",
        |value: &Value, indent: Option<usize>, options: Kwargs| {
            to_yaml(value, indent.unwrap_or(4), Some(false), &options)
        },
    );
    environment.add_filter("from_json", |text: &str| {
        size::check_bytes(text.len() * 16)?;
        serde_json::from_str(text)
            .map(|json| convert::from_json(&json))
            .map_err(|_| failed())
    });
    environment.add_filter("from_yaml", |text: &str| {
        size::check_bytes(text.len() * 16)?;
        // Aliases multiply, so a text with an anchor stays a hole.
        let json = (!text.contains('&'))
            .then(|| serde_yaml::from_str(text).ok())
            .flatten();
        json.map(|json| convert::from_json(&json))
            .ok_or_else(failed)
    });
    environment.add_filter("b64encode", |text: &str| convert::encode_base64(text));
    environment.add_filter("b64decode", |text: &str| {
        convert::decode_base64(text).ok_or_else(failed)
    });
    environment.add_filter("hash", |text: &str, algorithm: &str| {
        let digest = match algorithm {
            "sha256" => Sha256::digest(text).to_vec(),
            "sha512" => Sha512::digest(text).to_vec(),
            _ => return Err(failed()),
        };
        Ok(digest
            .iter()
            .map(|byte| format!("{byte:02x}"))
            .collect::<String>())
    });
}

fn data(value: &Value, sort_keys: bool, options: &Kwargs) -> Result<Json> {
    size::check([value])?;
    let mut json = convert::to_json(value).ok_or_else(failed)?;
    if options
        .get::<Option<bool>>("sort_keys")?
        .unwrap_or(sort_keys)
    {
        json.sort_all_objects();
    }
    Ok(json)
}

fn to_json(
    value: &Value,
    indent: Option<usize>,
    sort_keys: bool,
    options: &Kwargs,
) -> Result<String> {
    let indent = options.get::<Option<usize>>("indent")?.or(indent);
    let (comma, colon) = match options.get::<Option<Value>>("separators")? {
        Some(pair) => (
            pair.get_item_by_index(0)?.to_string(),
            pair.get_item_by_index(1)?.to_string(),
        ),
        None => (
            if indent.is_some() { "," } else { ", " }.to_owned(),
            ": ".to_owned(),
        ),
    };
    let ensure_ascii = options.get::<Option<bool>>("ensure_ascii")?.unwrap_or(true);
    let mut text = String::new();
    dump::json(
        &data(value, sort_keys, options)?,
        &JsonStyle {
            indent,
            comma,
            colon,
            ensure_ascii,
        },
        0,
        &mut text,
    )?;
    options.assert_all_used().map(|()| text)
}

fn to_yaml(value: &Value, indent: usize, flow: Option<bool>, options: &Kwargs) -> Result<String> {
    let indent = options.get::<Option<usize>>("indent")?.unwrap_or(indent);
    let flow = options.get::<Option<bool>>("default_flow_style")?.or(flow);
    let start = if options.get::<Option<bool>>("explicit_start")? == Some(true) {
        "---\n"
    } else {
        ""
    };
    options.get::<Option<Value>>("width")?;
    let style = YamlStyle {
        indent: if (2..10).contains(&indent) { indent } else { 2 },
        flow,
    };
    let text = dump::yaml(&data(value, true, options)?, &style)?;
    options.assert_all_used().map(|()| format!("{start}{text}"))
}

fn add_strings(environment: &mut Environment<'static>) {
    environment.add_filter("quote", |value: &Value| shell_quote(value.to_string()));
    environment.add_filter("basename", |path: &str| {
        path.rsplit('/').next().unwrap_or_default().to_owned()
    });
    environment.add_filter("dirname", |path: &str| {
        let head = &path[..path.rfind('/').map_or(0, |slash| slash + 1)];
        Some(head.trim_end_matches('/'))
            .filter(|folder| !folder.is_empty())
            .unwrap_or(head)
            .to_owned()
    });
    environment.add_filter("center", |text: &str, width: Option<usize>| {
        let width = width.unwrap_or(80);
        size::check_bytes(width)?;
        let margin = width.saturating_sub(text.chars().count());
        let left = margin / 2 + (margin & width & 1);
        Ok(format!(
            "{}{text}{}",
            " ".repeat(left),
            " ".repeat(margin - left)
        ))
    });
    environment.add_filter("indent", indent);
    environment.add_filter("regex_replace", regex_replace);
    environment.add_filter(
        "regex_search",
        |text: &str, pattern: &str, options: Kwargs| {
            Ok(regex(pattern, &options)?
                .find(text)
                .map_or(Value::from(()), |found| found.as_str().into()))
        },
    );
    for name in ["search", "regex", "match"] {
        environment.add_test(
            name,
            move |text: &str, pattern: &str, options: Kwargs| -> Result<bool> {
                Ok(regex(pattern, &options)?
                    .find(text)
                    .is_some_and(|found| name != "match" || found.start() == 0))
            },
        );
    }
}

/// Unlike minijinja's, this keeps a final line break.
fn indent(
    text: Cow<'_, str>,
    width: Option<usize>,
    first: Option<bool>,
    blank: Option<bool>,
    options: Kwargs,
) -> Result<String> {
    let width = options
        .get::<Option<usize>>("width")?
        .or(width)
        .unwrap_or(4);
    let first = options.get::<Option<bool>>("first")?.or(first) == Some(true);
    let blank = options.get::<Option<bool>>("blank")?.or(blank) == Some(true);
    options.assert_all_used()?;
    size::check_bytes(width.saturating_mul(text.split('\n').count()))?;
    let (margin, mut indented) = (" ".repeat(width), String::new());
    for (index, line) in text.split('\n').enumerate() {
        let is_indented = if index == 0 {
            first
        } else {
            blank || !line.is_empty()
        };
        indented.extend([
            if index > 0 { "\n" } else { "" },
            if is_indented { &margin } else { "" },
            line,
        ]);
    }
    Ok(indented)
}

fn shell_quote(text: String) -> String {
    if !text.is_empty()
        && text
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "@%+=:,./-_".contains(c))
    {
        return text;
    }
    format!("'{}'", text.replace('\'', r#"'"'"'"#))
}

fn regex(pattern: &str, options: &Kwargs) -> Result<Regex> {
    let flag = |name| {
        options
            .get::<Option<bool>>(name)
            .map(Option::unwrap_or_default)
    };
    let mut builder = RegexBuilder::new(pattern);
    builder
        .case_insensitive(flag("ignorecase")?)
        .multi_line(flag("multiline")?)
        .size_limit(1 << 20);
    options.assert_all_used()?;
    builder.build().map_err(|_| failed())
}

fn regex_replace(text: &str, pattern: &str, new: Option<&str>, options: Kwargs) -> Result<String> {
    let new = new.unwrap_or_default();
    // Ansible reads a backslash in a string one way in a template and another in a variable. Python also differs from
    // the regex crate on an empty match after another.
    let regex = regex(pattern, &options)?;
    if new.contains(|c: char| c.is_control() && c != '\n')
        || pattern.contains('\\') && !regex.is_match(text)
    {
        return Err(failed());
    }
    if regex.is_match("") && !pattern.starts_with('^') && pattern != "$" {
        return Err(failed());
    }
    let mut parts = new.split('\\').map(|part| part.replace('$', "$$"));
    let mut replacement = parts.next().unwrap_or_default();
    for part in parts {
        let named = part
            .strip_prefix("g<")
            .and_then(|rest| rest.split_once('>'));
        let numbered = part
            .starts_with(|c: char| c.is_ascii_digit())
            .then(|| part.split_at(1));
        let (group, rest) = named.or(numbered).ok_or_else(failed)?;
        replacement += &format!("${{{group}}}{rest}");
    }
    let copies = text.len().saturating_mul(new.matches('\\').count());
    size::check_bytes(
        regex
            .find_iter(text)
            .count()
            .saturating_mul(new.len())
            .saturating_add(copies),
    )?;
    Ok(regex.replace_all(text, replacement).into_owned())
}

fn add_collections(environment: &mut Environment<'static>) {
    environment.add_filter("combine", |first: Value, others: Rest<ValueOrKwargs>| {
        let mut maps = vec![first];
        maps.extend(others.into_values());
        let options = maps
            .pop_if(|last| last.is_kwargs())
            .map(Kwargs::try_from)
            .transpose()?;
        let recursive = options
            .as_ref()
            .map_or(Ok(None), |options| options.get::<Option<bool>>("recursive"))?;
        options.as_ref().map_or(Ok(()), Kwargs::assert_all_used)?;
        let empty = Value::from_pairs(Vec::<(Value, Value)>::new());
        flatten(&maps.into(), 1)?
            .iter()
            .try_fold(empty, |all, map| {
                combine(&all, map, recursive == Some(true))
            })
    });
    environment.add_filter(
        "dict2items",
        |map: &Value, options: Kwargs| -> Result<Vec<Value>> {
            let [key_name, value_name] = item_names(&options)?;
            let item = |(key, value)| {
                Value::from_pairs([(key_name.clone(), key), (value_name.clone(), value)])
            };
            Ok(entries(map)?.into_iter().map(item).collect())
        },
    );
    environment.add_filter(
        "items2dict",
        |items: Vec<Value>, options: Kwargs| -> Result<Value> {
            let [key_name, value_name] = item_names(&options)?;
            let entry = |item: &Value| Ok((item.get_item(&key_name)?, item.get_item(&value_name)?));
            Ok(Value::from_pairs(
                items.iter().map(entry).collect::<Result<Vec<_>>>()?,
            ))
        },
    );
    environment.add_filter(
        "flatten",
        |list: &Value, levels: Option<usize>, options: Kwargs| {
            let levels = options.get::<Option<usize>>("levels")?.or(levels);
            options
                .assert_all_used()
                .and_then(|()| flatten(list, levels.unwrap_or(usize::MAX)))
        },
    );
}

fn item_names(options: &Kwargs) -> Result<[Value; 2]> {
    let name = |option, default: &str| {
        options
            .get::<Option<Value>>(option)
            .map(|name| name.unwrap_or(default.into()))
    };
    let names = [name("key_name", "key")?, name("value_name", "value")?];
    // Each item gets a copy, so a long name would multiply.
    let is_short = |name: &Value| name.as_str().is_some_and(|name| name.len() < 64);
    if names.iter().all(is_short) {
        Ok(names)
    } else {
        Err(failed())
    }
}

fn entries(map: &Value) -> Result<Vec<(Value, Value)>> {
    if map.kind() != ValueKind::Map {
        return Err(failed());
    }
    map.try_iter()?
        .map(|key| map.get_item(&key).map(|value| (key, value)))
        .collect()
}

fn combine(base: &Value, overlay: &Value, recursive: bool) -> Result<Value> {
    let mut all = entries(base)?;
    for (key, value) in entries(overlay)? {
        let old = base.get_item(&key)?;
        let merges = recursive && old.kind() == ValueKind::Map && value.kind() == ValueKind::Map;
        all.push((
            key,
            if merges {
                combine(&old, &value, true)?
            } else {
                value
            },
        ));
    }
    Ok(Value::from_pairs(all))
}

fn flatten(list: &Value, levels: usize) -> Result<Vec<Value>> {
    let mut flat = Vec::new();
    for item in list
        .as_object()
        .ok_or_else(failed)
        .and_then(|_| list.try_iter())?
    {
        match item.kind() {
            ValueKind::Seq | ValueKind::Iterable if levels > 0 => {
                flat.extend(flatten(&item, levels - 1)?)
            }
            ValueKind::None => {}
            _ => flat.push(item),
        }
    }
    Ok(flat)
}
