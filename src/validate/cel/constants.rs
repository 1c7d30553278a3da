//! The faults in literal arguments that the server finds when it compiles a rule.

use super::library::{self, clauses};
use super::parser::Expr;
use super::typing::Typed;
use super::value::{Budget, Stop, Value};
use crate::validate::custom::pattern;

pub fn fault(function: &str, arguments: &[Typed<'_, '_>]) -> Option<String> {
    let literal = |index: usize| match arguments.get(index)?.expr {
        Expr::Literal(value) => Some(value),
        _ => None,
    };
    let shown = function.trim_start_matches('.');
    match (function, literal(0), literal(1)) {
        (
            "int" | "uint" | "double" | "bool" | "string" | "duration" | "timestamp",
            Some(value),
            _,
        ) => {
            match (
                library::call(function, std::slice::from_ref(value), &mut Budget::new()),
                value,
            ) {
                (Err(Stop::Error(_)), Value::Text(text)) => {
                    Some(format!("{text:?} is not valid in {shown}()"))
                }
                (Err(Stop::Error(reason)), _) => Some(reason.to_string()),
                _ => None,
            }
        }
        ("matches" | ".matches" | ".find" | ".findAll", _, Some(Value::Text(text))) => {
            pattern::fault(text).map(|fault| format!("{text:?} is not valid in {shown}(): {fault}"))
        }
        (".format", Some(Value::Text(template)), _) => {
            let values = arguments
                .get(1)
                .filter(|values| matches!(values.expr, Expr::List(_)))?;
            format_fault(template, &values.parts)
        }
        _ => None,
    }
}

fn format_fault(template: &str, values: &[Typed<'_, '_>]) -> Option<String> {
    let Some((clauses, _)) = clauses(template) else {
        return Some("format() knows %s, %d, %f, %e, %b, %o, %x, %X and %%".into());
    };
    if clauses.len() != values.len() {
        return Some(format!(
            "format() has {} clauses for {} values",
            clauses.len(),
            values.len()
        ));
    }
    let (clause, value) = clauses
        .iter()
        .zip(values)
        .find(|(clause, value)| !value.of.is_dynamic() && !clause.takes(value.of.name()))?;
    Some(format!(
        "%{} in format() does not take {}",
        clause.verb,
        value.of.name()
    ))
}
