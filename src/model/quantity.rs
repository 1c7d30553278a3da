//! Quantities (`500m`, `2Gi`) and Go durations (`1h30m`) as numbers.

use super::Node;
use crate::yaml::Kind;

/// The value of a quantity of 1. The server keeps nine decimal places.
pub const UNIT: i128 = 1_000_000_000;

/// A quantity in billionths, rounded up as the server does. Huge ones saturate.
pub fn parse(text: &str) -> Option<i128> {
    let text = text.trim_matches(' ');
    let (negative, text) = split_sign(text);
    let (number, suffix) = text.split_at(
        text.find(|c: char| !c.is_ascii_digit() && c != '.')
            .unwrap_or(text.len()),
    );
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    if text.is_empty() || fraction.contains('.') {
        return None;
    }
    let (multiplier, exponent): (i128, i64) = match suffix {
        "" => (1, 0),
        "n" => (1, -9),
        "u" => (1, -6),
        "m" => (1, -3),
        "k" | "M" | "G" | "T" | "P" | "E" => (1, 3 + 3 * "kMGTPE".find(suffix)? as i64),
        "Ki" | "Mi" | "Gi" | "Ti" | "Pi" | "Ei" => {
            (1 << (10 + 10 * "KMGTPE".find(&suffix[..1])?), 0)
        }
        _ => (
            1,
            suffix.strip_prefix(['e', 'E'])?.parse::<i32>().ok()?.into(),
        ),
    };
    let fraction = &fraction[..fraction.len().min(18)];
    let digits = whole.bytes().chain(fraction.bytes());
    let mantissa = digits.fold(0_i128, |sum, digit| {
        sum.saturating_mul(10).saturating_add((digit - b'0').into())
    });
    let shift = exponent + 9 - fraction.len() as i64;
    let power = 10_i128.saturating_pow(shift.unsigned_abs().min(60) as u32);
    let scaled = mantissa.saturating_mul(multiplier);
    let value = if shift >= 0 {
        scaled.saturating_mul(power)
    } else {
        scaled / power + i128::from(scaled % power != 0)
    };
    Some(if negative { -value } else { value })
}

pub fn of(node: Node<'_>) -> Option<i128> {
    match node.kind() {
        Kind::Int => node
            .int()
            .map(|number| i128::from(number) * UNIT)
            .or_else(|| parse(node.text())),
        Kind::Float => parse(&node.float()?.to_string()),
        _ => parse(node.str()?),
    }
}

/// A Go duration in nanoseconds.
pub fn duration(text: &str) -> Option<i128> {
    let (negative, mut rest) = split_sign(text);
    if rest == "0" {
        return Some(0);
    }
    let mut total: i128 = 0;
    loop {
        let (number, after) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit() && c != '.')?);
        let (unit, after) = after.split_at(
            after
                .find(|c: char| c.is_ascii_digit() || c == '.')
                .unwrap_or(after.len()),
        );
        let nanoseconds: i128 = match unit {
            "ns" => 1,
            "us" | "µs" | "μs" => 1_000,
            "ms" => 1_000_000,
            "s" => UNIT,
            "m" => 60 * UNIT,
            "h" => 3600 * UNIT,
            _ => return None,
        };
        total = total.checked_add(parse(number)?.checked_mul(nanoseconds)? / UNIT)?;
        rest = after;
        if rest.is_empty() {
            return Some(if negative { -total } else { total });
        }
    }
}

fn split_sign(text: &str) -> (bool, &str) {
    text.strip_prefix('-').map_or_else(
        || (false, text.strip_prefix('+').unwrap_or(text)),
        |rest| (true, rest),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_quantity_are_equal() {
        for (a, b) in [
            ("0.5", "500m"),
            ("2Gi", "2048Mi"),
            ("1e3", "1k"),
            ("1.5Ki", "1536"),
            ("1E", "1e18"),
        ] {
            assert_eq!(parse(a).unwrap(), parse(b).unwrap(), "{a} and {b}");
        }
        assert!(parse("2G") < parse("2Gi"));
    }

    #[test]
    fn other_units_are_no_quantities() {
        for text in ["", "1GB", "1gi", "1 Gi", "1K", "1.2.3", "lots", "1e"] {
            assert_eq!(parse(text), None, "{text}");
        }
    }

    #[test]
    fn durations_add_their_parts() {
        assert_eq!(duration("1h30m"), Some(5400 * UNIT));
        assert_eq!(duration("1.5h"), duration("90m0s"));
        assert_eq!(duration("90"), None);
        assert_eq!(duration("90d"), None);
    }
}
