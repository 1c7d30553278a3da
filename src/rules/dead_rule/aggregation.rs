//! An `aggregationRule` gathers only ClusterRoles, so its label on a Role does nothing.

use super::RULE_MATCHES_NOTHING;
use crate::finding::Findings;
use crate::model::{Node, Object};
use crate::rules::Inputs;

check!(Object, check);

const RBAC: &str = "rbac.authorization.k8s.io";

/// The start of the labels that the built-in roles `admin`, `edit` and `view` select.
const BUILT_IN_LABEL: &str = "rbac.authorization.k8s.io/aggregate-to-";

fn check(role: &Object, inputs: &Inputs<'_>, findings: &mut Findings<'_>) {
    if !role.is(RBAC, "Role") {
        return;
    }

    let labels = role.at("metadata.labels");
    let has_built_in_label = labels
        .entries()
        .any(|(key, value)| key.starts_with(BUILT_IN_LABEL) && value.is("true"));
    if !has_built_in_label && !is_selected(labels, inputs) || is_bound(role, inputs) {
        return;
    }

    let message = "this Role has a label for aggregation, which gathers only ClusterRoles";
    findings
        .report(RULE_MATCHES_NOTHING, role.at("kind"), message)
        .help("make it a ClusterRole, or bind it with a RoleBinding");
}

/// Whether a ClusterRole among the inputs would gather a role with these labels.
fn is_selected(labels: Node<'_>, inputs: &Inputs<'_>) -> bool {
    if labels.is_empty() {
        return false;
    }

    for cluster_role in inputs.bundle.of_kind(RBAC, "ClusterRole") {
        for selector in cluster_role
            .at("aggregationRule.clusterRoleSelectors")
            .items()
        {
            let wanted = selector.get("matchLabels");
            let has = |(key, value): (&str, Node<'_>)| {
                labels.find(key).is_some_and(|own| own.is(value.text()))
            };
            if wanted.len() > 0 && wanted.entries().all(has) {
                return true;
            }
        }
    }
    false
}

fn is_bound(role: &Object, inputs: &Inputs<'_>) -> bool {
    let mut bindings = inputs.bundle.of_kind(RBAC, "RoleBinding");
    bindings.any(|binding| binding.at("roleRef.name").text() == role.name())
}
