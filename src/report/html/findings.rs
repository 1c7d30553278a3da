//! Findings, the most severe first.

use std::cmp::Reverse;

use super::conflict;
use super::environments::Environments;
use super::markup::{badge, place, text};
use crate::finding::{Finding, IN_BASE, IN_UPSTREAM};
use crate::outcome::Outcome;
use crate::report::diagnostic::pieces;
use crate::text::Precision;

pub fn render(outcome: &Outcome, environments: &Environments<'_>) -> String {
    let mut findings: Vec<&Finding> = outcome.findings.iter().collect();
    findings.sort_by_key(|finding| Reverse(finding.severity));
    findings
        .into_iter()
        .map(|finding| card(finding, environments))
        .collect()
}

fn card(finding: &Finding, environments: &Environments<'_>) -> String {
    let severity = finding.severity.name();
    let (kind, object) = finding
        .object
        .as_ref()
        .map(|object| (text(&object.kind), text(object)))
        .unwrap_or_default();
    let regression = if finding.is_regression() {
        badge("", "regression")
    } else {
        String::new()
    };
    let label = match finding.place.precision {
        Precision::Nearest => "the nearest source",
        _ => finding.label.as_deref().unwrap_or_default(),
    };
    let [before, marked, after] = pieces(&finding.place).map(text);
    let units = environments.attribute(&finding.units);
    let mut card = format!(
        "<article class='finding {severity}' data-severity={severity} data-kind='{kind}'{units}>\
         <p class=tags>{} {regression} <code>{}</code> <span>{object}</span></p> <h3>{}</h3> \
         <p>{} {}</p> <pre>{}<mark>{marked}</mark>{after}</pre> ",
        badge(severity, severity),
        finding.rule,
        text(finding.full_message()),
        place(&finding.place),
        text(label),
        before.trim_start(),
    );
    card.extend(finding.conflict.as_deref().map(conflict::render));
    for other in &finding.related {
        let is_in_table =
            finding.conflict.is_some() && [IN_BASE, IN_UPSTREAM].contains(&other.message.as_str());
        if !is_in_table {
            card += &format!("<p>{} {}</p> ", place(&other.place), text(&other.message));
        }
    }
    card.extend(
        finding
            .help
            .iter()
            .map(|help| format!("<p><b>Help:</b> {}</p>", with_code(help))),
    );
    card + "</article>\n"
}

/// Sets what stands between backticks as code.
fn with_code(help: &str) -> String {
    let parts: Vec<&str> = help.split('`').collect();
    if parts.len().is_multiple_of(2) {
        return text(help);
    }

    let mut markup = String::new();
    for (index, part) in parts.into_iter().enumerate() {
        if index.is_multiple_of(2) {
            markup += &text(part);
        } else {
            markup += &format!("<code>{}</code>", text(part));
        }
    }
    markup
}
