//! The closing lines that every readable format shares.

use super::changes;
use crate::finding::{Finding, Severity};
use crate::outcome::Outcome;
use crate::template::hole;
use crate::text::{count, list, printable};

/// A finding's message, after the object that it is about.
pub fn title(finding: &Finding) -> String {
    let message = finding.full_message();
    let message = hole::display(&message);
    finding.object.as_ref().map_or_else(
        || message.to_string(),
        |object| format!("{object}: {message}"),
    )
}

pub fn totals(outcome: &Outcome) -> String {
    match outcome.baselined {
        0 => counts(outcome),
        hidden => format!(
            "{} The baseline hides {}.",
            counts(outcome),
            count(hidden, "finding")
        ),
    }
}

fn counts(outcome: &Outcome) -> String {
    let (errors, warnings) = (
        outcome.count(Severity::Error),
        outcome.count(Severity::Warning),
    );
    let found = format!("{}, {}", count(errors, "error"), count(warnings, "warning"));
    if outcome.is_of_change {
        // `diff` checks no file, and so has no findings to count.
        return match outcome.files {
            0 => changes::totals(outcome),
            _ => format!("{found}. {}", changes::totals(outcome)),
        };
    }

    let Some(tally) = outcome.tally else {
        let found = match outcome.open_drift().count() {
            unlisted @ 1.. if !outcome.components.is_empty() => {
                format!(
                    "{found}, {} that the spec lacks",
                    count(unlisted, "addition")
                )
            }
            _ => found,
        };
        return format!(
            "{found}. {} in {}.",
            count(outcome.objects, "object"),
            count(outcome.files, "file")
        );
    };
    let accepted = match outcome.drift.len() - outcome.open_drift().count() {
        0 => String::new(),
        accepted => format!(" ({accepted} accepted)"),
    };
    format!(
        "{found}. {}{accepted}: {} changed, {} added, {} removed, {} equal.",
        count(outcome.drift.len(), "difference"),
        count(tally.changed, "object"),
        tally.added,
        tally.removed,
        tally.equal
    )
}

pub fn unchecked(outcome: &Outcome) -> Option<String> {
    let parts = outcome
        .unchecked
        .iter()
        .map(|(what, times)| format!("{} {}", count(*times, what.noun), what.why));
    let parts: Vec<String> = parts.map(|part| part.trim_end().to_owned()).collect();
    let groups: Vec<_> = outcome
        .unknown_groups
        .iter()
        .map(|group| printable(group))
        .collect();
    let advice = match groups.is_empty() {
        true => String::new(),
        false => format!(
            " No schema for {}: give CRDs or JSON Schemas with --crds, or as crds in kcheck.toml.",
            list(&groups, "or")
        ),
    };
    (!parts.is_empty()).then(|| format!("Not checked: {}.{advice}", parts.join(", ")))
}
