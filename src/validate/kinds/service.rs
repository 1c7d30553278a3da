//! Service. The range of node ports and the addresses on offer are a cluster's own choice, and are not judged.

use super::address::{self, PROTOCOLS};
use super::{forbid_set, is_set, port_number_or_name};
use crate::model::{Node, Object};
use crate::validate::check::Check;
use crate::validate::fields::{
    optional_format, optional_one_of, require_format, require_one_of, required_range, sure_items,
};
use crate::validate::{INVALID_VALUE, format, metadata};

const TYPES: [&str; 4] = ["ClusterIP", "NodePort", "LoadBalancer", "ExternalName"];
const ONLY_BALANCERS: &str = "unless type is LoadBalancer";

pub fn check(service: &Object, check: &mut Check<'_, '_>) {
    let spec = service.at("spec");
    if !check.require(spec) {
        return;
    }
    check.one_of(spec.get("type"), &TYPES);
    if let Some(kind) = spec
        .get("type")
        .str_or("ClusterIP")
        .filter(|kind| TYPES.contains(kind))
    {
        by_type(spec, kind, check);
        source_ranges(service, kind, check);
    }
    ports(spec.get("ports"), check);
    cluster_ips(spec, check);
    metadata::check_labels(spec.get("selector"), check);
    spec.get("externalIPs")
        .items()
        .for_each(|ip| require_format(ip, address::routable_ip, check));
    check.one_of(spec.get("sessionAffinity"), &["None", "ClientIP"]);
    if spec.get("sessionAffinity").is("ClientIP") {
        check.range(
            spec.at("sessionAffinityConfig.clientIP.timeoutSeconds"),
            1..=86400,
        );
    }
    check.one_of(spec.get("externalTrafficPolicy"), &["Cluster", "Local"]);
    optional_one_of(
        spec.get("internalTrafficPolicy"),
        &["Cluster", "Local"],
        check,
    );
    check.range(spec.get("healthCheckNodePort"), 0..=65535);
    optional_format(spec.get("loadBalancerClass"), format::qualified_name, check);
    let distributions = ["PreferClose", "PreferSameZone", "PreferSameNode"];
    optional_one_of(
        spec.get("trafficDistribution"),
        &distributions[..if check.before(34) { 1 } else { 3 }],
        check,
    );
    let mode = service.annotation("service.kubernetes.io/topology-mode");
    let hints = service.annotation("service.kubernetes.io/topology-aware-hints");
    if check.since(27)
        && mode
            .str()
            .zip(hints.str())
            .is_some_and(|(mode, hints)| mode != hints)
    {
        check.invalid(mode, "must equal the topology-aware-hints annotation");
    }
}

fn by_type(spec: Node<'_>, kind: &str, check: &mut Check<'_, '_>) {
    let when = format!("when type is {kind}");
    let (cluster_ip, policy) = (spec.get("clusterIP"), spec.get("externalTrafficPolicy"));
    if kind == "ExternalName" {
        check.require_when(spec.get("externalName"), &when);
        check.format(spec.get("externalName"), |name| {
            format::dns_subdomain(name.strip_suffix('.').unwrap_or(name))
        });
        for field in ["clusterIP", "clusterIPs", "ipFamilies", "ipFamilyPolicy"] {
            forbid_set(spec.get(field), &when, check);
        }
    } else if !cluster_ip.is("None") && !cluster_ip.is_unknown() {
        check.require_when(spec.get("ports"), "unless clusterIP is None");
    }
    match kind {
        "ClusterIP" => spec
            .get("ports")
            .items()
            .for_each(|port| forbid_set(port.get("nodePort"), &when, check)),
        "NodePort" | "LoadBalancer" if cluster_ip.is("None") => {
            check.invalid(cluster_ip, format!("is not allowed {when}"));
        }
        _ => {}
    }
    if kind == "ExternalName" || kind == "ClusterIP" && spec.get("externalIPs").is_empty() {
        forbid_set(
            policy,
            "unless the Service is a NodePort or LoadBalancer, or has externalIPs",
            check,
        );
    } else if kind == "ClusterIP" && check.before(29) {
        forbid_set(
            policy,
            "on a ClusterIP Service before Kubernetes 1.29",
            check,
        );
    }
    if kind != "LoadBalancer" || policy.str_or("Cluster") == Some("Cluster") {
        let when = "unless type is LoadBalancer and externalTrafficPolicy is Local";
        forbid_set(spec.get("healthCheckNodePort"), when, check);
    }
    if kind != "LoadBalancer" {
        check.forbid(spec.get("allocateLoadBalancerNodePorts"), ONLY_BALANCERS);
        check.forbid(spec.get("loadBalancerClass"), ONLY_BALANCERS);
    } else if check.before(24) {
        let mut protocols = spec
            .get("ports")
            .items()
            .filter_map(|port| port.get("protocol").str_or("TCP"));
        if protocols
            .next()
            .is_some_and(|first| protocols.any(|protocol| protocol != first))
        {
            check.invalid(
                spec.get("ports"),
                "of a LoadBalancer must share one protocol before Kubernetes 1.24",
            );
        }
    }
}

fn source_ranges(service: &Object, kind: &str, check: &mut Check<'_, '_>) {
    let ranges = service.at("spec.loadBalancerSourceRanges");
    let annotation = service.annotation("service.beta.kubernetes.io/load-balancer-source-ranges");
    if kind != "LoadBalancer" {
        forbid_set(
            if ranges.is_empty() {
                annotation
            } else {
                ranges
            },
            ONLY_BALANCERS,
            check,
        );
    } else if ranges.is_empty() {
        check.format(annotation, |list| {
            list.trim()
                .split_terminator(',')
                .map(str::trim)
                .find_map(address::cidr)
        });
    } else {
        ranges
            .items()
            .for_each(|range| require_format(range, |range| address::cidr(range.trim()), check));
    }
}

fn ports(ports: Node<'_>, check: &mut Check<'_, '_>) {
    let needs_names = sure_items(ports).nth(1).is_some();
    for port in ports.items() {
        if needs_names {
            check.require_when(port.get("name"), "when a Service has several ports");
        }
        check.format(port.get("name"), format::dns_label);
        required_range(port.get("port"), 1..=65535, check);
        check.one_of(port.get("protocol"), &PROTOCOLS);
        if port
            .get("nodePort")
            .int()
            .is_some_and(|number| u16::try_from(number).is_err())
        {
            let message =
                "nodePort is not from 1 to 65535: a dry run passes, and no cluster can allocate it";
            check.warning(INVALID_VALUE, port.get("nodePort"), message);
        }
        optional_format(port.get("appProtocol"), format::qualified_name, check);
        if is_set(port.get("targetPort")) {
            port_number_or_name(port.get("targetPort"), check);
        }
    }
    check.unique(ports.items().map(|port| port.get("name")));
    for field in ["port", "nodePort"] {
        check.unique_by(ports.items().filter_map(|port| {
            let number = port.get(field).int().filter(|&number| number != 0)?;
            Some((
                (number, port.get("protocol").str_or("TCP")?),
                port.get(field),
            ))
        }));
    }
}

fn cluster_ips(spec: Node<'_>, check: &mut Check<'_, '_>) {
    let (primary, all, families) = (
        spec.get("clusterIP"),
        spec.get("clusterIPs"),
        spec.get("ipFamilies"),
    );
    for ip in all.items().chain([primary]).filter(|ip| !ip.is("None")) {
        check.format(ip, format::ip);
    }
    if let Some(first) = all.items().next().and_then(Node::str)
        && primary.str_or("").is_some_and(|primary| primary != first)
    {
        check.invalid(all, "must start with the value of clusterIP");
    }
    let has_two = |list| sure_items(list).nth(1).is_some();
    if has_two(all) && all.strings().any(|ip| ip == "None") {
        check.invalid(all, "must hold nothing else beside None");
    }
    let found: Vec<_> = all.strings().filter_map(address::family).collect();
    if found.len() > 2 || found.len() == 2 && found[0] == found[1] {
        check.invalid(all, "may hold one address of each family");
    }
    families
        .items()
        .for_each(|family| require_one_of(family, &["IPv4", "IPv6"], check));
    check.unique(families.items());
    if !families.is_open() && !all.is_open() {
        for (ip, family) in all
            .items()
            .chain(all.is_empty().then_some(primary))
            .zip(families.strings())
        {
            if ip
                .str()
                .and_then(address::family)
                .is_some_and(|found| found != family)
                && families.is_fully_known()
            {
                check.invalid(ip, "must be of the family that ipFamilies gives");
            }
        }
    }
    let policy = spec.get("ipFamilyPolicy");
    optional_one_of(
        policy,
        &["SingleStack", "PreferDualStack", "RequireDualStack"],
        check,
    );
    // A headless Service with no selector is dual-stack by default.
    let may_be_dual = (primary.is("None") || primary.is_unknown()) && !is_set(spec.get("selector"));
    let is_single = policy.is("SingleStack") || policy.is_absent() && !may_be_dual;
    if is_single && check.since(23) && (has_two(all) || has_two(families)) {
        check.invalid(
            policy,
            "must be PreferDualStack or RequireDualStack for two families or addresses",
        );
    }
}
