//! Holds a schema's defaults to its rules. The server reads a default as it is written, with none applied inside it.

use super::compile::{INVALID_CRD_RULE, Level};
use super::data::written_value;
use super::eval::CelEvaluator;
use super::parser::Program;
use super::value::{Budget, Stop, Value};
use crate::model::Node;
use crate::text::shorten;
use crate::validate::check::Check;

/// What the defaults at the last of these schemas, and at those above it, hold for it.
pub fn values<'a>(levels: &[Level<'a>]) -> Vec<Node<'a>> {
    let (mut values, mut is_in_map) = (Vec::<Node<'a>>::new(), false);
    for level in levels {
        values = match level {
            Level::Root(_) => values,
            Level::Property(schema) => values
                .into_iter()
                .map(|value| value.get(schema.name()))
                .collect(),
            Level::Item(_) => values.into_iter().flat_map(Node::items).collect(),
            Level::Entry(_) => values
                .into_iter()
                .flat_map(Node::entries)
                .map(|(_, value)| value)
                .collect(),
        };
        // The server does not judge the defaults of a map's values.
        is_in_map |= matches!(level, Level::Entry(_));
        values.extend(level.schema().find("default").filter(|_| !is_in_map));
        values.retain(|value| value.is_known() && !value.is_absent());
    }
    values
}

/// A default is judged as an update that changes nothing, and as a create.
pub fn check_value(
    default: Node<'_>,
    schema: Node<'_>,
    entry: Node<'_>,
    program: &Program,
    budget: &mut Budget,
    check: &mut Check<'_, '_>,
) {
    let this = written_value(default, schema, budget);
    let olds = if entry.get("optionalOldSelf").is_true() {
        vec![Value::optional(Some(this.clone())), Value::optional(None)]
    } else {
        vec![this.clone()]
    };
    let rule = entry.get("rule");
    for old in olds {
        let scope = vec![("self", this.clone()), ("oldSelf", old)];
        let outcome = match CelEvaluator::new(scope, budget).eval(&program.expr) {
            Ok(Value::Bool(false)) => "does not hold".to_owned(),
            Err(Stop::Error(reason)) => format!("ends in an error: {}", shorten(&reason, 120)),
            Err(Stop::Unchecked(cause)) => return check.findings.unchecked.push(cause),
            _ => continue,
        };
        let text = rule.text().split_whitespace().collect::<Vec<_>>().join(" ");
        let message = format!(
            "on this default, the rule {} {outcome}",
            shorten(&text, 120)
        );
        let finding = check
            .error(INVALID_CRD_RULE, default, message)
            .related(rule.place(), "the rule");
        if default.is_map() {
            finding.help(
                "the rule sees a default as it is written, without the defaults of its fields",
            );
        }
        return;
    }
}
