//! What `kcheck outdated` prints.

use serde_json::json;

use crate::outcome::Outdated;
use crate::text::{count, printable};

pub fn outdated_as_text(outdated: &Outdated) -> String {
    let mut lines = Vec::new();

    for pair in &outdated.behind {
        let follows = pair.locked.as_ref().unwrap_or(&pair.version);
        lines.push(format!(
            "{}: {follows} → {} ({})",
            pair.pair, pair.latest, pair.upstream
        ));
    }
    for unchecked in &outdated.unchecked {
        lines.push(format!("Skipped {}: {}", unchecked.pair, unchecked.reason));
    }

    let behind = count(outdated.behind.len(), "pair");
    let mut totals = format!("{behind} behind, {} up to date", outdated.current);
    if !outdated.failures.is_empty() {
        totals += &format!(", {} failed", outdated.failures.len());
    }
    lines.push(totals + ".");

    if !outdated.behind.is_empty() {
        lines.push("`kcheck sync NAME --to VERSION --write` upgrades a pair.".to_owned());
    }

    let mut text = String::new();
    for line in lines {
        text += &format!("{}\n", printable(&line));
    }
    text
}

pub fn outdated_as_json(outdated: &Outdated) -> String {
    let mut behind = Vec::new();
    for pair in &outdated.behind {
        behind.push(json!({
            "pair": pair.pair,
            "version": pair.version,
            "locked": pair.locked,
            "latest": pair.latest,
            "upstream": pair.upstream,
        }));
    }

    let mut skipped = Vec::new();
    for unchecked in &outdated.unchecked {
        skipped.push(json!({"pair": unchecked.pair, "reason": unchecked.reason}));
    }

    let mut failed = Vec::new();
    for failure in &outdated.failures {
        failed.push(json!({"pair": failure.pair, "message": failure.cause.message}));
    }

    let report = json!({
        "version": 1,
        "outdated": behind,
        "current": outdated.current,
        "skipped": skipped,
        "failed": failed,
    });
    format!("{report:#}\n")
}
