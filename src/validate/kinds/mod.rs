//! The server's hand-written validation of the built-in kinds that hold no pod.

pub mod storage;
pub mod webhook;

use super::check::Check;
use crate::model::{Node, Object};

pub fn check(object: &Object, check: &mut Check<'_, '_>) {
    let Some(api) = object.api else { return };
    let (root, spec) = (object.root(), object.at("spec"));
    match (api.group, object.kind()) {
        ("", "PersistentVolumeClaim") => storage::check_claim(spec, check),
        ("storage.k8s.io", "StorageClass") => storage::check_class(root, check),
        _ => {}
    }
}

/// A field that must be one of the choices.
fn required_choice(node: Node<'_>, choices: &[&str], check: &mut Check<'_, '_>) {
    check.require(node);
    check.one_of(node, choices);
}

/// A field or item that may be left out, but for which an empty string does not mean the default.
fn optional_choice(node: Node<'_>, choices: &[&str], check: &mut Check<'_, '_>) {
    if node.exists() {
        required_choice(node, choices, check);
    }
}

fn required_format(node: Node<'_>, format: super::format::Format, check: &mut Check<'_, '_>) {
    if check.require(node) {
        check.format(node, format);
    }
}

/// The items that are surely there, whatever their value: a hole for whole lines may yield none.
fn sure_items(list: Node<'_>) -> impl Iterator<Item = Node<'_>> + Clone {
    list.items().filter(|item| !item.is_splice())
}
