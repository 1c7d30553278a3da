//! Finds the values that break a chart's `values.schema.json`.
//!
//! Helm refuses such values and names no line. So the merged values are checked against the schema
//! here again, and each breach is reported in the values file that has most of the keys on the path
//! to the faulty value.
//!
//! `refers_outside` serves the cache: Helm's output is not cached if the schema loads another file,
//! since that file may change unnoticed.

use super::values::Layers;
use crate::finding::{Finding, rule};
use crate::model::json_schema::{self, Breach};
use crate::text::{File, Place};

rule!(pub VALUES_SCHEMA = "values-schema", Error);

pub const SCHEMA: &str = "values.schema.json";

/// A value that breaks the schema.
pub struct BadValue {
    pub finding: Finding,
    /// Whether the value is empty or missing.
    pub is_unset: bool,
}

/// Whether a schema has a `$ref` to another file or to an address, which Helm would load. The text
/// is scanned and not parsed, so this also answers for a schema that kcheck cannot compile.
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

/// A finding for each breach of the schema. A breach that no values file has a line for, such as a
/// missing top-level key, is reported at `fallback`.
pub fn findings(schema: &File, layers: &Layers, fallback: &Place) -> Vec<BadValue> {
    // With no findings from here, the caller reports Helm's own error.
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

        let is_unset = layers.iter().all(|layer| {
            let (nearest, steps_left) = breach.nearest_in(layer.root());
            steps_left > 0 || nearest.is_empty()
        });
        findings.push(BadValue { finding, is_unset });
    }

    findings
}

/// The place of the faulty value or, if it is missing, of its deepest ancestor that some layer has.
/// A layer is `values.yaml` or a set of values that overrides it.
fn place_of(breach: &Breach, layers: &Layers) -> Option<Place> {
    // Later layers override earlier ones, and `min_by_key` takes the first of equals. So the layers
    // are reversed, and in a tie the layer whose value Helm uses is chosen.
    let (nearest, _) = layers
        .iter()
        .rev()
        .map(|layer| breach.nearest_in(layer.root()))
        .min_by_key(|(_, steps_left)| *steps_left)?;

    // The root of a file says nothing about where the value belongs.
    let is_root = nearest.parent().is_none();
    if is_root {
        return None;
    }

    Some(nearest.place())
}
