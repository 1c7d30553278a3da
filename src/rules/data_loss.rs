//! Some objects take data with them when they are deleted. `deletion.rs` says whether a commit deletes one.

use super::Inputs;
use super::deletion::{AllUnits, Cause, Deletion, UnitChange, is_marked_to_stay};
use crate::diff::whole_object;
use crate::finding::{Change, Finding, Findings, Needs, rule};
use crate::model::{Node, Object, Path, Tool};
use crate::project::layout;
use crate::template::hole;

rule!(pub DATA_LOSS = "data-loss", Error, needs: Needs::Before);

const KINDS: [(&str, &str); 4] = [
    ("", "PersistentVolumeClaim"),
    ("", "Namespace"),
    ("apiextensions.k8s.io", "CustomResourceDefinition"),
    ("apps", "StatefulSet"),
];

/// The data that a unit loses. `is_unread` says whether an old object's file is still there, and was not read.
pub fn check<'a>(
    unit: UnitChange<'a>,
    all_units: &AllUnits<'a>,
    inputs: &Inputs<'_>,
    is_unread: &dyn Fn(&Object) -> bool,
) -> Vec<Finding> {
    let mut findings: Vec<Finding> = Vec::new();

    for (group, kind) in KINDS {
        for old in unit.before.of_kind(group, kind) {
            let Some(mut finding) = judge(old, unit, all_units) else {
                continue;
            };
            if is_unread(old) || (!old.is_deployed() && all_units.is_judged_as_deployed(old)) {
                continue;
            }

            finding.causes = vec![Path::default()];
            finding.changes = vec![whole_object(Change::Removed, old)];

            let file = &old.document.provenance.file().name;
            if inputs.settings.is_found && !old.is_deployed() && layout::is_example(file) {
                finding.downgrade("if this example is deployed");
            }

            // The forms of a template are one object.
            let is_repeat = findings.last().is_some_and(|last| {
                last.full_message() == finding.full_message() && last.object == finding.object
            });
            if !is_repeat {
                findings.push(finding);
            }
        }
    }
    findings
}

/// What goes with an object when it is deleted, if it holds data.
pub(super) fn data_of(object: &Object) -> Option<String> {
    if !KINDS.contains(&(object.group(), object.kind())) {
        return None;
    }

    let policy = object.at("spec.persistentVolumeClaimRetentionPolicy.whenDeleted");
    match object.kind() {
        "PersistentVolumeClaim" => Some("its volume's data".to_owned()),
        "Namespace" => Some("all that is in it".to_owned()),
        "CustomResourceDefinition" => {
            Some(format!("every {}", object.at("spec.names.kind").text()))
        }
        _ if has_claims(object) && policy.is("Delete") => Some("its claims".to_owned()),
        _ => None,
    }
}

fn has_claims(set: &Object) -> bool {
    set.at("spec.volumeClaimTemplates").len() > 0
}

fn judge<'a>(old: &Object, unit: UnitChange<'a>, all_units: &AllUnits<'a>) -> Option<Finding> {
    let Some(data) = data_of(old) else {
        return claims_left_behind(old, unit, all_units);
    };
    let deletion = all_units.deletion(unit, old)?;

    let mut finding = deleted(old, &data, &deletion, unit);
    finding.help(how_to_keep(old, deletion.cause));
    if deletion.is_on_request {
        match old.deployer.as_ref().map(|deployer| deployer.tool) {
            Some(Tool::HelmfileRelease) => finding.downgrade("once the release is uninstalled"),
            _ => finding.downgrade("at the next sync that prunes"),
        };
    }
    Some(finding)
}

fn deleted(old: &Object, data: &str, deletion: &Deletion, unit: UnitChange<'_>) -> Finding {
    let deployer = old.deployer.as_ref();
    let deployer_name = deployer.map_or("", |deployer| &deployer.name);

    let message = match deletion.cause {
        Cause::Pruned => return pruned(old, data, unit),
        Cause::DeployerRemoved => {
            format!("{deployer_name} is removed or renamed, which deletes it with {data}")
        }
        Cause::Reinstalled => format!(
            "{deployer_name} has a new release name or namespace, so Flux uninstalls it, which deletes this with {data}"
        ),
    };

    let mut finding = finding_at(old, old.root(), message);
    if let Some(definition) = deployer.and_then(|deployer| deployer.definition.as_ref()) {
        finding.related(definition.at("metadata.name").place(), "this applied it");
    }
    finding
}

fn pruned(old: &Object, data: &str, unit: UnitChange<'_>) -> Finding {
    let mut namesakes = unit.now.matching(old.identity.key());
    if let Some(new) = namesakes.find(|new| new.document.provenance.is_in_crds_folder()) {
        let message =
            format!("it moved from templates/ to crds/, so an upgrade deletes it and {data}");
        let mut finding = finding_at(new, new.root(), message);
        finding.related(old.place(), "before");
        return finding;
    }

    let Some(new) = successor(old, unit) else {
        let message = format!("it was removed, and is deleted with {data}");
        return finding_at(old, old.root(), message);
    };

    let message = format!("it was {}, which is now deleted with {data}", old.identity);
    let mut finding = finding_at(new, renamed_part(old, new), message);
    finding.related(old.at("metadata.name").place(), "before");
    finding
}

fn finding_at(object: &Object, node: Node<'_>, message: String) -> Finding {
    let mut findings = Findings::new(object);
    findings.report(DATA_LOSS, node, message).clone()
}

fn how_to_keep(old: &Object, cause: Cause) -> String {
    let tool = old.deployer.as_ref().map(|deployer| deployer.tool);
    let is_from_chart = old.document.provenance.chart().is_some();

    let mark = match tool {
        Some(Tool::FluxKustomization) => "kustomize.toolkit.fluxcd.io/prune: disabled",
        Some(Tool::ArgoApplication) if cause == Cause::Pruned => {
            "argocd.argoproj.io/sync-options: Prune=false"
        }
        Some(Tool::ArgoApplication) => "argocd.argoproj.io/sync-options: Delete=false",
        None if !is_from_chart => {
            "kustomize.toolkit.fluxcd.io/prune: disabled, or argocd.argoproj.io/sync-options: Prune=false"
        }
        Some(Tool::FluxHelmRelease | Tool::HelmfileRelease) | None => {
            "helm.sh/resource-policy: keep"
        }
    };
    format!("keep it as it was, or first deploy it with the annotation {mark}")
}

/// A StatefulSet under a new name makes new claims, whether or not the old set is deleted.
fn claims_left_behind<'a>(
    old: &Object,
    unit: UnitChange<'a>,
    all_units: &AllUnits<'a>,
) -> Option<Finding> {
    let is_switched_off = old.deployer.is_some() && !old.is_deployed();
    if !has_claims(old) || is_switched_off || is_marked_to_stay(old) {
        return None;
    }
    if all_units.heir(unit, old).is_some() {
        return None;
    }
    if !old.is_deployed() && (unit.unseen.may_hold(old) || all_units.has_moved(old)) {
        return None;
    }

    let new = successor(old, unit)?;
    if claim_stems(old) == claim_stems(new) && old.namespace() == new.namespace() {
        return None;
    }
    Some(starts_empty(old, new))
}

/// The object that is new to the unit, and is the old one under another name or namespace.
fn successor<'a>(old: &'a Object, unit: UnitChange<'a>) -> Option<&'a Object> {
    let mut of_kind = unit.now.of_kind(old.group(), old.kind());
    of_kind.find(|new| unit.before.find(new.identity.key()).is_none() && succeeds(old, new))
}

fn renamed_part<'a>(old: &Object, new: &'a Object) -> Node<'a> {
    new.at(if old.name() == new.name() {
        "metadata.namespace"
    } else {
        "metadata.name"
    })
}

/// Whether a new object is the old one under another name or namespace.
fn succeeds(old: &Object, new: &Object) -> bool {
    let is_same =
        |keys| old.at(keys).exists() && old.at(keys).fingerprint() == new.at(keys).fingerprint();
    let image = |object: &Object| {
        let first = object.pod()?.containers().next()?.get("image").text();
        first
            .rsplit('/')
            .next()?
            .split([':', '@'])
            .next()
            .map(str::to_owned)
    };
    match old.kind() {
        "StatefulSet" => {
            new.at("spec.volumeClaimTemplates").len() > 0
                && (is_same("spec.selector")
                    || is_same("spec.serviceName")
                    || image(old) == image(new))
        }
        "PersistentVolumeClaim" => old.name() == new.name() || is_same("spec"),
        "Namespace" => old.name().contains(new.name()) || new.name().contains(old.name()),
        _ => is_same("spec.names.kind"),
    }
}

/// A StatefulSet's claims are named by these and the number of a pod.
fn claim_stems(set: &Object) -> Vec<String> {
    let templates = set.at("spec.volumeClaimTemplates").items();
    templates
        .map(|template| format!("{}-{}", template.at("metadata.name").text(), set.name()))
        .collect()
}

fn starts_empty(old: &Object, new: &Object) -> Finding {
    let claim = claim_stems(old).into_iter().next().unwrap_or_default();
    let message = format!(
        "it was {}, so it starts on empty volumes, and its data stays in {claim}-0",
        old.identity
    );
    let mut findings = Findings::new(new);
    let finding = findings.report(DATA_LOSS, renamed_part(old, new), hole::display(&message));
    finding.related(old.at("metadata.name").place(), "before");
    finding
        .help("keep the old name, or first bind each old volume to a claim with the new one")
        .clone()
}
