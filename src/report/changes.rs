//! What the readable formats share for the differences of a change: each is said once with the units that get it, and
//! version labels and checksums are only counted.

use std::collections::BTreeMap;

use crate::finding::{Drift, Phrase};
use crate::outcome::Outcome;
use crate::text::count;

/// How many units the short form of a heading names.
const MOST_NAMED: usize = 4;

/// The differences that the same units get.
pub struct Group<'a> {
    pub units: Vec<&'a str>,
    pub drift: Vec<&'a Drift>,
}

/// The groups, those of the fewest units first. With `all`, version labels and checksums are among their differences.
pub fn groups(outcome: &Outcome, all: bool) -> Vec<Group<'_>> {
    let mut drift: Vec<&Drift> = outcome.drift.iter().collect();
    drift.retain(|it| it.unit.is_some() && (all || !it.path.is_version_mark()));

    let mut by_units: BTreeMap<(usize, Vec<&str>), Vec<&Drift>> = BTreeMap::new();
    for (drift, units) in Drift::said_once(&drift) {
        by_units
            .entry((units.len(), units))
            .or_default()
            .push(drift);
    }

    let groups = by_units.into_iter();
    groups
        .map(|((_, units), drift)| Group { units, drift })
        .collect()
}

/// The names of some units, as in `prod alone` or `3 units: dev, prod, test`.
pub fn name_units(units: &[impl AsRef<str>]) -> Phrase {
    let names = units.iter().map(AsRef::as_ref);
    match units {
        [only] if only.as_ref() == "." => Phrase::own("the top folder"),
        [only] => Phrase::quoted(only.as_ref()).say(" alone"),
        _ => Phrase::own(format!("{} units: ", units.len())).quote_all(names, MOST_NAMED),
    }
}

/// The sentence on the differences that `groups` leaves out.
pub fn folded(outcome: &Outcome) -> Option<String> {
    let marks = outcome
        .drift
        .iter()
        .filter(|it| it.unit.is_some() && it.path.is_version_mark());
    match marks.count() {
        0 => None,
        number => Some(format!(
            "Folded: {} in version labels and checksums.",
            count(number, "difference")
        )),
    }
}

/// The sentence that sums a change up.
pub fn totals(outcome: &Outcome) -> String {
    let tally = outcome.tally.unwrap_or_default();
    if tally.changed + tally.added + tally.removed > 0 {
        let mut units: Vec<&str> = outcome
            .drift
            .iter()
            .filter_map(|it| it.unit.as_deref())
            .collect();
        units.sort_unstable();
        units.dedup();

        return format!(
            "In {}: {} changed, {} added, {} removed.",
            count(units.len(), "unit"),
            count(tally.changed, "object"),
            tally.added,
            tally.removed
        );
    }

    let sentence = match (folded(outcome).is_some(), outcome.has_unrendered_part()) {
        (true, true) => {
            "Only version labels and checksums differ in what was rendered, but not all was."
        }
        (true, false) => "Only version labels and checksums differ.",
        (false, true) => "Nothing differs in what was rendered, but not all was.",
        (false, false) => "This change alters no rendered object.",
    };
    sentence.to_owned()
}
