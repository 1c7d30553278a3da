//! Durations and timestamps.

use super::super::value::Value::{Duration, Int, Text, Timestamp};
use super::super::value::{Budget, Evaluated, LACKING, Value, error};
use crate::model::quantity::{self, UNIT};

const DAY: i128 = 86_400 * UNIT;

pub fn call(name: &str, arguments: &[Value], _: &mut Budget) -> Evaluated {
    let unit = match name {
        ".getHours" => Some((3600 * UNIT, 24)),
        ".getMinutes" => Some((60 * UNIT, 60)),
        ".getSeconds" => Some((UNIT, 60)),
        ".getMilliseconds" => Some((UNIT / 1000, 1000)),
        _ => None,
    };
    Ok(match (name, arguments, unit) {
        ("duration", [same @ Duration(_)], _) | ("timestamp", [same @ Timestamp(_)], _) => same.clone(),
        ("duration", [Text(text)], _) => {
            Duration(quantity::duration(text).ok_or_else(|| error("a string is not a duration"))?)
        }
        ("timestamp", [Text(text)], _) => {
            Timestamp(timestamp(text).ok_or_else(|| error("a string is not a timestamp"))?)
        }
        ("timestamp", [Int(seconds)], _) => Timestamp(i128::from(*seconds) * UNIT),
        ("int", [Timestamp(time)], _) => Int(time.div_euclid(UNIT) as i64),
        (_, [Duration(length)], Some((unit, _))) => Int((length / unit) as i64),
        (_, [Timestamp(time)], Some((unit, cycle))) => Int(time.div_euclid(unit).rem_euclid(cycle) as i64),
        (_, [Timestamp(time)], None) => Int(calendar(name, time.div_euclid(DAY)).ok_or(LACKING)? as i64),
        _ => return Err(LACKING),
    })
}

fn calendar(name: &str, day: i128) -> Option<i128> {
    let estimate = 1970 + day * 400 / 146_097;
    let year = (estimate - 2..=estimate + 1).rfind(|year| month_start(*year, 1) <= day)?;
    let month = (1..=12).rfind(|month| month_start(year, *month) <= day)?;
    Some(match name {
        ".getFullYear" => year,
        ".getMonth" => month - 1,
        ".getDayOfMonth" => day - month_start(year, month),
        ".getDate" => day - month_start(year, month) + 1,
        ".getDayOfYear" => day - month_start(year, 1),
        ".getDayOfWeek" => (day + 4).rem_euclid(7),
        _ => return None,
    })
}

/// Days since 1970. Counting from March puts the leap day last.
fn month_start(year: i128, month: i128) -> i128 {
    let (year, month) = if month > 2 { (year, month - 3) } else { (year - 1, month + 9) };
    year * 365 + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5 - 719_468
}

/// An RFC 3339 time in nanoseconds since 1970.
pub fn timestamp(text: &str) -> Option<i128> {
    if crate::validate::format::time(text).is_some() {
        return None;
    }
    let number = |text: &str, start: usize, end: usize| text.get(start..end)?.parse::<i128>().ok();
    let (year, month, day) = (number(text, 0, 4)?, number(text, 5, 7)?, number(text, 8, 10)?);
    let days = month_start(year, month) + day - 1;
    let (seconds, zone) = text.get(17..)?.split_at(text.get(17..)?.find(['Z', '+', '-'])?);
    let offset = if zone == "Z" { 0 } else { number(zone, 1, 3)? * 60 + number(zone, 4, 6)? };
    let minutes =
        number(text, 11, 13)? * 60 + number(text, 14, 16)? + if zone.starts_with('-') { offset } else { -offset };
    let time = days * DAY + minutes * 60 * UNIT + quantity::parse(seconds).filter(|seconds| *seconds <= 60 * UNIT)?;
    (month > 0 && day > 0 && days < month_start(year, month + 1)).then_some(time)
}
