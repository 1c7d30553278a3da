//! Decoding: every field of a built-in kind must exist, and have its type.

use super::check::{Check, field_name, subject};
use super::repeats::Walk;
use super::{format, holes};
use crate::catalog::{Api, Struct, Type};
use crate::finding::{Remedy, Severity};
use crate::model::{Node, Object, Shape, decode_base64, quantity};
use crate::text::closest;
use crate::validate::{UNKNOWN_FIELD, WRONG_TYPE};
use crate::yaml::Kind;

pub fn check_object(object: &Object, api: &Api, check: &mut Check<'_, '_>) {
    fields(object.root(), api.schema(), check);
}

pub fn check_metadata(object: &Object, check: &mut Check<'_, '_>) {
    check_embedded_metadata(object.at("metadata"), check);
}

pub fn check_embedded_metadata(metadata: Node<'_>, check: &mut Check<'_, '_>) {
    if let Shape::BuiltIn { ty, .. } = Shape::metadata() {
        value(metadata, ty, check);
    }
}

fn value(node: Node<'_>, ty: Type, check: &mut Check<'_, '_>) {
    let is_int32 = || {
        node.int()
            .is_some_and(|number| i32::try_from(number).is_ok())
    };
    let wanted = match (ty, node.kind()) {
        (_, Kind::Null)
        | (Type::String, Kind::String)
        | (Type::Bool, Kind::Bool)
        | (Type::Any, _) => return,
        (Type::Struct(owner), Kind::Map) => return fields(node, owner, check),
        (Type::Map(ty), Kind::Map) => {
            return node
                .entries()
                .for_each(|(_, entry)| value(entry, *ty, check));
        }
        (Type::List(ty), Kind::List) => {
            return node.items().for_each(|item| value(item, *ty, check));
        }
        _ if node.is_unknown() && holes::may_have_type(node, ty) => return,
        (Type::Int32 | Type::IntOrString, _) if is_int32() => return,
        (Type::Int64, _) if node.int().is_some() => return,
        (Type::Number, _) if node.float().is_some_and(f64::is_finite) => return,
        (Type::IntOrString, Kind::String) => return,
        (Type::Quantity, _) if quantity::of(node).is_some() => return,
        (Type::Bytes, Kind::String) if decode_base64(node.text()).is_some() => return,
        (Type::Bytes, Kind::List)
            if node
                .items()
                .all(|byte| byte.int().is_some_and(|n| (0..256).contains(&n))) =>
        {
            return;
        }
        (Type::Time, Kind::String) if format::time(node.text()).is_none() => return,
        (Type::Int32 | Type::IntOrString, _) if node.int().is_some() => {
            "a number that fits 32 bits"
        }
        (Type::Int32 | Type::Int64, _) => "a whole number",
        (Type::Number, _) => "a number",
        (Type::Bool, _) => "true or false",
        (Type::String, _) => "a string",
        (Type::IntOrString, _) => "a whole number or a string",
        (Type::Quantity, _) => "a quantity such as 500m or 2Gi",
        (Type::Bytes, _) => "base64",
        (Type::Time, _) => "a time such as 2030-01-31T12:00:00Z",
        (Type::List(_), _) => "a list",
        (Type::Map(_) | Type::Struct(_), _) => "a mapping",
    };
    check.mistyped.push(node.id());
    wrong_type(node, wanted, check);
}

/// `wanted` reads like "a string".
pub fn wrong_type(node: Node<'_>, wanted: &str, check: &mut Check<'_, '_>) {
    let finding = check.error(
        WRONG_TYPE,
        node,
        format!("{} must be {wanted}", subject(node)),
    );
    let unquoted = crate::yaml::plain_kind(node.text());
    match node.kind() {
        Kind::Bool | Kind::Int | Kind::Float if wanted == "a string" => finding
            .label(format!("YAML reads this as {}", node.describe_kind()))
            .help("put it in quotes")
            .remedy(Remedy::Quote),
        Kind::String if node.is_unknown() && wanted != "base64" => {
            finding.label("this is a string, whatever fills it")
        }
        Kind::String
            if !matches!(unquoted, Kind::String | Kind::Null)
                && !wanted.contains(" such as")
                && wanted != "base64" =>
        {
            finding.label("this is a string").help("remove the quotes")
        }
        Kind::String if wanted == "base64" => {
            finding.help("encode it, or put a Secret's plain text under stringData")
        }
        _ => finding.label(format!("this is {}", node.describe_kind())),
    };
}

fn fields(map: Node<'_>, owner: Struct, check: &mut Check<'_, '_>) {
    let is_schema = owner.name() == "JSONSchemaProps";
    for (key, entry) in map.entries() {
        // These are half of all the fields in a large bundle.
        if is_schema && matches!(key, "description" | "type") && entry.kind() == Kind::String {
            continue;
        }
        let Some(field) = owner.field(key) else {
            unknown_field(entry, owner, check);
            continue;
        };
        if !field.versions.covers(check.versions)
            && !entry.located().is_some_and(|at| at.by_capability)
        {
            absent_in_some(entry, field.versions, check);
        }
        let ty = match field.ty {
            // These are a schema or something else, which the published types cannot say.
            Type::Any
                if is_schema
                    && entry.is_map()
                    && matches!(key, "items" | "additionalProperties" | "additionalItems") =>
            {
                Type::Struct(owner)
            }
            ty => ty,
        };
        if is_schema && key == "properties" {
            check.unless_passed(entry, Walk::Fields, |check| value(entry, ty, check));
        } else {
            value(entry, ty, check);
        }
    }
}

/// Whether a key is no field at all: a hole, or the envelope of an encrypted file.
pub fn is_exempt(entry: Node<'_>, check: &Check<'_, '_>) -> bool {
    entry.key().is_some_and(Node::is_unknown)
        || entry.name() == "sops" && check.findings.object.is_encrypted()
}

fn unknown_field(entry: Node<'_>, owner: Struct, check: &mut Check<'_, '_>) {
    let (Some(key), false) = (entry.key(), is_exempt(entry, check)) else {
        return;
    };
    let name = key.text();
    let below = |field: &&crate::catalog::Field| {
        let inner = if let Type::List(item) = field.ty {
            *item
        } else {
            field.ty
        };
        matches!(inner, Type::Struct(inner) if inner.field(name).is_some())
            && field.name != "status"
    };
    let is_written = |field: &&crate::catalog::Field| {
        entry
            .parent()
            .is_some_and(|map| map.find(field.name).is_some())
    };
    let help = match closest(name, owner.fields().iter().map(|field| field.name)) {
        Some(meant) => Some(format!("did you mean {meant}?")),
        None => owner
            .fields()
            .iter()
            .filter(is_written)
            .find(below)
            .map(|field| format!("indent it under {}", field.name)),
    };
    // Kubernetes decodes these two keywords of a schema with code of their own, which is not strict.
    let mut above = std::iter::successors(entry.parent(), |node| node.parent());
    let is_lenient = check.findings.object.kind() == "CustomResourceDefinition"
        && above.any(|schema| {
            matches!(schema.name(), "items" | "additionalProperties")
                && schema
                    .parent()
                    .is_some_and(|map| map.name() != "properties")
        });
    let finding = check.error(
        UNKNOWN_FIELD,
        key,
        format!("{} has no field {}", owner.name(), key.show()),
    );
    finding.help(
        help.unwrap_or_else(|| "check its spelling and its indentation, or remove it".to_owned()),
    );
    if is_lenient && key.text().starts_with("x-kubernetes-patch-") {
        // Generators copy these from Go types, and a custom resource has no use for them.
        finding
            .level(Severity::Note)
            .note("the server drops it here without a word");
    } else if is_lenient {
        finding.downgrade("the server drops it here without a word");
    } else if entry.is_absent() {
        finding.downgrade("kubectl apply drops it, being null, and other clients do not");
    }
}

fn absent_in_some(entry: Node<'_>, having: crate::catalog::VersionSet, check: &mut Check<'_, '_>) {
    let (Some(key), true) = (entry.key(), entry.exists()) else {
        return;
    };
    let lacking = check.versions.without(having);
    let history = match (having.first(), having.last()) {
        (Some(first), _) if lacking.first() < Some(first) => format!("it came in {first}"),
        (_, last) => last.map_or(String::new(), |last| format!("it was last in {last}")),
    };
    let message = format!(
        "{} is not a field in Kubernetes {lacking}: {history}",
        field_name(entry)
    );
    check
        .error(UNKNOWN_FIELD, key, message)
        .help("remove it, or narrow --kube-version");
}
