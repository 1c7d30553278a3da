//! A key that no template reads changes nothing. It is probably misspelt, in the values or in the template.

use std::path::Path;

use foldhash::HashSet;

use super::files::ChartFiles;
use super::values::{Layers, chains};
use crate::finding::{Finding, rule};
use crate::helm::CHART;
use crate::model::Node;
use crate::text::closest;

rule!(UNREAD_VALUE = "unread-value", Warning);

pub fn find(files: &ChartFiles, layers: &Layers) -> Vec<Finding> {
    let Some(chart) = files.data(Path::new(CHART)) else {
        return Vec::new();
    };
    // A string in the values may be a template too.
    let texts = files
        .texts()
        .filter(|(path, _)| path.extension().is_none_or(|it| it != "md"))
        .map(|(_, file)| &file.text);
    let mut read: HashSet<Vec<&str>> = texts
        .chain(layers.0.iter().map(|it| &it.document.text))
        .flat_map(|text| chains(text))
        .collect();
    let requirements = files.data(Path::new("requirements.yaml"));
    for dependency in [&chart]
        .into_iter()
        .chain(&requirements)
        .flat_map(|it| it.root().get("dependencies").items())
    {
        read.extend(
            ["name", "alias"]
                .into_iter()
                .filter_map(|key| Some(vec![dependency.get(key).str()?])),
        );
        read.extend(
            dependency
                .get("condition")
                .text()
                .split(',')
                .map(|keys| keys.trim().split('.').collect()),
        );
        read.extend([vec!["tags"], vec!["global"]]);
    }
    let subcharts = files.parts.keys().filter(|path| {
        path.starts_with("charts") && path.iter().count() == 3 && path.ends_with(CHART)
    });
    read.extend(subcharts.filter_map(|path| Some(vec![path.iter().nth(1)?.to_str()?])));
    let on_the_way: HashSet<&[&str]> = read
        .iter()
        .flat_map(|keys| (1..keys.len()).map(|length| &keys[..length]))
        .collect();
    let mut search = Search {
        read: &read,
        on_the_way,
        layers,
        findings: Vec::new(),
    };
    // A library that is not at hand may read any default.
    let dependencies = [&chart]
        .into_iter()
        .chain(&requirements)
        .flat_map(|it| it.root().get("dependencies").items());
    let has_all = dependencies
        .into_iter()
        .all(|it| files.has_subchart(it.get("name").text()));
    for layer in layers.0.iter().filter(|layer| !layer.is_default || has_all) {
        search.map(layer.root(), layer.is_default, &mut Vec::new());
    }
    search.findings
}

/// A chart that has this one as a dependency may read these.
fn is_for_parent(keys: &[&str]) -> bool {
    matches!(keys, ["global" | "exports", ..] | ["enabled"])
}

fn read_in_its_place<'a>(
    key: &str,
    mut unset: impl Iterator<Item = &'a str> + Clone,
) -> Option<&'a str> {
    let overlaps = |other: &&str| {
        let (a, b) = (key.to_lowercase(), other.to_lowercase());
        a.len().min(b.len()) >= 6 && (a.contains(&b) || b.contains(&a))
    };
    closest(key, unset.clone()).or_else(|| unset.find(overlaps))
}

struct Search<'a> {
    /// The values that a template reads whole.
    read: &'a HashSet<Vec<&'a str>>,
    on_the_way: HashSet<&'a [&'a str]>,
    layers: &'a Layers,
    findings: Vec<Finding>,
}

impl<'a> Search<'a> {
    fn map(&mut self, map: Node<'a>, is_default: bool, keys: &mut Vec<&'a str>) {
        if self.read.contains(keys) {
            return;
        }
        let defaults = self.layers.0.iter().filter(|layer| layer.is_default);
        let default = defaults
            .filter_map(|layer| {
                keys.iter()
                    .try_fold(layer.root(), |node, key| node.find(key))
            })
            .next();
        for (key, value) in map.entries() {
            keys.push(key);
            let is_known = self.read.contains(keys)
                || self.on_the_way.contains(&keys[..])
                || !is_default && default.is_some_and(|it| it.find(key).is_some());
            let key_node = value.key().unwrap_or(value);
            // It may be there only to be copied elsewhere.
            let between = value
                .document()
                .text
                .get(key_node.span().end as usize..value.span().start as usize);
            if is_known {
                self.map(value, is_default, keys);
            } else if between.is_some_and(|text| !text.contains('&')) && !is_for_parent(keys) {
                let siblings = self
                    .read
                    .iter()
                    .filter(|it| it.starts_with(&keys[..keys.len() - 1]))
                    .filter_map(|it| it.get(keys.len() - 1).copied());
                let mut siblings: Vec<&str> = siblings.collect();
                siblings.sort_unstable();
                let meant = match is_default {
                    true => read_in_its_place(
                        key,
                        siblings.into_iter().filter(|it| map.find(it).is_none()),
                    ),
                    false => closest(
                        key,
                        default
                            .into_iter()
                            .flat_map(Node::entries)
                            .map(|(key, _)| key)
                            .chain(siblings),
                    ),
                };
                let mut finding = Finding::new(
                    UNREAD_VALUE,
                    key_node.place(),
                    format!("no template reads {}", keys.join(".")),
                );
                finding.help(match (meant, is_default) {
                    (Some(meant), true) => {
                        format!(
                            "a template reads {meant}, which has no default: give the two one name"
                        )
                    }
                    (Some(meant), false) => format!("did you mean {meant}?"),
                    (None, true) => {
                        "setting it does nothing: use it in a template, or remove it".to_owned()
                    }
                    (None, false) => {
                        "use a key of the chart's values.yaml, or remove it".to_owned()
                    }
                });
                self.findings.push(finding);
            }
            keys.pop();
        }
    }
}
