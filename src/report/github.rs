//! Workflow commands, which GitHub Actions shows as annotations.

use super::alert::{self, Alert};
use super::{Options, coverage, summary};
use crate::finding::Severity;
use crate::outcome::Outcome;

pub fn render(outcome: &Outcome, options: Options) -> String {
    alert::all(outcome, options)
        .iter()
        .map(command)
        .chain([summary::totals(outcome) + "\n"])
        .chain(coverage::line(&outcome.coverage).map(|line| line + "\n"))
        .collect()
}

fn command(alert: &Alert) -> String {
    let level = if alert.severity == Severity::Note {
        "notice"
    } else {
        alert.severity.name()
    };
    let file = data(&alert::clean(&alert.location.path))
        .replace(':', "%3A")
        .replace(',', "%2C");
    let place = alert
        .location
        .position
        .map(|(line, column)| format!("file={file},line={line},col={column},"));
    format!(
        "::{level} {}title=kcheck {}::{}\n",
        place.unwrap_or_default(),
        alert.rule,
        data(&alert.lines().join("\n"))
    )
}

fn data(text: &str) -> String {
    text.replace('%', "%25").replace('\n', "%0A")
}
