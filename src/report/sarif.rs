//! SARIF 2.1.0, for code scanning. It quotes no source, so it cannot quote a Secret.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::alert::{self, Alert, Location};
use super::{Options, json, summary};
use crate::finding::Rule;
use crate::outcome::Outcome;

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
const DRIFT_SUMMARY: &str = "Ours differs from upstream.";
const DRIFT_HELP: &str =
    "Make the two agree, or record the difference as intended with `kcheck accept`.";

pub fn render(outcome: &Outcome, options: Options) -> String {
    let alerts = alert::all(outcome, options);
    let rules: BTreeSet<&str> = alerts.iter().map(|alert| alert.rule).collect();
    let rules: Value = rules.into_iter().map(rule).collect();
    json::pretty(&json!({
        "$schema": SCHEMA,
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": "kcheck", "version": env!("CARGO_PKG_VERSION"), "rules": rules}},
            "columnKind": "unicodeCodePoints",
            "results": alerts.iter().map(result).collect::<Value>(),
            "properties": {"summary": summary::totals(outcome)},
        }],
    }))
}

fn rule(id: &str) -> Value {
    let (summary, page) = Rule::named(id).map_or((DRIFT_SUMMARY, DRIFT_HELP), |rule| {
        (rule.summary(), rule.page)
    });
    json!({
        "id": id,
        "shortDescription": {"text": summary},
        "fullDescription": {"text": summary},
        "help": {"text": page, "markdown": page},
    })
}

fn result(alert: &Alert) -> Value {
    let related = alert.related.iter().zip(1..).map(|((location, text), id)| {
        let text = if location.position.is_some() {
            text
        } else {
            &format!("{text} (at {})", location.name)
        };
        json!({"id": id, "physicalLocation": physical(location), "message": message(text)})
    });
    let help = alert
        .help
        .as_ref()
        .map(|help| format!("\nhelp: {help}"))
        .unwrap_or_default();
    json!({
        "ruleId": alert.rule,
        "level": alert.severity.name(),
        "message": message(&(alert.headline() + &help)),
        "locations": [{"physicalLocation": physical(&alert.location)}],
        "relatedLocations": related.collect::<Value>(),
        "partialFingerprints": {"kcheck/v1": alert.fingerprint},
    })
}

/// Even in plain text, brackets make a link and braces a placeholder.
fn message(text: &str) -> Value {
    let text = text
        .replace('\\', r"\\")
        .replace('[', r"\[")
        .replace(']', r"\]");
    json!({"text": text.replace('{', "{{").replace('}', "}}")})
}

fn physical(location: &Location) -> Value {
    let (line, column) = location.position.unwrap_or((1, 1));
    json!({
        "artifactLocation": {"uri": uri(&location.path), "uriBaseId": "%SRCROOT%"},
        "region": {"startLine": line, "startColumn": column},
    })
}

fn uri(path: &str) -> String {
    let encode = |byte: u8| match byte.is_ascii_alphanumeric() || b"/-._~".contains(&byte) {
        true => char::from(byte).to_string(),
        false => format!("%{byte:02X}"),
    };
    path.bytes().map(encode).collect()
}
