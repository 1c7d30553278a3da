//! Keeps only the findings that are the user's own business, on objects that someone else's chart or base made.
//!
//! A finding on a value or a patch of the user's stays as it is. Any other stays only if it would stop the deployment,
//! and then it says which file of the chart or base made the field.

use crate::finding::{Finding, Severity, Unchecked};
use crate::load::DUPLICATE_KEY;
use crate::model::{Bundle, Object, Tool};
use crate::outcome::Outcome;
use crate::rules;
use crate::validate::UNKNOWN_FIELD;

/// How the report counts what was left out.
const LEFT_TO_AUTHOR: Unchecked = Unchecked {
    noun: "remark",
    why: "on someone else's chart or base",
};

/// Drops and counts the findings that are for the author of a chart or base.
pub fn excuse(outcome: &mut Outcome, bundle: &Bundle) {
    let count_before = outcome.findings.len();
    let findings = &mut outcome.findings;
    findings
        .retain(|finding| finding.foreign_source.is_none() || stops_deployment(finding, bundle));
    name_sources(findings);

    let dropped = count_before - findings.len();
    if dropped > 0 {
        *outcome.unchecked.entry(LEFT_TO_AUTHOR).or_default() += dropped;
    }
}

/// Says what made the field, since the finding's place only names the chart or base.
pub fn name_sources(findings: &mut [Finding]) {
    for finding in findings {
        if let Some(source) = finding.foreign_source.clone() {
            finding.note(format!("made by {source}"));
        }
    }
}

fn stops_deployment(finding: &Finding, bundle: &Bundle) -> bool {
    if finding.severity != Severity::Error || rules::is_run_time_fault(finding.rule) {
        return false;
    }

    let identity = finding.object.as_ref();
    let mut objects = identity
        .into_iter()
        .flat_map(|it| bundle.matching(it.key()));
    if finding.rule == DUPLICATE_KEY {
        objects.any(is_post_rendered)
    } else if finding.rule == UNKNOWN_FIELD {
        objects.any(is_applied_on_the_server)
    } else {
        true
    }
}

/// Helm and Argo CD keep the last of two equal keys. Flux labels a release's objects with kustomize, which refuses them.
fn is_post_rendered(object: &Object) -> bool {
    let deployer = object.deployer.as_ref();
    deployer.is_some_and(|deployer| deployer.tool == Tool::FluxHelmRelease)
        && !object.is_helm_hook()
        && !object.document.provenance.is_in_crds_folder()
}

/// A server-side apply refuses an unknown field. A plain create or patch drops it, unless kubectl asks for strictness.
fn is_applied_on_the_server(object: &Object) -> bool {
    let deployer = object.deployer.as_ref();
    deployer.is_some_and(|deployer| deployer.applies_on_the_server(object))
}
