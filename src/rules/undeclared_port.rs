//! A port's number should be one that the pods listen on, as far as their manifests tell.

use std::cell::LazyCell;

use super::graph::ports::{self, PortId};
use super::graph::{self, Population, Selection};
use super::{Inputs, missing_port};
use crate::finding::{Findings, rule};
use crate::model::{Node, Object};
use crate::text::list;

rule!(UNDECLARED_PORT = "undeclared-port", Warning);
check!(Object, check_service);
check!(Object, check_policy);

fn check_service(service: &Object, inputs: &Inputs<'_>, findings: &mut Findings<'_>) {
    // The clients of a headless Service go straight to the pods.
    if !service.is("", "Service") || service.at("spec.clusterIP").is("None") {
        return;
    }
    let Some(pods) = graph::pods_behind(service, inputs) else {
        return;
    };
    let targets: Vec<Node<'_>> = ports::declared(service)
        .into_iter()
        .map(ports::target_of)
        .collect();

    let used = LazyCell::new(|| used_ports(&targets, &pods, inputs));

    for target in &targets {
        let Some(number) = target
            .int()
            .filter(|it| !pods.iter().any(|pod| may_listen(pod, *it, inputs)))
        else {
            continue;
        };
        // Where the Service uses every declared port already, one more is no mistake for any of them.
        let is_used = |port: &Node<'_>| {
            used.iter()
                .any(|it| PortId::of(*it).is_none_or(|it| it.may_be(*port)))
        };
        let unused = pods
            .iter()
            .flat_map(|pod| ports::declared(pod))
            .filter(|port| !is_used(port));
        let unused: Vec<Node<'_>> = unused.map(ports::number_of).collect();
        let Some(first) = unused.first() else {
            continue;
        };
        let mut numbers: Vec<&str> = unused.iter().map(|port| port.text()).collect();
        numbers.sort_unstable();
        numbers.dedup();
        findings
            .report(
                UNDECLARED_PORT,
                *target,
                format!("no pod that it selects declares port {number}"),
            )
            .related(first.place(), "the pods declare this one")
            .help(format!(
                "set targetPort to {}, or declare the port if the pods listen on it",
                list(&numbers, "or")
            ));
    }
}

/// A Service's target ports, and those that its pods offer through other Services. A Service that has one port right did
/// not mean those of the others.
fn used_ports<'a>(targets: &[Node<'a>], pods: &[&Object], inputs: &'a Inputs<'_>) -> Vec<Node<'a>> {
    let is_declared = |target: &Node<'_>| {
        PortId::of(*target).is_some_and(|port| pods.iter().any(|pod| port.may_be_on(pod)))
    };

    let mut used = targets.to_vec();
    if targets.iter().any(is_declared) {
        let services = pods.iter().flat_map(|pod| inputs.watchers(pod, "Service"));
        used.extend(services.flat_map(ports::declared).map(ports::target_of));
    }
    used
}

/// Whether a pod declares the port, leaves a container's ports unsaid, or has the number anywhere in its settings.
fn may_listen(workload: &Object, number: i64, inputs: &Inputs<'_>) -> bool {
    let Some(pod) = workload.pod() else {
        return true;
    };
    let mentions = |root: Node<'_>| {
        let digits = number.to_string();
        let is_in = |text: &str| {
            text.split(|c: char| !c.is_ascii_digit())
                .any(|run| run == digits)
        };
        root.descendants().any(|node| is_in(node.text()))
    };
    let is_open = |container: Node<'_>| {
        ["args", "command", "env"]
            .iter()
            .any(|key| !container.get(key).is_fully_known())
    };
    PortId::Number(number).may_be_on(workload)
        || pod
            .spec()
            .get("containers")
            .items()
            .any(|container| container.get("ports").is_empty() || is_open(container))
        || mentions(pod.0)
        || graph::references_by(workload, |link| matches!(link.kind, "ConfigMap" | "Secret"))
            .iter()
            .any(|source| {
                source
                    .targets(inputs)
                    .iter()
                    .any(|settings| mentions(settings.root()))
            })
}

/// A policy sees traffic after a Service has changed its port.
fn check_policy(policy: &Object, inputs: &Inputs<'_>, findings: &mut Findings<'_>) {
    if !policy.is("networking.k8s.io", "NetworkPolicy") {
        return;
    }
    if let Some(own) = Selection::of(policy)
        .and_then(|it| it.selected(inputs))
        .filter(|it| !it.is_doubtful)
    {
        let opened = policy
            .at("spec.ingress")
            .items()
            .flat_map(|rule| rule.get("ports").items());
        check_opened(&opened.collect::<Vec<_>>(), &own.objects, inputs, findings);
    }
    for rule in policy.at("spec.egress").items() {
        let is_local = |peer: Node<'_>| peer.len() == 1 && peer.get("podSelector").exists();
        if rule.get("to").is_open() || !rule.get("to").items().all(is_local) {
            continue;
        }
        let select = |peer| {
            inputs.labelled(Population::Pods).select(
                policy.namespace(),
                Node::get(peer, "podSelector"),
                false,
            )
        };
        let Some(peers) = rule
            .get("to")
            .items()
            .map(select)
            .collect::<Option<Vec<_>>>()
        else {
            continue;
        };
        if peers.iter().all(|peer| !peer.is_doubtful) {
            let pods = peers
                .into_iter()
                .flat_map(|peer| peer.objects)
                .filter(|pod| inputs.are_together(policy, pod));
            let (opened, pods): (Vec<_>, Vec<_>) =
                (rule.get("ports").items().collect(), pods.collect());
            check_opened(&opened, &pods, inputs, findings);
            // A peer that asks for no label is also whatever else comes to the namespace.
            if rule
                .get("to")
                .items()
                .all(|peer| !peer.at("podSelector.matchLabels").is_empty())
            {
                opened.iter().for_each(|port| {
                    missing_port::check_port(port.get("port"), &pods, false, findings)
                });
            }
        }
    }
}

fn check_opened(
    opened: &[Node<'_>],
    pods: &[&Object],
    inputs: &Inputs<'_>,
    findings: &mut Findings<'_>,
) {
    for node in opened
        .iter()
        .filter(|port| port.get("endPort").is_absent())
        .map(|port| port.get("port"))
    {
        let Some(number) = node
            .int()
            .filter(|it| !pods.iter().any(|pod| PortId::Number(*it).may_be_on(pod)))
        else {
            continue;
        };
        let changed = pods.iter().find_map(|pod| {
            let own = inputs
                .watchers(pod, "Service")
                .into_iter()
                .flat_map(ports::declared);
            let target = ports::target_of(
                own.into_iter()
                    .find(|port| port.get("port").int() == Some(number))?,
            );
            let real = PortId::of(target)?.number_on(pod)?;
            (!opened.iter().any(|port| ports::may_open(*port, real, pod))).then_some((target, real))
        });
        if let Some((target, real)) = changed {
            findings
                .report(
                    UNDECLARED_PORT,
                    node,
                    format!("{number} is a Service's port, and the pods get its traffic on {real}"),
                )
                .related(target.place(), "the Service changes the port here")
                .help(format!("open {real}: a policy sees the pod's port"));
        }
    }
}
