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
        // The name is traced to the base, which has it too.
        let mut values = container.patched.descendants().filter(|it| !it.is_key());
        if let Some(value) = values.find(|it| tracer.is_from_patch(*it)) {
            findings
                .report(INEFFECTIVE_EDIT, value, container.message())
                .related(container.original.place(), "the base has them here")
                .help(ReplacedContainer::HELP);
        }
    }
}
