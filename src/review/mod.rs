//! Says in words what a comparison's differences do. Each difference is behind at least one line.

mod bindings;
mod ca_bundles;
mod crd_fields;
mod crd_versions;
mod environment;
mod facts;
mod flags;
mod images;
mod objects;
mod privileges;
mod rest;
mod roles;
mod texts;
mod transition;
mod webhooks;

use rayon::prelude::*;

use crate::finding::Line;
use crate::model::{Bundle, Crds};
use crate::rules::Inputs;
use crate::settings::Settings;
use bindings::NewRoles;
pub use transition::Transition;

/// `new` is the bundle that the transitions lead to.
pub fn lines(mut transitions: Vec<Transition<'_>>, new: &Bundle, settings: &Settings) -> Vec<Line> {
    let crds = Crds::new(&[new]);
    let inputs = Inputs::new(new, &crds, settings);
    transitions.sort_by_cached_key(|transition| transition.object().identity.to_string());
    let new_roles = NewRoles::among(&transitions);
    transitions
        .par_iter_mut()
        .filter(|transition| !new_roles.tells_of(transition))
        .for_each(|transition| {
            objects::tell_changed(transition, &inputs);
            // The earlier ones have the first choice of the differences.
            if transition.is_crd() {
                crd_versions::tell(transition);
                crd_fields::tell(transition);
            } else {
                images::tell(transition);
                roles::tell(
                    transition,
                    transition
                        .newcomer()
                        .and_then(|role| new_roles.holders(role)),
                );
                bindings::tell(transition, new);
                privileges::tell(transition);
                webhooks::tell(transition);
                texts::tell(transition);
                flags::tell(transition);
                environment::tell(transition);
            }
            ca_bundles::tell(transition);
            if transition.is_whole() {
                objects::tell_whole(transition);
            }
        });
    let rest = rest::lines(&transitions);
    let mut lines = facts::merge(
        transitions
            .into_iter()
            .flat_map(|transition| transition.facts),
    );
    lines.extend(rest);
    lines.sort_by_key(|line| (line.topic, std::cmp::Reverse(line.weight)));
    lines
}
