//! Services, endpoints, Ingresses, policies and nodes.

use super::{DEPRECATED_SETTING, addresses, deprecated, ignored};
use crate::finding::Severity;
use crate::model::{Node, Object};
use crate::validate::check::Check;
use crate::validate::kinds::is_set;

pub fn check_service(service: &Object, check: &mut Check<'_, '_>) {
    if !check.since(27) {
        return;
    }
    let hints = service.annotation("service.kubernetes.io/topology-aware-hints");
    deprecated(hints, "use service.kubernetes.io/topology-mode", check);
    let spec = service.at("spec");
    let (external, balancer, all) = (
        spec.get("externalIPs"),
        spec.get("loadBalancerIP"),
        spec.get("clusterIPs"),
    );
    let primary = all
        .is_empty()
        .then(|| spec.get("clusterIP"))
        .filter(|ip| !ip.is("None"));
    all.items()
        .chain(primary)
        .chain(external.items())
        .chain([balancer])
        .for_each(|ip| addresses::ip(ip, check));
    spec.get("loadBalancerSourceRanges")
        .items()
        .for_each(|range| addresses::cidr(range, check));
    let kind = spec.get("type").str_or("ClusterIP");
    if kind.is_some_and(|kind| kind != "ExternalName") && check.since(29) {
        ignored(
            spec.get("externalName"),
            "unless type is ExternalName",
            check,
        );
    }
    if kind == Some("ExternalName") && check.since(29) {
        ignored(external, "when type is ExternalName", check);
    } else if kind == Some("ClusterIP") && spec.get("clusterIP").is("None") && check.since(34) {
        let affinity = Some(spec.get("sessionAffinity")).filter(|affinity| !affinity.is("None"));
        for field in [external, balancer].into_iter().chain(affinity) {
            ignored(field, "by a headless Service", check);
        }
    } else if is_set(external) && check.since(36) {
        deprecated(
            external,
            "use a Service of type LoadBalancer or NodePort",
            check,
        );
    }
    let distribution = spec.get("trafficDistribution");
    if distribution.is("PreferClose") && check.since(35) {
        let message = "trafficDistribution PreferClose is deprecated";
        check
            .warning(DEPRECATED_SETTING, distribution, message)
            .help("use PreferSameZone, its name from 1.34");
    }
}

pub fn check_endpoints(endpoints: &Object, check: &mut Check<'_, '_>) {
    let manager = endpoints
        .at("metadata.labels")
        .get("endpoints.kubernetes.io/managed-by");
    if check.since(33) && !manager.is("endpoint-controller") {
        for subset in endpoints.at("subsets").items() {
            let entries = subset
                .get("addresses")
                .items()
                .chain(subset.get("notReadyAddresses").items());
            entries.for_each(|entry| addresses::ip(entry.get("ip"), check));
        }
    }
}

pub fn check_slice(slice: &Object, check: &mut Check<'_, '_>) {
    let family = slice.at("addressType");
    if family.is("FQDN") && check.since(27) {
        let help = "list IP addresses, or use a Service of type ExternalName";
        check
            .warning(DEPRECATED_SETTING, family, "addressType FQDN is deprecated")
            .help(help);
    }
    let manager = slice
        .at("metadata.labels")
        .get("endpointslice.kubernetes.io/managed-by");
    let is_built_in = manager.is("endpointslice-controller.k8s.io")
        || manager.is("endpointslicemirroring-controller.k8s.io");
    if check.since(33) && !is_built_in {
        let all = slice
            .at("endpoints")
            .items()
            .flat_map(|endpoint| endpoint.get("addresses").items());
        all.for_each(|ip| addresses::ip(ip, check));
    }
}

pub fn check_ingress(ingress: &Object, check: &mut Check<'_, '_>) {
    let class = ingress.annotation("kubernetes.io/ingress.class");
    if class.is_written() && ingress.at("spec.ingressClassName").is_absent() && check.since(27) {
        // GKE's controller reads only the annotation.
        let level = if class.text().starts_with("gce") {
            Severity::Note
        } else {
            Severity::Warning
        };
        let finding = check.warning(
            DEPRECATED_SETTING,
            class,
            "kubernetes.io/ingress.class is deprecated",
        );
        finding
            .level(level)
            .help("set spec.ingressClassName, if the controller reads it");
    }
}

pub fn check_policy(spec: Node<'_>, check: &mut Check<'_, '_>) {
    if !check.since(33) {
        return;
    }
    for (direction, peers) in [("ingress", "from"), ("egress", "to")] {
        for peer in spec
            .get(direction)
            .items()
            .flat_map(|rule| rule.get(peers).items())
        {
            let block = peer.get("ipBlock");
            addresses::cidr(block.get("cidr"), check);
            block
                .get("except")
                .items()
                .for_each(|range| addresses::cidr(range, check));
        }
    }
}

pub fn check_node(spec: Node<'_>, check: &mut Check<'_, '_>) {
    if check.since(22) {
        ignored(spec.get("configSource"), "by the kubelet", check);
    }
    if check.since(29) && is_set(spec.get("externalID")) {
        deprecated(spec.get("externalID"), "remove it", check);
    }
    if check.since(33) {
        let all = spec.get("podCIDRs");
        let ranges = all
            .items()
            .chain(all.is_empty().then(|| spec.get("podCIDR")));
        ranges.for_each(|range| addresses::cidr(range, check));
    }
}
