//! Whether the server would take the rules in a CRD's schema.

use super::parser::{Unparsed, parse};
use super::schema::{BOOL, STRING, Type, is_resource};
use super::typing::Typing;
use super::{RULES_KEY, TOO_COSTLY, UNSUPPORTED, cost};
use crate::finding::rule;
use crate::model::Node;
use crate::text::list;
use crate::validate::check::Check;

rule!(INVALID_CRD_RULE = "invalid-crd-rule", Error);

const REASONS: [&str; 4] = ["FieldValueInvalid", "FieldValueForbidden", "FieldValueRequired", "FieldValueDuplicate"];
const BOUND_ADVICE: &str =
    "set maxItems, maxProperties and maxLength on what it reads, and on the collections above it";

pub fn check_rules(root: Node<'_>, check: &mut Check<'_, '_>) {
    let mut total = 0.0;
    for key in root.keys_named(RULES_KEY) {
        let Some(schema) = key.parent() else { continue };
        let Some(collections) = collections_above(schema, root) else { continue };
        let occurrences = cost::occurrences(schema, &collections);
        for entry in schema.get(RULES_KEY).items().filter(|entry| entry.is_map()) {
            check_options(entry, schema, check);
            check_old_self(entry, &collections, check);
            total += compile(entry, "rule", schema, occurrences, check);
            total += compile(entry, "messageExpression", schema, 1.0, check);
        }
    }
    if total > cost::SCHEMA_LIMIT {
        check
            .error(INVALID_CRD_RULE, root, "the rules of this schema together exceed the server's cost limit")
            .help(BOUND_ADVICE);
    }
}

/// The list and map schemas around `schema`. `None` if it is no schema but, say, part of a default.
fn collections_above<'a>(mut schema: Node<'a>, root: Node<'_>) -> Option<Vec<Node<'a>>> {
    let mut chain = Vec::new();
    while schema.id() != root.id() {
        chain.push(schema);
        schema = schema.parent()?;
    }
    let mut collections = Vec::new();
    while let Some(next) = chain.pop() {
        schema = match next.name() {
            "properties" => chain.pop()?,
            "items" | "additionalProperties" => {
                collections.push(schema);
                next
            }
            _ => return None,
        };
    }
    Some(collections)
}

/// Reports an expression's faults, and gives its cost if it has none.
fn compile(entry: Node<'_>, field: &'static str, schema: Node<'_>, occurrences: f64, check: &mut Check<'_, '_>) -> f64 {
    let node = entry.get(field);
    let Some(text) = node.str().filter(|text| !text.trim().is_empty()) else { return 0.0 };
    let optional = entry.get("optionalOldSelf");
    let wanted: Type<'_> = if field == "rule" { BOOL } else { STRING };
    let parsed = parse(text);
    let mut typing = Typing::new(schema, optional.is_true());
    let outcome = match &*parsed {
        Ok(_) if optional.is_unknown() => Ok(()),
        Ok(program) => typing.expect(&program.expr, &wanted, "its result"),
        Err(Unparsed::Syntax(fault)) => Err(fault.clone()),
        Err(Unparsed::TooDeep) => {
            check.findings.unchecked.push(TOO_COSTLY);
            Ok(())
        }
    };
    let cost = typing.cost * occurrences;
    if let Err(fault) = outcome {
        check.error(INVALID_CRD_RULE, node, format!("{field} does not compile: {fault}"));
    } else if let Some(name) = typing.recent_function.filter(|_| check.before(35)) {
        check.error(INVALID_CRD_RULE, node, format!("{field} does not compile: {name}() needs Kubernetes 1.35"));
    } else if cost > cost::RULE_LIMIT {
        check.error(INVALID_CRD_RULE, node, format!("{field} exceeds the server's cost limit")).help(BOUND_ADVICE);
    } else {
        check.findings.unchecked.extend(typing.has_unknown_function.then_some(UNSUPPORTED));
        return cost;
    }
    0.0
}

fn check_old_self(entry: Node<'_>, collections: &[Node<'_>], check: &mut Check<'_, '_>) {
    let (rule, optional) = (entry.get("rule"), entry.get("optionalOldSelf"));
    let Some(parsed) = rule.str().map(parse) else { return };
    let Ok(program) = &*parsed else { return };
    let is_unkeyed = |schema: &&Node<'_>| {
        schema.get("type").is("array") && schema.get("x-kubernetes-list-type").str_or("").is_some_and(|t| t != "map")
    };
    if !program.uses_old_self {
        if optional.bool().is_some() && check.since(30) {
            check.error(
                INVALID_CRD_RULE,
                optional,
                "optionalOldSelf is not allowed on a rule that does not use oldSelf",
            );
        }
    } else if let Some(list) = collections.iter().find(is_unkeyed) {
        let finding =
            check.error(INVALID_CRD_RULE, rule, "oldSelf cannot be used inside a list whose items have no keys");
        finding
            .related(list.place(), "this list")
            .help("set x-kubernetes-list-type: map, or move the rule to the list");
    }
}

fn check_options(entry: Node<'_>, schema: Node<'_>, check: &mut Check<'_, '_>) {
    let (rule, message, reason, path) =
        (entry.get("rule"), entry.get("message"), entry.get("reason"), entry.get("fieldPath"));
    let is_blank = |node: Node<'_>| node.str().is_some_and(|text| !text.is_empty() && text.trim().is_empty());
    let has_lines = |node: Node<'_>| node.str().is_some_and(|text| text.trim().contains(['\n', '\r']));
    if rule.is_empty() {
        check.error(INVALID_CRD_RULE, rule, "rule is required");
    }
    for node in [rule, message, entry.get("messageExpression")].into_iter().filter(|node| is_blank(*node)) {
        check.error(INVALID_CRD_RULE, node, format!("{} must not be blank", node.name()));
    }
    if has_lines(message) {
        check.error(INVALID_CRD_RULE, message, "message must be one line");
    } else if has_lines(rule) && message.is_empty() && entry.get("messageExpression").is_empty() {
        check.error(INVALID_CRD_RULE, message, "message is required when the rule has several lines");
    }
    if reason.str().is_some_and(|reason| !REASONS.contains(&reason)) {
        check.error(INVALID_CRD_RULE, reason, format!("reason must be {}", list(&REASONS, "or")));
    }
    let step =
        |schema: Node<'_>, name: &str| schema.get("properties").is_open() || is_resource(schema) && name == "metadata";
    let leads_somewhere = |names: Vec<&str>| {
        let mut schema = schema;
        for name in names {
            match schema.get("properties").find(name).or(schema.find("additionalProperties")) {
                Some(below) => schema = below,
                None => return step(schema, name),
            }
        }
        true
    };
    if path.str().is_some_and(|path| !path.contains('\\') && !field_path(path).is_some_and(leads_somewhere)) {
        check.error(INVALID_CRD_RULE, path, "fieldPath must lead to a field of the schema, as in .limits['cpu']");
    }
}

/// The keys in a path such as `.a['b.c']`.
pub fn field_path(mut path: &str) -> Option<Vec<&str>> {
    let mut names = Vec::new();
    while !path.is_empty() {
        let name;
        (name, path) = match path.strip_prefix('.') {
            Some(rest) => rest.split_at(rest.find(['.', '[', ']']).unwrap_or(rest.len())),
            None => path.strip_prefix("['")?.split_once("']")?,
        };
        names.push(name);
    }
    Some(names)
}
