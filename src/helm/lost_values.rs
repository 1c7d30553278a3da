//! Finds the user's values that one version of a chart read, and that another does not.
//!
//! Most are among the keys that no template of the new version names (`unread_values.rs`). But a template may take a
//! mapping whole, or a new default may switch off the part that reads a key. So a value is also *suspect* if its text
//! has left the output, or if its key has left the chart's defaults. A suspect is tried: each version is rendered with
//! another value in its place. It is lost if that changes the old version's output and not the new one's.

use std::path::Path;

use rayon::prelude::*;

use super::chart::DEFAULT_VALUES;
use super::inputs::Inputs;
use super::moved_values;
use super::release::{Release, Values};
use super::render::render;
use super::unread_values::UNREAD_VALUE;
use super::used_charts::UsedChart;
use crate::files::View;
use crate::finding::Finding;
use crate::model::{Crd, Document, Node, Object};
use crate::settings::Settings;
use crate::text::Place;

/// How many values of one release are tried. Each costs up to two runs of Helm.
const MOST_SUSPECTS: usize = 32;

/// A shorter text is in almost any output.
const MIN_TEXT: usize = 3;

/// A release on one side of a bump, with what reading it gave.
#[derive(Clone, Copy)]
pub struct BumpSide<'a> {
    pub release: &'a Release,
    pub view: &'a View,
    pub settings: &'a Settings,
    pub objects: &'a [Object],
    /// The findings of its whole bundle.
    pub findings: &'a [Finding],
}

/// A key of the user's that no longer has an effect.
pub struct LostValue {
    /// Where the key is written.
    pub place: Place,
    /// As in `image.tag`.
    pub name: String,
    /// The key that takes its place, if that is plain.
    pub moved_to: Option<String>,
}

/// A node of the user's values.
struct UserValue<'a> {
    /// The keys that lead to it, or to the first list that holds it.
    keys: Vec<&'a str>,
    /// Where the last of those keys is written.
    key_place: Place,
    /// Its path as `--set` takes it.
    path: String,
    node: Node<'a>,
    is_in_list: bool,
}

/// The values that the `used` chart read before the bump, and does not read after it.
pub fn lost_values(used: &UsedChart, old: BumpSide<'_>, new: BumpSide<'_>) -> Vec<LostValue> {
    let old_inputs = Inputs::read(old.release, old.view, old.settings);
    let new_inputs = Inputs::read(new.release, new.view, new.settings);
    let (Ok(old_inputs), Ok(new_inputs)) = (old_inputs, new_inputs) else {
        return Vec::new();
    };

    let old_values = user_values(&old_inputs, used);
    let new_values = user_values(&new_inputs, used);
    let old_unread = unread_keys(&old_values, old.findings);
    let new_unread = unread_keys(&new_values, new.findings);
    let defaults = Defaults {
        old: defaults_of(&old_inputs, used),
        new: defaults_of(&new_inputs, used),
        values_key: used.values_key.as_deref(),
    };
    let old_text = text_of(old.objects);
    let new_text = text_of(new.objects);

    let mut lost = Vec::new();
    let mut suspects = Vec::new();
    for value in &new_values {
        // A key that the same commit adds was never read.
        let was_written = old_values.iter().any(|old| old.path == value.path);
        if !was_written || is_below_any(&old_unread, value) {
            continue;
        }

        if new_unread.contains(&&value.keys[..]) {
            lost.push(value);
        } else if !is_below_any(&new_unread, value) && other_value(value).is_some() {
            let text = value.node.text();
            let has_left_output =
                text.len() >= MIN_TEXT && old_text.contains(text) && !new_text.contains(text);
            if has_left_output || defaults.have_lost(&value.keys) {
                suspects.push(value);
            }
        }
    }

    // The old chart is tried with today's values, so that what another edit of the commit switches off is not blamed on
    // the bump. A dependency cannot be swapped like that.
    suspects.truncate(MOST_SUSPECTS);
    if new.release.remote.is_some() {
        let release = Release {
            remote: old.release.remote.clone(),
            ..new.release.clone()
        };
        let old_chart = BumpSide {
            release: &release,
            ..new
        };
        lost.extend(try_suspects(suspects, old_chart, new));
    } else if are_same(&old_values, &new_values) {
        lost.extend(try_suspects(suspects, old, new));
    }

    lost.dedup_by(|a, b| a.key_place.order() == b.key_place.order());
    lost.into_iter()
        .map(|value| LostValue {
            place: value.key_place.clone(),
            name: value.keys.join("."),
            moved_to: defaults.new_place(&value.keys),
        })
        .collect()
}

/// Every node of the values that the user gives the chart, each before what it holds.
fn user_values<'a>(inputs: &'a Inputs<'_>, used: &UsedChart) -> Vec<UserValue<'a>> {
    let mut values = Vec::new();

    for layer in inputs.layers.iter() {
        if layer.is_default && inputs.release.remote.is_some() {
            continue;
        }

        for (key, node) in layer.root().entries() {
            if used.values_key.as_ref().is_some_and(|own| own != key) {
                continue;
            }
            let value = UserValue {
                keys: vec![key],
                key_place: node.key().unwrap_or(node).place(),
                path: escaped(key),
                node,
                is_in_list: false,
            };
            add_with_parts(value, &mut values);
        }
    }
    values
}

fn add_with_parts<'a>(value: UserValue<'a>, values: &mut Vec<UserValue<'a>>) {
    let part = |node, path| UserValue {
        keys: value.keys.clone(),
        key_place: value.key_place.clone(),
        path,
        node,
        is_in_list: value.is_in_list || value.node.is_list(),
    };

    let mut parts = Vec::new();
    for (index, item) in value.node.items().enumerate() {
        parts.push(part(item, format!("{}[{index}]", value.path)));
    }
    for (key, node) in value.node.entries() {
        let mut entry = part(node, format!("{}.{}", value.path, escaped(key)));
        if !entry.is_in_list {
            entry.keys.push(key);
            entry.key_place = node.key().unwrap_or(node).place();
        }
        parts.push(entry);
    }

    values.push(value);
    for part in parts {
        add_with_parts(part, values);
    }
}

/// A key as `--set` takes it.
fn escaped(key: &str) -> String {
    let mut text = String::new();
    for character in key.chars() {
        if "\\.,=[".contains(character) {
            text.push('\\');
        }
        text.push(character);
    }
    text
}

/// The keys at which there is a finding that no template reads them.
fn unread_keys<'v, 'a>(values: &'v [UserValue<'a>], findings: &[Finding]) -> Vec<&'v [&'a str]> {
    let mut unread = Vec::new();
    for finding in findings.iter().filter(|it| it.rule == UNREAD_VALUE) {
        let is_here = |value: &&UserValue<'_>| value.key_place.order() == finding.place.order();
        unread.extend(values.iter().find(is_here).map(|value| &value.keys[..]));
    }
    unread
}

fn is_below_any(all_keys: &[&[&str]], value: &UserValue<'_>) -> bool {
    all_keys.iter().any(|keys| value.keys.starts_with(keys))
}

fn are_same(old: &[UserValue<'_>], new: &[UserValue<'_>]) -> bool {
    let mut pairs = old.iter().zip(new);
    old.len() == new.len()
        && pairs.all(|(old, new)| old.path == new.path && old.node.text() == new.node.text())
}

/// All the scalars of some objects. A CRD is long, and takes no value.
fn text_of(objects: &[Object]) -> String {
    let mut text = String::new();
    for object in objects.iter().filter(|object| Crd::of(object).is_none()) {
        for node in object.root().descendants() {
            text += node.text();
            text.push('\n');
        }
    }
    text
}

/// The suspects that have an effect on the old side, and none on the new.
fn try_suspects<'v, 'a>(
    suspects: Vec<&'v UserValue<'a>>,
    old: BumpSide<'_>,
    new: BumpSide<'_>,
) -> Vec<&'v UserValue<'a>> {
    if suspects.is_empty() {
        return suspects;
    }
    let (Some(old_output), Some(new_output)) = (output_with(old, None), output_with(new, None))
    else {
        return Vec::new();
    };

    // A chart that fails on the other value has read it.
    let is_lost = |value: &&UserValue<'_>| {
        output_with(new, other_value(value)).as_ref() == Some(&new_output)
            && output_with(old, other_value(value)).as_ref() != Some(&old_output)
    };
    suspects.into_par_iter().filter(is_lost).collect()
}

/// An assignment that gives a scalar another value of its type.
fn other_value(value: &UserValue<'_>) -> Option<Values> {
    let path = &value.path;
    let place = value.key_place.clone();

    if let Some(flag) = value.node.bool() {
        return Some(Values::Assignment(format!("{path}={}", !flag), place));
    }
    if let Some(number) = value.node.int() {
        let other = number.wrapping_add(1);
        return Some(Values::Assignment(format!("{path}={other}"), place));
    }

    value.node.str()?;
    Some(Values::StringAssignment(
        format!("{path}=kcheck-trial"),
        place,
    ))
}

/// A fingerprint of each object that a release renders to with one more value. `None` if it does not render.
fn output_with(side: BumpSide<'_>, value: Option<Values>) -> Option<Vec<u64>> {
    let mut release = side.release.clone();
    release.options.skips_schemas = true;
    release.values.extend(value);

    let contents = render(&release, side.view, side.settings);
    if !contents.unrendered.is_empty() {
        return None;
    }

    let objects = contents.families.iter().flatten();
    Some(objects.map(|object| object.root().fingerprint()).collect())
}

/// The `values.yaml` of the chart's two versions.
struct Defaults<'a> {
    old: Option<Document>,
    new: Option<Document>,
    /// For a dependency, the key of the user's values that these defaults lie under.
    values_key: Option<&'a str>,
}

impl Defaults<'_> {
    /// Whether the old defaults have these keys of the user's, and the new ones do not.
    fn have_lost(&self, keys: &[&str]) -> bool {
        let has_keys = |defaults: &Option<Document>| {
            let root = defaults.as_ref().map(Document::root);
            let mut own_keys = self.own_keys(keys).iter();
            root.and_then(|root| own_keys.try_fold(root, |node, key| node.find(key)))
                .is_some()
        };
        has_keys(&self.old) && !has_keys(&self.new)
    }

    fn new_place(&self, keys: &[&str]) -> Option<String> {
        let old = self.old.as_ref()?.root();
        let new = self.new.as_ref()?.root();

        let mut place = Vec::from_iter(self.values_key);
        place.extend(moved_values::new_place(self.own_keys(keys), old, new)?);
        Some(place.join("."))
    }

    /// The user's keys as the chart itself sees them.
    fn own_keys<'k, 'a>(&self, keys: &'k [&'a str]) -> &'k [&'a str] {
        match self.values_key {
            Some(_) => &keys[1..],
            None => keys,
        }
    }
}

fn defaults_of(inputs: &Inputs<'_>, used: &UsedChart) -> Option<Document> {
    let files = &inputs.files;
    if used.values_key.is_none() {
        return files.document(Path::new(DEFAULT_VALUES));
    }

    let folder = files.subchart_folder(Path::new("charts"), &used.chart.name)?;
    files.document(&folder.join(DEFAULT_VALUES))
}
