//! Finds the key of a Service's selector that is a slip for one of a pod's labels. That is evidence enough where a
//! selector that matches nothing is not, as among templates whose namespaces are unknown.

use super::Inputs;
use super::slips::is_misspelling;
use crate::model::{Node, Object};

/// How many workloads of a kind are compared with one Service, which bounds the work.
const MOST_COMPARED: usize = 512;

/// The selector's entry whose key no pod has, and the key that a pod has instead, which matches in all else.
pub fn find<'a>(service: &'a Object, inputs: &'a Inputs<'_>) -> Option<(Node<'a>, &'a str)> {
    let selector = service.at("spec.selector");

    let mut pods = Vec::new();
    for kind in ["Deployment", "StatefulSet", "DaemonSet"] {
        let workloads = inputs.bundle.of_kind("apps", kind).take(MOST_COMPARED);
        let beside = workloads.filter(|it| it.namespace() == service.namespace());
        pods.extend(beside.map(|it| it.at("spec.template.metadata.labels")));
    }

    let is_unused = |key: &str| pods.iter().all(|labels| labels.find(key).is_none());
    let (key, value) = selector.entries().find(|(key, _)| is_unused(key))?;

    for labels in pods.iter().filter(|labels| !labels.is_open()) {
        let mut others = selector.entries().filter(|(other, _)| *other != key);
        if !others.all(|(other, wanted)| labels.get(other).is(wanted.text())) {
            continue;
        }

        for (own_key, own_value) in labels.entries() {
            if own_value.is(value.text()) && is_misspelling(name_of(key), name_of(own_key)) {
                return Some((value, own_key));
            }
        }
    }
    None
}

/// A label's key without its prefix: `part-of` for `app.kubernetes.io/part-of`.
fn name_of(key: &str) -> &str {
    key.rsplit('/').next().unwrap_or(key)
}
