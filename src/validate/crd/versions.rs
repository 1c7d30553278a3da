//! A CRD's versions, with their subresources, printer columns and selectable fields.

use super::{is_set, refuse, structure};
use crate::model::{Crd, CrdVersion, Node};
use crate::validate::check::Check;
use crate::validate::fields::require_format;
use crate::validate::format;

const MOST_SELECTABLE_FIELDS: usize = 8;
/// How many earlier schemas one is compared with, to save checking it again.
const MOST_REMEMBERED: usize = 8;

pub fn check(crd: Crd<'_>, check: &mut Check<'_, '_>) {
    let spec = crd.object.at("spec");
    let (list, versions) = (spec.get("versions"), crd.versions());
    let mut stored = versions
        .iter()
        .filter(|version| version.storage == Some(true));
    if versions.is_empty() {
        if spec.get("version").is_absent() {
            check.require(list);
        }
    } else if let Some(second) = stored.nth(1) {
        check.invalid(second.node.get("storage"), "is allowed on only one version");
    } else if !list.is_open()
        && versions
            .iter()
            .all(|version| version.storage == Some(false))
    {
        check.invalid(list, "must have one version with storage: true");
    }
    if let (Some(name), Some(first)) = (spec.get("version").str(), list.items().next())
        && first
            .get("name")
            .str()
            .is_some_and(|first| first != name && !name.is_empty())
    {
        check.invalid(
            spec.get("version"),
            "must be the name of the first of versions",
        );
    }
    check.unique(versions.iter().map(|version| version.name));
    served_extras(crd, spec, check);
    shared_selectable_fields(&versions, check);
    let mut checked: Vec<Node<'_>> = Vec::new();
    for version in &versions {
        require_format(version.name, format::dns_1035_label, check);
        deprecation(version.node, check);
        served_extras(crd, version.node, check);
        let schema = version.schema;
        if schema.is_absent() && !crd.is_v1beta1() {
            check.require(schema);
        }
        selectable_fields(version.node.get("selectableFields"), schema, check);
        if version.node.at("subresources.status").is_map()
            || spec.at("subresources.status").is_map()
        {
            root_with_status(schema, check);
        }
        if schema.is_map()
            && !checked
                .iter()
                .rev()
                .take(MOST_REMEMBERED)
                .any(|earlier| earlier.is_identical(schema))
        {
            checked.push(schema);
            structure::check(schema, crd.prunes() || !crd.is_v1beta1(), check);
        }
    }
}

fn deprecation(version: Node<'_>, check: &mut Check<'_, '_>) {
    let (warning, deprecated) = (version.get("deprecationWarning"), version.get("deprecated"));
    if !deprecated.is_true() && !deprecated.is_unknown() {
        check.forbid(warning, "unless deprecated is true");
    } else if warning.is("") {
        check.missing(warning, "");
    }
    check.format(warning, |text| {
        let fault = text
            .contains(char::is_control)
            .then(|| "must be one line of printable characters".to_owned());
        fault.or_else(|| format::longer_than(text, 256))
    });
}

/// `owner` is a version, or in `v1beta1` also the spec.
fn served_extras(crd: Crd<'_>, owner: Node<'_>, check: &mut Check<'_, '_>) {
    for column in owner.get("additionalPrinterColumns").items() {
        let path = column.get(if crd.is_v1beta1() {
            "JSONPath"
        } else {
            "jsonPath"
        });
        for required in [column.get("name"), column.get("type"), path] {
            check.require(required);
        }
        check.one_of(
            column.get("type"),
            &["string", "integer", "number", "boolean", "date"],
        );
        let formats = [
            "int32",
            "int64",
            "float",
            "double",
            "byte",
            "date",
            "date-time",
            "password",
        ];
        check.one_of(column.get("format"), &formats);
        starts_with(path, &["."], check);
    }
    let scale = owner.at("subresources.scale");
    if scale.is_map() {
        for (field, start) in [
            ("specReplicasPath", ".spec."),
            ("statusReplicasPath", ".status."),
        ] {
            check.require(scale.get(field));
            starts_with(scale.get(field), &[start], check);
        }
        starts_with(
            scale.get("labelSelectorPath"),
            &[".spec.", ".status."],
            check,
        );
    }
}

fn starts_with(path: Node<'_>, starts: &[&str], check: &mut Check<'_, '_>) {
    if path
        .str()
        .is_some_and(|text| !text.is_empty() && !starts.iter().any(|start| text.starts_with(start)))
    {
        check.invalid(path, format!("must start with '{}'", starts.join("' or '")));
    }
}

/// The server validates a status by its own part of the schema, so nothing at the root may bear on it.
fn root_with_status(schema: Node<'_>, check: &mut Check<'_, '_>) {
    for (keyword, value) in schema.entries() {
        let is_refused = matches!(
            keyword,
            "allOf"
                | "anyOf"
                | "oneOf"
                | "not"
                | "enum"
                | "default"
                | "minProperties"
                | "maxProperties"
        ) || matches!(
            keyword,
            "x-kubernetes-map-type" | "x-kubernetes-embedded-resource"
        );
        if is_refused && is_set(keyword, value) {
            refuse(
                value,
                "is not allowed at the root of a schema with the status subresource",
                check,
            );
        }
    }
}

/// The server keeps one copy of a schema that all versions share, and then finds none for fields that they do not.
fn shared_selectable_fields<'a>(versions: &[CrdVersion<'a>], check: &mut Check<'_, '_>) {
    let fields = |version: &CrdVersion<'a>| version.node.get("selectableFields");
    let Some(first) = versions.iter().find(|version| fields(version).len() > 0) else {
        return;
    };
    if versions
        .iter()
        .any(|version| fields(version).fingerprint() != fields(first).fingerprint())
        && versions.iter().all(|version| {
            version.schema.is_identical(first.schema) && version.node.is_fully_known()
        })
    {
        check.invalid(
            fields(first),
            "must be the same in all versions when their schemas are",
        );
    }
}

fn selectable_fields(fields: Node<'_>, schema: Node<'_>, check: &mut Check<'_, '_>) {
    if fields.len() > MOST_SELECTABLE_FIELDS && !fields.is_open() {
        check.invalid(
            fields,
            format!("may have at most {MOST_SELECTABLE_FIELDS} items"),
        );
    }
    let paths = fields.items().map(|field| field.get("jsonPath"));
    check.unique(paths.clone());
    for path in paths {
        let (true, Some(text)) = (check.require(path), path.str()) else {
            continue;
        };
        let target =
            text.split('.')
                .skip(1)
                .fold(schema, |schema, name| match schema.get("properties") {
                    properties if properties.is_empty() => schema.get("additionalProperties"),
                    properties => properties.get(name),
                });
        let ty = target.get("type");
        if !text.starts_with('.') || text.contains(['[', ']']) || target.is_absent() {
            check.invalid(path, "must name a field of the schema, as in .spec.color");
        } else if text.split('.').nth(1) == Some("metadata") {
            check.invalid(path, "must not be in metadata");
        } else if !ty.is_unknown() && !matches!(ty.text(), "string" | "integer" | "boolean") {
            check.invalid(path, "must name a string, an integer or a boolean");
        }
    }
}
