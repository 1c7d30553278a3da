//! A resource as its rules see it: defaults applied, nulls pruned, and values typed by the schema.

use super::HOLE;
use super::library::{schema_duration, timestamp};
use super::schema::{is_resource, type_name};
use super::value::{Budget, Entries, LACKING, Stop, Value};
use crate::model::{Node, decode_base64};
use crate::yaml::Kind;

pub const UNKNOWN: Value = Value::Unreadable(Stop::Unchecked(HOLE));

/// What stands for `node` after defaulting and pruning, if anything does.
pub fn effective<'a>(node: Node<'a>, schema: Node<'a>) -> Option<Node<'a>> {
    let is_kept = !node.is_absent() || node.is_written() && schema.get("nullable").is_true();
    if is_kept {
        Some(node)
    } else {
        schema.find("default").filter(|default| default.exists())
    }
}

/// The name, value and schema of each field or entry that the schema describes.
pub fn fields<'a>(
    node: Node<'a>,
    schema: Node<'a>,
) -> impl Iterator<Item = (&'a str, Node<'a>, Node<'a>)> {
    let additional = schema.get("additionalProperties");
    let named = schema
        .get("properties")
        .entries()
        .map(move |(name, schema)| (name, node.get(name), schema));
    let others = node
        .entries()
        .take_while(move |_| additional.is_map())
        .map(move |(key, value)| (key, value, additional));
    named
        .chain(others)
        .filter_map(|(name, value, schema)| Some((name, effective(value, schema)?, schema)))
}

pub fn value<'a>(node: Node<'a>, schema: Node<'a>, budget: &mut Budget) -> Value {
    read(node, schema, true, budget)
}

/// A node's CEL value as it is written, with no defaults applied.
pub fn written_value<'a>(node: Node<'a>, schema: Node<'a>, budget: &mut Budget) -> Value {
    read(node, schema, false, budget)
}

fn read<'a>(node: Node<'a>, schema: Node<'a>, has_defaults: bool, budget: &mut Budget) -> Value {
    if let Err(stop) = budget.spend(1 + schema.get("properties").len() + node.text().len() / 64) {
        return Value::Unreadable(stop);
    }
    let name = type_name(schema);
    if node.is_unknown()
        || schema.is_open()
        || schema.get("properties").is_open()
        || node.is_open() && name != "object"
    {
        return UNKNOWN;
    }
    let text = node.text();
    let typed = match (name, node.kind()) {
        (_, Kind::Null) => Some(Value::Null),
        // Another tool replaces such a variable before the server sees it.
        (_, Kind::String) if text.contains("${") && text.contains('}') => Some(UNKNOWN),
        ("bool" | "dyn", Kind::Bool) => node.bool().map(Value::Bool),
        ("int", _) => node.int().map(Value::Int),
        ("double", _) => node.float().map(Value::Double),
        ("dyn", Kind::Int | Kind::Float) => node
            .int()
            .map(Value::Int)
            .or(node.float().map(Value::Double)),
        ("string" | "dyn", Kind::String) => Some(Value::text(text)),
        ("bytes", Kind::String) => {
            decode_base64(&text.replace('-', "+").replace('_', "/")).map(|b| Value::Bytes(b.into()))
        }
        ("duration", Kind::String) => {
            Some(schema_duration(text).map_or(Value::Unreadable(LACKING), Value::Duration))
        }
        ("timestamp", Kind::String) => {
            let time = timestamp(text).or_else(|| timestamp(&format!("{text}T00:00:00Z")));
            Some(time.unwrap_or(Value::Unreadable(LACKING)))
        }
        ("list", Kind::List) => {
            let of = schema.get("items");
            let filled = |item| effective(item, of).filter(|_| has_defaults).unwrap_or(item);
            let items = node
                .items()
                .map(|item| read(filled(item), of, has_defaults, budget))
                .collect();
            let keys = || {
                schema
                    .get("x-kubernetes-list-map-keys")
                    .strings()
                    .map(Into::into)
                    .collect()
            };
            let is_set = matches!(schema.get("x-kubernetes-list-type").text(), "set" | "map");
            Some(if is_set {
                Value::Set(items, keys())
            } else {
                Value::List(items)
            })
        }
        ("map", Kind::Map) => Some(Value::map_of_texts(entries(
            node,
            schema,
            has_defaults,
            budget,
        ))),
        ("object", Kind::Map) => Some(Value::Object(
            object(node, schema, has_defaults, budget).into(),
        )),
        ("dyn", _) => Some(UNKNOWN),
        _ => None,
    };
    typed.unwrap_or(Value::Unreadable(Stop::Mistyped))
}

fn entries<'a>(
    node: Node<'a>,
    schema: Node<'a>,
    has_defaults: bool,
    budget: &mut Budget,
) -> Entries {
    let kept =
        fields(node, schema).filter(|(name, ..)| has_defaults || !node.get(name).is_absent());
    kept.map(|(name, field, schema)| (name.into(), read(field, schema, has_defaults, budget)))
        .collect()
}

fn object<'a>(
    node: Node<'a>,
    schema: Node<'a>,
    has_defaults: bool,
    budget: &mut Budget,
) -> Entries {
    let mut fields = entries(node, schema, has_defaults, budget);
    // A field that is null counts as absent.
    fields.retain(|_, field| !matches!(field, Value::Null));
    if schema.get("x-kubernetes-preserve-unknown-fields").is_true() {
        // Rules cannot read these, but equality compares them.
        let unnamed = node
            .entries()
            .filter(|(name, _)| schema.get("properties").find(name).is_none());
        let opaque = |field: Node<'_>| {
            if field.is_fully_known() {
                Value::Uint(field.fingerprint())
            } else {
                UNKNOWN
            }
        };
        fields.extend(unnamed.map(|(name, field)| (name.into(), opaque(field))));
    }
    if is_resource(schema) {
        let text = |map: Node<'a>, name: &'static str| {
            let field = map.get(name);
            let is_generated = name == "name" && map.get("generateName").exists();
            (!field.is_absent() || is_generated)
                .then(|| (name.into(), field.str().map_or(UNKNOWN, Value::text)))
        };
        fields.extend(
            ["apiVersion", "kind"]
                .into_iter()
                .filter_map(|name| text(node, name)),
        );
        let metadata = node.get("metadata");
        if !metadata.is_absent() {
            let mut names = entries(
                metadata,
                schema.at("properties.metadata"),
                has_defaults,
                budget,
            );
            names.extend(
                ["name", "generateName"]
                    .into_iter()
                    .filter_map(|name| text(metadata, name)),
            );
            fields.insert("metadata".into(), Value::Object(names.into()));
        }
    }
    fields
}
