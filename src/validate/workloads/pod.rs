//! A pod's own fields.

use super::container;
use super::mounts::Volumes;
use super::{forbid_filled, resources, scheduling, security, volume};
use crate::model::{Node, Object, Pod};
use crate::validate::check::Check;
use crate::validate::fields::{
    at_most, optional_format, optional_one_of, require_format, require_one_of,
};
use crate::validate::{format, metadata};

pub fn check(object: &Object, pod: Pod<'_>, check: &mut Check<'_, '_>) {
    let (spec, is_template) = (pod.spec(), object.kind() != "Pod");
    if is_template {
        metadata::check_template(pod.0.get("metadata"), check);
    }
    if !check.require(spec) {
        return;
    }
    if check.since(23) && (is_template || !object.is_server_dump()) {
        forbid_filled(
            spec.get("ephemeralContainers"),
            "in a manifest: kubectl debug adds them",
            check,
        );
    }
    let volumes = Volumes::of(spec.get("volumes"), object.at("spec.volumeClaimTemplates"));
    volume::check_all(spec.get("volumes"), &volumes, check);
    container::check_all(pod, is_template, &volumes, check);
    resources::check_all(pod, is_template, check);
    security::check_pod(pod, check);
    scheduling::check(spec, check);
    names(spec, check);
    // A StatefulSet overwrites both.
    if object.kind() != "StatefulSet" {
        check.format(spec.get("hostname"), format::dns_label);
        check.format(spec.get("subdomain"), format::dns_label);
    }
    dns(spec, check);
    check.one_of(spec.get("restartPolicy"), &["Always", "OnFailure", "Never"]);
    check.range(spec.get("activeDeadlineSeconds"), 1..=i32::MAX.into());
    optional_one_of(
        spec.get("preemptionPolicy"),
        &["PreemptLowerPriority", "Never"],
        check,
    );
    if spec.get("os").exists() {
        require_one_of(spec.at("os.name"), &["linux", "windows"], check);
    }
    for gate in spec.get("readinessGates").items() {
        require_format(gate.get("conditionType"), format::qualified_name, check);
    }
    let gates = spec
        .get("schedulingGates")
        .items()
        .map(|gate| gate.get("name"));
    gates
        .clone()
        .for_each(|name| require_format(name, format::qualified_name, check));
    check.unique(gates);
    if !is_template && super::is_filled(spec.get("schedulingGates")) {
        forbid_filled(
            spec.get("nodeName"),
            "while the pod has schedulingGates",
            check,
        );
    }
    annotations(pod.0.at("metadata.annotations"), check);
}

fn names(spec: Node<'_>, check: &mut Check<'_, '_>) {
    let account = if spec.get("serviceAccountName").is_empty() {
        "serviceAccount"
    } else {
        "serviceAccountName"
    };
    for field in [account, "nodeName", "priorityClassName"] {
        check.format(spec.get(field), format::dns_subdomain);
    }
    optional_format(spec.get("runtimeClassName"), format::dns_subdomain, check);
    for alias in spec.get("hostAliases").items() {
        require_format(alias.get("ip"), format::ip, check);
        alias
            .get("hostnames")
            .items()
            .for_each(|name| require_format(name, format::dns_subdomain, check));
    }
}

fn dns(spec: Node<'_>, check: &mut Check<'_, '_>) {
    let (policy, config) = (spec.get("dnsPolicy"), spec.get("dnsConfig"));
    check.one_of(
        policy,
        &["ClusterFirst", "ClusterFirstWithHostNet", "Default", "None"],
    );
    let (servers, searches) = (config.get("nameservers"), config.get("searches"));
    if policy.is("None") {
        check.require_when(servers, "in dnsConfig when dnsPolicy is None");
    }
    for (list, most) in [
        (servers, 3),
        (searches, if check.before(26) { 6 } else { 32 }),
    ] {
        at_most(list, most, check);
    }
    servers
        .items()
        .for_each(|server| require_format(server, format::ip, check));
    let form: format::TextFormat = if check.before(33) {
        |name| format::dns_subdomain(name.strip_suffix('.').unwrap_or(name))
    } else {
        search
    };
    searches
        .items()
        .for_each(|name| require_format(name, form, check));
    for option in config.get("options").items() {
        check.require(option.get("name"));
    }
}

/// A search domain, whose parts may hold an underscore or start with one.
fn search(name: &str) -> Option<String> {
    let parts = name.strip_suffix('.').unwrap_or(name).split('.');
    let plain: Vec<_> = parts
        .map(|part| part.strip_prefix('_').unwrap_or(part).replace('_', "-"))
        .collect();
    format::dns_subdomain(&plain.join(".")).filter(|_| name != ".")
}

fn annotations(annotations: Node<'_>, check: &mut Check<'_, '_>) {
    check.format(
        annotations.get("controller.kubernetes.io/pod-deletion-cost"),
        |cost| {
            let is_padded = cost.starts_with('+') || cost.starts_with('0') && cost != "0";
            (is_padded || cost.parse::<i32>().is_err())
                .then(|| "must be a whole number that fits 32 bits".to_owned())
        },
    );
}
