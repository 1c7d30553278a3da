//! Finds the values that break a chart's `values.schema.json`, for which Helm names no line.

use super::values::Layers;
use crate::finding::{Finding, rule};
use crate::model::json_schema;
use crate::text::{File, Place};

rule!(VALUES_SCHEMA = "values-schema", Error);

pub const SCHEMA: &str = "values.schema.json";

/// Whether it draws on another file or on an address, which Helm would load.
pub fn refers_outside(schema: &File) -> bool {
    let mut targets = schema
        .text
        .split("\"$ref\"")
        .skip(1)
        .filter_map(|rest| rest.split('"').nth(1));
    targets.any(|target| !target.starts_with('#'))
}

/// `home` stands in for values that no file has.
pub fn breaches(schema: &File, layers: &Layers, home: &Place) -> Vec<Finding> {
    let Ok(validator) = json_schema::compile(schema.text.as_bytes()) else {
        return Vec::new();
    };
    let finding = |breach: json_schema::Breach| {
        let nodes = layers
            .0
            .iter()
            .rev()
            .map(|layer| breach.nearest_in(layer.root()));
        let nearest = nodes
            .min_by_key(|(_, steps_left)| *steps_left)
            .filter(|(node, _)| node.parent().is_some());
        let place = nearest.map_or_else(|| home.clone(), |(node, _)| node.place());
        let subject = if breach.steps.is_empty() {
            "the values".to_owned()
        } else {
            breach.steps.join(".")
        };
        let mut finding = Finding::new(
            VALUES_SCHEMA,
            place,
            format!("{subject}: {}", breach.message),
        );
        finding.help(format!(
            "Helm refuses values that {} does not allow",
            schema.name
        ));
        finding
    };
    json_schema::breaches(&validator, &layers.merged())
        .into_iter()
        .map(finding)
        .collect()
}
