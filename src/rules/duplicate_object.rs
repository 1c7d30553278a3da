//! An object that is defined twice is applied twice, and the later one wins.

use super::Inputs;
use crate::finding::{Findings, rule};
use crate::model::Object;
use crate::template::hole;

rule!(DUPLICATE_OBJECT = "duplicate-object", Warning);
check!(Object, check);

fn check(object: &Object, inputs: &Inputs<'_>, findings: &mut Findings<'_>) {
    let Some(first) = inputs.bundle.first_namesake(object) else { return };
    // Conditionals may keep the two apart, and a hole may differ each time.
    let is_certain = |object: &Object| {
        let name = object.at("metadata.name");
        name.exists()
            && name.located().is_none_or(|at| !at.conditional && !at.repeated)
            && !hole::has_holes(name.text())
    };
    let is_same_build = first.document.provenance.build() == object.document.provenance.build();
    if is_certain(object) && is_certain(first) && is_same_build && first.variants & object.variants != 0 {
        let is_same = first.root().fingerprint() == object.root().fingerprint();
        let message = if is_same { "is defined twice" } else { "is defined twice, differently" };
        findings
            .report(DUPLICATE_OBJECT, object.at("metadata.name"), format!("this object {message}"))
            .related(first.at("metadata.name").place(), "it is first defined here")
            .help("the one that is applied last wins: remove one, or rename it");
    }
}
