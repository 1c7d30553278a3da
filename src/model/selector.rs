//! Whether a label selector picks a set of labels, when holes leave that decidable.

use super::{Node, pattern};

/// For a mapping of labels, as a Service's selector is. `None` when a hole decides.
pub fn labels_match(wanted: Node<'_>, labels: Node<'_>) -> Option<bool> {
    let entries =
        wanted.entries().map(
            |(key, value)| match value.key().is_some_and(Node::is_unknown) {
                true => None,
                false => has_value(labels.get(key), value),
            },
        );
    all(entries.chain(wanted.is_open().then_some(None)))
}

/// For `matchLabels` and `matchExpressions`.
pub fn selector_matches(selector: Node<'_>, labels: Node<'_>) -> Option<bool> {
    let expressions = selector.get("matchExpressions").items().map(|requirement| {
        let label = labels.get(requirement.get("key").str()?);
        let is_among = || {
            let values = requirement.get("values");
            let differs = values
                .items()
                .map(|value| has_value(label, value).map(|is_equal| !is_equal));
            all(differs.chain(values.is_open().then_some(None)))
                .map(|differs_from_all| !differs_from_all)
        };
        let is_there = (label.is_written() || label.is_absent()).then_some(label.is_written());
        match requirement.get("operator").str()? {
            "In" => is_among(),
            "NotIn" => is_among().map(|is_among| !is_among),
            "Exists" => is_there,
            "DoesNotExist" => is_there.map(|is_there| !is_there),
            _ => None,
        }
    });
    all(expressions.chain([labels_match(selector.get("matchLabels"), labels)]))
}

fn has_value(label: Node<'_>, value: Node<'_>) -> Option<bool> {
    match (label.is_written(), label.text() == value.text()) {
        (false, _) => label.is_absent().then_some(false),
        (true, true) => Some(true),
        (true, false) => (!pattern::may_equal(label.text(), value.text())).then_some(false),
    }
}

fn all(answers: impl Iterator<Item = Option<bool>>) -> Option<bool> {
    let mut is_certain = true;
    for answer in answers {
        match answer {
            Some(false) => return Some(false),
            None => is_certain = false,
            Some(true) => {}
        }
    }
    is_certain.then_some(true)
}
