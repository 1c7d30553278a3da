//! Helm, Flux and Argo CD delete what a commit no longer has, and some objects take data with them.

use super::Inputs;
use crate::finding::{Finding, Findings, Needs, rule};
use crate::model::{Bundle, Node, Object, Path};
use crate::project::layout;
use crate::template::hole;

rule!(pub DATA_LOSS = "data-loss", Error, needs: Needs::Before);

/// The annotations and labels that tell a tool to leave an object in the cluster, each with a part of its value.
const KEEPS: [(&str, &str); 8] = [
    ("helm.sh/resource-policy", "keep"),
    // A hook is no part of its release.
    ("helm.sh/hook", ""),
    ("kustomize.toolkit.fluxcd.io/prune", "disabled"),
    ("argocd.argoproj.io/sync-options", "Prune=false"),
    ("argocd.argoproj.io/sync-options", "Prune=confirm"),
    ("kapp.k14s.io/delete-strategy", "orphan"),
    ("cli-utils.sigs.k8s.io/on-remove", "keep"),
    ("client.lifecycle.config.k8s.io/deletion", "detach"),
];

const KINDS: [(&str, &str); 4] = [
    ("", "PersistentVolumeClaim"),
    ("", "Namespace"),
    ("apiextensions.k8s.io", "CustomResourceDefinition"),
    ("apps", "StatefulSet"),
];

/// `has_moved` says whether another unit has gained an object.
pub fn check(
    before: &Bundle,
    inputs: &Inputs<'_>,
    has_moved: &dyn Fn(&Object) -> bool,
) -> Vec<Finding> {
    let stored = KINDS
        .into_iter()
        .flat_map(|(group, kind)| before.of_kind(group, kind));
    let mut findings: Vec<Finding> = Vec::new();
    for old in stored.filter(|old| !is_kept(old) && !is_in_crds_folder(old)) {
        // An object whose deployer was switched off is still among the inputs, although Flux has pruned it.
        let still_counts =
            |new: &&Object| new.deployer.is_none() || new.is_deployed() || preserves(new, old);
        let mut namesakes = inputs
            .bundle
            .matching(old.identity.key())
            .filter(still_counts);
        let mut finding = match namesakes.clone().next() {
            Some(new)
                if namesakes.all(is_in_crds_folder)
                    && old.document.provenance.chart().is_some() =>
            {
                left_the_release(old, new)
            }
            None if inputs.is_whole() && !has_moved(old) => {
                match removed(old, before, inputs.bundle) {
                    Some(finding) => finding,
                    None => continue,
                }
            }
            _ => continue,
        };
        finding.causes = vec![Path::default()];
        let file = &old.document.provenance.file().name;
        if inputs.settings.is_found && !old.is_deployed() && layout::is_example(file) {
            finding.downgrade("if this example is deployed");
        }
        // The forms of a template are one object.
        if findings.last().is_none_or(|last| {
            last.full_message() != finding.full_message() || last.object != finding.object
        }) {
            findings.push(finding);
        }
    }
    findings
}

/// Whether a cluster that had `old` still gets it, given `new` with the same name. Flux prunes what it no longer
/// applies, although the file may still be in the repository.
pub fn preserves(new: &Object, old: &Object) -> bool {
    let was_pruned = old.is_deployed() && old.deployer.as_ref().is_some_and(|it| it.prunes());
    !was_pruned || new.is_deployed()
}

fn is_kept(old: &Object) -> bool {
    let says = |mark: Node<'_>, value: &str| {
        mark.exists() && (mark.is_unknown() || mark.text().contains(value))
    };
    let marks = ["metadata.annotations", "metadata.labels"].map(|keys| old.at(keys));
    KEEPS
        .iter()
        .any(|(key, value)| marks.iter().any(|marks| says(marks.get(key), value)))
}

/// Helm installs these once, and never upgrades or deletes them.
fn is_in_crds_folder(object: &Object) -> bool {
    object.document.provenance.is_in_crds_folder()
}

fn how_to_keep(old: &Object) -> String {
    let mark = match old.document.provenance.chart() {
        Some(_) => "helm.sh/resource-policy: keep",
        None => {
            "kustomize.toolkit.fluxcd.io/prune: disabled, or argocd.argoproj.io/sync-options: Prune=false"
        }
    };
    format!("keep it as it was, or first deploy it with the annotation {mark}")
}

fn left_the_release(old: &Object, new: &Object) -> Finding {
    let kind = old.at("spec.names.kind").text();
    let message =
        format!("it moved from templates/ to crds/, so an upgrade deletes it and every {kind}");
    let mut findings = Findings::new(new);
    findings
        .report(DATA_LOSS, new.root(), message)
        .related(old.place(), "before")
        .help(how_to_keep(old))
        .clone()
}

fn removed(old: &Object, before: &Bundle, now: &Bundle) -> Option<Finding> {
    let fresh = now
        .of_kind(old.group(), old.kind())
        .filter(|new| before.find(new.identity.key()).is_none());
    let successor = fresh.into_iter().find(|new| succeeds(old, new));
    let loss = match old.kind() {
        "PersistentVolumeClaim" => "its volume's data".to_owned(),
        "Namespace" => "all that is in it".to_owned(),
        "CustomResourceDefinition" => format!("every {}", old.at("spec.names.kind").text()),
        _ if old.at("spec.volumeClaimTemplates").len() == 0 => return None,
        _ if old
            .at("spec.persistentVolumeClaimRetentionPolicy.whenDeleted")
            .is("Delete") =>
        {
            "its claims".to_owned()
        }
        _ => {
            return successor
                .filter(|new| {
                    claim_stems(old) != claim_stems(new) || old.namespace() != new.namespace()
                })
                .map(|new| starts_empty(old, new));
        }
    };
    let (object, node) = successor.map_or((old, old.root()), |new| (new, renamed_part(old, new)));
    let message = match successor {
        Some(_) => format!(
            "it was {}, which is now deleted with {loss}",
            hole::display(&old.identity.to_string())
        ),
        None => format!("it was removed, and is deleted with {loss}"),
    };
    let mut findings = Findings::new(object);
    let finding = findings
        .report(DATA_LOSS, node, message)
        .help(how_to_keep(old));
    successor
        .iter()
        .for_each(|_| _ = finding.related(old.at("metadata.name").place(), "before"));
    findings.found.pop()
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
