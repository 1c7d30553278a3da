//! Sorts a bundle's objects into components, one for each workload, in the shape of the YAML form.

use foldhash::{HashMap, HashSet};
use serde_json::{Map, Value, json};

use super::model::webhook_type;
use super::resources::is_workload;
use super::webhooks::Declared;
use crate::failure::{Failure, Result};
use crate::model::{Bundle, Object, selector};
use crate::template::hole::{display, has_holes};

/// These change with every release.
const RELEASE_LABELS: [&str; 4] = [
    "app.kubernetes.io/version",
    "helm.sh/chart",
    "chart",
    "version",
];

pub fn of(bundle: &Bundle, operator: Option<&str>) -> Result<Value> {
    let mut seen = HashSet::default();
    let is_typed =
        |object: &&Object| !has_holes(object.kind()) && !has_holes(&object.identity.api_version);
    let objects = bundle
        .objects()
        .iter()
        .filter(is_typed)
        .filter(|object| !object.name().is_empty());
    let objects = objects
        .filter(|object| seen.insert((object.kind(), namespace(object), display(object.name()))));
    let (workloads, others): (Vec<&Object>, Vec<&Object>) =
        objects.partition(|object| is_workload(object));
    let first = workloads
        .first()
        .or(others.first())
        .ok_or_else(|| Failure::new("the manifests name no object"))?;
    let operator = operator
        .filter(|name| !name.is_empty())
        .map_or_else(|| slug(first.name()), str::to_owned);

    let mut components = components(&workloads, &operator);
    let users = users(&workloads);
    for object in &others {
        let user = users
            .get(object.name())
            .copied()
            .or_else(|| backend(object, &workloads));
        push(
            &mut components[user.unwrap_or(0)],
            "managedResources",
            resource(object),
        );
    }
    let mut seen = HashSet::default();
    for webhook in
        Declared::all(bundle).filter(|webhook| seen.insert((webhook.name(), webhook.is_mutating())))
    {
        let [namespace, name] = ["namespace", "name"]
            .map(|key| webhook.node.at("clientConfig.service").get(key).text());
        let user = bundle
            .find(("", "Service", namespace, name))
            .and_then(|service| backend(service, &workloads));
        let (name, path) = (
            display(webhook.name()),
            display(webhook.path().1.unwrap_or("/")),
        );
        let entry =
            json!({"name": name, "type": webhook_type(webhook.is_mutating()), "path": path});
        push(&mut components[user.unwrap_or(0)], "webhooks", entry);
    }
    let home = workloads
        .iter()
        .chain(&others)
        .map(|object| namespace(object))
        .find(|name| !name.is_empty());
    Ok(json!({
        "operator": {"name": operator, "namespace": home.unwrap_or("default")},
        "components": components,
        "recovery": {"reconcileTimeout": "300s", "maxReconcileCycles": 10},
    }))
}

/// Never empty.
fn components(workloads: &[&Object], operator: &str) -> Vec<Value> {
    let mut taken = HashSet::default();
    let mut components = Vec::new();
    for (position, workload) in workloads.iter().enumerate() {
        let mut name = slug(workload.name());
        while !taken.insert(name.clone()) {
            name = format!("{name}-{}", position + 1);
        }
        let mut component =
            json!({"name": name, "controller": operator, "managedResources": [resource(workload)]});
        if workload.kind() == "Deployment" {
            let mut check = identity(workload);
            check["type"] = "conditionTrue".into();
            check["conditionType"] = "Available".into();
            component["steadyState"] = json!({"checks": [check], "timeout": "60s"});
        }
        components.push(component);
    }
    if components.is_empty() {
        components.push(json!({"name": slug(operator), "controller": operator}));
    }
    components
}

fn push(component: &mut Value, key: &str, entry: Value) {
    match &mut component[key] {
        Value::Array(entries) => entries.push(entry),
        slot => *slot = json!([entry]),
    }
}

fn slug(name: &str) -> String {
    let name = display(name);
    let words = name
        .split(|c: char| !c.is_alphanumeric() && c != '.')
        .filter(|word| !word.is_empty());
    Some(words.collect::<Vec<_>>().join("-"))
        .filter(|slug| !slug.is_empty())
        .unwrap_or_else(|| "component".into())
}

/// Empty where a template leaves it open.
fn namespace(object: &Object) -> &str {
    if has_holes(object.namespace()) {
        ""
    } else {
        object.namespace()
    }
}

/// The first workload that has or mentions each name.
fn users<'a>(workloads: &[&'a Object]) -> HashMap<&'a str, usize> {
    let mut users: HashMap<_, _> = workloads
        .iter()
        .enumerate()
        .rev()
        .map(|(at, object)| (object.name(), at))
        .collect();
    for (position, workload) in workloads.iter().enumerate() {
        let mentions = workload
            .pod()
            .into_iter()
            .flat_map(|pod| pod.spec().descendants());
        for name in mentions.filter(|node| node.name() == "name" || node.name().ends_with("Name")) {
            users.entry(name.text()).or_insert(position);
        }
    }
    users
}

/// The workload behind a Service.
fn backend(service: &Object, workloads: &[&Object]) -> Option<usize> {
    let wanted = Some(service.at("spec.selector"))
        .filter(|wanted| service.is("", "Service") && wanted.len() > 0)?;
    workloads.iter().position(|workload| {
        workload.namespace() == service.namespace()
            && workload
                .pod()
                .is_some_and(|pod| selector::labels_match(wanted, pod.labels()) == Some(true))
    })
}

fn identity(object: &Object) -> Value {
    let name = display(object.name());
    let mut entry =
        json!({"apiVersion": object.identity.api_version, "kind": object.kind(), "name": name});
    if !namespace(object).is_empty() {
        entry["namespace"] = namespace(object).into();
    }
    entry
}

fn resource(object: &Object) -> Value {
    let mut entry = identity(object);
    if !is_workload(object) {
        return entry;
    }
    let labels = object.at("metadata.labels").entries();
    let labels = labels.filter(|(key, _)| !has_holes(key) && !RELEASE_LABELS.contains(key));
    let labels: Map<_, _> = labels
        .filter_map(|(key, value)| Some((key.to_owned(), value.str()?.into())))
        .collect();
    if !labels.is_empty() {
        entry["labels"] = labels.into();
    }
    if let Some(replicas) = object.at("spec.replicas").int() {
        entry["expectedSpec"] = json!({"replicas": replicas});
    }
    entry
}
