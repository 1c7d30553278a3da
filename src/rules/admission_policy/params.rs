//! Finds the objects that a binding gives its policy as `params`.

use super::super::Inputs;
use super::bindings::Bound;
use super::matching::{known_text, selects};
use super::subject::{admitted, home_of};
use crate::model::Object;
use crate::validate::cel::Home;

pub enum Params<'a> {
    /// The policy takes none, or the binding names none, and `params` is null.
    Unused,
    /// The policy must hold for each.
    Found(Vec<&'a Object>),
    /// None is among the inputs.
    Missing,
    Unknown,
}

/// `home` is where the object that is admitted goes.
pub fn find<'a>(bound: &Bound<'a>, home: Home<'_>, inputs: &'a Inputs<'_>) -> Params<'a> {
    let kind = bound.policy.at("spec.paramKind");
    let reference = bound.binding.at("spec.paramRef");
    if kind.is_absent() || reference.is_absent() {
        return Params::Unused;
    }

    match candidates(bound, home, inputs) {
        Some(found) if found.is_empty() => Params::Missing,
        Some(found) => Params::Found(found),
        None => Params::Unknown,
    }
}

fn candidates<'a>(
    bound: &Bound<'a>,
    home: Home<'_>,
    inputs: &'a Inputs<'_>,
) -> Option<Vec<&'a Object>> {
    let api_version = known_text(bound.policy.at("spec.paramKind.apiVersion"))?;
    let kind = known_text(bound.policy.at("spec.paramKind.kind"))?;
    let group = api_version.rsplit_once('/').map_or("", |(group, _)| group);

    let reference = bound.binding.at("spec.paramRef");
    let name = reference.get("name");
    let wanted_home = match reference.get("namespace") {
        namespace if namespace.is_empty() => home,
        namespace => Home::Named(known_text(namespace)?),
    };

    let mut found: Vec<&Object> = Vec::new();
    for candidate in inputs.bundle.of_kind(group, kind) {
        let is_meant = if name.is_empty() {
            selects(reference.get("selector"), &admitted(candidate, inputs))?
        } else {
            known_text(name)? == known_text(candidate.at("metadata.name"))?
        };
        if !is_meant || !inputs.are_together(bound.binding, candidate) {
            continue;
        }

        match (home_of(candidate, inputs), wanted_home) {
            (Home::Named(own), Home::Named(wanted)) if own != wanted => continue,
            (Home::Named(_), Home::Named(_)) | (Home::Cluster, _) => {}
            // A kind with no CRD at hand, named with no namespace on either side.
            (Home::Unknown, _) if reference.get("namespace").is_empty() => {}
            _ => return None,
        }

        // Of two copies of one object, either may be the one that the cluster has.
        let is_copy = found.iter().any(|it| it.identity == candidate.identity);
        if is_copy || candidate.identity.api_version != api_version {
            return None;
        }
        found.push(candidate);
    }
    Some(found)
}
