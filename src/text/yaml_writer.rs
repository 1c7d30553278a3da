//! Writes values as block YAML that kubectl reads back the same. YAML 1.2 writers leave `on` and `0755` unquoted.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::printable;
use crate::yaml::{Kind, plain_kind};

/// Ends with a line break. Lists stand level with their key.
pub fn to_yaml(value: &Value) -> String {
    Indentation { map: 2, list: 0 }.write(value)
}

/// How far a nested mapping, and a nested list's dashes, stand from their key.
#[derive(Clone, Copy)]
pub struct Indentation {
    pub map: usize,
    pub list: usize,
}

impl Indentation {
    pub fn write(self, value: &Value) -> String {
        let mut text = String::new();
        write(value, 0, self, &mut text);
        text
    }
}

fn write(value: &Value, indent: usize, steps: Indentation, text: &mut String) {
    let start_line = |text: &mut String| {
        if text.ends_with('\n') {
            text.extend(std::iter::repeat_n(' ', indent));
        }
    };
    match value {
        Value::Object(entries) if !entries.is_empty() => {
            for (key, value) in entries {
                start_line(text);
                text.extend([&yaml_string(key), ":"]);
                let (separator, step) = match value {
                    Value::Object(entries) if !entries.is_empty() => ('\n', steps.map),
                    Value::Array(items) if !items.is_empty() => ('\n', steps.list),
                    _ => (' ', steps.map),
                };
                text.push(separator);
                write(value, indent + step, steps, text);
            }
        }
        Value::Array(items) if !items.is_empty() => {
            for item in items {
                start_line(text);
                text.push_str("- ");
                write(item, indent + 2, steps, text);
            }
        }
        Value::String(lines) if indent > 0 && fits_a_block(lines) => {
            text.push_str(if lines.ends_with('\n') { "|\n" } else { "|-\n" });
            for line in lines.lines() {
                if !line.is_empty() {
                    start_line(text);
                }
                text.extend([line, "\n"]);
            }
        }
        Value::String(string) => text.extend([&yaml_string(string), "\n"]),
        other => text.extend([&other.to_string(), "\n"]),
    }
}

fn fits_a_block(text: &str) -> bool {
    text.trim_end().contains('\n')
        && !text.starts_with([' ', '\n', '\t'])
        && !text.ends_with("\n\n")
        && text
            .split('\n')
            .all(|line| !line.ends_with(' ') && printable(line) == line)
}

/// Whether kustomize, Ansible or another YAML 1.1 reader makes a date or a number of what kubectl takes for a string.
fn is_typed_by_other_readers(text: &str) -> bool {
    static TYPED: LazyLock<Regex> = LazyLock::new(|| {
        let date = r"[0-9]{4}-[0-9]{1,2}-[0-9]{1,2}([Tt ].*)?";
        let number = r"[0-9][0-9_]*(:[0-5]?[0-9])*(\.[0-9_]*)?([eE][-+]?[0-9]+)?|\.[0-9_]+|0[box][0-9a-fA-F_]+";
        Regex::new(&format!("^({date}|{number})$")).expect("it is valid")
    });
    text.starts_with(|c: char| c.is_ascii_digit() || c == '.') && TYPED.is_match(text)
}

/// A string on one line, quoted only where it must be.
pub fn yaml_string(text: &str) -> Cow<'_, str> {
    // A template expression is taken to stand for a word.
    let is_safe = |c: char| {
        c.is_alphanumeric()
            || matches!(c, '\u{FDD0}' | '\u{FDD1}')
            || " _./-=+@()$%*:;'<>^~?!&|\\".contains(c)
    };
    let starts_well = text
        .starts_with(|c: char| c.is_alphanumeric() || "_./$(^\u{FDD0}".contains(c))
        || text.starts_with("--");
    let is_plain = starts_well
        && text.chars().all(is_safe)
        && !text.ends_with([' ', ':'])
        && !text.contains(": ")
        && !text.starts_with("---")
        && !text.starts_with("...")
        && plain_kind(text) == Kind::String
        && !is_typed_by_other_readers(text);
    if is_plain {
        return text.into();
    }
    let mut quoted = String::with_capacity(text.len() + 2);
    for c in Value::from(text).to_string().chars() {
        match printable(c.encode_utf8(&mut [0; 4])) {
            Cow::Borrowed(_) if !matches!(c, '\u{FEFF}' | '\u{FFFE}' | '\u{FFFF}') => {
                quoted.push(c)
            }
            _ => quoted += &format!("\\u{:04X}", u32::from(c)),
        }
    }
    quoted.into()
}
