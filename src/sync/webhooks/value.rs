//! Makes the value to write for a field or an object that ours (the user's copy of upstream) lacks: upstream's value,
//! with our CA in each webhook in it.
//!
//! Most values hold no webhook, and only have the user's namespaces, names and registries put in, by
//! [`Scope::value_of`].

use serde_json::{Map, Value};

use super::ca_supply::ConfiguredWebhook;
use super::settings::{self, Setting};
use crate::diff::{CaField, NewWebhook, UnmergedField};
use crate::edit::Refusal;
use crate::model::Node;
use crate::sync::destination::Destination;
use crate::sync::house_style;
use crate::sync::scope::Scope;

const NO_CA: Refusal = Refusal("nothing in ours would give the new webhook its CA");

/// Upstream's value for a field or item that ours lacks.
pub fn missing_value(field: &UnmergedField<'_>, scope: &Scope<'_>) -> Result<Value, Refusal> {
    let (_, our_object) = field.pair.forms_of(Some(&field.upstream_to_ours));
    let destination = Destination::Within(our_object);

    let upstream = field.upstream_to_ours.old;
    let mut value = value_with_ca(upstream, &field.webhooks, destination, scope)?;
    house_style::style_new_item(&mut value, field, scope);
    Ok(value)
}

/// The value of the node `upstream`, with our CA in each of the new `webhooks` that it holds.
pub fn value_with_ca(
    upstream: Node<'_>,
    webhooks: &[NewWebhook<'_>],
    destination: Destination<'_>,
    scope: &Scope<'_>,
) -> Result<Value, Refusal> {
    let mut value = scope.value_of(upstream)?;
    if webhooks.is_empty() {
        return Ok(value);
    }

    for webhook in webhooks {
        let siblings = settings::closest_siblings(webhook, destination);
        let settings = settings::agreed_settings(webhook, &siblings, destination)?;

        let configured = ConfiguredWebhook {
            webhook,
            settings: &settings,
            destination,
        };
        if !configured.gets_ca(&siblings, scope) {
            return Err(NO_CA);
        }

        for setting in settings {
            apply(setting, webhook, upstream, &mut value)?;
        }
    }

    remove_empty_annotations(&mut value);
    Ok(value)
}

/// Sets or removes one CA field of a webhook in `value`, which was made from the node `root`.
fn apply(
    setting: Setting,
    webhook: &NewWebhook<'_>,
    root: Node<'_>,
    value: &mut Value,
) -> Result<(), Refusal> {
    let mapping = match setting.field {
        CaField::Injector(_) => annotations_of(value),
        CaField::Bundle | CaField::SkipVerify => {
            let client_config = webhook.upstream.client.config;
            value_at(value, root, client_config).and_then(Value::as_object_mut)
        }
    };
    let mapping = mapping.ok_or(NO_CA)?;

    let key = setting.field.key();
    match setting.value {
        Some(ours) => mapping.insert(key.to_owned(), ours),
        None => mapping.shift_remove(key),
    };
    Ok(())
}

/// The annotations of an object, which are added if it has none.
fn annotations_of(object: &mut Value) -> Option<&mut Map<String, Value>> {
    let metadata = object.get_mut("metadata")?.as_object_mut()?;
    let annotations = metadata
        .entry("annotations")
        .or_insert_with(|| Map::new().into());
    annotations.as_object_mut()
}

/// Removes the `annotations: {}` that is left when the only annotation was an injector's.
fn remove_empty_annotations(object: &mut Value) {
    if let Some(Value::Object(metadata)) = object.get_mut("metadata")
        && let Some(Value::Object(annotations)) = metadata.get("annotations")
        && annotations.is_empty()
    {
        metadata.shift_remove("annotations");
    }
}

/// Finds a node's part of `value`, which was made from the node `root`. `None` if the node is not at or below `root`.
fn value_at<'v>(value: &'v mut Value, root: Node<'_>, node: Node<'_>) -> Option<&'v mut Value> {
    if node.id() == root.id() {
        return Some(value);
    }

    let parent = node.parent()?;
    let parent_value = value_at(value, root, parent)?;

    match parent.items().position(|item| item.id() == node.id()) {
        Some(index) => parent_value.get_mut(index),
        None => parent_value.get_mut(node.name()),
    }
}
