//! Roles and their bindings.

use super::{forbid_set, is_set};
use crate::catalog::Api;
use crate::model::Node;
use crate::validate::check::Check;
use crate::validate::fields::{require_format, require_one_of};
use crate::validate::{format, selector};

pub fn check_role(role: Node<'_>, is_namespaced: bool, check: &mut Check<'_, '_>) {
    for rule in role.get("rules").items() {
        let urls = rule.get("nonResourceURLs");
        check.require(rule.get("verbs"));
        if urls.is_empty() {
            if rule.get("apiGroups").is_empty() {
                check
                    .missing(rule.get("apiGroups"), "")
                    .help("the core group is written [\"\"]");
            }
            check.require(rule.get("resources"));
        } else if is_namespaced {
            forbid_set(urls, "in a Role, only in a ClusterRole", check);
        } else if ["apiGroups", "resources", "resourceNames"]
            .iter()
            .any(|field| is_set(rule.get(field)))
        {
            forbid_set(
                urls,
                "in a rule that also names resources or API groups",
                check,
            );
        }
    }
    let selectors = role.at("aggregationRule.clusterRoleSelectors");
    if role.get("aggregationRule").is_map() && check.require(selectors) {
        selectors
            .items()
            .for_each(|entry| selector::check(entry, check));
    }
}

pub fn check_binding(binding: Node<'_>, api: &Api, check: &mut Check<'_, '_>) {
    let role = binding.get("roleRef");
    if check.require(role) {
        check.one_of(role.get("apiGroup"), &[api.group]);
        require_one_of(
            role.get("kind"),
            if api.namespaced {
                &["Role", "ClusterRole"]
            } else {
                &["ClusterRole"]
            },
            check,
        );
        require_format(role.get("name"), format::path_segment, check);
    }
    for subject in binding.get("subjects").items() {
        let (kind, name, group) = (
            subject.get("kind"),
            subject.get("name"),
            subject.get("apiGroup"),
        );
        require_one_of(kind, &["ServiceAccount", "User", "Group"], check);
        check.require(name);
        match kind.str() {
            Some("ServiceAccount") => {
                check.format(name, format::dns_subdomain);
                forbid_set(group, "when kind is ServiceAccount", check);
                if !api.namespaced {
                    check.require_when(
                        subject.get("namespace"),
                        "for a ServiceAccount in a ClusterRoleBinding",
                    );
                }
            }
            Some("User" | "Group") => check.one_of(group, &[api.group]),
            _ => {}
        }
    }
}
