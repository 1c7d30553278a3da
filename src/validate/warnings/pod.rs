//! A pod or a pod template.

use super::seen::Seen;
use super::{
    IGNORED_SETTING, OVERLAPPING_ENTRY, SUSPECT_VALUE, addresses, deprecated, node_labels, ports,
    storage, volume_paths, whole_bytes,
};
use crate::model::{Node, Pod};
use crate::validate::check::{Check, subject};

const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";
const PREFERRED: &str = "preferredDuringSchedulingIgnoredDuringExecution";

pub fn check(pod: Pod<'_>, is_template: bool, check: &mut Check<'_, '_>) {
    // One pass over the fields that are written is faster than a lookup of each that may be.
    for (field, value) in pod.spec().entries() {
        match field {
            "affinity" => affinity(value, check),
            "containers" | "initContainers" => {
                for resources in value.items().map(|container| container.get("resources")) {
                    amounts(resources.get("requests"), check);
                    amounts(resources.get("limits"), check);
                }
            }
            "dnsConfig" if check.since(33) => value
                .get("nameservers")
                .items()
                .for_each(|ip| addresses::ip(ip, check)),
            "hostAliases" => host_aliases(value, check),
            "imagePullSecrets" => pull_secrets(value, check),
            "nodeSelector" => node_labels::in_keys(value, check),
            "overhead" => amounts(value, check),
            "terminationGracePeriodSeconds"
                if value.int().is_some_and(i64::is_negative) && check.since(27) =>
            {
                let message = format!("{} is negative, and counts as 1", subject(value));
                check
                    .warning(SUSPECT_VALUE, value, message)
                    .help("give the seconds that the pod needs to stop");
            }
            "topologySpreadConstraints" => {
                for constraint in value.items() {
                    node_labels::one(constraint.get("topologyKey"), check);
                    needs_selector(constraint, check);
                }
            }
            "volumes" => {
                for (kind, source) in value.items().flat_map(Node::entries) {
                    storage::check_inline_source(kind, source, check);
                    volume_paths::check(kind, source, check);
                }
            }
            _ => {}
        }
    }
    ports::check(pod, is_template, check);
    pod.0
        .at("metadata.annotations")
        .entries()
        .for_each(|(key, value)| annotation(pod, key, value, check));
}

fn amounts(amounts: Node<'_>, check: &mut Check<'_, '_>) {
    let in_bytes = amounts
        .entries()
        .filter(|(resource, _)| matches!(*resource, "memory" | "ephemeral-storage"));
    in_bytes.for_each(|(_, amount)| whole_bytes(amount, check));
}

fn affinity(affinity: Node<'_>, check: &mut Check<'_, '_>) {
    let to_nodes = affinity.get("nodeAffinity");
    to_nodes
        .get(REQUIRED)
        .get("nodeSelectorTerms")
        .items()
        .for_each(|term| node_labels::in_term(term, check));
    for term in to_nodes
        .get(PREFERRED)
        .items()
        .map(|weighted| weighted.get("preference"))
    {
        node_labels::in_term(term, check);
        node_labels::impossible_values(term, check);
    }
    for to_pods in [affinity.get("podAffinity"), affinity.get("podAntiAffinity")] {
        let preferred = to_pods
            .get(PREFERRED)
            .items()
            .map(|weighted| weighted.get("podAffinityTerm"));
        to_pods
            .get(REQUIRED)
            .items()
            .chain(preferred)
            .for_each(|term| needs_selector(term, check));
    }
}

fn needs_selector(term: Node<'_>, check: &mut Check<'_, '_>) {
    let selector = term.get("labelSelector");
    if term.is_map() && selector.is_absent() && check.since(27) {
        let finding = check.warning(
            IGNORED_SETTING,
            selector,
            "with no labelSelector, this matches no pod",
        );
        finding.help("select the pods that it is about; {} selects all");
    }
}

fn host_aliases(aliases: Node<'_>, check: &mut Check<'_, '_>) {
    repeats(
        aliases,
        "ip",
        "list all of its host names in one entry",
        check,
    );
    if check.since(33) {
        aliases
            .items()
            .for_each(|alias| addresses::ip(alias.get("ip"), check));
    }
}

fn pull_secrets(secrets: Node<'_>, check: &mut Check<'_, '_>) {
    repeats(secrets, "name", "remove one", check);
    for name in secrets
        .items()
        .map(|secret| secret.get("name"))
        .filter(|name| name.is_empty())
    {
        let message = "an entry of imagePullSecrets has no name";
        check
            .warning(IGNORED_SETTING, name, message)
            .help("name a Secret, or remove the entry");
    }
}

fn repeats<'a>(list: Node<'a>, key: &'a str, help: &str, check: &mut Check<'_, '_>) {
    let mut seen = Seen::new();
    for value in list
        .items()
        .map(|item| item.get(key))
        .filter(|value| !value.is_empty())
    {
        if let Some(first) = value.str().and_then(|text| seen.meet(text, value)) {
            let message = format!("{} is in {} twice", subject(value), list.name());
            check
                .warning(OVERLAPPING_ENTRY, value, message)
                .related(first.place(), "also here")
                .help(help);
        }
    }
}

fn annotation(pod: Pod<'_>, key: &str, value: Node<'_>, check: &mut Check<'_, '_>) {
    let lacks = |holder: Node<'_>, field| holder.get("securityContext").get(field).is_absent();
    let container_lacks = |name, field| {
        pod.containers()
            .any(|it| it.get("name").is(name) && lacks(it, field))
    };
    let (dead_from, successor) = match key.split_once('/').unwrap_or_default() {
        ("scheduler.alpha.kubernetes.io", "critical-pod") => (16, "priorityClassName"),
        ("security.alpha.kubernetes.io", "sysctls" | "unsafe-sysctls") => {
            (11, "securityContext.sysctls")
        }
        ("seccomp.security.alpha.kubernetes.io", "pod") if lacks(pod.spec(), "seccompProfile") => {
            (27, "securityContext.seccompProfile")
        }
        ("container.seccomp.security.alpha.kubernetes.io", name)
            if container_lacks(name, "seccompProfile") =>
        {
            (27, "the container's securityContext.seccompProfile")
        }
        ("container.apparmor.security.beta.kubernetes.io", name)
            if check.since(30)
                && lacks(pod.spec(), "appArmorProfile")
                && container_lacks(name, "appArmorProfile") =>
        {
            return deprecated(
                value,
                "set the container's securityContext.appArmorProfile",
                check,
            );
        }
        _ => return,
    };
    let help = format!("set {successor}");
    if check.since(dead_from) {
        check
            .warning(
                IGNORED_SETTING,
                value,
                format!("{key} does nothing from Kubernetes 1.{dead_from}"),
            )
            .help(help);
    } else {
        deprecated(value, &help, check);
    }
}
