//! Nothing in the repository says how a folder that no deployer reads is applied. So a fault there is a note if it comes
//! only with `kubectl apply -f` of the whole folder, or if the repository's deployers would mend it on the way.

use super::duplicate_object::DUPLICATE_OBJECT;
use super::too_large_to_apply::TOO_LARGE_TO_APPLY;
use super::{Inputs, NO_CRD, loose_patch, placeholders};
use crate::finding::{Finding, Findings, Severity};
use crate::model::variable::UNLESS_REPLACED;
use crate::project::layout;
use crate::text::closest;
use crate::validate::{MISSING_FIELD, UNKNOWN_FIELD};

/// Makes notes of such findings on an object that kcheck found by itself.
pub fn excuse_unapplied(findings: &mut Findings<'_>, inputs: &Inputs<'_>) {
    let object = findings.object;
    if object.is_deployed() {
        return;
    }

    placeholders::excuse(findings);
    excuse_own_metadata(findings);
    excuse_subjects_of_base(findings, inputs);

    let finishing = inputs.settings.finishing;
    let file_name = &object.document.provenance.file().name;
    let is_filled = finishing.fills_variables
        || layout::is_named_for_substitution(file_name)
        || !object.is_built() && layout::is_among_templates(file_name);
    for finding in &mut findings.found {
        let is_excused = object.deployer.is_none()
            && depends_on_command(finding, object.is_built())
            || is_filled && finding.notes.iter().any(|it| it == UNLESS_REPLACED);

        if is_excused && finding.severity == Severity::Warning {
            finding.level(Severity::Note);
        }
    }

    // A chart is installed by Helm, which gets none of those patches.
    if finishing.adds_fields && object.document.provenance.chart().is_none() {
        for finding in loose_patch::lacks(findings, inputs) {
            finding
                .level(Severity::Note)
                .note("nothing applies it, and a deployer's patches may complete it");
        }
    }
}

/// Many tools give their own files an `apiVersion`, a `kind` and a `metadata` with fields of their choosing. A field
/// that is like one of Kubernetes' is a slip all the same.
fn excuse_own_metadata(findings: &mut Findings<'_>) {
    let object = findings.object;
    if object.is_built() || !findings.unchecked.contains(&NO_CRD) {
        return;
    }

    for (key, value) in object.at("metadata").entries() {
        if closest(key, ["name", "namespace", "labels", "annotations", "spec"]).is_some()
            || key == "spec"
        {
            continue;
        }

        let path = object.path_of(value);
        for finding in &mut findings.found {
            if finding.rule == UNKNOWN_FIELD && finding.path == path {
                finding.downgrade("if this is meant for a cluster");
            }
        }
    }
}

/// A kustomization that sets no namespace may be a base for another repository. The `namespace` of an overlay then
/// reaches each subject that names one of the build's own ServiceAccounts.
fn excuse_subjects_of_base(findings: &mut Findings<'_>, inputs: &Inputs<'_>) {
    let binding = findings.object;
    let provenance = &binding.document.provenance;
    if binding.kind() != "ClusterRoleBinding" || !binding.is_built() || provenance.chart().is_some()
    {
        return;
    }

    for subject in binding.at("subjects").items() {
        let key = ("", "ServiceAccount", "", subject.get("name").text());
        let mut accounts = inputs.bundle.matching(key);
        if !accounts.any(|account| account.at("metadata.namespace").is_absent()) {
            continue;
        }

        let path = binding.path_of(subject.get("namespace"));
        for finding in &mut findings.found {
            if finding.rule == MISSING_FIELD && finding.path == path {
                finding.downgrade("unless an overlay elsewhere sets a namespace");
            }
        }
    }
}

fn depends_on_command(finding: &Finding, is_built: bool) -> bool {
    finding.rule == TOO_LARGE_TO_APPLY
        || finding.rule == MISSING_FIELD && finding.path.is_under("metadata.generateName")
        || finding.rule == DUPLICATE_OBJECT && !is_built && may_be_applied_apart(finding)
}

/// Whether the two definitions of an object are in two files, neither of which is a stray copy of the other.
fn may_be_applied_apart(duplicate: &Finding) -> bool {
    let own = &duplicate.place.file;

    duplicate.related.iter().all(|first| {
        let other = &first.place.file;
        own.name != other.name
            && own.text != other.text
            && !layout::is_named_as_copy(&own.name)
            && !layout::is_named_as_copy(&other.name)
    })
}
