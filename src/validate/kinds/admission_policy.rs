//! ValidatingAdmissionPolicy and its binding.

use super::admission;
use crate::model::Node;
use crate::validate::cel::{self, POLICY_VARIABLES};
use crate::validate::check::Check;
use crate::validate::fields::{optional_one_of, require_format, require_one_of};
use crate::validate::{format, selector};

pub fn check(spec: Node<'_>, check: &mut Check<'_, '_>) {
    optional_one_of(spec.get("failurePolicy"), &["Fail", "Ignore"], check);
    check.require(spec.at("matchConstraints.resourceRules"));
    matched_resources(spec.get("matchConstraints"), check);
    if spec.get("auditAnnotations").is_empty() {
        check.require_when(spec.get("validations"), "without auditAnnotations");
    }
    for entry in spec
        .get("validations")
        .items()
        .chain(spec.get("matchConditions").items())
    {
        require_format(
            entry.get("expression"),
            |text| cel::condition_fault(text, POLICY_VARIABLES),
            check,
        );
    }
}

pub fn check_binding(spec: Node<'_>, check: &mut Check<'_, '_>) {
    require_format(spec.get("policyName"), format::dns_subdomain, check);
    matched_resources(spec.get("matchResources"), check);
    let actions = spec.get("validationActions");
    check.require(actions);
    actions
        .items()
        .for_each(|action| require_one_of(action, &["Deny", "Warn", "Audit"], check));
    check.unique(actions.items());
    if ["Deny", "Warn"]
        .iter()
        .all(|wanted| actions.strings().any(|action| action == *wanted))
    {
        check.invalid(actions, "may hold only one of Deny and Warn");
    }
}

fn matched_resources(matched: Node<'_>, check: &mut Check<'_, '_>) {
    selector::check(matched.get("namespaceSelector"), check);
    selector::check(matched.get("objectSelector"), check);
    optional_one_of(matched.get("matchPolicy"), &["Equivalent", "Exact"], check);
    for rule in matched
        .get("resourceRules")
        .items()
        .chain(matched.get("excludeResourceRules").items())
    {
        admission::rule(rule, check);
    }
}
