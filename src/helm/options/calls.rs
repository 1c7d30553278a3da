//! What Helm's functions make of terms.

use std::collections::BTreeMap;
use std::rc::Rc;

use serde_json::Value;

use super::condition::{Condition, ITEM, Test};
use super::term::Term;

/// The functions whose result has the shape of their last argument.
const KEEP_LAST: [&str; 22] = [
    "quote",
    "squote",
    "indent",
    "nindent",
    "trim",
    "trimSuffix",
    "trimPrefix",
    "trimAll",
    "trunc",
    "toString",
    "lower",
    "upper",
    "replace",
    "int",
    "int64",
    "float64",
    "deepCopy",
    "required",
    "uniq",
    "compact",
    "sortAlpha",
    "print",
];

/// `None` for a function that is not followed.
pub fn call(function: &str, arguments: &[Term]) -> Option<Term> {
    let term = match (function, arguments) {
        (name, [.., last]) if KEEP_LAST.contains(&name) => last.clone(),
        ("tpl" | "omit", [first, ..]) => first.clone(),
        ("toYaml" | "toYamlPretty" | "toJson" | "toPrettyJson", [inner]) => {
            Term::Serialized(Box::new(inner.clone()))
        }
        ("len", [inner]) => Term::Length(Box::new(inner.clone())),
        ("list" | "tuple", _) => Term::List(arguments.to_vec()),
        ("dict", _) => dict(arguments),
        ("default", [fallback, value]) => first_set(&[value.clone(), fallback.clone()]),
        ("or" | "coalesce" | "merge" | "concat", _) => first_set(arguments),
        ("ternary", [then, otherwise, test]) => {
            Term::either(test.is_set(), then.clone(), otherwise.clone())
        }
        ("index" | "get", [outer, keys @ ..]) => lookup(outer, keys),
        ("dig", [keys @ .., fallback, outer]) => {
            let value = lookup(outer, keys);
            Term::either(value.passes(&Test::Exists), value, fallback.clone())
        }
        _ => Term::Boolean(test(function, arguments)?),
    };
    Some(term.bounded())
}

fn test(function: &str, arguments: &[Term]) -> Option<Rc<Condition>> {
    let condition = match (function, arguments) {
        ("and", _) => Condition::all(arguments.iter().map(Term::is_set).collect()),
        ("not" | "empty", [inner]) => Condition::not(inner.is_set()),
        ("eq", [first, others @ ..]) => equals_any(first, others),
        ("ne", [first, second]) => Condition::not(equals(first, second)),
        ("has", [item, Term::List(items)]) => equals_any(item, items),
        ("hasKey", [outer, key]) => outer.child(key.text()?).passes(&Test::Exists),
        ("kindIs" | "typeIs", [kind, inner]) => {
            let kind = match kind.text()? {
                "[]interface {}" => "slice",
                "map[string]interface {}" => "map",
                other => other,
            };
            inner.passes(&Test::IsKind(kind.to_owned()))
        }
        ("gt" | "ge" | "lt" | "le", [inner, Term::Constant(limit)]) => {
            let limit = limit.as_i64()?;
            let below = limit.checked_sub(1)?;
            match function {
                "gt" => inner.passes(&Test::Exceeds(limit)),
                "ge" => inner.passes(&Test::Exceeds(below)),
                "le" => Condition::not(inner.passes(&Test::Exceeds(limit))),
                _ => Condition::not(inner.passes(&Test::Exceeds(below))),
            }
        }
        _ => return None,
    };
    Some(condition)
}

fn equals_any(term: &Term, others: &[Term]) -> Rc<Condition> {
    let ways = others.iter().map(|other| equals(term, other));
    Rc::new(Condition::Any(ways.collect()))
}

fn equals(left: &Term, right: &Term) -> Rc<Condition> {
    match (left, right) {
        (term, Term::Constant(value)) | (Term::Constant(value), term) => match value {
            Value::String(text) if text.is_empty() => Condition::not(term.is_set()),
            _ => term.passes(&Test::Equals(value.clone())),
        },
        _ => Rc::new(Condition::Unknown),
    }
}

fn first_set(terms: &[Term]) -> Term {
    let mut cases: Vec<_> = terms.iter().map(|it| (it.is_set(), it.clone())).collect();
    if let Some((when, _)) = cases.last_mut() {
        *when = Rc::new(Condition::Always(true));
    }
    Term::Cases(cases)
}

fn dict(arguments: &[Term]) -> Term {
    let mut entries = BTreeMap::new();
    for pair in arguments.chunks_exact(2) {
        if let Some(key) = pair[0].text() {
            entries.insert(key.to_owned(), pair[1].clone());
        }
    }
    Term::Dict(entries)
}

fn lookup(outer: &Term, keys: &[Term]) -> Term {
    let mut term = outer.clone();
    for key in keys {
        term = match (&term, key) {
            (_, Term::Constant(Value::String(key))) => term.child(key),
            (Term::List(items), Term::Constant(position)) => {
                let item = position.as_u64().and_then(|it| items.get(it as usize));
                item.cloned().unwrap_or(Term::Unknown)
            }
            (_, Term::Constant(_)) => term.child(ITEM),
            _ => Term::Unknown,
        };
    }
    term
}
