//! Reads an object of a built-in kind as the server does: into Go's structs, and out again with their defaults.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::super::data::UNKNOWN;
use super::super::value::{Stop, UNSEEN, Value};
use super::filled::{Filled, Omission};
use super::metadata::{JOB_LABELS, allow, text};
use super::{Fields, Reader, amounts, entries, is_hidden, items, scalar};
use crate::catalog::{self, Field, Struct, Type};
use crate::model::Node;
use crate::yaml::Kind;

impl<'a> Reader<'a> {
    pub(super) fn pod_spec(&mut self, spec: Node<'a>) -> Value {
        let field = catalog::api("", "v1", "Pod").and_then(|pod| pod.schema().field("spec"));
        field.map_or(UNKNOWN, |field| self.built_in(spec, field.ty))
    }

    pub(super) fn built_in_fields(&mut self, node: Node<'a>, owner: Struct) -> Fields {
        let mut fields = Fields::default();

        for field in owner.fields() {
            let written = node.get(field.name);

            if is_hidden(written) {
                fields.set(field.name, UNKNOWN);
            } else if is_left_out(written, owner, field) {
                self.fill(&mut fields, node, owner, field);
            } else {
                fields.set(field.name, self.built_in(written, field.ty));
            }
        }

        self.add_to_written(&mut fields, node, owner);
        fields
    }

    fn built_in(&mut self, node: Node<'a>, ty: Type) -> Value {
        if is_hidden(node) {
            return UNKNOWN;
        }

        match (ty, node.kind()) {
            (Type::Struct(owner), Kind::Map | Kind::Null) => {
                let fields = self.built_in_fields(node, owner);
                self.finish(fields, node)
            }
            (Type::Map(inner), Kind::Map) => {
                let fields = entries(node, |value| self.built_in(value, *inner));
                self.finish(fields, node)
            }
            (Type::List(inner), Kind::List) => {
                Value::List(items(node, |item| self.built_in(item, *inner)).into())
            }
            (Type::Quantity, _) => amount(node),
            (Type::Any | Type::Time, _) => UNKNOWN,
            (Type::String | Type::Bytes, Kind::String | Kind::Null) => text(node),
            (Type::Number, _) => node.float().map_or(UNKNOWN, Value::Double),
            (Type::Bool, Kind::Bool)
            | (Type::Int32 | Type::Int64 | Type::IntOrString, Kind::Int | Kind::Float)
            | (Type::IntOrString, Kind::String) => scalar(node),
            _ => Value::Unreadable(Stop::Mistyped),
        }
    }

    /// Sets a field that the manifest leaves out to what the server gives it.
    fn fill(&mut self, fields: &mut Fields, parent: Node<'a>, owner: Struct, field: &Field) {
        let omission = Omission {
            kind: self.kind,
            is_made_by_controller: self.kind != self.object.kind(),
            parent,
            owner,
            field,
        };

        match omission.filled() {
            Filled::Nothing => {}
            Filled::Unknown => fields.set_unseen(field.name),
            Filled::Value(value) => fields.set(field.name, value),
            Filled::Struct => {
                let value = self.built_in(parent.get(field.name), field.ty);
                fields.set(field.name, value);
            }
        }
    }

    /// Applies the defaults and the admission plugins that add to a list or a map that may be written too.
    fn add_to_written(&mut self, fields: &mut Fields, node: Node<'a>, owner: Struct) {
        match (self.kind, owner.name()) {
            ("Secret", "Secret") => {
                let mut data = entries(node.get("stringData"), encoded);
                data.fill_from(entries(node.get("data"), text));
                fields.remove("stringData");
                self.set_map(fields, "data", data, node);
            }
            ("Pod", "ResourceRequirements") => {
                let mut requests = entries(node.get("requests"), amount);
                requests.fill_from(entries(node.get("limits"), amount));
                self.set_map(fields, "requests", requests, node.get("requests"));
            }
            ("Pod", "PodSpec") => {
                self.extend_list(fields, node, owner, "tolerations");
                if may_mount_token(node) {
                    self.extend_list(fields, node, owner, "volumes");
                }
                if self.object.kind() == "StatefulSet" {
                    self.extend_list(fields, node, owner, "volumes");
                }
            }
            ("Pod", "Container") if node.ancestors().nth(2).is_none_or(may_mount_token) => {
                self.extend_list(fields, node, owner, "volumeMounts");
            }
            ("Job", "ObjectMeta") => {
                let mut labels = entries(node.get("labels"), text);
                allow(&mut labels, JOB_LABELS);
                self.set_map(fields, "labels", labels, node.get("labels"));
            }
            ("Job", "JobSpec") if !node.get("manualSelector").is_true() => {
                fields.set_present("selector", UNSEEN);
            }
            // The server drops a source that it does not know.
            ("PersistentVolumeClaim", "PersistentVolumeClaimSpec") if fields.has("dataSource") => {
                fields.set_unseen("dataSource");
            }
            // These are completed from the other bounds.
            ("LimitRange", "LimitRangeItem") => {
                for name in ["default", "defaultRequest"] {
                    let mut amounts = entries(node.get(name), amount);
                    amounts.open();
                    self.set_map(fields, name, amounts, node.get(name));
                }
            }
            ("Namespace", "NamespaceSpec") => fields.set_present("finalizers", UNSEEN),
            _ => {}
        }
    }

    /// Lets a list have more items than are written.
    fn extend_list(&mut self, fields: &mut Fields, node: Node<'a>, owner: Struct, name: &'a str) {
        let Some(Type::List(inner)) = owner.field(name).map(|field| field.ty) else {
            return;
        };

        let mut all = items(node.get(name), |item| self.built_in(item, *inner));
        all.push(UNSEEN);

        if node.get(name).len() == 0 {
            fields.set_possible(name, Value::List(all.into()));
        } else {
            fields.set(name, Value::List(all.into()));
        }
    }
}

/// Whether the server reads the field as if it were not written.
fn is_left_out(written: Node<'_>, owner: Struct, field: &Field) -> bool {
    match field.ty {
        _ if written.is_absent() => true,
        Type::List(_) | Type::Map(_) => written.is_empty(),
        _ => is_zero(written) && owner.drops_zero(field.name),
    }
}

pub fn is_zero(node: Node<'_>) -> bool {
    node.is("") || node.bool() == Some(false) || node.int() == Some(0)
}

fn may_mount_token(pod_spec: Node<'_>) -> bool {
    pod_spec.get("automountServiceAccountToken").bool() != Some(false)
}

fn amount(node: Node<'_>) -> Value {
    let spelled = match scalar(node) {
        Value::Text(text) => amounts::canonical(&text),
        Value::Int(number) => amounts::canonical(&number.to_string()),
        Value::Double(number) => amounts::canonical(&number.to_string()),
        _ => None,
    };
    spelled.map_or(UNKNOWN, |text| Value::text(&text))
}

fn encoded(node: Node<'_>) -> Value {
    match text(node) {
        Value::Text(plain) => Value::text(&BASE64_STANDARD.encode(&*plain)),
        _ => UNKNOWN,
    }
}
