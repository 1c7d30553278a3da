//! Runs all of one job's checks.

use super::{compare, lint, overlay, since};
use crate::engine::plan::Job;
use crate::engine::workspace::{Definitions, Sides};
use crate::failure::Result;
use crate::finding::{Finding, Needs};
use crate::fix::Planner;
use crate::model::Bundle;
use crate::policy::Checked;
use crate::rules::{self, Inputs, Stored};
use crate::spec;

pub fn check<'a>(
    job: &'a Job,
    sides: &'a Sides,
    all: &[&Sides],
    definitions: &Definitions,
    earlier: &Definitions,
) -> Result<Checked<'a>> {
    let (ours, settings) = (&sides.ours, &job.ours.settings);
    let crds = definitions.for_bundle(&ours.bundle);
    let inputs = Inputs::new(&ours.bundle, &crds, settings);
    let lint = || {
        if job.skips_rules {
            lint::reading(ours)
        } else {
            lint::check(ours, &inputs)
        }
    };
    let (mut outcome, compared) = rayon::join(lint, || {
        compare::check(job, sides, &definitions.named, &inputs)
    });
    let is_compared = compared.tally.is_some();
    if is_compared {
        rules::drop_creation_findings(&mut outcome.findings, &compared.drift);
    }
    outcome.extend(compared);
    sides.count_left_out(job, &mut outcome);
    overlay::check(job, sides, &mut outcome.findings);
    // `fix` restores our own earlier text, never upstream's.
    outcome
        .findings
        .iter_mut()
        .filter(|finding| finding.is_regression())
        .for_each(|finding| finding.remedy = None);
    let is_built = ours.failed_builds().next().is_none();
    for file in sides.specs.iter().filter(|_| is_built) {
        outcome.extend(spec::check(file, &inputs)?);
    }
    if let Some(focus) = &job.focus {
        since::focus(focus, job, sides, earlier, &mut outcome);
    }
    let parents = sides
        .earlier
        .iter()
        .flatten()
        .map(|parent| Stored::Ours(&parent.bundle));
    let upstream = sides
        .upstream
        .iter()
        .filter(|_| is_compared && sides.base.is_none());
    for stored in parents.chain(upstream.map(|upstream| Stored::Upstream(&upstream.bundle))) {
        stored.excuse(&mut outcome.findings, &inputs);
    }
    if settings.is_found {
        lint::fold_namespaces(&mut outcome.findings);
    }
    let mut regressions = since::regressions(job, sides, all, &inputs, &mut outcome);
    mark_fixable(
        job,
        &ours.bundle,
        outcome.findings.iter_mut().chain(&mut regressions),
    );

    let has_earlier = sides
        .earlier
        .iter()
        .flatten()
        .any(|then| then.bundle.files > 0 && then.unread().next().is_none());
    let had = [
        (Needs::Manifests, !job.skips_rules),
        (Needs::Before, is_compared || has_earlier),
        (Needs::Upstream, is_compared),
        (Needs::Base, is_compared && sides.base.is_some()),
        (Needs::Ledger, is_compared),
        (Needs::Spec, !sides.specs.is_empty()),
    ];
    let had = had
        .into_iter()
        .filter(|(_, is_had)| *is_had && is_built && !settings.partial)
        .map(|(needs, _)| needs)
        .collect();
    let upstream = sides.upstream.as_ref().filter(|_| is_compared);
    let (pair, focus) = (job.name.as_deref(), job.focus.as_deref());
    Ok(Checked {
        regressions,
        upstream,
        pair,
        focus,
        had,
        ..Checked::new(outcome, ours)
    })
}

/// Says of each finding whether `fix` would mend it.
fn mark_fixable<'a>(job: &Job, ours: &Bundle, findings: impl Iterator<Item = &'a mut Finding>) {
    let mut findings = findings
        .filter(|finding| finding.remedy.is_some())
        .peekable();
    if findings.peek().is_some() && job.require_editable().is_ok() {
        let owns_file = |name: &str| job.owns(name);
        let mut planner = Planner::new(ours, &owns_file);
        findings.for_each(|finding| {
            finding.fixable = planner.plan(finding).is_some_and(|fix| fix.is_ok())
        });
    }
}
