//! The rules: each judges an object or a change, and has a page in `rules/`.

/// Registers a function as a `RuleCheck` of that stage: `check!(Object, check)`.
macro_rules! check {
    ($stage:ident, $function:path) => {
        inventory::submit!($crate::rules::RuleCheck::$stage($function));
    };
}

mod admission_policy;
mod alternatives;
pub mod apart;
mod api_lifecycle;
mod argo_project;
mod autoscaler_requests;
mod ca_bundle_lost;
mod certificate_name;
mod containers;
mod crd_schema;
mod crd_versions;
mod custom_version;
pub mod data_loss;
mod dead_rule;
pub mod deletion;
mod disruption_budget;
mod duplicate_object;
mod embedded_syntax;
mod env_order;
mod expired_certificate;
mod flux_refusals;
pub mod graph;
mod hardcoded_namespace;
mod hardcoded_variable;
mod hook_order;
mod image_markers;
mod immutable_field;
mod inconsistent_variable;
mod injector;
mod inputs;
mod invalid_ca_bundle;
mod lone_namespace;
mod loose_patch;
mod misnamed_container;
mod missing_key;
mod missing_port;
mod misspelt_label;
mod non_root_as_root;
mod operated;
mod placeholders;
mod platform;
mod pod_security;
mod products;
mod reference_grant;
mod references;
mod replaced_container;
mod respelled;
mod route_attachment;
mod selectors;
mod server_verdict;
mod service_address;
mod shell_variable;
mod slips;
mod stored;
mod string_line;
mod suppliers;
mod surroundings;
mod too_large_to_apply;
mod transition_rule;
mod unapplied;
mod undeclared_port;
mod unexpanded_variable;
mod unknown_api;
mod unmounted_volume;
mod unseen;
mod unset_variable;
pub mod upgrade;
pub mod upstream_change;
mod variables;
mod webhook_deadlock;
mod webhook_policy;
mod writers;

use rayon::prelude::*;

use crate::diff::{Comparison, Pair, Update};
use crate::finding::{Finding, Findings, Rule, Severity};
use crate::model::{Object, extent_of};
pub use crd_versions::{CRD_SCOPE_CHANGED, CRD_VERSION_REMOVED};
pub use immutable_field::IMMUTABLE_FIELD;
pub use inputs::Inputs;
pub use loose_patch::excuse_patch;
pub use missing_port::MISSING_PORT;
pub use references::DANGLING_REFERENCE;
pub use selectors::SELECTOR_MATCHES_NOTHING;
pub use stored::Stored;
pub use suppliers::supplies;
pub use surroundings::Surroundings;
pub use transition_rule::drop_creation_findings;
pub use unapplied::excuse_unapplied;
pub use unknown_api::NO_CRD;

/// Checks run in no set order, and none sees what another has found.
enum RuleCheck {
    Object(fn(&Object, &Inputs<'_>, &mut Findings<'_>)),
    Change(fn(&Update<'_>, &Inputs<'_>, &mut Findings<'_>)),
    /// Like `Change`, but also run where two objects mean the same and yet differ to the server.
    Write(fn(&Update<'_>, &Inputs<'_>, &mut Findings<'_>)),
    Comparison(fn(&Comparison<'_>) -> Vec<Finding>),
}
inventory::collect!(RuleCheck);

/// Whether a rule's errors are about an object that the server takes, and that may then not work.
pub fn is_run_time_fault(rule: &'static Rule) -> bool {
    [
        expired_certificate::EXPIRED_CERTIFICATE,
        invalid_ca_bundle::INVALID_CA_BUNDLE,
        missing_port::MISSING_PORT,
        non_root_as_root::NON_ROOT_AS_ROOT,
    ]
    .contains(&rule)
}

pub fn check_object<'a>(object: &'a Object, inputs: &Inputs<'_>) -> Findings<'a> {
    let mut findings = run_object_checks(object, inputs);
    variables::excuse(&mut findings, inputs);
    findings
}

fn run_object_checks<'a>(object: &'a Object, inputs: &Inputs<'_>) -> Findings<'a> {
    let mut findings = Findings::new(object);
    for check in inventory::iter::<RuleCheck> {
        if let RuleCheck::Object(check) = check {
            check(object, inputs, &mut findings);
        }
    }
    findings
}

pub fn check_comparison(comparison: &Comparison<'_>, inputs: &Inputs<'_>) -> Vec<Finding> {
    let changed = comparison.pairs.par_iter();
    let mut findings: Vec<Finding> = changed
        .flat_map_iter(|pair| check_change(pair, inputs))
        .collect();
    for check in inventory::iter::<RuleCheck> {
        if let RuleCheck::Comparison(check) = check {
            findings.extend(check(comparison));
        }
    }
    findings
}

/// Judges each pair of forms, and says once what several share.
pub fn check_change(pair: &Pair<'_>, inputs: &Inputs<'_>) -> Vec<Finding> {
    // Each finding, and the variants of ours that it is an error in if only a branch brings it about.
    let mut merged: Vec<(Finding, Option<u32>)> = Vec::new();
    let mut positions = foldhash::HashMap::default();
    for update in pair.updates().into_iter().chain(pair.respelling()) {
        for finding in check_update(&update, inputs) {
            let is_error = finding.severity == Severity::Error;
            let branches =
                update
                    .is_avoidable
                    .then_some(if is_error { update.new.variants } else { 0 });
            let key = (finding.rule, finding.place.span, finding.message.clone());
            let position = *positions.entry(key).or_insert(merged.len());
            let Some((first, seen)) = merged.get_mut(position) else {
                merged.push((finding, branches));
                continue;
            };
            if finding.severity > first.severity && (seen.is_some() || branches.is_none()) {
                *first = finding;
            }
            *seen = seen.zip(branches).map(|(seen, branches)| seen | branches);
        }
    }
    let all = pair.new.iter().fold(0, |all, form| all | form.variants);
    let settle = |(mut finding, seen): (Finding, Option<u32>)| {
        let template = pair.new[0]
            .document
            .provenance
            .template()
            .zip(extent_of(pair.new));
        let doubt = match (seen, template) {
            (None, _) => None,
            // Without its CA a webhook fails, whether or not the object was ever applied in another form.
            (Some(seen), Some((template, extent)))
                if finding.rule == ca_bundle_lost::CA_BUNDLE_LOST =>
            {
                template.doubt(seen, all, &extent, finding.place.range().start)
            }
            _ => Some("if this branch is taken"),
        };
        doubt
            .into_iter()
            .for_each(|doubt| _ = finding.downgrade(doubt));
        finding
    };
    merged.into_iter().map(settle).collect()
}

fn check_update(update: &Update<'_>, inputs: &Inputs<'_>) -> Vec<Finding> {
    let mut findings = Findings::new(update.new);
    for check in inventory::iter::<RuleCheck> {
        match check {
            RuleCheck::Change(check) if !update.differences.is_empty() => {
                check(update, inputs, &mut findings)
            }
            RuleCheck::Write(check) => check(update, inputs, &mut findings),
            _ => {}
        }
    }
    for finding in findings
        .found
        .iter_mut()
        .filter(|finding| finding.causes.is_empty())
    {
        finding.causes.push(finding.path.clone());
    }
    findings.found
}
