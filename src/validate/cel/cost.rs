//! The server's estimate of a rule's cost, from below: whatever is not modelled here counts as less.

use super::schema::type_name;
use crate::model::Node;

pub const RULE_LIMIT: f64 = 1e7;
pub const SCHEMA_LIMIT: f64 = 1e8;
/// With no declared bound, a value is taken to fill the largest request.
const REQUEST_BYTES: f64 = 3.0 * 1024.0 * 1024.0;

/// The most items, entries or bytes that a value may have.
pub fn size(schema: Node<'_>) -> f64 {
    let bound = |keyword, factor: f64, otherwise: &dyn Fn() -> f64| match schema.get(keyword) {
        bound if bound.is_absent() => otherwise().floor(),
        bound => bound.float().unwrap_or(0.0) * factor,
    };
    let room = REQUEST_BYTES - 2.0;
    match type_name(schema) {
        "list" => bound("maxItems", 1.0, &|| room / (least_bytes(schema.get("items")) + 1.0)),
        "map" => bound("maxProperties", 1.0, &|| room / (least_bytes(schema.get("additionalProperties")) + 6.0)),
        "string" if schema.get("enum").exists() => 0.0,
        "string" => bound("maxLength", 4.0, &|| room),
        _ => 0.0,
    }
}

/// The length of the shortest JSON for a value. It is infinite where a hole decides, so that none fit.
fn least_bytes(schema: Node<'_>) -> f64 {
    match type_name(schema) {
        "dyn" if !schema.is_fully_known() => f64::INFINITY,
        "dyn" | "int" | "double" => 1.0,
        "bool" | "duration" => 4.0,
        "timestamp" => 22.0,
        "object" if !schema.get("required").is_fully_known() => f64::INFINITY,
        "object" => {
            let required: foldhash::HashSet<&str> = schema.get("required").strings().collect();
            let written = schema.get("properties").entries();
            let written = written.filter(|(name, field)| required.contains(name) && !field.get("default").exists());
            2.0 + written.map(|(name, field)| name.len() as f64 + least_bytes(field) + 4.0).sum::<f64>()
        }
        _ => 2.0,
    }
}

/// How many values one resource may hold for `schema`, which lies in these lists and maps.
pub fn occurrences(schema: Node<'_>, collections: &[Node<'_>]) -> f64 {
    let bound =
        |node: &Node<'_>| match node.get(if node.get("type").is("array") { "maxItems" } else { "maxProperties" }) {
            bound if bound.is_absent() => None,
            bound => Some(bound.float().unwrap_or(0.0)),
        };
    let declared: Option<f64> = collections.iter().map(bound).product();
    declared.unwrap_or_else(|| (REQUEST_BYTES / (least_bytes(schema) + 1.0)).floor())
}

/// The cost of a call itself, from the sizes of its first two arguments.
pub fn call(name: &str, first: f64, second: f64, is_second_a_list: bool) -> f64 {
    let scan = |size: f64| (size / 10.0).ceil();
    match name {
        "matches" | ".matches" | ".find" | ".findAll" => scan(first + 1.0) * (second / 4.0).ceil(),
        ".validate" => scan(second) * 32.0,
        ".contains" => scan(first) * scan(second),
        ".startsWith" | ".endsWith" => scan(second),
        "==" | "!=" => scan(first.min(second)),
        "in" if is_second_a_list => second,
        ".lowerAscii" | ".upperAscii" | ".trim" | ".substring" | "url" | "isIP" | "ip" | "isCIDR" | "cidr"
        | "quantity" | "isQuantity" => scan(first),
        ".split" | ".replace" => scan(2.0 * first),
        ".isSorted" | ".sum" | ".min" | ".max" => first,
        "sets.contains" | "sets.intersects" | "sets.equivalent" => first * second,
        "size" | ".size" | "!" | "<" | "<=" | ">" | ">=" => f64::from(first == 0.0 || name.ends_with("size")),
        _ => 0.0,
    }
}

/// What a loop spends on each round beside its body.
pub fn round(name: &str) -> f64 {
    match name {
        "all" => 3.0,
        "exists" => 4.0,
        "map" | "filter" => 11.0,
        _ => 1.0,
    }
}
