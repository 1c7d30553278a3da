//! MutatingWebhookConfiguration and ValidatingWebhookConfiguration.

use foldhash::HashSet;

use super::{webhook, wildcard_list};
use crate::model::Node;
use crate::validate::check::Check;
use crate::validate::fields::{optional_one_of, require_format, require_one_of, sure_items};
use crate::validate::{cel, format, selector};

/// v1beta1 has defaults for more fields, and lets names repeat.
pub fn check(webhooks: Node<'_>, is_v1: bool, check: &mut Check<'_, '_>) {
    for hook in webhooks.items() {
        require_format(hook.get("name"), webhook_name, check);
        webhook::check_client_config(hook.get("clientConfig"), check);
        hook.get("rules")
            .items()
            .for_each(|entry| rule(entry, check));
        optional_one_of(hook.get("failurePolicy"), &["Fail", "Ignore"], check);
        optional_one_of(hook.get("matchPolicy"), &["Equivalent", "Exact"], check);
        optional_one_of(
            hook.get("reinvocationPolicy"),
            &["Never", "IfNeeded"],
            check,
        );
        check.range(hook.get("timeoutSeconds"), 1..=30);
        selector::check(hook.get("namespaceSelector"), check);
        selector::check(hook.get("objectSelector"), check);
        if is_v1 {
            require_one_of(hook.get("sideEffects"), &["None", "NoneOnDryRun"], check);
            check.require(hook.get("admissionReviewVersions"));
        } else {
            optional_one_of(
                hook.get("sideEffects"),
                &["None", "NoneOnDryRun", "Some", "Unknown"],
                check,
            );
        }
        review_versions(hook.get("admissionReviewVersions"), check);
        match_conditions(hook.get("matchConditions"), check);
    }
    if is_v1 {
        check.unique(webhooks.items().map(|hook| hook.get("name")));
    }
}

fn webhook_name(name: &str) -> Option<String> {
    let is_short = name.split('.').count() < 3;
    format::dns_subdomain(name)
        .or_else(|| is_short.then(|| "must have three parts, as in check.example.com".into()))
}

fn review_versions(versions: Node<'_>, check: &mut Check<'_, '_>) {
    versions
        .items()
        .for_each(|version| require_format(version, format::dns_1035_label, check));
    check.unique(versions.items());
    if versions.len() > 0
        && versions.is_fully_known()
        && !versions.strings().any(|v| matches!(v, "v1" | "v1beta1"))
    {
        check.invalid(versions, "must include v1 or v1beta1");
    }
}

pub fn rule(rule: Node<'_>, check: &mut Check<'_, '_>) {
    for field in ["operations", "apiGroups", "apiVersions"] {
        wildcard_list(rule.get(field), check);
    }
    for operation in rule.get("operations").items() {
        require_one_of(
            operation,
            &["CREATE", "UPDATE", "DELETE", "CONNECT", "*"],
            check,
        );
    }
    rule.get("apiVersions")
        .items()
        .for_each(|version| _ = check.require(version));
    resources(rule.get("resources"), check);
    optional_one_of(rule.get("scope"), &["Cluster", "Namespaced", "*"], check);
}

/// The server notices only some overlaps with a wildcard, depending on the order.
fn resources(resources: Node<'_>, check: &mut Check<'_, '_>) {
    check.require(resources);
    let (mut whole_resources, mut whole_subresources) = (HashSet::default(), HashSet::default());
    for item in resources.items() {
        check.require(item);
        let Some((resource, subresource)) = item.str().and_then(|text| text.split_once('/')) else {
            continue;
        };
        if whole_resources.contains(resource) || whole_subresources.contains(subresource) {
            check.invalid(item, "is already covered by a wildcard before it");
        }
        whole_resources.extend((subresource == "*").then_some(resource));
        whole_subresources.extend((resource == "*").then_some(subresource));
    }
    let has = |wildcard| resources.strings().any(|resource| resource == wildcard);
    let last_plain = resources
        .strings()
        .filter(|resource| !resource.contains('/'))
        .last();
    if has("*/*") && sure_items(resources).nth(1).is_some() {
        check.invalid(resources, "must hold nothing else beside '*/*'");
    } else if has("*") && last_plain != Some("*") && resources.is_fully_known() {
        check.invalid(resources, "may hold only subresources beside '*'");
    }
}

fn match_conditions(conditions: Node<'_>, check: &mut Check<'_, '_>) {
    if sure_items(conditions).count() > 64 {
        check.invalid(conditions, "may have at most 64 items");
    }
    for condition in conditions.items() {
        require_format(condition.get("name"), format::qualified_name, check);
        require_format(condition.get("expression"), expression, check);
    }
    check.unique(conditions.items().map(|condition| condition.get("name")));
}

fn expression(text: &str) -> Option<String> {
    if text.trim().is_empty() {
        return Some("must not be blank".to_owned());
    }
    cel::condition_fault(text, cel::WEBHOOK_VARIABLES)
}
