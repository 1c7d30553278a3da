//! Writes a value as the file that it goes into would: its indentation, its quoting, its variables.

use serde_json::Value;

use super::{SourceNode, Variables};
use crate::template;
use crate::template::hole::{self, Piece};
use crate::text::{Indentation, yaml_string};
use crate::yaml::Style;

/// For text that goes in at one place of a file.
pub struct Formatter<'a> {
    pub near: SourceNode<'a>,
    pub offset: usize,
    pub variables: &'a Variables,
}

impl Formatter<'_> {
    fn dialect(&self) -> Option<template::Dialect> {
        self.near
            .dialect()
            .filter(|_| !self.near.tags().is_raw(self.offset))
    }

    fn prepare(&self, key: &str, value: &Value) -> Value {
        let mut value = value.clone();
        if self.dialect().is_some() {
            self.variables.fill(self.near.0.name(), key, &mut value);
        }
        value
    }

    /// Literal braces are escaped for the template language, and holes become its expressions.
    pub fn finish(&self, text: &str) -> String {
        match self.dialect() {
            Some(dialect) => template::with_expressions(text, dialect),
            None => hole::display(text).into_owned(),
        }
    }

    /// Lines that go into a long string, with our expressions for the namespaces in them.
    pub fn lines_of_text(&self, lines: &str) -> String {
        match self.dialect() {
            Some(_) => self.finish(&self.variables.in_text(lines)),
            None => self.finish(lines),
        }
    }

    /// Whole lines, each indented to this column. A hole for a key, with a null, becomes a line of Helm's `include`.
    pub fn block(&self, value: &Value, column: usize) -> String {
        let text = indentation_of(self.near).write(&self.prepare(self.near.0.name(), value));
        let indented = |line: &str| {
            let content = line.trim_start();
            let width = if line.is_empty() {
                0
            } else {
                column + line.len() - content.len()
            };
            match content.strip_suffix(": null").map(hole::pieces).as_deref() {
                Some([Piece::Hole(call)]) => {
                    format!(
                        "{:width$}{{{{- {} | nindent {width} }}}}\n",
                        "",
                        hole::decode(call)
                    )
                }
                _ => self.finish(&format!(
                    "{:margin$}{line}\n",
                    "",
                    margin = column.min(width)
                )),
            }
        };
        text.lines().map(indented).collect()
    }

    /// On one line, as it can stand in brackets. `like` is the style of the scalar that it replaces.
    pub fn inline(&self, key: &str, value: &Value, like: Style) -> String {
        self.finish(&self.flow(&self.prepare(key, value), like))
    }

    fn flow(&self, value: &Value, like: Style) -> String {
        let root = self.near.0.document().root();
        // The JSON inside a string does not start its file, so it is known by the quotes on its keys.
        let first_key = root.entries().next().and_then(|(_, value)| value.key());
        let has_quoted_keys = first_key.is_some_and(|key| key.style() == Style::DoubleQuoted);
        let is_json = root.style() == Style::Flow
            && (has_quoted_keys || self.near.text().trim_start().starts_with('{'));
        let is_printable = |text: &str| text.chars().all(|c| c == ' ' || c.is_ascii_graphic());
        let keeps_single_quotes =
            like == Style::SingleQuoted && value.as_str().is_some_and(is_printable);
        let nested = |value| self.flow(value, Style::Flow);
        let item = |value: &Value| {
            self.flow(
                value,
                if value.is_string() && like != Style::Plain {
                    like
                } else {
                    Style::Flow
                },
            )
        };
        match value {
            Value::Array(items) => format!(
                "[{}]",
                items.iter().map(item).collect::<Vec<_>>().join(", ")
            ),
            Value::Object(entries) => {
                let entry = |(key, value): (&String, _)| {
                    format!(
                        "{}: {}",
                        self.flow(&key.as_str().into(), Style::Flow),
                        nested(value)
                    )
                };
                format!(
                    "{{{}}}",
                    entries.iter().map(entry).collect::<Vec<_>>().join(", ")
                )
            }
            Value::String(text) => match yaml_string(text) {
                written if written.contains('\\') && written != *text && !keeps_single_quotes => {
                    written.into_owned()
                }
                _ if like == Style::SingleQuoted && !is_json => {
                    format!("'{}'", text.replace('\'', "''"))
                }
                _ if is_json
                    || like == Style::DoubleQuoted
                    || like == Style::Flow && text.contains([':', '?']) =>
                {
                    value.to_string()
                }
                written => written.into_owned(),
            },
            other => other.to_string(),
        }
    }
}

/// How the document around a node is laid out, or failing that its file. Only their starts are read.
fn indentation_of(source: SourceNode<'_>) -> Indentation {
    const SAMPLE: usize = 200;
    let step_to = |is_list: bool| {
        let nested = source
            .0
            .document()
            .root()
            .descendants()
            .take(2 * SAMPLE)
            .map(SourceNode);
        let mut nested =
            nested.filter(|node| node.0.style() == Style::Block && node.0.is_list() == is_list);
        nested.find_map(|node| {
            let first = node
                .0
                .entries()
                .map(|(_, value)| value)
                .chain(node.0.items())
                .next()
                .map(SourceNode)?;
            node.column(first.entry().start)
                .checked_sub(node.column(node.key()?.range().start))
        })
    };
    let in_file = || {
        let lines = source.text().lines().take(SAMPLE);
        let (key, item) = lines
            .clone()
            .zip(lines.skip(1))
            .find(|(key, item)| key.ends_with(':') && item.trim_start().starts_with("- "))?;
        item.find('-')?
            .checked_sub(key.find(|c: char| !matches!(c, ' ' | '-'))?)
    };
    Indentation {
        map: step_to(false).filter(|step| *step > 0).unwrap_or(2),
        list: step_to(true).or_else(in_file).unwrap_or(0),
    }
}
