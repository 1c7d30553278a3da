//! Finds the files to point at when Helm cannot render a chart: the file that stands for the
//! release, and the template or values file that Helm's message blames.
//!
//! A template inside a package is never blamed. The place is then the user's value that the message
//! names, or else the line that names the chart.

use std::path::{Path, PathBuf};

use super::actions::chains;
use super::chart::{CHART, DEFAULT_VALUES};
use super::chart_tree::Member;
use super::inputs::Inputs;
use super::release::{Release, Values};
use super::values::Layers;
use crate::build::culprit::syntax_error;
use crate::files::{self, View};
use crate::model::Node;
use crate::paths;
use crate::settings::Settings;
use crate::text::Place;

/// The file that stands for a release: the file with its last values, or else
/// `Chart.yaml`. The values file shows which of the chart's releases failed.
pub fn root_file(release: &Release) -> PathBuf {
    if let Some(remote) = &release.remote {
        return paths::from_here(&files::path_of(&remote.written_at.file.name));
    }

    match release.values.last() {
        Some(Values::File(path)) => return path.clone(),
        Some(Values::Inline(document, _)) => {
            let name = &document.provenance.file().name;
            if !name.is_empty() {
                return paths::from_here(&files::path_of(name));
            }
        }
        Some(
            Values::Assignment(..) | Values::StringAssignment(..) | Values::FileAssignment(..),
        )
        | None => {}
    }

    release.chart.folder.join(CHART)
}

/// The place that broke a render: the faulty line if that is known, or else the start of the file.
pub fn find(release: &Release, view: &View, settings: &Settings, message: &str) -> Option<Place> {
    let chart_dir = &release.chart.folder;
    if let Some(place) = named_template(chart_dir, view, message) {
        return Some(place);
    }

    let defaults = chart_dir.join(DEFAULT_VALUES);
    let values_files = release.values_files().chain([defaults.as_path()]);
    if let Some(place) = syntax_error(values_files, view, message) {
        return Some(place);
    }

    let Ok(inputs) = Inputs::read(release, view, settings) else {
        return Some(release.remote.as_ref()?.named_at.clone());
    };
    let chart = inputs
        .charts
        .owner_of(template_location(message).unwrap_or_default());
    let named_at = chart.named_at.clone()?;

    let value = named_value(&inputs.layers, chart, message);
    Some(value.map_or(named_at, Node::place))
}

/// The user's value that a message names: by the expression that failed, or in the words of the chart's author.
fn named_value<'v>(layers: &'v Layers, chart: &Member, message: &str) -> Option<Node<'v>> {
    let given = |keys: &[&str]| {
        let keys = chart.full_keys(keys);
        let mut own = layers.iter().rev().filter(|layer| !layer.is_packed);
        own.find_map(|layer| layer.find(&keys))
    };

    // The expression may have failed on the way, at a value that holds no keys.
    for keys in chains(message) {
        for length in (1..=keys.len()).rev() {
            if let Some(value) = given(&keys[..length])
                && (length == keys.len() || !value.is_map())
            {
                return Some(value);
            }
        }
    }

    // What precedes the last template's line is about Helm and the chart, and not about values.
    let (_, from_template) = message.rsplit_once("/templates/")?;
    let (_, explanation) = from_template.split_once(' ')?;
    let is_in_path = |c: char| c.is_alphanumeric() || "._-".contains(c);

    for word in explanation.split(|c| !is_in_path(c)) {
        let word = word.trim_matches('.');
        let is_plain_word = word.chars().all(char::is_lowercase);
        let keys: Vec<&str> = word.split('.').collect();
        if !is_plain_word && let Some(value) = given(&keys) {
            return Some(value);
        }
    }

    let mut quoted = explanation.split(['"', '\'', '`']).skip(1).step_by(2);
    quoted.find_map(|text| only_node_with_text(layers, text))
}

/// The user's key or value with this text, if there is just one.
fn only_node_with_text<'v>(layers: &'v Layers, text: &str) -> Option<Node<'v>> {
    let given = layers.iter().filter(|layer| !layer.is_packed);
    let mut equal = given
        .flat_map(|layer| layer.root().descendants())
        .filter(|node| node.is(text));

    let first = equal.next()?;
    equal.next().is_none().then_some(first)
}

/// The first template that a message names, with any line and column after it.
fn template_location(message: &str) -> Option<&str> {
    let mut words = message.split([' ', '(', ')', '"']);
    words.find(|word| word.contains("/templates/"))
}

/// The template that a message names. Helm writes `CHART/templates/FILE`, and adds `:LINE` unless
/// the fault is in the text that the template rendered.
fn named_template(chart_dir: &Path, view: &View, message: &str) -> Option<Place> {
    let mut parts = template_location(message)?.split(':');
    let (_chart_name, path_in_chart) = parts.next()?.split_once('/')?;
    let file = view.text(&chart_dir.join(path_in_chart)).ok()?;

    let range = match parts.next().map(str::parse) {
        Some(Ok(line)) => file.line_range(line),
        _ => 0..0,
    };
    Some(Place::new(&file, range))
}
