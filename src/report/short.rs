//! One line for each finding and difference, as editors and `grep` read it.

use super::{Options, diagnostic, values};
use crate::outcome::Outcome;
use crate::text::printable;

pub fn render(outcome: &Outcome, options: Options) -> String {
    let findings = outcome
        .findings
        .iter()
        .map(|finding| diagnostic::line(finding, options.paint));
    let drift = outcome
        .open_drift()
        .filter(|_| !outcome.hides_drift)
        .filter_map(|drift| {
            let (place, (values, _)) = (drift.place()?, values::describe(drift));
            let line = format!(
                "{place}:{}: note[drift] {}: {} {} {values}",
                place.column(),
                drift.object,
                drift.change.name(),
                drift.path
            );
            Some(printable(line.trim_end()).into_owned())
        });
    findings.chain(drift).map(|line| line + "\n").collect()
}
