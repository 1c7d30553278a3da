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
use super::release::Release;
use super::values::Layers;
use crate::files::View;
use crate::model::Node;
use crate::settings::Settings;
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
    let wanted = left_to_user(inputs);
    lay_holes(wanted, inputs)
}

/// Like `fill`, for the values that one line of a template names. Helm has failed on that line for lack of a string.
pub fn fill_named_in(line: &str, inputs: &mut Inputs<'_>) -> bool {
    let mut wanted: BTreeSet<Keys> = named_by(line).collect();
    wanted.retain(|keys| is_for_user(inputs, keys));
    lay_holes(wanted, inputs)
}

/// The names of the templates that print a value which is not given and which they do not test, or that pass on all the
/// values of a chart which does not give them all.
pub fn templates_lacking_values(
    release: &Release,
    view: &View,
    settings: &Settings,
) -> Vec<String> {
    let Ok(inputs) = Inputs::read(release, view, settings) else {
        return Vec::new();
    };

    let gives_all_values = inputs.layers.defaults().is_some_and(|defaults| {
        let values = defaults.root();
        values.is_map() && values.entries().all(|(_, value)| value.exists())
    });

    let mut names = Vec::new();
    for file in own_templates(&inputs) {
        let lacks_value = !printed_but_not_given(file, &inputs).is_empty();
        let passes_on_all = chains(&file.text).any(|keys| keys.is_empty());
        if lacks_value || passes_on_all && !gives_all_values {
            names.push(file.name.clone());
        }
    }
    names
}

/// The names of the templates that print a value from a top-level mapping which no values have. The chart's user must
/// give that whole mapping, of which `fill` makes up only the strings.
pub fn templates_lacking_mappings(
    release: &Release,
    view: &View,
    settings: &Settings,
) -> Vec<String> {
    let Ok(inputs) = Inputs::read(release, view, settings) else {
        return Vec::new();
    };
    let is_in_absent_mapping =
        |keys: &Keys| keys.len() > 1 && inputs.layers.all_at(&[&keys[0]]).next().is_none();

    let mut names = Vec::new();
    for file in own_templates(&inputs) {
        let lacking = printed_but_not_given(file, &inputs);
        if lacking.iter().any(is_in_absent_mapping) {
            names.push(file.name.clone());
        }
    }
    names
}

/// The values that one template prints without a test, and that are left to the chart's user.
fn printed_but_not_given(template: &File, inputs: &Inputs<'_>) -> Vec<Keys> {
    let mut uses = Uses::default();
    uses.add_template(template);

    let untested = uses.printed.difference(&uses.tested);
    untested
        .filter(|keys| is_for_user(inputs, keys))
        .cloned()
        .collect()
}

/// A subchart's `.Values` are not this chart's, so its templates are left out.
fn own_templates<'a>(inputs: &'a Inputs<'_>) -> impl Iterator<Item = &'a File> {
    let texts = inputs.files.texts();
    let templates = texts.filter(|(path, _)| path.starts_with("templates"));
    templates.map(|(_, file)| &**file)
}

fn lay_holes(wanted: BTreeSet<Keys>, inputs: &mut Inputs<'_>) -> bool {
    if wanted.is_empty() {
        return false;
    }

    let mut values = json!({});
    for keys in wanted {
        insert_hole(&mut values, &keys);
    }

    let number = inputs.values_files.len();
    let name = format!("{}.unset-{number}.json", inputs.chart_yaml.name);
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

    wanted.retain(|keys| is_for_user(inputs, keys));
    wanted
}

fn is_for_user(inputs: &Inputs<'_>, keys: &[String]) -> bool {
    let keys: Vec<&str> = keys.iter().map(String::as_str).collect();
    is_unset(&inputs.layers, &keys) && !is_given_by_other_values_file(inputs, &keys)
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

        for file in own_templates(inputs) {
            uses.add_template(file);
        }
        uses
    }

    fn add_template(&mut self, file: &File) {
        let mut previous = "";
        for action in actions(&file.text) {
            self.add(action, previous);
            previous = action;
        }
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
