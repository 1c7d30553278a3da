//! A key that the chart's defaults lack and no template reads changes nothing, and is probably misspelt.

use std::path::Path;

use foldhash::HashSet;

use super::chart_files::ChartFiles;
use super::values::{Layers, chains};
use crate::finding::{Finding, rule};
use crate::model::Node;
use crate::project::CHART;
use crate::text::closest;

rule!(UNREAD_VALUE = "unread-value", Warning);

pub fn find(files: &ChartFiles, layers: &Layers) -> Vec<Finding> {
    let Some(chart) = files.data(Path::new(CHART)).filter(|_| layers.0.iter().any(|layer| !layer.is_default)) else {
        return Vec::new();
    };
    // A string in the values may be a template too.
    let texts =
        files.texts().filter(|(path, _)| path.extension().is_none_or(|it| it != "md")).map(|(_, file)| &file.text);
    let mut read: HashSet<Vec<&str>> =
        texts.chain(layers.0.iter().map(|it| &it.document.text)).flat_map(|text| chains(text)).collect();
    let requirements = files.data(Path::new("requirements.yaml"));
    for dependency in [&chart].into_iter().chain(&requirements).flat_map(|it| it.root().get("dependencies").items()) {
        read.extend(["name", "alias"].into_iter().filter_map(|key| Some(vec![dependency.get(key).str()?])));
        read.extend(dependency.get("condition").text().split(',').map(|keys| keys.trim().split('.').collect()));
        read.extend([vec!["tags"], vec!["global"]]);
    }
    let subcharts = files
        .parts
        .keys()
        .filter(|path| path.starts_with("charts") && path.iter().count() == 3 && path.ends_with(CHART));
    read.extend(subcharts.filter_map(|path| Some(vec![path.iter().nth(1)?.to_str()?])));
    let on_the_way: HashSet<&[&str]> =
        read.iter().flat_map(|keys| (1..keys.len()).map(|length| &keys[..length])).collect();
    let mut search = Search { read: &read, on_the_way, layers, findings: Vec::new() };
    layers.0.iter().filter(|layer| !layer.is_default).for_each(|layer| search.map(layer.root(), &mut Vec::new()));
    search.findings
}

struct Search<'a> {
    /// The values that a template reads whole.
    read: &'a HashSet<Vec<&'a str>>,
    on_the_way: HashSet<&'a [&'a str]>,
    layers: &'a Layers,
    findings: Vec<Finding>,
}

impl<'a> Search<'a> {
    fn map(&mut self, map: Node<'a>, keys: &mut Vec<&'a str>) {
        if self.read.contains(keys) {
            return;
        }
        let defaults = self.layers.0.iter().filter(|layer| layer.is_default);
        let default =
            defaults.filter_map(|layer| keys.iter().try_fold(layer.root(), |node, key| node.find(key))).next();
        for (key, value) in map.entries() {
            keys.push(key);
            let is_known = self.read.contains(keys)
                || self.on_the_way.contains(&keys[..])
                || default.is_some_and(|it| it.find(key).is_some());
            let key_node = value.key().unwrap_or(value);
            // It may be there only to be copied elsewhere.
            let between = value.document().text.get(key_node.span().end as usize..value.span().start as usize);
            if is_known {
                self.map(value, keys);
            } else if between.is_some_and(|text| !text.contains('&')) && keys[0] != "global" {
                let siblings = self
                    .read
                    .iter()
                    .filter(|it| it.starts_with(&keys[..keys.len() - 1]))
                    .filter_map(|it| it.get(keys.len() - 1).copied());
                let meant =
                    closest(key, default.into_iter().flat_map(Node::entries).map(|(key, _)| key).chain(siblings));
                let mut finding =
                    Finding::new(UNREAD_VALUE, key_node.place(), format!("no template reads {}", keys.join(".")));
                finding.help(meant.map_or("use a key of the chart's values.yaml, or remove it".to_owned(), |it| {
                    format!("did you mean {it}?")
                }));
                self.findings.push(finding);
            }
            keys.pop();
        }
    }
}
