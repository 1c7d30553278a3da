//! Whether the server would take the rules in a CRD's schema.

use super::parser::{Program, Unparsed, parse};
use super::schema::{BOOL, STRING, Type, is_hidden, is_resource};
use super::typing::Typing;
use super::value::Budget;
use super::versions::FIRST_WITH_RULES;
use super::{RULES_KEY, TOO_COSTLY, cost, defaults};
use crate::finding::rule;
use crate::model::Node;
use crate::text::list;
use crate::validate::check::Check;

rule!(pub INVALID_CRD_RULE = "invalid-crd-rule", Error);

const REASONS: [&str; 4] = [
    "FieldValueInvalid",
    "FieldValueForbidden",
    "FieldValueRequired",
    "FieldValueDuplicate",
];
const BOUND_ADVICE: &str =
    "set maxItems, maxProperties and maxLength on what it reads, and on the collections above it";

const UNBOUNDED_ADVICE: &str = "the server knows no size for some value in it, such as the result of orValue(), \
    string() or getHostname(), or an item after filter(); read the field itself, or build a message with format()";
/// No bounds in a schema come near this. It takes a value of unknown size.
const UNBOUNDED_COST: u64 = u64::MAX / 100;

/// A schema, and how the one above it holds it.
#[derive(Clone, Copy)]
pub enum Level<'a> {
    Root(Node<'a>),
    Property(Node<'a>),
    Item(Node<'a>),
    Entry(Node<'a>),
}

impl<'a> Level<'a> {
    pub fn schema(self) -> Node<'a> {
        let (Self::Root(schema)
        | Self::Property(schema)
        | Self::Item(schema)
        | Self::Entry(schema)) = self;
        schema
    }
}

/// A cost to the oldest server in the range, and to the newest.
type Costs = [u64; 2];

pub fn check_rules(root: Node<'_>, check: &mut Check<'_, '_>) {
    if !check.since(FIRST_WITH_RULES) {
        return;
    }
    let (mut totals, mut budget): (Costs, _) = ([0; 2], Budget::new());
    for key in root.keys_named(RULES_KEY) {
        let Some(schema) = key.parent() else { continue };
        let Some(levels) = levels_down_to(schema, root) else {
            continue;
        };
        let holders = levels
            .windows(2)
            .filter(|pair| matches!(pair[1], Level::Item(_) | Level::Entry(_)));
        let collections: Vec<_> = holders.map(|pair| pair[0].schema()).collect();
        let occurrences = cost::occurrences(schema, &collections);
        let defaults = defaults::values(&levels);
        for entry in schema.get(RULES_KEY).items().filter(|entry| entry.is_map()) {
            check_options(entry, schema, check);
            check_old_self(entry, &collections, check);
            for (field, runs) in [("rule", occurrences), ("messageExpression", 1)] {
                let Some(text) = entry
                    .get(field)
                    .str()
                    .filter(|text| !text.trim().is_empty())
                else {
                    continue;
                };
                let parsed = parse(text);
                let Some(costs) = compile(&parsed, entry, field, schema, check) else {
                    continue;
                };
                let costs = costs.map(|cost| cost.saturating_mul(runs));
                if is_within_limit(costs, entry.get(field), check) {
                    totals = [0, 1].map(|end| totals[end].saturating_add(costs[end]));
                }
                if let ("rule", Ok(program)) = (field, &*parsed) {
                    for default in &defaults {
                        defaults::check_value(*default, schema, entry, program, &mut budget, check);
                    }
                }
            }
        }
    }
    let total = totals[0].max(totals[1]);
    if total > cost::SCHEMA_LIMIT {
        let message = format!(
            "the rules of this schema together exceed the server's cost limit: {total} against {}",
            cost::SCHEMA_LIMIT
        );
        check
            .error(INVALID_CRD_RULE, root, message)
            .help(BOUND_ADVICE);
    }
}

/// `None` if `schema` is no schema but, say, part of a default.
fn levels_down_to<'a>(mut schema: Node<'a>, root: Node<'_>) -> Option<Vec<Level<'a>>> {
    let mut chain = Vec::new();
    while schema.id() != root.id() {
        chain.push(schema);
        schema = schema.parent()?;
    }
    let mut levels = vec![Level::Root(schema)];
    while let Some(next) = chain.pop() {
        levels.push(match next.name() {
            "properties" => Level::Property(chain.pop()?),
            "items" => Level::Item(next),
            "additionalProperties" => Level::Entry(next),
            _ => return None,
        });
    }
    Some(levels)
}

/// Reports an expression's faults, and gives the cost of one run if it has none.
fn compile(
    parsed: &Result<Program, Unparsed>,
    entry: Node<'_>,
    field: &'static str,
    schema: Node<'_>,
    check: &mut Check<'_, '_>,
) -> Option<Costs> {
    let optional = entry.get("optionalOldSelf");
    let wanted: Type<'_> = if field == "rule" { BOOL } else { STRING };
    let mut typing = Typing::new(schema, optional.is_true());
    let outcome = match parsed {
        Ok(_) if optional.is_unknown() => return None,
        Ok(_) if is_hidden(schema) => Err("its schema gives self no type".to_owned()),
        Ok(program) => typing.result(&program.expr, &wanted),
        Err(Unparsed::Syntax(fault)) => Err(fault.clone()),
        Err(Unparsed::TooDeep) => {
            check.findings.unchecked.push(TOO_COSTLY);
            return None;
        }
    };
    let fault = match (outcome, typing.need.filter(|need| check.before(need.minor))) {
        (Err(fault), _) => fault,
        (_, Some(need)) => format!("{} needs Kubernetes 1.{}", need.what, need.minor),
        _ if typing.is_uncertain => return Some([0; 2]),
        (Ok(typed), None) => {
            let [oldest, newest] = [check.versions.first()?, check.versions.last()?]
                .map(|version| version.minor().clamp(cost::MODELLED.0, cost::MODELLED.1));
            let cost = cost::estimate(&typed, schema, newest);
            return Some([
                if oldest == newest {
                    cost
                } else {
                    cost::estimate(&typed, schema, oldest)
                },
                cost,
            ]);
        }
    };
    check.error(
        INVALID_CRD_RULE,
        entry.get(field),
        format!("{field} does not compile: {fault}"),
    );
    None
}

fn is_within_limit([oldest, newest]: Costs, node: Node<'_>, check: &mut Check<'_, '_>) -> bool {
    let cost = oldest.max(newest);
    if cost > cost::RULE_LIMIT {
        let (figure, advice) = match cost {
            UNBOUNDED_COST.. => ("it has no bound".to_owned(), UNBOUNDED_ADVICE),
            _ => (format!("{cost} against {}", cost::RULE_LIMIT), BOUND_ADVICE),
        };
        let when = if newest > cost::RULE_LIMIT {
            ""
        } else {
            " in the oldest version of the range"
        };
        let message = format!(
            "{} exceeds the server's cost limit{when}: {figure}",
            node.name()
        );
        check.error(INVALID_CRD_RULE, node, message).help(advice);
    }
    cost <= cost::RULE_LIMIT
}

fn check_old_self(entry: Node<'_>, collections: &[Node<'_>], check: &mut Check<'_, '_>) {
    let (rule, optional) = (entry.get("rule"), entry.get("optionalOldSelf"));
    let Some(parsed) = rule.str().map(parse) else {
        return;
    };
    let Ok(program) = &*parsed else { return };
    let is_unkeyed = |schema: &&Node<'_>| {
        schema.get("type").is("array")
            && schema
                .get("x-kubernetes-list-type")
                .str_or("")
                .is_some_and(|t| t != "map")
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
        let finding = check.error(
            INVALID_CRD_RULE,
            rule,
            "oldSelf cannot be used inside a list whose items have no keys",
        );
        finding
            .related(list.place(), "this list")
            .help("set x-kubernetes-list-type: map, or move the rule to the list");
    }
}

fn check_options(entry: Node<'_>, schema: Node<'_>, check: &mut Check<'_, '_>) {
    let (rule, message, reason, path) = (
        entry.get("rule"),
        entry.get("message"),
        entry.get("reason"),
        entry.get("fieldPath"),
    );
    let is_blank = |node: Node<'_>| {
        node.str()
            .is_some_and(|text| !text.is_empty() && text.trim().is_empty())
    };
    let has_lines = |node: Node<'_>| {
        node.str()
            .is_some_and(|text| text.trim().contains(['\n', '\r']))
    };
    if rule.is_empty() {
        check.error(INVALID_CRD_RULE, rule, "rule is required");
    }
    for node in [rule, message, entry.get("messageExpression")]
        .into_iter()
        .filter(|node| is_blank(*node))
    {
        check.error(
            INVALID_CRD_RULE,
            node,
            format!("{} must not be blank", node.name()),
        );
    }
    if has_lines(message) {
        check.error(INVALID_CRD_RULE, message, "message must be one line");
    } else if has_lines(rule) && message.is_empty() && entry.get("messageExpression").is_empty() {
        check.error(
            INVALID_CRD_RULE,
            message,
            "message is required when the rule has several lines",
        );
    }
    if reason
        .str()
        .is_some_and(|reason| !REASONS.contains(&reason))
    {
        check.error(
            INVALID_CRD_RULE,
            reason,
            format!("reason must be {}", list(&REASONS, "or")),
        );
    }
    let step = |schema: Node<'_>, name: &str| {
        schema.get("properties").is_open() || is_resource(schema) && name == "metadata"
    };
    let leads_somewhere = |names: Vec<&str>| {
        let mut schema = schema;
        for name in names {
            match schema
                .get("properties")
                .find(name)
                .or(schema.find("additionalProperties"))
            {
                Some(below) => schema = below,
                None => return step(schema, name),
            }
        }
        true
    };
    if path
        .str()
        .is_some_and(|path| !path.contains('\\') && !field_path(path).is_some_and(leads_somewhere))
    {
        check.error(
            INVALID_CRD_RULE,
            path,
            "fieldPath must lead to a field of the schema, as in .limits['cpu']",
        );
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
