//! A Service should select some pod, and the ports that it names should be that pod's.

use foldhash::{HashMap, HashSet};

use super::Inputs;
use super::missing_port::MISSING_PORT;
use crate::finding::{Findings, Severity, rule};
use crate::model::{Bundle, Node, Object, pattern, selector};

rule!(SELECTOR_MATCHES_NOTHING = "selector-matches-nothing", Warning);
check!(Object, check);

/// The workloads by each label of their pods.
#[derive(Default)]
pub struct Workloads<'a> {
    by_label: HashMap<(&'a str, &'a str), Vec<&'a Object>>,
    with_holes: Vec<&'a Object>,
    /// The names and label values of custom resources, from which an operator may make pods.
    custom_words: HashSet<&'a str>,
}

impl<'a> Workloads<'a> {
    pub fn new(bundle: &'a Bundle) -> Self {
        let mut workloads = Self::default();
        for object in bundle.objects() {
            match object.pod().map(|pod| pod.labels()) {
                Some(labels) if !labels.is_fully_known() => workloads.with_holes.push(object),
                Some(labels) => {
                    for (key, value) in labels.entries() {
                        workloads.by_label.entry((key, value.text())).or_default().push(object);
                    }
                }
                None if object.api.is_none() && may_make_pods(object) => {
                    let labels = ["labels", "podLabels"].into_iter().flat_map(|key| {
                        object.root().keys_named(key).filter_map(move |found| found.parent()?.find(key))
                    });
                    let values = labels.flat_map(Node::entries).map(|(_, value)| value.text());
                    workloads.custom_words.extend(values.chain([object.name()]));
                }
                None => {}
            }
        }
        workloads
    }

    fn selected<'s>(&'s self, service: &'s Object) -> impl Iterator<Item = &'s Object> + Clone {
        let wanted = service.at("spec.selector");
        let by_label: &HashMap<(&str, &str), Vec<&Object>> = &self.by_label;
        let having =
            |(key, value): (&'s str, Node<'s>)| by_label.get(&(key, value.text())).map_or(&[][..], Vec::as_slice);
        let fewest = wanted.entries().map(having).min_by_key(|having| having.len()).unwrap_or_default();
        fewest.iter().chain(&self.with_holes).copied().filter(move |workload| {
            let (theirs, own) = (workload.namespace(), service.namespace());
            (theirs.is_empty() || own.is_empty() || pattern::may_equal(theirs, own))
                && workload.pod().is_some_and(|pod| selector::labels_match(wanted, pod.labels()) != Some(false))
        })
    }
}

fn may_make_pods(object: &Object) -> bool {
    !matches!(object.kind(), "ServiceMonitor" | "PodMonitor" | "PrometheusRule")
        && !["cert-manager.io", ".istio.io", "gateway.networking.k8s.io"]
            .iter()
            .any(|end| object.group().ends_with(end))
}

fn check(object: &Object, inputs: &Inputs<'_>, findings: &mut Findings<'_>) {
    if !object.is("", "Service") {
        return;
    }
    let wanted = object.at("spec.selector");
    if wanted.len() == 0 || !wanted.is_fully_known() || object.at("spec.type").is("ExternalName") {
        return;
    }
    let selected = inputs.workloads().selected(object).filter(|workload| inputs.are_together(object, workload));
    let Some(first) = selected.clone().next() else {
        let is_operated = wanted.entries().any(|(_, value)| inputs.workloads().custom_words.contains(value.text()));
        if inputs.is_whole()
            && !is_operated
            && object.namespace() != "kube-system"
            && !inputs.suppliers().installs_charts_in(object.namespace())
        {
            findings
                .report(
                    SELECTOR_MATCHES_NOTHING,
                    wanted,
                    format!("the selector {} matches no pod among the inputs", wanted.show()),
                )
                .help("match a pod template's labels, or pass --partial if the pods are created elsewhere");
        }
        return;
    };
    for target in object.at("spec.ports").items().map(|port| port.get("targetPort")) {
        if let Some(name) = target.str().filter(|name| !name.is_empty() && !name.contains(['$', '{']))
            && !selected.clone().any(|workload| may_have_port(workload, name))
        {
            findings
                .report(MISSING_PORT, target, format!("no pod that it selects has a port named {name}"))
                .level(Severity::Warning)
                .related(first.at("metadata.name").place(), "it selects these pods")
                .help("name the container's port, or give its number");
        }
    }
}

fn may_have_port(workload: &Object, name: &str) -> bool {
    let may_name = |ports: Node<'_>| {
        ports.is_open() || ports.items().any(|port| port.get("name").is(name) || port.get("name").is_unknown())
    };
    workload.pod().is_some_and(|pod| {
        pod.spec().get("containers").is_open() || pod.containers().any(|container| may_name(container.get("ports")))
    })
}
