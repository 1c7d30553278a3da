//! Labels that nodes no longer have, or soon will not.

use super::{DEPRECATED_SETTING, SUSPECT_VALUE};
use crate::model::Node;
use crate::validate::check::{Check, subject};
use crate::validate::format;

/// Each label, the version that first warned of it, and what to use.
const DEPRECATED: [(&str, u8, &str); 8] = [
    ("beta.kubernetes.io/arch", 22, "kubernetes.io/arch"),
    ("beta.kubernetes.io/os", 22, "kubernetes.io/os"),
    (
        "beta.kubernetes.io/instance-type",
        22,
        "node.kubernetes.io/instance-type",
    ),
    (
        "failure-domain.beta.kubernetes.io/region",
        22,
        "topology.kubernetes.io/region",
    ),
    (
        "failure-domain.beta.kubernetes.io/zone",
        22,
        "topology.kubernetes.io/zone",
    ),
    (
        "node-role.kubernetes.io/master",
        31,
        "node-role.kubernetes.io/control-plane",
    ),
    (
        "scheduler.alpha.kubernetes.io/preferAvoidPods",
        31,
        "a taint",
    ),
    ("app.kubernetes.io/created-by", 31, "a label of your own"),
];

/// `label` is a key, or a value that names one.
pub fn one(label: Node<'_>, check: &mut Check<'_, '_>) {
    let text = label.text();
    if let Some((name, _, successor)) = DEPRECATED
        .iter()
        .find(|(name, since, _)| *name == text && check.since(*since))
    {
        let message = format!("the node label {name} is deprecated");
        check
            .warning(DEPRECATED_SETTING, label, message)
            .help(format!("use {successor}"));
    }
}

pub fn in_keys(labels: Node<'_>, check: &mut Check<'_, '_>) {
    labels
        .entries()
        .filter_map(|(_, value)| value.key())
        .for_each(|key| one(key, check));
}

pub fn in_term(term: Node<'_>, check: &mut Check<'_, '_>) {
    term.get("matchExpressions")
        .items()
        .for_each(|expression| one(expression.get("key"), check));
}

/// The server refuses such values in a required term, and only warns in a preferred one.
pub fn impossible_values(term: Node<'_>, check: &mut Check<'_, '_>) {
    for value in term
        .get("matchExpressions")
        .items()
        .flat_map(|expression| expression.get("values").items())
    {
        if let Some(fault) = value
            .str()
            .and_then(format::label_value)
            .filter(|_| check.since(33))
        {
            check.warning(
                SUSPECT_VALUE,
                value,
                format!("{} fits no node: a label's value {fault}", subject(value)),
            );
        }
    }
}

pub fn in_label_selector(selector: Node<'_>, check: &mut Check<'_, '_>) {
    if check.since(25) {
        in_keys(selector.get("matchLabels"), check);
        in_term(selector, check);
    }
}
