//! A patch that a script applies, or an asset that a program completes, looks like an object. What it lacks is no fault.

use crate::finding::{Findings, Unchecked};
use crate::model::Object;
use crate::project::layout;
use crate::validate::{MISSING_FIELD, UNKNOWN_FIELD, WRONG_TYPE};

const PATCH: Unchecked = Unchecked {
    noun: "patch",
    why: "that no kustomization uses, beyond its field names and types",
};

const ASSET: Unchecked = Unchecked {
    noun: "nameless object",
    why: "among a program's sources, beyond its field names and types",
};

/// Excuses an object in a plain file that kcheck found by itself, if it looks like a patch and not a whole object.
pub fn excuse_patch(findings: &mut Findings<'_>) {
    let object = findings.object;
    if findings.found.is_empty() || object.document.provenance.build().is_some() {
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
        findings.found.retain(|it| {
            [UNKNOWN_FIELD, WRONG_TYPE].contains(&it.rule) && !it.path.keys().any(is_directive)
        });
        findings
            .unchecked
            .push(if is_asset { ASSET } else { PATCH });
    }
}

/// A workload that lacks one required field is a slip. One that lacks its selector, its labels and an image is not whole.
fn is_fragment(object: &Object) -> bool {
    let Some(pod) = object.pod().filter(|_| object.group() == "apps") else {
        return false;
    };
    let mut containers = pod.containers().peekable();
    object.at("spec.selector").is_absent()
        && pod.labels().is_absent()
        && (containers.peek().is_none()
            || containers.any(|container| container.get("image").is_absent()))
}
