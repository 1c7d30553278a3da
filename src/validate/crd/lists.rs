//! The list and map types that guide merging.

use super::refuse;
use crate::model::Node;
use crate::validate::INVALID_CRD;
use crate::validate::check::Check;
use crate::validate::custom::IndexedMap;
use crate::validate::fields::require_one_of;

pub fn check(schema: Node<'_>, check: &mut Check<'_, '_>) {
    let (list_type, keys) = (
        schema.get("x-kubernetes-list-type"),
        schema.get("x-kubernetes-list-map-keys"),
    );
    marker(
        schema,
        schema.get("x-kubernetes-map-type"),
        "object",
        &["atomic", "granular"],
        check,
    );
    marker(schema, list_type, "array", &["atomic", "set", "map"], check);
    if keys.strings().next().is_some() && differs(list_type, "map") {
        refuse(
            list_type,
            "must be map when there are x-kubernetes-list-map-keys",
            check,
        );
    }
    let items = schema.get("items");
    match list_type.text() {
        "set" => set_items(items, check),
        "map" => map_items(items, keys, check),
        _ => return,
    }
    if items.get("nullable").is_true() {
        refuse(
            items.get("nullable"),
            "must not be true for the items of a set or map list",
            check,
        );
    }
}

fn differs(node: Node<'_>, wanted: &str) -> bool {
    node.str_or("").is_some_and(|text| text != wanted)
}

fn marker(
    schema: Node<'_>,
    marker: Node<'_>,
    ty: &str,
    choices: &[&str],
    check: &mut Check<'_, '_>,
) {
    if !marker.is_known() {
        return;
    }
    require_one_of(marker, choices, check);
    if differs(schema.get("type"), ty) {
        refuse(
            schema.get("type"),
            &format!("must be {ty} when there is an {}", marker.name()),
            check,
        );
    }
}

fn set_items(items: Node<'_>, check: &mut Check<'_, '_>) {
    let marker = match items.get("type").text() {
        "object" => items.get("x-kubernetes-map-type"),
        "array" if items.get("x-kubernetes-list-type").exists() => {
            items.get("x-kubernetes-list-type")
        }
        _ => return,
    };
    if differs(marker, "atomic") {
        refuse(marker, "must be atomic for the items of a set", check);
    }
}

fn map_items(items: Node<'_>, keys: Node<'_>, check: &mut Check<'_, '_>) {
    check.require_when(keys, "when x-kubernetes-list-type is map");
    check.unique(keys.items());
    if !items.is_map() {
        return;
    }
    if differs(items.get("type"), "object") {
        return refuse(
            items.get("type"),
            "must be object for the items of a map list",
            check,
        );
    }
    let (fields, required) = (IndexedMap::of(items), items.get("required"));
    let required_names: foldhash::HashSet<&str> = required.strings().collect();
    for (key, name) in keys.items().filter_map(|key| Some((key, key.str()?))) {
        let field = fields.get(name);
        if field.is_absent() {
            check.error(
                INVALID_CRD,
                key,
                format!("the list's key {} is no property of its items", key.show()),
            );
        } else if matches!(field.get("type").text(), "object" | "array") {
            refuse(
                field.get("type"),
                "must be a scalar's, for a key of a map list",
                check,
            );
        } else if field.get("nullable").is_true() {
            refuse(
                field.get("nullable"),
                "must not be true for a key of a map list",
                check,
            );
        } else if field.get("default").is_absent()
            && required.is_fully_known()
            && !required_names.contains(name)
        {
            refuse(
                field,
                "is a key of a map list, so it must be required or have a default",
                check,
            );
        }
    }
}
