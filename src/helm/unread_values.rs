//! Warns of a key in the values that no template reads. Such a key changes nothing, and is probably
//! misspelt, in the values or in the template.
//!
//! First every `.Values.a.b` in the chart is collected, with the keys that Helm itself reads for
//! subcharts. Then each layer of values (`values.yaml`, and each file that overrides it) is walked
//! from the top. A key is fine if it is among the collected keys, or lies above or below one of
//! them.

use std::path::Path;

use foldhash::HashSet;

use super::actions::chains;
use super::chart::{CHART, dependency_entries};
use super::files::ChartFiles;
use super::values::Layers;
use crate::finding::{Finding, rule};
use crate::model::{Document, Node};
use crate::text::closest;

rule!(pub UNREAD_VALUE = "unread-value", Warning);

/// When one key is part of another and has at least this many letters, the two are probably meant
/// to be the same key.
const MIN_OVERLAP: usize = 6;

/// The values that are read whole, each as the keys that lead to it.
type ReadValues<'a> = HashSet<Vec<&'a str>>;

/// A finding for each key of the values that nothing reads. The layers that start at one of
/// the `shared` places have other readers.
pub fn find(files: &ChartFiles, layers: &Layers, shared: &[(String, usize)]) -> Vec<Finding> {
    let Some(chart_yaml) = files.document(Path::new(CHART)) else {
        return Vec::new();
    };
    let mut declarations = vec![chart_yaml];
    declarations.extend(files.document(Path::new("requirements.yaml")));

    let mut read = read_by_templates(files, layers);
    add_read_for_dependencies(&declarations, &mut read);
    add_read_by_subcharts(files, &mut read);

    let mut search = Search {
        read: &read,
        parents: parents_of(&read),
        layers,
        findings: Vec::new(),
    };

    let has_all_dependencies =
        dependency_entries(&declarations).all(|entry| files.has_subchart(entry.get("name").text()));
    for layer in layers.iter() {
        // A library chart that is not at hand may read any default.
        if layer.is_default && !has_all_dependencies {
            continue;
        }
        let place = layer.root().place();
        let starts_here = |(file, start): &(String, usize)| {
            *file == place.file.name && [0, place.range().start].contains(start)
        };
        if shared.iter().any(starts_here) {
            continue;
        }

        search.check_mapping(layer.root(), layer.is_default, &mut Vec::new());
    }

    search.findings
}

fn read_by_templates<'a>(files: &'a ChartFiles, layers: &'a Layers) -> ReadValues<'a> {
    let mut read = ReadValues::default();

    for (path, file) in files.texts() {
        let is_documentation = path.extension().is_some_and(|extension| extension == "md");
        if !is_documentation {
            read.extend(chains(&file.text));
        }
    }

    // A string in the values may be a template too.
    for layer in layers.iter() {
        read.extend(chains(&layer.document.text));
    }

    read
}

/// Adds the values that Helm hands to each dependency, and those that switch it on or off.
fn add_read_for_dependencies<'a>(declarations: &'a [Document], read: &mut ReadValues<'a>) {
    for dependency in dependency_entries(declarations) {
        for field in ["name", "alias"] {
            if let Some(name) = dependency.get(field).str() {
                read.insert(vec![name]);
            }
        }

        for condition in dependency.get("condition").text().split(',') {
            read.insert(condition.trim().split('.').collect());
        }

        read.insert(vec!["tags"]);
        read.insert(vec!["global"]);
    }
}

/// Adds the values for each chart in `charts/`, which need not be listed as a dependency.
fn add_read_by_subcharts<'a>(files: &'a ChartFiles, read: &mut ReadValues<'a>) {
    for path in files.by_path.keys() {
        // A subchart has a file `charts/NAME/Chart.yaml`.
        let is_subchart =
            path.starts_with("charts") && path.iter().count() == 3 && path.ends_with(CHART);

        if is_subchart
            && let Some(folder) = path.iter().nth(1)
            && let Some(name) = folder.to_str()
        {
            read.insert(vec![name]);
        }
    }
}

/// The mappings above the values that are read: `a` and `a.b` for `a.b.c`.
fn parents_of<'a>(read: &'a ReadValues<'a>) -> HashSet<&'a [&'a str]> {
    let mut parents = HashSet::default();
    for keys in read {
        for length in 1..keys.len() {
            parents.insert(&keys[..length]);
        }
    }

    parents
}

/// A walk over the layers of values.
struct Search<'a> {
    read: &'a ReadValues<'a>,
    /// The mappings that hold something that is read.
    parents: HashSet<&'a [&'a str]>,
    layers: &'a Layers,
    findings: Vec<Finding>,
}

impl<'a> Search<'a> {
    /// Checks the keys of the mapping that `keys` lead to. `is_default` says whether it is in the
    /// chart's own `values.yaml`.
    fn check_mapping(&mut self, mapping: Node<'a>, is_default: bool, keys: &mut Vec<&'a str>) {
        if self.read.contains(keys) {
            return;
        }
        let defaults = self.layers.defaults().and_then(|layer| layer.find(keys));

        for (key, value) in mapping.entries() {
            keys.push(key);

            // If nothing reads a key that has a default, that is reported at the default.
            let overrides_default =
                !is_default && defaults.is_some_and(|node| node.find(key).is_some());

            if self.read.contains(keys) || self.parents.contains(&keys[..]) || overrides_default {
                self.check_mapping(value, is_default, keys);
            } else if !may_have_anchor(value) && !is_for_parent_chart(keys) {
                let read_siblings = self.keys_read_in(&keys[..keys.len() - 1]);
                let help = if is_default {
                    help_for_default(key, mapping, read_siblings)
                } else {
                    help_for_override(key, defaults, read_siblings)
                };
                self.report(value, keys, help);
            }

            keys.pop();
        }
    }

    /// The keys that templates read in the mapping at `parent`, sorted.
    fn keys_read_in(&self, parent: &[&'a str]) -> Vec<&'a str> {
        let mut children = Vec::new();
        for keys in self.read {
            if let Some([child, ..]) = keys.strip_prefix(parent) {
                children.push(*child);
            }
        }

        children.sort_unstable();
        children
    }

    fn report(&mut self, value: Node<'_>, keys: &[&str], help: String) {
        let place = value.key().unwrap_or(value).place();
        let message = format!("no template reads {}", keys.join("."));

        let mut finding = Finding::new(UNREAD_VALUE, place, message);
        finding.help(help);
        self.findings.push(finding);
    }
}

/// Whether a value may have a YAML anchor, and so be there only to be copied elsewhere.
fn may_have_anchor(value: Node<'_>) -> bool {
    let key_end = value.key().unwrap_or(value).span().end as usize;
    let value_start = value.span().start as usize;

    match value.document().text.get(key_end..value_start) {
        Some(between) => between.contains('&'),
        None => true,
    }
}

/// Whether a chart that has this chart as a dependency may read these keys.
fn is_for_parent_chart(keys: &[&str]) -> bool {
    matches!(keys, ["global" | "exports", ..] | ["enabled"])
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

/// The help for an unread key of a values file. `defaults` is the same mapping in `values.yaml`.
fn help_for_override<'a>(
    key: &str,
    defaults: Option<Node<'a>>,
    read_siblings: Vec<&'a str>,
) -> String {
    let mut known_keys = Vec::new();
    if let Some(defaults) = defaults {
        known_keys.extend(defaults.entries().map(|(key, _)| key));
    }
    known_keys.extend(read_siblings);

    match closest(key, known_keys) {
        Some(meant) => format!("did you mean {meant}?"),
        None => "use a key of the chart's values.yaml, or remove it".to_owned(),
    }
}
