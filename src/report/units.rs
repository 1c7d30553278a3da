//! What `check` takes to be applied together, for `kcheck show --units`.

use serde_json::{Value, json};

use super::json;
use crate::engine::UnitListing;
use crate::text::printable;

pub fn units_as_json(listing: &UnitListing) -> String {
    let units = listing
        .units
        .iter()
        .map(|unit| json!({"name": unit.name, "reason": unit.reason, "sources": unit.sources}));
    let skipped = listing
        .skipped
        .iter()
        .map(|skip| json!({"file": skip.file, "reason": skip.reason}));
    json::pretty(
        &json!({"version": 1, "units": units.collect::<Value>(), "skipped": skipped.collect::<Value>()}),
    )
}

pub fn units_as_text(listing: &UnitListing) -> String {
    let mut lines = Vec::new();
    for unit in &listing.units {
        lines.push(format!("{}: {}", unit.name, unit.reason));
        lines.extend(
            unit.sources
                .iter()
                .filter(|source| **source != unit.name)
                .map(|source| format!("  {source}")),
        );
    }
    lines.extend(
        listing
            .skipped
            .iter()
            .map(|skip| format!("Skipped {}: {}", skip.file, skip.reason)),
    );
    lines.push("To mend a wrong guess, use `exclude` or `lint` in kcheck.toml.".to_owned());
    lines
        .iter()
        .map(|line| format!("{}\n", printable(line)))
        .collect()
}
