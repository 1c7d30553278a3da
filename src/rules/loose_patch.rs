//! A patch that a script applies, or an asset that a program completes, looks like an object. What it lacks is no fault.

use super::Inputs;
use crate::finding::{Finding, Findings, Severity, Unchecked};
use crate::model::Object;
use crate::project::layout;
use crate::template::Dialect;
use crate::validate::cel::FAILED_RULE;
use crate::validate::{MISSING_FIELD, UNKNOWN_FIELD, WRONG_TYPE};

const PATCH: Unchecked = Unchecked {
    noun: "patch",
    why: "that no kustomization uses, beyond the fields that it has",
};

const ASSET: Unchecked = Unchecked {
    noun: "nameless object",
    why: "among a program's sources, beyond its field names and types",
};

const TO_DELETE: Unchecked = Unchecked {
    noun: "object",
    why: "in a list of what to delete, beyond its type and metadata",
};

const LOCAL_CONFIG: Unchecked = Unchecked {
    noun: "object",
    why: "marked as local configuration, which kustomize leaves out",
};

/// Excuses an object that kcheck found by itself, if it is applied as a patch, or is in a plain file and looks like one.
pub fn excuse_patch(findings: &mut Findings<'_>, inputs: &Inputs<'_>) {
    let object = findings.object;
    if findings.found.is_empty() {
        return;
    }

    let deployer = object.deployer.as_ref();
    let is_laid_over = deployer.is_some_and(|deployer| deployer.may_apply_as_patch(object));
    if is_laid_over || only_annotates_storage_class(object) {
        for finding in lacks(findings, inputs) {
            finding.downgrade("unless the cluster already has the rest of this object");
        }
    }
    if object.is_built() || object.is_deployed() {
        return;
    }
    if is_local_config(object) {
        findings.found.clear();
        findings.unchecked.push(LOCAL_CONFIG);
        return;
    }
    if is_listed_for_deletion(object) {
        findings
            .found
            .retain(|it| it.rule != MISSING_FIELD || it.path.is_under("metadata"));
        findings.unchecked.push(TO_DELETE);
        return;
    }

    let is_directive = |key: &str| {
        [
            "$patch",
            "$retainKeys",
            "$setElementOrder/",
            "$deleteFromPrimitiveList/",
        ]
        .iter()
        .any(|it| key.starts_with(it))
    };
    let has_directive = object
        .root()
        .descendants()
        .any(|node| node.is_key() && is_directive(node.text()));
    let file_name = &object.document.provenance.file().name;
    let is_named_so = layout::is_named_as_patch(file_name);
    let is_incomplete = findings
        .found
        .iter()
        .any(|finding| finding.rule == MISSING_FIELD);
    let is_asset = ["metadata.name", "metadata.generateName"]
        .iter()
        .all(|keys| !object.at(keys).exists())
        && layout::is_among_program_sources(file_name);
    if has_directive || is_asset || is_incomplete && (is_named_so || is_fragment(object)) {
        // A program may overwrite any value, while a patch's values are applied as they are.
        let lasting = if is_asset {
            Vec::new()
        } else {
            errors_whatever_is_added(object, inputs)
        };
        findings.found.retain(|it| {
            let lasts = [UNKNOWN_FIELD, WRONG_TYPE].contains(&it.rule)
                || lasting
                    .iter()
                    .any(|own| own.rule == it.rule && own.node == it.node);
            lasts && !it.path.keys().any(is_directive)
        });
        findings
            .unchecked
            .push(if is_asset { ASSET } else { PATCH });
    }
}

/// The errors that more fields could mend.
pub(super) fn lacks<'f>(
    findings: &'f mut Findings<'_>,
    inputs: &Inputs<'_>,
) -> Vec<&'f mut Finding> {
    let mut lacks = Vec::new();
    for finding in &mut findings.found {
        if finding.severity == Severity::Error
            && [MISSING_FIELD, FAILED_RULE].contains(&finding.rule)
        {
            lacks.push(finding);
        }
    }
    if lacks.is_empty() {
        return lacks;
    }

    for lasting in errors_whatever_is_added(findings.object, inputs) {
        lacks.retain(|it| it.rule != lasting.rule || it.node != lasting.node);
    }
    lacks
}

/// Such an object only feeds a kustomization's replacements or functions, and may have any shape.
fn is_local_config(object: &Object) -> bool {
    let mark = object.annotation("config.kubernetes.io/local-config");
    mark.is("true")
}

/// `kubectl delete -f` and Ansible's `state: absent` need only an object's type and name.
fn is_listed_for_deletion(object: &Object) -> bool {
    has_only_metadata(object)
        && layout::is_named_for_deletion(&object.document.provenance.file().name)
}

/// Whether it only annotates a class that comes with a cluster, as in choosing the default one. `kubectl apply` merges
/// that into the object that is there, while Helm refuses to take over an object of someone else's.
fn only_annotates_storage_class(object: &Object) -> bool {
    object.is("storage.k8s.io", "StorageClass")
        && object.document.provenance.chart().is_none()
        && has_only_metadata(object)
        && !object.name().is_empty()
        && !object.at("metadata.annotations").is_empty()
}

fn has_only_metadata(object: &Object) -> bool {
    let mut fields = object.root().entries();
    fields.all(|(key, _)| matches!(key, "apiVersion" | "kind" | "metadata"))
}

/// The errors of a patch that no object which it is applied to could mend.
fn errors_whatever_is_added(patch: &Object, inputs: &Inputs<'_>) -> Vec<Finding> {
    // A null deletes a field, and the target of a patch may be chosen without its name.
    let mut unknown = vec![patch.root().id()];
    for node in patch.root().descendants() {
        if !node.is_key() && (node.is_map() || node.is_list() || node.is_empty()) {
            unknown.push(node.id());
        }
    }
    for keys in ["metadata.name", "metadata.namespace"] {
        if patch.at(keys).exists() {
            unknown.push(patch.at(keys).id());
        }
    }

    let open = patch.without_values(&unknown);
    let mut errors = super::check_object(&open, inputs).found;
    errors.retain(|it| it.severity == Severity::Error && it.rule != MISSING_FIELD);
    errors
}

/// A workload that lacks one required field is a slip. One that lacks its selector, its labels and an image is not whole.
fn is_fragment(object: &Object) -> bool {
    let Some(pod) = object.pod().filter(|_| object.group() == "apps") else {
        return false;
    };

    // Terraform often renders a patch for a kustomization that it writes itself, so that no file shows the use.
    let template = object.document.provenance.template();
    if template.is_some_and(|template| template.dialect == Dialect::Terraform)
        && pod.containers().all(|it| it.get("image").is_absent())
    {
        return true;
    }

    let mut containers = pod.containers().peekable();
    object.at("spec.selector").is_absent()
        && pod.labels().is_absent()
        && (containers.peek().is_none()
            || containers.any(|container| container.get("image").is_absent()))
}
