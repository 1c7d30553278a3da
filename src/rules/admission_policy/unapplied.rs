//! Counts the policies that kcheck does not apply, so that a clean run does not seem to vouch for them.

use super::super::Inputs;
use super::bindings::{BINDING, GROUP, POLICY};
use super::subject::resource_of;
use crate::finding::{Findings, Unchecked};
use crate::model::{Node, Object};
use crate::project::layout;

check!(Object, count);

const KYVERNO: Unchecked = Unchecked {
    noun: "Kyverno policy",
    why: "",
};
const GATEKEEPER: Unchecked = Unchecked {
    noun: "Gatekeeper policy",
    why: "",
};
const NO_POLICY: Unchecked = Unchecked {
    noun: "policy binding",
    why: "whose policy is not among the inputs",
};
const OTHER_UNITS: Unchecked = Unchecked {
    noun: "policy binding",
    why: "against the objects of other units (name both to `kcheck lint`)",
};

fn count(object: &Object, inputs: &Inputs<'_>, findings: &mut Findings<'_>) {
    let unchecked = match (object.group(), object.kind()) {
        ("kyverno.io", "ClusterPolicy" | "Policy") => KYVERNO,
        ("policies.kyverno.io", kind) if kind.ends_with("Policy") => KYVERNO,
        ("constraints.gatekeeper.sh" | "mutations.gatekeeper.sh", _) => GATEKEEPER,
        (GROUP, BINDING) => {
            let name = object.at("spec.policyName").text();
            match inputs.bundle.find((GROUP, POLICY, "", name)) {
                None => NO_POLICY,
                Some(policy) if may_reach_other_unit(policy, object, inputs) => OTHER_UNITS,
                Some(_) => return,
            }
        }
        _ => return,
    };
    findings.unchecked.push(unchecked);
}

/// Whether a unit without this binding has an object that the policy is about.
///
/// Even two deployed units may be one cluster, as are two folders of Applications that are each applied by hand.
fn may_reach_other_unit(policy: &Object, binding: &Object, inputs: &Inputs<'_>) -> bool {
    if is_for_show(binding) {
        return false;
    }

    for unit in inputs.surroundings.all_others() {
        if unit.find(binding.identity.key()).is_some() {
            continue;
        }

        for object in unit.objects() {
            if is_about(policy, object, inputs) && !is_for_show(object) {
                return true;
            }
        }
    }
    false
}

fn is_for_show(object: &Object) -> bool {
    !object.is_deployed() && layout::is_example(&object.document.provenance.file().name)
}

/// Whether a rule of the policy may name the object's kind, or the pods that it makes.
fn is_about(policy: &Object, object: &Object, inputs: &Inputs<'_>) -> bool {
    let may_name = |list: Node<'_>, wanted: Option<&str>| {
        let fits = |item: Node<'_>| match (item.str(), wanted) {
            (Some(name), Some(wanted)) => name == "*" || name == wanted,
            _ => true,
        };
        list.is_unknown() || list.items().any(fits)
    };

    let mut rules = policy.at("spec.matchConstraints.resourceRules").items();
    rules.any(|rule| {
        let groups = rule.get("apiGroups");
        let resources = rule.get("resources");

        let names_kind = may_name(groups, Some(object.group()))
            && may_name(resources, resource_of(object, inputs));
        let names_pods = may_name(groups, Some("")) && may_name(resources, Some("pods"));
        names_kind || names_pods && object.pod().is_some()
    })
}
