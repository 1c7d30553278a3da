//! The server's own spelling of a quantity: `0.5` becomes `500m`, and `1024Mi` becomes `1Gi`.

use crate::model::quantity::{self, UNIT};

const DECIMAL: [&str; 8] = ["m", "", "k", "M", "G", "T", "P", "E"];
const BINARY: [&str; 7] = ["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];
const THOUSANDTH: i128 = UNIT / 1000;

/// `None` for the rare spellings that the server keeps or rounds, depending on the field.
pub fn canonical(text: &str) -> Option<String> {
    let amount = quantity::parse(text)?;
    let number = text.trim_end_matches(char::is_alphabetic);
    let decimals = number.split_once('.').map_or(1, |(_, digits)| digits.len());

    let is_plain = number.chars().all(|it| it.is_ascii_digit() || it == '.');
    let is_in_range = amount % THOUSANDTH == 0 && amount / UNIT <= i64::MAX.into();
    if !is_plain || !is_in_range || decimals.is_multiple_of(3) {
        return None;
    }

    if amount == 0 {
        Some("0".to_owned())
    } else if text.ends_with('i') && amount % UNIT == 0 && amount >= 1024 * UNIT {
        Some(in_largest_unit(amount / UNIT, 1024, &BINARY))
    } else {
        Some(in_largest_unit(amount / THOUSANDTH, 1000, &DECIMAL))
    }
}

fn in_largest_unit(mut number: i128, step: i128, suffixes: &[&str]) -> String {
    let mut unit = 0;
    while number % step == 0 && unit + 1 < suffixes.len() {
        number /= step;
        unit += 1;
    }
    format!("{number}{}", suffixes[unit])
}
