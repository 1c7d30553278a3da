//! What an object names should be among the inputs, unless Kubernetes or a known controller creates it.
//!
//! The paths that the user names are taken as the whole. In a unit that kcheck found by itself, the target may well be
//! made elsewhere. There it is missed only if all of the cluster is known, or if something shows the name to be a slip.

use std::path::Path;

use foldhash::HashSet;

use super::graph::{self, Absence, Reference};
use super::injector::{self, Injector};
use super::slips::{self, NearName};
use super::{Inputs, missing_key, platform, suppliers, unseen};
use crate::catalog;
use crate::finding::{Finding, Findings, Severity, Unchecked, rule};
use crate::model::certificate::CaBundle;
use crate::model::{Object, Tool, variable};
use crate::template::hole;

rule!(pub DANGLING_REFERENCE = "dangling-reference", Warning);
check!(Object, check);

const MADE_ELSEWHERE: Unchecked = Unchecked {
    noun: "reference",
    why: "to what may be made elsewhere",
};

/// The kinds that a cluster's owners tend to provide for all.
const SHARED: [&str; 8] = [
    "AppProject",
    "ClusterSecretStore",
    "SecretStore",
    "Middleware",
    "Gateway",
    "ClusterIssuer",
    "ClusterTriggerAuthentication",
    "PersistentVolume",
];

/// The kinds of one group that are taken for each other.
const CONFUSED: [[&str; 2]; 5] = [
    ["SecretStore", "ClusterSecretStore"],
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
        } else if !inputs.settings.partial
            && !suppliers::supplies(inputs, kind, namespace, name)
            && reported.insert((kind, namespace, name))
        {
            if inputs.settings.is_found {
                judge_in_unit(&reference, inputs, findings);
            } else if inputs.is_whole() && is_missed_in_paths(&reference, inputs) {
                report(&reference, inputs, findings);
            }
        }
    }
    check_injection(object, inputs, findings);
}

/// Whether to report a reference that leads nowhere in the paths that the user names.
fn is_missed_in_paths(reference: &Reference<'_>, inputs: &Inputs<'_>) -> bool {
    is_missed(reference, inputs)
        && (reference.link.absence != Absence::IfSlip
            || slips::near_name(reference, inputs).is_some())
}

/// Judges a reference that leads nowhere in a unit that kcheck found by itself.
fn judge_in_unit(reference: &Reference<'_>, inputs: &Inputs<'_>, findings: &mut Findings<'_>) {
    // A Kustomization that leads to nothing shows too little of a cluster, and may be an app that was left behind.
    let is_part = !inputs.is_cluster() || !inputs.has_deployed_objects();
    if is_part && inputs.surroundings.has_target(reference) {
        return;
    }
    if inputs.is_whole()
        && reference.link.absence != Absence::IfPodsHaveAnother
        && let Some(old) = former_target(reference, inputs)
    {
        let place = old.at("metadata.name").place();
        report(reference, inputs, findings).related(place, "it was here before this change");
        return;
    }
    if !is_missed(reference, inputs) {
        return;
    }

    // A Secret that is left out is most often a sample of one that is made by hand.
    if reference.kind != "Secret"
        && inputs.is_whole()
        && let Some(unlisted) = inputs.surroundings.unlisted_target(reference)
    {
        report(reference, inputs, findings)
            .related(
                unlisted.at("metadata.name").place(),
                "no kustomization lists this file",
            )
            .help("add its file to the kustomization's resources");
    } else if let Some(near) = near_name(reference, inputs) {
        let finding = report(reference, inputs, findings);
        finding.help(format!("did you mean {}?", hole::display(&near.name)));
        if let Some(object) = near.object {
            finding.related(object.at("metadata.name").place(), "it comes from here");
        }
    } else if reference.link.absence == Absence::IfSlip {
        findings.unchecked.push(MADE_ELSEWHERE);
    } else if inputs.is_whole() && is_mistaken(reference, inputs) {
        report(reference, inputs, findings);
    } else if let Some(target) = left_out_of_cluster(reference, inputs) {
        report(reference, inputs, findings)
            .related(
                target.at("metadata.name").place(),
                "this cluster does not get it",
            )
            .help("deploy it to this cluster, or remove the reference");
    } else if let Some(target) = left_out_of_overlay(reference, inputs) {
        report(reference, inputs, findings)
            .related(
                target.at("metadata.name").place(),
                "the other overlays of this base have it",
            )
            .help("add it to this overlay too");
    } else if is_new_and_nowhere(reference, inputs) {
        report(reference, inputs, findings).help("add it to this repository, or mend the name");
    } else if !is_all_known(reference, inputs) {
        findings.unchecked.push(MADE_ELSEWHERE);
    } else if is_likely_made_by_hand(reference, inputs) {
        report(reference, inputs, findings).level(Severity::Note);
    } else {
        report(reference, inputs, findings);
    }
}

/// The Flux object of that name which the repository has, and does not give to this cluster. What another repository
/// deploys is then unlikely to be the one that is meant.
fn left_out_of_cluster<'a>(reference: &Reference<'_>, inputs: &Inputs<'a>) -> Option<&'a Object> {
    let (group, kind, _, name) = reference.key();
    if !unseen::is_flux_kind(kind) || !inputs.is_cluster() || !inputs.is_whole() {
        return None;
    }

    let mut written = inputs.surroundings.written(group, kind).into_iter();
    written.find(|object| object.name() == name && gets_neighbour(object, inputs))
}

/// Whether the change is the first to name a Flux object, and the repository has others of that kind but not this one.
/// What was not rendered could make it, but a release's source is far more often forgotten.
fn is_new_and_nowhere(reference: &Reference<'_>, inputs: &Inputs<'_>) -> bool {
    let (group, kind, _, name) = reference.key();
    if !unseen::is_flux_kind(kind)
        || !inputs.is_cluster()
        || !inputs.surroundings.is_newly_named(kind, name)
    {
        return false;
    }

    let written = inputs.surroundings.written(group, kind);
    let may_be_it = |object: &&Object| variable::may_equal(object.name(), name);
    !written.is_empty() && !written.iter().any(may_be_it)
}

/// Whether the cluster gets an object of the same kind from this one's folder, or from a folder beside that. If not,
/// the object may be another cluster's, or reach this one by a way that was not followed.
fn gets_neighbour(object: &Object, inputs: &Inputs<'_>) -> bool {
    let file = object.place().file;
    let area = Path::new(&file.name).ancestors().take(3).last();

    let mut of_kind = inputs.bundle.of_kind(object.group(), object.kind());
    area.is_some_and(|area| of_kind.any(|it| Path::new(&it.place().file.name).starts_with(area)))
}

/// The ConfigMap that a base leaves to its overlays, if all the others have it.
fn left_out_of_overlay<'a>(reference: &Reference<'_>, inputs: &Inputs<'a>) -> Option<&'a Object> {
    if reference.kind != "ConfigMap" || reference.from.document.provenance.chart().is_some() {
        return None;
    }
    inputs.surroundings.target_in_siblings(reference)
}

fn former_target<'a>(reference: &Reference<'_>, inputs: &Inputs<'a>) -> Option<&'a Object> {
    let of_this_name = inputs.surroundings.earlier_target(reference);
    of_this_name.or_else(|| inputs.surroundings.lost_target(reference, inputs.bundle))
}

fn near_name<'a>(reference: &Reference<'_>, inputs: &Inputs<'a>) -> Option<NearName<'a>> {
    let in_unit = slips::near_name(reference, inputs);
    if in_unit.is_some() || inputs.is_cluster() {
        return in_unit;
    }
    slips::near_name_elsewhere(reference, inputs)
}

/// Whether the target is at hand, and the reference has its kind, its namespace or all of its name wrong.
fn is_mistaken(reference: &Reference<'_>, inputs: &Inputs<'_>) -> bool {
    reference.link.absence == Absence::IfPodsHaveAnother
        || of_confused_kind(reference, inputs).is_some()
        || slips::misplaced(reference, inputs).is_some()
}

/// Whether kcheck has seen all that could make the target.
fn is_all_known(reference: &Reference<'_>, inputs: &Inputs<'_>) -> bool {
    let (_, kind, namespace, name) = reference.key();

    if !inputs.is_cluster()
        || !inputs.is_whole()
        || inputs.unseen().may_make(kind, namespace, reference.from)
    {
        return false;
    }

    // Nothing says which other Applications share a cluster with one that no deployer applies.
    if is_of_top_application(reference.from) && inputs.surroundings.has_target(reference) {
        return false;
    }

    let may_be_made = platform::is_own_namespace(namespace) || inputs.operated().may_make(name);
    unseen::is_flux_kind(kind) || !may_be_made
}

fn is_of_top_application(object: &Object) -> bool {
    let Some(deployer) = &object.deployer else {
        return false;
    };

    let definition = deployer.definition.as_ref();
    deployer.tool == Tool::ArgoApplication && definition.is_some_and(|it| it.deployer.is_none())
}

/// Whether the target is a Secret, in a cluster whose Secrets are kept out of the repository. Likewise for what a remote
/// chart is told to use, such as an existing claim, if the repository itself writes nothing of that kind.
fn is_likely_made_by_hand(reference: &Reference<'_>, inputs: &Inputs<'_>) -> bool {
    if reference.kind != "Secret" {
        let mut of_kind = inputs.bundle.of_kind(reference.group, reference.kind);
        return reference.from.is_foreign() && of_kind.all(Object::is_foreign);
    }

    let secrets = inputs.bundle.of_kind("", "Secret");
    let written = secrets.filter(|secret| !secret.is_foreign());
    let supplied = inputs.suppliers().of_kind("Secret").map(|(_, it)| it);
    !written
        .chain(supplied)
        .any(|it| it.namespace() == reference.namespace)
}

/// Whether the inputs are where one would expect the target to be.
fn is_missed(reference: &Reference<'_>, inputs: &Inputs<'_>) -> bool {
    let Reference {
        group, kind, link, ..
    } = *reference;
    if kind == "ServiceAccount" && platform::binds_optional_accounts(reference.from) {
        return false;
    }

    let is_foreign = group != link.group && !catalog::is_builtin_group(group);
    if is_foreign || SHARED.contains(&kind) {
        let mut others = inputs.bundle.of_kind(group, kind).take(32);
        return others.any(|it| inputs.are_together(reference.from, it))
            || of_confused_kind(reference, inputs).is_some();
    }
    match link.absence {
        Absence::UnlessOperated => !inputs.operated().may_make(reference.name.text()),
        Absence::IfPodsHaveAnother => headless_service(reference.from, inputs).is_some(),
        Absence::Reported | Absence::IfSlip | Absence::Ignored => true,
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

fn report<'f>(
    reference: &Reference<'_>,
    inputs: &Inputs<'_>,
    findings: &'f mut Findings<'_>,
) -> &'f mut Finding {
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
    finding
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
