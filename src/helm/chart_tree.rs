//! Lists a chart with its subcharts at any depth, each with the keys under which the release's values reach it.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::chart::{CHART, DEFAULT_VALUES, DEPENDENCY_FILES, dependency_entries};
use super::files::ChartFiles;
use super::values::Layers;
use crate::load::vars;
use crate::model::{Document, Node};
use crate::template::Vars;
use crate::text::Place;

/// The key of the values that every subchart inherits.
pub const GLOBAL: &str = "global";

/// Aliases can multiply a few nested charts without end.
const MAX_CHARTS: usize = 500;

/// The top chart, or one use of a subchart. A subchart with two aliases is used twice.
pub struct Member {
    /// Its name, or its alias.
    pub name: String,
    /// The keys of its values among those of the top chart.
    pub keys: Vec<String>,
    /// Its folder among the `ChartFiles`.
    pub folder: PathBuf,
    pub is_packed: bool,
    pub is_library: bool,
    /// Its `values.yaml`.
    pub defaults: Option<Document>,
    /// The files that list its dependencies.
    pub declarations: Vec<Document>,
    /// For a packed chart, the user's line that brings it in.
    pub named_at: Option<Place>,
}

/// A chart comes before its subcharts.
pub struct ChartTree(Vec<Member>);

impl ChartTree {
    /// `named_at` is the line that names the top chart, if that is a remote one.
    pub fn new(files: &ChartFiles, named_at: Option<Place>) -> Self {
        let mut top = Member::read(files, Path::new(""));
        top.named_at = named_at;

        let mut members = vec![top];
        let mut next = 0;
        while next < members.len() && members.len() < MAX_CHARTS {
            let subcharts = members[next].subcharts(files);
            members.extend(subcharts);
            next += 1;
        }
        Self(members)
    }

    pub fn iter(&self) -> std::slice::Iter<'_, Member> {
        self.0.iter()
    }

    /// The chart of a file that Helm names, such as `shop/charts/cache/templates/service.yaml`.
    pub fn owner_of(&self, helm_path: &str) -> &Member {
        let mut keys = Vec::new();
        let mut components = helm_path.trim().split('/').skip(1);
        while components.next() == Some("charts") {
            keys.extend(components.next());
        }

        self.innermost(&keys)
    }

    /// The deepest chart that gets the value at these keys.
    pub fn innermost(&self, keys: &[&str]) -> &Member {
        let mut deepest_first = self.iter().rev();
        let found = deepest_first.find(|member| member.own_keys(keys).is_some());
        found.unwrap_or(&self.0[0])
    }

    /// The default at these keys in each chart that has one.
    pub fn defaults_at<'a>(&'a self, keys: &[&str]) -> Vec<Node<'a>> {
        let mut found = Vec::new();
        for member in self.iter() {
            let is_global = keys.first() == Some(&GLOBAL);
            let own_keys = if is_global {
                Some(keys)
            } else {
                member.own_keys(keys)
            };

            if let Some(defaults) = &member.defaults
                && let Some(own_keys) = own_keys
            {
                found.extend(
                    own_keys
                        .iter()
                        .try_fold(defaults.root(), |it, key| it.find(key)),
                );
            }
        }
        found
    }

    /// What a chart's templates get as `.Values`.
    pub fn values_of(&self, member: &Member, layers: &Layers) -> Value {
        let mut subchart_defaults = Vars::new();
        for subchart in self.iter().skip(1).rev() {
            let defaults = subchart
                .defaults
                .as_ref()
                .map(|it| it.root().to_plain_json());
            let mut defaults = match defaults {
                Some(Value::Object(defaults)) => defaults,
                _ => Vars::new(),
            };
            for key in subchart.keys.iter().rev() {
                defaults = Vars::from_iter([(key.clone(), defaults.into())]);
            }
            vars::merge(&mut subchart_defaults, defaults);
        }

        let mut values = layers.merged_over(subchart_defaults);
        for key in &member.keys {
            let inherited = values.get(GLOBAL).cloned();
            let mut own = match values.get_mut(key).map(Value::take) {
                Some(Value::Object(own)) => own,
                _ => Vars::new(),
            };

            let inherited = inherited.unwrap_or_else(|| Vars::new().into());
            vars::merge(&mut own, Vars::from_iter([(GLOBAL.to_owned(), inherited)]));
            values = own.into();
        }
        values
    }
}

impl Member {
    fn read(files: &ChartFiles, folder: &Path) -> Self {
        let document = |name: &str| files.document(&folder.join(name));
        let declarations: Vec<Document> =
            DEPENDENCY_FILES.into_iter().filter_map(document).collect();
        let field = |key| {
            declarations
                .first()
                .map_or("", |it| it.root().get(key).text())
        };
        let chart_yaml = files.by_path.get(&folder.join(CHART));

        Self {
            name: field("name").to_owned(),
            keys: Vec::new(),
            folder: folder.to_owned(),
            is_packed: chart_yaml.is_some_and(|file| file.is_packed),
            is_library: field("type") == "library",
            defaults: document(DEFAULT_VALUES),
            declarations,
            named_at: None,
        }
    }

    /// What follows this chart's keys, if these keys start with them.
    pub fn own_keys<'k, 's>(&self, keys: &'k [&'s str]) -> Option<&'k [&'s str]> {
        let (start, rest) = keys.split_at_checked(self.keys.len())?;
        (self.keys == start).then_some(rest)
    }

    /// The keys of one of this chart's values, among those of the top chart.
    pub fn full_keys<'a>(&'a self, own_keys: &[&'a str]) -> Vec<&'a str> {
        let mut keys: Vec<&str> = self.keys.iter().map(String::as_str).collect();
        keys.extend(own_keys);
        keys
    }

    /// The path of a file within this chart, unless it is a subchart's or no part of the chart.
    pub fn own_path<'p>(&self, path: &'p Path) -> Option<&'p Path> {
        let own = path.strip_prefix(&self.folder).ok()?;
        (!own.starts_with("charts")).then_some(own)
    }

    /// The charts in `charts/`, which need not be listed as dependencies.
    fn subcharts(&self, files: &ChartFiles) -> Vec<Self> {
        let charts_dir = self.folder.join("charts");
        let mut subcharts = Vec::new();

        for path in files.by_path.keys() {
            let Some(folder) = path.parent() else {
                continue;
            };
            if !path.ends_with(CHART) || folder.parent() != Some(&charts_dir) {
                continue;
            }

            let subchart = Self::read(files, folder);
            let mut entries: Vec<Node<'_>> = dependency_entries(&self.declarations).collect();
            entries.retain(|entry| entry.get("name").is(&subchart.name));

            for entry in &entries {
                subcharts.push(self.adopt(Self::read(files, folder), Some(*entry)));
            }
            if entries.is_empty() {
                subcharts.push(self.adopt(subchart, None));
            }
        }
        subcharts
    }

    /// Makes a chart a subchart of this one. `entry` is its item in `dependencies`.
    fn adopt(&self, mut subchart: Self, entry: Option<Node<'_>>) -> Self {
        if let Some(alias) = entry.and_then(|entry| entry.get("alias").str()) {
            alias.clone_into(&mut subchart.name);
        }
        subchart.keys = self.keys.clone();
        subchart.keys.push(subchart.name.clone());

        if self.is_packed {
            subchart.named_at = self.named_at.clone();
        } else if subchart.is_packed {
            let own_name = self.declarations.first().map(|it| it.root().get("name"));
            let version = entry.map(|entry| entry.get("version"));
            subchart.named_at = version.or(own_name).map(Node::place);
        }
        subchart
    }
}
