//! A port that is named must be one that the Service, the pods or the container have.

use super::Inputs;
use super::graph::ports::{self, PortId};
use super::graph::{self, Port, Reference, Selection};
use crate::finding::{Findings, Severity, rule};
use crate::model::{Node, Object};
use crate::text::list;

rule!(pub MISSING_PORT = "missing-port", Error);
check!(Object, check_backends);
check!(Object, check_probes);
check!(Object, check_pod_monitor);

/// With one of these, ingress-nginx answers each request itself. The Ingress must still name some backend.
const REDIRECTS: [&str; 2] = [
    "nginx.ingress.kubernetes.io/permanent-redirect",
    "nginx.ingress.kubernetes.io/temporal-redirect",
];

fn check_backends(object: &Object, inputs: &Inputs<'_>, findings: &mut Findings<'_>) {
    let is_set = |key: &&str| !object.annotation(key).is_empty();
    if object.kind() == "Ingress" && REDIRECTS.iter().any(is_set) {
        return;
    }

    for backend in graph::references_by(object, |link| link.port.is_some()) {
        if backend.kind == "Service" && backend.group.is_empty() {
            check_backend(&backend, inputs, findings);
        }
    }
}

fn check_backend(
    backend: &Reference<'_>,
    inputs: &Inputs<'_>,
    findings: &mut Findings<'_>,
) -> Option<()> {
    let (name, node, (style, _)) = (backend.name.str()?, backend.port()?, backend.link.port?);
    let is_default = node.is_absent() && style == Port::OwnOrHttps;
    let port = if is_default {
        PortId::Number(443)
    } else {
        PortId::of(node)?
    };
    let services = backend.targets(inputs);
    let service = services
        .first()
        .filter(|_| !services.iter().any(|it| may_serve(it, port, style, inputs)))?;
    let own = ports::declared(service);
    let message = format!(
        "{} has no port {port}{}",
        service.identity,
        if is_default { ", the default" } else { "" }
    );
    let finding = findings.report(MISSING_PORT, node, message);
    if style == Port::Endpoint {
        finding.message = format!("{} has no endpoint port {port}", service.identity);
        finding
            .level(Severity::Warning)
            .related(service.at("spec.ports").place(), "these are its ports");
        finding.help("give the name of the Service's port, or the number of its targetPort");
        return Some(());
    }
    let numbers: Vec<&str> = own.iter().map(|port| port.get("port").text()).collect();
    finding.related(
        service.at("spec.ports").place(),
        format!("it has {}", list(&numbers, "and")),
    );
    finding.help("name the Service's own port, not its targetPort");
    if service.name() != name || service.namespace() != backend.namespace {
        finding.downgrade("if that is the Service meant");
    }
    Some(())
}

fn may_serve(service: &Object, port: PortId<'_>, style: Port, inputs: &Inputs<'_>) -> bool {
    let own = service.at("spec.ports");
    if service.at("spec.type").is("ExternalName") || own.is_open() || own.is_empty() {
        return true;
    }
    let (Port::Endpoint, PortId::Number(number)) = (style, port) else {
        return port.may_be_among(own);
    };
    own.items()
        .any(|own| match PortId::of(ports::target_of(own)) {
            // With no selector, the endpoints are written by someone else.
            _ if Selection::of(service).is_none() => true,
            Some(PortId::Number(target)) => target == number,
            Some(name) => graph::pods_behind(service, inputs).is_none_or(|pods| {
                pods.iter()
                    .any(|pod| name.number_on(pod).is_none_or(|target| target == number))
            }),
            None => true,
        })
}

/// The kubelet looks for a probe's or a hook's port in its own container only.
fn check_probes(object: &Object, inputs: &Inputs<'_>, findings: &mut Findings<'_>) {
    const CALLERS: [&str; 5] = [
        "readinessProbe",
        "livenessProbe",
        "startupProbe",
        "lifecycle.postStart",
        "lifecycle.preStop",
    ];
    // A container with no image is a patch, and the rest of it is elsewhere.
    for container in object
        .pod()
        .iter()
        .flat_map(|pod| pod.containers())
        .filter(|it| it.get("image").exists())
    {
        let callers = CALLERS
            .iter()
            .map(|keys| container.at(keys))
            .filter(|caller| caller.exists());
        for node in
            callers.flat_map(|caller| [caller.at("httpGet.port"), caller.at("tcpSocket.port")])
        {
            let own = container.get("ports");
            if let Some(port @ PortId::Name(_)) = PortId::of(node)
                && !port.may_be_among(own)
            {
                let message = format!(
                    "container {} has no port named {port}",
                    container.get("name").show()
                );
                let finding = findings
                    .report(MISSING_PORT, node, message)
                    .help(name_one_of(own.items(), "container"));
                if inputs.settings.partial {
                    finding.downgrade("unless a patch outside these inputs adds it");
                }
            }
        }
    }
}

/// A PodMonitor's `port` is a name, and the name of a container's port has a letter.
fn check_pod_monitor(monitor: &Object, _: &Inputs<'_>, findings: &mut Findings<'_>) {
    if !monitor.is("monitoring.coreos.com", "PodMonitor") {
        return;
    }

    for endpoint in monitor.at("spec.podMetricsEndpoints").items() {
        let port = endpoint.get("port");
        if let Some(digits) = quoted_number(port) {
            let message =
                format!("port takes a name, and no container's port can be named {digits}");
            findings
                .report(MISSING_PORT, port, message)
                .level(Severity::Warning)
                .help("give the port's name, or use portNumber");
        }
    }
}

/// The text of a string that has only digits.
fn quoted_number(node: Node<'_>) -> Option<&str> {
    node.str().filter(|text| text.parse::<u16>().is_ok())
}

/// The ports that a selector's object names must be on something that it selects.
pub fn check_selected(
    selection: Selection<'_>,
    selected: &[&Object],
    inputs: &Inputs<'_>,
    findings: &mut Findings<'_>,
) {
    let (root, row) = (findings.object.root(), selection.row);
    let mut check = |paths: &[&'static str], owners: &[&Object]| {
        for path in paths {
            graph::walk(root, path, &mut |node| {
                check_port(node, owners, selection.is_monitor(), findings)
            });
        }
    };
    check(row.ports, selected);
    if !row.pod_ports.is_empty()
        && let Some(pods) = selected
            .iter()
            .map(|it| graph::pods_behind(it, inputs))
            .collect::<Option<Vec<_>>>()
    {
        // The operator's versions differ in whether they also match the Service's port.
        check(row.pod_ports, &[&pods.concat(), selected].concat());
    }
}

/// Traffic reaches any number, so one is judged only `for_monitor`: Prometheus finds just the declared ports.
pub fn check_port(
    node: Node<'_>,
    owners: &[&Object],
    for_monitor: bool,
    findings: &mut Findings<'_>,
) {
    let Some(first) = owners.first() else { return };
    let (noun, owner) = if first.pod().is_some() {
        ("pod", "container")
    } else {
        ("Service", "Service")
    };

    // A ServiceMonitor's `port` is a name too, and that of a Service's port may be all digits.
    let port = match quoted_number(node) {
        Some(digits) if for_monitor && first.pod().is_none() => Some(PortId::Name(digits)),
        _ => PortId::of(node),
    };
    let message = match port.filter(|port| !owners.iter().any(|owner| port.may_be_on(owner))) {
        Some(PortId::Name(name)) => format!("no {noun} that it selects has a port named {name}"),
        Some(PortId::Number(number)) if for_monitor => {
            format!("no {noun} that it selects declares port {number}")
        }
        _ => return,
    };
    findings
        .report(MISSING_PORT, node, message)
        .level(Severity::Warning)
        .related(first.at("metadata.name").place(), "it selects this")
        .help(name_one_of(ports::declared(first).into_iter(), owner));
}

fn name_one_of<'a>(ports: impl Iterator<Item = Node<'a>>, owner: &str) -> String {
    let names: Vec<&str> = ports.filter_map(|port| port.get("name").str()).collect();
    match names.is_empty() {
        true => format!("give the {owner}'s port that name"),
        false => format!("name a port of the {owner}: {}", list(&names, "or")),
    }
}
