//! Gateway API follows a reference into another namespace only if a ReferenceGrant there allows it.

use super::Inputs;
use super::graph::{self, Population, Reference, settled};
use crate::finding::{Findings, rule};
use crate::model::{Node, Object};

rule!(REFERENCE_NOT_GRANTED = "reference-not-granted", Warning);
check!(Object, check);

fn check(object: &Object, inputs: &Inputs<'_>, findings: &mut Findings<'_>) {
    for reference in graph::references_by(object, |link| link.needs_grant) {
        let namespaces =
            graph::settled_namespace(object).zip(settled(reference.holder.get("namespace")));
        let Some((own, theirs)) =
            namespaces.filter(|(own, theirs)| own != theirs && !theirs.is_empty())
        else {
            continue;
        };
        // A grant lives beside its target, so inputs that lack the target may lack the grant too.
        let is_target_here = reference.target(inputs).is_some()
            || inputs
                .suppliers()
                .find(reference.kind, theirs, reference.name.text())
                .is_some();
        if !inputs.is_whole() || !is_target_here || is_for_mesh(object) {
            continue;
        }
        let Some(terms) = inputs.labelled(Population::Terms).within(theirs) else {
            continue;
        };
        if !terms
            .iter()
            .any(|it| it.kind() == "ReferenceGrant" && may_allow(it, &reference))
        {
            let (from, to) = (object.kind(), reference.kind);
            let message =
                format!("no ReferenceGrant in {theirs} lets a {from} of {own} use this {to}");
            let help =
                format!("add one to {theirs}, from kind {from} in namespace {own}, to kind {to}");
            findings
                .report(
                    REFERENCE_NOT_GRANTED,
                    reference.holder.get("namespace"),
                    message,
                )
                .help(help);
        }
    }
}

/// A route whose parent is a Service needs no grant.
fn is_for_mesh(route: &Object) -> bool {
    let parents = route.at("spec.parentRefs");
    !parents.is_empty()
        && parents
            .items()
            .all(|parent| parent.get("kind").is("Service"))
}

fn may_allow(grant: &Object, reference: &Reference<'_>) -> bool {
    let may_be = |node: Node<'_>, text| {
        if node.is_absent() {
            str::is_empty(text)
        } else {
            settled(node).is_none_or(|it| it == text)
        }
    };
    let has = |keys, fits: &dyn Fn(Node<'_>) -> bool| {
        grant.at(keys).is_open() || grant.at(keys).items().any(fits)
    };
    let from = reference.from;
    has("spec.from", &|it| {
        may_be(it.get("group"), from.group())
            && may_be(it.get("kind"), from.kind())
            && may_be(it.get("namespace"), from.namespace())
    }) && has("spec.to", &|it| {
        (may_be(it.get("group"), reference.group) || it.get("group").is("core"))
            && may_be(it.get("kind"), reference.kind)
            && (it.get("name").is_empty()
                || settled(reference.name).is_none_or(|name| may_be(it.get("name"), name)))
    })
}
