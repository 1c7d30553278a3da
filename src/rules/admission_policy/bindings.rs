//! The policies that a bundle binds, and the objects in it that may change a request before they see it.

use super::super::Inputs;
use super::matching::{all, any_rule_matches, matches};
use crate::finding::Severity;
use crate::model::{Bundle, Object};
use crate::project::layout;
use crate::validate::cel::{Home, Request};

pub const GROUP: &str = "admissionregistration.k8s.io";
pub const POLICY: &str = "ValidatingAdmissionPolicy";
pub const BINDING: &str = "ValidatingAdmissionPolicyBinding";

/// A policy, and one binding of it.
pub struct Bound<'a> {
    pub policy: &'a Object,
    pub binding: &'a Object,
    /// Whether the policy or the binding has another copy or form, which differs.
    pub has_rival: bool,
}

impl Bound<'_> {
    pub fn matches(&self, request: &Request<'_, '_>) -> Option<bool> {
        let constraints = self.policy.at("spec.matchConstraints");
        if constraints.get("resourceRules").is_empty() {
            return Some(false);
        }

        all([
            matches(constraints, request),
            matches(self.binding.at("spec.matchResources"), request),
        ])
    }

    /// The level of its strongest action.
    pub fn severity(&self) -> Severity {
        let actions = self.binding.at("spec.validationActions");
        if actions.strings().any(|it| it == "Deny") {
            Severity::Error
        } else if actions.strings().all(|it| it == "Audit") && actions.is_fully_known() {
            Severity::Note
        } else {
            Severity::Warning
        }
    }

    /// Whether the cluster that gets the object gets this policy too.
    pub fn reaches(&self, object: &Object, inputs: &Inputs<'_>) -> bool {
        are_applied_together(self.policy, object, inputs)
            && are_applied_together(self.binding, object, inputs)
    }
}

fn are_applied_together(a: &Object, b: &Object, inputs: &Inputs<'_>) -> bool {
    if !inputs.settings.is_found || a.is_built() || a.is_deployed() {
        return true;
    }

    // Examples and test data often break a policy on purpose, or bind one only to show it.
    let [a_file, b_file] = [a, b].map(|it| &it.document.provenance.file().name);
    let is_for_show = layout::is_example(a_file) || layout::is_example(b_file);
    inputs.are_together(a, b) && (!is_for_show || a_file == b_file)
}

pub struct Policies<'a> {
    pub bound: Vec<Bound<'a>>,
    mutators: Vec<&'a Object>,
}

impl<'a> Policies<'a> {
    pub fn among(bundle: &'a Bundle) -> Self {
        let mut bound = Vec::new();
        for binding in bundle.of_kind(GROUP, BINDING) {
            let name = binding.at("spec.policyName").text();

            for policy in bundle.matching((GROUP, POLICY, "", name)) {
                if policy.name() == name {
                    bound.push(Bound {
                        policy,
                        binding,
                        has_rival: has_rival(policy, bundle) || has_rival(binding, bundle),
                    });
                }
            }
        }

        let mut mutators = Vec::new();
        if !bound.is_empty() {
            mutators.extend(bundle.objects().iter().filter(|it| is_mutator(it)));
        }
        Self { bound, mutators }
    }

    /// An object that may have the server change what is admitted, before any policy sees it.
    pub fn mutator_of(&self, request: &Request<'_, '_>) -> Option<&'a Object> {
        let mut mutators = self.mutators.iter().copied();
        mutators.find(|mutator| may_mutate(mutator, request))
    }
}

fn has_rival(object: &Object, bundle: &Bundle) -> bool {
    let own = object.at("spec").fingerprint();
    let mut copies = bundle.matching(object.identity.key());
    copies.any(|copy| copy.at("spec").fingerprint() != own)
}

fn is_mutator(object: &Object) -> bool {
    match (object.group(), object.kind()) {
        (GROUP, "MutatingWebhookConfiguration" | "MutatingAdmissionPolicy")
        | ("", "LimitRange")
        | ("policies.kyverno.io", "MutatingPolicy")
        | ("mutations.gatekeeper.sh", _) => true,
        ("kyverno.io", "ClusterPolicy" | "Policy") => {
            let mut rules = object.at("spec.rules").items();
            rules.any(|rule| rule.get("mutate").exists())
        }
        _ => false,
    }
}

fn may_mutate(mutator: &Object, request: &Request<'_, '_>) -> bool {
    match (mutator.kind(), request.home) {
        ("LimitRange", _) if request.kind != "Pod" => false,
        ("LimitRange", Home::Named(name)) => ["", name].contains(&mutator.namespace()),
        ("MutatingWebhookConfiguration", _) => {
            let mut webhooks = mutator.at("webhooks").items();
            webhooks.any(|it| any_rule_matches(it.get("rules"), request, false) != Some(false))
        }
        ("MutatingAdmissionPolicy" | "MutatingPolicy", _) => {
            matches(mutator.at("spec.matchConstraints"), request) != Some(false)
        }
        _ => true,
    }
}
