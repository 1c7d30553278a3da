//! A chart that names its own object in a fixed namespace works only when it is installed there.

use super::Inputs;
use crate::finding::{Findings, rule};
use crate::model::{Node, Object};

rule!(HARDCODED_NAMESPACE = "hardcoded-namespace", Warning);
check!(Object, check);

fn check(object: &Object, inputs: &Inputs<'_>, findings: &mut Findings<'_>) {
    let Some(chart) = object.document.provenance.chart() else {
        return;
    };
    let is_binding = matches!(object.kind(), "RoleBinding" | "ClusterRoleBinding");
    let accounts = object
        .at("subjects")
        .items()
        .filter(|it| is_binding && it.get("kind").is("ServiceAccount"));
    let services = object
        .webhook_clients()
        .into_iter()
        .map(|client| ("Service", client.service()));
    for (kind, reference) in accounts
        .map(|subject| ("ServiceAccount", subject))
        .chain(services)
    {
        let node = reference.get("namespace");
        let Some((namespace, name)) = node.str().zip(reference.get("name").str()) else {
            continue;
        };
        let is_spelled_out = || {
            let is_literal =
                |own: Node<'_>| own.is(namespace) && own.located().is_some_and(|at| at.literal);
            object.document.provenance.file().text.contains(namespace)
                && chart.own_node(node).is_some_and(is_literal)
        };
        if inputs.settings.namespace.as_deref() == Some(namespace) || !is_spelled_out() {
            continue;
        }
        let mut namesakes = inputs.bundle.matching(("", kind, "", name));
        let Some(target) = namesakes
            .clone()
            .next()
            .filter(|_| namesakes.all(|it| follows_release(it, object, namespace)))
        else {
            continue;
        };
        let message = format!(
            "it names {kind} {name} in {namespace}, and the chart puts that in the release's namespace"
        );
        let finding = findings.report(HARDCODED_NAMESPACE, node, message);
        finding
            .related(target.place(), format!("the {kind}"))
            .help("write {{ .Release.Namespace }}");
    }
}

/// Whether an object of the same chart goes wherever the release does. A deployer may have put that in `fixed`.
fn follows_release(target: &Object, referrer: &Object, fixed: &str) -> bool {
    let (provenance, namespace) = (&target.document.provenance, target.at("metadata.namespace"));
    let is_placed_there = target.namespace() == fixed && fixed != "default";
    let names_release = || {
        let own = provenance
            .chart()
            .and_then(|chart| chart.own_node(namespace));
        own.is_some_and(|own| {
            own.text().contains(".Release.Namespace") || own.text().contains("include")
        })
    };
    provenance.build() == referrer.document.provenance.build()
        && !is_placed_there
        && (!namespace.exists() || names_release())
}
