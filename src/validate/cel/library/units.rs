//! Quantities and semantic versions.

use std::cmp::Ordering;

use super::super::value::Value::{Bool, Double, Int, Quantity, Text};
use super::super::value::{Budget, Evaluated, LACKING, Value, error};
use crate::model::quantity::{self, UNIT};

pub struct Semver {
    numbers: [i64; 3],
    pub prerelease: String,
}

impl Semver {
    fn parse(text: &str) -> Option<Self> {
        let (text, build) = text.split_once('+').unwrap_or((text, "0"));
        let (core, prerelease) = text
            .split_once('-')
            .map_or((text, None), |(core, rest)| (core, Some(rest)));
        let is_word = |part: &str| {
            !part.is_empty() && part.chars().all(|c| c.is_ascii_alphanumeric() || c == '-')
        };
        let is_padded = |part: &str| {
            part.len() > 1 && part.starts_with('0') && part.bytes().all(|c| c.is_ascii_digit())
        };
        let mut parts = core
            .split('.')
            .chain(prerelease.into_iter().flat_map(|rest| rest.split('.')));
        let numbers: Vec<i64> = core
            .split('.')
            .map(|part| part.parse().ok())
            .collect::<Option<_>>()?;
        let version = Self {
            numbers: numbers.try_into().ok()?,
            prerelease: prerelease.unwrap_or_default().into(),
        };
        (build.split('.').all(is_word) && parts.all(|part| is_word(part) && !is_padded(part)))
            .then_some(version)
    }

    pub fn order(&self, other: &Self) -> Ordering {
        self.precedence().cmp(&other.precedence())
    }

    /// A release follows its prereleases, in which numbers come before words.
    fn precedence(&self) -> impl Ord {
        let parts: Vec<Result<u64, &str>> = self
            .prerelease
            .split('.')
            .map(|part| part.parse().map_err(|_| part))
            .collect();
        (self.numbers, self.prerelease.is_empty(), parts)
    }
}

/// Drops a leading `v` and leading zeros, and fills in a missing minor or patch number.
fn normalize(text: &str) -> String {
    let unpadded = |part: &str| match part.trim_start_matches('0') {
        _ if part.len() <= 1 => part.to_owned(),
        rest if rest.starts_with(|c: char| c.is_ascii_digit()) => rest.to_owned(),
        rest => format!("0{rest}"),
    };
    let mut parts: Vec<_> = text
        .strip_prefix('v')
        .unwrap_or(text)
        .splitn(3, '.')
        .map(unpadded)
        .collect();
    if !parts.last().is_some_and(|last| last.contains(['+', '-'])) {
        parts.resize(3, "0".into());
    }
    parts.join(".")
}

pub fn call(name: &str, arguments: &[Value], _: &mut Budget) -> Evaluated {
    apply(name, arguments)
}

fn apply(name: &str, arguments: &[Value]) -> Evaluated {
    Ok(match (name, arguments) {
        ("isQuantity", [Text(text)]) => {
            Bool(text.trim() == &**text && quantity::parse(text).is_some())
        }
        ("quantity", [Text(text)]) => {
            Quantity(quantity::parse(text).ok_or_else(|| error("a string is not a quantity"))?)
        }
        (".isInteger", [Quantity(amount)]) => {
            Bool(amount % UNIT == 0 && i64::try_from(amount / UNIT).is_ok())
        }
        (".asInteger", [Quantity(amount)]) => {
            let whole = i64::try_from(amount / UNIT)
                .ok()
                .filter(|_| amount % UNIT == 0);
            Int(whole.ok_or_else(|| error("a quantity is not an integer"))?)
        }
        (".asApproximateFloat", [Quantity(amount)]) => Double(*amount as f64 / 1e9),
        ("sign", [Quantity(amount)]) => Int(amount.signum() as i64),
        (".add" | ".sub", [Quantity(amount), other]) => {
            let other = match other {
                Quantity(other) => *other,
                Int(other) => i128::from(*other) * UNIT,
                _ => return Err(LACKING),
            };
            Quantity(if name == ".add" {
                amount.saturating_add(other)
            } else {
                amount.saturating_sub(other)
            })
        }
        (".isGreaterThan", [a, b]) => Bool(a.order(b).ok_or(LACKING)?.is_gt()),
        (".isLessThan", [a, b]) => Bool(a.order(b).ok_or(LACKING)?.is_lt()),
        (".compareTo", [a, b]) => Int(a.order(b).ok_or(LACKING)? as i64),
        ("isSemver" | "semver", [Text(text), Bool(true)]) => {
            return apply(name, &[Value::text(&normalize(text))]);
        }
        ("isSemver", [Text(text)] | [Text(text), Bool(false)]) => {
            Bool(Semver::parse(text).is_some())
        }
        ("semver", [Text(text)] | [Text(text), Bool(false)]) => Value::Semver(
            Semver::parse(text)
                .ok_or_else(|| error("a string is not a semantic version"))?
                .into(),
        ),
        (".major", [Value::Semver(version)]) => Int(version.numbers[0]),
        (".minor", [Value::Semver(version)]) => Int(version.numbers[1]),
        (".patch", [Value::Semver(version)]) => Int(version.numbers[2]),
        _ => return Err(LACKING),
    })
}
