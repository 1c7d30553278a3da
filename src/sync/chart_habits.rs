//! Learns from a chart's objects how it writes upstream's names, namespaces, labels and selectors.

use std::collections::BTreeMap;

use serde_json::{Map, Value};

use crate::diff::{Comparison, Mapper, Pair};
use crate::edit::Variables;
use crate::model::{Node, Object, pattern};
use crate::template::hole::{self, Piece};

/// What its template has where a chart's output has this node.
pub fn in_template(built: Node<'_>) -> Option<Node<'_>> {
    built
        .document()
        .provenance
        .chart()
        .filter(|_| built.is_written())?
        .own_node(built)
}

fn chart_pairs<'a>(
    comparison: &'a Comparison<'a>,
) -> impl Iterator<Item = (&'a Object, &'a Object)> {
    let is_of_chart =
        |pair: &&Pair<'_>| !pair.is_doubtful && pair.new[0].document.provenance.chart().is_some();
    comparison
        .pairs
        .iter()
        .filter(is_of_chart)
        .map(|pair| (&pair.old[0], &pair.new[0]))
}

/// Text with holes that means the same anywhere in the chart. A template's own variables do not.
fn portable(text: &str) -> Option<&str> {
    let is_portable = |code: &String| !code.contains("$") && !code.contains("[]");
    (hole::has_holes(text) && pattern::expressions(text).iter().all(is_portable)).then_some(text)
}

fn commonest<T: Ord>(all: impl Iterator<Item = T>) -> Option<T> {
    let mut counts = BTreeMap::<T, usize>::new();
    all.for_each(|it| *counts.entry(it).or_default() += 1);
    counts
        .into_iter()
        .max_by_key(|(_, count)| *count)
        .map(|(it, _)| it)
}

/// How most of a chart's names start.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Prefix<'a> {
    upstream: &'a str,
    rendered: &'a str,
    /// The prefix as the template writes it, with holes.
    written: &'a str,
}

impl<'a> Prefix<'a> {
    pub fn of(comparison: &'a Comparison<'a>) -> Option<Self> {
        commonest(chart_pairs(comparison).filter_map(|(theirs, ours)| {
            let written = portable(in_template(ours.at("metadata.name"))?.text())?;
            let stem = match hole::pieces(written).last()? {
                Piece::Literal(literal) => literal.trim_start_matches('-'),
                Piece::Hole(_) => "",
            };
            let [upstream, rendered, written] =
                [theirs.name(), ours.name(), written].map(|it| it.strip_suffix(stem));
            let prefix = Self {
                upstream: upstream?,
                rendered: rendered?,
                written: written?,
            };
            Some(if stem.is_empty() {
                prefix
            } else {
                prefix.without_dash()
            })
        }))
    }

    fn without_dash(self) -> Self {
        let [upstream, rendered, written] =
            [self.upstream, self.rendered, self.written].map(|it| it.trim_end_matches('-'));
        Self {
            upstream,
            rendered,
            written,
        }
    }

    /// What follows the prefix in a name of upstream's, with no dash before it.
    pub fn stem<'n>(&self, name: &'n str) -> Option<&'n str> {
        let after = |prefix: &str| {
            name.strip_prefix(prefix)
                .filter(|rest| rest.is_empty() || rest.starts_with('-'))
        };
        let rest = after(self.rendered)
            .or_else(|| after(self.upstream))
            .or(self.upstream.is_empty().then_some(name))?;
        Some(rest.trim_start_matches('-'))
    }

    fn name_for(&self, object: &Object) -> Option<String> {
        let is_fixed = matches!(
            object.kind(),
            "CustomResourceDefinition" | "APIService" | "Namespace"
        );
        let stem = self.stem(object.name()).filter(|_| !is_fixed)?;
        Some([self.written, if stem.is_empty() { "" } else { "-" }, stem].concat())
    }
}

/// Adds a chart's expressions for the namespaces and names of upstream's objects, those that it lacks included.
pub fn learn(variables: &mut Variables, comparison: &Comparison<'_>, mapper: Option<&Mapper<'_>>) {
    let key = |object: &Object| {
        (
            object.kind().to_owned(),
            mapper
                .map_or(object.name().into(), |it| it.name(object))
                .into_owned(),
        )
    };
    let mut namespaces = BTreeMap::<&str, Vec<Option<String>>>::new();
    for (theirs, ours) in chart_pairs(comparison) {
        let written = |keys| {
            in_template(ours.at(keys))
                .and_then(|node| portable(node.text()))
                .map(str::to_owned)
        };
        variables
            .names
            .extend(written("metadata.name").map(|name| (key(theirs), name)));
        if let Some(namespace) = theirs.at("metadata.namespace").str() {
            let is_left_to_helm = !ours.at("metadata.namespace").exists();
            let expression = is_left_to_helm
                .then(|| hole::marker(".Release.Namespace"))
                .or(written("metadata.namespace"));
            namespaces
                .entry(mapper.map_or(namespace, |it| it.namespace(namespace)))
                .or_default()
                .push(expression);
        }
    }
    for (namespace, expressions) in namespaces {
        variables.namespaces.extend(
            commonest(expressions.into_iter())
                .flatten()
                .map(|it| (namespace.to_owned(), it)),
        );
    }
    if let Some(prefix) = Prefix::of(comparison) {
        let lacking = comparison.removed.iter().map(|family| &family[0]);
        variables
            .names
            .extend(lacking.filter_map(|object| Some((key(object), prefix.name_for(object)?))));
    }
}

/// The named templates that add lines to a mapping, as keys with no value.
fn includes(written: Node<'_>) -> Map<String, Value> {
    let lines = written.surrounding_text().unwrap_or_default().lines();
    let lines = lines.filter(|line| line.contains(hole::SPLICE) && portable(line).is_some());
    let calls = lines
        .flat_map(pattern::expressions)
        .filter(|code| code.starts_with("include "));
    let without_indent = |code: &str| {
        code.split(" | nindent")
            .flat_map(|it| it.split(" | indent"))
            .next()
            .map(hole::marker)
    };
    calls
        .filter_map(|code| Some((without_indent(&code)?, Value::Null)))
        .collect()
}

/// Upstream's labels for a new object, with the helpers that a built object's labels come from in place of what they give.
pub fn labels_like(built: Node<'_>, upstream: &Value) -> Option<Value> {
    let written = in_template(built)?;
    let mut labels = Some(includes(written)).filter(|includes| !includes.is_empty())?;
    let is_given = |key: &str| built.find(key).is_some() && written.find(key).is_none();
    let own = upstream
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(key, _)| !is_given(key));
    labels.extend(own.map(|(key, value)| (key.clone(), value.clone())));
    Some(labels.into())
}

/// Where the chart labels a workload's pods in its own way, what selects the pods that upstream's labels select.
pub fn selector_like(upstream: &Value, comparison: &Comparison<'_>) -> Option<Value> {
    let wanted = upstream.as_object().filter(|labels| !labels.is_empty())?;
    let selects = |workload: &Object| {
        let labels = workload.at("spec.template.metadata.labels");
        wanted.iter().all(|(key, value)| {
            labels
                .find(key)
                .is_some_and(|label| Some(label.text()) == value.as_str())
        })
    };
    let mut selected = chart_pairs(comparison).filter(|(theirs, _)| selects(theirs));
    let (_, ours) = selected.next().filter(|_| selected.next().is_none())?;
    let written = in_template(ours.at("spec.selector.matchLabels"))?;
    let mut selector = includes(written);
    let is_fit = !selector.is_empty() || written.len() > 0 && !selects(ours);
    selector.extend(
        written
            .entries()
            .map(|(key, value)| (key.to_owned(), value.to_plain_json())),
    );
    is_fit.then(|| selector.into())
}
