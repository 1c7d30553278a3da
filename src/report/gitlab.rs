//! GitLab's Code Quality report.

use serde_json::{Value, json};

use super::alert::{self, Alert};
use super::{Options, json};
use crate::finding::Severity;
use crate::outcome::Outcome;

pub fn render(outcome: &Outcome, options: Options) -> String {
    json::pretty(
        &alert::all(outcome, options)
            .iter()
            .map(issue)
            .collect::<Value>(),
    )
}

fn issue(alert: &Alert) -> Value {
    let line = alert.location.position.map_or(1, |(line, _)| line);
    json!({
        "check_name": alert.rule,
        "description": alert.headline(),
        "fingerprint": alert.fingerprint,
        "severity": match alert.severity {
            Severity::Error => "major",
            Severity::Warning => "minor",
            Severity::Note => "info",
        },
        "location": {"path": alert.location.path, "lines": {"begin": line}},
    })
}
