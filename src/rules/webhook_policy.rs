//! The API server must get through the network policies of the pods that it calls.

use super::Inputs;
use super::graph::ports::{self, PortId};
use super::graph::{self, Link, Population, Reference};
use crate::finding::{Findings, rule};
use crate::model::{Node, Object, selector};

rule!(POLICY_BLOCKS_WEBHOOK = "policy-blocks-webhook", Warning);
check!(Object, check);

fn check(object: &Object, inputs: &Inputs<'_>, findings: &mut Findings<'_>) {
    let mut reported = Vec::new();
    for service in graph::references_by(object, Link::is_called_by_server) {
        let Some((policy, number)) =
            blocker(&service, inputs).filter(|it| !reported.contains(&(&it.0.identity, it.1)))
        else {
            continue;
        };
        reported.push((&policy.identity, number));
        let message = format!(
            "{} keeps the API server from port {number} of the pods behind it",
            policy.identity
        );
        findings
            .report(POLICY_BLOCKS_WEBHOOK, service.name, message)
            .related(policy.at("spec.podSelector").place(), "it selects those pods")
            .help(format!("add an ingress rule for port {number}, with no `from` or with the API server's ipBlock"));
    }
}

/// A policy that isolates the pods, and their port, if every pod behind the Service is cut off.
fn blocker<'a>(reference: &Reference<'_>, inputs: &'a Inputs<'_>) -> Option<(&'a Object, i64)> {
    let service = *reference
        .sure_targets(inputs)
        .first()
        .filter(|_| inputs.is_whole())?;
    let called = reference.port()?;
    let called = if called.is_absent() {
        443
    } else {
        called.int()?
    };
    let port = ports::declared(service)
        .into_iter()
        .find(|port| port.get("port").int() == Some(called))?;
    let target = PortId::of(ports::target_of(port))?;
    let blocked = graph::pods_behind(service, inputs)?
        .into_iter()
        .map(|workload| {
            let number = target.number_on(workload)?;
            Some((isolator(workload, number, inputs)?, number))
        });
    blocked.collect::<Option<Vec<_>>>()?.first().copied()
}

fn isolator<'a>(workload: &'a Object, number: i64, inputs: &'a Inputs<'_>) -> Option<&'a Object> {
    let pod = workload.pod().filter(|pod| {
        pod.spec().get("hostNetwork").is_absent()
            || pod.spec().get("hostNetwork").bool() == Some(false)
    })?;
    let terms = inputs
        .labelled(Population::Terms)
        .within(workload.namespace())?;
    let policies = terms
        .into_iter()
        .filter(|it| it.kind().ends_with("Policy") && inputs.are_together(workload, it));
    let mut isolator = None;
    for policy in policies {
        // A network plugin's own policies may let anything in.
        if !policy.is("networking.k8s.io", "NetworkPolicy") {
            return None;
        }
        let (types, rules) = (policy.at("spec.policyTypes"), policy.at("spec.ingress"));
        let selects = selector::selector_matches(policy.at("spec.podSelector"), pod.labels());
        if selects == Some(false) {
            continue;
        } else if rules.is_open() || rules.items().any(|rule| may_admit(rule, number, workload)) {
            return None;
        }
        let isolates = types.is_empty() || types.strings().any(|kind| kind == "Ingress");
        if isolates && selects == Some(true) && policy.namespace() == workload.namespace() {
            isolator = isolator.or(Some(policy));
        }
    }
    isolator
}

/// The server is no pod of the webhook's namespace, but may call through an agent in another.
fn may_admit(rule: Node<'_>, number: i64, workload: &Object) -> bool {
    let may_hold = |list: Node<'_>, fits: &dyn Fn(Node<'_>) -> bool| {
        list.is_empty() || list.is_open() || list.items().any(fits)
    };
    let is_tcp = |port: Node<'_>| !matches!(port.get("protocol").str(), Some("UDP" | "SCTP"));
    may_hold(rule.get("ports"), &|port| {
        is_tcp(port) && ports::may_open(port, number, workload)
    }) && may_hold(rule.get("from"), &|peer| {
        !peer.get("ipBlock").is_absent() || !peer.get("namespaceSelector").is_absent()
    })
}
