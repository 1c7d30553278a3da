//! A selector should pick something, and the ports named beside it should be there.

use super::graph::{Population, Selection};
use super::{Inputs, missing_port, misspelt_label, platform, writers};
use crate::finding::{Findings, rule};
use crate::model::Object;
use crate::text::closest;

rule!(
    pub SELECTOR_MATCHES_NOTHING = "selector-matches-nothing",
    Warning
);
check!(Object, check);

/// Controllers put these on each pod, so no pod template shows them.
const CONTROLLER_LABELS: [&str; 7] = [
    "apps.kubernetes.io/pod-index",
    "batch.kubernetes.io/job-completion-index",
    "batch.kubernetes.io/job-name",
    "controller-revision-hash",
    "job-name",
    "pod-template-hash",
    "statefulset.kubernetes.io/pod-name",
];

/// The values of the labels that the replicas of a program give one another as they run.
const ELECTED_ROLES: [&str; 6] = [
    "active", "leader", "master", "primary", "replica", "standby",
];

fn check(object: &Object, inputs: &Inputs<'_>, findings: &mut Findings<'_>) {
    let Some(selection) = Selection::of(object).filter(|it| it.selector.is_fully_known()) else {
        return;
    };
    if object.is("", "Service")
        && !inputs.settings.partial
        && let Some((entry, meant)) = misspelt_label::find(object, inputs)
    {
        let message = format!("no pod among the inputs has the label {}", entry.name());
        findings
            .report(SELECTOR_MATCHES_NOTHING, selection.selector, message)
            .help(format!("did you mean {meant}?"));
        return;
    }
    let Some(selected) = selection.selected(inputs) else {
        return;
    };
    // One that asks for no label is meant for whatever comes to the namespace.
    if selection.values().next().is_none() {
        return;
    }
    if !selected.objects.is_empty() {
        return missing_port::check_selected(selection, &selected.objects, inputs, findings);
    }
    let has_label = |label: &&str| selection.selector.keys_named(label).next().is_some();
    if CONTROLLER_LABELS.iter().any(has_label) || selects_elected_pod(object, selection, inputs) {
        return;
    }
    let is_filled_elsewhere = |namespace: &&str| {
        platform::is_own_namespace(namespace) || inputs.unseen().may_make("Pod", namespace, object)
    };
    // A Service is kept beside its pods, but in a part of a cluster that is too little to go by.
    let are_pods_expected =
        object.is("", "Service") && (!inputs.settings.is_found || inputs.is_cluster());
    let may_select_unseen =
        !inputs.is_whole() || selection.namespaces().iter().any(is_filled_elsewhere);
    if inputs.settings.partial
        || selection
            .values()
            .any(|value| inputs.operated().may_label(value.text()))
        || may_select_unseen && !has_own_workload(object, inputs)
        || !are_pods_expected && !has_near_miss(object, selection, inputs)
    {
        return;
    }
    let (noun, help) = match selection.row.picks {
        Population::Services => (
            "Service",
            "match the Service's own labels and namespace, not those of its pods",
        ),
        _ => (
            "pod",
            "match a pod template's labels, or pass --partial if the pods are created elsewhere",
        ),
    };
    let message = format!(
        "the selector {} matches no {noun} among the inputs",
        selection.selector.show()
    );
    findings
        .report(SELECTOR_MATCHES_NOTHING, selection.selector, message)
        .help(help);
}

/// Whether it asks for a label that an election decides, and a program beside it may label pods.
fn selects_elected_pod(object: &Object, selection: Selection<'_>, inputs: &Inputs<'_>) -> bool {
    let mut values = selection.values();
    values.any(|value| ELECTED_ROLES.contains(&value.text()))
        && !writers::rules_to_change("pods", object.namespace(), inputs).is_empty()
}

/// Whether a workload has the name of a Service, which is then meant for its pods and not for any that are unseen.
fn has_own_workload(object: &Object, inputs: &Inputs<'_>) -> bool {
    let has_namesake = |kind: &str| {
        let key = ("apps", kind, object.namespace(), object.name());
        inputs.bundle.find(key).is_some()
    };
    object.is("", "Service")
        && ["Deployment", "StatefulSet", "DaemonSet"]
            .into_iter()
            .any(has_namesake)
}

/// Whether the inputs hold what was probably meant. Monitors, budgets and policies are often kept apart from their pods.
fn has_near_miss(object: &Object, selection: Selection<'_>, inputs: &Inputs<'_>) -> bool {
    let is_alike = |other: &Object| {
        // A Service has the labels that it selects by, and so may the other Services of its app.
        if other.kind() == object.kind() {
            return false;
        }

        let labels = [other.at("metadata.labels")]
            .into_iter()
            .chain(other.pod().map(|pod| pod.labels()));
        let words = || {
            labels
                .clone()
                .flat_map(|it| it.entries())
                .map(|(_, it)| it.text())
                .chain([other.name()])
        };
        other.name() == object.name()
            || selection
                .values()
                .any(|value| closest(value.text(), words()).is_some())
    };
    let is_beside = |namespace: &&str| {
        [Population::Pods, Population::Services]
            .into_iter()
            .any(|population| {
                let others = inputs.labelled(population).within(namespace);
                // Where there are too many to compare, only paths that the user names give a reason to expect one.
                others.map_or(!inputs.settings.is_found, |all| {
                    all.into_iter()
                        .any(|it| inputs.are_together(object, it) && is_alike(it))
                })
            })
    };
    let anywhere = inputs.labelled(selection.row.picks).select(
        "",
        selection.selector,
        object.is("", "Service"),
    );
    anywhere.is_some_and(|selected| {
        selected
            .objects
            .iter()
            .any(|it| inputs.are_together(object, it))
    }) || selection.namespaces().iter().any(is_beside)
}
