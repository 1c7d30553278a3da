//! Durations and timestamps.

use super::super::value::Value::{Duration, Int, Text, Timestamp};
use super::super::value::{Budget, Evaluated, LACKING, Stop, Value, error};
use crate::model::quantity::{self, UNIT};
use crate::model::time;
pub use crate::model::time::timestamp;

pub fn call(name: &str, arguments: &[Value], _: &mut Budget) -> Evaluated {
    Ok(match (name, arguments) {
        ("duration", [same @ Duration(_)]) | ("timestamp", [same @ Timestamp(_)]) => same.clone(),
        ("duration", [Text(text)]) => {
            Duration(quantity::duration(text).ok_or_else(|| error("a string is not a duration"))?)
        }
        ("timestamp", [Text(text)]) => Timestamp(timestamp(text).ok_or_else(|| error("a string is not a timestamp"))?),
        ("timestamp", [Int(seconds)]) => Timestamp(i128::from(*seconds) * UNIT),
        ("int", [Timestamp(time)]) => Int(time.div_euclid(UNIT) as i64),
        (".getHours", [Duration(length)]) => Int((length / (3600 * UNIT)) as i64),
        (".getMinutes", [Duration(length)]) => Int((length / (60 * UNIT)) as i64),
        (".getSeconds", [Duration(length)]) => Int((length / UNIT) as i64),
        (".getMilliseconds", [Duration(length)]) => Int((length / (UNIT / 1000)) as i64),
        (_, [Timestamp(time)]) => Int(part(name, *time).ok_or(LACKING)?),
        (_, [Timestamp(time), Text(zone)]) if name.starts_with(".get") => {
            Int(part(name, time + i128::from(offset_in(zone, *time)?) * UNIT).ok_or(LACKING)?)
        }
        _ => return Err(LACKING),
    })
}

/// How many seconds a zone, or an offset such as `-08:00`, is ahead of UTC at this time.
fn offset_in(zone: &str, nanoseconds: i128) -> Result<i32, Stop> {
    if zone.contains(':') {
        return time::offset(zone).or_else(|| time::offset(&format!("+{zone}"))).ok_or(LACKING);
    }
    let name = if matches!(zone, "" | "Local") { "UTC" } else { zone };
    let zone = time::zone(name).ok_or_else(|| error("a string is not a time zone"))?;
    let second = i64::try_from(nanoseconds.div_euclid(UNIT)).map_err(|_| LACKING)?;
    Ok(zone.to_offset(jiff::Timestamp::from_second(second).map_err(|_| LACKING)?).seconds())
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
    use super::*;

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
        assert_eq!(timestamp("9999-12-31T23:59:59Z").and_then(|time| part(".getDayOfYear", time)), Some(364));
        for text in ["2030-02-29T00:00:00Z", "2030-01-01T00:00:60Z", "2030-01-01T00:00Z", "20300101T00:00:00Z"] {
            assert_eq!(timestamp(text), None, "{text}");
        }
    }
}
