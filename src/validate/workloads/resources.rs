//! Requests, limits and resource claims.

use super::{Names, forbid_filled};
use crate::model::quantity::{self, UNIT};
use crate::model::{Node, Pod};
use crate::validate::check::Check;
use crate::validate::fields::{optional_format, require_format};
use crate::validate::format;

pub fn check_all(pod: Pod<'_>, is_template: bool, check: &mut Check<'_, '_>) {
    let claims = pod.spec().get("resourceClaims");
    let claim_names = Names::of(&[(claims, "name")]);
    for resources in pod.containers().map(|container| container.get("resources")) {
        requirements(resources, check);
        // Older servers drop claims unless a feature gate is on.
        if check.since(34) {
            let used = resources.get("claims").items();
            for claim in used.clone() {
                claim_names.check_reference(claim.get("name"), "resource claim", check);
                check.format(claim.get("request"), format::dns_label);
            }
            check.unique_by(used.filter_map(|claim| {
                Some((
                    (claim.get("name").str()?, claim.get("request").str_or("")?),
                    claim.get("name"),
                ))
            }));
        }
    }
    if check.since(34) {
        pod_claims(claims, check);
        pod_level(pod, is_template, check);
    }
}

/// The server rounds these up to thousandths.
fn amount(node: Node<'_>) -> Option<i128> {
    const MILLI: i128 = UNIT / 1000;
    quantity::of(node).map(|value| {
        if value > 0 {
            value.saturating_add(MILLI - 1) / MILLI * MILLI
        } else {
            value
        }
    })
}

fn is_extended(name: &str) -> bool {
    name.contains('/') && !name.contains("kubernetes.io/")
}

fn resource_name(name: &str) -> Option<String> {
    let is_standard =
        matches!(name, "cpu" | "memory" | "ephemeral-storage") || name.starts_with("hugepages-");
    let is_allowed =
        is_standard || name.contains('/') && !(is_extended(name) && name.starts_with("requests."));
    let form = "must be cpu, memory, ephemeral-storage, hugepages-<size> or a name with a domain";
    format::qualified_name(name).or_else(|| (!is_allowed).then(|| form.to_owned()))
}

fn requirements(resources: Node<'_>, check: &mut Check<'_, '_>) {
    let (limits, requests) = (resources.get("limits"), resources.get("requests"));
    let lacks =
        |list: Node<'_>| !list.is_open() && list.find("cpu").or(list.find("memory")).is_none();
    for (name, value) in limits.entries().chain(requests.entries()) {
        let Some(key) = value.key().filter(|key| key.is_known()) else {
            continue;
        };
        check.format(key, resource_name);
        let Some(amount) = amount(value) else {
            continue;
        };
        if amount < 0 {
            check.invalid(value, "must not be negative");
        } else if is_extended(name) && amount % UNIT != 0 {
            check.invalid(value, "must be a whole number");
        } else if let Some(size) = name.strip_prefix("hugepages-") {
            let rounded_up = amount.saturating_add(UNIT - 1) / UNIT * UNIT;
            if !quantity::parse(size).is_some_and(|size| size > 0 && rounded_up % size == 0) {
                check.invalid(value, "must be a multiple of the page size");
            } else if lacks(limits) && lacks(requests) {
                check.invalid(value, "needs a cpu or memory request or limit beside it");
            }
        }
    }
    for (name, request) in requests
        .entries()
        .filter(|(_, request)| request.key().is_some_and(Node::is_known))
    {
        let (limit, is_exact) = (
            limits.get(name),
            is_extended(name) || name.starts_with("hugepages-"),
        );
        // A null quantity is a zero.
        let or_zero = |node: Node<'_>| {
            if node.is_written() && node.is_absent() {
                Some(0)
            } else {
                amount(node)
            }
        };
        match or_zero(request).zip(or_zero(limit)) {
            Some((asked, most)) if is_exact && asked != most => {
                check.invalid(
                    request,
                    "must equal its limit, as this resource cannot be overcommitted",
                );
            }
            Some((asked, most)) if asked > most => {
                let fault = format!(
                    "is requested, which is more than its limit of {}",
                    limit.show()
                );
                check
                    .invalid(request, fault)
                    .related(limit.place(), "the limit");
            }
            None if is_exact && limit.is_absent() && !limit.is_written() => {
                check.missing(
                    limit,
                    &format!("for {name}, which is requested and cannot be overcommitted"),
                );
            }
            _ => {}
        }
    }
}

fn pod_claims(claims: Node<'_>, check: &mut Check<'_, '_>) {
    const SOURCES: [&str; 2] = ["resourceClaimName", "resourceClaimTemplateName"];
    check.unique(claims.items().map(|claim| claim.get("name")));
    for claim in claims.items() {
        require_format(claim.get("name"), format::dns_label, check);
        check.exactly_one(claim, &SOURCES);
        SOURCES
            .iter()
            .for_each(|field| optional_format(claim.get(field), format::dns_subdomain, check));
    }
}

fn pod_level(pod: Pod<'_>, is_template: bool, check: &mut Check<'_, '_>) {
    let resources = pod.spec().get("resources");
    requirements(resources, check);
    forbid_filled(resources.get("claims"), "in a pod's own resources", check);
    for (_, value) in resources
        .get("limits")
        .entries()
        .chain(resources.get("requests").entries())
    {
        check.format(value.key().unwrap_or(value), |name| {
            let is_allowed = matches!(name, "cpu" | "memory") || name.starts_with("hugepages-");
            (!is_allowed)
                .then(|| "must be cpu, memory or hugepages-<size> in a pod's own resources".into())
        });
    }
    for name in ["cpu", "memory"] {
        // A Pod's request defaults to its containers' total, which its limit must then cover.
        let request = resources.get("requests").get(name);
        let bound = if request.is_absent() && !is_template {
            resources.get("limits").get(name)
        } else {
            request
        };
        if amount(bound).is_some_and(|amount| amount < least_request(pod, name, is_template)) {
            check.invalid(
                bound,
                "must cover what the pod's containers request together",
            );
        }
        let Some(most) = amount(resources.get("limits").get(name)) else {
            continue;
        };
        for limit in pod
            .spec()
            .get("containers")
            .items()
            .map(|container| container.at("resources.limits").get(name))
        {
            if amount(limit).is_some_and(|amount| amount > most) {
                check.invalid(limit, "must not exceed the pod's own limit");
            }
        }
    }
}

/// The peak of the known requests: sidecars keep running, and other init containers run one at a time.
fn least_request(pod: Pod<'_>, name: &str, is_template: bool) -> i128 {
    let request = |container: Node<'_>| {
        let request = container.at("resources.requests").get(name);
        let is_defaulted = request.is_absent() && !is_template;
        amount(if is_defaulted {
            container.at("resources.limits").get(name)
        } else {
            request
        })
        .unwrap_or(0)
    };
    let (mut sidecars, mut peak) = (0_i128, 0);
    for container in pod.spec().get("initContainers").items() {
        let running = sidecars.saturating_add(request(container));
        peak = peak.max(running);
        if container.get("restartPolicy").is("Always") {
            sidecars = running;
        }
    }
    peak.max(
        pod.spec()
            .get("containers")
            .items()
            .map(request)
            .fold(sidecars, i128::saturating_add),
    )
}
