//! Finds the values that break a chart's `values.schema.json`.
//!
//! Helm refuses such values and names no line. So the merged values are checked against the schema
//! here again, and each breach is reported in the layer of values that comes closest to it.

use super::values::Layers;
use crate::finding::{Finding, rule};
use crate::model::json_schema::{self, Breach};
use crate::text::{File, Place};

rule!(VALUES_SCHEMA = "values-schema", Error);

pub const SCHEMA: &str = "values.schema.json";

/// Whether a schema has a `$ref` to another file or to an address, which Helm would load.
pub fn refers_outside(schema: &File) -> bool {
    for after_key in schema.text.split("\"$ref\"").skip(1) {
        if let Some(target) = after_key.split('"').nth(1)
            && !target.starts_with('#')
        {
            return true;
        }
    }

    false
}

/// A finding for each breach of the schema. One that no values file has a line for, such as a
/// missing top-level key, is reported at `fallback`.
pub fn breaches(schema: &File, layers: &Layers, fallback: &Place) -> Vec<Finding> {
    let Ok(validator) = json_schema::compile(schema.text.as_bytes()) else {
        return Vec::new();
    };

    let mut findings = Vec::new();
    for breach in json_schema::breaches(&validator, &layers.merged()) {
        let place = place_of(&breach, layers).unwrap_or_else(|| fallback.clone());
        let subject = if breach.steps.is_empty() {
            "the values".to_owned()
        } else {
            breach.steps.join(".")
        };

        let message = format!("{subject}: {}", breach.message);
        let mut finding = Finding::new(VALUES_SCHEMA, place, message);
        finding.help(format!(
            "Helm refuses values that {} does not allow",
            schema.name
        ));
        findings.push(finding);
    }

    findings
}

/// The place of the value that is nearest to a breach. Of layers that come as near, the one that
/// wins in the merge counts.
fn place_of(breach: &Breach, layers: &Layers) -> Option<Place> {
    let (nearest, _) = layers
        .iter()
        .rev()
        .map(|layer| breach.nearest_in(layer.root()))
        .min_by_key(|(_, steps_left)| *steps_left)?;

    // The root of a file says nothing about where the value belongs.
    nearest.parent()?;
    Some(nearest.place())
}
