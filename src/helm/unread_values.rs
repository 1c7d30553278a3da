//! Warns of a key in the values that no template reads. Such a key changes nothing, and is probably
//! misspelt, in the values or in the template.
//!
//! Each layer of values that is the user's is walked from the top, and `read_values.rs` tells how
//! the chart uses each key. Where a template takes a mapping whole, that settles nothing. A key there
//! is *doubtful* if the chart knows a near name and not the key itself, or if only something that takes
//! all values could read it. It is reported if the release renders the same without it.

use std::sync::Arc;

use serde_json::{Value, json};

use super::actions::undefined_templates;
use super::chart::dependency_entries;
use super::chart_tree::GLOBAL;
use super::files::is_template;
use super::inputs::Inputs;
use super::read_values::{ReadValues, Use};
use super::values::Layer;
use super::{output, stand_ins};
use crate::finding::{Finding, Severity, rule};
use crate::model::Node;
use crate::text::{File, closest};

rule!(pub UNREAD_VALUE = "unread-value", Warning);

/// When one key is part of another and has at least this many letters, the two are probably meant
/// to be the same key.
const MIN_OVERLAP: usize = 6;

/// A shorter key is near some name by chance.
const MIN_FIELD_LENGTH: usize = 5;

/// With fewer keys, a values file may have nothing but slips.
const LEAST_FOREIGN_KEYS: usize = 3;

/// How many doubtful keys of one release are tried one by one. Each costs a run of Helm.
const MOST_TRIALS: usize = 8;

/// The findings for the keys of one release.
#[derive(Default)]
pub struct UnreadValues {
    certain: Vec<Finding>,
    /// A key comes before those below it.
    doubtful: Vec<Doubt>,
}

struct Doubt {
    keys: Vec<String>,
    finding: Finding,
    /// Whether its near name is only known from somewhere in the templates. That tells nothing in a
    /// part of the chart that is switched off.
    needs_mapping_in_use: bool,
}

/// Finds the keys that nothing seems to read.
pub fn find(inputs: &Inputs<'_>) -> UnreadValues {
    let layers: Vec<&Layer> = inputs
        .layers
        .iter()
        .filter(|it| is_judged(it, inputs))
        .collect();
    if layers.is_empty() {
        return UnreadValues::default();
    }

    let read = ReadValues::of(inputs);
    let mut found = UnreadValues::default();
    for layer in layers {
        let found_before = found.certain.len();
        let mut search = Search {
            inputs,
            read: &read,
            layer,
            found: &mut found,
        };
        search.check_mapping(layer.root(), &mut Vec::new());

        if may_be_for_other_chart(layer, &read, inputs) {
            for finding in &mut found.certain[found_before..] {
                finding.level(Severity::Note);
                finding.note("unless the file is for another chart");
            }
        }
    }
    found
}

/// Whether a layer is a file that only its name ties to the chart, and has several keys of which the chart reads none.
fn may_be_for_other_chart(layer: &Layer, read: &ReadValues<'_>, inputs: &Inputs<'_>) -> bool {
    let release = inputs.release;
    let is_guessed = release.name.is_none() && release.values_files().next().is_some();
    if layer.is_default || !is_guessed || !inputs.settings.values.is_empty() {
        return false;
    }

    // Keys that are meant for a dependency are often written at the top by mistake.
    let declarations = &inputs.charts.innermost(&[]).declarations;
    if dependency_entries(declarations).next().is_some() {
        return false;
    }

    let mut entries = layer.root().entries();
    layer.root().len() >= LEAST_FOREIGN_KEYS
        && entries.all(|(key, _)| read.use_of(&[key]) == Use::Unread)
}

fn is_judged(layer: &Layer, inputs: &Inputs<'_>) -> bool {
    if layer.is_packed {
        return false;
    }

    // A dependency reads only its own key and `global`, unless this chart includes a named template of it.
    let declarations = &inputs.charts.innermost(&[]).declarations;
    let is_at_hand = |entry: Node<'_>| inputs.files.has_subchart(entry.get("name").text());
    let lacks_dependency = !dependency_entries(declarations).all(is_at_hand);
    if layer.is_default && lacks_dependency && includes_unknown_template(inputs) {
        return false;
    }

    // Values that several charts get have other readers.
    let place = layer.root().place();
    let starts_here = |(file, start): &(String, usize)| {
        *file == place.file.name && [0, place.range().start].contains(start)
    };
    !inputs.release.shared_values.iter().any(starts_here)
}

/// Whether a template includes a named template that no file at hand defines.
fn includes_unknown_template(inputs: &Inputs<'_>) -> bool {
    let templates = inputs.files.texts().filter(|(path, _)| is_template(path));
    let texts = templates.map(|(_, file)| file.text.as_str());
    !undefined_templates(texts).is_empty()
}

impl UnreadValues {
    /// The findings that are certain, and the doubtful ones that a render confirms.
    pub fn confirmed(self, inputs: &mut Inputs<'_>) -> Vec<Finding> {
        let mut findings = self.certain;
        if self.doubtful.is_empty() {
            return findings;
        }
        let Some(output) = output_without(&[], inputs) else {
            return findings;
        };

        // A key that is printed has been read, and needs no trial.
        let mut doubts = self.doubtful;
        doubts.retain(|doubt| doubt.keys.last().is_some_and(|key| !has_word(&output, key)));
        if doubts.is_empty() {
            return findings;
        }

        // A schema may refuse the null that removes a key.
        stand_ins::drop_schemas(&mut inputs.files);
        let mut is_idle =
            |keys: &[&[String]]| output_without(keys, inputs).as_ref() == Some(&output);

        let all_keys: Vec<&[String]> = doubts.iter().map(|doubt| &doubt.keys[..]).collect();
        let are_all_idle = is_idle(&all_keys);

        let mut reported: Vec<Vec<String>> = Vec::new();
        for (position, doubt) in doubts.into_iter().enumerate() {
            let may_try = position < MOST_TRIALS;
            let mapping = &doubt.keys[..doubt.keys.len() - 1];

            if reported.iter().all(|above| !doubt.keys.starts_with(above))
                && (are_all_idle || may_try && is_idle(&[&doubt.keys]))
                && (!doubt.needs_mapping_in_use || may_try && !is_idle(&[mapping]))
            {
                findings.push(doubt.finding);
                reported.push(doubt.keys);
            }
        }
        findings
    }
}

fn has_word(text: &str, word: &str) -> bool {
    text.match_indices(word).any(|(start, _)| {
        !text[..start].ends_with(char::is_alphanumeric)
            && !text[start + word.len()..].starts_with(char::is_alphanumeric)
    })
}

/// What Helm prints with a null at each of these keys. `None` if it fails.
fn output_without(all_keys: &[&[String]], inputs: &mut Inputs<'_>) -> Option<Arc<String>> {
    let version = inputs.settings.versions.iter().next_back()?;
    let file_count = inputs.values_files.len();

    for (position, keys) in all_keys.iter().enumerate() {
        let mut values = Value::Null;
        for key in keys.iter().rev() {
            values = json!({key: values});
        }
        let name = format!("without.{position}.json");
        let file = File::new(name, values.to_string(), Default::default());
        inputs.values_files.push(file);
    }

    let output = output::rendered_text(inputs, version);
    inputs.values_files.truncate(file_count);

    if output.as_ref().is_err_and(|error| !error.is_kept) {
        inputs.met_passing_fault = true;
    }
    output.ok()
}

/// A walk over one layer of values.
struct Search<'a, 'f> {
    inputs: &'a Inputs<'a>,
    read: &'a ReadValues<'a>,
    layer: &'a Layer,
    found: &'f mut UnreadValues,
}

impl<'a> Search<'a, '_> {
    /// Checks the keys of the mapping that `keys` lead to.
    fn check_mapping(&mut self, mapping: Node<'a>, keys: &mut Vec<&'a str>) {
        // A chart's own defaults may document more of a mapping than its templates pick from it.
        if self.is_own_default(keys) && self.read.is_spelled_out(keys) {
            return;
        }

        for (key, value) in mapping.entries() {
            keys.push(key);
            if !value.key().is_some_and(Node::is_unknown) {
                self.check_entry(mapping, value, keys);
            }
            keys.pop();
        }
    }

    fn check_entry(&mut self, mapping: Node<'a>, value: Node<'a>, keys: &mut Vec<&'a str>) {
        let usage = self.read.use_of(keys);
        let is_own_default = self.is_own_default(keys);
        if usage == Use::Named || is_own_default && usage != Use::Unread {
            return self.check_mapping(value, keys);
        }

        // If nothing reads a key that has a default, that is for the author of the default to mend.
        if !is_own_default && !self.defaults_at(keys).is_empty() {
            if usage != Use::Unread {
                self.check_mapping(value, keys);
            }
            return;
        }

        let near_sibling = self.near_name(mapping, keys);
        let mut near = near_sibling;
        if near.is_none() && usage == Use::InMapping {
            near = self.near_field_name(mapping, value.name());
        }

        let needs_near_name = usage == Use::InMapping || self.is_for_other_chart(keys);
        let is_suspect = (near.is_some() || !needs_near_name)
            && (is_own_default || value.exists())
            && !may_have_anchor(value);

        if is_suspect && usage == Use::Unread {
            let finding = self.finding(mapping, value, keys, near);
            self.found.certain.push(finding);
        } else if is_suspect && !self.layer.is_assignment {
            let doubt = Doubt {
                keys: keys.iter().map(|key| (*key).to_owned()).collect(),
                finding: self.finding(mapping, value, keys, near),
                needs_mapping_in_use: near != near_sibling,
            };
            self.found.doubtful.push(doubt);
        }

        if usage == Use::InMapping {
            self.check_mapping(value, keys);
        }
    }

    /// The field that a key may be a slip for, among all that the templates ask of anything.
    fn near_field_name(&self, mapping: Node<'_>, key: &str) -> Option<&'a str> {
        let names = &self.read.field_names;
        let is_like_field = key.len() >= MIN_FIELD_LENGTH
            && key.starts_with(char::is_lowercase)
            && key.chars().all(char::is_alphabetic);
        if !is_like_field || names.contains(key) {
            return None;
        }

        closest(key, names.iter().copied()).filter(|near| mapping.find(near).is_none())
    }

    /// Whether the keys are in the top chart's `values.yaml`, and not meant for a subchart.
    fn is_own_default(&self, keys: &[&str]) -> bool {
        self.layer.is_default && self.inputs.charts.innermost(keys).keys.is_empty()
    }

    /// Whether a chart that has this one as a dependency may read these keys.
    fn is_for_other_chart(&self, keys: &[&str]) -> bool {
        self.inputs.release.remote.is_none()
            && matches!(keys, [GLOBAL | "exports", ..] | ["enabled"])
    }

    /// The defaults that this layer overrides at these keys.
    fn defaults_at(&self, keys: &[&str]) -> Vec<Node<'a>> {
        let charts = &*self.inputs.charts;
        let mut defaults = charts.defaults_at(self.read.inherited(keys));

        let own = charts.innermost(&[]).defaults.as_ref();
        if self.layer.is_default
            && let Some(own) = own
        {
            defaults.retain(|node| !std::ptr::eq(node.document(), own));
        }
        defaults
    }

    /// The key of the chart's that the last of these keys may be a slip for.
    fn near_name(&self, mapping: Node<'_>, keys: &[&str]) -> Option<&'a str> {
        let (key, parent) = keys.split_last()?;

        let mut known = self.read.keys_in(parent);
        for defaults in self.defaults_at(parent) {
            known.extend(defaults.entries().map(|(key, _)| key));
        }

        // Numbered keys, such as `zone1` and `zone2`, are told apart on purpose.
        known.retain(|own| without_digits(own) != without_digits(key));
        let unused = known
            .iter()
            .copied()
            .filter(|own| mapping.find(own).is_none());
        closest(key, unused)
    }

    fn finding(
        &self,
        mapping: Node<'_>,
        value: Node<'_>,
        keys: &[&str],
        near: Option<&str>,
    ) -> Finding {
        let place = value.key().unwrap_or(value).place();
        let message = format!("no template reads {}", keys.join("."));

        let siblings = self.read.keys_in(&keys[..keys.len() - 1]);
        let help = if self.is_own_default(keys) {
            help_for_default(value.name(), mapping, siblings)
        } else if let Some(meant) = near {
            format!("did you mean {meant}?")
        } else if let Some(meant) = self.nearest_path(keys) {
            format!("did you mean {}?", meant.join("."))
        } else if let Some(meant) = siblings.iter().find(|it| overlaps(value.name(), it)) {
            format!("did you mean {meant}?")
        } else {
            "use a key of the chart's values.yaml, or remove it".to_owned()
        };

        let mut finding = Finding::new(UNREAD_VALUE, place, message);
        finding.help(help);
        finding
    }

    /// The value that the chart reads and that these keys lead to with one key more or less, if there is just one.
    fn nearest_path(&self, keys: &[&str]) -> Option<Vec<&'a str>> {
        // Any part of a chart may have a switch of its own.
        let last = keys.last().filter(|key| **key != "enabled")?;

        let mut paths = self.read.paths_to(last);
        paths.retain(|path| has_one_key_more(path, keys) || has_one_key_more(keys, path));

        let only = paths.pop()?;
        paths.is_empty().then_some(only)
    }
}

fn has_one_key_more(longer: &[&str], shorter: &[&str]) -> bool {
    let shared = longer
        .iter()
        .zip(shorter)
        .take_while(|(a, b)| a == b)
        .count();
    longer.len() == shorter.len() + 1 && longer[shared + 1..] == shorter[shared..]
}

fn without_digits(key: &str) -> String {
    key.replace(|c: char| c.is_ascii_digit(), "")
}

/// Whether a value or a part of it may have a YAML anchor, and so be there only to be copied elsewhere. A build's output
/// has no anchors, so the user's own lines are read.
fn may_have_anchor(value: Node<'_>) -> bool {
    let mut keys = value
        .key()
        .into_iter()
        .chain(value.descendants().filter(|it| it.is_key()));

    keys.any(|key| {
        let place = key.place();
        let after_key = place.file.text.get(place.range().end..).unwrap_or_default();
        after_key
            .trim_start_matches([':', '-', ' ', '\r', '\n'])
            .starts_with('&')
    })
}

/// The help for an unread key of `values.yaml`. A template may read it under another name, which
/// then has no default in `mapping`.
fn help_for_default(key: &str, mapping: Node<'_>, read_siblings: Vec<&str>) -> String {
    let mut without_default = read_siblings;
    without_default.retain(|sibling| mapping.find(sibling).is_none());

    let mut meant = closest(key, without_default.iter().copied());
    if meant.is_none() {
        meant = without_default
            .into_iter()
            .find(|sibling| overlaps(key, sibling));
    }

    match meant {
        Some(meant) => {
            format!("a template reads {meant}, which has no default: give the two one name")
        }
        None => "setting it does nothing: use it in a template, or remove it".to_owned(),
    }
}

/// Whether one key is part of the other, as `replicas` is of `minReplicas`.
fn overlaps(key: &str, other: &str) -> bool {
    let key = key.to_lowercase();
    let other = other.to_lowercase();

    key.len().min(other.len()) >= MIN_OVERLAP && (key.contains(&other) || other.contains(&key))
}
