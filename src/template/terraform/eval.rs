//! Evaluates Terraform's expressions as far as the known values allow. Any other expression is a hole.

use minijinja::Value;
use minijinja::value::ValueKind;

use super::functions::{self, print};
use super::syntax::{closing_bracket, conditional, enclosed, split, split_name};
use crate::template::condition::{Condition, reads_capability};
use crate::template::context::{Context, Exhausted, Literal, Loop, Output, Term};
use crate::template::outline::Hole;

/// An expression that nests deeper is left as a hole.
const DEEPEST: usize = 24;

/// The functions whose result usually has several lines.
const LINE_MAKERS: [&str; 4] = ["indent", "yamlencode", "file", "templatefile"];

pub fn term(code: &str, context: &mut Context) -> Result<Term, Exhausted> {
    evaluate(code, context, 0)
}

pub fn output<'a>(code: &'a str, context: &mut Context) -> Result<Output<'a>, Exhausted> {
    if let Some(text) = term(code, context)?.value.as_ref().and_then(print) {
        return Ok(Output::Text(text));
    }

    let (name, rest) = split_name(code);
    let hole = Hole {
        multiline: LINE_MAKERS.contains(&name) && rest.starts_with('('),
        ..Hole::new(code)
    };
    Ok(Output::Hole(literals(code, context)?, hole))
}

/// The constant results of `test ? a : b`.
fn literals<'a>(code: &'a str, context: &mut Context) -> Result<Vec<Literal<'a>>, Exhausted> {
    let Some([test, if_true, if_false]) = conditional(code) else {
        return Ok(Vec::new());
    };
    let test = term(test, context)?;

    let mut literals = Vec::new();
    for (arm, condition) in [
        (if_true, test.condition()),
        (if_false, test.condition().negated()),
    ] {
        if let Some(text) = constant(arm).as_ref().and_then(print)
            && condition.known().is_none()
        {
            literals.push(Literal {
                code: arm,
                text,
                condition,
                lacks_value: false,
                by_capability: test.by_capability,
                is_default: false,
            });
        }
    }
    Ok(literals)
}

/// Reads `item in list` or `key, item in map`.
pub fn loop_head<'a>(code: &'a str, context: &mut Context) -> Result<Loop<'a>, Exhausted> {
    let (names, collection) = code.split_once(" in ").unwrap_or(("", code));
    let collection = term(collection.trim(), context)?;

    let mut items: Option<Vec<Value>> = None;
    if let Some(value) = &collection.value
        && matches!(value.kind(), ValueKind::Seq | ValueKind::Map)
    {
        context.spend_on(value)?;
        let mut found: Vec<Value> = value.try_iter().into_iter().flatten().collect();
        if value.kind() == ValueKind::Map {
            found.sort();
        }
        items = Some(found);
    }

    Ok(Loop {
        variables: names.split(',').map(str::trim).collect(),
        collection,
        items,
    })
}

fn evaluate(code: &str, context: &mut Context, depth: usize) -> Result<Term, Exhausted> {
    context.spend_bytes(code.len())?;
    let words: Vec<&str> = code.split_whitespace().collect();
    let mut term = Term {
        by_capability: reads_capability(code),
        ..Term::unknown(&words.join(" "))
    };
    if depth >= DEEPEST {
        return Ok(term);
    }

    let depth = depth + 1;
    if let Some(inner) = enclosed(code, '(') {
        return evaluate(inner, context, depth);
    }

    if split(code, "?").len() > 1 {
        if let Some([test, if_true, if_false]) = conditional(code)
            && let Some(holds) = evaluate(test, context, depth)?.condition().known()
        {
            let chosen = if holds { if_true } else { if_false };
            term.value = evaluate(chosen, context, depth)?.value;
        }
    } else if let Some(condition) = condition(code, context, depth)? {
        term.value = condition.known().map(Value::from);
        term.truth = Some(condition);
    } else {
        term.value = operand(code, context, depth)?;
    }
    Ok(term)
}

/// The truth of an expression whose outermost operator is a logical one or a comparison.
fn condition(
    code: &str,
    context: &mut Context,
    depth: usize,
) -> Result<Option<Condition>, Exhausted> {
    for operator in ["||", "&&"] {
        let pieces = split(code, operator);
        if pieces.len() > 1 {
            let mut operands = Vec::new();
            for piece in pieces {
                operands.push(evaluate(piece, context, depth)?.condition());
            }
            return Ok(Some(Condition::chain(operator == "&&", operands)));
        }
    }

    for operator in ["==", "!=", "<=", ">=", "<", ">"] {
        if let [left, right] = split(code, operator)[..] {
            let left = evaluate(left, context, depth)?;
            let right = evaluate(right, context, depth)?;
            return Ok(Some(compare(&left, operator, &right)));
        }
    }

    match code.strip_prefix('!') {
        Some(negated) => Ok(Some(
            evaluate(negated.trim(), context, depth)?
                .condition()
                .negated(),
        )),
        None => Ok(None),
    }
}

fn compare(left: &Term, operator: &str, right: &Term) -> Condition {
    let (Some(a), Some(b)) = (&left.value, &right.value) else {
        return match operator {
            "==" => Condition::equal(left.name(), right.name()),
            "!=" => Condition::equal(left.name(), right.name()).negated(),
            _ => Condition::Atom(format!("{} {operator} {}", left.name(), right.name()).into()),
        };
    };

    Condition::Known(match operator {
        "==" => a == b,
        "!=" => a != b,
        "<=" => a <= b,
        ">=" => a >= b,
        "<" => a < b,
        _ => a > b,
    })
}

/// The value of a constant, a call, or a variable with its attributes and indexes.
fn operand(code: &str, context: &mut Context, depth: usize) -> Result<Option<Value>, Exhausted> {
    if let Some(value) = constant(code) {
        return Ok(Some(value));
    }
    if let Some(items) = enclosed(code, '[') {
        return Ok(values_of(items, context, depth)?.map(Value::from));
    }

    let (name, mut rest) = split_name(code);
    if let Some(arguments) = enclosed(rest, '(') {
        return match values_of(arguments, context, depth)? {
            Some(arguments) => functions::call(name, &arguments, context),
            None => Ok(None),
        };
    }

    let mut value = match context.local(name) {
        Some(local) => local.value.clone(),
        None => context.globals.get(name).cloned(),
    };
    while let Some(collection) = value.as_ref().filter(|_| !rest.is_empty()) {
        let key;
        if let Some(after_dot) = rest.strip_prefix('.') {
            let attribute;
            (attribute, rest) = split_name(after_dot);
            key = Some(Value::from(attribute));
        } else if let Some(end) = rest
            .strip_prefix('[')
            .and_then(|_| closing_bracket(rest, 1))
        {
            key = evaluate(rest[1..end].trim(), context, depth)?.value;
            rest = &rest[end + 1..];
        } else {
            return Ok(None);
        }

        let found = key.and_then(|key| collection.get_item(&key).ok());
        value = found.filter(|found| !found.is_undefined());
    }
    Ok(value)
}

/// The values of a list of expressions, if all are known.
fn values_of(
    list: &str,
    context: &mut Context,
    depth: usize,
) -> Result<Option<Vec<Value>>, Exhausted> {
    let mut values = Vec::new();
    for code in split(list, ",").into_iter().filter(|code| !code.is_empty()) {
        match evaluate(code, context, depth)?.value {
            Some(value) => values.push(value),
            None => return Ok(None),
        }
    }
    Ok(Some(values))
}

/// A number, a boolean, `null`, or a string with no expression in it. These are spelled as in JSON.
fn constant(code: &str) -> Option<Value> {
    let without_escapes = code.replace("$${", "").replace("%%{", "");
    if without_escapes.contains("${") || without_escapes.contains("%{") {
        return None;
    }

    let json = serde_json::from_str(&code.replace("$${", "${").replace("%%{", "%{")).ok()?;
    Some(crate::template::convert::from_json(&json))
}
