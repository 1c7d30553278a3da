//! NetworkPolicy.

use super::address::{self, Cidr, PROTOCOLS};
use super::port_number_or_name;
use crate::model::Node;
use crate::validate::check::Check;
use crate::validate::fields::{optional_one_of, require_format, require_one_of, sure_items};
use crate::validate::{MISSING_FIELD, selector};

pub fn check(spec: Node<'_>, check: &mut Check<'_, '_>) {
    selector::check(spec.get("podSelector"), check);
    for (direction, peers) in [("ingress", "from"), ("egress", "to")] {
        for rule in spec.get(direction).items() {
            rule.get("ports")
                .items()
                .for_each(|entry| port(entry, check));
            rule.get(peers).items().for_each(|entry| peer(entry, check));
        }
    }
    let types = spec.get("policyTypes");
    types
        .items()
        .for_each(|kind| require_one_of(kind, &["Ingress", "Egress"], check));
    if sure_items(types).count() > 2 {
        check.invalid(types, "may have at most two items");
    }
}

fn port(entry: Node<'_>, check: &mut Check<'_, '_>) {
    let (start, end) = (entry.get("port"), entry.get("endPort"));
    optional_one_of(entry.get("protocol"), &PROTOCOLS, check);
    port_number_or_name(start, check);
    if start.is_absent() || start.str().is_some() {
        check.forbid(end, "unless port is a number");
    } else {
        check.range(end, start.int().unwrap_or(1).clamp(1, 65535)..=65535);
    }
}

fn peer(peer: Node<'_>, check: &mut Check<'_, '_>) {
    let block = peer.get("ipBlock");
    let selectors = ["podSelector", "namespaceSelector"];
    for field in selectors {
        selector::check(peer.get(field), check);
        check.at_most_one(peer, &[field, "ipBlock"]);
    }
    if block.is_absent() && selectors.iter().all(|field| peer.get(field).is_absent()) {
        check.error(
            MISSING_FIELD,
            peer,
            "a peer needs podSelector, namespaceSelector or ipBlock",
        );
    }
    if block.is_map() {
        require_format(block.get("cidr"), address::cidr, check);
        let range = block.get("cidr").str().and_then(Cidr::parse);
        for exception in block.get("except").items() {
            require_format(exception, address::cidr, check);
            let inner = exception.str().and_then(Cidr::parse);
            if range
                .zip(inner)
                .is_some_and(|(range, inner)| !range.strictly_contains(inner))
            {
                check.invalid(exception, "must be a smaller range inside cidr");
            }
        }
    }
}
