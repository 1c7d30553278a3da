//! Finds the key of a Service's selector that is a slip for one of a pod's labels. That is evidence enough where a
//! selector that matches nothing is not, as among templates whose namespaces are unknown.

use foldhash::HashMap;

use super::Inputs;
use super::slips::is_misspelling;
use crate::model::{Bundle, Node, Object};

/// How many workloads of a kind are compared with one Service, which bounds the work.
const MOST_COMPARED: usize = 512;

/// The labels of the pods that Services are compared with, by namespace.
pub struct PodLabels<'a>(HashMap<&'a str, Vec<Node<'a>>>);

impl<'a> PodLabels<'a> {
    pub fn new(bundle: &'a Bundle) -> Self {
        let mut by_namespace = HashMap::<_, Vec<_>>::default();

        for kind in ["Deployment", "StatefulSet", "DaemonSet"] {
            for workload in bundle.of_kind("apps", kind).take(MOST_COMPARED) {
                let pods = by_namespace.entry(workload.namespace()).or_default();
                pods.push(workload.at("spec.template.metadata.labels"));
            }
        }
        Self(by_namespace)
    }
}

/// The selector's entry whose key no pod has, and the key that a pod has instead, which matches in all else.
pub fn find<'a>(service: &'a Object, inputs: &'a Inputs<'_>) -> Option<(Node<'a>, &'a str)> {
    let selector = service.at("spec.selector");
    let pods = inputs.pod_labels().0.get(service.namespace())?;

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
