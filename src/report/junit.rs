//! JUnit XML: a failed case for what fails the run, and a skipped one for every other finding.

use super::alert::{self, Alert};
use super::{Options, summary};
use crate::finding::Severity;
use crate::outcome::Outcome;

pub fn render(outcome: &Outcome, options: Options) -> String {
    let alerts = alert::all(outcome, options);
    let least_failing = if options.fails_on_warning {
        Severity::Warning
    } else {
        Severity::Error
    };
    let failures = alerts
        .iter()
        .filter(|alert| alert.severity >= least_failing)
        .count();
    let (tests, skipped) = (alerts.len() + 1, alerts.len() - failures);
    let cases: String = alerts
        .iter()
        .map(|alert| case(alert, alert.severity >= least_failing))
        .collect();
    let totals = escape(&summary::totals(outcome));
    // The last case is always there, because some consumers take an empty suite for a broken job.
    format!(
        r#"<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="kcheck" tests="{tests}" failures="{failures}" errors="0">
  <testsuite name="kcheck" tests="{tests}" failures="{failures}" errors="0" skipped="{skipped}">
{cases}    <testcase classname="kcheck" name="summary">
      <system-out>{totals}</system-out>
    </testcase>
  </testsuite>
</testsuites>
"#
    )
}

fn case(alert: &Alert, fails: bool) -> String {
    let file = escape(&alert::clean(&alert.location.path));
    // Consumers merge cases of one name.
    let name = escape(&format!(
        "{} {} ({})",
        alert.rule,
        alert.subject,
        &alert.fingerprint[24..]
    ));
    let message = escape(&alert.title);
    let body = escape(&format!(
        "{}: {}",
        alert.location.name,
        alert.lines().join("\n")
    ));
    let verdict = match fails {
        true => format!(
            r#"<failure type="{}" message="{message}">{body}</failure>"#,
            alert.rule
        ),
        false => format!(r#"<skipped message="{message}">{body}</skipped>"#),
    };
    format!(
        "    <testcase classname=\"{file}\" name=\"{name}\" file=\"{file}\">\n      {verdict}\n    </testcase>\n"
    )
}

/// Of the characters that XML forbids, only two are left in printable text.
fn escape(text: &str) -> String {
    let text = text
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;");
    text.replace(['\u{FFFE}', '\u{FFFF}'], "\u{FFFD}")
}
