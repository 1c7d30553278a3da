//! `format()`, which writes numbers for the locale en_US.

use super::super::schema::Type;
use super::super::value::Value::{
    Bool, Bytes, Double, Duration, Int, List, Map, Null, Set, Text, Timestamp, Uint,
};
use super::super::value::{Budget, Evaluated, LACKING, Value, error};
use super::conversions::to_text;
use super::strings::quote;

const USUAL_PRECISION: usize = 6;
const MOST_PRECISION: usize = 100;

pub struct Clause {
    /// The text that stands before it.
    before: String,
    precision: Option<usize>,
    pub verb: char,
}

impl Clause {
    pub fn takes(&self, type_name: &str) -> bool {
        let types = match self.verb {
            's' => "int uint double bool string bytes timestamp duration list map type null",
            'd' | 'o' => "int uint",
            'b' => "int uint bool",
            'x' | 'X' => "int uint string bytes",
            _ => "double string",
        };
        types.split(' ').any(|name| name == type_name)
    }
}

/// The clauses of a template and the text after the last, if it is well formed.
pub fn clauses(mut template: &str) -> Option<(Vec<Clause>, String)> {
    let (mut clauses, mut text) = (Vec::new(), String::new());
    while let Some((before, after)) = template.split_once('%') {
        text.push_str(before);
        if let Some(rest) = after.strip_prefix('%') {
            text.push('%');
            template = rest;
            continue;
        }
        let (precision, rest) = match after.strip_prefix('.') {
            Some(rest) => {
                let (digits, rest) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit())?);
                (Some(digits.parse().ok()?), rest)
            }
            None => (None, after),
        };
        let verb = rest
            .chars()
            .next()
            .filter(|verb| "sdfeboxX".contains(*verb))?;
        clauses.push(Clause {
            before: std::mem::take(&mut text),
            precision,
            verb,
        });
        template = &rest[1..];
    }
    Some((clauses, text + template))
}

pub fn interpolate(template: &str, values: &[Value], budget: &mut Budget) -> Evaluated<String> {
    let (clauses, end) =
        clauses(template).ok_or_else(|| error("format() has a clause that it does not know"))?;
    if clauses.len() > values.len() {
        return Err(error("format() has more clauses than values"));
    }
    let mut text = String::new();
    for (clause, value) in clauses.iter().zip(values) {
        budget.spend(1 + value.weight())?;
        text.push_str(&clause.before);
        text.push_str(&apply(clause, &value.read()?, budget)?);
    }
    Ok(text + &end)
}

fn apply(clause: &Clause, value: &Value, budget: &mut Budget) -> Evaluated<String> {
    let hex = |bytes: &[u8]| {
        bytes
            .iter()
            .map(|byte| format!("{byte:02x}"))
            .collect::<String>()
    };
    let whole = |sign: &str, size: u64| match clause.verb {
        'd' => format!("{sign}{size}"),
        'b' => format!("{sign}{size:b}"),
        'o' => format!("{sign}{size:o}"),
        _ => format!("{sign}{size:x}"),
    };
    let refused = || {
        error(format!(
            "%{} in format() does not take {}",
            clause.verb,
            Type::of_value(value).name()
        ))
    };
    let text = match (clause.verb, value) {
        _ if !clause.takes(Type::of_value(value).name()) => return Err(refused()),
        ('s', List(_) | Set(..) | Map(_) | Null) => member(value, budget)?,
        ('s', Value::Type(name)) => (*name).to_owned(),
        ('s', _) => to_text(value)?,
        ('f' | 'e', Text(word)) if matches!(&**word, "NaN" | "Infinity" | "-Infinity") => {
            real(word.parse().map_err(|_| LACKING)?, clause)?
        }
        ('f' | 'e', Text(_)) => return Err(refused()),
        (_, Double(number)) => real(*number, clause)?,
        (_, Int(number)) => whole(if *number < 0 { "-" } else { "" }, number.unsigned_abs()),
        (_, Uint(number)) => whole("", *number),
        (_, Bool(truth)) => whole("", (*truth).into()),
        (_, Text(text)) => hex(text.as_bytes()),
        (_, Bytes(bytes)) => hex(bytes),
        _ => return Err(LACKING),
    };
    Ok(if clause.verb == 'X' {
        text.to_ascii_uppercase()
    } else {
        text
    })
}

fn real(number: f64, clause: &Clause) -> Evaluated<String> {
    let precision = Some(clause.precision.unwrap_or(USUAL_PRECISION))
        .filter(|n| *n <= MOST_PRECISION)
        .ok_or(LACKING)?;
    let (sign, size) = (if number < 0.0 { "-" } else { "" }, number.abs());
    let text = if !number.is_finite() {
        if number.is_nan() { "NaN" } else { "∞" }.to_owned()
    } else if clause.verb == 'e' {
        let plain = format!("{size:.USUAL_PRECISION$e}");
        let (digits, exponent) = plain.split_once('e').ok_or(LACKING)?;
        let (minus, exponent) = exponent
            .strip_prefix('-')
            .map_or(("", exponent), |rest| ("⁻", rest));
        let raised = |digit: char| "⁰¹²³⁴⁵⁶⁷⁸⁹".chars().nth(digit.to_digit(10)? as usize);
        let exponent: String = format!("{exponent:0>2}")
            .chars()
            .filter_map(raised)
            .collect();
        format!("{digits}\u{202f}×\u{202f}10{minus}{exponent}")
    } else {
        let mut text = format!("{size:.precision$}");
        let point = text.find('.').unwrap_or(text.len());
        (1..point)
            .rev()
            .skip(2)
            .step_by(3)
            .for_each(|place| text.insert(place, ','));
        text
    };
    // The server takes the precision of %e for a width.
    let width = if clause.verb == 'e' { precision } else { 0 };
    Ok(format!("{:>width$}", format!("{sign}{text}")))
}

/// A value inside a list or a map, which is written as a literal.
fn member(value: &Value, budget: &mut Budget) -> Evaluated<String> {
    budget.spend(1 + value.weight())?;
    Ok(match &value.read()? {
        Null => "null".into(),
        Text(text)
            if text
                .chars()
                .all(|c| c.is_alphanumeric() || matches!(c, ' '..='~' | '\n' | '\t')) =>
        {
            quote(text)
        }
        Text(_) => return Err(LACKING),
        Bytes(_) => format!("b{}", member(&Value::text(&to_text(value)?), budget)?),
        Double(number) if number.is_finite() => format!("{number:.USUAL_PRECISION$}"),
        Double(_) => quote(&to_text(value)?),
        Timestamp(..) => format!("timestamp(\"{}\")", to_text(value)?),
        Duration(_) => format!("duration(\"{}\")", to_text(value)?),
        List(items) | Set(items, _) => {
            format!(
                "[{}]",
                items
                    .iter()
                    .map(|item| member(item, budget))
                    .collect::<Evaluated<Vec<_>>>()?
                    .join(", ")
            )
        }
        Map(pairs) => {
            let written = pairs
                .values()
                .map(|(key, value)| Ok((member(key, budget)?, member(value, budget)?)));
            let mut written = written.collect::<Evaluated<Vec<_>>>()?;
            written.sort();
            format!(
                "{{{}}}",
                written
                    .iter()
                    .map(|(key, value)| format!("{key}:{value}"))
                    .collect::<Vec<_>>()
                    .join(", ")
            )
        }
        Value::Type(name) => (*name).to_owned(),
        Bool(_) | Int(_) | Uint(_) => to_text(value)?,
        other => {
            return Err(error(format!(
                "format() does not take {}",
                Type::of_value(other).name()
            )));
        }
    })
}
