//! JSON and YAML text as Python's `json` and PyYAML lay it out.

use std::fmt::Write;

use minijinja::Error;
use serde_json::Value as Json;

use super::size::check_bytes;
use crate::yaml::{Kind, plain_kind};

pub struct JsonStyle {
    pub indent: Option<usize>,
    pub comma: String,
    pub colon: String,
    pub ensure_ascii: bool,
}

pub fn json(value: &Json, style: &JsonStyle, depth: usize, text: &mut String) -> Result<(), Error> {
    let (brackets, entries): (_, Vec<_>) = match value {
        Json::Array(items) if !items.is_empty() => {
            (['[', ']'], items.iter().map(|item| (None, item)).collect())
        }
        Json::Object(map) if !map.is_empty() => (
            ['{', '}'],
            map.iter().map(|(key, item)| (Some(key), item)).collect(),
        ),
        _ => {
            for c in value.to_string().chars() {
                if c.is_ascii() || !style.ensure_ascii {
                    text.push(c);
                } else {
                    c.encode_utf16(&mut [0; 2])
                        .iter()
                        .for_each(|unit| _ = write!(text, "\\u{unit:04x}"));
                }
            }
            return check_bytes(text.len());
        }
    };
    let break_line = |depth: usize, text: &mut String| {
        style.indent.map_or(Ok(()), |indent| {
            new_line(indent.saturating_mul(depth), text)
        })
    };
    text.push(brackets[0]);
    for (index, (key, item)) in entries.into_iter().enumerate() {
        if index > 0 {
            *text += &style.comma;
        }
        break_line(depth + 1, text)?;
        if let Some(key) = key {
            json(&key.as_str().into(), style, depth, text)?;
            *text += &style.colon;
        }
        json(item, style, depth + 1, text)?;
    }
    break_line(depth, text)?;
    text.push(brackets[1]);
    Ok(())
}

fn new_line(column: usize, text: &mut String) -> Result<(), Error> {
    check_bytes(text.len().saturating_add(column))?;
    text.push('\n');
    text.extend(std::iter::repeat_n(' ', column));
    Ok(())
}

pub struct YamlStyle {
    pub indent: usize,
    /// With `None`, only a collection of scalars goes in brackets.
    pub flow: Option<bool>,
}

/// Long lines are not folded, which changes nothing that a YAML reader sees.
pub fn yaml(value: &Json, style: &YamlStyle) -> Result<String, Error> {
    let mut text = String::new();
    block(value, style, 0, &mut text)?;
    Ok(text + "\n")
}

fn is_block(value: &Json, style: &YamlStyle) -> bool {
    let is_nested = |item: &Json| item.is_array() || item.is_object();
    let (is_empty, has_nested) = match value {
        Json::Array(items) => (items.is_empty(), items.iter().any(is_nested)),
        Json::Object(map) => (map.is_empty(), map.values().any(is_nested)),
        _ => return false,
    };
    !is_empty && style.flow.map_or(has_nested, |flow| !flow)
}

fn block(value: &Json, style: &YamlStyle, column: usize, text: &mut String) -> Result<(), Error> {
    match value {
        Json::Array(items) if is_block(value, style) => {
            for (index, item) in items.iter().enumerate() {
                if index > 0 {
                    new_line(column, text)?;
                }
                let _ = write!(
                    text,
                    "{:1$}",
                    "-",
                    if is_block(item, style) {
                        style.indent
                    } else {
                        2
                    }
                );
                block(item, style, column + style.indent, text)?;
            }
        }
        Json::Object(map) if is_block(value, style) => {
            for (index, (key, item)) in map.iter().enumerate() {
                if index > 0 {
                    new_line(column, text)?;
                }
                *text += &(string(key, false) + ":");
                let column = if item.is_array() {
                    column
                } else {
                    column + style.indent
                };
                if is_block(item, style) {
                    new_line(column, text)?
                } else {
                    text.push(' ')
                }
                block(item, style, column, text)?;
            }
        }
        _ => *text += &flow(value, false),
    }
    Ok(())
}

fn flow(value: &Json, in_flow: bool) -> String {
    match value {
        Json::Array(items) => format!(
            "[{}]",
            items
                .iter()
                .map(|item| flow(item, true))
                .collect::<Vec<_>>()
                .join(", ")
        ),
        Json::Object(map) => {
            let entries = map
                .iter()
                .map(|(key, item)| format!("{}: {}", string(key, true), flow(item, true)));
            format!("{{{}}}", entries.collect::<Vec<_>>().join(", "))
        }
        Json::String(text) => string(text, in_flow),
        _ => value.to_string(),
    }
}

fn string(text: &str, in_flow: bool) -> String {
    if text.contains(char::is_control) {
        return Json::from(text).to_string();
    }
    let starts_with_indicator = text.starts_with(|c| "#,[]{}&*!|>'\"%@` ".contains(c))
        || ["---", "...", "- ", "? "]
            .iter()
            .any(|start| text.starts_with(start))
        || matches!(text, "-" | "?" | "=" | "<<");
    // PyYAML leaves `y` and `n` bare, though kubectl then reads a boolean.
    let is_typed = plain_kind(text) != Kind::String && !matches!(text, "y" | "Y" | "n" | "N");
    let needs_quotes = is_typed
        || text.len() == 10 && text.parse::<jiff::civil::Date>().is_ok()
        || starts_with_indicator
        || text.ends_with([' ', ':'])
        || text.contains(": ")
        || text.contains(" #")
        || in_flow && text.contains([',', '?', '[', ']', '{', '}', ':']);
    if needs_quotes {
        format!("'{}'", text.replace('\'', "''"))
    } else {
        text.to_owned()
    }
}
