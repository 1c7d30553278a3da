//! Holds one object against the apiVersion, labels and fields of its entry.

use super::model::Resource;
use super::verdict::contradiction;
use crate::finding::Finding;
use crate::model::{Node, Object, Shape, pattern, quantity};

pub fn contradictions(entry: &Resource<'_>, object: &Object) -> Vec<Finding> {
    let mut found = Vec::new();
    let (wanted, actual) = (&entry.identity.api_version, &object.identity.api_version);
    if !wanted.is_empty() && !pattern::may_equal(actual, wanted) {
        let message = format!("apiVersion is {actual}, and the spec says {wanted}");
        found.push(contradiction(
            object,
            object.at("apiVersion"),
            &entry.place,
            message,
        ));
    }
    let labels = object.at("metadata.labels");
    let wrong: Vec<_> = (entry.labels.iter().flat_map(|wanted| wanted.entries()))
        .map(|(key, wanted)| (key, wanted, labels.get(key)))
        .filter(|(_, wanted, actual)| !label_fits(*wanted, *actual))
        .collect();
    if let Some(&(_, wanted, actual)) = wrong.first() {
        let each = wrong
            .iter()
            .map(|(key, wanted, actual)| describe(&format!("label {key}"), *wanted, *actual));
        let node = if labels.exists() { actual } else { labels };
        let mut finding = contradiction(
            object,
            node,
            &wanted.place(),
            each.collect::<Vec<_>>().join("; "),
        );
        finding.path = crate::model::Path::of("metadata.labels");
        found.push(finding);
    }
    if let Some(wanted) = entry.expected_spec {
        let mut wrong = Vec::new();
        differing(
            wanted,
            object.at("spec"),
            Shape::of(object, None).field("spec"),
            &mut wrong,
        );
        found.extend(wrong.into_iter().map(|(wanted, actual)| {
            let message = describe(&object.path_of(actual).to_string(), wanted, actual);
            contradiction(object, actual, &wanted.place(), message)
        }));
    }
    found
}

fn label_fits(wanted: Node<'_>, actual: Node<'_>) -> bool {
    if actual.exists() {
        pattern::may_equal(actual.text(), wanted.text())
    } else {
        actual.is_unknown()
    }
}

fn describe(what: &str, wanted: Node<'_>, actual: Node<'_>) -> String {
    let actual = if actual.exists() {
        actual.show()
    } else {
        "not set".into()
    };
    format!("{what} is {actual}, and the spec says {}", wanted.show())
}

/// Collects the topmost fields that differ. The object may hold more than the spec asks for.
fn differing<'a>(
    wanted: Node<'a>,
    actual: Node<'a>,
    shape: Shape<'_>,
    wrong: &mut Vec<(Node<'a>, Node<'a>)>,
) {
    let fits = if actual.is_unknown() {
        !actual.exists() || actual.is_splice() || pattern::may_equal(actual.text(), wanted.text())
    } else if wanted.is_map() && (actual.is_map() || actual.is_absent()) {
        let before = wrong.len();
        wanted
            .entries()
            .for_each(|(key, value)| differing(value, actual.get(key), shape.field(key), wrong));
        actual.is_map() || wrong.drain(before..).next().is_none()
    } else if actual.is_absent() {
        let is_zero = wanted.is_empty() || wanted.bool() == Some(false) || wanted.int() == Some(0);
        shape.is_default(wanted) || is_zero && !shape.has_default()
    } else if wanted.is_list() && actual.is_list() {
        let by_label: foldhash::HashMap<_, _> = actual
            .items()
            .filter_map(|item| Some((shape.item_label(item)?, item)))
            .collect();
        let mut in_order = actual.items();
        actual.is_open()
            || wanted.items().all(|item| {
                let level = in_order.next();
                let other = shape
                    .item_label(item)
                    .and_then(|label| by_label.get(&label).copied())
                    .or(level);
                other
                    .map(|other| differing(item, other, shape.item(), wrong))
                    .is_some()
            })
    } else {
        wanted.fingerprint() == actual.fingerprint()
            || shape.is_quantity()
                && quantity::of(wanted).is_some_and(|amount| quantity::of(actual) == Some(amount))
    };
    if !fits {
        wrong.push((wanted, actual));
    }
}
