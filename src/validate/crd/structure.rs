//! Structural schemas. Schemas are most of the bytes in large bundles, so each mapping is read in one pass.

use super::{combined, is_set, lists, refuse};
use crate::model::Node;
use crate::validate::INVALID_CRD;
use crate::validate::check::Check;
use crate::validate::custom::{self, pattern};
use crate::validate::repeats::Walk;

const TYPES: [&str; 6] = ["string", "object", "array", "integer", "boolean", "number"];

#[derive(Clone, Copy, Default)]
struct Position {
    is_root: bool,
    /// Inside the `apiVersion`, `kind` or `metadata` of a resource.
    in_header: bool,
    /// Below `additionalProperties`, where the server does not judge defaults.
    in_map: bool,
    /// Where no default may stand, in words.
    bars_defaults: Option<&'static str>,
}

/// `v1beta1` wants a structural schema only of a CRD that prunes.
pub fn check(root: Node<'_>, must_be_structural: bool, check: &mut Check<'_, '_>) {
    if !must_be_structural {
        return combined::check_loose(root, check);
    }
    schema(
        root,
        Position {
            is_root: true,
            ..Position::default()
        },
        check,
    );
    if root.get("nullable").is_true() {
        refuse(root.get("nullable"), "must not be true at the root", check);
    }
    if root
        .get("type")
        .str()
        .is_some_and(|ty| ty != "object" && TYPES.contains(&ty))
    {
        refuse(root.get("type"), "must be object at the root", check);
    }
    root_metadata(root.at("properties.metadata"), check);
    combined::check_complete(root, root, check);
}

fn schema(node: Node<'_>, position: Position, check: &mut Check<'_, '_>) {
    if node.is_unknown() {
        return;
    }
    let (mut ty, mut properties, mut items, mut additional, mut default) =
        (None, None, None, None, None);
    let (mut is_embedded, mut preserves, mut is_int_or_string) = (false, false, false);
    let (mut has_topology, mut is_combined, mut is_certain) = (false, false, !node.is_open());
    for (keyword, value) in node.entries() {
        match keyword {
            "description" | "required" | "format" => {}
            "type" => ty = Some(value).filter(|ty| !ty.is_empty()),
            "properties" => properties = Some(value),
            "items" => items = Some(value).filter(|items| items.exists()),
            "additionalProperties" => additional = Some(value).filter(|schema| schema.is_known()),
            "default" => default = Some(value).filter(|default| default.exists()),
            "x-kubernetes-list-type" | "x-kubernetes-list-map-keys" | "x-kubernetes-map-type" => {
                has_topology = true
            }
            "allOf" | "anyOf" | "oneOf" | "not" => is_combined = true,
            _ if value.is_unknown() => is_certain &= !keyword.starts_with("x-"),
            "x-kubernetes-embedded-resource" => is_embedded = value.is_true(),
            "x-kubernetes-int-or-string" => is_int_or_string = value.is_true(),
            "x-kubernetes-preserve-unknown-fields" if value.is_true() => preserves = true,
            _ => check_keyword(keyword, value, check),
        }
    }
    match ty {
        Some(ty) if ty.is("array") && items.is_none() && !node.is_open() => {
            refuse(node.get("items"), "is required for an array", check);
        }
        Some(ty) => check.one_of(ty, &TYPES),
        None if is_certain && !is_embedded && !is_int_or_string && !preserves => {
            let message =
                "type is required, unless the schema is int-or-string or preserves unknown fields";
            let place = if node.is_map() {
                node.get("type")
            } else {
                node
            };
            check.error(INVALID_CRD, place, message);
        }
        None => {}
    }
    if is_int_or_string && (preserves || is_embedded) {
        refuse(
            node.get("x-kubernetes-int-or-string"),
            "cannot also preserve fields or embed a resource",
            check,
        );
    }
    if is_embedded {
        embedded(node, position, preserves || !is_certain, check);
    }
    if has_topology {
        lists::check(node, check);
    }
    if is_combined {
        combined::check(node, check);
    }
    match (default, position.bars_defaults) {
        (Some(default), Some(place)) => refuse(default, &format!("is not allowed {place}"), check),
        (Some(default), None) if !position.in_map => {
            custom::check_default(default, node, position.in_header, check)
        }
        _ => {}
    }
    let inner = Position {
        is_root: false,
        ..position
    };
    let is_resource = position.is_root || is_embedded;
    if let Some(properties) = properties {
        let run =
            |check: &mut Check<'_, '_>| each_property(properties, position, is_resource, check);

        if is_resource || position.in_header || position.bars_defaults.is_some() {
            run(check);
        } else {
            let in_map = position.in_map;
            check.unless_passed(properties, Walk::Structure { in_map }, run);
        }
    }
    match items {
        Some(items) if items.is_map() => schema(items, inner, check),
        Some(items) if items.is_known() => refuse(items, "must be one schema", check),
        _ => {}
    }
    if let Some(additional) = additional {
        if is_resource {
            refuse(
                additional,
                "is not allowed at the root of a resource",
                check,
            );
        } else if !additional.is_true()
            && properties.is_some_and(|properties| is_set("properties", properties))
        {
            refuse(additional, "cannot stand beside properties", check);
        }
        if additional.is_map() {
            let bars_defaults = inner.bars_defaults.or(inner
                .in_header
                .then_some("for the values of a map in metadata"));
            schema(
                additional,
                Position {
                    in_map: true,
                    bars_defaults,
                    ..inner
                },
                check,
            );
        } else if additional.bool().is_none() {
            refuse(additional, "must be a schema, true or false", check);
        }
    }
}

/// `position` is that of the schema which has the properties.
fn each_property(
    properties: Node<'_>,
    position: Position,
    is_resource: bool,
    check: &mut Check<'_, '_>,
) {
    let inner = Position {
        is_root: false,
        ..position
    };

    for (name, property) in properties.entries() {
        if is_resource && matches!(name, "apiVersion" | "kind" | "metadata") {
            header(name, property, position, check);
        } else if property.exists() && !property.key().is_some_and(Node::is_splice) {
            schema(property, inner, check);
        }
    }
}

/// The faults that one keyword has by itself, wherever it stands.
pub fn check_keyword(keyword: &str, value: Node<'_>, check: &mut Check<'_, '_>) {
    match keyword {
        "pattern" => {
            if let Some(fault) = value.str().and_then(pattern::fault) {
                check.invalid(value, format!("is no regular expression to Go: {fault}"));
            }
        }
        "uniqueItems" if value.is_true() => {
            refuse(
                value,
                "must not be true; use x-kubernetes-list-type: set",
                check,
            );
        }
        "x-kubernetes-preserve-unknown-fields" if value.bool() == Some(false) => {
            refuse(value, "must be true or left out", check);
        }
        "$ref" | "$schema" | "id" | "definitions" | "dependencies" | "patternProperties"
        | "additionalItems"
            if is_set(keyword, value) =>
        {
            refuse(value, "is not supported in a CRD", check);
        }
        _ => {}
    }
}

fn embedded(node: Node<'_>, position: Position, may_preserve: bool, check: &mut Check<'_, '_>) {
    if node.get("type").str_or("").is_some_and(|ty| ty != "object") {
        refuse(
            node.get("type"),
            "must be object for an embedded resource",
            check,
        );
    }
    if !may_preserve && node.get("properties").is_empty() {
        refuse(
            node.get("properties"),
            "is required for an embedded resource that does not preserve fields",
            check,
        );
    }
    if position.in_header {
        refuse(
            node.get("x-kubernetes-embedded-resource"),
            "is not allowed inside metadata",
            check,
        );
    }
}

fn header(name: &str, property: Node<'_>, resource: Position, check: &mut Check<'_, '_>) {
    let wanted = if name == "metadata" {
        "object"
    } else {
        "string"
    };
    if property
        .get("type")
        .str_or("")
        .is_some_and(|ty| ty != wanted)
    {
        return refuse(
            property.get("type"),
            &format!("must be {wanted} for {name}"),
            check,
        );
    }
    let at_root = resource
        .is_root
        .then_some("in the root's apiVersion, kind or metadata");
    let bars_defaults = resource.bars_defaults.or(at_root);
    schema(
        property,
        Position {
            is_root: false,
            in_header: true,
            bars_defaults,
            ..resource
        },
        check,
    );
}

fn root_metadata(metadata: Node<'_>, check: &mut Check<'_, '_>) {
    let fault =
        "is not allowed here: a schema may restrict only the name and generateName of metadata";
    for (keyword, value) in metadata.entries() {
        match keyword {
            "type" | "default" | "example" | "externalDocs" => {}
            "properties" => {
                let others = value
                    .entries()
                    .filter(|(name, _)| !matches!(*name, "name" | "generateName"));
                for (_, other) in
                    others.filter(|(_, other)| other.key().is_some_and(Node::is_known))
                {
                    refuse(other, fault, check);
                }
            }
            _ if is_set(keyword, value) && value.key().is_some_and(Node::is_known) => {
                refuse(value, fault, check)
            }
            _ => {}
        }
    }
}
