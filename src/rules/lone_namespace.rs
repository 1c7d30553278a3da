//! An object with no namespace, in a kustomization whose many other objects each state theirs, was forgotten. It goes
//! to whichever namespace is the default of the person who applies it.

use foldhash::HashMap;

use super::Inputs;
use super::flux_refusals::{MISSING_NAMESPACE, is_namespaced};
use crate::finding::{Findings, Severity};
use crate::model::Object;

check!(Object, check);

/// How many objects must state a namespace for each that does not, to show that it is the build's habit.
const LEAST_STATED_FOR_EACH: usize = 9;

#[derive(Default)]
struct Counts {
    stated: usize,
    lacking: usize,
}

/// For each build, how many of its namespaced objects state a namespace.
pub struct NamespaceHabits<'a>(HashMap<&'a str, Counts>);

impl<'a> NamespaceHabits<'a> {
    pub fn new(inputs: &Inputs<'a>) -> Self {
        let mut by_build = HashMap::<&str, Counts>::default();

        for object in inputs.bundle.objects() {
            let Some(build) = object.document.provenance.build() else {
                continue;
            };
            if is_namespaced(object, inputs) != Some(true) {
                continue;
            }

            let counts = by_build.entry(build).or_default();
            if object.namespace().is_empty() {
                counts.lacking += 1;
            } else {
                counts.stated += 1;
            }
        }
        Self(by_build)
    }
}

fn check(object: &Object, inputs: &Inputs<'_>, findings: &mut Findings<'_>) {
    // A deployer or a Helm release has a namespace of its own to give.
    let provenance = &object.document.provenance;
    if object.deployer.is_some() || provenance.chart().is_some() {
        return;
    }
    let Some(build) = provenance.build() else {
        return;
    };
    if !object.at("metadata.namespace").is_absent() || is_namespaced(object, inputs) != Some(true) {
        return;
    }

    let Some(counts) = inputs.namespace_habits().0.get(build) else {
        return;
    };
    if counts.stated < counts.lacking * LEAST_STATED_FOR_EACH || is_unused(object, inputs) {
        return;
    }

    let message = format!(
        "it has no namespace, though {} other objects of its build have one",
        counts.stated
    );
    findings
        .report(MISSING_NAMESPACE, object.at("metadata.name"), message)
        .level(Severity::Warning)
        .help("set metadata.namespace, or it goes to the default namespace of whoever applies it");
}

/// Whether it is a ConfigMap or Secret that nothing names, such as one that only holds values for `replacements`.
fn is_unused(object: &Object, inputs: &Inputs<'_>) -> bool {
    matches!(object.kind(), "ConfigMap" | "Secret") && !inputs.named().has(object)
}
