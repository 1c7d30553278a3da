//! Custom resources that have no CRD at hand, against the user's JSON Schemas or else the built-in catalog.

use super::check::Check;
use super::{INVALID_VALUE, MISSING_FIELD, UNKNOWN_FIELD, WRONG_TYPE, custom};
use crate::finding::{Severity, Unchecked};
use crate::model::json_schema::{self, BreachKind, SchemaFile};
use crate::model::{Crd, Crds, Node, Object};

const BAD_SCHEMA: Unchecked = Unchecked {
    noun: "custom resource",
    why: "whose JSON Schema is not valid",
};

/// Whether something other than a CRD gives its fields.
pub fn is_described(object: &Object, crds: &Crds<'_>) -> bool {
    crds.json_schemas
        .and_then(|schemas| schemas.of(object))
        .is_some()
        || Crd::popular(object)
            .is_some_and(|(crd, _)| crd.version(object.identity.version()).is_some())
}

pub fn check_object(object: &Object, crds: &Crds<'_>, check: &mut Check<'_, '_>) {
    if let Some(schema) = crds.json_schemas.and_then(|schemas| schemas.of(object)) {
        return by_json_schema(object, schema, check);
    }
    let Some((crd, kind)) = Crd::popular(object) else {
        return;
    };
    let (mut catalog, before) = (Crds::default(), check.findings.found.len());
    catalog.add(crd);
    custom::check_object(object, &catalog, check);
    for finding in &mut check.findings.found[before..] {
        finding.downgrade(&kind.caveat());

        // Such a project often fills in expressions of its own, as Argo Workflows does.
        let value = finding.node.map(|id| Node::new(&object.document, id));
        if finding.rule == INVALID_VALUE && value.is_some_and(|it| it.text().contains("{{")) {
            finding.level(Severity::Note);
        }
    }
}

fn by_json_schema(object: &Object, schema: &SchemaFile, check: &mut Check<'_, '_>) {
    let Ok(validator) = schema.validator() else {
        return check.findings.unchecked.push(BAD_SCHEMA);
    };
    let mut value = object.root().to_plain_json();
    value
        .as_object_mut()
        .filter(|_| object.is_encrypted())
        .map(|fields| fields.remove("sops"));
    for breach in json_schema::breaches(validator, &value) {
        let (node, steps_left) = breach.nearest_in(object.root());
        // The server drops a null, and a template's hole may be anything.
        let is_unknown = match breach.kind {
            BreachKind::UnknownField => node.key().is_some_and(|key| key.is_unknown()),
            BreachKind::MissingField => node.is_open(),
            _ => !node.exists() || !node.is_fully_known(),
        };
        let subject = if steps_left == 0 && !node.name().is_empty() {
            format!("{}: ", node.shown_name())
        } else {
            String::new()
        };
        let (rule, node, subject) = match breach.kind {
            _ if is_unknown => continue,
            BreachKind::UnknownField => (UNKNOWN_FIELD, node.key().unwrap_or(node), ""),
            BreachKind::MissingField => (
                MISSING_FIELD,
                breach.steps.last().map_or(node, |key| node.lacking(key)),
                "",
            ),
            BreachKind::WrongType => (WRONG_TYPE, node, &subject[..]),
            BreachKind::InvalidValue => (INVALID_VALUE, node, &subject[..]),
        };
        check
            .error(rule, node, format!("{subject}{}", breach.message))
            .help(format!("{} says what it takes", schema.name));
    }
}
