//! Reads the YAML form, which is operator-chaos's knowledge model.

use super::model::{Component, Name, Resource, Spec, Webhook};
use crate::finding::{Finding, Severity};
use crate::model::Node;
use crate::text::closest;

pub fn is_yaml(text: &str) -> bool {
    let is_key = |line: &str| {
        line.trim_start().starts_with("components:") || line.starts_with("apiVersion:")
    };
    text.trim_start().starts_with('{')
        || text.lines().any(is_key) && !text.contains("Managed Resources")
}

pub fn read(root: Node<'_>) -> Spec<'_> {
    let mut spec = Spec::default();
    for node in root.get("components").items() {
        let Some([name]) = required(node, ["name"], &mut spec) else {
            continue;
        };
        let keys = [
            "name",
            "controller",
            "managedResources",
            "dependencies",
            "steadyState",
            "webhooks",
            "finalizers",
        ];
        unknown_keys(node, &keys, &mut spec);
        let mut component = Component {
            name: name.into(),
            ..Component::default()
        };
        for item in items(node.get("managedResources"), &mut spec) {
            component.resources.extend(resource(item, &mut spec));
        }
        for item in items(node.get("webhooks"), &mut spec) {
            match required(item, ["name", "type", "path"], &mut spec)
                .map(|cells| Webhook::new(cells, item.place()))
            {
                Some(Ok(webhook)) => component.webhooks.push(webhook),
                Some(Err(why)) => spec.unreadable(item.get("type").place(), why),
                None => {}
            }
        }
        for item in items(node.at("steadyState.checks"), &mut spec) {
            let watched = required(item, ["kind", "name"], &mut spec);
            component.watched.extend(watched.map(|_| identified(item)));
        }
        component.finalizers = names(node.get("finalizers"), &mut spec);
        component.dependencies = names(node.get("dependencies"), &mut spec);
        spec.components.push(component);
    }
    spec
}

fn identified(node: Node<'_>) -> Resource<'_> {
    Resource::new(
        ["apiVersion", "kind", "namespace", "name"].map(|key| node.get(key).text()),
        node.place(),
    )
}

fn resource<'a>(node: Node<'a>, spec: &mut Spec<'_>) -> Option<Resource<'a>> {
    required(node, ["apiVersion", "kind", "name"], spec)?;
    unknown_keys(
        node,
        &[
            "apiVersion",
            "kind",
            "name",
            "namespace",
            "labels",
            "ownerRef",
            "expectedSpec",
        ],
        spec,
    );
    let [labels, expected_spec] = ["labels", "expectedSpec"].map(|key| {
        let map = node.get(key);
        if map.exists() && !map.is_map() {
            spec.unreadable(
                map.place(),
                format!("{key} must be a mapping, not {}", map.describe_kind()),
            );
        }
        map.is_map().then_some(map)
    });
    Some(Resource {
        labels,
        expected_spec,
        ..identified(node)
    })
}

fn required<'a, const N: usize>(
    node: Node<'a>,
    keys: [&'a str; N],
    spec: &mut Spec<'_>,
) -> Option<[&'a str; N]> {
    if let Some(key) = keys.iter().find(|key| node.get(key).text().is_empty()) {
        spec.unreadable(node.place(), format!("this entry has no {key}"));
        return None;
    }
    Some(keys.map(|key| node.get(key).text()))
}

/// A misspelt key would leave its entries unchecked. Any other may belong to a newer model.
fn unknown_keys(node: Node<'_>, known: &[&str], spec: &mut Spec<'_>) {
    for (key, value) in node.entries().filter(|(key, _)| !known.contains(key)) {
        let place = value.key().unwrap_or(value).place();
        match closest(key, known.iter().copied()) {
            Some(meant) => {
                spec.unreadable(place, format!("unknown key {key}; did you mean {meant}?"))
            }
            None => {
                let message = format!("unknown key {key} is not checked");
                spec.problems.push(Finding {
                    severity: Severity::Warning,
                    ..Finding::new(super::model::SPEC_UNREADABLE, place, message)
                });
            }
        }
    }
}

fn items<'a>(list: Node<'a>, spec: &mut Spec<'_>) -> Vec<Node<'a>> {
    if list.exists() && !list.is_list() {
        spec.unreadable(
            list.place(),
            format!(
                "{} must be a list, not {}",
                list.name(),
                list.describe_kind()
            ),
        );
    }
    list.items().collect()
}

fn names(list: Node<'_>, spec: &mut Spec<'_>) -> Vec<Name> {
    let (blank, named): (Vec<_>, Vec<_>) = items(list, spec)
        .into_iter()
        .partition(|item| item.text().is_empty());
    blank.iter().for_each(|item| {
        spec.unreadable(
            item.place(),
            format!("each of the {} is a name", list.name()),
        )
    });
    named
        .iter()
        .map(|item| Name {
            text: item.text().into(),
            place: item.place(),
        })
        .collect()
}
