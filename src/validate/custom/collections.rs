//! The keywords for mappings and lists, applied to what is left once the server has pruned and defaulted them.

use super::fields::IndexedMap;
use super::resource;
use super::walk::{Fit, SchemaWalk, is_same, may_be_true};
use crate::model::Node;
use crate::text::closest;
use crate::validate::UNKNOWN_FIELD;
use crate::validate::check::field_name;
use crate::validate::schema::is_exempt;

impl SchemaWalk<'_, '_, '_> {
    pub fn mapping(&mut self, map: Node<'_>, schema: Node<'_>, shape: Node<'_>) {
        let is_outer = is_same(schema, shape);
        let is_embedded = shape.get("x-kubernetes-embedded-resource").is_true();
        let is_resource =
            self.is_root(map) || may_be_true(shape.get("x-kubernetes-embedded-resource"));
        let (written, schemas, shapes) = (
            IndexedMap::new(map),
            IndexedMap::of(schema),
            IndexedMap::of(shape),
        );
        let (other_schema, other_shape) = (
            schema.get("additionalProperties"),
            shape.get("additionalProperties"),
        );
        let mut size = 0;
        for (name, entry) in map.entries() {
            if is_exempt(entry, self.check) {
                continue;
            }
            let field_shape = or(shapes.get(name), other_shape);
            let is_standard = is_resource && matches!(name, "apiVersion" | "kind" | "metadata");
            if is_outer
                && !is_standard
                && field_shape.is_absent()
                && self.prunes
                && !keeps_unknown_fields(shape)
            {
                self.unknown_field(entry, shapes.node.entries().map(|(name, _)| name));
                continue;
            }
            if self.is_dropped(map, name) {
                if is_outer {
                    self.unknown_fields_only(entry, field_shape);
                }
                continue;
            }
            size += usize::from(self.is_set(entry, field_shape));
            let field_schema = or(schemas.get(name), other_schema);
            if field_schema.bool() == Some(false) && entry.exists() {
                self.invalid(entry, "is not allowed, as additionalProperties is false");
            } else if is_outer && field_shape.is_true() && self.prunes {
                self.without_schema(entry);
            } else if entry.exists() || self.is_default {
                let prunes = self.prunes;
                self.prunes &= !is_standard;
                self.value(entry, field_schema, field_shape);
                self.prunes = prunes;
            } else if !is_outer && self.is_set(entry, field_shape) {
                self.doubt();
            }
        }
        let has_limits =
            schema.get("minProperties").exists() || schema.get("maxProperties").exists();
        if !self.is_default && (has_limits || !is_outer) {
            for (name, field_shape) in shapes.node.entries() {
                let default = field_shape.get("default");
                if default.exists() && !written.get(name).is_written() {
                    size += 1;
                    match if is_outer {
                        Fit::Yes
                    } else {
                        self.fit(default, schemas.get(name), field_shape)
                    } {
                        Fit::No => self.invalid(
                            map,
                            format!("must set {name}, whose default is not allowed here"),
                        ),
                        Fit::Unknown => self.doubt(),
                        Fit::Yes => {}
                    }
                }
            }
        }
        self.size(
            map,
            size,
            "field",
            schema.get("minProperties"),
            schema.get("maxProperties"),
        );
        for name in schema.get("required").strings() {
            let (entry, field_shape) = (written.get(name), or(shapes.get(name), other_shape));
            if self.is_dropped(map, name) {
                self.doubt();
            } else if !self.is_set(entry, field_shape)
                && let Some(check) = self.fault()
            {
                check.missing(entry, "");
            }
        }
        if is_outer && is_embedded && !self.is_root(map) {
            resource::embedded(map, &shapes, self.check);
        }
    }

    fn is_dropped(&self, map: Node<'_>, name: &str) -> bool {
        name == "status" && self.drops_status && self.is_root(map)
    }

    /// The server looks for unknown fields before it drops a status.
    fn unknown_fields_only(&mut self, node: Node<'_>, shape: Node<'_>) {
        let earlier = self.check.findings.found.len();
        self.value(node, shape, shape);
        let found = self.check.findings.found.split_off(earlier);
        self.check.findings.found.extend(
            found
                .into_iter()
                .filter(|finding| finding.rule == UNKNOWN_FIELD),
        );
    }

    /// `additionalProperties: true` allows any key, and no field below it.
    fn without_schema(&mut self, node: Node<'_>) {
        node.items().for_each(|item| self.without_schema(item));
        for (_, entry) in node.entries() {
            if !is_exempt(entry, self.check) {
                self.unknown_field(entry, std::iter::empty());
            }
        }
    }

    /// Whether a field may be there after nulls are pruned and defaults are applied.
    fn is_set(&self, entry: Node<'_>, shape: Node<'_>) -> bool {
        let keeps_null =
            || self.is_default || !shape.is_map() || may_be_true(shape.get("nullable"));
        !entry.is_absent()
            || entry.is_written() && keeps_null()
            || !self.is_default && !shape.get("default").is_absent()
    }

    fn unknown_field<'a>(&mut self, entry: Node<'_>, known: impl Iterator<Item = &'a str>) {
        let (Some(key), Some(map), Some(check)) = (entry.key(), entry.parent(), self.fault())
        else {
            return;
        };
        let help = match closest(key.text(), known) {
            Some(meant) => format!("did you mean {meant}?"),
            None => {
                "check its spelling and its indentation, or add it to the CRD's schema".to_owned()
            }
        };
        let finding = check.error(
            UNKNOWN_FIELD,
            key,
            format!("{} has no field {}", field_name(map), key.show()),
        );
        finding.help(help);
        if entry.is_absent() {
            finding.downgrade("kubectl apply drops it, being null, and other clients do not");
        }
    }

    pub fn list(&mut self, list: Node<'_>, schema: Node<'_>, shape: Node<'_>) {
        let (item_schema, item_shape) = (schema.get("items"), shape.get("items"));
        let has_default = !self.is_default && !item_shape.get("default").is_absent();
        for item in list.items().filter(|item| item.exists() || !has_default) {
            self.value(item, item_schema, item_shape);
        }
        self.size(
            list,
            list.len(),
            "item",
            schema.get("minItems"),
            schema.get("maxItems"),
        );
        if self.is_default || !is_same(schema, shape) {
            return;
        }
        match schema.get("x-kubernetes-list-type").text() {
            "set" => {
                let known = list.items().filter(|item| item.is_fully_known());
                self.check
                    .unique_by(known.map(|item| (item.fingerprint(), item)));
            }
            "map" => self.unique_keys(list, schema.get("x-kubernetes-list-map-keys"), item_shape),
            _ => {}
        }
    }

    fn unique_keys(&mut self, list: Node<'_>, keys: Node<'_>, item_shape: Node<'_>) {
        let (Some(first), true) = (keys.strings().next(), keys.is_fully_known()) else {
            return;
        };
        let fields = IndexedMap::of(item_shape);
        let keyed = list
            .items()
            .filter(|item| item.is_map())
            .filter_map(|item| {
                let values = keys
                    .strings()
                    .map(|key| or(item.get(key), fields.get(key).get("default")));
                let prints: Option<Vec<u64>> = values
                    .map(|value| value.is_known().then(|| value.fingerprint()))
                    .collect();
                Some((prints?, item.find(first).unwrap_or(item)))
            });
        self.check.unique_by(keyed);
    }
}

fn or<'a>(node: Node<'a>, fallback: Node<'a>) -> Node<'a> {
    if node.is_absent() { fallback } else { node }
}

/// A list that keeps unknown fields keeps those of its items.
fn keeps_unknown_fields(shape: Node<'_>) -> bool {
    let lists = std::iter::successors(Some(shape), |shape| {
        shape.parent().filter(|_| is_items(*shape))
    });
    lists
        .into_iter()
        .any(|shape| may_be_true(shape.get("x-kubernetes-preserve-unknown-fields")))
}

fn is_items(shape: Node<'_>) -> bool {
    shape.name() == "items"
        && shape
            .parent()
            .is_some_and(|list| list.get("type").is("array"))
}
