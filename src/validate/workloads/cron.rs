//! The forms of a CronJob's schedule and time zone.

use crate::model::{quantity, time};

struct Field {
    name: &'static str,
    least: u64,
    most: u64,
    /// Words for the numbers from `least` on.
    words: &'static str,
}

const FIELDS: [Field; 5] = [
    Field {
        name: "minute",
        least: 0,
        most: 59,
        words: "",
    },
    Field {
        name: "hour",
        least: 0,
        most: 23,
        words: "",
    },
    Field {
        name: "day of the month",
        least: 1,
        most: 31,
        words: "",
    },
    Field {
        name: "month",
        least: 1,
        most: 12,
        words: "jan feb mar apr may jun jul aug sep oct nov dec",
    },
    Field {
        name: "day of the week",
        least: 0,
        most: 6,
        words: "sun mon tue wed thu fri sat",
    },
];

impl Field {
    fn number(&self, text: &str) -> Option<u64> {
        let mut words = self.words.split_whitespace().zip(self.least..);
        words
            .find(|(word, _)| word.eq_ignore_ascii_case(text))
            .map(|(_, number)| number)
            .or_else(|| text.parse().ok())
    }

    fn accepts(&self, term: &str) -> bool {
        let (range, step) = term.split_once('/').unwrap_or((term, "1"));
        let (first, last) = range.split_once('-').unwrap_or((range, range));
        let is_within = |(first, last)| self.least <= first && first <= last && last <= self.most;
        step.parse().is_ok_and(|step: i64| step > 0)
            && (matches!(first, "*" | "?")
                || self
                    .number(first)
                    .zip(self.number(last))
                    .is_some_and(is_within))
    }
}

pub fn schedule(text: &str) -> Option<String> {
    const SHORTHANDS: [&str; 7] = [
        "@yearly",
        "@annually",
        "@monthly",
        "@weekly",
        "@daily",
        "@midnight",
        "@hourly",
    ];
    let has_zone = text.starts_with("TZ=") || text.starts_with("CRON_TZ=");
    let text = text
        .split_once(' ')
        .filter(|_| has_zone)
        .map_or(text, |(_, rest)| rest.trim());
    if text.starts_with('@') {
        let is_valid = SHORTHANDS.contains(&text)
            || text
                .strip_prefix("@every ")
                .and_then(quantity::duration)
                .is_some();
        return (!is_valid).then(|| {
            format!(
                "must be {}, or @every and a duration",
                SHORTHANDS.join(", ")
            )
        });
    }
    if text.split_whitespace().count() != FIELDS.len() {
        return Some(
            "must have five fields: minute, hour, day of the month, month and day of the week"
                .to_owned(),
        );
    }
    let is_wrong = |(terms, field): &(&str, &Field)| {
        terms.split(',').any(|t| !t.is_empty() && !field.accepts(t))
    };
    let (
        _,
        Field {
            name, least, most, ..
        },
    ) = text.split_whitespace().zip(&FIELDS).find(is_wrong)?;
    Some(format!(
        "has a wrong {name}: it takes *, numbers from {least} to {most}, rising ranges and steps"
    ))
}

/// The tz database is built in, so that the verdict is the same on every machine.
pub fn time_zone(name: &str) -> Option<String> {
    // A server also finds whatever else its own zoneinfo folder holds.
    let zone = name
        .strip_prefix("posix/")
        .or_else(|| name.strip_prefix("right/"))
        .unwrap_or(name);
    let is_valid =
        matches!(name, "localtime" | "posixrules" | "Factory") || time::zone(zone).is_some();
    (!is_valid)
        .then(|| "must be a name from the tz database, such as Europe/Paris or Etc/UTC".to_owned())
}
