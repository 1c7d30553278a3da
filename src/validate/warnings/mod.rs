//! The warnings with which the API server accepts an object. Each starts with the version that first gave it.

mod addresses;
mod crd;
mod network;
mod node_labels;
mod pod;
mod ports;
mod seen;
mod storage;
mod tls;
mod volume_paths;
mod workload;

use super::check::{Check, subject};
use crate::finding::{Finding, Severity, rule};
use crate::model::{Node, Object, quantity, variable};

rule!(DEPRECATED_SETTING = "deprecated-setting", Warning);
rule!(IGNORED_SETTING = "ignored-setting", Warning);
rule!(OVERLAPPING_ENTRY = "overlapping-entry", Warning);
rule!(FRACTIONAL_BYTES = "fractional-bytes", Warning);
rule!(SUSPECT_VALUE = "suspect-value", Warning);

/// Runs after the checks that refuse, since a refused value needs no warning.
pub fn check(object: &Object, check: &mut Check<'_, '_>) {
    let first = check.findings.found.len();
    by_kind(object, check);
    let found = &mut check.findings.found;
    if found.len() == first {
        return;
    }
    let mut warnings = found.split_off(first);
    let errors = found
        .iter()
        .filter(|finding| finding.severity == Severity::Error);
    let refused: foldhash::HashSet<_> = errors.map(|finding| finding.node).collect();
    let is_variable = |id| variable::is_in(Node::new(&object.document, id).text());
    let may_be_mended =
        |warning: &Finding| warning.rule == SUSPECT_VALUE && warning.node.is_some_and(is_variable);
    warnings.retain(|warning| !refused.contains(&warning.node) && !may_be_mended(warning));
    found.append(&mut warnings);
}

fn by_kind(object: &Object, check: &mut Check<'_, '_>) {
    if object.api.is_none() {
        return custom_finalizers(object, check);
    }
    if let Some(pod) = object.pod() {
        return workload::check(object, pod, check);
    }
    match object.kind() {
        "CSIStorageCapacity" => node_labels::in_label_selector(object.at("nodeTopology"), check),
        "CustomResourceDefinition" => crd::check(object.at("spec"), check),
        "EndpointSlice" => network::check_slice(object, check),
        "Endpoints" => network::check_endpoints(object, check),
        "Ingress" => network::check_ingress(object, check),
        "NetworkPolicy" => network::check_policy(object.at("spec"), check),
        "Node" => network::check_node(object.at("spec"), check),
        "PersistentVolume" => storage::check_volume(object, check),
        "PersistentVolumeClaim" => storage::check_claim(object, check),
        "ResourceQuota" => quota(object.at("spec.hard"), check),
        "RuntimeClass" if check.since(25) => {
            node_labels::in_keys(object.at("scheduling.nodeSelector"), check)
        }
        "Secret" => tls::check(object, check),
        "Service" => network::check_service(object, check),
        "ServiceAccount" if check.since(32) => {
            let annotation = object.annotation("kubernetes.io/enforce-mountable-secrets");
            deprecated(
                annotation,
                "keep Secrets from other pods with a namespace of their own",
                check,
            );
        }
        "StorageClass" => storage::check_class(object, check),
        _ => {}
    }
}

/// Reports a field, label or annotation if it is written.
fn deprecated(node: Node<'_>, help: &str, check: &mut Check<'_, '_>) {
    if node.is_written() {
        check
            .warning(
                DEPRECATED_SETTING,
                node,
                format!("{} is deprecated", node.name()),
            )
            .help(help);
    }
}

/// Reports a field that surely holds something. `when` reads like "by a headless Service".
fn ignored(node: Node<'_>, when: &str, check: &mut Check<'_, '_>) {
    if super::kinds::is_set(node) {
        check
            .warning(
                IGNORED_SETTING,
                node,
                format!("{} is ignored {when}", node.name()),
            )
            .help("remove it");
    }
}

fn whole_bytes(amount: Node<'_>, check: &mut Check<'_, '_>) {
    const MILLI: i128 = quantity::UNIT / 1000;
    // The server rounds up to thousandths first.
    let is_fraction =
        |value: i128| (1..=quantity::UNIT - MILLI).contains(&(value % quantity::UNIT));
    if amount.is_known()
        && quantity::of(amount).is_some_and(|value| value < i128::MAX && is_fraction(value))
    {
        let help = match amount
            .text()
            .strip_suffix('m')
            .filter(|number| number.len() < 7)
        {
            Some(number) => format!("m means thousandths of a byte: did you mean {number}Mi?"),
            None => "write it as a whole number of a smaller unit, such as Mi".to_owned(),
        };
        check
            .warning(
                FRACTIONAL_BYTES,
                amount,
                format!("{} is no whole number of bytes", subject(amount)),
            )
            .help(help);
    }
}

fn custom_finalizers(object: &Object, check: &mut Check<'_, '_>) {
    let is_bare =
        |name: &str| !name.contains('/') && !super::metadata::STANDARD_FINALIZERS.contains(&name);
    // Such a name is part of the kind's own API, as Argo CD's is of an Application.
    let own_domain = format!(".{}", object.group());

    for finalizer in object.at("metadata.finalizers").items() {
        if let Some(name) = finalizer
            .str()
            .filter(|name| is_bare(name) && !name.ends_with(&own_domain) && check.since(29))
        {
            let message = format!(
                "{} has no domain and path, as example.com/cleanup has",
                subject(finalizer)
            );
            // A dotted name is one that some controller chose, and it answers to no other.
            let level = if name.contains('.') {
                Severity::Note
            } else {
                Severity::Warning
            };
            check
                .warning(SUSPECT_VALUE, finalizer, message)
                .level(level);
        }
    }
}

fn quota(hard: Node<'_>, check: &mut Check<'_, '_>) {
    for (request, short, limit) in [
        ("requests.cpu", Some("cpu"), "limits.cpu"),
        ("requests.memory", Some("memory"), "limits.memory"),
        (
            "requests.ephemeral-storage",
            None,
            "limits.ephemeral-storage",
        ),
    ] {
        let (request, limit) = (hard.get(request), hard.get(limit));
        let request = short
            .filter(|_| request.is_absent())
            .map_or(request, |short| hard.get(short));
        if check.since(35)
            && quantity::of(request)
                .zip(quantity::of(limit))
                .is_some_and(|(low, high)| low > high)
        {
            let message = format!(
                "{} can never be used up: it is more than {}",
                subject(request),
                subject(limit)
            );
            check
                .warning(SUSPECT_VALUE, request, message)
                .related(limit.place(), "the quota on limits");
        }
    }
}
