//! Component specs: what an operator consists of, read in any of three forms and held against manifests.

mod cells;
mod consistency;
mod draft;
mod fields;
mod markdown;
mod model;
mod page;
mod resources;
mod run_time;
mod table;
mod verdict;
mod webhooks;
mod yaml;

use std::sync::Arc;

use crate::failure::{Failure, Result};
use crate::load;
use crate::model::Bundle;
use crate::outcome::Outcome;
use crate::rules::Inputs;
use crate::text::{File, to_yaml};
use verdict::Verdict;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Yaml,
    Markdown,
}

/// The findings, drift and component results that one spec gives.
pub fn check(file: &Arc<File>, inputs: &Inputs<'_>) -> Result<Outcome> {
    let document = if yaml::is_yaml(&file.text) {
        load::parse_data(file)?
    } else {
        None
    };
    let spec = document
        .as_ref()
        .map_or_else(|| page::read(file), |document| yaml::read(document.root()));
    if spec.components.is_empty() {
        let failure = Failure::new(format!(
            "{} is no component spec: it has no component",
            file.name
        ));
        return Err(
            failure.help("name the spec before the manifests; `kcheck spec init` writes one")
        );
    }
    let mut verdict = Verdict::new(inputs.is_whole());
    let mut resources = resources::Resources::new(&spec, inputs);
    let mut webhooks = webhooks::Webhooks::new(inputs.bundle);
    for component in &spec.components {
        verdict.start(&component.name);
        resources.check(component, &mut verdict);
        component
            .webhooks
            .iter()
            .for_each(|webhook| webhooks.check(webhook, &mut verdict));
    }
    let mut outcome = verdict.finish();
    outcome
        .drift
        .extend(resources.unlisted_workloads().chain(webhooks.unlisted()));
    outcome.findings.extend(consistency::check(&spec));
    outcome.findings.extend(spec.problems);
    Ok(outcome)
}

/// A spec that these manifests satisfy. The operator takes its first component's name unless given one.
pub fn write(bundle: &Bundle, form: Form, operator: Option<&str>) -> Result<String> {
    let draft = draft::of(bundle, operator)?;
    Ok(match form {
        Form::Yaml => to_yaml(&draft),
        Form::Markdown => markdown::write(&draft),
    })
}
