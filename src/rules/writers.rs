//! Which controllers among the inputs may change an object after it is applied, going by the roles that they are given.

use super::Inputs;
use crate::model::{Node, Object};

const RBAC: &str = "rbac.authorization.k8s.io";

/// The rules that let a ServiceAccount of this namespace update or patch a resource, such as `pods`.
///
/// A `*` for the resource does not count, since it does not show what the controller is there to do.
pub fn rules_to_change<'a>(resource: &str, namespace: &str, inputs: &Inputs<'a>) -> Vec<Node<'a>> {
    let cluster_wide = inputs.bundle.of_kind(RBAC, "ClusterRoleBinding");
    let bindings = cluster_wide.chain(inputs.bundle.of_kind(RBAC, "RoleBinding"));
    let mut rules = Vec::new();

    for binding in bindings.filter(|binding| binds_account_in(binding, namespace)) {
        let kind = binding.at("roleRef.kind").text();
        let name = binding.at("roleRef.name").text();
        let role_namespace = if kind == "Role" {
            binding.namespace()
        } else {
            ""
        };

        for role in inputs.bundle.matching((RBAC, kind, role_namespace, name)) {
            let own = role.at("rules").items();
            rules.extend(own.filter(|rule| lets_change(*rule, resource)));
        }
    }
    rules
}

fn binds_account_in(binding: &Object, namespace: &str) -> bool {
    binding.at("subjects").items().any(|subject| {
        let own = subject.get("namespace").text();
        subject.get("kind").is("ServiceAccount")
            && (own == namespace || own.is_empty() || namespace.is_empty())
    })
}

fn lets_change(rule: Node<'_>, resource: &str) -> bool {
    let mut verbs = rule.get("verbs").strings();
    rule.get("resources").strings().any(|it| it == resource)
        && verbs.any(|verb| matches!(verb, "update" | "patch" | "*"))
}
