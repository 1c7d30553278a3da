//! A route takes effect only if some listener of its Gateway accepts it.

use super::Inputs;
use super::graph::{self, Reference, settled};
use crate::finding::{Findings, rule};
use crate::model::{Node, Object};
use crate::text::list;

rule!(ROUTE_NOT_ATTACHED = "route-not-attached", Warning);
check!(Object, check);

/// The tests that a listener puts to a route, in order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Refusal {
    Name,
    Port,
    Kind,
    Namespace,
    Hostname,
}

fn check(route: &Object, inputs: &Inputs<'_>, findings: &mut Findings<'_>) {
    for parent in graph::references_by(route, |link| link.kind == "Gateway") {
        let gateways = parent.sure_targets(inputs);
        let lists = || {
            gateways
                .iter()
                .map(|gateway| (*gateway, gateway.at("spec.listeners")))
        };
        if lists().any(|(_, listeners)| listeners.is_open() || listeners.is_empty()) {
            continue;
        }
        let listeners =
            lists().flat_map(|(gateway, listeners)| listeners.items().map(move |it| (gateway, it)));
        let refusals = listeners
            .map(|(gateway, it)| Some((refusal(&parent, gateway, it, inputs)?, gateway, it)));
        // The listener that came closest to accepting tells the most.
        let closest = refusals
            .collect::<Option<Vec<_>>>()
            .and_then(|all| all.into_iter().max_by_key(|it| it.0));
        if let Some((refusal, gateway, listener)) = closest {
            report(refusal, &parent, gateway, listener, findings);
        }
    }
}

/// `None` if the listener may accept the route.
fn refusal(
    parent: &Reference<'_>,
    gateway: &Object,
    listener: Node<'_>,
    inputs: &Inputs<'_>,
) -> Option<Refusal> {
    let names = settled(parent.holder.get("sectionName")).zip(settled(listener.get("name")));
    let ports = parent
        .holder
        .get("port")
        .int()
        .zip(listener.get("port").int());
    if names.is_some_and(|(wanted, own)| wanted != own) {
        Some(Refusal::Name)
    } else if ports.is_some_and(|(wanted, own)| wanted != own) {
        Some(Refusal::Port)
    } else if !may_take_kind(listener, parent.from.kind()) {
        Some(Refusal::Kind)
    } else if takes_namespace(listener, gateway, parent.from, inputs) == Some(false) {
        Some(Refusal::Namespace)
    } else {
        (!may_share_host(listener.get("hostname"), parent.from.at("spec.hostnames")))
            .then_some(Refusal::Hostname)
    }
}

fn may_take_kind(listener: Node<'_>, kind: &str) -> bool {
    let kinds = listener.at("allowedRoutes.kinds");
    if !kinds.is_empty() {
        return kinds.is_open()
            || kinds
                .items()
                .any(|it| settled(it.get("kind")).is_none_or(|own| own == kind));
    }
    match listener.get("protocol").str() {
        Some("HTTP" | "HTTPS") => matches!(kind, "HTTPRoute" | "GRPCRoute"),
        Some("TLS" | "TCP") => matches!(kind, "TLSRoute" | "TCPRoute"),
        Some("UDP") => kind == "UDPRoute",
        _ => true,
    }
}

fn takes_namespace(
    listener: Node<'_>,
    gateway: &Object,
    route: &Object,
    inputs: &Inputs<'_>,
) -> Option<bool> {
    let allowed = listener.at("allowedRoutes.namespaces");
    match allowed.get("from").str_or("Same")? {
        "Same" => Some(graph::settled_namespace(gateway)? == graph::settled_namespace(route)?),
        "Selector" => graph::namespace_matches(allowed.get("selector"), route.namespace(), inputs),
        _ => None,
    }
}

fn may_share_host(own: Node<'_>, wanted: Node<'_>) -> bool {
    let Some(own) = settled(own).filter(|own| !own.is_empty()) else {
        return true;
    };
    let covers = |wide: &str, host: &str| {
        wide.strip_prefix('*')
            .map_or(wide == host, |end| host.ends_with(end))
    };
    let fits = |host| settled(host).is_none_or(|host| covers(own, host) || covers(host, own));
    wanted.is_empty() || wanted.is_open() || wanted.items().any(fits)
}

fn report(
    refusal: Refusal,
    parent: &Reference<'_>,
    gateway: &Object,
    listener: Node<'_>,
    findings: &mut Findings<'_>,
) {
    let (section, port, route) = (
        parent.holder.get("sectionName"),
        parent.holder.get("port"),
        parent.from,
    );
    let all = |key| {
        list(
            &gateway
                .at("spec.listeners")
                .items()
                .map(|it| it.get(key).text())
                .collect::<Vec<_>>(),
            "or",
        )
    };
    let (node, lack, help) = match refusal {
        Refusal::Name => (
            section,
            format!("named {}", section.text()),
            format!("name {}", all("name")),
        ),
        Refusal::Port => (
            port,
            format!("on port {}", port.text()),
            format!("give port {}", all("port")),
        ),
        Refusal::Kind => (
            parent.name,
            format!("that takes this {}", route.kind()),
            "attach it to a listener whose protocol and allowedRoutes.kinds take this kind".into(),
        ),
        Refusal::Namespace => (
            parent.name,
            format!("that takes this route from namespace {}", route.namespace()),
            "let the namespace in with the listener's allowedRoutes.namespaces".into(),
        ),
        Refusal::Hostname => (
            parent.name,
            "that takes this route's hostnames".into(),
            format!(
                "give the route a hostname that fits {}",
                listener.get("hostname").text()
            ),
        ),
    };
    let shown = if refusal <= Refusal::Port {
        gateway.at("spec.listeners")
    } else {
        listener
    };
    let finding = findings.report(
        ROUTE_NOT_ATTACHED,
        node,
        format!("{} has no listener {lack}", gateway.identity),
    );
    finding
        .related(shown.place(), "the route is refused here")
        .help(help);
}
