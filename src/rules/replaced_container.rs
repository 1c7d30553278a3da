//! A patch that is written to merge into a custom resource's container replaces it.

use super::Inputs;
use crate::finding::Findings;
use crate::kustomize::{INEFFECTIVE_EDIT, ReplacedContainer};
use crate::model::{Object, Provenance};

check!(Object, check);

fn check(object: &Object, _: &Inputs<'_>, findings: &mut Findings<'_>) {
    let Provenance::Built(tracer) = &object.document.provenance else {
        return;
    };
    if object.api.is_some() || object.root().keys_named("containers").next().is_none() {
        return;
    }
    let Some(resource) = tracer.resource_of(object.root()) else {
        return;
    };

    for container in ReplacedContainer::all(resource, object.root()) {
        let name = container.patched.get("name");
        if tracer.is_from_patch(name) {
            findings
                .report(INEFFECTIVE_EDIT, name, container.message())
                .related(container.original.place(), "the base has them here")
                .help(ReplacedContainer::HELP);
        }
    }
}
