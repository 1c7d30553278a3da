//! Schemas under `allOf`, `anyOf`, `oneOf` and `not`, which may restrict values and never add structure.

use super::structure::check_keyword;
use super::{is_set, refuse};
use crate::model::Node;
use crate::validate::check::Check;
use crate::validate::custom::IndexedMap;

/// The schemas that are combined in one.
fn parts(schema: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let listed = ["allOf", "anyOf", "oneOf"]
        .into_iter()
        .flat_map(move |keyword| schema.get(keyword).items());
    listed
        .chain(schema.find("not"))
        .filter(|part| part.is_map())
}

fn children(schema: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    schema
        .get("properties")
        .entries()
        .map(|(_, property)| property)
        .chain(schema.find("items"))
}

pub fn check(schema: Node<'_>, check: &mut Check<'_, '_>) {
    // The one place for a type: `anyOf: [{type: integer}, {type: string}]`, here or in the first of `allOf`.
    let first = schema.get("allOf").items().next();
    let owners = std::iter::once(schema).chain(first);
    let typed: Vec<_> = owners
        .map(|owner| owner.get("anyOf"))
        .filter(|list| is_int_or_string(*list))
        .collect();
    parts(schema).for_each(|part| nested(part, &typed, check));
}

fn is_int_or_string(list: Node<'_>) -> bool {
    let is_only = |(part, ty): (Node<'_>, &str)| {
        part.get("type").is(ty)
            && part
                .entries()
                .filter(|(keyword, value)| is_set(keyword, *value))
                .count()
                == 1
    };
    list.len() == 2
        && (list.items().zip(["integer", "string"]).all(is_only) || !list.is_fully_known())
}

fn nested(schema: Node<'_>, exempt: &[Node<'_>], check: &mut Check<'_, '_>) {
    if schema
        .parent()
        .is_some_and(|list| exempt.iter().any(|typed| typed.id() == list.id()))
    {
        return;
    }
    let fault = "is not allowed inside allOf, anyOf, oneOf or not";
    for (keyword, value) in schema.entries() {
        let is_structure = keyword.starts_with("x-kubernetes-")
            || matches!(
                keyword,
                "type" | "additionalProperties" | "default" | "title" | "description" | "nullable"
            );
        if is_structure
            && is_set(keyword, value)
            && !(keyword == "additionalProperties" && value.bool() == Some(false))
        {
            refuse(value, fault, check);
        } else {
            check_keyword(keyword, value, check);
        }
    }
    if let Some(metadata) = schema.get("properties").find("metadata") {
        refuse(metadata, fault, check);
    }
    parts(schema)
        .chain(children(schema))
        .for_each(|inner| nested(inner, exempt, check));
}

/// A field that the root's combined schemas name must be declared outside them too. The server asks this of no
/// other level.
pub fn check_complete(schema: Node<'_>, shape: Node<'_>, check: &mut Check<'_, '_>) {
    parts(schema).for_each(|part| declared(part, shape, check));
}

fn declared(schema: Node<'_>, shape: Node<'_>, check: &mut Check<'_, '_>) {
    if shape.is_absent() {
        return refuse(
            schema,
            "must also be declared outside allOf, anyOf, oneOf and not",
            check,
        );
    }
    check_complete(schema, shape, check);
    let shapes = IndexedMap::of(shape);
    for (name, property) in schema
        .get("properties")
        .entries()
        .filter(|(_, property)| property.is_map())
    {
        declared(property, shapes.get(name), check);
    }
    if schema.get("items").is_map() {
        declared(schema.get("items"), shape.get("items"), check);
    }
}

/// What holds even for a schema that need not be structural.
pub fn check_loose(schema: Node<'_>, check: &mut Check<'_, '_>) {
    for (keyword, value) in schema
        .entries()
        .filter(|(keyword, _)| !matches!(*keyword, "pattern" | "$schema"))
    {
        check_keyword(keyword, value, check);
    }
    if schema.get("default").is_known() {
        refuse(
            schema.get("default"),
            "needs preserveUnknownFields: false",
            check,
        );
    }
    let inner = parts(schema)
        .chain(children(schema))
        .chain(schema.find("additionalProperties"));
    inner.for_each(|inner| check_loose(inner, check));
}
