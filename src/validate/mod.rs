//! The API server's verdict on one object, as `kubectl apply --dry-run=server --validate=strict` would give it.

pub mod cel;
mod check;
mod crd;
mod custom;
mod described;
mod fields;
mod format;
mod holes;
mod kinds;
mod metadata;
mod repeats;
mod schema;
mod selector;
mod warnings;
mod workloads;

use crate::catalog::VersionSet;
use crate::finding::{Findings, rule};
use crate::model::{Crd, Crds, Object};
use check::Check;
pub use described::is_described;
pub use kinds::pod_security_version;

rule!(pub UNKNOWN_FIELD = "unknown-field", Error);
rule!(pub WRONG_TYPE = "wrong-type", Error);
rule!(pub MISSING_FIELD = "missing-field", Error);
rule!(pub INVALID_VALUE = "invalid-value", Error);
rule!(pub DUPLICATE_ENTRY = "duplicate-entry", Error);
rule!(INVALID_CRD = "invalid-crd", Error);

/// `versions` are the Kubernetes versions that must all accept it.
pub fn object(object: &Object, versions: VersionSet, crds: &Crds<'_>, findings: &mut Findings<'_>) {
    let mut check = Check::new(findings, versions);
    match object.api {
        Some(api) => built_in(object, api, &mut check),
        None => {
            schema::check_metadata(object, &mut check);
            metadata::check_object(object, crds, &mut check);
            custom::check_object(object, crds, &mut check);
            if let Some(schema) = crds.schema_of(object) {
                cel::check_resource(object, schema, &mut check);
            } else if crds.defining(object).is_none() {
                described::check_object(object, crds, &mut check);
            }
            warnings::check(object, &mut check);
        }
    }
}

fn built_in(object: &Object, api: &crate::catalog::Api, check: &mut Check<'_, '_>) {
    check.narrow_to(api);
    check.repeats = Crd::of(object).and_then(|crd| repeats::Repeats::within(crd.object));
    schema::check_object(object, api, check);
    if check.mistyped.is_empty() {
        return by_hand(object, check);
    }
    // Nothing follows from a value of the wrong type, and the rest is as wrong as it would be without it.
    let mistyped = std::mem::take(&mut check.mistyped);
    let masked = object.without_values(&mistyped);
    let decoding = std::mem::take(&mut check.findings.found);
    check.masked = Some(std::sync::Arc::clone(&masked.document));
    check.repeats = None;
    by_hand(&masked, check);
    let is_mistyped = |id| mistyped.binary_search(&id).is_ok();
    let lineage = |id| std::iter::successors(id, |&id| object.document.tree.parent(id));
    check
        .findings
        .found
        .retain(|finding| !lineage(finding.node).any(is_mistyped));
    check.findings.found.splice(..0, decoding);
}

/// The rules that the server has for each kind, beyond its types.
fn by_hand(object: &Object, check: &mut Check<'_, '_>) {
    metadata::check_object(object, &Crds::default(), check);
    workloads::check(object, check);
    kinds::check(object, check);
    if let Some(definition) = Crd::of(object) {
        crd::check(definition, check);
        let mut schemas: Vec<_> = definition
            .versions()
            .iter()
            .map(|version| version.schema)
            .collect();
        // Versions in v1beta1 may share one.
        schemas.dedup_by_key(|schema| schema.id());
        schemas
            .into_iter()
            .for_each(|schema| cel::check_rules(schema, check));
    }
    warnings::check(object, check);
}
