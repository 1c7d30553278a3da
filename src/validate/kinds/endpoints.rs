//! Endpoints and EndpointSlice.

use super::address::{self, PROTOCOLS};
use crate::model::Node;
use crate::validate::check::Check;
use crate::validate::fields::{
    optional_format, require_format, require_one_of, required_range, sure_items,
};
use crate::validate::format;

pub fn check(subsets: Node<'_>, check: &mut Check<'_, '_>) {
    for subset in subsets.items() {
        let (ready, unready, ports) = (
            subset.get("addresses"),
            subset.get("notReadyAddresses"),
            subset.get("ports"),
        );
        if unready.is_empty() {
            check.require_when(ready, "without notReadyAddresses");
        }
        for entry in ready.items().chain(unready.items()) {
            require_format(entry.get("ip"), address::routable_ip, check);
            host(entry, check);
        }
        let needs_names = sure_items(ports).nth(1).is_some();
        for entry in ports.items() {
            if needs_names {
                check.require_when(entry.get("name"), "when there are several ports");
            }
            required_range(entry.get("port"), 1..=65535, check);
            port(entry, check);
        }
    }
}

pub fn check_slice(slice: Node<'_>, check: &mut Check<'_, '_>) {
    let family = slice.get("addressType");
    require_one_of(family, &["IPv4", "IPv6", "FQDN"], check);
    for endpoint in slice.get("endpoints").items() {
        check.require(endpoint.get("addresses"));
        host(endpoint, check);
        for ip in endpoint
            .get("addresses")
            .items()
            .filter(|_| family.is("IPv4") || family.is("IPv6"))
        {
            require_format(ip, address::routable_ip, check);
            if ip
                .str()
                .and_then(address::family)
                .is_some_and(|found| !family.is(found))
            {
                check.invalid(ip, "must be of the family that addressType gives");
            }
        }
    }
    slice
        .get("ports")
        .items()
        .for_each(|entry| port(entry, check));
    check.unique(slice.get("ports").items().map(|entry| entry.get("name")));
}

fn host(entry: Node<'_>, check: &mut Check<'_, '_>) {
    check.format(entry.get("hostname"), format::dns_label);
    check.format(entry.get("nodeName"), format::dns_subdomain);
}

fn port(entry: Node<'_>, check: &mut Check<'_, '_>) {
    check.format(entry.get("name"), format::dns_label);
    check.one_of(entry.get("protocol"), &PROTOCOLS);
    optional_format(entry.get("appProtocol"), format::qualified_name, check);
}
