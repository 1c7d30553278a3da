//! Finds the values that break the `values.schema.json` of a chart or of its subcharts.
//!
//! Helm refuses such values and names no line. So the merged values are checked against the schema
//! here again, and each breach is reported in the values file that has most of the keys on the path
//! to the faulty value.

use super::chart::SCHEMA;
use super::chart_tree::{GLOBAL, Member};
use super::inputs::Inputs;
use super::values::Layers;
use crate::finding::{Finding, rule};
use crate::model::Node;
use crate::model::json_schema::{self, Breach, BreachKind};
use crate::text::Place;

rule!(pub VALUES_SCHEMA = "values-schema", Error);

/// A value that breaks the schema.
pub struct BadValue {
    pub finding: Finding,
    /// Whether the value is empty or missing.
    pub is_unset: bool,
    /// Whether it is a hole, which the real value may well mend.
    pub is_unknown: bool,
}

/// Each breach of the schemas that Helm's `refusal` names. With none, the caller reports Helm's own error.
pub fn breaches(inputs: &Inputs<'_>, refusal: &str) -> Vec<BadValue> {
    let mut found = Vec::new();

    for member in inputs.charts.iter() {
        // Helm does not check a subchart that is switched off.
        let heading = format!("{}:", member.name);
        if !member.keys.is_empty() && !refusal.split_whitespace().any(|word| word == heading) {
            continue;
        }

        let Some(schema) = inputs.files.by_path.get(&member.folder.join(SCHEMA)) else {
            continue;
        };
        let Ok(validator) = json_schema::compile(&schema.bytes) else {
            continue;
        };

        let help = match &schema.file {
            Some(file) if !schema.is_packed => {
                format!("Helm refuses values that {} does not allow", file.name)
            }
            _ => format!(
                "Helm refuses values that the schema of the chart {} does not allow",
                member.name
            ),
        };

        let values = inputs.charts.values_of(member, &inputs.layers);
        let mut breaches = json_schema::breaches(&validator, &values);

        // A value of the wrong type breaks other keywords as well, which adds nothing.
        let mistyped = breaches
            .iter()
            .filter(|it| it.kind == BreachKind::WrongType);
        let mistyped: Vec<Vec<String>> = mistyped.map(|it| it.steps.clone()).collect();
        breaches.retain(|it| it.kind == BreachKind::WrongType || !mistyped.contains(&it.steps));

        for breach in breaches {
            let mut bad_value = bad_value(breach, member, inputs);
            bad_value.finding.help(&help);
            found.push(bad_value);
        }
    }

    found
}

/// A breach that no values file has a line for, such as a missing top-level key, is reported where the chart is named.
fn bad_value(mut breach: Breach, member: &Member, inputs: &Inputs<'_>) -> BadValue {
    let layers = &inputs.layers;

    let is_global = breach.steps.first().is_some_and(|key| key == GLOBAL);
    let is_given_at_top = layers.iter().any(|it| breach.nearest_in(it.root()).1 == 0);
    if !is_global || !is_given_at_top {
        breach.steps.splice(..0, member.keys.iter().cloned());
    }

    let nearest = nearest_value(&breach, layers, member.keys.len());
    let place = match (nearest, &member.named_at) {
        (Some(value), _) if breach.kind == BreachKind::UnknownField => {
            value.key().unwrap_or(value).place()
        }
        (Some(value), _) => value.place(),
        (None, Some(named_at)) => named_at.clone(),
        (None, None) => Place::new(&inputs.chart_yaml, 0..0),
    };

    let subject = if breach.steps.is_empty() {
        "the values".to_owned()
    } else {
        breach.steps.join(".")
    };
    let message = format!("{subject}: {}", breach.message);

    let is_unset = layers.iter().all(|layer| {
        let (nearest, steps_left) = breach.nearest_in(layer.root());
        steps_left > 0 || nearest.is_empty()
    });
    let is_unknown = match breach.kind {
        BreachKind::UnknownField => false,
        BreachKind::MissingField => nearest.is_some_and(Node::is_unknown),
        _ => nearest.is_some_and(|value| !value.is_fully_known()),
    };

    BadValue {
        finding: Finding::new(VALUES_SCHEMA, place, message),
        is_unset,
        is_unknown,
    }
}

/// The faulty value or, if it is missing, its deepest ancestor that some layer of the user's has. The first
/// `chart_depth` steps only lead to the subchart.
fn nearest_value<'v>(breach: &Breach, layers: &'v Layers, chart_depth: usize) -> Option<Node<'v>> {
    // Later layers override earlier ones, and `min_by_key` takes the first of equals. So the layers
    // are reversed, and in a tie the layer whose value Helm uses is chosen.
    let (nearest, steps_left) = layers
        .iter()
        .rev()
        .filter(|layer| !layer.is_packed)
        .map(|layer| breach.nearest_in(layer.root()))
        .min_by_key(|(_, steps_left)| *steps_left)?;

    // The root of a chart's values says nothing about where the value belongs.
    let steps_taken = breach.steps.len() - steps_left;
    let is_found = steps_taken > chart_depth || steps_taken > 0 && steps_left == 0;
    is_found.then_some(nearest)
}
