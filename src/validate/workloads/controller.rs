//! The kinds that keep pods running: their selectors, counts and rollouts.

use super::{int_or, is_filled};
use crate::model::selector::{labels_match, selector_matches};
use crate::model::{Node, Object};
use crate::validate::check::Check;
use crate::validate::{INVALID_VALUE, format, kinds, selector};

pub const REFUSED_LATER: &str =
    "before Kubernetes 1.34 the StatefulSet is accepted, and its pods never start";

pub fn check(object: &Object, check: &mut Check<'_, '_>) {
    let spec = object.at("spec");
    if !check.require(spec) {
        return;
    }
    check.at_least(spec.get("replicas"), 0);
    if object.kind() != "StatefulSet" || check.since(23) {
        check.at_least(spec.get("minReadySeconds"), 0);
    }
    let pod_spec = spec.get("template").get("spec");
    let policy = pod_spec.get("restartPolicy");
    if policy.is("Never") || policy.is("OnFailure") {
        check
            .invalid(policy, format!("must be Always in a {}", object.kind()))
            .help("a Job runs pods that finish");
    }
    if let Some(deadline) = pod_spec.find("activeDeadlineSeconds") {
        check.forbid(deadline, &format!("in a {}", object.kind()));
    }
    let selector = spec.get("selector");
    if object.kind() == "ReplicationController" {
        // Its selector defaults to the template's labels.
        if spec.at("template.metadata.labels").is_empty() {
            check.require(selector);
        }
        return report_mismatch(
            spec,
            labels_match(selector, spec.at("template.metadata.labels")),
            check,
        );
    }
    let is_defaulted = selector.is_absent() && object.at("apiVersion").text().ends_with("v1beta1");
    if !is_defaulted
        && selector.get("matchLabels").is_empty()
        && selector.get("matchExpressions").is_empty()
    {
        check
            .missing(selector, "")
            .help("give it matchLabels that the template's labels satisfy");
    }
    check_selector(spec, check);
    match object.kind() {
        "Deployment" => deployment(spec, check),
        "DaemonSet" => daemon_set(spec, check),
        "StatefulSet" => stateful_set(spec, check),
        _ => {}
    }
}

pub fn check_selector(spec: Node<'_>, check: &mut Check<'_, '_>) {
    selector::check(spec.get("selector"), check);
    report_mismatch(
        spec,
        selector_matches(spec.get("selector"), spec.at("template.metadata.labels")),
        check,
    );
}

fn report_mismatch(spec: Node<'_>, is_matched: Option<bool>, check: &mut Check<'_, '_>) {
    if is_matched == Some(false) {
        let labels = spec.at("template.metadata.labels");
        check
            .error(
                INVALID_VALUE,
                labels,
                "the template's labels do not satisfy the selector",
            )
            .related(spec.get("selector").place(), "the selector")
            .help("give the template every label that the selector asks for");
    }
}

/// Checks a strategy's type, and gives its `rollingUpdate` if that is in use.
fn rolling_update<'a>(
    strategy: Node<'a>,
    other: &str,
    check: &mut Check<'_, '_>,
) -> Option<Node<'a>> {
    check.one_of(strategy.get("type"), &["RollingUpdate", other]);
    (strategy.get("type").str_or("RollingUpdate") == Some("RollingUpdate"))
        .then(|| strategy.get("rollingUpdate"))
}

/// Checks a count or percentage, and gives its number if that is known.
fn amount(
    node: Node<'_>,
    default: i64,
    most_percent: i64,
    check: &mut Check<'_, '_>,
) -> Option<i64> {
    check.at_least(node, 0);
    let Some(text) = node.str() else {
        return int_or(node, default);
    };
    let digits = text
        .strip_suffix('%')
        .filter(|digits| digits.bytes().all(|c| c.is_ascii_digit()));
    let percent = digits.and_then(|digits| digits.parse().ok());
    match percent {
        None => {
            _ = check.invalid(
                node,
                "must be an unquoted whole number, or a percentage such as 25%",
            )
        }
        Some(percent) if percent > most_percent => _ = check.invalid(node, "must be at most 100%"),
        Some(_) => {}
    }
    percent
}

fn deployment(spec: Node<'_>, check: &mut Check<'_, '_>) {
    check.at_least(spec.get("revisionHistoryLimit"), 0);
    if let Some(rolling) = rolling_update(spec.get("strategy"), "Recreate", check) {
        let unavailable = rolling.get("maxUnavailable");
        if (
            amount(unavailable, 25, 100, check),
            amount(rolling.get("maxSurge"), 25, i64::MAX, check),
        ) == (Some(0), Some(0))
        {
            check.invalid(unavailable, "must not be 0 when maxSurge is 0");
        }
    } else if spec.at("strategy.type").is("Recreate") {
        check.forbid(spec.at("strategy.rollingUpdate"), "when type is Recreate");
    }
    let deadline = spec.get("progressDeadlineSeconds");
    if int_or(deadline, 600)
        .zip(int_or(spec.get("minReadySeconds"), 0))
        .is_some_and(|(last, ready)| last <= ready)
    {
        check.invalid(
            deadline,
            "must be greater than minReadySeconds (their defaults are 600 and 0)",
        );
    }
}

fn daemon_set(spec: Node<'_>, check: &mut Check<'_, '_>) {
    check.at_least(spec.get("revisionHistoryLimit"), 0);
    let Some(rolling) = rolling_update(spec.get("updateStrategy"), "OnDelete", check) else {
        return;
    };
    let (unavailable, surge) = (rolling.get("maxUnavailable"), rolling.get("maxSurge"));
    match (
        amount(unavailable, 1, 100, check),
        amount(surge, 0, 100, check),
    ) {
        (Some(0), Some(0)) => _ = check.invalid(unavailable, "must not be 0 when maxSurge is 0"),
        (Some(1..), Some(1..)) => {
            _ = check.invalid(surge, "needs maxUnavailable: 0 in a DaemonSet")
        }
        _ => {}
    }
}

fn stateful_set(spec: Node<'_>, check: &mut Check<'_, '_>) {
    check.one_of(
        spec.get("podManagementPolicy"),
        &["OrderedReady", "Parallel"],
    );
    check.at_least(spec.at("ordinals.start"), 0);
    if let Some(rolling) = rolling_update(spec.get("updateStrategy"), "OnDelete", check) {
        check.at_least(rolling.get("partition"), 0);
    } else if spec.at("updateStrategy.type").is("OnDelete") {
        check.forbid(
            spec.at("updateStrategy.rollingUpdate"),
            "when type is OnDelete",
        );
    }
    if check.since(27) {
        for field in ["whenDeleted", "whenScaled"] {
            check.one_of(
                spec.get("persistentVolumeClaimRetentionPolicy").get(field),
                &["Retain", "Delete"],
            );
        }
    }
    if check.since(33) && is_filled(spec.get("serviceName")) {
        check.format(spec.get("serviceName"), format::dns_label);
    }
    let first = check.findings.found.len();
    for claim in spec.get("volumeClaimTemplates").items() {
        check.format(claim.at("metadata.name"), format::dns_label);
        kinds::storage::check_claim_spec(claim.get("spec"), check);
    }
    if !check.since(34) {
        check.findings.found[first..]
            .iter_mut()
            .for_each(|found| _ = found.downgrade(REFUSED_LATER));
    }
}
