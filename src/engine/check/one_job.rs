//! Runs all the checks of one job in order, and returns what they found before the user's policy is applied.
//!
//! A job is one set of the user's manifests (*ours*), with what to compare it with. `Sides` holds what the job has
//! read, and `Definitions` the CRDs from outside its own files. The *base* is the release of upstream that ours last
//! followed.

use super::{
    bumps, chart_versions, compare, dormant, focus, foreign, lint, namespaces, old_findings,
    overlay, roles, since, unlisted,
};
use crate::engine::plan::Job;
use crate::engine::workspace::{Definitions, Sides};
use crate::failure::Result;
use crate::finding::{FailureCause, Finding, Needs};
use crate::fix::Planner;
use crate::model::Standing;
use crate::outcome::Outcome;
use crate::policy::Checked;
use crate::read::Loaded;
use crate::rules::{self, Inputs, Stored, Surroundings};
use crate::spec;

/// Checks one job. `all_sides` has what every job of the run has read, since an object may have moved to another job.
pub fn check<'a>(
    job: &'a Job,
    sides: &'a Sides,
    all_sides: &[&Sides],
    definitions: &Definitions,
    earlier_definitions: &Definitions,
) -> Result<Checked<'a>> {
    let settings = &job.ours.settings;
    let crds = definitions.for_bundle(&sides.ours.bundle);
    let mut inputs = Inputs::new(&sides.ours.bundle, &crds, settings);
    if settings.is_found {
        inputs.surroundings = surroundings(job, sides, all_sides);
    }

    let mut outcome = lint_and_compare(job, sides, definitions, &inputs);
    let is_compared = outcome.tally.is_some();
    let is_update = is_compared && !job.compares_environments;

    unlisted::check(job, sides, &mut outcome);
    sides.count_left_out(job, &mut outcome);
    overlay::check(job, sides, &mut outcome.findings);
    drop_remedies_from_upstream(&mut outcome.findings);
    check_specs(sides, &inputs, &mut outcome)?;

    let bumps = bumps::find(job, sides, &mut outcome);
    bumps::report_lost_values(&bumps, &mut outcome.findings);

    if let Some(files) = &job.focus {
        focus::narrow(files, job, sides, earlier_definitions, &mut outcome);
    }
    dormant::excuse_failures(job, &mut outcome.findings);
    excuse_network_faults(job, &mut outcome.findings);
    if job.excuses_old_findings {
        old_findings::excuse(job, sides, earlier_definitions, &mut outcome.findings);
    }
    if !job.skips_rules {
        chart_versions::check(job, &mut outcome.findings);
        roles::check(job, &mut outcome.findings);
    }
    excuse_stored_values(sides, is_update, &inputs, &mut outcome.findings);
    if settings.is_found {
        namespaces::fold(&mut outcome.findings);
    }

    let mut regressions = since::regressions(job, sides, all_sides, &bumps, &inputs, &mut outcome);
    foreign::name_sources(&mut regressions);
    mark_fixable(job, sides, &mut outcome.findings, &mut regressions);
    name_unit(job, &mut outcome.findings, &mut regressions);

    let mut checked = Checked::new(outcome, &sides.ours);
    checked.regressions = regressions;
    checked.pair = job.name.as_deref();
    checked.focus = job.focus.as_deref();
    checked.needs_met = needs_met(job, sides, is_update);
    if is_compared {
        checked.upstream = sides.upstream.as_ref();
    }
    Ok(checked)
}

fn surroundings<'a>(job: &'a Job, sides: &'a Sides, all_sides: &[&'a Sides]) -> Surroundings<'a> {
    let others = all_sides.iter().filter(|it| !std::ptr::eq(**it, sides));
    let others = others.map(|it| &it.ours.bundle).collect();
    let earlier = sides.readable_earlier().map(|it| &it.bundle).collect();

    let apart = all_sides.iter().flat_map(|it| &it.ours.apart);
    let unlisted = apart.filter(|it| matches!(it.standing, Standing::Unlisted(_)));
    let unlisted = unlisted.flat_map(|it| &it.family).collect();

    let unit = job.ours.unit.as_ref();
    Surroundings::new(others, earlier, unlisted, job.focus.is_none(), unit)
}

/// Records on each finding the unit that has it, so that a report can say once what several units share.
fn name_unit(job: &Job, findings: &mut [Finding], regressions: &mut [Finding]) {
    let Some(unit) = job.ours.unit.as_ref().filter(|unit| !unit.is_loose()) else {
        return;
    };

    for finding in findings.iter_mut().chain(regressions) {
        finding.units = vec![unit.name.clone()];
    }
}

/// Lints ours and compares it with upstream, in parallel. The outcome has a tally only if the comparison was made.
fn lint_and_compare(
    job: &Job,
    sides: &Sides,
    definitions: &Definitions,
    inputs: &Inputs<'_>,
) -> Outcome {
    let (mut outcome, compared) = rayon::join(
        || lint_unless_skipped(job, &sides.ours, inputs),
        || compare::check(job, sides, &definitions.named, inputs),
    );

    if compared.tally.is_some() {
        rules::drop_creation_findings(&mut outcome.findings, &compared.drift);
    }
    outcome.extend(compared);
    outcome
}

fn lint_unless_skipped(job: &Job, ours: &Loaded, inputs: &Inputs<'_>) -> Outcome {
    if job.skips_rules {
        lint::read_outcome(ours)
    } else {
        lint::check(ours, inputs)
    }
}

/// Removes the suggested fix from each regression against upstream. `fix` restores our own earlier text, never
/// upstream's.
fn drop_remedies_from_upstream(findings: &mut [Finding]) {
    for finding in findings {
        if finding.is_regression() {
            finding.remedy = None;
        }
    }
}

fn check_specs(sides: &Sides, inputs: &Inputs<'_>, outcome: &mut Outcome) -> Result<()> {
    // Every object of a build that failed would be reported as missing.
    if has_failed_build(&sides.ours) {
        return Ok(());
    }

    for file in &sides.specs {
        outcome.extend(spec::check(file, inputs)?);
    }
    Ok(())
}

/// Lets a commit through when a remote base is out of reach, since people commit without a network. A gate checks the
/// work tree, and still fails.
fn excuse_network_faults(job: &Job, findings: &mut [Finding]) {
    if job.ours.view.is_work_tree() {
        return;
    }

    for finding in findings {
        if finding.failure_cause() == Some(FailureCause::Network) {
            finding.downgrade("so this commit goes in without that build");
        }
    }
}

/// Downgrades to warnings the errors that the API server would raise only on a create, where ours updates a stored
/// object.
///
/// The cluster is taken to store ours as it was at an earlier commit. Without a base, the cluster may also have
/// upstream's objects.
fn excuse_stored_values(
    sides: &Sides,
    is_compared: bool,
    inputs: &Inputs<'_>,
    findings: &mut [Finding],
) {
    for earlier in sides.readable_earlier() {
        Stored::Ours(&earlier.bundle).excuse(findings, inputs);
    }

    if let Some(upstream) = &sides.upstream
        && is_compared
        && sides.base.is_none()
    {
        Stored::Upstream(&upstream.bundle).excuse(findings, inputs);
    }
}

/// Records on each finding whether `fix` would mend it.
fn mark_fixable(job: &Job, sides: &Sides, findings: &mut [Finding], regressions: &mut [Finding]) {
    let all = findings.iter_mut().chain(regressions);
    let mut with_remedy = all.filter(|finding| finding.remedy.is_some()).peekable();
    if with_remedy.peek().is_none() || job.require_editable().is_err() {
        return;
    }

    let owns_file = |name: &str| job.owns(name);
    let mut planner = Planner::new(&sides.ours.bundle, &owns_file);
    for finding in with_remedy {
        finding.fixable = matches!(planner.plan(finding), Some(Ok(_)));
    }
}

/// The inputs that this job had in full. A rule that needs one of them has found all that it can.
fn needs_met(job: &Job, sides: &Sides, is_compared: bool) -> Vec<Needs> {
    let mut met = Vec::new();
    if has_failed_build(&sides.ours) || job.ours.settings.partial {
        return met;
    }

    if !job.skips_rules {
        met.push(Needs::Manifests);
    }
    if is_compared || sides.readable_earlier().any(is_read_whole) {
        met.push(Needs::Before);
    }
    if is_compared {
        met.push(Needs::Upstream);
        if sides.base.is_some() {
            met.push(Needs::Base);
        }
        met.push(Needs::Ledger);
    }
    if !sides.specs.is_empty() {
        met.push(Needs::Spec);
    }
    met
}

/// Whether a side has manifests, and all of them could be read.
fn is_read_whole(side: &Loaded) -> bool {
    side.bundle.files > 0 && side.unread().next().is_none()
}

fn has_failed_build(side: &Loaded) -> bool {
    side.failed_builds().next().is_some()
}
