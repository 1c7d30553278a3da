//! Tells which values a chart offers its users: those with a default, and those that it shows in a comment of
//! `values.yaml`, its schema, its README or its other values files.

use std::path::Path;

use super::chart::{CHART, DEFAULT_VALUES};
use super::files::{is_crd, is_template};
use super::inputs::Inputs;
use crate::model::Node;
use crate::text::indentation;

pub struct OfferedValues<'a> {
    inputs: &'a Inputs<'a>,
    defaults: Node<'a>,
    /// The text of `values.yaml`.
    text: &'a str,
}

impl<'a> OfferedValues<'a> {
    /// `None` for a chart with no `values.yaml`.
    pub fn of(inputs: &'a Inputs<'a>) -> Option<Self> {
        let defaults = inputs.layers.defaults()?.root();
        let mut files = inputs.files.texts();
        let (_, file) = files.find(|(path, _)| *path == Path::new(DEFAULT_VALUES))?;

        Some(Self {
            inputs,
            defaults,
            text: &file.text,
        })
    }

    pub fn default_at(&self, keys: &[&str]) -> Option<Node<'a>> {
        keys.iter()
            .try_fold(self.defaults, |node, key| node.find(key))
    }

    /// Whether there is any sign that users are meant to set this value.
    pub fn has(&self, keys: &[&str]) -> bool {
        let Some((key, parent)) = keys.split_last() else {
            return true;
        };
        if self.inputs.layers.all_at(keys).next().is_some() {
            return true;
        }

        let dotted = keys.join(".");
        let as_yaml = format!("{key}:");
        let mut comments = self.lines_of(parent).filter(|line| is_comment(line));
        let is_named_in_full = !parent.is_empty() && has_name(self.text, &dotted);
        if is_named_in_full || comments.any(|line| has_name(line, &as_yaml)) {
            return true;
        }

        for (path, file) in self.inputs.chart.files.texts() {
            let is_other = path.starts_with("charts") || is_template(path) || is_crd(path);
            if is_other || path == Path::new(DEFAULT_VALUES) || path == Path::new(CHART) {
                continue;
            }

            let is_shown = match path.extension().and_then(|it| it.to_str()) {
                Some("json") => file.text.contains(&format!("\"{key}\"")),
                Some("yaml" | "yml") => has_name(&file.text, &as_yaml),
                _ => has_name(&file.text, &dotted),
            };
            if is_shown {
                return true;
            }
        }
        false
    }

    /// The keys of a mapping in `values.yaml`, with those that are commented out.
    pub fn keys_in(&self, parent: &[&str]) -> Vec<&'a str> {
        let Some(mapping) = self.default_at(parent) else {
            return Vec::new();
        };
        let mut keys: Vec<&str> = mapping.entries().map(|(key, _)| key).collect();

        let first_key = mapping.entries().next().and_then(|(_, value)| value.key());
        let column = first_key.map(|key| self.column_of(key));
        for line in self.lines_of(parent) {
            if column.is_none_or(|column| column == indentation(line)) {
                keys.extend(commented_key(line));
            }
        }
        keys
    }

    /// The lines below a key, up to the next key that is not inside it.
    fn lines_of(&self, keys: &[&str]) -> impl Iterator<Item = &'a str> + use<'a> {
        let key = self.default_at(keys).and_then(Node::key);
        let column = key.map(|key| self.column_of(key));
        let start = key.map_or(0, |key| key.place().range().start);

        let rest = self.text.get(start..).unwrap_or_default();
        let lines = rest.lines().skip(usize::from(key.is_some()));
        lines.take_while(move |line| {
            let is_inside = column.is_none_or(|column| indentation(line) > column);
            is_inside || is_comment(line) || line.trim().is_empty()
        })
    }

    fn column_of(&self, key: Node<'_>) -> usize {
        let before = self.text.get(..key.place().range().start);
        let line_start = before.and_then(|it| it.rsplit('\n').next());
        line_start.map_or(0, str::len)
    }
}

fn is_comment(line: &str) -> bool {
    line.trim_start().starts_with('#')
}

/// The `size` of `# size: 1Gi`. A key that is further in belongs to another one.
fn commented_key(line: &str) -> Option<&str> {
    let comment = line.trim_start().strip_prefix('#')?;
    let (key, _) = comment
        .strip_prefix(' ')
        .unwrap_or(comment)
        .split_once(':')?;

    let is_name = key.starts_with(char::is_lowercase) && key.chars().all(is_in_name);
    is_name.then_some(key)
}

fn is_in_name(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

/// Whether the text has this name, and not just a longer one.
fn has_name(text: &str, name: &str) -> bool {
    text.match_indices(name).any(|(start, _)| {
        !text[..start].ends_with(is_in_name) && !text[start + name.len()..].starts_with(is_in_name)
    })
}
