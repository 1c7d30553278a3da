//! Adds the verdicts of component specs to an outcome.

use crate::failure::Result;
use crate::model::Crds;
use crate::outcome::Outcome;
use crate::rules::Inputs;
use crate::settings::Settings;
use crate::source::{Loaded, read_text};

pub fn with_specs(mut outcome: Outcome, specs: &[String], ours: &Loaded, settings: &Settings) -> Result<Outcome> {
    for path in specs {
        let crds = Crds::new(&[&ours.bundle]);
        let inputs = Inputs::new(&ours.bundle, &crds, settings);
        let verdict = crate::spec::check(&read_text(path.as_ref(), path)?, &inputs)?;
        outcome.findings.extend(verdict.findings);
        outcome.drift.extend(verdict.drift);
        outcome.components.extend(verdict.components);
    }
    Ok(outcome)
}
