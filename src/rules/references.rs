//! What an object names should be among the inputs, unless Kubernetes or a known controller creates it.

use foldhash::HashSet;

use super::graph::{self, Absence, Reference};
use super::injector::{self, Injector};
use super::{Inputs, missing_key, suppliers};
use crate::catalog;
use crate::finding::{Findings, rule};
use crate::model::Object;
use crate::model::certificate::CaBundle;
use crate::template::hole;

rule!(DANGLING_REFERENCE = "dangling-reference", Warning);
check!(Object, check);

/// The kinds that a cluster's owners tend to provide for all.
const SHARED: [&str; 4] = [
    "Gateway",
    "ClusterIssuer",
    "ClusterTriggerAuthentication",
    "PersistentVolume",
];

/// The kinds of one group that are taken for each other.
const CONFUSED: [[&str; 2]; 4] = [
    ["Issuer", "ClusterIssuer"],
    ["Deployment", "StatefulSet"],
    ["Role", "ClusterRole"],
    ["TriggerAuthentication", "ClusterTriggerAuthentication"],
];

fn check(object: &Object, inputs: &Inputs<'_>, findings: &mut Findings<'_>) {
    let mut reported = HashSet::default();
    for reference in graph::references(object) {
        let (
            Reference {
                kind, namespace, ..
            },
            name,
        ) = (reference, reference.name.text());
        if reference.is_optional
            || reference.link.absence == Absence::Ignored
            || !reference.is_judged()
        {
            continue;
        }
        let targets = reference.targets(inputs);
        if !targets.is_empty() {
            missing_key::check_keys(&reference, &targets, inputs, findings);
        } else if inputs.is_whole()
            && !suppliers::supplies(inputs, kind, namespace, name)
            && is_missed(&reference, inputs)
            && reported.insert((kind, namespace, name))
        {
            report(&reference, inputs, findings);
        }
    }
    check_injection(object, inputs, findings);
}

/// Whether the inputs are where one would expect the target to be.
fn is_missed(reference: &Reference<'_>, inputs: &Inputs<'_>) -> bool {
    let Reference {
        group, kind, link, ..
    } = *reference;
    let is_foreign = group != link.group && !catalog::is_builtin_group(group);
    if is_foreign || SHARED.contains(&kind) {
        let mut others = inputs.bundle.of_kind(group, kind).take(32);
        return others.any(|it| inputs.are_together(reference.from, it))
            || of_confused_kind(reference, inputs).is_some();
    }
    match link.absence {
        Absence::UnlessOperated => !inputs.operated().may_make(reference.name.text()),
        Absence::IfPodsHaveAnother => headless_service(reference.from, inputs).is_some(),
        Absence::Reported | Absence::Ignored => true,
    }
}

fn of_confused_kind<'a>(reference: &Reference<'_>, inputs: &Inputs<'a>) -> Option<&'a Object> {
    let pair = CONFUSED
        .iter()
        .find(|pair| pair.contains(&reference.kind))?;
    let kind = pair.iter().find(|kind| **kind != reference.kind)?;
    Reference { kind, ..*reference }.target(inputs)
}

fn headless_service<'a>(workload: &Object, inputs: &Inputs<'a>) -> Option<&'a Object> {
    inputs
        .watchers(workload, "Service")
        .into_iter()
        .find(|service| service.at("spec.clusterIP").is("None"))
}

fn report(reference: &Reference<'_>, inputs: &Inputs<'_>, findings: &mut Findings<'_>) {
    let (
        Reference {
            kind, namespace, ..
        },
        name,
    ) = (reference, reference.name.text());
    let shown = if namespace.is_empty() {
        name.to_owned()
    } else {
        format!("{namespace}/{name}")
    };
    let message = format!("{kind} {} is not among the inputs", hole::display(&shown));
    let finding = findings.report(DANGLING_REFERENCE, reference.name, message);
    finding.help("add it, or pass --partial if it is created elsewhere");
    if let Some(other) = (Reference {
        namespace: "",
        ..*reference
    })
    .target(inputs)
    {
        finding.related(
            other.at("metadata.namespace").place(),
            "one of that name is in another namespace",
        );
    } else if let Some(other) = of_confused_kind(reference, inputs) {
        finding.related(
            other.at("kind").place(),
            "one of that name is of another kind",
        );
    } else if reference.link.absence == Absence::IfPodsHaveAnother
        && let Some(service) = headless_service(reference.from, inputs)
    {
        finding.related(
            service.at("metadata.name").place(),
            "this headless Service selects the pods",
        );
        finding.help("name that Service, or the pods get no DNS names");
    }
}

fn check_injection(object: &Object, inputs: &Inputs<'_>, findings: &mut Findings<'_>) {
    let clients = object.webhook_clients();
    if clients
        .iter()
        .any(|client| client.ca_bundle().is_empty() && client.service().exists())
        && let Injector::Ignored(annotation, why) = injector::of(object, inputs)
        && !annotation.is("false")
    {
        findings
            .report(
                DANGLING_REFERENCE,
                annotation,
                format!("no CA is injected: {why}"),
            )
            .help("mend the annotation, or set caBundle");
    }
    // With a placeholder, `invalid-ca-bundle` says this and more.
    if clients.iter().any(|client| client.ca_bundle().is_empty())
        && let Injector::LacksCertificate(annotation) = injector::of(object, inputs)
        && !clients
            .iter()
            .any(|client| matches!(CaBundle::read(client.ca_bundle()), CaBundle::Placeholder(_)))
    {
        findings
            .report(
                DANGLING_REFERENCE,
                annotation,
                format!("Certificate {} is not among the inputs, so no CA is injected", annotation.text()),
            )
            .help("name a Certificate as namespace/name, or pass --partial if it is created elsewhere");
    }
}
