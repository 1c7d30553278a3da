//! HorizontalPodAutoscaler.

use super::{kind_and_name, quota};
use crate::model::{Node, quantity};
use crate::validate::check::Check;
use crate::validate::fields::{optional_one_of, require_format, require_one_of, required_range};
use crate::validate::format;

/// Each type of metric, and the field that describes it.
const SOURCES: [(&str, &str); 5] = [
    ("Resource", "resource"),
    ("ContainerResource", "containerResource"),
    ("Pods", "pods"),
    ("Object", "object"),
    ("External", "external"),
];

pub fn check(spec: Node<'_>, version: &str, check: &mut Check<'_, '_>) {
    if !check.require(spec) {
        return;
    }
    scale_target(spec.get("scaleTargetRef"), check);
    let (least, metrics) = (spec.get("minReplicas"), spec.get("metrics"));
    // Scaling to zero is behind a feature gate, and needs a metric that exists without pods.
    let needs_pods = |metric: Node<'_>| {
        matches!(
            metric.get("type").str(),
            Some("Resource" | "ContainerResource" | "Pods")
        )
    };
    let may_be_zero = !check.before(37)
        && (version == "v1" || metrics.is_open() || !metrics.items().all(needs_pods));
    check.at_least(least, (!may_be_zero).into());
    required_range(
        spec.get("maxReplicas"),
        least.int().unwrap_or(1).max(1)..=i64::MAX,
        check,
    );
    check.at_least(spec.get("targetCPUUtilizationPercentage"), 1);
    for metric in metrics.items() {
        require_one_of(metric.get("type"), &SOURCES.map(|(kind, _)| kind), check);
        check.at_most_one(metric, &SOURCES.map(|(_, field)| field));
        if let Some((kind, field)) = SOURCES
            .into_iter()
            .find(|(kind, _)| metric.get("type").is(kind))
            && check.require_when(metric.get(field), &format!("when type is {kind}"))
            && version != "v2beta1"
        {
            source(metric.get(field), kind, check);
        }
    }
    scaling_rules(spec.at("behavior.scaleUp"), check);
    scaling_rules(spec.at("behavior.scaleDown"), check);
}

fn reference(reference: Node<'_>, check: &mut Check<'_, '_>) {
    kind_and_name(reference, check);
    let version = reference.get("apiVersion");
    if check.since(34)
        && version
            .str()
            .is_some_and(|text| text.matches('/').count() > 1)
    {
        check.invalid(version, "must be a version, or a group and a version");
    }
}

fn scale_target(target: Node<'_>, check: &mut Check<'_, '_>) {
    reference(target, check);
    if check.since(34)
        && target
            .get("kind")
            .str()
            .is_some_and(|kind| kind != "ReplicationController")
        && target
            .get("apiVersion")
            .str_or("")
            .is_some_and(|text| matches!(text.find('/'), None | Some(0)))
    {
        check.invalid(
            target.get("apiVersion"),
            "must be a group and a version, such as apps/v1",
        );
    }
}

fn source(source: Node<'_>, kind: &str, check: &mut Check<'_, '_>) {
    match kind {
        "Resource" => _ = check.require(source.get("name")),
        "ContainerResource" => {
            require_format(source.get("name"), quota::container_resource, check);
            require_format(source.get("container"), format::dns_label, check);
        }
        _ => require_format(source.at("metric.name"), format::path_segment, check),
    }
    if kind == "Object" {
        reference(source.get("describedObject"), check);
    }
    let target = source.get("target");
    if !check.require(target) {
        return;
    }
    require_one_of(
        target.get("type"),
        &["Utilization", "Value", "AverageValue"],
        check,
    );
    check.at_least(target.get("averageUtilization"), 1);
    for value in [target.get("value"), target.get("averageValue")] {
        if quantity::of(value).is_some_and(|amount| amount <= 0) {
            check.invalid(value, "must be more than 0");
        }
    }
    match kind {
        "Pods" => _ = check.require(target.get("averageValue")),
        "Object" if !target.get("value").is_absent() => {}
        "Object" | "External" => check.exactly_one(target, &["value", "averageValue"]),
        _ => check.exactly_one(target, &["averageUtilization", "averageValue"]),
    }
}

fn scaling_rules(rules: Node<'_>, check: &mut Check<'_, '_>) {
    check.range(rules.get("stabilizationWindowSeconds"), 0..=3600);
    optional_one_of(
        rules.get("selectPolicy"),
        &["Max", "Min", "Disabled"],
        check,
    );
    if check.since(35)
        && quantity::of(rules.get("tolerance")).is_some_and(|tolerance| tolerance < 0)
    {
        check.invalid(rules.get("tolerance"), "must not be negative");
    }
    let policies = rules.get("policies");
    if policies.is_list() {
        check.require(policies);
    }
    for policy in policies.items() {
        require_one_of(policy.get("type"), &["Pods", "Percent"], check);
        required_range(policy.get("value"), 1..=i64::MAX, check);
        required_range(policy.get("periodSeconds"), 1..=1800, check);
    }
}
