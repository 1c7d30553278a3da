//! Learns how our Helm chart writes upstream's names, namespaces, labels and selectors.
//!
//! For the objects that both upstream and ours (the user's chart) have, this file compares upstream's text with what
//! our template has in that place. If upstream's `web-metrics` is `{{ include "web.fullname" . }}-metrics` in ours, a
//! new `web-admin` should be written with that helper too. Template text appears here with a hole, a marker that holds
//! the code, in place of each expression.

use std::collections::BTreeMap;

use serde_json::{Map, Value};

use crate::diff::{Comparison, Mapper, Pair};
use crate::edit::Variables;
use crate::model::{Node, Object, pattern};
use crate::template::hole::{self, Piece};

/// The node of the chart's template that rendered the node `built`.
pub fn in_template(built: Node<'_>) -> Option<Node<'_>> {
    if !built.is_written() {
        return None;
    }
    built.document().provenance.chart()?.own_node(built)
}

/// An object of upstream's, and the object that our chart renders for it.
#[derive(Clone, Copy)]
struct ChartPair<'a> {
    upstream: &'a Object,
    ours: &'a Object,
}

/// The objects of upstream's that are matched beyond doubt with an object from one of our chart's templates.
fn chart_pairs<'a>(comparison: &'a Comparison<'a>) -> impl Iterator<Item = ChartPair<'a>> {
    comparison.pairs.iter().filter_map(ChartPair::of)
}

impl<'a> ChartPair<'a> {
    fn of(pair: &Pair<'a>) -> Option<Self> {
        let ours = &pair.new[0];
        if pair.is_doubtful || ours.document.provenance.chart().is_none() {
            return None;
        }

        Some(Self {
            upstream: &pair.old[0],
            ours,
        })
    }

    /// The template's text for a field of ours, if it has expressions and they could be copied to another template.
    fn expression_at(self, keys: &'static str) -> Option<&'a str> {
        let text = in_template(self.ours.at(keys))?.text();
        if is_portable(text) { Some(text) } else { None }
    }

    /// The expression for our object's namespace. Helm puts an object that names no namespace in the release's
    /// namespace.
    fn namespace_expression(self) -> Option<String> {
        if !self.ours.at("metadata.namespace").exists() {
            return Some(hole::marker(".Release.Namespace"));
        }
        self.expression_at("metadata.namespace").map(str::to_owned)
    }
}

/// Whether a text has holes, and they mean the same anywhere in the chart. A template's own variables and the items
/// of its loops do not.
fn is_portable(text: &str) -> bool {
    let is_local = |code: &String| code.contains('$') || code.contains("[]");
    hole::has_holes(text) && !pattern::expressions(text).iter().any(is_local)
}

/// The item that occurs most often. A tie goes to the item that sorts last.
fn most_common<T: Ord>(items: impl IntoIterator<Item = T>) -> Option<T> {
    let mut counts = BTreeMap::<T, usize>::new();
    for item in items {
        *counts.entry(item).or_default() += 1;
    }

    let (item, _) = counts.into_iter().max_by_key(|(_, count)| *count)?;
    Some(item)
}

/// How most of a chart's names start. The rest of a name, such as `metrics`, is its stem.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct NamePrefix<'a> {
    /// The prefix in upstream's names: `web`.
    upstream: &'a str,
    /// The prefix that our chart renders: `my-release-web`.
    rendered: &'a str,
    /// The prefix as the template writes it: `{{ include "web.fullname" . }}`.
    written: &'a str,
}

impl<'a> NamePrefix<'a> {
    /// The prefix that the most objects have.
    pub fn of(comparison: &'a Comparison<'a>) -> Option<Self> {
        most_common(chart_pairs(comparison).filter_map(Self::of_pair))
    }

    /// The prefix of one object. Its stem is the literal text that the template's name ends with.
    fn of_pair(pair: ChartPair<'a>) -> Option<Self> {
        let written_name = pair.expression_at("metadata.name")?;
        let stem = match hole::pieces(written_name).last()? {
            Piece::Literal(literal) => literal.trim_start_matches('-'),
            Piece::Hole(_) => "",
        };

        Some(Self {
            upstream: before_stem(pair.upstream.name(), stem)?,
            rendered: before_stem(pair.ours.name(), stem)?,
            written: before_stem(written_name, stem)?,
        })
    }

    /// What follows the prefix in a name of upstream's, with no dash before it. `None` if the name lacks the prefix.
    pub fn stem<'n>(&self, name: &'n str) -> Option<&'n str> {
        for prefix in [self.rendered, self.upstream] {
            if let Some(rest) = name.strip_prefix(prefix)
                && (rest.is_empty() || rest.starts_with('-'))
            {
                return Some(rest.trim_start_matches('-'));
            }
        }

        if self.upstream.is_empty() {
            return Some(name.trim_start_matches('-'));
        }
        None
    }

    /// The name that our template would write for an object of upstream's.
    fn name_for(&self, upstream: &Object) -> Option<String> {
        let has_fixed_name = matches!(
            upstream.kind(),
            "CustomResourceDefinition" | "APIService" | "Namespace"
        );
        if has_fixed_name {
            return None;
        }

        match self.stem(upstream.name())? {
            "" => Some(self.written.to_owned()),
            stem => Some(format!("{}-{stem}", self.written)),
        }
    }
}

/// A name without its stem and the dashes before that. `None` if it does not end with the stem.
fn before_stem<'n>(name: &'n str, stem: &str) -> Option<&'n str> {
    if stem.is_empty() {
        return Some(name);
    }
    Some(name.strip_suffix(stem)?.trim_end_matches('-'))
}

/// Adds the chart's expressions for the names and namespaces of upstream's objects, including objects that the chart
/// lacks.
pub fn add_expressions(
    variables: &mut Variables,
    comparison: &Comparison<'_>,
    mapper: Option<&Mapper<'_>>,
) {
    add_names_of_shared_objects(variables, comparison, mapper);
    add_namespaces(variables, comparison, mapper);
    add_names_of_missing_objects(variables, comparison, mapper);
}

fn add_names_of_shared_objects(
    variables: &mut Variables,
    comparison: &Comparison<'_>,
    mapper: Option<&Mapper<'_>>,
) {
    for pair in chart_pairs(comparison) {
        if let Some(name) = pair.expression_at("metadata.name") {
            let key = kind_and_name(pair.upstream, mapper);
            variables.names.insert(key, name.to_owned());
        }
    }
}

/// Gives each of upstream's namespaces the expression that most of its objects have in ours, unless most have no
/// expression.
fn add_namespaces(
    variables: &mut Variables,
    comparison: &Comparison<'_>,
    mapper: Option<&Mapper<'_>>,
) {
    let mut by_namespace = BTreeMap::<&str, Vec<Option<String>>>::new();

    for pair in chart_pairs(comparison) {
        let Some(mut namespace) = pair.upstream.at("metadata.namespace").str() else {
            continue;
        };
        if let Some(mapper) = mapper {
            namespace = mapper.namespace(namespace);
        }

        let expressions = by_namespace.entry(namespace).or_default();
        expressions.push(pair.namespace_expression());
    }

    for (namespace, expressions) in by_namespace {
        if let Some(expression) = most_common(expressions).flatten() {
            variables
                .namespaces
                .insert(namespace.to_owned(), expression);
        }
    }
}

fn add_names_of_missing_objects(
    variables: &mut Variables,
    comparison: &Comparison<'_>,
    mapper: Option<&Mapper<'_>>,
) {
    let Some(prefix) = NamePrefix::of(comparison) else {
        return;
    };

    for only_upstream in &comparison.removed {
        let object = &only_upstream[0];
        if let Some(name) = prefix.name_for(object) {
            variables.names.insert(kind_and_name(object, mapper), name);
        }
    }
}

/// The key of upstream's object in [`Variables::names`]. Values are mapped before the expressions are put in.
fn kind_and_name(upstream: &Object, mapper: Option<&Mapper<'_>>) -> (String, String) {
    let name = match mapper {
        Some(mapper) => mapper.name(upstream).into_owned(),
        None => upstream.name().to_owned(),
    };
    (upstream.kind().to_owned(), name)
}

/// The `include`s that add lines to a mapping of a template. Each is a key with no value, which the editor writes as
/// a line of its own.
fn includes(mapping: Node<'_>) -> Map<String, Value> {
    let mut includes = Map::new();

    for line in mapping.surrounding_text().unwrap_or_default().lines() {
        if !line.contains(hole::SPLICE) || !is_portable(line) {
            continue;
        }

        for code in pattern::expressions(line) {
            if code.starts_with("include ") {
                includes.insert(hole::marker(without_indent(&code)), Value::Null);
            }
        }
    }
    includes
}

/// Cuts a pipeline off at its `nindent` or `indent`, whose width is right only where it stands.
fn without_indent(mut code: &str) -> &str {
    for pipe in [" | nindent", " | indent"] {
        if let Some((before, _)) = code.split_once(pipe) {
            code = before;
        }
    }
    code
}

/// The labels for a new object: the helpers that write a sibling's labels, and those of upstream's labels that the
/// helpers do not write. `None` if the sibling uses no helper.
pub fn labels_like(sibling_labels: Node<'_>, upstream_labels: &Value) -> Option<Value> {
    let written = in_template(sibling_labels)?;
    let mut labels = includes(written);
    if labels.is_empty() {
        return None;
    }

    if let Some(upstream_labels) = upstream_labels.as_object() {
        for (key, value) in upstream_labels {
            let is_from_helper = sibling_labels.find(key).is_some() && written.find(key).is_none();
            if !is_from_helper {
                labels.insert(key.clone(), value.clone());
            }
        }
    }
    Some(labels.into())
}

/// The selector of our workload, as its template writes it, for the pods that upstream's selector picks.
/// `None` if that is not exactly one workload, or if upstream's selector will do as it is.
pub fn selector_like(upstream_selector: &Value, comparison: &Comparison<'_>) -> Option<Value> {
    let wanted = upstream_selector.as_object()?;
    if wanted.is_empty() {
        return None;
    }

    let mut selected = chart_pairs(comparison).filter(|pair| pods_have(pair.upstream, wanted));
    let workload = selected.next()?.ours;
    if selected.next().is_some() {
        return None;
    }

    let written = in_template(workload.at("spec.selector.matchLabels"))?;
    let mut selector = includes(written);

    let uses_helper = !selector.is_empty();
    let has_other_labels = written.len() > 0 && !pods_have(workload, wanted);
    if !uses_helper && !has_other_labels {
        return None;
    }

    for (key, value) in written.entries() {
        selector.insert(key.to_owned(), value.to_plain_json());
    }
    Some(selector.into())
}

/// Whether the pods of a workload have all of these labels.
fn pods_have(workload: &Object, wanted: &Map<String, Value>) -> bool {
    let labels = workload.at("spec.template.metadata.labels");

    for (key, value) in wanted {
        let Some(label) = labels.find(key) else {
            return false;
        };
        if value.as_str() != Some(label.text()) {
            return false;
        }
    }
    true
}
