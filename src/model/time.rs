//! Dates, times and time zones, as Go reads them. jiff takes more spellings, so the shape is checked first.

use jiff::civil::{Date, DateTime, Time};
use jiff::tz::TimeZone;

use super::quantity::UNIT;

const EPOCH: DateTime = DateTime::constant(1970, 1, 1, 0, 0, 0, 0);

/// Whether the text is `shape` with any digit for each `0`.
fn has_shape(text: &str, shape: &str) -> bool {
    text.len() == shape.len()
        && text.bytes().zip(shape.bytes()).all(|(c, wanted)| {
            if wanted == b'0' {
                c.is_ascii_digit()
            } else {
                c == wanted
            }
        })
}

pub fn date(text: &str) -> Option<Date> {
    has_shape(text, "0000-00-00").then(|| text.parse().ok())?
}

/// An RFC 3339 time in nanoseconds since 1970. Unlike jiff's `Timestamp`, that reaches the end of the year 9999.
pub fn timestamp(text: &str) -> Option<i128> {
    let (day, rest) = text.split_once('T')?;
    let (clock, zone) = rest.split_at(rest.find(['Z', '+', '-'])?);
    // jiff takes a leap second, and no more than nine digits of a fraction.
    let is_clock = has_shape(clock.get(..8)?, "00:00:00") && !clock[6..].starts_with('6');
    let is_fraction = clock.bytes().skip(9).all(|c| c.is_ascii_digit());
    let clock: Time = clock
        .get(..clock.len().min(18))
        .filter(|_| is_clock && is_fraction)?
        .parse()
        .ok()?;
    let offset = if zone == "Z" { 0 } else { offset(zone)? };
    Some(
        date(day)?
            .to_datetime(clock)
            .duration_since(EPOCH)
            .as_nanos()
            - i128::from(offset) * UNIT,
    )
}

/// `+01:30` in seconds.
pub fn offset(text: &str) -> Option<i32> {
    let digits = text
        .strip_prefix(['+', '-'])
        .filter(|digits| has_shape(digits, "00:00"))?;
    let (hours, minutes): (i32, i32) = (digits[..2].parse().ok()?, digits[3..].parse().ok()?);
    (hours <= 24 && minutes <= 60)
        .then_some((hours * 60 + minutes) * if text.starts_with('-') { -60 } else { 60 })
}

/// The date and time in UTC, this many nanoseconds after 1970.
pub fn civil(nanoseconds: i128) -> Option<DateTime> {
    let seconds = i64::try_from(nanoseconds.div_euclid(UNIT)).ok()?;
    EPOCH
        .checked_add(jiff::SignedDuration::new(
            seconds,
            nanoseconds.rem_euclid(UNIT) as i32,
        ))
        .ok()
}

/// A zone of the built-in tz database. Case counts, as it does on a server.
pub fn zone(name: &str) -> Option<TimeZone> {
    TimeZone::get(name)
        .ok()
        .filter(|zone| zone.iana_name() == Some(name))
}
