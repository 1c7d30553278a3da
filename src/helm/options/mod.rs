//! Chooses the values that open the branches of a chart's templates. Nothing is rendered here.
//!
//! 1. `walk.rs` follows every template, with `term.rs` and `calls.rs` for its expressions. It finds
//!    the condition of each branch (`condition.rs`), and where each value is written (`site.rs`).
//! 2. `solve.rs` finds the settings that make a condition hold.
//! 3. `samples.rs` gives it a value for an empty option. A sample that is not valid where it lands
//!    would be a false alarm, so an option of unknown shape stays unset. Shapes come from the field
//!    that is written (`fields.rs`), the comments of `values.yaml` (`examples.rs`) and the schema.
//! 4. `pack.rs` groups the branches that one render can open together.

mod branch;
mod calls;
mod condition;
mod examples;
mod fields;
mod pack;
mod samples;
mod site;
mod solve;
mod term;
#[cfg(test)]
mod tests;
mod walk;

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::Value;

use crate::load::vars;
use crate::template::Vars;
use samples::Samples;
use solve::Solver;

pub use branch::{Branch, ChartText, Setting};
pub use pack::pack;

/// Every branch of a chart, in the order of its files and lines.
pub fn branches(sources: &ChartText) -> Vec<Branch> {
    let mut defaults = Vars::new();
    if let Some(file) = &sources.values
        && vars::add_file(&mut defaults, file).is_err()
    {
        // Helm cannot render such a chart under any option, and says so itself.
        return Vec::new();
    }

    let defaults = Arc::new(Value::Object(defaults));
    let survey = walk::survey(&sources.templates);
    let samples = Samples::new(sources, &defaults, &survey.uses);
    let solver = Solver::new(&defaults, &samples, &survey.demands);

    // A named template is reached once for each caller. The way with the fewest settings wins.
    let mut best: BTreeMap<(usize, usize), Branch> = BTreeMap::new();
    for arm in &survey.arms {
        let key = (arm.file, arm.span.start);
        let known = best.get(&key).filter(|it| it.can_open);
        let known_cost = known.map_or(usize::MAX, |it| it.settings.len());
        if known_cost == 0 {
            continue;
        }

        let solution = solver.open(&arm.condition);
        let can_open = solution.is_some();
        let solution = solution.unwrap_or_default();
        if known.is_some() && (!can_open || solution.settings.len() >= known_cost) {
            continue;
        }

        let file = &sources.templates[arm.file];
        let branch = Branch {
            file: file.name.clone(),
            lines: file.line_of(arm.span.start)..file.line_of(arm.span.end) + 1,
            settings: solution.settings,
            can_open,
            facts: solution.facts,
            defaults: Arc::clone(&defaults),
        };
        best.insert(key, branch);
    }
    best.into_values().collect()
}

/// The content of a values file that makes these settings.
pub fn values_of(settings: &[&Setting]) -> Value {
    let mut values = Vars::new();
    for setting in settings {
        let mut nested = setting.value.clone();
        for key in setting.path.iter().rev() {
            nested = Value::Object(Vars::from_iter([(key.clone(), nested)]));
        }

        if let Value::Object(nested) = nested {
            vars::merge(&mut values, nested);
        }
    }
    Value::Object(values)
}
