//! How large a schema lets a value be. A bound that a hole decides counts as the smallest.

use super::super::schema::{is_hidden, type_name};
use crate::model::Node;

/// With no declared bound, a value is taken to fill the largest request.
const REQUEST_BYTES: u64 = 3 * 1024 * 1024;
pub const LONGEST_STRING: u64 = REQUEST_BYTES - 2;

fn declared(schema: Node<'_>, keyword: &str) -> Option<u64> {
    let bound = schema.get(keyword);
    (!bound.is_absent()).then(|| bound.float().unwrap_or(0.0) as u64)
}

/// The most items, entries or bytes that a value may have.
pub fn most_elements(schema: Node<'_>, minor: u8) -> u64 {
    let fitting = |member, overhead: u64| {
        LONGEST_STRING / least_bytes(schema.get(member)).saturating_add(overhead)
    };
    let in_bytes = || declared(schema, "maxLength").map(|characters| characters.saturating_mul(4));
    let longest_choice = || {
        let choices = schema.get("enum");
        (!choices.is_absent()).then(|| choices.strings().map(str::len).max().unwrap_or(0) as u64)
    };
    match type_name(schema) {
        "list" => declared(schema, "maxItems").unwrap_or_else(|| fitting("items", 1)),
        "map" => {
            declared(schema, "maxProperties").unwrap_or_else(|| fitting("additionalProperties", 6))
        }
        "string" => in_bytes().or_else(longest_choice).unwrap_or(LONGEST_STRING),
        "bytes" => declared(schema, "maxLength").unwrap_or(LONGEST_STRING),
        "timestamp" if schema.get("format").is("date") => 12,
        "timestamp" | "duration" => 32,
        "dyn" if schema.get("x-kubernetes-int-or-string").is_true() && !schema.is_open() => {
            in_bytes().filter(|_| minor >= 34).unwrap_or(LONGEST_STRING)
        }
        _ => 0,
    }
}

/// The length of the shortest JSON for a value. It is endless where a hole decides, so that none fit.
fn least_bytes(schema: Node<'_>) -> u64 {
    match type_name(schema) {
        "dyn" if !schema.is_fully_known() => u64::MAX,
        "dyn" | "int" | "double" => 1,
        "duration" => 3,
        "bool" => 4,
        "timestamp" if schema.get("format").is("date") => 12,
        "timestamp" => 21,
        "object" if !schema.get("required").is_fully_known() => u64::MAX,
        "object" => {
            let required: foldhash::HashSet<&str> = schema.get("required").strings().collect();
            let is_written = |name, field: Node<'_>| {
                required.contains(name) && !field.get("default").exists() && !is_hidden(field)
            };
            let written = schema
                .get("properties")
                .entries()
                .filter(|(name, field)| is_written(*name, *field));
            super::sum(
                written
                    .flat_map(|(name, field)| [name.len() as u64 + 4, least_bytes(field)])
                    .chain([2]),
            )
        }
        _ => 2,
    }
}

/// How many values one resource may hold for `schema`, which lies in these lists and maps.
pub fn occurrences(schema: Node<'_>, collections: &[Node<'_>]) -> u64 {
    let bound = |node: Node<'_>| {
        declared(
            node,
            if node.get("type").is("array") {
                "maxItems"
            } else {
                "maxProperties"
            },
        )
    };
    let product = collections.iter().try_fold(1, |product: u64, node| {
        Some(product.saturating_mul(bound(*node)?))
    });
    product.unwrap_or_else(|| REQUEST_BYTES / least_bytes(schema).saturating_add(1))
}
