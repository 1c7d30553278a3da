//! Durations and timestamps.

use std::ops::RangeInclusive;

use super::super::value::Value::{Duration, Int, Text, Timestamp};
use super::super::value::{Budget, Evaluated, LACKING, Stop, Value, error};
use crate::model::quantity::{self, UNIT};
use crate::model::time;

/// The years 1 to 9999, in nanoseconds since 1970.
pub const TIMES: RangeInclusive<i128> = -62_135_596_800 * UNIT..=253_402_300_800 * UNIT - 1;

pub fn timestamp(text: &str) -> Option<Value> {
    let offset = text
        .get(text.len().saturating_sub("+00:00".len())..)
        .and_then(time::offset);
    Some(Timestamp(time::timestamp(text)?, offset.unwrap_or(0)))
}

/// A string with `format: duration`. That takes Go's form, or else adds up each whole number that has a unit after it,
/// as in "1 week 2d".
pub fn schema_duration(text: &str) -> Option<i128> {
    const UNITS: [(&[&str], &str, i128); 8] = [
        (&["ns"], "nano", 1),
        (&["us", "µs"], "micro", 1_000),
        (&["ms"], "milli", 1_000_000),
        (&["s"], "sec", UNIT),
        (&["m"], "min", 60 * UNIT),
        (&["h", "hr"], "hour", 3600 * UNIT),
        (&["d"], "day", 86_400 * UNIT),
        (&["w", "wk"], "week", 604_800 * UNIT),
    ];
    let in_words = || {
        let (text, mut total) = (text.to_ascii_lowercase(), None::<i128>);
        let mut rest = text.as_str();
        while let Some(start) = rest.find(|c: char| c.is_ascii_digit()) {
            let number = &rest[start..];
            rest = number.trim_start_matches(|c: char| c.is_ascii_digit());
            let count: i64 = number[..number.len() - rest.len()].parse().ok()?;
            let word = rest
                .trim_ascii_start()
                .split(|c: char| !c.is_ascii_alphabetic() && c != 'µ')
                .next()?;
            if let Some((.., length)) = UNITS
                .iter()
                .find(|(short, stem, _)| short.contains(&word) || word.starts_with(stem))
            {
                total = Some(total.unwrap_or(0).checked_add(i128::from(count) * length)?);
            }
        }
        total
    };
    quantity::duration(text)
        .or_else(in_words)
        .filter(|length| i64::try_from(*length).is_ok())
}

pub fn checked_time(nanoseconds: i128, offset: i32) -> Evaluated {
    if TIMES.contains(&nanoseconds) {
        Ok(Timestamp(nanoseconds, offset))
    } else {
        Err(error("a time is out of range"))
    }
}

pub fn rfc_3339(nanoseconds: i128, offset: i32) -> Option<String> {
    let (local, minutes) = (
        time::civil(nanoseconds + i128::from(offset) * UNIT)?,
        offset.abs() / 60,
    );
    Some(match offset {
        0 => format!("{local}Z"),
        _ => format!(
            "{local}{}{:02}:{:02}",
            if offset < 0 { '-' } else { '+' },
            minutes / 60,
            minutes % 60
        ),
    })
}

pub fn call(name: &str, arguments: &[Value], _: &mut Budget) -> Evaluated {
    Ok(match (name, arguments) {
        ("duration", [same @ Duration(_)]) | ("timestamp", [same @ Timestamp(..)]) => same.clone(),
        ("duration", [Text(text)]) => Duration(
            quantity::duration(text)
                .filter(|length| i64::try_from(*length).is_ok())
                .ok_or_else(|| error("a string is not a duration"))?,
        ),
        ("timestamp", [Text(text)]) => match timestamp(text) {
            Some(Timestamp(time, offset)) => checked_time(time, offset)?,
            _ => return Err(error("a string is not a timestamp")),
        },
        ("timestamp", [Int(seconds)]) => checked_time(i128::from(*seconds) * UNIT, 0)?,
        ("int", [Timestamp(time, _)]) => Int(time.div_euclid(UNIT) as i64),
        ("int", [Duration(length)]) => Int(*length as i64),
        (".getHours", [Duration(length)]) => Int((length / (3600 * UNIT)) as i64),
        (".getMinutes", [Duration(length)]) => Int((length / (60 * UNIT)) as i64),
        (".getSeconds", [Duration(length)]) => Int((length / UNIT) as i64),
        (".getMilliseconds", [Duration(length)]) => Int((length / (UNIT / 1000)) as i64),
        (_, [Timestamp(time, _)]) => Int(part(name, *time).ok_or(LACKING)?),
        (_, [Timestamp(time, _), Text(zone)]) if name.starts_with(".get") => {
            Int(part(name, time + i128::from(offset_in(zone, *time)?) * UNIT).ok_or(LACKING)?)
        }
        _ => return Err(LACKING),
    })
}

/// How many seconds a zone, or an offset such as `-08:00`, is ahead of UTC at this time.
fn offset_in(zone: &str, nanoseconds: i128) -> Result<i32, Stop> {
    if zone.contains(':') {
        return time::offset(zone)
            .or_else(|| time::offset(&format!("+{zone}")))
            .ok_or(LACKING);
    }
    let name = if matches!(zone, "" | "Local") {
        "UTC"
    } else {
        zone
    };
    let zone = time::zone(name).ok_or_else(|| error("a string is not a time zone"))?;
    let second = i64::try_from(nanoseconds.div_euclid(UNIT)).map_err(|_| LACKING)?;
    Ok(zone
        .to_offset(jiff::Timestamp::from_second(second).map_err(|_| LACKING)?)
        .seconds())
}

fn part(name: &str, nanoseconds: i128) -> Option<i64> {
    let time = time::civil(nanoseconds)?;
    Some(match name {
        ".getFullYear" => time.year().into(),
        ".getMonth" => (time.month() - 1).into(),
        ".getDayOfMonth" => (time.day() - 1).into(),
        ".getDate" => time.day().into(),
        ".getDayOfYear" => (time.day_of_year() - 1).into(),
        ".getDayOfWeek" => time.weekday().to_sunday_zero_offset().into(),
        ".getHours" => time.hour().into(),
        ".getMinutes" => time.minute().into(),
        ".getSeconds" => time.second().into(),
        ".getMilliseconds" => time.millisecond().into(),
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::time::timestamp;
    use super::{UNIT, offset_in, part};

    #[test]
    fn a_zone_has_its_offset_of_the_day() {
        let offset = |zone, time| offset_in(zone, timestamp(time).unwrap()).ok();
        assert_eq!(offset("Europe/Paris", "2030-01-01T00:00:00Z"), Some(3600));
        assert_eq!(offset("Europe/Paris", "2030-07-01T00:00:00Z"), Some(7200));
        assert_eq!(offset("-01:30", "2030-07-01T00:00:00Z"), Some(-5400));
        assert_eq!(offset("Europe/Lyon", "2030-07-01T00:00:00Z"), None);
    }

    #[test]
    fn a_timestamp_is_read_as_go_reads_it() {
        assert_eq!(timestamp("1970-01-01T01:00:01.5+01:00"), Some(3 * UNIT / 2));
        assert_eq!(
            timestamp("9999-12-31T23:59:59Z").and_then(|time| part(".getDayOfYear", time)),
            Some(364)
        );
        for text in [
            "2030-02-29T00:00:00Z",
            "2030-01-01T00:00:60Z",
            "2030-01-01T00:00Z",
            "20300101T00:00:00Z",
        ] {
            assert_eq!(timestamp(text), None, "{text}");
        }
    }
}
