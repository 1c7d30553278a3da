//! A webhook, APIService or Ingress must name a port that its Service has.

use super::{Inputs, references};
use crate::finding::{Findings, rule};
use crate::model::{Node, Object};
use crate::text::list;

rule!(pub MISSING_PORT = "missing-port", Error);
check!(Object, check);

fn check(object: &Object, inputs: &Inputs<'_>, findings: &mut Findings<'_>) {
    for (backend, port) in references::backends(object) {
        let Some(name) = backend.name.str().filter(|_| !port.is_unknown()) else { continue };
        let mut services = inputs.bundle.matching(("", "Service", backend.namespace, name)).take(32);
        let Some(service) = services.clone().next() else { continue };
        if services.any(|service| may_serve(service, port)) {
            continue;
        }
        let wanted = if port.exists() { port.text() } else { "443, the default" };
        let ports: Vec<&str> = service.at("spec.ports").items().map(|port| port.get("port").text()).collect();
        let finding = findings.report(MISSING_PORT, port, format!("{} has no port {wanted}", service.identity));
        finding.related(service.at("spec.ports").place(), format!("it has {}", list(&ports, "and")));
        finding.help("name the Service's own port, not its targetPort");
        if service.name() != name || service.namespace() != backend.namespace {
            finding.soften("if that is the Service meant");
        }
    }
}

fn may_serve(service: &Object, wanted: Node<'_>) -> bool {
    let ports = service.at("spec.ports");
    let is_wanted = |port: Node<'_>| match wanted.str() {
        Some(name) => port.get("name").is(name) || port.get("name").is_unknown(),
        None => port.get("port").int().is_none_or(|number| number == wanted.int().unwrap_or(443)),
    };
    service.at("spec.type").is("ExternalName") || ports.is_open() || ports.is_empty() || ports.items().any(is_wanted)
}
