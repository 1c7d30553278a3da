//! Finds the values that a chart leaves to its user, and makes them unknown.
//!
//! Such a value is empty, and a template prints it all the same or refuses to go on without it. An empty value that
//! the templates test, or give a default, is an option that is switched off, and stays as it is. The others become holes,
//! the marker for an unknown value, so that only the faults which no value would mend are left.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::{Value, json};

use super::actions::{actions, chains};
use super::chart::DEFAULT_VALUES;
use super::files::{is_crd, is_template};
use super::inputs::Inputs;
use super::values::Layers;
use crate::model::Node;
use crate::template::hole;
use crate::text::{File, closest};

/// The words of an action that copes with an empty value, or that takes it for more than a string.
const TESTS: [&str; 15] = [
    "if", "with", "range", "default", "coalesce", "ternary", "or", "empty", "toYaml", "toJson",
    "indent", "nindent", "include", "template", "join",
];

/// The keys that lead to a value.
type Keys = Vec<String>;

/// Lays a hole over each value that is left to the user, and says whether there is any.
pub fn fill(inputs: &mut Inputs<'_>) -> bool {
    let mut values = json!({});
    for keys in left_to_user(inputs) {
        insert_hole(&mut values, &keys);
    }
    if values == json!({}) {
        return false;
    }

    let name = format!("{}.unset.json", inputs.chart_yaml.name);
    let file = File::new(name, values.to_string(), Default::default());
    inputs.values_files.push(file);
    true
}

fn insert_hole(mut values: &mut Value, keys: &[String]) {
    for key in keys {
        if !values.is_object() {
            *values = json!({});
        }
        values = &mut values[key];
    }
    *values = hole::marker("").into();
}

fn left_to_user(inputs: &Inputs<'_>) -> BTreeSet<Keys> {
    let uses = Uses::in_templates(inputs);

    let mut wanted = uses.required.clone();
    wanted.extend(uses.printed.difference(&uses.tested).cloned());

    // Inside `with .Values.image`, a template names a value by its last key alone.
    let mut declared = Vec::new();
    if let Some(defaults) = inputs.layers.defaults() {
        add_empty_scalars(defaults.root(), &mut Vec::new(), &mut declared);
    }
    for keys in declared {
        let is_printed = keys.last().is_some_and(|key| uses.is_printed_field(key));
        if is_printed && !uses.tested.contains(&keys) {
            wanted.insert(keys);
        }
    }

    wanted.retain(|keys| {
        let keys: Vec<&str> = keys.iter().map(String::as_str).collect();
        is_unset(&inputs.layers, &keys) && !is_given_by_other_values_file(inputs, &keys)
    });
    wanted
}

/// What the templates do with the values that they name.
#[derive(Default)]
struct Uses {
    /// Those that `required` or `fail` insists on.
    required: BTreeSet<Keys>,
    printed: BTreeSet<Keys>,
    tested: BTreeSet<Keys>,
    /// The last keys of what is named from a variable or from the dot, as in `$image.tag`.
    printed_fields: BTreeSet<String>,
    tested_fields: BTreeSet<String>,
}

impl Uses {
    fn in_templates(inputs: &Inputs<'_>) -> Self {
        let mut uses = Self::default();

        for (path, file) in inputs.files.texts() {
            // A subchart's `.Values` are not this chart's.
            if !path.starts_with("templates") {
                continue;
            }

            let mut previous = "";
            for action in actions(&file.text) {
                uses.add(action, previous);
                previous = action;
            }
        }
        uses
    }

    fn add(&mut self, action: &str, previous: &str) {
        let words: Vec<&str> = action
            .split(|letter: char| letter.is_whitespace() || "()|-".contains(letter))
            .collect();
        let fields = words.iter().filter_map(|word| field_named_by(word));

        if words.contains(&"fail") {
            self.required.extend(named_by(previous));
        } else if words.contains(&"required") {
            self.required.extend(named_by(action));
            self.printed_fields.extend(fields);
        } else if words.iter().any(|word| TESTS.contains(word)) || action.contains(":=") {
            self.tested.extend(named_by(action));
            self.tested_fields.extend(fields);
        } else {
            self.printed.extend(named_by(action));
            self.printed_fields.extend(fields);
        }
    }

    fn is_printed_field(&self, key: &str) -> bool {
        self.printed_fields.contains(key) && !self.tested_fields.contains(key)
    }
}

fn named_by(action: &str) -> impl Iterator<Item = Keys> {
    chains(action)
        .filter(|keys| !keys.is_empty())
        .map(|keys| keys.into_iter().map(str::to_owned).collect())
}

/// The last key of a word such as `.host` or `$database.host`. `None` if the word starts from `.Values`.
fn field_named_by(word: &str) -> Option<String> {
    if !word.starts_with(['.', '$']) || word.contains(".Values") {
        return None;
    }
    let (_, key) = word.rsplit_once('.')?;
    Some(key.to_owned())
}

fn add_empty_scalars(mapping: Node<'_>, keys: &mut Keys, found: &mut Vec<Keys>) {
    for (key, value) in mapping.entries() {
        keys.push(key.to_owned());
        if is_empty_scalar(value) {
            found.push(keys.clone());
        }
        add_empty_scalars(value, keys, found);
        keys.pop();
    }
}

fn is_empty_scalar(value: Node<'_>) -> bool {
    !value.exists() || value.is("")
}

/// Whether no layer gives the value. One that a values file has emptied was not left so by the chart.
fn is_unset(layers: &Layers, keys: &[&str]) -> bool {
    if layers.all_at(keys).next().is_some() {
        return layers.all_at(keys).all(is_empty_scalar);
    }
    !layers.iter().any(|layer| is_misnamed(layer.root(), keys))
}

/// Whether a mapping lacks a value because one of these keys is a slip: it has a key much like that one, or something
/// that cannot hold keys.
fn is_misnamed(mut mapping: Node<'_>, keys: &[&str]) -> bool {
    for key in keys {
        if !mapping.is_map() {
            return !is_empty_scalar(mapping);
        }

        let Some(value) = mapping.find(key) else {
            return closest(key, mapping.entries().map(|(own, _)| own)).is_some();
        };
        mapping = value;
    }
    false
}

/// Whether the release has a values file, and another of the chart's gives this value. Then the values files are where
/// it comes from, and this one has forgotten it.
fn is_given_by_other_values_file(inputs: &Inputs<'_>, keys: &[&str]) -> bool {
    if inputs.release.values.is_empty() {
        return false;
    }

    let all_files = &inputs.chart.files;
    for (path, file) in all_files.texts() {
        let is_part_of_chart = is_template(path) || is_crd(path) || path.starts_with("charts");
        // The values for a chart's tests, its examples and its secrets fill in what each user gives by other means.
        let name = path.to_string_lossy();
        let is_other_means = path.starts_with("ci")
            || ["secret", "example", "sample"]
                .iter()
                .any(|word| name.contains(word));
        if is_part_of_chart || is_other_means || path == Path::new(DEFAULT_VALUES) {
            continue;
        }

        if keys.iter().all(|key| file.text.contains(key))
            && let Some(document) = all_files.document(path)
            && let Some(value) = keys
                .iter()
                .try_fold(document.root(), |node, key| node.find(key))
            && !is_empty_scalar(value)
        {
            return true;
        }
    }
    false
}
