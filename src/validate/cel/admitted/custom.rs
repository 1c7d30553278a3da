//! Reads a custom resource, with the defaults of its CRD.

use super::super::data::{UNKNOWN, effective};
use super::super::value::Value;
use super::{Fields, Reader, entries, is_hidden, items, scalar};
use crate::model::Node;

impl<'a> Reader<'a> {
    /// With no `schema`, any field that is not written may have a default.
    pub(super) fn custom_fields(&mut self, node: Node<'a>, schema: Option<Node<'a>>) -> Fields {
        let mut fields = entries(node, |value| {
            self.custom(value, schema.map(|it| schema_of_field(it, value.name())))
        });

        let Some(schema) = schema.filter(|it| !it.is_open() && !it.is_unknown()) else {
            fields.open();
            return fields;
        };

        let properties = schema.get("properties");
        if properties.is_open() {
            fields.open();
        }

        for (name, property) in properties.entries() {
            let written = node.get(name);
            if !written.is_absent() {
                continue;
            }
            match effective(written, property) {
                Some(value) => fields.set(name, self.custom(value, Some(property))),
                None => fields.remove(name),
            }
        }
        fields
    }

    fn custom(&mut self, node: Node<'a>, schema: Option<Node<'a>>) -> Value {
        // Only the schema says whether a null is kept.
        if is_hidden(node) || node.is_absent() && schema.is_none() {
            UNKNOWN
        } else if node.is_map() {
            let fields = self.custom_fields(node, schema);
            self.finish(fields, node)
        } else if node.is_list() {
            let item_schema = schema.map(|it| it.get("items"));
            Value::List(items(node, |item| self.custom(item, item_schema)).into())
        } else {
            scalar(node)
        }
    }
}

fn schema_of_field<'a>(schema: Node<'a>, name: &str) -> Node<'a> {
    let named = schema.get("properties").find(name);
    named.unwrap_or(schema.get("additionalProperties"))
}
