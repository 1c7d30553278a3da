//! The keywords of a CRD's schemas that the server takes and does not apply.

use super::IGNORED_SETTING;
use super::seen::Seen;
use crate::finding::Severity;
use crate::model::Node;
use crate::validate::check::{Check, subject};
use crate::validate::custom::formats;

pub fn check(spec: Node<'_>, check: &mut Check<'_, '_>) {
    if check.since(34) {
        unknown_formats(spec, check);
    }
    if check.since(37) {
        sets_of_collections(spec, check);
    }
}

/// The mappings that have this key. A scan for it is much faster than a walk of the schemas.
fn holders<'a>(spec: Node<'a>, keyword: &'a str) -> impl Iterator<Item = Node<'a>> {
    spec.keys_named(keyword).filter_map(Node::parent)
}

/// A mapping may as well be a `default`, an `example`, or the `properties` of a schema.
fn is_schema(node: Node<'_>) -> bool {
    let mut steps: Vec<_> = std::iter::successors(Some(node), |node| node.parent())
        .map(Node::name)
        .collect();
    steps.reverse();
    let mut steps = steps
        .into_iter()
        .skip_while(|step| *step != "openAPIV3Schema");
    let mut is_schema = steps.next().is_some();
    while let Some(step) = steps.next() {
        is_schema &= match step {
            "properties" | "allOf" | "anyOf" | "oneOf" => steps.next().is_some(),
            _ => matches!(step, "items" | "additionalProperties" | "not"),
        };
    }
    is_schema
}

fn unknown_formats(spec: Node<'_>, check: &mut Check<'_, '_>) {
    let mut reported = Seen::new();
    for schema in holders(spec, "format") {
        let format = schema.get("format");
        let Some((name, kind)) = format.str().zip(schema.get("type").str_or("")) else {
            continue;
        };
        let is_known = match (kind, name) {
            (_, "") | ("integer", "int32" | "int64") | ("number", "float" | "double") => true,
            ("string" | "", "date-time" | "byte") => true,
            ("string", _) => formats::named(name, check).is_some(),
            _ if !check.since(35) => true,
            ("", _) => formats::named(name, check).is_some(),
            _ => false,
        };
        if !is_known && is_schema(schema) && reported.meet(name, format).is_none() {
            let place = if kind.is_empty() {
                "with no type".to_owned()
            } else {
                format!("for type {kind}")
            };
            let message = format!(
                "{} checks nothing: the server does not know it {place}",
                subject(format)
            );
            let help = if name == "url" {
                "did you mean uri?"
            } else {
                "remove it, or use a pattern or a rule"
            };
            // Generators write the width of the Go type, whatever its JSON type, and nobody meant a check by it.
            let is_width = name.trim_start_matches('u').starts_with("int");
            let level = if is_width {
                Severity::Note
            } else {
                Severity::Warning
            };
            check
                .warning(IGNORED_SETTING, format, message)
                .level(level)
                .help(help);
        }
    }
}

fn sets_of_collections(spec: Node<'_>, check: &mut Check<'_, '_>) {
    const LIST_TYPE: &str = "x-kubernetes-list-type";
    let holds_collections =
        |list: &Node<'_>| matches!(list.at("items.type").str(), Some("object" | "array"));
    let mut sets = holders(spec, LIST_TYPE)
        .filter(|list| list.get(LIST_TYPE).is("set"))
        .filter(holds_collections);
    if let Some(set) = sets.find(|set| is_schema(*set)) {
        let message =
            "server-side apply and CEL rules cannot treat a list of objects or lists as a set";
        check
            .warning(IGNORED_SETTING, set.get(LIST_TYPE), message)
            .help("make it a map with keys, or atomic");
    }
}
