//! The rules: each judges an object or a change, and has a page in `rules/`.

/// Registers a function as a `Check` of that stage: `check!(Object, check)`.
macro_rules! check {
    ($stage:ident, $function:path) => {
        inventory::submit!($crate::rules::Check::$stage($function));
    };
}

mod api_lifecycle;
mod ca_bundle_lost;
mod certificate_name;
mod crd_schema;
mod crd_versions;
mod custom_version;
mod duplicate_object;
mod expired_certificate;
mod hardcoded_variable;
mod immutable_field;
mod inconsistent_variable;
mod injector;
mod inputs;
mod invalid_ca_bundle;
mod missing_port;
mod references;
mod server_verdict;
mod service_selector;
mod suppliers;
mod too_large_to_apply;
mod transition_rule;
mod unexpanded_variable;
mod unknown_api;
pub mod upstream_change;

use rayon::prelude::*;

use crate::diff::{Comparison, Pair};
use crate::finding::{Finding, Findings};
use crate::model::Object;
pub use inputs::Inputs;
pub use suppliers::supplies;
pub use transition_rule::drop_creation_findings;

/// Checks run in no set order, and none sees what another has found.
enum Check {
    Object(fn(&Object, &Inputs<'_>, &mut Findings<'_>)),
    Change(fn(&Update<'_>, &Inputs<'_>, &mut Findings<'_>)),
    Comparison(fn(&Comparison<'_>) -> Vec<Finding>),
}
inventory::collect!(Check);

/// An object that differs between the two sides.
pub struct Update<'a> {
    pub before: &'a Object,
    pub after: &'a Object,
    pub pair: &'a Pair<'a>,
}

pub fn check_object<'a>(object: &'a Object, inputs: &Inputs<'_>) -> Findings<'a> {
    let mut findings = Findings::new(object);
    for check in inventory::iter::<Check> {
        if let Check::Object(check) = check {
            check(object, inputs, &mut findings);
        }
    }
    findings
}

pub fn check_comparison(comparison: &Comparison<'_>, inputs: &Inputs<'_>) -> Vec<Finding> {
    let changed = comparison.pairs.par_iter().filter(|pair| !pair.differences.is_empty());
    let mut findings: Vec<Finding> = changed.flat_map_iter(|pair| check_change(pair, inputs)).collect();
    for check in inventory::iter::<Check> {
        if let Check::Comparison(check) = check {
            findings.extend(check(comparison));
        }
    }
    findings
}

fn check_change(pair: &Pair<'_>, inputs: &Inputs<'_>) -> Vec<Finding> {
    let (before, after) = pair.forms();
    let mut findings = Findings::new(after);
    for check in inventory::iter::<Check> {
        if let Check::Change(check) = check {
            check(&Update { before, after, pair }, inputs, &mut findings);
        }
    }
    for finding in findings.found.iter_mut().filter(|finding| finding.causes.is_empty()) {
        finding.causes.push(finding.path.clone());
    }
    findings.found
}
