//! Labels a new object, and its pods, as ours labels the objects that both sides have.
//!
//! A label that we have added to all of them, or to all of the new object's kind, is added. Where we always write one of
//! upstream's labels with an expression, the new object gets that expression, and so do its selectors.

use foldhash::HashSet;
use serde_json::{Map, Value};

use crate::finding::Change;
use crate::model::{Node, Object, pattern};
use crate::sync::copied_expression;
use crate::sync::destination::Destination;
use crate::sync::scope::Scope;
use crate::sync::unmerged::Unmerged;
use crate::template::hole;

/// A plain label is a convention if all our objects have it, and there are this many.
const LEAST_OF_ALL_KINDS: usize = 2;
/// A few objects of one kind may share a label by chance, so more are needed.
const LEAST_OF_ONE_KIND: usize = 3;

const POD_METADATA: [&str; 2] = [
    "/spec/template/metadata",
    "/spec/jobTemplate/spec/template/metadata",
];

const SELECTORS: [&str; 3] = [
    "/spec/selector",
    "/spec/selector/matchLabels",
    "/spec/podSelector/matchLabels",
];

/// The labels of the objects and of the pods that both sides have.
pub struct Labels<'a> {
    of_objects: Vec<Sibling<'a>>,
    of_pods: Vec<Sibling<'a>>,
    /// The keys that upstream has just dropped. Ours still has them, and yet they are not our own.
    dropped_keys: HashSet<&'a str>,
}

/// One set of labels, as each side has it.
struct Sibling<'a> {
    kind: &'a str,
    upstream: Node<'a>,
    ours: Node<'a>,
}

impl<'a> Labels<'a> {
    /// `changes` are those of upstream's that ours lacks.
    pub fn learn(changes: &[Unmerged<'a>], scope: &Scope<'a>) -> Self {
        let mut of_objects = Vec::new();
        let mut of_pods = Vec::new();

        for pair in scope.comparison.pairs.iter().filter(|it| !it.is_doubtful) {
            let upstream = &pair.old[0];
            let ours = &pair.new[0];

            of_objects.push(Sibling {
                kind: upstream.kind(),
                upstream: upstream.at("metadata.labels"),
                ours: ours.at("metadata.labels"),
            });
            if let (Some(upstream_pod), Some(our_pod)) = (upstream.pod(), ours.pod()) {
                of_pods.push(Sibling {
                    kind: upstream.kind(),
                    upstream: upstream_pod.labels(),
                    ours: our_pod.labels(),
                });
            }
        }

        Self {
            of_objects,
            of_pods,
            dropped_keys: dropped_keys(changes),
        }
    }

    /// Labels `value`, which is the content of upstream's `new` object.
    pub fn apply(&self, value: &mut Value, new: &Object, destination: Destination<'_>) {
        if let Some(metadata) = value.get_mut("metadata") {
            self.label(metadata, &self.of_objects, new.kind(), destination);
        }

        // A chart's pods and selectors are labelled by its helpers.
        let provenance = &destination.existing_object().document.provenance;
        if provenance.chart().is_some() {
            return;
        }

        for pointer in POD_METADATA {
            if let Some(metadata) = value.pointer_mut(pointer) {
                self.label(metadata, &self.of_pods, new.kind(), destination);
            }
        }

        let selected = match new.kind() {
            "ServiceMonitor" => &self.of_objects,
            _ => &self.of_pods,
        };
        for pointer in SELECTORS {
            if let Some(Value::Object(selector)) = value.pointer_mut(pointer) {
                use_expressions(selector, selected, destination);
            }
        }
    }

    fn label(
        &self,
        metadata: &mut Value,
        siblings: &[Sibling<'_>],
        kind: &str,
        destination: Destination<'_>,
    ) {
        let Value::Object(metadata) = metadata else {
            return;
        };
        let upstream_labels = metadata.get("labels").and_then(Value::as_object);
        let mut labels = upstream_labels.cloned().unwrap_or_default();
        use_expressions(&mut labels, siblings, destination);

        let all: Vec<&Sibling<'_>> = siblings.iter().collect();
        let mut of_kind = all.clone();
        of_kind.retain(|sibling| sibling.kind == kind);

        for (group, least) in [(all, LEAST_OF_ALL_KINDS), (of_kind, LEAST_OF_ONE_KIND)] {
            for (key, written) in added_to_all(&group, destination) {
                let is_convention = group.len() >= least || hole::has_holes(&written);
                if is_convention && !self.dropped_keys.contains(key) {
                    labels.entry(key).or_insert(written.into());
                }
            }
        }

        if !labels.is_empty() {
            metadata.insert("labels".to_owned(), labels.into());
        }
    }
}

/// The keys of the labels that ours has only because it has not yet followed upstream.
fn dropped_keys<'a>(changes: &[Unmerged<'a>]) -> HashSet<&'a str> {
    let mut keys = HashSet::default();

    for change in changes {
        if let Unmerged::Field(field) = change
            && field.upstream_to_ours.change == Change::Added
        {
            let ours = field.upstream_to_ours.new;
            for node in ours.descendants().chain([ours]) {
                if node.parent().is_some_and(|map| map.name() == "labels") {
                    keys.insert(node.name());
                }
            }
        }
    }
    keys
}

/// The labels that ours has added to each of these siblings, with the text that it writes on all of them.
fn added_to_all<'a>(
    group: &[&Sibling<'a>],
    destination: Destination<'_>,
) -> Vec<(&'a str, String)> {
    let Some(first) = group.first() else {
        return Vec::new();
    };

    let mut added = Vec::new();
    for (key, _) in first.ours.entries() {
        if group.iter().any(|it| it.upstream.find(key).is_some()) {
            continue;
        }

        let texts = group.iter().map(|sibling| {
            let label = sibling.ours.find(key)?;
            copied_expression::of(label, destination).or_else(|| copied_expression::literal(label))
        });
        if let Some(text) = unanimous(texts) {
            added.push((key, text));
        }
    }
    added
}

/// Replaces each label's value with the expression that ours has wherever upstream has that label.
fn use_expressions(
    labels: &mut Map<String, Value>,
    siblings: &[Sibling<'_>],
    destination: Destination<'_>,
) {
    for (key, value) in labels {
        let has_label = |sibling: &&Sibling<'_>| {
            let label = sibling.upstream.find(key);
            label.is_some_and(|label| value.as_str() == Some(label.text()))
        };
        let expressions = siblings
            .iter()
            .filter(has_label)
            .map(|sibling| copied_expression::of(sibling.ours.find(key)?, destination));

        // The literal text beside an expression may be that of the last release.
        if let Some(expression) = unanimous(expressions)
            && value
                .as_str()
                .is_some_and(|text| pattern::may_equal(&expression, text))
        {
            *value = expression.into();
        }
    }
}

/// The text that each of them has. `None` if there are none, or if any has another or no text.
fn unanimous(mut texts: impl Iterator<Item = Option<String>>) -> Option<String> {
    let first = texts.next()??;
    if texts.all(|text| text.as_ref() == Some(&first)) {
        Some(first)
    } else {
        None
    }
}
