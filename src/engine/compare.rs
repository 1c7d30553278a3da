//! Lints our side, and adds its drift and regressions.

use crate::diff::{self, Comparison};
use crate::failure::Result;
use crate::finding::Finding;
use crate::model::Crds;
use crate::outcome::{Outcome, Tally};
use crate::rules::{self, Inputs};
use crate::settings::Settings;
use crate::source::Loaded;

pub fn compare(upstream: &Loaded, ours: &Loaded, settings: &Settings) -> Result<Outcome> {
    let extra = super::extra_crds(settings)?;
    let crds = Crds::new(&[&ours.bundle, &extra]);
    let inputs = Inputs::new(&ours.bundle, &crds, settings);
    let mut outcome = super::lint::check(ours, &inputs);

    let all_crds = Crds::new(&[&ours.bundle, &upstream.bundle, &extra]);
    let context = diff::Context::new(&upstream.bundle, &ours.bundle, &all_crds, settings);
    let mut comparison = diff::compare(&upstream.bundle, &ours.bundle, &context);
    if settings.partial {
        comparison.removed.clear();
    }
    rules::drop_creation_findings(&mut outcome.findings, &comparison);
    outcome.findings.extend(rules::check_comparison(&comparison, &inputs));
    outcome.findings.extend(unread(upstream));
    outcome.skipped.extend(upstream.bundle.skipped.iter().cloned());
    outcome.drift = comparison.drift();
    outcome.tally = Some(tally(&comparison));
    Ok(outcome)
}

/// Upstream is not linted, but a document of its that could not be read was not compared either.
fn unread(upstream: &Loaded) -> impl Iterator<Item = Finding> {
    upstream.findings.iter().filter(|finding| finding.rule == "syntax-error").cloned()
}

fn tally(comparison: &Comparison<'_>) -> Tally {
    let equal = comparison.pairs.iter().filter(|pair| pair.differences.is_empty()).count();
    Tally {
        equal,
        changed: comparison.pairs.len() - equal,
        added: comparison.added.len(),
        removed: comparison.removed.len(),
    }
}
