//! What the server checks beyond the schema: embedded objects, and the fields of the scale subresource.

use super::fields::IndexedMap;
use crate::model::Node;
use crate::validate::check::Check;
use crate::validate::schema::{check_embedded_metadata, wrong_type};
use crate::validate::{format, metadata};

pub fn embedded(object: Node<'_>, fields: &IndexedMap<'_>, check: &mut Check<'_, '_>) {
    for name in ["apiVersion", "kind"] {
        let field = object.get(name);
        if field.is_known() && field.str().is_none() {
            wrong_type(field, "a string", check);
        } else if fields.get(name).get("default").is_absent() {
            check.require_when(field, "in an embedded resource");
        }
    }
    check.format(object.get("kind"), |kind| {
        format::dns_1035_label(&kind.to_lowercase())
    });
    if object
        .get("apiVersion")
        .str()
        .is_some_and(|text| text.matches('/').count() > 1)
    {
        check.invalid(
            object.get("apiVersion"),
            "must be a version, or a group and a version",
        );
    }
    let metadata = object.get("metadata");
    check_embedded_metadata(metadata, check);
    check.format(metadata.get("name"), format::path_segment);
    check.format(metadata.get("namespace"), format::dns_label);
    metadata::check_template(metadata, check);
}

pub fn scale<'a>(root: Node<'a>, scale: Node<'a>, drops_status: bool, check: &mut Check<'_, '_>) {
    let field = |name: &'a str| {
        let path = scale.get(name).str()?.strip_prefix('.')?;
        Some(root.at(path))
            .filter(|field| field.is_known() && !(drops_status && path.starts_with("status.")))
    };
    for replicas in ["specReplicasPath", "statusReplicasPath"]
        .into_iter()
        .filter_map(field)
    {
        if replicas
            .int()
            .is_none_or(|count| !(0..=i32::MAX.into()).contains(&count))
        {
            check.invalid(
                replicas,
                format!(
                    "counts replicas, so it must be a whole number from 0 to {}",
                    i32::MAX
                ),
            );
        }
    }
    if let Some(selector) = field("labelSelectorPath").filter(|selector| selector.str().is_none()) {
        check.invalid(
            selector,
            "is the selector for scaling, so it must be a string",
        );
    }
}
