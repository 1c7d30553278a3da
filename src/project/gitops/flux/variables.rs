//! Gathers the variables of a Flux Kustomization's `postBuild`, from the object and from the ConfigMaps and Secrets of
//! its cluster.

use crate::load::Substitution;
use crate::model::{Node, Object};
use crate::project::gitops::applied::AppliedObjects;
use crate::template::hole;

/// `None` if Flux fills in nothing.
pub fn of(kustomization: &Object, applied: &AppliedObjects) -> Option<Substitution> {
    let post_build = kustomization.at("spec.postBuild");
    if !post_build.exists() {
        return None;
    }

    let mut substitution = Substitution::default();
    for reference in post_build.get("substituteFrom").items() {
        match applied.named_by(reference, kustomization) {
            Some(found) => add_data(&mut substitution, &found.object),
            None => substitution.has_unknown_source = true,
        }
    }

    // The object's own variables win.
    for (name, value) in post_build.get("substitute").entries() {
        add(&mut substitution, name, value);
    }

    // With no variable at all, Flux does not even fill in the defaults.
    if substitution.vars.is_empty() && !substitution.has_unknown_source {
        return None;
    }
    Some(substitution)
}

fn add_data(substitution: &mut Substitution, holder: &Object) {
    for data in [holder.at("data"), holder.at("stringData")] {
        if data.is_unknown() || data.is_open() {
            substitution.has_unknown_source = true;
        }

        for (name, value) in data.entries() {
            if holder.kind() == "Secret" {
                add_unknown(substitution, name);
            } else {
                add(substitution, name, value);
            }
        }
    }
}

fn add(substitution: &mut Substitution, name: &str, value: Node<'_>) {
    if value.private().is_some() {
        add_unknown(substitution, name);
        return;
    }

    // Flux drops the line breaks of a value.
    let text = value.text().replace('\n', "");
    substitution.vars.insert(name.to_owned(), text.into());
}

/// Adds a variable whose value no report may show. A value that is never filled in cannot leak.
fn add_unknown(substitution: &mut Substitution, name: &str) {
    let marker = hole::marker(&format!("${{{name}}}"));
    substitution.vars.insert(name.to_owned(), marker.into());
}
