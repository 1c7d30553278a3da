//! Custom resources against the schemas of their CRDs.

mod collections;
mod fields;
pub mod formats;
pub mod go_regex;

pub mod pattern;
mod resource;
mod scalars;
mod walk;

use super::check::Check;
use crate::model::{Crds, Node, Object};
pub use fields::IndexedMap;
use walk::SchemaWalk;

pub fn check_object(object: &Object, crds: &Crds<'_>, check: &mut Check<'_, '_>) {
    let Some((crd, schema)) = crds.defining(object).zip(crds.schema_of(object)) else {
        return;
    };
    let Some(version) = crd.version(object.identity.version()) else {
        return;
    };
    let shared = crd.object.at("spec.subresources");
    let subresources = if shared.exists() {
        shared
    } else {
        version.node.get("subresources")
    };
    let mut walk = SchemaWalk::new(object.root(), check);
    walk.prunes = crd.prunes();
    walk.drops_status = !subresources.get("status").is_absent();
    walk.value(object.root(), schema, schema);
    let drops_status = walk.drops_status;
    resource::scale(
        object.root(),
        subresources.get("scale"),
        drops_status,
        check,
    );
}

/// A schema's `default`, which the server judges as it is written, with no defaults applied inside it.
pub fn check_default(
    default: Node<'_>,
    schema: Node<'_>,
    is_metadata: bool,
    check: &mut Check<'_, '_>,
) {
    let mut walk = SchemaWalk::new(default, check);
    walk.is_default = true;
    walk.prunes = !is_metadata;
    walk.value(default, schema, schema);
}
