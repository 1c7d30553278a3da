//! Counts the policies that kcheck does not apply, so that a clean run does not seem to vouch for them.

use super::super::Inputs;
use super::bindings::{BINDING, GROUP, POLICY};
use crate::finding::{Findings, Unchecked};
use crate::model::Object;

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

fn count(object: &Object, inputs: &Inputs<'_>, findings: &mut Findings<'_>) {
    let unchecked = match (object.group(), object.kind()) {
        ("kyverno.io", "ClusterPolicy" | "Policy") => KYVERNO,
        ("policies.kyverno.io", kind) if kind.ends_with("Policy") => KYVERNO,
        ("constraints.gatekeeper.sh" | "mutations.gatekeeper.sh", _) => GATEKEEPER,
        (GROUP, BINDING) => {
            let name = object.at("spec.policyName").text();
            if inputs.bundle.find((GROUP, POLICY, "", name)).is_some() {
                return;
            }
            NO_POLICY
        }
        _ => return,
    };
    findings.unchecked.push(unchecked);
}
