//! A selector should pick something, and the ports named beside it should be there.

use super::graph::{Population, Selection};
use super::{Inputs, missing_port};
use crate::finding::{Findings, rule};
use crate::model::Object;

rule!(SELECTOR_MATCHES_NOTHING = "selector-matches-nothing", Warning);
check!(Object, check);

fn check(object: &Object, inputs: &Inputs<'_>, findings: &mut Findings<'_>) {
    let Some(selection) = Selection::of(object).filter(|it| it.selector.is_fully_known()) else { return };
    let Some(selected) = selection.selected(inputs) else { return };
    // One that asks for no label is meant for whatever comes to the namespace.
    if selection.values().next().is_none() {
        return;
    }
    if !selected.objects.is_empty() {
        return missing_port::check_selected(selection, &selected.objects, inputs, findings);
    }
    let is_filled_elsewhere =
        |namespace: &&str| *namespace == "kube-system" || inputs.suppliers().installs_charts_in(namespace);
    if !inputs.is_whole()
        || selection.values().any(|value| inputs.operated().may_label(value.text()))
        || selection.namespaces().iter().any(is_filled_elsewhere)
    {
        return;
    }
    let (noun, help) = match selection.row.picks {
        Population::Services => ("Service", "match the Service's own labels and namespace, not those of its pods"),
        _ => ("pod", "match a pod template's labels, or pass --partial if the pods are created elsewhere"),
    };
    let message = format!("the selector {} matches no {noun} among the inputs", selection.selector.show());
    findings.report(SELECTOR_MATCHES_NOTHING, selection.selector, message).help(help);
}
