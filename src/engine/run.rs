//! Runs jobs, and applies what the user has decided to their findings.

use rayon::prelude::*;

use super::{Job, Plan};
use crate::failure::Result;
use crate::finding::{Finding, Severity};
use crate::outcome::Outcome;
use crate::policy::suppression::Suppressions;
use crate::policy::{Baseline, Config, Level, Review};

pub fn run(plan: &Plan, config: &Config) -> Result<Outcome> {
    let check = |job: &Job| job.read().and_then(|sides| Ok((job.check(sides)?, &sides.ours.commented)));
    let checked: Vec<Result<_>> = plan.jobs.par_iter().map(check).collect();
    let (mut all, mut suppressions) = (Outcome::default(), Suppressions::default());
    let mut review = plan.ledger.as_ref().map(Review::new);
    for (job, checked) in plan.jobs.iter().zip(checked) {
        let (mut outcome, commented) = checked?;
        commented.iter().for_each(|file| suppressions.read(file));
        suppressions.apply(&mut outcome.findings);
        set_levels(&mut outcome.findings, config);
        if let (Some(review), Some(_)) = (&mut review, &job.upstream) {
            let outdated = review.mark(&mut outcome.drift, job.name.as_deref(), plan.has_every_pair);
            review.judge(&outcome.drift, &outdated, &mut outcome.findings);
        }
        all.extend(outcome);
    }
    // With part of the findings left out, a comment or an entry that seems idle may not be.
    let is_whole = plan.jobs.iter().all(|job| job.focus.is_none() && !job.skips_rules && !job.settings.partial);
    let has_compared = plan.jobs.iter().all(|job| job.upstream.is_some());
    all.findings
        .extend(suppressions.idle(|rule| is_whole && (has_compared || rule.needs == crate::finding::Needs::Manifests)));
    all.findings.extend(
        review.iter().filter(|_| plan.jobs.iter().all(|job| !job.settings.partial)).flat_map(Review::stale_findings),
    );
    set_levels(&mut all.findings, config);
    apply_baseline(all, plan)
}

pub fn apply_baseline(outcome: Outcome, plan: &Plan) -> Result<Outcome> {
    if plan.baseline.is_none() && plan.new_baseline.is_none() {
        return Ok(outcome);
    }
    // Repeats must be gone before findings are counted.
    let mut outcome = outcome.finish();
    let recorded = plan.new_baseline.as_ref().map(|path| Baseline::record(path, &outcome.findings)).transpose()?;
    let baseline = recorded.as_ref().or(plan.baseline.as_ref());
    outcome.baselined = baseline.map_or(0, |baseline| baseline.hide(&mut outcome.findings));
    Ok(outcome)
}

pub fn set_levels(findings: &mut Vec<Finding>, config: &Config) {
    findings.retain_mut(|finding| {
        finding.severity = match config.rules.get(finding.rule.id.spelling()) {
            None => finding.severity,
            Some(Level::Off) => return false,
            Some(Level::Note) => Severity::Note,
            Some(Level::Warning) => Severity::Warning,
            Some(Level::Error) => Severity::Error,
        };
        true
    });
}
