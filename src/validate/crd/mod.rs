//! CustomResourceDefinitions themselves.

mod combined;
mod conversion;
mod lists;
mod names;
mod structure;
mod versions;

use super::check::{Check, field_name};
use crate::model::{Crd, Node};
use crate::validate::INVALID_CRD;

pub fn check(crd: Crd<'_>, check: &mut Check<'_, '_>) {
    let spec = crd.object.at("spec");
    if spec.is_absent() {
        check.require(spec);
        return;
    }
    names::check(crd, check);
    if !crd.is_v1beta1() {
        check.require(spec.get("scope"));
        if spec.get("preserveUnknownFields").is_true() {
            let finding = check.invalid(
                spec.get("preserveUnknownFields"),
                "is not allowed in a new v1 CRD",
            );
            finding.help("set x-kubernetes-preserve-unknown-fields in the schema instead");
        }
    }
    check.one_of(spec.get("scope"), &["Namespaced", "Cluster"]);
    versions::check(crd, check);
    conversion::check(crd, check);
}

/// Reports a schema that is not structural. `fault` follows the name of the field.
fn refuse(node: Node<'_>, fault: &str, check: &mut Check<'_, '_>) {
    check.error(INVALID_CRD, node, format!("{} {fault}", field_name(node)));
}

/// Whether a keyword has a known value that Go can tell from its absence.
fn is_set(keyword: &str, value: Node<'_>) -> bool {
    let is_flag = matches!(
        keyword,
        "nullable"
            | "uniqueItems"
            | "exclusiveMinimum"
            | "exclusiveMaximum"
            | "x-kubernetes-embedded-resource"
            | "x-kubernetes-int-or-string"
    );
    match keyword {
        _ if is_flag => value.is_true(),
        "default" | "not" | "items" | "additionalProperties" | "additionalItems" | "$ref" => {
            value.is_known()
        }
        _ if value.is_map() || value.is_list() => value.len() > 0 && !value.is_open(),
        _ => value.is_known() && !value.is_empty(),
    }
}
