//! Environment variables, and the downward API that volumes share with them.

use foldhash::HashMap;

use super::is_filled;
use crate::model::{Node, quantity};
use crate::validate::DUPLICATE_ENTRY;
use crate::validate::check::{Check, subject};
use crate::validate::fields::require_format;
use crate::validate::format::{self, TextFormat};

const SOURCES: [&str; 5] = [
    "fieldRef",
    "resourceFieldRef",
    "configMapKeyRef",
    "secretKeyRef",
    "fileKeyRef",
];
const POD_FIELDS: [&str; 10] = [
    "metadata.name",
    "metadata.namespace",
    "metadata.uid",
    "spec.nodeName",
    "spec.host",
    "spec.serviceAccountName",
    "status.hostIP",
    "status.hostIPs",
    "status.podIP",
    "status.podIPs",
];

pub fn check(container: Node<'_>, check: &mut Check<'_, '_>) {
    let name_format: TextFormat = if check.before(32) {
        strict_name
    } else {
        relaxed_name
    };
    let mut seen = HashMap::default();
    for variable in container.get("env").items() {
        let name = variable.get("name");
        require_format(name, name_format, check);
        if let Some(first) = name.str().and_then(|text| seen.insert(text, name)) {
            let message = format!("{} is set twice: the last value wins", subject(name));
            check
                .warning(DUPLICATE_ENTRY, name, message)
                .related(first.place(), "also here");
        }
        if variable.get("valueFrom").is_known() {
            value_from(variable, check);
        }
    }
    for source in container.get("envFrom").items() {
        check.format(source.get("prefix"), name_format);
        check.exactly_one(source, &["configMapRef", "secretRef"]);
        for reference in [source.get("configMapRef"), source.get("secretRef")]
            .into_iter()
            .filter(|r| r.exists())
        {
            // The server checks this name as a prefix, which may end in a dash.
            require_format(
                reference.get("name"),
                |name| format::dns_subdomain(name.trim_end_matches('-')),
                check,
            );
        }
    }
}

fn strict_name(name: &str) -> Option<String> {
    let form = "must be letters, digits, '-', '_' and '.', and not start with a digit, before Kubernetes 1.32";
    let is_allowed = |c: u8| c.is_ascii_alphanumeric() || b"-_.".contains(&c);
    let is_step = name == "." || name.starts_with("..");
    (is_step || name.starts_with(|c: char| c.is_ascii_digit()) || !name.bytes().all(is_allowed))
        .then(|| form.into())
}

fn relaxed_name(name: &str) -> Option<String> {
    name.contains(|c| c == '=' || !(' '..='~').contains(&c))
        .then(|| "must be printable ASCII without '='".into())
}

fn value_from(variable: Node<'_>, check: &mut Check<'_, '_>) {
    let source = variable.get("valueFrom");
    // Older servers drop fileKeyRef.
    check.exactly_one(
        source,
        if check.before(35) {
            &SOURCES[..4]
        } else {
            &SOURCES
        },
    );
    if is_filled(variable.get("value")) {
        check.forbid(source, "beside value");
    }
    field_ref(source.get("fieldRef"), &POD_FIELDS, check);
    resource_field_ref(source.get("resourceFieldRef"), check);
    for reference in [source.get("configMapKeyRef"), source.get("secretKeyRef")]
        .into_iter()
        .filter(|r| r.exists())
    {
        require_format(reference.get("name"), format::dns_subdomain, check);
        require_format(reference.get("key"), format::data_key, check);
    }
}

pub fn field_ref(reference: Node<'_>, fields: &[&str], check: &mut Check<'_, '_>) {
    let path = reference.get("fieldPath");
    if !reference.exists() || !check.require(path) {
        return;
    }
    check.one_of(reference.get("apiVersion"), &["v1"]);
    let fault = match path
        .str()
        .and_then(|text| text.strip_suffix("']")?.split_once("['"))
    {
        Some(("metadata.labels", key)) => format::qualified_name(key),
        Some(("metadata.annotations", key)) => format::qualified_name(&key.to_lowercase()),
        _ => return check.one_of(path, fields),
    };
    if let Some(fault) = fault {
        check.invalid(path, format!("has a key that {fault}"));
    }
}

pub fn resource_field_ref(reference: Node<'_>, check: &mut Check<'_, '_>) {
    const BYTES: [&str; 13] = [
        "1", "1k", "1M", "1G", "1T", "1P", "1E", "1Ki", "1Mi", "1Gi", "1Ti", "1Pi", "1Ei",
    ];
    let (resource, divisor) = (reference.get("resource"), reference.get("divisor"));
    if !reference.exists() || !check.require(resource) {
        return;
    }
    let Some(text) = resource.str() else { return };
    let divisors: &[&str] = match text
        .strip_prefix("limits.")
        .or(text.strip_prefix("requests."))
    {
        Some("cpu") => &["1m", "1"],
        Some(name)
            if matches!(name, "memory" | "ephemeral-storage") || name.starts_with("hugepages-") =>
        {
            &BYTES
        }
        _ => {
            check.invalid(
                resource,
                "must be a limit or a request, such as limits.cpu or requests.memory",
            );
            return;
        }
    };
    // The server compares spellings, so 1024 is not 1Ki.
    let spells = |unit: &str, n| {
        quantity::parse(unit) == Some(n) && unit.ends_with('i') == divisor.text().ends_with('i')
    };
    if quantity::of(divisor).is_some_and(|n| n != 0 && !divisors.iter().any(|unit| spells(unit, n)))
    {
        check.invalid(
            divisor,
            format!("must be {}", crate::text::list(divisors, "or")),
        );
    }
}
