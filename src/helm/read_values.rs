//! Tells for a key of a release's values whether the chart may read it: through a template of any of its subcharts, or
//! through Helm itself.
//!
//! Every subchart inherits `global`, so each `global` is taken for the top chart's.

use std::collections::BTreeSet;

use foldhash::HashSet;

use super::actions::{chains, field_names};
use super::chart::{DEFAULT_VALUES, SCHEMA, dependency_entries};
use super::chart_tree::{ChartTree, GLOBAL, Member};
use super::files::{is_crd, is_template};
use super::inputs::Inputs;
use super::kept_work;
use crate::template::{ChartText, Reads, Step, ValuePath};

/// What reading the templates tells of one key. The surest use comes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Use {
    /// Something names it, or a key below it.
    Named,
    /// It is in a mapping that is taken whole, or whose keys are gone through.
    InMapping,
    /// Only something that takes all of a chart's values may read it.
    AmongAll,
    Unread,
}

pub struct ReadValues<'a> {
    charts: &'a ChartTree,
    /// The values that are named, with all that are above them.
    reached: BTreeSet<ValuePath>,
    /// The same for paths with a step that may be any key.
    patterns: Vec<ValuePath>,
    whole: Vec<ValuePath>,
    /// The keys of each `.Values.a.b` in the top chart's own files and in the values.
    spelled_out: BTreeSet<Vec<&'a str>>,
    /// The name of every field that a template asks of anything.
    pub field_names: HashSet<&'a str>,
}

impl<'a> ReadValues<'a> {
    pub fn of(inputs: &'a Inputs<'_>) -> Self {
        let charts = &*inputs.charts;
        let texts = texts_of(inputs);
        let scopes: Vec<&[String]> = charts.iter().map(|member| &member.keys[..]).collect();

        let mut reads = kept_work::reads(&texts, &scopes, inputs);
        for member in charts.iter() {
            add_read_by_helm(member, charts, &mut reads);
        }

        let mut spelled_out = BTreeSet::new();
        for text in texts.iter().filter(|text| text.scope.is_empty()) {
            // A bare `.Values` is followed like any expression, and documents no mapping.
            spelled_out.extend(chains(text.text).filter(|keys| !keys.is_empty()));
        }

        let whole: Vec<ValuePath> = reads
            .whole
            .into_iter()
            .map(|it| inherited(it, charts))
            .collect();
        let mut reached = BTreeSet::new();
        let paths = reads.reached.into_iter().map(|it| inherited(it, charts));
        let subcharts = scopes.iter().map(|keys| path_of(keys));
        for path in paths.chain(whole.iter().cloned()).chain(subcharts) {
            reached.extend((1..=path.len()).map(|length| path[..length].to_vec()));
        }

        let patterns = reached.iter().filter(|it| it.contains(&Step::Any));
        Self {
            charts,
            patterns: patterns.cloned().collect(),
            reached,
            whole,
            spelled_out,
            field_names: texts.iter().flat_map(|it| field_names(it.text)).collect(),
        }
    }

    pub fn use_of(&self, keys: &[&str]) -> Use {
        let keys = self.inherited(keys);
        if self.reached.contains(&path_of(keys)) {
            return Use::Named;
        }

        let patterns = self.patterns.iter().filter(|it| it.len() == keys.len());
        let whole = self.whole.iter().filter(|it| it.len() <= keys.len());

        let mut found = Use::Unread;
        for path in patterns.chain(whole) {
            if !path.iter().zip(keys).all(|(step, key)| step.allows(key)) {
                continue;
            }

            if self.is_of_all_values(path) {
                found = found.min(Use::AmongAll);
            } else if path.len() == keys.len() && path.last() != Some(&Step::Any) {
                return Use::Named;
            } else {
                found = Use::InMapping;
            }
        }

        // A subchart that takes all its values gets the globals too.
        let takes_all = |path: &ValuePath| self.is_of_all_values(path);
        if keys[0] == GLOBAL && self.whole.iter().any(takes_all) {
            found = found.min(Use::AmongAll);
        }
        found
    }

    /// Whether `.Values.a.b` is written with just these keys.
    pub fn is_spelled_out(&self, keys: &[&str]) -> bool {
        self.spelled_out.iter().any(|own| own == keys)
    }

    /// The keys that are named in the mapping at `parent`.
    pub fn keys_in(&self, parent: &[&str]) -> Vec<&str> {
        let parent = self.inherited(parent);

        let mut children = Vec::new();
        for path in &self.reached {
            if let Some((Step::Key(child), above)) = path.split_last()
                && above.len() == parent.len()
                && above.iter().zip(parent).all(|(step, key)| step.allows(key))
                && !(above.contains(&Step::Any) && self.is_of_all_values(above))
            {
                children.push(child.as_str());
            }
        }
        children
    }

    /// Each value that is named and has this last key, as in `controller.replicas`.
    pub fn paths_to(&self, key: &str) -> Vec<Vec<&str>> {
        let last = Step::key(key);
        let ending = self.reached.iter().filter(|it| it.last() == Some(&last));
        ending.filter_map(|path| keys_of(path)).collect()
    }

    /// The keys as the top chart would have them, if they lead into a subchart's `global`.
    pub fn inherited<'k, 's>(&self, keys: &'k [&'s str]) -> &'k [&'s str] {
        match self.charts.innermost(keys).own_keys(keys) {
            Some(own @ [GLOBAL, ..]) => own,
            _ => keys,
        }
    }

    /// Whether a path names no key of its chart's values, or starts with one that is computed.
    fn is_of_all_values(&self, path: &[Step]) -> bool {
        let named = path.iter().take_while(|step| **step != Step::Any).count();
        let keys = keys_of(&path[..named]).unwrap_or_default();
        self.charts.innermost(&keys).keys.len() == named
    }
}

/// All that Helm may render as a template. Through `tpl`, that is any file of the chart, and any string of the values.
fn texts_of<'a>(inputs: &'a Inputs<'_>) -> Vec<ChartText<'a>> {
    let charts = &*inputs.charts;
    let mut texts = Vec::new();

    for member in charts.iter() {
        // A library's templates are included by the chart that depends on it.
        let mut scope = &member.keys[..];
        if member.is_library {
            scope = scope.split_last().map_or(scope, |(_, above)| above);
        }

        let templates = inputs.files.texts().filter(|(path, _)| is_template(path));
        let others = inputs.chart.others_naming_values.iter();
        for (path, file) in templates.chain(others.map(|(path, file)| (&**path, file))) {
            let Some(path) = member.own_path(path) else {
                continue;
            };
            let is_data = is_crd(path)
                || path.starts_with(DEFAULT_VALUES)
                || path.starts_with(SCHEMA)
                || path
                    .extension()
                    .is_some_and(|it| it == "md" || it == "gotmpl");
            if is_template(path) || !is_data {
                texts.push(ChartText {
                    text: &file.text,
                    scope,
                });
            }
        }

        let defaults = member.defaults.iter().map(|it| it.root());
        let given = inputs.layers.iter().map(|layer| layer.root());
        for values in defaults.chain(given) {
            let strings = values.descendants().map(|node| node.text());
            for text in strings.filter(|text| text.contains("{{")) {
                texts.push(ChartText { text, scope });
            }
        }
    }
    texts
}

/// Adds the values that switch a chart's dependencies on or off, those that it imports from them, and all those of a
/// dependency that is not at hand.
fn add_read_by_helm(member: &Member, charts: &ChartTree, reads: &mut Reads) {
    let mut add = |own_keys: &[&str]| reads.whole.insert(path_of(&member.full_keys(own_keys)));

    for entry in dependency_entries(&member.declarations) {
        let name = entry.get("alias").str().unwrap_or(entry.get("name").text());
        let keys = member.full_keys(&[name]);
        if charts.innermost(&keys).keys.len() < keys.len() {
            add(&[name]);
            add(&[GLOBAL]);
        }

        for condition in entry.get("condition").text().split(',') {
            add(&condition.trim().split('.').collect::<Vec<_>>());
        }

        for import in entry.get("import-values").items() {
            let mut keys = vec![name];
            match import.str() {
                Some(export) => keys.extend(["exports", export]),
                None => keys.extend(import.get("child").text().split('.')),
            }
            keys.retain(|key| !key.is_empty());
            add(&keys);
        }
    }

    if dependency_entries(&member.declarations).next().is_some() {
        reads.whole.insert(path_of(&["tags"]));
        reads.whole.insert(path_of(&member.full_keys(&["tags"])));
    }
}

/// The path as the top chart would have it, if it leads into a subchart's `global`.
fn inherited(mut path: ValuePath, charts: &ChartTree) -> ValuePath {
    if let Some(position) = path.iter().position(|step| *step == Step::key(GLOBAL))
        && let Some(above) = keys_of(&path[..position])
        && charts.innermost(&above).keys.len() == position
    {
        path.drain(..position);
    }
    path
}

fn path_of(keys: &[impl AsRef<str>]) -> ValuePath {
    keys.iter().map(|key| Step::key(key.as_ref())).collect()
}

/// `None` if a step may be any key.
fn keys_of(path: &[Step]) -> Option<Vec<&str>> {
    let mut keys = Vec::new();
    for step in path {
        match step {
            Step::Key(key) => keys.push(key.as_str()),
            Step::Any => return None,
        }
    }
    Some(keys)
}
